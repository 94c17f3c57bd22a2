"""The sentences on the dataset, on how it was filtered, and on its segments of users."""

from driftcal.config.datasets import Dataset
from driftcal.config.prepare import Step
from driftcal.config.segments import segment_name
from driftcal.config.sources import SOURCES
from driftcal.config.windows import LAST_WHOLE, Windows
from driftcal.counting import listed
from driftcal.datasets.conditions import condition_for
from driftcal.protocols.samples.timeline import END_STEP
from driftcal.reporting.latex import escape
from driftcal.reporting.paper.bibliography import Bibliography
from driftcal.reporting.paper.layout import Layout
from driftcal.reporting.tables.export import TableLoader

#: The kinds of step that judge a row by itself, and so give the same result before any cut-off.
_ROW_FILTERS = ("rating", "dates")
_THIRDS_WORDS = {
    "activity": "their number of items",
    "entropy": "the entropy of their items' categories",
}


def data_sentences(
    layout: Layout, dataset: Dataset, tables: TableLoader, bibliography: Bibliography
) -> list[str]:
    """Return the sentences in LaTeX."""
    name = "a synthetic log" if dataset.synthetic else escape(layout.dataset_name)
    keys = SOURCES[dataset.source].cites if dataset.source else ()
    citation = bibliography.cite(keys, layout.paper.bibtex)
    size = tables("dataset").row(0, named=True)
    categories = f" in {size['categories']:,} categories" if size["categories"] else ""
    dates = f", from {size['start']} to {size['end']}" if size["start"] else ""
    sentences = [
        f"We used {name}{citation}, with {size['interactions']:,} interactions of "
        f"{size['users']:,} users with {size['items']:,} items{categories}{dates}."
    ]
    if tables("preparation").filter(step="repeated pairs")["removed"].sum():
        sentences.append("A repeated pair of user and item counts once in that number.")
    windows = layout.experiment.study.windows
    if kept := _filters(dataset, end_of_log(windows, tables) if windows else None):
        sentences.append(f"That is after keeping only {escape(', and then '.join(kept))}.")
    filters_users_or_items = any(step.kind not in _ROW_FILTERS for step in dataset.prepare)
    if layout.experiment.protocol.has_cutoff and filters_users_or_items:
        sentences.append(
            "In the experiments, the filters of users and items were applied anew to the rows "
            "before each predicted period."
        )
    return sentences


def segment_sentences(layout: Layout) -> list[str]:
    """Return, in plain text, how the segments that the paper shows were formed."""
    experiment, named = layout.experiment, []
    for exhibit in layout.paper.exhibits:
        named += layout.named_segments(exhibit)
    shown = [
        grouping
        for grouping in experiment.groupings
        if any(name == grouping or name.startswith(segment_name(grouping, "")) for name in named)
    ]
    rows = "before each predicted period" if experiment.protocol.has_cutoff else "in the whole log"
    sentences = [
        f"By {grouping}, users were cut into thirds by {_THIRDS_WORDS[grouping]} {rows}."
        for grouping in shown
        if grouping in _THIRDS_WORDS
    ]
    if own := [grouping for grouping in shown if grouping not in _THIRDS_WORDS]:
        sentences.append(
            f"Users were grouped by {listed(own)}, and one without a value was in no such group."
        )
    return sentences


def end_of_log(windows: Windows, tables: TableLoader) -> str | None:
    """Return the date or time at which `windows.end` ended the log in this run, if it did."""
    if windows.end != LAST_WHOLE:
        return windows.end
    for step in tables("preparation")["step"]:
        if step.startswith(END_STEP):
            return step.removeprefix(END_STEP)
    return None


def _filters(dataset: Dataset, windows_end: str | None) -> list[str]:
    """Return what each filter keeps, in the order in which they run."""
    kept = []
    if table := dataset.interactions:
        for column, wanted in table.where.items():
            kept.append(f"rows {condition_for(column, wanted, None).name}")
        if table.min_rating is not None:
            kept.append(Step(min_rating=table.min_rating).words)
    if windows_end:
        kept.append(Step(until=windows_end).words)
    return kept + [step.words for step in dataset.prepare]
