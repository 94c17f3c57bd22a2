"""The names of a study's TREC files. A folder holds one test's qrels, and its runs."""

from collections.abc import Iterator
from typing import NamedTuple

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import History
from driftcal.rerankers.rerankings import PLAIN, RerankerKey, spelled


class TrecRun(NamedTuple):
    """The test lists that one run file holds."""

    model: str
    history: History
    fold: int
    seed: int
    reranker_key: RerankerKey
    #: After a cut-off, all histories and seeds of a fold have the same test.
    has_cutoff: bool

    @property
    def folder(self) -> str:
        if self.has_cutoff:
            return f"trec/fold-{self.fold}"
        return f"trec/{self.history.name}/seed-{self.seed}"

    @property
    def tag(self) -> str:
        """The run's name, which tells it from the others in its folder."""
        parts = [self.model]
        if self.reranker_key != PLAIN:
            parts.append(
                "-".join(spelled(value) for value in self.reranker_key if value is not None)
            )
        if self.has_cutoff:
            parts += [self.history.name, f"seed-{self.seed}"]
        return "+".join(parts)

    @property
    def file(self) -> str:
        return f"{self.folder}/{self.tag}.run"

    @property
    def qrels_file(self) -> str:
        return f"{self.folder}/test.qrels"


def trec_runs(experiment: Experiment) -> Iterator[TrecRun]:
    has_cutoff = experiment.protocol.has_cutoff
    for model, history in experiment.systems:
        for fold in experiment.folds:
            for seed in experiment.study.seeds:
                for reranking in experiment.rerankings(model):
                    yield TrecRun(model, history, fold, seed, reranking.reranker_key, has_cutoff)


def trec_names(experiment: Experiment) -> list[str]:
    """Return the paths of all the files, within the study's folder."""
    runs = list(trec_runs(experiment))
    qrels = dict.fromkeys(run.qrels_file for run in runs)
    return [*qrels, *(run.file for run in runs)]
