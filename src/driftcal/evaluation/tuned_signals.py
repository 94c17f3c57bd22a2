"""The models that `blend` takes as signals, as their own trials have tuned them in each fold."""

from dataclasses import dataclass
from typing import Any

from driftcal.evaluation.trial_result import TrialResultFile
from driftcal.models.signal_model import SIGNALS, SignalModel


@dataclass
class TunedSignals:
    #: Each of those models at each of its histories, with no settings yet.
    untuned: list[SignalModel]
    #: By model, the name of the history, and fold.
    trial_results: dict[tuple[str, str, int], TrialResultFile]

    def fill_in(self, point: dict[str, Any], fold: int) -> dict[str, Any]:
        """Return the grid point with a model for each label. One with no results is left out."""
        if not point.get(SIGNALS):
            return point
        models = [self._best(label, fold) for label in point[SIGNALS]]
        return point | {SIGNALS: [model.dump() for model in models if model]}

    def _best(self, label: str, fold: int) -> SignalModel | None:
        """Return the model at the history and the grid point that the fold's validation chose."""
        best, best_score = None, -1.0
        for model in self.untuned:
            if model.name != label:
                continue
            point = self.trial_results[label, model.build_history().name, fold].tuning().best
            if point and point.score is not None and point.score > best_score:
                best = model.model_copy(update={"settings": point.settings, "epochs": point.epochs})
                best_score = point.score
        return best
