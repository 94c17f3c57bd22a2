"""What `recommend` and `retrain` both do: fit on the whole log, and write all that is shipped."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl

from driftcal.compute.threads import allow
from driftcal.counting import listed
from driftcal.datasets.log import Log
from driftcal.datasets.storage import collect
from driftcal.datasets.zones import from_microseconds
from driftcal.evaluation.experiment import Experiment
from driftcal.files import write_json, write_text
from driftcal.models.registry import MODELS
from driftcal.paths import published
from driftcal.protocols.samples.cutting import is_target
from driftcal.protocols.samples.windows import day
from driftcal.readers import data_warnings
from driftcal.reporting.sentences import scorecard as scorecard_sentences
from driftcal.reporting.sentences import shipped_lists
from driftcal.reporting.summary_text import WARNING
from driftcal.reporting.tables.export import write_csv
from driftcal.reporting.tables.shipped_lists import shipped_tables
from driftcal.serving import archive, scorecard, whole_log
from driftcal.serving.recommender import Recommender
from driftcal.serving.setting import ServingSetting
from driftcal.serving.shipment import Shipment, ShippedChoice


class ShippedFiles(NamedTuple):
    """Where the job writes them. They are published together when it has finished."""

    #: Each table as a Parquet and as a CSV file.
    tables: list[Path]
    model: list[Path]
    shipment: Path
    scorecard: Path
    summary: Path


def ship(
    choice: ShippedChoice,
    dataset: whole_log.WholeDataset,
    experiment: Experiment,
    names: pl.DataFrame | None,
    files: ShippedFiles,
    threads: int,
    is_retrained: bool,
    source_warnings: Sequence[str] = (),
) -> None:
    """Write all the `files`, and archive the lists. The summary repeats the `source_warnings`."""
    log, setting = dataset.log, choice.setting
    allow(threads, in_blas=setting.model.type not in MODELS.built_in)
    for link in setting.build_reranking().chain:  # The dataset may have lost its categories.
        link.reranker.require(experiment.protocol.unmet, f"the {link.type} re-ranker")
    # The archive is no output of the job, since Snakemake may delete those.
    earlier_scorecard = published(files.scorecard)
    archive_folder = earlier_scorecard.with_name("archive")

    with data_warnings.collected() as warnings:
        recommender = whole_log.fit(dataset, setting, experiment.forward_options)
        tables = shipped_tables(recommender, names)
        shipment = _shipment(recommender, choice)
        metadata, archived = archive.ArchiveMetadata.of(shipment), archive.contents(archive_folder)
        span = scorecard.Span(metadata.first_row, metadata.last_row)
        scores = scorecard.scores(archived, log, dataset.steps, span, earlier_scorecard)

    warnings += source_warnings
    warnings += shipped_lists.older_than_before(metadata, archived)
    warnings += shipped_lists.escaped_ids(tables)
    warnings += _target_has_stopped(log, setting, recommender.last_time)
    warnings += _keys_not_followed(choice, experiment)
    warnings += scorecard_sentences.new_study_advice(scores, choice, experiment.study.windowing.end)
    served = len(recommender.log.users)
    all_users = len(log.ids.users) + log.summary.get("users_left_out", 0)
    users = shipped_lists.UserCounts(served, filtered_out=all_users - served)
    lines = [
        *shipped_lists.what_was_shipped(shipment, tables, users, log.zone, is_retrained),
        scorecard_sentences.newest_row(scores),
        *(WARNING + warning for warning in warnings),
    ]

    _write_tables(files.tables, tables, shipment)
    recommender.save(files.model[0].parent)
    write_json(files.shipment, shipment.dump())
    write_csv(files.scorecard, scorecard.table(scores))
    write_text(files.summary, "".join(f"{line}\n" for line in lines))
    # This comes last, so that a job which fails archives nothing.
    archive.add(archive_folder, tables["recommendations"], metadata)


def _shipment(recommender: Recommender, choice: ShippedChoice) -> Shipment:
    log = recommender.log
    return Shipment(
        first_row=from_microseconds(log.rows.first_time, log.zone).isoformat(),
        last_row=recommender.last_time.isoformat(),
        choice=choice,
        shape=log.fitted_shape,
    )


def _write_tables(paths: list[Path], tables: dict[str, pl.DataFrame], shipment: Shipment) -> None:
    dates = {"first_row": shipment.first_row, "last_row": shipment.last_row}
    for path in paths:
        if path.suffix == ".csv":
            write_csv(path, tables[path.stem])
        else:
            tables[path.stem].write_parquet(path, metadata=dates)


def _target_has_stopped(log: Log, setting: ServingSetting, last_time: datetime) -> list[str]:
    """Return a warning if the last period has none of the events to predict."""
    if not setting.target:
        return []
    target_rows = log.events.filter(is_target(setting.target, log))
    last_target = collect(target_rows.select(pl.col("time").max())).item()
    if (last_time - last_target).total_seconds() <= setting.horizon * setting.size.seconds:
        return []
    return [
        f"The log has no row with the event {' or '.join(setting.target)} after "
        f"{day(last_target, log.zone)}, but other rows up to {last_time.date()}. If the event has "
        "a new name, add that under target."
    ]


def _keys_not_followed(choice: ShippedChoice, experiment: Experiment) -> list[str]:
    """Return a warning if the config asks for something else than the setting that was shipped."""
    study, options, setting = experiment.study, experiment.forward_options, choice.setting
    is_same = {
        "ship": choice.under_ship == options.ship_keys,
        "top_k": setting.top_k == study.top_k,
        "windows.size": setting.window_size == study.windowing.size,
        "horizon": setting.horizon == options.horizon,
        "repeats": setting.repeats == options.repeats,
        "target": setting.target == options.target,
        "test_rows": setting.test_rows == options.test_rows,
        "calibration": setting.calibration == study.calibration,
    }
    changed = [key for key, same in is_same.items() if not same]
    if not changed:
        return []
    return [
        f"The config has changed in {listed(changed)}, but retrain keeps the setting that was "
        "shipped. The target recommend follows the config."
    ]
