"""The rule that chooses a setting. It sees validation results only, and never the test period.

A setting is a model, the history that it trains on, and a re-ranker setting. It is plain if it has
no re-ranker. Say that validation gave these three, and that the config has its defaults:

       setting                          NDCG   miscalibration
    A  ease on all history              0.20   2.0
    B  ease on the last 7 days          0.30   1.9
    C  the same as B, but re-ranked     0.28   1.5

1. The baseline is A, the most accurate plain setting on all history.
2. B is plain and significantly more accurate than A. So its history is eligible too, and with it C.
3. The config has no limits under `require`, so all three meet them.
4. The best NDCG is 0.30, so a `tolerance` of 0.1 allows 0.27 or more. A drops out.
5. The metric to `prefer` is miscalibration, in which B is significantly worse than C. B drops out.
6. The most accurate of those left is recommended, which is C.

With a tolerance of 0.05, C would drop out in step 4 as well, and B would be recommended.

Step 5 has a second form. If `prefer` names any other metric, there is no significance test. The
settings that are worse than the reference in one of those metrics drop out, unless that would leave
none. Of the rest, the best in its weakest metric stays.

`blend` has a history of its own, `learned`. So it must pass step 2 like any other history, and is
the baseline only if no model was evaluated on all history.

The simple rule is the most accurate plain setting of an ordinary model, which here is B. The
reference is the baseline, unless the config says `reference: simple_rule`. The simple rule is found
with no test, so its history and `learned` then need none in step 2.

`keep_lead` limits what step 5 may give up. B leads A by 0.10, so with `keep_lead: 0.9` a setting
needs an NDCG of 0.29, and C drops out. With that key, the reference also wins if the others can
match it in the preferred metrics only by giving up all but a doubtful part of their lead.

`Fold` applies the rule only if both of its periods have `min_users` users.
"""

from dataclasses import dataclass

import numpy as np

from driftcal.config.verdict import VerdictOptions
from driftcal.evaluation.split_results import Setting
from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.histories.learned import Learned
from driftcal.stats.series import EPSILON
from driftcal.verdict.evidence import Evidence


@dataclass
class Choice:
    #: The setting to recommend. Unless `meets_requirements`, it is only the one that comes nearest.
    setting: Setting
    baseline: Setting
    #: It is None if the study has no ordinary model.
    simple_rule: Setting | None
    #: The one of those two that `verdict.reference` names, or else the baseline.
    reference: Setting
    #: The histories that beat the baseline significantly. Only these show that time matters.
    winning_histories: set[History]
    #: The settings that step 2 let compete.
    eligible: list[Setting]
    #: By metric, the worst value that `require` allows.
    limits: dict[str, float]
    meets_requirements: bool


def choose(evidence: Evidence, options: VerdictOptions, tolerance: float) -> Choice:
    """Return the choice under the config's keys `verdict` and `tolerance`."""
    # 1. The baseline is the most accurate plain setting on all history, and the simple rule on any.
    baseline, simple_rule = _baseline(evidence), _simple_rule(evidence)
    by_name = {"baseline": baseline, "simple_rule": simple_rule}
    reference = by_name[options.reference] or baseline

    # 2. Another history is eligible if it beats the baseline significantly.
    winning_histories = _winning_histories(evidence, baseline)
    eligible = _eligible(evidence, options, {baseline.history, *winning_histories}, simple_rule)

    # 3. Settings that miss a limit of `require` drop out. If all do, nothing is recommended.
    limits = _limits(evidence, options, by_name)
    contenders = [setting for setting in eligible if _largest_miss(evidence, setting, limits) == 0]
    if contenders:
        chosen = _best_trade_off(evidence, contenders, reference, options, tolerance)
    else:
        chosen = _nearest_to_limits(evidence, eligible, limits)
    return Choice(
        setting=chosen,
        baseline=baseline,
        simple_rule=simple_rule,
        reference=reference,
        winning_histories=winning_histories,
        eligible=eligible,
        limits=limits,
        meets_requirements=bool(contenders),
    )


def _best_trade_off(
    evidence: Evidence,
    contenders: list[Setting],
    reference: Setting,
    options: VerdictOptions,
    tolerance: float,
) -> Setting:
    """Return the setting that steps 4 to 6 choose."""
    # 4. Only those within the tolerance of the most accurate one stay.
    least_ndcg = (1 - tolerance) * max(map(evidence.ndcg, contenders))
    contenders = [setting for setting in contenders if evidence.ndcg(setting) >= least_ndcg]

    # 5. Only the best in the metrics of `prefer` stay.
    if prefers_calibration_alone(options):
        contenders = _keeping_lead(evidence, contenders, reference, options.keep_lead)
        contenders = _best_calibrated(evidence, contenders)
    else:
        metrics = preferred_metrics(evidence, options, reference)
        no_worse = _no_worse_than(evidence, contenders, reference, metrics)
        wants_lead = options.keep_lead is not None
        if wants_lead and _only_catches_up(evidence, contenders, no_worse, reference):
            return reference
        contenders = _keeping_lead(evidence, no_worse, reference, options.keep_lead)
        contenders = _best_in_weakest_metric(evidence, contenders, metrics)

    # 6. If several are left, the most accurate wins.
    return evidence.most_accurate(contenders)


# Steps 1 and 2: the baseline, the simple rule, and the eligible settings.


def _baseline(evidence: Evidence) -> Setting:
    best_plain = evidence.best_plain_by_history()
    if ALL in best_plain:
        return best_plain[ALL]
    # A study may have nothing but a model that learns its history. The first history stands in.
    return next(iter(best_plain.values()))


def _simple_rule(evidence: Evidence) -> Setting | None:
    ordinary = [
        setting
        for setting in evidence.settings
        if setting.is_plain and setting.history != Learned()
    ]
    return evidence.most_accurate(ordinary) if ordinary else None


def _winning_histories(evidence: Evidence, baseline: Setting) -> set[History]:
    """Return each history whose best plain setting beats the baseline significantly.

    Without this test, noise alone would often put one of many histories ahead of the baseline.
    """
    winners = evidence.significantly_more_accurate(challengers(evidence, baseline), than=baseline)
    return {setting.history for setting in winners}


def challengers(evidence: Evidence, baseline: Setting) -> list[Setting]:
    """Return the most accurate plain setting of each history other than the baseline's."""
    return [setting for setting in evidence.best_plain_by_history().values() if setting != baseline]


def _eligible(
    evidence: Evidence,
    options: VerdictOptions,
    histories: set[History],
    simple_rule: Setting | None,
) -> list[Setting]:
    """Return the settings on those histories, and any that the config lets in without a test."""
    if simple_rule and options.reference == "simple_rule":
        histories = histories | {simple_rule.history, Learned()}
    # Where the simple rule is a limit, there must be a setting that meets it.
    untested = simple_rule if options.names_simple_rule else None
    return [
        setting
        for setting in evidence.settings
        if setting.history in histories or setting == untested
    ]


# Step 3: the requirements.


def _limits(
    evidence: Evidence, options: VerdictOptions, by_name: dict[str, Setting | None]
) -> dict[str, float]:
    """Return the limits of `require` as numbers. One that names no value is NaN."""
    limits = {}
    for metric, limit in options.require.items():
        if isinstance(limit, str):
            setting = by_name[limit]
            limits[metric] = evidence.mean(setting, metric) if setting else np.nan
        else:
            limits[metric] = limit
    return limits


def relative_miss(evidence: Evidence, setting: Setting, metric: str, limit: float) -> float:
    """Return by what share of the limit the setting misses it, or 0 if it meets the limit."""
    value = evidence.mean(setting, metric)
    if np.isnan(limit):
        return 0  # The limit is another setting's value, and there is none.
    if np.isnan(value):
        return np.inf
    miss = evidence.metrics.sign(metric) * (limit - value)
    if miss <= EPSILON:
        return 0
    return miss / abs(limit) if limit else miss


def _largest_miss(evidence: Evidence, setting: Setting, limits: dict[str, float]) -> float:
    misses = (relative_miss(evidence, setting, metric, limit) for metric, limit in limits.items())
    return max(misses, default=0)


def _nearest_to_limits(
    evidence: Evidence, settings: list[Setting], limits: dict[str, float]
) -> Setting:
    """Return the setting whose largest miss is the smallest. Ties go to the most accurate."""
    misses = {setting: _largest_miss(evidence, setting, limits) for setting in settings}
    smallest = min(misses.values())
    return evidence.most_accurate(setting for setting in settings if misses[setting] == smallest)


# Step 5: the preferred metrics.


def prefers_calibration_alone(options: VerdictOptions) -> bool:
    """Return whether `prefer` has its default, under which step 5 is a significance test."""
    return set(options.prefer) == {"miscalibration"}


def _best_calibrated(evidence: Evidence, settings: list[Setting]) -> list[Setting]:
    """Return the least miscalibrated setting, and those that are not significantly worse."""
    if "miscalibration" not in evidence.metrics:
        return settings  # The dataset has no categories.
    best = min(settings, key=lambda setting: evidence.mean(setting, "miscalibration"))
    others = [setting for setting in settings if setting != best]
    worse = evidence.significantly_different(others, best, "miscalibration")
    return [best, *(setting for setting in others if setting not in worse)]


def preferred_metrics(evidence: Evidence, options: VerdictOptions, reference: Setting) -> list[str]:
    """Return the metrics of `prefer`, less those that the data give no value for."""
    return [
        metric
        for metric in dict.fromkeys(options.prefer)
        if metric in evidence.metrics and not np.isnan(evidence.mean(reference, metric))
    ]


def _no_worse_than(
    evidence: Evidence, settings: list[Setting], reference: Setting, metrics: list[str]
) -> list[Setting]:
    """Return the settings that reach the reference in every metric. If none does, all stay."""
    no_worse = [
        setting
        for setting in settings
        if all(evidence.is_at_least_as_good(setting, reference, metric) for metric in metrics)
    ]
    return no_worse or settings


def _keeping_lead(
    evidence: Evidence, settings: list[Setting], reference: Setting, share: float | None
) -> list[Setting]:
    """Return the settings that keep this share of the most accurate one's lead over the reference.

    A setting that gives up its whole lead on validation often loses in a later period. Where there
    is no lead, nothing is given up.
    """
    if share is None:
        return settings
    best = max(map(evidence.ndcg, settings))
    lead = max(best - evidence.ndcg(reference), 0)
    least_ndcg = best - (1 - share) * lead
    return [setting for setting in settings if evidence.ndcg(setting) >= least_ndcg - EPSILON]


def _only_catches_up(
    evidence: Evidence, settings: list[Setting], no_worse: list[Setting], reference: Setting
) -> bool:
    """Return whether matching the reference's other aims costs accuracy, and leaves no real lead.

    The cost is certain, and a lead of under one standard error is not.
    """
    best = evidence.most_accurate(no_worse)
    if reference not in no_worse or best == evidence.most_accurate(settings):
        return False
    lead = evidence.ndcg(best) - evidence.ndcg(reference)
    return lead < evidence.standard_error(best, reference)


def _best_in_weakest_metric(
    evidence: Evidence, settings: list[Setting], metrics: list[str]
) -> list[Setting]:
    """Return the settings whose weakest metric is the best, which is the maximin criterion.

    Each metric is scaled from 0 for the worst of these settings to 1 for the best. So a setting
    with 0.7 and 0.6 beats one with 1 and 0.2.
    """
    weakest = np.ones(len(settings))
    for metric in metrics:
        means = np.array([evidence.mean(setting, metric) for setting in settings])
        values = evidence.metrics.sign(metric) * means
        value_range = np.ptp(values)
        if value_range > EPSILON:
            weakest = np.minimum(weakest, (values - values.min()) / value_range)
    return [settings[index] for index in np.flatnonzero(weakest >= weakest.max() - EPSILON)]
