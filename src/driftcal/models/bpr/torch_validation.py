"""The validation scores of a stack of tables, with their lists made in torch on their device."""

from typing import NamedTuple

import numpy as np
import torch

from driftcal.compute.sparse import entry_rows
from driftcal.compute.top_k import NO_ITEM
from driftcal.models.validation import Validation

#: So many scores of each table, of so many tables, exist at a time.
_BLOCK_CELLS = 1 << 20
_TABLES_AT_ONCE = {"cpu": 1, "cuda": 16}


class _UserBlock(NamedTuple):
    users: torch.Tensor
    #: Which of them have no training rows, and so get the popular items.
    is_absent: torch.Tensor
    #: Where the scores of the items that they have seen are.
    seen_rows: torch.Tensor
    seen_columns: torch.Tensor


class TorchValidation:
    """It gives each table the score that `Validation` gives a model with that table.

    The columns of its scores are the items by tie rank, so that of equal scores the leftmost wins.
    """

    def __init__(self, validation: Validation, device: str) -> None:
        self.validation = validation
        task, training = validation.task, validation.task.training
        self.user_count, item_count = training.matrix.shape
        self.k = min(validation.k, item_count)
        column_items = np.argsort(training.tie_rank)
        self.column_items = torch.tensor(column_items, device=device)
        self.item_degree = torch.tensor(
            training.item_degree[column_items], dtype=torch.float32, device=device
        )
        self.blocks = []
        block_size = max(1, _BLOCK_CELLS // item_count)
        for start in range(0, len(validation.users), block_size):
            users = validation.users[start : start + block_size]
            seen = task.seen[users]
            block = _UserBlock(
                users=torch.tensor(users, device=device),
                is_absent=torch.tensor(training.is_absent[users], device=device),
                seen_rows=torch.tensor(entry_rows(seen), device=device),
                seen_columns=torch.tensor(training.tie_rank[seen.indices], device=device),
            )
            self.blocks.append(block)

    def __call__(self, tables: torch.Tensor) -> list[float]:
        """Return the validation score of each table. `tables` is points by rows by width."""
        scores = []
        for group in tables.split(_TABLES_AT_ONCE[tables.device.type]):
            scores += [self.validation.of_lists(lists) for lists in self._lists(group)]
        return scores

    def _lists(self, tables: torch.Tensor) -> np.ndarray:
        """Return tables by users by k items."""
        has_rows = self.item_degree > 0
        item_embeddings = tables[:, self.user_count + self.column_items] * has_rows[:, None]
        lists = [self._block_lists(tables, item_embeddings, block) for block in self.blocks]
        return torch.cat(lists, dim=1).int().cpu().numpy()

    def _block_lists(
        self, tables: torch.Tensor, item_embeddings: torch.Tensor, block: _UserBlock
    ) -> torch.Tensor:
        scores = tables[:, block.users] @ item_embeddings.mT
        scores = torch.where(block.is_absent[:, None], self.item_degree, scores)
        scores = scores + 0.0  # This turns −0 into 0, so that equal scores have equal bits.
        scores[:, block.seen_rows, block.seen_columns] = -torch.inf
        best = _stable_top_k(scores, self.k)
        return torch.where(scores.gather(2, best) == -torch.inf, NO_ITEM, self.column_items[best])


def _stable_top_k(scores: torch.Tensor, k: int) -> torch.Tensor:
    """Return the columns of the `k` highest scores, and of equal scores the leftmost first.

    torch.topk orders ties arbitrarily. So it gets integers that have no ties: the score's bits,
    flipped if it is negative so that they sort as the score does, and then the column.
    """
    bits = scores.view(torch.int32).long()
    keys = torch.where(bits < 0, bits ^ 0x7FFFFFFF, bits) * (1 << 31)
    columns = torch.arange(scores.shape[-1], device=scores.device)
    return (keys - columns).topk(k).indices
