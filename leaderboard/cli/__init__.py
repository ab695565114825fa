"""The `leaderboard` command."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from leaderboard.cli.output import TerminalWatcher
from leaderboard.errors import LeaderboardError
from leaderboard.progress import watching
from leaderboard.reports.escaping import for_terminal

# Command name to "module:function". A command's module loads only when it is used.
COMMANDS = {
    "demo": "serve:demo",
    "compare": "boards:compare",
    "init": "benchmarks:init",
    "add": "benchmarks:add",
    "submit": "submit:submit",
    "show": "boards:show",
    "serve": "serve:serve",
    "user": "admin:user",
    "token": "admin:token",
    "release": "organise:release",
    "organise": "organise:organise",
    "runs": "analyse:runs",
    "analyse": "analyse:analyse",
    "split": "split:split",
    "stats": "stats:stats",
    "publish": "publish:publish",
    "worker": "serve:worker",
    "backup": "admin:backup",
    "restore": "admin:restore",
    "verify": "admin:verify",
}


class _LazyGroup(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # A name that the output's encoding lacks must not end a command whose work is done.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), function)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            _refuse_repeats(click.Context(command, ctx, name, resilient_parsing=True), list(rest))
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        watcher = TerminalWatcher()
        try:
            with watching(watcher):
                return super().invoke(ctx)
        except LeaderboardError as error:
            raise click.ClickException(for_terminal(str(error))) from error
        finally:
            watcher.close()


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Of a flag that takes one value and is given two, click would keep the last in silence."""
    _, rest, given = ctx.command.make_parser(ctx).parse_args(args)
    for flag in given:
        takes_one = isinstance(flag, click.Option) and not (flag.multiple or flag.is_flag)
        if takes_one and given.count(flag) > 1:
            raise click.UsageError(f"{flag.opts[0]} takes one value. Give it only once.", ctx)
    group = ctx.command
    if isinstance(group, click.Group) and rest and (inner := group.get_command(ctx, rest[0])):
        _refuse_repeats(click.Context(inner, ctx, rest[0], resilient_parsing=True), rest[1:])


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="significance-leaderboard")
def main() -> None:
    """Rank systems with confidence intervals and significance tests."""
