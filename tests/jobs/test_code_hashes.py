"""Each job's code hash covers the modules that the job really imports."""

import os
import re
import subprocess
import sys

from support.project import LOW_DPI, config, jobs

from driftcal.jobs import code_hashes, commands

# docs/architecture.md says why an edit to these reruns nothing.
REGISTRIES = r"(protocols\.histories|models|protocols|rerankers)(\.registry)?"
THREADS = r"compute(\.threads)?"
UNWATCHED = rf"driftcal(\.(jobs.*|paths|config\.sources|{THREADS}|{REGISTRIES}))?"


def imported_by(command):
    """The modules of driftcal that Python reports as imported, while it runs a command."""
    environment = os.environ | {"PYTHONVERBOSE": "1"}
    python = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return set(re.findall(r"^import '(driftcal[\w.]*)'", python.stderr, re.MULTILINE))


def test_every_module_that_a_job_imports_is_in_its_hash(project, monkeypatch):
    def names_in_place_of_a_hash(*sources):
        return " ".join(code_hashes.hashed_modules(*sources))

    monkeypatch.setattr(commands, "code_hash", names_in_place_of_a_hash)
    given = config(
        rerankers=["calibrated"],
        ship={"model": "popularity", "history": "all"},
        retraining={"ages": [1]},
        save_trec=True,
    )
    # Every job imports these to read its settings and to hash its raw files, for its stamp.
    start = "import driftcal.jobs.runner, driftcal.jobs.settings"
    for_stamps = imported_by([sys.executable, "-c", start])
    missing = {}
    with jobs(given | LOW_DPI, "all", "recommend") as planned:
        for job in planned:
            hashed = re.search(r'"code": ?"([^"]*)"', job.params.settings)[1].split()
            others = imported_by(["bash", "-c", job.shellcmd]) - {*hashed, *for_stamps}
            missing[job.rule.name] = {name for name in others if not re.fullmatch(UNWATCHED, name)}
    assert {"ingest", "fit_s", "tables_s", "figures_s", "report_s", "refit_s"} < set(missing)
    assert {rule: names for rule, names in missing.items() if names} == {}
