"""What each window of delay costs."""

from matplotlib.figure import Figure

from driftcal.protocols.base import Protocol
from driftcal.reporting.figures import style
from driftcal.reporting.figures.history import curve
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.tables.decision import AIMS


def shown_metrics(protocol: Protocol) -> list[str]:
    return [metric for metric in AIMS if metric in protocol.metrics]


def by_age(files: StudyFiles, _: str) -> Figure:
    protocol, rows = files.protocol, files.table("retraining")
    size, shown = protocol.study.windowing.duration, shown_metrics(protocol)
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
