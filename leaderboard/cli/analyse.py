"""`leaderboard analyse`: what a lab asks of its runs beyond the board."""

from functools import partial
from typing import Any

import click

from leaderboard.cli.lab_options import (
    filter_options,
    local_project,
    print_analysis,
    run_filter,
    table_format_option,
)
from leaderboard.cli.options import Command
from leaderboard.cli.output import print_notices, print_result, screen
from leaderboard.errors import NotFoundError
from leaderboard.reports.escaping import for_terminal
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address

rows_option = click.option(
    "--row", "rows", multiple=True, metavar="NAME", help="A row, by name or id. May repeat."
)


def board_options(command: Command) -> Command:
    for name in ("part", "phase", "split"):
        command = click.option(f"--{name}", help=f"The board's {name}, as for show.")(command)
    return command


@click.group()
def analyse() -> None:
    """Pairs, ablations, slices, learning curves and several datasets."""


@analyse.command()
@click.argument("dataset")
@click.argument("system")
@click.argument("baseline")
@board_options
@table_format_option
def pair(dataset: str, system: str, baseline: str, format: str, **where: Any) -> None:
    """Any two rows, with the items that SYSTEM fixes and breaks."""
    from leaderboard.reports.lab.ablation import ablation_notices, ablation_table
    from leaderboard.reports.lab.pair import pair_tables
    from leaderboard.reports.render import render_table
    from leaderboard.services.analyses.ablation import read_two

    with local_project() as database:
        found = read_two(database, LOCAL_ADMIN, Address.parse(dataset, **where), system, baseline)
    print_analysis(found, ablation_table, format)
    if format == "table":
        for table in pair_tables(found):
            print_result("\n" + render_table(table, format, **screen()), format)
        verdict = found["contrasts"][0]["comparison"]["verdict"]
        click.echo(for_terminal(f"\nVerdict on {system} against {baseline}: {verdict}."))
    print_notices(ablation_notices(found))


@analyse.command()
@click.argument("dataset")
@click.argument("full")
@rows_option
@click.option("--metric", "metrics", multiple=True, help="A metric to show. May repeat.")
@board_options
@table_format_option
def ablation(
    dataset: str,
    full: str,
    rows: tuple[str, ...],
    metrics: tuple[str, ...],
    format: str,
    **where: Any,
) -> None:
    """The FULL system against its ablations, or against chosen rows."""
    from leaderboard.reports.lab.ablation import ablation_notices, ablation_table
    from leaderboard.services.analyses.ablation import read_ablation

    with local_project() as database:
        found = read_ablation(database, LOCAL_ADMIN, Address.parse(dataset, **where), full, rows)
    if not found["contrasts"]:
        print_notices(found["notices"])
        raise NotFoundError(
            f"There is nothing to compare {full} with. "
            "Choose rows with --row, or submit some with --kind ablation."
        )
    print_analysis(found, partial(ablation_table, metrics=metrics), format)
    print_notices(ablation_notices(found))


@analyse.command()
@click.argument("dataset")
@rows_option
@board_options
@table_format_option
def slices(dataset: str, rows: tuple[str, ...], format: str, **where: Any) -> None:
    """Scores on each slice, of chosen rows or of the best ten."""
    from leaderboard.reports.lab.slices import slices_table
    from leaderboard.services.analyses.slices import read_slices

    with local_project() as database:
        found = read_slices(database, LOCAL_ADMIN, Address.parse(dataset, **where), rows)
    if not found["rows"]:
        raise NotFoundError(" ".join(found["notices"]))
    print_analysis(found, slices_table, format)
    print_notices(found["notices"])


@analyse.command()
@click.argument("dataset")
@filter_options
@click.option("--metric", help="One of the dataset's metrics. Default: its first.")
@table_format_option
def curves(dataset: str, metric: str | None, format: str, **wanted: Any) -> None:
    """Learning curves, from the runs submitted with --curve."""
    from leaderboard.reports.lab.curves import curves_table
    from leaderboard.services.analyses.curves import read_curves

    with local_project() as database:
        found = read_curves(
            database, LOCAL_ADMIN, Address.parse(dataset), run_filter(**wanted), metric
        )
    print_notices(found["notices"])
    if not found["curves"]:
        raise NotFoundError(
            "No learning curve matches. Submit its runs with, say, --curve size --param size=100."
        )
    print_analysis(found, curves_table, format)


@analyse.command()
@click.argument("benchmark")
@click.option(
    "--against", metavar="NAME", help="The system to test the others against. Default: the best."
)
@board_options
@table_format_option
def across(benchmark: str, against: str | None, format: str, **where: Any) -> None:
    """Systems across a benchmark's datasets, with Friedman's test."""
    from leaderboard.reports.lab.across import across_table
    from leaderboard.services.analyses.across import read_across

    with local_project() as database:
        found = read_across(database, LOCAL_ADMIN, Address.parse(benchmark, **where), against)
    if not found["systems"]:
        raise NotFoundError(" ".join(found["notices"]))
    print_analysis(found, across_table, format)
    print_notices(found["notices"])
