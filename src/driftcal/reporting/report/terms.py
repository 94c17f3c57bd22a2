"""The report's terms in plain words. Each method explains itself."""

import re
from collections.abc import Iterator

from driftcal.evaluation.experiment import MODELS_AND_LISTS, Experiment
from driftcal.rerankers.registry import RERANKERS

_GENERAL = {
    "re-rank": "to change the lists that a model's scores give",
    "activity_low": "the third of users with the fewest items; then come _mid and _high",
    "entropy_low": "the third of users whose categories vary least; then come _mid and _high",
}
_WITH_CUTOFF = {
    "validation": "the period before a test period, on which settings are tuned and chosen",
    "test period": "the stretch of the log after a cut-off, on which lists are scored",
    "fold": "one run of the study at one cut-off, where fold 1 has the newest",
    "half-life": "the age at which a row counts half as much as a new one",
}
_WITHOUT_CUTOFF = {"validation": "the rows on which models are tuned, which are not the test rows"}


def glossary(experiment: Experiment, baseline_history: str | None) -> dict[str, str]:
    """Each term's meaning. `baseline_history` is in words, and None if there is no baseline."""
    study, metrics = experiment.study, experiment.metrics
    terms = {metrics.in_sentence(name): metric.meaning for name, metric in metrics.plain.items()}
    for registry, labelled in ((MODELS_AND_LISTS, study.models), (RERANKERS, study.rerankers)):
        for label, method in labelled.items():
            is_built_in = method.type in registry.built_in
            terms[label] = registry.load(method.type).meaning if is_built_in else ""
    general = (_WITH_CUTOFF if experiment.protocol.has_cutoff else _WITHOUT_CUTOFF) | _GENERAL
    if baseline_history:
        general["baseline"] = (
            f"of the models on {baseline_history} with no re-ranker, the most accurate on "
            "validation"
        )
    # A label such as `baseline` gives a word two meanings, and a text does not say which it has.
    ambiguous = terms.keys() & general.keys()
    return {
        term: meaning
        for term, meaning in (terms | general).items()
        if meaning and term not in ambiguous
    }


class Explainer:
    """Gives each term's meaning once, at the first text that uses it."""

    def __init__(self, meanings: dict[str, str]) -> None:
        self.left = dict(meanings)

    def __call__(self, text: str) -> Iterator[tuple[str, str]]:
        for term in list(self.left):
            family = re.sub("_low$", "_", term)
            if re.search(rf"(?<!\w){re.escape(family)}", text, re.IGNORECASE):
                yield term, self.left.pop(term)
