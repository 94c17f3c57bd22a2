"""The rule that picks a setting. It sees validation scores only."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from driftcal.config.verdict import Rule
from driftcal.evaluation.split_results import Setting
from driftcal.protocols.histories.base import ALL, History
from driftcal.stats.statistics import differ_from
from driftcal.verdict.evidence import Evidence

# A difference below this is rounding.
_NOISE = 1e-12


@dataclass
class Choice:
    #: If no setting meets `require`, this is the nearest, and is not to be deployed.
    recommended: Setting
    baseline: Setting
    #: Histories other than `all` whose best plain model beats the baseline significantly.
    eligible: list[History]
    meets_requirements: bool = True

    def allows(self, setting: Setting) -> bool:
        return setting.history in (self.baseline.history, *self.eligible)


class Chooser:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.settings = evidence, evidence.settings
        self.value = cache(evidence.mean)
        self.accuracy = {setting: self.value(setting, "ndcg") for setting in self.settings}

    def ndcg(self, setting: Setting) -> np.ndarray:
        return self.evidence.per_user(setting, "ndcg")

    def merit(self, setting: Setting, metric: str) -> float:
        """The metric, with the sign that makes more better."""
        return self._sign(metric) * self.value(setting, metric)

    def _sign(self, metric: str) -> int:
        return -1 if self.evidence.metrics[metric].lower_is_better else 1

    def most_accurate(self, settings: list[Setting]) -> Setting:
        """Of equals, the one that changes least: no re-ranker, and all history."""
        return max(settings, key=lambda s: (self.accuracy[s], s.is_plain, s.history == ALL))

    def best_plain(self, model: str | None = None) -> dict[History, Setting]:
        plain: dict[History, list[Setting]] = {}
        for setting in self.settings:
            if setting.is_plain and model in (None, setting.model):
                plain.setdefault(setting.history, []).append(setting)
        return {history: self.most_accurate(settings) for history, settings in plain.items()}

    def beating(self, baseline: Setting, rivals: list[Setting]) -> list[Setting]:
        """Those that are significantly more accurate, with Holm's correction over all of them."""
        differs = differ_from(self.ndcg(baseline), [self.ndcg(one) for one in rivals])
        ahead = (self.accuracy[one] > self.accuracy[baseline] for one in rivals)
        return [one for one, *holds in zip(rivals, differs, ahead, strict=True) if all(holds)]

    def choose(self, tolerance: float, rule: Rule) -> Choice:
        rivals = self.best_plain()
        # A study may have nothing but a model that learns its history.
        baseline = rivals.pop(ALL if ALL in rivals else next(iter(rivals)))
        eligible = [one.history for one in self.beating(baseline, list(rivals.values()))]
        choice = Choice(baseline, baseline, eligible)
        shortfalls = {
            s: self.shortfall(s, rule, baseline) for s in self.settings if choice.allows(s)
        }
        least = min(shortfalls.values())
        allowed = [setting for setting, shortfall in shortfalls.items() if shortfall == least]
        if least > 0:
            return Choice(self.most_accurate(allowed), baseline, eligible, False)
        floor = (1 - tolerance) * max(self.accuracy[one] for one in allowed)
        close = [one for one in allowed if self.accuracy[one] >= floor]
        if set(rule.prefer) == {"miscalibration"}:
            best = self._best_calibrated(close)
        else:
            best = self._best_balanced(close, self.aims(rule, baseline), baseline)
        return Choice(self.most_accurate(best), baseline, eligible)

    def limit(self, metric: str, rule: Rule, baseline: Setting) -> float:
        limit = rule.require[metric]
        return self.value(baseline, metric) if limit == "baseline" else limit

    def shortfall(self, setting: Setting, rule: Rule, baseline: Setting) -> float:
        """By how much of a limit it misses the one that it misses most, or 0."""
        worst = 0.0
        for metric in rule.require:
            limit = self.limit(metric, rule, baseline)
            gap = np.nan_to_num(
                self._sign(metric) * limit - self.merit(setting, metric), nan=np.inf
            )
            worst = max(worst, gap / (abs(limit) or 1) if gap > _NOISE else 0)
        return worst

    def aims(self, rule: Rule, baseline: Setting) -> list[str]:
        """The preferred metrics that the log can give."""
        known = (metric for metric in dict.fromkeys(rule.prefer) if metric in self.evidence.metrics)
        return [metric for metric in known if not np.isnan(self.value(baseline, metric))]

    def matches(self, setting: Setting, baseline: Setting, aims: list[str]) -> bool:
        return all(self.merit(setting, aim) >= self.merit(baseline, aim) - _NOISE for aim in aims)

    def _best_balanced(
        self, settings: list[Setting], aims: list[str], baseline: Setting
    ) -> list[Setting]:
        settings = [one for one in settings if self.matches(one, baseline, aims)] or settings
        lowest = np.ones(len(settings))
        for aim in aims:
            merits = np.array([self.merit(one, aim) for one in settings])
            if (span := np.ptp(merits)) > _NOISE:
                lowest = np.minimum(lowest, (merits - merits.min()) / span)
        return [
            one for one, own in zip(settings, lowest, strict=True) if own >= lowest.max() - _NOISE
        ]

    def _best_calibrated(self, settings: list[Setting]) -> list[Setting]:
        if "miscalibration" not in self.evidence.metrics:
            return settings
        values = {one: self.evidence.per_user(one, "miscalibration") for one in settings}
        least = min(settings, key=lambda setting: self.value(setting, "miscalibration"))
        others = [setting for setting in settings if setting != least]
        differs = differ_from(values[least], [values[setting] for setting in others])
        return [least, *(one for one, apart in zip(others, differs, strict=True) if not apart)]

    def equals(self, chosen: Setting) -> list[History]:
        """Other histories where the same model and re-ranker are not measurably less accurate."""
        others = [
            s for s in self.settings if s != chosen and s._replace(history=chosen.history) == chosen
        ]
        differs = differ_from(self.ndcg(chosen), [self.ndcg(setting) for setting in others])
        return [
            one.history
            for one, apart in zip(others, differs, strict=True)
            if not apart or self.accuracy[one] > self.accuracy[chosen]
        ]

    def keeps_up(self, setting: Setting, rival: Setting) -> bool:
        """Whether `setting` is not significantly less accurate than `rival`."""
        is_ahead = self.accuracy[setting] >= self.accuracy[rival]
        return is_ahead or not differ_from(self.ndcg(rival), [self.ndcg(setting)])[0]
