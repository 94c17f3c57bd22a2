"""Dong et al.'s figures: models side by side, a re-ranker's weight, and the two ranks."""

import math
from collections import defaultdict
from dataclasses import dataclass

import polars as pl
from matplotlib.figure import Figure

from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.histories.base import History
from driftcal.reporting.figures import style
from driftcal.reporting.figures.base import StudyFigure
from driftcal.reporting.figures.caption_phrases import (
    HOLLOW_MARKS,
    about_intervals,
    for_the_first_seed,
    its_best_history,
    paragraph,
    where_measured,
)
from driftcal.reporting.figures.palette import Palette
from driftcal.reporting.figures.plots import AgainstColumn, SideBySide
from driftcal.reporting.figures.series import Series, sweep_rows
from driftcal.reporting.tables.result_tables import SETTING
from driftcal.reporting.wording import setting_label
from driftcal.rerankers.rerankings import Reranking, spelled

#: The most users that the figure of ranks draws for one item.
_MAX_POINTS = 3000


class ModelsFigure(StudyFigure):
    """The accuracy, the diversity and the evenness of every setting."""

    @property
    def metrics(self) -> list[str]:
        return [self.experiment.protocol.tuning_metric, "hamming", "evenness"]

    def draw(self) -> Figure:
        palette, series = self.palette, []
        for rows in self.files.metrics.filter(segment="all").partition_by(list(SETTING)):
            setting = rows.row(0, named=True)
            mark = palette.point(setting["model"], self.experiment.reranking_of(setting).label)
            series.append(Series(setting_label(setting, self.experiment), mark, rows))
        plot = SideBySide(series, self.metrics, self.files.axis_label, max_ticks=4)
        return plot.draw(panel_height=0.9 + 0.2 * len(series))

    def caption(self) -> str:
        experiment = self.experiment
        is_any_reranked = any(len(experiment.rerankings(model)) > 1 for model in experiment.models)
        return paragraph(
            f"Each model and re-ranker setting {where_measured(experiment)}.",
            about_intervals(experiment, self.metrics),
            HOLLOW_MARKS if is_any_reranked else "",
        )


@dataclass
class WeightSweep:
    """The settings of one re-ranker, as lines over its weight."""

    experiment: Experiment
    reranker: str

    @property
    def metrics(self) -> list[str]:
        """The three metrics that the re-ranker asks for, or none if it re-ranks no model."""
        rerankings = self._rerankings(*self.experiment.models)
        wanted = rerankings[0].reranker.shown_metrics[:3] if rerankings else ()
        return [metric if metric in self.experiment.metrics else "hamming" for metric in wanted]

    @property
    def starts_at_plain_model(self) -> bool:
        """Whether weight 0 was not tried, so that the model alone is drawn in its place."""
        rerankings = self._rerankings(*self.experiment.models)
        return bool(rerankings) and all(
            reranking.reranker_key.weight != 0 for reranking in rerankings
        )

    def plot(
        self, metrics: pl.DataFrame, histories: dict[str, History], palette: Palette
    ) -> AgainstColumn:
        """Return the plot of each model at its history in `histories`."""
        series = []
        for model in self.experiment.models:
            if model not in histories:
                continue
            history = histories[model]
            at_history = metrics.filter(
                pl.col("length").eq_missing(history.length), history=history.kind
            )
            for variant, line in enumerate(self._lines(model)):
                name = self._line_name(model, history, line[0])
                rows = sweep_rows(at_history, model, line, self.starts_at_plain_model)
                series.append(Series(name, palette.line(model, self.reranker, variant), rows))
        x_label = f"Weight of {self.reranker}"
        # At weight 0 a re-ranker may still change the lists, as balanced does by its spread.
        if self.starts_at_plain_model:
            x_label += "\n(at 0, no re-ranker)"
        axis_label = self.experiment.metrics.axis_label
        return AgainstColumn(series, self.metrics, axis_label, column="weight", x_label=x_label)

    def _rerankings(self, *models: str) -> list[Reranking]:
        return [
            reranking
            for model in models
            for reranking in self.experiment.rerankings(model)
            if reranking.label == self.reranker
        ]

    def _lines(self, model: str) -> list[list[Reranking]]:
        """Return the model's settings, in groups that differ in nothing but their weight."""
        lines = defaultdict(list)
        for reranking in self._rerankings(model):
            lines[reranking.reranker_key._replace(weight=None)].append(reranking)
        return list(lines.values())

    def _line_name(self, model: str, history: History, reranking: Reranking) -> str:
        words = [f"{model} + {self.reranker}"]
        if window_size := self.experiment.study.window_size:
            words.append(history.label(window_size))
        if reranking.after:
            words.append(f"after {reranking.after.words}")
        for key, value in reranking.varied.items():
            if key not in ("weight", "profile"):
                words.append(f"{key} {spelled(value)}")
        if reranking.reranker_key.profile:
            words.append(f"{reranking.reranker_key.profile} profile")
        return ", ".join(words)


def best_plain_histories(experiment: Experiment, summary: pl.DataFrame) -> dict[str, History]:
    """Return the best history of each model that has results, as found with no re-ranker."""
    rows = summary.filter(reranker="none").drop_nulls("history").iter_rows(named=True)
    return {row["model"]: experiment.history(row["history"], row["length"]) for row in rows}


class WeightsFigure(StudyFigure):
    """Three metrics against the weight of the re-ranker that is its subject."""

    def draw(self) -> Figure:
        sweep = WeightSweep(self.experiment, self.subject)
        plot = sweep.plot(self.files.metrics, self._histories(), self.palette)
        return plot.draw(panel_height=2.4)

    def _histories(self) -> dict[str, History]:
        """Return for each model the verdict's history if it has that, and else its own best."""
        histories = best_plain_histories(self.experiment, self.files.table("summary"))
        recommended = self.files.recommended
        if not recommended:
            return histories
        for model, best in self.files.verdict.best_histories.items():
            histories[model] = self.experiment.history(best.history, best.length)
        recommended_history = self.experiment.history(recommended.history, recommended.length)
        for model, history in self.experiment.trials:
            if history == recommended_history:
                histories[model] = history
        return histories

    def caption(self) -> str:
        sweep = WeightSweep(self.experiment, self.subject)
        at_zero = "Weight 0 was not tried, and the point at 0 is the model with no re-ranker."
        return paragraph(
            f"The effect of the weight of {self.subject} {where_measured(self.experiment)}.",
            about_intervals(self.experiment, sweep.metrics),
            at_zero if sweep.starts_at_plain_model else "",
            self._about_histories(),
        )

    def _about_histories(self) -> str:
        if self.files.recommended:
            return (
                "Each model is at the recommended history where it has that one. The legend names "
                "the history that is shown."
            )
        best = its_best_history(self.experiment)
        return f"Each model is at {best}, as found with no re-ranker." if best else ""


class RanksFigure(StudyFigure):
    """The forward and backward ranks of three items, under the model that is its subject."""

    def draw(self) -> Figure:
        figure, grid = style.canvas(1, 1, height=3.2, width=4.6)
        axes = grid[0, 0]
        axes.set(
            title=self.subject,
            xlabel="Forward rank (the item among the user's)",
            ylabel="Backward rank\n(the user among the item's)",
        )
        ranks = self.files.trial_results[self.subject, "all", 1].ranks()
        if not ranks:
            return figure
        for number, size in enumerate(("small", "median", "large")):
            forward, backward = ranks["forward"][number], ranks["backward"][number]
            step = math.ceil(len(forward) / _MAX_POINTS)
            axes.scatter(
                forward[::step],
                backward[::step],
                label=f"{size} degree ({ranks['degree'][number]:,.0f})",
                s=4,
                linewidth=0,
                alpha=0.6,
                rasterized=True,
                **style.series(number),
            )
        figure.legend(
            loc="outside lower center", ncols=3, markerscale=3, columnspacing=0.5, handletextpad=0
        )
        return figure

    def caption(self) -> str:
        return (
            f"Forward against backward rank under {self.subject}"
            f"{for_the_first_seed(self.experiment)}. The items are those at the 10th, 50th and "
            "99th percentile of degree, among items with a training row. Each point is a user who "
            f"has no training row for the item, and at most {_MAX_POINTS:,} are drawn for an item."
        )
