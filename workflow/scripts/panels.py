"""Draw a comparison's figures."""

from driftcal.analysis.export import read_csv
from driftcal.config.root import Figures
from driftcal.config.studies import Study
from driftcal.pipeline.job import Job, run
from driftcal.plots import catalogue, panels, style


def main(job: Job) -> None:
    studies = {name: Study(**settings) for name, settings in job["members"]}
    metrics, summary = (read_csv(job.study.table(name)) for name in ("metrics.csv", "summary.csv"))
    with style.applied(Figures(**job["style"])):
        for name in catalogue.of_comparison(studies):
            style.save(panels.draw(name, studies, metrics, summary), job.study.figure(name))


if __name__ == "__main__":
    run(main)
