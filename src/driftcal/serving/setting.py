"""All that says how a recommender is fitted, in a form that JSON can hold."""

from typing import Any, Literal

from driftcal.config.base import Settings
from driftcal.config.refresh import NEVER
from driftcal.config.studies import Calibration
from driftcal.config.windows import Size
from driftcal.evaluation.experiment import Experiment
from driftcal.evaluation.fitting import ModelSpec
from driftcal.evaluation.tuned_setting import TunedSetting
from driftcal.models.registry import MODELS
from driftcal.models.signal_model import SIGNALS, SignalModel
from driftcal.protocols.histories.base import History
from driftcal.protocols.histories.named import history_from, modules_of, type_of
from driftcal.rerankers.base import Plain
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.rerankings import PLAIN, Reranking


class Method(Settings):
    """A built-in name or an import path, with one value for each of its settings."""

    type: str
    settings: dict[str, Any]


class ServingSetting(Settings):
    """It needs no config, so a recommender stays the same when its study's config changes."""

    model: Method
    #: The number of epochs that tuning found best, for a model that trains in epochs.
    epochs: int | None
    #: The kind of history, as a built-in name or an import path, and its length in windows.
    history: str
    length: int | float | None
    #: In the order in which they run.
    rerankers: list[Method]
    window_size: str
    # These are the study's keys of the same names.
    horizon: int
    repeats: Literal["mask", "allow"]
    target: list[str] | None = None
    test_rows: Literal["known_items", "all"] = "known_items"
    top_k: int
    calibration: Calibration
    seed: int
    #: How often its lists are to be refreshed, such as 6h. A model may learn weights to suit that.
    refresh: str | None = None

    @classmethod
    def of(cls, tuned: TunedSetting, experiment: Experiment) -> "ServingSetting":
        study, options, history = experiment.study, experiment.forward_options, tuned.history
        rerankers = [
            Method(type=link.type, settings=link.own_settings)
            for link in tuned.reranking.chain
            if link.reranker_key != PLAIN
        ]
        return cls(
            model=Method(type=tuned.spec.type, settings=tuned.spec.settings),
            epochs=tuned.spec.epochs,
            history=type_of(history),
            length=history.length,
            rerankers=rerankers,
            window_size=study.windowing.size,
            horizon=options.horizon,
            repeats=options.repeats,
            target=options.target,
            test_rows=options.test_rows,
            top_k=study.top_k,
            calibration=study.calibration,
            seed=study.seeds[0],
        )

    def refreshed(self, every: str) -> "ServingSetting":
        """Return the setting for lists that are refreshed so often, which may be never."""
        period_seconds = self.horizon * self.size.seconds
        is_within_period = every != NEVER and Size.of(every).seconds < period_seconds
        return self.model_copy(update={"refresh": every if is_within_period else None})

    @property
    def size(self) -> Size:
        return Size.of(self.window_size)

    @property
    def refresh_microseconds(self) -> float | None:
        return Size.of(self.refresh).microseconds if self.refresh else None

    @property
    def spec(self) -> ModelSpec:
        return ModelSpec(self.model.type, self.model.settings, self.epochs)

    @property
    def custom_classes(self) -> list[str]:
        """The import paths of the user's classes that it names."""
        types = [self.model.type, self.history, *(reranker.type for reranker in self.rerankers)]
        return [name for name in types if ":" in name]

    @property
    def modules(self) -> list[str]:
        """The modules of all the classes that it names. None is imported for this."""
        modules = [MODELS.locate(self.model.type)[0]]
        modules += [RERANKERS.locate(reranker.type)[0] for reranker in self.rerankers]
        if self.model.type in MODELS.built_in:
            for signal in self.model.settings.get(SIGNALS, []):
                modules += SignalModel(**signal).modules
        return modules + modules_of(self.history, self.length)

    @property
    def global_rerankers(self) -> list[str]:
        """Those of its re-rankers that make all users' lists together, and so take no updates."""
        links = self.build_reranking().chain
        return [link.type for link in links if not link.reranker.reranks_per_user]

    def build_history(self) -> History:
        return history_from(self.history, self.length)

    def build_reranking(self) -> Reranking:
        """Return the last link of a new chain of re-rankers. Each is labelled by its type."""
        last = None
        for method in self.rerankers:
            reranker = RERANKERS.build(method.type, method.settings)
            last = Reranking(PLAIN, method.type, method.type, method.settings, reranker, {}, last)
        return last or Reranking(PLAIN, "none", "none", {}, Plain(), {})
