"""What the verdict says when the data cannot carry a claim."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from support.logs import saved, synthetic
from support.project import config
from support.verdicts import experiment_with

from driftcal.protocols.samples.outliers import LateRows
from driftcal.reporting.tables import periods
from driftcal.reporting.tables.description import Description


def test_late_rows_are_named_as_the_cause(project):
    rows = synthetic(days=30, interactions=4000)
    late = rows.head(3).with_columns(time=datetime(2024, 2, 5, tzinfo=UTC))
    verdict = project.compute(config(saved(project.folder, pl.concat([rows, late])))).verdict()
    assert verdict["status"] == "insufficient_data"
    assert "windows.end: 2024-01-30" in verdict["sentences"][-1]
    assert not any("windows.size" in sentence for sentence in verdict["sentences"])


def period_warnings(rows=100, span=10, late_rows=None, end=None):
    """Return the warnings of a study whose one length is two days, on a log of `span` days."""
    test_period = {"rows": rows, "usual_rows": 100}
    experiment = experiment_with(windows={"size": "1d", "lengths": [2], "end": end})
    return list(periods.period_warnings(experiment, test_period, span, late_rows))


def test_a_thin_test_period_gets_one_warning_which_names_late_rows_if_there_are_any():
    [thin] = period_warnings(rows=49)
    assert thin.startswith("The test period holds 49 rows, under half the usual 100.")
    assert period_warnings(rows=50) == []
    assert period_warnings(rows=49, late_rows=LateRows("rows are late", "2024-01-30")) == [
        "Some rows are late. To leave them out, set windows.end: 2024-01-30"
    ]


def test_last_whole_is_advised_only_to_a_study_that_lacks_it():
    assert period_warnings(rows=49)[0].endswith("the window before, or to last_whole.")
    assert period_warnings(rows=49, end="last_whole")[0].endswith("set windows.end to a date.")


def test_a_length_that_the_log_does_not_reach_is_named():
    assert period_warnings(span=3) == [
        "The log reaches only 1 day back from the earliest validation period. There, these are in "
        "effect all history: the last 2 days."
    ]
    assert period_warnings(span=4) == []


def test_users_who_have_every_item_are_counted_in_the_sample_that_has_most():
    def warnings_with(*counts):
        description = Description({})
        description.add_samples([{"users_with_every_item": count} for count in counts])
        return description.warnings

    assert warnings_with(2, 3) == [
        "Users who have every item get no list. The most in any sample is 3."
    ]
    assert warnings_with(0, 0) == []


@pytest.mark.parametrize(("kept", "is_warned"), [(slice(4), True), (slice(4, None), False)])
def test_categories_on_few_items_get_a_warning(project, kept, is_warned):
    dataset = saved(project.folder, synthetic())
    pl.read_csv("tags.csv")[kept].write_csv("tags.csv")
    warnings = " ".join(project.compute(config(dataset)).verdict()["warnings"])
    assert ("The categories cover only 4 of" in warnings) == is_warned
    assert ("Miscalibration describes those alone" in warnings) == is_warned


def test_a_test_period_that_contradicts_validation_is_flagged(project):
    """Items 0 to 9 lead throughout. The next ten come up late, and take over on the last day."""
    items_by_day = [range(10)] * 4 + [range(10, 20), range(10), range(10, 20)]
    rows = [
        (f"u{user}", f"i{items[(user + day) % 10]}", datetime(2024, 1, 1) + timedelta(days=day))
        for day, items in enumerate(items_by_day)
        for user in range(100)
    ]
    rows += [(f"v{n}", f"i{10 + n % 10}", datetime(2024, 1, 6)) for n in range(200)]
    dataset = saved(project.folder, pl.DataFrame(rows, ["user", "item", "time"], orient="row"))
    project.compute(config(dataset, windows={"size": "1d", "lengths": [1]}, top_k=5))
    assert {"all_history_wins", "test_favours_shorter"} <= set(project.verdict()["notes"])
