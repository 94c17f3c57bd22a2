"""Warnings about lists that another system made."""

from collections.abc import Iterator

from driftcal.counting import counted, listed

#: For each count, its noun and what is wrong. An item counts once for each list that has it.
_FLAWS = {
    "users_without_list": ("missing list", "(scored 0 in accuracy)"),
    "unknown_items": ("recommendation", "of an item that was unknown at the cut-off (never a hit)"),
    "hidden_items": ("recommendation", "of an item that the user had already (dropped)"),
}
#: The noun for each count of IDs that the log has only after the cut-off.
_LATER_IDS = {"later_users": "user", "later_items": "item"}


def warnings(model: str, counts: dict[str, int]) -> Iterator[str]:
    """Yield a warning about flaws in the lists, and one if they may have seen the test period."""
    flaws = [
        f"{counted(counts[key], noun)} {problem}"
        for key, (noun, problem) in _FLAWS.items()
        if counts[key]
    ]
    if flaws:
        yield f"In the test period, the lists of {model} have {listed(flaws)}."
    later_ids = [counted(counts[key], noun) for key, noun in _LATER_IDS.items() if counts[key]]
    if later_ids:
        yield (
            f"The lists of {model} may have been made after the cut-off, which would flatter "
            f"them: they name {listed(later_ids)} that the log has only after it."
        )
