"""Lin et al.'s protocol: each window length is a sample of its own, split at random by user."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from driftcal.components import Need
from driftcal.protocols.base import Protocol
from driftcal.protocols.histories.window import Window
from driftcal.protocols.holdout import TEST, TRAIN, VALIDATION, Holdout
from driftcal.protocols.samples.sample import Sample, SampleLoader

if TYPE_CHECKING:
    import polars as pl

    from driftcal.datasets.log import Log


class InWindow(Holdout):
    needs = (Need.TIMES,)
    cites = ("lin2024",)
    refits = False

    def check(self) -> None:
        Protocol.check(self)  # It needs the windows that `Holdout` refuses.

    @property
    def jobs(self) -> list[str]:
        return [str(length) for length in self.study.windowing.lengths]

    @property
    def sample_names(self) -> list[str]:
        return ["window-{job}"]

    @property
    def split_table_names(self) -> list[str]:
        return ["windows/{job}", "splits/window-{job}"]

    def split_tables(
        self, job: str, load_sample: SampleLoader, log: "Log"
    ) -> Iterator[Iterable["pl.DataFrame"]]:
        from driftcal.protocols.samples import public_tables

        history = Window(int(job))
        yield public_tables.rows(load_sample(history.name), log.ids, log.zone)
        yield self._split_rows(load_sample(history.name), history, log)

    def split(self, sample: Sample, random: np.random.Generator) -> np.ndarray:
        """Split each user's rows 8:1:1 at random.

        A user with fewer than ten rows gives one to the test and then one to validation, as long
        as one is left for training.
        """
        counts = np.bincount(sample.user, minlength=sample.shape[0])
        test_rows = np.maximum(counts // 10, np.where(counts >= 2, 1, 0))[sample.user]
        validation_rows = np.maximum(counts // 10, np.where(counts >= 3, 1, 0))[sample.user]
        place = _shuffled_places(sample.user, counts, random)
        parts = np.full(len(sample.user), TRAIN, np.int8)
        parts[place < test_rows + validation_rows] = VALIDATION
        parts[place < test_rows] = TEST
        return parts


def _shuffled_places(
    user: np.ndarray, counts: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Return each row's place in a random order of its user's rows. `user` is sorted."""
    rows = len(user)
    # The user is in the high bits, so one sort shuffles within every user.
    sort_keys = (user.astype(np.int64) << 32) | random.integers(0, 1 << 32, rows)
    first_row = counts.cumsum() - counts
    place = np.empty(rows, np.int64)
    place[np.argsort(sort_keys, kind="stable")] = np.arange(rows) - first_row[user]
    return place
