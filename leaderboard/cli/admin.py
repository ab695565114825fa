"""An administrator's commands: accounts and tokens, backups, `verify` and `publish`."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from leaderboard.cli.options import as_admin, open_database
from leaderboard.errors import ConflictError, UnavailableError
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
    from leaderboard.services.accounts.logins import reset_to_random_password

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


# Lists what the last run wrote, so that the next removes just that: a board may have been hidden.
_MANIFEST = ".leaderboard-published"


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def publish(folder: Path) -> None:
    """Write what the public may see to DIR, as a static site.

    It opens from disk, or from any web server under any path. Publishing again replaces the
    earlier copy and leaves other files in DIR alone.
    """
    from leaderboard.web.publish import copy_site

    try:
        with (
            open_database() as database,
            TemporaryDirectory() as staging,
        ):
            paths = _write(copy_site(database), Path(staging))
            _replace(folder, Path(staging), paths)
    except OSError as error:
        raise UnavailableError(f"Cannot write the site to {folder}: {error}.") from error
    click.echo(f"Wrote {len(paths):,} files. Open {folder / 'index.html'}")


def _write(files: Iterable[tuple[str, bytes]], staging: Path) -> list[str]:
    paths = []
    for path, content in files:
        (staging / path).parent.mkdir(parents=True, exist_ok=True)
        (staging / path).write_bytes(content)
        paths.append(path)
    return paths


def _replace(folder: Path, staging: Path, paths: list[str]) -> None:
    earlier = _published(folder)
    if foreign := [path for path in paths if path not in earlier and (folder / path).exists()]:
        raise ConflictError(
            f"{folder / foreign[0]} was not written by `leaderboard publish`, and would be "
            "overwritten. Move it away, or choose another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for path in earlier - set(paths):
        _remove(folder, path)
    (folder / _MANIFEST).write_text("\n".join(sorted(paths)) + "\n", encoding="utf-8")
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(staging / path, folder / path)


def _published(folder: Path) -> set[str]:
    if not (folder / _MANIFEST).is_file():
        return set()
    listed = (folder / _MANIFEST).read_text(encoding="utf-8", errors="replace").splitlines()
    return {path for path in listed if folder.resolve() in (folder / path).resolve().parents}


def _remove(folder: Path, path: str) -> None:
    """The file, and the folders that it leaves empty: their names could give something away."""
    (folder / path).unlink(missing_ok=True)
    with suppress(OSError):
        for parent in Path(path).parents[:-1]:
            (folder / parent).rmdir()
