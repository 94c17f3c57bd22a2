"""Gather a study's evaluations into tables, a verdict and a few sentences."""

from driftcal.analysis.export import readable_summary, write_csv, write_latex
from driftcal.analysis.findings import gather
from driftcal.config.studies import Study
from driftcal.files import write_json, write_text
from driftcal.pipeline.job import Job, run


def main(job: Job) -> None:
    paths, study = job.study, Study(**job["settings"])
    found = gather(study, paths, job["has_categories"])
    for name, table in found.tables.items():
        write_csv(paths.table(f"{name}.csv"), table)
    summary = readable_summary(found.tables["summary"], study.size, study.top_k)
    write_latex(paths.table("summary.tex"), summary)
    if found.verdict:
        write_json(paths.verdict, found.verdict)
    write_json(paths.findings, {"sentences": found.sentences, "warnings": found.warnings})
    lines = [*found.sentences, *(f"Warning: {warning}" for warning in found.warnings)]
    write_text(paths.summary, "\n".join(lines) + "\n")


if __name__ == "__main__":
    run(main)
