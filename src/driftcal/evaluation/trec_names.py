"""The TREC files of a study. A folder holds one test's qrels, and the runs to score against it."""

from collections.abc import Iterator
from typing import NamedTuple

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import History
from driftcal.rerankers.variants import PLAIN, Variant, spelled


class Test(NamedTuple):
    """What one file of qrels stands for."""

    history: History
    fold: int
    seed: int

    def name(self, experiment: Experiment) -> str:
        stem = (
            f"fold-{self.fold}"
            if experiment.protocol.has_cutoff
            else f"{self.history.name}/seed-{self.seed}"
        )
        return f"trec/{stem}"


class Run(NamedTuple):
    test: Test
    model: str
    variant: Variant

    def name(self, experiment: Experiment) -> str:
        setting = [spelled(part) for part in self.variant if part is not None]
        parts = [self.model, *(["-".join(setting)] if self.variant != PLAIN else [])]
        if experiment.protocol.has_cutoff:
            parts += [self.test.history.name, f"seed-{self.test.seed}"]
        return f"{self.test.name(experiment)}/{'+'.join(parts)}.run"


def runs(experiment: Experiment) -> Iterator[Run]:
    for model, history in experiment.systems:
        for fold in experiment.folds:
            for seed in experiment.study.seeds:
                for one in experiment.rerankings(model):
                    yield Run(Test(history, fold, seed), model, one.variant)


def tests(experiment: Experiment) -> dict[str, Test]:
    return {f"{run.test.name(experiment)}/test.qrels": run.test for run in runs(experiment)}


def trec_names(experiment: Experiment) -> list[str]:
    """Of all its files, within the study's folder."""
    return [*tests(experiment), *(run.name(experiment) for run in runs(experiment))]
