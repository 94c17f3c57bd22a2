"""Training SASRec's network, an epoch at a time."""

from typing import Any

import numpy as np
import torch

from driftcal.compute.threads import one_torch_thread
from driftcal.models.devices import require
from driftcal.models.sasrec.network import Network, softmax_slopes
from driftcal.models.sasrec.sequences import Sequences
from driftcal.seeds import derive

_READ_AT_ONCE = {"cpu": 1 << 12, "cuda": 1 << 17}


class Engine:
    def __init__(self, sequences: Sequences, options: Any, seed: int) -> None:
        require(options.device)
        self.sequences, self.options = sequences, options
        self.random = np.random.default_rng(derive(seed, "epochs"))
        self.network = Network(len(sequences.known), options, derive(seed, "weights"))
        self.optimizer = torch.optim.Adam(
            self.network.parameters(), options.learning_rate, fused=True
        )

    def _put(self, values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, device=self.options.device)

    @one_torch_thread()
    def train(self) -> None:
        """One pass over a row predicts all its steps, where RecBole makes a pass for each."""
        network, length = self.network.train(), self.options.max_length
        rows = self.sequences.packed(length, self.random)
        batches = -(-len(rows.item) // max(1, self.options.batch_size // length))
        usual_weight = float(rows.weight.sum()) / batches
        columns = (self._put(one).tensor_split(batches) for one in rows)
        for item, position, target, weight in zip(*columns, strict=True):
            self.optimizer.zero_grad()
            states, items = network(item, position).flatten(0, 1), network.items.weight
            by_state, items.grad = softmax_slopes(
                states, items, target.flatten(), weight.flatten() / usual_weight
            )
            states.backward(by_state)
            self.optimizer.step()

    @one_torch_thread()
    @torch.no_grad()
    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each user's state after their last item, and the items' embeddings."""
        network, options = self.network.eval(), self.options
        states = np.zeros((len(self.sequences.sizes), options.embedding_size), np.float32)
        for users, item in self.sequences.newest(options.max_length, _READ_AT_ONCE[options.device]):
            position = self._put(np.arange(item.shape[1])[None])
            states[users] = network(self._put(item), position)[:, -1].cpu().numpy()
        return states, network.items.weight.detach().cpu().numpy().copy()
