"""Save Snakemake's own graph of one study's jobs."""

import subprocess
import sys

from driftcal.files import scratch, write_json, write_text
from driftcal.install import snakefile
from driftcal.jobs.arguments import Inputs, Output
from driftcal.jobs.settings import ReportSettings


def main(settings: ReportSettings, inputs: Inputs, graph: Output) -> None:
    with scratch(graph.with_suffix("")) as folder:
        write_json(folder / "config.json", settings.config)
        command = [sys.executable, "-m", "snakemake", "--d3dag", "--forceall", "--nolock"]
        options = ["--snakefile", snakefile(), "--configfile", str(folder / "config.json")]
        snakemake = subprocess.run(command + options, capture_output=True, text=True, check=False)
    if snakemake.returncode:
        raise RuntimeError(snakemake.stderr)
    write_text(graph, snakemake.stdout.splitlines()[-1])
