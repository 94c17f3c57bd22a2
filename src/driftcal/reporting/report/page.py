"""A study's report: one HTML file that needs nothing else.

Snakemake's own report cannot open with a verdict that is known only at run time, and it is a
second command over the whole run, not an output of one study.
"""

import base64
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
import yaml

from driftcal.config.sources import SOURCES
from driftcal.reporting.figures.caption_phrases import (
    for_the_first_seed,
    its_best_history,
    where_measured,
)
from driftcal.reporting.outline import outline_of
from driftcal.reporting.report import explorer
from driftcal.reporting.report.explainer import Explainer, glossary
from driftcal.reporting.sentences.verdict import said_before
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.summary_text import BEFORE_TARGET, DATES, WARNING
from driftcal.reporting.tables import decision
from driftcal.reporting.tables.readable import format_cell, readable_dataset, readable_summary
from driftcal.reporting.tables.result_tables import TUNING
from driftcal.reporting.wording import newest_test, reference_of

_TEMPLATE = Path(__file__).with_name("report.html")
#: The figures give lengths in calendar units, so a bare "Length" would be read as days or weeks.
_HEADINGS = {"length": "Length (windows)"}
_MOST_SHOWN_ITEMS = 10


def render(
    name: str,
    files: StudyFiles,
    images: list[Path],
    captions: list[str],
    summary: str,
    manifest: dict[str, Any],
) -> str:
    """Return the page's HTML.

    `images` and `captions` are in the order of the outline's figures. `summary` is summary.txt.
    """
    experiment = files.experiment
    outline = outline_of(experiment)
    dataset = manifest["config"]["datasets"][experiment.study.dataset]
    baseline = files.verdict.baseline if files.has_verdict else None
    lines = summary.splitlines()
    encoded_images = [base64.b64encode(image.read_bytes()).decode() for image in images]
    jinja = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    jinja.filters["cell"] = format_cell
    return jinja.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        name=name,
        study=experiment.study,
        is_synthetic=dataset["synthetic"] is not None,
        credit=SOURCES[dataset["source"]].credit if dataset["source"] else None,
        heading=outline.heading,
        before_target=BEFORE_TARGET,
        dates=next((line for line in lines if line.startswith(DATES)), None),
        sentences=[line for line in _findings(files, lines) if not line.startswith(DATES)],
        warnings=[line.removeprefix(WARNING) for line in lines if line.startswith(WARNING)],
        explain=Explainer(glossary(experiment, baseline.label if baseline else None)),
        verdict=_verdict_section(files) if files.has_verdict else None,
        figures=list(zip(outline.all_figures, encoded_images, captions, strict=True)),
        result_tables=_result_tables(files),
        data_tables=_data_tables(files),
        config=yaml.safe_dump(
            _without_unset_keys(manifest["config"]),
            sort_keys=False,
            allow_unicode=True,
            default_flow_style=None,
        ),
        manifest=manifest,
    )


def _findings(files: StudyFiles, summary_lines: list[str]) -> list[str]:
    """Return the sentences, less any that the short verdict and its table make needless."""
    if not files.has_verdict:
        return [line for line in summary_lines if not line.startswith(WARNING)]
    needless = said_before(files.verdict, files.experiment)
    return [sentence for sentence in files.verdict.sentences if sentence not in needless]


def _verdict_section(files: StudyFiles) -> dict[str, Any]:
    """Return what the page shows only for a study with a verdict."""
    experiment = files.experiment
    against, ship = files.verdict.against, experiment.forward_options.ship
    outside_counts = files.verdict.outside.get(against.model, {}) if against else {}
    most_shown = _with_item_labels(files.table_as_text("most_shown")).head(_MOST_SHOWN_ITEMS)
    return {
        "short": files.verdict.short,
        "table": decision.readable(files.verdict, experiment),
        "where_measured": where_measured(experiment),
        "newest_test": newest_test(experiment),
        "for_the_first_seed": for_the_first_seed(experiment),
        "has_ship_key": bool(ship and ship.model),
        "against": against.model if against else reference_of(files.verdict, experiment),
        "against_lost_items": bool(outside_counts.get("hidden_items")),
        "examples": _example_lists(files),
        "most_shown": most_shown.select("label", pl.col("share").cast(float)).rows(),
        "chart": explorer.chart_data(files),
        "plotly": explorer.packed_plotly(),
        "script": _TEMPLATE.with_name("explorer.js").read_text(encoding="utf-8"),
    }


def _example_lists(files: StudyFiles) -> dict[str, dict[str, list[dict[str, Any]]]]:
    """Return the rows of the table `examples`, by user and then by list."""
    examples: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for row in _with_item_labels(files.table_as_text("examples")).iter_rows(named=True):
        lists = examples.setdefault(row["user"], {"recent": [], "old": [], "new": []})
        lists[row["list"]].append(row)
    return examples


def _with_item_labels(table: pl.DataFrame) -> pl.DataFrame:
    """Add the column `label`, with an item's name and ID, or the ID alone if it has no name."""
    return table.with_columns(label=pl.coalesce(pl.format("{} ({})", "name", "item"), "item"))


def _result_tables(files: StudyFiles) -> dict[str, pl.DataFrame]:
    """Return the tables of results, by their captions."""
    experiment = files.experiment
    summary_caption = f"Each model and re-ranker setting {where_measured(experiment)}"
    if best := its_best_history(experiment):
        summary_caption += f", at {best}"
    tuning_caption = f"The grid points that tuning chose {where_measured(experiment, 'validation')}"
    chosen = files.table("tuning").filter("chosen", fold=1)
    chosen = chosen.with_columns(pl.exclude(list(TUNING)).cast(pl.String))  # Text is not rounded.
    return {
        summary_caption: readable_summary(files.table("summary"), experiment),
        tuning_caption: _readable(chosen.drop("fold", "settings", "status", "chosen")),
    }


def _data_tables(files: StudyFiles) -> dict[str, pl.DataFrame]:
    """Return the tables that describe the data, by their captions."""
    tables = {
        "The prepared dataset": readable_dataset(files.table("dataset")),
        "What each step removed": _readable(files.table("preparation")),
    }
    if files.has_table("periods"):
        tables["The predicted periods"] = _readable(files.table("periods"))
    tables["What each history setting holds"] = _readable(files.table("samples"))
    return tables


def _readable(table: pl.DataFrame) -> pl.DataFrame:
    """Return the table with headings, without empty columns, and with its counts unrounded."""
    counts = [name for name in ("length", "usual_rows") if name in table.columns]
    table = table.with_columns(pl.col(counts).cast(pl.String).str.strip_suffix(".0"))
    table = table.select(column.name for column in table if column.is_not_null().any())
    return table.rename(lambda name: _HEADINGS.get(name) or name.replace("_", " ").capitalize())


def _without_unset_keys(config: object) -> object:
    """Return the config less its unset keys. An empty list stays, as `prefer: []` is a choice."""
    if not isinstance(config, dict):
        return config
    return {
        key: _without_unset_keys(value)
        for key, value in config.items()
        if value not in (None, {}, [None])
    }
