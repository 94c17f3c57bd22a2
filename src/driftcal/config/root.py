"""The whole config, and reading it from a file."""

from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import Field, model_validator

from driftcal.config import unquoted
from driftcal.config.base import Count, Name, Number, Settings
from driftcal.config.datasets import Dataset, Texts
from driftcal.config.paper import Paper
from driftcal.config.studies import Study
from driftcal.errors import DriftcalError, suggest
from driftcal.limits import DEFAULT_MEMORY_GB


class Comparison(Settings):
    studies: Annotated[Texts, Field(min_length=1)]
    paper: Paper | None = None


class Figures(Settings):
    dpi: Annotated[Count, Field(ge=50, le=1200)] = 200
    font_size: Annotated[Number, Field(ge=5, le=20)] = 9


class Limits(Settings):
    memory_gb: Annotated[Number, Field(gt=0)] = DEFAULT_MEMORY_GB
    #: If a log's files are larger than this, its longest jobs are split into several.
    split_mb: Annotated[Number, Field(gt=0)] = 64


class Config(Settings):
    datasets: dict[Name, Dataset]
    studies: Annotated[dict[Name, Study], Field(min_length=1)]
    comparisons: dict[Name, Comparison] = Field(default_factory=dict)
    figures: Figures = Field(default_factory=Figures)
    limits: Limits = Field(default_factory=Limits)

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        folders = [name.casefold() for name in (*self.studies, *self.comparisons, "work")]
        if taken := [name for name in folders if folders.count(name) > 1]:
            raise ValueError(
                f"the name '{taken[0]}' is taken: each study and comparison needs a folder of its "
                "own under results/, where 'work' is reserved"
            )
        for name, study in self.studies.items():
            if study.dataset not in self.datasets:
                hint = suggest(study.dataset, self.datasets)
                raise ValueError(f"studies.{name}.dataset: no dataset '{study.dataset}'. {hint}")
        for name, comparison in self.comparisons.items():
            for member in comparison.studies:
                if member not in self.studies:
                    raise ValueError(
                        f"comparisons.{name}: no study '{member}'. {suggest(member, self.studies)}"
                    )
        return self


class _NoRepeatedKeys(yaml.SafeLoader):
    """YAML keeps the last of two equal keys, which would silently drop a model or a study."""

    def compose_mapping_node(self, anchor: Any) -> Any:
        node = super().compose_mapping_node(anchor)
        seen: dict[Any, Any] = {}
        for key, _ in node.value:
            names = [str(key.value)]
            # 1.1 and 1.10 are one key to YAML, and so are `yes` and `on`.
            if key.tag.rpartition(":")[2] in ("int", "float", "bool"):
                names.append(self.construct_object(key))
            if earlier := [seen[name] for name in names if name in seen]:
                problem = f"the key '{key.value}' appears twice"
                if earlier[0] != key.value:
                    problem = f"{earlier[0]} and {key.value} are one key; put them in quotes"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen |= dict.fromkeys(names, key.value)
        return node


def read(path: Path) -> dict[str, Any]:
    """Return a config file's keys and values, which are not checked yet."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        unquoted.refuse_changed_text(text, path)
        given = yaml.load(text, _NoRepeatedKeys)
    except OSError as error:
        raise DriftcalError(f"cannot read the config {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise DriftcalError(f"the config {path} is not UTF-8; save it as UTF-8") from None
    except (yaml.YAMLError, ValueError) as error:
        raise DriftcalError(f"the config {path} is not valid YAML: {error}") from None
    if not isinstance(given, dict):
        raise DriftcalError(f"the config {path} needs the keys datasets and studies")
    return given
