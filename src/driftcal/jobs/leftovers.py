"""Public files that driftcal wrote for an earlier config of a study."""

import shutil
from contextlib import suppress
from pathlib import Path

from driftcal.files import write_text
from driftcal.jobs import stamps
from driftcal.paths import RESULTS

# Files of format 1 have no stamps, and are known by their names.
_FORMAT_1 = (
    *(f"{folder}/*/*/fold-[0-9]*.parquet" for folder in ("lists", "user_metrics")),
    *(f"splits/{name}.parquet" for name in ("all", "window-[0-9]*", "fold-[0-9]*")),
    "windows/[0-9]*.parquet",
    *(
        f"figures/{kind}_*.p[nd][gf]"
        for kind in ("calibration", "segments", "change", "weights", "ranks", "tradeoff")
    ),
)


def find(name: str, current: list[str]) -> list[Path]:
    """Files that the user has put there are none of them."""
    root, wanted = RESULTS / name, set(current)
    folders = (folder for folder in root.glob("*") if folder.name != "work")
    others = (p for folder in folders for p in (folder, *folder.rglob("*")) if str(p) not in wanted)
    return sorted(
        path
        for path in others
        if path.is_file()
        and (stamps.is_recorded(path) or any(path.match(f"{name}/{one}") for one in _FORMAT_1))
    )


def remove(public: dict[str, list[str]], log: str) -> None:
    found = [path for name, current in public.items() for path in find(name, current)]
    stamps.forget(found)
    for path in found:
        path.unlink()
        with suppress(OSError):
            for folder in path.parents[:-3]:
                folder.rmdir()
        if path.parts[2] == "lists" and not path.parent.exists():
            shutil.rmtree(
                Path(*path.parts[:2], "work", "fits", *path.parts[3:5]), ignore_errors=True
            )
    write_text(Path(log), "".join(f"{path}\n" for path in found))
    print(f"Removed {len(found):,} files of earlier configs. {log} lists them.")
