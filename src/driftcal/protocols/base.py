"""What a protocol says of itself. An instance is a study as that protocol runs it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from driftcal.components import Component, Need, Unmet
from driftcal.config.base import Settings, parse
from driftcal.config.datasets import Items, Step
from driftcal.config.grids import RerankerSweep
from driftcal.config.studies import Study
from driftcal.errors import DriftcalError
from driftcal.metrics.suite import MetricSuite
from driftcal.models.registry import MODELS
from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.histories.registry import HISTORIES
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.context import Context
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.protocols.tasks.task import Task
from driftcal.rerankers.variants import Reranking, Variant, rerankings

if TYPE_CHECKING:
    import polars as pl

    from driftcal.datasets.log import Log
    from driftcal.protocols.samples.timeline import Timeline

SPLITS = ("validation", "test")
#: Loads a sample by its name.
Samples = Callable[[str], Sample]
#: Reads one of a study's finished tables by its name.
Tables = Callable[[str], "pl.DataFrame"]


class Figure(NamedTuple):
    #: A key of `plots.catalogue.KINDS`.
    kind: str
    #: The model, re-ranker or metric that it is about.
    subject: str = ""

    @property
    def name(self) -> str:
        return "_".join(filter(None, self))


class TaskText(NamedTuple):
    """For a paper, the words for a protocol's test task. What is unknown is left empty."""

    #: A sentence on the rows that the tested models were fitted on.
    fitting: str = ""
    #: Sentences on the items that a list could hold, and on the users who were evaluated.
    evaluation: str = ""
    #: The items whose categories are a user's target of calibration.
    target: str = ""


class Protocol(Component):
    """Methods that only one job calls import their own tools, so that other jobs start fast."""

    Options: ClassVar[type[Settings]] = Settings
    #: The settings that change no list, and so rerun no fit.
    reported_only: ClassVar[frozenset[str]] = frozenset()
    #: Whether it trains before a moment and tests after it. Seeds then change no split.
    has_cutoff: ClassVar[bool] = False
    #: Whether the test gets a model of its own, and not the one that was validated.
    refits: ClassVar[bool] = True
    #: What tuning goes by: ndcg, or precision over all users as in Dong et al.
    tuning_metric: ClassVar[str] = "ndcg"
    #: The heading of its findings.
    heading: ClassVar[str] = "Findings"
    #: For a paper with several seeds, a sentence on what they change in the split.
    seed_text: ClassVar[str] = ""

    def __init__(self, study: Study, has_categories: bool) -> None:
        super().__init__(parse(self.Options, study.model_extra))
        self.study, self.has_categories = study, has_categories

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls._reset_inherited(Protocol, "method", "seed_text")

    @property
    def method(self) -> str:
        """How it splits the log, in the words of a paper's section on methods."""
        text = self.paper_text or "The log was split by the protocol {name}."
        return text.replace("{name}", type(self).__name__)

    def period_sentences(self, tables: Tables) -> list[str]:
        """For a paper, what the finished tables say of the parts that the log was split into."""
        return []

    @property
    def task_text(self) -> TaskText:
        return TaskText()

    @property
    def windows_text(self) -> str:
        """For a paper, a sentence on how the windows were counted."""
        cut = self.study.windowing
        windows = f"windows of {cut.duration.phrase(1)}"
        counted = {
            "calendar": f"calendar {windows}, of which the last may be partial",
            "latest": f"{windows}, counted back from {cut.end or 'its last event'}",
            "user": f"{windows}, counted back from each user's own last event",
        }
        return f"The log was cut into {counted[cut.anchor]}."

    def check(self) -> None:
        """Refuse the common settings that have no meaning here."""
        windows = self.study.windows
        if not windows:
            raise DriftcalError(
                f"protocol: {self.study.protocol} needs windows: {{size: 1d, lengths: 7}}"
            )
        if not any(windows.by_kind.values()):
            raise DriftcalError("windows: give lengths, such as 14 or [1, 2, 4, 8]")

    def check_resolved(self) -> None:
        """Refuse what can be judged only once every method is loaded."""

    @property
    def windows_needed(self) -> dict[str, int]:
        """By the setting that asks for them, the windows that the log must span."""
        lengths = self.study.windows.lengths if self.study.windows else []
        return {"windows.lengths": max(lengths)} if lengths else {}

    @property
    def fits_when_reporting(self) -> bool:
        """Whether its findings fit a model again."""
        return False

    @cached_property
    def unmet(self) -> Unmet:
        unmet = {}
        if not self.has_categories:
            unmet[Need.CATEGORIES] = f"needs datasets.{self.study.dataset}.categories"
        if not self.has_cutoff:
            unmet[Need.CUTOFF] = "has a meaning only under protocol: forward"
        return unmet

    def narrowed(self, model: str | None = None) -> Study:
        """The study less all that its samples, or with `model` that model's lists, do not need."""
        study, windows = self.study, self.study.windows
        methods = {
            "models",
            "rerankers",
            "metrics",
            "top_k",
            "cutoffs",
            "calibration",
            "save_scores",
        }
        unused = {*self.reported_only, "paper", "save_trec", *(() if model else methods)}
        kept = study.model_dump(mode="json", exclude=unused)
        if model:
            sweeps = self._sweeps(model).items()
            kept["models"] = {model: study.models[model].dump()}
            kept["rerankers"] = {label: one.dump() | {"models": None} for label, one in sweeps}
        # A model that learns its history is also tried on the log cut to each length.
        lengths = {"lengths": windows.lengths} if windows and model in self.learners else {}
        return Study(**kept | {"windows": windows and windows.cutting.dump() | lengths})

    @cached_property
    def modules(self) -> tuple[str, ...]:
        """Of the classes that it loads by name."""
        settings = (one for model in self.study.models for one in self.rerankings(model))
        rerankers = (link.reranker for one in settings for link in one.chain)
        used = self, *self.histories, *self.metrics.metrics.values(), *rerankers
        models = (MODELS.locate(grid.type)[0] for grid in self.study.models.values())
        return tuple(dict.fromkeys([*(type(one).__module__ for one in used), *models]))

    # What it crosses.

    @cached_property
    def histories(self) -> list[History]:
        kinds = self.study.windows.by_kind if self.study.windows else {}
        named = [HISTORIES.load(kind)(length) for kind in kinds for length in kinds[kind]]
        return [*named, ALL] if self.has_cutoff or not named else named

    def history(self, kind: str, length: float | None) -> History:
        """The history of a table's row."""
        return self._by_columns[kind, length]

    @cached_property
    def _by_columns(self) -> dict[tuple[str, float | None], History]:
        return {(history.kind, history.length): history for _, history in self.trials}

    @cached_property
    def trials(self) -> list[tuple[str, History]]:
        """Each model with each history that it is trained on."""
        return [(model, one) for model in self.study.models for one in self.histories_of(model)]

    def histories_of(self, model: str) -> list[History]:
        own = self.own_history(model)
        return [own] if own else self.histories

    @cached_property
    def learners(self) -> list[str]:
        """The models that learn their own history."""
        return [
            m for m in self.study.models if (own := self.own_history(m)) and own.can_be_deployed
        ]

    def own_history(self, model: str) -> History | None:
        kind = self.study.models[model].type
        return MODELS.load(kind).history if kind in MODELS.built_in else None

    @property
    def folds(self) -> range:
        return range(1, 2)

    @cached_property
    def metrics(self) -> MetricSuite:
        return MetricSuite(self.study, self.unmet)

    def rerankings(self, model: str) -> list[Reranking]:
        return list(self._rerankings[model].values())

    def reranking(self, model: str, variant: Variant) -> Reranking:
        return self._rerankings[model][variant]

    def reranking_of(self, row: dict[str, Any]) -> Reranking:
        """That of a table's row."""
        return self.reranking(row["model"], Variant(*(row[key] for key in Variant._fields)))

    def _sweeps(self, model: str) -> dict[str, RerankerSweep]:
        """Lists from outside come with no scores to re-rank."""
        own = self.own_history(model)
        return {} if own and not own.can_be_deployed else self.study.sweeps_of(model)

    @cached_property
    def _rerankings(self) -> dict[str, dict[Variant, Reranking]]:
        return {
            model: {one.variant: one for one in rerankings(self._sweeps(model))}
            for model in self.study.models
        }

    # Its samples. One job cuts each of `parts`, and {part} in a name stands for it.

    @property
    def parts(self) -> list[str]:
        return [""]

    @property
    def sample_names(self) -> list[str]:
        raise NotImplementedError

    @property
    def record_names(self) -> list[str]:
        """The public tables that say which rows went where, such as splits/all."""
        raise NotImplementedError

    def cut(
        self, part: str, timeline: "Timeline", log: "Log", steps: list[Step]
    ) -> Iterator[Sample]:
        """In the order of `sample_names`."""
        raise NotImplementedError

    def records(
        self, part: str, samples: Samples, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        """In the order of `record_names`, each in pieces."""
        raise NotImplementedError

    def sample_name(self, history: History, fold: int, split: str) -> str:
        raise NotImplementedError

    def task(self, sample: Sample, history: History, fold: int, split: str, seed: int) -> Task:
        raise NotImplementedError

    def context(
        self, with_ids: SampleWithIds, history: History, fold: int, split: str, seed: int
    ) -> Context:
        task = self.task(with_ids.sample, history, fold, split, seed)
        task.training.metadata = metadata = with_ids.metadata
        study = self.study
        return Context(
            task, study.top_k, metadata, study.calibration, study.depth, with_ids=with_ids
        )

    # What it reports.

    @property
    def criterion(self) -> str:
        """The metric by which summaries and figures pick a history."""
        return "ndcg"

    @property
    def tables(self) -> list[str]:
        data = ["dataset.csv", "dataset.tex", "preparation.csv", "samples.csv"]
        results = ["metrics.csv", "tuning.csv", "best.csv", "significance.csv"]
        return [*data, *results, "summary.csv", "summary.tex"]

    @property
    def figures(self) -> list[Figure]:
        raise NotImplementedError

    @property
    def all_figures(self) -> list[Figure]:
        """Those that the config lays out for a paper, and then its own."""
        laid_out = self.study.paper.figures if self.study.paper else {}
        return [*(Figure("paper", name) for name in laid_out), *self.figures]

    @property
    def weight_figures(self) -> list[Figure]:
        sweeps = self.study.rerankers.items()
        return [Figure("weights", label) for label, sweep in sweeps if "weight" in sweep.axes]

    @property
    def deployment_tables(self) -> list[Items] | None:
        """The raw tables that the `recommend` target reads, or None if it has no such target."""
        return None

    def describe(self, data: Any) -> Any:
        """An `analysis.description.Description` of a `StudyData`."""
        raise NotImplementedError

    def findings(self, results: Any) -> Any:
        """The `analysis.findings.Findings` in a study's `Results`."""
        raise NotImplementedError


def joint_figures(studies: dict[str, Protocol]) -> list[str]:
    """Those of a comparison of studies."""
    applies = {
        "history": any(protocol.study.windows for protocol in studies.values()),
        "weights": any(protocol.weight_figures for protocol in studies.values()),
    }
    return [name for name, holds in applies.items() if holds]
