"""The verdict as a few plain sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftcal.analysis import notes
from driftcal.analysis.verdict import (
    Decided,
    Difference,
    Differences,
    TestedSetting,
    Undecided,
    Verdict,
)
from driftcal.analysis.wording import histories_phrase, listed
from driftcal.experiment.protocol import Protocol

AIMS = ("ndcg", "miscalibration", "evenness")
_UNDECIDED = {
    "insufficient_data": "too few users",
    "requirements_not_met": "no setting within the limits",
}
_SIGNALS = {"trend": "item trends", "taste": "tastes", "repeats": "repeats", "time": "time"}


def sentences(verdict: Verdict, protocol: Protocol) -> list[str]:
    return list(Teller(verdict, protocol).tell())


def _change(gap: Difference) -> str:
    interval = "" if gap.ci_low is None else f" [{gap.ci_low:+.3f}, {gap.ci_high:+.3f}]"
    return f"{gap.mean:+.3f}{interval}"


def _measured(
    differences: Differences | None, metrics: tuple[str, ...] = AIMS
) -> dict[str, Difference]:
    gaps = {metric: (differences or {}).get(metric) for metric in metrics}
    return {metric: gap for metric, gap in gaps.items() if gap and gap.mean is not None}


@dataclass
class Teller:
    verdict: Verdict
    protocol: Protocol

    def tell(self) -> Iterator[str]:
        verdict = self.verdict
        if verdict.baseline is None:
            yield from self._undecided()
            return
        if verdict.recommended:
            yield self._advice(verdict.recommended)
            yield from self._against_baseline(verdict.recommended, verdict.baseline)
        yield from self._shortfalls()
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
        yield "Try a larger windows.size or horizon, or protocol: in_window with anchor: user."

    def _trained(self, setting: TestedSetting) -> str:
        history = self.protocol.history(setting.history, setting.length)
        is_weighted = history.keeps_all and history.length
        return f"{setting.model} on {'all history with ' * bool(is_weighted)}{setting.label}"

    def _reranked(self, setting: TestedSetting) -> str:
        reranking = self.protocol.reranking(setting.model, setting.variant)
        axes = self.protocol.study.rerankers[reranking.label].axes
        varied = {key for key in axes if len(axes[key]) > 1} | set(reranking.reranker.main_settings)
        parts = [] if setting.weight is None else [f"weight {setting.weight:g}"]
        parts += [
            f"{key} {value:g}" if isinstance(value, int | float) else f"{key}: {value}"
            for key, value in reranking.settings.items()
            if key in varied - {"weight"}
        ]
        return f"{reranking.label} at {listed(parts)}" if parts else reranking.label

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
        return listed(
            [
                f"{self.name(metric)} goes from {before[metric]:.3f} to {after[metric]:.3f} "
                f"({_change(gap)})"
                for metric, gap in _measured(gaps).items()
            ]
        )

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
            moves = self._moves(vars(baseline), vars(chosen), verdict.differences)
            yield (
                f"{tested}, against the baseline of {self._trained(baseline)}, {moves}. "
                "Brackets are 95% intervals."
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
            changes = [f"{self.name(metric)} by {_change(gap)}" for metric, gap in gaps.items()]
            yield (
                "History alone, with the same model and re-ranker against all history, changes "
                f"{listed(changes)}."
            )
        if equals := [protocol.history(one.history, one.length) for one in verdict.equally_good]:
            yield f"As accurate on validation: {histories_phrase(equals, protocol.study.cut.step)}."

    def _by_segment(self, chosen: TestedSetting) -> str:
        by_history: dict[str, list[str]] = {}
        for name, one in self.verdict.segments.items():
            label = one.label if isinstance(one, Decided) else f"{_UNDECIDED[one.status]} to tell"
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
