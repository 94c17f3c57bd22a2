"""A study before any of its jobs has run: the settings for each of its rules."""

from functools import cached_property
from pathlib import Path
from typing import Any

from driftcal import __version__
from driftcal.config.datasets import Table
from driftcal.config.outside_lists import ListsFile
from driftcal.config.paper import Paper
from driftcal.config.root import Config
from driftcal.config.segments import SegmentsFile
from driftcal.config.sources import SOURCES
from driftcal.errors import at
from driftcal.evaluation.experiment import Experiment
from driftcal.files import digest
from driftcal.install import PACKAGE, ROOT
from driftcal.jobs import narrowing
from driftcal.jobs.code_hashes import code_hash
from driftcal.jobs.file_hashes import table_hashes
from driftcal.jobs.memo import remembered
from driftcal.jobs.planned_dataset import PlannedDataset
from driftcal.jobs.settings import (
    AgeSettings,
    FitSettings,
    ReadSettings,
    ReportSettings,
    RetrainSettings,
    SampleSettings,
    ShippingSettings,
    SpanSettings,
    StudySettings,
    TimelineSettings,
)
from driftcal.jobs.splitting import Splitting
from driftcal.models.events import own_settings
from driftcal.models.registry import MODELS
from driftcal.models.signal_model import SignalModel
from driftcal.paths import RESULTS
from driftcal.protocols.base import SPLITS
from driftcal.protocols.histories.base import History
from driftcal.protocols.histories.named import type_of
from driftcal.reporting.outline import outline_of
from driftcal.serving.shipment import Shipment

#: The kinds of files in `reporting` that are not code, and which the report job reads.
_TEMPLATE_PATTERNS = ("*.html", "*.js", "*.bib")


class PlannedStudy:
    """Making one checks the user's own models, and that the files which the study names exist."""

    def __init__(self, name: str, config: Config, dataset: PlannedDataset) -> None:
        self.name = name
        self.config = config
        self.study = config.studies[name]
        self.dataset = dataset
        self.experiment = Experiment(self.study, has_categories=bool(dataset.categories))
        self.protocol = self.experiment.protocol
        self.outline = outline_of(self.experiment)
        self.splitting = Splitting(self.experiment, dataset, config.limits.split_mb)
        self._histories = {history.name: history for _, history in self.experiment.systems}
        with at(f"studies.{name}: files"):
            for file in _declared_files(self.experiment):
                table_hashes(file)  # It raises an error if the file cannot be read.
        if self.study.segments:
            with at(f"studies.{name}.segments"):
                table_hashes(self.study.segments)
        self._by_model = {}
        for label in self.study.models:
            with at(f"studies.{name}.models.{label}"):
                self._by_model[label] = self._of_one_model(label)

    def sample_names(self, model: str, history_name: str) -> list[str]:
        """Return the names of the samples of one model and history, the largest first."""
        history = self._histories[history_name]
        names = [
            self.protocol.sample_name(history, fold, split)
            for fold in self.protocol.folds
            for split in reversed(SPLITS)
        ]
        return list(dict.fromkeys(names))

    def signal_trials(self, model: str) -> list[tuple[str, History]]:
        """Return each model that this one takes as a signal, with each of its histories."""
        signals = self.experiment.signals_of(model)
        return [(name, history) for name, history in self.experiment.trials if name in signals]

    # The settings of each rule, in the order of the rules.

    @property
    def timeline_settings(self) -> TimelineSettings:
        return TimelineSettings(
            prepare=self.dataset.given.prepare,
            cutting=self.study.windows.cutting if self.study.windows else None,
            has_cutoff=self.protocol.has_cutoff,
        )

    @property
    def span_settings(self) -> SpanSettings:
        intervals = self.experiment.forward_options.intervals if self.protocol.has_cutoff else {}
        return SpanSettings(needed=self.protocol.windows_needed, intervals=intervals)

    @property
    def sample_settings(self) -> SampleSettings:
        study = narrowing.for_samples(self.experiment)
        return SampleSettings(study=study, prepare=self.dataset.given.prepare)

    @property
    def segment_settings(self) -> ReadSettings[SegmentsFile]:
        file = self.study.segments
        assert file is not None
        return ReadSettings[SegmentsFile](
            table=file, synthetic=None, checksum=None, user_files=[file]
        )

    def fit_settings(self, wildcards: Any) -> FitSettings:
        return self._fit_settings(wildcards.model, self._histories[wildcards.history])

    def _fit_settings(self, model: str, history: History) -> FitSettings:
        history_class, of_model = type(history), self._by_model[model]
        assert isinstance(of_model, FitSettings)
        tuning_modules = (
            "driftcal.evaluation.trial",
            MODELS.locate(self.study.models[model].type)[0],
            type(self.protocol).__module__,
            history_class.__module__,
            *of_model.signal_modules,
        )
        settings = of_model.model_copy(
            update={
                "history_class": f"{history_class.__module__}:{history_class.__name__}",
                "history_length": history.length,
                "model_code": _model_code(self.study.models[model].type),
                "tuning_code": code_hash(None, tuning_modules, skipped=("driftcal.rerankers",)),
            }
        )
        trial_code = code_hash(None, tuple(settings.named_modules()))
        return settings.model_copy(update={"trial_code": trial_code})

    def part_settings(self, wildcards: Any) -> FitSettings:
        [history] = self.experiment.histories_of(wildcards.model)
        settings = self._fit_settings(wildcards.model, history)
        return settings.model_copy(update={"is_prepared": bool(self.dataset.given.prepare)})

    def outside_settings(self, wildcards: Any) -> StudySettings:
        return self._by_model[wildcards.model]

    @property
    def replayed_intervals(self) -> list[str]:
        """The intervals of `refresh` that are measured, as they are spelled in paths."""
        refresh = self.experiment.forward_options.refresh if self.protocol.has_cutoff else None
        return list(refresh.path_names.values()) if refresh else []

    @property
    def choose_settings(self) -> StudySettings:
        study = narrowing.for_replays(self.experiment)
        return StudySettings(
            study=study,
            has_categories=self.experiment.has_categories,
            user_files=_declared_files(self.experiment),
        )

    @property
    def replay_settings(self) -> StudySettings:
        return self.choose_settings.model_copy(update={"prepare": self.dataset.given.prepare})

    @property
    def age_settings(self) -> AgeSettings:
        return self._with_age_code(self.replay_settings)

    @cached_property
    def result_settings(self) -> StudySettings:
        """For the jobs that read the study's results and nothing else of its config."""
        return self._study_settings(paper=None)

    @property
    def table_settings(self) -> AgeSettings:
        return self._with_age_code(self._settings_with_names)

    @property
    def _settings_with_names(self) -> StudySettings:
        given = self.dataset.given
        user_files = _declared_files(self.experiment)
        if given.names:
            user_files.append(given.names)
        return self._study_settings(
            paper=None, prepare=given.prepare, names=given.names, user_files=user_files
        )

    @property
    def refit_settings(self) -> ShippingSettings:
        settings = self._settings_with_names
        user_files = [*settings.user_files, *self.experiment.forward_options.item_files]
        more = {"user_files": user_files, "interactions": self.dataset.log.table}
        return ShippingSettings(**dict(settings) | more)

    def retrain_settings(self, wildcards: Any) -> RetrainSettings:
        choice = self.shipment.choice
        return RetrainSettings(
            **dict(self.refit_settings),
            choice=choice.dump(),
            method_modules=choice.setting.modules,
        )

    @property
    def shipment_path(self) -> Path:
        return RESULTS / self.name / "deploy" / "shipment.json"

    @cached_property
    def shipment(self) -> Shipment:
        """What had been shipped when the run began."""
        return Shipment.read(self.shipment_path)

    @property
    def figure_settings(self) -> StudySettings:
        paper = None
        if self.study.paper and self.study.paper.figures:
            paper = self.study.paper.model_copy(update={"tables": {}, "bibtex": ""})
        return self._study_settings(paper, style=self.config.figures)

    @property
    def graph_settings(self) -> ReportSettings:
        """A paper's layout changes no job in the graph."""
        without_paper = self.study.model_copy(update={"paper": None})
        return self.report_settings(files=[]).model_copy(update={"study": without_paper})

    def member_settings(self, joint_paper: Paper) -> ReportSettings:
        """Return its part in the settings of a comparison's paper."""
        study = self.study.with_joint_paper(joint_paper)
        return self.report_settings(files=[]).model_copy(update={"study": study})

    def report_settings(self, files: list[str]) -> ReportSettings:
        # The code hash covers Python alone. The graph of jobs rests on the rules.
        shown = sorted(ROOT.glob("workflow/rules/*.smk"))
        for pattern in _TEMPLATE_PATTERNS:
            shown += sorted((PACKAGE / "reporting").rglob(pattern))
        version = [__version__, *(digest(path)[:8] for path in shown)]
        if source := self.dataset.given.source:  # The module of the sources is not hashed.
            version += [SOURCES[source].credit, *SOURCES[source].cites]
        return ReportSettings(
            study=self.study,
            has_categories=self.experiment.has_categories,
            name=self.name,
            dataset=self.dataset.given,
            files=files,
            version=" ".join(version),
        )

    def _with_age_code(self, settings: StudySettings) -> AgeSettings:
        types = {grid.type for grid in self.experiment.models.values()}
        modules = "driftcal.evaluation.aged_lists", *self.experiment.method_modules
        return AgeSettings(
            **dict(settings),
            model_code={kind: _model_code(kind) for kind in types},
            lists_code=code_hash(None, modules),
        )

    def _study_settings(self, paper: Paper | None, **more: Any) -> StudySettings:
        """How results are printed or exported changes none of them, so those keys are replaced."""
        study = self.study.model_copy(update={"paper": paper, "save_trec": False})
        return StudySettings(study=study, has_categories=self.experiment.has_categories, **more)

    def _of_one_model(self, label: str) -> StudySettings:
        """Return the settings that all jobs of one model, or of one set of outside lists, share."""
        study = narrowing.for_model(self.experiment, label)
        grid, has_categories = self.study.models[label], self.experiment.has_categories
        files = _declared_files(Experiment(study, has_categories))
        if grid.is_outside_lists:
            files.append(ListsFile(**grid.points[0]))
            table_hashes(files[-1])  # It raises an error if the file cannot be read.
            return StudySettings(study=study, has_categories=has_categories, user_files=files)
        if grid.type not in MODELS.built_in:
            remembered(
                subject=["keywords", grid.type, sorted(grid.axes)],
                version=_model_code(grid.type),
                compute=lambda: MODELS.check_keywords(
                    grid.type, own_settings(grid.type, grid.axes)
                ),
            )
        signal_models = [
            SignalModel(
                name=name,
                type=self.study.models[name].type,
                history=type_of(history),
                length=history.length,
            )
            for name, history in self.signal_trials(label)
        ]
        settings = FitSettings(
            study=study,
            has_categories=has_categories,
            user_files=files,
            signal_models=signal_models,
        )
        settings.named_modules()  # This loads the methods once, and every copy then has them.
        return settings


def _model_code(kind: str) -> str:
    return code_hash(None, (MODELS.locate(kind)[0],))


def _declared_files(experiment: Experiment) -> list[Table]:
    return [Table(path=path) for path in experiment.declared_files]
