"""An upload's fields are declared once. Each must arrive by every way in."""

import io
import re

import numpy as np
import pytest
from click.testing import CliRunner

import leaderboard
from leaderboard.cli import main
from leaderboard.errors import InputError
from leaderboard.formats.sources import File
from leaderboard.reading.options import LAYOUT_OPTIONS
from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.submissions import admission
from leaderboard.services.submissions.upload import Upload, UploadFields
from tests.hosting import labels
from tests.outside import ROOT

FORM = "/b/cup/reviews/submit"
DATA = b"A title\n" + labels(wrong=range(13))
EVERYTHING = {
    "system": "ant",
    "split": "test",
    "phase": "evaluation",
    "fields": {"size": "1.50"},
    "seed": 0,
    "fold": "2",
    "repeat": 1,
    "params": {"size": 100},
    "curve": "size",
    "tags": ("quick",),
    "note": "A note",
    "link": "https://example.org/ant",
    "commit": "abc1234",
    "run_seconds": 1.5,
    "memory_mb": 0.0,
    "id_column": "id",
    "prediction_column": "-1",
    "sample_column": "try",
    "system_column": "model",
    "skip_lines": 1,
    "team": "Bees",
    "reason": "Sent by mail",
    "kind": "ablation",
    "ablation_of": "bee",
}
TYPED = {name: str(value) for name, value in EVERYTHING.items()} | {
    "fields": "size=1.50",
    "params": "size=100",
    "tags": "quick",
}


@pytest.fixture
def arrived(monkeypatch):
    """The fields of each upload that reaches admission."""
    uploads, find = [], admission.find_destination

    def note(access, address, upload, at):
        uploads.append(upload.model_dump(exclude={"file"}))
        return find(access, address, upload, at)

    monkeypatch.setattr(admission, "find_destination", note)
    return uploads


@pytest.fixture
def file(tmp_path):
    (tmp_path / "run.csv").write_bytes(DATA)
    return tmp_path / "run.csv"


def controls(client):
    names = set(re.findall(r'<(?:input|select|textarea)[^>]* name="(\w+)"', client.get(FORM).text))
    return names ^ {"csrf_token", "form_id", "file", "target", "split", "phase"}


def test_the_form_has_every_field_and_organisers_fields_only_for_them(cup, client_for, arrived):
    olga = client_for(cup.olga)
    assert controls(olga) == set(UploadFields.model_fields) - {"fields"}  # It asks for none.
    assert controls(olga) - controls(client_for(cup.ann)) == {
        "team",
        "reason",
        "kind",
        "ablation_of",
    }
    typed = {name: TYPED[name] for name in TYPED.keys() - {"split", "phase", "fields"}}
    typed["field.size"] = "1.50"
    file = (io.BytesIO(DATA), "run.csv")
    olga.post(FORM, data={**typed, "target": "test/evaluation", "file": file, "check": "on"})
    assert arrived == [EVERYTHING]


def test_every_field_is_a_flag(cup, file, arrived):
    singular = {"fields": "field", "params": "param", "tags": "tag"}
    flags = [f"--{singular.get(n, n).replace('_', '-')}={text}" for n, text in TYPED.items()]
    CliRunner().invoke(main, ["submit", "cup", str(file), "--check", *flags])
    assert arrived == [EVERYTHING]


@pytest.mark.parametrize("remote", [False, True])
def test_every_field_is_a_keyword(cup, live_url, file, arrived, remote):
    server = {"url": live_url, "token": create_token(cup.database, cup.olga)} if remote else {}
    # No one file can use them all: a team's entry is no baseline, and this split has no folds.
    with leaderboard.connect(**server) as site, pytest.raises(leaderboard.LeaderboardError):
        site.submit("cup", file, check=True, **EVERYTHING)
    assert arrived == [EVERYTHING]


def test_every_field_is_described(client):
    form = client.get("/api/v1/openapi.json").json["components"]["schemas"]["UploadForm"]
    described = {name for name, each in form["properties"].items() if each.get("description")}
    assert described == set(UploadFields.model_fields)
    manual = (ROOT / "docs" / "api.md").read_text(encoding="utf-8").partition("| Field |")[2]
    assert [name for name in described if f"`{name}`" not in manual] == []


def test_the_layout_is_what_a_stored_file_keeps():
    assert set(Upload(File("run.csv", b""), **EVERYTHING).layout) == {
        *LAYOUT_OPTIONS,
        "sample_column",
        "system_column",
    }


def test_values_are_taken_as_scripts_give_them():
    given = {"seed": np.int64(3), "fold": 2, "tags": "one", "params": {"lr": np.float32(0.5)}}
    upload = Upload(File("run.csv", b""), "ant", note=None, **given)
    assert (upload.seed, upload.fold, upload.tags, upload.params) == (3, "2", ("one",), {"lr": 0.5})


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"sed": 1}, "cannot set 'sed'. Did you mean 'seed'"),
        ({"seed": True}, "seed must be a whole number, not True"),
        ({"memory_mb": -1}, "memory_mb must be greater than or equal to 0, not -1"),
        ({"run_seconds": float("inf")}, "run_seconds must be"),
        ({"note": "\ud800"}, "note holds a character that is not text"),
        ({"kind": "ablaton"}, "Did you mean 'ablation'"),
    ],
)
def test_a_refusal_names_the_field(fields, message):
    with pytest.raises(InputError, match=message):
        Upload(File("run.csv", b""), "ant", **fields)


@pytest.mark.parametrize("name", ["system", "team", "ablation_of"])
def test_an_over_long_name_is_told_the_limit_on_names(name):
    with pytest.raises(InputError, match=r"name has 5000 characters\. Use 64 at most"):
        Upload(File("run.csv", b""), **{"system": "bert", name: "x" * 5000})
