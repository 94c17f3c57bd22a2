"""A checked config, with the settings of each job. The rules say how jobs depend on each other."""

import csv
from pathlib import Path
from typing import Any

from driftcal import checking
from driftcal.config import likely_mistakes
from driftcal.config.root import Config, read
from driftcal.errors import DriftcalError
from driftcal.jobs.planned_dataset import PlannedDataset
from driftcal.jobs.planned_study import PlannedStudy
from driftcal.jobs.settings import ComparisonSettings, DownloadSettings, PaperSettings
from driftcal.paths import RESULTS
from driftcal.readers.folders import MissingFileError


class Plan:
    def __init__(self, given: dict[str, Any], configfiles: list[Path], default: Path) -> None:
        """`given` is the config as Snakemake has read it. `default` is used if there is none."""
        self.configfiles = [Path(path) for path in configfiles]
        for path in self.configfiles:
            read(path)  # Snakemake's own reader lets a repeated key pass.
        # With `configfile:`, Snakemake would merge the default into the user's config.
        uses_default = not configfiles and "datasets" not in given
        if uses_default:
            self.configfiles = [default]
            given = read(default) | given
        self.config = checking.validate(given)
        if uses_default and default.parent != Path.cwd():
            _require_no_other_results(self.config)

        self.warnings = list(likely_mistakes.of_sizes(given))
        for path in self.configfiles:
            self.warnings += likely_mistakes.of_names(path)
        #: A sentence for each optional dataset that is missing, and whose studies do not run.
        self.skipped: list[str] = []
        self.datasets = self._plan_datasets()
        self.studies = {
            name: PlannedStudy(name, self.config, self.datasets[study.dataset])
            for name, study in self.config.studies.items()
            if study.dataset in self.datasets
        }
        self.comparisons = self._plan_comparisons()
        #: For each comparison that has the key `paper`.
        self.papers = self._plan_papers()
        #: A file that is in place has no rule, so that not even --forceall deletes it.
        self.downloads = {
            path: DownloadSettings(url=download.url, checksum=download.checksum)
            for dataset in self.datasets.values()
            for path, download in dataset.downloads.items()
            if not Path(path).exists()
        }

    def _plan_datasets(self) -> dict[str, PlannedDataset]:
        studies, datasets = self.config.studies, {}
        for name in sorted({study.dataset for study in studies.values()}):
            given = self.config.datasets[name]
            try:
                datasets[name] = PlannedDataset(given)
            except DriftcalError as error:
                if not (given.optional and isinstance(error, MissingFileError)):
                    raise DriftcalError(f"datasets.{name}: {error}") from None
                affected = [label for label, study in studies.items() if study.dataset == name]
                self.skipped.append(f"Skipped {', '.join(affected)}: {error}.")
        return datasets

    def _plan_comparisons(self) -> dict[str, ComparisonSettings]:
        comparisons = {}
        for name, comparison in self.config.comparisons.items():
            members = [
                (study, self.studies[study].result_settings)
                for study in comparison.studies
                if study in self.studies
            ]
            if members:
                comparisons[name] = ComparisonSettings(members=members)
        return comparisons

    def _plan_papers(self) -> dict[str, PaperSettings]:
        papers = {}
        for name, comparison in self.comparisons.items():
            if paper := self.config.comparisons[name].paper:
                studies = [self.studies[study] for study in comparison.experiments]
                members = [study.member_settings(paper) for study in studies]
                papers[name] = PaperSettings(members=members, style=self.config.figures)
        return papers


def _require_no_other_results(demo: Config) -> None:
    """`init` names its study as the demo does, so a forgotten config would cost its results."""
    for name, study in demo.studies.items():
        dataset_table = RESULTS / name / "tables" / "dataset.csv"
        if not dataset_table.is_file():
            continue
        with dataset_table.open(encoding="utf-8", errors="replace") as file:
            datasets = {row.get("dataset") for row in csv.DictReader(file)}
        if datasets != {study.dataset}:
            raise DriftcalError(
                f"{RESULTS / name} holds the results of another config, which the demo would "
                "replace. Name that config, or run the demo in another folder"
            )
