"""On a large log, long jobs are split into parts. The results are the same."""

import pytest
from support.blend_work import counted_work
from support.docs import blocks
from support.logs import saved, synthetic
from support.project import SMALL, Project, config, jobs

#: The small synthetic log counts as 0.057 MB, so this makes three blocks of users.
SPLIT = {"limits": {"split_mb": 0.015}}
BLEND = {
    "models": ["blend"],
    "windows": {"size": "1d", "lengths": [3]},
    "rerankers": {"balanced": {"weight": 0.1, "spread": [0, 1]}},
    "retraining": {"ages": [1, 2]},
    "min_users": 10,
}


def job_names(given):
    with jobs(given, "tables") as planned:
        return {job.log[0].partition("logs/")[2].removesuffix(".log") for job in planned}


def test_only_a_large_log_has_parts(project):
    whole = job_names(config(**BLEND))
    preparing = {"ingest", "categories", "timeline", "span", "sample"}
    assert whole == {*preparing, "fit/blend/learned", "tables"}
    parts = job_names(config(**BLEND) | SPLIT) - whole
    cutoffs = ["period-0-back-0", *(f"period-1-back-{back}" for back in range(4))]
    of_period = ["train/blend/{}", *(f"block/blend/{{}}-block-{number}" for number in (1, 2, 3))]
    of_period += [
        f"ablation/blend/{{}}-without-{x}" for x in ("each-signal", "time", "older-rows-3")
    ]
    assert parts == {
        *(f"cutoff/blend/{name}{end}" for name in cutoffs for end in ("", "-without-time")),
        *(name.format(period) for name in of_period for period in ("period-0", "period-1")),
        "choose",
        *(f"age/{split}-{age}" for split in ("validation", "test") for age in (1, 2)),
    }


@pytest.mark.parametrize(
    ("dataset", "study"),
    [
        ({}, {"save_lists": "evaluated", "diagnostic_users": 40, "save_scores": True, "folds": 2}),
        ({"prepare": [{"min_item_interactions": 8}]}, {"repeats": "allow"}),
        ({}, {"rerankers": {"twra": {"weight": 0.3}}, "refresh": {"every": ["12h"]}}),
    ],
)
def test_parts_change_no_table_and_no_record(project, tmp_path, dataset, study):
    given = config({"synthetic": SMALL} | dataset, **BLEND | study)
    split = Project(tmp_path / "split").compute(given | SPLIT)
    assert split.tables() == project.compute(given).tables()
    for records in ("lists/*/*/*", "user_metrics/*/*/*"):
        assert split.parquet(records).equals(project.parquet(records))


def test_the_parts_leave_no_fit_and_no_scoring_to_the_jobs_that_gather_them(project):
    given = config(**BLEND) | SPLIT

    def markers(pattern):
        with jobs(given, "tables") as planned:
            return [job.output.marker for job in planned if job.rule.name in pattern]

    with counted_work() as of_cutoffs:
        project.compute(given, *markers({"cutoff_s"}))
    assert of_cutoffs == {"cutoffs": 10}
    with counted_work() as of_training:
        project.compute(given, *markers({"train_s"}))
    assert of_training == {"rankers": 2}
    project.compute(given, *markers({"block_s", "ablation_s"}))
    with counted_work() as of_fit:
        project.compute(given, "results/s/lists/blend/learned/fold-1.parquet")
    project.compute(given, *markers({"age_s"}))
    with counted_work() as of_tables:
        project.compute(given)
    assert of_fit == of_tables == {}
    assert set(project.table("retraining")["age"]) == {0, 1, 2}


def test_a_reranker_of_the_users_gets_no_block_and_no_age_job_does_its_work(project, tmp_path):
    reranker = next(code for code in blocks("docs/extending.md", "python") if "Reranker)" in code)
    name = reranker.partition("class ")[2].partition("(")[0]
    given = config(**BLEND | {"rerankers": {"own": {"type": f"mine:{name}"}}})
    split = Project(tmp_path / "split")
    for folder in (project.folder, split.folder):
        (folder / "mine.py").write_text(reranker)
    ran = split.run_in_process(given | SPLIT, "tables")
    assert {job.split("/")[1] for job in ran} & {"cutoff", "block", "ablation"} == {"cutoff"}
    project.run_in_process(given, "tables")
    assert split.tables() == project.tables()


def test_a_forced_part_works_anew_and_then_nothing_is_stale(project):
    given = config(saved(project.folder, synthetic()), **BLEND | {"retraining": None}) | SPLIT
    project.run_in_process(given, "tables")
    with counted_work() as work:
        project.run_in_process(given, "tables", "--forcerun", "train_s")
    assert work == {"rankers": 2}
    assert "ndcg" in (project.results / "s/work/logs/fit/blend/learned.log").read_text()
    assert project.run_in_process(given, "tables") == set()
