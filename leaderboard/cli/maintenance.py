"""Commands that keep a site's data: `backup`, `restore` and `verify`."""

from pathlib import Path

import click

from leaderboard.cli.database import open_database
from leaderboard.reports.escaping import for_terminal
from leaderboard.settings import Settings


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the whole site to FILE. The server may keep running."""
    from leaderboard.services.maintenance.backups import write_backup

    with open_database() as database:
        counts = write_backup(database, file)
    click.echo(f"Backed up {_summarise(counts)} to {file}. It holds hidden gold: keep it private.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load the backup FILE into an empty site, on SQLite or PostgreSQL."""
    from leaderboard.services.maintenance.backups import restore_backup

    click.echo(f"Restored {_summarise(restore_backup(Settings.from_environment(), file))}.")


@click.command()
def verify() -> None:
    """Check every stored file's hash, and recompute every result."""
    from leaderboard.services.maintenance.verify import find_faults

    faults = 0
    with open_database() as database:
        for fault in find_faults(database):
            click.echo(for_terminal(fault))
            faults += 1
    if faults:
        raise click.ClickException(f"Faults found: {faults}. Nothing was changed.")
    click.echo("Every file matches its hash, and every result is as recomputed.")


def _summarise(counts: dict[str, int]) -> str:
    from leaderboard.formats.problems import counted

    nouns = ("benchmark", "submission", "user")
    return ", ".join(counted(counts[f"{noun}s"], noun) for noun in nouns)
