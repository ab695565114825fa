"""What the terminal shows of long scoring. Whoever scores locally may see the gold."""

import sys
import time

import click

from leaderboard.progress import Watcher

_QUIET_SECONDS = 2


class TerminalWatcher(Watcher):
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
            from leaderboard.reports.escaping import for_terminal

            said = for_terminal(self.failure)
            click.echo(f"The scoring program's output, when it failed:\n{said}", err=True)
