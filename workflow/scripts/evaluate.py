"""Evaluate one tuned model with every seed and re-ranker setting."""

from driftcal.data.log import Ids
from driftcal.experiment import outcome
from driftcal.experiment.evaluation import Evaluation
from driftcal.experiment.records import Recorder
from driftcal.experiment.tuning import Tuning
from driftcal.metrics.calibration import Calibration
from driftcal.metrics.registry import user_metrics
from driftcal.pipeline.job import Job, run
from driftcal.protocols.trial import Trial
from driftcal.rerankers.apply import variants


def main(job: Job) -> None:
    paths, trial, sweeps = job.study, Trial(**job["trial"]), job["rerankers"]
    key = job["model"], trial.history, trial.fold
    calibration = Calibration(**job["calibration"])
    evaluation = Evaluation(trial, job["top_k"], sweeps, job.categories, calibration)
    recipe = Tuning.load(paths.tuning(*key)).recipe
    runs = evaluation.runs(recipe, trial.load(paths), job["seeds"]) if recipe else ()
    metrics = user_metrics(job["has_categories"])
    recorder = Recorder(job["model"], trial, variants(sweeps), metrics, Ids.load(job.dataset.ids))
    outcome.save(
        paths.outcome(*key), recorder.write(runs, paths.lists(*key), paths.user_metrics(*key))
    )


if __name__ == "__main__":
    run(main)
