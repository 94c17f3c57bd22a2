"""Search one model's grid. An interrupted search resumes at its unfinished points."""

import shutil

from driftcal.config.grids import points
from driftcal.data.sample import Sample
from driftcal.experiment.tuning import tune
from driftcal.files import canonical, digest, text_digest
from driftcal.metrics.validation import Validation
from driftcal.pipeline.job import Job, run
from driftcal.protocols.trial import Trial


def main(job: Job) -> None:
    trial = Trial(**job["trial"])
    sample = job.study.sample(trial.sample_name("validation"))
    validation = Validation(
        trial.task(Sample.load(sample), "validation", job["seed"]), job["top_k"]
    )
    output = job.study.tuning(job["model"], trial.history, trial.fold)
    # Finished points hold for the same code, data and settings, whatever the rest of the grid.
    version = text_digest(canonical(job.spec | {"grid": None, "sample": digest(sample)}))
    checkpoints = output.with_suffix(".points")
    grid = points(job["grid"])
    tune(job["type"], grid, validation, job.threads, job.memory_gb, checkpoints / version).save(
        output
    )
    shutil.rmtree(checkpoints, ignore_errors=True)


if __name__ == "__main__":
    run(main)
