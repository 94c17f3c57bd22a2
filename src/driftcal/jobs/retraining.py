"""What planning needs to know for the target `retrain`, which goes by what was last shipped."""

import sys
from collections.abc import Collection

from driftcal.counting import listed
from driftcal.errors import DriftcalError
from driftcal.files import digest
from driftcal.jobs.final_message import Invocation
from driftcal.jobs.planned_study import PlannedStudy
from driftcal.paths import RESULTS


def studies_to_retrain(
    studies: list[PlannedStudy], targets: Collection[str], invocation: Invocation
) -> list[PlannedStudy]:
    """Return those of the `forward` studies that have shipped, or raise an error if none has."""
    if not studies:
        raise DriftcalError("the retrain target needs a study with protocol: forward")
    if "recommend" in targets:
        raise DriftcalError("recommend and retrain write the same files: give one of the two")
    shipped = [study for study in studies if study.shipment_path.exists()]
    others = [study for study in studies if study not in shipped]
    if others:
        problem = f"{_nothing_to_retrain(others)} Run recommend first: "
        problem += invocation.command("recommend")
        if not shipped:
            raise DriftcalError(problem)
        print(f"Warning: {problem}", file=sys.stderr)
    for study in shipped:
        _ = study.shipment  # A damaged one is refused before any job starts.
    return shipped


def _nothing_to_retrain(studies: list[PlannedStudy]) -> str:
    names = listed([study.name for study in studies])
    if any((RESULTS / study.name / "recommendations.parquet").exists() for study in studies):
        return f"there is no record of a setting that was shipped for {names}, to retrain."
    return f"nothing has been shipped for {names} yet, so there is no setting to retrain."


def follows_verdict(study: PlannedStudy) -> bool:
    """Return whether the setting that was last shipped is from the present verdict and `ship`."""
    try:
        choice = study.shipment.choice
    except DriftcalError:
        return False
    verdict = RESULTS / study.name / "tables" / "verdict.json"
    is_same_verdict = verdict.exists() and digest(verdict) == choice.verdict_sha256
    return is_same_verdict and choice.under_ship == study.experiment.forward_options.ship_keys
