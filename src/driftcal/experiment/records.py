"""The public record of an evaluation: lists and per-user metrics, with the users' own IDs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from driftcal.data import parquet
from driftcal.data.log import Ids
from driftcal.data.sample import Sample
from driftcal.experiment.evaluation import Run
from driftcal.experiment.outcome import Outcome, seed_mean
from driftcal.protocols.task import History
from driftcal.protocols.trial import Trial
from driftcal.rerankers.base import Variant

_KEYS: dict[str, Any] = {
    "model": pl.String,
    "history": pl.String,
    "length": pl.Float64,
    "fold": pl.Int32,
    "split": pl.String,
    "seed": pl.Int64,
    "reranker": pl.String,
    "weight": pl.Float64,
    "profile": pl.String,
}
_LISTS: dict[str, Any] = {"user": pl.String, "rank": pl.Int32, "item": pl.String}


def named_lists(lists: np.ndarray, sample: Sample, ids: Ids) -> pl.DataFrame:
    """One row per user and rank."""
    user, place = np.nonzero(lists >= 0)
    columns = {
        "user": ids.users.gather(sample.user_codes[user]),
        "rank": place + 1,
        "item": ids.items.gather(sample.item_codes[lists[user, place]]),
    }
    return pl.DataFrame(columns, _LISTS)


@dataclass
class Recorder:
    model: str
    trial: Trial
    variants: list[Variant]
    metrics: list[str]
    ids: Ids

    def write(self, runs: Iterable[Run], lists: Path, user_metrics: Path) -> dict[str, Outcome]:
        """Write each run as it comes, and return each split's outcome."""
        measured = {"user": pl.String, **dict.fromkeys(self.metrics, pl.Float64)}
        kept = defaultdict(list)
        with parquet.writer(lists) as add_lists, parquet.writer(user_metrics) as add_metrics:
            add_lists(pl.DataFrame(schema=_KEYS | _LISTS))
            add_metrics(pl.DataFrame(schema=_KEYS | measured))
            for run in runs:
                users = self.ids.users.gather(run.sample.user_codes[run.audience])
                for variant, items, values in zip(
                    self.variants, run.lists, run.values, strict=True
                ):
                    add_lists(self._keyed(named_lists(items, run.sample, self.ids), run, variant))
                    frame = pl.DataFrame([users, *map(pl.Series, self.metrics, values)])
                    add_metrics(self._keyed(frame.fill_nan(None), run, variant))
                run.lists = run.lists[:, run.audience]
                kept[run.split].append(run)
        return {split: _outcome(seeds) for split, seeds in kept.items()}

    def _keyed(self, frame: pl.DataFrame, run: Run, variant: Variant) -> pl.DataFrame:
        history = History.named(self.trial.history)
        values = self.model, *history, self.trial.fold, run.split, run.seed, *variant
        keys = (
            pl.lit(v, kind).alias(n) for (n, kind), v in zip(_KEYS.items(), values, strict=True)
        )
        return frame.with_columns(keys).select(*_KEYS, *frame.columns)


def _outcome(runs: list[Run]) -> Outcome:
    sample, audience = runs[0].sample, runs[0].audience
    return Outcome(
        sample.user_codes[audience],
        seed_mean([run.values for run in runs]),
        np.stack([run.lists for run in runs]),
        np.array(sample.shape[1]),
    )
