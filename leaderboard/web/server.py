"""The built-in web server: waitress, on a socket that we open ourselves."""

import errno
import io
import socket
from contextlib import suppress
from typing import IO, Any

from flask import Flask
from waitress import create_server
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask

from leaderboard.errors import InputError, UnavailableError
from leaderboard.storage.models.base import now

_THREADS = 8
_CONNECTIONS = 400
# A body over the limit is read and thrown away up to this multiple, so that its sender is still
# listening when the refusal comes. Beyond that, waitress hangs up.
_DRAINED_MULTIPLE = 16


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use on {host}. Stop what is using it, or choose another "
                "with --port."
            ) from error
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port."
        ) from error


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_app(app: Flask, listener: socket.socket) -> None:
    """Answer requests until KeyboardInterrupt, then give those under way time to finish."""
    server = create_server(
        app,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        max_request_body_size=_DRAINED_MULTIPLE * app.config["MAX_CONTENT_LENGTH"],
        # The application decides which forwarded headers to believe.
        clear_untrusted_proxy_headers=False,
    )
    server.channel_class = _Channel
    try:
        server.run()
    finally:
        server.close()


class _Parser(HTTPRequestParser):  # type: ignore[misc]
    def parse_header(self, header: bytes) -> None:
        super().parse_header(header)
        if self.body_rcv is not None:
            limit = self.adj.max_request_body_size // _DRAINED_MULTIPLE
            self.body_rcv.buf = _Body(self.adj.inbuf_overflow, limit)

    def received(self, data: bytes) -> Any:
        self.last_byte_at = now()
        return super().received(data)


class _Task(WSGITask):  # type: ignore[misc]
    def get_environment(self) -> Any:
        # In a rush an upload may wait for a thread, which must not make it miss the deadline.
        environment = super().get_environment()
        environment["leaderboard.received_at"] = self.request.last_byte_at
        return environment


class _Channel(HTTPChannel):  # type: ignore[misc]
    parser_class = _Parser
    task_class = _Task


class _Body:
    """Spools a request's body. One that is too large, or finds the disk full, is dropped.

    Left to itself waitress would cut the connection. This way the application sees the request,
    and refuses it in its own words, as a page or as JSON.
    """

    def __init__(self, memory_bytes: int, limit: int) -> None:
        self._spool: Any = OverflowableBuffer(memory_bytes)
        self._limit, self._size = limit, 0

    def __len__(self) -> int:
        return self._size

    def append(self, data: bytes) -> None:
        self._size += len(data)
        try:
            if self._size > self._limit:
                self.close()
            elif self._spool is not None:
                self._spool.append(data)
        except OSError:
            self.close()

    def getfile(self) -> IO[bytes] | io.RawIOBase:
        return _Dropped() if self._spool is None else self._spool.getfile()

    def close(self) -> None:
        spool, self._spool = self._spool, None
        # Closing flushes, which fails again on a full disk.
        with suppress(OSError):
            if spool is not None:
                spool.close()


class _Dropped(io.RawIOBase):
    def readinto(self, _buffer: Any) -> int:
        raise UnavailableError(
            "The server's disk is full, so the upload was not stored. Tell an organiser, and "
            "send it again later."
        )
