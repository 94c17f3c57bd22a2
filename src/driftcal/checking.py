"""The one place that checks a config's names against the methods, and fills in their defaults."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from driftcal.components import Need, Registry, Unmet
from driftcal.config.base import parse
from driftcal.config.datasets import Dataset
from driftcal.config.grids import Grid, RerankerSweep
from driftcal.config.root import Config
from driftcal.config.studies import Study
from driftcal.errors import DriftcalError, suggest
from driftcal.limits import MAX_RERANKER_SETTINGS
from driftcal.metrics.registry import METRICS, USUAL
from driftcal.metrics.suite import VALID_NDCG
from driftcal.models.registry import MODELS
from driftcal.protocols.base import Protocol
from driftcal.protocols.registry import PROTOCOLS
from driftcal.reporting.paper import layout
from driftcal.rerankers.registry import RERANKERS

G = TypeVar("G", bound=Grid)
_RESERVED = {*USUAL, VALID_NDCG, "model", "history", "length", "reranker", "weight", "profile"}
_RESERVED |= {"fold", "split", "seed", "user", "label", "type", "settings", "epochs"}


@contextmanager
def at(place: str) -> Iterator[None]:
    """Say where in the config an error lies."""
    try:
        yield
    except DriftcalError as error:
        raise DriftcalError(f"{place}: {error}") from None


def validate(given: dict[str, Any]) -> Config:
    try:
        config = parse(Config, given)
        studies = {}
        for name, study in config.studies.items():
            with at(f"studies.{name}"):
                if not study.models:
                    raise DriftcalError("models: this key is required, with at least one model")
                studies[name] = resolve(study, config.datasets[study.dataset]).study
    except DriftcalError as error:
        raise DriftcalError(f"the config is wrong at {error}") from None
    return config.model_copy(update={"studies": studies})


def resolve(study: Study, dataset: Dataset) -> Protocol:
    """The study under its protocol, with every default filled in."""
    kind = PROTOCOLS.load(study.protocol)
    _check_keys(study, kind)
    protocol = kind(study, dataset.has_categories)
    protocol.check()
    unmet = protocol.unmet | unmet_by(dataset, study.dataset)
    protocol.require(unmet, f"protocol: {study.protocol}")
    for history in protocol.histories:
        if history.length:
            history.require(protocol.unmet, history.key)
    resolved: dict[str, Any] = {"models": {}, "rerankers": {}}
    for label, grid in study.models.items():
        with at(f"models.{label}"):
            resolved["models"][label] = model_grid(grid, unmet)
    for label, sweep in study.rerankers.items():
        with at(f"rerankers.{label}"):
            resolved["rerankers"][label] = reranker_sweep(label, sweep, study, unmet)
    resolved["metrics"] = metric_grids(study, unmet)
    complete = study.model_copy(update=resolved | protocol.options.dump())
    protocol = kind(complete, dataset.has_categories)
    protocol.check_resolved()
    with at("paper"):
        layout.check(protocol)
    return protocol


def unmet_by(dataset: Dataset, name: str) -> Unmet:
    untimed = {Need.TIMES: f"needs times; set datasets.{name}.interactions.time"}
    return {} if dataset.has_time else untimed


def _check_keys(study: Study, kind: type[Protocol]) -> None:
    valid = [*Study.model_fields, *kind.Options.model_fields]
    for key in study.model_extra or {}:
        if key in valid:
            continue
        for name in PROTOCOLS.built_in:
            if key in PROTOCOLS.load(name).Options.model_fields:
                raise DriftcalError(f"{key} has a meaning only under protocol: {name}")
        raise DriftcalError(f"unknown key '{key}'. {suggest(str(key), valid)}")


def model_grid(grid: G, unmet: Unmet) -> G:
    """A model of the user's is not loaded here, since its imports may take seconds."""
    MODELS.locate(grid.type)
    is_built_in = grid.type in MODELS.built_in
    return _completed(grid, MODELS, unmet) if is_built_in else grid.with_points(grid.points)


def reranker_sweep(label: str, sweep: RerankerSweep, study: Study, unmet: Unmet) -> RerankerSweep:
    if label == "none":
        raise DriftcalError("the label 'none' stands for the plain model")
    for model in sweep.models or []:
        if model not in study.models:
            raise DriftcalError(f"models: no model '{model}'. {suggest(model, study.models)}")
    if sweep.count > MAX_RERANKER_SETTINGS:
        raise DriftcalError(f"its settings are over the limit of {MAX_RERANKER_SETTINGS:,}")
    sweep = _completed(sweep, RERANKERS, unmet)
    if sweep.type in RERANKERS.built_in and sweep.axes.get("candidates", [1e9])[0] < study.depth:
        raise DriftcalError("candidates must be at least top_k, and the largest of cutoffs")
    with at("after"):
        first = sweep.after and reranker_sweep(label, sweep.after, study, unmet)
    return sweep.model_copy(update={"after": first})


def metric_grids(study: Study, unmet: Unmet) -> dict[str, Grid]:
    complete = {}
    for label, metric in study.metrics.items():
        with at(f"metrics.{label}"):
            if label in _RESERVED and label != metric.type:
                raise DriftcalError("that name is taken; give the metric another label")
            if len(metric.points) > 1:
                raise DriftcalError("give each setting of a metric one value, and add a label")
            complete[label] = _completed(metric, METRICS, unmet)
    return complete


def _completed(grid: G, registry: Registry, unmet: Unmet) -> G:
    complete = []
    grid = grid.model_copy(update={"axes": registry.load(grid.type).nested(grid.axes)})
    for point in grid.points:
        component = registry.build(grid.type, point)
        component.require(unmet, f"the {grid.type} {registry.noun}")
        complete.append(component.effective(unmet) if component.Options else point)
    return grid.with_points(complete)
