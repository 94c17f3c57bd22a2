"""Test lists as TREC runs, and what they should find as qrels."""

from pathlib import Path

import numpy as np
import polars as pl

from driftcal.datasets import storage
from driftcal.datasets.log import Ids
from driftcal.datasets.trec_escapes import escaped
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.trec_names import TrecRun, trec_runs
from driftcal.files import write_text
from driftcal.protocols.samples.sample import SampleLoader


def write(
    experiment: Experiment,
    files: dict[str, Path],
    saved_lists: list[Path],
    load_sample: SampleLoader,
    ids: Ids,
) -> None:
    """Write every file. `files` has the path for each of `trec_names`."""
    user_id, item_id = escaped(pl.col("user")), escaped(pl.col("item"))
    lists_files = {path.parts[-3:]: path for path in saved_lists}
    tested_users: dict[str, pl.Series] = {}
    for run in trec_runs(experiment):
        if run.qrels_file not in tested_users:
            relevant = _relevant_pairs(experiment, run, load_sample, ids)
            _write_lines(files[run.qrels_file], relevant, pl.format("{} 0 {} 1", user_id, item_id))
            tested_users[run.qrels_file] = relevant["user"].unique()
        lists_file = lists_files[run.model, run.history.name, f"fold-{run.fold}.parquet"]
        rows = _with_empty_places(_test_lists(lists_file, run), tested_users[run.qrels_file])
        item = item_id.fill_null(pl.format("%none-{}", "rank"))
        # trec_eval orders by score alone, and a re-ranked list does not follow the model's scores.
        score = experiment.study.depth + 1 - pl.col("rank")
        line = pl.format("{} Q0 {} {} {} {}", user_id, item, "rank", score, pl.lit(run.tag))
        _write_lines(files[run.file], rows, line)


def _relevant_pairs(
    experiment: Experiment, run: TrecRun, load_sample: SampleLoader, ids: Ids
) -> pl.DataFrame:
    protocol = experiment.protocol
    sample = load_sample(protocol.sample_name(run.history, run.fold, "test"))
    task = protocol.task(sample, run.history, run.fold, "test", run.seed)
    user, item = task.relevant.nonzero()
    users = ids.users.gather(sample.user_codes[user])
    items = ids.items.gather(np.append(sample.item_codes, task.new_item_codes)[item])
    return pl.DataFrame([users, items])


def _test_lists(path: Path, run: TrecRun) -> pl.DataFrame:
    is_setting = [
        pl.col(key).eq_missing(value) for key, value in run.reranker_key._asdict().items()
    ]
    lists = storage.scan(path).filter(*is_setting, split="test")
    is_seed = pl.col("seed") == run.seed
    if run.has_cutoff:  # A model that seeds cannot change is then saved for the first seed only.
        is_seed |= pl.col("seed").n_unique() == 1
    return lists.filter(is_seed).select("user", "rank", "item").collect()


def _with_empty_places(lists: pl.DataFrame, users: pl.Series) -> pl.DataFrame:
    """Return the users' lists. A gap or an empty list gets a row with no item, as a miss."""
    last_ranks = lists.group_by("user").agg(pl.max("rank"))
    by_user = users.sort().to_frame().join(last_ranks, on="user", how="left", maintain_order="left")
    ranks = pl.int_ranges(1, pl.col("rank").fill_null(1) + 1, dtype=pl.Int32)
    places = by_user.with_columns(rank=ranks).explode("rank")
    return places.join(lists, on=["user", "rank"], how="left", maintain_order="left")


def _write_lines(path: Path, rows: pl.DataFrame, line: pl.Expr) -> None:
    text = rows.select((line + "\n").str.join()).item() if len(rows) else ""
    write_text(path, text)
