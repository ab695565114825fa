import zlib

import pytest
from click.testing import CliRunner
from sqlalchemy import select, update

from leaderboard.cli import main
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.storage.models.site import Blob
from leaderboard.storage.models.submissions import StoredResult, StoredRow, Submission
from tests.jobs.contest import Contest, predictions


@pytest.fixture
def sha256(database, tmp_path):
    """The file of the one scored submission, on a site that `verify` has just passed."""
    Contest(database, tmp_path).admit(1)
    complete_jobs(database)
    assert CliRunner().invoke(main, ["verify"]).exit_code == 0
    with database.read() as session:
        return session.scalars(select(Submission.blob)).one()


def faults_after(database, change):
    with database.write() as session:
        session.execute(change)
    result = CliRunner().invoke(main, ["verify"])
    assert result.exit_code == 1
    assert "Faults found" in result.stderr
    return result.stdout


@pytest.mark.parametrize("data", [b"rot", zlib.compress(predictions(2))], ids=["rotten", "swapped"])
def test_a_file_that_is_not_what_was_uploaded_is_found(data, sha256, database):
    faults = faults_after(database, update(Blob).filter_by(sha256=sha256).values(data=data))
    assert f"The stored file {sha256[:12]} is missing or damaged" in faults


def test_a_changed_score_is_found(sha256, database):
    faults = faults_after(database, update(StoredResult).values(scores={"macro_f1": 0.99}))
    assert "cup/words, test: submission 1 has other stored scores" in faults


def test_a_changed_verdict_is_found_before_it_reaches_a_board(sha256, database):
    with database.read() as session:
        row = session.scalars(select(StoredRow.row)).one()
    row["comparisons"][0]["verdict"] = "identical"
    faults = faults_after(database, update(StoredRow).values(row=row))
    assert "cup/words, test: the stored tests of system-1" in faults
