"""When a model stops training: by its own scores, or by those of the others in its stack."""

from driftcal.models.base import FinishedPoint
from driftcal.models.early_stopping import EarlyStopping
from driftcal.models.halving import SuccessiveHalving


def test_a_tie_at_four_decimals_is_a_new_best_and_eleven_worse_epochs_stop():
    stopping = EarlyStopping(max_epochs=300, patience=10)
    for score, is_best in [(0.2, True), (0.30004, True), (0.29996, True), (0.1, False)]:
        stopping.record(score)
        assert stopping.is_at_best == is_best
    while not stopping.should_stop:
        stopping.record(0.1)
    assert (stopping.best_epoch, stopping.epoch) == (3, 14)


def test_halving_drops_the_worse_half_by_best_score_so_far():
    stoppings = [EarlyStopping(max_epochs=6, patience=10) for _ in range(5)]
    halving = SuccessiveHalving(stoppings, halve_every=2)
    assert halving.record([0.1, 0.5, 0.3, 0.2, 0.0]) == []
    assert halving.record([0.1, 0.1, 0.4, 0.45, None]) == [
        FinishedPoint(4, "failed"),
        FinishedPoint(2, "dropped", score=0.4, epochs=2),
        FinishedPoint(0, "dropped", score=0.1, epochs=2),
    ]
    assert halving.running == [1, 3]
    assert halving.record([0.1, 0.6]) == []
    assert halving.record([0.1, 0.1]) == [FinishedPoint(1, "dropped", score=0.5, epochs=1)]
