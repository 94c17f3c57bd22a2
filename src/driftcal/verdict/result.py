"""The verdict of a `forward` study, as verdict.json has it. docs/outputs.md explains each key."""

import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from driftcal.protocols.reach import Reach
from driftcal.rerankers.rerankings import RerankerKey

Status = Literal["ok", "insufficient_data", "requirements_not_met"]


def nan_to_none(value: float) -> float | None:
    """Return a value that JSON can hold."""
    return None if math.isnan(value) else float(value)


class JsonModel(BaseModel):
    """The file has a record's fields in their order here, less those that were never set."""

    model_config = ConfigDict(defer_build=True)

    def dump(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


class Difference(JsonModel):
    """One setting's value of a metric less another's, with a 95% interval."""

    mean: float | None
    ci_low: float | None
    ci_high: float | None
    users: int
    #: The paired t-test's p-value, for a metric with a value for each user.
    p: float | None = None


#: The difference in each metric, or None where the data do not give that metric.
Differences = dict[str, Difference | None]


class NamedHistory(JsonModel):
    """A history as the tables name it: its kind, and its length in windows."""

    history: str
    length: int | float | None
    #: In calendar units, such as "the last 2 days".
    label: str


class NamedSetting(NamedHistory):
    """A setting as the tables name it."""

    model: str
    reranker: str
    weight: float | None
    profile: str | None

    @property
    def reranker_key(self) -> RerankerKey:
        return RerankerKey(self.reranker, self.weight, self.profile)

    def matches_row(self, row: dict[str, Any]) -> bool:
        """Return whether a table's row is about this setting."""
        columns = ("model", "history", "length", *RerankerKey._fields)
        return all(row[column] == getattr(self, column) for column in columns)


class TestedSetting(NamedSetting):
    """A setting with its metrics in the test period. Each further metric is a further key."""

    model_config = ConfigDict(extra="allow")

    #: The model's type, and its settings and epochs as tuned.
    type: str
    settings: dict[str, Any]
    epochs: int | None
    reranker_settings: dict[str, Any] = {}
    ndcg: float | None
    miscalibration: float | None
    evenness: float | None
    valid_ndcg: float

    def value(self, metric: str) -> float | None:
        """Return a metric's test value, or None if it has none."""
        return getattr(self, metric, None)


class Decision(JsonModel):
    """What the rule gave for a segment or an earlier fold."""

    status: Status
    users: int
    validation_users: int
    #: For a fold, its number and whether it chose the recommended history or an equally good one.
    fold: int | None = None
    agrees: bool | None = None


class Undecided(Decision):
    """There were too few users, or no setting within the limits."""


class Decided(NamedSetting, Decision):
    """The setting that was chosen, and how that did in its test period."""

    ndcg: float | None
    baseline_ndcg: float | None


class OverFolds(JsonModel):
    """An estimate of the whole procedure: each fold's own choice, in its own test period."""

    #: How many folds recommended a setting that could be tested.
    folds: int
    #: By metric, the mean over those folds.
    recommended: dict[str, float | None]
    baseline: dict[str, float | None]
    differences: Differences
    #: The same for each fold's simple rule, unless one of those folds could not test one.
    simple_rule: dict[str, float | None] | None = None
    simple_rule_differences: Differences | None = None


class Shortfall(JsonModel):
    """On validation, a limit that is missed, or a preferred metric that is below the reference."""

    metric: str
    value: float | None
    #: The limit, or the reference's value.
    wanted: float | None
    #: For a preferred metric, the most accurate setting that meets it, and the NDCG it costs.
    met_by: TestedSetting | None = None
    ndcg_cost: float | None = None


class AblationLoss(JsonModel):
    """What an ablation costs a model on validation."""

    #: The share of its NDCG that it loses. It is negative for a gain.
    share: float
    #: Whether it is a significant loss.
    is_significant: bool
    is_significant_gain: bool = False


class Ablations(JsonModel):
    """What a model that learns its history needs, on validation."""

    model: str
    #: What it loses without each of its signals.
    without: dict[str, AblationLoss]
    #: How much of the log to keep, or None for all of it.
    windows_needed: int | None
    lengths_tried: list[int]
    #: What it loses on the log cut to each of those lengths.
    loss_by_length: dict[int, AblationLoss] = {}


class Against(NamedSetting):
    """The model that the config's `verdict.against` names. Its test metrics are further keys."""

    model_config = ConfigDict(extra="allow")

    #: The recommendation's values less this model's.
    differences: Differences | None
    #: For outside lists, the same on the users who have one.
    differences_with_list: Differences | None = None


class Retraining(JsonModel):
    """How often to retrain the recommended setting."""

    #: The longest interval in windows that stays within the tolerance, and its share of NDCG lost.
    every: int
    loss: float
    is_longest_tried: bool
    #: The share that lists of each age lose in the test period, whichever period `chosen_on` is.
    loss_by_age: dict[int, float]
    chosen_on: Literal["validation", "test"] = "test"
    #: The same on validation, for the ages that the choice needed.
    validation_loss_by_age: dict[int, float] = {}


class Refreshing(JsonModel):
    """How often to refresh the recommended lists. An interval is as in the config, or never."""

    every: str
    chosen_on: Literal["validation", "test"]
    is_shortest_tried: bool
    #: By interval, the mean over the test periods of each fold's own recommendation.
    row_ndcg: dict[str, float | None]
    #: The same for the verdict's setting, over the validation periods that the verdict rests on.
    validation_row_ndcg: dict[str, float | None]
    #: The interval of the two rivals below: the advised one or, if that is never, the shortest.
    rivals_every: str
    #: In the test periods, `row_ndcg` at the advised interval less that of the same lists if they
    #: are never refreshed, less the simple rule's, and less that of plain blend.
    against_never: Difference | None
    against_simple_rule: Difference | None
    against_blend: Difference | None


class PeriodDates(JsonModel):
    """The days of a period's first and last row, or None if it has no rows."""

    start: str | None
    end: str | None


class Dates(JsonModel):
    """The days that a verdict rests on, such as 2025-03-16, in the dataset's time zone."""

    #: The days of the first and the last row that the study used.
    first: str | None
    last: str | None
    #: All the validation periods that the choice rests on, and the newest fold's test period.
    validation: PeriodDates
    test: PeriodDates


class ReachShares(JsonModel):
    """The shares of the test period's pairs of user and item, as `protocols.reach` sorts them.

    They sum to 1, or are all None if the period has no pairs.
    """

    new_users: float | None
    repeats: float | None
    new_items: float | None
    reachable: float | None

    @classmethod
    def of(cls, reach: Reach) -> "ReachShares":
        pairs = sum(reach)
        counts = reach._asdict().items()
        return cls(**{name: count / pairs if pairs else None for name, count in counts})


class ShortVerdict(JsonModel):
    """The lines that the terminal shows, and with which the report begins."""

    #: What to decide.
    answer: str
    #: The gain, and what the figures cover.
    reasons: list[str]
    #: What to do to use the recommended setting, in order.
    steps: list[str]

    @property
    def lines(self) -> list[str]:
        numbered = [f"{number}. {step}" for number, step in enumerate(self.steps, start=1)]
        return [self.answer, *self.reasons, *numbered]


class Verdict(JsonModel):
    """What the newest fold recommends, how that did in the test period, and the checks."""

    status: Status
    #: How many users were evaluated in the test period, and in the validation period.
    users: int
    validation_users: int
    recommended: TestedSetting | None
    baseline: TestedSetting | None
    #: The recommended setting's test values less the baseline's.
    differences: Differences | None
    #: The best ordinary model and history, and the recommended setting's test values less its own.
    simple_rule: TestedSetting | None = None
    simple_rule_differences: Differences | None = None
    #: These two are None only in a file that an earlier release wrote.
    dates: Dates | None = None
    reach: ReachShares | None = None
    #: Whether the dataset has steps under `prepare`. What those remove counts as new in `reach`.
    is_filtered: bool = False
    #: How many validation periods the choice rests on.
    validation_periods: int = 1
    #: The chosen setting's test values, less those of the same model and re-ranker on all history.
    #: The chosen setting is the recommended one, or else the nearest.
    history_effect: Differences | None = None
    #: Other histories on which that model and re-ranker are not significantly less accurate.
    equally_good: list[NamedHistory] = []
    #: What the rule chooses for each segment of users alone, and in each earlier fold.
    segments: dict[str, Decided | Undecided] = {}
    folds: list[Decided | Undecided] = []
    folds_agree: bool | None = None
    over_folds: OverFolds | None = None
    most_accurate: TestedSetting | None = None
    #: If no setting is within the limits of `require`, the one that comes nearest.
    nearest: TestedSetting | None = None
    #: For each model, its plain setting on the history that suits it best.
    best_histories: dict[str, TestedSetting] = {}
    shortfalls: list[Shortfall] = []
    learning: Ablations | None = None
    against: Against | None = None
    #: For each set of outside lists, what was dropped or is in doubt in the test period.
    outside: dict[str, dict[str, int]] = {}
    retraining: Retraining | None = None
    refreshing: Refreshing | None = None
    #: The names of the notes that apply.
    notes: list[str]
    #: The verdict in words, which `reporting` adds: in short, and then in full.
    short: ShortVerdict | None = None
    sentences: list[str] = []
    warnings: list[str] = []

    @property
    def roles(self) -> dict[str, TestedSetting]:
        """Those of its three settings that it has, by the names that figures give them."""
        settings = {
            "baseline": self.baseline,
            "simple rule": self.simple_rule,
            "recommended": self.recommended,
        }
        return {role: setting for role, setting in settings.items() if setting}
