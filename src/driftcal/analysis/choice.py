"""The rule that picks a setting. It sees validation scores only."""

from dataclasses import dataclass

import numpy as np

from driftcal.analysis.scores import Scores, Setting
from driftcal.analysis.statistics import differ_from, mean
from driftcal.histories.base import ALL, History


@dataclass
class Choice:
    recommended: Setting
    baseline: Setting
    #: Histories other than `all` whose best plain model beats the baseline significantly.
    eligible: list[History]


class Chooser:
    def __init__(self, validation: Scores, segment: str = "all") -> None:
        self.scores, self.segment = validation, segment
        self.settings = validation.evaluated
        self.accuracy = {setting: mean(self.ndcg(setting)) for setting in self.settings}

    def ndcg(self, setting: Setting) -> np.ndarray:
        return self.scores.per_user(setting, "ndcg", self.segment)

    def most_accurate(self, settings: list[Setting]) -> Setting:
        """Of equals, the one that changes least: no re-ranker, and all history."""
        return max(settings, key=lambda s: (self.accuracy[s], s.is_plain, s.history == ALL))

    def best_plain(self) -> dict[History, Setting]:
        plain: dict[History, list[Setting]] = {}
        for setting in self.settings:
            if setting.is_plain:
                plain.setdefault(setting.history, []).append(setting)
        return {history: self.most_accurate(settings) for history, settings in plain.items()}

    def choose(self, tolerance: float) -> Choice:
        rivals = self.best_plain()
        baseline = rivals.pop(ALL)
        differs = differ_from(self.ndcg(baseline), [self.ndcg(one) for one in rivals.values()])
        eligible = [
            history
            for (history, rival), apart in zip(rivals.items(), differs, strict=True)
            if apart and self.accuracy[rival] > self.accuracy[baseline]
        ]
        allowed = [one for one in self.settings if one.history in (ALL, *eligible)]
        floor = (1 - tolerance) * max(self.accuracy[one] for one in allowed)
        close = [one for one in allowed if self.accuracy[one] >= floor]
        return Choice(self.most_accurate(self._best_calibrated(close)), baseline, eligible)

    def _best_calibrated(self, settings: list[Setting]) -> list[Setting]:
        if "miscalibration" not in self.scores.metrics:
            return settings
        values = {s: self.scores.per_user(s, "miscalibration", self.segment) for s in settings}
        least = min(settings, key=lambda setting: mean(values[setting]))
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
