"""The TREC files of a study. A folder holds one test's qrels, and the runs to score against it."""

from collections.abc import Iterator
from typing import NamedTuple

from driftcal.protocols.base import Protocol
from driftcal.protocols.histories.base import History
from driftcal.rerankers.variants import PLAIN, Variant, spelled


class Test(NamedTuple):
    """What one file of qrels stands for."""

    history: History
    fold: int
    seed: int

    def name(self, protocol: Protocol) -> str:
        stem = (
            f"fold-{self.fold}" if protocol.has_cutoff else f"{self.history.name}/seed-{self.seed}"
        )
        return f"trec/{stem}"


class Run(NamedTuple):
    test: Test
    model: str
    variant: Variant

    def name(self, protocol: Protocol) -> str:
        setting = [spelled(part) for part in self.variant if part is not None]
        parts = [self.model, *(["-".join(setting)] if self.variant != PLAIN else [])]
        if protocol.has_cutoff:
            parts += [self.test.history.name, f"seed-{self.test.seed}"]
        return f"{self.test.name(protocol)}/{'+'.join(parts)}.run"


def runs(protocol: Protocol) -> Iterator[Run]:
    for model, history in protocol.trials:
        for fold in protocol.folds:
            for seed in protocol.study.seeds:
                for one in protocol.rerankings(model):
                    yield Run(Test(history, fold, seed), model, one.variant)


def tests(protocol: Protocol) -> dict[str, Test]:
    return {f"{run.test.name(protocol)}/test.qrels": run.test for run in runs(protocol)}


def trec_names(protocol: Protocol) -> list[str]:
    """Of all its files, within the study's folder."""
    return [*tests(protocol), *(run.name(protocol) for run in runs(protocol))]
