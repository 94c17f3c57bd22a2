"""Fetch one published file."""

from driftcal.data.download import fetch
from driftcal.data.locate import Download
from driftcal.jobs.frame import Output
from driftcal.jobs.settings import Fetching


def main(settings: Fetching, file: Output) -> None:
    fetch(Download(settings.url, settings.checksum, str(file)))
