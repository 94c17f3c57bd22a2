"""What a run says of the scorecard: its newest row, and whether a new study is due."""

from collections.abc import Iterator

from driftcal.config.windows import LAST_WHOLE, Size
from driftcal.counting import counted, listed
from driftcal.reporting.sentences.dates import time_phrase
from driftcal.serving.scorecard import Score, is_short_twice_running
from driftcal.serving.shipment import ShippedChoice


def newest_row(scores: list[Score]) -> str:
    if not scores:
        return "Scorecard: the log has no whole period after any shipped lists yet."
    metadata, ndcg = scores[-1].lists.metadata, scores[-1].ndcg
    size = Size.of(metadata.window_size)
    period = f"the {size.phrase(metadata.horizon)} after {time_phrase(metadata.last_row, size)}"
    if ndcg.mean is None:
        return f"Scorecard: in {period}, no user had anything that those lists could hold."
    interval = ""
    if ndcg.ci_low is not None:
        interval = f" (95% interval {ndcg.ci_low:.3f} to {ndcg.ci_high:.3f})"
    measured = (
        f"Scorecard: in {period}, the lists that were shipped then had an NDCG@{metadata.top_k} of "
        f"{ndcg.mean:.3f}{interval} for {counted(ndcg.users, 'user')}."
    )
    if metadata.expected is None:
        return f"{measured} The study did not measure that setting, so nothing was expected."
    if scores[-1].is_clearly_short:
        return f"{measured} That is clearly short of the expected {metadata.expected:.3f}."
    return f"{measured} The study expected {metadata.expected:.3f}."


def new_study_advice(scores: list[Score], choice: ShippedChoice, end: str | None) -> Iterator[str]:
    """Yield a warning if the lists keep falling short. `end` is the config's `windows.end`."""
    if not is_short_twice_running(scores):
        return
    if choice.setting.refresh:
        return  # The scorecard has not seen the lists that users got.
    if any(score.lists.metadata.verdict_sha256 != choice.verdict_sha256 for score in scores[-2:]):
        return  # There has been a new study since.
    steps = []
    if end not in (None, LAST_WHOLE):
        steps.append(f"set windows.end to {LAST_WHOLE}")
    if not choice.is_from_verdict:
        steps.append("take ship out of the config so that the verdict chooses")
    steps.append("run the target recommend")
    yield (
        "The lists have fallen clearly short of what was expected twice running, so it is time for "
        f"a new study: {listed(steps)}."
    )
