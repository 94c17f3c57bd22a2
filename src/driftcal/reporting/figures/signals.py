"""What a model that learns its history loses without each signal, and with less of the log."""

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from driftcal.reporting.figures import style
from driftcal.reporting.figures.history import curve
from driftcal.reporting.study_files import StudyFiles


def signals(files: StudyFiles, model: str) -> Figure:
    figure, grid = style.canvas(1, 2, 2.6)
    (kinds, lengths), size = grid[0], files.experiment.study.windowing.duration
    rows = files.table("signals").filter(pl.col("model") == model)
    if rows.is_empty():
        return figure
    names = (
        rows.filter(pl.col("length").is_null())["without"].unique(maintain_order=True)[1:].to_list()
    )
    amounts = [*rows["length"].drop_nulls().unique().sort(), None]
    for number, split in enumerate(("validation", "test")):
        look, own = style.series(number), rows.filter(split=split)
        left_out = own.filter(pl.col("without").is_in(names))
        places = [names.index(name) + 0.24 * number - 0.12 for name in left_out["without"]]
        kinds.hlines(places, left_out["change_low"], left_out["change_high"], color=look["color"])
        style.points(kinds, left_out["change"], places, look, is_filled=True)
        cut = own.filter(~pl.col("without").is_in(names)).sort("length", nulls_last=True)
        places = [amounts.index(length) for length in cut["length"]]
        curve(lengths, places, cut.rename({"ndcg": "mean"}), look, f"{split} period")
    kinds.axvline(0, color=style.GREY, linewidth=0.8, zorder=0.9)
    kinds.set_yticks(range(len(names)), [f"without {name}" for name in names])
    kinds.set(xlabel=f"Change in {files.label('ndcg')}", ylim=(len(names) - 0.5, -0.5), title=model)
    kinds.xaxis.set_major_locator(MaxNLocator(4))
    lengths.set_xticks(
        range(len(amounts)), [f"{one * size.number:g}" if one else "all" for one in amounts]
    )
    lengths.set(xlabel=f"Log that is kept ({size.noun}s)", ylabel=files.label("ndcg"), title=model)
    style.legend(figure)
    return figure
