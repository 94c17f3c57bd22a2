"""Turn a raw or a synthetic log into Parquet events."""

from driftcal.config.datasets import Interactions, Synthetic
from driftcal.data import interactions, synthetic
from driftcal.data.download import fingerprints
from driftcal.files import scratch
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    paths = job.dataset
    with scratch(paths.work / "staging") as folder:
        if "synthetic" in job.spec:
            log = synthetic.generate(Synthetic(**job["synthetic"]), job["timezone"])
        else:
            table = Interactions(**job["table"])
            inputs = fingerprints(table, job.spec.get("checksum"))
            log = interactions.read(table, job["timezone"], folder)
            log.about["inputs"] = inputs
        log.save(paths)


if __name__ == "__main__":
    run(main)
