"""The look that all figures share: print size, and colours that colour-blind readers tell apart."""

import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from driftcal.config.root import Figures
from driftcal.files import atomic
from driftcal.reporting.wording import WARNING

#: Inches: the width of a two-column page.
WIDTH = 7.2
#: Okabe and Ito's palette, without the yellow that fades on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<")
GREY, PALE = "#666666", "#d4e8f5"
STAR: dict[str, Any] = {
    "marker": "*",
    "markersize": 11,
    "markeredgecolor": "black",
    "markeredgewidth": 0.6,
    "linestyle": "none",
    "zorder": 5,
}
_WIDE_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei")


def series(number: int) -> dict[str, Any]:
    """Colour and marker both differ, so that a grey print stays legible."""
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


@contextmanager
def applied(settings: Figures | None) -> Iterator[list[str]]:
    """Once the block has ended, the list that it yields says whether a font is missing."""
    settings = settings or Figures()
    installed = set(fontManager.get_font_names())
    choices: Any = {
        "font.family": ["DejaVu Sans", *(font for font in _WIDE_FONTS if font in installed)],
        "font.size": settings.font_size,
        **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), "small"),
        "axes.titlesize": "medium",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.formatter.useoffset": False,
        "grid.color": "#e6e6e6",
        "grid.linewidth": 0.6,
        "lines.linewidth": 1.3,
        "lines.markersize": 3.5,
        "legend.frameon": False,
        "savefig.dpi": settings.dpi,
        "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
        "text.parse_math": False,
    }
    notes: list[str] = []
    with (
        sns.axes_style("ticks"),
        matplotlib.rc_context(choices),
        warnings.catch_warnings(record=True) as caught,
    ):
        yield notes
    if any("missing from" in str(warning.message) for warning in caught):
        notes.append(
            f"{WARNING}some labels in the figures have letters that no installed font has. For "
            "Chinese, Japanese or Korean, install Noto Sans CJK, empty matplotlib's cache folder "
            "and delete the figures, so that the next run draws them again."
        )


def canvas(
    rows: int, columns: int, height: float, width: float = WIDTH, **grid: Any
) -> tuple[Figure, Any]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **grid)


def points(
    axes: Axes, x: Any, y: Any, look: dict[str, Any], is_filled: bool, label: str | None = None
) -> None:
    """Plain models are drawn filled, and re-ranked ones hollow."""
    sns.scatterplot(
        x=np.asarray(x),
        y=np.asarray(y),
        marker=look["marker"],
        s=24 if is_filled else 16,
        facecolor=look["color"] if is_filled else "none",
        edgecolor=look["color"],
        linewidth=0.7,
        label=label,
        legend=False,
        ax=axes,
    )


def legend(figure: Figure, columns: int = 4) -> None:
    """One legend below all panels. The figure grows to make room for it."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    if entries:
        columns = min(
            columns, max(1, int(14 * figure.get_figwidth()) // (6 + max(map(len, entries))))
        )
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + 0.18 * -(-len(entries) // columns))


def wrap_labels(figure: Figure) -> None:
    """The layout makes no room for a label that is longer than its panel, so break those."""
    figure.draw_without_rendering()
    for axes in figure.axes:
        for side, label in enumerate((axes.xaxis.label, axes.yaxis.label)):
            text, length = label.get_text(), label.get_window_extent().size[side]
            if length > axes.bbox.size[side]:
                letters = max(1, int(len(text) * axes.bbox.size[side] / length))
                label.set_text(textwrap.fill(text, letters, break_long_words=False))


def save(figure: Figure, paths: Iterable[Path]) -> None:
    for axes in figure.axes:
        if axes.axison and not axes.has_data():
            axes.text(
                0.5, 0.5, "no values to show", color=GREY, ha="center", transform=axes.transAxes
            )
    for path in paths:
        with atomic(path) as partial:
            timeless = {"CreationDate": None} if path.suffix == ".pdf" else None
            figure.savefig(partial, format=path.suffix[1:], metadata=timeless)
        figure.set_layout_engine("none")  # The first file has settled the layout.
