"""An epoch's triples, drawn in torch so that a GPU never waits for the host."""

import numpy as np
import torch

from driftcal.compute.sparse import entry_rows, row_sizes
from driftcal.models.bpr.common import positives
from driftcal.protocols.tasks.training import Training
from driftcal.seeds import derive


class TorchSampler:
    """It draws from the same distribution as `sampling.Sampler`, with torch's generator."""

    def __init__(self, training: Training, device: str) -> None:
        matrix = training.matrix
        self.seed, self.device = training.seed, device
        self.user_count, self.item_count = matrix.shape
        entry_users = entry_rows(matrix).astype(np.int64)

        is_usable, probabilities = positives(training)
        self.positive_users = self._to_device(entry_users[is_usable])
        self.positive_items = self._to_device(matrix.indices[is_usable])
        self.cumulative_probabilities = None
        if probabilities is not None:
            self.cumulative_probabilities = torch.tensor(np.cumsum(probabilities), device=device)

        self.indptr = self._to_device(matrix.indptr)
        self.unseen_counts = self._to_device(self.item_count - row_sizes(matrix))
        # For each seen item, the number of the user's unseen items before it. An offset for each
        # user makes one sorted array of them all.
        seen_before = np.arange(matrix.nnz) - matrix.indptr[entry_users]
        unseen_before = matrix.indices - seen_before
        self.unseen_before = self._to_device(entry_users * self.item_count + unseen_before)

    def _to_device(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.int64, device=self.device)

    def draw(self, epoch: int) -> torch.Tensor:
        """Return the triples as rows of the table of embeddings, where items follow the users."""
        random = torch.Generator(self.device).manual_seed(derive(self.seed, "epoch", epoch))
        count = len(self.positive_users)
        for_positives, for_negatives = torch.rand(
            2, count, generator=random, dtype=torch.float64, device=self.device
        )
        if self.cumulative_probabilities is None:
            drawn = torch.randperm(count, generator=random, device=self.device)
        else:
            drawn = torch.searchsorted(self.cumulative_probabilities, for_positives, right=True)
            drawn = drawn.clamp(max=count - 1)
        users, positive = self.positive_users[drawn], self.positive_items[drawn]
        negative = self._nth_unseen(users, (for_negatives * self.unseen_counts[users]).long())
        return torch.stack([users, self.user_count + positive, self.user_count + negative], dim=1)

    def _nth_unseen(self, users: torch.Tensor, nth: torch.Tensor) -> torch.Tensor:
        """Return each user's `nth` unseen item by a binary search, so that no draw is rejected."""
        entry = torch.searchsorted(self.unseen_before, users * self.item_count + nth, right=True)
        seen_before = entry - self.indptr[users]
        return nth + seen_before
