"""The Python API: the workflow's steps as functions, which give the workflow's numbers.

Arguments are config keys, and mean what they do there. docs/api.md has examples.
"""

import tempfile
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from driftcal import checking
from driftcal.compute.top_k import NO_ITEM
from driftcal.config import likely_mistakes
from driftcal.config.base import parse
from driftcal.config.datasets import Dataset
from driftcal.config.grids import ModelGrid, RerankerSweep
from driftcal.config.studies import Study
from driftcal.config.windows import Windows
from driftcal.datasets import categories, interactions, synthetic
from driftcal.datasets.ids import positions
from driftcal.datasets.log import Log
from driftcal.datasets.named_sources import locate
from driftcal.datasets.parquet import collect
from driftcal.errors import DriftcalError
from driftcal.evaluation.fitting import Fitter
from driftcal.evaluation.records import named_lists
from driftcal.evaluation.tuning import tune
from driftcal.limits import DEFAULT_MEMORY_GB
from driftcal.models.base import Model
from driftcal.models.registry import MODELS
from driftcal.models.scoring import Scorer
from driftcal.models.validation import Validation
from driftcal.protocols.base import SPLITS, Protocol
from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.histories.window import Window
from driftcal.protocols.holdout import Holdout
from driftcal.protocols.registry import PROTOCOLS
from driftcal.protocols.samples import cutting, public_tables, timeline
from driftcal.protocols.samples.sample import Sample
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.readers import download, notices
from driftcal.readers.values import as_text
from driftcal.rerankers.lists import all_lists
from driftcal.rerankers.variants import rerankings
from driftcal.serving.availability import unavailable
from driftcal.stats.statistics import mean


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
        return pl.concat(public_tables.rows(self.sample, self.data.log.ids, self.data.log.zone))


class _Split:
    def __init__(
        self,
        data: _Data,
        protocol: Protocol,
        history: History,
        samples: dict[str, Sample],
        fold: int = 1,
    ) -> None:
        study, self.protocol = protocol.study, protocol
        self.history, self.data, self.samples, self.fold = history, data, samples, fold
        self.k, seed = study.top_k, study.seeds[0]
        with_ids = {s: SampleWithIds(samples[s], data.log.ids, data.categories) for s in SPLITS}
        validation, self.context = (
            protocol.context(with_ids[s], history, fold, s, seed) for s in SPLITS
        )
        self.validation, self.test = validation.task, self.context.task
        #: On the IDs of `available` and `exclude` that match nothing.
        self.notices: list[str] = []
        if protocol.deployment_tables is not None:
            with notices.collected() as self.notices:
                barred = unavailable(protocol.options, self.context.with_ids)
            self.test.training.unavailable = barred
        self.test.training.across_folds = self.validation.training.across_folds


@dataclass
class _Fitted:
    #: The grid point that validation chose, and its score.
    settings: dict[str, Any]
    score: float | None
    scoring: Model = field(repr=False)
    split: _Split = field(repr=False)

    @property
    def model(self) -> Any:
        return getattr(self.scoring, "own", self.scoring)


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
        elif wanted.checksum:
            download.require_checksum(wanted.path, wanted.checksum)
    with tempfile.TemporaryDirectory() as scratch:
        log = interactions.read(table, settings.zone, Path(scratch))
        log.events = collect(log.events).lazy()
    with notices.collected() as more:
        data = _Data(settings, log, categories.read(tags, log.ids.items) if tags else None)
    _warn(dict.fromkeys([*log.summary["warnings"], *more]))
    return data


def _warn(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, stacklevel=3)


def _require_times(data: _Data) -> None:
    if not data.settings.has_time:
        raise DriftcalError("windows need times: give interactions a time column")


def _study(protocol: str, seed: int, **settings: Any) -> Study:
    """Any whole number is a seed here, since nothing lists or sorts it."""
    study = parse(Study, {"dataset": "data", "protocol": protocol, **settings})
    return study.model_copy(update={"seeds": [seed]})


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
    windows = None
    if size:
        _require_times(data)
        _warn(likely_mistakes.of_size(size, "size"))
        windows = parse(Windows, {"size": size, "lengths": [length], "anchor": anchor, "end": end})
    built = timeline.build(data.log, data.settings.prepare, windows)
    built.rows = pl.concat(timeline.collapsed(built.rows, len(data.log.ids.users))).lazy()
    history = Window(length) if windows else ALL
    return _Window(data, history, cutting.newest(built, data.log.ids, length))


def split(
    window: _Window, protocol: str = "in_window", *, seed: int = 0, top_k: int = 10, **study: Any
) -> _Split:
    """Hold out single rows, as `in_window`, `random` or `leave_last_out` does."""
    kind = PROTOCOLS.load(protocol)
    if not issubclass(kind, Holdout):
        raise DriftcalError(f"protocol: {protocol} holds out no single rows. See forward()")
    given = _study(protocol, seed, top_k=top_k, **study)
    holdout = kind(given, window.data.categories is not None)
    checking.metric_grids(given, holdout.unmet)
    return _Split(window.data, holdout, window.history, dict.fromkeys(SPLITS, window.sample))


def forward(
    data: _Data,
    size: str,
    length: int | None = None,
    *,
    half_life: float | None = None,
    horizon: int = 1,
    repeats: str = "mask",
    anchor: str = "calendar",
    end: Any = None,
    fold: int = 1,
    seed: int = 0,
    top_k: int = 10,
    **study: Any,
) -> _Split:
    """Hold out the future, and train on a window of `length`, with a `half_life`, or on all."""
    if length is not None and half_life is not None:
        raise DriftcalError("give length or half_life, not both")
    _require_times(data)
    _warn(likely_mistakes.of_size(size, "size"))
    kind = {"lengths": [1 if length is None else length]}
    windows = {"size": size, "anchor": anchor, "end": end}
    windows |= kind if half_life is None else {"half_lives": [half_life]}
    if "folds" in study or "seeds" in study:
        raise DriftcalError("a split is one fold with one seed: give fold and seed")
    study |= {
        "windows": windows,
        "folds": fold,
        "horizon": horizon,
        "repeats": repeats,
        "top_k": top_k,
    }
    protocol = checking.resolve(_study("forward", seed, **study), data.settings)
    steps = data.settings.prepare
    built = timeline.build(data.log, steps, protocol.study.windowing, has_cutoff=True)
    built.require(length or 1, "length")
    *_, test, validation = protocol.cut("", built, data.log, steps)
    history = protocol.histories[0] if length or half_life else ALL
    made = _Split(data, protocol, history, {"validation": validation, "test": test}, fold)
    _warn(made.notices)
    return made


def fit(split: _Split, model: str, /, **settings: Any) -> _Fitted:
    """Tune a model on the validation part, where a list is a grid axis, and fit it for the test."""
    grid = checking.model_grid(parse(ModelGrid, {"type": model} | settings), split.protocol.unmet)
    own = MODELS.load(grid.type).history if grid.type in MODELS.built_in else None
    if own and not own.can_be_deployed:
        raise DriftcalError("outside lists need no fit: give them to measure()")
    if own and own != split.history:
        split = _Split(split.data, split.protocol, own, split.samples, split.fold)
    validation = Validation(split.validation, split.k)
    fitter = Fitter(split.validation.training, DEFAULT_MEMORY_GB)
    with threadpool_limits(1):
        tuning = tune(grid.type, grid.points, validation, fitter)
        if tuning.spec is None or tuning.best is None or split.test.is_empty:
            problem = tuning.points[0].problem or "too little data to train, validate and test on"
            raise DriftcalError(f"{model} cannot be fitted: {problem}")
        if split.protocol.refits:
            fitted = tuning.spec.fit(split.test.training)
        else:
            fitted = fitter.fit(tuning.spec, validation).model
    return _Fitted(tuning.best.settings, tuning.best.score, fitted, split)


def recommend(fitted: _Fitted, reranker: str | None = None, /, **options: Any) -> pl.DataFrame:
    """Every user's list, as the columns user, rank and item."""
    split, protocol, sweeps = fitted.split, fitted.split.protocol, {}
    if reranker:
        sweep = parse(RerankerSweep, {"type": reranker} | options | {"models": None})
        sweeps[reranker] = checking.reranker_sweep(reranker, sweep, protocol.study, protocol.unmet)
    settings = rerankings(sweeps)
    if len(settings) > 2 or (options and not reranker):
        raise DriftcalError("give one re-ranker, with one weight and one value of each setting")
    with threadpool_limits(1):
        [lists] = all_lists(Scorer(fitted.scoring, split.test), settings[-1:], split.context)
    return named_lists(lists, split.context.with_ids.sample, split.context.with_ids.ids)


def measure(split: _Split, lists: Any, *, per_user: bool = False) -> Any:
    """The test metrics of lists from any source: their means by name, or a table of users."""
    context, metrics, audience = split.context, split.protocol.metrics, split.test.audience
    users, items = context.metadata.users.alias("user"), context.metadata.items.alias("item")
    chosen = _as_array(lists, users, items, context.depth)
    tested = split.test.tested
    if missing := int((chosen[tested] < 0).all(axis=1).sum()):
        _warn(
            [
                f"No list was given for {missing:,} of the {len(tested):,} users who have "
                "something to find. They are measured with an empty one, whose accuracy is 0."
            ]
        )
    chosen = chosen[audience]
    values = dict(zip(metrics.per_user, metrics.measure(chosen, context), strict=True))
    if per_user:
        return pl.DataFrame({"user": users.gather(audience), **values}).fill_nan(None)
    means = {name: mean(one) for name, one in values.items()}
    return means | metrics.measure_all(chosen, len(items))


def _as_array(lists: Any, users: pl.Series, items: pl.Series, k: int) -> np.ndarray:
    try:
        frame = pl.DataFrame(lists)
    except (TypeError, ValueError):
        raise DriftcalError("lists must be a polars or pandas frame") from None
    if frame.is_empty():
        return np.full((len(users), k), NO_ITEM, np.int32)
    if not {"user", "rank", "item"} <= set(frame.columns):
        raise DriftcalError(f"lists need the columns user, rank and item, not {frame.columns}")
    ranks = frame["rank"].cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
    if len(wrong := frame["rank"].filter((ranks % 1 != 0).fill_null(True))):
        raise DriftcalError(f"ranks must be whole numbers, not {wrong[0]!r}")
    rows = frame.with_columns(ranks).filter(pl.col("rank") <= k)
    is_repeated = any(rows.select("user", name).is_duplicated().any() for name in ("rank", "item"))
    if is_repeated or (rows["rank"] < 1).any():
        raise DriftcalError("ranks start at 1, and no user's list may repeat a rank or an item")
    places = []
    for known in (users, items):
        given = as_text(rows[known.name], "lists")
        place = positions(given, known)
        if place.has_nulls():
            raise DriftcalError(
                f"the {known.name} '{given.filter(place.is_null())[0]}' is not in the split"
            )
        places.append(place.to_numpy())
    chosen = np.full((len(users), k), NO_ITEM, np.int32)
    chosen[places[0], rows["rank"].cast(pl.Int64).to_numpy() - 1] = places[1]
    return chosen
