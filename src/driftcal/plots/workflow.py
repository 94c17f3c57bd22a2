"""The rule graph of an `in_window` study, which stands for Lin et al.'s Figure 1."""

from matplotlib.figure import Figure

from driftcal.plots import style
from driftcal.plots.material import Material

#: Each rule's column and row, and the rules whose outputs it reads, less those implied by others.
RULES = {
    "ingest": (0, 1, ()),
    "categories": (3, 2, ("ingest",)),
    "timeline": (1, 1, ("ingest",)),
    "window": (2, 1, ("timeline",)),
    "splits": (3, 0, ("window",)),
    "tune": (3, 1, ("window",)),
    "describe": (4, 2, ("window", "categories")),
    "evaluate": (4, 1, ("tune", "categories")),
    "tables": (5, 1, ("evaluate", "describe")),
    "manifest": (6, 0, ("tables",)),
    "figures": (6, 1, ("tables",)),
    "report": (7, 1, ("figures", "manifest")),
}


def rule_graph(material: Material, _: str) -> Figure:
    figure, grid = style.canvas(1, 1, 2.0)
    axes, study = grid[0, 0], material.study
    lengths = len(study.histories)
    jobs = dict.fromkeys(("window", "splits"), lengths)
    jobs |= dict.fromkeys(("tune", "evaluate"), lengths * len(study.models))
    boxes = {}
    for rule, (column, row, _sources) in RULES.items():
        if rule != "categories" or material.has_categories:
            text = rule + (f"\n{jobs[rule]} jobs" if jobs.get(rule, 1) > 1 else "")
            frame = {"boxstyle": "round,pad=0.35", "fc": "#d4e8f5", "ec": style.COLOURS[0]}
            boxes[rule] = axes.text(column, row, text, ha="center", va="center", size=8, bbox=frame)
    for rule, box in boxes.items():
        for source in (boxes[name] for name in RULES[rule][2] if name in boxes):
            ends = {"patchA": source.get_bbox_patch(), "patchB": box.get_bbox_patch()}
            arrow = {"arrowstyle": "-|>", "color": style.GREY, "linewidth": 0.8, **ends}
            axes.annotate("", box.get_position(), source.get_position(), arrowprops=arrow)
    axes.set(xlim=(-0.5, 7.5), ylim=(-0.4, 2.4))
    axes.set_axis_off()
    return figure
