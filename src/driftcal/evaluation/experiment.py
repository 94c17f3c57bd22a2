"""A study with its methods loaded: every model, history, re-ranker and metric that it crosses."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from driftcal.config.forward import ForwardOptions
from driftcal.config.grids import Grid, ModelGrid, RerankerGrid
from driftcal.config.segments import MIN_USERS, THIRDS_BY
from driftcal.config.studies import Study
from driftcal.errors import at
from driftcal.metrics.registry import METRICS
from driftcal.metrics.suite import MetricSuite
from driftcal.models.events import training_events
from driftcal.models.registry import MODELS
from driftcal.models.signal_model import SIGNALS
from driftcal.protocols.base import Protocol
from driftcal.protocols.forward import Forward
from driftcal.protocols.histories.base import ALL, History
from driftcal.protocols.histories.outside import OUTSIDE
from driftcal.protocols.histories.registry import HISTORIES
from driftcal.protocols.registry import PROTOCOLS
from driftcal.rerankers.registry import RERANKERS
from driftcal.rerankers.rerankings import RerankerKey, Reranking, rerankings

_LISTS = {"lists": "driftcal.evaluation.outside_lists:OutsideLists"}
#: All that a config may name under `models`.
MODELS_AND_LISTS = replace(MODELS, built_in=dict(sorted((MODELS.built_in | _LISTS).items())))


class Experiment:
    """`study` is what the config says, and `protocol` splits the log.

    A model is named by its label in the config. The config lists outside lists under `models` too,
    but they are only measured. So `models` and `trials` here leave them out.
    """

    def __init__(self, study: Study, has_categories: bool) -> None:
        self.study = _with_reserved_keys(study)
        self.has_categories = has_categories
        self.protocol: Protocol = PROTOCOLS.load(study.protocol)(self.study, has_categories)

    @property
    def forward(self) -> Forward:
        """The protocol, for code that runs only under `protocol: forward`."""
        assert isinstance(self.protocol, Forward)
        return self.protocol

    @property
    def forward_options(self) -> ForwardOptions:
        return self.forward.options

    @property
    def folds(self) -> range:
        return self.protocol.folds

    @property
    def min_users(self) -> int:
        """The fewest evaluated users on whom a segment is judged."""
        return self.forward_options.min_users if self.protocol.has_cutoff else MIN_USERS

    @property
    def groupings(self) -> list[str]:
        """What the users are divided by: activity, entropy, and the columns of `segments`."""
        own = self.study.segments.segment if self.study.segments else []
        return [*(THIRDS_BY if self.has_categories else THIRDS_BY[:1]), *own]

    @cached_property
    def metrics(self) -> MetricSuite:
        return MetricSuite(self.study, self.protocol.unmet)

    @cached_property
    def method_modules(self) -> list[str]:
        """The modules of all the classes that the study names. No model is imported for this."""
        methods: list[object] = [self.protocol, *self.histories, *self.metrics.metrics.values()]
        for model in self.study.models:
            for reranking in self.rerankings(model):
                methods += [link.reranker for link in reranking.chain]
        modules = [type(method).__module__ for method in methods]
        modules += [MODELS_AND_LISTS.locate(grid.type)[0] for grid in self.study.models.values()]
        return list(dict.fromkeys(modules))

    @property
    def declared_files(self) -> list[str]:
        """The paths that the study's methods name under `files`."""
        study = self.study
        grids = [*study.models.values(), *study.rerankers.values(), *study.metrics.values()]
        return list(dict.fromkeys(path for grid in grids for path in grid.files))

    # Models and their histories.

    @cached_property
    def models(self) -> dict[str, ModelGrid]:
        """The grid of each model that is fitted here."""
        grids = self.study.models.items()
        return {label: grid for label, grid in grids if not grid.is_outside_lists}

    @cached_property
    def outside_lists(self) -> list[str]:
        """The labels of the lists that other systems made."""
        return [label for label, grid in self.study.models.items() if grid.is_outside_lists]

    @cached_property
    def histories(self) -> list[History]:
        """The histories that the config asks for. After a cut-off, all history is tried too."""
        lengths_by_kind = self.study.windows.by_kind if self.study.windows else {}
        histories = [
            HISTORIES.load(kind)(length)
            for kind, lengths in lengths_by_kind.items()
            for length in lengths
        ]
        if self.protocol.has_cutoff or not histories:
            histories.append(ALL)
        return histories

    def events_of(self, model: str) -> list[str] | None:
        """Return the events that the model trains on, or None for all."""
        grid = self.models[model]
        return training_events(grid.type, grid.points[0])

    def learned_history(self, model: str) -> History | None:
        """Return the model's history if it learns that itself, as `blend` does."""
        kind = self.models[model].type
        return MODELS.load(kind).learned_history if kind in MODELS.built_in else None

    @cached_property
    def models_that_learn_history(self) -> list[str]:
        return [model for model in self.models if self.learned_history(model)]

    def signals_of(self, label: str) -> list[str]:
        """Return the labels of the other models that it takes as signals, at any grid point."""
        grid = self.study.models[label]
        if not (grid.type in MODELS.built_in and MODELS.load(grid.type).takes_signals):
            return []
        signals = [signal for value in grid.axes.get(SIGNALS, []) for signal in value or []]
        return list(dict.fromkeys(signal for signal in signals if isinstance(signal, str)))

    def has_built_in_rerankers(self, model: str) -> bool:
        """Return whether no class of the user's re-ranks the model. Only then are lists cached."""
        return all(reranking.is_built_in for reranking in self.rerankings(model))

    def histories_of(self, label: str) -> list[History]:
        """Return the histories under which the tables list a model, or a set of outside lists."""
        if label in self.outside_lists:
            return [OUTSIDE]
        learned = self.learned_history(label)
        return [learned] if learned else self.histories

    @cached_property
    def trials(self) -> list[tuple[str, History]]:
        """Each model with each history that it is trained on."""
        return [(model, history) for model, history in self.systems if model in self.models]

    @cached_property
    def systems(self) -> list[tuple[str, History]]:
        """All whose lists are measured, in the tables' order: the trials and the outside lists."""
        labels = self.study.models
        return [(label, history) for label in labels for history in self.histories_of(label)]

    def history(self, kind: str, length: float | None) -> History:
        """Return the history that a table's columns `history` and `length` stand for."""
        return self._history_by_columns[kind, length]

    @cached_property
    def _history_by_columns(self) -> dict[tuple[str, float | None], History]:
        return {(history.kind, history.length): history for _, history in self.systems}

    # Re-rankers.

    def rerankers(self, label: str) -> dict[str, RerankerGrid]:
        """Return the re-rankers of a model. Outside lists have no scores to re-rank."""
        return self.study.rerankers_of(label) if label in self.models else {}

    def rerankings(self, label: str) -> list[Reranking]:
        """Return the setting for the plain lists, and then every setting of each re-ranker."""
        return list(self._rerankings[label].values())

    def reranking(self, label: str, reranker_key: RerankerKey) -> Reranking:
        return self._rerankings[label][reranker_key]

    def reranking_of(self, row: dict[str, Any]) -> Reranking:
        """Return the re-ranker setting that a table's row stands for."""
        return self.reranking(
            row["model"], RerankerKey(row["reranker"], row["weight"], row["profile"])
        )

    @cached_property
    def _rerankings(self) -> dict[str, dict[RerankerKey, Reranking]]:
        return {
            label: {
                reranking.reranker_key: reranking for reranking in rerankings(self.rerankers(label))
            }
            for label in self.study.models
        }

    def compares_ranks(self, model: str) -> bool:
        """Return whether the model gets Dong et al.'s figure of forward against backward ranks."""
        uses_whole_log = self.study.windows is None
        return uses_whole_log and any(
            reranking.reranker.shows_ranks for reranking in self.rerankings(model)
        )


def _with_reserved_keys(study: Study) -> Study:
    """Return the study with the keys `files` and `sample` set apart in each of its grids."""
    registries = {"models": MODELS_AND_LISTS, "rerankers": RERANKERS, "metrics": METRICS}
    grids: dict[str, dict[str, Grid]] = {key: {} for key in registries}
    for key, registry in registries.items():
        for label, grid in getattr(study, key).items():
            with at(f"{key}.{label}"):
                grids[key][label] = grid.with_reserved_keys(registry.takes, study.seeds[0])
    return study.model_copy(update=grids)
