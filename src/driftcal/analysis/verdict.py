"""The verdict of a `forward` study: chosen on validation, and reported on the test period."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from driftcal.analysis.choice import Choice, Chooser
from driftcal.analysis.scores import Scores, Setting
from driftcal.analysis.statistics import mean, over_users
from driftcal.analysis.wording import history_phrase
from driftcal.config.studies import Study
from driftcal.experiment.tuning import Tuning
from driftcal.metrics.registry import OVER_LISTS
from driftcal.protocols.task import History

Json = dict[str, Any]


@dataclass
class Fold:
    study: Study
    number: int
    validation: Scores
    test: Scores
    #: Users who can be evaluated, by split.
    users: dict[str, int]

    def choice(self, segment: str = "all") -> Choice | None:
        """None where there are too few users."""
        if min(self.count(segment).values()) < self.study.min_users:
            return None
        return Chooser(self.validation, segment).choose(self.study.tolerance)

    def count(self, segment: str) -> dict[str, int]:
        if segment == "all":
            return {"users": self.users["test"], "validation_users": self.users["validation"]}
        splits = {"users": self.test, "validation_users": self.validation}
        return {
            name: max(scores.users(setting, segment) for setting in scores.settings)
            for name, scores in splits.items()
        }

    def brief(self, segment: str = "all") -> Json:
        """What this fold recommends for a segment, and how that did in its test period."""
        choice = self.choice(segment)
        if choice is None:
            return {"status": "insufficient_data", **self.count(segment)}
        ndcg, baseline = (
            _number(mean(self.test.per_user(setting, "ndcg", segment)))
            for setting in (choice.recommended, choice.baseline)
        )
        found = {**self.named(choice.recommended), "ndcg": ndcg, "baseline_ndcg": baseline}
        return {"status": "ok", **self.count(segment), **found}

    def named(self, setting: Setting) -> Json:
        return setting.columns | self.history(setting.history)

    def history(self, history: History) -> Json:
        phrase = history_phrase(history, self.study.cut.step)
        return {"history": history.kind, "length": history.length, "label": phrase}


def decide(fold: Fold, tuned: dict[tuple[str, History, int], Tuning], earlier: list[Json]) -> Json:
    """From the newest fold, and the `brief` of each earlier one."""
    choice = fold.choice()
    verdict: Json = {"status": "ok" if choice else "insufficient_data", **fold.count("all")}
    if choice is None:
        empty = dict.fromkeys(("recommended", "baseline", "differences"))
        return verdict | empty | {"notes": ["too_few_users"]}

    def described(setting: Setting) -> Json:
        recipe = tuned[setting.model, setting.history, fold.number].recipe
        assert recipe is not None
        names = dict.fromkeys(("ndcg", "miscalibration", *fold.test.metrics, *OVER_LISTS))
        values = {name: _tested(fold.test, setting, name) for name in names}
        valid = {"valid_ndcg": chooser.accuracy[setting]}
        return fold.named(setting) | vars(recipe) | values | valid

    chooser, chosen = Chooser(fold.validation), choice.recommended
    equals = chooser.equals(chosen)
    agreeing = [list(history) for history in (chosen.history, *equals)]
    folds = [
        brief
        | {
            "agrees": [brief["history"], brief["length"]] in agreeing
            if "history" in brief
            else None
        }
        for brief in earlier
    ]
    votes = [brief["agrees"] for brief in folds if brief["agrees"] is not None]
    on_all = chosen._replace(history=History())
    return verdict | {
        "recommended": described(chosen),
        "baseline": described(choice.baseline),
        "differences": _differences(fold.test, chosen, choice.baseline),
        "history_effect": None if on_all == chosen else _differences(fold.test, chosen, on_all),
        "equally_good": [fold.history(history) for history in equals],
        "segments": {name: fold.brief(name) for name in fold.test.segments if name != "all"},
        "folds": folds,
        "folds_agree": all(votes) if votes else None,
        "notes": _notes(fold.study, chooser, choice),
    }


def _number(value: float) -> float | None:
    return None if np.isnan(value) else value


def _tested(test: Scores, setting: Setting, metric: str) -> float | None:
    is_measured = metric in OVER_LISTS or metric in test.metrics
    return _number(mean(test.series(setting, metric))) if is_measured else None


def _differences(test: Scores, setting: Setting, reference: Setting) -> Json:
    found: Json = {"miscalibration": None}
    gaps = [test.per_user(setting, name) - test.per_user(reference, name) for name in test.metrics]
    for name, estimate in zip(test.metrics, over_users(gaps), strict=True):
        found[name] = estimate._asdict()
    gap = mean(test.per_seed(setting, "evenness")) - mean(test.per_seed(reference, "evenness"))
    users = test.users(setting)
    found["evenness"] = {"mean": _number(gap), "ci_low": None, "ci_high": None, "users": users}
    return {"ndcg": found["ndcg"]} | found


def _notes(study: Study, chooser: Chooser, choice: Choice) -> list[str]:
    chosen, plain = choice.recommended, chooser.best_plain()
    leader = chooser.most_accurate(list(plain.values()))
    tried = [history.length or 0 for history in plain if history.kind == chosen.history.kind]
    is_all = chosen.history == History()
    applies = {
        "history_makes_no_difference": not choice.eligible and not _all_wins(chooser, choice),
        "all_history_wins": not choice.eligible and _all_wins(chooser, choice),
        "popularity_wins": any(
            study.models[s.model].type == "popularity" for s in (chosen, leader)
        ),
        "trending_keeps_up": _trending_keeps_up(study, chooser, choice),
        "shortest_tried": not is_all and chosen.history.length == min(tried),
        "longest_tried": not is_all and chosen.history.length == max(tried),
    }
    return [note for note, holds in applies.items() if holds]


def _trending_keeps_up(study: Study, chooser: Chooser, choice: Choice) -> bool:
    """Whether trending on all history does as well as the best short history.

    The same model's short history is rival enough, unless another model is far ahead of it.
    """
    trending = [
        setting
        for setting in chooser.settings
        if setting.history == History()
        and not setting.is_plain
        and study.rerankers[setting.variant.reranker].type == "trending"
    ]
    short = [one for one in chooser.settings if one.is_plain and one.history in choice.eligible]
    if not (trending and short):
        return False
    best, rival = chooser.most_accurate(trending), chooser.most_accurate(short)
    if chooser.accuracy[best] >= (1 - study.tolerance) * chooser.accuracy[rival]:
        rival = chooser.most_accurate([one for one in short if one.model == best.model] or short)
    return chooser.keeps_up(best, rival)


def _all_wins(chooser: Chooser, choice: Choice) -> bool:
    """Whether every shorter history is significantly less accurate than the baseline."""
    rivals = [one for one in chooser.best_plain().values() if one != choice.baseline]
    return bool(rivals) and not chooser.keeps_up(chooser.most_accurate(rivals), choice.baseline)
