"""The base class of every model: what it must do, and what it may say of itself."""

from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from driftcal.components import Component
from driftcal.compute.arrays import Arrays
from driftcal.config.base import Settings
from driftcal.errors import DriftcalError
from driftcal.install import is_built_in
from driftcal.models.ablations import Ablation
from driftcal.models.fitted_scores import KeptScores
from driftcal.models.scoring import Scoring, scoring_seconds
from driftcal.protocols.histories.base import History
from driftcal.protocols.samples.sample import Shape
from driftcal.protocols.tasks.request import NewRows, Request
from driftcal.protocols.tasks.training import Training

if TYPE_CHECKING:
    from driftcal.models.validation import Validation

#: For the default estimates: how fast a slow core fits, and what a job holds for each row of data.
_ROWS_PER_SECOND = 1e6
_BYTES_PER_ROW = 140


class Model(Component, Scoring):
    """A recommender. It needs only `fit` and `score`, since all else has a safe default.

        class Cooccurrence(driftcal.Model):
            class Options(driftcal.Model.Options):
                power: float = 1

            def fit(self, training):
                self.matrix = training.matrix
                self.weights = (self.matrix.T @ self.matrix).toarray() ** self.options.power

            def score(self, users):
                return self.matrix[users] @ self.weights

    Each setting in the config is checked against `Options`, and is then found in `self.options`.
    A class may have an `__init__` of its own instead, which gets the settings as keywords.

    Nothing is copied for a subclass of `Model`. So `fit` must not change the arrays of `training`,
    and `score` must return an array that the caller may overwrite.

    `score`, and the members that describe the scores, are in `Scoring`. Those that describe the
    model in the report and in a paper are in `Component`.
    """

    Options = Settings

    # Fitting and evaluating. `evaluation.trial` and `evaluation.tuning` use these.

    #: Whether the result depends on the seed. If not, `forward` evaluates it with one seed only.
    stochastic: bool = True
    #: A model that stops early sets this to its best epoch. A refit gets it as `training.epochs`.
    epochs: int | None = None
    #: Set by a model that learns how much history counts. It is then fitted on this history alone,
    #: and not on each of the study's.
    learned_history: ClassVar[History | None] = None
    #: Whether its setting `signals` lists other models of the study, which are then tuned first.
    takes_signals: ClassVar[bool] = False

    def fit(self, training: Training) -> None:
        """Learn from the training rows."""
        raise NotImplementedError(f"{type(self).__name__} must define fit")

    def ablations(self, group: Ablation) -> Iterator[tuple[Ablation, "Model"]]:
        """Yield the fitted model fitted again under each ablation of the group.

        Only a model with a `learned_history` is asked.
        """
        return iter(())

    # Splitting its job on a large log. `evaluation.parts` uses these.

    #: The number of cut-offs, a period apart, at which a fit learns something. The job of a model
    #: that has any may be split, so its `fit` must keep all that is slow in `training.across_jobs`.
    cutoffs_per_fit: ClassVar[int] = 0

    def learn_cutoff(self, training: Training, periods_back: int, with_time: bool) -> None:
        """Keep what a fit learns at one cut-off, or what its ablation without time does."""
        raise NotImplementedError(f"{type(self).__name__} must define learn_cutoff")

    def cutoff_memory(self, shape: Shape) -> float:
        """Return the bytes that a job holds to learn at one cut-off, or to score users there."""
        return self.job_memory(shape, 1)

    # Serving. `serving.fitted_methods` uses these. It fits a model and, if `to_arrays` returns any,
    # goes on with a new one that `from_arrays` has set up. That one gets the other two calls.

    #: Whether an update can bring an item that is newer than the fit to the top of a list.
    learns_new_items: ClassVar[bool] = False

    def to_arrays(self) -> Arrays | None:
        """Return what the fit has learned. With None, the model is fitted again at loading."""
        return None

    def from_arrays(self, arrays: Arrays, training: Training) -> None:
        """Get ready to serve, from what `to_arrays` returned and the rows of that fit."""
        name = type(self.unwrapped).__name__
        raise DriftcalError(f"{name} has to_arrays, so it must define from_arrays too")

    def take_in(self, rows: NewRows) -> None:
        """Bring up to date what the model knows of all users together, such as trends."""

    def for_request(self, request: Request) -> Scoring:
        """Return what scores the request's users. By default, each keeps the scores of the fit."""
        return KeptScores(self, request)

    def __init_subclass__(cls, **keywords: Any) -> None:
        """Give a custom subclass of a built-in model the default ways of serving.

        It may learn more in its fit than its parent would save, or score in another way.
        """
        super().__init_subclass__(**keywords)
        if is_built_in(cls):
            return
        for name in ("for_request", "take_in", "to_arrays"):
            if is_built_in(getattr(cls, name)):
                setattr(cls, name, getattr(Model, name))

    # The memory limit. `evaluation.fitting` refuses a fit that would be over it.

    #: How that error ends: what the user can do besides raising the limit.
    memory_advice: ClassVar[str] = "shrink the catalogue with min_item_interactions under prepare"

    def memory(self, users: int, items: int) -> float:
        """Return the most bytes that a fit can need, beyond the data itself."""
        return 0

    # Faster tuning. `evaluation.tuning` and `evaluation.stacks` use these. A stack is a group of
    # grid points that train side by side, epoch by epoch, and share the work on each batch.

    #: Whether grid points should be fitted in threads, which needs a fit that releases the GIL.
    tunes_in_threads: ClassVar[bool] = False
    #: Whether successive halving may drop this grid point in favour of others in its stack.
    uses_halving: bool = False

    @property
    def uses_gpu(self) -> bool:
        return getattr(self.options, "device", None) == "cuda"

    def stack_key(self) -> Hashable:
        """Return a key that the grid points of one stack share, or None to be fitted alone."""
        return None

    @classmethod
    def search_stack(
        cls, models: Sequence[Self], validation: "Validation", threads: int
    ) -> Iterator["FinishedPoint"]:
        """Train the unfitted models of one stack, and yield each grid point as it finishes."""
        raise NotImplementedError(f"{cls.__name__} has a stack_key, so it must define search_stack")

    # What a job asks a cluster for. `jobs.model_resources` uses these, for built-in models only:
    # planning does not import a user's model, whose config states its `resources` instead.

    #: Whether it takes seconds on a small log, so that several of its jobs may share a submission.
    is_quick: ClassVar[bool] = False

    def likely_memory(self, shape: Shape) -> float:
        """Return the bytes that a fit is likely to need, given all that `shape` tells."""
        return self.memory(shape.users, shape.items)

    def job_memory(self, shape: Shape, at_once: int) -> float:
        """Return the bytes that a job holds: the data, `at_once` fits and the best model so far."""
        return _BYTES_PER_ROW * shape.rows + (at_once + 0.5) * self.likely_memory(shape)

    def seconds(self, shape: Shape) -> float:
        """Return how long a slow core takes for one fit and every user's list."""
        scores_per_user = 0 if self.is_sparse else shape.items
        return shape.rows / _ROWS_PER_SECOND + scoring_seconds(shape.users, scores_per_user)


class FinishedPoint(NamedTuple):
    """A grid point of a stack whose training has ended."""

    #: Its position in the stack.
    position: int
    #: As in tuning.csv. A point fails if its numbers overflow, and halving drops it.
    status: Literal["ok", "failed", "dropped"]
    #: Its best validation score, and the epoch that had it.
    score: float | None = None
    epochs: int | None = None
    #: The model at that epoch, but only if fitting the point alone would give the very same one.
    model: Model | None = None
