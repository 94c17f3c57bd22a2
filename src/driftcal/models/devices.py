"""The check that torch can run on the device that a config asks for."""

import torch

from driftcal.errors import DriftcalError


def require_device(device: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise DriftcalError(
            f"device: cuda was asked for, but torch {torch.__version__} finds no GPU here. "
            "Set device: cpu, or run on a machine with a GPU and a CUDA build of torch."
        )
