"""What each window of delay costs."""

from matplotlib.figure import Figure

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.figures import style
from driftcal.reporting.figures.history import curve
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.tables.decision import AIMS


def shown_metrics(experiment: Experiment) -> list[str]:
    return [metric for metric in AIMS if metric in experiment.metrics]


def by_age(files: StudyFiles, _: str) -> Figure:
    experiment, rows = files.experiment, files.table("retraining")
    size, shown = experiment.study.windowing.duration, shown_metrics(experiment)
    figure, grid = style.canvas(1, len(shown), 2.4)
    for axes, metric in zip(grid.flat, shown, strict=True):
        if len(rows):
            line = rows.filter(metric=metric)
            curve(axes, line["age"].to_numpy() * size.number, line, style.series(0), None)
            axes.set_xticks(line["age"] * size.number)
        axes.set(xlabel=f"Age of the lists ({size.noun}s)", ylabel=files.label(metric))
    if advice := files.verdict.retraining:
        interval = size.phrase(advice.every)
        figure.suptitle(f"The verdict's interval for retraining: {interval}", size="medium")
    return figure
