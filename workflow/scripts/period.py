"""Cut what is known before one predicted period, with that period as its future."""

from driftcal.config.datasets import Step
from driftcal.data import cutting
from driftcal.data.log import Log
from driftcal.data.timeline import Timeline
from driftcal.files import write_json
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    period, horizon = job["period"], job["horizon"]
    sample, about = cutting.before(
        Timeline.load(job.study),
        Log.load(job.dataset),
        [Step(**step) for step in job["prepare"]],
        first=period * horizon + 1,
        last=(period + 1) * horizon,
    )
    sample.save(job.study.sample(f"period-{period}"))
    write_json(job.study.sample_about(f"period-{period}"), about)


if __name__ == "__main__":
    run(main)
