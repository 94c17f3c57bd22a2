"""A paragraph that says what was run, and the references of the methods that it names.

Each protocol, history, model, re-ranker and metric describes itself. This module orders their
sentences, and adds those that the config and the tables decide.
"""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from driftcal.components import CITE, Registry, Usage
from driftcal.config.datasets import Dataset
from driftcal.config.grids import Grid, RerankerGrid
from driftcal.counting import listed
from driftcal.evaluation.experiment import MODELS_AND_LISTS
from driftcal.metrics.registry import METRICS
from driftcal.models.events import EVENTS, own_settings, selects_events
from driftcal.models.registry import MODELS
from driftcal.reporting.latex import escape
from driftcal.reporting.outline import outline_of
from driftcal.reporting.paper.bibliography import Bibliography
from driftcal.reporting.paper.layout import Layout
from driftcal.reporting.paper.methods.data import data_sentences, segment_sentences
from driftcal.reporting.paper.methods.protocol import protocol_text
from driftcal.reporting.paper.methods.training import TrainingText
from driftcal.reporting.tables.export import TableLoader
from driftcal.reporting.wording import histories_phrase
from driftcal.rerankers.chains import SHORTLIST
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.rerankings import Reranking
from driftcal.stats.intervals import RESAMPLES
from driftcal.stats.series import ALPHA

#: The packages whose versions every paragraph gives, with their names in print.
_PACKAGES = {"driftcal": "driftcal", "python": "Python", "numpy": "NumPy", "scipy": "SciPy"}


class Introduction(NamedTuple):
    """How the paragraph presents a model, a re-ranker or a metric, in LaTeX."""

    #: Its name with its references and its settings, to stand within a sentence.
    mention: str
    #: The sentences in which it describes itself.
    description: list[str]


class MethodsParagraph:
    """Each part of the paragraph is a method that returns its sentences in LaTeX."""

    def __init__(self, layout: Layout, tables: TableLoader, bibliography: Bibliography) -> None:
        self.layout = layout
        self.experiment = layout.experiment
        self.tables = tables
        self.protocol = protocol_text(self.experiment.protocol, tables, layout.reported_folds)
        self.training = TrainingText(layout, tables)
        self.bibliography = bibliography

    def parts(self, dataset: Dataset, versions: dict[str, str]) -> list[str]:
        """Return the paragraph in parts, of which each makes sense without the others."""
        parts = [
            data_sentences(self.layout, dataset, self.tables, self.bibliography),
            self._split(),
            self._models(),
            self._histories(),
            [
                *map(escape, self.training.tuning()),
                escape(self.protocol.fitting),
                *map(escape, self.training.seeds(self.protocol.seeds)),
            ],
            self._rerankers(),
            [escape(self.protocol.evaluation)],
            self._metrics(),
            list(map(escape, segment_sentences(self.layout))),
            [*self._intervals(), *self._tests()],
            [self._versions(versions)],
        ]
        return ["".join(f"{sentence}\n" for sentence in part if sentence) for part in parts]

    def _introduce(self, name: str, grid: Grid, registry: Registry) -> Introduction:
        method = registry.load(grid.type)
        # A model of the user's need not be a `Component`, so it may lack both attributes.
        sentences = [getattr(method, "paper_text", "").replace("{name}", name)]
        if hasattr(method, "paper_sentences"):
            usage = Usage(
                name,
                grid.axes,
                self.experiment.study.calibration,
                self.protocol.targets,
                self.training.tuning_metric,
                self.experiment.protocol.refits,
            )
            sentences += method.paper_sentences(usage)
        is_cited_later = any(CITE in sentence for sentence in sentences)
        mention = self.bibliography.with_citations(name if is_cited_later else name + CITE, method)
        description = [self.bibliography.with_citations(text, method) for text in sentences]
        return Introduction(mention + _settings(grid, registry), description)

    def _split(self) -> list[str]:
        split = self.protocol.split
        if CITE not in split:
            split = f"{split.removesuffix('.')}{CITE}."
        cited = self.bibliography.with_citations(split, self.experiment.protocol)
        return [cited, *map(escape, self.protocol.periods)]

    def _models(self) -> list[str]:
        mentions, descriptions = [], []
        for model, grid in self.experiment.study.models.items():
            introduction = self._introduce(self.layout.model_name(model), grid, MODELS_AND_LISTS)
            if model in self.experiment.models:
                mentions.append(introduction.mention)
            if model in self.training.evaluated:
                descriptions += introduction.description
        subject = "The models were" if len(mentions) > 1 else "The model was"
        return [
            f"{subject} {_listed_with_semicolons(mentions)}.",
            *map(escape, self.training.missing_results()),
            *descriptions,
            *map(escape, self.training.signals()),
        ]

    def _histories(self) -> list[str]:
        experiment = self.experiment
        if not experiment.protocol.has_cutoff:
            return []  # Its histories are the samples that the protocol has described.
        sentences, on_every_history = [], []
        for model in self.training.fitted:
            name = self.layout.model_name(model)
            if learned := experiment.learned_history(model):
                sentences.append(escape(learned.paper_text.replace("{name}", name)))
            else:
                on_every_history.append(name)
        if on_every_history:
            histories = histories_phrase(experiment.histories, experiment.study.windowing.duration)
            trained = f"We trained {listed(on_every_history)} on each of these histories"
            kinds = list(dict.fromkeys(type(history) for history in experiment.histories))
            citations = "".join(self.bibliography.with_citations(CITE, kind) for kind in kinds)
            sentences.append(f"{escape(trained)}: {escape(histories)}{citations}.")
            sentences += [escape(kind.paper_text.replace("{name}", kind.noun)) for kind in kinds]
        return sentences

    def _rerankers(self) -> list[str]:
        sentences, descriptions, sampled = [], [], []
        has_several_settings = False
        for label, grid in self.experiment.study.rerankers.items():
            by_model = {
                model: reranking
                for model in self.training.evaluated
                for reranking in self.experiment.rerankings(model)
                if reranking.label == label
            }
            if not by_model:
                continue
            mention, description = self._introduce_chain(next(iter(by_model.values())), grid)
            models = escape(listed([self.layout.model_name(model) for model in by_model]))
            sentences.append(f"The lists of {models} were also re-ranked by {mention}.")
            descriptions.append(" ".join(filter(None, description)))
            has_several_settings |= grid.count > 1
            if drawn := _drawn_settings(grid):
                name = escape(self.layout.reranker_name(next(iter(by_model.values()))))
                sampled.append(f"{name}, {drawn} were drawn at random")
        if sampled:
            sentences.append(f"Of the settings of {'; and of '.join(sampled)}. Those alone ran.")
        elif has_several_settings:
            sentences.append("Every combination of a re-ranker's settings was evaluated.")
        # Two grids of one re-ranker may share a description.
        return [*sentences, *dict.fromkeys(descriptions)]

    def _introduce_chain(self, reranking: Reranking, grid: RerankerGrid) -> Introduction:
        """Introduce a re-ranker together with those that ran before it."""
        name = self.layout.reranker_name(reranking)
        last = self._introduce(name, grid, RERANKERS)
        if not (reranking.after and grid.after):
            return last
        earlier = self._introduce_chain(reranking.after, grid.after)
        shortlist = escape(
            f"After {self.layout.reranker_name(reranking.after)}, {name} saw only that re-ranker's "
            f"top {SHORTLIST} items, or more where its candidates or a cut-off asked for more."
        )
        return Introduction(
            mention=f"{last.mention} after {earlier.mention}",
            description=[*earlier.description, *last.description, shortlist],
        )

    def _shown_metrics(self) -> list[str]:
        """Return the metrics of the tables and figures, and those that choose for them."""
        paper = self.layout.paper
        shown = [metric for exhibit in paper.exhibits for metric in self.layout.metrics(exhibit)]
        shown += [figure.x for figure in paper.figures.values() if figure.x]
        shown += [exhibit.choose.metric for exhibit in paper.exhibits if exhibit.choose]
        shown = [metric for metric in shown if metric in self.experiment.metrics]
        if len(self.experiment.histories) > 1 or not shown:
            shown.append(outline_of(self.experiment).criterion)
        return list(dict.fromkeys(shown))

    def _metrics(self) -> list[str]:
        shown = self._shown_metrics()
        mentions, descriptions = [], []
        for metric in dict.fromkeys(map(_without_cutoff, shown)):
            from_config = self.experiment.study.metrics.get(metric)
            grid = from_config or Grid.model_validate({"type": metric})
            name = _without_cutoff(self.layout.metric_in_sentence(metric))
            introduction = self._introduce(name, grid, METRICS)
            mentions.append(introduction.mention)
            descriptions += introduction.description
        cutoffs = sorted({self.experiment.metrics.k(metric) for metric in shown})
        lengths = listed([str(cutoff) for cutoff in cutoffs])
        return [
            f"Lists of up to {lengths} items were measured by {listed(mentions)}.",
            *dict.fromkeys(descriptions),  # One metric may be there with several targets.
        ]

    def _intervals(self) -> list[str]:
        """Return a sentence for each kind of interval that one of the shown metrics has."""
        suite = self.experiment.metrics
        with_intervals = self.tables("metrics").filter(segment="all").drop_nulls("ci_low")["metric"]
        metrics = [metric for metric in self._shown_metrics() if metric in with_intervals]
        level = f"{1 - ALPHA:.0%}"
        sentences = []
        if any(suite[metric].per_user for metric in metrics):
            sentences.append(
                f"Intervals of means over users are {level} percentile bootstrap intervals from "
                f"{RESAMPLES:,} resamples of the users."
            )
        overall = [metric for metric in metrics if not suite[metric].per_user]
        if overall:
            names = listed([self.layout.metric_in_sentence(metric) for metric in overall])
            sentences.append(f"Intervals of {names} are Student's {level} intervals over seeds.")
        return [escape(sentence) for sentence in sentences]

    def _tests(self) -> list[str]:
        if self.tables("significance").is_empty():
            return []
        holm = self.bibliography.cite(["holm1979"])
        sentences = [
            "Settings were compared by two-sided paired $t$-tests over users, with Holm's "
            f"correction{holm} within each metric and family of comparisons."
        ]
        if "all" in self.layout.reported_folds:
            sentences.append(
                "Over several folds, a user's periods formed one cluster in intervals and tests."
            )
        return sentences

    def _versions(self, versions: dict[str, str]) -> str:
        packages = dict(_PACKAGES)
        for grid in self.experiment.models.values():
            if grid.type in MODELS.built_in:
                for point in grid.points:
                    model = MODELS.build(grid.type, own_settings(grid.type, point))
                    packages |= {name: name for name in model.libraries}
        named = [f"{title} {versions[key]}" for key, title in packages.items() if key in versions]
        return f"The experiments ran on {escape(listed(named))}."


def joined(titles: Sequence[str], parts_by_study: Sequence[list[str]]) -> str:
    """Return a paragraph for each study, and then one with the parts that they all share."""
    if len(titles) == 1:
        return "".join(parts_by_study[0])
    is_shared = [len(set(texts)) == 1 for texts in zip(*parts_by_study, strict=True)]
    paragraphs = []
    for title, parts in zip(titles, parts_by_study, strict=True):
        own = [part for part, shared in zip(parts, is_shared, strict=True) if not shared]
        paragraphs.append((title, "".join(own)))
    paragraphs.append(("In all experiments", "".join(compress(parts_by_study[0], is_shared))))
    return "\n".join(
        rf"\paragraph{{{escape(title)}.}}" + f"\n{text}" for title, text in paragraphs if text
    )


def _without_cutoff(metric: str) -> str:
    return metric.partition("@")[0]


def _settings(grid: Grid, registry: Registry) -> str:
    """Return the settings in parentheses, with braces around those that have several values."""
    technical = getattr(registry.load(grid.type), "technical_settings", ())
    parts, axes, events = [], grid.axes, None
    if registry is MODELS_AND_LISTS and selects_events(grid.type, axes):
        axes, [events] = own_settings(grid.type, axes), axes[EVENTS]
    for key, values in axes.items():
        # Only of a built-in method is it known that no value means that a setting is off.
        is_off = values == [None] and grid.type in registry.built_in
        if is_off or (key in technical and len(values) == 1):
            continue
        text = ", ".join(map(_format_value, values))
        if len(values) > 1:
            text = "{" + text + "}"
        parts.append(f"{key.replace('_', ' ')} {text}")
    if events:
        parts.append(f"trained on {listed(events)} events only")
    return escape(f" ({', '.join(parts)})") if parts else ""


def _drawn_settings(grid: RerankerGrid) -> str:
    """Return words such as '4 of 20' if `sample` left settings of a chain out, or else nothing."""
    size, link = grid.size, grid
    while link.after:
        link = link.after
        size *= link.size
    return f"{grid.count:,} of {size:,}" if grid.count < size else ""


def _format_value(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _listed_with_semicolons(parts: list[str]) -> str:
    """Return a list in words, for parts that contain commas themselves."""
    return "; ".join([*parts[:-1], f"and {parts[-1]}"]) if len(parts) > 2 else listed(parts)
