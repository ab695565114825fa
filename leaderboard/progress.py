"""What a long computation has to say meanwhile, for whoever waits for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Watcher:
    """Keeps a scoring program's output, which may hold gold: its first, and its last failure."""

    def __init__(self) -> None:
        self.first = self.failure = ""

    def progress(self, done: int, total: int) -> None:
        """So many of the calls for one file are made."""

    def hear(self, text: str, failed: bool) -> None:
        if failed:
            self.failure = text
        else:
            self.first = self.first or text

    @property
    def output(self) -> str:
        return "\n\nA later run, which failed:\n".join(filter(None, [self.first, self.failure]))


_watchers: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield
    finally:
        _watchers.reset(token)


def report_progress(done: int, total: int) -> None:
    for watcher in _watchers.get():
        watcher.progress(done, total)


def report_output(text: str, failed: bool) -> None:
    for watcher in _watchers.get():
        watcher.hear(text, failed)
