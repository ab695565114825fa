import pytest

from leaderboard.errors import InputError
from leaderboard.reports.board_view import BoardView, Choices
from tests.reports.boards import make_board, small_board


def names(board, **choices):
    return [row["name"] for row in BoardView(board, Choices(**choices)).rows]


def test_sorting_follows_the_direction_of_the_metric_and_puts_the_unknown_last():
    board = small_board(metrics=("accuracy", "loss"))
    board["definitions"]["loss"]["higher_is_better"] = False
    board["rows"][-1]["scores"]["loss"] = {"value": None, "low": None, "high": None}
    assert names(board, sort="loss") == ["rules", "svm", "lstm", "bert", "coin"]
    assert names(board) == ["bert", "lstm", "svm", "rules", "coin"]


def test_an_unknown_metric_is_refused_with_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'accuracy'"):
        names(small_board(), sort="acuracy")


def test_search_and_filters():
    board = small_board()
    board["rows"][1].update(team="Straße 1", tags=["small"])
    assert names(board, search="STRASSE lst") == names(board, tag="small") == ["lstm"]
    assert names(board, show="baselines") == ["svm", "coin"]
    assert names(board, show="entries", search="s") == ["lstm", "rules"]


def test_pages_hold_every_row_once():
    board = make_board([(f"s{n}", 1 - n / 200) for n in range(120)])
    pages = [names(board, page=number) for number in (1, 2, 3)]
    assert [name for page in pages for name in page] == names(board)
    assert names(board, page=99) == pages[-1]
