"""The signals that `blend` has."""

from driftcal.models.blend.scope import Scope
from driftcal.models.blend.signals.base import Signal
from driftcal.models.blend.signals.events import Events
from driftcal.models.blend.signals.fresh import Fresh
from driftcal.models.blend.signals.repeats import Repeats
from driftcal.models.blend.signals.taste import Taste
from driftcal.models.blend.signals.trend import Trend

#: The features and the rows of `signals.csv` are in this order. Candidates are added in the reverse
#: order. After its own candidates, `Taste` fills all free places with popular items, so a new
#: signal goes at the end.
SIGNALS: list[type[Signal]] = [
    Trend,
    Taste,
    Repeats,
    Events,
    Fresh,
]


def signals_for(scope: Scope) -> list[type[Signal]]:
    """Return the signals that have a meaning in that scope."""
    return [signal for signal in SIGNALS if signal.applies_to(scope)]


def signal_names_for(scope: Scope) -> frozenset[str]:
    return frozenset(signal.name for signal in signals_for(scope))
