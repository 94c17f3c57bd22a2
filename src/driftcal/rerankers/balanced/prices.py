"""The items' prices, which are the exposure penalties of `balanced`.

Prices depend on the lists, and lists on the prices. Best-response dynamics bring the two into line:
users choose anew in turn, and each choice moves the prices before the next user's. Calibration is
part of every choice, so it cannot undo the prices' effect afterwards.
"""

import numpy as np

from driftcal.compute.top_k import NO_ITEM
from driftcal.rerankers.balanced.candidates import Candidates
from driftcal.rerankers.balanced.greedy import Objective, choose_in_turn

#: Rounds in which the prices settle, and then rounds over which the exposure is averaged.
BURN_IN_ROUNDS = 2
AVERAGED_ROUNDS = 2


def price(share_of_lists: np.ndarray, spread: float) -> np.ndarray:
    """Return the price of an item that this share of all lists holds."""
    return spread / 2 * share_of_lists ** (1 / 3)


def fit_prices(candidates: Candidates, objective: Objective, spread: float) -> np.ndarray:
    """Return each item's price, from the lists that these users settle on."""
    user_count = len(candidates.users)
    item_count = objective.item_categories.shape[0]
    if spread == 0:
        return np.zeros(item_count)

    lists = np.full((user_count, objective.k), NO_ITEM, np.int32)
    exposure = np.zeros(item_count, np.int64)
    price_by_exposure = price(np.arange(user_count + 1) / user_count, spread)
    for _ in range(BURN_IN_ROUNDS):
        choose_in_turn(candidates, objective, price_by_exposure, lists, exposure)

    mean_share = np.zeros(item_count)
    for _ in range(AVERAGED_ROUNDS):
        choose_in_turn(candidates, objective, price_by_exposure, lists, exposure)
        mean_share += exposure / user_count / AVERAGED_ROUNDS
    return price(mean_share, spread)
