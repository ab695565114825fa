"""The built-in web server. Uvicorn keeps the connections, and threads run the application.

A request gets a thread only once its body has arrived, and gives it back before its reply is sent.
So slow visitors hold no thread, and an upload's time does not depend on how busy the threads are.
The ready-made bridges from ASGI to WSGI read and write from within the thread.
"""

import asyncio
import errno
import io
import socket
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from queue import SimpleQueue
from tempfile import SpooledTemporaryFile
from typing import Any, cast
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIEnvironment

import uvicorn
from flask import Flask
from uvicorn.protocols.http.h11_impl import H11Protocol
from werkzeug import Response
from werkzeug.wsgi import FileWrapper

from leaderboard.errors import InputError, UnavailableError
from leaderboard.storage.models.base import now
from leaderboard.web.context import RECEIVED_AT, STEP_ASIDE

THREADS, UPLOAD_THREADS = 6, 3
_GRACE_SECONDS = 5
# For a request's head, and for the next piece of a body in either direction.
_SILENCE_SECONDS = 120
_MOST_CONNECTIONS = 2048
# Its socket, its spooled body, and room for the database and for connections still being accepted.
_FILES_PER_CONNECTION = 4
_PIECE_BYTES = 512 * 1024
# A body over the limit is read and thrown away up to this multiple, so that its sender is still
# listening when the refusal comes.
_DRAINED_MULTIPLE = 16

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Waiting = SimpleQueue[tuple[WSGIEnvironment, Future[Response]]]


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use on {host}. Stop what is using it, or choose another "
                "with --port."
            ) from error
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port."
        ) from error
    # Connections inherit it: a reply's body does not wait for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_app(app: Flask, listener: socket.socket) -> None:
    """Answer requests until SIGINT or SIGTERM, let those under way finish, and pass it on."""
    _Connection.most = (
        _make_room(_MOST_CONNECTIONS * _FILES_PER_CONNECTION) // _FILES_PER_CONNECTION
    )
    config = uvicorn.Config(
        _Bridge(app),
        http=_Connection,
        backlog=_Connection.most // 4,  # So many are accepted at once, before any is counted.
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,  # The application decides which forwarded headers to believe.
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    uvicorn.Server(config).run([listener])


def _make_room(files: int) -> int:
    """Raise the limit on open files to this many, and return how many of them are allowed."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        files = min(files, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, files), hard))
    return files


class _Connection(H11Protocol):
    """Uvicorn alone would wait for ever for a request, and let idle visitors keep others out."""

    most = _MOST_CONNECTIONS

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._opened = time.monotonic()
        self._watch(was_idle=False, after=None)
        if len(self.connections) > self.most:
            # The oldest spare one gives way. If all others are busy, that is this one.
            spare = filter(_Connection._is_spare, cast(set[_Connection], self.connections))
            min(spare, key=lambda each: each._opened)._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _is_idle(self) -> bool:
        # One that is closing stays open until its visitor has read the rest.
        return not self.cycle or self.cycle.response_complete or self.transport.is_closing()

    def _is_spare(self) -> bool:
        return self._is_idle() and not self.transport.get_write_buffer_size()

    def _watch(self, was_idle: bool, after: object) -> None:
        """Drop it when found idle twice with no request between, whatever bytes trickled in."""
        if was_idle and self.cycle is after:
            self._drop()
        else:
            self._timer: asyncio.TimerHandle = self.loop.call_later(
                _SILENCE_SECONDS / 2, self._watch, self._is_idle(), self.cycle
            )

    def _drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()


class _Bridge:
    """The WSGI application as an ASGI one."""

    def __init__(self, app: Flask) -> None:
        self._app = app
        self._visitors = self._start_threads(THREADS)
        # At a deadline, files would otherwise hold every thread while readers queue behind them.
        self._uploaders = self._start_threads(UPLOAD_THREADS)
        # A monitor must get its answer most of all when every other thread is stuck.
        self._monitors = self._start_threads(1)

    def _start_threads(self, count: int) -> Waiting:
        waiting: Waiting = SimpleQueue()
        for _ in range(count):
            self._start_thread(waiting)
        return waiting

    def _start_thread(self, waiting: Waiting) -> None:
        # An executor's threads would keep the process alive for as long as a request is stuck.
        threading.Thread(target=self._work, args=[waiting], name="request", daemon=True).start()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ = _environ(scope)
        with closing(_Body(self._app.config["MAX_CONTENT_LENGTH"])) as body:
            try:
                await body.fill(receive, announced=int(environ.get("CONTENT_LENGTH", 0)))
                environ |= {
                    "wsgi.input": body,
                    "CONTENT_LENGTH": str(body.size),
                    RECEIVED_AT: now(),
                }
                response = await self._answer(environ)
            except (TimeoutError, ConnectionError):
                response = Response("The request broke off. Send it again.", 408)
            except asyncio.CancelledError:
                response = Response("The server is stopping. Send the request again later.", 503)
        if not body.is_whole:
            response.headers["Connection"] = "close"
        with closing(response), suppress(TimeoutError, asyncio.CancelledError):
            await _send(response, send)

    async def _answer(self, environ: WSGIEnvironment) -> Response:
        answer: Future[Response] = Future()
        self._queue_for(environ).put((environ, answer))
        return await asyncio.wrap_future(answer)

    def _queue_for(self, environ: WSGIEnvironment) -> Waiting:
        if environ["PATH_INFO"] == "/healthz":
            return self._monitors
        is_upload = environ.get("CONTENT_TYPE", "").startswith("multipart/")
        return self._uploaders if is_upload else self._visitors

    def _work(self, waiting: Waiting) -> None:
        is_replaced = False

        def step_aside() -> None:
            """A new thread takes this one's place, and this one ends with its request."""
            nonlocal is_replaced
            self._start_thread(waiting)
            is_replaced = True

        while not is_replaced:
            environ, answer = waiting.get()
            environ[STEP_ASIDE] = step_aside
            if answer.set_running_or_notify_cancel():
                try:
                    answer.set_result(_Answer.from_app(self._app, environ))
                except Exception as error:
                    answer.set_exception(error)
            del environ, answer  # An idle thread must not keep a download in memory.


class _Answer(Response):
    default_mimetype = None  # A type on a 304 would replace the one in the visitor's cache.


class _Body(io.RawIOBase):
    """A request's body, spooled. One that is too large, or finds the disk full, is dropped.

    The application still sees the request, and refuses it in its own words, as a page or as JSON.
    """

    def __init__(self, limit: int) -> None:
        self._spool, self._limit = SpooledTemporaryFile(_PIECE_BYTES), limit  # noqa: SIM115
        self.size, self.is_whole = 0, False

    async def fill(self, receive: Receive, announced: int) -> None:
        while not self.is_whole and max(self.size, announced) <= _DRAINED_MULTIPLE * self._limit:
            async with asyncio.timeout(_SILENCE_SECONDS):
                message = await receive()
            if message["type"] == "http.disconnect":
                raise ConnectionError
            self.is_whole = not message.get("more_body")
            self._append(message.get("body", b""))
        self.size = max(self.size, announced * (not self.is_whole))

    def _append(self, data: bytes) -> None:
        self.size += len(data)
        try:
            if self.size > self._limit:
                self.close()
            elif not self.closed:
                self._spool.write(data)
                if self.is_whole:
                    self._spool.seek(0)
        except OSError:
            self.close()

    def readinto(self, buffer: Any) -> int:
        if self.closed:
            raise UnavailableError(
                "The server's disk is full, so the upload was not stored. Tell an organiser, and "
                "send it again later."
            )
        return self._spool.readinto(buffer)

    def close(self) -> None:
        super().close()
        # Closing flushes, which fails again on a full disk.
        with suppress(OSError):
            self._spool.close()


def _environ(scope: Message) -> WSGIEnvironment:
    headers: dict[str, str] = {}
    for name, value in scope["headers"]:
        # With an underscore, a visitor's header would pass for the one that a proxy sets. Chunks
        # are joined before the application reads them.
        if b"_" not in name and name != b"transfer-encoding":
            key, text = name.decode().upper().replace("-", "_"), value.decode("latin-1")
            key = key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"
            headers[key] = f"{headers[key]}, {text}" if key in headers else text
    return headers | {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
        "wsgi.file_wrapper": lambda file, _size=0: FileWrapper(file, _PIECE_BYTES),
    }


async def _send(response: Response, send: Send) -> None:
    """The pieces are read in the event loop, so a view returns bytes or a file, not a generator."""
    headers = [
        (name.lower().encode(), value.encode("latin-1"))
        for name, value in response.headers
        if name != "Date"  # Uvicorn adds its own.
    ]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    for piece in response.iter_encoded():
        async with asyncio.timeout(_SILENCE_SECONDS):
            await send({"type": "http.response.body", "body": piece, "more_body": True})
    await send({"type": "http.response.body"})
