"""Where torch runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from driftcal.errors import DriftcalError


def require(device: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise DriftcalError(
            f"device: cuda was asked for, but torch {torch.__version__} finds no GPU here. "
            "Set device: cpu, or run on a machine with a GPU and a CUDA build of torch."
        )


@contextmanager
def one_thread() -> Iterator[None]:
    """More threads would sum in another order, and so change the tables."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
