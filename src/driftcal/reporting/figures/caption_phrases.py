"""Phrases that captions share, worded for the study's protocol, folds and seeds."""

from collections.abc import Callable, Sequence

from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.outline import outline_of
from driftcal.reporting.wording import listed


def measured(experiment: Experiment, split: str = "test") -> str:
    """Where a split's values come from, such as 'in the test period'."""
    if not experiment.protocol.has_cutoff:
        return f"on the {split} rows"
    newest = " of the newest fold" if len(experiment.folds) > 1 else ""
    return f"in the {split} period{newest}"


def best_history(experiment: Experiment) -> str:
    """How the summary picks a setting's history, or nothing if no model has several."""
    if not compares_histories(experiment):
        return ""
    where = measured(experiment, "validation" if experiment.protocol.has_cutoff else "test")
    criterion = experiment.metrics.in_sentence(outline_of(experiment).criterion)
    return f"its best history by {criterion} {where}"


def compares_histories(experiment: Experiment) -> bool:
    return any(len(experiment.histories_of(model)) > 1 for model in experiment.study.models)


def first_seed(experiment: Experiment) -> str:
    """A clause for what is shown for one seed, or nothing if the study has no other."""
    return ", for the first seed" if len(experiment.study.seeds) > 1 else ""


def intervals(
    experiment: Experiment, metrics: Sequence[str], name_of: Callable[[str], str] | None = None
) -> str:
    """The sentences that say which of these metrics have an interval, and over what."""
    suite, sentences = experiment.metrics, []
    if any(suite[metric].per_user for metric in metrics):
        sentences.append("Bands or bars are 95% intervals over users.")
    if overall := [metric for metric in dict.fromkeys(metrics) if not suite[metric].per_user]:
        names = listed(list(map(name_of or suite.in_sentence, overall)))
        kind = f"a metric of all lists together ({names})"
        sentences.append(
            f"For {kind}, the 95% interval is over seeds, and there is none where they agree."
            if len(experiment.study.seeds) > 1
            else f"There is no interval for {kind}."
        )
    return " ".join(sentences)


def paragraph(*sentences: str) -> str:
    """The sentences that are not empty, as one text."""
    return " ".join(filter(None, sentences))
