"""`leaderboard compare`."""

from pathlib import Path
from typing import Any

import click

from leaderboard.cli.options import comparison_options, format_option, named_files
from leaderboard.cli.output import print_board


@click.command()
@click.argument("gold", type=click.Path(path_type=Path))
@click.argument("systems", nargs=-1, required=True, metavar="[NAME=]FILE...", callback=named_files)
@comparison_options
@format_option
def compare(gold: Path, format: str, **options: Any) -> None:
    """Rank prediction files, with no database or server.

    A row is named NAME, else by its file. Files with the same NAME are runs of one system.
    """
    from leaderboard.client import compare as comparing

    for rows in ("systems", "baselines", "sota", "upper_bound"):
        options[rows] = {name: comparing.Runs(files) for name, files in options[rows].items()}
    print_board(comparing.compare(gold, **options).to_dict(), format)
