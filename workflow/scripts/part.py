"""Do one part of a model's work on a large log, for its `fit` job to find."""

from pathlib import Path

from driftcal.compute.threads import allow
from driftcal.evaluation.parts import parts_of, run_part
from driftcal.jobs import part_files
from driftcal.jobs.arguments import CacheFolder, Input, Inputs, OptionalInput, Output
from driftcal.jobs.settings import FitSettings
from driftcal.jobs.trials import cached_trial


def main(
    settings: FitSettings,
    sample: Input,
    ids: Input,
    categories: OptionalInput,
    earlier_parts: Inputs,
    downstream_cache: Path,
    rule: str,
    part: str,
    blocks: int,
    marker: Output,
    cache: CacheFolder,
    threads: int,
    memory_gb: float,
) -> None:
    allow(threads)
    searched = [*part_files.caches_of(earlier_parts), downstream_cache]
    with part_files.filling(cache, marker, searched) as fit_cache:
        trial, _ = cached_trial(settings, [sample], ids, categories, fit_cache)
        trial.memory_gb, trial.block_count = memory_gb, blocks
        parts = parts_of(settings.experiment, trial.model, blocks, settings.is_prepared)
        run_part(parts[rule, part], trial)
