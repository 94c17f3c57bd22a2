"""What each script is told. A job gets only what it depends on, so that little goes stale."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import Field

from driftcal.config.base import Settings
from driftcal.config.datasets import Dataset, Interactions, Names, Synthetic, Table
from driftcal.config.prepare import Step
from driftcal.config.root import Figures
from driftcal.config.studies import Study
from driftcal.config.windows import Cutting
from driftcal.models.signal_model import SignalModel
from driftcal.protocols.registry import PROTOCOLS

if TYPE_CHECKING:
    from driftcal.evaluation.experiment import Experiment
    from driftcal.protocols.base import Protocol

AnyTable = TypeVar("AnyTable", bound=Table)


class JobSettings(Settings):
    #: The hash of the code that the job runs.
    code: str = ""
    #: The user's modules that are part of that hash.
    user_modules: list[str] = Field(default_factory=list)
    #: The user's files, whose content the outputs depend on.
    user_files: list[Table] = Field(default_factory=list)

    def named_modules(self) -> list[str]:
        """Return the modules that the job loads by a name in the config, and not by an import."""
        return []


class DownloadSettings(JobSettings):
    url: str
    checksum: str | None


class ReadSettings(JobSettings, Generic[AnyTable]):
    """It has either a table to read, or the settings to generate a synthetic one."""

    table: AnyTable | None
    synthetic: Synthetic | None
    checksum: str | None
    timezone: str = "UTC"

    @property
    def source(self) -> AnyTable | Synthetic:
        source = self.table or self.synthetic
        assert source is not None
        return source


class TimelineSettings(JobSettings):
    prepare: list[Step]
    cutting: Cutting | None
    has_cutoff: bool


class SpanSettings(JobSettings):
    #: The number of windows that the log must span, by the config key that asks for them.
    needed: dict[str, int]
    #: The intervals that the log's times must be fine enough for, each with its config key.
    intervals: dict[str, str]


class SampleSettings(JobSettings):
    study: Study
    prepare: list[Step]

    @cached_property
    def protocol(self) -> "Protocol":
        return PROTOCOLS.load(self.study.protocol)(self.study, has_categories=False)

    def named_modules(self) -> list[str]:
        return [type(self.protocol).__module__]


class StudySettings(JobSettings):
    study: Study
    has_categories: bool
    prepare: list[Step] = Field(default_factory=list)
    names: Names | None = None
    style: Figures | None = None

    @cached_property
    def experiment(self) -> "Experiment":
        # It is imported here, so that the jobs before the fits start without the methods.
        from driftcal.evaluation.experiment import Experiment

        return Experiment(self.study, self.has_categories)

    def named_modules(self) -> list[str]:
        return [type(self.experiment).__module__, *self.experiment.method_modules]


class FitSettings(StudySettings):
    """Its study has one model."""

    #: The import path of the history's class, and the history's length.
    history_class: str = ""
    history_length: int | float | None = None
    #: Three hashes of code, which `InputHashes` explains.
    model_code: str = ""
    tuning_code: str = ""
    trial_code: str = ""
    #: For the parts of a split trial: whether the dataset has `prepare` steps.
    is_prepared: bool = False
    #: The other models that it takes as signals, each at each of its histories.
    signal_models: list[SignalModel] = Field(default_factory=list)

    @property
    def signal_modules(self) -> list[str]:
        return [module for model in self.signal_models for module in model.modules]

    def named_modules(self) -> list[str]:
        history_module = self.history_class.partition(":")[0]
        trial_module = "driftcal.evaluation.folds"
        return [*super().named_modules(), trial_module, history_module, *self.signal_modules]


class AgeSettings(StudySettings):
    """For the jobs that may fit the recommended setting on older rows."""

    #: The hashes of each built-in model's code, by its type, and of all that makes older lists.
    model_code: dict[str, str]
    lists_code: str


class ShippingSettings(StudySettings):
    #: How the log was read, which also holds for a saved recommender's updates.
    interactions: Interactions | None = None


class RetrainSettings(ShippingSettings):
    #: The `ShippedChoice` as plain values, and the modules of the classes that it names.
    choice: dict[str, Any]
    method_modules: list[str]

    def named_modules(self) -> list[str]:
        return [type(self.experiment).__module__, *self.method_modules]


class ReportSettings(StudySettings):
    name: str
    dataset: Dataset
    #: The study's public files.
    files: list[str]
    #: That of driftcal, and all else that the output shows but the hash of the code leaves out.
    version: str

    @property
    def config(self) -> dict[str, Any]:
        """A config with this study alone."""
        datasets = {self.study.dataset: self.dataset.dump()}
        return {"datasets": datasets, "studies": {self.name: self.study.dump()}}


class ComparisonSettings(JobSettings):
    #: Each study's name and settings. A list keeps their order, where JSON would sort keys.
    members: list[tuple[str, StudySettings]]
    style: Figures | None = None

    @property
    def experiments(self) -> dict[str, "Experiment"]:
        return {name: member.experiment for name, member in self.members}

    def named_modules(self) -> list[str]:
        return [module for _, member in self.members for module in member.named_modules()]


class PaperSettings(JobSettings):
    """For a comparison's key `paper`, which each of its studies has in place of its own."""

    members: list[ReportSettings]
    style: Figures

    def named_modules(self) -> list[str]:
        return [module for member in self.members for module in member.named_modules()]
