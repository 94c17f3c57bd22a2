"""A study's report: one HTML file that needs nothing else.

Snakemake's own report cannot open with a verdict that is known only at run time, and it is a
second command over the whole run, not an output of one study.
"""

import base64
import re
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
import yaml

from driftcal.config.sources import SOURCES
from driftcal.reporting.figures import caption_phrases as phrases
from driftcal.reporting.outline import outline_of
from driftcal.reporting.report import explorer
from driftcal.reporting.report.terms import Explainer, glossary
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.tables import decision
from driftcal.reporting.tables.export import cell, read_text_csv, readable_dataset, readable_summary
from driftcal.reporting.tables.result_tables import TUNING
from driftcal.reporting.wording import INDENT, WARNING

PAGE = Path(__file__).with_name("report.html")
# The figures give lengths in calendar units, so a bare "Length" would be read as days or weeks.
_HEADERS = {"length": "Length (windows)"}


def render(
    name: str,
    files: StudyFiles,
    images: list[Path],
    captions: list[str],
    findings: str,
    manifest: dict[str, Any],
) -> str:
    """`images` and `captions` follow the protocol's figures."""
    experiment, study, table = files.experiment, files.experiment.study, files.table
    dataset = manifest["config"]["datasets"][study.dataset]
    at = f", at {best}" if (best := phrases.best_history(experiment)) else ""
    has_verdict = files.path("verdict.json") is not None
    baseline = files.verdict.baseline if has_verdict else None
    tuned = table("tuning").filter("chosen", fold=1)
    tuned = tuned.with_columns(pl.exclude(list(TUNING)).cast(pl.String))  # Settings stay unrounded.
    results = {
        f"Each model and re-ranker setting {phrases.measured(experiment)}{at}": readable_summary(
            table("summary"), experiment
        ),
        f"The grid points that tuning chose {phrases.measured(experiment, 'validation')}": _plain(
            tuned.drop("fold", "settings", "status", "chosen")
        ),
    }
    data = {
        "The prepared dataset": readable_dataset(table("dataset")),
        "What each step removed": _plain(table("preparation")),
        **(
            {"The predicted periods": _plain(table("periods"))} if files.path("periods.csv") else {}
        ),
        "What each history setting holds": _plain(table("samples")),
    }
    figures = [
        (base64.b64encode(image.read_bytes()).decode(), figure, caption)
        for image, figure, caption in zip(
            images, outline_of(experiment).all_figures, captions, strict=True
        )
    ]
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    pages.filters["cell"] = cell
    return pages.from_string(PAGE.read_text(encoding="utf-8")).render(
        name=name,
        study=study,
        is_synthetic=dataset["synthetic"] is not None,
        credit=dataset["source"] and SOURCES[dataset["source"]].credit,
        heading=outline_of(experiment).heading,
        sentences=[
            line for line in findings.splitlines() if not line.startswith((WARNING, INDENT))
        ],
        warnings=re.findall(f"^{WARNING}(.*)", findings, re.MULTILINE),
        explain=Explainer(glossary(experiment, baseline.label if baseline else None)),
        decided=_decided(files) if has_verdict else None,
        figures=figures,
        results=results,
        data=data,
        config=yaml.safe_dump(
            _given(manifest["config"]), sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        manifest=manifest,
    )


def _decided(files: StudyFiles) -> dict[str, Any]:
    """What only a study with a verdict shows."""

    def named(stem: str) -> pl.DataFrame:
        table = read_text_csv(files.path(f"{stem}.csv"))
        return table.with_columns(shown=pl.coalesce(pl.format("{} ({})", "name", "item"), "item"))

    examples: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for place in named("examples").iter_rows(named=True):
        lists = examples.setdefault(place["user"], {"recent": [], "old": [], "new": []})
        lists[place["list"]].append(place)
    experiment, against = files.experiment, files.verdict.against
    outside = files.verdict.outside.get(against.model, {}) if against else {}
    return {
        "table": decision.readable(files.table("decision"), experiment.metrics),
        "measured": phrases.measured(experiment),
        "first_seed": phrases.first_seed(experiment),
        "has_ship": experiment.forward_options.ship is not None,
        "old_lost_items": bool(outside.get("hidden_items")),
        "old": against.model if against else "the baseline",
        "examples": examples,
        "most_shown": named("most_shown")
        .head(10)
        .select("shown", pl.col("share").cast(float))
        .rows(),
        "chart": explorer.chart(files),
        "library": explorer.library(),
        "script": PAGE.with_name("explorer.js").read_text(encoding="utf-8"),
    }


def _plain(table: pl.DataFrame) -> pl.DataFrame:
    """Without empty columns, and with numbers that are counts or settings left unrounded."""
    exact = (
        pl.col(set(table.columns) & {"length", "usual_rows"}).cast(pl.String).str.strip_suffix(".0")
    )
    kept = [column.name for column in table if column.null_count() < len(table)]
    return (
        table.with_columns(exact)
        .select(kept)
        .rename(lambda name: _HEADERS.get(name) or name.replace("_", " ").capitalize())
    )


def _given(value: Any) -> Any:
    """The config less its unset keys. An empty list stays, since `prefer: []` is a choice."""
    if isinstance(value, dict):
        return {key: _given(one) for key, one in value.items() if one not in (None, {}, [None])}
    return value
