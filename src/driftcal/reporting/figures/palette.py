"""One colour and one marker for each method, which it keeps in all figures of a study."""

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.figures import style
from driftcal.reporting.figures.style import Style


class Palette:
    """A method is a model, alone or with one re-ranker at any setting. Plain models come first."""

    def __init__(self, *experiments: Experiment) -> None:
        methods = {
            (model, reranking.label): None
            for experiment in experiments
            for model in experiment.study.models
            for reranking in experiment.rerankings(model)
        }
        self._methods = sorted(methods, key=lambda method: method[1] != "none")

    def point(self, model: str, reranker: str = "none") -> Style:
        """Return the style of marks that no line joins."""
        fill = style.FILLED if reranker == "none" else style.HOLLOW
        return style.series(self._methods.index((model, reranker))) | fill

    def line(self, model: str, reranker: str = "none", variant: int = 0) -> Style:
        """Return the style of a line. Further lines of one method differ in dashes and marker."""
        number = self._methods.index((model, reranker))
        line = style.series(number) | style.dashes(variant)
        line["marker"] = style.series(number + variant)["marker"]
        return line if reranker == "none" else line | {"markerfacecolor": "white"}
