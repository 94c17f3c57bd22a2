"""Which column says what kind of event a row is, and which of its events are purchases."""

import re
from collections.abc import Collection, Iterable

from driftcal.config.events import event_name
from driftcal.readers.columns import normalised_name

_PURCHASE_WORD = re.compile(
    r"purchase[sd]?|order(s|ed)?|buys?|bought|sales?|sold|transactions?|pay(ment)?|paid|kauf"
)
#: A name may also have these words, as order_completed has. With any other, as in order_cancelled
#: or view_order, it is no purchase.
_NEUTRAL_WORD = re.compile(
    r"completed?|confirmed|success(ful)?|succeeded|made|placed?|an?|items?|products?|ecommerce"
    r"|online|store|web|in|app|event"
)
#: With one of these, a checkout is a purchase. Without, it may have been abandoned.
_FINISHED_WORDS = {"complete", "completed", "success", "successful", "succeeded"}
_BROWSING_WORDS = {"view", "views", "viewed", "pageview", "click", "clicks", "clicked", "cart"}


def purchases(spellings: Iterable[str]) -> list[str]:
    """Return the names of those events that are spelled like a purchase or an order."""
    return sorted({event_name(spelling) for spelling in spellings if _is_purchase(spelling)})


def event_column(events_by_column: dict[str, list[str]]) -> str | None:
    """Return the one column that is likely to hold events, or None if there is none or several."""
    likely = [
        column
        for column, events in events_by_column.items()
        if len(events) > 1 and _holds_events(column, events)
    ]
    with_purchases = [column for column in likely if purchases(events_by_column[column])]
    columns = with_purchases or likely
    return columns[0] if len(columns) == 1 else None


def _holds_events(column: str, events: Collection[str]) -> bool:
    """A column named just type or kind may as well describe the item, so its values must tell."""
    if normalised_name(column) not in ("type", "kind"):
        return True
    return bool(purchases(events)) or any(_words(event) & _BROWSING_WORDS for event in events)


def _is_purchase(spelling: str) -> bool:
    words = _words(spelling)
    if words & _FINISHED_WORDS:
        words = {"purchase" if word == "checkout" else word for word in words}
    others = [word for word in words if not _NEUTRAL_WORD.fullmatch(word)]
    return bool(others) and all(map(_PURCHASE_WORD.fullmatch, others))


def _words(spelling: str) -> set[str]:
    """Return the words of a name such as Order Completed, order_completed or orderCompleted."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", spelling)
    return set(re.findall(r"[^\W_]+", spaced.lower()))
