"""Every file and result of a benchmark in one zip, which needs no program to be read."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, astuple
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from leaderboard.evaluation.schema import BoardData
from leaderboard.metrics.plugins import names_code
from leaderboard.reports.escaping import for_file_name
from leaderboard.reports.render import Field, metric_header, render, write_csv
from leaderboard.services.benchmarks.summary import BenchmarkInfo, describe_benchmark, every_board
from leaderboard.services.boards.frozen import list_frozen, read_frozen
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import Viewer, open_as_organiser
from leaderboard.services.core.address import Address, name_board
from leaderboard.services.core.audit import read_log, record_act, require_reason
from leaderboard.services.organisers.people import list_people
from leaderboard.services.submissions.queries import download_submission, list_submissions
from leaderboard.services.submissions.schema import SubmissionData
from leaderboard.storage.blobs import load_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import GoldVersion, Split

Members = Iterator[tuple[str, str | bytes]]

_SUBMISSION_FIELDS = (
    "id", "received", "dataset", "split", "phase", "team", "user", "system", "kind", "seed", "fold",
    "repeat", "status", "superseded", "withdrawn", "selected", "part",
)  # fmt: skip


def export_benchmark(
    database: Database,
    viewer: Viewer,
    benchmark: str,
    target: IO[bytes],
    reason: str,
    is_logged: bool = False,
) -> None:
    """Write the zip to `target`, one file in memory at a time. It holds the hidden gold."""
    with database.write() as session:
        access = open_as_organiser(session, viewer, benchmark)
        require_reason(reason)
        detail = "Exported every file and result, the hidden gold among them."
        if not is_logged:
            record_act(access, "export", detail, reason)
    info = describe_benchmark(database, viewer, benchmark)
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        for part in (_description, _organisers_files, _submissions, _boards, _records):
            for path, content in part(database, viewer, info):
                archive.writestr(f"{benchmark}/{path}", content)


def _description(database: Database, viewer: Viewer, info: BenchmarkInfo) -> Members:
    described = {key: value for key, value in asdict(info).items() if key != "role"}
    members = list_people(database, viewer, info.name).members
    organisers = [each.name for each in members if each.is_organiser]
    yield "benchmark.json", _as_json(described | {"organisers": organisers})


def _organisers_files(database: Database, viewer: Viewer, info: BenchmarkInfo) -> Members:
    with database.read() as session:
        benchmark = open_as_organiser(session, viewer, info.name).benchmark
        for number, download in enumerate(benchmark.downloads, 1):
            name = for_file_name(download.name)
            yield f"downloads/{number}-{name}", load_blob(session, download.blob)
        for split in benchmark.splits:
            for version in split.versions:
                folder = _folder_of(split, version)
                yield f"{folder}/options.json", _as_json(version.options)
                for number, file in enumerate(version.files, 1):
                    name = f"{number}-{file['role']}-{for_file_name(file['name'])}"
                    yield f"{folder}/{name}", load_blob(session, file["blob"])


def _folder_of(split: Split, version: GoldVersion) -> str:
    """Other files or options keep a version's number, so all but its last get a folder inside."""
    folder = f"gold/{split.dataset.name}/{split.name}/version-{version.number}"
    *earlier, last = (each for each in split.versions if each.number == version.number)
    return folder if version is last else f"{folder}/earlier-{earlier.index(version) + 1}"


def _submissions(database: Database, viewer: Viewer, info: BenchmarkInfo) -> Members:
    def listed(part: str | None) -> list[SubmissionData]:
        address = Address(info.name, part=part)
        return list_submissions(database, viewer, address, limit=None).submissions[::-1]

    metrics = _metric_headers(database, viewer, info)
    columns = dict.fromkeys(
        (board.part, metric)
        for dataset in info.datasets
        for split in dataset.splits
        for board in split.boards
        if board.part
        for metric in dataset.metrics
    )
    oldest_first = listed(None)
    scores: dict[int, dict[str, Any]] = {each["id"]: {} for each in oldest_first}
    for part in dict.fromkeys(part for part, _ in columns):
        for each in listed(part):
            if each["part"] == part and each["id"] in scores:
                scores[each["id"]][part] = each["scores"]
    titles = [f"{part} {metrics[metric]}" for part, metric in columns]
    asked = [field["name"] for field in info.fields]
    titles += [f"field {name}" for name in asked]
    header = [*_SUBMISSION_FIELDS, "file", *metrics.values(), "marks", *titles]
    records = [
        [*_record(each, metrics, scores[each["id"]], columns), *map(each["fields"].get, asked)]
        for each in oldest_first
    ]
    yield "submissions.csv", write_csv([header, *records])
    by_part = [{**each, "scores_by_part": scores[each["id"]]} for each in oldest_first]
    yield "submissions.json", _as_json(by_part)
    for submission in oldest_first:
        yield _path_of(submission), download_submission(database, viewer, submission["id"]).data


def _metric_headers(database: Database, viewer: Viewer, info: BenchmarkInfo) -> dict[str, str]:
    """As in the boards' own files, unless two metrics would then share one."""
    headers = {key: key for dataset in info.datasets for key in dataset.metrics}
    for address in every_board(info) if any(map(names_code, headers)) else ():
        board = read_board(database, viewer, address)
        for key in filter(headers.__contains__, board["metrics"]):
            if (header := metric_header(board, key)) not in headers.values():
                headers[key] = header
    return headers


def _record(
    submission: SubmissionData,
    metrics: Iterable[str],
    by_part: dict[str, Any],
    columns: Iterable[tuple[str, str]],
) -> list[Field]:
    fields = [submission[key] for key in _SUBMISSION_FIELDS]  # type: ignore[literal-required]
    scores = [(submission["scores"] or {}).get(metric) for metric in metrics]
    of_parts = [(by_part.get(part) or {}).get(metric) for part, metric in columns]
    return [*fields, _path_of(submission), *scores, ", ".join(submission["marks"]), *of_parts]


def _path_of(submission: SubmissionData) -> str:
    name = f"{submission['id']}-{for_file_name(submission['file_name'])}"
    return f"submissions/{submission['dataset']}/{submission['split']}/{name}"


def _boards(database: Database, viewer: Viewer, info: BenchmarkInfo) -> Members:
    for address in every_board(info):
        yield from _in_two_formats(
            f"boards/{name_board(address)}", read_board(database, viewer, address)
        )
    for name in list_frozen(database, viewer, info.name):
        frozen = read_frozen(database, viewer, info.name, name)
        yield from _in_two_formats(f"frozen/{name}", frozen.board)


def _in_two_formats(stem: str, board: BoardData) -> Members:
    for format in ("json", "csv"):
        yield f"{stem}.{format}", render(board, format)


def _records(database: Database, viewer: Viewer, info: BenchmarkInfo) -> Members:
    members = list_people(database, viewer, info.name).members
    people = [
        (each.name, each.team, each.email, each.status, each.is_organiser) for each in members
    ]
    yield "people.csv", write_csv([("name", "team", "email", "status", "organiser"), *people])
    log = read_log(database, viewer, info.name).events
    events = [(event.at.isoformat(), *astuple(event)[1:]) for event in reversed(log)]
    yield "audit.csv", write_csv([("at", "actor", "action", "reason", "detail"), *events])


def _as_json(data: object) -> str:
    return json.dumps(data, indent=2, default=lambda moment: moment.isoformat()) + "\n"
