"""RecTools' SASRec, trained on all rows and then further on the newer ones."""

import copy
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import periods
import torch
from periods import ITEM, TIME, USER, Period, Tuning
from pytorch_lightning import seed_everything
from rectools.dataset import Dataset, Interactions
from rectools.models import SASRecModel
from rectools.models.nn.transformers.lightning import TransformerLightningModule
from rectools.models.nn.transformers.sasrec import SASRecDataPreparator

SETTINGS = {"n_factors": 64, "n_blocks": 2, "n_heads": 1, "batch_size": 64, "lr": 0.002}
#: Pretraining is on all rows alike. It is cut short at this share of the CPU time.
PRETRAINING_SHARE = 0.3
#: With fewer rows for each user than this, a model overfits sooner. So it gets more dropout, and
#: fewer epochs of pretraining.
SHORT_HISTORY = 15
#: Fine-tuning weights the rows by each of these half-lives in turn, which are in periods. Each has
#: the share of the CPU time at which it ends. The refit needs the other half.
FINE_TUNING_SHARES = {1: 0.42, 0.25: 0.47}
#: A half-life also ends after so many epochs without a better validation NDCG.
PATIENCE = 4
#: A row with a smaller weight is only context for later rows.
LEAST_WEIGHT = 1 / 16
SAMPLED_ITEMS = 512


class SampledSoftmax(TransformerLightningModule):
    """The softmax loss over a batch's own targets, and a sample that stands for all other items.

    RecTools' own softmax scores every item at every position, padding included, and its sampled one
    draws negatives for each position. On one core, both leave time for far fewer epochs.
    """

    def training_step(self, batch: dict[str, torch.Tensor], batch_idx: int) -> torch.Tensor:
        item_model, is_target = self.torch_model.item_model, batch["yw"] > 0
        targets, labels = batch["y"][is_target].unique(return_inverse=True)
        shuffled = torch.randperm(item_model.n_items - 1) + 1  # Item 0 is the padding.
        others = shuffled[~torch.isin(shuffled, targets)]
        sampled = others[:SAMPLED_ITEMS]
        correction = torch.zeros(len(targets) + len(sampled))
        correction[len(targets) :] = math.log(len(others) / len(sampled))
        # Only the items that this batch needs are embedded. The padding keeps the number 0.
        scored = torch.cat([targets, sampled])
        needed = torch.cat([scored.new_zeros(1), batch["x"].flatten(), scored]).unique()
        embeddings = item_model(needed)
        inputs = {"x": torch.searchsorted(needed, batch["x"])}
        sessions = self.torch_model.encode_sessions(inputs, embeddings)[is_target]
        logits = torch.addmm(correction, sessions, embeddings[torch.searchsorted(needed, scored)].T)
        losses = torch.nn.functional.cross_entropy(logits, labels, reduction="none")
        weights = batch["yw"][is_target]
        return losses @ weights / weights.sum()

    def configure_optimizers(self) -> torch.optim.Adam:
        """Return the same Adam as RecTools does, in PyTorch's faster version."""
        if self.optimizer is None:
            weights = self.torch_model.parameters()
            self.optimizer = torch.optim.Adam(weights, self.lr, self.adam_betas, fused=True)
        return self.optimizer


class DecayingPreparator(SASRecDataPreparator):
    """For each epoch, it weights the rows by their age and shuffles the items within a basket."""

    half_life: pd.Timedelta | None = None

    def process_dataset_train(self, dataset: Dataset) -> None:
        super().process_dataset_train(dataset)
        prepared = self.train_dataset
        rows = prepared.interactions.df.sample(frac=1).sort_values(TIME, kind="stable")
        if self.half_life is not None:
            weight = 0.5 ** ((rows[TIME].max() - rows[TIME]) / self.half_life)
            rows["weight"] = weight.where(weight >= LEAST_WEIGHT, 0)
            rows = rows[rows.groupby(USER)["weight"].transform("max") > 0]
        self.train_dataset = Dataset(
            prepared.user_id_map,
            prepared.item_id_map,
            Interactions(rows),
            item_features=prepared.item_features,
        )


class Checkpoint(NamedTuple):
    ndcg: float
    half_lives: list[float]
    weights: dict[str, torch.Tensor]


class Training:
    """A model that trains on the rows before a period, one epoch at a time."""

    def __init__(self, period: Period) -> None:
        seed_everything(0, verbose=False)
        self.period = period
        #: The half-life of each epoch so far.
        self.half_lives: list[float] = []
        categories = period.categories[period.categories[ITEM].isin(period.history[ITEM])]
        features = categories.set_axis(["id", "value"], axis=1).assign(feature="category")
        self.dataset = Dataset.construct(
            period.history.assign(weight=1.0),
            item_features_df=features if len(features) else None,
            cat_item_features=["category"],
        )
        lengths = period.history[USER].value_counts()
        dropout, self.pretraining_epochs = (0.5, 4) if lengths.mean() < SHORT_HISTORY else (0.2, 16)
        self.model = SASRecModel(
            **SETTINGS,
            # Sequences are padded to this length, which holds all the rows of most users.
            session_max_len=int(np.clip(lengths.quantile(0.85), 30, 150)),
            dropout_rate=dropout,
            lightning_module_type=SampledSoftmax,
            data_preparator_type=DecayingPreparator,
        )

    def epoch(self, half_life: float) -> None:
        decays = math.isfinite(half_life)
        self.model.data_preparator.half_life = half_life * self.period.length if decays else None
        self.model.fit_partial(self.dataset, min_epochs=1, max_epochs=1)
        self.half_lives = [*self.half_lives, half_life]

    def lists(self) -> pd.DataFrame:
        return self.model.recommend(
            self.period.users,
            self.dataset,
            self.period.k,
            filter_viewed=not self.period.allows_repeats,
            on_unsupported_targets="ignore",  # Those users get the bestsellers.
        )


def fine_tune(training: Training, tuning: Tuning) -> None:
    """Try more and more epochs at each half-life, starting from the best model of the last one."""
    network = training.model.torch_model

    def validated() -> Checkpoint:
        ndcg = training.period.ndcg(training.lists())
        tuning.record({"half_lives": training.half_lives}, ndcg)
        return Checkpoint(ndcg, training.half_lives, copy.deepcopy(network.state_dict()))

    best = validated()
    for half_life, share in FINE_TUNING_SHARES.items():
        while len(training.half_lives) < len(best.half_lives) + PATIENCE and tuning.spent < share:
            training.epoch(half_life)
            best = max(best, validated(), key=lambda checkpoint: checkpoint.ndcg)
        network.load_state_dict(best.weights)
        training.half_lives = best.half_lives


def tune_and_recommend(test: Period, tuning: Tuning) -> pd.DataFrame:
    training = Training(test.earlier(1))
    for _ in range(training.pretraining_epochs):
        if tuning.spent < PRETRAINING_SHARE:
            training.epoch(math.inf)
    fine_tune(training, tuning)
    training = Training(test)
    for half_life in tuning.best["half_lives"]:
        training.epoch(half_life)
    return training.lists()


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # Such tiny numbers arise in the softmax, and are slow.
    periods.run(tune_and_recommend)
