"""The rule graph of a study, which stands for Lin et al.'s Figure 1."""

from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from driftcal.files import read_json
from driftcal.reporting.figures import style
from driftcal.reporting.figures.base import StudyFigure
from driftcal.reporting.figures.colours import colour

_BOX = {"boxstyle": "round,pad=0.35", "fc": style.PALE_BLUE, "ec": colour(0)}


class WorkflowFigure(StudyFigure):
    """A box for each rule, to the right of the rules that it reads from."""

    def draw(self) -> Figure:
        assert self.files.graph
        job_counts, sources = rules(self.files.graph)
        columns = _columns(sources)
        tallest = max(map(len, columns))
        figure, grid = style.canvas(1, 1, height=0.7 * tallest + 0.4)
        axes = grid[0, 0]
        boxes = {}
        for x, column in enumerate(columns):
            for row, rule in enumerate(column):
                text = f"{rule}\n{job_counts[rule]} jobs" if job_counts[rule] > 1 else rule
                y = row - (len(column) - 1) / 2
                boxes[rule] = axes.text(x, y, text, ha="center", va="center", size=8, bbox=_BOX)
        for rule, box in boxes.items():
            for source in sorted(sources[rule]):
                _draw_arrow(axes, boxes[source], box)
        axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(-tallest / 2 - 0.3, tallest / 2))
        axes.set_axis_off()
        return figure

    def caption(self) -> str:
        return (
            "The workflow's rules for this study, with the number of jobs where a rule has several."
        )


def rules(graph: Path) -> tuple[Counter[str], dict[str, set[str]]]:
    """Return each rule's number of jobs, and the rules that it reads from.

    `graph` is Snakemake's graph of jobs. Edges that others imply are left out.
    """
    jobs = read_json(graph)
    # A rule that is made for one study is named like fit_<study>.
    rule_of = {job["id"]: job["value"]["rule"].partition("_")[0] for job in jobs["nodes"]}
    sources: dict[str, set[str]] = {rule: set() for rule in sorted(rule_of.values())}
    for edge in jobs["edges"]:
        sources[rule_of[edge["v"]]].add(rule_of[edge["u"]])
    sources.pop("all", None)
    ancestors: dict[str, set[str]] = {}
    for rule in TopologicalSorter(sources).static_order():
        implied = set().union(*(ancestors[source] for source in sources[rule]))
        ancestors[rule] = implied | sources[rule]
        sources[rule] -= implied
    return Counter(rule_of.values()), sources


def _columns(sources: dict[str, set[str]]) -> list[list[str]]:
    """Return the rules in columns, of which each reads only from those before it."""
    sorter = TopologicalSorter(sources)
    sorter.prepare()
    columns = []
    while sorter.is_active():
        ready = sorted(sorter.get_ready(), reverse=True)
        columns.append(ready)
        sorter.done(*ready)
    return columns


def _draw_arrow(axes: Axes, source: Text, target: Text) -> None:
    source_x, source_y = source.get_position()
    target_x, _ = target.get_position()
    bend = 0.0
    if target_x - source_x > 1:  # An arrow that skips a column bends outward around it.
        bend = -0.25 if source_y > 0 else 0.25
    arrow = {
        "arrowstyle": "-|>",
        "color": style.GREY,
        "linewidth": 0.8,
        "patchA": source.get_bbox_patch(),
        "patchB": target.get_bbox_patch(),
        "connectionstyle": f"arc3,rad={bend}",
    }
    axes.annotate("", target.get_position(), source.get_position(), arrowprops=arrow)
