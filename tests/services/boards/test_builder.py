"""A stored board is the one that `compare` gives for the same files."""

from leaderboard import compare
from leaderboard.services.boards.queries import open_board
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address
from tests.services.factories import (
    GOLD,
    TASK,
    add,
    answers,
    baseline,
    board,
    join,
    phase,
    row_named,
    submit,
)

NAMESAKE = baseline("Majority class", predictions='{ test = "mine.csv" }')
MARKED = "Majority class (automatic)"


def without_ids(data):
    return [
        (
            [row[key] for key in ("name", "kind", "automatic", "rank", "scores", "gap_closed")],
            [{**each, "baseline_id": None} for each in row["comparisons"]],
        )
        for row in data["rows"]
    ]


def test_an_automatic_row_gives_way_to_a_baseline_of_its_name(database, tmp_path):
    for name, data in {"gold": GOLD, "bert": answers(33), "mine": answers(24)}.items():
        (tmp_path / name).write_bytes(data)
    direct = compare(
        tmp_path / "gold",
        {"bert": tmp_path / "bert"},
        baselines={"Majority class": tmp_path / "mine"},
        metrics="accuracy",
    )
    add(database, NAMESAKE, mine=answers(24))
    submit(database, 33)
    stored = board(database)
    assert without_ids(stored) == without_ids(direct.to_dict())
    assert not row_named(stored, "Majority class")["automatic"]
    against = {each["baseline_id"]: each for each in row_named(stored, "bert")["comparisons"]}
    assert against[row_named(stored, MARKED)["id"]]["baseline"] == MARKED
    candidate = open_board(database, LOCAL_ADMIN, TASK).candidate(row_named(stored, MARKED)["id"])
    assert candidate.name == MARKED


def test_a_teams_system_cannot_rename_an_automatic_row(database):
    add(database, phase(feedback="own"))
    submit(database, 33, "Majority class", viewer=join(database, "ada"))
    assert MARKED not in str(board(database))


def test_a_marked_row_is_still_matched_across_datasets(database):
    more = '[datasets.more]\nmetrics = ["accuracy"]\nsplits.test.gold = "gold.csv"\n'
    add(database, NAMESAKE + more + '[overall]\ndatasets = ["pets", "more"]', mine=answers(24))
    submit(database, 33, address=Address("task", "pets"))
    marked = row_named(board(database, dataset="overall"), MARKED)
    assert marked["scores"]["accuracy"]["value"] == 0.5
