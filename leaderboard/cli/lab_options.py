"""What the `runs` and `analyse` commands share: finding the project, and printing a table."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from leaderboard.cli.options import Command, open_database
from leaderboard.cli.output import print_notices, print_result, screen

if TYPE_CHECKING:
    from leaderboard.reports.table import TextTable
    from leaderboard.services.analyses.runs import RunFilter
    from leaderboard.storage.database import Database

table_format_option = click.option(
    "--format",
    type=click.Choice(["table", "json", "csv", "markdown", "latex"]),
    default="table",
    help="How to write the result.",
)


def filter_options(command: Command) -> Command:
    command = click.option(
        "--param", "params", multiple=True, metavar="K=V", help="Only with this param."
    )(command)
    command = click.option("--tag", "tags", multiple=True, help="Only with this tag.")(command)
    return click.option(
        "--system", metavar="NAME", help="Only this system; * stands for any text."
    )(command)


def run_filter(
    system: str | None, tags: Sequence[str], params: Sequence[str], everything: bool = False
) -> "RunFilter":
    from leaderboard.services.analyses.runs import RunFilter
    from leaderboard.services.submissions.upload import parse_params

    return RunFilter(system, tags, parse_params(params), everything)


@contextmanager
def local_project() -> "Iterator[Database]":

    if os.environ.get("LEADERBOARD_URL"):
        print_notices(["This command uses the local database. For the server's, see its pages."])
    with open_database() as database:
        yield database


def print_analysis(data: object, table: "Callable[..., TextTable]", format: str) -> None:
    """`table` lays out `data`; JSON is the data itself."""
    from leaderboard.reports.render import render_table

    if format == "json":
        print_result(json.dumps(data, indent=2, allow_nan=False) + "\n", format)
    else:
        print_result(render_table(table(data, raw=format == "csv"), format, **screen()), format)
