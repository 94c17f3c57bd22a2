"""The jobs of one study. Each spec holds only what its stage depends on, so little goes stale."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from driftcal import __version__
from driftcal.config.root import Config
from driftcal.files import digest
from driftcal.models.registry import import_path
from driftcal.paths import DatasetPaths, StudyPaths
from driftcal.pipeline import preflight
from driftcal.pipeline.planned import Planned
from driftcal.plots import catalogue
from driftcal.protocols.trial import SPLITS, Trial
from driftcal.rerankers.registry import RERANKERS

#: A stage, the values of its rule's wildcards after the study, and the job.
Jobs = Iterator[tuple[str, tuple[object, ...], Planned]]


class StudyJobs:
    def __init__(self, name: str, config: Config) -> None:
        self.config, self.study = config, config.studies[name]
        self.dataset = config.datasets[self.study.dataset]
        self.paths, self.data = StudyPaths(name), DatasetPaths(self.study.dataset)
        self.is_forward = self.study.protocol == "forward"
        self.names = {"study": name, "dataset": self.study.dataset}
        self.steps = {"prepare": [step.given for step in self.dataset.prepare]}
        self.tagged = {"has_categories": self.dataset.has_categories}
        self.whole = self.names | self.tagged | {"settings": self.study.dump()}
        self.log = [self.data.events, self.data.ids, self.data.about]
        self.timeline = [*self.log, self.paths.timeline, self.paths.timeline_about]
        self.categories = [self.data.categories] if self.dataset.has_categories else []
        self.trials = [
            Trial(self.study.protocol, history.name, fold, self.study.repeats)
            for history in self.study.histories
            for fold in range(1, self.study.folds + 1)
        ]
        self.fits = [(model, trial) for model in self.study.models for trial in self.trials]
        self.tunings = [self.paths.tuning(m, t.history, t.fold) for m, t in self.fits]
        self.outcomes = [self.paths.outcome(m, t.history, t.fold) for m, t in self.fits]

    def __iter__(self) -> Jobs:
        yield from self._cutting()
        yield from self._splits()
        yield from self._fitting()
        yield from self._reporting()
        if self.is_forward:
            yield "refit", (), self._recommend()

    def samples(self, trials: list[Trial]) -> list[Path]:
        names = dict.fromkeys(trial.sample_name(split) for trial in trials for split in SPLITS)
        return [self.paths.sample(name) for name in names]

    @property
    def split_files(self) -> list[Path]:
        return [self.paths.splits(str(key[0])) for _, key, _ in self._splits()]

    def _cutting(self) -> Jobs:
        study = self.study
        cutting = {
            "cutting": study.windows and study.cut.cutting.dump(),
            "forward": self.is_forward,
        }
        yield "timeline", (), Planned(self.names | self.steps | cutting, self.log)
        if self.is_forward:
            for number in range(study.folds + 1):
                spec = self.names | self.steps | {"period": number, "horizon": study.horizon}
                yield "period", (number,), Planned(spec, self.timeline)
            for length in study.cut.lengths[-1:]:
                spec = self.names | {"length": length}
                yield "span", (length,), Planned(spec, self.timeline)
        elif study.windows:
            for length in study.cut.lengths:
                yield "window", (length,), Planned(self.names | {"length": length}, self.timeline)
        else:
            yield "sample", (), Planned(self.names | {"length": None}, self.timeline)

    def _splits(self) -> Jobs:
        for trial in self.trials:
            if self.is_forward and trial.history != "all":
                continue
            name = f"fold-{trial.fold}" if self.is_forward else trial.history
            seeds = [] if self.is_forward else self.study.seeds
            spec = self.names | {"name": name, "trial": vars(trial), "seeds": seeds}
            yield "splits", (name,), Planned(spec, [*self.log, *self.samples([trial])])

    def _modules(self, model: str, reranked: bool) -> tuple[str, ...]:
        kinds = (
            [sweep["type"] for sweep in self.study.sweeps_of(model).values()] if reranked else []
        )
        rerankers = (RERANKERS[kind].partition(":")[0] for kind in kinds)
        return import_path(self.study.models[model].type)[0], *rerankers

    def _fitting(self) -> Jobs:
        study = self.study
        for (model, trial), tuning in zip(self.fits, self.tunings, strict=True):
            grid, samples = study.models[model], self.samples([trial])
            key = model, trial.history, trial.fold
            common = self.names | {"model": model, "trial": vars(trial), "top_k": study.top_k}
            fitted: dict[str, Any] = {"models": {model: grid}, "sample": samples[-1]}
            plain = self._modules(model, reranked=False)
            spec = common | {"type": grid.type, "grid": grid.grid, "seed": study.seeds[0]}
            yield "tune", key, Planned(spec, samples[:1], modules=plain, **fitted)
            spec = (
                common
                | self.tagged
                | {"seeds": study.seeds, "rerankers": self.study.sweeps_of(model)}
            )
            spec["calibration"] = study.calibration.dump()
            inputs = [tuning, *samples, self.data.ids, *self.categories]
            yield (
                "evaluate",
                key,
                Planned(spec, inputs, modules=self._modules(model, True), **fitted),
            )
            if model in catalogue.ranked_models(study):
                spec = common | {"seed": study.seeds[0]}
                yield "ranks", (model,), Planned(spec, [tuning, *samples], modules=plain, **fitted)

    def _reporting(self) -> Jobs:
        paths, study = self.paths, self.study
        samples = self.samples(self.trials)
        inputs = [*self.timeline, *self.categories, *samples]
        names = ["dataset.csv", "dataset.tex", "preparation.csv", "samples.csv"]
        if self.is_forward:
            inputs += [path.with_suffix(".json") for path in samples]
            inputs += map(paths.span, study.cut.lengths[-1:])
            names += ["periods.csv", *(["drift.csv"] if self.categories else [])]
        described = [*map(paths.table, names), paths.segments, paths.thirds, paths.description]
        yield "describe", (), Planned(self.whole | self.steps, inputs, outputs=described)

        names = ["metrics.csv", "tuning.csv", "best.csv", "summary.csv", "summary.tex"]
        names += ["folds.csv", "verdict.json"] if self.is_forward else []
        tables = [*map(paths.table, names), paths.findings, paths.summary]
        inputs = [paths.thirds, paths.description, *self.tunings, *self.outcomes]
        yield "tables", (), Planned(self.whole, inputs, outputs=tables)

        sources = [self.data.about, *([self.data.categories_about] if self.categories else [])]
        resolved = {"dataset_settings": self.dataset.dump(), "version": __version__}
        yield "manifest", (), Planned(self.whole | resolved, [*sources, *tables])

        drawn = catalogue.of_study(study, self.dataset.has_categories)
        figures = [path for figure in drawn for path in paths.figure(figure.name)]
        inputs = [
            *described,
            *tables,
            *self.outcomes,
            *map(paths.ranks, catalogue.ranked_models(study)),
        ]
        style = {"style": self.config.figures.dump()}
        yield "figures", (), Planned(self.whole | style, inputs, outputs=figures)

        page = {"page": digest(catalogue.PAGE)[:16]}
        yield (
            "report",
            (),
            Planned(self.whole | page, [*described, *tables, *figures, paths.manifest]),
        )

    def _recommend(self) -> Planned:
        study = self.study
        hashes = preflight.table_files(study.available) if study.available else {}
        return Planned(
            self.whole | self.steps | {"content": preflight.combined(hashes)},
            [self.paths.verdict, *self.timeline, *self.categories],
            hashed=list(map(Path, hashes)),
            modules=tuple(m for model in study.models for m in self._modules(model, reranked=True)),
            models=study.models,
            sample=self.paths.sample("period-0"),
        )
