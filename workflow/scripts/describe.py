"""Summarise a study's data, and put its users in segments."""

from driftcal.analysis.description import describe
from driftcal.analysis.export import readable_dataset, write_csv, write_latex
from driftcal.config.datasets import Step
from driftcal.config.studies import Study
from driftcal.data import parquet
from driftcal.data.log import Log
from driftcal.files import write_arrays, write_json
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    paths, steps = job.study, [Step(**step) for step in job["prepare"]]
    found = describe(Study(**job["settings"]), paths, Log.load(job.dataset), steps, job.categories)
    for name, table in found.tables.items():
        write_csv(paths.table(f"{name}.csv"), table)
    write_latex(paths.table("dataset.tex"), readable_dataset(found.tables["dataset"]))
    parquet.write(paths.segments, found.segments)
    write_arrays(paths.thirds, found.thirds)
    write_json(paths.description, {"warnings": found.warnings, "users": found.users})


if __name__ == "__main__":
    run(main)
