"""A caption that explains what a table shows, and nothing that it does not."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from driftcal.config.paper import PaperTable
from driftcal.counting import listed
from driftcal.reporting.latex import escape
from driftcal.reporting.outline import outline_of
from driftcal.reporting.paper import shared_sentences
from driftcal.reporting.paper.study import PaperStudy
from driftcal.reporting.paper.table.cells import BEST, BETTER, SECOND, WORSE, Cell
from driftcal.reporting.paper.table.grid import METRIC, SEGMENT, TableGrid
from driftcal.stats.series import ALPHA


@dataclass
class Caption:
    grid: TableGrid
    cells: list[Cell]
    #: Whether a label lists several values, because the folds chose differently.
    lists_folds: bool

    @property
    def options(self) -> PaperTable:
        return self.grid.options

    def latex(self) -> str:
        sentences = [
            *self._opening(),
            *self._about_one_segment(),
            *self._of_each_study(shared_sentences.about_folds),
            *self._of_each_study(self._about_list_lengths),
            *self._of_each_study(self._about_histories),
            *self._of_each_study(shared_sentences.about_choices),
        ]
        if self.lists_folds:
            sentences.append("Where the folds chose differently, the newest is listed first.")
        sentences += [
            *self._of_each_study(shared_sentences.about_segments),
            *self._about_emphasis(),
        ]
        if self.options.intervals and any(cell.estimate.ci_low is not None for cell in self.cells):
            sentences.append("Brackets hold 95% intervals.")
        if any(cell.estimate.mean is None for cell in self.cells):
            sentences.append("A dash stands for a value that could not be computed.")
        return " ".join([*map(escape, sentences), *self._about_tests()])

    def _of_each_study(
        self, sentences: Callable[[PaperStudy, PaperTable], str | list[str]]
    ) -> list[str]:
        return shared_sentences.for_each_study(self.grid.studies, self.options, sentences)

    def _opening(self) -> list[str]:
        """Return the user's own caption, or else the datasets and the seeds."""
        if own := self.options.caption:
            return [own if own.rstrip().endswith((".", "?", "!")) else f"{own.rstrip()}."]
        studies = self.grid.studies
        results = f"Test results on {shared_sentences.datasets(studies)}"
        if len({self._over_seeds(study) for study in studies}) > 1:
            return [f"{results}.", *self._of_each_study(self._about_seeds)]
        over_seeds = self._over_seeds(studies[0])
        return [f"{results}, as {over_seeds}." if over_seeds else f"{results}."]

    def _about_seeds(self, study: PaperStudy, options: PaperTable) -> str:
        over_seeds = self._over_seeds(study)
        return f"Values are {over_seeds}." if over_seeds else ""

    def _about_one_segment(self) -> list[str]:
        """Return the segment that all values are for, if no heading names it."""
        entries = self.grid.entries
        if SEGMENT in self.grid.fixed or not entries or entries[0].segment == "all":
            return []
        return [f"All values are for the segment {SEGMENT.label(entries[0])}."]

    def _over_seeds(self, study: PaperStudy) -> str:
        """Return words such as 'means over 3 seeds for BPR', or nothing if there are none."""
        layout = study.layout
        models = list(dict.fromkeys(row.model for row in layout.rows(self.options)))
        averaged = [layout.model_name(model) for model in models if layout.has_several_seeds(model)]
        if not averaged:
            return ""
        whose = "" if len(averaged) == len(models) else f" for {listed(averaged)}"
        return f"means over {len(study.experiment.study.seeds)} seeds{whose}"

    def _about_list_lengths(self, study: PaperStudy, options: PaperTable) -> list[str]:
        """Return the length of the lists for the metrics whose heading does not give it."""
        headings_by_length = defaultdict(list)
        for metric in study.layout.metrics(options):
            heading = study.layout.metric_name(metric)
            if "@" not in heading:
                headings_by_length[study.experiment.metrics.k(metric)].append(heading)
        top_k = study.experiment.study.top_k
        if list(headings_by_length) == [top_k]:
            place = "column" if METRIC in self.grid.columns_by else "row"
            return [f"Lists have up to {top_k} items unless a {place} says otherwise."]
        return [
            f"For {listed(headings)}, lists have up to {length} items."
            for length, headings in headings_by_length.items()
        ]

    def _about_histories(self, study: PaperStudy, options: PaperTable) -> str:
        if options.runs_over_histories:
            return ""
        if options.histories:
            return shared_sentences.about_one_history(study, options)
        experiment, layout = study.experiment, study.layout
        has_choice = [len(experiment.histories_of(row.model)) > 1 for row in layout.rows(options)]
        if not any(has_choice):
            return ""
        noun = "method" if options.dimensions else "row"
        subject = f"Each {noun}" if all(has_choice) else f"Each {noun} with several histories"
        split = "validation" if experiment.protocol.has_cutoff else "test"
        criterion = layout.metric_in_sentence(outline_of(experiment).criterion)
        among = " over all users" if study.segments(options).shown != ["all"] else ""
        in_each_fold = " in each fold" if layout.pools_folds(options) else ""
        return f"{subject} is at its best history by {split} {criterion}{among}{in_each_fold}."

    def _about_emphasis(self) -> list[str]:
        grid, emphases = self.grid, {cell.emphasis for cell in self.cells}
        if BEST not in emphases:
            return []
        second = " and the second underlined" if SECOND in emphases else ""
        if grid.rivals == grid.rows_by:  # Each column is compared as a whole.
            has_rival_columns = any(
                dimension.has_rivals and len(grid.values(dimension)) > 1
                for dimension in grid.columns_by
            )
            subject = "In each column, the" if has_rival_columns else "The"
            return [f"{subject} best value is in bold{second}."]
        rivals = listed([dimension.plural for dimension in grid.rivals])
        fixed = listed([dimension.noun for dimension in grid.fixed])
        return [f"Among the {rivals} for each {fixed}, the best value is in bold{second}."]

    def _about_tests(self) -> list[str]:
        """Return, in LaTeX, what the marks mean and which values had no test."""
        tests = [cell.test for cell in self.cells if cell.test]
        if not tests:
            if any(cell.is_untested and cell.entry.has_user_values for cell in self.cells):
                return ["No value could be tested, for want of another with the same users."]
            return []
        pairs = {test.pairs for test in tests}
        count = f"up to {max(pairs)}" if len(pairs) > 1 else str(max(pairs))
        corrected = "" if pairs == {1} else f", Holm-corrected over {count} pairs of settings"
        sentences = [
            f"{self._meaning_of_marks()} (paired $t$-test over users, $p < {ALPHA}${corrected})."
        ]
        tested_metrics = {cell.entry.metric for cell in self.cells if cell.test}
        untested_metrics = [
            METRIC.label(entry) for entry in self.grid.entries if entry.metric not in tested_metrics
        ]
        if untested_metrics:
            names = listed(list(dict.fromkeys(untested_metrics)))
            sentences.append(f"There is no such test for {escape(names)}.")
        untested = sum(
            cell.is_untested for cell in self.cells if cell.entry.metric in tested_metrics
        )
        if untested:
            sentences.append(f"The test was not run for {untested} of the values without a mark.")
        return sentences

    def _meaning_of_marks(self) -> str:
        options = self.options
        if not options.has_reference:
            return f"${WORSE}$ marks a value significantly worse than the best"
        references = [self.grid.reference(cell.entry) for cell in self.cells if cell.test]
        whose = "the same method"
        if options.against:
            whose = next(reference.row.name for reference in references if reference)
        phrases = [
            reference.history.phrase(reference.study.experiment.study.window_size)
            for reference in references
            if reference and reference.history
        ]
        if options.against_history:
            whose += f" on {' or '.join(dict.fromkeys(phrases))}"
        elif options.runs_over_histories and len(set(phrases)) > 1:
            whose += " on the same history"
        return (
            f"${BETTER}$ and ${WORSE}$ mark a value significantly better and worse than that of "
            f"{escape(whose)}"
        )
