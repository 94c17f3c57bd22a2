"""All that a study found, gathered from its tuning and evaluation files."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from driftcal.analysis import sentences, tables
from driftcal.analysis.scores import Scores
from driftcal.analysis.verdict import Fold, decide
from driftcal.analysis.wording import histories_phrase
from driftcal.config.studies import Study
from driftcal.experiment import outcome
from driftcal.experiment.tuning import Tuning
from driftcal.files import read_json
from driftcal.metrics.registry import user_metrics
from driftcal.paths import StudyPaths
from driftcal.protocols.task import History
from driftcal.protocols.trial import SPLITS, Trial
from driftcal.rerankers.apply import variants

Searches = dict[tuple[str, History, int], Tuning]


@dataclass
class Findings:
    tables: dict[str, pl.DataFrame]
    sentences: list[str]
    warnings: list[str]
    verdict: dict[str, Any] | None = None


def load_scores(
    study: Study, paths: StudyPaths, has_categories: bool, fold: int, split: str
) -> Scores:
    with np.load(paths.thirds) as saved:
        name = Trial(study.protocol, fold=fold).sample_name(split)
        scores = Scores(user_metrics(has_categories), saved[name])
    for model in study.models:
        settings = variants(study.sweeps_of(model))
        for history in study.histories:
            found = outcome.load(paths.outcome(model, history.name, fold), split)
            scores.add(model, history, settings, found)
    return scores


def gather(study: Study, paths: StudyPaths, has_categories: bool) -> Findings:
    described, numbers = read_json(paths.description), range(1, study.folds + 1)
    searches = {
        (model, history, number): Tuning.load(paths.tuning(model, history.name, number))
        for model in study.models
        for history in study.histories
        for number in numbers
    }

    def load(number: int) -> Fold:
        scores = {
            split: load_scores(study, paths, has_categories, number, split) for split in SPLITS
        }
        return Fold(study, number, users=described["users"].get(str(number), {}), **scores)

    is_forward, newest = study.protocol == "forward", load(1)
    test = tables.estimates(newest.test)
    validation = tables.estimates(newest.validation, None if is_forward else ["ndcg"])
    metrics = tables.metrics(test, validation)
    best = tables.best(newest.validation, newest.test, on_validation=is_forward)
    summary = tables.summary(metrics, best, study.criterion(has_categories))
    made = {"metrics": metrics, "best": best, "summary": summary, "tuning": tables.tuning(searches)}
    warnings = described["warnings"] + _warnings(study, newest.test, searches)
    if study.protocol == "random":
        return Findings(made, sentences.of_random(summary, study), warnings)
    if study.protocol == "in_window":
        return Findings(made, sentences.of_windows(best, study), warnings)
    folds, briefs = [_fold_rows(1, validation, test)], []
    for fold in map(load, numbers[1:]):
        folds.append(_fold_rows(fold.number, *map(tables.estimates, (fold.validation, fold.test))))
        briefs.append({"fold": fold.number, **fold.brief()})
    verdict = decide(newest, searches, briefs)
    verdict["sentences"], verdict["warnings"] = sentences.of_verdict(verdict, study), warnings
    return Findings(made | {"folds": pl.concat(folds)}, verdict["sentences"], warnings, verdict)


def _fold_rows(number: int, *by_split: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(
        tables.in_order(table).with_columns(fold=number, split=pl.lit(split))
        for split, table in zip(SPLITS, by_split, strict=True)
    )


def _warnings(study: Study, test: Scores, searches: Searches) -> list[str]:
    found = []
    if empty := {setting.history for setting in test.settings if setting not in test}:
        where = histories_phrase(list(empty), study.size) if study.size else "the log"
        found.append(f"Too little data to evaluate in {where}. Those cells are empty.")
    for model in study.models:
        points = [p for (m, _, _), search in searches.items() if m == model for p in search.points]
        if failed := [point for point in points if point.status == "failed"]:
            found.append(
                f"{len(failed)} of {len(points)} grid points of {model} failed "
                f"({failed[0].problem}). tables/tuning.csv lists them."
            )
    return found
