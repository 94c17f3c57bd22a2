"""What a model that learns its history, such as blend, loses without each thing that it uses.

Its trial has fitted it again under each ablation: without one of its signals, or without the older
rows of the log.
"""

from driftcal.evaluation.split_results import Setting, SplitResults
from driftcal.models.ablations import Ablation
from driftcal.stats.paired import differ_from
from driftcal.stats.series import mean, pool_periods
from driftcal.verdict.evidence import Evidence
from driftcal.verdict.result import AblationLoss, Ablations

#: A change of NDCG by at most this share is too small to act on.
NEGLIGIBLE = 0.03


def ablated_settings(period: SplitResults) -> list[Setting]:
    """Return the plain setting of each model that was fitted under ablations too."""
    return [setting for setting in period.evaluated if period.ablations(setting)]


def ablation_losses(evidence: Evidence) -> Ablations | None:
    """Return what the most accurate of those models needs, or None if the study has none."""
    settings = ablated_settings(evidence.newest)
    if not settings:
        return None
    setting = evidence.most_accurate(settings)
    loss_by_signal, loss_by_length = {}, {}
    for ablation in evidence.newest.ablations(setting):
        loss = ablation_loss(evidence, setting, ablation)
        if ablation.length:
            loss_by_length[ablation.length] = loss
        else:
            loss_by_signal[ablation.without] = loss
    return Ablations(
        model=setting.model,
        without=loss_by_signal,
        windows_needed=windows_needed(loss_by_length),
        lengths_tried=list(loss_by_length),
        loss_by_length=loss_by_length,
    )


def ablation_loss(evidence: Evidence, setting: Setting, ablation: Ablation) -> AblationLoss:
    """Return the share of NDCG that an ablation costs, over the periods in which it was tried."""
    periods = [period for period in evidence.periods if ablation in period.ablations(setting)]
    whole = pool_periods([period.unablated(setting) for period in periods])
    ablated = pool_periods([period.ablations(setting)[ablation] for period in periods])
    differs = differ_from(whole, [ablated]).item()
    before, after = mean(whole), mean(ablated)
    return AblationLoss(
        share=1 - after / before if before else 0,
        is_significant=differs and after < before,
        is_significant_gain=differs and after > before,
    )


def windows_needed(loss_by_length: dict[int, AblationLoss]) -> int | None:
    """Return the shortest length that the log can be cut to, or None if all of it is needed.

    The loss must be negligible and not significant, at that length and at every longer one.
    """
    needed = None
    for length in sorted(loss_by_length, reverse=True):
        loss = loss_by_length[length]
        if loss.share > NEGLIGIBLE or loss.is_significant:
            break
        needed = length
    return needed
