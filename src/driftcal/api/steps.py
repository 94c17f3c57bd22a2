"""Fitting a model, making its lists and measuring them, in a notebook."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from driftcal import checking
from driftcal.api.classes import named_method
from driftcal.api.splits import Split
from driftcal.compute.threads import one_blas_thread
from driftcal.compute.top_k import NO_ITEM
from driftcal.config.base import parse
from driftcal.config.grids import ModelGrid, RerankerGrid
from driftcal.datasets.ids import positions
from driftcal.errors import DriftcalError, TooLittleDataError
from driftcal.evaluation.experiment import MODELS_AND_LISTS, Experiment
from driftcal.evaluation.fitting import ModelSpec
from driftcal.evaluation.records import named_lists
from driftcal.evaluation.trial import Trial
from driftcal.evaluation.tuning import Point
from driftcal.models.base import Model
from driftcal.models.registry import MODELS
from driftcal.models.scoring import Scorer
from driftcal.protocols.tasks.context import Context
from driftcal.readers.data_warnings import warn
from driftcal.readers.frames import is_frame, to_polars
from driftcal.readers.values import as_text
from driftcal.rerankers.lists import all_lists
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.rerankings import rerankings
from driftcal.stats.series import mean


@dataclass
class Fitted:
    """A model that is tuned, and fitted for a split's test."""

    #: The grid point that validation chose, and its score.
    settings: dict[str, Any]
    score: float | None
    #: The model as driftcal calls it. Here, a user's plain class is inside its adapter.
    scoring: Model = field(repr=False)
    experiment: Experiment = field(repr=False)
    #: The context of the test that it was fitted for.
    context: Context = field(repr=False)

    @property
    def model(self) -> Any:
        """The fitted object, which is of the class that `fit` was given."""
        return self.scoring.unwrapped


def fit(split: Split, model: str | type, /, **settings: Any) -> Fitted:
    """Tune a model on the validation part, where a list is a grid axis, and fit it for the test."""
    kind = MODELS.name_of(model)
    trial = trial_of(split, parse(ModelGrid, {"type": kind} | settings))
    with one_blas_thread():
        best, spec = tuned(trial, split.fold)
        try:
            fitted, context = trial.fit(spec, split.fold, "test", split.seed)
        except TooLittleDataError as error:
            raise DriftcalError(f"{kind} cannot be fitted: {error}") from None
    return Fitted(best.settings, best.score, fitted, trial.experiment, context)


def tuned(trial: Trial, fold: int) -> tuple[Point, ModelSpec]:
    """Return the grid point that validation chooses, or raise an error if none can be fitted."""
    tuning = trial.tune(fold)
    if tuning.spec is None or tuning.best is None:
        problem = tuning.points[0].problem or "too little data to train, validate and test on"
        kind = trial.experiment.models[trial.model].type
        raise DriftcalError(f"{kind} cannot be fitted: {problem}")
    return tuning.best, tuning.spec


def trial_of(split: Split, grid: ModelGrid) -> Trial:
    """Return the trial that the workflow would run for a study with that one model."""
    grid = grid.with_reserved_keys(MODELS_AND_LISTS.takes, split.seed)
    grid = checking.model_grid(grid, checking.unmet_needs(split.experiment, split.data.settings))
    if grid.is_outside_lists:
        raise DriftcalError("outside lists need no fit: give them to measure()")
    label = "model"
    study = split.experiment.study.model_copy(update={"models": {label: grid}})
    experiment = Experiment(study, split.experiment.has_categories)
    return Trial(
        experiment=experiment,
        model=label,
        history=experiment.learned_history(label) or split.history,
        load_sample=split.samples.__getitem__,
        ids=split.data.log.ids,
        categories=split.data.categories,
        unavailable=split.unavailable,
    )


def recommend(
    fitted: Fitted, reranker: str | type | None = None, /, **options: Any
) -> pl.DataFrame:
    """Return every user's list, as the columns user, rank and item."""
    study, unmet = fitted.experiment.study, fitted.experiment.protocol.unmet
    grids = {}
    if reranker:
        given = named_method({"type": reranker} | options, RERANKERS)
        grid = parse(RerankerGrid, given | {"models": None})
        grid = grid.with_reserved_keys(RERANKERS.takes, study.seeds[0])
        grids[grid.type] = checking.reranker_grid(grid.type, grid, study, unmet)
    plain, *reranked = rerankings(grids)
    if len(reranked) > 1 or (options and not reranker):
        raise DriftcalError("give one re-ranker, with one weight and one value of each setting")
    context = fitted.context
    with one_blas_thread():
        [lists] = all_lists(Scorer(fitted.scoring, context.task), reranked or [plain], context)
    return named_lists(lists, context.with_ids.sample, context.with_ids.ids)


def measure(split: Split, lists: Any, *, per_user: bool = False) -> Any:
    """Return the test metrics of lists from any source: means by name, or a table of users."""
    context, metrics, task = split.context, split.experiment.metrics, split.test
    users, items = context.metadata.users.alias("user"), context.metadata.items.alias("item")
    all_users_lists = _as_array(lists, users, items, context.depth)
    tested_lists = all_users_lists[task.users_with_relevant]
    without_list = int((tested_lists == NO_ITEM).all(axis=1).sum())
    if without_list:
        warning = (
            f"No list was given for {without_list:,} of the {len(tested_lists):,} users who have "
            "something to find. They are measured with an empty one, whose accuracy is 0."
        )
        warn([warning])
    evaluated = all_users_lists[task.audience]
    by_metric = dict(zip(metrics.per_user, metrics.measure(evaluated, context), strict=True))
    if per_user:
        return pl.DataFrame({"user": users.gather(task.audience), **by_metric}).fill_nan(None)
    means = {name: mean(values) for name, values in by_metric.items()}
    return means | metrics.measure_overall(evaluated, len(items))


def _as_array(lists: Any, users: pl.Series, items: pl.Series, k: int) -> np.ndarray:
    """Return a frame of user, rank and item as a row of k item positions for each user."""
    if not is_frame(lists):
        with suppress(TypeError, ValueError):
            lists = pl.DataFrame(lists)  # A dict of columns will do too, or a list of rows.
    frame = to_polars(lists, "lists")
    array = np.full((len(users), k), NO_ITEM, np.int32)
    if not frame.is_empty():
        rows = _top_rows(frame, k)
        user, item = _positions(rows["user"], users), _positions(rows["item"], items)
        array[user, rows["rank"].cast(pl.Int64).to_numpy() - 1] = item
    return array


def _top_rows(frame: pl.DataFrame, k: int) -> pl.DataFrame:
    """Check the ranks, and return the rows with a rank up to k."""
    if not {"user", "rank", "item"} <= set(frame.columns):
        raise DriftcalError(f"lists need the columns user, rank and item, not {frame.columns}")
    ranks = frame["rank"].cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
    not_whole = frame["rank"].filter((ranks % 1 != 0).fill_null(True))
    if len(not_whole):
        raise DriftcalError(f"ranks must be whole numbers, not {not_whole[0]!r}")
    rows = frame.with_columns(ranks).filter(pl.col("rank") <= k)
    has_repeats = any(rows.select("user", name).is_duplicated().any() for name in ("rank", "item"))
    if has_repeats or (rows["rank"] < 1).any():
        raise DriftcalError("ranks start at 1, and no user's list may repeat a rank or an item")
    return rows


def _positions(column: pl.Series, known: pl.Series) -> np.ndarray:
    """Return the position of each ID of the column among the `known` ones."""
    given = as_text(column, "lists")
    found = positions(given, known)
    if found.has_nulls():
        unknown = given.filter(found.is_null())[0]
        raise DriftcalError(f"the {known.name} '{unknown}' is not in the split")
    return found.to_numpy()
