"""What `submit` prints: a line for each file, then as much of the result as the sender may see."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from leaderboard.cli.output import (
    print_board,
    print_json,
    print_notices,
    print_readings,
    print_result,
    screen,
)
from leaderboard.client.site import Backend
from leaderboard.errors import ForbiddenError, NotFoundError
from leaderboard.evaluation.schema import Row
from leaderboard.formats.problems import counted
from leaderboard.reports.escaping import on_one_line
from leaderboard.reports.excerpt import row_label
from leaderboard.reports.numbers import write_difference, write_interval, write_p, write_score
from leaderboard.reports.render import TABLE_FORMATS, render_table
from leaderboard.reports.summary import first_few
from leaderboard.reports.table import Cell, Column, TextTable, text_column
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.schema import (
    WITHHELD,
    EntryData,
    QuotaData,
    SubmissionData,
    write_standing,
)

_DECIMALS = 4


def print_receipt(path: Path, answer: Any, err: bool) -> None:
    """`answer` is a submission, or that of a check."""
    print_notices(answer["notices"])
    where = answer["split"] + (f" in the phase {answer['phase']}" if answer["phase"] else "")
    if answer["status"] == "valid":
        line = f"{path} is valid for {where}. Nothing was stored."
    else:
        state = "was there already" if answer["retry"] else answer["status"]
        line = f"Submission {answer['id']} {state}: {answer['system']} on {where}{_outcome(answer)}"
    line += f" Dataset: {answer['benchmark']}/{answer['dataset']}."
    click.echo(on_one_line(line), err=err)
    print_readings(filter(None, [answer.get("reading")]))
    if "standing" in answer and (standing := write_standing(answer)):
        print_notices([standing])
    if answer.get("quota"):
        print_notices(_quota_left(answer["quota"]))
    if answer.get("hidden"):
        print_notices(
            [f"{answer['system']} is hidden, and on no board until `leaderboard runs hide --undo`."]
        )


def print_entry(entry: EntryData[Any], err: bool) -> None:
    answers = entry["submissions"]
    done = "is valid" if answers[0]["status"] == "valid" else "was accepted"
    line = f"{entry['file_name']} {done} for {counted(len(answers), 'dataset')}."
    click.echo(on_one_line(line + " Nothing was stored." * (done == "is valid")), err=err)
    # A submission keeps them too, and `print_spread` says what those have.
    print_notices(n for n in entry["notices"] if not any(n in a["notices"] for a in answers))


def print_spread(answers: list[Any], format: str) -> None:
    """Files for many datasets: a line for each, and once what holds for several."""
    if format == "json":
        print_json(answers)
    elif answers:
        cells = [_spread_cells(answer) for answer in answers]
        table = TextTable.of_columns(
            [text_column(key, (c[key] for c in cells)) for key in cells[0]]
        )
        _print_table(table, format)
    print_readings(_once(answers, _reading, for_all="each file: "))
    print_notices(_once(answers, _remarks))


def _spread_cells(answer: Any) -> dict[str, str | None]:
    metric, score = next(iter((answer.get("scores") or {}).items()), ("", None))
    sealed = next((state for state in ("withheld", "sealed") if answer.get(state)), None)
    return {
        "Dataset": answer["dataset"],
        "Id": str(answer.get("id", "")),
        "System": answer.get("system"),
        "State": "there already" if answer.get("retry") else answer["status"],
        "On": " ".join(filter(None, [answer["phase"] or answer["split"], answer.get("part")])),
        "Score": f"{metric} {write_score(score, _DECIMALS)}" if metric else sealed,
    }


def _reading(answer: Any) -> list[str]:
    """Without the file's name that it begins with. An older server sends none."""
    return [(answer.get("reading") or "").partition(": ")[2]]


def _remarks(answer: Any) -> list[str]:
    said = [*answer["notices"], answer.get("error"), WITHHELD if answer.get("withheld") else ""]
    if "standing" in answer and not answer["stands"]:
        said.append(write_standing(answer))
    return said + (_quota_left(answer["quota"]) if answer.get("quota") else [])


def _once(
    answers: list[Any], texts: Callable[[Any], list[str]], for_all: str = ""
) -> Iterator[str]:
    datasets = defaultdict(list)
    for answer in answers:
        for text in filter(None, texts(answer)):
            datasets[text].append(answer["dataset"])
    for text, names in datasets.items():
        some = f"{first_few([*dict.fromkeys(names)])}: "
        yield (for_all if len(names) == len(answers) else some) + text


def _outcome(submission: SubmissionData) -> str:
    if submission["status"] == "failed":
        return f". {submission['error']}"
    if submission.get("withheld"):
        return f". {WITHHELD}"
    if not submission["scores"]:
        return (
            ". Its result is sealed until the organisers release it."
            if submission["sealed"]
            else "."
        )
    metric, score = next(iter(submission["scores"].items()))
    part = f" on the {submission['part']} part" if submission["part"] else ""
    return f", {metric} {write_score(score, _DECIMALS)}{part}."


def _quota_left(quota: QuotaData) -> list[str]:
    total, daily = quota["total_left"], quota["daily_left"]
    left = [] if total is None else [f"{total} in all"]
    if daily is not None and quota["resets_at"] and (total is None or daily < total):
        resets = datetime.fromisoformat(quota["resets_at"]).astimezone()
        left.append(f"{daily} until the daily quota resets at {resets:%Y-%m-%d %H:%M %Z}")
    return [f"Files left to your team: {', and '.join(left)}."] if left else []


def print_results(site: Backend, answers: list[Any], format: str, several: bool) -> None:
    if format == "json":
        print_json(answers if several else answers[0])
        return
    boards: dict[Address, dict[int, Row]] = {}
    for each in (answer for answer in answers if answer.get("row")):
        address = Address(
            *(each[key] for key in ("benchmark", "dataset", "split", "phase", "part"))
        )
        boards.setdefault(address, {})[each["row_id"]] = each["row"]
    for address, rows in boards.items():
        if format == "table":
            click.echo()
        if not _print_among_baselines(site, address, set(rows), format):
            _print_table(_own_table(list(rows.values())), format)


def _print_table(table: TextTable, format: str) -> None:
    format = format if format in TABLE_FORMATS else "table"
    print_result(render_table(table, format, **screen()), format)


def _print_among_baselines(site: Backend, address: Address, ids: set[int], format: str) -> bool:
    """False where the board is sealed, or another of the team's systems stands on it."""
    with suppress(ForbiddenError, NotFoundError):
        board = site.board(address)
        rows = [row for row in board["rows"] if row["id"] in ids or row["kind"] != "entry"]
        if ids <= {row["id"] for row in rows}:
            print_board(board, format, rows=[row["id"] for row in rows])
            return True
    return False


def _own_table(rows: list[Row]) -> TextTable:
    lines = []
    for row in rows:
        for metric, score in row["scores"].items():
            value = Cell(write_score(score["value"], _DECIMALS), score["value"])
            lines.append(
                [
                    Cell(row_label(row, rows)),
                    Cell(metric),
                    value,
                    Cell(write_interval(score, _DECIMALS)),
                    Cell(),
                ]
            )
        for each in row["comparisons"]:
            difference = each["difference"]
            lines.append(
                [
                    Cell(row_label(row, rows)),
                    Cell(f"minus {each['baseline']}"),
                    Cell(write_difference(difference["value"], _DECIMALS), difference["value"]),
                    Cell(write_interval(difference, _DECIMALS, signed=True)),
                    Cell(f"{each['verdict']}, {write_p(each['p_adjusted'], each['p_at_most'])}"),
                ]
            )
    titles = ("System", "Measure", "Value", "Interval", "Verdict")
    return TextTable(
        [Column(title, numeric=title in ("Value", "Interval")) for title in titles], lines
    )
