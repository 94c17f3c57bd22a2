"""A stack of BPR's grid points in torch, as one tensor that holds all their tables.

A single fit is too small to keep a GPU busy. The stack shares each batch and each kernel launch.
"""

from collections.abc import Iterator

import numpy as np
import torch

from driftcal.models.base import FinishedPoint
from driftcal.models.bpr.common import BETA1, BETA2, EPSILON, BPROptions, initial_weights
from driftcal.models.bpr.torch_sampling import TorchSampler
from driftcal.models.bpr.torch_validation import TorchValidation
from driftcal.models.devices import require_device
from driftcal.models.halving import SuccessiveHalving
from driftcal.models.validation import Validation


def search(
    grid: list[BPROptions], halving: SuccessiveHalving, validation: Validation
) -> Iterator[FinishedPoint]:
    """Yield each point as it finishes. It has no model, since a single fit rounds differently."""
    device, training = grid[0].device, validation.task.training
    require_device(device)
    sampler = TorchSampler(training, device)
    validate = TorchValidation(validation, device)
    engine = TorchStackEngine(
        [initial_weights(training, options.embedding_size) for options in grid], grid
    )
    while halving.running:
        points = halving.running.copy()
        engine.train(sampler.draw(halving.epoch))
        tables = engine.tables.transpose(0, 1)
        are_finite = tables.square().sum(dim=(1, 2)).isfinite().tolist()
        scores = [
            score if is_finite else None
            for score, is_finite in zip(validate(tables), are_finite, strict=True)
        ]
        yield from halving.record(scores)
        if halving.running != points:
            engine.keep([points.index(point) for point in halving.running])


class TorchStackEngine:
    """`TorchEngine` for many points that share their device and batch size.

    torch's Adam has one learning rate for a tensor, so the gradient and Adam are written out here.
    Narrower tables are padded with zeros, which get no gradient.
    """

    def __init__(self, weights: list[np.ndarray], grid: list[BPROptions]) -> None:
        device, self.batch_size = grid[0].device, grid[0].batch_size
        width = max(table.shape[1] for table in weights)
        stack = np.stack(
            [np.pad(table, ((0, 0), (0, width - table.shape[1]))) for table in weights]
        )
        #: Rows by points by width, so that one index reads or updates a row of every table.
        self.tables = torch.tensor(stack, device=device).transpose(0, 1).contiguous()
        #: Adam's first and second moments.
        self.mean, self.square = torch.zeros_like(self.tables), torch.zeros_like(self.tables)
        learning_rates = [[options.learning_rate] for options in grid]
        weight_decays = [[float(options.weight_decay)] for options in grid]
        self.learning_rates = torch.tensor(learning_rates, device=device)
        self.weight_decays = torch.tensor(weight_decays, device=device)
        self.steps = 0

    def keep(self, positions: list[int]) -> None:
        """Drop all tables but those at these positions."""
        self.tables = self.tables[:, positions].contiguous()
        self.mean = self.mean[:, positions].contiguous()
        self.square = self.square[:, positions].contiguous()
        self.learning_rates = self.learning_rates[positions]
        self.weight_decays = self.weight_decays[positions]

    def train(self, triples: torch.Tensor) -> None:
        """Train every table for one epoch on these triples."""
        for start in range(0, len(triples), self.batch_size):
            self._adam_step(self._gradient(triples[start : start + self.batch_size]))

    def _gradient(self, batch: torch.Tensor) -> torch.Tensor:
        """Return the gradient of the batch's mean of −log sigmoid(margin), plus weight decay."""
        user, positive, negative = self.tables[batch].unbind(1)
        difference = positive - negative
        margin = (user * difference).sum(dim=-1, keepdim=True)
        by_margin = -torch.sigmoid(-margin) / len(batch)
        by_row = torch.stack([by_margin * difference, by_margin * user, -by_margin * user], dim=1)
        # Unlike index_add_, this sums in a fixed order on a GPU.
        return (self.tables * self.weight_decays).index_put_((batch,), by_row, accumulate=True)

    def _adam_step(self, gradient: torch.Tensor) -> None:
        self.steps += 1
        self.mean.lerp_(gradient, 1 - BETA1)
        self.square.mul_(BETA2).addcmul_(gradient, gradient, value=1 - BETA2)
        denominator = (self.square / (1 - BETA2**self.steps)).sqrt_().add_(EPSILON)
        numerator = self.mean * self.learning_rates
        self.tables.addcdiv_(numerator, denominator, value=-1 / (1 - BETA1**self.steps))
