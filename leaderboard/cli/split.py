"""`leaderboard split`: seeded splits and folds from one labelled table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from leaderboard.cli.output import print_notices
from leaderboard.errors import ConflictError, UnavailableError
from leaderboard.reports.escaping import for_terminal

if TYPE_CHECKING:
    from leaderboard.formats.sources import File

_USUAL_SHARE = 0.1


def _folds(_context: object, _option: object, text: str | None) -> int | Literal["loo"] | None:
    if text is None:
        return None
    if text == "loo":
        return "loo"
    if not (text.isdecimal() and len(text) < 10 and int(text) >= 2):
        raise click.BadParameter("Give a number from 2, or loo for leave-one-out.")
    return int(text)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default="splits",
    show_default=True,
    help="The folder to write to.",
)
@click.option("--validation", type=float, metavar="SHARE", help="Share of items for validation.")
@click.option("--test", type=float, metavar="SHARE", help="Share of items for the test split.")
@click.option("--folds", metavar="K|loo", callback=_folds, help="Cut the rest into folds.")
@click.option(
    "--repeats", type=click.IntRange(1, 1000), default=1, help="Draw the folds this often."
)
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same files.")
@click.option(
    "--stratify/--no-stratify", default=True, help="Keep the labels in proportion (the default)."
)
@click.option(
    "--task",
    type=click.Choice(["classification", "multilabel", "scoring", "regression"]),
    default="classification",
    help="Numbers (regression) are stratified by decile.",
)
@click.option("--group-column", metavar="COLUMN", help="Items that must stay together.")
@click.option("--gold-column", metavar="COLUMN", help="The gold values' column.")
@click.option("--id-column", metavar="COLUMN", help="The ids' column.")
def split(
    file: Path,
    out: Path,
    task: str,
    validation: float | None,
    test: float | None,
    folds: int | Literal["loo"] | None,
    repeats: int,
    seed: int,
    stratify: bool,
    **reading: Any,
) -> None:
    """Make training, validation and test splits, or folds.

    With none of --validation, --test and --folds, the shares are 80%, 10% and 10%.
    """
    from leaderboard.formats.sources import read_file
    from leaderboard.reading.options import ReadingOptions
    from leaderboard.splitting.splits import SplitRecipe, split_file

    if validation is None and test is None and folds is None:
        validation = test = _USUAL_SHARE
    plan = SplitRecipe(validation or 0, test or 0, folds, repeats, seed, stratify)
    made = split_file(read_file(file), task, ReadingOptions.from_keywords(**reading), plan)
    _write_all(made.files, out)
    print_notices(made.notices)
    names = ", ".join(each.name for each in made.files)
    lines = [f"Wrote {names} to {out}", *made.report]
    if group := reading["group_column"]:
        lines.append(f"Add them with --group-column {group}, so that tests resample groups.")
    click.echo(for_terminal("\n".join(lines)))


def _write_all(files: "list[File]", folder: Path) -> None:
    """Scores rest on a split staying as it is, so an earlier one is never replaced or mixed in."""
    new = {folder / file.name: file.data for file in files}
    try:
        for name in ("train", "cross-validation", "validation", "test"):
            path = folder / f"{name}.csv"
            if path.exists() and path.read_bytes() != new.get(path):
                raise ConflictError(
                    f"{path} is from another split. Choose another folder with --out."
                )
        folder.mkdir(parents=True, exist_ok=True)
        for path, data in new.items():
            path.write_bytes(data)
    except OSError as error:
        raise UnavailableError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder with --out."
        ) from None
