"""Fetch one published file."""

from driftcal.datasets.named_sources import Download
from driftcal.jobs.runner import Output
from driftcal.jobs.settings import Fetching
from driftcal.readers.download import fetch


def main(settings: Fetching, file: Output) -> None:
    fetch(Download(settings.url, settings.checksum, str(file)))
