import csv
import io
import json
import zipfile
from dataclasses import replace

import pytest

from leaderboard.errors import ConflictError, ForbiddenError, InputError, QuotaError
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.edit import correct_gold
from leaderboard.services.boards.frozen import freeze_board, read_frozen
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import ANONYMOUS, SealedError
from leaderboard.services.core.audit import read_log
from leaderboard.services.organisers.actions import (
    extend_phase,
    mark_entry,
    release_phase,
)
from leaderboard.services.organisers.export import export_benchmark
from leaderboard.services.organisers.state import read_desk
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.services.submissions.admission import admit_submission, check_submission
from leaderboard.services.submissions.upload import Upload
from tests.hosting import EVALUATION, apply_files, cup_files, in_days, labels

ACTIONS = {
    "extend": lambda db, who, reason: extend_phase(
        db, who, "cup", "evaluation", "Ants", extra_files=1, reason=reason
    ),
    "mark unofficial": lambda db, who, reason: mark_entry(
        db, who, EVALUATION, "ant", None, unofficial=True, reason=reason
    ),
    "freeze": lambda db, who, reason: freeze_board(db, who, EVALUATION, "final", reason),
    "export": lambda db, who, reason: export_benchmark(db, who, "cup", io.BytesIO(), reason),
}


def newest_event(cup):
    return read_log(cup.database, cup.olga, "cup").events[0]


def extend(cup, **grant):
    return extend_phase(cup.database, cup.olga, "cup", "evaluation", "Ants", reason="Why", **grant)


@pytest.mark.parametrize("action", ACTIONS)
def test_an_action_needs_an_organiser_and_a_reason_and_logs_both(cup, action):
    cup.submit(cup.ann, "ant")
    before = newest_event(cup)
    with pytest.raises(ForbiddenError):
        ACTIONS[action](cup.database, cup.ann, "I want to")
    with pytest.raises(InputError, match="reason"):
        ACTIONS[action](cup.database, cup.olga, "  ")
    assert newest_event(cup) == before

    ACTIONS[action](cup.database, cup.olga, "Agreed\0 by mail")
    event = newest_event(cup)
    assert (event.actor, event.action, event.reason) == ("olga", action, r"Agreed\x00 by mail")


def test_release_unseals_once(cup):
    cup.submit(cup.ann, "ant")
    with pytest.raises(ForbiddenError):
        release_phase(cup.database, cup.ann, "cup", "evaluation")
    with pytest.raises(SealedError):
        cup.ranks(ANONYMOUS)

    assert "has not closed" in release_phase(cup.database, cup.olga, "cup", "evaluation", "Done")
    assert cup.ranks(ANONYMOUS) == {"ant": 1}
    event = newest_event(cup)
    assert "was released at" in release_phase(cup.database, cup.olga, "cup", "evaluation")
    assert newest_event(cup) == event
    with pytest.raises(ConflictError, match="released"):
        extend(cup, extra_files=1)


def test_a_phase_cannot_be_released_before_it_opens(cup):
    cup.reschedule(opens=1, closes=2)
    with pytest.raises(ConflictError, match="opens at"):
        release_phase(cup.database, cup.olga, "cup", "evaluation")


def test_extra_files_add_up_for_the_one_team(cup):
    extend(cup, extra_files=1)
    extend(cup, extra_files=1)
    for viewer, allowed in ((cup.ann, 4), (cup.bob, 2)):
        for number in range(allowed):
            cup.submit(viewer, "system", wrong=[number])
        with pytest.raises(QuotaError):
            cup.submit(viewer, "system")


def test_a_later_deadline_holds_for_the_one_team_until_the_release(cup):
    cup.reschedule(opens=-2, closes=-1)
    extend(cup, closes=in_days(1))
    assert cup.submit(cup.ann, "ant")["status"] == "scored"
    with pytest.raises(ForbiddenError, match="closed"):
        cup.submit(cup.bob, "bee")

    assert "ends 1 extended" in release_phase(cup.database, cup.olga, "cup", "evaluation")
    with pytest.raises(ForbiddenError, match="closed"):
        cup.submit(cup.ann, "with hindsight")


@pytest.mark.parametrize(
    ("grant", "message"),
    [
        ({}, "or both"),
        ({"extra_files": -1}, "from 1"),
        ({"extra_files": 10**30}, "from 1"),
        ({"closes": "2999-01-01 12:00"}, "no zone"),
        ({"closes": "2020-01-01 12:00 AoE", "extra_files": 1}, "before everyone's"),
    ],
)
def test_a_senseless_extension_is_refused_whole(cup, grant, message):
    with pytest.raises(InputError, match=message):
        extend(cup, **grant)
    assert read_desk(cup.database, cup.olga, "cup").extensions == []


def test_an_unofficial_entry_gives_up_its_rank_until_that_is_undone(cup):
    cup.submit(cup.ann, "bert")
    cup.submit(cup.bob, "bert", wrong=range(10))

    def mark(team, unofficial):
        mark_entry(
            cup.database, cup.olga, EVALUATION, "bert", team, unofficial=unofficial, reason="Late"
        )
        rows = read_board(cup.database, cup.olga, EVALUATION)["rows"]
        return {row["team"]: row["rank"] for row in rows if row["team"]}

    with pytest.raises(InputError, match="2 teams"):
        mark(None, True)
    assert mark("Ants", True) == {"Ants": None, "Bees": 1}
    assert mark("Ants", False) == {"Ants": 1, "Bees": 2}


def test_a_frozen_board_outlives_a_correction_and_is_sealed_like_its_original(cup):
    cup.submit(cup.ann, "ant")
    freeze_board(cup.database, cup.olga, EVALUATION, "first", "Before the correction")
    with pytest.raises(SealedError):
        read_frozen(cup.database, cup.ann, "cup", "first")
    with pytest.raises(ConflictError):
        freeze_board(cup.database, cup.olga, EVALUATION, "first", "Again")

    correct_gold(cup.database, cup.olga, EVALUATION, File("g.csv", labels(wrong=[0])), "A slip")
    release_phase(cup.database, cup.olga, "cup", "evaluation")
    frozen = read_frozen(cup.database, ANONYMOUS, "cup", "first").board
    live = read_board(cup.database, ANONYMOUS, EVALUATION)
    scores = [
        next(row["scores"]["accuracy"]["value"] for row in board["rows"] if row["name"] == "ant")
        for board in (frozen, live)
    ]
    assert scores == [1, 0.99]


def test_a_board_is_not_frozen_without_a_file_that_still_waits(cup):
    upload = Upload(File("run.csv", labels()), "last minute")
    admit_submission(cup.database, cup.ann, EVALUATION, upload)
    with pytest.raises(ConflictError, match="reviews/test/evaluation are not scored yet"):
        freeze_board(cup.database, cup.olga, EVALUATION, "final", "For the paper")
    complete_jobs(cup.database)
    freeze_board(cup.database, cup.olga, EVALUATION, "final", "For the paper")
    rows = read_frozen(cup.database, cup.olga, "cup", "final").board["rows"]
    assert "last minute" in [row["name"] for row in rows]


def test_a_frozen_board_holds_nothing_that_the_public_board_does_not(cup):
    # Gold this lopsided draws notices that only organisers may read.
    lopsided = File("g.csv", labels(wrong=range(0, 90, 2)))
    correct_gold(cup.database, cup.olga, EVALUATION, lopsided, "Relabelled")
    release_phase(cup.database, cup.olga, "cup", "evaluation")
    freeze_board(cup.database, cup.olga, EVALUATION, "final", "For the paper")
    public = read_board(cup.database, ANONYMOUS, EVALUATION)
    assert read_board(cup.database, cup.olga, EVALUATION) != public
    assert read_frozen(cup.database, ANONYMOUS, "cup", "final").board == public


def test_the_export_holds_every_file_and_result(cup):
    cup.submit(cup.ann, "=ant", wrong=range(5))
    cup.submit(cup.ann, "=ant", wrong=range(3))
    correct_gold(cup.database, cup.olga, EVALUATION, File("../g.csv", labels(wrong=[0])), "A slip")
    freeze_board(cup.database, cup.olga, EVALUATION, "final", "For the paper")
    target = io.BytesIO()
    export_benchmark(cup.database, cup.olga, "cup", target, "Archive")

    with zipfile.ZipFile(target) as archive:
        files = {name.removeprefix("cup/"): archive.read(name) for name in archive.namelist()}
    assert not [name for name in files if ".." in name.split("/")]
    given = {data for name, data in cup_files().items() if name.endswith(".csv")}
    assert given | {labels(wrong=[0])} <= set(files.values())
    ours = [
        each
        for each in csv.DictReader(io.StringIO(files["submissions.csv"].decode()))
        if each["team"] == "Ants"
    ]
    assert [files[each["file"]] for each in ours] == [labels(wrong=range(n)) for n in (5, 3)]
    assert [(each["system"], each["accuracy"]) for each in ours] == [
        ("'=ant", "0.96"),
        ("'=ant", "0.98"),
    ]
    board = json.loads(files["boards/reviews/test/evaluation.json"])
    assert board == read_board(cup.database, cup.olga, EVALUATION)
    assert "frozen/final.csv" in files
    assert b"olga,export,Archive" in files["audit.csv"]


def test_the_export_keeps_apart_the_files_that_one_version_of_the_gold_has_had(cup):
    resaved = labels().replace(b"\n", b"\r\n")
    apply_files(cup.database, cup_files() | {"test.csv": resaved})
    target = io.BytesIO()
    export_benchmark(cup.database, cup.olga, "cup", target, "Archive")

    archive, folder = zipfile.ZipFile(target), "cup/gold/reviews/test/version-1"
    assert len(set(archive.namelist())) == len(archive.namelist())
    assert archive.read(f"{folder}/1-gold-test.csv") == resaved
    assert archive.read(f"{folder}/earlier-1/1-gold-test.csv") == labels()


def test_the_overall_board_is_frozen_and_exported_too(cup):
    files = cup_files()
    files["benchmark.toml"] += b"""
        [datasets.more]
        metrics = ["accuracy"]
        splits = { validation.gold = "validation.csv", test.gold = "test.csv" }
        [overall]
        datasets = ["reviews", "more"]
    """
    apply_files(cup.database, files)
    cup.submit(cup.ann, "ant")
    freeze_board(cup.database, cup.olga, replace(EVALUATION, dataset="overall"), "all", "Paper")
    with pytest.raises(SealedError):
        read_frozen(cup.database, cup.ann, "cup", "all")
    target = io.BytesIO()
    export_benchmark(cup.database, cup.olga, "cup", target, "Archive")
    names = zipfile.ZipFile(target).namelist()
    assert {"cup/boards/overall/test/evaluation.csv", "cup/frozen/all.json"} <= set(names)


def test_the_rank_changes_of_a_correction_stay_in_the_log(cup):
    cup.submit(cup.ann, "ant", wrong=[0])
    cup.submit(cup.bob, "bee", wrong=[1, 2])
    correct_gold(cup.database, cup.olga, EVALUATION, File("g.csv", labels(wrong=[1, 2])), "Slips")
    assert (newest_event(cup).action, newest_event(cup).detail) == (
        "rank changes",
        "reviews/test, evaluation: bee of Bees, rank 2 to 1 (score 0.9800 to 1.0000); "
        "reviews/test, evaluation: ant of Ants, rank 1 to 2 (score 0.9900 to 0.9700).",
    )


def test_a_file_for_the_inputs_as_handed_out_is_taken_after_a_correction_dropped_items(cup):
    fewer = b"".join(labels().splitlines(keepends=True)[:81])
    correct_gold(cup.database, cup.olga, EVALUATION, File("g.csv", fewer), "Twenty are spam")
    whole = cup.submit(cup.olga, "whole", wrong=range(60, 100))
    assert whole["scores"] == {"accuracy": 0.75}
    assert whole["notices"] == ["run.csv: ignored the items that a correction has dropped."]
    for faulty in (labels().replace(b"test3,good", b"test3,god"), labels() + b"test100,bad\n"):
        with pytest.raises(InputError):
            check_submission(cup.database, cup.ann, EVALUATION, Upload(File("f.csv", faulty), "x"))
