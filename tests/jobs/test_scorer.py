"""A real child process, and jobs that go wrong in it."""

import os
import sys
import threading
from contextlib import closing, contextmanager
from dataclasses import replace

import psutil
import pytest

from leaderboard.errors import UnavailableError
from leaderboard.jobs.worker import JobProcess
from leaderboard.services.queue.jobs import claim_job
from leaderboard.storage.database import Database


@contextmanager
def scoring(contest, **settings):
    """Gives a function that runs every waiting job in a child, under these settings."""
    with (
        Database.open(replace(contest.database.settings, **settings)) as database,
        closing(JobProcess(database, threading.Event())) as scorer,
    ):

        def score_all():
            while claim := claim_job(database):
                scorer.prepare()
                scorer.run(claim)

        yield score_all


@pytest.mark.slow
def test_one_child_of_low_priority_outlives_a_failing_metric(contest, hazard):
    with scoring(contest) as score_all:
        hazard.begin("raise")
        failed = [contest.admit(1), contest.admit(2)]
        score_all()
        assert len(hazard.victims()) == 1
        assert os.name != "posix" or hazard.victim().nice() > psutil.Process().nice()
        hazard.end()
        sound = contest.admit(3)
        score_all()
    for receipt in failed:
        submission = contest.submission(receipt.id)
        assert submission["status"] == "failed"
        assert "RuntimeError" in submission["error"]
        assert "the gold label is" not in submission["error"]
    assert contest.submission(sound.id)["status"] == "scored"


@pytest.mark.slow
def test_a_job_that_takes_too_long_is_ended(contest, hazard):
    hazard.begin("hang")
    receipt = contest.admit(1)
    with scoring(contest, job_seconds=1) as score_all:
        score_all()
        assert not any(map(psutil.pid_exists, hazard.victims()))
    assert "longer than the limit of 1 s" in contest.submission(receipt.id)["error"]


@pytest.mark.slow
def test_a_job_that_takes_too_much_memory_is_ended_and_the_next_is_scored(contest, hazard):
    with scoring(contest, job_memory_mb=500) as score_all:
        hazard.begin("hoard")
        greedy = contest.admit(1)
        score_all()
        hazard.end()
        modest = contest.admit(2)
        score_all()
    assert "memory (the limit is 500 MB)" in contest.submission(greedy.id)["error"]
    assert contest.submission(modest.id)["status"] == "scored"


@pytest.mark.slow
def test_a_job_that_keeps_killing_its_worker_fails(contest, hazard):
    hazard.begin("die")
    receipt = contest.admit(1)
    with scoring(contest, job_attempts=2) as score_all:
        score_all()
    assert len(hazard.victims()) == 2
    assert "died on each of 2 attempts" in contest.submission(receipt.id)["error"]


@pytest.mark.slow
def test_jobs_wait_while_no_child_can_be_started(contest, monkeypatch, tmp_path):
    receipt = contest.admit(1)
    with monkeypatch.context() as broken:
        broken.setattr(sys, "executable", str(tmp_path / "no-python"))
        scorer = JobProcess(contest.database, threading.Event())
        with pytest.raises(UnavailableError, match="jobs wait"):
            scorer.prepare()
    with closing(scorer):
        scorer.prepare()
        scorer.run(claim_job(contest.database))
    assert contest.submission(receipt.id)["status"] == "scored"
