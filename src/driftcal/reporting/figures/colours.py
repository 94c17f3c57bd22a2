"""The colours, and which of them a method has. The report's chart uses them without matplotlib."""

from driftcal.evaluation.experiment import Experiment

#: Okabe and Ito's palette without the yellow that fades on white, and then Paul Tol's darker ones.
_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288", "#44AA99", "#AA4499", "#117733", "#661100", "#888888"),
)


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def method_numbers(*experiments: Experiment) -> dict[tuple[str, str], int]:
    """Return a number for each model with each re-ranker's label. The plain models come first."""
    methods = [
        (model, reranking.label)
        for experiment in experiments
        for model in experiment.study.models
        for reranking in experiment.rerankings(model)
    ]
    plain_first = sorted(dict.fromkeys(methods), key=lambda method: method[1] != "none")
    return {method: number for number, method in enumerate(plain_first)}
