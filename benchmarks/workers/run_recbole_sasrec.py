"""RecBole's SASRec on the split in the working directory, on one thread.

RecBole hides no items from a sequential model's lists, so they are made here, with the split's
masks. Its early stopping goes by those lists too.
"""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.utils import get_model, get_trainer, init_seed


def prepared(settings: dict[str, Any], split: Any) -> tuple[Any, ...]:
    """A row's place is its time, so RecBole's own leave-one-out gives back the same split."""
    random = np.random.default_rng(0)
    order = np.lexsort((random.random(len(split["times"])), split["times"]))
    rows = np.concatenate([split["train"].T[order], split["valid"].T, split["test"].T])
    Path("data/split").mkdir(parents=True)
    header = "user_id:token\titem_id:token\ttimestamp:float"
    timed = np.column_stack([rows, np.arange(len(rows))])
    np.savetxt("data/split/split.inter", timed, "%d", "\t", header=header, comments="")
    fixed = {
        "data_path": "data",
        "load_col": {"inter": ["user_id", "item_id", "timestamp"]},
        "train_neg_sample_args": None,
        "metrics": ["NDCG"],
        "valid_metric": "NDCG@10",
        "use_gpu": False,
        "show_progress": False,
    }
    config = Config(model="SASRec", dataset="split", config_dict=fixed | settings)
    init_seed(0, True)
    return config, *data_preparation(config, create_dataset(config))


def top_ten(model: Any, loader: Any, split: Any, part: str, hidden: list[str]) -> np.ndarray:
    """Every user's list, in the split's numbering."""
    dataset = loader.dataset
    users, items = (
        np.array([-1, *map(int, dataset.field2id_token[f][1:])]) for f in ("user_id", "item_id")
    )
    rows = dataset.inter_feat
    own = users[rows["user_id"].numpy()]
    asked = np.array([own, items[rows["item_id"].numpy()]])[:, np.argsort(own)]
    assert (asked == split[part]).all(), "RecBole holds out other rows"
    scores = np.full(split["shape"], -np.inf, np.float32)
    with torch.no_grad():
        scores[own[:, None], items[1:]] = model.eval().full_sort_predict(rows)[:, 1:].numpy()
    for name in hidden:
        scores[*split[name]] = -np.inf
    return torch.from_numpy(scores).topk(10).indices.numpy()


def main() -> None:
    settings, split = json.loads(sys.argv.pop()), dict(np.load("split.npz"))
    budget = settings.pop("cpu_seconds")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Some CPUs are very slow on the tiniest numbers.
    config, train, valid, test = prepared(settings, split)
    started, curve = time.process_time(), []
    model = get_model("SASRec")(config, train.dataset)
    trainer = get_trainer(config["MODEL_TYPE"], "SASRec")(config, model)

    def validate(loader: Any, show_progress: bool) -> tuple[float, dict[str, float]]:
        users, wanted = split["valid"]
        hit = top_ten(model, loader, split, "valid", ["train"])[users] == wanted[:, None]
        score = round(float((hit / np.log2(np.arange(2, 12))).sum(axis=1).mean()), 4)
        curve.append((time.process_time() - started, score))
        np.savetxt("progress.txt", curve, "%.4f")
        return score, {"ndcg@10": score}

    def train_in_time(*arguments: Any, **keywords: Any) -> Any:
        if time.process_time() - started > budget:
            raise TimeoutError
        return train_epoch(*arguments, **keywords)

    train_epoch = trainer._train_epoch
    trainer._valid_epoch, trainer._train_epoch = validate, train_in_time
    with suppress(TimeoutError):
        trainer.fit(train, valid, verbose=False)
    model.load_state_dict(torch.load(trainer.saved_model_file, weights_only=False)["state_dict"])
    lists = top_ten(model, test, split, "test", ["train", "valid"])
    np.savez("result.npz", seconds=time.process_time() - started, lists=lists, curve=curve)


if __name__ == "__main__":
    main()
