"""The transformer of SASRec, with RecBole's layers, and the gradients of its loss."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftcal.models.sasrec.linear import Linear, times_transposed
from driftcal.models.sasrec.options import SASRecOptions

#: As in RecBole: how much wider the feed-forward layer is than the embeddings, the standard
#: deviation of the initial weights, and the epsilon of layer normalisation.
_FEED_FORWARD_FACTOR = 4
_INITIAL_DEVIATION = 0.02
_NORM_EPSILON = 1e-12
#: So many logits exist at a time, but at least those of `_FEWEST_STEPS` steps.
_LOGITS_AT_ONCE = {"cpu": 1 << 20, "cuda": 1 << 26}
_FEWEST_STEPS = 256


class Network(nn.Module):
    def __init__(self, item_count: int, options: SASRecOptions, seed: int) -> None:
        super().__init__()
        size = options.embedding_size
        random = torch.Generator(options.device).manual_seed(seed)
        self.item_embedding = nn.Embedding(item_count, size)
        self.position_embedding = nn.Embedding(options.max_length, size)
        self.norm = nn.LayerNorm(size, _NORM_EPSILON)
        self.dropout = Dropout(options.dropout, random)
        self.layers = nn.ModuleList(
            TransformerLayer(size, options.heads, self.dropout) for _ in range(options.layers)
        )
        self.to(options.device)
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=_INITIAL_DEVIATION, generator=random)
            if isinstance(module, nn.Linear):
                nn.init.zeros_(module.bias)

    def forward(self, item: Tensor, position: Tensor) -> Tensor:
        """Return the state after each item. The inputs are as in `sequences.PackedRows`."""
        mask = _attention_mask(position)
        states = self.item_embedding(item) + self.position_embedding(position)
        states = self.dropout(self.norm(states))
        for layer in self.layers:
            states = layer(states, mask)
        return states


def _attention_mask(position: Tensor) -> Tensor:
    """Return what to add to attention so that an item sees only itself and its user's earlier ones.

    An item at position p has p items of the same user before it in its row.
    """
    column = torch.arange(position.shape[1], device=position.device)
    distance_back = column[:, None] - column
    is_visible = (distance_back >= 0) & (distance_back <= position[:, None, :, None])
    return torch.where(is_visible, 0, -torch.inf)


class Dropout(nn.Module):
    """Dropout by one random byte for each value, which is several times faster on a CPU.

    So the probability is rounded to 256ths.
    """

    def __init__(self, probability: float, random: torch.Generator) -> None:
        super().__init__()
        self.threshold = round(256 * probability)
        self.random = random

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or self.threshold == 0:
            return values
        words = torch.empty(math.ceil(values.numel() / 8), dtype=torch.int64, device=values.device)
        random_bytes = words.random_(-(2**63), None, generator=self.random).view(torch.uint8)
        is_kept = random_bytes[: values.numel()].view(values.shape) >= self.threshold
        return values * is_kept.to(values.dtype).mul_(256 / (256 - self.threshold))


class TransformerLayer(nn.Module):
    """Self-attention and a feed-forward network, each with a residual and then a layer norm."""

    def __init__(self, size: int, heads: int, dropout: Dropout) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.query_key_value = Linear(size, 3 * size)
        self.attention_output = Linear(size, size)
        self.feed_forward_in = Linear(size, _FEED_FORWARD_FACTOR * size)
        self.feed_forward_out = Linear(_FEED_FORWARD_FACTOR * size, size)
        self.attention_norm = nn.LayerNorm(size, _NORM_EPSILON)
        self.feed_forward_norm = nn.LayerNorm(size, _NORM_EPSILON)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        states = self.attention_norm(states + self.dropout(self._attention(states, mask)))
        return self.feed_forward_norm(states + self.dropout(self._feed_forward(states)))

    def _attention(self, states: Tensor, mask: Tensor) -> Tensor:
        projected = self.query_key_value(states).unflatten(2, (3, self.heads, -1))
        # Each of the three is rows by heads by length by a head's size.
        query, key, value = projected.permute(2, 0, 3, 1, 4).unbind()
        scaled_query = query * query.shape[-1] ** -0.5
        attention = (scaled_query @ key.mT + mask).softmax(-1)
        attended = (self.dropout(attention) @ value).transpose(1, 2).flatten(2)
        return self.attention_output(attended)

    def _feed_forward(self, states: Tensor) -> Tensor:
        return self.feed_forward_out(functional.gelu(self.feed_forward_in(states)))


@torch.no_grad()
def cross_entropy_gradients(
    states: Tensor, items: Tensor, target: Tensor, weight: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the gradients by `states` and `items` of Σ weight · cross-entropy(logits, target).

    The logits are `states @ items.T`. Autograd would keep every step's logits for every item, and
    pass over them four times.
    """
    by_state, by_item = torch.empty_like(states), torch.zeros_like(items)
    steps_at_once = max(_FEWEST_STEPS, _LOGITS_AT_ONCE[states.device.type] // len(items))
    for start in range(0, len(states), steps_at_once):
        steps = slice(start, start + steps_at_once)
        # The gradient by the logits is the probabilities, less 1 at the target.
        by_logit = times_transposed(states[steps], items).softmax(1)
        by_logit[torch.arange(len(by_logit), device=by_logit.device), target[steps]] -= 1
        by_state[steps] = times_transposed(by_logit, items.T) * weight[steps, None]
        by_item += times_transposed(by_logit.T, (states[steps] * weight[steps, None]).T)
    return by_state, by_item
