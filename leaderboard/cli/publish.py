"""`leaderboard publish`: the public pages as files, replacing only those it wrote before."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from leaderboard.cli.options import open_database
from leaderboard.errors import ConflictError, UnavailableError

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
        with open_database() as database, TemporaryDirectory() as staging:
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
