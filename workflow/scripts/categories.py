"""Turn a file of categories into a matrix over the log's items."""

from driftcal.config.datasets import Categories, Synthetic
from driftcal.data import categories, synthetic
from driftcal.data.download import fingerprints
from driftcal.data.log import Ids
from driftcal.files import write_json
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    inputs = {}
    if "synthetic" in job.spec:
        matrix = synthetic.item_categories(Synthetic(**job["synthetic"]))
    else:
        table = Categories(**job["table"])
        inputs = fingerprints(table, job.spec.get("checksum"))
        matrix = categories.read(table, Ids.load(job.dataset.ids).items)
    categories.save(job.dataset.categories, matrix)
    write_json(job.dataset.categories_about, {"inputs": inputs})


if __name__ == "__main__":
    run(main)
