"""A paper's tables, on made-up results or on those of a study that has run."""

import re

import numpy as np

from driftcal.config.paper import PaperTable
from driftcal.evaluation.segments import members
from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.reporting.paper.study import PaperStudy
from driftcal.reporting.paper.table.writer import ResultsTable
from driftcal.reporting.study_files import StudyFiles
from support.reports import experiment_of
from support.verdicts import trial_result_of

USERS = 40
#: Added to a mean, it leaves that mean as it is and gives the users some spread.
NOISE = 0.02 * np.tile([1, -1], USERS // 2)


class MadeUpStudy(PaperStudy):
    """`values(setting, metric, fold, split)` gives a mean, a value for each user, or else None."""

    def __init__(self, config, values, title=None):
        super().__init__(StudyFiles(experiment_of(config), []), title or "", title)
        self.values = values

    def period(self, fold, split):
        experiment = self.experiment
        results = SplitResults(experiment.metrics, members([], USERS))
        for model, history in experiment.systems:
            for reranking in experiment.rerankings(model):
                setting = Setting(model, history, reranking.reranker_key)
                rows = [
                    self.values(setting, name, fold, split) for name in results.metrics.per_user
                ]
                result = None
                if rows[0] is not None:
                    result = trial_result_of(np.array([_per_user(row) for row in rows]))
                results.add(model, history, [setting.reranker_key], result)
        return results


def _per_user(values):
    if values is None:
        return np.full(USERS, np.nan)
    return values + NOISE if np.isscalar(values) else values


def table_of(*studies, **options):
    return ResultsTable(studies, PaperTable(**options))


def caption_of(latex):
    return re.search(r"\\caption\{(.*)\}", latex)[1]


def lines_of(latex):
    """The cells of each line of a table, from its header on."""
    lines = [line for line in latex.splitlines() if line.endswith(r" \\")]
    return [line.removesuffix(r" \\").split(" & ") for line in lines]
