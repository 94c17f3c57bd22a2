"""A paragraph that says what was run, and the references of the methods that it names.

Each protocol, history, model, re-ranker and metric describes itself. This module orders their
sentences, and adds those that the config and the tables decide.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from driftcal.components import CITE, Registry, Usage
from driftcal.config.datasets import Dataset, Step
from driftcal.config.grids import Grid, RerankerSweep
from driftcal.config.sources import SOURCES
from driftcal.datasets.conditions import condition
from driftcal.evaluation.experiment import MODELS_AND_LISTS
from driftcal.metrics.registry import METRICS
from driftcal.models.registry import MODELS
from driftcal.reporting.outline import outline_of
from driftcal.reporting.paper.layout import Layout
from driftcal.reporting.paper.methods.training import Procedure
from driftcal.reporting.tables.export import TableLoader, escaped
from driftcal.reporting.wording import histories_phrase, listed
from driftcal.rerankers.chains import SHORTLIST
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.variants import Reranking

REFERENCES = Path(__file__).parents[1] / "references.bib"

_PACKAGES = {"driftcal": "driftcal", "python": "Python", "numpy": "NumPy", "scipy": "SciPy"}


def entries(text: str) -> dict[str, str]:
    """BibTeX entries by their keys."""
    found = re.finditer(r"@\w+\s*\{\s*([^,\s]+)\s*,.*?(?=^\s*@|\Z)", text, re.DOTALL | re.MULTILINE)
    return {entry[1]: entry[0].strip() for entry in found}


@dataclass
class Methods:
    """Each part of the paragraph is a method that returns its sentences in LaTeX."""

    layout: Layout
    tables: TableLoader
    manifest: dict[str, Any]
    _cited: dict[str, str] = field(default_factory=dict)

    @cached_property
    def _procedure(self) -> Procedure:
        return Procedure(self.layout, self.tables)

    def texts(self) -> tuple[str, str]:
        """The paragraph in LaTeX, and its references in BibTeX."""
        procedure, task = self._procedure, self._procedure.protocol_text
        sentences = [
            *self._data(),
            *self._split(),
            *self._models(),
            *self._histories(),
            *map(escaped, [*procedure.tuning(), task.fitting, *procedure.seeds()]),
            *self._rerankers(),
            escaped(task.evaluation),
            *self._measures(),
            self._versions(),
        ]
        paragraph = "\n".join(filter(None, sentences)) + "\n"
        return paragraph, "\n\n".join(self._cited[key] for key in sorted(self._cited)) + "\n"

    def _cite(self, *keys: str, bibtex: str = "") -> str:
        known = entries(REFERENCES.read_text(encoding="utf-8"))
        found = {key: known[key] for key in keys} | entries(bibtex)
        self._cited |= found
        return rf"~\cite{{{','.join(found)}}}" if found else ""

    def _latex(self, text: str, method: Any) -> str:
        """The text with the method's references at `CITE`. A user's class may bring `bibtex`."""
        if CITE not in text:
            return escaped(text)
        keys, bibtex = getattr(method, "cites", ()), getattr(method, "bibtex", "")
        return self._cite(*keys, bibtex=bibtex).join(map(escaped, text.split(CITE)))

    def _introduce(self, name: str, grid: Grid, registry: Registry) -> tuple[str, list[str]]:
        """A method's name with its references and settings, and the sentences that describe it."""
        experiment, method = self.layout.experiment, registry.load(grid.type)
        usage = Usage(
            name,
            grid.axes,
            experiment.study.calibration,
            self._procedure.protocol_text.target,
            self._procedure.validation_score,
            experiment.protocol.refits,
        )
        # A model of the user's need not be a `Component`.
        sentences = [getattr(method, "paper_text", "").replace("{name}", name)]
        sentences += method.paper_sentences(usage) if hasattr(method, "paper_sentences") else []
        is_cited_later = any(CITE in sentence for sentence in sentences)
        mention = self._latex(name if is_cited_later else name + CITE, method)
        described = [self._latex(sentence, method) for sentence in sentences]
        return mention + _settings(grid, registry), described

    def _data(self) -> list[str]:
        experiment, paper = self.layout.experiment, self.layout.paper
        label, windows = experiment.study.dataset, experiment.study.windows
        row = self.tables("dataset").row(0, named=True)
        dataset = Dataset(**self.manifest["config"]["datasets"][label])
        keys = SOURCES[dataset.source].cites if dataset.source else ()
        name = "a synthetic log" if dataset.synthetic else escaped(paper.names.get(label, label))
        categories = f" in {row['categories']:,} categories" if row["categories"] else ""
        dates = f", from {row['start']} to {row['end']}" if row["start"] else ""
        sentences = [
            f"We used {name}{self._cite(*keys, bibtex=paper.bibtex)}, with {row['interactions']:,} "
            f"interactions of {row['users']:,} users with {row['items']:,} items"
            f"{categories}{dates}."
        ]
        if self.tables("preparation").filter(step="repeated pairs")["removed"].sum():
            sentences.append("A repeated pair of user and item counts once in that number.")
        if kept := _filters(dataset, windows.end if windows else None):
            sentences.append(f"That is after keeping only {escaped(', and then '.join(kept))}.")
        if experiment.protocol.has_cutoff and {step.kind for step in dataset.prepare} - {
            "rating",
            "dates",
        }:
            sentences.append(
                "In the experiments, the filters of users and items were applied anew to the rows "
                "before each predicted period."
            )
        return sentences

    def _split(self) -> list[str]:
        text = self._procedure.protocol_text
        method = text.split
        if CITE not in method:
            method = f"{method.removesuffix('.')}{CITE}."
        return [self._latex(method, self.layout.experiment.protocol), *map(escaped, text.periods)]

    def _models(self) -> list[str]:
        experiment, mentions, descriptions = self.layout.experiment, [], []
        for model, grid in experiment.study.models.items():
            mention, sentences = self._introduce(self.layout.model(model), grid, MODELS_AND_LISTS)
            if model in experiment.models:
                mentions.append(mention)
            if model in self._procedure.evaluated:
                descriptions += sentences
        return [
            f"The model{'s were' if len(mentions) > 1 else ' was'} {_series(mentions)}.",
            *map(escaped, self._procedure.missing_results()),
            *descriptions,
        ]

    def _histories(self) -> list[str]:
        experiment, sentences, sharing = self.layout.experiment, [], []
        if not experiment.protocol.has_cutoff:
            return []  # Its histories are the samples that the protocol has described.
        for model in self._procedure.fitted:
            if own := experiment.learned_history(model):
                text = own.paper_text.replace("{name}", self.layout.model(model))
                sentences.append(escaped(text))
            else:
                sharing.append(self.layout.model(model))
        if sharing:
            histories = histories_phrase(experiment.histories, experiment.study.windowing.duration)
            kinds = list(dict.fromkeys(type(history) for history in experiment.histories))
            trained = f"We trained {listed(sharing)} on each of these histories: {histories}"
            cited = "".join(self._latex(CITE, kind) for kind in kinds)
            sentences.append(f"{escaped(trained)}{cited}.")
            sentences += [escaped(kind.paper_text.replace("{name}", kind.noun)) for kind in kinds]
        return sentences

    def _rerankers(self) -> list[str]:
        experiment, sentences, descriptions, counts = self.layout.experiment, [], [], []
        for label, sweep in experiment.study.rerankers.items():
            settings = {
                model: reranking
                for model in self._procedure.evaluated
                for reranking in experiment.rerankings(model)
                if reranking.label == label
            }
            if not settings:
                continue
            mention, described = self._chain(next(iter(settings.values())), sweep)
            models = escaped(listed([self.layout.model(model) for model in settings]))
            sentences.append(f"The lists of {models} were also re-ranked by {mention}.")
            # Two sweeps of one re-ranker may share a description.
            descriptions.append(" ".join(filter(None, described)))
            counts.append(sweep.count)
        if max(counts, default=1) > 1:
            sentences.append("Every combination of a re-ranker's settings was evaluated.")
        return [*sentences, *dict.fromkeys(descriptions)]

    def _chain(self, reranking: Reranking, sweep: RerankerSweep) -> tuple[str, list[str]]:
        """As `_introduce`, for a re-ranker and those that ran before it."""
        name = self.layout.reranker(reranking)
        mention, described = self._introduce(name, sweep, RERANKERS)
        if not (reranking.after and sweep.after):
            return mention, described
        before, described_before = self._chain(reranking.after, sweep.after)
        shortlist = escaped(
            f"After {self.layout.reranker(reranking.after)}, {name} saw only that re-ranker's top "
            f"{SHORTLIST} items, or more where its candidates or a cut-off asked for more."
        )
        return f"{mention} after {before}", [*described_before, *described, shortlist]

    def _measures(self) -> list[str]:
        layout, suite = self.layout, self.layout.experiment.metrics
        shown = [name for table in layout.paper.tables.values() for name in layout.metrics(table)]
        for figure in layout.paper.figures.values():
            shown += [name for name in (*figure.panels, figure.x) if name and name in suite]
        if len(layout.experiment.histories) > 1 or not shown:
            shown.append(outline_of(layout.experiment).criterion)
        mentions, descriptions = [], []
        for name in _distinct(name.partition("@")[0] for name in shown):
            grid = suite.study.metrics.get(name) or Grid.model_validate({"type": name})
            title = layout.metric_in_sentence(name).partition("@")[0]
            mention, sentences = self._introduce(title, grid, METRICS)
            mentions.append(mention)
            descriptions += sentences
        lengths = listed([str(k) for k in sorted(set(map(suite.k, shown)))])
        return [
            f"Lists of up to {lengths} items were measured by {listed(mentions)}.",
            *descriptions,
            *map(escaped, self._procedure.intervals(_distinct(shown))),
            *self._tests(),
        ]

    def _tests(self) -> list[str]:
        if self.tables("significance").is_empty():
            return []
        return [
            "Settings were compared by two-sided paired $t$-tests over users, with Holm's "
            f"correction{self._cite('holm1979')} within each metric and family of comparisons."
        ]

    def _versions(self) -> str:
        grids, versions = self.layout.experiment.models.values(), self.manifest["versions"]
        built_in = [grid for grid in grids if grid.type in MODELS.built_in]
        models = (MODELS.build(grid.type, point) for grid in built_in for point in grid.points)
        shown = _PACKAGES | {name: name for model in models for name in model.libraries}
        named = [f"{title} {versions[name]}" for name, title in shown.items() if name in versions]
        return f"The experiments ran on {escaped(listed(named))}."


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _filters(dataset: Dataset, end: str | None) -> list[str]:
    """What each filter keeps, in the order in which they run. `end` is that of the windows."""
    table, steps = dataset.interactions, []
    if table and table.min_rating is not None:
        steps.append(Step(min_rating=table.min_rating))
    if end:
        steps.append(Step(until=end))
    where = (condition(*entry, None).name for entry in (table.where.items() if table else ()))
    return [*(f"rows {name}" for name in where), *(step.words for step in steps + dataset.prepare)]


def _settings(grid: Grid, registry: Registry) -> str:
    """The settings in parentheses, with braces around those that have several values."""
    technical = getattr(registry.load(grid.type), "technical_settings", ())
    parts = []
    for key, values in grid.axes.items():
        # Only of a built-in method is it known that no value means that a setting is off.
        is_off = values == [None] and grid.type in registry.built_in
        if is_off or (key in technical and len(values) == 1):
            continue
        text = ", ".join(map(_value, values))
        parts.append(f"{key.replace('_', ' ')} {text if len(values) == 1 else '{' + text + '}'}")
    return escaped(f" ({', '.join(parts)})") if parts else ""


def _value(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _series(parts: list[str]) -> str:
    """The parts joined by semicolons, because they contain commas."""
    return "; ".join([*parts[:-1], f"and {parts[-1]}"]) if len(parts) > 2 else listed(parts)
