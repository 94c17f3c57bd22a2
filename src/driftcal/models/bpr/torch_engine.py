"""BPR's epoch in plain torch, on the CPU or a GPU. It reads like the formula."""

import numpy as np
import torch

from driftcal.models.bpr.common import BETA1, BETA2, EPSILON, BPROptions


class TorchEngine:
    def __init__(self, weights: np.ndarray, options: BPROptions) -> None:
        self.batch_size = options.batch_size
        self.table = torch.tensor(weights, device=options.device, requires_grad=True)
        self.optimizer = torch.optim.Adam(
            [self.table], options.learning_rate, (BETA1, BETA2), EPSILON, options.weight_decay
        )

    def weights(self) -> np.ndarray:
        return self.table.detach().cpu().numpy().copy()

    def train(self, triples: torch.Tensor) -> None:
        for start in range(0, len(triples), self.batch_size):
            user, liked, other = self.table[triples[start : start + self.batch_size]].unbind(1)
            margin = (user * (liked - other)).sum(dim=1)
            self.optimizer.zero_grad()
            (-torch.nn.functional.logsigmoid(margin).mean()).backward()
            self.optimizer.step()
