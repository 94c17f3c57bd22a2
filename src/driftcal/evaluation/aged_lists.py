"""A setting's lists for one of the newest fold's periods, had they been made earlier."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from driftcal.compute.arrays import Arrays
from driftcal.errors import TooLittleDataError
from driftcal.evaluation import period_keys
from driftcal.evaluation.cache import FitCache, PeriodCaches
from driftcal.evaluation.diagnostic_users import sampled_context
from driftcal.evaluation.study_data import StudyData
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.install import is_built_in
from driftcal.models.registry import MODELS
from driftcal.models.scoring import Scorer
from driftcal.models.signal_model import SIGNALS
from driftcal.protocols.forward import period_of
from driftcal.protocols.samples import cutting
from driftcal.protocols.samples.sample import Sample, places
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.rerankers.lists import all_lists

_NEWEST_FOLD = 1


@dataclass
class AgeCache:
    """Where older lists are kept, with the hashes of the code that they depend on."""

    fit_cache: FitCache
    #: By the type of each of the study's models.
    model_code: dict[str, str]
    lists_code: str


@dataclass
class AgedLists:
    """Lists have the age n if their model was fitted n windows before the period they are for."""

    data: StudyData
    cache: AgeCache
    _across_ages: dict[str, Any] = field(default_factory=dict)

    def lists(self, setting: TunedSetting, age: int, split: str) -> np.ndarray:
        """Return seeds by diagnostic users by ranks. It is empty with too little to fit on."""
        data = self.data
        periods_from_end = period_of(_NEWEST_FOLD, split) + 1
        windows_back = data.experiment.forward_options.horizon * periods_from_end + age
        if windows_back >= data.timeline.summary["span"]:
            return np.empty(0)
        current = data.newest_fold(split)
        earlier = self._earlier(current, age, windows_back)
        caches = self._caches(setting, current, earlier, split)

        def compute() -> Arrays:
            by_seed = list(self._by_seed(setting, current, earlier, split, caches))
            return {"lists": np.array(by_seed)}

        return caches.of_lists.remembered("lists", compute)["lists"]

    def can_cache(self, setting: TunedSetting) -> bool:
        """Return whether its lists are kept.

        The keys do not cover a class of the user's, and a model under `signals` may be one.
        """
        spec, protocol = setting.spec, self.data.experiment.protocol
        is_built_in_model = spec.type in MODELS.built_in and not spec.settings.get(SIGNALS)
        has_built_in_task = is_built_in(type(protocol)) and is_built_in(type(setting.history))
        return is_built_in_model and has_built_in_task and setting.reranking.is_built_in

    def _earlier(self, current: SampleWithIds, age: int, windows_back: int) -> Sample:
        """Return the rows that were known at that age, numbered as in the period's own sample."""
        data, sample = self.data, current.sample
        if data.steps:  # `prepare` steps filter those rows anew, and may keep others of them.
            then = cutting.known_before(data.timeline, data.log, data.steps, windows_back)
            rows, window = then.all_rows()
            user_places = places(sample.user_codes, len(current.ids.users))[then.user_codes]
            item_places = places(sample.item_codes, len(current.ids.items))[then.item_codes]
            rows = rows._replace(user=user_places[rows.user], item=item_places[rows.item])
            is_kept = (rows.user >= 0) & (rows.item >= 0)
        else:
            rows, window = sample.all_rows()
            window = window - age
            is_kept = window > 0
        nobody = np.empty(0, np.int32)
        earlier = sample.with_rows(rows.take(is_kept), window[is_kept])
        return replace(earlier, future_user=nobody, future_item=nobody)

    def _caches(
        self, setting: TunedSetting, current: SampleWithIds, earlier: Sample, split: str
    ) -> PeriodCaches:
        if not self.can_cache(setting):
            return PeriodCaches()
        experiment, spec, cache = self.data.experiment, setting.spec, self.cache.fit_cache
        key = [
            self.cache.lists_code,
            [spec.type, spec.settings, spec.epochs, repr(setting.history)],
            [setting.reranking.identity, period_keys.of_reranking(experiment)],
            [split, experiment.study.seeds] if spec.build().stochastic else None,
            [period_keys.of_config(experiment), experiment.forward_options.diagnostic_users],
            period_keys.of_sample(current, counts_all_categories=False),
            earlier.fingerprint,
        ]
        entry = cache.entry(key)
        of_model = cache.arrays(entry, self.cache.model_code[spec.type])
        return PeriodCaches(of_model, of_lists=cache.arrays(entry, key))

    def _by_seed(
        self,
        setting: TunedSetting,
        current: SampleWithIds,
        earlier: Sample,
        split: str,
        caches: PeriodCaches,
    ) -> Iterator[np.ndarray]:
        """Yield the lists of each seed, or nothing if the earlier rows are too few to fit on.

        The period's own sample says who is evaluated, and what each user has had by then.
        """
        experiment, history = self.data.experiment, setting.history
        seeds = experiment.study.seeds
        if not setting.spec.build().stochastic:
            seeds = seeds[:1]
        now = experiment.protocol.context(current, history, _NEWEST_FOLD, split, seeds[0])
        seen, users = now.task.seen, sampled_context(experiment, now).task.audience
        del now  # It is as large as the log, and the fit needs the room.
        then = replace(current, sample=earlier)
        for seed in seeds:
            context = experiment.protocol.context(
                then, history, _NEWEST_FOLD, split, seed, setting.spec.events
            )
            task, training = context.task, context.task.training
            if training.matrix.nnz == 0:
                return
            task.seen = seen
            has_rows = np.bincount(earlier.item, minlength=context.shape[1]) > 0
            training.unavailable, training.across_jobs = np.flatnonzero(~has_rows), caches.of_model
            # Ages go back in time, so a model of the user's might keep rows from its own future.
            if setting.spec.type in MODELS.built_in:
                training.across_folds = self._across_ages
            try:
                model = setting.spec.fit(training)
            except TooLittleDataError:
                return
            yield all_lists(Scorer(model, task, wanted=users), [setting.reranking], context)[0]
            del model  # Or it would stay in memory while the next one is fitted.
