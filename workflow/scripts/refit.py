"""Ship the recommended setting, or the one under `ship`, fitted on the whole log."""

from driftcal.compute import sparse
from driftcal.datasets.categories import item_names
from driftcal.datasets.log import Log
from driftcal.evaluation.trial_result import by_key
from driftcal.files import digest
from driftcal.jobs.arguments import Input, Inputs, OptionalInput, Output, Outputs
from driftcal.jobs.settings import ShippingSettings
from driftcal.reporting.sentences.shipped_lists import description
from driftcal.reporting.shipping import ShippedFiles, ship
from driftcal.reporting.tables.export import read_csv
from driftcal.serving.setting import ServingSetting
from driftcal.serving.shipment import ShippedChoice
from driftcal.serving.whole_log import WholeDataset
from driftcal.verdict.result import Verdict
from driftcal.verdict.ship import chosen_setting, expected_ndcg, shipped_interval


def main(
    settings: ShippingSettings,
    verdict: Input,
    folds: Input,
    trial_results: Inputs,
    dataset: Inputs,
    categories: OptionalInput,
    samples: Inputs,
    tables: Outputs,
    model: Outputs,
    shipment: Output,
    scorecard: Output,
    summary: Output,
    threads: int,
) -> None:
    experiment, log = settings.experiment, Log.load(*dataset)
    decided = Verdict.model_validate_json(verdict.read_bytes())
    study_name = verdict.parents[1].name  # The path is results/<study>/tables/verdict.json.
    label, tuned = chosen_setting(study_name, experiment, decided, by_key(trial_results))
    interval = shipped_interval(experiment, decided)
    choice = ShippedChoice(
        label=label,
        description=description(label, tuned, experiment),
        setting=ServingSetting.of(tuned, experiment).refreshed(interval),
        under_ship=experiment.forward_options.ship_keys,
        expected=expected_ndcg(read_csv(folds), label, tuned, experiment),
        verdict_last_day=decided.dates.last if decided.dates else None,
        verdict_sha256=digest(verdict),
    )
    ship(
        choice,
        WholeDataset(log, sparse.load(categories), settings.prepare, settings.interactions),
        experiment,
        item_names(settings.names, log.ids.items),
        ShippedFiles(tables, model, shipment, scorecard, summary),
        threads,
        is_retrained=False,
    )
