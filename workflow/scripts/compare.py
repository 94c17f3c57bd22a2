"""Join the tables of several studies."""

from driftcal.analysis import comparison
from driftcal.analysis.export import readable_dataset, write_csv, write_latex
from driftcal.config.studies import Study
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    studies = {name: Study(**settings) for name, settings in job["members"]}
    tables = comparison.join(studies)
    for name, table in tables.items():
        write_csv(job.study.table(f"{name}.csv"), table)
    write_latex(job.study.table("dataset.tex"), readable_dataset(tables["dataset"]))
    write_latex(job.study.table("summary.tex"), comparison.readable(tables["summary"], studies))


if __name__ == "__main__":
    run(main)
