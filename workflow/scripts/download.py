"""Fetch one published file."""

from driftcal.jobs.arguments import Output
from driftcal.jobs.settings import DownloadSettings
from driftcal.readers.download import Download, fetch


def main(settings: DownloadSettings, file: Output) -> None:
    fetch(Download(settings.url, settings.checksum, str(file)))
