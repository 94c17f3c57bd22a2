"""Warnings about the key `segments`: users whom its file lacks, and segments that are too small."""

from collections.abc import Iterator

import numpy as np

from driftcal.counting import counted, first_few
from driftcal.evaluation.segments import NO_LEVEL, Grouping
from driftcal.evaluation.split_results import SplitResults
from driftcal.evaluation.study_data import StudyData
from driftcal.reporting.wording import newest_test

_MOST_NAMED_USERS, _MOST_NAMED_SEGMENTS = 3, 20


def warnings(data: StudyData, test: SplitResults) -> Iterator[str]:
    """Yield those of each column. `test` is the newest fold's."""
    evaluated = test.evaluated_users()
    for grouping in data.own_groupings:
        yield from _lacking_users(data, grouping, evaluated)
        yield from _small_segments(data, grouping, evaluated)


def _test(data: StudyData) -> str:
    return newest_test(data.experiment) if data.experiment.protocol.has_cutoff else "the test"


def _lacking_users(data: StudyData, grouping: Grouping, evaluated: np.ndarray) -> Iterator[str]:
    file, users = data.experiment.study.segments, data.log.ids.users
    assert file is not None
    is_lacking = grouping.user_levels == NO_LEVEL
    if is_lacking.any():
        names = first_few(users.filter(is_lacking).to_list(), _MOST_NAMED_USERS)
        yield (
            f"{file.path} gives no {grouping.name} for {is_lacking.sum():,} of the log's "
            f"{counted(len(users), 'user')} ({names}), and for "
            f"{is_lacking[evaluated].sum():,} of the {len(evaluated):,} who were "
            f"evaluated in {_test(data)}. They count among all users, but in no segment by "
            f"{grouping.name}."
        )


def _small_segments(data: StudyData, grouping: Grouping, evaluated: np.ndarray) -> Iterator[str]:
    min_users = data.experiment.min_users
    sizes = {name: int(mask[evaluated].sum()) for name, mask in grouping.members.items()}
    small = [f"{name} ({size})" for name, size in sizes.items() if size < min_users]
    if small:
        verb = "is" if len(small) == 1 else "are"
        yield (
            f"Of {counted(len(sizes), 'segment')} by {grouping.name}, {len(small)} {verb} too "
            f"small to judge, with fewer than {min_users} evaluated users in {_test(data)}: "
            f"{first_few(small, _MOST_NAMED_SEGMENTS)}. tables/metrics.csv still lists every "
            "segment, with its number of users."
        )
