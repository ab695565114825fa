"""The commands that print a board: `compare` and `show`."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from leaderboard.cli.gate import Gate, gate_options
from leaderboard.cli.options import comparison_options, formats, named_files
from leaderboard.cli.output import print_board, print_result


@click.command()
@click.argument("gold")
@click.argument("systems", nargs=-1, metavar="[NAME=]FILE...")
@click.option(
    "--logs",
    is_flag=True,
    is_eager=True,
    help="No GOLD: every argument is a harness's log, its output folder or a zip of that.",
)
@comparison_options
@gate_options
@formats("html", "svg", "pdf")
def compare(gold: str, systems: tuple[str, ...], logs: bool, format: str, **options: Any) -> None:
    """Rank prediction files, with no database or server.

    A row is named NAME, else by its file, or under --logs by its log's model. Files with the same
    NAME are runs of one system.
    """
    from leaderboard.client import compare as comparing
    from leaderboard.client.systems import Runs

    if not (logs or systems):
        raise click.UsageError("Give the gold and at least one file of predictions, or --logs.")
    gate = Gate.from_flags(options)
    given = (gold, *systems) if logs else systems
    options["systems"] = named_files(click.get_current_context(), None, given)
    for rows in ("systems", "baselines", "sota", "upper_bound"):
        options[rows] = {name: Runs(files) for name, files in options[rows].items()}
    board = comparing.compare(None if logs else Path(gold), **options).to_dict()
    print_board(board, format)
    if gate:
        gate.enforce([(row["name"], row) for row in board["rows"] if row["kind"] == "entry"])


@click.command()
@click.argument("dataset")
@click.option("--split", help="Default: the open phase's, or the only one besides train.")
@click.option("--phase", help="Default: the latest that you may see.")
@click.option("--part", help="public or private, where the gold has parts.")
@click.option("--track", help="Only this track's entries, ranked among themselves.")
@click.option(
    "--select-on", metavar="SPLIT", help="One row a system: its best params on that split."
)
@click.option("--row", "rows", multiple=True, metavar="NAME", help="Show only these; may repeat.")
@click.option("--metric", "metrics", multiple=True, metavar="METRIC", help="Likewise.")
@click.option("--methods", is_flag=True, help="Print a paper's methods sentence, not the board.")
@formats("html", "svg", "pdf")
def show(
    dataset: str,
    rows: tuple[str, ...],
    metrics: tuple[str, ...],
    methods: bool,
    format: str,
    **place: str | None,
) -> None:
    """Print a stored board.

    DATASET is benchmark/dataset, benchmark for its first, or benchmark/overall.
    """
    from leaderboard.client.site import open_backend
    from leaderboard.reports.methods import methods_sentence
    from leaderboard.services.core.address import Address

    with closing(open_backend()) as site:
        board = site.board(Address.parse(dataset, **place))
    if methods:
        print_result(methods_sentence(board) + "\n", "markdown")
    else:
        print_board(board, format, rows=rows, metrics=metrics)
