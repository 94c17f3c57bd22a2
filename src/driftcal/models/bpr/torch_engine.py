"""BPR's epoch in plain torch, on the CPU or a GPU. It reads like the formula."""

import numpy as np
import torch

from driftcal.models.bpr.common import BETA1, BETA2, EPSILON, BPROptions


class TorchEngine:
    def __init__(self, weights: np.ndarray, options: BPROptions) -> None:
        self.batch_size = options.batch_size
        self.table = torch.tensor(weights, device=options.device, requires_grad=True)
        self.optimizer = torch.optim.Adam(
            [self.table],
            lr=options.learning_rate,
            betas=(BETA1, BETA2),
            eps=EPSILON,
            weight_decay=options.weight_decay,
        )

    def weights(self) -> np.ndarray:
        """Return a copy of the table of embeddings."""
        return self.table.detach().cpu().numpy().copy()

    def train(self, triples: torch.Tensor) -> None:
        """Train for one epoch on these triples."""
        for start in range(0, len(triples), self.batch_size):
            batch = triples[start : start + self.batch_size]
            user, positive, negative = self.table[batch].unbind(1)
            margin = (user * (positive - negative)).sum(dim=1)
            loss = -torch.nn.functional.logsigmoid(margin).mean()
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
