"""A paragraph that says what was run, and the references of the methods that it names."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from driftcal.analysis.export import escaped
from driftcal.analysis.statistics import RESAMPLES
from driftcal.analysis.wording import histories_phrase, listed
from driftcal.config.datasets import Dataset, Step
from driftcal.config.grids import Grid
from driftcal.config.sources import SOURCES
from driftcal.data.conditions import condition
from driftcal.models.registry import MODELS
from driftcal.paper.layout import Layout
from driftcal.rerankers.variants import Reranking

REFERENCES = Path(__file__).with_name("references.bib")

#: Settings that change no result.
_TECHNICAL = ("device", "engine", "memory_mb")
_PACKAGES = {"driftcal": "driftcal", "python": "Python", "numpy": "NumPy", "scipy": "SciPy"}


def entries(text: str) -> dict[str, str]:
    """BibTeX entries by their keys."""
    found = re.finditer(r"@\w+\s*\{\s*([^,\s]+)\s*,.*?(?=^\s*@|\Z)", text, re.DOTALL | re.MULTILINE)
    return {entry[1]: entry[0].strip() for entry in found}


@dataclass
class Methods:
    layout: Layout
    #: The table dataset.csv, and the study's manifest.
    dataset: pl.DataFrame
    manifest: dict[str, Any]
    _cited: dict[str, str] = field(default_factory=dict)

    def texts(self) -> tuple[str, str]:
        """In LaTeX and in BibTeX."""
        parts = self._data(), self._split(), self._models(), self._rerankers(), self._measures()
        sentences = [sentence for part in parts for sentence in part]
        paragraph = "\n".join([*sentences, self._versions()]) + "\n"
        return paragraph, "\n\n".join(self._cited[key] for key in sorted(self._cited)) + "\n"

    def _cite(self, *keys: str, bibtex: str = "") -> str:
        known = entries(REFERENCES.read_text(encoding="utf-8"))
        found = {key: known[key] for key in keys} | entries(bibtex)
        self._cited |= found
        return rf"~\cite{{{','.join(found)}}}" if found else ""

    def _cited_as(self, name: str, method: Any) -> str:
        """A class of the user's may bring its own `bibtex`."""
        keys, bibtex = getattr(method, "cites", ()), getattr(method, "bibtex", "")
        return escaped(name) + self._cite(*keys, bibtex=bibtex)

    def _data(self) -> list[str]:
        label, paper, row = (
            self.layout.protocol.study.dataset,
            self.layout.paper,
            self.dataset.row(0, named=True),
        )
        given = self.manifest["config"]["datasets"][label]
        keys = SOURCES[given["source"]].cites if given["source"] else ()
        name = "a synthetic log" if given["synthetic"] else escaped(paper.names.get(label, label))
        kept = [escaped(words) for words in _filters(Dataset(**given))]
        categories = f" in {row['categories']:,} categories" if row["categories"] else ""
        dates = f", from {row['start']} to {row['end']}" if row["start"] else ""
        return [
            f"We used {name}{self._cite(*keys, bibtex=paper.bibtex)}, with {row['interactions']:,} "
            f"interactions of {row['users']:,} users with {row['items']:,} items"
            f"{categories}{dates}.",
            *([f"That is after keeping only {', and then '.join(kept)}."] if kept else []),
        ]

    def _split(self) -> list[str]:
        protocol = self.layout.protocol
        study = protocol.study
        sentences = [self._cited_as(protocol.method.removesuffix("."), protocol) + "."]
        if protocol.has_cutoff:
            histories = histories_phrase(protocol.histories, study.cut.step)
            sentences.append(f"The histories trained on were {escaped(histories)}.")
        seeds = study.seeds
        is_range = len(seeds) > 2 and seeds == list(range(seeds[0], seeds[-1] + 1))
        named = f"{seeds[0]} to {seeds[-1]}" if is_range else listed(list(map(str, seeds)))
        aim = escaped(self.layout.metric(protocol.tuning_metric))
        anew = "" if protocol.has_cutoff else ", each of which also drew its own split"
        refit = ", and refitted with the validation rows before the test" * protocol.refits
        return [
            *sentences,
            f"Each model was tuned by validation {aim} over its grid{refit}.",
            f"Results are means over the seeds {named}{anew}; tuning used the first."
            if len(seeds) > 1
            else f"The random seed was {named}.",
        ]

    def _models(self) -> list[str]:
        models = [
            self._cited_as(self.layout.model(label), MODELS.load(grid.type)) + _settings(grid)
            for label, grid in self.layout.protocol.study.models.items()
            if all(one.can_be_deployed for one in self.layout.protocol.histories_of(label))
        ]
        return [f"The model{'s were' if len(models) > 1 else ' was'} {_series(models)}."]

    def _rerankers(self) -> list[str]:
        protocol = self.layout.protocol
        found: dict[str, Reranking] = {}
        for model in protocol.study.models:
            found |= {one.label: one for one in protocol.rerankings(model)[1:]}
        named = [
            self._chain(found[label], protocol.study.rerankers[label]) for label in sorted(found)
        ]
        return [f"Lists were re-ranked by {_series(named)}."] if named else []

    def _chain(self, reranking: Reranking, sweep: Any) -> str:
        own = self._cited_as(self.layout.reranker(reranking), reranking.reranker) + _settings(sweep)
        return (
            f"{own} after {self._chain(reranking.after, sweep.after)}" if reranking.after else own
        )

    def _measures(self) -> list[str]:
        layout, suite = self.layout, self.layout.protocol.metrics
        shown = [name for table in layout.paper.tables.values() for name in layout.metrics(table)]
        shown += [name for figure in layout.paper.figures.values() for name in figure.panels]
        plain = dict.fromkeys(name.partition("@")[0] for name in shown or ["ndcg"])
        named = [
            self._cited_as(suite.in_sentence(name).partition("@")[0], suite[name]) for name in plain
        ]
        lengths = listed([str(k) for k in sorted(set(map(suite.k, shown or ["ndcg"])))])
        return [
            f"All candidate items were ranked, never a sample, and lists of {lengths} items were "
            f"measured by {listed(named)}.",
            rf"Intervals are 95\% bootstrap intervals over users from {RESAMPLES:,} resamples, or "
            "Student's over seeds for a measure of all lists together.",
            "Settings were compared by two-sided paired $t$-tests over users, with Holm's "
            f"correction{self._cite('holm1979')} for each metric.",
        ]

    def _versions(self) -> str:
        models, versions = self.layout.protocol.study.models.values(), self.manifest["versions"]
        built = (
            MODELS.build(one.type, one.points[-1]) for one in models if one.type in MODELS.built_in
        )
        shown = _PACKAGES | {name: name for model in built for name in model.libraries}
        named = [f"{title} {versions[name]}" for name, title in shown.items() if name in versions]
        return f"The experiments ran on {escaped(listed(named))}."


def _filters(dataset: Dataset) -> list[str]:
    table, steps = dataset.interactions, list(dataset.prepare)
    if table and table.min_rating is not None:
        steps.insert(0, Step(min_rating=table.min_rating))
    where = (condition(*one, None).name for one in (table.where.items() if table else ()))
    return [*(f"rows {name}" for name in where), *(step.words for step in steps)]


def _settings(grid: Grid) -> str:
    parts = [
        f"{escaped(key.replace('_', ' '))} "
        + (_value(values[0]) if len(values) == 1 else rf"\{{{', '.join(map(_value, values))}\}}")
        for key, values in grid.axes.items()
        if key not in _TECHNICAL and values not in ([None], [False])
    ]
    return f" ({', '.join(parts)})" if parts else ""


def _value(value: Any) -> str:
    return escaped(f"{value:g}" if isinstance(value, float) else str(value))


def _series(parts: list[str]) -> str:
    """The parts have commas of their own."""
    return "; ".join([*parts[:-1], f"and {parts[-1]}"]) if len(parts) > 2 else listed(parts)
