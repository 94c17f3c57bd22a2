"""The setting that makes the lists to deploy: the one under `ship`, or else the recommended one."""

from statistics import fmean
from typing import TYPE_CHECKING, Any

from driftcal.config.base import parse
from driftcal.config.grids import RerankerGrid, ReservedKeys
from driftcal.config.refresh import NEVER
from driftcal.config.verdict import Ship
from driftcal.errors import DriftcalError, suggest
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.protocols.histories.base import History
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.rerankings import Reranking, rerankings

# Checking a config imports this module, so what only a finished study needs is not loaded.
if TYPE_CHECKING:
    import polars as pl

    from driftcal.evaluation.trial_result import TrialResultFile
    from driftcal.verdict.result import Verdict


def chosen_setting(
    study_name: str,
    experiment: Experiment,
    verdict: "Verdict",
    trial_results: "dict[tuple[str, str, int], TrialResultFile]",
) -> tuple[str, TunedSetting]:
    """Return the label of the model to deploy, and its setting as the newest fold tuned it."""
    ship = experiment.forward_options.ship
    if ship and ship.model:
        model, history, reranking = setting_under_ship(experiment)
    elif recommended := verdict.recommended:
        model = recommended.model
        history = experiment.history(recommended.history, recommended.length)
        reranking = experiment.reranking(model, recommended.reranker_key)
    else:
        raise DriftcalError(
            f"the study {study_name} recommends no setting: its summary.txt says why. To "
            "ship one all the same, name it under ship"
        )
    spec = trial_results[model, history.name, 1].tuning().spec
    if spec is None:
        raise DriftcalError(f"ship: {model} had too little data to be tuned at {history.name}")
    return model, TunedSetting(history, spec, reranking)


def shipped_interval(experiment: Experiment, verdict: "Verdict") -> str:
    """Return how often the shipped lists are to be refreshed: as `ship` says, or as advised."""
    ship = experiment.forward_options.ship
    if ship and ship.refresh:
        return ship.refresh
    return verdict.refreshing.every if verdict.refreshing else NEVER


def expected_ndcg(
    folds: "pl.DataFrame", model: str, setting: TunedSetting, experiment: Experiment
) -> float | None:
    """Return the mean of a setting's test NDCG over the rows of folds.csv, if it has any."""
    reranking = _as_tested(setting.reranking, experiment.rerankings(model))
    if reranking is None:
        return None
    cells = {"model": model, **setting.history.columns, **reranking.reranker_key._asdict()}
    tested = folds.filter(split="test", segment="all", metric="ndcg").drop_nulls("mean")
    values = [
        row["mean"]
        for row in tested.iter_rows(named=True)
        if all(row[column] == value for column, value in cells.items())
    ]
    return fmean(values) if values else None


def _as_tested(shipped: Reranking, tested: list[Reranking]) -> Reranking | None:
    """Return the study's re-ranking with the same options. Under `ship`, its key is another."""
    for reranking in tested:
        if (reranking.label, reranking.settings) == (shipped.label, shipped.settings):
            return reranking
    return None


def setting_under_ship(experiment: Experiment) -> tuple[str, History, Reranking]:
    """Return the model, history and re-ranker setting that `ship` names, or raise an error."""
    ship = experiment.forward_options.ship
    assert ship is not None and ship.model is not None
    return ship.model, _history(ship.model, ship.history, experiment), _reranking(ship, experiment)


def _history(model: str, name: str | None, experiment: Experiment) -> History:
    """Return the named history. A model that has only one needs no name for it."""
    if model not in experiment.models:
        hint = suggest(model, experiment.models)
        raise DriftcalError(f"ship.model: '{model}' cannot be fitted. {hint}")
    histories = {history.name: history for history in experiment.histories_of(model)}
    if name in histories:
        return histories[name]
    if not name and len(histories) == 1:
        return next(iter(histories.values()))
    raise DriftcalError(f"ship.history: give one of {', '.join(histories)}")


def _reranking(ship: Ship, experiment: Experiment) -> Reranking:
    """Return the study's re-ranker of that name, with the other keys of `ship` as settings."""
    overrides: dict[str, Any] = dict(ship.model_extra or {})
    if ship.reranker == "none" and not overrides:
        [plain] = rerankings({})
        return plain
    grids = experiment.study.rerankers
    if ship.reranker not in grids:
        hint = suggest(ship.reranker, grids)
        raise DriftcalError(f"ship.reranker: no re-ranker '{ship.reranker}'. {hint}")
    grid = grids[ship.reranker]
    whole_grid = grid.model_copy(update={"reserved": ReservedKeys()})  # `sample` is not to choose.
    narrowed = parse(RerankerGrid, whole_grid.written() | overrides)
    narrowed = narrowed.with_reserved_keys(RERANKERS.takes, grid.sample_seed)
    _plain, reranking, *others = rerankings({ship.reranker: narrowed})
    if others:
        last = others[-1].settings
        open_keys = [key for key, value in reranking.settings.items() if value != last[key]]
        raise DriftcalError(f"ship: give one value for {' and '.join(open_keys)}")
    reranking.reranker.require(experiment.protocol.unmet, f"the {grid.type} re-ranker")
    # Sentences name the settings that vary in the study, though `ship` has left one value of each.
    varied = {
        key: reranking.settings[key]
        for key, values in grid.axes.items()
        if len(values) > 1 or key in overrides
    }
    return reranking._replace(varied=varied)
