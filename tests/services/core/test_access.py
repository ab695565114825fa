import pytest

from leaderboard.errors import ForbiddenError, InputError, NotFoundError, UnauthenticatedError
from leaderboard.services.accounts.users import create_user
from leaderboard.services.analyses.history import read_progress
from leaderboard.services.analyses.pair import PairParameters, read_pair
from leaderboard.services.analyses.reports import read_report
from leaderboard.services.benchmarks.summary import describe_data, list_benchmarks
from leaderboard.services.boards.queries import read_significance
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN, SealedError
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.queries import (
    download_submission,
    get_submission,
    list_submissions,
)
from tests.services.factories import (
    GOLD_WITH_PARTS,
    TASK,
    add,
    answers,
    baseline,
    board,
    join,
    phase,
    release,
    scores,
    submit,
)

SVM = baseline(predictions='{ test = "svm.csv" }')


def test_no_feedback_until_release(database):
    add(database, SVM + phase(feedback="none"), svm=answers(21))
    ada = join(database, "ada")
    mine = submit(database, 30, viewer=ada)
    assert (mine["status"], mine["sealed"], mine["scores"], mine["row"]) == (
        "scored",
        True,
        None,
        None,
    )
    assert [s["system"] for s in list_submissions(database, ada, TASK).submissions] == ["bert"]
    assert list_submissions(database, ANONYMOUS, TASK).total == 0
    for read in (
        lambda: board(database, ada),
        lambda: read_report(database, ada, TASK, mine["row_id"]),
        lambda: read_pair(database, ada, TASK, PairParameters.parse(mine["row_id"], -2)),
        lambda: read_significance(database, ada, TASK),
        lambda: read_progress(database, ada, TASK),
    ):
        with pytest.raises(SealedError, match="release the phase final"):
            read()
    release(database)
    assert scores(database, ANONYMOUS) == [("bert", 0.75)]


def test_under_a_seal_nothing_tells_which_system_is_best(database):
    add(database, phase(counts="best"))
    seen = []
    for name, rights in [("ada", (30, 10)), ("bob", (10, 30))]:
        viewer = join(database, name)
        for system, right in zip("ab", rights, strict=True):
            submit(database, right, system, viewer)
        own = ("id", "row_id", "received", "team", "user")
        listed = list_submissions(database, viewer, TASK).submissions
        answered = [get_submission(database, viewer, each["id"]) for each in listed]
        seen.append([{k: v for k, v in s.items() if k not in own} for s in listed + answered])
    assert seen[0] == seen[1]


def test_own_feedback_shows_no_rank_and_no_other_team(database):
    add(database, SVM + phase(feedback="own"), svm=answers(21))
    ada, bob = join(database, "ada"), join(database, "bob")
    mine = submit(database, 30, viewer=ada)
    assert (mine["scores"], mine["row"]["rank"], mine["row"]["rank_range"]) == (
        {"accuracy": 0.75},
        None,
        None,
    )
    alone = read_report(database, ada, TASK, mine["row_id"])
    theirs = submit(database, 39, "rival", bob)
    assert read_report(database, ada, TASK, mine["row_id"]) == alone
    with pytest.raises(SealedError):
        board(database, ada)
    for read in (
        lambda: read_report(database, ada, TASK, theirs["row_id"]),
        lambda: read_pair(
            database, ada, TASK, PairParameters.parse(mine["row_id"], theirs["row_id"])
        ),
        lambda: read_report(database, ada, TASK, -99),
        lambda: get_submission(database, ada, theirs["id"]),
    ):
        with pytest.raises(NotFoundError):
            read()


def test_own_feedback_gives_outsiders_nothing(database):
    add(database, SVM + phase(feedback="own"), svm=answers(21))
    for viewer in (ANONYMOUS, create_user(database, "eve")):
        with pytest.raises(SealedError):
            read_report(database, viewer, TASK, -2)


def test_systems_that_do_not_count_are_their_teams_business(database):
    add(database, phase(feedback="board"))
    ada, bob = join(database, "ada"), join(database, "bob")
    first, last = submit(database, 30, "a", ada), submit(database, 20, "b", ada)
    assert [s["system"] for s in list_submissions(database, bob, TASK).submissions] == ["b"]
    assert not read_report(database, ada, TASK, first["row_id"]).counts
    with pytest.raises(NotFoundError):
        read_report(database, bob, TASK, first["row_id"])
    with pytest.raises(ForbiddenError):
        download_submission(database, bob, last["id"])
    assert download_submission(database, ada, last["id"]).data == answers(20)


def test_a_sealed_phase_seals_the_later_ones_on_its_split(database):
    add(
        database,
        phase("practice", -5, -4, feedback="board")
        + phase("final", -3, -2)
        + phase("late", -1, 1, feedback="board"),
    )
    late = submit(database, 30, viewer=(ada := join(database, "ada")))
    assert (late["phase"], late["scores"]) == ("late", None)
    assert board(database, ada)["phase"] == "practice"
    release(database, "late")
    with pytest.raises(SealedError, match="release the phase final"):
        board(database, ada, phase="late")
    release(database, "final")
    assert (board(database, ada)["phase"], scores(database, ada, phase="final")) == ("late", [])


def test_baselines_are_sealed_before_a_phase_and_without_one(database):
    more = 'dev = { gold = "gold.csv", gold_access = "everyone" }\nspare = { gold = "gold.csv" }\n'
    add(database, more + phase(opens=1, closes=2, feedback="board"))
    assert board(database, ANONYMOUS, split="dev")["rows"]
    for split, words in [("test", "opens at"), ("spare", "Only organisers")]:
        with pytest.raises(SealedError, match=words):
            board(database, ANONYMOUS, split=split)


def test_the_private_part_waits_for_release_and_the_public_one_chooses(database):
    add(database, phase(feedback="board", counts="best"), gold=GOLD_WITH_PARTS)
    ada = join(database, "ada")
    overfit = submit(database, 22, "overfit", ada)
    submit(database, range(5, 40), "sound", ada)
    assert (overfit["scores"], scores(database, ada)) == ({"accuracy": 1.0}, [("overfit", 1.0)])
    private = Address("task", part="private")
    assert {s["scores"] for s in list_submissions(database, ada, private).submissions} == {None}
    with pytest.raises(SealedError):
        board(database, ada, part="private")
    release(database)
    assert (board(database, ada)["part"], scores(database, ada)) == ("private", [("overfit", 0.1)])


@pytest.mark.parametrize(
    ("gold_access", "seers"), [("organisers", 1), ("members", 2), ("everyone", 3)]
)
def test_what_derives_from_gold_follows_gold_access(database, gold_access, seers):
    add(database, split=f'gold_access = "{gold_access}"')
    a, b = submit(database, 30)["row_id"], submit(database, 20, "other")["row_id"]
    for position, viewer in enumerate([LOCAL_ADMIN, join(database, "ada"), ANONYMOUS]):
        data, pair = (
            describe_data(database, viewer, TASK),
            read_pair(database, viewer, TASK, PairParameters.parse(a, b)),
        )
        revealed = [
            data.splits[0].distribution,
            data.splits[0].fingerprint,
            read_report(database, viewer, TASK, a).details,
            pair["changes"],
            pair["second_opinions"],
            "It predicts" in str(board(database, viewer)),
        ]
        assert [bool(each) for each in revealed] == [position < seers] * len(revealed)
        assert data.labels == ["cat", "dog"]
        assert "gold_notices" not in str(board(database, viewer))


def test_a_members_only_benchmark(database):
    add(database, top='visibility = "members"')
    submission, eve = submit(database, 30), create_user(database, "eve")
    assert scores(database, join(database, "ada")) == [("bert", 0.75)]
    assert list_benchmarks(database, eve) == []
    with pytest.raises(UnauthenticatedError):
        board(database, ANONYMOUS)
    with pytest.raises(ForbiddenError):
        board(database, eve)
    with pytest.raises(NotFoundError):
        get_submission(database, eve, submission["id"])
    with pytest.raises(NotFoundError, match="none to choose from"):
        describe_data(database, eve, Address("tasks"))


def test_the_overall_board_is_sealed_while_any_dataset_is(database):
    rest = '[datasets.more]\nmetrics = ["accuracy"]\nsplits.test.gold = "gold.csv"\n'
    rest += (
        phase("a", feedback="board") + 'datasets = ["pets"]' + phase("b") + 'datasets = ["more"]\n'
    )
    add(database, rest + '[overall]\ndatasets = ["pets", "more"]')
    ada, bob = join(database, "ada"), join(database, "bob")
    submit(database, 30, "one", ada)
    submit(database, 20, "two", ada, address=Address("task", "more"))
    submit(database, 40, "half", bob)
    with pytest.raises(SealedError):
        board(database, ada, "overall")
    release(database, "b")
    entries = [row for row in board(database, ada, "overall")["rows"] if row["kind"] == "entry"]
    assert [
        (r["name"], r["team"], r["rank"], r["scores"]["accuracy"]["value"]) for r in entries
    ] == [
        ("one + two", "ada", 1, 0.625),
        ("half", "bob", None, None),
    ]


def test_releasing_a_later_phase_does_not_unseal_an_earlier_phases_private_part(database):
    phases = phase(opens=-4, closes=-2, feedback="board") + phase("late", feedback="board")
    add(database, phases, gold=GOLD_WITH_PARTS)
    ada = join(database, "ada")
    release(database, "late")
    again = submit(database, 25, viewer=ada)
    assert (again["part"], again["scores"]) == ("public", {"accuracy": 1})
    with pytest.raises(SealedError, match=r"release the phase final\.$"):
        board(database, ada, phase="late", part="private")
    release(database)
    assert scores(database, ada, phase="late") == [("bert", 0.25)]


@pytest.mark.parametrize("file", [b"id,label\ni7,cat\n", b"label\n" + b"cat\n" * 40])
def test_a_refusal_does_not_tell_the_order_of_gold_that_is_sorted_by_label(database, file):
    refusals = []
    for items in (range(40), [*range(1, 40, 2), *range(0, 40, 2)]):
        add(database, gold=answers(40, items))
        with pytest.raises(InputError, match="'i0'") as refusal:
            submit(database, file)
        refusals.append(str(refusal.value))
    assert refusals[0] == refusals[1]


def test_offering_hidden_gold_for_download_draws_a_notice(database):
    download = '[[downloads]]\nfile = "gold.csv"'
    assert any("hidden gold of pets/test" in each for each in add(database, download).notices)
    opened = add(database, download, split='gold_access = "members"')
    assert opened.changes and not opened.notices
