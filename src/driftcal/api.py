"""The Python API: the workflow's steps as functions, which give the workflow's numbers.

Arguments are config keys, and mean what they do there. docs/api.md has examples.
"""

import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from driftcal.analysis.statistics import mean
from driftcal.compute.top_k import NO_ITEM
from driftcal.config.base import parse
from driftcal.config.datasets import Dataset
from driftcal.config.grids import ModelGrid, RerankerSweep, points
from driftcal.config.windows import Windows
from driftcal.data import categories, cutting, download, interactions, synthetic, timeline
from driftcal.data.locate import locate
from driftcal.data.log import Log
from driftcal.data.parquet import collect
from driftcal.data.sample import Sample
from driftcal.errors import DriftcalError as DriftcalError
from driftcal.experiment.records import named_lists
from driftcal.experiment.splits import named_rows
from driftcal.experiment.tuning import tune
from driftcal.install import snakefile as snakefile
from driftcal.limits import MAX_TOP_K
from driftcal.metrics.calibration import Calibration
from driftcal.metrics.registry import Judge, over_lists
from driftcal.metrics.validation import Validation
from driftcal.protocols.task import History, Task
from driftcal.protocols.training import Training as Training
from driftcal.protocols.trial import SPLITS, Trial
from driftcal.rerankers.apply import all_lists, variants
from driftcal.rerankers.base import Context
from driftcal.scoring import Scorer


@dataclass(repr=False)
class _Data:
    settings: Dataset
    log: Log
    categories: csr_array | None


@dataclass(repr=False)
class _Window:
    data: _Data
    history: History
    sample: Sample

    @property
    def table(self) -> pl.DataFrame:
        return pl.concat(named_rows(self.sample, self.data.log.ids, self.data.log.zone))


@dataclass(repr=False)
class _Split:
    data: _Data
    trial: Trial
    samples: dict[str, Sample]
    seed: int
    k: int

    def __post_init__(self) -> None:
        _require_count("top_k", self.k, MAX_TOP_K)
        self.validation, self.test = (
            self.trial.task(self.samples[s], s, self.seed) for s in SPLITS
        )

    @cached_property
    def judge(self) -> Judge:
        return Judge(
            self.test, self.samples["test"].item_codes, self.data.categories, Calibration()
        )


@dataclass
class _Fitted:
    #: The grid point that validation chose, and its score.
    settings: dict[str, Any]
    score: float | None
    model: Any = field(repr=False)
    split: _Split = field(repr=False)


def _require_count(name: str, value: int, most: int) -> None:
    if not (isinstance(value, int | np.integer) and 1 <= value <= most):
        raise DriftcalError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")


def load(**dataset: Any) -> _Data:
    """Read a dataset, given by the keys of one entry under `datasets`."""
    settings = parse(
        Dataset, dataset | ({"path": str(dataset["path"])} if "path" in dataset else {})
    )
    if settings.synthetic:
        log = synthetic.generate(settings.synthetic, settings.zone)
        return _Data(settings, log, synthetic.item_categories(settings.synthetic))
    table, tags, downloads = locate(settings)
    assert table is not None
    for wanted in downloads.values():
        if not Path(wanted.path).exists():
            download.fetch(wanted)
    with tempfile.TemporaryDirectory() as scratch:
        log = interactions.read(table, settings.zone, Path(scratch))
        log.events = collect(log.events).lazy()
    return _Data(settings, log, categories.read(tags, log.ids.items) if tags else None)


def _windows(data: _Data, **given: Any) -> Windows:
    if not data.settings.has_time:
        raise DriftcalError("windows need times: give interactions a time column")
    return parse(Windows, given)


def cut(
    data: _Data,
    size: str | None = None,
    length: int | None = None,
    *,
    anchor: str = "calendar",
    end: Any = None,
) -> _Window:
    """The newest `length` windows of `size` or, with neither, the whole prepared log."""
    if (size is None) != (length is None):
        raise DriftcalError("give both size and length, or neither")
    windows = _windows(data, size=size, lengths=[length], anchor=anchor, end=end) if size else None
    built = timeline.build(data.log, data.settings.prepare, windows)
    built.rows = pl.concat(timeline.collapsed(built.rows, len(data.log.ids.users))).lazy()
    history = History("window", length) if windows else History()
    return _Window(data, history, cutting.newest(built, data.log.ids, length))


def split(
    window: _Window, protocol: str = "in_window", *, seed: int = 0, top_k: int = 10
) -> _Split:
    """Hold out random rows, as the protocol `in_window` or `random` does."""
    if protocol not in ("in_window", "random"):
        raise DriftcalError(
            f"protocol is in_window or random, not '{protocol}'. See also forward()"
        )
    samples = dict.fromkeys(SPLITS, window.sample)
    return _Split(window.data, Trial(protocol, window.history.name), samples, seed, top_k)


def forward(
    data: _Data,
    size: str,
    length: int | None = None,
    *,
    half_life: float | None = None,
    horizon: int = 1,
    repeats: str = "mask",
    end: Any = None,
    seed: int = 0,
    top_k: int = 10,
) -> _Split:
    """Hold out the future, and train on a window of `length`, with a `half_life`, or on all."""
    if length is not None and half_life is not None:
        raise DriftcalError("give length or half_life, not both")
    if repeats not in ("mask", "allow"):
        raise DriftcalError(f"repeats is mask or allow, not '{repeats}'")
    _require_count("horizon", horizon, 10**6)
    lengths, half_lives = [1 if length is None else length], [1 if half_life is None else half_life]
    windows = _windows(data, size=size, end=end, lengths=lengths, half_lives=half_lives)
    steps = data.settings.prepare
    built = timeline.build(data.log, steps, windows, forward=True)
    built.require(length or 1, "length")
    samples = {
        name: cutting.before(built, data.log, steps, period * horizon + 1, (period + 1) * horizon)[
            0
        ]
        for name, period in zip(SPLITS, (1, 0), strict=True)
    }
    history = (
        History("window", length) if length else History("decay" if half_life else "all", half_life)
    )
    return _Split(data, Trial("forward", history.name, repeats=repeats), samples, seed, top_k)


def fit(split: _Split, model: str, /, **settings: Any) -> _Fitted:
    """Tune a model on the validation part, where a list is a grid axis, and fit it for the test."""
    grid = ModelGrid.of(model, settings)
    validation = Validation(split.validation, split.k)
    with threadpool_limits(1):
        tuning = tune(grid.type, points(grid.grid), validation)
        if tuning.recipe is None or tuning.best is None or split.test.is_empty:
            raise DriftcalError("too little data to train, validate and test on")
        validate = validation if split.trial.protocol == "in_window" else None
        fitted = tuning.recipe.fit(split.test.training, validate)
    return _Fitted(tuning.best.settings, tuning.best.score, fitted, split)


def recommend(fitted: _Fitted, reranker: str | None = None, /, **options: Any) -> pl.DataFrame:
    """Every user's list, as the columns user, rank and item."""
    split, sweeps = fitted.split, {}
    if reranker:
        sweep = RerankerSweep.of(reranker, options)
        sweeps[reranker] = {"type": sweep.type, "options": sweep.options}
        _require_usable(sweep, split.test, split)
    if len(variants(sweeps)) > 2 or (options and not reranker):
        raise DriftcalError("give one re-ranker, with one weight and one profile")
    context = Context(split.test, split.k, split.judge.categories, split.judge.settings)
    with threadpool_limits(1):
        lists = all_lists(Scorer(fitted.model, split.test), sweeps, context)[-1]
    return named_lists(lists, split.samples["test"], split.data.log.ids)


def _require_usable(sweep: RerankerSweep, task: Task, split: _Split) -> None:
    if task.recent is None and (
        sweep.type == "trending" or "all" in sweep.options.get("profile", [])
    ):
        raise DriftcalError("trending and profile='all' need a split from forward()")
    if sweep.type == "calibrated" and split.data.categories is None:
        raise DriftcalError("the calibrated re-ranker needs a dataset with categories")
    if sweep.options.get("candidates", split.k) < split.k:
        raise DriftcalError("candidates must be at least top_k")


def measure(split: _Split, lists: pl.DataFrame, *, per_user: bool = False) -> Any:
    """The test metrics of lists from any source: their means by name, or a table of users."""
    sample, ids, audience = split.samples["test"], split.data.log.ids, split.test.audience
    users, items = ids.users.gather(sample.user_codes), ids.items.gather(sample.item_codes)
    chosen = _as_array(lists, users, items, split.k)[audience]
    values = split.judge(chosen)
    if per_user:
        return pl.DataFrame({"user": users.gather(audience), **values}).fill_nan(None)
    return {name: mean(one) for name, one in values.items()} | over_lists(chosen, len(items))


def _as_array(lists: pl.DataFrame, users: pl.Series, items: pl.Series, k: int) -> np.ndarray:
    if not {"user", "rank", "item"} <= set(lists.columns):
        raise DriftcalError(f"lists need the columns user, rank and item, not {lists.columns}")
    rows = lists.filter(pl.col("rank") <= k)
    is_repeated = any(rows.select("user", name).is_duplicated().any() for name in ("rank", "item"))
    if is_repeated or (rows["rank"] < 1).any():
        raise DriftcalError("ranks start at 1, and no user's list may repeat a rank or an item")
    places = []
    for known in (users, items):
        given = rows[known.name].cast(pl.String)
        place = given.replace_strict(known, range(len(known)), default=None, return_dtype=pl.Int64)
        if place.has_nulls():
            raise DriftcalError(
                f"the {known.name} '{given.filter(place.is_null())[0]}' is not in the split"
            )
        places.append(place.to_numpy())
    chosen = np.full((len(users), k), NO_ITEM, np.int32)
    chosen[places[0], rows["rank"].cast(pl.Int64).to_numpy() - 1] = places[1]
    return chosen
