"""A grid of BPR settings on the CPU, which share each epoch's triples and schedule."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from driftcal.errors import DivergedError
from driftcal.models.bpr.common import initial_weights
from driftcal.models.bpr.numba_engine import NumbaEngine, Schedule
from driftcal.models.bpr.sampling import Sampler
from driftcal.models.halving import Finish, Race
from driftcal.models.validation import Validation

log = logging.getLogger(__name__)


def search(models: list[Any], race: Race, validation: Validation, threads: int) -> Iterator[Finish]:
    """Each model ends as a fit of its own would leave it."""
    training, sampler = validation.task.training, Sampler(validation.task.training)
    best: dict[int, Any] = {}
    engines = {
        place: NumbaEngine(initial_weights(training, model.options.embedding_size), model.options)
        for place, model in enumerate(models)
    }

    def step(schedule: Schedule, place: int) -> float | None:
        engines[place].follow(schedule)
        try:
            models[place].adopt(engines[place].weights(), training)
        except DivergedError:
            return None
        return validation(models[place])

    with ThreadPoolExecutor(threads) as pool:
        while places := list(race.running):
            epoch = race.running[places[0]].epoch
            schedule = engines[places[0]].schedule(sampler.draw(epoch))
            scores = list((pool.map if threads > 1 else map)(partial(step, schedule), places))
            stoppings, finished = dict(race.running), list(race.report(scores))
            best |= {p: models[p].weights for p in places if stoppings[p].best_epoch == epoch + 1}
            log.debug("epoch %d: %d grid points are training", epoch + 1, len(places))
            for finish in finished:
                model, weights = models[finish.place], best.pop(finish.place, None)
                models[finish.place] = engines[finish.place] = None  # type: ignore[assignment]
                if finish.status == "ok":
                    model.adopt(weights, training)
                    model.epochs = finish.epochs
                yield finish._replace(model=model if finish.status == "ok" else None)
