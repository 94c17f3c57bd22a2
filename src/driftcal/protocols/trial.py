"""A trial: one protocol at one history setting and fold, whatever the model."""

from dataclasses import dataclass

from driftcal.data.sample import Sample
from driftcal.paths import StudyPaths
from driftcal.protocols import forward, holdout
from driftcal.protocols.task import History, Task

SPLITS = ("validation", "test")


@dataclass(frozen=True)
class Trial:
    protocol: str
    #: A history's name, such as window-5.
    history: str = "all"
    fold: int = 1
    repeats: str = "mask"

    def sample_name(self, split: str) -> str:
        if self.protocol == "forward":
            return f"period-{forward.period(self.fold, split)}"
        return self.history

    def load(self, paths: StudyPaths) -> dict[str, Sample]:
        """Each split's sample."""
        names = {split: self.sample_name(split) for split in SPLITS}
        samples = {name: Sample.load(paths.sample(name)) for name in set(names.values())}
        return {split: samples[name] for split, name in names.items()}

    def task(self, sample: Sample, split: str, seed: int) -> Task:
        history = History.named(self.history)
        if self.protocol == "forward":
            period = forward.period(self.fold, split)
            return forward.task(sample, history, seed, period, self.repeats)
        return holdout.task(self.protocol, sample, history, seed, split == "test")
