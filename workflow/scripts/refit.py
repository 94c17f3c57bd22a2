"""Write each user's list from the recommended setting, or from the one that is to be shipped."""

from driftcal.compute import sparse
from driftcal.compute.threads import allow
from driftcal.datasets import parquet
from driftcal.datasets.categories import item_names
from driftcal.datasets.log import Log
from driftcal.evaluation.trial_result import by_key
from driftcal.files import write_text
from driftcal.jobs.arguments import Input, Inputs, OptionalInput, Output, Outputs
from driftcal.jobs.settings import StudySettings
from driftcal.models.registry import MODELS
from driftcal.protocols.tasks.metadata import SampleWithIds
from driftcal.readers import notices
from driftcal.reporting.sentences import shipped_lists
from driftcal.reporting.tables.export import write_csv
from driftcal.serving import availability, deployment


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
    model, chosen = shipped_lists.chosen_setting(experiment, verdict, by_key(trial_results))
    allow(threads, in_blas=chosen.spec.type not in MODELS.built_in)
    sample = deployment.up_to_date(log, settings.prepare, experiment.study.windowing.duration)
    with_ids = SampleWithIds(sample, log.ids, sparse.load(categories))
    disliked = availability.disliked(log, settings.prepare, sample)
    names = item_names(settings.names, log.ids.items)
    with notices.collected() as warnings:
        made = deployment.tables(experiment, chosen, with_ids, disliked, names)
    for path in parquet_files:
        parquet.write(path, [made[path.stem]])
    for path in csv_files:
        write_csv(path, made[path.stem])
    everyone = len(log.ids.users) + log.summary.get("users_left_out", 0)
    users = shipped_lists.Users(served=sample.shape[0], filtered_out=everyone - sample.shape[0])
    write_text(summary, shipped_lists.account(experiment, model, chosen, made, users, warnings))
