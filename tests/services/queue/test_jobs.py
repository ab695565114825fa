import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import update

from leaderboard.errors import QuotaError
from leaderboard.services.queue.jobs import (
    claim_job,
    fail_job,
    release_job,
    report_death,
    requeue_expired,
)
from leaderboard.services.queue.runner import complete_job, complete_jobs, holding, run_job
from leaderboard.services.scoring.scorer import clear_caches
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.site import Blob, Job
from leaderboard.storage.models.submissions import StoredReading
from tests.jobs.contest import Contest
from tests.processes import wait_until


@pytest.fixture
def contest(database, tmp_path):
    return Contest(database, tmp_path)


def let_leases_end(database):
    with database.write() as session:
        session.execute(update(Job).values(leased_until=now() - timedelta(seconds=1)))


def test_workers_that_ask_together_never_get_the_same_job(contest, database):
    job_ids = [contest.admit(number).job_id for number in range(12)]
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(lambda _: claim_job(database), range(20)))
    assert sorted(claim.job_id for claim in claims if claim) == job_ids


def test_a_submission_follows_its_job_oldest_first(contest, database):
    first, second = contest.admit(1), contest.admit(2)
    claim = claim_job(database)
    assert [contest.submission(each.id)["status"] for each in (first, second)] == [
        "running",
        "queued",
    ]
    run_job(database, claim)
    assert contest.submission(first.id)["status"] == "scored"
    assert claim_job(database, first.job_id) is None


def test_only_an_expired_lease_is_taken_back(contest, database):
    receipt = contest.admit(1)
    claim_job(database)
    requeue_expired(database)
    assert contest.submission(receipt.id)["status"] == "running"
    let_leases_end(database)
    requeue_expired(database)
    assert contest.submission(receipt.id)["status"] == "queued"


def test_a_late_worker_can_change_nothing(contest, database):
    receipt = contest.admit(1)
    late = claim_job(database)
    let_leases_end(database)
    requeue_expired(database)
    current = claim_job(database)

    run_job(database, late)
    fail_job(database, late, "too late")
    report_death(database, late)
    release_job(database, late)
    assert contest.submission(receipt.id)["status"] == "running"
    assert "system-1" not in [row["name"] for row in contest.board()["rows"]]

    run_job(database, current)
    assert contest.submission(receipt.id)["status"] == "scored"


def test_a_held_lease_is_renewed(contest, settings):
    contest.admit(1)
    with Database.open(replace(settings, lease_seconds=0.2)) as database:
        claim = claim_job(database)
        first_end = contest.jobs()[0].leased_until
        with holding(database, claim):
            wait_until(lambda: contest.jobs()[0].leased_until > first_end, "a renewal")
        last_end = contest.jobs()[0].leased_until
        time.sleep(0.15)
        assert contest.jobs()[0].leased_until == last_end


def test_ctrl_c_hands_the_job_back_at_no_cost(contest, database):
    contest.admit(1)
    with pytest.raises(KeyboardInterrupt), holding(database, claim_job(database)):
        raise KeyboardInterrupt
    assert [(job.status, job.deaths) for job in contest.jobs()] == [("queued", 0)]


def test_a_job_that_outlives_its_workers_fails_and_refunds_the_quota(database, tmp_path):
    contest = Contest(database, tmp_path, quota=1)
    receipt = contest.admit(1)
    for _ in range(database.settings.job_attempts):
        with pytest.raises(QuotaError):
            contest.admit(2)
        assert claim_job(database)
        let_leases_end(database)
        requeue_expired(database)
    failed = contest.submission(receipt.id)
    assert failed["status"] == "failed"
    assert "died on each of 5 attempts" in failed["error"]
    assert contest.admit(2).status == "queued"


def test_a_local_submit_takes_over_from_a_dead_worker_and_runs_no_other_job(contest, database):
    other, own = contest.admit(1), contest.admit(2)
    claim_job(database, own.job_id)
    let_leases_end(database)
    complete_job(database, own.job_id)
    assert [contest.submission(each.id)["status"] for each in (other, own)] == ["queued", "scored"]


def test_a_damaged_file_fails_its_own_job_only(contest, database):
    with database.read() as session:
        earlier = [blob.sha256 for blob in session.query(Blob)]
    damaged = contest.admit(1)
    with database.write() as session:
        is_its_own = StoredReading.blob.not_in(earlier)
        session.execute(update(StoredReading).where(is_its_own).values(data=b"rot"))
    sound = contest.admit(2)
    # This one was read when it was admitted, so scoring it needs none of its bytes.
    with database.write() as session:
        session.execute(update(Blob).where(Blob.sha256.not_in(earlier)).values(data=b"rot"))
    clear_caches()
    complete_jobs(database)
    assert "run.csv is damaged" in contest.submission(damaged.id)["error"]
    assert contest.submission(sound.id)["status"] == "scored"
