"""One fold of a `forward` study: what the rule chooses there, and how that did in the test."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from driftcal.config.forward import ForwardOptions
from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.evaluation.study_results import StudyResults
from driftcal.protocols.histories.base import History
from driftcal.stats.series import mean
from driftcal.verdict.evidence import Evidence
from driftcal.verdict.result import Decided, NamedHistory, TestedSetting, Undecided, nan_to_none
from driftcal.verdict.rule import Choice, choose


@dataclass
class Fold:
    results: StudyResults
    #: The newest fold is number 1.
    number: int
    validation: SplitResults
    test: SplitResults
    #: The validation periods of the older folds, the newest first.
    older_validations: list[SplitResults]

    @property
    def options(self) -> ForwardOptions:
        return self.results.experiment.forward_options

    # Applying the rule.

    @cached_property
    def evidence(self) -> Evidence:
        """The validation results of all users."""
        older = self.older_validations if self.options.verdict_options.evidence == "pooled" else []
        return Evidence([self.validation, *older])

    @cached_property
    def choice(self) -> Choice | None:
        """The rule's choice for all users. It is None with too few users, or no fitted model."""
        return self._choose(self.evidence)

    @property
    def recommended(self) -> Setting | None:
        """The chosen setting, if there is one and it meets the requirements."""
        if self.choice and self.choice.meets_requirements:
            return self.choice.setting
        return None

    def _choose(self, evidence: Evidence) -> Choice | None:
        if not evidence.settings or not self.has_enough_users(evidence.segment):
            return None
        return choose(evidence, self.options.verdict_options, self.options.tolerance)

    def has_enough_users(self, segment: str = "all") -> bool:
        """Return whether both periods have `min_users` users who can be evaluated."""
        return min(self.user_counts(segment).values()) >= self.options.min_users

    # The fold's results in the shapes of verdict.json.

    def user_counts(self, segment: str = "all") -> dict[str, Any]:
        """Return the keys that count the evaluated users of the test and the validation period."""

        def count(split: str, period: SplitResults) -> int:
            if segment == "all":
                # The study counts these even where no model could be fitted.
                return self.results.evaluated_users[self.number, split]
            return max(period.count_users(setting, segment) for setting in period.settings)

        return {
            "users": count("test", self.test),
            "validation_users": count("validation", self.validation),
        }

    def decision(self, segment: str = "all") -> Decided | Undecided:
        """Return in brief what the rule chooses for a segment alone, with its test NDCG."""
        if segment == "all":
            choice = self.choice
        else:
            choice = self._choose(Evidence(self.evidence.periods, segment))
        counts = self.user_counts(segment)
        if choice is None:
            return Undecided(status="insufficient_data", **counts)
        if not choice.meets_requirements:
            return Undecided(status="requirements_not_met", **counts)
        return Decided(
            status="ok",
            **counts,
            **self.setting_keys(choice.setting),
            ndcg=nan_to_none(mean(self.test.per_user(choice.setting, "ndcg", segment))),
            baseline_ndcg=nan_to_none(mean(self.test.per_user(choice.baseline, "ndcg", segment))),
        )

    def with_test_metrics(self, setting: Setting) -> TestedSetting:
        """Return a setting in full: its names, its tuned model, and its metrics in the test."""
        tuned = self.results.tuned(setting, self.number)
        return TestedSetting(
            type=tuned.spec.type,
            settings=tuned.spec.settings,
            epochs=tuned.spec.epochs,
            reranker_settings=tuned.reranking.settings,
            valid_ndcg=mean(self.validation.per_user(setting, "ndcg")),
            **(self.setting_keys(setting) | self.metric_keys(setting)),
        )

    def named_history(self, history: History) -> NamedHistory:
        label = history.phrase(self.results.experiment.study.window_size)
        return NamedHistory(**history.columns, label=label)

    def setting_keys(self, setting: Setting) -> dict[str, Any]:
        """Return the keys of a `NamedSetting`."""
        return setting.columns | dict(self.named_history(setting.history))

    def metric_keys(self, setting: Setting) -> dict[str, Any]:
        """Return a key for each metric, with its mean in the test period or else None."""
        return {metric: nan_to_none(value) for metric, value in self.test_means(setting).items()}

    def test_means(self, setting: Setting) -> dict[str, float]:
        """Return each metric's mean in the test period, or NaN where it has none."""
        means = {"miscalibration": np.nan}  # The verdict has this key even without categories.
        for metric in self.test.metrics.metrics:
            means[metric] = mean(self.test.values(setting, metric))
        return means


def folds_of(results: StudyResults) -> list[Fold]:
    """Return the study's folds, the newest first."""
    numbers = results.experiment.folds
    validations = [results.on(number, "validation") for number in numbers]
    return [
        Fold(
            results,
            number,
            validations[index],
            results.on(number, "test"),
            validations[index + 1 :],
        )
        for index, number in enumerate(numbers)
    ]
