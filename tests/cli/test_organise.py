import json
import shlex
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from leaderboard.services.core.access import ANONYMOUS
from tests.hosting import cup_files, labels


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "My Task").mkdir()
    monkeypatch.chdir(tmp_path / "My Task")


def run(command, status=0):
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_the_starter_works_as_init_says(settings):
    _, *commands, serve = run("init").stdout.replace("\\", "/").splitlines()
    assert (len(commands), serve) == (2, "  leaderboard serve")
    for command in commands:
        run(command.removeprefix("  leaderboard "))
    board = json.loads(run("show my-task --format json").stdout)
    assert {"Word list", "sample-submission"} <= {row["name"] for row in board["rows"]}


def test_init_overwrites_nothing():
    Path("terms.md").write_text("Mine")
    assert "terms.md exists" in run("init", status=1).stderr
    assert [path.read_text() for path in Path().iterdir()] == ["Mine"]


def test_every_action_reaches_the_log_with_its_reason(cup):
    cup.submit(cup.ann, "ant", wrong=range(4))
    Path("late.csv").write_bytes(labels(wrong=range(10, 16)))
    Path("gold.csv").write_bytes(labels(wrong=range(10, 14)))

    run("submit cup late.csv --team Bees --system bee --reason 'Sent by mail'")
    run("organise extend cup --phase evaluation --team Ants --extra-files 2 --reason Outage")
    moved = run("organise correct cup gold.csv --split test --reason Mislabelled").stdout
    assert "bee of Bees, rank 2 to 1" in moved
    run("organise add-metric cup mcc --reason Requested")
    run("organise unofficial cup --system bee --reason Late")
    run("release cup --phase evaluation --reason Finished")
    assert "/b/cup/-/frozen/final" in run("organise freeze cup final --reason Paper").stdout
    run("organise export cup cup.zip --reason Archive")

    assert cup.ranks(ANONYMOUS) == {"bee": None, "ant": 1}
    with zipfile.ZipFile("cup.zip") as archive:
        assert json.loads(archive.read("cup/frozen/final.json"))["metrics"] == ["accuracy", "mcc"]
    log = run("organise log cup").stdout.splitlines()
    assert [line.removeprefix("  Reason: ") for line in log if "Reason: " in line] == [
        "Sent by mail", "Outage", "Mislabelled", "Requested", "Late", "Finished", "Paper", "Archive"
    ]  # fmt: skip


def test_a_refused_export_leaves_no_file_and_replaces_none(cup):
    assert "Did you mean 'cup'" in run("organise export cups x.zip --reason A", status=1).stderr
    assert "Cannot write" in run("organise export cup nowhere/x.zip --reason A", status=1).stderr
    assert list(Path().iterdir()) == []
    Path("x.zip").write_text("Mine")
    run("organise export cup x.zip --reason A", status=1)
    assert Path("x.zip").read_text() == "Mine"


def test_a_correction_is_checked_first_and_unsealing_needs_its_flag(cup):
    cup.submit(cup.ann, "ant", wrong=[0])
    cup.submit(cup.bob, "bee", wrong=[1, 2])
    Path("gold.csv").write_bytes(labels(wrong=[1, 2]))
    checked = run("organise correct cup gold.csv --split test --reason Slips --check").stdout
    assert (
        "Ranks that would change:\n  reviews/test, evaluation: bee of Bees, rank 2 to 1" in checked
    )
    assert cup.ranks() == {"ant": 1, "bee": 2}

    for name, data in cup_files().items():
        Path(name).write_bytes(data.replace(b'feedback = "none"', b'feedback = "board"'))
    shown = "all scores on reviews/test in the phase evaluation, to everyone"
    assert shown in run("add benchmark.toml --check").stdout
    assert shown in run("add benchmark.toml", status=1).stderr
    assert shown in run("add benchmark.toml --unseal").stdout
    assert cup.ranks(ANONYMOUS) == {"ant": 1, "bee": 2}
    opened = run("add cup --split test --gold-access members").stdout
    assert "Unsealed:\n  the gold of reviews/test" in opened
