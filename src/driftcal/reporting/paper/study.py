"""The numbers that a paper's tables and figures show of one study.

They come from each user's values, and not from the CSV tables. A row may stand for another setting
in each fold, and the interval of such a mean cannot be had from those of its parts.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftcal.config.paper import Choice, Exhibit
from driftcal.errors import at, require_known
from driftcal.evaluation.segments import Members
from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.evaluation.study_results import StudyResults
from driftcal.protocols.histories.base import History
from driftcal.reporting.outline import outline_of
from driftcal.reporting.paper.layout import Layout, Row, titles
from driftcal.reporting.study_files import StudyFiles
from driftcal.rerankers.rerankings import PLAIN, RerankerKey
from driftcal.stats.pooled import PooledPeriods
from driftcal.stats.series import mean


class ShownSegments(NamedTuple):
    shown: list[str]
    #: Those with too few users to judge. One is shown only if the config names it by itself.
    too_small: list[str]


class PaperStudy:
    """It reads the trials' results when they are first needed."""

    def __init__(self, files: StudyFiles, name: str = "", title: str | None = None) -> None:
        self.name = name
        self.files = files
        self.experiment = files.experiment
        self.layout = Layout(files.experiment)
        #: What the paper calls it. That is its dataset's name, unless another study shares that.
        self.title = title or self.layout.dataset_name
        self._periods: dict[tuple[int, str], SplitResults] = {}
        self._at_best_history: dict[tuple[str, RerankerKey, int], Setting | None] = {}
        self._test_periods: dict[range, PooledPeriods] = {}

    def folds(self, exhibit: Exhibit) -> range:
        return self.experiment.folds if exhibit.folds == "all" else range(1, 2)

    def test_periods(self, exhibit: Exhibit) -> PooledPeriods:
        """Return the test periods that a table or a figure is about."""
        folds = self.folds(exhibit)
        if folds not in self._test_periods:
            self._test_periods[folds] = PooledPeriods([self.period(fold, "test") for fold in folds])
        return self._test_periods[folds]

    def period(self, fold: int, split: str) -> SplitResults:
        if (fold, split) not in self._periods:
            segments = {(fold, split): self._members(fold, split)}
            results = StudyResults(self.experiment, self.files.trial_results, segments, {})
            self._periods[fold, split] = results.on(fold, split)
        return self._periods[fold, split]

    def has_values_for(self, exhibit: Exhibit) -> bool:
        """Return whether it has any of the exhibit's rows, metrics and segments."""
        layout = self.layout
        return all([layout.rows(exhibit), layout.metrics(exhibit), self._segment_names(exhibit)])

    # The setting that a row stands for.

    def settings(self, row: Row, history: History | None, exhibit: Exhibit) -> list[Setting | None]:
        """Return the row's setting in each fold. Without a history, it is at its best one.

        Each fold chooses for itself. The newest fold's validation period is the test period of the
        next older fold, so one choice for all folds would be made on a period that is reported.
        """
        return [self._setting(row, history, fold, exhibit.choose) for fold in self.folds(exhibit)]

    def _setting(
        self, row: Row, history: History | None, fold: int, choice: Choice | None
    ) -> Setting | None:
        keys = [reranking.reranker_key for reranking in row.rerankings]
        at_history = [self._at_history(row.model, key, history, fold) for key in keys]
        if choice is None or len(at_history) == 1:
            return at_history[0]
        validation = self.period(fold, "validation")
        settings = [setting for setting in at_history if setting and setting in validation]
        plain = self._at_history(row.model, PLAIN, history, fold)
        if plain and choice.tolerance is not None:
            least_ndcg = (1 - choice.tolerance) * mean(validation.per_user(plain, "ndcg"))
            accurate = [
                setting
                for setting in settings
                if mean(validation.per_user(setting, "ndcg")) >= least_ndcg
            ]
            if not accurate:
                return _best(settings, validation, "ndcg")
            settings = accurate
        return _best(settings, validation, choice.metric)

    def _at_history(
        self, model: str, key: RerankerKey, history: History | None, fold: int
    ) -> Setting | None:
        """Return the setting at that history or else, as in summary.csv, at its best one."""
        histories = [history] if history else self.experiment.histories_of(model)
        settings = [Setting(model, candidate, key) for candidate in histories]
        if len(settings) == 1:
            return settings[0]
        if (model, key, fold) not in self._at_best_history:
            split = "validation" if self.experiment.protocol.has_cutoff else "test"
            best = _best(settings, self.period(fold, split), outline_of(self.experiment).criterion)
            self._at_best_history[model, key, fold] = best
        return self._at_best_history[model, key, fold]

    # Segments.

    def segments(self, exhibit: Exhibit) -> ShownSegments:
        """Return the segments that the key `segments` stands for in this study."""
        names = self._segment_names(exhibit)
        if names == ["all"]:
            return ShownSegments(names, [])
        tests, min_users = self.test_periods(exhibit), self.experiment.min_users
        too_small = [name for name in names if name != "all" and tests.users(name).size < min_users]
        shown = [name for name in names if name not in too_small or name in exhibit.segments]
        return ShownSegments(shown, too_small)

    def _segment_names(self, exhibit: Exhibit) -> list[str]:
        given = self.layout.named_segments(exhibit)
        if given == ["all"]:
            return given
        names = []
        for name in given:
            names += self.segments_by_name.get(name, [])
        return list(dict.fromkeys(names))

    @cached_property
    def segments_by_name(self) -> dict[str, list[str]]:
        """For each name that the key `segments` may hold, the segments that it stands for."""
        by_name = {"all": ["all"]}
        for grouping in self.files.groupings():
            by_name |= {segment: [segment] for segment in grouping.members}
            by_name[grouping.name] = list(grouping.members)
        return by_name

    def _members(self, fold: int, split: str) -> Members:
        """Return only the segments that the paper shows, since each one costs time."""
        users = len(self.files.dataset_ids.users)
        members = {"all": np.ones(users, bool)}
        exhibits = self.layout.paper.exhibits if split == "test" else []
        shown = {name for exhibit in exhibits for name in self._segment_names(exhibit)} - {"all"}
        if shown:
            members |= dict.fromkeys(shown, np.zeros(users, bool))  # An older fold may lack one.
            for grouping in self.files.groupings(fold, split):
                members |= {name: mask for name, mask in grouping.members.items() if name in shown}
        return members


def shown_studies(studies: Sequence[PaperStudy], exhibit: Exhibit) -> list[PaperStudy]:
    """Return the studies that an exhibit selects, less any that would add nothing to the others."""
    selected = [study for study in studies if exhibit.selects(study.name)] or list(studies)
    if len(selected) == 1:
        return selected
    return [study for study in selected if study.has_values_for(exhibit)] or selected


def paper_studies(files_by_study: dict[str, StudyFiles]) -> list[PaperStudy]:
    """Return the studies of one paper, or raise an error if it names a segment that none has."""
    layouts = {name: Layout(files.experiment) for name, files in files_by_study.items()}
    studies = [
        PaperStudy(files_by_study[name], name, title) for name, title in titles(layouts).items()
    ]
    named = [name for exhibit in studies[0].layout.paper.exhibits for name in exhibit.segments]
    if named:  # Only then must the studies' segments be read.
        known = {name for study in studies for name in study.segments_by_name}
        with at("paper"):
            require_known(named, known, "segment")
    return studies


def _best(settings: list[Setting], period: SplitResults, metric: str) -> Setting | None:
    """Return the best setting by its mean, the first of equals, or None if none has a value."""
    sign = period.metrics.sign(metric)
    means = {setting: sign * mean(period.values(setting, metric)) for setting in settings}
    measured = [setting for setting in settings if not np.isnan(means[setting])]
    return max(measured, key=lambda setting: means[setting], default=None)
