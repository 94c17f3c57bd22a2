"""Every job of a config."""

from pathlib import Path
from typing import Any

from driftcal.config.root import Config, read, validate
from driftcal.data.locate import MissingFileError
from driftcal.errors import DriftcalError
from driftcal.paths import StudyPaths
from driftcal.pipeline import preflight
from driftcal.pipeline.dataset_jobs import DatasetJobs
from driftcal.pipeline.planned import Planned
from driftcal.pipeline.study_jobs import StudyJobs
from driftcal.plots import catalogue

_JOINT_TABLES = ("dataset.csv", "dataset.tex", "summary.csv", "summary.tex", "metrics.csv")


def resolve(given: dict[str, Any], configfiles: list[Path], default: Path) -> Config:
    """Snakemake would merge a default config into the user's, and run the studies of both."""
    for path in configfiles:
        read(Path(path))  # Snakemake's own reader lets a repeated key pass.
    return validate(given if configfiles or "datasets" in given else read(default) | given)


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        #: By stage, then by the values of its rule's wildcards.
        self.jobs: dict[str, dict[tuple[str, ...], Planned]] = {}
        self.studies: dict[str, StudyJobs] = {}
        #: Why an optional dataset's studies do not run.
        self.skipped: list[str] = []
        for name in sorted({study.dataset for study in config.studies.values()}):
            self._add_dataset(name)
        self.studies = {name: self.studies[name] for name in config.studies if name in self.studies}
        for name, comparison in config.comparisons.items():
            if members := [study for study in comparison.studies if study in self.studies]:
                self._add("compare", (name,), self._comparison(name, members))

    def _add(self, stage: str, key: tuple[object, ...], job: Planned) -> None:
        self.jobs.setdefault(stage, {})[tuple(map(str, key))] = job

    def _add_dataset(self, name: str) -> None:
        dataset = self.config.datasets[name]
        studies = [study for study, s in self.config.studies.items() if s.dataset == name]
        try:
            reading = DatasetJobs.of(name, dataset)
        except DriftcalError as error:
            if not (dataset.optional and isinstance(error, MissingFileError)):
                raise DriftcalError(f"datasets.{name}: {error}") from None
            self.skipped.append(f"Skipped {', '.join(studies)}: {error}.")
            return
        self._add("ingest", (name,), reading.ingest)
        if reading.categories:
            self._add("categories", (name,), reading.categories)
        for path, download in reading.downloads.items():
            # A file that is in place has no rule, so that not even --forceall deletes it.
            if not Path(path).exists():
                self._add("download", Path(path).parts[1:], Planned(download._asdict()))
        for study in studies:
            for label, grid in self.config.studies[study].models.items():
                try:
                    preflight.model(grid)
                except DriftcalError as error:
                    raise DriftcalError(f"studies.{study}.models.{label}: {error}") from None
            self.studies[study] = StudyJobs(study, self.config)
            for stage, key, job in self.studies[study]:
                job.is_small = reading.ingest.is_small
                self._add(stage, (study, *key), job)

    def _comparison(self, name: str, members: list[str]) -> Planned:
        studies = {member: self.config.studies[member] for member in members}
        tables = [
            StudyPaths(m).table(t) for m in members for t in _JOINT_TABLES if t.endswith("csv")
        ]
        paths = StudyPaths(name)
        figures = [
            path for figure in catalogue.of_comparison(studies) for path in paths.figure(figure)
        ]
        spec = {
            "study": name,
            "members": [[member, study.dump()] for member, study in studies.items()],
        }
        joint = list(map(paths.table, _JOINT_TABLES))
        if figures:
            style = {"style": self.config.figures.dump()}
            self._add("panels", (name,), Planned(spec | style, joint, outputs=figures))
        return Planned(spec, tables, outputs=joint)

    def names(self, stage: str) -> list[str]:
        """The studies, comparisons or datasets that have jobs of this stage."""
        return list(dict.fromkeys(key[0] for key in self.jobs.get(stage, {})))

    def outputs(self, *stages: str) -> list[Path]:
        jobs = (job for stage in stages for job in self.jobs.get(stage, {}).values())
        return [path for job in jobs for path in job.outputs]

    @property
    def samples(self) -> list[Path]:
        return [path for jobs in self.studies.values() for path in jobs.samples(jobs.trials)]

    @property
    def everything(self) -> list[Path]:
        own = [path for s in self.studies.values() for path in (s.paths.report, *s.split_files)]
        windows = [
            StudyPaths(study).window(length) for study, length in self.jobs.get("window", {})
        ]
        fits = [(StudyPaths(study), key) for study, *key in self.jobs.get("evaluate", {})]
        records = [path for at, key in fits for path in (at.lists(*key), at.user_metrics(*key))]
        summaries = self.outputs("describe", "tables", "figures", "compare", "panels")
        manifests = [jobs.paths.manifest for jobs in self.studies.values()]
        return [*own, *windows, *records, *summaries, *manifests]

    @property
    def recommendations(self) -> list[Path]:
        if not self.names("refit"):
            raise DriftcalError("the recommend target needs a study with protocol: forward")
        return [StudyPaths(study).recommendations for study in self.names("refit")]
