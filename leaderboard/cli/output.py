"""Results go to standard output, and notices and progress to standard error."""

import json
import shutil
import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from leaderboard.progress import Watcher
from leaderboard.reports.escaping import for_terminal, on_one_line

if TYPE_CHECKING:
    from leaderboard.evaluation.schema import BoardData


def print_notices(texts: Iterable[str]) -> None:
    for text in texts:
        click.echo(f"Notice: {for_terminal(text)}", err=True)


def print_readings(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(f"Read {on_one_line(line)}", err=True)


def print_board(board: "BoardData", format: str, **choices: Any) -> None:
    """`choices` are the `rows` and `metrics` to show."""
    from leaderboard.reports.excerpt import choose
    from leaderboard.reports.figures import FIGURE_FORMATS, board_figure, draw_figure
    from leaderboard.reports.render import render
    from leaderboard.reports.summary import all_notices

    if format in FIGURE_FORMATS:
        print_figure(draw_figure(board_figure(choose(board, **choices)), format), format)
    else:
        print_result(render(board, format, **choices, **screen()), format)
    print_readings(board.get("readings", ()))
    print_notices(all_notices(choose(board, **choices).as_board()))


def print_figure(figure: bytes, format: str) -> None:
    if format == "pdf" and sys.stdout.isatty():
        raise click.UsageError("A terminal cannot show a PDF. Add > figure.pdf to the command.")
    click.echo(figure, nl=False)


def screen() -> dict[str, Any]:
    """The `width` and `encoding` to draw a table for."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 80
    return {"width": width, "encoding": getattr(sys.stdout, "encoding", None) or "utf-8"}


def print_result(text: str, format: str) -> None:
    """A table is for the console's encoding; every other format is UTF-8 on any machine."""
    click.echo(text if format == "table" else text.encode(errors="replace"), nl=False)


def print_json(data: object) -> None:
    print_result(json.dumps(data, indent=2) + "\n", "json")


_QUIET_SECONDS = 2


class TerminalWatcher(Watcher):
    """Shows long scoring, and why a program failed: whoever scores locally may see the gold."""

    def __init__(self) -> None:
        super().__init__()
        self._last = time.monotonic()
        self._is_shown = False

    def progress(self, done: int, total: int) -> None:
        is_live = sys.stderr.isatty()
        is_due = time.monotonic() - self._last > _QUIET_SECONDS
        if done < total and (is_due or self._is_shown):
            click.echo(f"Scoring: {done} of {total} runs", err=True, nl=not is_live)
            click.echo("\r" if is_live else "", err=True, nl=False)
            self._last, self._is_shown = time.monotonic(), is_live
        elif self._is_shown:
            click.echo("\x1b[K", err=True, nl=False)

    def close(self) -> None:
        if self.failure:
            said = for_terminal(self.failure)
            click.echo(f"The scoring program's output, when it failed:\n{said}", err=True)
