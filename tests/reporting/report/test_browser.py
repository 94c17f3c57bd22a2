"""The report in a real browser, with IDs and names that look like markup."""

import shutil
from contextlib import contextmanager

import polars as pl
import pytest
import yaml
from playwright.sync_api import sync_playwright
from support.logs import saved, synthetic
from support.project import Project, config

MARKUP = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1>"

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("browser"))
    rows = synthetic().with_columns(user=MARKUP + pl.col("user"))
    dataset = saved(project.folder, rows.with_columns(title="商品 " + MARKUP + pl.col("item")))
    dataset["names"] = {"path": "log.csv", "item": "item", "name": "title"}
    # Everyone gets the same item, so these lists are the least even.
    rows.select("user", item=pl.col("item").first()).unique().write_csv(project.folder / "live.csv")
    live = {"type": "lists", "path": "live.csv", "user": "user", "item": "item"}
    models = {"ease": {}, "live": live}
    given = config(dataset, models=models, rerankers={"balanced": {"spread": [1, 3]}})
    given["figures"] = {"dpi": 50}
    return project.compute(given, "all"), given


@contextmanager
def opened(report, width):
    """Yield the page once its chart is drawn. It must raise no error and fetch nothing."""
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("requestfailed", lambda request: errors.append(request))
        page.goto(report.as_uri())
        page.wait_for_selector("#chart .point")
        yield page
        browser.close()
    assert errors == []


def point_by_evenness(page, extreme):
    page.select_option("#cost", "evenness")
    page.locator("#chart").scroll_into_view_if_needed()
    boxes = [point.bounding_box() for point in page.locator("#chart .scatterlayer .point").all()]
    box = extreme(boxes, key=lambda box: box["x"])
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    page.wait_for_selector("#chart .hovertext")


def check_that_the_page_fits_and_keeps_text_as_text(page):
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    assert page.locator("#evidence tbody tr").count() == 3
    assert page.get_by_text("The study used rows from 2024-01-01 to 2024-01-08,").is_visible()
    box = page.locator("#verdict ol").bounding_box()
    assert box["y"] + box["height"] < page.viewport_size["height"]
    assert MARKUP in page.locator("summary").first.inner_text()
    assert f"商品 {MARKUP}" in page.locator(".lists li").first.inner_text()
    assert page.evaluate("window.ran") is None


def lines_that_ship_the_most_even_setting(page):
    point_by_evenness(page, max)
    lines = yaml.safe_load(page.inner_text("#shipped"))
    assert (lines["ship"]["reranker"], lines["ship"]["spread"]) == ("balanced", 3)
    return lines


def test_on_a_phone_the_page_fits_and_gives_lines_that_ship(study):
    project, given = study
    with opened(project.results / "s/report.html", width=375) as page:
        check_that_the_page_fits_and_keeps_text_as_text(page)
        lines = lines_that_ship_the_most_even_setting(page)
    project.compute(given | {"studies": {"s": given["studies"]["s"] | lines}}, "recommend")
    assert project.parquet("recommendations.parquet").height == 1200


def test_on_a_desktop_the_page_fits_and_offers_to_ship_all_but_lists_from_elsewhere(study):
    project, _ = study
    with opened(project.results / "s/report.html", width=1400) as page:
        check_that_the_page_fits_and_keeps_text_as_text(page)
        assert page.is_visible("#can-ship") and page.is_hidden("#cannot-ship")
        lines_that_ship_the_most_even_setting(page)
        point_by_evenness(page, min)
        page.wait_for_selector("#cannot-ship")
        assert page.is_hidden("#can-ship")
        assert page.inner_text("#cannot-ship").startswith("driftcal cannot ship live")
