"""The look that all figures share: print size, and colours that colour-blind readers tell apart."""

import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from driftcal.config.root import Figures
from driftcal.files import atomic
from driftcal.reporting.figures.colours import colour
from driftcal.reporting.summary_text import WARNING

#: Keyword arguments of matplotlib's `plot`, such as `color` and `marker`.
Style = dict[str, Any]

#: The width of a two-column page, in inches.
WIDTH = 7.2
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<")
DASHES = ("-", "--", ":", "-.", (0, (7, 2)), (0, (4, 1, 1, 1, 1, 1)))
GREY = "#666666"
PALE_GREY = "#e8e8e8"
PALE_BLUE = "#d4e8f5"

#: Marks that no line joins. Plain models are drawn filled, and re-ranked ones hollow.
FILLED: Style = {"linestyle": "none", "markersize": 5, "zorder": 3}
HOLLOW: Style = {"linestyle": "none", "markersize": 4, "markerfacecolor": "none"}
STAR: Style = {
    "marker": "*",
    "markersize": 11,
    "markeredgecolor": "black",
    "markeredgewidth": 0.6,
    "linestyle": "none",
    "zorder": 5,
}

#: What seaborn's style "ticks" changes. Importing seaborn for that would take a second.
_TICKS_STYLE = {
    **dict.fromkeys(
        ("axes.edgecolor", "axes.labelcolor", "text.color", "xtick.color", "ytick.color"), ".15"
    ),
    "axes.axisbelow": True,
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "w",
    "patch.force_edgecolor": True,
}
#: Fonts for Chinese, Japanese and Korean, which matplotlib's own font lacks.
_CJK_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei")
#: The room that a legend takes: letters to the inch, an entry's mark in letters, a row in inches.
_LEGEND_LETTERS_PER_INCH = 14
_LEGEND_MARK_LETTERS = 6
_LEGEND_ROW_HEIGHT = 0.18
_MAX_LEGEND_COLUMNS = 4


def series(number: int) -> Style:
    """Return the style of a figure's nth series. Markers differ too, for prints in grey."""
    return {"color": colour(number), "marker": MARKERS[number % len(MARKERS)]}


def dashes(number: int) -> Style:
    """Return the style that sets a line apart from others of its colour."""
    return {"linestyle": DASHES[number % len(DASHES)]}


@contextmanager
def applied(settings: Figures | None) -> Iterator[list[str]]:
    """Apply the style within a block. Afterwards, the yielded list warns of any missing font."""
    font_warnings: list[str] = []
    with (
        matplotlib.rc_context(_rc_params(settings or Figures())),
        warnings.catch_warnings(record=True) as caught,
    ):
        yield font_warnings
    if any("missing from" in str(warning.message) for warning in caught):
        font_warnings.append(
            f"{WARNING}some labels in the figures have letters that no installed font has. For "
            "Chinese, Japanese or Korean, install Noto Sans CJK, empty matplotlib's cache folder "
            "and delete the figures, so that the next run draws them again."
        )


def _rc_params(settings: Figures) -> Any:
    installed = set(fontManager.get_font_names())
    return _TICKS_STYLE | {
        "font.family": ["DejaVu Sans", *(font for font in _CJK_FONTS if font in installed)],
        "font.size": settings.font_size,
        "xtick.labelsize": "small",
        "ytick.labelsize": "small",
        "legend.fontsize": "small",
        "legend.frameon": False,
        "axes.titlesize": "medium",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.formatter.useoffset": False,
        "grid.color": "#e6e6e6",
        "grid.linewidth": 0.6,
        "lines.linewidth": 1.3,
        "lines.markersize": 3.5,
        "lines.markeredgewidth": 0.75,
        "savefig.dpi": settings.dpi,
        "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
        "text.parse_math": False,
    }


def canvas(
    rows: int, columns: int, height: float, width: float = WIDTH, **subplot_options: Any
) -> tuple[Figure, np.ndarray]:
    """Return an empty figure of this size in inches, and its panels by row and column."""
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **subplot_options)


def legend(figure: Figure) -> None:
    """Put one legend below all panels. The figure grows to make room for it."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        panel_handles, names = axes.get_legend_handles_labels()
        handles.update(zip(names, panel_handles, strict=True))
    if not handles:
        return
    letters_across = int(_LEGEND_LETTERS_PER_INCH * figure.get_figwidth())
    longest_entry = _LEGEND_MARK_LETTERS + max(map(len, handles))
    columns = min(_MAX_LEGEND_COLUMNS, max(1, letters_across // longest_entry))
    figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=columns)
    rows = math.ceil(len(handles) / columns)
    figure.set_figheight(figure.get_figheight() + _LEGEND_ROW_HEIGHT * rows)


def wrap_labels(figure: Figure) -> None:
    """Break the axis labels that are longer than their panel, which the layout would cut off."""
    figure.draw_without_rendering()
    for axes in figure.axes:
        for dimension, label in enumerate((axes.xaxis.label, axes.yaxis.label)):
            length = label.get_window_extent().size[dimension]
            room = axes.bbox.size[dimension]
            if length > room:
                text = label.get_text()
                letters = max(1, int(len(text) * room / length))
                label.set_text(textwrap.fill(text, letters, break_long_words=False))


def save(figure: Figure, paths: Iterable[Path]) -> None:
    """Write the figure in the format of each path. A panel that is empty says so."""
    for axes in figure.axes:
        if axes.axison and not axes.has_data():
            axes.text(
                0.5, 0.5, "no values to show", color=GREY, ha="center", transform=axes.transAxes
            )
    # The layout is settled once, here. Otherwise saving draws each file twice to find it.
    if (dpi := matplotlib.rcParams["savefig.dpi"]) != "figure":
        figure.set_dpi(dpi)
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    figure.set_layout_engine(None)
    for path in paths:
        # Without its date, a PDF is the same in every run.
        metadata = {"CreationDate": None} if path.suffix == ".pdf" else None
        with atomic(path) as partial:
            figure.savefig(partial, format=path.suffix[1:], metadata=metadata)
