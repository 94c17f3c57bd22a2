"""The verdict of a `forward` study, as verdict.json has it. docs/outputs.md explains each key."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from driftcal.rerankers.variants import Variant

Status = Literal["ok", "insufficient_data", "requirements_not_met"]


class Record(BaseModel):
    """A field that was never set is left out of the file."""

    model_config = ConfigDict(defer_build=True)

    def dump(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


class Difference(Record):
    mean: float | None
    ci_low: float | None
    ci_high: float | None
    users: int
    #: Of the paired t-test, for a metric with a value for each user.
    p: float | None = None


#: By metric. None where the data do not give it.
Differences = dict[str, Difference | None]


class NamedHistory(Record):
    history: str
    length: int | float | None
    #: In calendar units.
    label: str


class NamedSetting(NamedHistory):
    model: str
    reranker: str
    weight: float | None
    profile: str | None

    @property
    def variant(self) -> Variant:
        return Variant(self.reranker, self.weight, self.profile)

    def is_row(self, row: dict[str, Any]) -> bool:
        return all(
            row[key] == getattr(self, key)
            for key in ("model", "history", "length", *Variant._fields)
        )


class TestedSetting(NamedSetting):
    """Every other metric of the study is a further key."""

    model_config = ConfigDict(extra="allow")

    type: str
    settings: dict[str, Any]
    epochs: int | None
    reranker_settings: dict[str, Any] = {}
    ndcg: float | None
    miscalibration: float | None
    evenness: float | None
    valid_ndcg: float

    def value(self, metric: str) -> float | None:
        return getattr(self, metric, None)


class Undecided(Record):
    """A segment or an earlier fold with too few users, or with no setting within the limits."""

    status: Status
    users: int
    validation_users: int
    #: For a fold, its number and whether it chose the recommended history or an equally good one.
    fold: int | None = None
    agrees: bool | None = None


class Decided(NamedSetting, Undecided):
    """What a segment or an earlier fold chose, and how that did in its test period."""

    ndcg: float | None
    baseline_ndcg: float | None


class OverFolds(Record):
    folds: int
    #: By metric, the mean over those folds.
    recommended: dict[str, float | None]
    baseline: dict[str, float | None]
    differences: Differences


class Shortfall(Record):
    """On the evidence: an aim below the baseline, or a limit that is missed."""

    metric: str
    value: float | None
    wanted: float | None
    #: For an aim, the most accurate setting that meets it, and how much less accurate that is.
    met_by: TestedSetting | None = None
    ndcg_cost: float | None = None


class Loss(Record):
    #: Of NDCG. It is negative for a gain.
    share: float
    #: Whether it is a significant loss.
    is_significant: bool
    is_significant_gain: bool = False


class Learning(Record):
    """What a model that learns its history needs, on the evidence."""

    model: str
    without: dict[str, Loss]
    #: None for all history.
    windows_needed: int | None
    lengths_tried: list[int]
    #: What it loses on the log cut to each of those lengths.
    loss_by_length: dict[int, Loss] = {}


class Against(NamedSetting):
    """A model that the recommendation is compared with. Its test metrics are further keys."""

    model_config = ConfigDict(extra="allow")

    #: The recommendation's values less this model's.
    differences: Differences | None
    #: For lists from outside, the same on the users who have one.
    differences_with_list: Differences | None = None


class Retraining(Record):
    #: The longest interval in windows that stays within the tolerance, and its share of NDCG lost.
    every: int
    loss: float
    is_longest_tried: bool
    #: In the test period, whichever period the interval was chosen on.
    loss_by_age: dict[int, float]
    chosen_on: Literal["validation", "test"] = "test"
    #: For the ages that the choice needed.
    validation_loss_by_age: dict[int, float] = {}


class Verdict(Record):
    status: Status
    users: int
    validation_users: int
    recommended: TestedSetting | None
    baseline: TestedSetting | None
    differences: Differences | None
    #: How many validation periods the choice rests on.
    validation_periods: int = 1
    history_effect: Differences | None = None
    equally_good: list[NamedHistory] = []
    segments: dict[str, Decided | Undecided] = {}
    folds: list[Decided | Undecided] = []
    folds_agree: bool | None = None
    over_folds: OverFolds | None = None
    most_accurate: TestedSetting | None = None
    nearest: TestedSetting | None = None
    best_histories: dict[str, TestedSetting] = {}
    shortfalls: list[Shortfall] = []
    learning: Learning | None = None
    against: Against | None = None
    #: For each set of outside lists, what was dropped or is in doubt in the test period.
    outside: dict[str, dict[str, int]] = {}
    retraining: Retraining | None = None
    notes: list[str]
    sentences: list[str] = []
    warnings: list[str] = []
