"""The log of a server or worker: to standard error, each line naming its request or job."""

import logging
import re
import time
from contextvars import ContextVar

from leaderboard.settings import Settings

# The request id, or "job-N", that this thread is working on.
occasion: ContextVar[str] = ContextVar("occasion", default="-")

_SECRET = re.compile(
    r"""(
          ://[^\s/:@]*: (?=\S+@)          # a password in a URL
        | [?&]password=
        | \bBearer\x20
        | /(?:reset|invitations)/         # links that are credentials
    ) (?: [^\s/]*(?=@) | [^\s/?&'"]+ )""",
    re.VERBOSE,
)


class _Formatter(logging.Formatter):
    """Our own messages hold no secrets. This hides those that libraries and tracebacks repeat."""

    converter = staticmethod(time.gmtime)

    def format(self, record: logging.LogRecord) -> str:
        record.occasion = occasion.get()
        return _SECRET.sub(r"\1***", super().format(record))


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    layout = "%(asctime)s %(levelname)s [%(occasion)s] %(message)s"
    handler.setFormatter(_Formatter(layout, datefmt="%Y-%m-%dT%H:%M:%SZ"))
    # Libraries stay at warnings: below that, some of them log whole requests and statements.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("leaderboard").setLevel(settings.log_level.upper())
