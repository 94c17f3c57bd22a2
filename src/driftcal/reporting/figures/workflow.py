"""The rule graph of a study, which stands for Lin et al.'s Figure 1."""

from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

from matplotlib.figure import Figure

from driftcal.files import read_json
from driftcal.reporting.figures import style
from driftcal.reporting.study_files import StudyFiles


def rules(graph: Path) -> tuple[Counter[str], dict[str, set[str]]]:
    """From Snakemake's graph of jobs, each rule's number of jobs and the rules that it reads from.

    A rule made for one study is named like fit_<study>. Edges that others imply are left out.
    """
    jobs = read_json(graph)
    names = {job["id"]: job["value"]["rule"].partition("_")[0] for job in jobs["nodes"]}
    sources: dict[str, set[str]] = {name: set() for name in sorted(names.values()) if name != "all"}
    for edge in jobs["edges"]:
        sources.get(names[edge["v"]], set()).add(names[edge["u"]])
    upstream: dict[str, set[str]] = {}
    for rule in TopologicalSorter(sources).static_order():
        implied = set().union(*(upstream[source] for source in sources[rule]))
        upstream[rule] = implied | sources[rule]
        sources[rule] -= implied
    return Counter(names.values()), sources


def rule_graph(files: StudyFiles, _: str) -> Figure:
    assert files.graph
    jobs, sources = rules(files.graph)
    sorter, columns = TopologicalSorter(sources), []
    sorter.prepare()
    while sorter.is_active():
        columns.append(sorted(sorter.get_ready(), reverse=True))
        sorter.done(*columns[-1])
    height = max(map(len, columns))
    figure, grid = style.canvas(1, 1, 0.7 * height + 0.4)
    axes, boxes = grid[0, 0], {}
    frame = {"boxstyle": "round,pad=0.35", "fc": style.PALE, "ec": style.COLOURS[0]}
    for column, stacked in enumerate(columns):
        for row, rule in enumerate(stacked):
            text = rule + (f"\n{jobs[rule]} jobs" if jobs[rule] > 1 else "")
            place = column, row - (len(stacked) - 1) / 2
            boxes[rule] = axes.text(*place, text, ha="center", va="center", size=8, bbox=frame)
    for rule, box in boxes.items():
        for source in (boxes[name] for name in sorted(sources[rule])):
            ends = {"patchA": source.get_bbox_patch(), "patchB": box.get_bbox_patch()}
            # An arrow that skips a column bends outward around it.
            bend = 0.25 * (box.get_position()[0] - source.get_position()[0] > 1)
            bend *= -1 if source.get_position()[1] > 0 else 1
            arrow = {"arrowstyle": "-|>", "color": style.GREY, "linewidth": 0.8, **ends}
            arrow["connectionstyle"] = f"arc3,rad={bend}"
            axes.annotate("", box.get_position(), source.get_position(), arrowprops=arrow)
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(-height / 2 - 0.3, height / 2))
    axes.set_axis_off()
    return figure
