"""The verdict as a few plain sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from driftcal.analysis import notes
from driftcal.analysis.decision import AIMS as AIM_NAMES
from driftcal.analysis.decision import reading
from driftcal.analysis.verdict import (
    Decided,
    Difference,
    Differences,
    TestedSetting,
    Undecided,
    Verdict,
)
from driftcal.analysis.wording import histories_phrase, leading_item, listed
from driftcal.data.windows import LateRows
from driftcal.experiment.protocol import Protocol
from driftcal.rerankers.variants import Reranking

AIMS = tuple(AIM_NAMES)
_FLAWS = {
    "users_without_list": "{count} missing list{s} (scored 0)",
    "unknown_items": "{count} item{s} unknown at the cut-off (counted as misses)",
    "hidden_items": "{count} item{s} that the user had already (dropped)",
}
_LATER = {"later_users": "{count} user{s}", "later_items": "{count} item{s}"}
_UNDECIDED = {
    "insufficient_data": "too few users",
    "requirements_not_met": "no setting within the limits",
}
_SIGNALS = {"trend": "item trends", "taste": "tastes", "repeats": "repeats", "time": "time"}


def _measured(
    differences: Differences | None, metrics: tuple[str, ...] = AIMS
) -> dict[str, Difference]:
    gaps = {metric: (differences or {}).get(metric) for metric in metrics}
    return {metric: gap for metric, gap in gaps.items() if gap and gap.mean is not None}


@dataclass
class Teller:
    verdict: Verdict
    protocol: Protocol
    most_shown: pl.DataFrame
    late_rows: LateRows | None

    def tell(self) -> Iterator[str]:
        verdict = self.verdict
        if verdict.baseline is None:
            yield from self._undecided()
            return
        if verdict.recommended:
            yield self._advice(verdict.recommended)
            yield from self._against()
            yield from self._against_baseline(verdict.recommended, verdict.baseline)
        yield from self._retraining()
        yield from self._shortfalls()
        yield from leading_item(self.most_shown, "the recommended lists of the test period")
        yield from self._most_accurate()
        yield from self._learning()
        if verdict.recommended:
            yield from self._history()
            yield self._by_segment(verdict.recommended)
            yield self._by_fold()
        yield from notes.sentences(verdict.notes)

    def name(self, metric: str) -> str:
        return self.protocol.metrics.in_sentence(metric)

    def _undecided(self) -> Iterator[str]:
        if "too_few_users" not in self.verdict.notes:
            yield "No model could be fitted, so nothing is recommended."
            return
        yield (
            f"Too few users to tell: {self.verdict.validation_users:,} can be evaluated in the "
            f"validation period and {self.verdict.users:,} in the test period, and each needs "
            f"{self.protocol.options.min_users}. Nothing is recommended."
        )
        if late := self.late_rows:
            yield f"The cause is that {late.problem}. Leave them out with windows.end: {late.end}"
        else:
            yield "Try a larger windows.size or horizon, or protocol: in_window with anchor: user."

    def _trained(self, setting: TestedSetting) -> str:
        history = self.protocol.history(setting.history, setting.length)
        is_weighted = history.keeps_all and history.length
        return f"{setting.model} on {'all history with ' * bool(is_weighted)}{setting.label}"

    def _reranked(self, setting: TestedSetting) -> str:
        chain = self.protocol.reranking(setting.model, setting.variant).chain
        return ", then ".join(map(_with_settings, chain))

    def setting(self, setting: TestedSetting) -> str:
        is_plain = setting.reranker == "none"
        return self._trained(setting) + ("" if is_plain else f" with {self._reranked(setting)}")

    def _advice(self, chosen: TestedSetting) -> str:
        if chosen.reranker == "none":
            return f"Train {self._trained(chosen)}, with no re-ranker."
        return f"Train {self._trained(chosen)}, and re-rank with {self._reranked(chosen)}."

    def _moves(
        self, before: dict[str, float], after: dict[str, float], gaps: Differences | None
    ) -> str:
        users = _measured(gaps)["ndcg"].users
        return listed(
            [
                f"{self.name(metric)} goes from {before[metric]:.3f} to {after[metric]:.3f} "
                f"({gap})" + (f" on {gap.users:,} users" if gap.users != users else "")
                for metric, gap in _measured(gaps).items()
            ]
        )

    def _readings(self, gaps: Differences | None) -> str:
        """Words for each aim, and the figure for accuracy alone."""
        parts = []
        for metric, gap in _measured(gaps).items():
            words = reading(gap, self.protocol.metrics[metric].lower_is_better)
            verb = "shows" if words.startswith("no ") else "is"
            figure = f" ({self.name(metric)} {gap})" if metric == "ndcg" else ""
            parts.append(f"{AIM_NAMES[metric].lower()} {verb} {words.partition(',')[0]}{figure}")
        return listed(parts)

    def _against(self) -> Iterator[str]:
        against = self.verdict.against
        if not (against and _measured(against.differences)):
            return
        is_outside = against.model in self.verdict.outside
        name = against.model if is_outside else f"{against.model} on {against.label}"
        yield f"Against {name} in the test period, {self._readings(against.differences)}."
        some = _measured(against.differences_with_list).get("ndcg")
        if some and some.users < self.verdict.users:
            yield (
                f"On the {some.users:,} users who have a list from {name}, the difference in "
                f"{self.name('ndcg')} is {some}."
            )
        if is_outside:
            yield (
                "A log favours the system that was live while it was written, since users can "
                "only react to what they are shown. Confirm a change with an online test."
            )

    def _retraining(self) -> Iterator[str]:
        if not (advice := self.verdict.retraining):
            return
        size, tolerance = self.protocol.study.cut.step, self.protocol.options.tolerance
        losses = [
            f"{-loss:+.0%} after {size.phrase(age)}" for age, loss in advice.loss_by_age.items()
        ]
        limit = (
            "the longest tried"
            if advice.is_longest_tried
            else f"the longest within the tolerance of {tolerance:.0%}"
        )
        cost = f" and costs {advice.loss:.0%} on average" if advice.loss >= 0.005 else ""
        yield (
            f"Retrain at least every {size.phrase(advice.every)}, which is {limit}{cost}. In the "
            f"test period, as lists age, their {self.name('ndcg')} changes by {listed(losses)}."
        )

    def warn(self) -> Iterator[str]:
        verdict = self.verdict
        for model, counts in verdict.outside.items():
            if flaws := _counted(counts, _FLAWS):
                yield f"In the test period, the lists of {model} have {flaws}."
            if later := _counted(counts, _LATER):
                yield (
                    f"The lists of {model} may have been made after the cut-off, which would "
                    f"flatter them: they name {later} that the log has only after it."
                )
        rule = self.protocol.options.verdict
        if rule and rule.against and verdict.baseline and not verdict.against:
            yield f"{rule.against} has no lists in the test period, so nothing is compared with it."

    def _against_baseline(self, chosen: TestedSetting, baseline: TestedSetting) -> Iterator[str]:
        verdict, tested = self.verdict, f"On the {self.verdict.users:,} users of the test period"
        if chosen.ndcg is None:
            yield "It could not be tested: that history holds no rows before the test period."
        elif chosen == baseline:
            values = [
                f"{self.name(m)} is {chosen.value(m):.3f}" for m in _measured(verdict.differences)
            ]
            yield f"That is the baseline. {tested}, {listed(values)}."
        else:
            yield (
                f"{tested}, against the baseline of {self._trained(baseline)}, "
                f"{self._readings(verdict.differences)}."
            )
            if chosen.valid_ndcg > baseline.valid_ndcg and chosen.ndcg < (baseline.ndcg or 0):
                yield "The gain in accuracy on validation did not hold in the test period."
        if self.protocol.options.verdict and (over := verdict.over_folds) and over.folds > 1:
            moves = self._moves(over.baseline, over.recommended, over.differences)  # type: ignore[arg-type]
            yield f"Over {over.folds} folds, each with its own choice and test period, {moves}."

    def _shortfalls(self) -> Iterator[str]:
        def missed(metric: str, value: float | None, wanted: float | None) -> str:
            spelled = ("unknown" if one is None else f"{one:.3f}" for one in (value, wanted))
            return "{} is {} against {}".format(self.name(metric), *spelled)

        shortfalls = self.verdict.shortfalls
        if nearest := self.verdict.nearest:
            yield "No setting meets the limits of verdict.require, so nothing is recommended."
            misses = listed([missed(one.metric, one.value, one.wanted) for one in shortfalls])
            yield f"The nearest is {self.setting(nearest)}. On validation its {misses}."
        for one in shortfalls:
            if one.met_by and one.ndcg_cost is not None:
                price = "costs" if one.ndcg_cost > 0 else "gives up another aim, and gains"
                yield (
                    f"One aim stays below the baseline: on validation, "
                    f"{missed(one.metric, one.value, one.wanted)}. Meeting it takes "
                    f"{self.setting(one.met_by)}, which {price} {abs(one.ndcg_cost):.3f} of "
                    f"{self.name('ndcg')}."
                )

    def _most_accurate(self) -> Iterator[str]:
        best = self.verdict.most_accurate
        if self.protocol.options.verdict and best and best.ndcg is not None:
            which = "that one too" if best == self.verdict.recommended else self.setting(best)
            yield (
                f"The most accurate setting on validation is {which}, with a test "
                f"{self.name('ndcg')} of {best.ndcg:.3f}."
            )

    def _learning(self) -> Iterator[str]:
        if not (learning := self.verdict.learning):
            return
        size, model = self.protocol.study.cut.step, learning.model
        if learning.windows_needed:
            yield (
                f"Keep the last {size.phrase(learning.windows_needed)} for {model}: on validation, "
                "older rows add nothing measurable."
            )
        elif learning.lengths_tried:
            longest = size.phrase(max(learning.lengths_tried))
            yield f"Keep all history for {model}: on validation, the last {longest} alone do worse."
        else:
            yield f"Keep all history for {model}: no length was long enough to try it on less."
        losses = [
            f"{loss.share:.0%} without {_SIGNALS[name]}"
            if loss.is_significant
            else f"nothing measurable without {_SIGNALS[name]}"
            for name, loss in learning.without.items()
        ]
        yield f"Of its {self.name('ndcg')} on validation, {model} loses {listed(losses)}."
        if others := [
            f"{one.label} for {name}" for name, one in self.verdict.best_histories.items()
        ]:
            yield f"If you keep another model, the best history is {listed(others)}."

    def _history(self) -> Iterator[str]:
        verdict, protocol = self.verdict, self.protocol
        if gaps := _measured(verdict.history_effect, AIMS[:2]):
            changes = [f"{self.name(metric)} by {gap}" for metric, gap in gaps.items()]
            yield (
                "History alone, with the same model and re-ranker against all history, changes "
                f"{listed(changes)}."
            )
        if equals := [protocol.history(one.history, one.length) for one in verdict.equally_good]:
            yield f"As accurate on validation: {histories_phrase(equals, protocol.study.cut.step)}."

    def _by_segment(self, chosen: TestedSetting) -> str:
        by_history: dict[str, list[str]] = {}
        for name, one in self.verdict.segments.items():
            label = one.label if isinstance(one, Decided) else _UNDECIDED[one.status]
            by_history.setdefault(label, []).append(name)
        if list(by_history) == [chosen.label]:
            return "Every segment of users does best with that history too."
        parts = [f"{label} for {listed(names)}" for label, names in by_history.items()]
        return f"Best history by segment: {'; '.join(parts)}."

    def _by_fold(self) -> str:
        def chose(one: Decided | Undecided) -> str:
            return (
                f"chose {one.label}"
                if isinstance(one, Decided)
                else f"had {_UNDECIDED[one.status]}"
            )

        if not self.verdict.folds:
            return "With one fold this rests on a single period: set folds to check earlier ones."
        each = "; ".join(f"fold {one.fold} {chose(one)}" for one in self.verdict.folds)
        lead = {True: "agree", False: "do not all agree", None: "cannot tell"}
        return f"The earlier folds {lead[self.verdict.folds_agree]}: {each}."


def _counted(counts: dict[str, int], phrases: dict[str, str]) -> str:
    """Those that are not 0, in one phrase."""
    found = [
        phrase.format(count=f"{counts[key]:,}", s="s" * (counts[key] > 1))
        for key, phrase in phrases.items()
        if counts[key]
    ]
    return listed(found) if found else ""


def _with_settings(reranking: Reranking) -> str:
    weight, named = reranking.variant.weight, {*reranking.varied, *reranking.reranker.main_settings}
    parts = [] if weight is None else [f"weight {weight:g}"]
    parts += [
        f"{key} {value:g}" if isinstance(value, int | float) else f"{key}: {value}"
        for key, value in reranking.settings.items()
        if key in named - {"weight"}
    ]
    return f"{reranking.label} at {listed(parts)}" if parts else reranking.label
