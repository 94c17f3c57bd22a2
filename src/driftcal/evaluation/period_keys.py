"""What a period's lists depend on, in terms that stay the same when the log grows.

A week later, that period has another number, and its users and items have other positions among
the dataset's. Its sample still holds the same rows under the same IDs. So a cache that goes by
these keys finds last week's lists.
"""

from typing import Any

from driftcal.compute.array_cache import fingerprint, pattern_fingerprint
from driftcal.evaluation.experiment import Experiment
from driftcal.protocols.samples.sample import places
from driftcal.protocols.tasks.metadata import SampleWithIds


def of_config(experiment: Experiment) -> list[Any]:
    """Return the values of the study that bear on a model's plain top k in any period."""
    study, options = experiment.study, experiment.forward_options
    task = options.model_dump(mode="json", include={"horizon", "repeats", "target", "test_rows"})
    return [task, study.windowing.size, study.top_k]


def of_reranking(experiment: Experiment) -> list[Any]:
    """Return the further values that bear on longer lists and on re-ranked ones."""
    return [experiment.study.depth, experiment.study.calibration.dump()]


def of_sample(with_ids: SampleWithIds, counts_all_categories: bool) -> list[Any]:
    """Return hashes of a period's rows, of what there is to find, and of the IDs and categories.

    A category that only later items have changes nothing for a built-in method. A user's own may
    count the columns, and so needs `counts_all_categories`.
    """
    sample, metadata = with_ids.sample, with_ids.metadata
    # An item that is new after the cut-off becomes -1. No list holds it, so only its count matters.
    future_item = places(sample.item_codes, sample.dataset_items)[sample.future_item]
    ids = (series.hash().to_numpy() for series in (metadata.users, metadata.items))
    keys: list[Any] = [sample.fingerprint, fingerprint(sample.future_user, future_item, *ids)]
    if (categories := metadata.item_categories) is not None:
        keys.append(pattern_fingerprint(categories, with_empty_columns=counts_all_categories))
    return [*keys, sample.event_names]
