"""Files as people really send them, each with its right result."""

import base64
import json

import pytest

import leaderboard
from tests.outside import ROOT
from tests.tasks.tables import refusal, scores

CASES = [
    case
    for name in ("messy-files.json", "misread-files.json")
    for case in json.loads((ROOT / "tests" / "data" / name).read_text(encoding="utf-8"))
]


def write(file, folder):
    path = folder / file["name"]
    path.write_bytes(file["text"].encode() if "text" in file else base64.b64decode(file["base64"]))
    return path


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_messy_file(case, tmp_path):
    files = write(case["gold"], tmp_path), {"system": write(case["predictions"], tmp_path)}
    expect = case["expect"]
    if "error_mentions" in expect:
        message = refusal(leaderboard.compare, *files, task=case["task"])
        assert all(mention in message for mention in expect["error_mentions"]), message
        return
    try:
        board = leaderboard.compare(*files, task=case["task"], metrics=[expect["metric"]])
    except leaderboard.InputError:
        if expect.get("or_refusal"):
            return
        raise
    assert scores(board, "system") == pytest.approx({expect["metric"]: expect["value"]}, abs=1e-9)
