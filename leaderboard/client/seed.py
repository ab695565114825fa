"""Fills a site from seed/, through the same services as `add` and `submit`."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from leaderboard.bundled import SEED
from leaderboard.client.patterns import find_files
from leaderboard.errors import NotFoundError
from leaderboard.formats.folders import read_folder
from leaderboard.formats.harnesses.folders import read_path
from leaderboard.services.accounts.resets import reset_to_random_password
from leaderboard.services.accounts.users import create_user, find_user
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.load import load_plan_file
from leaderboard.services.core.access import LOCAL_ADMIN, Viewer
from leaderboard.services.core.address import Address
from leaderboard.services.organisers.people import enrol_user
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.services.submissions.admission import admit_submission
from leaderboard.services.submissions.entries import admit_entry
from leaderboard.services.submissions.upload import Upload
from leaderboard.storage.database import Database

# Folders of seed/, each named as its benchmark, in the order of the home page.
BENCHMARKS = ("evidence", "essays", "digits", "classics", "suite", "emotions", "reviews")
ORGANISER, PARTICIPANT = "organiser", "participant"


def load_benchmark(database: Database, name: str) -> None:
    """Doing this again after an interruption makes no duplicates."""
    folder = SEED / name
    apply_plan(database, LOCAL_ADMIN, load_plan_file(folder / "benchmark.toml"))
    _enrol(database, name, PARTICIPANT)
    manifest = tomllib.loads((folder / "submissions.toml").read_text(encoding="utf-8"))
    teams = dict.fromkeys(entry["team"] for entry in manifest["submissions"] if "team" in entry)
    senders = {team: _enrol(database, name, team) for team in teams}
    for entry in manifest["submissions"]:
        address, team = Address(name, entry.pop("dataset", None)), entry.pop("team", None)
        sender = senders.get(team, LOCAL_ADMIN)
        if zipped := entry.pop("zip", None):
            admit_entry(database, sender, address, Upload(read_folder(folder / zipped), **entry))
            continue
        for upload in _uploads(folder, **entry):
            admit_submission(database, sender, address, upload)
    complete_jobs(database)


def renew_passwords(database: Database) -> dict[str, str]:
    """By account. Only hashes are stored, so passwords that can be shown must be new ones."""
    _account(database, ORGANISER, is_admin=True)
    _account(database, PARTICIPANT)
    return {
        name: reset_to_random_password(database, LOCAL_ADMIN, name)
        for name in (ORGANISER, PARTICIPANT)
    }


def _uploads(folder: Path, files: str, **given: Any) -> Iterator[Upload]:
    found, _ = find_files([files], folder)
    for each in found:
        yield Upload(read_path(each.path), **each.keywords({"params": {}, **given}))


def _enrol(database: Database, benchmark: str, name: str) -> Viewer:
    """As a team of one."""
    viewer = _account(database, name)
    enrol_user(database, LOCAL_ADMIN, benchmark, name)
    return viewer


def _account(database: Database, name: str, is_admin: bool = False) -> Viewer:
    """A new one has no password, so nobody can log in to it."""
    try:
        return find_user(database, name)
    except NotFoundError:
        return create_user(database, name, is_admin=is_admin)
