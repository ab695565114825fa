"""The overall board where its datasets differ in phases or parts, and frozen copies of it."""

import pytest

from leaderboard.errors import ConflictError
from leaderboard.reports.render import render
from leaderboard.services.boards.frozen import freeze_board, read_frozen
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN, SealedError
from leaderboard.services.core.address import Address
from tests.services import factories
from tests.services.factories import (
    GOLD,
    GOLD_WITH_PARTS,
    add,
    board,
    join,
    release,
    scores,
    submit,
)

MORE = """
[datasets.more]
metrics = ["accuracy"]
splits.test.gold = "more.csv"
"""
OVERALL = '[overall]\ndatasets = ["pets", "more"]\n'


def phase_of(dataset, name, **keys):
    return factories.phase(name, **keys) + f'datasets = ["{dataset}"]\n'


def enter_both(database):
    ada = join(database, "ada")
    for dataset, right in (("pets", 24), ("pets", 25), ("more", 30)):
        submit(database, right, viewer=ada, address=Address("task", dataset))


def test_a_frozen_mean_of_private_scores_is_sealed_though_one_dataset_has_no_parts(database):
    phase = factories.phase(feedback="board")
    add(database, MORE + OVERALL + phase, gold=GOLD_WITH_PARTS, more=GOLD)
    enter_both(database)
    freeze_board(database, LOCAL_ADMIN, Address("task", "overall", part="private"), "all", "Paper")
    assert scores(database, ANONYMOUS, dataset="overall") == [("bert", (1 + 0.75) / 2)]
    with pytest.raises(SealedError):
        read_frozen(database, ANONYMOUS, "task", "all")
    release(database)
    rows = read_frozen(database, ANONYMOUS, "task", "all").board["rows"]
    [row] = [row for row in rows if row["kind"] == "entry"]
    assert (row["scores"]["accuracy"]["value"], row["attempts"]) == ((0.25 + 0.75) / 2, 3)


def test_a_released_dataset_is_not_averaged_with_the_practice_of_a_sealed_one(database):
    practice = factories.phase("practice", opens=-9, closes=-5, feedback="board")
    phases = practice + phase_of("pets", "first") + phase_of("more", "second")
    add(database, MORE + OVERALL + phases, more=GOLD)
    enter_both(database)
    freeze_board(database, LOCAL_ADMIN, Address("task", "overall"), "all", "Paper")
    assert board(database, ANONYMOUS, "overall")["phase"] == "practice"
    release(database, "first")
    with pytest.raises(SealedError, match="second"):
        board(database, ANONYMOUS, "overall")
    with pytest.raises(SealedError, match="second"):
        read_frozen(database, ANONYMOUS, "task", "all")
    release(database, "second")
    averaged = board(database, ANONYMOUS, "overall")["averaged"]
    assert [(each["dataset"], each["phase"]) for each in averaged] == [
        ("pets", "first"),
        ("more", "second"),
    ]


def test_a_frozen_board_keeps_its_address_through_changes_to_the_benchmark(database):
    add(database, MORE + OVERALL, more=GOLD)
    freeze_board(database, LOCAL_ADMIN, Address("task", "overall"), "all", "Paper")
    add(database, MORE, more=GOLD)
    with pytest.raises(ConflictError, match=r"frozen board all .* more/test"):
        add(database)
    assert read_frozen(database, ANONYMOUS, "task", "all").board["items"] == 80


def test_the_summary_does_not_count_shared_items_twice(database):
    add(database, MORE + OVERALL, more=GOLD)
    enter_both(database)
    text = " ".join(render(board(database, dataset="overall"), "table").split())
    assert "these datasets' items detect" in text
