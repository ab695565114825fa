"""An analysis is declared once, and is the same by command, page, API and Python."""

import json
import shlex
import sys
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner

import leaderboard
from leaderboard.cli import main
from leaderboard.errors import InputError, LeaderboardError, NotFoundError
from leaderboard.services import analyses
from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.accounts.users import create_user
from leaderboard.web.publish import copy_site
from tests.browser import serving
from tests.services.analyses.project import Project, dataset
from tests.web.fixtures import make_app

MODULE = '''
from typing import Annotated

from typing_extensions import TypedDict

from leaderboard.reports.table import TextTable, number_column, text_column
from leaderboard.services.analyses.base import Analysis, BoardParameters, Rows, find_rows, parameter
from leaderboard.services.boards.queries import read_board


class SeedsParameters(BoardParameters):
    """How many runs each row has."""

    rows: Rows = ()
    at_least: Annotated[int, parameter("Leave out rows with fewer.")] = 1


class Seeds(TypedDict):
    runs: dict[str, int]
    notices: list[str]


def count_seeds(database, viewer, address, asked) -> Seeds:
    board = read_board(database, viewer, address)
    rows = find_rows(board, asked.rows) or board["rows"]
    runs = {row["name"]: row["runs"] for row in rows if row["runs"] >= asked.at_least}
    return Seeds(runs=runs, notices=[] if runs else ["No row has that many."])


def seeds_table(seeds, raw):
    runs = seeds["runs"]
    return TextTable.of_columns([text_column("System", runs), number_column("Runs", runs.values())])


ANALYSIS = Analysis(
    name="seeds", title="Seeds", parameters=SeedsParameters, function=count_seeds, table=seeds_table
)
'''


@pytest.fixture
def lab(database):
    lab = Project.described(database, dataset("d1"), dataset("d2"))
    for seed in (1, 2):
        lab.submit("full", range(10 * seed), seed=seed, tags=("a,b",))
    lab.submit("1", range(2, 30), kind="ablation", params={"name": "007"})
    lab.submit("full", range(20), dataset="d2")
    lab.submit("other", range(30), dataset="d2")
    lab.submit("full", range(20), params={"size": 1}, curve="size")
    return lab


@pytest.fixture
def server_environment(database):
    token = create_token(database, create_user(database, "admin", is_admin=True))
    with serving(make_app(database)) as url:
        yield {"LEADERBOARD_URL": url, "LEADERBOARD_TOKEN": token}


@pytest.fixture
def sites(lab, server_environment):
    url, token = server_environment.values()
    with leaderboard.connect() as local, leaderboard.connect(url, token=token) as remote:
        yield local, remote


@pytest.fixture
def one_more(tmp_path, monkeypatch):
    """One module, and one line in the registry."""
    (tmp_path / "seeds.py").write_text(MODULE)
    monkeypatch.setattr(analyses, "__path__", [*analyses.__path__, str(tmp_path)])
    monkeypatch.setattr(analyses, "NAMES", [*analyses.NAMES, "seeds"])
    yield
    sys.modules.pop(f"{analyses.__name__}.seeds", None)


def run(line, environment=None):
    result = CliRunner(env=environment).invoke(main, shlex.split(line), catch_exceptions=False)
    return result.exit_code, result.stdout, result.stderr


def test_one_module_gives_a_command_a_page_a_route_and_a_call(one_more, sites, client):
    expected = {"runs": {"full": 2}, "notices": []}
    assert json.loads(run("analyse seeds lab --at-least 2 --format json")[1]) == expected
    assert "Leave out rows with fewer." in run("analyse seeds --help")[1]
    for site in sites:
        assert site.analyse("seeds", "lab", at_least=2).to_dict() == expected
        assert site.analyse("seeds", "lab", "1").to_csv() == "System,Runs\n1,1\n"
        with pytest.raises(NotFoundError, match="No row has that many"):
            site.analyse("seeds", "lab", at_least=3)

    assert ">Seeds</a>" in client.get("/b/lab/d1").text
    page = client.get("/b/lab/d1/seeds?at_least=2").text
    assert all(text in page for text in ('name="at_least"', 'name="row"', ">full</td>"))
    assert client.get("/b/lab/d1/seeds?at_least=2&format=csv").text == "System,Runs\nfull,2\n"
    mistaken = client.get("/b/lab/d1/seeds?at_least=many")
    assert (mistaken.status_code, 'value="many"' in mistaken.text) == (422, True)

    description = client.get("/api/v1/openapi.json").json
    operation = description["paths"]["/api/v1/benchmarks/{benchmark}/analyses/seeds"]["get"]
    assert {"dataset", "row", "at_least"} < {each["name"] for each in operation["parameters"]}
    assert "runs" in json.dumps(
        [v for k, v in description["components"]["schemas"].items() if "Seeds" in k]
    )


def test_commands_print_the_same_against_a_server(lab, server_environment, tmp_path):
    elsewhere = server_environment | {"LEADERBOARD_HOME": str(tmp_path / "nowhere")}
    for line in [
        "analyse pair lab full 1",
        "analyse ablation lab/d1 full --metric macro_f1 --format latex",
        "analyse slices lab --row full --format csv",
        "analyse curves lab --param size=1 --format json",
        "analyse across lab --against full",
        "runs list lab --all --format json",
        "runs list lab/d2 --system 'o*'",
    ]:
        local = run(line)
        assert (local[0], "full" in local[1] or "other" in local[1]) == (0, True), line
        assert run(line, elsewhere) == local, line


def test_names_ids_tags_and_params_keep_their_types_on_the_way(sites):
    for site in sites:
        ids = {row["name"]: row["id"] for row in site.board("lab").to_dict()["rows"]}
        assert ids["full"] == 1
        pair = site.analyse("pair", "lab", np.int64(1), "1").to_dict()
        assert (pair["full"]["name"], pair["contrasts"][0]["row"]["name"]) == ("full", "1")
        assert len(site.runs("lab", tag="a,b").to_dict()["runs"]) == 2
        assert len(site.runs("lab", params={"name": "007"}).to_dict()["runs"]) == 1
        assert site.runs("lab", params={"name": 7}).to_dict()["runs"] == []
        datasets = Counter(each["dataset"] for each in site.runs("lab").to_dict()["runs"])
        assert datasets == {"d1": 4, "d2": 2}


def test_a_result_prints_as_its_table_and_makes_a_frame(sites, monkeypatch):
    for site in sites:
        found = site.analyse("ablation", "lab", "full")
        assert run("analyse ablation lab full")[1].strip() in repr(found)
        assert "<td" in found._repr_html_()
        frame = found.to_pandas()
        assert list(frame["Accuracy"]) == pytest.approx([0.85, 0.72])
        assert frame["Difference"].isna().tolist() == [True, False]
        assert site.runs("lab/d2").to_pandas()["accuracy"].tolist() == [0.7, 0.8]
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(LeaderboardError, match="pip install pandas"):
        found.to_pandas()


def test_mistakes_are_named(sites, client):
    for site in sites:
        for arguments, options, words in [
            (("slice", "lab"), {}, "Did you mean 'slices'"),
            (("slices", "lab"), {"spilt": "test"}, "Did you mean 'split'"),
            (("slices", "lab", "full"), {"rows": ["1"]}, "given twice"),
            (("pair", "lab", "full"), {}, "baseline: Field required"),
            (("pair", "lab", "full", "1", "third"), {}, "too many"),
            (("pair", "lab", "ful", "1"), {}, "Did you mean 'full'"),
        ]:
            with pytest.raises(InputError, match=words):
                site.analyse(*arguments, **options)
    for query, words in [
        ("slices?spilt=test", "Did you mean 'split'"),
        ("slices?split=test&split=train", "2 times"),
        ("slices?dataset=d1&dataset=d2", "2 times"),
        ("slices?cls=1", "no option 'cls'"),
        ("runs?param={broken", "param"),
        ('runs?param={"a":' + "[" * 5000, "param"),
    ]:
        reply = client.get(f"/api/v1/benchmarks/lab/analyses/{query}")
        assert (reply.status_code, words in reply.json["error"]["message"]) == (422, True), query


@pytest.mark.slow
def test_a_guessed_full_system_is_said_to_be_one_also_on_a_static_site(lab):
    files = dict(copy_site(lab.database))
    [page] = [
        data
        for path, data in files.items()
        if path.endswith("ablation/split=test.html") and "/d1/" in path
    ]
    assert b"full is a guess" in page
    assert not any("/compare/" in path for path in files)
