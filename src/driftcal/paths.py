"""The few paths that code outside the rules knows. workflow/rules/common.smk has the layout."""

from pathlib import Path

RESULTS = Path("results")
#: What is remembered only to save time, and may be lost.
STATE = Path(".snakemake", "driftcal")


def is_public(path: object) -> bool:
    """Return whether it lies under results/, and in no work/ folder."""
    root, *folders = str(path).split("/")
    return root == RESULTS.name and "work" not in folders[:2]


def in_work(path: str, folder: str) -> str:
    """Return a result's counterpart under work/.

    That of results/s/a.csv is results/s/work/FOLDER/a.csv. A dataset's files are under
    results/work/ already, so theirs is results/work/d/FOLDER/a.csv.
    """
    root, study, *rest = path.split("/")
    if study == "work":
        dataset, *rest = rest
        return "/".join([root, "work", dataset, folder, *rest])
    return "/".join([root, study, "work", folder, *rest])


def published(staged: Path) -> Path:
    """Return the public file that one under a study's work/next/ will replace."""
    root, study, _work, _next, *rest = staged.parts
    return Path(root, study, *rest)
