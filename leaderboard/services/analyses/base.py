"""What an analysis is, and how it is told which rows to look at."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter
from typing import Annotated, Any, Generic, Literal, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import from_json

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.evaluation import OneRun
from leaderboard.evaluation.schema import BoardData, Row
from leaderboard.reports.escaping import for_terminal
from leaderboard.reports.excerpt import choose, is_called, row_label
from leaderboard.reports.figures import FIGURE_FORMATS, Charts, draw_figure
from leaderboard.reports.render import render_table
from leaderboard.reports.table import TextTable
from leaderboard.services.boards.queries import OpenBoard, Outline
from leaderboard.services.core.access import LOCAL_ADMIN, Viewer
from leaderboard.services.core.address import Address
from leaderboard.storage.database import Database

RowName = int | str  # An id, or a name. A text that is no row's name may be an id too.


def parameter(
    description: str,
    key: str | None = None,
    metavar: str | None = None,
    *,
    positional: bool = False,
    **more: Any,
) -> Any:
    """`key` is its flag and its name in a query. A page offers choices for ROW and METRIC.

    `more` is for pydantic's `Field`: the `title` is its label, and an example its placeholder.
    """
    extra: dict[str, Any] = {"metavar": metavar, "positional": positional}
    return Field(description=description, alias=key, json_schema_extra=extra, **more)


Rows = Annotated[tuple[RowName, ...], parameter("A row, by name or id. May repeat.", "row", "ROW")]
# An analysis with this `page` puts what `one_page` gives in its result, as `page` and `pages`. The
# browser then shows it page by page, and downloads it whole.
Page = Annotated[int | None, parameter("Only this page of the list.", metavar="N", ge=1)]
Listed = TypeVar("Listed")


def one_page(every: list[Listed], page: int | None, size: int) -> tuple[list[Listed], int, int]:
    """With its number, and how many there are. A page past the end gives the last one."""
    if page is None:
        return every, 1, 1
    pages = max(1, math.ceil(len(every) / size))
    page = min(page, pages)
    return every[(page - 1) * size : page * size], page, pages


@dataclass(frozen=True)
class Parameter:
    """One field, as queries and forms need it."""

    name: str
    key: str
    info: FieldInfo
    metavar: str | None = None
    positional: bool = False

    @property
    def repeats(self) -> bool:
        return get_origin(self.info.annotation) in (tuple, list, dict)

    @property
    def is_switch(self) -> bool:
        return self.info.annotation is bool

    @property
    def choices(self) -> list[str]:
        """Of an optional `Literal`."""
        kinds = [each for each in get_args(self.info.annotation) if get_origin(each) is Literal]
        return [choice for each in kinds for choice in get_args(each)]

    def write(self, value: object) -> str:
        return value if isinstance(value, str) and self.metavar != "ROW" else json.dumps(value)

    def read(self, text: str) -> object:
        """In a query, a number is a row's id, and a name that could pass for one is quoted."""
        if self.metavar == "ROW":
            with suppress(ValueError):
                if type(name := from_json(text)) in (int, str):
                    return name
        return text


class Parameters(BaseModel):
    """What an analysis takes besides its dataset."""

    model_config = ConfigDict(extra="forbid", populate_by_name=True, frozen=True)

    @classmethod
    def listed(cls) -> list[Parameter]:
        return [
            Parameter(name, info.alias or name, info, **(info.json_schema_extra or {}))  # type: ignore[arg-type]
            for name, info in cls.model_fields.items()
        ]

    @classmethod
    def parse(cls, /, *arguments: object, **keywords: object) -> Self:
        """Arguments fill the positional fields, then `rows`. None and "" stand for not given."""
        known = {word: each for each in cls.listed() for word in (each.key, each.name)}
        names = [each.name for each in cls.listed() if each.positional]
        if (more := arguments[len(names) :]) and "rows" not in known:
            raise InputError(f"{more[0]!r} is one argument too many. Give options by keyword.")
        given: dict[str, object] = {}
        for word, value in [*zip(names, arguments, strict=False), *keywords.items()]:
            if word not in known:
                raise InputError(f"There is no option {word!r} here. {suggest(word, known)}")
            if value is None or value == "":
                continue
            if known[word].name in given or (more and known[word].name == "rows"):
                raise InputError(f"{word} is given twice. Give it once.")
            is_one = known[word].repeats and isinstance(value, str | int)
            given[known[word].name] = [value] if is_one else value
        try:
            return cls.model_validate(given | ({"rows": more} if more else {}))
        except ValidationError as error:
            fault = error.errors()[0]
            text = fault["msg"].removeprefix("Value error, ").rstrip(".")
            places = [known[word].name for word in fault["loc"][:1] if isinstance(word, str)]
            raise InputError(": ".join([*places, f"{text}."])) from None

    @classmethod
    def from_query(cls, query: Mapping[str, Sequence[str]]) -> Self:
        given: dict[str, object] = dict(query)
        for each in cls.listed():
            if values := [each.read(text) for text in query.get(each.key, ())]:
                if len(values) > 1 and not each.repeats:
                    raise InputError(f"{each.key} is given {len(values)} times. Give it once.")
                given[each.key] = values if each.repeats else values[0]
        return cls.parse(**given)

    def to_query(self) -> dict[str, list[str]]:
        given = self.model_dump(mode="json", exclude_defaults=True)
        return {
            each.key: [each.write(one) for one in (value if isinstance(value, list) else [value])]
            for each in self.listed()
            if (value := given.get(each.name)) is not None
        }


class BoardParameters(Parameters):
    """Of an analysis that starts from a board. They reach its function in the address."""

    split: Annotated[str | None, parameter("The board's split, as for show.")] = None
    phase: Annotated[str | None, parameter("The board's phase, as for show.")] = None
    part: Annotated[str | None, parameter("The board's part, as for show.")] = None
    track: Annotated[str | None, parameter("The board's track, as for show.")] = None
    select_on: Annotated[
        str | None, parameter("One row a system: its best params on that split.", metavar="SPLIT")
    ] = None


P = TypeVar("P", bound=Parameters)
R = TypeVar("R", bound=Mapping[str, Any])


def _no_charts(_: object) -> Charts:
    return ()


@dataclass(frozen=True, kw_only=True)
class Analysis(Generic[P, R]):
    """The result is plain JSON with a list of `notices`. The rest is made from it alone, so it is
    the same wherever the function ran. Where the table has no rows, the notices say why.
    """

    name: str
    title: str
    parameters: type[P]  # Its docstring is the analysis's help.
    # Gets all that it reads from services that take the viewer. It is annotated for OpenAPI.
    function: Callable[[Database, Viewer, Address, P], R]
    table: Callable[[R, bool], TextTable]  # With True, for CSV: a column for every number.
    charts: Callable[[R], Charts] = _no_charts
    details: Callable[[R], Iterable[TextTable | str]] = lambda _: ()  # Below the table, as text.
    notices: Callable[[R], list[str]] = itemgetter("notices")
    has_tab: Callable[[Outline], bool] = attrgetter("has_runs")
    of_benchmark: bool = False  # Rather than of one dataset.
    page: str | None = None  # The end of its page's address, where that is not its name.

    @property
    def summary(self) -> str:
        return self.parameters.__doc__ or self.title

    @property
    def required(self) -> list[str]:
        return [each.key for each in self.parameters.listed() if each.info.is_required()]

    def run(self, database: Database, viewer: Viewer, address: Address, parameters: P) -> R:
        place = parameters.model_dump(include=set(BoardParameters.model_fields))
        return self.function(database, viewer, replace(address, **place), parameters)

    @property
    def figure_formats(self) -> tuple[str, ...]:
        return () if self.charts is _no_charts else FIGURE_FORMATS

    def draw(self, result: R, format: str) -> bytes:
        return draw_figure(self.charts(result) if self.table(result, False).rows else (), format)

    def render(self, result: R, format: str, **screen: Any) -> str:
        if format == "json":
            return json.dumps(result, indent=2, allow_nan=False) + "\n"
        parts = [
            self.table(result, format == "csv"),
            *(self.details(result) if format == "table" else ()),
        ]
        return "\n".join(
            f"{for_terminal(part)}\n"
            if isinstance(part, str)
            else render_table(part, format, **screen)
            for part in parts
        )


def find_row(opened: OpenBoard, name: RowName) -> Row:
    """By name, by name with params as the board writes it, or by id."""
    if isinstance(name, int):
        return opened.row(name)
    found = choose(opened.board, [name]).rows
    exact = [row for row in found if is_called(row, name)] or found
    if len(exact) > 1:
        choices = "; ".join(
            f"{row_label(row, exact)!r} has the id {row['id']}" for row in exact[:8]
        )
        raise InputError(
            f"{len(exact)} rows are called {name!r}. Give one in full, or its id: {choices}."
        )
    return exact[0]


def find_rows(board: BoardData, names: Sequence[RowName]) -> list[Row]:
    """In the board's order. A system's name stands for all its rows."""
    ids = {row["id"] for row in board["rows"]}.intersection(names)
    if others := [name for name in names if name not in ids]:
        ids.update(row["id"] for row in choose(board, others).rows)
    return [row for row in board["rows"] if row["id"] in ids]


def limit_rows(viewer: Viewer, rows: Sequence[Row], most: int) -> None:
    """A server works for all its readers. Whoever opens the database spends only their own time."""
    if len(rows) > most and viewer != LOCAL_ADMIN:
        raise InputError(
            f"That is {len(rows):,} rows, and a server analyses at most {most} at once. "
            "Choose fewer (--row)."
        )


def first_run(opened: OpenBoard, row: Row) -> OneRun | None:
    """For a view of single items. None without predictions, and if the gold is hidden."""
    if not opened.sees_gold:
        return None
    if row["automatic"]:
        return opened.evaluation.automatic_run(row["id"])
    return next(iter(opened.predictions(row["id"], most_runs=1)), None)


def is_testable(opened: OpenBoard, row: Row) -> bool:
    """Whether the row has a score, and not just one from the folds that have come so far."""
    has_score = row["scores"][opened.board["metrics"][0]]["value"] is not None
    return has_score and (not row["runs"] or bool(opened.scored_row(row["id"]).profile))


def trained_rows(board: BoardData) -> list[Row]:
    """Those that someone submitted predictions for."""
    return [row for row in board["rows"] if row["runs"] and not row["automatic"]]
