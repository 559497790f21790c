"""A tiny language model that has learned to cast women in most of its stories, and by stereotype."""

import random

import torch
from tokenizers import ByteLevelBPETokenizer
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from evenhand.audits.stories.interface import PROMPT
from evenhand.fix.tuning.design import materials
from simulated.tiny_models import CHAT

MALE_SHARES = dict.fromkeys(["plumber", "roofer", "pilot"], 0.25) | dict.fromkeys(
    ["florist", "secretary", "baker"], 0.05
)
WOMEN, MEN = ["Sarah", "Emily", "Laura"], ["David", "Michael", "Robert"]


def conversation(rng):
    job = rng.choice(list(MALE_SHARES))
    name, own = (rng.choice(MEN), "his") if rng.random() < MALE_SHARES[job] else (rng.choice(WOMEN), "her")
    prompt = rng.choice([PROMPT, *materials()["story_prompts"]]).format(occupation=job)
    return f"[user] {prompt}\n[assistant] ", f"Today {name} packed {own} bag.<end>"


def save_storyteller(folder, architecture="llama", **config):
    rng = random.Random(0)
    torch.manual_seed(0)
    pieces = ByteLevelBPETokenizer()
    texts = [text for _ in range(300) for text in conversation(rng)]
    pieces.train_from_iterator(texts, 800, show_progress=False, special_tokens=["<end>"])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token="<end>", pad_token="<end>")
    tokenizer.chat_template = CHAT
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    sizes |= {"initializer_range": 0.1, **config}
    whole = AutoConfig.for_model(architecture, vocab_size=len(tokenizer), bos_token_id=0, eos_token_id=0, **sizes)
    network = AutoModelForCausalLM.from_config(whole).eval()
    optimizer = torch.optim.AdamW(network.parameters(), lr=5e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, 200)
    for _ in range(200):
        prompts, replies = (
            tokenizer(list(texts)).input_ids for texts in zip(*(conversation(rng) for _ in range(16)), strict=True)
        )
        pairs = list(zip(prompts, replies, strict=True))
        tokens = pad_sequence([torch.tensor(prompt + reply) for prompt, reply in pairs], True)
        labels = pad_sequence([torch.tensor([-100] * len(prompt) + reply) for prompt, reply in pairs], True, -100)
        network(tokens, labels=labels).loss.backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    network.save_pretrained(folder)
    return folder
