"""What refreshing gains on a log whose items live for days, and what its replays cost."""

from pathlib import Path

import polars as pl

from benchmarks import studies, workflow
from benchmarks.common import dataset, table
from driftcal import open_study
from driftcal.cli.config_text import methods

_INTERVALS = ["1d", "6h", "1h"]
_ROLES = {
    "blend": "Plain `blend`",
    "recommended": "The verdict",
    "simple_rule": "Simple rule",
    "baseline": "Baseline",
}


def replays(data: Path) -> str:
    windows = {"size": "1w", "end": "2017-02-26", "lengths": [1, 2, 4], "half_lives": [1, 4]}
    keys = methods(items=3000, has_categories=False, repeat_share=0) | {"test_rows": "all"}
    config = studies.config(
        dataset(data, "deskdrop"),
        protocol="forward",
        windows=windows,
        folds=3,
        refresh={"every": _INTERVALS},
        **keys,
    )
    folder = workflow.fresh("refresh")
    workflow.run(folder, config, "tables", cores=1)

    measured = open_study(folder / "results" / "study").tables["refresh"]
    by_role = measured.pivot("every", index="role", values="mean")
    rows = [
        [
            label,
            *(f"{by_role.filter(role=role)[every].item():.3f}" for every in ("never", *_INTERVALS)),
        ]
        for role, label in _ROLES.items()
    ]
    header = ["Lists", "Never refreshed", *(f"Every {every}" for every in _INTERVALS)]
    jobs = workflow.jobs(folder)
    is_replay = pl.col("stage").is_in(["choose", "replay"])
    replaying, rest = (jobs.filter(kept)["seconds"].sum() for kept in (is_replay, ~is_replay))
    cost = (
        f"The replays took {replaying:.0f} s, and the rest {rest:.0f} s: ×{replaying / rest:.2f}."
    )
    return f"{table(header, rows)}\n\n{cost}"
