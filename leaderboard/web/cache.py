"""Answers to readers are drawn once, one at a time, and kept while what they show is unchanged.

An answer is kept for its address and its reader's role, with the key of all that the role may see.
The view and the policy behind it run as ever, so the cache can repeat only what they gave.
"""

import gzip
import hashlib
import sys
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from threading import Lock, Semaphore

from cachetools import LRUCache
from flask import Flask, Response, current_app, g, request, session
from flask_wtf.csrf import generate_csrf

from leaderboard.errors import LeaderboardError, UnavailableError
from leaderboard.formats.limits import MEGABYTE
from leaderboard.services.boards.state import VisibleState, read_state
from leaderboard.services.core.cache import Recent
from leaderboard.storage.models.base import now
from leaderboard.storage.models.people import new_secret
from leaderboard.web.compression import compress, is_text, may_compress
from leaderboard.web.context import STEP_ASIDE, current_database, current_viewer, is_api_request

MOST_BYTES = 64 * MEGABYTE
_LARGEST_ANSWER = MOST_BYTES // 8
_BYTES_BESIDE_BODY = 2048
# A board is found neglected by the clock alone, so even an unwritten database is looked at again.
_STATE_SECONDS = 10
_SWITCH_SECONDS = 0.0001
PATIENCE_SECONDS = 60
MOST_WAITING = 256
# Where waiting holds one of the server's threads. The gunicorn recipe has four.
MOST_THREADS = 3

# Blueprints and endpoints. A view that reads what `read_state` leaves out must not be among them.
_BOARDS = {"boards.board", "benchmarks.benchmark", "frozen", "api_benchmarks.get_board"}
_DEAR = {"boards", "systems", "analyses", "api_analyses"}
# These take no turn, and are kept only for those who have not logged in.
_LIGHT = {
    *("benchmarks", "downloads", "submissions.submission", "openapi"),
    *("api_benchmarks", "api_submissions", "api_downloads"),
}
_DEAR_FORMATS = ("svg", "pdf", "html")
_KEPT_STATUSES = (200, 403)  # The page of a sealed board is the most read of all at a deadline.


class BusyError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("The server is busy with other readers' pages. Ask again in a moment.")


class _Lane:
    """One drawing at a time. Python runs one thread at a time, so more would only slow the rest."""

    def __init__(self, most_threads: int) -> None:
        self._turn = Lock()
        self._threads, self._places = Semaphore(most_threads), Semaphore(MOST_WAITING)

    @contextmanager
    def turn(self) -> Iterator[None]:
        step_aside = request.environ.get(STEP_ASIDE)
        room = self._places if step_aside else self._threads
        if not room.acquire(blocking=False):
            raise BusyError
        try:
            if not self._turn.acquire(blocking=False):
                if step_aside:
                    step_aside()
                if not self._turn.acquire(timeout=PATIENCE_SECONDS):
                    raise BusyError
            try:
                yield
            finally:
                self._turn.release()
        finally:
            room.release()


@dataclass(frozen=True)
class _KeptAnswer:
    state: str | None  # None if it changed during the drawing.
    begun: float
    status: int
    headers: list[tuple[str, str]]
    body: bytes
    is_compressed: bool
    tag: str | None  # None for a page with forms, which is never the same twice.
    size: int


class AnswerCache:
    def __init__(self) -> None:
        self._lock = Lock()
        self._answers: LRUCache[Hashable, _KeptAnswer] = LRUCache(
            MOST_BYTES, lambda each: each.size
        )
        self._states: Recent[VisibleState] = Recent(1024)
        self._boards, self._dear = _Lane(MOST_WAITING), _Lane(MOST_THREADS)
        # In a kept page these stand for what each reader gets their own of. Nobody is sent them.
        self._token_blank, self._form_blank = new_secret(), new_secret()

    def answer(self) -> Response | None:
        names = {request.endpoint, request.blueprint}
        is_kept = names & (_BOARDS | _DEAR) or (names & _LIGHT and current_viewer().user_id is None)
        if request.method not in ("GET", "HEAD") or not is_kept:
            return None
        arrived, state = time.monotonic(), self._state()
        if found := self._find(state, arrived):
            return self._send(found)
        lane = self._lane(state)
        with lane.turn() if lane else nullcontext():
            found = self._find(state, arrived)
            drawn = found or self._draw()
        return self._send(drawn) if isinstance(drawn, _KeptAnswer) else drawn

    def _state(self) -> VisibleState:
        database, viewer = current_database(), current_viewer()
        benchmark, at = (request.view_args or {}).get("benchmark"), now()
        key: Hashable = viewer, benchmark, database.version(), at.timestamp() // _STATE_SECONDS
        while True:
            state = self._states.get(key, lambda: read_state(database, viewer, benchmark))
            if state.until is None or at < state.until:
                return state
            key = key, state.until

    def _lane(self, state: VisibleState) -> _Lane | None:
        names = {request.endpoint, request.blueprint}
        if not state.roles or not names & (_BOARDS | _DEAR):
            return None
        is_overall = (request.view_args or {}).get("dataset") in state.overall_boards
        is_dear = is_overall or state.is_neglected or request.args.get("format") in _DEAR_FORMATS
        return self._boards if names & _BOARDS and not is_dear else self._dear

    def _find(self, state: VisibleState, arrived: float) -> _KeptAnswer | None:
        with self._lock:
            found = None if _is_personal() else self._answers.get(_key(state))
        # One that was begun after this request came is new enough, however fast the board moves.
        return found if found and (found.state == state.key or found.begun > arrived) else None

    def _draw(self) -> _KeptAnswer | Response:
        if _is_personal():
            return _run_view()
        begun, before = time.monotonic(), self._state()
        g.csrf_token, g.form_id = self._token_blank, self._form_blank
        try:
            response = _run_view()
        finally:
            del g.csrf_token, g.form_id
        if not is_text(response) and (response.content_length or 0) > _LARGEST_ANSWER:
            return response
        after = self._state()
        response.direct_passthrough = False
        body = response.get_data()
        kept = compress(body) if is_text(response) else body
        answer = _KeptAnswer(
            after.key if after.key == before.key and before.is_settled else None,
            begun,
            response.status_code,
            [each for each in response.headers if each[0] not in ("Content-Length", "Date")],
            kept,
            is_text(response),
            None if self._token_blank.encode() in body else hashlib.sha256(body).hexdigest()[:32],
            len(kept) + len(request.url) + _BYTES_BESIDE_BODY,
        )
        # Looking at the session adds to Vary, which would tell a drawn answer from a kept one.
        is_common = before.roles == after.roles and (is_api_request() or not session.modified)
        if is_common and answer.status in _KEPT_STATUSES and answer.size <= _LARGEST_ANSWER:
            with self._lock:
                self._answers[_key(after)] = answer
        return answer

    def _send(self, answer: _KeptAnswer) -> Response:
        response = Response(answer.body, answer.status, answer.headers)
        response.vary.update(["Accept-Encoding", "Authorization" if is_api_request() else "Cookie"])
        if answer.tag is None:
            page = gzip.decompress(answer.body).decode()
            page = page.replace(self._token_blank, generate_csrf())
            response.set_data(page.replace(self._form_blank, new_secret()))
            return response
        if answer.status == 200:
            # Of the bytes alone, so it tells nothing that they do not, and all processes agree.
            response.set_etag(answer.tag, weak=True)
            if request.if_none_match.contains_weak(answer.tag):
                response.status_code = 304
                return response
        if answer.is_compressed and may_compress(response):
            response.content_encoding = "gzip"
        elif answer.is_compressed:
            response.set_data(gzip.decompress(answer.body))
        return response


def cache_answers(app: Flask) -> None:
    """Call after all else that looks at a request before its view."""
    # A quick request gives up the interpreter's lock dozens of times, and by default waits 5 ms
    # to get it back from a drawing each time.
    sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_SECONDS))
    app.before_request(AnswerCache().answer)


def _key(state: VisibleState) -> Hashable:
    viewer = current_viewer()
    address = request.root_url, request.path, request.query_string
    return viewer.user_id is None, viewer.is_admin, state.roles, address


def _is_personal() -> bool:
    return "Range" in request.headers or (not is_api_request() and "_flashes" in session)


def _run_view() -> Response:
    try:
        with current_database().one_read():
            return current_app.make_response(current_app.dispatch_request())
    except LeaderboardError as refusal:
        return current_app.make_response(current_app.handle_user_exception(refusal))
