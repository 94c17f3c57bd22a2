"""What the verdict says when the data cannot carry a claim."""

from datetime import UTC, datetime, timedelta

import polars as pl
from support.logs import saved, synthetic
from support.project import config


def test_late_rows_are_named_as_the_cause(project):
    rows = synthetic(days=30, interactions=4000)
    late = rows.head(3).with_columns(time=datetime(2024, 2, 5, tzinfo=UTC))
    verdict = project.compute(config(saved(project.folder, pl.concat([rows, late])))).verdict()
    assert verdict["status"] == "insufficient_data"
    assert "windows.end: 2024-01-30" in verdict["sentences"][-1]
    assert not any("windows.size" in one for one in verdict["sentences"])


def test_categories_on_few_items_get_a_warning(project):
    dataset = saved(project.folder, synthetic())
    pl.read_csv("tags.csv").head(4).write_csv("tags.csv")
    verdict = project.compute(config(dataset)).verdict()
    assert any("categor" in one and "4 of" in one for one in verdict["warnings"])


def test_a_test_period_that_contradicts_validation_is_flagged(project):
    """Items 0 to 9 lead throughout. The next ten come up late, and take over on the last day."""
    items = [range(10)] * 4 + [range(10, 20), range(10), range(10, 20)]
    rows = [
        (f"u{user}", f"i{chosen[(user + day) % 10]}", datetime(2024, 1, 1) + timedelta(days=day))
        for day, chosen in enumerate(items)
        for user in range(100)
    ]
    rows += [(f"v{n}", f"i{10 + n % 10}", datetime(2024, 1, 6)) for n in range(200)]
    dataset = saved(project.folder, pl.DataFrame(rows, ["user", "item", "time"], orient="row"))
    given = config(dataset, windows={"size": "1d", "lengths": [1]}, top_k=5)
    assert {"all_history_wins", "test_favours_shorter"} <= set(
        project.compute(given).verdict()["notes"]
    )
