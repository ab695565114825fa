"""`leaderboard show`."""

from contextlib import closing

import click

from leaderboard.cli.options import format_option
from leaderboard.cli.output import print_board, print_result


@click.command()
@click.argument("dataset")
@click.option("--split", help="Default: the open phase's, or the only one besides train.")
@click.option("--phase", help="Default: the latest that you may see.")
@click.option("--part", help="public or private, where the gold has parts.")
@click.option("--row", "rows", multiple=True, metavar="NAME", help="Show only these; may repeat.")
@click.option("--metric", "metrics", multiple=True, metavar="METRIC", help="Likewise.")
@click.option("--methods", is_flag=True, help="Print a paper's methods sentence, not the board.")
@format_option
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
