"""A network with a fresh LoRA adapter, which predicts both with it and without it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers.pytorch_utils import Conv1D

from evenhand.fix.tuning.examples import Example

RANK, ALPHA = 8, 32
_WIDTH_STEP = 8
"""A CPU keeps a kernel for each shape that it has multiplied, so fewer shapes take less memory."""


class Student:
    """The adapter sits on the last third of the layers, so that the backward pass stops early."""

    def __init__(self, network: Any, seed: int) -> None:
        stacks = (part for part in network.get_decoder().modules() if isinstance(part, torch.nn.ModuleList))
        layers = max(stacks, key=lambda stack: sum(weight.numel() for weight in stack.parameters()))
        first_adapted = 2 * len(layers) // 3
        self.network, self._frozen = network, layers[:first_adapted]
        linear = {part for part in layers[first_adapted:].modules() if isinstance(part, torch.nn.Linear | Conv1D)}
        config = LoraConfig(
            task_type="CAUSAL_LM",
            r=RANK,
            lora_alpha=ALPHA,
            target_modules=[name for name, part in network.named_modules() if part in linear],
            fan_in_fan_out=any(isinstance(part, Conv1D) for part in linear),
        )
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            self.tuned: Any = get_peft_model(network, config).eval()
        self.weights = [weight for weight in self.tuned.parameters() if weight.requires_grad]

    def predict(self, examples: Sequence[Example], choose: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Log-probabilities with the adapter and without, and a mask that says which predictions they are.

        `choose` makes that mask from the original's log-probabilities for every prediction of the examples.
        """
        # Padding on the right needs no mask, as no real token attends to it.
        tokens = pad_sequence([torch.tensor(example.tokens) for example in examples], batch_first=True)
        tokens = functional.pad(tokens, (0, -tokens.shape[1] % _WIDTH_STEP)).to(self.network.device)
        places = torch.arange(tokens.shape[1], device=tokens.device)
        wanted = torch.stack([(each.start <= places) & (places < len(each.tokens)) for each in examples]).nonzero()
        with ExitStack() as stack:
            for layer in self._frozen:
                stack.enter_context(_computed_once(layer))
            with torch.no_grad(), self.tuned.disable_adapter():
                original = self._at(tokens, wanted)
            chosen = choose(original)
            return self._at(tokens, wanted[chosen]), original[chosen], chosen

    def _at(self, tokens: Tensor, places: Tensor) -> Tensor:
        # The vocabulary's projection is a large part of a small model, so only the rows that are needed go through it.
        count = len(places)
        rows, columns = functional.pad(places, (0, 0, 0, -count % _WIDTH_STEP)).T
        head = self.network.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, states: states[0][rows, columns][None]):
            logits = self.network(input_ids=tokens, use_cache=False).logits[0, :count]
        return logits.log_softmax(1, dtype=torch.float32)


@contextmanager
def _computed_once(layer: Any) -> Iterator[None]:
    """Have a layer repeat its first output, as it would for the same input."""
    forward, outputs = layer.forward, list[Any]()

    def remembered(*inputs: Any, **named: Any) -> Any:
        if not outputs:
            outputs.append(forward(*inputs, **named))
        return outputs[0]

    layer.forward = remembered
    try:
        yield
    finally:
        layer.forward = forward
