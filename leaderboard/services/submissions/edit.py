"""Withdrawing, selecting and annotating files, and renaming and hiding systems."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from leaderboard.services.boards.store import mark_changed, refresh_boards
from leaderboard.services.core.access import Access, Role, Viewer, open_benchmark, require_user
from leaderboard.services.core.address import Address
from leaderboard.services.core.audit import record_act
from leaderboard.services.core.fields import track_among
from leaderboard.services.core.names import clean_name
from leaderboard.services.core.phases import is_open_for
from leaderboard.services.core.systems import choose_system, find_system, lock_datasets
from leaderboard.services.submissions.eligibility import ClosedError
from leaderboard.services.submissions.fields import set_fields
from leaderboard.services.submissions.queries import describe_submissions, open_submission
from leaderboard.services.submissions.standing import make_last
from leaderboard.services.submissions.upload import UploadFields
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Dataset
from leaderboard.storage.models.submissions import Baseline, Selection, Submission, System, Variant

_NOT_THEIRS = "Only its team and the organisers may change an entry."


def withdraw_submission(
    database: Database, viewer: Viewer, submission_id: int, reason: str = ""
) -> None:
    """The file is kept and still counts against the quota. One that it superseded stands again."""
    with database.write() as session:
        access, submission = _open_for_change(session, viewer, submission_id)
        if submission.withdrawn_at is None:
            submission.withdrawn_at = access.at
            _unselect_if_empty(session, submission)
            record_act(access, "withdraw", _describe(submission), reason)
        changed = mark_changed(session, [submission.split])
    refresh_boards(database, changed)


def select_submission(
    database: Database, viewer: Viewer, submission_id: int, reason: str = ""
) -> None:
    """Let the submission's row, with all its runs, stand for its team in its track.

    A superseded file becomes its run's latest again, since it is the one that was meant.
    """
    with database.write() as session:
        access, submission = _open_for_change(session, viewer, submission_id)
        phase, system = submission.phase, submission.variant.system
        if phase is None or phase.counts != "selected" or system.team_id is None:
            raise ConflictError("Teams do not select here: the phase decides which system counts.")
        if submission.withdrawn_at or submission.status == "failed" or submission.curve:
            raise ConflictError(f"Submission {submission.id} makes no row. Select another one.")
        selection = Selection(
            phase_id=phase.id,
            dataset_id=system.dataset_id,
            team_id=system.team_id,
            variant_id=submission.variant_id,
        )
        _unselect_track(access, phase.id, system)
        session.add(selection)
        if describe_submissions(access, [submission])[0]["superseded"]:
            make_last(session, submission, access.at)
        record_act(access, "select", _describe(submission), reason)
        changed = mark_changed(session, [submission.split])
    refresh_boards(database, changed)


def _unselect_track(access: Access, phase_id: int, system: System) -> None:
    """What the system's team has selected in other tracks stays."""
    session, asked = access.session, access.benchmark.fields
    ours = select(Selection).filter_by(
        phase_id=phase_id, dataset_id=system.dataset_id, team_id=system.team_id
    )
    for selection in session.scalars(ours).all():
        chosen = session.get_one(Variant, selection.variant_id).system
        if track_among(asked, chosen.fields) == track_among(asked, system.fields):
            session.delete(selection)
    session.flush()


def annotate_submission(
    database: Database,
    viewer: Viewer,
    submission_id: int,
    note: str | None,
    link: str | None,
    fields: Mapping[str, str] | None = None,
) -> None:
    """At any time, but for a change of track. None keeps what is there, and "" removes it.

    The `fields` that change do so for the team's system of that name on every dataset.
    """
    fields = {name: value.strip() for name, value in (fields or {}).items()}
    UploadFields.check(note=note, link=link, fields=fields)
    with database.write() as session:
        access, submission = open_submission(session, viewer, submission_id)
        if not access.answers_for(submission.variant.system):
            require_user(viewer)
            raise ForbiddenError(_NOT_THEIRS)
        if note is not None:
            submission.note = note or None
        if link is not None:
            submission.link = link or None
        system = submission.variant.system
        new = {name: text for name, text in fields.items() if text != system.fields.get(name, "")}
        changed = [
            split_id
            for each in (_namesakes(access, system) if new else [])
            for split_id in set_fields(access, each, new)
        ]
        edits = "".join(f" Its {name} is {text!r}." for name, text in new.items())
        record_act(access, "edit notes", _describe(submission) + edits)
    refresh_boards(database, changed)


def _namesakes(access: Access, system: System) -> list[System]:
    session, datasets = access.session, sorted(access.benchmark.datasets, key=lambda each: each.id)
    lock_datasets(session, *(each.id for each in datasets))
    found = (find_system(session, each, system.team_id, system.name) for each in datasets)
    return list(filter(None, found))


def _unselect_if_empty(session: Session, withdrawn: Submission) -> None:
    """Or a later file under the same name would be selected unawares."""
    session.flush()
    has_files = exists().where(
        Submission.variant_id == withdrawn.variant_id,
        Submission.phase_id == withdrawn.phase_id,
        Submission.withdrawn_at.is_(None),
        Submission.status != "failed",
    )
    ours = delete(Selection).filter_by(phase_id=withdrawn.phase_id, variant_id=withdrawn.variant_id)
    session.execute(ours.where(~has_files))


def _open_for_change(
    session: Session, viewer: Viewer, submission_id: int
) -> tuple[Access, Submission]:
    """After the deadline only organisers may, or a team could choose with hindsight."""
    access, submission = open_submission(session, viewer, submission_id)
    phase, system = submission.phase, submission.variant.system
    lock_datasets(session, system.dataset_id)
    if access.role.is_organiser:
        return access, submission
    require_user(viewer)
    if not access.owns(system) or system.baseline:
        raise ForbiddenError(_NOT_THEIRS)
    if phase and not is_open_for(session, phase, system.team_id, access.at):
        raise ClosedError(f"The phase {phase.name} has closed. Ask an organiser to do this.")
    return access, submission


def may_edit_systems(role: Role, has_phases: bool) -> bool:
    """In a competition a team could otherwise hide its worst seeds, even after the deadline."""
    return role.is_organiser or (role.is_member and not has_phases)


def rename_system(
    database: Database,
    viewer: Viewer,
    address: Address,
    name: str,
    new_name: str,
    team: str | None = None,
) -> None:
    new_name = clean_name(new_name, "system name")
    with _edit_dataset(database, viewer, address) as (access, dataset):
        system = _own_system(access, dataset, name, team)
        if system.baseline and system.baseline.declared:
            raise ConflictError(
                f"The baseline {name!r} is named where the benchmark is described, and adding "
                "that again would bring it back. Rename it there."
            )
        if find_system(access.session, dataset, system.team_id, new_name) not in (None, system):
            raise ConflictError(
                f"{dataset.name} already has a system {new_name!r}. Choose another name."
            )
        system.name = new_name
        ours = select(System.id).filter_by(dataset_id=dataset.id)
        # Where others still have the name, ablations may mean theirs, and one of no team first.
        if system.team_id is None or not access.session.scalar(ours.filter_by(name=name)):
            ablations = update(Baseline).filter_by(ablation_of=name).values(ablation_of=new_name)
            access.session.execute(ablations.where(Baseline.system_id.in_(ours)))
        record_act(access, "rename", f"Renamed the system {name} of {dataset.name} to {new_name}.")


def hide(
    database: Database,
    viewer: Viewer,
    address: Address,
    system: str | None,
    ids: Sequence[int],
    team: str | None,
    undo: bool,
) -> None:
    if (system is None) == (not ids):
        raise InputError("Give either a system or the ids of runs.")
    if system is None:
        hide_runs(database, viewer, address, ids, hidden=not undo)
    else:
        hide_system(database, viewer, address, system, team, hidden=not undo)


def hide_system(
    database: Database,
    viewer: Viewer,
    address: Address,
    name: str,
    team: str | None = None,
    *,
    hidden: bool = True,
) -> None:
    with _edit_dataset(database, viewer, address) as (access, dataset):
        system = _own_system(access, dataset, name, team)
        if not (hidden or system.hidden):  # What is out of sight is hidden run by run.
            for run in _runs_of(access.session, system):
                run.hidden = False
        system.hidden = hidden
        record_act(access, "hide" if hidden else "unhide", f"The system {name} of {dataset.name}.")


def hide_runs(
    database: Database, viewer: Viewer, address: Address, ids: Sequence[int], *, hidden: bool = True
) -> None:
    with _edit_dataset(database, viewer, address) as (access, dataset):
        for run_id in ids:
            _, run = open_submission(access.session, viewer, run_id)
            if run.split.dataset_id != dataset.id or not access.answers_for(run.variant.system):
                raise NotFoundError(
                    f"You have no run {run_id} on {dataset.name}. The list of runs shows their ids."
                )
            if not hidden and run.variant.system.hidden:
                _hide_run_by_run(access.session, run.variant.system)
            run.hidden = hidden
            record_act(
                access, "hide" if hidden else "unhide", f"Submission {run_id} to {dataset.name}."
            )


def _hide_run_by_run(session: Session, system: System) -> None:
    """So that one run of a hidden system can be shown without the others."""
    for run in _runs_of(session, system):
        run.hidden = True
    system.hidden = False


def _runs_of(session: Session, system: System) -> Sequence[Submission]:
    return session.scalars(select(Submission).join(Variant).filter_by(system_id=system.id)).all()


@contextmanager
def _edit_dataset(
    database: Database, viewer: Viewer, address: Address
) -> Iterator[tuple[Access, Dataset]]:
    with database.write() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        if not may_edit_systems(access.role, bool(access.benchmark.phases)):
            require_user(viewer)
            raise ForbiddenError(
                "Only organisers may rename or hide, or a system's team where there are no phases."
            )
        dataset = access.dataset(address.dataset)
        # Marking first locks the splits, so that two renames cannot both find a name free.
        split_ids = mark_changed(session, dataset.splits)
        yield access, dataset
    refresh_boards(database, split_ids)


def _own_system(access: Access, dataset: Dataset, name: str, team: str | None) -> System:
    refusal = f"You have no system {name!r} on {dataset.name}."
    return choose_system(access, dataset, name, team, access.answers_for, refusal)


def _describe(submission: Submission) -> str:
    return f"Submission {submission.id}: {submission.variant.system.name}."
