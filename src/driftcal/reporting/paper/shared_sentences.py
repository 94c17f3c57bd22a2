"""The sentences that the captions of a paper's tables and figures share, in plain text."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from driftcal.config.base import as_list
from driftcal.config.paper import Exhibit
from driftcal.counting import first_few, listed
from driftcal.reporting.paper.study import PaperStudy

AnyExhibit = TypeVar("AnyExhibit", bound=Exhibit)

_MOST_NAMED_SEGMENTS = 8


def datasets(studies: Sequence[PaperStudy]) -> str:
    return listed(list(dict.fromkeys(study.title for study in studies)))


def for_each_study(
    studies: Sequence[PaperStudy],
    exhibit: AnyExhibit,
    sentences_of: Callable[[PaperStudy, AnyExhibit], str | list[str]],
) -> list[str]:
    """Return the studies' sentences. One that does not hold for all of them names its datasets."""
    studies_by_sentence = defaultdict(list)
    for study in studies:
        for sentence in filter(None, as_list(sentences_of(study, exhibit))):
            studies_by_sentence[sentence].append(study)
    sentences = []
    for sentence, holds_for in studies_by_sentence.items():
        if len(holds_for) < len(studies):
            sentence = f"On {datasets(holds_for)}, {sentence[0].lower()}{sentence[1:]}"
        sentences.append(sentence)
    return sentences


def about_folds(study: PaperStudy, exhibit: Exhibit) -> list[str]:
    """Return which folds the values are from, if the study has several."""
    folds = len(study.experiment.folds)
    if folds == 1:
        return []
    if exhibit.folds == "newest":
        return [f"Values are from the test period of the newest of {folds} folds."]
    measured = [period for period in study.test_periods(exhibit).periods if period.has_results]
    count = f"{folds}" if len(measured) == folds else f"{len(measured)} of the {folds}"
    sentences = [f"Values are means over the test periods of {count} folds."]
    segments = study.segments(exhibit).shown
    if any(period.evaluated_users(name).size == 0 for period in measured for name in segments):
        sentences.append("A segment's mean leaves out any period in which it has no users.")
    return sentences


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
    if len(exhibit.histories) != 1:
        return ""
    experiment = study.experiment
    named = [history for history in experiment.histories if history.name in exhibit.histories]
    models = {row.model for row in study.layout.rows(exhibit)}
    has_choice = [len(experiment.histories_of(model)) > 1 for model in models]
    if not named or not any(has_choice):
        return ""
    subject = "The models" if all(has_choice) else "The models with a choice of history"
    return f"{subject} were trained on {named[0].phrase(experiment.study.window_size)}."


def about_segments(study: PaperStudy, exhibit: Exhibit) -> list[str]:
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
    return sentences
