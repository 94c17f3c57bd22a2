"""A script's flags. The parameters of its `main` name them, and their types say what each is."""

import argparse
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from driftcal.jobs import publishing

Input = Annotated[Path, "input"]
OptionalInput = Annotated[Path | None, "input"]
Inputs = Annotated[list[Path], "input"]
Output = Annotated[Path, "output"]
Outputs = Annotated[list[Path], "output"]
#: A folder in which a job keeps finished parts for its next run.
CacheFolder = Annotated[Path, "cache"]
#: The caches of other jobs. It reads them only to save time, so they are no part of its stamp.
Folders = Annotated[list[Path], "folder"]

#: Any rule may pass these, whether or not its script takes them.
_COMMON_FLAGS = ("threads", "log")


@dataclass
class Arguments:
    #: What `main` is called with. In place of a public output, it gets the path to stage it at.
    keywords: dict[str, Any] = field(default_factory=dict)
    inputs: list[Path] = field(default_factory=list)
    outputs: list[Path] = field(default_factory=list)
    caches: list[Path] = field(default_factory=list)


def parse_flags(main: Callable[..., None], flags: list[str]) -> Arguments:
    """Return the value for each parameter of `main` but `settings`."""
    parameters = dict(inspect.signature(main).parameters)
    del parameters["settings"]
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in {*parameters, *_COMMON_FLAGS}:
        parser.add_argument(f"--{name.replace('_', '-')}", nargs="*", required=name in parameters)
    given = vars(parser.parse_args(flags))

    arguments = Arguments()
    by_role = {"input": arguments.inputs, "output": arguments.outputs, "cache": arguments.caches}
    for name, parameter in parameters.items():
        if get_origin(parameter.annotation) is not Annotated:
            arguments.keywords[name] = parameter.annotation(*given[name])  # A number or text.
            continue
        kind, role = get_args(parameter.annotation)
        paths = [Path(value) for value in given[name] if value]
        if role in by_role:  # Other jobs' folders are not recorded.
            by_role[role].extend(paths)
        if role == "output":
            paths = [publishing.staged(path) for path in paths]
        arguments.keywords[name] = paths if get_origin(kind) is list else next(iter(paths), None)
    return arguments
