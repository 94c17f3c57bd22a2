"""Which setting the `recommend` target ships, and what it says of the lists."""

from pathlib import Path

import polars as pl

from driftcal.analysis.verdict import Verdict
from driftcal.analysis.wording import WARNING, leading_item
from driftcal.errors import DriftcalError
from driftcal.experiment.deployment import Chosen
from driftcal.experiment.outcome import OutcomeFile
from driftcal.experiment.protocol import Protocol
from driftcal.experiment.shipping import shipped


def chosen_setting(
    protocol: Protocol, verdict: Path, outcomes: dict[tuple[str, str, int], OutcomeFile]
) -> tuple[str, Chosen]:
    """The model's label, and the setting as the newest fold tuned it."""
    if protocol.options.ship:
        model, history, reranking = shipped(protocol)
    elif best := Verdict.model_validate_json(verdict.read_bytes()).recommended:
        model, history = best.model, protocol.history(best.history, best.length)
        reranking = protocol.reranking(model, best.variant)
    else:
        raise DriftcalError(
            f"the study {verdict.parts[-3]} recommends no setting: its summary.txt says why. To "
            "ship one all the same, name it under ship"
        )
    if not (recipe := outcomes[model, history.name, 1].tuning().recipe):
        raise DriftcalError(f"ship: {model} had too little data to be tuned at {history.name}")
    return model, Chosen(history, recipe, reranking)


def shipment_text(
    protocol: Protocol, model: str, chosen: Chosen, made: dict[str, pl.DataFrame], items: pl.Series
) -> str:
    setting = f"{model} + {chosen.reranking.words}".removesuffix(" + none")
    whose = "your choice under ship" if protocol.options.ship else "the verdict's choice"
    lines = [
        f"Made lists for {made['recommendations']['user'].n_unique():,} users with {setting} on "
        f"{chosen.history.phrase(protocol.study.size)}, {whose}.",
        *leading_item(made["most_shown"], "these lists"),
    ]
    excluded = protocol.options.exclude
    if isinstance(excluded, list) and (unknown := [one for one in excluded if one not in items]):
        lines.append(f"{WARNING}exclude names items that the log does not have: {unknown[:10]}.")
    return "".join(f"{line}\n" for line in lines)
