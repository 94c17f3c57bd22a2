"""Dong et al.'s figures: models side by side, a re-ranker's weight, and the two ranks."""

from collections.abc import Sequence

import polars as pl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.figures import style
from driftcal.reporting.figures.history import curve
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.wording import setting_label
from driftcal.rerankers.variants import Reranking, spelled

#: For each item in the figure of ranks.
MOST_POINTS = 3000


def compared_metrics(experiment: Experiment) -> list[str]:
    return [experiment.protocol.tuning_metric, "hamming", "evenness"]


def models(files: StudyFiles, _: str) -> Figure:
    rows = files.metrics.filter(segment="all")
    settings = rows.filter(metric="ndcg").to_dicts()
    figure, grid = style.canvas(1, 3, 0.9 + 0.2 * len(settings), sharey=True)
    looks = {model: style.series(n) for n, model in enumerate(files.experiment.study.models)}
    for axes, metric in zip(grid.flat, compared_metrics(files.experiment), strict=True):
        points = rows.filter(metric=metric).with_row_index("place").drop_nulls("mean")
        for (model, reranker), part in points.group_by("model", "reranker", maintain_order=True):
            places, low, high = (part[name].to_numpy() for name in ("place", "ci_low", "ci_high"))
            axes.hlines(places, low, high, color=looks[model]["color"], zorder=1)
            style.points(axes, part["mean"], places, looks[model], is_filled=reranker == "none")
        axes.set_xlabel(files.label(metric))
    grid[0, 0].set_yticks(
        range(len(settings)), [setting_label(row, files.experiment) for row in settings]
    )
    grid[0, 0].set_ylim(len(settings) - 0.5, -0.5)
    return figure


def weights(files: StudyFiles, label: str) -> Figure:
    figure, grid = style.canvas(1, 3, 2.4)
    sweep(grid[0], files.experiment, label, files.metrics, files.histories_to_show(), {})
    style.legend(figure)
    return figure


def _settings_of(experiment: Experiment, label: str) -> list[Reranking]:
    """The re-ranker's settings, for each model in turn."""
    everything = (
        setting for model in experiment.study.models for setting in experiment.rerankings(model)
    )
    return [setting for setting in everything if setting.label == label]


def swept_metrics(experiment: Experiment, label: str) -> list[str]:
    """The metric of each panel of a re-ranker's figure. There are none if it re-ranks no model."""
    settings = _settings_of(experiment, label)
    wanted = settings[0].reranker.shown_metrics[:3] if settings else ()
    return [metric if metric in experiment.metrics else "hamming" for metric in wanted]


def starts_at_plain_model(experiment: Experiment, label: str) -> bool:
    """Whether weight 0 was not tried, so that the model alone is drawn in its place."""
    weights = [setting.variant.weight for setting in _settings_of(experiment, label)]
    return bool(weights) and 0 not in weights


def further_settings(setting: Reranking) -> list[str]:
    """In words, what sets a line apart from the re-ranker's others, besides its profile."""
    words = [f"after {setting.after.words}"] if setting.after else []
    return words + [
        f"{key} {spelled(value)}"
        for key, value in setting.varied.items()
        if key not in ("weight", "profile")
    ]


def sweep(
    panels: Sequence[Axes],
    experiment: Experiment,
    label: str,
    metrics: pl.DataFrame,
    summary: pl.DataFrame,
    looks: dict[str, int],
) -> None:
    """Three metrics against one re-ranker's weight. `looks` numbers the lines across calls."""
    rows, size = metrics.filter(segment="all"), experiment.study.window_size
    chosen = summary.filter(pl.col("history").is_not_null(), reranker="none")
    from_plain, shown = starts_at_plain_model(experiment, label), swept_metrics(experiment, label)
    # At weight 0 a re-ranker may still change the lists, as balanced does by its spread.
    axis_label = f"Weight of {label}" + ("\n(at 0, no re-ranker)" if from_plain else "")
    for model, kind, length in chosen.select("model", "history", "length").iter_rows():
        own = rows.filter(pl.col("length").eq_missing(length), model=model, history=kind)
        plain = own.filter(reranker="none").with_columns(weight=0.0)
        settings = [one for one in experiment.rerankings(model) if one.label == label]
        lines = {
            (setting.variant.reranker, setting.variant.profile): setting for setting in settings
        }
        for (reranker, profile), setting in lines.items():
            swept = own.filter(pl.col("profile").eq_missing(profile), reranker=reranker)
            line = pl.concat([plain, swept]) if from_plain else swept
            history = size and experiment.history(kind, length).label(size)
            further = further_settings(setting)
            name = ", ".join(
                filter(None, (model, history, *further, profile and f"{profile} profile"))
            )
            look = style.series(looks.setdefault(name, len(looks)))
            for axes, metric in zip(panels, shown, strict=False):
                points = line.filter(metric=metric)
                curve(axes, points["weight"].to_numpy(), points, look, name)
                axes.set(xlabel=axis_label, ylabel=experiment.metrics.axis_label(metric))


def ranks(files: StudyFiles, model: str) -> Figure:
    figure, grid = style.canvas(1, 1, 3.2, width=4.6)
    axes = grid[0, 0]
    pairs = files.trial_results[model, "all", 1].ranks()
    for number, size in enumerate(("small", "median", "large") if pairs else ()):
        forward, backward = pairs["forward"][number], pairs["backward"][number]
        some = slice(None, None, -(-len(forward) // MOST_POINTS))
        name = f"{size} degree ({pairs['degree'][number]:,.0f})"
        look = style.series(number) | {"s": 4, "linewidth": 0, "alpha": 0.6, "rasterized": True}
        sns.scatterplot(
            x=forward[some], y=backward[some], label=name, legend=False, ax=axes, **look
        )
    axes.set_xlabel("Forward rank (the item among the user's)")
    axes.set(ylabel="Backward rank\n(the user among the item's)", title=model)
    if axes.has_data():
        figure.legend(
            loc="outside lower center", ncols=3, markerscale=3, columnspacing=0.5, handletextpad=0
        )
    return figure
