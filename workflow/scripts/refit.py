"""Write each user's list from the recommended setting."""

from driftcal.config.datasets import Step
from driftcal.config.studies import Study
from driftcal.data import parquet
from driftcal.data.log import Log
from driftcal.data.timeline import Timeline
from driftcal.errors import DriftcalError
from driftcal.experiment import deployment
from driftcal.files import read_json
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    chosen = read_json(job.study.verdict)["recommended"]
    if chosen is None:
        raise DriftcalError(f"the study {job['study']} has too few users to recommend a setting")
    log, steps = Log.load(job.dataset), [Step(**step) for step in job["prepare"]]
    sample = deployment.up_to_date(Timeline.load(job.study), log, steps)
    lists = deployment.lists(Study(**job["settings"]), chosen, sample, log.ids, job.categories)
    parquet.write(job.study.recommendations, [lists])


if __name__ == "__main__":
    run(main)
