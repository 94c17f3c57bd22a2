"""Prepare a study's log and number its windows."""

from driftcal.config.datasets import Step
from driftcal.config.windows import Cutting
from driftcal.data import timeline
from driftcal.data.log import Log
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    log = Log.load(job.dataset)
    steps = [Step(**step) for step in job["prepare"]]
    cutting = job["cutting"] and Cutting(**job["cutting"])
    built = timeline.build(log, steps, cutting, job["forward"])
    built.save(job.study, None if job["forward"] else len(log.ids.users))


if __name__ == "__main__":
    run(main)
