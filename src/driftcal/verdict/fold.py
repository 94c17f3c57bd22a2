"""One fold of a `forward` study: what it chooses, and how that did in its test period."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from driftcal.config.verdict import Rule
from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.evaluation.study_results import StudyResults
from driftcal.protocols.base import SPLITS
from driftcal.protocols.histories.base import History
from driftcal.stats.statistics import mean
from driftcal.verdict.evidence import Evidence
from driftcal.verdict.result import Decided, NamedHistory, TestedSetting, Undecided
from driftcal.verdict.rule import Choice, Chooser


def number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


@dataclass
class Fold:
    results: StudyResults
    number: int
    validation: SplitResults
    test: SplitResults
    #: The validation periods of the older folds.
    older: list[SplitResults]

    @property
    def rule(self) -> Rule:
        return self.results.experiment.forward_options.verdict or Rule()

    def chooser(self, segment: str = "all") -> Chooser:
        older = self.older if self.rule.evidence == "pooled" else []
        return Chooser(Evidence([self.validation, *older], segment))

    @cached_property
    def choice(self) -> Choice | None:
        return self.choice_for("all")

    def choice_for(self, segment: str) -> Choice | None:
        """None where there are too few users, or nothing could be fitted."""
        options = self.results.experiment.forward_options
        if min(self.counts(segment).values()) < options.min_users or not self.validation.deployable:
            return None
        return self.chooser(segment).choose(options.tolerance, self.rule)

    def counts(self, segment: str = "all") -> dict[str, Any]:
        def count(split: str, scores: SplitResults) -> int:
            if segment == "all":
                return self.results.evaluated_users[self.number, split]
            return max(scores.users(setting, segment) for setting in scores.settings)

        return {
            "users": count("test", self.test),
            "validation_users": count("validation", self.validation),
        }

    def decision(self, segment: str = "all", **more: Any) -> Decided | Undecided:
        choice = self.choice if segment == "all" else self.choice_for(segment)
        if choice is None or not choice.meets_requirements:
            status: Any = "requirements_not_met" if choice else "insufficient_data"
            return Undecided(status=status, **self.counts(segment), **more)
        ndcg, baseline = (
            number(mean(self.test.per_user(setting, "ndcg", segment)))
            for setting in (choice.recommended, choice.baseline)
        )
        found = self.counts(segment) | self.named(choice.recommended) | more
        return Decided(status="ok", ndcg=ndcg, baseline_ndcg=baseline, **found)

    def named(self, setting: Setting) -> dict[str, Any]:
        return setting.columns | vars(self.named_history(setting.history))

    def named_history(self, history: History) -> NamedHistory:
        label = history.phrase(self.results.experiment.study.window_size)
        return NamedHistory(**history.columns, label=label)

    def test_values(self, setting: Setting) -> dict[str, float]:
        metrics = self.test.metrics.metrics
        return {"miscalibration": np.nan} | {
            name: mean(self.test.series(setting, name)) for name in metrics
        }

    def tested(self, setting: Setting) -> TestedSetting:
        experiment = self.results.experiment
        spec = self.results.tunings[setting.model, setting.history, self.number].spec
        assert spec is not None
        values: dict[str, Any] = {
            name: number(one) for name, one in self.test_values(setting).items()
        }
        return TestedSetting(
            type=spec.type,
            settings=spec.settings,
            epochs=spec.epochs,
            reranker_settings=experiment.reranking(setting.model, setting.variant).settings,
            valid_ndcg=mean(self.validation.per_user(setting, "ndcg")),
            **self.named(setting) | values,
        )


def folds(results: StudyResults) -> list[Fold]:
    """Return the folds, the newest first."""
    made: list[Fold] = []
    for fold in reversed(results.experiment.folds):
        validation, test = (results.on(fold, split) for split in SPLITS)
        made.insert(
            0, Fold(results, fold, validation, test, older=[one.validation for one in made])
        )
    return made
