"""A linear layer with driftcal's own matrix product, which is most of the network's work.

On an AMD CPU the BLAS in torch's wheels has a quarter of its speed. A GPU uses torch's product.
"""

from typing import Any

import torch
from torch import Tensor, nn

from driftcal.compute.dots import Dots


def times_transposed(left: Tensor, right: Tensor) -> Tensor:
    """Return `left @ right.T`. On a CPU, autograd does not see it."""
    if left.is_cuda:
        return left @ right.T
    dot_with_right = Dots(right.detach().numpy())
    return torch.from_numpy(dot_with_right(left.detach().numpy()))


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        rows = input.flatten(0, -2).contiguous()
        return _LinearFunction.apply(rows, self.weight, self.bias).unflatten(0, input.shape[:-1])


class _LinearFunction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(rows, weight)
        return times_transposed(rows, weight).add_(bias)

    @staticmethod
    def backward(context: Any, *output_gradients: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the gradients by the rows, the weight and the bias."""
        rows, weight = context.saved_tensors
        by_output = output_gradients[0].contiguous()
        by_rows = times_transposed(by_output, weight.T)
        by_weight = times_transposed(by_output.T, rows.T)
        return by_rows, by_weight, by_output.sum(0)
