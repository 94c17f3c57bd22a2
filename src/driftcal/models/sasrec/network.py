"""The transformer of SASRec, with RecBole's layers, and its loss."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftcal.models.sasrec.linear import Linear, product

_INNER, _DEVIATION, _EPSILON = 4, 0.02, 1e-12
#: How many logits exist at a time.
_LOGITS = {"cpu": 1 << 20, "cuda": 1 << 26}
_FEWEST_STEPS = 256


class Dropout(nn.Module):
    """One random byte for each value, which is several times faster than torch's own on a CPU."""

    def __init__(self, share: float, random: torch.Generator) -> None:
        super().__init__()
        self.dropped, self.random = round(256 * share), random

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.dropped):
            return values
        words = torch.empty(-(-values.numel() // 8), dtype=torch.int64, device=values.device)
        lots = words.random_(-(2**63), None, generator=self.random).view(torch.uint8)
        kept = lots[: values.numel()].view(values.shape) >= self.dropped
        return values * kept.to(values.dtype).mul_(256 / (256 - self.dropped))


class Layer(nn.Module):
    def __init__(self, size: int, heads: int, dropout: Dropout) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.project, self.join = Linear(size, 3 * size), Linear(size, size)
        self.widen, self.narrow = Linear(size, _INNER * size), Linear(_INNER * size, size)
        self.first_norm, self.second_norm = (nn.LayerNorm(size, _EPSILON) for _ in range(2))

    def forward(self, states: Tensor, barrier: Tensor) -> Tensor:
        parts = self.project(states).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = parts.unbind()
        attention = (query * query.shape[-1] ** -0.5 @ key.mT + barrier).softmax(-1)
        attended = (self.dropout(attention) @ value).transpose(1, 2).flatten(2)
        states = self.first_norm(states + self.dropout(self.join(attended)))
        change = self.narrow(functional.gelu(self.widen(states)))
        return self.second_norm(states + self.dropout(change))


class Network(nn.Module):
    def __init__(self, items: int, options: Any, seed: int) -> None:
        super().__init__()
        size, random = options.embedding_size, torch.Generator(options.device).manual_seed(seed)
        self.items, self.positions = (nn.Embedding(n, size) for n in (items, options.max_length))
        self.norm, self.dropout = nn.LayerNorm(size, _EPSILON), Dropout(options.dropout, random)
        self.layers = nn.ModuleList(
            Layer(size, options.heads, self.dropout) for _ in range(options.layers)
        )
        for module in self.to(options.device).modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=_DEVIATION, generator=random)
            if isinstance(module, nn.Linear):
                nn.init.zeros_(module.bias)

    def forward(self, item: Tensor, position: Tensor) -> Tensor:
        """The state after each item, which sees the items of its own run up to itself."""
        place = torch.arange(item.shape[1], device=item.device)
        back = place[:, None] - place
        is_visible = (back >= 0) & (back <= position[:, None, :, None])
        barrier = torch.where(is_visible, 0, -torch.inf)
        states = self.dropout(self.norm(self.items(item) + self.positions(position)))
        for layer in self.layers:
            states = layer(states, barrier)
        return states


@torch.no_grad()
def softmax_slopes(
    states: Tensor, items: Tensor, target: Tensor, weight: Tensor
) -> tuple[Tensor, Tensor]:
    """The gradients by `states` and `items` of Σ weight · cross-entropy(states @ items.T, target).

    Autograd would keep every step's logits for every item, and pass over them four times.
    """
    by_state, by_item = torch.empty_like(states), torch.zeros_like(items)
    count = max(_FEWEST_STEPS, _LOGITS[states.device.type] // len(items))
    for start in range(0, len(states), count):
        part = slice(start, start + count)
        errors = product(states[part], items).softmax(1)
        errors[torch.arange(len(errors), device=errors.device), target[part]] -= 1
        by_state[part] = product(errors, items.T) * weight[part, None]
        by_item += product(errors.T, (states[part] * weight[part, None]).T)
    return by_state, by_item
