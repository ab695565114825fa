"""A refused file, held for a while so that its sender can choose a column and try again."""

from datetime import timedelta

from leaderboard.errors import InputError
from leaderboard.formats.sources import File
from leaderboard.services.core import sent_forms
from leaderboard.services.core.access import Viewer
from leaderboard.services.core.cache import digest
from leaderboard.storage.blobs import blob_key, check_storable
from leaderboard.storage.database import Database

_LIFETIME = timedelta(hours=1)


def hold_file(database: Database, viewer: Viewer, file: File) -> str:
    """Returns its ticket. A user has one such file at a time, so refusals cannot fill the disk."""
    check_storable(file.data, file.name)
    ticket = digest(file.name, blob_key(file.data))
    key, owner = _key(viewer, ticket), _key(viewer, "")
    sent_forms.claim_form(database, key, owner)
    sent_forms.keep_answer(
        database, key, b"%b\0%b" % (file.name.encode(), file.data), _LIFETIME, owner
    )
    return ticket


def held_file(database: Database, viewer: Viewer, ticket: str) -> File:
    held = sent_forms.find_form(database, _key(viewer, ticket))
    if held is None or held.answer is None:
        raise InputError("The file was held for an hour, or until your next one. Choose it again.")
    name, _, data = held.answer.partition(b"\0")
    return File(name.decode(), data)


def _key(viewer: Viewer, ticket: str) -> str:
    return digest("held file", viewer.user_id, ticket)
