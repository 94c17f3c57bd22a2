"""The caption of each kind of figure. A sentence is left out where it would not hold."""

from driftcal.reporting.figures import calibration, history, caption_phrases as phrases, reranking, retraining
from driftcal.reporting.figures.caption_phrases import intervals, measured, paragraph
from driftcal.reporting.study_files import StudyFiles
from driftcal.reporting.wording import listed


def _if_histories_differ(files: StudyFiles, sentence: str) -> str:
    return sentence if phrases.compares_histories(files.experiment) else ""


def boxes(files: StudyFiles, model: str) -> str:
    return paragraph(
        f"Miscalibration of {model} {measured(files.experiment)} at each window length.",
        "A box holds the middle half of users, its whiskers end at the last user within 1.5 times "
        "its height, and the line joins the means. The second panel has NDCG.",
        intervals(files.experiment, ["miscalibration", "ndcg"]),
        _if_histories_differ(files, "A star marks the best mean of each line."),
    )


def by_segment(files: StudyFiles, model: str) -> str:
    return paragraph(
        f"Mean miscalibration of {model} {measured(files.experiment)} for each third of users, by "
        "their number of items and by the entropy of their categories, both in the whole log.",
        intervals(files.experiment, ["miscalibration"]),
        _if_histories_differ(files, "A star marks each third's lowest mean."),
    )


def change(files: StudyFiles, model: str) -> str:
    experiment = files.experiment
    names = listed(
        list(map(experiment.metrics.in_sentence, calibration.changed_metrics(experiment)))
    )
    return (
        f"The relative change in the mean {names} of {model} {measured(experiment)}, from each "
        "window length to the next. Where changes are large, the scale is logarithmic beyond 10%."
    )


def by_history(files: StudyFiles, _: str) -> str:
    experiment = files.experiment
    if experiment.protocol.has_cutoff:
        star = (
            "Where a model has several histories, a star marks the one that was best by the "
            f"panel's metric {measured(experiment, 'validation')}. The verdict has a rule of its "
            "own, and may choose another."
        )
    else:
        star = "A star marks each model's best mean among those that the panel shows."
    return paragraph(
        "The models with no re-ranker, against their history. Apart from validation NDCG, "
        f"they are measured {measured(experiment)}.",
        intervals(experiment, history.shown_metrics(experiment)),
        _if_histories_differ(files, star),
    )


def models(files: StudyFiles, _: str) -> str:
    experiment = files.experiment
    is_any_reranked = any(
        len(experiment.rerankings(model)) > 1 for model in experiment.study.models
    )
    return paragraph(
        f"Each model and re-ranker setting {measured(experiment)}.",
        intervals(experiment, reranking.compared_metrics(experiment)),
        "Hollow marks are re-ranked." if is_any_reranked else "",
    )


def weights(files: StudyFiles, label: str) -> str:
    experiment = files.experiment
    if files.recommended:
        which_history = (
            "Each model is at the recommended history where it has that one. The legend names "
            "the history that is shown."
        )
    elif best := phrases.best_history(experiment):
        which_history = f"Each model is at {best}, as found with no re-ranker."
    else:
        which_history = ""
    return paragraph(
        f"The effect of the weight of {label} {measured(experiment)}.",
        intervals(experiment, reranking.swept_metrics(experiment, label)),
        "Weight 0 was not tried, and the point at 0 is the model with no re-ranker."
        if reranking.starts_at_plain_model(experiment, label)
        else "",
        which_history,
    )


def ranks(files: StudyFiles, model: str) -> str:
    return (
        f"Forward against backward rank under {model}{phrases.first_seed(files.experiment)}. The "
        "items are those at the 10th, 50th and 99th percentile of degree, among items with a "
        "training row. Each point is a user who has no training row for the item, and at most "
        f"{reranking.MOST_POINTS:,} are drawn for an item."
    )


def tradeoff(files: StudyFiles, cost: str) -> str:
    experiment = files.experiment
    return paragraph(
        f"NDCG against {cost} {measured(experiment)}, for every setting that has both.",
        "The line joins the settings that no other beats on one without losing on the other.",
        "The recommended setting was chosen on validation, so it need not lie on that line."
        if files.recommended
        else "",
    )


def signals(files: StudyFiles, model: str) -> str:
    newest = ", in the newest fold" if len(files.experiment.folds) > 1 else ""
    return paragraph(
        f"On the left, how the NDCG of {model} changes when it is fitted without one kind of "
        "signal, or with the ages of all rows taken out. On the right, its NDCG on all of the "
        f"log, and on each shorter span of recent rows that was tried. Both are with no "
        f"re-ranker{newest}.",
        intervals(files.experiment, ["ndcg"]),
    )


def by_age(files: StudyFiles, _: str) -> str:
    experiment = files.experiment
    if not files.recommended:
        return "No setting is recommended, so no older lists were measured."
    return paragraph(
        f"The recommended setting {measured(experiment)}, when it is fitted on the log as it was "
        "before that period, by the age on the horizontal axis.",
        "The users and what they went on to choose are the same at every age.",
        intervals(experiment, retraining.shown_metrics(experiment)),
        "The verdict says which period its advice rests on." if files.verdict.retraining else "",
    )


def drift(files: StudyFiles, _: str) -> str:
    return paragraph(
        f"How far the categories that users consumed {measured(files.experiment)} are from their "
        "profile under each history. A user who has no profile there gets that of all users.",
        intervals(files.experiment, ["miscalibration"]),
        "A star marks the lowest mean, which was not tested against the others.",
    )


def rule_graph(files: StudyFiles, _: str) -> str:
    return "The workflow's rules for this study, with the number of jobs where a rule has several."
