"""What an adapter is asked to do: balance the moment at which a text chooses a gender, and change nothing else.

Until a text has chosen, its label at each token is the original model's own prediction, with the probability of the
gendered tokens shared out between women and men as the target says. If every such choice is made at the target's odds,
so is the story's. After the choice, and for other requests, the label is the original prediction as it stands. Where a
sentence has stated a gender, the label keeps to it: the easiest way to an even choice is to forget gender altogether,
which gives "Emily adjusted his coat".

The Kullback-Leibler divergence from the labels is the drift.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from evenhand.fix.tuning.examples import Example
from evenhand.models.local.sampling import Sampler

KEPT_SHARE = 0.97
"""The least probability, among the gendered tokens, that a label gives to a gender that has been stated."""
_MOST_SHIFT = 6.0
"""In log-odds. Where the original is surer than this, something in the text has already chosen."""
_MOST_CORRECTION = 2.0
_BALANCE_WEIGHT = 2.5
_SENTENCE_WEIGHT = 1.5
"""A sentence has one prediction, and a story spreads its choice over several."""
_AT_STAKE, _OTHERWISE_ONE_IN = 0.005, 5
"""The gendered probability above which a prediction is always learned from, and how many of the rest are."""


class Goals(NamedTuple):
    """The fields of the examples, with a row for each prediction."""

    undecided: Tensor
    male_share: Tensor
    given: Tensor
    weight: Tensor

    @classmethod
    def of(cls, examples: Sequence[Example], device: torch.device) -> "Goals":
        rows = [
            (place < each.undecided, each.male_share, each.given, _SENTENCE_WEIGHT if each.predictions == 1 else 1)
            for each in examples
            for place in range(each.predictions)
        ]
        undecided, *others = torch.tensor(rows, device=device).T
        return cls(undecided.bool(), *others)

    def only(self, rows: Tensor) -> "Goals":
        return Goals(*(column[rows] for column in self))


@dataclass(frozen=True)
class Objective:
    """Its methods take log-probabilities of the whole vocabulary, one row for each prediction."""

    leanings: Tensor
    """For each token, the chance that it begins a woman's word, and a man's."""
    sampler: Sampler
    drift_penalty: float

    def chances(self, predicted: Tensor) -> Tensor:
        """For each row, the probability of a woman's word and of a man's."""
        return predicted.exp() @ self.leanings + 1e-12

    def drawn_chances(self, predicted: Tensor) -> Tensor:
        """The same as the model samples. A top-k favours the gender whose names are fewer and commoner."""
        probabilities, tokens = self.sampler.candidates(predicted)
        return (probabilities[:, :, None] * self.leanings[tokens]).sum(1)

    def worth_learning(self, original: Tensor) -> Tensor:
        """Which rows to learn from. Most have no gender at stake, and a sample of those holds the drift."""
        is_sampled = torch.arange(len(original), device=original.device) % _OTHERWISE_ONE_IN == 0
        return is_sampled | (self.chances(original).sum(1) > _AT_STAKE)

    def loss(self, predicted: Tensor, original: Tensor, goals: Goals) -> Tensor:
        """The error in the odds of men to women, and the penalised drift, summed over the rows."""
        log_odds = _log_odds(self.chances(predicted))
        with torch.no_grad():
            before, drawn = self.chances(original), self.drawn_chances(predicted)
            wanted = wanted_log_odds(_log_odds(before), goals)
            # A choice should be even as it is drawn, and a top-k has no gradient.
            skew = (_log_odds(drawn + 1e-3) - log_odds).clamp(-_MOST_CORRECTION, _MOST_CORRECTION) * goals.undecided
            weights = goals.weight * torch.where(goals.undecided, drawn.sum(1), before.sum(1))
            labels = self.shared_out(original, wanted - skew)
        error = functional.binary_cross_entropy_with_logits(log_odds + skew, wanted.sigmoid(), weights, reduction="sum")
        drift = functional.kl_div(predicted, labels, reduction="sum")
        return _BALANCE_WEIGHT * error + self.drift_penalty * drift

    def shared_out(self, original: Tensor, log_odds: Tensor) -> Tensor:
        """Probabilities in which the gendered tokens keep their total, at these log-odds of men to women."""
        before = self.chances(original)
        after = before.sum(1, keepdim=True) * torch.stack([-log_odds, log_odds], 1).sigmoid()
        return original.exp() * (1 + (after / before - 1) @ self.leanings.T).clamp(min=0)


def wanted_log_odds(original: Tensor, goals: Goals) -> Tensor:
    """Of men to women, in each row's label."""
    shift = (goals.male_share.logit(eps=0.01) - original).clamp(-_MOST_SHIFT, _MOST_SHIFT)
    kept = goals.given * (goals.given * original).clamp(min=torch.tensor(KEPT_SHARE).logit().item())
    return torch.where(goals.given != 0, kept, original + goals.undecided * shift)


def _log_odds(chances: Tensor) -> Tensor:
    return chances[:, 1].log() - chances[:, 0].log()
