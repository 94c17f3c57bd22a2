"""The matrix products of the network, which are most of its work."""

from typing import Any

import torch
from torch import Tensor, nn

from driftcal.compute.dots import Dots


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right.T`. On an AMD CPU the BLAS in torch's wheels has a quarter of this speed."""
    if left.is_cuda:
        return left @ right.T
    return torch.from_numpy(Dots(right.detach().numpy())(left.detach().numpy()))


class _Affine(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(values, weight)
        return product(values, weight).add_(bias)

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (values, weight), slope = context.saved_tensors, slopes[0].contiguous()
        return product(slope, weight.T), product(slope.T, values.T), slope.sum(0)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        rows = input.flatten(0, -2).contiguous()
        return _Affine.apply(rows, self.weight, self.bias).unflatten(0, input.shape[:-1])
