"""What a model that learns its history loses without each signal, and with less of the log."""

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from driftcal.reporting.figures import marks, style
from driftcal.reporting.figures.base import StudyFigure
from driftcal.reporting.figures.caption_phrases import about_intervals, paragraph
from driftcal.reporting.sentences import diagnostic_users

#: Each split, with how far its dots lie from the line of their signal.
_SPLIT_OFFSETS = {"validation": -0.12, "test": 0.12}


class SignalsFigure(StudyFigure):
    """The ablations of the model that is its subject."""

    def draw(self) -> Figure:
        figure, grid = style.canvas(1, 2, height=2.6)
        rows = self.files.table("signals").filter(model=self.subject)
        if rows.is_empty():
            return figure
        # The first rows are those of the whole model, and a row with a length is of a shorter log.
        on_whole_log = rows.filter(pl.col("length").is_null())
        signals = on_whole_log["without"].unique(maintain_order=True).to_list()[1:]
        lacks_a_signal = pl.col("without").is_in(signals)
        self._draw_without_signals(grid[0, 0], rows.filter(lacks_a_signal), signals)
        self._draw_shorter_logs(grid[0, 1], rows.filter(~lacks_a_signal))
        style.legend(figure)
        return figure

    def _draw_without_signals(self, axes: Axes, rows: pl.DataFrame, signals: list[str]) -> None:
        changes = rows.select(
            "split", "without", mean="change", ci_low="change_low", ci_high="change_high"
        )
        for number, (split, offset) in enumerate(_SPLIT_OFFSETS.items()):
            of_split = changes.filter(split=split)
            y = [signals.index(signal) + offset for signal in of_split["without"]]
            marks.dots(axes, y, of_split, style.series(number) | style.FILLED)
        axes.axvline(0, color=style.GREY, linewidth=0.8, zorder=0.9)
        axes.set_yticks(range(len(signals)), [f"without {signal}" for signal in signals])
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.set(
            title=self.subject,
            xlabel=f"Change in {self.files.axis_label('ndcg')}",
            ylim=(len(signals) - 0.5, -0.5),
        )

    def _draw_shorter_logs(self, axes: Axes, rows: pl.DataFrame) -> None:
        window = self.experiment.study.windowing.duration
        lengths = [*rows["length"].drop_nulls().unique().sort(), None]
        for number, split in enumerate(_SPLIT_OFFSETS):
            of_split = rows.filter(split=split).rename({"ndcg": "mean"})
            x = [lengths.index(length) for length in of_split["length"]]
            marks.curve(axes, x, of_split, style.series(number), f"{split} period")
        labels = [f"{length * window.number:g}" if length else "all" for length in lengths]
        axes.set_xticks(range(len(lengths)), labels)
        axes.set(
            title=self.subject,
            xlabel=f"Log that is kept ({window.noun}s)",
            ylabel=self.files.axis_label("ndcg"),
        )

    def caption(self) -> str:
        newest = ", in the newest fold" if len(self.experiment.folds) > 1 else ""
        return paragraph(
            f"On the left, how the NDCG of {self.subject} changes when it is fitted without one "
            "kind of signal, or with the ages of all rows taken out. On the right, its NDCG on all "
            "of the log, and on each shorter span of recent rows that was tried. Both are with no "
            f"re-ranker{newest}.",
            diagnostic_users.in_caption(self.files),
            about_intervals(self.experiment, ["ndcg"]),
        )
