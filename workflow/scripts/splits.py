"""Write a trial's splits with the users' own IDs."""

from driftcal.data import parquet
from driftcal.data.log import Log
from driftcal.experiment import splits
from driftcal.pipeline.job import Job, run
from driftcal.protocols.task import History
from driftcal.protocols.trial import Trial


def main(job: Job) -> None:
    log, trial = Log.load(job.dataset), Trial(**job["trial"])
    samples = trial.load(job.study)
    if trial.protocol == "forward":
        frames = splits.periods(samples, trial.repeats, log.ids, log.zone)
    else:
        history = History.named(trial.history)
        frames = splits.held_out(trial.protocol, samples["test"], history, job["seeds"], log.ids)
    parquet.write(job.study.splits(job["name"]), frames)


if __name__ == "__main__":
    run(main)
