"""The comparison with the model or the outside lists that the config's `verdict.against` names."""

from driftcal.evaluation.split_results import Setting
from driftcal.verdict.differences import Comparison, differences
from driftcal.verdict.fold import Fold
from driftcal.verdict.histories import best_plain_by_model
from driftcal.verdict.result import Against


def rival_of(fold: Fold) -> Setting | None:
    """Return the named model's plain setting at its best history, if that has test results."""
    model = fold.options.verdict_options.against
    if model is None:
        return None
    best = best_plain_by_model(fold.evidence).get(model)
    if best is not None:
        return best if best in fold.test else None
    # Outside lists have no history to choose, and neither has a model that learns its own.
    for setting in fold.test.evaluated:
        if setting.model == model and setting.is_plain and not setting.history.length:
            return setting
    return None


def compare_with(rival: Setting, fold: Fold) -> Against:
    """Return the rival's test metrics, and the differences of the recommended setting from them."""
    against = Against(**(fold.setting_keys(rival) | fold.metric_keys(rival)), differences=None)
    if fold.recommended is None:
        return against
    comparison = Comparison(fold.test, fold.recommended, rival)
    against.differences = differences([comparison])
    if rival.is_outside:
        trial_result = fold.results.newest_test_result(rival)
        users_with_list = trial_result.users[trial_result.has_list]
        against.differences_with_list = differences([comparison], users_with_list)
    return against
