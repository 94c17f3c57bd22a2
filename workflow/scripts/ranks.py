"""Take a tuned model's forward and backward ranks for three items."""

from driftcal.experiment.rank_pairs import rank_pairs
from driftcal.experiment.tuning import Tuning
from driftcal.files import write_arrays
from driftcal.pipeline.job import Job, run
from driftcal.protocols.trial import Trial
from driftcal.scoring import Scorer


def main(job: Job) -> None:
    paths, trial = job.study, Trial(**job["trial"])
    task = trial.task(trial.load(paths)["test"], "test", job["seed"])
    recipe = Tuning.load(paths.tuning(job["model"], trial.history, trial.fold)).recipe
    pairs = rank_pairs(Scorer(recipe.fit(task.training), task)) if recipe else {}
    write_arrays(paths.ranks(job["model"]), pairs)


if __name__ == "__main__":
    run(main)
