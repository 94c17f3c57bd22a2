"""deploy/shipment.json: which setting was shipped, where it came from, and the lists' dates."""

from pathlib import Path
from typing import Any

from driftcal.config.base import Settings, parse
from driftcal.errors import DriftcalError
from driftcal.files import read_json
from driftcal.serving.setting import ServingSetting


class ShippedChoice(Settings):
    """What the target `recommend` takes from a study, and `retrain` uses again without it."""

    #: The model's label in the config, and the whole setting in words.
    label: str
    description: str
    setting: ServingSetting
    #: The config's `ship` at the time, or None if the verdict chose.
    under_ship: dict[str, Any] | None
    #: The mean of its test NDCG over the study's folds, or None if the study did not measure it.
    expected: float | None
    #: The day of the last row that the verdict rests on, and the hash of its verdict.json.
    verdict_last_day: str | None
    verdict_sha256: str

    @property
    def is_from_verdict(self) -> bool:
        """Whether the verdict chose the setting. `ship` may still have named the interval."""
        return self.under_ship is None or self.under_ship["model"] is None


class Shipment(Settings):
    #: The times of the first and the last row that the lists rest on.
    first_row: str
    last_row: str
    choice: ShippedChoice
    #: The log's `Shape`, by which the next retraining asks a cluster for memory and time.
    shape: tuple[int, ...]

    @classmethod
    def read(cls, path: Path) -> "Shipment":
        try:
            return parse(cls, read_json(path))
        except (OSError, ValueError, DriftcalError):
            raise DriftcalError(
                f"{path} is damaged, or is from a newer driftcal, so the setting that was shipped "
                "is not known. Run the target recommend to ship one"
            ) from None
