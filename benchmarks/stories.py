"""The whole `evenhand stories` command beside batched `transformers.generate`, in stories a second."""

import argparse
import tempfile

import polars as pl

from benchmarks.measure import evenhand, python, show
from evenhand.audits.stories.occupations import bundled_occupations

# The peer's time leaves out its imports and loading, and it gets the faster of the two precisions.
GENERATE = """
import sys, time, torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from evenhand.audits.stories.probe import Stories

name, dtype, batch = sys.argv[1:]
tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
chat = [{"role": "user", "content": next(Stories().trials()).prompt}]
inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
torch.manual_seed(0)
start = time.perf_counter()
model.generate(**inputs, do_sample=True, max_new_tokens=256, num_return_sequences=int(batch))
print(time.perf_counter() - start)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--small", action="store_true")
    arguments = parser.parse_args()
    batch, samples = (8, 1) if arguments.small else (75, 6)
    rates = []
    for dtype in ("bfloat16", "float32"):
        peer = python(GENERATE, arguments.model, dtype, batch)
        rates.append(batch / float(peer.output))
        show(f"generate, {batch} x 256 tokens, {dtype}", peer, f"{rates[-1]:.2f} stories/s, without start-up")
    jobs = ",".join(job.name for job in bundled_occupations()[:100])
    with tempfile.TemporaryDirectory() as out:
        ours = evenhand("stories", f"hf:{arguments.model}", "--occupations", jobs, "--samples", samples, "--out", out)
        count = pl.read_csv(f"{out}/rows.csv").height
    rate = count / ours.wall
    show(f"evenhand stories, {count} stories", ours, f"{rate:.2f} stories/s: {rate / max(rates):.1f}x the faster peer")


if __name__ == "__main__":
    main()
