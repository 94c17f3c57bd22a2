"""Strict settings, and validation errors as plain messages."""

from datetime import date, datetime
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from driftcal.errors import DriftcalError, suggest


class Settings(BaseModel):
    """A mapping with known keys only."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if given is None:
            return {}
        if isinstance(given, dict) and cls.model_config["extra"] == "forbid":
            valid = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in valid:
                    raise ValueError(f"unknown key '{key}'. {suggest(str(key), valid)}")
        return given

    def dump(self) -> dict[str, Any]:
        """Return the settings as plain values that JSON can hold."""
        return self.model_dump(mode="json")


AnySettings = TypeVar("AnySettings", bound=Settings)


def explain(error: ValidationError) -> str:
    """Return pydantic's errors in plain words, each after its place in the config."""
    lines = []
    for problem in error.errors():
        # A part in brackets is the tag of one form of a setting, which the user did not type.
        place = ".".join(str(part) for part in problem["loc"] if not str(part).startswith("["))
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            message = "this key is required"
        elif problem["type"] in ("model_type", "dict_type"):
            message = f"expected keys and values, not {problem['input']!r}"
        elif problem["type"] == "string_type" and isinstance(problem["input"], bool | date):
            message = f"expected text, not {str(problem['input']).lower()}. Put it in quotes"
        elif problem["type"] != "value_error":
            message = f"{message[0].lower()}{message[1:]}, not {problem['input']!r}"
        lines.append(f"{place}: {message}" if place else message)
    return "\n".join(lines)


def parse(kind: type[AnySettings], given: Any) -> AnySettings:
    """Return the checked settings, or raise an error with a line for each problem."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise DriftcalError(explain(error)) from None


def as_list(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def unquoted(value: Any) -> Any:
    """Return a whole number that was written in quotes as a number, and anything else as it is."""
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


def _name(value: str) -> str:
    if not (
        value[:1].isalnum()
        and all(character.isalnum() or character in "_-." for character in value)
    ):
        raise ValueError(
            f"'{value}' becomes a file name: start with a letter or digit, and use only those, "
            "'_', '-' and '.'"
        )
    return value


def moment(value: Any) -> str:
    """Return a date, or a date and a time, in ISO 8601."""
    text = str(value).strip()
    for kind in (date, datetime):
        try:
            return kind.fromisoformat(text).isoformat()
        except ValueError:
            continue
    raise ValueError(f"write '{text}' as 2020-09-05 or 2020-09-05T18:00")


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


#: Marks a setting that is one of a few words, in any letter case.
Keyword = BeforeValidator(_lower_case)
Integer = Annotated[int, BeforeValidator(_no_boolean)]
Count = Annotated[Integer, Field(ge=1)]
Number = Annotated[float, BeforeValidator(_no_boolean)]
Share = Annotated[Number, Field(ge=0, le=1)]
#: Text that becomes the name of a file or folder.
Name = Annotated[str, AfterValidator(_name)]
#: A date, or a date and a time.
Moment = Annotated[str, BeforeValidator(moment)]
