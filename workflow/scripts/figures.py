"""Draw a study's figures."""

from driftcal.config.root import Figures
from driftcal.config.studies import Study
from driftcal.pipeline.job import Job, run
from driftcal.plots import catalogue, style
from driftcal.plots.drawing import draw
from driftcal.plots.material import Material


def main(job: Job) -> None:
    study = Study(**job["settings"])
    material = Material(study, job.study, job["has_categories"])
    with style.applied(Figures(**job["style"])):
        for entry in catalogue.of_study(study, job["has_categories"]):
            style.save(draw(entry, material), job.study.figure(entry.name))


if __name__ == "__main__":
    run(main)
