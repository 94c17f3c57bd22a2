"""Where torch runs."""

import torch

from driftcal.errors import DriftcalError


def require(device: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise DriftcalError(
            f"device: cuda was asked for, but torch {torch.__version__} finds no GPU here. "
            "Set device: cpu, or run on a machine with a GPU and a CUDA build of torch."
        )
