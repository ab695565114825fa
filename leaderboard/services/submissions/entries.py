"""Admits a zip for any of a benchmark's datasets: all of its files, or none."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TypeVar

from leaderboard.errors import (
    ForbiddenError,
    InputError,
    LeaderboardError,
    NotFoundError,
    QuotaError,
)
from leaderboard.formats.limits import within
from leaderboard.formats.problems import counted, listed
from leaderboard.services.boards.store import refresh_boards
from leaderboard.services.core.access import Access, Viewer, open_benchmark
from leaderboard.services.core.address import Address
from leaderboard.services.core.systems import lock_datasets
from leaderboard.services.queue.runner import complete_job
from leaderboard.services.submissions.admission import (
    check_file,
    prepare_admission,
    store_admission,
)
from leaderboard.services.submissions.eligibility import require_membership
from leaderboard.services.submissions.queries import get_submission, list_submissions
from leaderboard.services.submissions.rates import count_check, counting_refusal
from leaderboard.services.submissions.refusals import naming_no_dataset, worded_for_sender
from leaderboard.services.submissions.room import room_of_entry
from leaderboard.services.submissions.schema import Answer, CheckData, EntryData, SubmissionData
from leaderboard.services.submissions.upload import Upload
from leaderboard.services.submissions.zips import Slot, sort_zip
from leaderboard.storage.database import Database
from leaderboard.storage.models.base import now

_Result = TypeVar("_Result")
_MOST_NAMED = 40


def list_slots(database: Database, viewer: Viewer, benchmark: str) -> list[Slot]:
    with database.read() as session:
        return _slots(open_benchmark(session, viewer, benchmark))


def check_entry(
    database: Database, viewer: Viewer, address: Address, upload: Upload
) -> EntryData[CheckData]:
    """Refuses all that admission would, except a spent quota. Stores nothing."""
    count_check(database, viewer, address)
    checks, unmatched = _for_each_file(check_file, database, viewer, address, upload)
    return _entry(upload, checks, unmatched)


def admit_entry(
    database: Database,
    viewer: Viewer,
    address: Address,
    upload: Upload,
    received_at: datetime | None = None,
    score: bool = False,
) -> EntryData[SubmissionData]:
    """Each file becomes a submission of its own. With `score`, their jobs run in this process.

    Without it they are described as in a list, which is much quicker for a hundred.
    """
    prepare = worded_for_sender(partial(prepare_admission, at=received_at or now()))
    with counting_refusal(database, viewer, address):
        admissions, unmatched = _for_each_file(prepare, database, viewer, address, upload)
    skipped = _skipped(upload, unmatched)
    with database.write() as session:
        lock_datasets(session, *(each.dataset_id for each in admissions))
        stored = [
            store_admission(session, replace(each, notices=[*each.notices, *skipped]))
            for each in admissions
        ]
    refresh_boards(database, [split_id for _, changed in stored for split_id in changed])
    receipts = {receipt.id: receipt for receipt, _ in stored}
    if score:
        for job_id in filter(None, (receipt.job_id for receipt in receipts.values())):
            complete_job(database, job_id)
        found = [get_submission(database, viewer, number) for number in receipts]
    else:
        everywhere = Address(address.benchmark)
        found = list_submissions(
            database, viewer, everywhere, limit=None, ids=[*receipts]
        ).submissions
    by_id = {each["id"]: each for each in found}
    submissions: list[SubmissionData] = [
        {**by_id[number], "retry": receipt.retry} for number, receipt in receipts.items()
    ]
    return _entry(upload, submissions, unmatched)


def _slots(access: Access) -> list[Slot]:
    return [Slot(d.name, d.design["task"], d.file) for d in access.benchmark.datasets]


def _for_each_file(
    service: Callable[[Database, Viewer, Address, Upload], _Result],
    database: Database,
    viewer: Viewer,
    address: Address,
    upload: Upload,
) -> tuple[list[_Result], list[str]]:
    """Its answers, and the files that match no dataset; or one refusal with every file's faults."""
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        require_membership(access)
        slots, room = _slots(access), room_of_entry(session, access.benchmark)
    with within(room):
        held = sort_zip(upload.file, slots)
    answers: list[_Result] = []
    errors: dict[str, LeaderboardError] = {}
    for dataset, file in held.files.items():
        own = upload.model_copy(update={"file": file})
        try:
            answers.append(service(database, viewer, replace(address, dataset=dataset), own))
        except (InputError, ForbiddenError, NotFoundError, QuotaError) as error:
            errors[dataset] = error
    if not errors:
        return answers, held.unmatched
    faults = defaultdict(list)  # A closed phase, say, is told once for all.
    for dataset, fault in errors.items():
        faults[naming_no_dataset(str(fault))].append(dataset)
    lines = [
        f"Nothing of {upload.file.name} was submitted, as {len(errors)} of its "
        f"{counted(len(held.files), 'file')} cannot be taken.",
        *(f"\nFor {', '.join(datasets)}:\n{fault}" for fault, datasets in faults.items()),
        *(f"\n{notice}" for notice in _skipped(upload, held.unmatched)),
    ]
    first, *others = errors.values()
    is_one_kind = all(type(other) is type(first) for other in others)
    raise (first if is_one_kind else InputError()).reworded("\n".join(lines)) from None


def _skipped(upload: Upload, names: list[str]) -> list[str]:
    said = f"In {upload.file.name}, these match no dataset and are left out"
    return [f"{said}: {listed(names, _MOST_NAMED)}."] if names else []


def _entry(upload: Upload, answers: list[Answer], unmatched: list[str]) -> EntryData[Answer]:
    return EntryData(
        file_name=upload.file.name,
        submissions=answers,
        unmatched=unmatched,
        notices=_skipped(upload, unmatched),
    )
