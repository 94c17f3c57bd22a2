"""Segments from a user's file: reading it, their metrics, and what is said of them."""

import polars as pl
import pytest
from support.logs import synthetic
from support.paper import caption_of, table_of
from support.project import Project, config
from support.reports import study_files

from driftcal import DriftcalError
from driftcal.checking import validate
from driftcal.config.segments import SegmentsFile
from driftcal.datasets import user_columns
from driftcal.reporting.figures.registry import FIGURES
from driftcal.reporting.paper.study import paper_studies

USERS = pl.Series("user", ["007", "7", "a", "b"])
KEY = {"path": "customers.csv", "user": "customer", "segment": "country"}


def read(folder, text, **keys):
    (folder / "c.csv").write_text(text, encoding="utf-8")
    return user_columns.read(SegmentsFile(**KEY | {"path": folder / "c.csv"} | keys), USERS)


@pytest.mark.parametrize(
    "text",
    [
        "customer,country\n007,NA\n7,DE\na,DE\n",
        "\ufeffTitle\r\n\r\n Customer ;COUNTRY\r\nz;FR\r\na; DE \r\n7;DE\r\n007;NA\r\nb;\r\n",
        "customer,country\n007,NA\n7,DE\n7,de\na,DE\na,DE\na,\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_segments(tmp_path, text):
    assert read(tmp_path, text)["country"].to_list() == ["NA", "DE", "DE", None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("customer,country\na,DE\na,FR\n", "the user 'a' two values in 'country': 'DE' and 'FR'"),
        ("customer,country\nx,DE\n", r"no user of .* is in the log.*\['x'\]"),
        ("customer,country\na,\n", "gives none of the log's users a value in 'country'"),
        ("customer,land\na,DE\n", "country"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(DriftcalError, match=message):
        read(tmp_path, text)


def test_too_many_segments_and_taken_names_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(user_columns, "MAX_OWN_SEGMENTS", 2)
    with pytest.raises(DriftcalError, match=r"makes 3 segments.*values of 'country' into fewer"):
        read(tmp_path, "customer,country\n7,A\na,B\nb,C\n")
    with pytest.raises(DriftcalError, match="use the name 'activity'"):
        validate(config(segments=KEY | {"segment": "activity"}))


def write_customers(folder, lacking=5):
    """The first three users are in LU, the last few in no country, and the others in DE or FR."""
    users = synthetic()["user"].unique().sort()
    countries = ["LU"] * 3 + ["DE", "FR"] * len(users)
    customers = pl.DataFrame({"customer": users, "country": countries[: len(users)]})
    customers = customers.head(len(users) - lacking)
    customers.write_csv(folder / "customers.csv")
    return customers


def given(**study):
    return config(segments=KEY, models=["ease", "popularity"], folds=2, min_users=20, **study)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("segments"))
    project.customers = write_customers(project.folder)
    return project.compute(given())


def test_a_segments_metrics_are_those_of_its_users(finished):
    values = finished.parquet("user_metrics/ease/all/fold-1.parquet").filter(split="test")
    joined = values.join(finished.customers, left_on="user", right_on="customer")
    rows = finished.table("metrics").filter(model="ease", history="all", metric="ndcg")
    for country, mean, users in joined.group_by("country").agg(pl.mean("ndcg"), pl.len()).rows():
        row = rows.filter(segment=f"country_{country}").row(0, named=True)
        assert (row["mean"], row["users"]) == (pytest.approx(mean), users)
        assert row["ci_low"] < mean < row["ci_high"]
    assert "activity_low" in rows["segment"]
    assert "country_FR" in finished.table("pooled")["segment"]
    assert finished.verdict()["segments"]["country_LU"]["status"] == "insufficient_data"
    in_periods = finished.parquet("segments.parquet").select("user", "country").unique()
    assert in_periods.drop_nulls().sort("user").rows() == finished.customers.rows()


def test_lacking_users_and_small_segments_are_counted_and_named(finished):
    lacking, small = finished.verdict()["warnings"]
    assert "no country for 5 of the log's 120 users (u115, u116, u117 and 2 more)" in lacking
    assert "Of 3 segments by country, 1 is too small to judge, with fewer than 20" in small
    assert "country_LU (3)" in small and "country_DE" not in small


def test_a_whole_file_of_large_segments_gets_no_warning_under_another_protocol(project):
    customers = write_customers(project.folder, lacking=0)
    customers.with_columns(pl.col("country").replace("LU", "DE")).write_csv("customers.csv")
    project.compute(config(protocol="random", segments=KEY))
    assert "Warning" not in (project.results / "s/summary.txt").read_text()
    assert (
        project.table("metrics").filter(segment="country_DE", metric="precision")["users"].item()
        == 62
    )


def test_the_figure_shows_the_segments_that_can_be_judged(finished):
    figure = FIGURES["own_segments"](study_files(given(), finished), "")
    panel = figure.draw().axes[0]
    assert [label.get_text() for label in panel.get_yticklabels()] == ["country_DE", "country_FR"]
    [ease] = [line for line in panel.lines if line.get_label() == "ease"]
    best = finished.table("summary").row(0, named=True)
    expected = finished.value("ndcg", model="ease", history=best["history"], segment="country_DE")
    assert ease.get_xdata()[0] == expected
    assert "fewer than 20 users are left out" in figure.caption()


def table_by(finished, *segments):
    options = {"segments": list(segments), "metrics": "ndcg", "histories": "all", "rows": "ease"}
    files = study_files(given(paper={"tables": {"t": options}}), finished)
    return table_of(*paper_studies({"s": files}), **options)


def test_a_table_leaves_out_a_small_segment_unless_it_is_named(finished):
    table = table_by(finished, "all", "country")
    assert table.values()["segment"].to_list() == ["all", "country_DE", "country_FR"]
    expected = finished.value("ndcg", model="ease", history="all", segment="country_FR")
    assert table.values()["mean"][-1] == pytest.approx(expected)
    assert r"are left out: country\_LU." in caption_of(table.latex("t"))
    named = caption_of(table_by(finished, "country_LU").latex("t"))
    assert r"All values are for the segment country\_LU." in named and "too small to judge" in named
    with pytest.raises(DriftcalError, match="no segment 'country_FX'"):
        table_by(finished, "country_FX")


def test_a_changed_file_reruns_no_fit(project):
    write_customers(project.folder)
    project.run_in_process(config(segments=KEY), "tables")
    write_customers(project.folder, lacking=0)
    assert project.run_in_process(config(segments=KEY), "tables") == {"s/segments", "s/tables"}
