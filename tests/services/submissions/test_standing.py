"""Which file stands for a team: what the board uses is what the team is told."""

import pytest

from leaderboard.errors import ForbiddenError, InputError
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.submissions import edit
from leaderboard.services.submissions.admission import admit_submission
from leaderboard.services.submissions.queries import get_submission, list_submissions
from leaderboard.services.submissions.schema import write_standing
from tests.services.factories import (
    TASK,
    add,
    board,
    hours,
    join,
    phase,
    release,
    row_named,
    scores,
    set_phase,
    submit,
    upload,
)


def listed(database, viewer, key="stands"):
    """Oldest first."""
    return [each[key] for each in list_submissions(database, viewer, TASK).submissions][::-1]


@pytest.mark.parametrize("second", ["a", "b"])
def test_a_retry_makes_its_file_the_last_at_no_cost(database, second):
    add(database, phase(counts="last", quota="{ total = 2 }"))
    ada = join(database, "ada")
    first = submit(database, 30, "a", ada)
    submit(database, 20, second, ada)
    assert listed(database, ada) == [False, True]
    again = submit(database, 30, "a", ada)
    assert (again["id"], again["retry"], again["stands"]) == (first["id"], True, True)
    assert (scores(database), listed(database, ada)) == ([("a", 0.75)], [True, False])
    assert again["received"] == first["received"]


@pytest.mark.parametrize("by_organiser", [False, True])
def test_after_the_deadline_a_retry_changes_nothing(database, by_organiser):
    add(database, phase(opens=-5, closes=-1, counts="last"))
    ada = join(database, "ada")
    submit(database, 30, "a", ada, hours(-3))
    last = submit(database, 20, "b", ada, hours(-2))
    sender = {"team": "ada", "phase": "final"} if by_organiser else {"viewer": ada}
    again = submit(database, 30, "a", **sender)
    assert (again["retry"], scores(database)) == (True, [("b", 0.5)])
    assert write_standing(again) == (
        f"Instead of this file, submission {last['id']} (b, run.csv) stands for ada."
    )


def test_selecting_a_superseded_file_makes_that_file_stand(database):
    add(database, phase(counts="selected"))
    ada = join(database, "ada")
    old = submit(database, 30, "a", ada)
    submit(database, 20, "a", ada)
    submit(database, 10, "b", ada)
    edit.select_submission(database, ada, old["id"])
    assert scores(database) == [("a", 0.75)]
    assert listed(database, ada) == listed(database, ada, "selected") == [True, False, False]


def test_a_withdrawn_system_is_no_longer_selected(database):
    add(database, phase(counts="selected"))
    ada = join(database, "ada")
    first = submit(database, 30, "a", ada)
    edit.select_submission(database, ada, first["id"])
    edit.withdraw_submission(database, ada, first["id"])
    assert write_standing(get_submission(database, ada, first["id"])).startswith("No file stands")
    submit(database, 20, "a", ada)
    submit(database, 10, "b", ada)
    assert (scores(database), listed(database, ada, "selected")) == ([("b", 0.25)], [False] * 3)


def test_which_is_best_is_told_only_where_that_reveals_nothing(database):
    add(database, phase(counts="best", feedback="none"))
    ada = join(database, "ada")
    submit(database, 10, "a", ada)
    assert submit(database, 30, "a", ada)["stands"]
    other = submit(database, 20, "b", ada)
    assert (other["standing"], listed(database, ada)) == (None, [False, None, None])
    assert "sealed" in write_standing(other)
    assert listed(database, LOCAL_ADMIN) == [False, True, False]
    release(database)
    assert listed(database, ada) == [False, True, False]


def test_a_file_that_waits_is_not_said_to_stand(database):
    add(database, phase(counts="last"))
    ada = join(database, "ada")
    submit(database, 30, "a", ada)
    waiting = get_submission(database, ada, admit_submission(database, ada, TASK, upload(20)).id)
    assert waiting["stands"] is None
    assert write_standing(waiting).startswith("Until this file is scored, submission 1 (a,")


def test_notes_come_with_a_retry_and_can_be_edited_after_the_deadline(database):
    add(database, phase(opens=-2, feedback="board"))
    ada, bob, link = join(database, "ada"), join(database, "bob"), "https://example.org/paper"
    submit(database, 30, viewer=ada, note="first")
    again = submit(database, 30, viewer=ada, link=link)
    assert (again["note"], again["link"]) == ("first", link)
    set_phase(database, closes_at=hours(-1))
    edit.annotate_submission(database, ada, again["id"], "second", None)
    assert (listed(database, bob, "note"), listed(database, bob, "link")) == (["second"], [link])
    edit.annotate_submission(database, ada, again["id"], None, "")
    assert listed(database, bob, "link") == [None]
    with pytest.raises(InputError, match="no web address"):
        edit.annotate_submission(database, ada, again["id"], None, "javascript:alert(1)")
    with pytest.raises(ForbiddenError):
        edit.annotate_submission(database, bob, again["id"], "mine", None)


def test_showing_one_run_of_a_hidden_system_shows_that_run_alone(database):
    add(database)
    first, *_ = [submit(database, 20 + seed, seed=seed) for seed in range(3)]
    edit.hide_system(database, LOCAL_ADMIN, TASK, "bert")
    edit.hide_runs(database, LOCAL_ADMIN, TASK, [first["id"]], hidden=False)
    assert scores(database) == [("bert", 0.5)]
    edit.hide_system(database, LOCAL_ADMIN, TASK, "bert", hidden=False)
    assert row_named(board(database), "bert")["runs"] == 3


def test_a_first_file_that_waits_is_not_told_that_none_stands(database):
    add(database, phase())
    ada = join(database, "ada")
    admit_submission(database, ada, TASK, upload(30))
    [waiting] = list_submissions(database, ada, TASK).submissions
    submission = get_submission(database, ada, waiting["id"])
    assert (submission["standing"], write_standing(submission)) == ([], "")
