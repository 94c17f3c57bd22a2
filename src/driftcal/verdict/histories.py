"""What validation says of histories other than the chosen one."""

from driftcal.evaluation.split_results import Setting
from driftcal.protocols.histories.base import ALL, History
from driftcal.verdict.evidence import Evidence


def equally_good_histories(evidence: Evidence, chosen: Setting) -> list[History]:
    """Return those on which the same model and re-ranker are not significantly less accurate."""
    others = [
        setting
        for setting in evidence.settings
        if (setting.model, setting.reranker_key) == (chosen.model, chosen.reranker_key)
        and setting != chosen
    ]
    worse = evidence.significantly_less_accurate(others, than=chosen)
    return [setting.history for setting in others if setting not in worse]


def best_plain_by_model(evidence: Evidence) -> dict[str, Setting]:
    """Return each model's plain setting on the history that suits it best.

    As in the rule, that is all history unless another beats it significantly. A model that learns
    its history has no setting on all history, and is left out.
    """
    best = {}
    for model in dict.fromkeys(setting.model for setting in evidence.settings):
        by_history = evidence.best_plain_by_history(model)
        if ALL in by_history:
            on_all = by_history.pop(ALL)
            winners = evidence.significantly_more_accurate(list(by_history.values()), than=on_all)
            best[model] = evidence.most_accurate([on_all, *winners])
    return best
