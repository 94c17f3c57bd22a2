"""Write a study's HTML report."""

from driftcal.config.studies import Study
from driftcal.files import write_text
from driftcal.pipeline.job import Job, run
from driftcal.plots.report import render


def main(job: Job) -> None:
    page = render(job["study"], Study(**job["settings"]), job["has_categories"])
    write_text(job.study.report, page)


if __name__ == "__main__":
    run(main)
