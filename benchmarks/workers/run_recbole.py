"""One RecBole model on the split in the working directory, on one thread."""

import json
import shutil
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.data.interaction import Interaction
from recbole.utils import get_model, get_trainer, init_seed


def prepared(model: str, settings: dict[str, Any], split: Any) -> tuple[Any, Any, Any]:
    Path("data/split").mkdir(parents=True)
    for part in ("train", "valid", "test"):
        header = "user_id:token\titem_id:token"
        np.savetxt(
            f"data/split/split.{part}.inter", split[part].T, "%d", "\t", header=header, comments=""
        )
    fixed = {
        "data_path": "data",
        "benchmark_filename": ["train", "valid", "test"],
        "load_col": {"inter": ["user_id", "item_id"]},
        "metrics": ["NDCG"],
        "valid_metric": "NDCG@10",
        "use_gpu": False,
        "show_progress": False,
    }
    config = Config(model=model, dataset="split", config_dict=fixed | settings)
    init_seed(0, True)
    train, valid, _ = data_preparation(config, create_dataset(config))
    return config, train, valid


def top_ten(model: Any, dataset: Any, split: Any) -> np.ndarray:
    """Every user's list, in the split's numbering."""
    users, items = (
        np.array([-1, *map(int, dataset.field2id_token[f][1:])]) for f in ("user_id", "item_id")
    )
    inner_user, inner_item = np.zeros(split["shape"][0], int), np.zeros(split["shape"][1], int)
    inner_user[users[1:]], inner_item[items[1:]] = (
        np.arange(1, len(users)),
        np.arange(1, len(items)),
    )
    seen = torch.zeros(len(users), len(items), dtype=torch.bool)
    for part in ("train", "valid"):
        seen[inner_user[split[part][0]], inner_item[split[part][1]]] = True
    seen[:, 0] = True
    lists = np.full((split["shape"][0], 10), -1)
    with torch.no_grad():
        for block in torch.arange(1, len(users)).split(1024):
            scores = model.full_sort_predict(Interaction({"user_id": block})).view(len(block), -1)
            best = scores.masked_fill(seen[block], -torch.inf).topk(10).indices
            lists[users[block.numpy()]] = items[best.numpy()]
    return lists


def timed(step: Any, seconds: list[float]) -> Any:
    def call(*arguments: Any, **more: Any) -> Any:
        started = time.perf_counter()
        result = step(*arguments, **more)
        seconds.append(time.perf_counter() - started)
        return result

    return call


def trained(config: Any, train: Any, valid: Any, split: Any) -> dict[str, Any]:
    """Times the trainer's two steps alone, so that its checkpoint files cost it nothing."""
    model = get_model("BPR")(config, train.dataset)
    trainer = get_trainer(config["MODEL_TYPE"], "BPR")(config, model)
    seconds: dict[str, list[float]] = {"_train_epoch": [], "_valid_epoch": []}
    for name, taken in seconds.items():
        setattr(trainer, name, timed(getattr(trainer, name), taken))
    trainer.fit(train, valid, verbose=False)
    model.load_state_dict(torch.load(trainer.saved_model_file, weights_only=False)["state_dict"])
    lists = top_ten(model, train.dataset, split)
    return {
        "training": seconds["_train_epoch"],
        "validation": seconds["_valid_epoch"],
        "lists": lists,
    }


def searched(name: str, grid: list[dict[str, Any]], split: Any) -> dict[str, Any]:
    """The best point's lists, and the CPU seconds of all but the imports."""
    started, best = time.process_time(), (-1.0,)
    for place, point in enumerate(grid):
        shutil.rmtree("data", ignore_errors=True)
        config, train, valid = prepared(name, point, split)
        model = get_model(name)(config, train.dataset)
        trainer = get_trainer(config["MODEL_TYPE"], name)(config, model)
        score, _ = trainer.fit(train, valid, verbose=False)
        if score > best[0]:
            saved = torch.load(trainer.saved_model_file, weights_only=False)
            model.load_state_dict(saved["state_dict"])
            best = score, place, model, train.dataset
    lists = top_ten(*best[2:], split)
    return {"chosen": best[1], "lists": lists, "seconds": time.process_time() - started}


def main() -> None:
    settings, split = json.loads(sys.argv.pop()), dict(np.load("split.npz"))
    torch.set_num_threads(1)
    name = settings.pop("model")
    if "grid" in settings:
        np.savez("result.npz", **searched(name, settings["grid"], split))
        return
    config, train, valid = prepared(name, settings, split)
    if name == "BPR":
        np.savez("result.npz", **trained(config, train, valid, split))
        return
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        lists = top_ten(get_model(name)(config, train.dataset), train.dataset, split)
        seconds.append(time.perf_counter() - started)
    np.savez("result.npz", seconds=min(seconds), lists=lists)


if __name__ == "__main__":
    main()
