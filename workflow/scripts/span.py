"""Check that the log spans a study's longest window."""

from driftcal.data.timeline import Timeline
from driftcal.files import write_json
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    timeline = Timeline.load(job.study)
    timeline.require(job["length"], "windows.lengths")
    write_json(job.study.span(job["length"]), timeline.about["span"])


if __name__ == "__main__":
    run(main)
