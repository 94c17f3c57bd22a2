"""Sampling and validation in torch, so that a GPU never waits for the host."""

import numpy as np
import torch

from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.models.bpr.common import positives
from driftcal.models.validation import Validation
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive

_BLOCK_CELLS = 1 << 20
_TABLES_AT_ONCE = {"cpu": 1, "cuda": 16}


class DeviceSampler:
    """The same distribution as `sampling.Sampler`, from torch's generator."""

    def __init__(self, training: Training, device: str) -> None:
        matrix = training.matrix
        self.seed, self.device = training.seed, device
        self.users, self.items = matrix.shape
        usable, probability = positives(training)
        rows = entry_rows(matrix).astype(np.int64)
        self.user, self.item = self._put(rows[usable]), self._put(matrix.indices[usable])
        self.starts, self.free = self._put(matrix.indptr), self._put(self.items - row_sizes(matrix))
        # How many unseen items precede each seen one. A search here finds a user's n-th unseen
        # item, so no draw is ever rejected.
        gaps = matrix.indices - (np.arange(matrix.nnz) - matrix.indptr[rows])
        self.gaps = self._put(rows * self.items + gaps)
        self.cumulative = None
        if probability is not None:
            self.cumulative = torch.tensor(np.cumsum(probability[usable]), device=device)

    def _put(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.int64, device=self.device)

    def draw(self, epoch: int) -> torch.Tensor:
        random = torch.Generator(self.device).manual_seed(derive(self.seed, "epoch", epoch))
        count = len(self.user)
        uniform = torch.rand(2, count, generator=random, dtype=torch.float64, device=self.device)
        if self.cumulative is None:
            order = torch.randperm(count, generator=random, device=self.device)
        else:
            order = torch.searchsorted(self.cumulative, uniform[0], right=True).clamp(max=count - 1)
        user = self.user[order]
        nth = (uniform[1] * self.free[user]).long()
        skipped = torch.searchsorted(self.gaps, user * self.items + nth, right=True)
        negative = nth + skipped - self.starts[user]
        return torch.stack([user, self.users + self.item[order], self.users + negative], dim=1)


class DeviceValidation:
    """`Validation` for a stack of embedding tables at once."""

    def __init__(self, validation: Validation, device: str) -> None:
        task, self.validation = validation.task, validation
        training = task.training
        self.users, items = training.matrix.shape
        self.k = min(validation.k, items)
        # Items are held in tie order, so that of equal scores the leftmost wins.
        order = np.argsort(training.tie_rank)
        self.order = torch.tensor(order, device=device)
        self.degree = torch.tensor(training.item_degree[order], dtype=torch.float32, device=device)
        self.blocks = []
        size = max(1, _BLOCK_CELLS // items)
        for start in range(0, len(validation.users), size):
            users = validation.users[start : start + size]
            seen = task.seen[users]
            parts = (
                users,
                training.is_absent[users],
                entry_rows(seen),
                training.tie_rank[seen.indices],
            )
            self.blocks.append([torch.tensor(part, device=device) for part in parts])

    def __call__(self, tables: torch.Tensor) -> list[float]:
        groups = tables.split(_TABLES_AT_ONCE[tables.device.type])
        return [score for group in groups for score in self._scores(group)]

    def _scores(self, tables: torch.Tensor) -> list[float]:
        items = tables[:, self.users + self.order] * (self.degree > 0)[:, None]
        lists = torch.cat([self._top(tables, items, *block) for block in self.blocks], dim=1)
        return [self.validation.of_lists(one) for one in lists.int().cpu().numpy()]

    def _top(
        self,
        tables: torch.Tensor,
        items: torch.Tensor,
        users: torch.Tensor,
        absent: torch.Tensor,
        seen_rows: torch.Tensor,
        seen_items: torch.Tensor,
    ) -> torch.Tensor:
        scores = torch.where(absent[:, None], self.degree, tables[:, users] @ items.mT) + 0.0
        scores[:, seen_rows, seen_items] = -torch.inf
        # torch.topk orders ties arbitrarily, so it gets integers: the score's bits, then the place.
        bits = scores.view(torch.int32).long()
        keys = torch.where(bits < 0, bits ^ 0x7FFFFFFF, bits) * (1 << 31)
        best = (keys - torch.arange(len(self.order), device=keys.device)).topk(self.k).indices
        return torch.where(scores.gather(2, best) == -torch.inf, -1, self.order[best])
