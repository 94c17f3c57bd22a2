"""Sentences on how much of the test period the accuracy covers."""

from collections.abc import Iterator

from driftcal.counting import listed
from driftcal.evaluation.experiment import Experiment
from driftcal.reporting.wording import newest_test, percent
from driftcal.verdict.result import Verdict

#: There is a warning if new items are this share of the pairs that `test_rows: all` would count.
MANY_NEW_ITEMS = 0.1


def in_short(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield the share that is covered, and what is left out or cannot be found."""
    shares, options = _shares(verdict), experiment.forward_options
    if not shares:
        return
    new = _new(verdict)
    words = {
        "new_users": f"{new} users",
        "repeats": "repeated choices",
        "new_items": f"{new} items",
    }
    left_out = {kind: shares[kind] for kind in words if shares[kind]}
    misses = left_out.pop("new_items", 0) if options.test_rows == "all" else 0
    events = f" ({listed(options.target)} only)" if options.target else ""
    yield (
        f"The accuracy covers {percent(shares['reachable'] + misses)} of what users chose{events} "
        f"in {newest_test(experiment)}."
    )
    clauses = []
    if left_out:
        kinds = [f"{words[kind]} ({percent(share)})" for kind, share in left_out.items()]
        clauses.append(f"leaves out {listed(kinds)}")
    if misses:
        clauses.append(f"counts {new} items ({percent(misses)}) as misses")
    if clauses:
        yield f"It {', and '.join(clauses)}."


def in_full(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield what the shares are shares of, and what each kind means."""
    shares, options = _shares(verdict), experiment.forward_options
    if not shares:
        return
    events = f" with the event {' or '.join(options.target)}" if options.target else ""
    new, kept = _new(verdict), " that prepare kept" if verdict.is_filtered else ""
    parts = [f"{percent(shares['new_users'])} are of users with no earlier row{kept}"]
    if options.repeats == "mask":
        parts.append(f"{percent(shares['repeats'])} repeat an earlier such pair")
    parts.append(f"{percent(shares['new_items'])} are of a known user and a {new} item")
    counted_too = f", and the {new} items as misses" if options.test_rows == "all" else " alone"
    yield (
        f"Of the distinct pairs of user and item{events} in {newest_test(experiment)}, "
        f"{listed(parts)}. A list could hold the rest ({percent(shares['reachable'])}). Accuracy "
        f"counts those{counted_too}."
    )


def warnings(verdict: Verdict, experiment: Experiment) -> Iterator[str]:
    """Yield a warning if the accuracy leaves out many new items."""
    shares = _shares(verdict)
    if experiment.forward_options.test_rows == "all" or not shares.get("new_items"):
        return
    share = shares["new_items"] / (shares["new_items"] + shares["reachable"])
    if share >= MANY_NEW_ITEMS:
        apart = ", repeats apart," if shares["repeats"] else ""
        yield (
            f"{_new(verdict).capitalize()} items are {percent(share)} of what returning users "
            f"chose{apart} in {newest_test(experiment)}, and the accuracy leaves them out. To "
            "count them as misses, set test_rows: all"
        )


def _new(verdict: Verdict) -> str:
    """Return the word for a user or an item that the rows before the period lack."""
    return "new or filtered-out" if verdict.is_filtered else "new"


def _shares(verdict: Verdict) -> dict[str, float]:
    """Return the shares by kind, or nothing if the test period has no pairs."""
    if verdict.reach is None or verdict.reach.reachable is None:
        return {}
    return dict(verdict.reach)
