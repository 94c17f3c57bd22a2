"""Predicting purchases among other events: on a whole shop, and on shops with few buyers."""

from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import studies, workflow
from benchmarks.common import OUT, dataset, table
from driftcal import open_study
from driftcal.cli.config_text import methods

#: The users are also dealt out to so many small shops.
SMALL_SHOPS = 3


def _config(log: dict[str, Any], **more: Any) -> dict[str, Any]:
    windows = {"size": "1w", "end": "2013-08-11", "lengths": [1, 2, 4], "half_lives": [1, 4]}
    keys = methods(items=10_000, has_categories=False, repeat_share=1, has_target=True)
    keys |= {"target": ["purchase"], "test_rows": "all", "folds": 3} | more
    return studies.config(log, protocol="forward", windows=windows, **keys)


def _row(name: str, config: dict[str, Any]) -> list[str]:
    folder = workflow.fresh("events")
    workflow.run(folder, config, "tables")
    study = open_study(folder / "results" / "study")
    tested = study.tables["folds"].filter(
        split="test", segment="all", metric="ndcg", reranker="none"
    )
    blend = tested.filter(model="blend")
    over_folds = study.verdict["over_folds"]
    values = (
        over_folds["simple_rule"]["ndcg"],
        blend["mean"].mean(),
        over_folds["recommended"]["ndcg"],
    )
    return [name, f"{blend['users'].mean():.0f}", *(f"{value:.3f}" for value in values)]


def purchases(data: Path) -> str:
    log = dataset(data, "tmall-brands")
    log["interactions"]["event"] = "event"
    rows = [_row("All", _config(log))]
    all_rows = pl.read_parquet(log["interactions"]["path"])
    for number in range(SMALL_SHOPS):
        path = OUT / "small-shop.parquet"
        all_rows.filter(pl.col("user").rank("dense") % SMALL_SHOPS == number).write_parquet(path)
        small = {"interactions": log["interactions"] | {"path": str(path)}}
        rows.append(_row(f"Third {number + 1}", _config(small, min_users=20)))
    return table(["Users", "Buyers a week", "Simple rule", "Plain `blend`", "The verdict"], rows)
