from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest

from leaderboard.errors import ForbiddenError, InputError, QuotaError, UnauthenticatedError
from leaderboard.services.accounts.users import create_user
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN, role_in
from leaderboard.services.core.phases import parse_time
from leaderboard.services.queue.jobs import claim_job, fail_job
from leaderboard.services.submissions.admission import admit_submission, check_submission
from leaderboard.services.submissions.edit import select_submission, withdraw_submission
from leaderboard.services.submissions.eligibility import list_allowances
from leaderboard.services.submissions.queries import get_submission, list_submissions
from leaderboard.services.submissions.upload import parse_params
from leaderboard.storage.models.benchmarks import Extension
from leaderboard.storage.models.site import Job
from leaderboard.storage.models.submissions import Submission, System
from tests.services.factories import (
    TASK,
    add,
    answers,
    board,
    count,
    hours,
    join,
    phase,
    row_named,
    scores,
    set_phase,
    submit,
    upload,
)


def all_at_once(action, times):
    barrier = Barrier(times)

    def attempt(number):
        barrier.wait()
        try:
            return action(number)
        except QuotaError:
            return None

    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(attempt, range(times)))


def test_fifty_simultaneous_uploads_against_a_quota_of_three(database):
    add(database, phase(quota="{ total = 3 }"))
    team = [join(database, name, "Owls") for name in ("ada", "bob")]
    receipts = all_at_once(
        lambda n: admit_submission(database, team[n % 2], TASK, upload(30, f"s{n}")), 50
    )
    assert sum(receipt is not None for receipt in receipts) == 3
    assert [count(database, model) for model in (Submission, System, Job)] == [3, 3, 3]


def test_simultaneous_retries_make_one_submission(database):
    add(database)
    receipts = all_at_once(lambda _: admit_submission(database, LOCAL_ADMIN, TASK, upload(30)), 8)
    assert len({receipt.id for receipt in receipts}) == count(database, Job) == 1
    assert sum(not receipt.retry for receipt in receipts) == 1


def test_what_costs_quota_and_what_does_not(database):
    add(database, phase(quota="{ total = 2 }"))
    ada = join(database, "ada")

    def left():
        [allowance] = list_allowances(database, ada, "task")
        return allowance.total_left

    with pytest.raises(InputError, match=r"run\.csv"):
        submit(database, answers(5, range(5)), viewer=ada)
    assert check_submission(database, ada, TASK, upload(30))["phase"] == "final"
    assert (left(), count(database, System)) == (2, 0)

    failed = admit_submission(database, ada, TASK, upload(30))
    assert left() == 1
    fail_job(database, claim_job(database), "The machine caught fire.")
    assert (left(), get_submission(database, ada, failed.id)["error"]) == (
        2,
        "The machine caught fire.",
    )

    first = submit(database, 30, viewer=ada)
    assert first["id"] != failed.id
    withdraw_submission(database, ada, first["id"])
    second = submit(database, 31, viewer=ada)
    assert left() == 0
    assert submit(database, 31, viewer=ada)["id"] == second["id"]
    assert check_submission(database, ada, TASK, upload(32))["status"] == "valid"
    with pytest.raises(QuotaError, match="whole quota"):
        submit(database, 32, viewer=ada)
    assert submit(database, 32, viewer=join(database, "bob"))["status"] == "scored"


def test_a_daily_quota_resets_at_midnight_in_the_phases_zone(database):
    add(database, phase(opens="2020-01-01 00:00 AoE", closes=None, quota="{ daily = 1 }"))
    ada = join(database, "ada")
    submit(database, 30, viewer=ada, at=parse_time("2020-01-05 23:00 UTC"))
    with pytest.raises(QuotaError, match="resets at 2020-01-06 00:00 AoE"):
        submit(database, 31, viewer=ada, at=parse_time("2020-01-06 11:59 UTC"))
    assert (
        submit(database, 31, viewer=ada, at=parse_time("2020-01-06 12:00 UTC"))["status"]
        == "scored"
    )


def test_the_time_of_receipt_decides(database):
    add(database, phase(opens="2020-01-01 00:00 UTC", closes="2020-02-01 00:00 UTC"))
    ada, deadline = join(database, "ada"), parse_time("2020-02-01 00:00 UTC")
    with pytest.raises(ForbiddenError, match="opens at 2020-01-01 00:00 UTC"):
        submit(database, 30, viewer=ada, at=deadline - timedelta(days=99))
    in_time = submit(database, 30, viewer=ada, at=deadline - timedelta(microseconds=1))
    with pytest.raises(ForbiddenError, match="closed at 2020-02-01 00:00 UTC"):
        submit(database, 31, viewer=ada, at=deadline)
    assert submit(database, 30, viewer=ada)["id"] == in_time["id"]  # Its answer was lost.
    # Stored later, but received earlier.
    submit(database, 20, viewer=ada, at=deadline - timedelta(days=1))
    assert scores(database) == [("bert", 0.75)]
    with pytest.raises(ForbiddenError, match="has closed"):
        withdraw_submission(database, ada, in_time["id"])


def test_an_extension_is_one_teams_and_comes_before_the_next_phase(database):
    add(database, phase(opens=-3, closes=-2, quota="{ total = 0 }") + phase("late", -1, None))
    ada, bob = join(database, "ada"), join(database, "bob")
    phase_id = set_phase(database)
    with database.write() as session:
        team_id = role_in(session, ada, 1).team_id
        session.add(
            Extension(phase_id=phase_id, team_id=team_id, closes_at=hours(1), extra_quota=1)
        )
    assert submit(database, 30, viewer=ada)["phase"] == "final"
    assert submit(database, 40, "late", viewer=bob)["phase"] == "late"
    with pytest.raises(QuotaError):
        submit(database, 31, viewer=ada)
    assert scores(database, phase="final") == [("bert", 0.75)]
    assert scores(database) == [("late", 1.0)]


def test_who_may_submit(database):
    add(database, 'dev = { gold = "gold.csv" }' + phase())
    ada = join(database, "ada")
    join(database, "bob", "Owls")
    with pytest.raises(UnauthenticatedError):
        submit(database, 30, viewer=ANONYMOUS)
    with pytest.raises(ForbiddenError, match="not a member"):
        submit(database, 30, viewer=create_user(database, "eve"))
    for keys in ({"split": "dev"}, {"team": "Owls"}, {"kind": "standard"}):
        with pytest.raises(ForbiddenError, match=r"[Oo]nly (an )?organiser"):
            submit(database, 30, viewer=ada, **keys)
        assert submit(database, 30, str(keys), **keys)["status"] == "scored"


def test_a_baseline_is_no_way_round_the_quota(database):
    add(database, phase(quota="{ total = 1 }"))
    ada = join(database, "ada")
    submit(database, 30, viewer=ada)
    submit(database, 30, team="ada", kind="standard")
    assert row_named(board(database), "bert")["kind"] == "standard"
    for kind in (None, "entry"):
        with pytest.raises(ForbiddenError):
            submit(database, 31, viewer=ada, kind=kind)


def test_an_organiser_must_name_a_closed_phase(database):
    add(database, phase(opens=-2, closes=-1))
    join(database, "ada")
    with pytest.raises(ForbiddenError, match="--phase"):
        submit(database, 30, team="ada")
    assert submit(database, 30, team="ada", phase="final")["team"] == "ada"


def test_a_newer_file_supersedes_and_withdrawing_it_restores_the_older(database):
    add(database)
    old, new = submit(database, 30), submit(database, 20)
    assert scores(database) == [("bert", 0.5)]
    listed = list_submissions(database, LOCAL_ADMIN, TASK).submissions
    assert [(s["superseded"], s["scores"]["accuracy"]) for s in listed] == [
        (False, 0.5),
        (True, 0.75),
    ]
    withdraw_submission(database, LOCAL_ADMIN, new["id"])
    assert scores(database) == [("bert", 0.75)]
    assert submit(database, 30)["id"] == old["id"]
    submit(database, 20)
    # Only the latest file makes a retry.
    assert not submit(database, 30)["retry"]


def test_seeds_are_averaged_and_params_are_not(database):
    add(database)
    submit(database, 30, seed=1, params={"lr": 3e-5, "epochs": 2.0})
    submit(database, 20, seed=2, params=parse_params(["epochs=2", "lr=0.00003"]), tags=("big",))
    submit(database, 10, seed=1, params={"lr": 1})
    curve = submit(database, 40, params={"size": 100}, curve="size")
    assert scores(database) == [("bert", 0.625), ("bert", 0.25)]
    assert (curve["scores"], curve["row"]) == ({"accuracy": 1.0}, None)
    assert next(r["tags"] for r in board(database)["rows"] if r["runs"] == 2) == ["big"]


@pytest.mark.parametrize(
    ("counts", "names"),
    [("last", ["c"]), ("best", ["b"]), ("selected", ["c"]), ("all", ["b", "c", "a"])],
)
def test_which_system_counts(database, counts, names):
    add(database, phase(counts=counts))
    ada = join(database, "ada")
    # The best file is a seed of the worst system.
    for system, seed, right in [("a", 1, 40), ("a", 2, 0), ("b", 1, 30), ("c", 1, 25)]:
        submit(database, right, system, ada, seed=seed)
    assert [name for name, _ in scores(database)] == names
    assert row_named(board(database), names[0])["attempts"] == 4


def test_best_respects_the_metrics_direction(database):
    add(
        database,
        '[datasets.errors]\nmetrics = ["error_rate"]\nsplits.test.gold = "gold.csv"'
        + phase(counts="best"),
    )
    ada = join(database, "ada")
    for system, right in [("good", 30), ("bad", 10)]:
        submit(database, right, system, ada, address=TASK.parse("task/errors"))
    assert [r["name"] for r in board(database, dataset="errors")["rows"] if r["rank"]] == ["good"]


def test_selecting(database):
    add(database, phase(counts="selected", feedback="board"))
    ada = join(database, "ada")
    first = submit(database, 20, "a", ada)
    submit(database, 30, "b", ada)
    select_submission(database, ada, first["id"])
    assert scores(database) == [("a", 0.5)]
    assert get_submission(database, ada, first["id"])["selected"]
    with pytest.raises(ForbiddenError):
        withdraw_submission(database, join(database, "bob"), first["id"])
    withdraw_submission(database, ada, first["id"])
    assert scores(database) == [("b", 0.75)]


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "sota"},
        {"seed": 2**63},
        {"seed": "1"},
        {"run_seconds": float("nan")},
        {"link": "javascript:alert(1)"},
        {"note": "a\0b"},
        {"tags": (1,)},
        {"params": {"lr": float("inf")}},
        {"curve": "size"},
        {"gold_column": "label"},
        {"skip_lines": -1},
        {"fold": "1"},
        {"system": " "},
    ],
)
def test_unusable_metadata_is_refused(database, keys):
    add(database)
    with pytest.raises(InputError):
        submit(database, 30, **keys)
    assert count(database, Submission) == 0


@pytest.mark.parametrize("service", [admit_submission, check_submission])
def test_a_refusal_names_the_split_that_was_chosen(database, service):
    add(database)
    with pytest.raises(InputError, match=r"refused for task/\w+, split test\.$"):
        service(database, LOCAL_ADMIN, TASK, upload(b"id,label\nother,cat\n", split="test"))
