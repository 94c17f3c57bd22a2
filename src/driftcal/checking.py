"""The one place that checks a config's names against the methods, and fills in their defaults."""

from typing import Any, TypeVar

from driftcal.components import Need, Registry, Unmet
from driftcal.config.base import parse
from driftcal.config.datasets import Dataset
from driftcal.config.events import as_event_names
from driftcal.config.grids import Grid, ModelGrid, RerankerGrid
from driftcal.config.paper import Paper
from driftcal.config.root import Config
from driftcal.config.studies import Study
from driftcal.errors import DriftcalError, at, require_known, suggest
from driftcal.evaluation.experiment import MODELS_AND_LISTS, Experiment
from driftcal.limits import MAX_RERANKER_SETTINGS
from driftcal.metrics.registry import METRICS, USUAL
from driftcal.metrics.suite import VALID_NDCG
from driftcal.models.events import EVENTS, own_settings, selects_events
from driftcal.protocols.forward import Forward
from driftcal.protocols.registry import PROTOCOLS
from driftcal.reporting.paper.checks import check_paper
from driftcal.reporting.paper.layout import Layout
from driftcal.rerankers.registry import RERANKERS
from driftcal.verdict.ship import setting_under_ship

AnyGrid = TypeVar("AnyGrid", bound=Grid)

#: A metric's label becomes a column, so it must not be the name of another column.
_COLUMN_NAMES = {*USUAL, VALID_NDCG, "model", "history", "length", "reranker", "weight", "profile"}
_COLUMN_NAMES |= {"fold", "split", "seed", "user", "label", "type", "settings", "epochs"}


def validate(given: dict[str, Any]) -> Config:
    """Return the config with every default filled in, or raise an error that says what is wrong."""
    try:
        config = parse(Config, given)
        experiments = {}
        for name, study in config.studies.items():
            with at(f"studies.{name}"):
                if not study.models:
                    raise DriftcalError("models: this key is required, with at least one model")
                experiments[name] = resolve(study, config.datasets[study.dataset])
        for name, comparison in config.comparisons.items():
            if comparison.paper:
                with at(f"comparisons.{name}: paper"):
                    members = {study: experiments[study] for study in comparison.studies}
                    _check_joint_paper(comparison.paper, members)
    except DriftcalError as error:
        raise DriftcalError(f"the config is wrong at {error}") from None
    studies = {name: experiment.study for name, experiment in experiments.items()}
    return config.model_copy(update={"studies": studies})


def _check_joint_paper(paper: Paper, members: dict[str, Experiment]) -> None:
    if paper.bibtex:
        raise DriftcalError("bibtex cites a dataset, so give it under the paper of that study")
    layouts = {
        name: Layout(Experiment(member.study.with_joint_paper(paper), member.has_categories))
        for name, member in members.items()
    }
    check_paper(paper, layouts)


def resolve(study: Study, dataset: Dataset) -> Experiment:
    """Check one study, and return it as an experiment with every default filled in."""
    _check_keys(study)
    as_given = Experiment(study, dataset.has_categories)
    study, protocol = as_given.study, as_given.protocol
    protocol.check()
    if isinstance(protocol, Forward):
        _check_verdict_metrics(as_given)
    elif protocol.has_cutoff:
        raise DriftcalError("protocol: one with a cut-off must be a subclass of Forward")
    unmet = unmet_needs(as_given, dataset)
    if isinstance(protocol, Forward) and protocol.options.target and Need.EVENTS in unmet:
        raise DriftcalError(f"target {unmet[Need.EVENTS]}")
    protocol.require(unmet, f"protocol: {study.protocol}")
    for history in as_given.histories:
        if history.length:
            history.require(protocol.unmet, history.key)

    completed = _completed_methods(study, unmet) | protocol.options.dump()
    experiment = Experiment(study.model_copy(update=completed), dataset.has_categories)
    if isinstance(protocol, Forward):
        _check_verdict_models(experiment)
        _check_signals(experiment)
    if study.paper:
        with at("paper"):
            check_paper(study.paper, {"": Layout(experiment)})
    return experiment


def unmet_needs(experiment: Experiment, dataset: Dataset) -> Unmet:
    """Return what a method may need, and neither the protocol nor the log's columns give."""
    unmet = dict(experiment.protocol.unmet)
    table = f"datasets.{experiment.study.dataset}.interactions"
    if not dataset.has_time:
        unmet[Need.TIMES] = f"needs times; set {table}.time"
    if Need.CUTOFF in unmet:
        unmet[Need.EVENTS] = unmet[Need.CUTOFF]
    elif not dataset.has_events:
        unmet[Need.EVENTS] = f"needs an event column; set {table}.event"
    return unmet


def _check_keys(study: Study) -> None:
    """Refuse a key that is neither a study's nor its protocol's."""
    valid = [*Study.model_fields, *PROTOCOLS.load(study.protocol).Options.model_fields]
    for key in study.model_extra or {}:
        if key in valid:
            continue
        for name in PROTOCOLS.built_in:
            if key in PROTOCOLS.load(name).Options.model_fields:
                raise DriftcalError(f"{key} has a meaning only under protocol: {name}")
        raise DriftcalError(f"unknown key '{key}'. {suggest(str(key), valid)}")


def _check_verdict_metrics(experiment: Experiment) -> None:
    options = experiment.forward_options.verdict_options
    known = {*USUAL, *experiment.study.metrics}
    for key, metrics in (("prefer", options.prefer), ("require", options.require)):
        with at(f"verdict.{key}"):
            require_known(metrics, known, "metric")
    if "miscalibration" in options.require and not experiment.has_categories:
        reason = experiment.protocol.unmet[Need.CATEGORIES]
        raise DriftcalError(f"verdict.require: miscalibration {reason}")


def _check_verdict_models(experiment: Experiment) -> None:
    options, grids = experiment.forward_options, experiment.study.models
    if against := options.verdict_options.against:
        with at("verdict.against"):
            require_known([against], grids, "model")
    if experiment.outside_lists and not experiment.models:
        raise DriftcalError("models: add one to recommend, since outside lists never are")
    if any(grids[label].size > 1 for label in experiment.outside_lists):
        raise DriftcalError("models: give each set of outside lists a label of its own")
    for model in experiment.models_that_learn_history:
        events = experiment.events_of(model)
        if events and options.target and set(options.target).isdisjoint(events):
            raise DriftcalError(
                f"models.{model}: it learns to predict the target, so its events must include one"
            )
    if options.ship and options.ship.model:
        setting_under_ship(experiment)  # It raises an error unless `ship` names one setting.


def _check_signals(experiment: Experiment) -> None:
    for model in experiment.models:
        with at(f"models.{model}: signals"):
            for signal in experiment.signals_of(model):
                if signal in experiment.outside_lists:
                    raise DriftcalError(f"{signal} is a file of lists, which cannot be fitted")
                if signal not in experiment.models:
                    others = set(experiment.models) - {model}
                    raise DriftcalError(f"no model '{signal}'. {suggest(signal, others)}")
                if experiment.signals_of(signal):
                    raise DriftcalError(f"{signal} takes signals itself, so it cannot be one")


def _completed_methods(study: Study, unmet: Unmet) -> dict[str, Any]:
    """Return the study's keys `models`, `rerankers` and `metrics`, with their defaults."""
    models, rerankers = {}, {}
    for label, grid in study.models.items():
        with at(f"models.{label}"):
            models[label] = model_grid(grid, unmet)
    for label, reranker in study.rerankers.items():
        with at(f"rerankers.{label}"):
            rerankers[label] = reranker_grid(label, reranker, study, unmet)
    return {"models": models, "rerankers": rerankers, "metrics": metric_grids(study, unmet)}


def model_grid(grid: ModelGrid, unmet: Unmet) -> ModelGrid:
    """Check a model's grid, and return it with its defaults."""
    if not grid.is_outside_lists and selects_events(grid.type, grid.axes):
        return _with_events(grid, unmet)
    if grid.type in MODELS_AND_LISTS.built_in:
        return _completed(grid, MODELS_AND_LISTS, unmet)
    # A user's model is not loaded here, since its imports may take seconds.
    MODELS_AND_LISTS.locate(grid.type)
    return grid.with_points(grid.points_to_check)


def _with_events(grid: ModelGrid, unmet: Unmet) -> ModelGrid:
    """Return the checked grid, in which the whole list under `events` is one value."""
    if Need.EVENTS in unmet:
        raise DriftcalError(f"events {unmet[Need.EVENTS]}")
    given = grid.axes[EVENTS]
    if len(given) == 1:  # A config that was checked before has the list inside a list.
        [given] = given
    try:
        events = as_event_names(given)
    except ValueError as error:
        raise DriftcalError(f"events: {error}") from None
    grid = model_grid(grid.model_copy(update={"axes": own_settings(grid.type, grid.axes)}), unmet)
    return grid.model_copy(update={"axes": grid.axes | {EVENTS: [events]}})


def reranker_grid(label: str, grid: RerankerGrid, study: Study, unmet: Unmet) -> RerankerGrid:
    """Check a re-ranker's settings, and return them with their defaults."""
    if label == "none":
        raise DriftcalError("the label 'none' stands for the plain model")
    with at("models"):
        require_known(grid.models or [], study.models, "model")
    if grid.count > MAX_RERANKER_SETTINGS:
        raise DriftcalError(f"its settings are over the limit of {MAX_RERANKER_SETTINGS:,}")
    grid = _completed(grid, RERANKERS, unmet)
    has_shortlist = grid.type in RERANKERS.built_in and "candidates" in grid.axes
    if has_shortlist and min(grid.axes["candidates"]) < study.depth:
        raise DriftcalError("candidates must be at least top_k, and the largest of cutoffs")
    if grid.after is None:
        return grid
    with at("after"):
        first_in_chain = reranker_grid(label, grid.after, study, unmet)
    return grid.model_copy(update={"after": first_in_chain})


def metric_grids(study: Study, unmet: Unmet) -> dict[str, Grid]:
    """Check the study's further metrics, and return them with their defaults."""
    completed = {}
    for label, metric in study.metrics.items():
        with at(f"metrics.{label}"):
            if label in _COLUMN_NAMES and label != metric.type:
                raise DriftcalError("that name is taken; give the metric another label")
            if metric.size > 1:
                raise DriftcalError("give each setting of a metric one value, and add a label")
            completed[label] = _completed(metric, METRICS, unmet)
    return completed


def _completed(grid: AnyGrid, registry: Registry, unmet: Unmet) -> AnyGrid:
    """Build the method at every grid point, which checks its settings and gives their defaults."""
    grid = grid.model_copy(update={"axes": registry.load(grid.type).nested(grid.axes)})
    points = []
    for point in grid.points_to_check:
        method = registry.build(grid.type, point)
        method.require(unmet, f"the {grid.type} {registry.noun}")
        points.append(method.effective(unmet) if method.Options else point)
    return grid.with_points(points)
