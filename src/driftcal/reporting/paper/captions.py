"""The sentences that the captions of a paper's tables and figures share, in plain text."""

from collections.abc import Sequence

from driftcal.config.paper import Exhibit
from driftcal.counting import first_few, listed
from driftcal.reporting.paper.study import PaperStudy

_MOST_NAMED_SEGMENTS = 8


def datasets(studies: Sequence[PaperStudy]) -> str:
    return listed(list(dict.fromkeys(study.title for study in studies)))


def for_each_study(studies: Sequence[PaperStudy], sentences: Sequence[str]) -> list[str]:
    """Return the studies' sentences, of which one that does not hold for all names its datasets."""
    joined = []
    for sentence in dict.fromkeys(filter(None, sentences)):
        holds_for = [
            study for study, own in zip(studies, sentences, strict=True) if own == sentence
        ]
        if len(holds_for) < len(studies):
            sentence = f"On {datasets(holds_for)}, {sentence[0].lower()}{sentence[1:]}"
        joined.append(sentence)
    return joined


def about_folds(study: PaperStudy, exhibit: Exhibit) -> str:
    folds = len(study.experiment.folds)
    if folds == 1:
        return ""
    if exhibit.folds == "all":
        return f"Values are means over the test periods of {folds} folds."
    return f"Values are from the test period of the newest of {folds} folds."


def about_choices(study: PaperStudy, exhibit: Exhibit) -> str:
    """Return how validation chose among a re-ranker's settings, if any row had several."""
    choice, layout = exhibit.choose, study.layout
    if not choice or all(len(row.rerankings) == 1 for row in layout.rows(exhibit)):
        return ""
    in_each_fold = "In each fold, validation" if layout.pools_folds(exhibit) else "Validation"
    sentence = (
        f"{in_each_fold} chose the re-ranker settings that are not named, for the best "
        f"{layout.metric_in_sentence(choice.metric)}"
    )
    if choice.tolerance is None:
        return f"{sentence}."
    ndcg = layout.metric_in_sentence("ndcg")
    return (
        f"{sentence} among those that kept {100 * (1 - choice.tolerance):.6g}% of the plain "
        f"model's {ndcg}, or for the best {ndcg} if none did."
    )


def about_one_history(study: PaperStudy, exhibit: Exhibit) -> str:
    """Return the history that `histories` has fixed for all rows, if it has fixed one."""
    experiment = study.experiment
    named = [history for history in experiment.histories if [history.name] == exhibit.histories]
    models = {row.model for row in study.layout.rows(exhibit)}
    has_choice = [len(experiment.histories_of(model)) > 1 for model in models]
    if not named or not any(has_choice):
        return ""
    subject = "The models" if all(has_choice) else "The models with a choice of history"
    return f"{subject} were trained on {named[0].phrase(experiment.study.window_size)}."


def about_segments(study: PaperStudy, exhibit: Exhibit) -> str:
    """Return which segments are too small to judge, and whether they are shown."""
    shown, too_small = study.segments(exhibit)
    sentences = []
    for outcome, is_shown in (("are left out", False), ("are too small to judge", True)):
        segments = [name for name in too_small if (name in shown) == is_shown]
        if segments:
            names = first_few(list(map(study.layout.segment_name, segments)), _MOST_NAMED_SEGMENTS)
            sentences.append(
                f"Segments of fewer than {study.experiment.min_users} users {outcome}: {names}."
            )
    return " ".join(sentences)
