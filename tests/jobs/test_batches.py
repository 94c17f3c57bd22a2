"""Short jobs share a process, and stay separate jobs in all other ways."""

import re

from support.project import config

MODELS = {"popularity": {}, "itemknn": {}, "ease": {}}
FITS = "s/work/logs/fit/*/*.log"


def processes(project, *patterns):
    """Return how many processes some jobs took. Only the first of each has time for imports."""
    logs = [log.read_text() for pattern in patterns for log in project.results.glob(pattern)]
    return sum(float(re.search(r"after (\S+) s of imports", log)[1]) > 0 for log in logs)


def test_short_fits_share_a_process_and_a_stale_one_reruns_alone(project, tmp_path):
    given = config(models=MODELS)
    assert sum("/fit/" in job for job in project.run(given, "tables", cores=4)) == 6
    assert processes(project, FITS) == 1
    assert processes(project, "work/*/logs/categories.log", "s/work/logs/timeline.log") == 1
    assert project.tables() == type(project)(tmp_path / "apart").compute(given).tables()

    (project.results / "s/lists/ease/all/fold-1.parquet").write_text("cut short")
    assert project.run(given, "tables") == {"s/fit/ease/all", "s/tables"}


def test_a_job_that_fails_in_a_batch_fails_alone(project):
    given = config(models=["popularity", "ease"])
    project.run(given | {"limits": {"memory_gb": 0.0001}}, "tables", "--retries", "1", ok=False)
    assert "driftcal error: ease needs about" in project.output
    fits = {job for job in project.run(given, "tables") if "/fit/" in job}
    assert fits == {"s/fit/ease/all", "s/fit/ease/window-2"}


def test_a_job_with_code_of_the_users_has_a_process_of_its_own(project):
    (project.folder / "mine.py").write_text(
        "import driftcal\n"
        "class Size(driftcal.Metric):\n"
        "    def measure(self, lists, context):\n"
        "        return (lists >= 0).sum(axis=1)\n"
    )
    project.run(config(metrics=["mine:Size"]), "tables")
    assert processes(project, FITS) == 2
