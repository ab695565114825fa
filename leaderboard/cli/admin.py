"""An administrator's commands: accounts and tokens, backups and `verify`."""

from pathlib import Path

import click

from leaderboard.cli.options import as_admin, open_database
from leaderboard.reports.escaping import for_terminal
from leaderboard.settings import Settings


@click.group()
def user() -> None:
    """Make and delete accounts, and reset their passwords."""


@user.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help="Make them an administrator of the whole site.")
@click.option("--join", "benchmark", metavar="BENCHMARK", help="Make them a member of this.")
@click.option("--team", metavar="TEAM", help="With --join: their team, which is made if it is new.")
@click.option("--organiser", is_flag=True, help="With --join: make them an organiser of it.")
def add(name: str, admin: bool, benchmark: str | None, team: str | None, organiser: bool) -> None:
    """Make an account, and print its random password.

    If the account exists, --admin and --join give it those roles and leave its password alone.
    """
    from leaderboard.services.core.access import LOCAL_ADMIN
    from leaderboard.services.organisers.people import provide_user

    if benchmark is None and (team is not None or organiser):
        raise click.UsageError("--team and --organiser need --join BENCHMARK.")
    with open_database(create=benchmark is None) as database:
        provided = provide_user(
            database,
            LOCAL_ADMIN,
            name,
            admin=admin,
            benchmark=benchmark,
            team=team,
            organiser=organiser,
        )
    for change in provided.changes:
        click.echo(for_terminal(change))
    if provided.password:
        click.echo(f"Password: {provided.password}")


@user.command()
@click.argument("name")
def reset(name: str) -> None:
    """Print a new random password, and revoke the account's log-ins and API tokens."""
    from leaderboard.services.accounts.resets import reset_to_random_password

    click.echo(f"Password: {as_admin(reset_to_random_password, name)}")


@user.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete an account for good. Its results stay, without its name."""
    from leaderboard.services.accounts.deletion import delete_user

    as_admin(delete_user, name)
    click.echo("The account is deleted. Its results stay, without its name.")


@click.command()
@click.argument("name")
def token(name: str) -> None:
    """Print a new API token for the user NAME, and nothing else."""
    from leaderboard.services.accounts.credentials import create_token
    from leaderboard.services.accounts.users import find_user

    with open_database() as database:
        click.echo(create_token(database, find_user(database, name), "made on the command line"))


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
