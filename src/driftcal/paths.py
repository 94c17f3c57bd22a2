"""Where each output lies, relative to the working directory.

    results/work/<dataset>/    a dataset as read, shared by its studies
    results/<study>/           public outputs, as docs/outputs.md describes them
    results/<study>/work/      intermediates and logs

Any name may be a Snakemake wildcard such as "{study}".
"""

from pathlib import Path

RESULTS = Path("results")


class DatasetPaths:
    def __init__(self, dataset: str) -> None:
        self.work = RESULTS / "work" / dataset
        self.events = self.work / "events.parquet"
        self.ids = self.work / "ids.parquet"
        self.about = self.work / "events.json"
        self.categories = self.work / "categories.npz"
        self.categories_about = self.work / "categories.json"

    def log(self, stage: str) -> Path:
        return self.work / "logs" / f"{stage}.log"


class StudyPaths:
    """Comparisons use the same layout."""

    def __init__(self, study: str) -> None:
        self.root = RESULTS / study
        self.work = self.root / "work"
        self.figures = self.root / "figures"
        self.manifest = self.root / "manifest.json"
        self.report = self.root / "report.html"
        self.summary = self.root / "summary.txt"
        self.segments = self.root / "segments.parquet"
        self.recommendations = self.root / "recommendations.parquet"
        self.verdict = self.table("verdict.json")
        self.timeline = self.work / "timeline.parquet"
        self.timeline_about = self.work / "timeline.json"
        self.thirds = self.work / "segments.npz"
        self.description = self.work / "description.json"
        self.findings = self.work / "findings.json"

    def table(self, name: str) -> Path:
        return self.root / "tables" / name

    def figure(self, name: str) -> list[Path]:
        return [self.figures / f"{name}.{kind}" for kind in ("png", "pdf")]

    def window(self, length: object) -> Path:
        return self.root / "windows" / f"{length}.parquet"

    def splits(self, name: str) -> Path:
        return self.root / "splits" / f"{name}.parquet"

    def lists(self, model: str, history: str, fold: object) -> Path:
        return self.root / "lists" / model / history / f"fold-{fold}.parquet"

    def user_metrics(self, model: str, history: str, fold: object) -> Path:
        return self.root / "user_metrics" / model / history / f"fold-{fold}.parquet"

    def sample(self, name: str) -> Path:
        """`name` is a history's, or under `forward` a period's, such as period-0."""
        return self.work / "samples" / f"{name}.npz"

    def sample_about(self, name: str) -> Path:
        return self.work / "samples" / f"{name}.json"

    def span(self, length: object) -> Path:
        return self.work / "spans" / f"{length}.json"

    def tuning(self, model: str, history: str, fold: object) -> Path:
        return self.work / "tune" / model / history / f"fold-{fold}.json"

    def outcome(self, model: str, history: str, fold: object) -> Path:
        return self.work / "evaluate" / model / history / f"fold-{fold}.npz"

    def ranks(self, model: str) -> Path:
        return self.work / "ranks" / f"{model}.npz"

    def log(self, *names: str) -> Path:
        return self.work / "logs" / f"{'/'.join(names)}.log"
