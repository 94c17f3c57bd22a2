"""The trial of lists that were made elsewhere: nothing is tuned, fitted or re-ranked."""

from collections.abc import Iterator
from pathlib import Path

from driftcal.evaluation.trial import Run, Trial
from driftcal.evaluation.tuning import Tuning
from driftcal.models.own import build
from driftcal.protocols.base import SPLITS


class OutsideTrial(Trial):
    def tune(self, fold: int, threads: int = 1, checkpoints: Path | None = None) -> Tuning:
        return Tuning(self.protocol.study.models[self.model].type, self.protocol.tuning_metric, [])

    def runs(self, fold: int, tuning: Tuning) -> Iterator[Run]:
        study = self.protocol.study
        model = build(tuning.type, study.models[self.model].points[0])
        for split in SPLITS:
            context, _ = self.prepare(fold, split, study.seeds[0])
            task, is_newest = context.task, (fold, split) == (1, "test")
            if not task.is_empty and (given := model.deliver(context, study.windowing, is_newest)):
                values = self.protocol.metrics.measure(given.lists[task.audience], context)
                counts = given.counts | {
                    "users_without_list": int((~given.has_list[task.audience]).sum())
                }
                yield Run(
                    split,
                    study.seeds[0],
                    context.with_ids.sample,
                    given.lists[None],
                    task.audience,
                    values[None],
                    has_list=given.has_list[task.audience],
                    counts=counts,
                )
