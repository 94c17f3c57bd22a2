"""What a run says of the scorecard: its newest row, and whether a new study is due."""

from collections.abc import Iterator

from driftcal.config.windows import LAST_WHOLE, Size
from driftcal.counting import counted
from driftcal.reporting.sentences.dates import time_phrase
from driftcal.serving.scorecard import Score, is_short_twice_running
from driftcal.serving.shipment import ShippedSetting


def newest_row(scores: list[Score]) -> str:
    if not scores:
        return "Scorecard: no shipped lists have had a whole period after them yet."
    promise, ndcg = scores[-1].lists.promise, scores[-1].ndcg
    size = Size.of(promise.window_size)
    period = f"the {size.phrase(promise.horizon)} after {time_phrase(promise.shipped, size)}"
    if ndcg.mean is None:
        return f"Scorecard: in {period}, no user had anything that those lists could hold."
    interval = ""
    if ndcg.ci_low is not None:
        interval = f" (95% interval {ndcg.ci_low:.3f} to {ndcg.ci_high:.3f})"
    measured = (
        f"Scorecard: in {period}, the lists that were shipped then had an NDCG@{promise.top_k} of "
        f"{ndcg.mean:.3f}{interval} for {counted(ndcg.users, 'user')}."
    )
    if promise.expected is None:
        return f"{measured} The study did not measure that setting, so nothing was expected."
    if scores[-1].is_clearly_short:
        return f"{measured} That is clearly short of the expected {promise.expected:.3f}."
    return f"{measured} The study expected {promise.expected:.3f}."


def new_study_advice(
    scores: list[Score], shipped: ShippedSetting, end: str | None
) -> Iterator[str]:
    """Yield a warning if the lists keep falling short. `end` is the config's `windows.end`."""
    if not is_short_twice_running(scores):
        return
    if scores[-1].lists.promise.verdict_sha256 != shipped.verdict_sha256:
        return  # There has been a new study since.
    steps = "run the target recommend, which studies the newest rows and ships again"
    if end not in (None, LAST_WHOLE):
        steps = f"set windows.end to {LAST_WHOLE}, and {steps}"
    yield (
        "The lists have fallen clearly short of what was expected twice running, so it is time for "
        f"a new study: {steps}."
    )
