"""Which of the glossary's terms a study's report explains, and where it explains each."""

import re
from collections.abc import Iterator

from driftcal.evaluation.experiment import MODELS_AND_LISTS, Experiment
from driftcal.reporting.report.glossary import DEFINITIONS, baseline_meaning
from driftcal.rerankers.registry import RERANKERS

_TERMS_OF_EVERY_STUDY = ("re-rank", "activity_low", "entropy_low")
_TERMS_WITH_CUTOFF = ("validation", "test period", "fold", "half-life", "simple rule", "row NDCG")


def glossary(experiment: Experiment, baseline_history: str | None) -> dict[str, str]:
    """Return the meaning of each term that the study's report may use.

    `baseline_history` is in words, and None if there is no baseline.
    """
    methods = _method_meanings(experiment)
    general = _general_meanings(experiment.protocol.has_cutoff, baseline_history)
    # A label such as `baseline` gives a word two meanings, and a text does not say which it has.
    ambiguous = methods.keys() & general.keys()
    return {
        term: meaning
        for term, meaning in (methods | general).items()
        if meaning and term not in ambiguous
    }


def _method_meanings(experiment: Experiment) -> dict[str, str]:
    """Return the meanings of the metrics, models and re-rankers. Some of them are empty."""
    study, metrics = experiment.study, experiment.metrics
    meanings = {
        metrics.in_sentence(name): metric.meaning for name, metric in metrics.at_top_k.items()
    }
    for registry, by_label in ((MODELS_AND_LISTS, study.models), (RERANKERS, study.rerankers)):
        for label, method in by_label.items():
            is_built_in = method.type in registry.built_in
            meanings[label] = registry.load(method.type).meaning if is_built_in else ""
    return meanings


def _general_meanings(has_cutoff: bool, baseline_history: str | None) -> dict[str, str]:
    if has_cutoff:
        meanings = {term: DEFINITIONS[term].meaning for term in _TERMS_WITH_CUTOFF}
    else:
        meanings = {"validation": DEFINITIONS["validation rows"].meaning}
    meanings |= {term: DEFINITIONS[term].meaning for term in _TERMS_OF_EVERY_STUDY}
    if baseline_history:
        meanings["baseline"] = baseline_meaning(baseline_history)
    return meanings


class Explainer:
    """Gives each term's meaning once, at the first text that uses it."""

    def __init__(self, meanings: dict[str, str]) -> None:
        self.unexplained = dict(meanings)

    def __call__(self, text: str) -> Iterator[tuple[str, str]]:
        """Yield each term that this text is the first to use, with its meaning."""
        for term in list(self.unexplained):
            # The meaning of activity_low explains activity_mid and activity_high too.
            stem = re.sub("_low$", "_", term)
            if re.search(rf"(?<!\w){re.escape(stem)}", text, re.IGNORECASE):
                yield term, self.unexplained.pop(term)
