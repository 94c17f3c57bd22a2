"""The base class of protocols. A protocol splits a log into what to train on and what to find."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from driftcal.components import Component, Need, Unmet
from driftcal.config.base import Settings
from driftcal.config.prepare import Step
from driftcal.config.studies import Study
from driftcal.errors import DriftcalError
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.sample import Sample, SampleLoader
from driftcal.protocols.tasks.context import Context
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.protocols.tasks.task import Task
from driftcal.protocols.tasks.training import Training

if TYPE_CHECKING:
    import polars as pl

    from driftcal.datasets.log import Log
    from driftcal.protocols.samples.timeline import Timeline

SPLITS = ("validation", "test")


class Protocol(Component):
    """It works in two steps. `cut` takes samples from the log, and `task` splits a sample.

    Snakemake loads the protocol to plan a run. So the methods that need polars import it
    themselves, which keeps a run with nothing to do quick.
    """

    Options: ClassVar[type[Settings]] = Settings
    #: The names of its options that change no list, and so rerun no fit.
    reported_only: ClassVar[frozenset[str]] = frozenset()
    #: Whether it trains before a moment and tests after it. Seeds then change no split.
    #: Only `Forward` and its subclasses may, since the verdict needs their options.
    has_cutoff: ClassVar[bool] = False
    #: Whether the test gets a model of its own, and not the one that was validated.
    refits: ClassVar[bool] = True
    #: What tuning goes by: ndcg, or precision over all users as in Dong et al.
    tuning_metric: ClassVar[str] = "ndcg"

    def __init__(self, study: Study, has_categories: bool) -> None:
        # The study's keys that `Study` does not define are the protocol's options.
        super().__init__(**study.model_extra or {})
        self.study = study
        self.has_categories = has_categories

    def check(self) -> None:
        """Raise an error if the study's `windows` do not suit the protocol."""
        windows = self.study.windows
        if not windows:
            raise DriftcalError(
                f"protocol: {self.study.protocol} needs windows: {{size: 1d, lengths: 7}}"
            )
        if not any(windows.by_kind.values()):
            raise DriftcalError("windows: give lengths, such as 14 or [1, 2, 4, 8]")

    @property
    def windows_needed(self) -> dict[str, int]:
        """The number of windows that the log must span, by the config key that asks for them."""
        lengths = self.study.windows.lengths if self.study.windows else []
        return {"windows.lengths": max(lengths)} if lengths else {}

    @cached_property
    def unmet(self) -> Unmet:
        """What a method may need and this study cannot give it."""
        unmet = {}
        if not self.has_categories:
            unmet[Need.CATEGORIES] = f"needs datasets.{self.study.dataset}.categories"
        if not self.has_cutoff:
            unmet[Need.CUTOFF] = "has a meaning only under protocol: forward"
        return unmet

    @property
    def folds(self) -> range:
        """The numbers of its folds. Fold 1 is the newest."""
        return range(1, 2)

    # Step 1: samples from the log.

    @property
    def jobs(self) -> list[str]:
        """A name for each job that cuts samples. `in_window` has a job for each window length."""
        return [""]

    @property
    def sample_names(self) -> list[str]:
        """The samples that one such job cuts. {job} in a name stands for the job's name."""
        raise NotImplementedError

    @property
    def split_table_names(self) -> list[str]:
        """The public tables, such as splits/all, in which that job says which rows went where."""
        raise NotImplementedError

    def cut(
        self, job: str, timeline: "Timeline", log: "Log", steps: list[Step]
    ) -> Iterator[Sample]:
        """Yield the sample for each of `sample_names`."""
        raise NotImplementedError

    def split_tables(
        self, job: str, load_sample: SampleLoader, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        """Yield the table for each of `split_table_names`, in pieces."""
        raise NotImplementedError

    # Step 2: tasks from a sample.

    def sample_name(self, history: History, fold: int, split: str) -> str:
        """Return the name of the sample from which that task is made."""
        raise NotImplementedError

    def task(self, sample: Sample, history: History, fold: int, split: str, seed: int) -> Task:
        """Return what to train on and what to find. `split` is one of `SPLITS`."""
        raise NotImplementedError

    def training_on(
        self, events: list[str], sample: Sample, history: History, seed: int
    ) -> Training:
        """Return a task's `training` with only the rows of these events. Only `forward` can."""
        raise NotImplementedError

    def context(
        self,
        with_ids: SampleWithIds,
        history: History,
        fold: int,
        split: str,
        seed: int,
        events: list[str] | None = None,
    ) -> Context:
        """Return the task together with the IDs, the categories and the length of a list.

        `events` are those that the model trains on, if not all.
        """
        task = self.task(with_ids.sample, history, fold, split, seed)
        if events is not None:
            task.training = self.training_on(events, with_ids.sample, history, task.training.seed)
        task.training.metadata = with_ids.metadata
        return Context(
            task=task,
            k=self.study.top_k,
            metadata=with_ids.metadata,
            calibration=self.study.calibration,
            min_depth=self.study.depth,
            with_ids=with_ids,
        )
