"""One planned job."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from driftcal.config.grids import ModelGrid


@dataclass
class Planned:
    #: All that the outputs depend on, apart from code and from other jobs' outputs.
    spec: dict[str, Any]
    inputs: list[Path] = field(default_factory=list)
    #: Raw files whose content the spec fixes by a hash, so that their age decides nothing.
    hashed: list[Path] = field(default_factory=list)
    #: Modules that are loaded by name, and so cannot be found from the script's imports.
    modules: tuple[str, ...] = ()
    #: Only for the stages whose outputs differ from study to study.
    outputs: list[Path] = field(default_factory=list)
    #: The models that it may fit, and the sample whose shape sets what they need.
    models: dict[str, ModelGrid] = field(default_factory=dict)
    sample: Path | None = None
    #: Whether its dataset is known to be small, so that a cluster may bundle it with others.
    is_small: bool = False
