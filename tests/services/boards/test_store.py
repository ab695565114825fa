import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from sqlalchemy import select, update

from leaderboard.evaluation.board import pair_rows, score_row
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.inference import ranks
from leaderboard.services.analyses.history import read_progress
from leaderboard.services.boards.queries import read_significance
from leaderboard.services.boards.store import (
    decoded,
    draft_boards,
    mark_changed,
    rank_split,
    refresh_boards,
)
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.cache import Recent
from leaderboard.services.maintenance.verify import recompute_differences
from leaderboard.services.queue.jobs import claim_job, release_job
from leaderboard.services.queue.runner import complete_jobs, run_job
from leaderboard.services.scoring import config, scorer, snapshot
from leaderboard.services.scoring.scorer import SplitScorer, clear_caches
from leaderboard.services.submissions.admission import admit_submission
from leaderboard.services.submissions.edit import hide, rename_system, withdraw_submission
from leaderboard.services.submissions.queries import get_submission
from leaderboard.storage.models.benchmarks import Split
from leaderboard.storage.models.submissions import (
    StoredBoard,
    StoredResult,
    StoredRow,
    Submission,
    System,
)
from tests.services.factories import (
    ITEMS,
    TASK,
    add,
    answers,
    board,
    count,
    hours,
    join,
    label,
    phase,
    row_named,
    scores,
    submit,
    upload,
)

CORRECTED = answers(range(10, ITEMS))


@contextmanager
def counting_calls(*functions):
    calls, names = Counter(), {function.__code__: function.__name__ for function in functions}

    def note(frame, event, _):
        if event == "call" and frame.f_code in names:
            calls[names[frame.f_code]] += 1

    sys.setprofile(note)
    try:
        yield calls
    finally:
        sys.setprofile(None)


def test_a_submission_is_read_once_and_no_other_row_is_tested_again(database):
    add(database)
    for number in range(5):
        submit(database, 20 + number, f"s{number}")
    with counting_calls(Evaluation.read, Evaluation.measure, score_row) as calls:
        submit(database, 33, "new")
    assert calls == {"read": 1, "measure": 1, "score_row": 1}


def test_a_submission_is_the_only_row_to_be_paired_and_no_stored_row_is_loaded(database):
    add(database)
    for number in range(5):
        submit(database, 20 + number, f"s{number}")
    with database.write() as session:
        session.execute(update(StoredRow).values(profile=b"never read"))
    with counting_calls(pair_rows) as calls:
        assert submit(database, 33, "new")["row"]["rank_range"] == [1, 1]
    assert calls == {"pair_rows": 2}  # With the others, and with itself.


def from_scratch(database, monkeypatch):
    """The stored board, and the one that the files give without any result or memory."""
    with monkeypatch.context() as patch, database.read() as session:
        patch.setattr(snapshot, "_CONVERTERS", Recent(8))
        read = snapshot.read_snapshot(session, session.get_one(Split, 1))
        stored = session.scalars(select(StoredBoard)).one()
        # A reader in this process gets what was ranked here, and others what was stored.
        assert repr(decoded(stored)) == repr(stored.board)
    [fresh] = draft_boards(SplitScorer(database, read.config), read, set(), set()).new
    return stored.board, fresh.board


@pytest.mark.slow
def test_a_board_that_grew_step_by_step_is_exactly_the_one_from_scratch(database, monkeypatch):
    monkeypatch.setattr(ranks, "_SYSTEMS_AT_ONCE", 4)
    rng, seen = np.random.default_rng(0), set()

    def send(system, skill, **keys):
        submit(database, answers(np.flatnonzero(rng.random(ITEMS) < skill)), system, **keys)

    def elsewhere():
        """As another process would, whose change this one has to notice."""
        with monkeypatch.context() as patch:
            for name in ("_LAST_ROWS", "_PAIRS"):
                patch.setattr(scorer, name, Recent(8))
            send("s2", 0.95)

    add(database)
    for number in range(8):
        send(f"s{number}", 0.2 + 0.1 * number)
    steps = [
        lambda: submit(database, 30, "twin"),
        lambda: submit(database, 30, "other twin"),
        lambda: send("s0", 0.9),
        lambda: send("s1", 0.4, seed=1),
        lambda: hide(database, LOCAL_ADMIN, TASK, "twin", [], None, False),
        lambda: rename_system(database, LOCAL_ADMIN, TASK, "s3", "renamed", None),
        elsewhere,
        lambda: send("base", 0.5, kind="standard"),
        lambda: hide(database, LOCAL_ADMIN, TASK, "twin", [], None, True),
        lambda: withdraw_submission(database, LOCAL_ADMIN, 5),
        lambda: add(database, correction="Swapped", gold=CORRECTED),
        lambda: send("last", 0.1),
    ]
    for step in steps:
        step()
        stored, fresh = from_scratch(database, monkeypatch)
        assert stored == fresh
        seen.add(repr([(row["name"], row["rank_range"]) for row in stored["rows"]]))
    assert len(seen) == len(steps)


def test_what_is_no_longer_wanted_is_dropped(database):
    add(database)
    submit(database, 20)
    submit(database, 30)
    add(database, correction="Swapped", gold=CORRECTED)
    assert (count(database, StoredResult), count(database, StoredRow)) == (2, 1)


def test_a_correction_between_scoring_and_storing_is_not_overwritten(database):
    add(database)
    receipt = admit_submission(database, LOCAL_ADMIN, TASK, upload(30))
    attempts = []

    def overtaken():
        if not attempts:
            add(database, correction="Swapped", gold=CORRECTED)
        attempts.append(1)
        return database.write()

    rank_split(database, 1, overtaken, scoring=receipt.id)
    assert (len(attempts), scores(database)) == (2, [("bert", 0.5)])
    assert get_submission(database, LOCAL_ADMIN, receipt.id)["scores"] == {"accuracy": 0.5}


def test_workers_and_a_rescore_may_race(database):
    add(database)
    for right in range(10, 26):
        admit_submission(database, LOCAL_ADMIN, TASK, upload(right, f"s{right}"))
    with ThreadPoolExecutor(4) as pool:
        tasks = [pool.submit(complete_jobs, database) for _ in range(3)]
        tasks.append(pool.submit(add, database, correction="Swapped", gold=CORRECTED))
        [task.result() for task in tasks]
    assert scores(database) == [(f"s{right}", (right - 10) / ITEMS) for right in range(25, 9, -1)]
    assert list(recompute_differences(database)) == []


def test_a_worker_that_lost_its_lease_stores_nothing(database):
    add(database)
    receipt = admit_submission(database, LOCAL_ADMIN, TASK, upload(30))
    late = claim_job(database)
    release_job(database, late)
    current = claim_job(database)
    run_job(database, late)
    assert (get_submission(database, LOCAL_ADMIN, receipt.id)["status"], scores(database)) == (
        "running",
        [],
    )
    run_job(database, current)
    run_job(database, current)
    assert (scores(database), count(database, StoredResult)) == ([("bert", 0.75)], 1)


def test_a_reader_finishes_a_refresh_that_died(database):
    add(database)
    submit(database, 30)
    with database.write() as session:
        session.execute(update(System).values(name="renamed"))
        mark_changed(session, session.scalars(select(Split)))
    assert scores(database) == [("bert", 0.75)]  # Its author may still be at it.
    with database.write() as session:
        session.execute(update(Split).values(changed_at=hours(-1)))
    assert scores(database) == [("renamed", 0.75)]


def test_a_new_method_version_rescores(database, monkeypatch):
    add(database)
    submit(database, 30)
    with database.read() as session:
        old = session.scalars(select(StoredResult.key)).one()
    monkeypatch.setattr(config, "METHOD_VERSION", config.METHOD_VERSION + 1)
    assert scores(database) == [("bert", 0.75)]
    with database.read() as session:
        assert session.scalars(select(StoredResult.key)).one() != old


def test_a_file_that_can_no_longer_be_read_holds_up_no_other(database):
    add(database)
    submit(database, 30)
    with database.write() as session:
        session.execute(update(Submission).values(layout={"skip_lines": 30}))
    submit(database, 20, "next")
    assert scores(database) == [("next", 0.5), ("bert", None)]
    assert "cannot be scored again" in board(database)["rows"][-1]["unranked"]


def test_an_unofficial_entry_has_no_rank_and_takes_no_teams_place(database):
    add(database, phase())
    ada = join(database, "ada")
    submit(database, 20, "fair", ada)
    submit(database, 40, "leaky", ada)
    with database.write() as session:
        session.execute(update(System).filter_by(name="leaky").values(unofficial=True))
        changed = mark_changed(session, session.scalars(select(Split)))
    refresh_boards(database, changed)
    assert [row_named(board(database), name)["rank"] for name in ("fair", "leaky")] == [1, None]


def test_a_system_is_unranked_until_it_has_every_fold(database):
    gold = "id,label,fold\n" + "".join(f"i{i},{label(i)},{i // 10}\n" for i in range(ITEMS))
    add(database, split='fold_column = "fold"', gold=gold.encode())
    whole = submit(database, 27, "whole")["row"]
    for fold in (2, 0, 3, 1):
        row = submit(database, answers(27, range(10 * fold, 10 * fold + 10)), fold=str(fold))["row"]
        assert (row["rank"] is None) == (fold != 1)
    assert (row["scores"], row["comparisons"]) == (whole["scores"], whole["comparisons"])
    submit(database, 40, repeat=1)
    assert scores(database)[0] == ("bert", 1.0)


def test_progress_and_the_significance_map(database):
    add(database)
    for system, right, hour in [("a", 20, -4), ("b", 10, -3), ("a", 38, -2), ("c", 37, -1)]:
        submit(database, right, system, at=hours(hour))
    points = read_progress(database, LOCAL_ADMIN, TASK).points
    assert [(p.name, p.score, p.record) for p in points] == [
        ("a", 0.5, True),
        ("b", 0.25, False),
        ("a", 0.95, True),
        ("c", 0.925, False),
    ]
    cut, beats = read_significance(database, LOCAL_ADMIN, TASK)
    names = [row["name"] for row in cut["rows"]]
    assert [beats[names.index("a")][names.index(other)] for other in "abc"] == [0, 1, 0]


@pytest.mark.parametrize("damage", [{"scores": {"accuracy": 0.76}}, {"measurement": b"junk"}])
def test_verifying_finds_a_damaged_result(database, damage):
    add(database)
    submit(database, 30)
    clear_caches()
    with database.write() as session:
        session.execute(update(StoredResult).values(**damage))
    assert list(recompute_differences(database)) == [
        "task/pets, test: submission 1 has other stored scores than its file gives."
    ]
