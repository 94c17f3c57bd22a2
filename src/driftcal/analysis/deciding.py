"""Reaching the verdict: choose on validation, and report on the test period."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from driftcal.analysis import notes, tables, telling
from driftcal.analysis.choice import Choice, Chooser
from driftcal.analysis.findings import Findings, Results, gathered
from driftcal.analysis.scores import Scores, Setting
from driftcal.analysis.statistics import mean, over_users
from driftcal.analysis.verdict import (
    Decided,
    Difference,
    Differences,
    NamedHistory,
    TestedSetting,
    Undecided,
    Verdict,
)
from driftcal.experiment.protocol import SPLITS
from driftcal.histories.base import ALL, History


@dataclass
class Fold:
    results: Results
    number: int
    validation: Scores
    test: Scores

    @classmethod
    def load(cls, results: Results, number: int) -> "Fold":
        return cls(results, number, *(results.scores(number, split) for split in SPLITS))

    def choice(self, segment: str = "all") -> Choice | None:
        """None where there are too few users."""
        options = self.results.protocol.options
        if min(self.counts(segment).values()) < options.min_users:
            return None
        return Chooser(self.validation, segment).choose(options.tolerance)

    def counts(self, segment: str = "all") -> dict[str, Any]:
        def count(split: str, scores: Scores) -> int:
            if segment == "all":
                return self.results.data.users[self.number, split]
            return max(scores.users(setting, segment) for setting in scores.settings)

        return {
            "users": count("test", self.test),
            "validation_users": count("validation", self.validation),
        }

    def decision(self, segment: str = "all", **more: Any) -> Decided | Undecided:
        choice = self.choice(segment)
        if choice is None:
            return Undecided(status="insufficient_data", **self.counts(segment), **more)
        ndcg, baseline = (
            _number(mean(self.test.per_user(setting, "ndcg", segment)))
            for setting in (choice.recommended, choice.baseline)
        )
        found = self.counts(segment) | self.named(choice.recommended) | more
        return Decided(status="ok", ndcg=ndcg, baseline_ndcg=baseline, **found)

    def named(self, setting: Setting) -> dict[str, Any]:
        return setting.columns | vars(self.named_history(setting.history))

    def named_history(self, history: History) -> NamedHistory:
        label = history.phrase(self.results.protocol.study.size)
        return NamedHistory(**history.columns, label=label)

    def tested(self, setting: Setting) -> TestedSetting:
        recipe = self.results.tunings[setting.model, setting.history, self.number].recipe
        assert recipe is not None
        metrics = self.test.metrics.metrics
        values: dict[str, Any] = {"miscalibration": None}
        values |= {name: _number(mean(self.test.series(setting, name))) for name in metrics}
        return TestedSetting(
            type=recipe.type,
            settings=recipe.settings,
            epochs=recipe.epochs,
            valid_ndcg=mean(self.validation.per_user(setting, "ndcg")),
            **self.named(setting) | values,
        )

    def estimates(self) -> pl.DataFrame:
        return pl.concat(
            tables.in_order(tables.estimates(scores)).with_columns(
                fold=self.number, split=pl.lit(split)
            )
            for split, scores in zip(SPLITS, (self.validation, self.test), strict=True)
        )


def findings(results: Results) -> Findings:
    newest = Fold.load(results, 1)
    estimates, earlier = [newest.estimates()], []
    for number in results.protocol.folds[1:]:
        fold = Fold.load(results, number)
        estimates.append(fold.estimates())
        earlier.append(fold.decision(fold=number))
    validation, test = (estimates[0].filter(split=s).drop("fold", "split") for s in SPLITS)
    best = tables.best(newest.validation, newest.test, on_validation=True)
    found = gathered(results, newest.test, tables.metrics(test, validation), best)
    found.tables["folds"] = pl.concat(estimates)
    found.verdict = verdict = _decide(newest, earlier)
    verdict.sentences = found.sentences = telling.sentences(verdict, results.protocol)
    verdict.warnings = found.warnings
    return found


def _decide(fold: Fold, earlier: list[Decided | Undecided]) -> Verdict:
    choice = fold.choice()
    if choice is None:
        return Verdict(
            status="insufficient_data",
            **fold.counts(),
            recommended=None,
            baseline=None,
            differences=None,
            notes=["too_few_users"],
        )
    chooser, chosen = Chooser(fold.validation), choice.recommended
    equals = chooser.equals(chosen)
    agreeing = [(history.kind, history.length) for history in (chosen.history, *equals)]
    for one in earlier:
        one.agrees = (one.history, one.length) in agreeing if isinstance(one, Decided) else None
    votes = [one.agrees for one in earlier if one.agrees is not None]
    on_all = chosen._replace(history=ALL)
    return Verdict(
        status="ok",
        **fold.counts(),
        recommended=fold.tested(chosen),
        baseline=fold.tested(choice.baseline),
        differences=_differences(fold.test, chosen, choice.baseline),
        history_effect=None if on_all == chosen else _differences(fold.test, chosen, on_all),
        equally_good=[fold.named_history(history) for history in equals],
        segments={name: fold.decision(name) for name in fold.test.segments if name != "all"},
        folds=earlier,
        folds_agree=all(votes) if votes else None,
        notes=notes.that_apply(fold.results.protocol, chooser, choice),
    )


def _number(value: float) -> float | None:
    return None if np.isnan(value) else value


def _differences(test: Scores, setting: Setting, reference: Setting) -> Differences:
    found: Differences = {"ndcg": None, "miscalibration": None}
    names = test.metrics.per_user
    gaps = [test.per_user(setting, name) - test.per_user(reference, name) for name in names]
    for name, estimate in zip(names, over_users(gaps), strict=True):
        found[name] = Difference(**estimate._asdict())
    gap = mean(test.per_seed(setting, "evenness")) - mean(test.per_seed(reference, "evenness"))
    evenness = Difference(mean=_number(gap), ci_low=None, ci_high=None, users=test.users(setting))
    return found | {"evenness": evenness}
