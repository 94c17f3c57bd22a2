"""Running SASRec's network: training it an epoch at a time, and reading sequences with it."""

import math

import numpy as np
import torch

from driftcal.compute.arrays import Arrays
from driftcal.compute.threads import one_torch_thread
from driftcal.models.devices import require_device
from driftcal.models.sasrec.network import Network, cross_entropy_gradients
from driftcal.models.sasrec.options import SASRecOptions
from driftcal.models.sasrec.sequences import Sequences
from driftcal.seeds import derive

#: To work out the users' states, the network reads about so many items at a time.
_ITEMS_AT_ONCE = {"cpu": 1 << 12, "cuda": 1 << 17}


class Engine:
    def __init__(self, sequences: Sequences, options: SASRecOptions, seed: int) -> None:
        require_device(options.device)
        self.sequences, self.options = sequences, options
        self.random = np.random.default_rng(derive(seed, "epochs"))
        self.network = Network(len(sequences.vocabulary), options, derive(seed, "weights"))
        self.optimizer = torch.optim.Adam(
            self.network.parameters(), lr=options.learning_rate, fused=True
        )

    def _to_device(self, values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, device=self.options.device)

    @one_torch_thread()
    def train(self) -> None:
        """Train for one epoch.

        One pass over a row predicts all its steps, where RecBole makes a pass for each step.
        """
        network, options = self.network.train(), self.options
        rows = self.sequences.packed(options.max_length, self.random)
        rows_per_batch = max(1, options.batch_size // options.max_length)
        batches = math.ceil(len(rows.item) / rows_per_batch)
        mean_batch_weight = float(rows.weight.sum()) / batches
        in_batches = [self._to_device(array).tensor_split(batches) for array in rows]
        item_embeddings = network.item_embedding.weight
        for item, position, target, weight in zip(*in_batches, strict=True):
            self.optimizer.zero_grad()
            states = network(item, position).flatten(0, 1)
            by_state, item_embeddings.grad = cross_entropy_gradients(
                states, item_embeddings, target.flatten(), weight.flatten() / mean_batch_weight
            )
            states.backward(by_state)
            self.optimizer.step()

    @one_torch_thread()
    @torch.no_grad()
    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each user's state after their last item, and a copy of the items' embeddings."""
        network, options = self.network.eval(), self.options
        states = np.zeros((len(self.sequences.lengths), options.embedding_size), np.float32)
        at_once = _ITEMS_AT_ONCE[options.device]
        for users, item in self.sequences.last_items(options.max_length, at_once):
            position = self._to_device(np.arange(item.shape[1])[None])
            states[users] = network(self._to_device(item), position)[:, -1].cpu().numpy()
        return states, network.item_embedding.weight.detach().cpu().numpy().copy()

    def network_weights(self) -> Arrays:
        return {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}


class SequenceReader:
    """A trained network on the CPU, whatever device it was trained on."""

    def __init__(self, weights: Arrays, item_count: int, options: SASRecOptions) -> None:
        on_cpu = options.model_copy(update={"device": "cpu"})
        self.network = Network(item_count, on_cpu, seed=0).eval()
        self.network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    @one_torch_thread()
    @torch.no_grad()
    def state_after(self, items: np.ndarray) -> np.ndarray:
        """Return the state after the last of one user's items."""
        states = self.network(torch.as_tensor(items[None]), torch.arange(len(items))[None])
        return states[0, -1].numpy()
