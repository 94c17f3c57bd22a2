"""Which column has which role, by the names that exports use. If in doubt, the user is asked.

Names are compared in their `normalised_name` form, so `Customer ID` is `customerid`.
"""

import re

from driftcal.errors import DriftcalError
from driftcal.readers.columns import column_index, normalised_name


def _with_id_suffixes(stems: str) -> set[str]:
    suffixes = ("", "id", "ids", "key", "no", "nr", "number", "code", "idx", "uuid")
    return {stem + suffix for stem in stems.split() for suffix in suffixes}


_NAMES_BY_ROLE = {
    "user": _with_id_suffixes(
        "user customer client visitor member account person reader listener viewer buyer "
        "subscriber shopper reviewer player student uid userid cust kunde"
    ),
    "item": _with_id_suffixes(
        "item product movie film book video song track article sku asin isbn content offer "
        "game recipe business news artist stock work iid artikel"
    ),
    "time": {"ts", "at", "when", "day", "created", "datum", "tdat", "epoch"},
    "rating": {"rating", "score", "stars", "watchratio", "overall"},
    "quantity": {"quantity", "qty", "units", "amount", "menge"},
    "name": {"name", "title", "description", "productname", "itemname", "producttitle"},
    "event": {
        "event",
        "eventtype",
        "eventname",
        "type",
        "action",
        "behavior",
        "behaviour",
        "behaviortype",
        "behaviourtype",
        "interaction",
        "interactiontype",
        "actiontype",
        "activity",
        "activitytype",
        "eventkind",
        "kind",
    },
    "category": {
        "category",
        "categories",
        "genre",
        "genres",
        "tag",
        "tags",
        "feat",
        "class",
        "topic",
        "topics",
    },
}
#: A name that matches one of these has the role too.
_PATTERNS_BY_ROLE = {
    "time": "|".join(
        [
            r"^(date|time)(?!zone|spent)",
            r"(dt|date|timestamp)$",
            r"(?<!watch)(?<!play)(?<!dwell)(?<!run)time$",  # These four are durations.
            r"edat$",  # As in created_at.
        ]
    ),
    "category": r"categor|genre|subclass",
}
#: All the names above. They help a reader to find a header below a title.
KNOWN = sorted(name for names in _NAMES_BY_ROLE.values() for name in names)
#: An error lists no more of a file's columns than this.
_MOST_LISTED = 60


def candidates(role: str, columns: list[str]) -> list[str]:
    """Return the columns whose names suggest the role."""
    matches = [column.strip() for column in columns if _suggests(role, normalised_name(column))]
    # Of user_id and user, or of product_id and product, the first is the ID.
    normalised_names = {normalised_name(column) for column in matches}
    return [column for column in matches if f"{normalised_name(column)}id" not in normalised_names]


def _suggests(role: str, normalised: str) -> bool:
    if normalised in _NAMES_BY_ROLE[role]:
        return True
    return role in _PATTERNS_BY_ROLE and bool(re.search(_PATTERNS_BY_ROLE[role], normalised))


def choose(role: str, option: str, named: str | None, columns: list[str], file: object) -> str:
    """Return the column that the user has `named`, or else the only candidate for the role.

    With no candidate or several, the error asks for the command's `option`.
    """
    if named:
        return columns[column_index(named, columns, file)].strip()
    matches = candidates(role, columns)
    if len(matches) == 1:
        return matches[0]
    subject = f"the {role} column of {file}"
    if matches:
        raise DriftcalError(f"{subject} could be any of: {_quoted(matches)}. Choose with {option}.")
    raise DriftcalError(
        f"{subject} is not clear from the names: {_quoted(columns[:_MOST_LISTED])}. Choose with "
        f"{option}. If the file has no header, name its columns in the setting columns."
    )


def _quoted(columns: list[str]) -> str:
    return ", ".join(f"'{column.strip()}'" for column in columns)
