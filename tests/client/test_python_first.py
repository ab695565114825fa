import shlex
import socket
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from werkzeug import Response

import leaderboard
from leaderboard.cli import main
from leaderboard.client import remote
from leaderboard.errors import InputError, UnavailableError
from leaderboard.services.accounts.credentials import create_token
from tests.boards import score
from tests.browser import serving
from tests.services.analyses.project import GOLD, ITEMS, Project

PREDICTIONS = {f"x{n}": "a" for n in range(ITEMS)}


def test_a_boards_frame_has_a_column_for_each_param(database):
    project = Project.described(database)
    project.submit("svm", range(10), params={"c": 0.5, "rank": 8})
    project.submit("svm", range(20), params={"c": 2})
    with leaderboard.connect() as site:
        frame = site.board("lab").to_pandas(rows=["svm"])
    columns = frame[["name", "c", "rank", "accuracy"]]
    assert columns.to_numpy().tolist() == [["svm", 0.5, 1, 0.9], ["svm", 2, 2, 0.8]]
    assert frame["param rank"][0] == 8


def test_runs_are_tidied_on_a_server(database, live_url, tmp_path):
    project = Project.described(database)
    ada = project.member("ada")
    run_id = project.submit("svm", range(10), by=ada)
    server = {"LEADERBOARD_URL": live_url, "LEADERBOARD_TOKEN": create_token(database, ada)}
    runner = CliRunner(env=server | {"LEADERBOARD_HOME": str(tmp_path / "elsewhere")})
    for line, left in {
        "rename lab svm linear": {"linear": 0.9},
        "hide lab --system linear": {},
        f"hide lab --id {run_id} --undo": {"linear": 0.9},
    }.items():
        result = runner.invoke(main, ["runs", *line.split()])
        assert result.exit_code == 0, result.output
        assert project.accuracies() == left


def test_add_says_that_it_ignores_the_server(settings, live_url, tmp_path):
    (tmp_path / "gold.csv").write_text(GOLD)
    arguments = ["add", "new", "--gold", str(tmp_path / "gold.csv")]
    result = CliRunner(env={"LEADERBOARD_URL": live_url}).invoke(main, arguments)
    assert result.exit_code == 0
    assert "LEADERBOARD_URL is ignored" in result.stderr


@pytest.mark.parametrize("params", [{"lr": 3e-5, "why": "it's so"}, {"sizes": [1, 2], "n": "7"}])
def test_predictions_outlast_a_server_that_is_down(database, tmp_path, monkeypatch, params):
    Project.described(database)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(remote, "PATIENCE_SECONDS", 0.01)
    about = {"system": "svm", "seed": -1, "params": params, "tags": ["a", "b"], "commit": "abc"}
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        site = leaderboard.connect(f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with site, pytest.raises(UnavailableError, match="are saved") as error:
            site.submit("lab", PREDICTIONS, **about)

    how = str(error.value).splitlines()[-1].strip()
    with leaderboard.connect() as site:
        if "sizes" in params:
            eval(how, {"leaderboard": SimpleNamespace(connect=lambda: site)})
        else:
            assert CliRunner().invoke(main, shlex.split(how)[1:]).exit_code == 0
        [run] = site.runs("lab").to_dict()["runs"]
    assert {key: run[key] for key in about} == about
    assert run["scores"]["accuracy"] == 0.5


def test_predictions_are_saved_whatever_a_proxy_calls_a_server_that_is_down(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(remote, "PATIENCE_SECONDS", 0.01)
    with (
        serving(Response("Web server is down", 521)) as url,
        leaderboard.connect(url) as site,
        pytest.raises(UnavailableError, match="are saved"),
    ):
        site.submit("lab/d1", PREDICTIONS, system="svm", commit="")
    assert list(tmp_path.glob("unsent-predictions/*/*.how-to-send"))


class Dataset(list):
    """What is used of `datasets.Dataset`, which is no dependency."""

    def __init__(self, records, **features):
        super().__init__(records)
        self.features, self.column_names = features, list(features)

    def with_format(self, _kind):
        return self

    def remove_columns(self, names):
        return [{key: each[key] for key in each if key not in names} for each in self]


def test_a_hugging_face_dataset_is_gold():
    features = {"image": SimpleNamespace(decode=True), "label": SimpleNamespace(names=["n", "y"])}
    gold = Dataset([{"image": object(), "label": n % 2} for n in range(4)], **features)
    board = leaderboard.compare(gold, {"a": [0, 1, 0, 0]}, metrics="accuracy")
    assert score(board.to_dict(), "a")["value"] == 0.75
    with pytest.raises(InputError, match="hidden label"):
        leaderboard.compare(Dataset([{"label": -1}], **features), {"a": [0]})

    tags = SimpleNamespace(feature=SimpleNamespace(names=["O", "B-PER"]))
    gold = Dataset([{"tokens": ["Al", "met", "Bo"], "ner_tags": [1, 0, 1]}], ner_tags=tags)
    board = leaderboard.compare(gold, {"a": [["B-PER", "O", "O"]]}, task="spans")
    assert score(board.to_dict(), "a")["value"] == pytest.approx(2 / 3)
