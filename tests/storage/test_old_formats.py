"""A site of any released format must open whole, in place or restored into either database."""

import json
import shutil

import pytest

from leaderboard.services.accounts.credentials import authenticate_token
from leaderboard.services.accounts.logins import find_login, log_in
from leaderboard.services.maintenance.backups import restore_backup
from leaderboard.services.maintenance.verify import find_faults
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.upgrades import known_formats
from tests.storage.sample_site import DATA, PASSWORD, count_rows, ranking, read_boards


@pytest.mark.parametrize("way", ["in place", "restored"])
@pytest.mark.parametrize("number", known_formats())
def test_an_old_site_opens_whole(number, way, settings, tmp_path):
    record = json.loads((DATA / f"format-{number}.json").read_text(encoding="utf-8"))
    copy = shutil.copy(DATA / f"format-{number}.db", tmp_path / "leaderboard.db")
    if way == "restored":
        restore_backup(settings, copy)
    else:
        settings = Settings(tmp_path)

    with Database.open(settings) as database:
        assert count_rows(database).items() >= record["rows"].items()
        for name, board in read_boards(database).items():
            expected = [[*who, pytest.approx(scores)] for *who, scores in record["boards"][name]]
            assert ranking(board) == expected
        assert authenticate_token(database, record["token"]).name == "first"
        assert find_login(database, log_in(database, "first", PASSWORD, "here")).name == "first"

        complete_jobs(database)
        assert "Waiting" in [row["name"] for row in read_boards(database)["practice"]["rows"]]
        assert list(find_faults(database)) == [], "results changed, but METHOD_VERSION did not"
