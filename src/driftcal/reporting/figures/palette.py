"""One colour and one marker for each method, which it keeps in all figures of a study."""

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.figures import style
from driftcal.reporting.figures.colours import method_numbers
from driftcal.reporting.figures.style import Style


class Palette:
    """A method is a model, alone or with one re-ranker at any setting."""

    def __init__(self, *experiments: Experiment) -> None:
        self._numbers = method_numbers(*experiments)

    def point(self, model: str, reranker: str = "none") -> Style:
        """Return the style of marks that no line joins."""
        fill = style.FILLED if reranker == "none" else style.HOLLOW
        return style.series(self._numbers[model, reranker]) | fill

    def line(self, model: str, reranker: str = "none", variant: int = 0) -> Style:
        """Return the style of a line. Further lines of one method differ in dashes and marker."""
        number = self._numbers[model, reranker]
        line = style.series(number) | style.dashes(variant)
        line["marker"] = style.series(number + variant)["marker"]
        return line if reranker == "none" else line | {"markerfacecolor": "white"}
