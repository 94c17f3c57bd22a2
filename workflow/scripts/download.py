"""Fetch one published file."""

from driftcal.data.download import fetch
from driftcal.data.locate import Download
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    fetch(Download(job["url"], job["checksum"], job["path"]))


if __name__ == "__main__":
    run(main)
