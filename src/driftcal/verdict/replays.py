"""The replays of a study with `refresh`: which ones its verdict needs, and how they did."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from driftcal.config.refresh import NEVER, Refresh
from driftcal.evaluation.split_results import Setting
from driftcal.files import canonical
from driftcal.protocols.forward import period_of
from driftcal.serving.replay_plan import Replay, ReplayPlan, ReplayResults, Role, Use
from driftcal.serving.setting import ServingSetting
from driftcal.stats.series import pool_periods
from driftcal.verdict.fold import Fold


def replay_plan(folds: list[Fold]) -> ReplayPlan:
    """Return each fold's roles in its test period, and the verdict's setting on its evidence."""
    replays: dict[tuple[int, str], Replay] = {}

    def add(setting: Setting, tuned_in: Fold, period: int, use: Use) -> None:
        results = tuned_in.results
        served = ServingSetting.of(results.tuned(setting, tuned_in.number), results.experiment)
        # By this key, older periods come first, and the settings of one model stand together.
        model = [served.model.dump(), served.history, served.length]
        key = -period, canonical([model, served.dump()])
        replays.setdefault(key, Replay(period=period, setting=served, uses=[])).uses.append(use)

    newest = folds[0]
    for fold in folds:
        for role, setting in _roles(fold).items():
            if setting is not None and setting in fold.test:
                add(setting, fold, period_of(fold.number, "test"), role)
        if newest.recommended and fold.validation in newest.evidence.periods:
            add(newest.recommended, newest, period_of(fold.number, "validation"), "evidence")
    return ReplayPlan(replays=[replays[key] for key in sorted(replays)])


def _roles(fold: Fold) -> dict[Role, Setting | None]:
    learned = fold.results.experiment.models_that_learn_history
    blends = [
        setting
        for setting in fold.evidence.settings
        if setting.is_plain and setting.model in learned
    ]
    return {
        "recommended": fold.recommended,
        "simple_rule": fold.choice.simple_rule if fold.choice else None,
        "baseline": fold.choice.baseline if fold.choice else None,
        "blend": fold.evidence.most_accurate(blends) if blends else None,
    }


@dataclass
class FinishedReplays:
    """A series here is each user's `row_ndcg`, pooled over periods as in `over_folds`."""

    plan: ReplayPlan
    #: By interval, from never to the shortest.
    results: dict[str, ReplayResults]

    @classmethod
    def load(cls, plan: Path, results: list[Path], refresh: Refresh) -> "FinishedReplays":
        """Each file of `results` lies in a folder that is named after its interval."""
        by_interval = {
            every: ReplayResults.load([path for path in results if path.parent.name == name])
            for every, name in refresh.path_names.items()
        }
        return cls(ReplayPlan.read(plan), by_interval)

    def series(self, every: str, use: Use) -> np.ndarray:
        """Return a role's series over the test periods, or that of the evidence."""
        return self._pooled(list(self._by_period(every, use).values()))

    def lead(self, every: str, role: Role, role_every: str) -> np.ndarray:
        """Return the recommended lists' series less a role's, which is refreshed at `role_every`.

        Only the test periods that have both count.
        """
        ours, theirs = self._by_period(every, "recommended"), self._by_period(role_every, role)
        return self._pooled([ours[period] - theirs[period] for period in ours if period in theirs])

    @property
    def refusing(self) -> list[Replay]:
        """The replays whose re-ranker cannot take in new rows."""
        refuses = np.any([results.refuses_updates for results in self.results.values()], axis=0)
        return [self.plan.replays[row] for row in np.flatnonzero(refuses)]

    def _by_period(self, every: str, use: Use) -> dict[int, np.ndarray]:
        rows = zip(self.plan.replays, self.results[every].row_ndcg, strict=True)
        return {replay.period: values for replay, values in rows if use in replay.uses}

    def _pooled(self, periods: list[np.ndarray]) -> np.ndarray:
        if periods:
            return pool_periods(periods)
        return np.full(self.results[NEVER].row_ndcg.shape[1], np.nan)
