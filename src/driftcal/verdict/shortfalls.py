"""Where the chosen setting falls short of what the config asks for, on validation."""

from driftcal.verdict import rule
from driftcal.verdict.fold import Fold
from driftcal.verdict.result import Shortfall, nan_to_none
from driftcal.verdict.rule import Choice


def shortfalls(fold: Fold, choice: Choice) -> list[Shortfall]:
    """Return the limits that are missed, or else the preferred metrics below the reference's."""
    if not choice.meets_requirements:
        return _missed_limits(fold, choice)
    if rule.prefers_calibration_alone(fold.options.verdict_options):
        return []  # Under that default, the rule does not compare with the reference.
    return _below_reference(fold, choice)


def _missed_limits(fold: Fold, choice: Choice) -> list[Shortfall]:
    """Return the limits of `require` that even the nearest setting misses."""
    evidence = fold.evidence
    return [
        Shortfall(
            metric=metric,
            value=nan_to_none(evidence.mean(choice.setting, metric)),
            wanted=nan_to_none(limit),
        )
        for metric, limit in choice.limits.items()
        if rule.relative_miss(evidence, choice.setting, metric, limit) > 0
    ]


def _below_reference(fold: Fold, choice: Choice) -> list[Shortfall]:
    """Return the preferred metrics in which the recommended setting is worse than the reference.

    Each comes with the most accurate of the eligible settings that do reach the reference in it.
    """
    evidence, chosen, reference = fold.evidence, choice.setting, choice.reference
    below = []
    for metric in rule.preferred_metrics(evidence, fold.options.verdict_options, reference):
        if evidence.is_at_least_as_good(chosen, reference, metric):
            continue
        alternative = evidence.most_accurate(
            setting
            for setting in choice.eligible
            if evidence.is_at_least_as_good(setting, reference, metric)
        )
        below.append(
            Shortfall(
                metric=metric,
                value=evidence.mean(chosen, metric),
                wanted=evidence.mean(reference, metric),
                met_by=fold.with_test_metrics(alternative),
                ndcg_cost=evidence.ndcg(chosen) - evidence.ndcg(alternative),
            )
        )
    return below
