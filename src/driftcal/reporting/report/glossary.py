"""The one glossary of the report, the docs and the code.

The general terms are defined here, and each model, re-ranker and metric has its own `meaning`.
Running this module prints both as docs/glossary.md, which `make glossary` rewrites.
"""

from typing import NamedTuple

from driftcal.components import Registry
from driftcal.evaluation.experiment import MODELS_AND_LISTS
from driftcal.metrics.registry import METRICS
from driftcal.rerankers.registry import RERANKERS


class Definition(NamedTuple):
    #: A phrase in plain words. It is all that the report prints of a term.
    meaning: str
    #: Whole sentences, in Markdown, that the docs add to the phrase.
    details: str = ""


def baseline_meaning(history: str) -> str:
    """Return what the baseline is, given its history in words such as 'all history'."""
    return f"of the models on {history} with no re-ranker, the most accurate on validation"


_DATA_AND_TIME = {
    "log": Definition("a table with one row for each time that a user did something with an item"),
    "dataset": Definition("a log as a config names it, with its categories and its filters"),
    "repeat": Definition("a row with the same user and item as an earlier row"),
    "event": Definition("the kind of a row, such as a view or a purchase"),
    "target": Definition(
        "the events that a study predicts",
        "Rows of other events are still history. A target of `driftcal run` is something else: a "
        "name for the files to make.",
    ),
    "window": Definition(
        "the unit of time in which a study counts, such as a day or a week",
        "Window 1 is the newest.",
    ),
    "history": Definition(
        "how much of the log a model trains on",
        "`window-4` is the last four windows, and `all` is everything. `decay-2` is everything "
        "with a half-life of two windows. `learned` means that the model decides for itself.",
    ),
    "half-life": Definition("the age at which a row counts half as much as a new one"),
}

_TESTING = {
    "study": Definition(
        "one entry under `studies` in a config",
        "It names a dataset, a protocol and the methods to compare.",
    ),
    "protocol": Definition(
        "the way in which a log is divided into rows to train on and rows to find",
        "`forward` divides it by time, and the others hold out single rows.",
    ),
    "cut-off (a moment)": Definition(
        "the start of a period that is to be predicted", "Models see only the rows before it."
    ),
    "cut-off (a list length)": Definition(
        "the number of top places on which a metric is taken, as the 5 in `ndcg@5`",
        "The config key `cutoffs` has this sense.",
    ),
    "test period": Definition(
        "the stretch of the log after a cut-off, on which lists are scored",
        "No choice rests on it, except how often to retrain or refresh on a very short log, and "
        "the verdict then says so.",
    ),
    "validation": Definition(
        "the period before a test period, on which settings are tuned and chosen"
    ),
    "validation rows": Definition(
        "the rows on which models are tuned, which are not the test rows",
        "A protocol that holds out single rows has these in place of a validation period.",
    ),
    "period": Definition(
        "the stretch of time that is predicted, which is `horizon` windows",
        "`driftcal init --period` sets the size of a window.",
    ),
    "horizon": Definition("the number of windows in a test period, and in a validation period"),
    "fold": Definition("one run of the study at one cut-off, where fold 1 has the newest"),
    "split": Definition(
        "either of a fold's two evaluations, `validation` and `test`",
        "The folder `splits/` and the function `driftcal.split` use the word in its wider sense, "
        "for the whole division of the rows.",
    ),
    "grid": Definition(
        "every combination of the values that a config lists for a model",
        "One combination is a grid point, and tuning keeps the best point on validation.",
    ),
    "refit": Definition(
        "to train a tuned model again for the test, with the validation rows too",
        "The rule `refit` trains it once more, on the whole log, for the lists to ship.",
    ),
    "seed": Definition("a number that fixes all that is drawn at random"),
    "segment": Definition("a group of users for which every metric is reported separately"),
    "activity_low": Definition(
        "the third of users with the fewest items; then come _mid and _high"
    ),
    "entropy_low": Definition(
        "the third of users whose categories vary least; then come _mid and _high"
    ),
}

_LISTS_AND_VERDICT = {
    "model": Definition("a method that gives each user a score for each item"),
    "candidate": Definition(
        "an item that a list may hold",
        "For `blend` and for re-rankers, it is an item on a user's shortlist.",
    ),
    "re-rank": Definition(
        "to change the lists that a model's scores give",
        "A re-ranker does so for an aim besides accuracy.",
    ),
    "plain": Definition("without a re-ranker"),
    "method": Definition(
        "a model, alone or with one re-ranker",
        "That is its sense in a paper's tables and figures. Elsewhere it is any model, re-ranker "
        "or metric.",
    ),
    "label": Definition("the name that a config gives to a model, a re-ranker or a metric"),
    "setting": Definition(
        "a model on one history, either plain or with a re-ranker at fixed values",
        "The tables compare settings, and the verdict recommends one. The settings *of* a model or "
        "a re-ranker are its parameters.",
    ),
    "outside lists": Definition("lists from another system, which are measured but never fitted"),
    "signal": Definition("one kind of evidence that `blend` weighs, such as trends or repeats"),
    "taste match": Definition("the verdict's name for low miscalibration"),
    "spread": Definition(
        "the verdict's name for evenness", "It is also the setting of `balanced` that raises it."
    ),
    "baseline": Definition(baseline_meaning("all history")),
    "simple rule": Definition(
        "the ordinary model and history that are most accurate on validation, with no re-ranker",
        "Every model but `blend` is ordinary. It is what a team would run without driftcal.",
    ),
    "reference": Definition(
        "the baseline or the simple rule, whichever the verdict should be no worse than"
    ),
    "reach": Definition(
        "how much of what users chose in the test period a list could have held",
        "The rest is of new users, repeats that are hidden, and new items.",
    ),
    "verdict": Definition(
        "the setting that a `forward` study recommends, with the evidence for it"
    ),
    "tolerance": Definition("the share of NDCG that the verdict may give up for its other aims"),
    "ship": Definition("to fit one setting on the whole log, and write every user's list"),
    "retrain": Definition("to fit the same setting again, on newer rows"),
    "update": Definition("to give a saved recommender new rows, without fitting it again"),
    "refresh": Definition("to update a recommender with the newest rows, and then make new lists"),
    "replay": Definition(
        "a run through a past period with a recommender whose lists are refreshed"
    ),
    "row NDCG": Definition(
        "how high each item that a user chose stood in the list that they had then, from 0 to 1"
    ),
    "fallback list": Definition("the list for a user who has no rows"),
    "scorecard": Definition(
        "the table of how shipped lists did afterwards, beside what their study expected"
    ),
}

_CODE = {
    "experiment": Definition(
        "a study with its methods loaded",
        "`Study` holds what the config says, and `Experiment` holds the objects that it names.",
    ),
    "trial": Definition(
        "one model on one history", "A `Trial` tunes, fits and measures it, fold by fold."
    ),
    "system": Definition("a trial or a set of outside lists, which is anything that gives lists"),
    "timeline": Definition("the log's rows, each with the number of its window"),
    "sample": Definition(
        "the rows that a protocol cuts from the timeline, as plain arrays",
        "A `Sample` numbers its users and items anew, so rows outside it change no result.",
    ),
    "position": Definition("a user's row or an item's column in a matrix, as opposed to its ID"),
    "task": Definition(
        "what to train on, what to hide from the lists, and what to find",
        "A protocol makes a `Task` from a sample. A model gets only its `Training`.",
    ),
    "context": Definition(
        "a task together with the IDs, the categories and the length of a list",
        "A metric gets a `Context`.",
    ),
    "blind": Definition(
        "without the rows to be found", "A re-ranker gets a `BlindContext` with a `BlindTask`."
    ),
    "relevant": Definition("counting as a hit if it is in the user's list"),
    "audience": Definition("the users whose lists the metrics are given"),
    "block": Definition("the scores of some of the users, which are computed together"),
    "exposure": Definition("the number of lists that hold an item"),
    "job": Definition("one command that Snakemake runs, such as the `fit` job of one trial"),
    "stamp": Definition("a hash of a job's settings, its code and the content of its inputs"),
    "stale": Definition(
        "made under another stamp than the present one, or changed since it was made",
        "A job with a stale output runs again.",
    ),
}

_SECTIONS = {
    "Data and time": _DATA_AND_TIME,
    "Testing": _TESTING,
    "Lists and the verdict": _LISTS_AND_VERDICT,
    "Words of the code": _CODE,
}
#: Every general term.
DEFINITIONS = _DATA_AND_TIME | _TESTING | _LISTS_AND_VERDICT | _CODE

_PAGE_HEAD = """\
# Glossary

<!-- `make glossary` writes this page from src/driftcal/reporting/report/glossary.py. -->

The report, the manual and the code use these words in these senses. [Methods](methods.md) has the
formulas of the models, re-rankers and metrics."""


def markdown_page() -> str:
    """Return the text of docs/glossary.md."""
    sections = _SECTIONS | {
        "Models": _method_definitions(MODELS_AND_LISTS),
        "Re-rankers": _method_definitions(RERANKERS),
        "Metrics": _method_definitions(METRICS),
    }
    tables = [_markdown_table(heading, definitions) for heading, definitions in sections.items()]
    return "\n\n".join([_PAGE_HEAD, *tables])


def _method_definitions(registry: Registry) -> dict[str, Definition]:
    return {f"`{name}`": Definition(registry.load(name).meaning) for name in registry.built_in}


def _markdown_table(heading: str, definitions: dict[str, Definition]) -> str:
    lines = [f"## {heading}", "", "| Term | Meaning |", "|---|---|"]
    for term, (meaning, details) in definitions.items():
        text = f"{meaning[0].upper()}{meaning[1:]}. {details}".rstrip()
        lines.append(f"| {term} | {text} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(markdown_page())
