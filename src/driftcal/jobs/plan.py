"""A checked config, with the settings of each job. The rules say how they depend on each other."""

import csv
from pathlib import Path
from typing import Any

from driftcal import __version__, checking
from driftcal.config import likely_mistakes
from driftcal.config.datasets import Categories, Dataset, Interactions
from driftcal.config.root import Config, read
from driftcal.config.studies import Study
from driftcal.datasets.named_sources import locate
from driftcal.errors import DriftcalError
from driftcal.files import digest
from driftcal.install import PACKAGE, ROOT
from driftcal.jobs import file_hashes, settings
from driftcal.jobs.code_hashes import LATER, code_hash
from driftcal.jobs.settings import Fitting, StudyJob
from driftcal.models.own import build
from driftcal.models.registry import MODELS
from driftcal.paths import RESULTS
from driftcal.protocols.base import SPLITS
from driftcal.readers.folders import MissingFileError, files

_SMALL_BYTES, _BYTES_PER_ROW, _LISTED_FILES = 20 * 2**20, 20, 100


class PlannedDataset:
    def __init__(self, given: Dataset) -> None:
        self.given = given
        log, tags, self.downloads = locate(given)
        self.log = self._reading(Interactions, log, timezone=given.zone)
        self.categories = self._reading(Categories, tags) if given.has_categories else None
        if given.names:
            file_hashes.require_columns(given.names)
        raw = self._all_files(log)
        #: The bytes of its raw log.
        self.size = sum(p.stat().st_size if p.exists() else _SMALL_BYTES for p in raw)
        self.size += given.synthetic.interactions * _BYTES_PER_ROW if given.synthetic else 0
        #: Whether its jobs take seconds, so that a cluster may bundle them.
        self.is_small = self.size < _SMALL_BYTES

    def _reading(self, kind: Any, table: Any, **more: Any) -> Any:
        download = table and self.downloads.get(table.path)
        if table and not download:
            file_hashes.require_columns(table)
        checksum = download.checksum if download else None
        # A published checksum fixes the content, even before the file is downloaded.
        more |= {"raw": [table] if table and not checksum else [], "checksum": checksum}
        return settings.Reading[kind](table=table, synthetic=self.given.synthetic, **more)

    def _all_files(self, table: Any) -> list[Path]:
        if table and table.path in self.downloads:
            return [Path(table.path)]
        return files(table) if table else []

    def files(self, table: Any) -> list[Path]:
        """The first of them, less those with braces, which Snakemake would take for wildcards."""
        listed = self._all_files(table)[:_LISTED_FILES]
        return [path for path in listed if not set("{}") & set(str(path))]


class PlannedStudy:
    def __init__(self, name: str, config: Config, dataset: PlannedDataset) -> None:
        self.name, self.study, self.dataset = name, config.studies[name], dataset
        self.memory_gb = config.limits.memory_gb
        study, prepare = self.study, dataset.given.prepare
        self._common: dict[str, Any] = {"study": study, "has_categories": bool(dataset.categories)}
        names = dataset.given.names
        shown: dict[str, Any] = {
            "prepare": prepare,
            "names": names,
            "raw": [names] if names else [],
        }
        self.protocol = protocol = StudyJob(**self._common).protocol
        # How results are printed or exported changes none of them.
        paper = study.paper and study.paper.model_copy(update={"tables": {}, "bibtex": ""})
        drawn, measured = (
            self._common | {"study": study.model_copy(update={"paper": one, "save_trec": False})}
            for one in (paper if paper and paper.figures else None, None)
        )
        self.drawing = StudyJob(**drawn, style=config.figures)
        self.exporting, self.tabulating = StudyJob(**measured), StudyJob(**measured | shown)
        shown["raw"] = [*self.tabulating.raw, *(protocol.deployment_tables or [])]
        self.deploying = StudyJob(**measured | shown)
        self.trials = {(model, history.name): history for model, history in protocol.trials}
        cutting = study.windows.cutting if study.windows else None
        self.numbering = settings.Numbering(
            prepare=prepare, cutting=cutting, has_cutoff=protocol.has_cutoff
        )
        self.span = settings.Span(needed=protocol.windows_needed)
        self.sampling = StudyJob(study=protocol.narrowed(), prepare=prepare)
        self._fitting = {
            model: self._of_model(model, protocol.narrowed(model)) for model in study.models
        }

    def _of_model(self, model: str, study: Study) -> Fitting:
        grid = study.models[model]
        module = MODELS.locate(grid.type)[0]
        if grid.type not in MODELS.built_in:
            with checking.at(f"studies.{self.name}.models.{model}"):
                key = [grid.type, code_hash(None, (module,)), sorted(grid.axes)]
                file_hashes.remembered(key, lambda: MODELS.check_keywords(grid.type, grid.axes))
        raw = build(grid.type, grid.points[0]).raw_tables() if grid.type in MODELS.built_in else []
        for table in raw:
            with checking.at(f"studies.{self.name}.models.{model}"):
                file_hashes.file_hashes(table)
        job = Fitting(
            raw=raw, **self._common | {"study": study}, history=("", None), tuning_code=""
        )
        assert job.protocol  # Built here, it serves all copies.
        return job

    def fitting(self, wildcards: Any) -> Fitting:
        job, history = (
            self._fitting[wildcards.model],
            self.trials[wildcards.model, wildcards.history],
        )
        kind, model = type(history), MODELS.locate(self.study.models[wildcards.model].type)[0]
        tuned = model, type(self.protocol).__module__, kind.__module__, "driftcal.evaluation.trial"
        code = code_hash(None, tuned, (*LATER, "driftcal.rerankers"))
        path = f"{kind.__module__}:{kind.__name__}"
        return job.model_copy(update={"history": (path, history.length), "tuning_code": code})

    def samples(self, wildcards: Any) -> list[str]:
        """The names of those of one model and history, the largest first."""
        protocol, history = self.protocol, self.trials[wildcards.model, wildcards.history]
        names = (protocol.sample_name(history, f, s) for f in protocol.folds for s in SPLITS[::-1])
        return list(dict.fromkeys(names))

    def reporting(self, files: list[str]) -> settings.Reporting:
        page = (PACKAGE / "reporting" / "report" / name for name in ("report.html", "explorer.js"))
        shown = (
            *page,
            PACKAGE / "reporting" / "paper" / "references.bib",
            *sorted(ROOT.glob("workflow/rules/*.smk")),
        )
        version = " ".join([__version__, *(digest(path)[:8] for path in shown)])
        return settings.Reporting(
            **self._common, name=self.name, dataset=self.dataset.given, files=files, version=version
        )

    @property
    def graphing(self) -> settings.Reporting:
        """A paper's layout changes no job in the graph."""
        plain = self.study.model_copy(update={"paper": None})
        return self.reporting(files=[]).model_copy(update={"study": plain})


def _require_no_other_results(demo: Config) -> None:
    """`init` names its study as the demo does, so a forgotten config would cost its results."""
    for name, study in demo.studies.items():
        described = RESULTS / name / "tables" / "dataset.csv"
        if described.is_file():
            with described.open(encoding="utf-8", errors="replace") as file:
                datasets = {row.get("dataset") for row in csv.DictReader(file)}
            if datasets != {study.dataset}:
                raise DriftcalError(
                    f"{RESULTS / name} holds the results of another config, which the demo would "
                    "replace. Name that config, or run the demo in another folder"
                )


class Plan:
    def __init__(self, given: dict[str, Any], configfiles: list[Path], default: Path) -> None:
        for path in configfiles:
            read(Path(path))  # Snakemake's own reader lets a repeated key pass.
        # Snakemake would merge a default config into the user's, and run the studies of both.
        is_whole = configfiles or "datasets" in given
        given = given if is_whole else read(default) | given
        self.config = config = checking.validate(given)
        self.configfiles = paths = list(map(Path, configfiles)) if is_whole else [default]
        if not is_whole and default.parent != Path.cwd():
            _require_no_other_results(config)
        self.doubts = [
            *likely_mistakes.of_sizes(given),
            *(one for p in paths for one in likely_mistakes.of_names(p)),
        ]
        self.datasets: dict[str, PlannedDataset] = {}
        #: Why an optional dataset's studies do not run.
        self.skipped: list[str] = []
        for name in sorted({study.dataset for study in config.studies.values()}):
            try:
                self.datasets[name] = PlannedDataset(config.datasets[name])
            except DriftcalError as error:
                if not (config.datasets[name].optional and isinstance(error, MissingFileError)):
                    raise DriftcalError(f"datasets.{name}: {error}") from None
                studies = [study for study, s in config.studies.items() if s.dataset == name]
                self.skipped.append(f"Skipped {', '.join(studies)}: {error}.")
        self.studies = {
            name: PlannedStudy(name, config, self.datasets[study.dataset])
            for name, study in config.studies.items()
            if study.dataset in self.datasets
        }
        self.comparisons = {
            name: settings.Comparing(
                members=[(one, self.studies[one].exporting) for one in members]
            )
            for name, comparison in config.comparisons.items()
            if (members := [one for one in comparison.studies if one in self.studies])
        }
        #: A file that is in place has no rule, so that not even --forceall deletes it.
        self.downloads = {
            path: settings.Fetching(url=download.url, checksum=download.checksum)
            for dataset in self.datasets.values()
            for path, download in dataset.downloads.items()
            if not Path(path).exists()
        }
