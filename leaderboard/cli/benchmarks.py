"""The commands that make a benchmark: `init` and `add`."""

import os
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from leaderboard.bundled import TEMPLATES
from leaderboard.cli.options import comparison_options, open_database
from leaderboard.cli.output import print_notices
from leaderboard.errors import ConflictError, InputError
from leaderboard.reports.escaping import for_terminal, on_one_line
from leaderboard.services.core.names import MAX_NAME_LENGTH, slug

if TYPE_CHECKING:
    from leaderboard.services.benchmarks.apply import Outcome
    from leaderboard.services.benchmarks.plans import Plan

_STARTER = TEMPLATES / "starter"
check_option = click.option("--check", is_flag=True, help="Only say what would change.")
unseal_option = click.option(
    "--unseal", is_flag=True, help="Go ahead though the change shows what was sealed."
)


@click.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Write a commented benchmark file with example data, here or in FOLDER."""
    name = slug(folder.resolve().name, MAX_NAME_LENGTH) or "my-task"
    files = {folder / path: text for path, text in _starter_files(name).items()}
    for path in files:
        if path.exists():
            raise ConflictError(f"{path} exists, so nothing was written. Name another folder.")
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write in {folder} ({error.strerror}). Name another.") from None
    benchmark_file = folder / "benchmark.toml"
    advice = (
        f"Wrote {benchmark_file} and its example files. Edit it, or try it as it is:\n"
        f"  leaderboard add {benchmark_file}\n"
        f"  leaderboard submit {name} {folder / 'example' / 'sample-submission.csv'}\n"
        "  leaderboard serve"
    )
    click.echo(for_terminal(advice))


def _starter_files(name: str) -> dict[Path, str]:
    today = datetime.now(UTC).date()
    blanks = {
        "name": name,
        "today": today,
        "in_two_weeks": today + timedelta(weeks=2),
        "in_four_weeks": today + timedelta(weeks=4),
    }
    return {
        path.relative_to(_STARTER): Template(path.read_text(encoding="utf-8")).substitute(blanks)
        for path in sorted(_STARTER.rglob("*"))
        if path.suffix in (".toml", ".md", ".csv")
    }


@click.command()
@click.argument("benchmark", metavar="FILE.toml|BUNDLE|NAME")
@click.option("--name", help="What to call a BUNDLE's benchmark.  [default: as its file]")
@click.option("--gold", type=click.Path(path_type=Path), help="A split's gold, with NAME.")
@click.option("--split", metavar="NAME", help="The split that it is.  [default: test]")
@click.option(
    "--gold-access",
    type=click.Choice(["organisers", "members", "everyone"]),
    help="Who sees its gold on the pages.  [default: organisers]",
)
@comparison_options
@click.option(
    "--correction", metavar="REASON", help="Declare changed gold a correction, and rescore."
)
@click.option("--reason", default="", help="For the audit log.")
@check_option
@unseal_option
def add(
    benchmark: str,
    name: str | None,
    correction: str | None,
    reason: str,
    check: bool,
    unseal: bool,
    **options: Any,
) -> None:
    """Create a benchmark, or apply changes to it.

    FILE.toml describes all of it, and so does a Codabench BUNDLE. Either may be zipped. NAME or
    NAME/DATASET, with the options of `compare`, adds one split and its baselines to what is there.
    """
    from leaderboard.client.systems import name_folders
    from leaderboard.services.benchmarks.apply import apply_afresh, preview_plan
    from leaderboard.services.benchmarks.edit import amend_by_options, plan_amendment
    from leaderboard.services.benchmarks.load import BUNDLE_FILE, load_plan_file
    from leaderboard.services.core.access import LOCAL_ADMIN
    from leaderboard.services.core.address import Address

    source_of = click.get_current_context().get_parameter_source
    given = {
        key: value for key, value in options.items() if source_of(key) != ParameterSource.DEFAULT
    }
    for rows in given.keys() & {"baselines", "sota", "upper_bound"}:
        given[rows] = name_folders(given[rows])
    is_file = benchmark.lower().endswith(".toml") or (not given and os.path.isfile(benchmark))  # noqa: PTH113
    is_bundle = not given and (
        benchmark.lower().endswith((".zip", BUNDLE_FILE))
        or os.path.isfile(Path(benchmark, BUNDLE_FILE))  # noqa: PTH113
    )
    if name is not None and not is_bundle:
        raise click.UsageError("--name is for a Codabench bundle, without other options.")
    if is_file and given:
        raise click.UsageError(
            "A benchmark file takes no options of `compare`. Put them in the file."
        )
    if not (is_file or is_bundle or given):
        raise click.UsageError(
            f"Give a benchmark file, or gold: leaderboard add {benchmark} --gold FILE"
        )
    if is_bundle:
        from leaderboard.services.benchmarks.bundles import load_bundle

        bundled, lacking = load_bundle(Path(benchmark), name)
        print_notices(lacking)
    plan = bundled if is_bundle else load_plan_file(benchmark) if is_file else None
    # Whoever opens the gold by its own flag has said so already.
    unseal |= given.get("gold_access", "organisers") != "organisers" and correction is None

    if os.environ.get("LEADERBOARD_URL"):
        ignored = "LEADERBOARD_URL is ignored: `add` changes the local database."
        print_notices([f"{ignored} For the server's, run it there, or upload a zip on its pages."])
    with open_database(create=True) as database:

        def make_plan() -> "Plan":
            amend = partial(amend_by_options, options=given)
            return plan or plan_amendment(database, LOCAL_ADMIN, Address.parse(benchmark), amend)

        if check:
            outcome = preview_plan(database, LOCAL_ADMIN, make_plan(), correction)
        else:
            outcome = apply_afresh(database, LOCAL_ADMIN, make_plan, correction, reason, unseal)
    print_outcome(outcome, check)


def print_outcome(outcome: "Outcome", check: bool = False) -> None:
    if not outcome.changes:
        click.echo(f"{outcome.benchmark} is up to date: nothing changed.")
        return
    verbs = ("Would create", "Would change") if check else ("Created", "Changed")
    click.echo(f"{verbs[not outcome.created]} {outcome.benchmark}:")
    for line in outcome.changes:
        click.echo(f"  {on_one_line(line)}")
    sections = {
        "Would unseal, with --unseal:" if check else "Unsealed:": outcome.unsealed,
        "Ranks that would change:" if check else "Ranks that changed:": [
            change.describe() for change in outcome.rank_changes
        ],
    }
    for heading, lines in sections.items():
        if lines:
            click.echo("\n  ".join([heading, *map(on_one_line, lines)]))
    print_notices([*outcome.warnings, *outcome.notices])
