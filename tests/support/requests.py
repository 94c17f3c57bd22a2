"""What a finished run's jobs would ask of a cluster, beside what their logs say that they used."""

import re
import sys
from pathlib import Path

from support.project import jobs


def assert_requests_fit(project, given, target):
    """Each job asks for one to four times its memory, and for minutes. Return how many ask."""
    with jobs(given, target) as planned:
        asked = {job.log[0]: job.resources for job in planned if job.resources.get("runtime")}
    beside = _snakemake_mb(project, given)
    for log, request in asked.items():
        [used] = re.findall(r"peak memory (\d+) MB", Path(log).read_text())
        assert 1 <= request.mem_mb / (int(used) + beside) <= 4, (log, request.mem_mb, used)
        assert 10 <= request.runtime <= 20, log
    return len(asked)


def _snakemake_mb(project, given):
    """On a cluster, a Snakemake of its own starts each job, within the job's allowance."""
    peak = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
    peak += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    printed = project.call([sys.executable, "-c", peak, *project.command(given, "--dry-run")])
    return int(printed.split()[-1]) / 1024
