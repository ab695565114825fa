"""`leaderboard release` and `leaderboard organise`: an organiser's actions, each one logged."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from leaderboard.cli.benchmarks import check_option, print_outcome, unseal_option
from leaderboard.cli.options import as_admin
from leaderboard.cli.output import screen
from leaderboard.errors import ConflictError, InputError
from leaderboard.reports.escaping import for_encoding, for_terminal
from leaderboard.services.core.address import Address
from leaderboard.settings import Settings

_reason_option = click.option("--reason", required=True, help="Why. It is kept in the audit log.")


@click.command()
@click.argument("benchmark")
@click.option("--phase", required=True, help="The phase whose results everyone may now see.")
@click.option("--reason", default="", help="Why. It is kept in the audit log.")
@click.option("--anyway", is_flag=True, help="Though an earlier phase keeps its board sealed.")
def release(benchmark: str, phase: str, reason: str, anyway: bool) -> None:
    """Unseal a phase's results. This cannot be undone."""
    from leaderboard.services.organisers.actions import release_phase

    _say(as_admin(release_phase, benchmark, phase, reason, anyway))


@click.group()
def organise() -> None:
    """Extend, correct, freeze and export a benchmark, with an audit log."""


@organise.command()
@click.argument("benchmark")
@click.option("--phase", required=True)
@click.option("--team", required=True)
@click.option("--closes", metavar="TIME", help="The team's deadline: '2027-02-01 23:59 AoE'.")
@click.option("--extra-files", type=int, help="Added to its quotas; below 0, taken back.")
@_reason_option
def extend(
    benchmark: str, phase: str, team: str, closes: str | None, extra_files: int | None, reason: str
) -> None:
    """Extend one team's deadline or quota, or reduce an extension."""
    from leaderboard.services.organisers.actions import extend_phase

    _say(
        as_admin(
            extend_phase,
            benchmark,
            phase,
            team,
            closes=closes,
            extra_files=extra_files,
            reason=reason,
        )
    )


@organise.command()
@click.argument("dataset")
@click.option("--system", help="Without it: the whole team, on every dataset.")
@click.option("--team", help="With --system, needed where several teams have one of that name.")
@click.option("--undo", is_flag=True, help="Make it official again.")
@_reason_option
def unofficial(dataset: str, system: str | None, team: str | None, undo: bool, reason: str) -> None:
    """Keep an entry or a team on the board, but without a rank."""
    from leaderboard.services.organisers.actions import mark_entry, mark_team

    address = Address.parse(dataset)
    if system:
        _say(as_admin(mark_entry, address, system, team, unofficial=not undo, reason=reason))
    elif team and not address.dataset:
        _say(as_admin(mark_team, address.benchmark, team, unofficial=not undo, reason=reason))
    else:
        raise click.UsageError("Give --system, or for a whole team only the benchmark and --team.")


@organise.command()
@click.argument("dataset")
@click.argument("gold")
@click.option("--split", required=True)
@_reason_option
@check_option
@unseal_option
def correct(dataset: str, gold: str, split: str, reason: str, check: bool, unseal: bool) -> None:
    """Replace a split's gold, rescore, and report the rank changes."""
    from leaderboard.formats.sources import read_file
    from leaderboard.services.benchmarks.edit import correct_gold

    address = Address.parse(dataset, split=split)
    outcome = as_admin(correct_gold, address, read_file(gold), reason, check=check, unseal=unseal)
    print_outcome(outcome, check)


@organise.command("add-metric")
@click.argument("dataset")
@click.argument("metric")
@_reason_option
def add_metric(dataset: str, metric: str, reason: str) -> None:
    """Add a metric, for earlier submissions too."""
    from leaderboard.services.benchmarks import edit
    from leaderboard.services.core.audit import require_reason

    require_reason(reason)
    print_outcome(as_admin(edit.add_metric, Address.parse(dataset), metric, reason))


@organise.command()
@click.argument("dataset")
@click.argument("name")
@click.option("--split")
@click.option("--phase")
@click.option("--part")
@click.option("--track")
@_reason_option
@click.option("--anyway", is_flag=True, help="Though the scoring of some of its files failed.")
def freeze(dataset: str, name: str, reason: str, anyway: bool, **place: str | None) -> None:
    """Keep a copy of a board under a permanent address that ends in NAME."""
    from leaderboard.services.boards.frozen import freeze_board

    address = Address.parse(dataset, **place)
    done = as_admin(freeze_board, address, name, reason, anyway)
    site = (Settings.from_environment().public_url or "").rstrip("/")
    _say(f"{done} Its address is {site}/b/{address.benchmark}/-/frozen/{name}")


@organise.command()
@click.argument("benchmark")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@_reason_option
def export(benchmark: str, file: Path, reason: str) -> None:
    """Write every file and result to the zip FILE."""
    from leaderboard.services.organisers.export import export_benchmark

    if file.exists():
        raise ConflictError(f"{file} exists. Choose another name.")
    try:
        # Renamed only once it is whole. Until then it is in a folder that only its owner can read.
        with TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder) / file.name
            with draft.open("wb") as target:
                as_admin(export_benchmark, benchmark, target, reason)
            draft.chmod(0o600)
            draft.replace(file)
    except OSError as error:
        raise InputError(f"Cannot write {file} ({error.strerror}). Choose another place.") from None
    _say(f"Exported {benchmark} to {file}. It holds hidden gold: keep it private.")


@organise.command()
@click.argument("benchmark")
@click.argument("text")
def announce(benchmark: str, text: str) -> None:
    """Post TEXT (Markdown) on the benchmark's page, and mail it to the members."""
    from leaderboard.services.organisers import announcements

    if mailing := as_admin(announcements.announce, benchmark, text):
        _say(
            f"Announced. The mail server took {mailing.send()} of {len(mailing.recipients)} mails."
        )
    else:
        _say("Announced on the site. It sends no mail, as LEADERBOARD_SMTP_URL is not set.")


@organise.command()
@click.argument("benchmark")
def log(benchmark: str) -> None:
    """Print the audit log, oldest first."""
    from leaderboard.reports.terminal import Screen
    from leaderboard.services.core.audit import read_log
    from leaderboard.services.core.phases import write_time

    events = as_admin(read_log, benchmark).events
    terminal = Screen(**screen())
    for event in reversed(events):
        lines = terminal.paragraph(f"{write_time(event.at)}, {event.actor}: {event.action}")
        for text in filter(None, (event.detail, event.reason and f"Reason: {event.reason}")):
            lines += terminal.paragraph(text, bullet="  ")
        click.echo("\n".join(lines))


def _say(sentence: str) -> None:
    click.echo(for_encoding(for_terminal(sentence), screen()["encoding"]))
