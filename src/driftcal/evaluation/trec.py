"""Test lists as TREC runs, and what they should find as qrels."""

from pathlib import Path

import polars as pl

from driftcal.datasets.log import Ids
from driftcal.datasets.trec import escaped
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.trec_names import runs, tests
from driftcal.files import write_text
from driftcal.protocols.samples.sample import SampleLoader


def write(
    experiment: Experiment,
    files: dict[str, Path],
    saved_lists: list[Path],
    samples: SampleLoader,
    ids: Ids,
) -> None:
    """`files` has the path for each of `trec_names`."""
    user_id, item_id = escaped(pl.col("user")), escaped(pl.col("item"))
    tested, lists_of = {}, {path.parts[-3:]: path for path in saved_lists}
    for name, (history, fold, seed) in tests(experiment).items():
        sample = samples(experiment.protocol.sample_name(history, fold, "test"))
        user, item = experiment.protocol.task(
            sample, history, fold, "test", seed
        ).relevant.nonzero()
        pairs = pl.DataFrame(
            [ids.users.gather(sample.user_codes[user]), ids.items.gather(sample.item_codes[item])]
        )
        _write(files[name], pairs, pl.format("{} 0 {} 1", user_id, item_id))
        tested[Path(name).parent] = pairs["user"].unique()
    for run in runs(experiment):
        name, (history, fold, seed) = run.name(experiment), run.test
        saved = pl.scan_parquet(
            lists_of[run.model, history.name, f"fold-{fold}.parquet"], glob=False
        )
        # After a cut-off, a model that seeds cannot change is saved for the first seed only.
        is_once = pl.lit(experiment.protocol.has_cutoff) & (pl.col("seed").n_unique() == 1)
        same = (pl.col(key).eq_missing(value) for key, value in run.variant._asdict().items())
        lists = saved.filter(*same, split="test").filter(is_once | (pl.col("seed") == seed))
        rows = _places(lists.select("user", "rank", "item").collect(), tested[Path(name).parent])
        # trec_eval orders by score alone, and a re-ranked list does not follow the model's.
        score, tag = experiment.study.depth + 1 - pl.col("rank"), pl.lit(Path(name).stem)
        item = item_id.fill_null(pl.format("%none-{}", "rank"))
        _write(
            files[name],
            rows,
            pl.format("{} Q0 {} {} {} {}", user_id, item, "rank", score, tag),
        )


def _places(lists: pl.DataFrame, users: pl.Series) -> pl.DataFrame:
    """An empty list and a gap in a list get a row with no item, so that they count as misses."""
    lengths = (
        users.sort()
        .to_frame()
        .join(lists.group_by("user").agg(pl.max("rank")), "user", "left", maintain_order="left")
    )
    ranks = pl.int_ranges(1, pl.col("rank").fill_null(1) + 1, dtype=pl.Int32)
    places = lengths.with_columns(rank=ranks).explode("rank")
    return places.join(lists, ["user", "rank"], "left", maintain_order="left")


def _write(path: Path, rows: pl.DataFrame, line: pl.Expr) -> None:
    write_text(path, rows.select((line + "\n").str.join()).item() if len(rows) else "")
