"""The verdict as a few plain sentences."""

from driftcal.analysis import notes
from driftcal.analysis.verdict import Decided, Difference, NamedSetting, Undecided, Verdict
from driftcal.analysis.wording import histories_phrase, listed
from driftcal.experiment.protocol import Protocol


def sentences(verdict: Verdict, protocol: Protocol) -> list[str]:
    chosen, baseline = verdict.recommended, verdict.baseline
    if chosen is None or baseline is None:
        return [
            f"Too few users to tell: {verdict.validation_users:,} can be evaluated in the "
            f"validation period and {verdict.users:,} in the test period, and each needs "
            f"{protocol.options.min_users}. Nothing is recommended.",
            "Try a larger windows.size or horizon, or protocol: in_window with anchor: user.",
        ]
    told = [_advice(chosen, protocol), _against_baseline(verdict, protocol)]
    is_promised = chosen.valid_ndcg > baseline.valid_ndcg
    if is_promised and chosen.ndcg is not None and chosen.ndcg < (baseline.ndcg or 0):
        told.append("The gain in accuracy on validation did not hold in the test period.")
    changes = [
        f"{protocol.metrics.in_sentence(metric)} by {_change(gap)}"
        for metric in ("ndcg", "miscalibration")
        if (gap := (verdict.history_effect or {}).get(metric)) and gap.mean is not None
    ]
    if changes:
        told.append(
            "History alone, with the same model and re-ranker against all history, changes "
            f"{listed(changes)}."
        )
    if equals := [protocol.history(one.history, one.length) for one in verdict.equally_good]:
        phrase = histories_phrase(equals, protocol.study.cut.step)
        told.append(f"As accurate on validation: {phrase}.")
    told += [_by_segment(verdict.segments, chosen), _by_fold(verdict)]
    return told + notes.sentences(verdict.notes)


def _advice(chosen: NamedSetting, protocol: Protocol) -> str:
    history = protocol.history(chosen.history, chosen.length)
    data = (
        f"all history with {chosen.label}" if history.keeps_all and history.length else chosen.label
    )
    if chosen.reranker == "none":
        return f"Train {chosen.model} on {data}, with no re-ranker."
    weight = "" if chosen.weight is None else f" at weight {chosen.weight:g}"
    profile = f" and profile: {chosen.profile}" if chosen.profile else ""
    return f"Train {chosen.model} on {data}, and re-rank with {chosen.reranker}{weight}{profile}."


def _change(gap: Difference) -> str:
    interval = "" if gap.ci_low is None else f" [{gap.ci_low:+.3f}, {gap.ci_high:+.3f}]"
    return f"{gap.mean:+.3f}{interval}"


def _against_baseline(verdict: Verdict, protocol: Protocol) -> str:
    chosen, baseline, differences = verdict.recommended, verdict.baseline, verdict.differences
    assert chosen and baseline and differences
    if chosen.ndcg is None:
        return "It could not be tested: that history holds no rows before the test period."
    gaps = {
        metric: gap
        for metric in ("ndcg", "miscalibration", "evenness")
        if (gap := differences[metric]) and gap.mean is not None
    }
    tested = f"On the {verdict.users:,} users of the test period"
    if chosen == baseline:
        values = [
            f"{protocol.metrics.in_sentence(metric)} is {chosen.value(metric):.3f}"
            for metric in gaps
        ]
        return f"That is the baseline. {tested}, {listed(values)}."
    moves = [
        f"{protocol.metrics.in_sentence(metric)} goes from {baseline.value(metric):.3f} to "
        f"{chosen.value(metric):.3f} ({_change(gap)})"
        for metric, gap in gaps.items()
    ]
    return (
        f"{tested}, against the baseline of {baseline.model} on all history, {listed(moves)}. "
        "Brackets are 95% intervals."
    )


def _by_segment(segments: dict[str, Decided | Undecided], chosen: NamedSetting) -> str:
    by_history: dict[str, list[str]] = {}
    for name, one in segments.items():
        label = one.label if isinstance(one, Decided) else "too few users to tell"
        by_history.setdefault(label, []).append(name)
    if list(by_history) == [chosen.label]:
        return "Every segment of users does best with that history too."
    parts = [f"{label} for {listed(names)}" for label, names in by_history.items()]
    return f"Best history by segment: {'; '.join(parts)}."


def _by_fold(verdict: Verdict) -> str:
    if not verdict.folds:
        return "With one fold this rests on a single period: set folds to check earlier ones."
    chose = "; ".join(
        f"fold {one.fold} "
        + (f"chose {one.label}" if isinstance(one, Decided) else "had too few users")
        for one in verdict.folds
    )
    lead = {True: "agree", False: "do not all agree", None: "cannot tell"}[verdict.folds_agree]
    return f"The earlier folds {lead}: {chose}."
