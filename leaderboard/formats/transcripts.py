"""Transcripts with an utterance on each line: Kaldi's `id words`, and sclite's `words (id)`."""

import re
from collections import Counter

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.problems import Problems, quoted
from leaderboard.formats.table import Expectation, Table, mostly
from leaderboard.formats.text import Content

# With a tab, a comma or a semicolon after the id, the line is a row of a table.
_KALDI = re.compile(r' *(?P<id>[^\s,;"]{1,200})(?: +(?![ \t,;])|\s*$)(?P<text>.*)')
_SCLITE = re.compile(r"(?P<text>[^\t]*\t?)\((?P<id>[^\s()]{1,200})\)\s*")
_LAYOUTS = {"words (id)": _SCLITE, "id words": _KALDI}
_ID = re.compile(r"(?=.*\d)(?=.*[A-Za-z_-]).*|0\d{2,}|\d{8,}")
# Unlike H2O or B-52, nobody would say these.
_SURELY_ID = re.compile(r".*(_|\d{4}|\d-\w*\d|-\w+-).*")
_ENOUGH_IDS = 5
_MOST = 0.8
_SAMPLE = 1000


def read(content: Content, expect: Expectation) -> Table | None:
    if expect.kind != "text" or (expect.columns and expect.ids is None):
        return None
    numbered = enumerate(content.lines, content.first)
    lines = {at: line for at, line in numbered if line.strip() and not line.startswith(";;")}
    # Beside the gold's ids may stand any number of others, so a sample could miss them.
    sample = list(lines.values())[: _SAMPLE if expect.ids is None else None]
    layout = next((name for name in _LAYOUTS if _fits(name, sample, content, expect)), None)
    if layout is None:
        return None
    problems, rows = Problems(content.name), []
    for number, line in lines.items():
        if row := _LAYOUTS[layout].fullmatch(line):
            rows.append(row)
        else:
            problems.add(number, f"{quoted(line)} has no id.", f"Write each line as '{layout}'.")
    problems.refuse_if_any()
    if expect.ids is None and expect.items is not None and _LAYOUTS[layout] is _KALDI:
        raise InputError(
            f"{content.name}: every line starts with what could be an id, such as "
            f"{quoted(rows[0]['id'])}, but rows are matched by position. Put a tab after each id; "
            "if they are words of the texts, give the texts as a JSON list."
        )
    if expect.ids is None:
        content.note(f"read each line as '{layout}', with ids such as {quoted(rows[0]['id'])}")
    columns = {key: [row[key].strip() for row in rows] for key in ("id", "text")}
    return Table.of(
        content.name, columns, lines=np.array(list(lines)), bare=True, declared={"id": 0}
    )


def _fits(layout: str, lines: list[str], content: Content, expect: Expectation) -> bool:
    pattern = _LAYOUTS[layout]
    rows = list(filter(None, map(pattern.fullmatch, lines)))
    if len(rows) <= _MOST * len(lines):
        return False
    ids = {row["id"] for row in rows}
    if expect.ids is not None and 2 * expect.count_ids(list(ids)) > min(len(ids), len(expect.ids)):
        return True
    if pattern is _SCLITE and content.name.lower().endswith(".trn"):
        return True
    # Codes alone on their lines are answers.
    has_words = mostly(lambda row: row["text"], rows)
    likely = list(filter(_ID.fullmatch, ids))
    is_series = any(
        count > _MOST * len(lines) and (len(stem) > 3 or count >= _ENOUGH_IDS)
        for stem, count in Counter(re.sub(r"\d+", "0", id_) for id_ in likely).items()
    )
    sure = sum(bool(_SURELY_ID.fullmatch(id_)) for id_ in likely)
    return has_words and len(lines) > 1 and (is_series or sure > _MOST * len(lines))
