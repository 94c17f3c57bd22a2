"""Accuracy against the age of the lists: refreshed within a period, or retrained after several."""

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from driftcal.config.refresh import NEVER
from driftcal.config.windows import Size
from driftcal.reporting.figures import marks, style
from driftcal.reporting.figures.base import StudyFigure
from driftcal.reporting.figures.caption_phrases import paragraph, where_measured

_RECOMMENDED_COLOUR = "#222222"
#: Each role's name in the legend, and its colour. A role may be another method in each fold, so it
#: has a colour that no method has.
_ROLES = {
    "recommended": ("Recommended", _RECOMMENDED_COLOUR),
    "simple_rule": ("Simple rule", style.GREY),
    "baseline": ("Baseline", "#aaaaaa"),
    "blend": ("blend with no re-ranker", style.GREY),
}


class RefreshFigure(StudyFigure):
    """A panel for refreshing and, if the study measures it, one for retraining."""

    def draw(self) -> Figure:
        figure, [panels] = style.canvas(1, 2 if self._has_retraining else 1, height=2.9)
        self._draw_refreshing(panels[0])
        if self._has_retraining:
            self._draw_retraining(panels[1])
        style.legend(figure)
        return figure

    @property
    def _has_retraining(self) -> bool:
        return self.files.has_table("retraining") and not self.files.table("retraining").is_empty()

    def _age(self, windows_before: int = 0) -> Size:
        """Return the age at a period's end of lists that were made so many windows before it."""
        window, horizon = (
            self.experiment.study.windowing.duration,
            self.experiment.forward_options.horizon,
        )
        return Size((horizon + windows_before) * window.number, window.unit)

    def _draw_refreshing(self, axes: Axes) -> None:
        table = self.files.table("refresh").filter(metric="row_ndcg")
        ages = {
            every: self._age() if every == NEVER else Size.of(every) for every in table["every"]
        }
        blends = self.experiment.models_that_learn_history
        for number, (role, (name, colour)) in enumerate(_ROLES.items()):
            rows = table.filter(role=role)
            if role == "blend" and len(blends) == 1:
                colour = self.palette.line(blends[0])["color"]
            line = style.series(number) | style.dashes(number) | {"color": colour}
            marks.curve(axes, [ages[every].seconds for every in rows["every"]], rows, line, name)
        if advice := self.files.verdict.refreshing:
            star = table.filter(role="recommended", every=advice.every)["mean"].to_numpy()
            axes.plot(
                [ages[advice.every].seconds],
                star,
                color=_RECOMMENDED_COLOUR,
                label="Advised interval",
                **style.STAR,
            )
        _format(axes, list(ages.values()))
        axes.set(title="Refreshing", ylabel=f"Row NDCG@{self.experiment.study.top_k}")

    def _draw_retraining(self, axes: Axes) -> None:
        rows = self.files.table("retraining").filter(pl.col("metric") == "ndcg")
        ages = [self._age(age) for age in rows["age"]]
        line = style.series(0) | {"color": _RECOMMENDED_COLOUR}
        marks.curve(axes, [age.seconds for age in ages], rows, line)
        _format(axes, ages)
        axes.set(title="Retraining", ylabel=self.files.axis_label("ndcg"))

    def caption(self) -> str:
        period, folds = self._age().phrase(1), len(self.experiment.folds)
        periods = "the test periods of all folds" if folds > 1 else "the test period"
        return paragraph(
            "Accuracy against the greatest age that lists reach before they are replaced.",
            "Under Refreshing, the model is fitted before a period and takes in new rows at that "
            f"interval. The lists that reach {period} were never refreshed. Row NDCG judges each "
            f"item that a user chose by the list that they had then, over {periods}.",
            "The star is the advised interval." if self.files.verdict.refreshing else "",
            f"Under Retraining, the recommended lists are made that long before the end of "
            f"{where_measured(self.experiment).removeprefix('in ')}, and are never refreshed. The "
            "two panels have different metrics, so compare their slopes and not their heights."
            if self._has_retraining
            else "",
            "Bands are 95% intervals over users.",
        )


def _format(axes: Axes, ages: list[Size]) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_minor_locator(NullLocator())
    label_by_seconds = {age.seconds: str(age) for age in ages}
    axes.set_xticks(list(label_by_seconds), list(label_by_seconds.values()))
    axes.set_xlabel("Greatest age of the lists")
    axes.set_ylim(bottom=0)
