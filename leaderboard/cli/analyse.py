"""`leaderboard analyse` and `leaderboard runs`: a command made from each analysis."""

from typing import TYPE_CHECKING, Any

import click

import leaderboard
from leaderboard.cli.options import formats, model_options
from leaderboard.cli.output import print_figure, print_json, print_notices, print_result, screen
from leaderboard.reports.escaping import for_terminal
from leaderboard.services import analyses

if TYPE_CHECKING:
    from collections.abc import Callable

    from leaderboard.services.analyses.base import Analysis


class _AnalyseGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in analyses.NAMES if name != "runs"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name, _analyse) if cmd_name in self.list_commands(ctx) else None


class _RunsGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["list", *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            _command("runs", _list, "list") if cmd_name == "list" else self.commands.get(cmd_name)
        )


@click.group(cls=_AnalyseGroup)
def analyse() -> None:
    """Pairs, ablations, slices, learning curves and several datasets."""


@click.group(cls=_RunsGroup)
def runs() -> None:
    """List, rename and hide systems and their runs."""


def _command(name: str, act: "Callable[..., None]", called: str | None = None) -> click.Command:
    analysis = analyses.get_analysis(name)
    whole = "benchmark" if analysis.of_benchmark else "dataset"

    @click.command(called or name, help=analysis.summary)
    @click.argument(whole)
    @model_options(analysis.parameters)
    @formats(*analysis.figure_formats)
    def command(format: str, **given: Any) -> None:
        act(analysis, given.pop(whole), format, **given)

    return command


def _analyse(analysis: "Analysis[Any, Any]", dataset: str, format: str, /, **given: Any) -> None:
    with leaderboard.connect() as site:
        result = site.analyse(analysis.name, dataset, **given).to_dict()
    if format in analysis.figure_formats:
        print_figure(analysis.draw(result, format), format)
    else:
        print_result(analysis.render(result, format, **screen()), format)
    print_notices(analysis.notices(result))


def _list(analysis: "Analysis[Any, Any]", dataset: str, format: str, /, **given: Any) -> None:
    """Unlike an analysis, a list may be empty, and its JSON is an array."""
    with leaderboard.connect() as site:
        result = site.runs(dataset, **given).to_dict()
    if format == "json":
        print_json(result["runs"])
    elif result["runs"] or format != "table":
        print_result(analysis.render(result, format, **screen()), format)
    else:
        click.echo("No runs match.", err=True)


team_option = click.option("--team", help="The system's team, where several use the name.")


@runs.command()
@click.argument("dataset")
@click.argument("system")
@click.argument("new_name")
@team_option
def rename(dataset: str, system: str, new_name: str, team: str | None) -> None:
    """Give a system another name, on every split."""
    with leaderboard.connect() as site:
        site.rename(dataset, system, new_name, team=team)
    click.echo(for_terminal(f"Renamed {system} to {new_name}."))


@runs.command()
@click.argument("dataset")
@click.option("--system", metavar="NAME", help="A whole system.")
@team_option
@click.option(
    "--id", "ids", type=int, multiple=True, metavar="N", help="One run, by its id in the list."
)
@click.option("--undo", is_flag=True, help="Show it again.")
def hide(
    dataset: str, system: str | None, team: str | None, ids: tuple[int, ...], undo: bool
) -> None:
    """Take a system or some runs off boards and analyses. Their files are kept."""
    if (system is None) == (not ids):
        raise click.UsageError("Give either --system or --id.")
    with leaderboard.connect() as site:
        site.hide(dataset, system, ids=ids, team=team, undo=undo)
    what = system or f"run {', '.join(map(str, ids))}"
    click.echo(for_terminal(f"{'Shown again' if undo else 'Hidden'}: {what}."))
