"""Public files that driftcal wrote for an earlier config of a study."""

import shutil
from contextlib import suppress
from pathlib import Path

from driftcal.counting import counted
from driftcal.files import write_text
from driftcal.jobs import stamps
from driftcal.jobs.file_hashes import content_hash
from driftcal.paths import RESULTS, is_public


def find(public: dict[str, list[str]]) -> list[Path]:
    """Return the left-over files of all studies. `public` has the current files of each.

    A file that the user has added is none of them, nor one that differs from its recorded hash.
    """
    found = []
    for name, current in public.items():
        root, wanted = RESULTS / name, set(current)
        entries = (entry for entry in root.glob("*") if is_public(entry))
        paths = (path for entry in entries for path in (entry, *entry.rglob("*")))
        others = [path for path in paths if str(path) not in wanted and path.is_file()]
        unstamped = _files_of_first_release(root) if others else set()
        for path in others:
            recorded_hash = stamps.read(path).sha256
            if recorded_hash == content_hash(path) or (recorded_hash is None and path in unstamped):
                found.append(path)
    return sorted(found)


def _files_of_first_release(root: Path) -> set[Path]:
    """That release wrote no stamps, but its work/ folder shows which files it made."""
    evaluated, files, figures = root / "work" / "evaluate", [], []
    for path in evaluated.glob("*/*/fold-*.npz"):
        model, history, _ = path.relative_to(evaluated).parts
        files += [f"{kind}/{model}/{history}/{path.stem}" for kind in ("lists", "user_metrics")]
        files += [f"splits/{history}", f"splits/{path.stem}"]
        files += [f"windows/{history.removeprefix('window-')}"]
        figures += [f"{kind}_{model}" for kind in ("calibration", "segments", "change", "ranks")]
    if files:
        figures += ["tradeoff_evenness", "tradeoff_miscalibration"]
        figures += ["weights_calibrated", "weights_trending", "weights_twra"]
    drawn = (root / "figures" / f"{name}.{kind}" for name in figures for kind in ("png", "pdf"))
    return {*(root / f"{name}.parquet" for name in files), *drawn}


def remove(public: dict[str, list[str]], log: str) -> None:
    """Remove the left-over files, their empty folders, and the cached fits behind their lists."""
    found = find(public)
    stamps.forget(found)
    for path in found:
        path.unlink()
        _, study, kind, *_ = path.parts
        with suppress(OSError):  # It stops at the first folder that is not empty.
            for folder in path.parents:
                folder.rmdir()
        if kind == "lists" and not path.parent.exists():
            model_and_history = path.parent.relative_to(RESULTS / study / "lists")
            shutil.rmtree(RESULTS / study / "work" / "fits" / model_and_history, ignore_errors=True)
            parts = RESULTS / study / "work" / "parts" / model_and_history.parent
            shutil.rmtree(parts, ignore_errors=True)
    write_text(Path(log), "".join(f"{path}\n" for path in found))
    print(f"Removed {counted(len(found), 'file')} of earlier configs. {log} lists them.")
