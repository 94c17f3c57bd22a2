"""How a study is laid out for print. Nothing here changes a number."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from driftcal.config.base import Integer, Keyword, Name, Number, Settings, as_list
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


Picked = Annotated[Rows, BeforeValidator(_rows, json_schema_input_type=str | Rows)]
Width = Annotated[Literal["column", "page"], Keyword]


class Exhibit(Settings):
    """What tables and figures share. Without `rows`, all of the study's settings are shown."""

    rows: Annotated[list[Picked], BeforeValidator(as_list)] = Field(default_factory=list)
    width: Width = "page"
    caption: str | None = None


class PaperTable(Exhibit):
    metrics: Texts = Field(default_factory=list)
    intervals: bool = False
    digits: Annotated[Integer, Field(ge=1, le=8)] = 4
    #: The row that the marks compare with, in place of each column's best.
    against: Picked | None = None


class PaperFigure(Exhibit):
    panels: Annotated[Texts, Field(min_length=1, max_length=12)] = Field(
        default=["ndcg", "evenness"]
    )
    #: `history`, `weight` or a metric. Without it, each setting has a line of its own.
    x: str | None = None


def _by_name(figures: dict[str, PaperFigure]) -> dict[str, PaperFigure]:
    """Return the figures in the order in which a job gets them, whatever the config's."""
    return dict(sorted(figures.items()))


class Paper(Settings):
    #: By the label of a model, re-ranker, metric or dataset, what to call it.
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
