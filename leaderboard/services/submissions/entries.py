"""Admits a zip for any of a benchmark's datasets: all of its files, or none."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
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
    Permit,
    check_file,
    permit_upload,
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
from leaderboard.services.submissions.zips import Slot, SortedZip, sort_zip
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
    checks, unmatched = _for_each_file(
        check_file, database, viewer, address, upload, now(), is_check=True
    )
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
    at = received_at or now()
    with counting_refusal(database, viewer, address):
        admissions, unmatched = _for_each_file(
            prepare_admission, database, viewer, address, upload, at
        )
    skipped = _skipped(upload, unmatched)
    with database.write() as session:
        lock_datasets(session, *(each.permit.dataset_id for each in admissions))
        access = open_benchmark(session, viewer, address.benchmark)
        access.load_splits()
        stored = [
            store_admission(access, replace(each, notices=[*each.notices, *skipped]))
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
    read: Callable[[Permit], _Result],
    database: Database,
    viewer: Viewer,
    address: Address,
    upload: Upload,
    at: datetime,
    is_check: bool = False,
) -> tuple[list[_Result], list[str]]:
    """Its answers, and the files that match no dataset; or one refusal with every file's faults."""
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        require_membership(access)
        slots, room = _slots(access), room_of_entry(session, access.benchmark)
    with within(room):
        held = sort_zip(upload.file, slots)
    permits, answers, errors = [], [], {}

    @contextmanager
    def noting_refusal(to: Address) -> Iterator[None]:
        try:
            with worded_for_sender(database, viewer, to, upload):
                yield
        except (InputError, ForbiddenError, NotFoundError, QuotaError) as error:
            errors[to.dataset] = error

    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        access.load_splits()
        for dataset, file in held.files.items():
            to, own = replace(address, dataset=dataset), upload.model_copy(update={"file": file})
            with noting_refusal(to):
                permits.append(permit_upload(database, access, to, own, at, is_check))
    for permit in permits:
        with noting_refusal(permit.address):
            answers.append(read(permit))
    if errors:
        raise _refusal(upload, held, {name: errors[name] for name in held.files if name in errors})
    return answers, held.unmatched


def _refusal(
    upload: Upload, held: SortedZip, errors: Mapping[str, LeaderboardError]
) -> LeaderboardError:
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
    return (first if is_one_kind else InputError()).reworded("\n".join(lines))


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
