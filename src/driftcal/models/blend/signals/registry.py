"""The signals that `blend` has."""

from scipy.sparse import csr_array

from driftcal.models.blend.signals.base import Signal
from driftcal.models.blend.signals.repeats import Repeats
from driftcal.models.blend.signals.taste import Taste
from driftcal.models.blend.signals.trend import Trend
from driftcal.protocols.tasks.past import Past

#: The features and the rows of `signals.csv` are in this order. Candidates are added in the reverse
#: order. After its own candidates, `Taste` fills all free places with popular items, so a new
#: signal goes at the end.
SIGNALS: list[type[Signal]] = [
    Trend,
    Taste,
    Repeats,
]


def signals_for(past: Past, categories: csr_array | None) -> list[type[Signal]]:
    """Return the signals that have a meaning in the study that these rows are from."""
    has_categories = categories is not None
    return [signal for signal in SIGNALS if signal.applies_to(past.allows_repeats, has_categories)]
