"""Cut the newest windows, or the whole log, as a sample."""

from driftcal.data import cutting, parquet
from driftcal.data.log import Log
from driftcal.data.timeline import Timeline
from driftcal.experiment.splits import named_rows
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    log, length = Log.load(job.dataset), job["length"]
    sample = cutting.newest(Timeline.load(job.study), log.ids, length)
    sample.save(job.study.sample(f"window-{length}" if length else "all"))
    if length:
        parquet.write(job.study.window(length), named_rows(sample, log.ids, log.zone))


if __name__ == "__main__":
    run(main)
