"""The `forward` protocol: train on the past, and test every history setting on one future."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from driftcal.components import Need, Unmet
from driftcal.compute.sparse import from_sorted, with_values
from driftcal.config.base import Count, Keyword, Settings, Share
from driftcal.config.datasets import Items, Step
from driftcal.config.verdict import Excluded, Retraining, Rule, Ship
from driftcal.errors import DriftcalError, suggest
from driftcal.limits import MAX_FOLDS
from driftcal.metrics.registry import USUAL
from driftcal.protocols.base import SPLITS, Figure, Protocol, Samples, Tables, TaskText
from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.samples.sample import Sample, places
from driftcal.protocols.tasks.past import Past
from driftcal.protocols.tasks.task import Task
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive
from driftcal.verdict.ship import shipped

if TYPE_CHECKING:
    import polars as pl

    from driftcal.datasets.log import Log
    from driftcal.protocols.samples.timeline import Timeline
    from driftcal.reporting.findings.common import Findings, StudyResults
    from driftcal.reporting.tables.description import Description, StudyData


class Forward(Protocol):
    class Options(Settings):
        horizon: Count = 1
        folds: Annotated[Count, Field(le=MAX_FOLDS)] = 1
        repeats: Annotated[Literal["mask", "allow"], Keyword] = "mask"
        min_users: Annotated[Count, Field(ge=2)] = 50
        tolerance: Share = 0.1
        verdict: Rule | None = None
        retraining: Retraining | None = None
        ship: Ship | None = None
        available: Items | None = None
        exclude: Excluded | None = None

    reported_only = frozenset(
        {"min_users", "tolerance", "verdict", "retraining", "ship", "available", "exclude"}
    )
    needs = (Need.TIMES,)
    has_cutoff = True
    heading = "Verdict"

    @property
    def method(self) -> str:
        horizon, folds = self.options.horizon, self.options.folds
        period = "window" if horizon == 1 else f"{horizon} windows"
        sentences = [
            self.windows_text,
            f"The last {period} formed the test period, and the {period} before it the validation "
            "period.",
        ]
        if folds > 1:
            sentences.append(
                f"The results are those of this fold, the newest of {folds} that lay one period "
                "apart."
            )
        return " ".join(sentences)

    def period_sentences(self, tables: Tables) -> list[str]:
        newest = tables("periods").filter(fold=1).select("split", "start", "end")
        dates = {split: _dates(start, end) for split, start, end in newest.iter_rows()}
        return [f"The {split} period held {dates[split]}." for split in SPLITS]

    @property
    def task_text(self) -> TaskText:
        if self.options.repeats == "allow":
            repeats = "those that the user had had before counted as hits too"
        else:
            repeats = "those that the user had had before were left out"
        return TaskText(
            fitting=(
                "Models were fitted only on rows from before the period that they predicted, and "
                "so were fitted anew at the start of the test period."
            ),
            evaluation=(
                "No negatives were sampled for the evaluation: a list could hold any item with a "
                f"row before the period, and {repeats}. Users were evaluated if they had a row "
                "before the period, and in it consumed an item that their list could hold."
            ),
            target="the items that the user consumed in the predicted period",
        )

    def check(self) -> None:
        super().check()
        if self.study.windowing.anchor == "user":
            raise DriftcalError(
                "protocol: forward cannot use anchor: user, which would train on other "
                "users' futures"
            )
        rule, names = self.options.verdict or Rule(), {*USUAL, *self.study.metrics}
        for key, metrics in (("prefer", rule.prefer), ("require", rule.require)):
            if unknown := [metric for metric in metrics if metric not in names]:
                raise DriftcalError(
                    f"verdict.{key}: no metric '{unknown[0]}'. {suggest(unknown[0], names)}"
                )
        if "miscalibration" in rule.require and not self.has_categories:
            raise DriftcalError(f"verdict.require: miscalibration {self.unmet[Need.CATEGORIES]}")

    def check_resolved(self) -> None:
        models, against = self.study.models, self.options.verdict and self.options.verdict.against
        if against and against not in models:
            raise DriftcalError(
                f"verdict.against: no model '{against}'. {suggest(against, models)}"
            )
        outside = {model for model, history in self.trials if not history.can_be_deployed}
        if models and outside == set(models):
            raise DriftcalError("models: add one to recommend, since outside lists never are")
        if any(len(models[model].points) > 1 for model in outside):
            raise DriftcalError("models: give each set of outside lists a label of its own")
        if self.options.ship:
            shipped(self)

    @property
    def windows_needed(self) -> dict[str, int]:
        ages = self.options.retraining.ages if self.options.retraining else []
        aged = {"retraining.ages": self.options.horizon + ages[-1] + 1} if ages else {}
        return super().windows_needed | aged

    @property
    def fits_when_reporting(self) -> bool:
        return bool(self.options.retraining)

    @cached_property
    def unmet(self) -> Unmet:
        masks = {Need.REPEATS: "needs repeats: allow"} if self.options.repeats == "mask" else {}
        return super().unmet | masks

    @property
    def folds(self) -> range:
        return range(1, self.options.folds + 1)

    @property
    def sample_names(self) -> list[str]:
        return [f"period-{period}" for period in range(self.options.folds + 1)]

    @property
    def record_names(self) -> list[str]:
        return [f"splits/fold-{fold}" for fold in self.folds]

    def cut(
        self, part: str, timeline: "Timeline", log: "Log", steps: list[Step]
    ) -> Iterator[Sample]:
        from driftcal.protocols.samples import cutting

        horizon = self.options.horizon
        needed = horizon * len(self.sample_names) + 1
        timeline.require(needed, "horizon × (folds + 1), with one window to train on,")
        for period in range(len(self.sample_names)):
            first, last = period * horizon + 1, (period + 1) * horizon
            yield cutting.before(timeline, log, steps, self.study.windowing, first, last)

    def records(
        self, part: str, samples: Samples, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        return (self._periods(fold, samples, log) for fold in self.folds)

    def _periods(self, fold: int, samples: Samples, log: "Log") -> Iterator["pl.DataFrame"]:
        from driftcal.protocols.samples import public_tables

        for split in SPLITS:
            sample = samples(self.sample_name(ALL, fold, split))
            yield from public_tables.period(
                sample, log.ids, log.zone, split, self._is_relevant(sample)
            )

    def sample_name(self, history: History, fold: int, split: str) -> str:
        return f"period-{_period(fold, split)}"

    def task(self, sample: Sample, history: History, fold: int, split: str, seed: int) -> Task:
        assert sample.future_user is not None and sample.future_item is not None
        assert sample.window is not None
        seed = derive(seed, _period(fold, split), history.name, "model")
        known = from_sorted(sample.user, sample.item, sample.shape)
        hit = self._is_relevant(sample)
        item = places(sample.item_codes, sample.dataset_items)[sample.future_item[hit]]
        return Task(
            training=self._training(sample.without_future(), history, seed),
            seen=csr_array(sample.shape) if self.options.repeats == "allow" else known,
            relevant=from_sorted(sample.future_user[hit], item, sample.shape),
            consumed=from_sorted(
                sample.future_user, sample.future_item, (sample.shape[0], sample.dataset_items)
            ),
            history=known,
            audience=np.unique(sample.future_user[hit]),
            recent=np.bincount(sample.item[sample.window == 1], minlength=sample.shape[1]),
            active=np.unique(sample.user[sample.window <= self.options.horizon]),
        )

    def _training(self, sample: Sample, history: History, seed: int) -> Training:
        assert sample.window is not None and sample.time is not None
        assert sample.repeat_pair is not None and sample.repeat_window is not None
        latest, earlier = (_weights(history, one) for one in (sample.window, sample.repeat_window))
        counts = latest + np.bincount(sample.repeat_pair, earlier, len(latest))
        rows = slice(None) if latest.all() else np.flatnonzero(latest)
        matrix = from_sorted(sample.user[rows], sample.item[rows], sample.shape, latest[rows])
        horizon, allows = self.options.horizon, self.options.repeats == "allow"
        period = 1e6 * horizon * self.study.windowing.duration.seconds
        return Training(
            matrix,
            seed,
            times=sample.time[rows],
            repeated=with_values(matrix, counts[rows]),
            past=lambda: Past(
                *sample.all_rows(), horizon=horizon, period=period, allows_repeats=allows
            ),
        )

    def _is_relevant(self, sample: Sample) -> np.ndarray:
        """Which pairs of the future are candidates and, unless repeats are allowed, new."""
        assert sample.future_user is not None
        item = places(sample.item_codes, sample.dataset_items)[sample.future_item]
        if self.options.repeats == "allow" or len(sample.user) == 0:
            return item >= 0
        known = sample.user.astype(np.int64) * sample.shape[1] + sample.item
        wanted = sample.future_user.astype(np.int64) * sample.shape[1] + item
        nearest = known[np.searchsorted(known, wanted).clip(max=len(known) - 1)]
        return (item >= 0) & (nearest != wanted)

    @property
    def tables(self) -> list[str]:
        drift = ["drift.csv"] * self.has_categories
        more = ["signals.csv"] * bool(self.learners)
        more += ["retraining.csv"] * bool(self.options.retraining)
        return [
            *super().tables,
            "periods.csv",
            *drift,
            *more,
            "folds.csv",
            "decision.csv",
            "most_shown.csv",
            "examples.csv",
            "verdict.json",
        ]

    @property
    def figures(self) -> list[Figure]:
        costs = [cost for cost in ("miscalibration", "evenness") if cost in self.metrics]
        tradeoffs = [Figure("tradeoff", cost) for cost in costs]
        drift = [Figure("drift")] * self.has_categories
        more = [Figure("signals", model) for model in self.learners]
        more += [Figure("retraining")] * bool(self.options.retraining)
        return [Figure("history"), *tradeoffs, *more, *drift, *self.weight_figures]

    @property
    def deployment_tables(self) -> list[Items]:
        given = self.options.available, self.options.exclude
        return [table for table in given if isinstance(table, Items)]

    def describe(self, data: "StudyData") -> "Description":
        from driftcal.reporting.tables.periods import of_periods

        return of_periods(data)

    def findings(self, results: "StudyResults") -> "Findings":
        from driftcal.verdict import decide

        return decide.findings(results)


def _period(fold: int, split: str) -> int:
    """Periods count back from 0, the newest. A fold's test period is the validation of the next."""
    return fold - (split == "test")


def _dates(start: str | None, end: str | None) -> str:
    """The words for a period's rows, from the days of its first and last one."""
    if start is None:
        return "no rows"
    return f"rows of {start}" if start == end else f"rows from {start} to {end}"


def _weights(history: History, window: np.ndarray) -> np.ndarray:
    weights = history.weights(window)
    return np.ones(len(window)) if weights is None else weights.astype(np.float64)
