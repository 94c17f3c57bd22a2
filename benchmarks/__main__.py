"""Run benchmarks, and put their tables into docs/performance.md.

python -m benchmarks --data FOLDER [NAME ...]
"""

import argparse
import os
import platform
from importlib import import_module
from pathlib import Path

#: By name, the module and function, and whether it needs real data.
BENCHMARKS = {
    "bpr": ("bpr", "against_recbole", True),
    "bpr-implicit": ("bpr", "against_implicit", True),
    "profile": ("bpr", "profile", True),
    "lin-slice": ("lin_slice", "against_recbole", True),
    "sasrec": ("sasrec", "against_recbole", True),
    "item-models": ("item_models", "against_peers", True),
    "twra": ("twra", "against_dense", True),
    "cost": ("studies", "cost", True),
    "panel": ("panel", "against_simple_rule", True),
    "default-cost": ("verdict_cost", "default_cost", True),
    "two-million": ("verdict_cost", "two_million", False),
    "next-week": ("verdict_cost", "next_week", True),
    "accuracy": ("accuracy", "against_others", True),
    "learners": ("rivals", "learners", True),
    "frontiers": ("rivals", "frontiers", True),
    "events": ("events", "purchases", True),
    "refresh": ("refresh", "replays", True),
    "serving": ("serving", "against_implicit", True),
    "serving-growth": ("serving", "growth", False),
    "retrain": ("serving", "retrain", True),
    "growth": ("studies", "growth", False),
    "items": ("wide", "items", False),
    "ease": ("wide", "ease", True),
    "memory": ("wide", "memory", False),
    "warehouse": ("verdict_cost", "warehouse", False),
    "idle": ("studies", "idle", False),
    "full-shape": ("studies", "full_shape", False),
    "scale": ("studies", "scale", False),
    "reading": ("studies", "reading", False),
    "gpu": ("bpr", "on_gpu", True),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--data", default="", help="the folder of real datasets")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(BENCHMARKS)}")
    given = parser.parse_args()
    if unknown := set(given.names) - set(BENCHMARKS):
        parser.error(f"no benchmark {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):  # Before any of them loads.
        os.environ[f"{library}_NUM_THREADS"] = "1"
    from llvmlite.binding import get_host_cpu_name

    from benchmarks import page
    from benchmarks.common import OUT, PAGE

    OUT.mkdir(exist_ok=True)
    print(f"{get_host_cpu_name()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in given.names or BENCHMARKS:
        module, function, needs_data = BENCHMARKS[name]
        if needs_data and not given.data:
            print(f"\n## {name}\n\nSkipped: it needs real data. Give make bench DATA=FOLDER.")
            continue
        print(f"\n## {name}\n", flush=True)
        text = getattr(import_module(f"benchmarks.{module}"), function)(Path(given.data).absolute())
        (OUT / f"{name}.md").write_text(text + "\n", encoding="utf-8")
        old_page = PAGE.read_text(encoding="utf-8")
        PAGE.write_text(page.with_output(old_page, name, text), encoding="utf-8")
        print(text, flush=True)


if __name__ == "__main__":
    main()
