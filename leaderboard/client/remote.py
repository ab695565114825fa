"""A site on a server: its API, with retries, and its refusals raised as the errors they were."""

import io
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import httpx
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from socksio import SOCKSError

from leaderboard.client.unsent import AcceptedError
from leaderboard.errors import (
    ConflictError,
    ForbiddenError,
    InputError,
    LeaderboardError,
    NotFoundError,
    QuotaError,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
)
from leaderboard.evaluation.schema import BoardData
from leaderboard.reports.escaping import on_one_line
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.schema import CheckData, EntryData, SubmissionData
from leaderboard.services.submissions.upload import Upload
from leaderboard.services.submissions.zips import Slot

if TYPE_CHECKING:
    from leaderboard.services.analyses.base import Analysis, Parameters

_API = "/api/v1"
_ERRORS: dict[int, type[LeaderboardError]] = {
    401: UnauthenticatedError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    413: TooLargeError,
    422: InputError,
    429: QuotaError,
}
# The server reads and checks a whole file before it answers.
_TIMEOUT = httpx.Timeout(600, connect=10)
PATIENCE_SECONDS = 4.0


class Api:
    def __init__(self, url: str, token: str | None) -> None:
        base = _base_url(url)
        self.place = str(base.copy_with(userinfo=b"")).removesuffix(_API)
        proxy = _proxy_for(base)
        self._what_to_check = "the address and the " + ("proxy" if proxy else "network")
        self.http = httpx.Client(
            base_url=base, auth=_bearer(token), timeout=_TIMEOUT, transport=_transport(base, proxy)
        )

    def get(self, path: str, patience: float | None = None, **query: str | None) -> Any:
        given = {name: value for name, value in query.items() if value is not None}
        return self.call(lambda: self.http.get(path, params=given), patience)

    def call(self, send: Callable[[], httpx.Response], patience: float | None = None) -> Any:
        """The reply's JSON. While the server is unavailable, tries again for `patience` seconds.

        That is safe for uploads too: the server takes the same file twice as one submission.
        """
        deadline = None
        delays = growing_delays()
        while True:
            try:
                return self._read(self._try(send))
            except UnavailableError:
                # From the first failure, since a long upload may come before it.
                deadline = deadline or time.monotonic() + (patience or PATIENCE_SECONDS)
                if time.monotonic() >= deadline:
                    raise
            time.sleep(next(delays))

    def _try(self, send: Callable[[], httpx.Response]) -> httpx.Response:
        try:
            return send()
        except (httpx.RequestError, SOCKSError) as error:
            reason = str(error) or type(error).__name__
            remedy = f"Check {self._what_to_check}. It is safe to try again."
            if "CERTIFICATE_VERIFY_FAILED" in reason:
                remedy = (
                    "If a private authority signed the site's certificate, set SSL_CERT_FILE to "
                    "a PEM file with that authority's certificate."
                )
            raise UnavailableError(f"No answer from {self.place} ({reason}). {remedy}") from error

    def _read(self, response: httpx.Response) -> Any:
        try:
            body = response.json()
        except ValueError:
            body = None
        if response.is_success and isinstance(body, dict):
            return body
        # Besides 502 to 504, proxies have statuses of their own for a server that is down.
        other = UnavailableError if response.status_code > 500 else LeaderboardError
        kind = _ERRORS.get(response.status_code, other)
        match body:
            case {"error": {"code": str(code), "message": str(message)}}:
                error = kind(message)
                error.code = code
                raise error
        raise kind(self._explain_stranger(response))

    def _explain_stranger(self, response: httpx.Response) -> str:
        """The reply is not the API's own: a proxy's, or another site's."""
        answer = f"{self.place} answered {response.status_code} {response.reason_phrase}"
        if response.is_redirect:
            # Not followed: the token and the file go only where the user said.
            target = response.headers.get("Location", "").partition(_API)[0]
            return f"{answer}, and points to {target}. If you trust that, use it as the address."
        if response.status_code == 413:
            return f"{answer}. A proxy in front of the site limits uploads: try gzip or zip."
        if response.is_server_error:
            return f"{answer}. It is safe to try again."
        return f"{answer}, but not as a Leaderboard would. Give the address of its front page."


def growing_delays() -> Iterator[float]:
    """Quick at first, for a small file, and light on the server later."""
    delay = 0.05
    while True:
        yield delay
        delay = min(1.5 * delay, 2)


def _base_url(url: str) -> httpx.URL:
    try:
        base = httpx.URL(url.strip().rstrip("/").removesuffix(_API) + _API)
        if base.scheme in ("http", "https") and base.host and (base.port or 0) < 2**16:
            return base
    except (httpx.InvalidURL, ValueError):
        pass
    raise InputError(
        "The site's address must look like https://example.org. Check LEADERBOARD_URL."
    )


def _proxy_for(site: httpx.URL) -> str | None:
    """httpx would refuse variables that do not concern this site, and `[::1]` in NO_PROXY."""
    proxies = getproxies()
    proxy = proxies.get(site.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(site.netloc.decode()) or proxy_bypass(site.host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _transport(site: httpx.URL, proxy: str | None) -> httpx.HTTPTransport:
    try:
        # All that it takes from the environment is the certificates.
        return httpx.HTTPTransport(proxy=proxy, trust_env=site.scheme == "https")
    except OSError as error:
        raise InputError(
            f"The certificates that SSL_CERT_FILE names cannot be read ({error.strerror}). "
            "Set it to a PEM file, or unset it."
        ) from error
    except (httpx.InvalidURL, ValueError):
        # The library's message quotes the address, which may hold a password.
        raise InputError(
            f"The proxy in {site.scheme.upper()}_PROXY or ALL_PROXY must look like "
            f"http://HOST:PORT or socks5://HOST:PORT. Correct it, or add {site.host} to NO_PROXY."
        ) from None


def _bearer(token: str | None) -> Callable[[httpx.Request], httpx.Request] | None:
    token = (token or "").strip()
    if not token:
        return None
    if not (token.isascii() and token.isprintable()):
        raise InputError("The API token holds characters that no token has. Copy it again.")

    def authorise(request: httpx.Request) -> httpx.Request:
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    return authorise


# Once a file is accepted, waiting for its score outlasts a restart of the server.
RESTART_SECONDS = 120.0
_WAITING = {"queued": "Waiting in the queue", "running": "Scoring"}


class RemoteSite:
    def __init__(self, url: str, token: str | None = None) -> None:
        self._api = Api(url, token)

    def submit(self, address: Address, upload: Upload) -> SubmissionData:
        receipt = self._send(f"{self._dataset_path(address)}/submissions", address, upload)
        submission = self._wait_for(receipt["id"])
        submission["retry"] = receipt["retry"]
        return submission

    def check(self, address: Address, upload: Upload) -> CheckData:
        address = replace(address, dataset=self._dataset_name(address))
        answer = self._send(f"{self._dataset_path(address)}/check", address, upload)
        # An older server does not say these two.
        return cast(
            CheckData, answer | {"benchmark": address.benchmark, "dataset": address.dataset}
        )

    def slots(self, benchmark: str) -> list[Slot]:
        datasets = self._api.get(_benchmark_path(benchmark))["datasets"]
        return [Slot(each["name"], each["task"], each.get("file")) for each in datasets]

    def submit_entry(self, address: Address, upload: Upload, check: bool) -> EntryData[Any]:
        path = f"{_benchmark_path(address.benchmark)}/{'check' if check else 'submissions'}"
        entry: EntryData[Any] = self._send(path, address, upload)
        if not check:
            for each in entry["submissions"]:
                each.update(self._wait_for(each["id"]), retry=each["retry"])
        return entry

    def board(self, address: Address) -> BoardData:
        path = f"{self._dataset_path(address)}/board"
        place = {k: v for k, v in asdict(address).items() if k not in ("benchmark", "dataset")}
        return cast(BoardData, self._api.get(path, **place))

    def analyse(
        self, analysis: "Analysis[Any, Any]", address: Address, parameters: "Parameters"
    ) -> Any:
        path = f"{_benchmark_path(address.benchmark)}/analyses/{analysis.name}"
        query = parameters.to_query() | ({"dataset": [address.dataset]} if address.dataset else {})
        return self._api.call(lambda: self._api.http.get(path, params=query))

    def rename(self, address: Address, system: str, new_name: str, team: str | None) -> None:
        self._edit_runs(address, "rename", system=system, new_name=new_name, team=team)

    def hide(
        self, address: Address, system: str | None, ids: list[int], team: str | None, undo: bool
    ) -> None:
        self._edit_runs(address, "hide", system=system, ids=ids, team=team, undo=undo)

    def close(self) -> None:
        self._api.http.close()

    def _dataset_name(self, address: Address) -> str:
        return address.dataset or self.slots(address.benchmark)[0].dataset

    def _dataset_path(self, address: Address) -> str:
        dataset = quote(self._dataset_name(address), safe="")
        return f"{_benchmark_path(address.benchmark)}/datasets/{dataset}"

    def _edit_runs(self, address: Address, action: str, **body: object) -> None:
        path = f"{self._dataset_path(address)}/runs/{action}"
        self._api.call(lambda: self._api.http.post(path, json=body))

    def _send(self, path: str, address: Address, upload: Upload) -> Any:
        file, form = upload.file, _form(address, upload)

        def post() -> httpx.Response:
            with _progress() as progress:
                stream = progress.wrap_file(
                    io.BytesIO(file.data),
                    total=len(file.data),
                    description=f"Sending {on_one_line(file.name)}",
                )
                return self._api.http.post(path, data=form, files={"file": (file.name, stream)})

        return self._api.call(post)

    def _wait_for(self, submission_id: int) -> SubmissionData:
        delays = growing_delays()
        with _progress() as progress:
            task = progress.add_task(_WAITING["queued"], total=None)
            while (submission := self._poll(submission_id))["status"] in _WAITING:
                done = f" {share}%" if (share := submission.get("progress")) else ""
                progress.update(task, description=_WAITING[submission["status"]] + done)
                time.sleep(next(delays))
        return submission

    def _poll(self, submission_id: int) -> SubmissionData:
        path = f"/submissions/{submission_id}"
        try:
            return cast(SubmissionData, self._api.get(path, patience=RESTART_SECONDS))
        except UnavailableError as error:
            raise AcceptedError(
                f"The file was accepted and will be scored: see {self._api.place}{path}. {error}"
            ) from error


def _benchmark_path(name: str) -> str:
    return f"/benchmarks/{quote(name, safe='')}"


def _form(address: Address, upload: Upload) -> dict[str, str]:
    values = upload.model_dump(exclude={"file"}, exclude_defaults=True)
    values = {"split": address.split, "phase": address.phase} | values
    return {
        name: json.dumps(value) if isinstance(value, dict | tuple) else str(value)
        for name, value in values.items()
        if value is not None
    }


@contextmanager
def _progress() -> Iterator[Progress]:
    """A bar on standard error that leaves no trace, and none at all in a log file."""
    console = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
    ) as progress:
        yield progress
