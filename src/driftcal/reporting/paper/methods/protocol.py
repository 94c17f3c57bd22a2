"""How a protocol split the log, in the words of a paper's section on methods."""

from dataclasses import dataclass, field

from driftcal.components import CITE
from driftcal.config.forward import ForwardOptions
from driftcal.config.windows import Windows
from driftcal.counting import listed
from driftcal.protocols.base import SPLITS, Protocol
from driftcal.protocols.forward import Forward
from driftcal.protocols.holdout import Holdout
from driftcal.protocols.in_window import InWindow
from driftcal.protocols.leave_last_out import LeaveLastOut
from driftcal.protocols.random import Random
from driftcal.reporting.paper.methods.data import end_of_log
from driftcal.reporting.tables.export import TableLoader

#: What seeds change in the split. These hold for the class itself, and not for a subclass.
_SEED_SENTENCES: dict[type, str] = {
    InWindow: "Each seed drew its own split.",
    Random: "Each seed drew its own split.",
    LeaveLastOut: "The split was the same for every seed, apart from the order of equal times.",
}


@dataclass
class ProtocolText:
    """A protocol's sentences, in plain text. What is not known of a user's protocol is empty."""

    #: Sentences on how the log was split.
    split: str
    #: Sentences on the dates of the validation and test periods.
    periods: list[str] = field(default_factory=list)
    #: A sentence on what several seeds change in the split.
    seeds: str = ""
    #: A sentence on the rows that the tested models were fitted on.
    fitting: str = ""
    #: Sentences on the items that a list could hold, and on the users who were evaluated.
    evaluation: str = ""
    #: For each target of calibration, the words for its items. The protocol's own is under None.
    targets: dict[str | None, str] = field(default_factory=dict)


def protocol_text(
    protocol: Protocol, tables: TableLoader, reported_folds: set[str]
) -> ProtocolText:
    """Return the sentences on how the protocol split the log and evaluated the lists."""
    kind = type(protocol)
    text = ProtocolText(split=_split(protocol, tables), seeds=_SEED_SENTENCES.get(kind, ""))
    if isinstance(protocol, Forward):
        _add_forward_task(text, protocol, tables)
        text.periods += _folds(protocol, tables, reported_folds)
    elif kind.task is Holdout.task:  # Nothing is known of a task that a subclass makes itself.
        _add_holdout_task(text, protocol)
    return text


def _split(protocol: Protocol, tables: TableLoader) -> str:
    # A subclass splits in another way than its parent, so only the exact class counts.
    if type(protocol) is Forward:
        return _forward_split(protocol, tables)
    if type(protocol) is InWindow:
        return _in_window_split(protocol.study.windowing, tables)
    text = protocol.paper_text or "The log was split by the protocol {name}."
    return text.replace("{name}", type(protocol).__name__)


def _windows(windowing: Windows, tables: TableLoader) -> str:
    end = end_of_log(windowing, tables)
    windows = f"windows of {windowing.duration.phrase(1)}"
    by_anchor = {
        "calendar": f"calendar {windows}, of which the last may be partial",
        "latest": f"{windows}, counted back from {end or 'its last event'}",
        "user": f"{windows}, counted back from each user's own last event",
    }
    return f"The log was cut into {by_anchor[windowing.anchor]}."


def _forward_split(protocol: Forward, tables: TableLoader) -> str:
    horizon = protocol.options.horizon
    period = "window" if horizon == 1 else f"{horizon} windows"
    return (
        f"{_windows(protocol.study.windowing, tables)} The last {period} formed the test period, "
        f"and the {period} before it the validation period."
    )


def _folds(protocol: Forward, tables: TableLoader, reported_folds: set[str]) -> list[str]:
    """Return the sentences on the older folds, which follow those on the newest fold's periods."""
    folds = protocol.options.folds
    if folds == 1:
        return []
    if "all" not in reported_folds:
        return [
            f"The results are those of this fold, the newest of {folds} that lay one period apart."
        ]
    tests = tables("periods").filter(split="test").sort("fold")
    starts, ends = tests["start"].drop_nulls(), tests["end"].drop_nulls()
    dates = _dates(starts[-1], ends[0]) if len(starts) else _dates(None, None)
    subject = "Results" if reported_folds == {"all"} else "Where a caption says so, results"
    measured = tables("folds").filter(split="test").drop_nulls("mean")["fold"].n_unique()
    periods = f"those {folds} periods"
    if measured < folds:
        periods = f"the {measured} of {periods} with enough data"
    return [
        f"This fold was the newest of {folds} that lay one period apart, whose test periods held "
        f"{dates}.",
        f"{subject} are means over {periods}, at equal weights.",
        "Each fold tuned and chose on its own validation period.",
    ]


def _in_window_split(windowing: Windows, tables: TableLoader) -> str:
    if windowing.anchor == "calendar":
        # A calendar window can be shorter than its size, so those are counted, not measured.
        size, unit = 1, "window"
    else:
        size, unit = windowing.duration.number, windowing.duration.noun
    amounts = [str(length * size) for length in windowing.lengths]
    span = unit if amounts == ["1"] else f"{listed(amounts)} {unit}s"
    last = "Each user's own last" if windowing.anchor == "user" else "The last"
    formed = "formed the sample, which was"
    if len(windowing.lengths) > 1:
        formed = "each formed a sample with its own test rows, which was"
    return (
        f"{_windows(windowing, tables)} {last} {span} {formed} split at random by user, 8:1:1 "
        f"into training, validation and test rows{CITE}. A user with fewer than ten rows gave one "
        "to the test and then one to validation, as long as one was left for training."
    )


def _add_forward_task(text: ProtocolText, protocol: Forward, tables: TableLoader) -> None:
    newest_fold = tables("periods").filter(fold=1).select("split", "start", "end")
    dates = {split: _dates(start, end) for split, start, end in newest_fold.iter_rows()}
    text.periods = [f"The {split} period held {dates[split]}." for split in SPLITS]
    text.fitting = (
        "Models were fitted only on rows from before the period that they predicted, and so were "
        "fitted anew at the start of the test period."
    )
    text.evaluation = _forward_evaluation(protocol.options)
    text.targets = {
        "past": "all the user's items before the predicted period",
        "window": "the user's items in the history that was trained on, at their weights there",
        "test": f"the items {_predicted(protocol.options)} in the predicted period",
    }
    text.targets[None] = text.targets["test"]


def _predicted(options: ForwardOptions) -> str:
    """Return the words after 'the items' for those that are to be found."""
    if options.target:
        return f"on which the user had the event {' or '.join(options.target)}"
    return "that the user consumed"


def _forward_evaluation(options: ForwardOptions) -> str:
    sentences = []
    had_before, chose = "that the user had had before", "consumed"
    if options.target:
        sentences.append(
            f"Only the items {_predicted(options)} were relevant, and rows of every event counted "
            "as history."
        )
        had_before, chose = "on which the user had had such an event before", "had such an event on"
    repeats = "counted as hits too" if options.repeats == "allow" else "were left out"
    sentences.append(
        "No negatives were sampled for the evaluation: a list could hold any item with a row "
        f"before the period, and those {had_before} {repeats}."
    )
    evaluated = (
        f"Users were evaluated if they had a row before the period, and in it {chose} an item "
        "that their list could hold"
    )
    if options.test_rows == "all":
        sentences.append(
            f"{evaluated} or an item with no earlier row. The latter counted as a miss."
        )
    else:
        sentences.append(f"{evaluated}.")
    return " ".join(sentences)


def _add_holdout_task(text: ProtocolText, protocol: Protocol) -> None:
    if protocol.refits:
        text.fitting = "For the test, models were refitted on the training and validation rows."
    else:
        text.fitting = "The tested models were fitted on the training rows alone."
    averaged = "Accuracy was averaged over the users with a test item"
    if protocol.tuning_metric == "precision":
        averaged += ", except that precision was averaged over all users"
    text.evaluation = (
        "No negatives were sampled for the evaluation: a list could hold any item of the data "
        f"that were split, but for the user's training and validation items. {averaged}."
    )
    text.targets = {
        "past": "the user's training and validation items",
        "window": "all the user's items in the data that were split, test items included",
        "test": "the user's test items",
    }
    text.targets[None] = text.targets["window"]


def _dates(start: str | None, end: str | None) -> str:
    """Return the words for a period's rows, from the days of its first and last one."""
    if start is None:
        return "no rows"
    return f"rows of {start}" if start == end else f"rows from {start} to {end}"
