"""The newest windows, and nothing before them."""

from collections.abc import Sequence

import numpy as np

from driftcal.protocols.histories.base import History


class Window(History):
    kind = noun = "window"
    lead = "the last"
    keeps_all = False
    key = "lengths"
    needs = ()
    paper_text = (
        "For a user with no row in the windows that were trained on, items were scored by their "
        "popularity in those windows."
    )

    def weights(self, window: np.ndarray) -> np.ndarray:
        return window <= self.length

    @staticmethod
    def runs(lengths: Sequence[float]) -> list[list[float]]:
        runs: list[list[float]] = []
        for length in lengths:
            if not runs or length != runs[-1][-1] + 1:
                runs.append([])
            runs[-1].append(length)
        return runs
