"""What commands share: flags, parsed into the keywords of `compare`, and the database."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

import click

from leaderboard.reading.options import OPTIONS

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic.fields import FieldInfo

    from leaderboard.services.core.access import Viewer
    from leaderboard.storage.database import Database

Command = TypeVar("Command", bound=Callable[..., Any])
_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


def named_files(
    context: click.Context, _parameter: object, given: Sequence[str]
) -> dict[str | Path, list[Path]]:
    """`[NAME=]FILE` arguments by row name. Only a NAME makes several files the runs of one row.

    The key of an unnamed folder, and under --logs of any file, is its path: the log will name it.
    """
    from leaderboard.client.systems import default_name

    rows: dict[str | Path, list[Path]] = {}
    by_stem = set()
    for argument in given:
        name, path = _split_name(argument)
        is_log = context.params.get("logs") or os.path.isdir(path)  # noqa: PTH112
        row = name or (path if is_log else default_name(path))
        if row in rows and (not name or row in by_stem):
            raise click.BadParameter(
                f"{rows[row][0]} and {path} would both be named {str(row)!r}. Write NAME=FILE: "
                "different names for different systems, the same name for runs of one."
            )
        if not name:
            by_stem.add(row)
        rows.setdefault(row, []).append(path)
    return rows


def _split_name(argument: str) -> tuple[str, Path]:
    """Names and paths may both contain "=", as in lr=0.1, so the file that exists decides."""
    cuts = [position for position, character in enumerate(argument) if character == "="]
    readings = [(argument[: max(cut, 0)], Path(argument[cut + 1 :])) for cut in [-1, *cuts]]
    # Unlike Path.exists, this does not raise for a name that is too long to be a file.
    existing = (reading for reading in readings if os.path.exists(reading[1]))  # noqa: PTH110
    return next(existing, readings[min(len(cuts), 1)])


def _named_scores(_context: object, _parameter: object, given: Sequence[str]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for argument in given:
        name, _, score = argument.rpartition("=")
        if not name or name in scores:
            raise click.BadParameter(f"{argument!r} needs a name of its own, as in NAME=0.78.")
        try:
            scores[name] = float(score)
        except ValueError:
            raise click.BadParameter(f"{score!r} is not a number. Write NAME=0.78.") from None
    return scores


def _labels(_context: object, _parameter: object, given: Sequence[str]) -> tuple[str, ...]:
    return (
        tuple(label.strip() for label in given[0].split(",")) if len(given) == 1 else tuple(given)
    )


def _stack(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


_FILE = click.Path(path_type=Path)
_ROWS: dict[str, Any] = {"multiple": True, "metavar": "[NAME=]FILE", "callback": named_files}
_SCORES: dict[str, Any] = {"multiple": True, "metavar": "NAME=SCORE", "callback": _named_scores}


def formats(*names: str) -> Callable[[Command], Command]:
    """`--format`, with these beside those of every table."""
    choice = click.Choice(["table", "json", "csv", "markdown", "latex", *names])
    return click.option("--format", type=choice, default="table", help="How to write the result.")


def reading_option(name: str) -> Callable[[Command], Command]:
    """The flag of a field of `ReadingOptions`."""
    option = OPTIONS[name]
    settings: dict[str, Any] = {"type": click.IntRange(0) if option.kind is int else option.kind}
    if option.kind is bool:
        settings = {"is_flag": True}
    if option.choices:
        settings = {"type": click.Choice(option.choices)}
    if isinstance(option.default, str):
        settings |= {"default": option.default, "show_default": True}
    return click.option(
        "--" + name.replace("_", "-"),
        help=option.help,
        metavar=option.metavar,
        multiple=option.repeats,
        callback=_labels if name == "labels" else None,
        **settings,
    )


def comparison_options(command: Command) -> Command:
    return _stack(
        click.option(
            "--task",
            default="classification",
            show_default=True,
            help="classification, multilabel, scoring, probabilities, regression, tagging, "
            "spans, parsing, ranking, generation, graded or records.",
        ),
        click.option(
            "--metric",
            "metrics",
            multiple=True,
            metavar="METRIC",
            help="May repeat. The first ranks the board and is tested.",
        ),
        click.option(
            "--scorer",
            type=_FILE,
            metavar="FOLDER",
            help="A scoring program on Codabench's contract. The metrics are keys of its scores.",
        ),
        click.option("--train", type=_FILE, help="Training gold, to fit the automatic baselines."),
        click.option("--inputs", type=_FILE, help="The items' inputs, such as source sentences."),
        click.option(
            "--reference",
            "references",
            type=_FILE,
            multiple=True,
            help="A further reference, for generation.",
        ),
        click.option("--baseline", "baselines", **_ROWS, help="A standard baseline's predictions."),
        click.option("--sota", **_ROWS, help="The state of the art's predictions."),
        click.option(
            "--upper-bound", **_ROWS, help="Predictions that mark the ceiling, such as a person's."
        ),
        click.option(
            "--reported", **_SCORES, help="A score that someone measured on this test set."
        ),
        click.option("--target", "targets", **_SCORES, help="A fixed number to beat."),
        click.option(
            "--alpha",
            default=0.05,
            show_default=True,
            help="The most often that a system no different from the baselines gets a verdict.",
        ),
        click.option("--one-sided", is_flag=True, help="Test only for better, never for worse."),
        click.option("--resamples", default=9999, show_default=True, help="Random swaps per test."),
        click.option(
            "--interval",
            type=click.Choice(["jackknife", "bootstrap"]),
            default="jackknife",
            show_default=True,
            help="How intervals are made.",
        ),
        *map(reading_option, OPTIONS),
    )(command)


def open_database(create: bool = False) -> "Database":
    """Imports late, since `--help` and `compare` should not wait for SQLAlchemy."""
    from leaderboard.settings import Settings
    from leaderboard.storage.database import Database

    return Database.open(Settings.from_environment(), create=create)


def as_admin(
    service: "Callable[Concatenate[Database, Viewer, _Arguments], _Answer]",
    *arguments: _Arguments.args,
    **keywords: _Arguments.kwargs,
) -> _Answer:
    """Call a service on the local database. Whoever can open that is an administrator."""
    from leaderboard.services.core.access import LOCAL_ADMIN

    with open_database() as database:
        return service(database, LOCAL_ADMIN, *arguments, **keywords)


def model_options(model: "type[BaseModel]", *without: str) -> Callable[[Command], Command]:
    """A flag for each field, passed under the field's name: None, () or False where not given.

    The flag is the field's alias or name, and its help the description. A list, tuple or dict
    may repeat, and arrives as texts. `json_schema_extra` may hold `flag`, `metavar`, `repeats`
    and `positional`.
    """
    fields = model.model_fields.items()
    return _stack(*(_field_option(name, field) for name, field in fields if name not in without))


def _field_option(name: str, field: "FieldInfo") -> Callable[[Command], Command]:
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    kind: Any = field.annotation
    if get_origin(kind) in (Union, UnionType):
        kinds = [each for each in get_args(kind) if each is not NoneType]
        kind = kinds[0] if len(kinds) == 1 else str
    settings: dict[str, Any] = {"required": field.is_required()}
    if kind is bool:
        settings["is_flag"] = True
    elif kind in (int, float):
        settings["type"] = kind
    elif get_origin(kind) is Literal:
        settings["type"] = click.Choice(get_args(kind))
    elif isinstance(origin := get_origin(kind), type) and issubclass(origin, Collection):
        settings["multiple"] = True
    if extra.get("repeats"):
        settings["multiple"] = True
    if extra.get("positional"):
        return click.argument(name, **settings)
    flag = "--" + str(extra.get("flag") or field.alias or name).replace("_", "-")
    return click.option(
        flag, name, help=field.description, metavar=extra.get("metavar"), **settings
    )
