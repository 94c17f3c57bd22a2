"""What each script is told. A job gets only what it depends on, so that little goes stale."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import Field

from driftcal.config.base import Settings
from driftcal.config.datasets import Dataset, Names, Step, Synthetic, Table
from driftcal.config.root import Figures
from driftcal.config.studies import Study
from driftcal.config.windows import Cutting
from driftcal.protocols.registry import PROTOCOLS

if TYPE_CHECKING:
    from driftcal.protocols.base import Protocol

T = TypeVar("T", bound=Table)


class JobSettings(Settings):
    #: The hash of the code that the job runs.
    code: str = ""
    #: The user's modules that are part of that hash.
    own_modules: list[str] = Field(default_factory=list)
    #: The user's files, whose content the outputs depend on.
    raw: list[Table] = Field(default_factory=list)


class Fetching(JobSettings):
    url: str
    checksum: str | None


class Reading(JobSettings, Generic[T]):
    table: T | None
    checksum: str | None
    synthetic: Synthetic | None
    timezone: str = "UTC"


class Numbering(JobSettings):
    prepare: list[Step]
    cutting: Cutting | None
    has_cutoff: bool


class Span(JobSettings):
    #: By setting, the windows that it needs.
    needed: dict[str, int]


class StudyJob(JobSettings):
    study: Study
    has_categories: bool = False
    prepare: list[Step] = Field(default_factory=list)
    names: Names | None = None
    style: Figures | None = None

    @cached_property
    def protocol(self) -> "Protocol":
        return PROTOCOLS.load(self.study.protocol)(self.study, self.has_categories)


class Fitting(StudyJob):
    """Its study has one model."""

    #: The import path of the history's class, and its length.
    history: tuple[str, int | float | None]
    #: The hash of the code that tuning runs, which is less than the job's.
    tuning_code: str


class Reporting(StudyJob):
    name: str
    dataset: Dataset
    #: The public files that the config stands for, and what else the job's output shows.
    files: list[str]
    version: str

    @property
    def config(self) -> dict[str, Any]:
        datasets = {self.study.dataset: self.dataset.dump()}
        return {"datasets": datasets, "studies": {self.name: self.study.dump()}}


class Comparing(JobSettings):
    members: list[tuple[str, StudyJob]]
    style: Figures | None = None

    @property
    def protocols(self) -> dict[str, "Protocol"]:
        return {name: member.protocol for name, member in self.members}
