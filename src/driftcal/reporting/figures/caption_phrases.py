"""Phrases that captions share, worded for the study's protocol, folds and seeds."""

from collections.abc import Callable, Sequence

from driftcal.counting import listed
from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.outline import outline_of

HOLLOW_MARKS = "Hollow marks are re-ranked."


def where_measured(experiment: Experiment, split: str = "test") -> str:
    """Return where a split's values come from, such as 'in the test period'."""
    if not experiment.protocol.has_cutoff:
        return f"on the {split} rows"
    newest = " of the newest fold" if len(experiment.folds) > 1 else ""
    return f"in the {split} period{newest}"


def compares_histories(experiment: Experiment) -> bool:
    """Return whether any model is trained on more than one history."""
    return any(len(experiment.histories_of(model)) > 1 for model in experiment.study.models)


def its_best_history(experiment: Experiment, in_each_fold: bool = False) -> str:
    """Return how the summary picks a setting's history, or nothing if no model has several."""
    if not compares_histories(experiment):
        return ""
    where = where_measured(experiment, "validation" if experiment.protocol.has_cutoff else "test")
    if in_each_fold:
        where = "in each fold's validation period"
    criterion = experiment.metrics.in_sentence(outline_of(experiment).criterion)
    return f"its best history by {criterion} {where}"


def for_the_first_seed(experiment: Experiment) -> str:
    """Return a clause for what is shown for one seed, or nothing if the study has no other."""
    return ", for the first seed" if len(experiment.study.seeds) > 1 else ""


def about_intervals(experiment: Experiment, metrics: Sequence[str]) -> str:
    return paragraph(*interval_sentences(experiment, metrics))


def interval_sentences(
    experiment: Experiment, metrics: Sequence[str], name_of: Callable[[str], str] | None = None
) -> list[str]:
    """Return the sentences that say which of these metrics have an interval, and over what."""
    suite = experiment.metrics
    sentences = []
    if any(suite[metric].per_user for metric in metrics):
        sentences.append("Bands or bars are 95% intervals over users.")
    overall = [metric for metric in dict.fromkeys(metrics) if not suite[metric].per_user]
    if overall:
        name_of = name_of or suite.in_sentence
        kind = f"a metric of all lists together ({listed([name_of(name) for name in overall])})"
        if len(experiment.study.seeds) > 1:
            sentences.append(
                f"For {kind}, the 95% interval is over seeds, and there is none where they agree."
            )
        else:
            sentences.append(f"There is no interval for {kind}.")
    return sentences


def paragraph(*sentences: str) -> str:
    """Return the sentences that are not empty, as one text."""
    return " ".join(filter(None, sentences))
