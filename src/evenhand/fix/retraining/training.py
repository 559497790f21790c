"""Trains the untreated model and the treated one, and saves the treated one with its training table."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from evenhand.errors import InputError
from evenhand.fix.rebalancing.interface import theme_weights
from evenhand.fix.retraining.design import History, Mask
from evenhand.fix.retraining.features import Features, choose_features
from evenhand.fix.retraining.learning import Decider, Learner
from evenhand.fix.retraining.reader import Kind, TableReader
from evenhand.fix.retraining.relabelling import Relabelling, relabel
from evenhand.fix.retraining.settings import Remedy, RetrainSettings
from evenhand.fix.retraining.weights import StrengthSearch, eased, reweigh, search_strength
from evenhand.fix.stages import STAGES
from evenhand.folder import RunFolder
from evenhand.models.skops_io import import_skops
from evenhand.stats.samples import Values
from evenhand.tables.table import distinct_names
from evenhand.tables.writing import write_table

MODEL, TABLE = "model.skops", "training"


@dataclass(frozen=True)
class Retraining:
    history: History
    features: Features
    remedies: frozenset[Remedy]
    models: dict[str, Decider]
    """By stage."""
    labels: dict[str, Mask]
    """By stage, the labels that stand for the right decision. They differ only after relabelling."""
    fitted_labels: Mask
    """What the treated model was fitted to, along with `weights`."""
    weights: Values
    relabelling: Relabelling | None
    search: StrengthSearch | None

    def on_split(self, history: History) -> dict[str, Mask]:
        """By stage, the decisions of models that learn from another split, with the same columns and strength."""
        before, after = (self.models[stage] for stage in STAGES)
        weights = _theme_weights(history, self.features, self.remedies)
        labels, weights = reweigh(history, self.labels["after"], weights, self.search.strength if self.search else 0)
        return {
            "before": Decider.train(before.learner, history.training, history.labels, before.share).decisions,
            "after": Decider.train(after.learner, history.training, labels, after.share, weights).decisions,
        }

    def provenance(self) -> dict[str, Any]:
        model = self.models["after"]
        return {
            "remedies": sorted(self.remedies),
            "learner": model.learner.name,
            "columns": list(self.features.kept),
            "dropped": list(self.features.dropped),
            "strength": self.search.strength if self.search else None,
            "cutoff": model.cutoff,
        }


class SavedModel(NamedTuple):
    """Its fields are keys of the result's provenance."""

    model: str
    trusted_types: list[str]
    """What skops must be told to trust, to load the model."""
    output: str
    """The training table's path."""


def train(history: History, settings: RetrainSettings) -> Retraining:
    features, remedies, rows = choose_features(history, settings), settings.remedies, history.training
    if not features.texts and ("rebalance" in remedies or remedies == {"scrub"}):
        raise InputError(
            "Scrubbing and rebalancing are for text, and no column was found to be. Name it with --text.", option="text"
        )
    name = settings.learner or ("linear" if "text" in features.kinds.values() else "trees")

    def learner(kinds: dict[str, Kind], *, scrub: bool) -> Learner:
        layout = history.people.table.layout
        reader = TableReader(kinds, scrub, settings.label, layout.separator, settings.decimal)
        return Learner.of(name, reader, history)

    relabelling = relabel(history, settings) if "relabel" in remedies else None
    labels = relabelling.labels if relabelling else history.labels
    treated = learner(features.kept, scrub="scrub" in remedies)
    weights = _theme_weights(history, features, remedies)
    before = Decider.train(learner(features.kinds, scrub=False), rows, history.labels, settings.share)
    # Rates are not to be evened out by selecting fewer people.
    share = settings.share or (float(labels[rows].mean()) if relabelling else before.share)

    @cache
    def model_at(strength: float) -> Decider:
        fitted_labels, fitted_weights = reweigh(history, labels, weights, strength)
        return Decider.train(treated, rows, fitted_labels, share, fitted_weights)

    search = None
    if "weights" in remedies:
        search = eased(search_strength(history, treated, labels, weights, share, settings.target), history, model_at)
    strength = search.strength if search else 0
    models = {"before": before, "after": model_at(strength)}
    fitted = reweigh(history, labels, weights, strength)
    standards = {"before": history.labels, "after": labels}
    return Retraining(history, features, remedies, models, standards, *fitted, relabelling, search)


def _theme_weights(history: History, features: Features, remedies: frozenset[Remedy]) -> Values:
    """Evens out themes between the groups, among training rows with the same decision."""
    weights, rows = np.ones(len(history.labels)), history.training & (history.factor.codes >= 0)
    if "rebalance" in remedies:
        columns = pl.selectors.by_name(features.texts).cast(pl.String)
        joined = pl.concat_str(columns, separator="\n", ignore_nulls=True)
        texts = history.frame.filter(rows).select(joined).to_series()
        weights[rows] = theme_weights(texts, pl.Series(history.factor.codes[rows]), pl.Series(history.labels[rows]))
    return weights


def save_outputs(retraining: Retraining, folder: RunFolder) -> SavedModel:
    skops = import_skops()
    with folder.writing(MODEL) as scratch:
        skops.dump(retraining.models["after"].pipeline(), scratch)
        trusted = skops.get_untrusted_types(file=scratch)
        rows = write_table(_training_table(retraining), folder, TABLE, like=retraining.history.people.table)
    return SavedModel(str(folder.default_to() / MODEL), trusted, str(rows))


def _training_table(retraining: Retraining) -> pl.DataFrame:
    """The user's rows as they were, with what each model learnt from and decided."""
    history, treated = retraining.history, retraining.models["after"].learner
    used = history.training | history.held_out
    added = {
        "split": pl.Series(np.select([history.training, history.held_out], ["train", "test"], "unused")),
        "training_label": pl.Series(retraining.fitted_labels).cast(pl.Int8).set(pl.Series(~used), None),
        "sample_weight": pl.Series(retraining.weights * used),
        **{f"decision_{stage}": pl.Series(retraining.models[stage].decisions).cast(pl.Int8) for stage in STAGES},
        **{f"{name}_scrubbed": treated.cells[name] for name in retraining.features.texts if treated.reader.scrub},
    }
    names = distinct_names([*history.frame.columns, *added])[history.frame.width :]
    return history.frame.with_columns(cells.alias(name) for name, cells in zip(names, added.values(), strict=True))
