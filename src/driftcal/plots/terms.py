"""The report's terms in plain words. Each method explains itself."""

import re
from collections.abc import Iterator

from driftcal.experiment.protocol import Protocol
from driftcal.models.registry import MODELS
from driftcal.rerankers.registry import RERANKERS

_GENERAL = {
    "baseline": "the most accurate model on all history, with no re-ranker",
    "validation": "the rows on which settings are chosen, apart from those that test them",
    "test period": "the newest stretch of the log, which no choice has seen",
    "fold": "the whole study repeated at an earlier cut-off",
    "re-rank": "to change the lists that a model's scores give, for an aim besides accuracy",
    "half-life": "the age at which a row counts half as much as a new one",
    "activity_low": "the third of users with the fewest items; then come _mid and _high",
    "entropy_low": "the third of users whose categories vary least; then come _mid and _high",
}


def glossary(protocol: Protocol) -> dict[str, str]:
    study, metrics = protocol.study, protocol.metrics
    terms = {metrics.in_sentence(name): metric.meaning for name, metric in metrics.plain.items()}
    for registry, labelled in ((MODELS, study.models), (RERANKERS, study.rerankers)):
        built_in = {
            label: one.type for label, one in labelled.items() if one.type in registry.built_in
        }
        terms |= {label: registry.load(kind).meaning for label, kind in built_in.items()}
    return {term: meaning for term, meaning in (terms | _GENERAL).items() if meaning}


class Explainer:
    """Gives each term's meaning once, at the first text that uses it."""

    def __init__(self, protocol: Protocol) -> None:
        self.left = glossary(protocol)

    def __call__(self, text: str) -> Iterator[tuple[str, str]]:
        for term in list(self.left):
            family = re.sub("_low$", "_", term)
            if re.search(rf"(?<!\w){re.escape(family)}", text, re.IGNORECASE):
                yield term, self.left.pop(term)
