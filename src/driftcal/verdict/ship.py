"""The setting that a study's `ship` key names."""

from typing import Any

from driftcal.config.base import parse
from driftcal.config.grids import RerankerSweep
from driftcal.errors import DriftcalError, suggest
from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import History
from driftcal.rerankers.variants import Reranking, rerankings


def shipped(experiment: Experiment) -> tuple[str, History, Reranking]:
    study, ship = experiment.study, experiment.forward_options.ship
    assert ship is not None
    given: dict[str, Any] = dict(ship.model_extra or {})
    histories = {
        history.name: history for model, history in experiment.trials if model == ship.model
    }
    if not histories:
        raise DriftcalError(
            f"ship.model: '{ship.model}' cannot be fitted. {suggest(ship.model, experiment.models)}"
        )
    name = ship.history or (next(iter(histories)) if len(histories) == 1 else "")
    if name not in histories:
        raise DriftcalError(f"ship.history: give one of {', '.join(histories)}")
    if ship.reranker == "none" and not given:
        return ship.model, histories[name], rerankings({})[0]
    if ship.reranker not in study.rerankers:
        hint = suggest(ship.reranker, study.rerankers)
        raise DriftcalError(f"ship.reranker: no re-ranker '{ship.reranker}'. {hint}")
    sweep = study.rerankers[ship.reranker]
    _, reranking, *others = rerankings(
        {ship.reranker: parse(RerankerSweep, sweep.written() | given)}
    )
    if others:
        varied = [
            key for key in reranking.settings if reranking.settings[key] != others[-1].settings[key]
        ]
        raise DriftcalError(f"ship: give one value for {' and '.join(varied)}")
    reranking.reranker.require(experiment.protocol.unmet, f"the {sweep.type} re-ranker")
    # Sentences name the settings that vary in the study, though `ship` has left one value of each.
    named = {key for key, values in sweep.axes.items() if len(values) > 1} | set(given)
    varied_in_study = {key: reranking.settings[key] for key in sweep.axes if key in named}
    return ship.model, histories[name], reranking._replace(varied=varied_in_study)
