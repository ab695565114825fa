"""Checks and refused files have a rate limit, which every surface reports."""

import io
from datetime import timedelta

import pytest
from click.testing import CliRunner
from sqlalchemy import update

import leaderboard
from leaderboard.cli import main
from leaderboard.errors import InputError, QuotaError
from leaderboard.services.accounts.credentials import create_token
from leaderboard.services.submissions import rates
from leaderboard.services.submissions.admission import check_submission
from leaderboard.services.submissions.entries import admit_entry, check_entry
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now
from leaderboard.storage.models.people import Attempt
from leaderboard.tasks.base import Task
from tests.outside import ROOT
from tests.services.factories import TASK, add, answers, join, submit, upload
from tests.services.submissions.test_entries import FAMILY, zipped

BAD = b"id,label\ni0,cat\n"
SAID = "Too many checks: an account may have 2 in 15 minutes. Try again in"


def test_the_manual_states_the_limit():
    page = (ROOT / "docs" / "accounts.md").read_text("utf-8")
    assert f"| {rates.MOST} of each in {rates.MINUTES} minutes" in page


@pytest.fixture
def ada(database, monkeypatch):
    monkeypatch.setattr(rates, "MOST", 2)
    add(database, FAMILY)
    return join(database, "ada")


def check(database, viewer):
    return check_submission(database, viewer, TASK, upload(30))


def test_checks_are_limited_by_account_and_never_stop_a_submission(database, settings, ada):
    with Database.open(settings) as of_another_process:
        check(database, ada)
        check(of_another_process, ada)
    with pytest.raises(QuotaError, match=SAID):
        check(database, ada)
    assert submit(database, 30, viewer=ada)["status"] == "scored"
    check(database, join(database, "bob"))
    organiser = join(database, "eve", organiser=True)
    for _ in range(3):
        check(database, organiser)
    with database.write() as session:
        session.execute(update(Attempt).values(expires_at=now() - timedelta(seconds=1)))
    check(database, ada)


def test_only_refused_files_count_and_the_next_is_not_read(database, ada, monkeypatch):
    for right in range(3):
        submit(database, right, viewer=ada)
    with pytest.raises(InputError):
        submit(database, BAD, viewer=ada)
    with pytest.raises(InputError):
        admit_entry(database, ada, TASK, Upload(zipped(eng=BAD, deu=BAD, amh=BAD), "bert"))
    monkeypatch.delattr(Task, "read")
    with pytest.raises(QuotaError, match="Too many refused files"):
        submit(database, BAD, viewer=ada)
    with pytest.raises(QuotaError, match="Too many refused files"):
        admit_entry(database, ada, TASK, Upload(zipped(eng=BAD), "bert"))


def test_a_zip_is_one_check(database, ada):
    entry = Upload(zipped(eng=1, deu=2, amh=3), "bert")
    for _ in range(2):
        assert len(check_entry(database, ada, TASK, entry)["submissions"]) == 3
    with pytest.raises(QuotaError, match=SAID):
        check_entry(database, ada, TASK, entry)


@pytest.mark.slow
def test_every_surface_says_how_long_to_wait(
    database, ada, api_for, client_for, live_url, tmp_path
):
    check(database, ada)
    check(database, ada)
    for client, path, more in [
        (api_for(ada), "/api/v1/benchmarks/task/datasets/pets/check", {}),
        (client_for(ada), "/b/task/pets/submit", {"check": "1"}),
    ]:
        form = {"system": "bert", "file": (io.BytesIO(answers(30)), "run.csv"), **more}
        answer = client.post(path, data=form)
        assert answer.status_code == 429
        assert 0 < int(answer.headers["Retry-After"]) <= 15 * 60
        assert SAID in answer.text
    token, file = create_token(database, ada), tmp_path / "run.csv"
    file.write_bytes(answers(30))
    with leaderboard.connect(live_url, token=token) as site, pytest.raises(QuotaError) as raised:
        site.submit("task", file, check=True)
    assert SAID in str(raised.value)
    environment = {"LEADERBOARD_URL": live_url, "LEADERBOARD_TOKEN": token}
    ran = CliRunner().invoke(main, ["submit", "task", str(file), "--check"], env=environment)
    assert ran.exit_code != 0
    assert SAID in ran.output
