"""Record what a study's results were made from."""

from driftcal.files import read_json, write_json
from driftcal.pipeline.job import Job, run
from driftcal.pipeline.manifest import manifest


def main(job: Job) -> None:
    sources = [
        job.dataset.about,
        *([job.dataset.categories_about] if job["has_categories"] else []),
    ]
    inputs = {
        name: sha for path in sources for name, sha in read_json(path).get("inputs", {}).items()
    }
    config = {
        "datasets": {job["dataset"]: job["dataset_settings"]},
        "studies": {job["study"]: job["settings"]},
    }
    write_json(job.study.manifest, manifest(config, inputs))


if __name__ == "__main__":
    run(main)
