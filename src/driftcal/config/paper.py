"""How a study or a comparison is laid out for print. Nothing here reruns a model."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from driftcal.config.base import Integer, Keyword, Name, Number, Settings, Share, as_list
from driftcal.config.datasets import Texts


class Rows(Settings):
    """Picks the settings that match every key. Any other key is a setting of the re-ranker."""

    model_config = ConfigDict(extra="allow")

    model: Texts
    reranker: Texts = Field(default=["none"])
    #: What to call the row, in place of the name that is made for it.
    name: str | None = None


def _rows(given: Any) -> Any:
    """`ease + twra` is short for {model: ease, reranker: twra}."""
    if not isinstance(given, str):
        return given
    model, plus, reranker = given.partition("+")
    if plus:
        return {"model": model.strip(), "reranker": reranker.strip()}
    return {"model": model.strip()}


class Choice(Settings):
    """How validation chooses among a re-ranker's settings."""

    #: The best setting in this metric is chosen.
    metric: str = "ndcg"
    #: The share of the plain model's NDCG that a setting may give up. By default there is no limit.
    tolerance: Share | None = None


def _choice(given: Any) -> Any:
    """`miscalibration` is short for {metric: miscalibration}."""
    return {"metric": given} if isinstance(given, str) else given


#: One entry of `rows`, as text or with its keys.
Picked = Annotated[Rows, BeforeValidator(_rows, json_schema_input_type=str | Rows)]
Width = Annotated[Literal["column", "page"], Keyword]
#: What the rows or the columns of a table may run over. A method is a model with its re-ranker.
DimensionName = Literal["dataset", "segment", "history", "method", "model", "reranker", "metric"]
DimensionNames = Annotated[list[Annotated[DimensionName, Keyword]], BeforeValidator(as_list)]


class Exhibit(Settings):
    """What tables and figures share. Without `rows`, all of the study's settings are shown."""

    rows: Annotated[list[Picked], BeforeValidator(as_list)] = Field(default_factory=list)
    #: In a comparison, the studies to show. The default is all of them.
    studies: Texts = Field(default_factory=list)
    #: The test period of the newest fold, or those of all folds together.
    folds: Annotated[Literal["newest", "all"], Keyword] = "newest"
    #: With it, each re-ranker is shown only at the setting that validation chooses.
    choose: Annotated[
        Choice | None, BeforeValidator(_choice, json_schema_input_type=str | Choice | None)
    ] = None
    #: Names such as window-4 or all. Without any, each setting is at its best history.
    histories: Texts = Field(default_factory=list)
    #: Names such as country_DE, or country for all its segments. The default is all users.
    segments: Texts = Field(default_factory=list)
    width: Width = "page"
    caption: str | None = None

    @property
    def named_metrics(self) -> list[str]:
        raise NotImplementedError

    def selects(self, study: str) -> bool:
        return not self.studies or study in self.studies

    @property
    def runs_over_segments(self) -> bool:
        """Whether it has an axis for segments, and so shows them all unless it names some."""
        return False


class PaperTable(Exhibit):
    metrics: Texts = Field(default_factory=list)
    #: What its rows and its columns run over, from the outermost to the innermost.
    rows_by: DimensionNames = Field(default_factory=list)
    columns_by: DimensionNames = Field(default_factory=list)
    intervals: bool = False
    digits: Annotated[Integer, Field(ge=1, le=8)] = 4
    #: The method, or the history, that the marks compare with in place of the best value.
    against: Picked | None = None
    against_history: str | None = None

    @property
    def named_metrics(self) -> list[str]:
        return self.metrics

    @property
    def dimensions(self) -> list[DimensionName]:
        return [*self.rows_by, *self.columns_by]

    @property
    def has_reference(self) -> bool:
        """Whether the marks compare with something else than the best value."""
        return bool(self.against or self.against_history)

    @property
    def runs_over_histories(self) -> bool:
        return "history" in self.dimensions or len(self.histories) > 1

    @property
    def runs_over_segments(self) -> bool:
        return "segment" in self.dimensions

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        named = self.dimensions
        if twice := [name for name in named if named.count(name) > 1]:
            raise ValueError(f"rows_by and columns_by name {twice[0]} twice")
        if "method" in named and {"model", "reranker"} & set(named):
            raise ValueError("a method is a model with its reranker: name it, or else those two")
        if self.against_history and not self.runs_over_histories:
            raise ValueError("against_history needs history under rows_by or columns_by")
        return self


class PaperFigure(Exhibit):
    panels: Annotated[Texts, Field(min_length=1, max_length=12)] = Field(
        default=["ndcg", "evenness"]
    )
    #: `history`, `segment`, a metric or a re-ranker's setting. Without it, it lists the rows.
    x: str | None = None
    #: Where `x` is a metric, the setting that a line follows, if that is not the weight.
    along: str | None = None
    title: str | None = None
    #: The text at an axis, by the metric of a panel or the value of `x`.
    labels: dict[str, str] = Field(default_factory=dict)

    @property
    def named_metrics(self) -> list[str]:
        return self.panels

    @property
    def runs_over_segments(self) -> bool:
        return self.x == "segment"

    @model_validator(mode="after")
    def _one_history(self) -> Self:
        if len(self.histories) > 1 and self.x != "history":
            raise ValueError("several histories need x: history")
        return self


def _by_name(figures: dict[str, PaperFigure]) -> dict[str, PaperFigure]:
    """Return the figures in the order in which a job gets them, whatever the config's."""
    return dict(sorted(figures.items()))


class Paper(Settings):
    #: By the label of a model, re-ranker, setting, metric, segment or dataset, what to call it.
    names: dict[str, str] = Field(default_factory=dict)
    tables: dict[Name, PaperTable] = Field(default_factory=lambda: {"results": PaperTable()})
    figures: Annotated[dict[Name, PaperFigure], AfterValidator(_by_name)] = Field(
        default_factory=dict
    )
    #: The references of the data.
    bibtex: str = ""
    #: In inches.
    column_width: Annotated[Number, Field(ge=2, le=12)] = 3.33
    page_width: Annotated[Number, Field(ge=2, le=20)] = 7.0

    @property
    def exhibits(self) -> list[Exhibit]:
        return [*self.tables.values(), *self.figures.values()]
