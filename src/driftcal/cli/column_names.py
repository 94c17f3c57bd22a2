"""Which column is which, by the names that exports use. A doubt becomes a question."""

import re

from driftcal.errors import DriftcalError
from driftcal.readers.columns import find, plain

_IDS = ("", "id", "ids", "key", "no", "nr", "number", "code", "idx", "uuid")
_STEMS = {
    "user": "user customer client visitor member account person reader listener viewer buyer "
    "subscriber shopper reviewer player student uid userid cust kunde",
    "item": "item product movie film book video song track article sku asin isbn content offer "
    "game recipe business news artist stock work iid artikel",
}
_NAMES = {
    role: {stem + end for stem in stems.split() for end in _IDS} for role, stems in _STEMS.items()
} | {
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
        "interactiontype",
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
_PATTERNS = {
    "time": r"^(date|time)(?!zone|spent)|"
    r"dt$|(date|timestamp|(?<!watch)(?<!play)(?<!dwell)(?<!run)time)$|edat$",
    "category": r"categor|genre|subclass",
}
KNOWN = sorted(name for names in _NAMES.values() for name in names)


def candidates(role: str, columns: list[str]) -> list[str]:
    found = [
        name.strip()
        for name in columns
        if plain(name) in _NAMES[role] or re.search(_PATTERNS.get(role, "(?!)"), plain(name))
    ]
    # Of user_id and user, or of product_id and product, the first is the ID.
    ids = [name for name in found if plain(name).endswith("id")]
    return [name for name in found if f"{plain(name)}id" not in map(plain, ids)]


def column(role: str, option: str, given: str | None, columns: list[str], file: object) -> str:
    if given:
        return columns[find(given, columns, file)].strip()
    found = candidates(role, columns)
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f"'{name.strip()}'" for name in found or columns[:60])
    doubt = "could be any of" if found else "is not clear from the names"
    hint = " If the file has no header, name its columns in the setting columns."
    headerless = "" if found else hint
    raise DriftcalError(
        f"the {role} column of {file} {doubt}: {choices}. Choose with {option}.{headerless}"
    )
