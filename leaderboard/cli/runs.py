"""`leaderboard runs`: list, filter, rename and hide."""

from typing import Any

import click

from leaderboard.cli.lab_options import (
    filter_options,
    local_project,
    print_analysis,
    run_filter,
    table_format_option,
)
from leaderboard.reports.escaping import for_terminal
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address

team_option = click.option("--team", help="The system's team, where several use the name.")


@click.group()
def runs() -> None:
    """List, rename and hide systems and their runs."""


@runs.command("list")
@click.argument("dataset")
@click.option("--split", help="Only this split.")
@filter_options
@click.option(
    "--all", "everything", is_flag=True, help="Also hidden, superseded and withdrawn runs."
)
@table_format_option
def list_(dataset: str, split: str | None, format: str, **wanted: Any) -> None:
    """A dataset's runs, newest first. CSV and JSON add notes, links and commits."""
    from leaderboard.reports.lab.runs import runs_table
    from leaderboard.services.analyses.runs import list_runs

    with local_project() as database:
        found = list_runs(
            database, LOCAL_ADMIN, Address.parse(dataset, split=split), run_filter(**wanted)
        )
    if found or format != "table":
        print_analysis(found, runs_table, format)
    else:
        click.echo("No runs match.", err=True)


@runs.command()
@click.argument("dataset")
@click.argument("system")
@click.argument("new_name")
@team_option
def rename(dataset: str, system: str, new_name: str, team: str | None) -> None:
    """Give a system another name, on every split."""
    from leaderboard.services.submissions.edit import rename_system

    with local_project() as database:
        rename_system(database, LOCAL_ADMIN, Address.parse(dataset), system, new_name, team)
    click.echo(for_terminal(f"Renamed {system} to {new_name}."))


@runs.command()
@click.argument("dataset")
@click.option("--system", metavar="NAME", help="A whole system.")
@team_option
@click.option(
    "--id",
    "ids",
    type=int,
    multiple=True,
    metavar="N",
    help="One run, by its id in the list.",
)
@click.option("--undo", is_flag=True, help="Show it again.")
def hide(
    dataset: str, system: str | None, team: str | None, ids: tuple[int, ...], undo: bool
) -> None:
    """Take a system or some runs off boards and analyses. Their files are kept."""
    from leaderboard.services.submissions.edit import hide_runs, hide_system

    if (system is None) == (not ids):
        raise click.UsageError("Give either --system or --id.")
    with local_project() as database:
        if system is None:
            hide_runs(database, LOCAL_ADMIN, Address.parse(dataset), ids, hidden=not undo)
        else:
            hide_system(
                database, LOCAL_ADMIN, Address.parse(dataset), system, team, hidden=not undo
            )
    what = system or f"run {', '.join(map(str, ids))}"
    click.echo(for_terminal(f"{'Shown again' if undo else 'Hidden'}: {what}."))
