"""Write each user's list from the recommended setting, or from the one that is to be shipped."""

from driftcal.compute import sparse
from driftcal.compute.threads import allow
from driftcal.datasets import storage
from driftcal.datasets.categories import item_names
from driftcal.datasets.log import Log
from driftcal.evaluation.trial_result import by_key
from driftcal.files import write_text
from driftcal.jobs.arguments import Input, Inputs, OptionalInput, Output, Outputs
from driftcal.jobs.settings import StudySettings
from driftcal.models.registry import MODELS
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.readers import data_warnings
from driftcal.reporting.sentences.shipped_lists import UserCounts, summary_text
from driftcal.reporting.tables.export import write_csv
from driftcal.serving import availability, deployment
from driftcal.verdict.result import Verdict
from driftcal.verdict.ship import chosen_setting


def main(
    settings: StudySettings,
    verdict: Input,
    trial_results: Inputs,
    dataset: Inputs,
    categories: OptionalInput,
    samples: Inputs,
    parquet_files: Outputs,
    csv_files: Outputs,
    summary: Output,
    threads: int,
) -> None:
    experiment, log = settings.experiment, Log.load(*dataset)
    model, setting = chosen_setting(
        study_name=verdict.parents[1].name,  # The path is results/<study>/tables/verdict.json.
        experiment=experiment,
        verdict=Verdict.model_validate_json(verdict.read_bytes()),
        trial_results=by_key(trial_results),
    )
    allow(threads, in_blas=setting.spec.type not in MODELS.built_in)

    sample = deployment.up_to_date(log, settings.prepare, experiment.study.windowing.duration)
    with_ids = SampleWithIds(sample, log.ids, sparse.load(categories))
    disliked = availability.disliked(log, settings.prepare, sample)
    names = item_names(settings.names, log.ids.items)
    with data_warnings.collected() as warnings:
        tables = deployment.tables(experiment, setting, with_ids, disliked, names)

    for path in parquet_files:
        storage.write(path, [tables[path.stem]])
    for path in csv_files:
        write_csv(path, tables[path.stem])
    served = sample.shape[0]
    all_users = len(log.ids.users) + log.summary.get("users_left_out", 0)
    users = UserCounts(served, filtered_out=all_users - served)
    write_text(summary, summary_text(experiment, model, setting, tables, users, warnings))
