"""A whole grid of BPR settings trained together, as one stack of tables on one device.

A single fit is too small to keep a GPU busy. The stack shares each batch and each kernel launch.
"""

from collections.abc import Iterator

import numpy as np
import torch

from driftcal.models.bpr.common import BETA1, BETA2, EPSILON, BPROptions, initial_weights
from driftcal.models.bpr.torch_validation import DeviceSampler, DeviceValidation
from driftcal.models.devices import require
from driftcal.models.halving import Finish, Race
from driftcal.models.validation import Validation


class StackedEngine:
    """Tables of different sizes are padded with zeros, which get no gradient."""

    def __init__(self, weights: list[np.ndarray], grid: list[BPROptions]) -> None:
        device, self.batch_size = grid[0].device, grid[0].batch_size
        width = max(table.shape[1] for table in weights)
        stack = np.stack(
            [np.pad(table, ((0, 0), (0, width - table.shape[1]))) for table in weights]
        )
        # Rows come first, so that one index reads or updates a row of every table.
        self.tables = torch.tensor(stack, device=device).transpose(0, 1).contiguous()
        self.mean, self.square = torch.zeros_like(self.tables), torch.zeros_like(self.tables)
        self.rate = torch.tensor([[options.learning_rate] for options in grid], device=device)
        self.decay = torch.tensor(
            [[float(options.weight_decay)] for options in grid], device=device
        )
        self.steps = 0

    def keep(self, places: list[int]) -> None:
        self.tables, self.mean, self.square = (
            state[:, places].contiguous() for state in (self.tables, self.mean, self.square)
        )
        self.rate, self.decay = self.rate[places], self.decay[places]

    def train(self, triples: torch.Tensor) -> None:
        for start in range(0, len(triples), self.batch_size):
            batch = triples[start : start + self.batch_size]
            user, liked, other = self.tables[batch].unbind(1)
            gap = liked - other
            slope = -torch.sigmoid(-(user * gap).sum(dim=-1, keepdim=True)) / len(batch)
            parts = torch.stack([slope * gap, slope * user, -slope * user], dim=1)
            # Unlike index_add_, this sums in a fixed order on a GPU.
            gradient = (self.tables * self.decay).index_put_((batch,), parts, accumulate=True)
            self.steps += 1
            self.mean.lerp_(gradient, 1 - BETA1)
            self.square.mul_(BETA2).addcmul_(gradient, gradient, value=1 - BETA2)
            spread = (self.square / (1 - BETA2**self.steps)).sqrt_().add_(EPSILON)
            self.tables.addcdiv_(self.mean * self.rate, spread, value=-1 / (1 - BETA1**self.steps))


def search(grid: list[BPROptions], race: Race, validation: Validation) -> Iterator[Finish]:
    """The points must share their device and batch size."""
    device, training = grid[0].device, validation.task.training
    require(device)
    sampler, validate = DeviceSampler(training, device), DeviceValidation(validation, device)
    engine = StackedEngine([initial_weights(training, o.embedding_size) for o in grid], grid)
    while places := list(race.running):
        engine.train(sampler.draw(race.running[places[0]].epoch))
        tables = engine.tables.transpose(0, 1)
        finite = tables.square().sum(dim=(1, 2)).isfinite().tolist()
        scores = zip(validate(tables), finite, strict=True)
        yield from race.report([score if is_finite else None for score, is_finite in scores])
        if len(race.running) < len(places):
            engine.keep([places.index(place) for place in race.running])
