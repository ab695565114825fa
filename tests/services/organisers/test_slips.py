"""An organiser's slips: each is announced before it does harm, or can be taken back."""

import csv
import io
import json
import zipfile

import pytest

from leaderboard.errors import ConflictError, InputError, QuotaError
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.apply import preview_plan
from leaderboard.services.benchmarks.edit import add_metric, correct_gold
from leaderboard.services.benchmarks.seals import UnsealError
from leaderboard.services.boards.frozen import freeze_board, read_frozen
from leaderboard.services.boards.queries import open_board
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN, SealedError
from leaderboard.services.core.address import Address
from leaderboard.services.core.audit import read_log
from leaderboard.services.maintenance.verify import find_faults
from leaderboard.services.organisers.actions import extend_phase, release_phase
from leaderboard.services.organisers.export import export_benchmark
from leaderboard.services.organisers.state import read_desk
from leaderboard.services.queue.jobs import claim_job, fail_job
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.services.submissions.admission import admit_submission
from leaderboard.services.submissions.queries import get_submission
from tests.services.factories import (
    GOLD,
    GOLD_WITH_PARTS,
    ITEMS,
    TASK,
    add,
    answers,
    board,
    hours,
    join,
    label,
    phase,
    plan,
    release,
    row_named,
    scores,
    submit,
    upload,
)

FEW = answers(ITEMS, range(10))
OPEN_BOARD = phase(feedback="board", counts="all")


def correct(database, gold, **options):
    return correct_gold(database, LOCAL_ADMIN, TASK, File("new.csv", gold), "A slip", **options)


def newest_event(database):
    return read_log(database, LOCAL_ADMIN, "task").events[0]


def test_a_checked_correction_shows_the_ranks_that_it_then_changes(database):
    add(database, OPEN_BOARD, gold=GOLD_WITH_PARTS)
    submit(database, 30, "early")
    submit(database, range(12, ITEMS), "late")
    before, relabelled = board(database), answers(range(10, ITEMS))

    preview = correct(database, relabelled, check=True)

    assert board(database) == before
    moves = [(c.part, c.name, c.old_rank, c.new_rank, c.new_score) for c in preview.rank_changes]
    assert moves == [("public", "late", 2, 1, 0.9), ("public", "early", 1, 2, 0.5)]
    assert correct(database, relabelled).rank_changes == preview.rank_changes


def test_dropped_items_return_and_a_file_that_lacks_them_is_set_aside_openly(database):
    add(database, phase(feedback="board", quota="{ total = 1 }"))
    ada, bo = join(database, "ada"), join(database, "bo")
    submit(database, 30, "whole", ada)
    assert "30 dropped, which makes 10 items" in correct(database, FEW).changes[0]
    short = submit(database, FEW, "short", bo)["id"]

    back = correct(database, GOLD)

    assert "0 relabelled, 30 brought back and 0 dropped" in back.changes[0]
    assert back.changes[1].startswith(f"submission {short} (short of bo): lacks 30 of the items")
    assert scores(database) == [("whole", 0.75)]
    assert "lacks 30 of the items" in get_submission(database, bo, short)["error"]
    assert not list(find_faults(database))
    with pytest.raises(ConflictError, match=r"which lacks items\. Have the teams send"):
        freeze_board(database, LOCAL_ADMIN, TASK, "paper", "Why")
    assert "covers every item again" in correct(database, FEW).changes[1]
    assert dict(scores(database)) == {"whole": 1, "short": 1}
    correct(database, GOLD)
    assert submit(database, 20, "short", bo)["scores"] == {"accuracy": 0.5}


def test_a_waiting_file_that_lacks_returned_items_fails_with_that_reason(database):
    add(database)
    correct(database, FEW)
    waiting = admit_submission(database, LOCAL_ADMIN, TASK, upload(FEW)).id
    correct(database, GOLD)
    complete_jobs(database)
    assert "lacks 30 of the items" in get_submission(database, LOCAL_ADMIN, waiting)["error"]


def test_a_file_for_an_earlier_gold_must_cover_the_present_one(database):
    add(database)
    correct(database, answers(ITEMS, range(30)))
    correct(database, answers(ITEMS, range(25, ITEMS)))
    with pytest.raises(InputError):
        submit(database, answers(ITEMS, range(30)))
    assert submit(database, 30)["scores"] == {"accuracy": pytest.approx(5 / 15)}


def test_a_correction_without_usage_keeps_the_private_items_sealed(database):
    add(database, OPEN_BOARD, gold=GOLD_WITH_PARTS)
    submit(database, 30)
    shuffled = answers(range(1, ITEMS), reversed(range(ITEMS)))

    outcome = correct(database, shuffled)

    assert (
        outcome.notices[0] == "new.csv has no column for the parts, so each item keeps what it had."
    )
    assert "(20 public, 20 private)" in outcome.changes[0]
    assert scores(database, ANONYMOUS) == [("bert", 0.95)]
    with pytest.raises(SealedError):
        board(database, ANONYMOUS, part="private")
    assert not correct(database, shuffled).changes
    add_metric(database, LOCAL_ADMIN, TASK, "mcc", "Asked for")
    assert scores(database, part="private") == [("bert", 0.5)]
    assert not list(find_faults(database))


def test_groups_folds_and_slices_carry_over_also_to_items_that_return(database):
    rows = [f"i{i},{label(i)},s{i // 2},{i // 2 % 4},{'ab'[i < 7]},{i % 3}\n" for i in range(ITEMS)]
    options = 'group_column = "who"\nfold_column = "fold"\nslice_column = ["genre", "length"]'
    add(
        database,
        dataset=options,
        gold="".join(["id,label,who,fold,genre,length\n", *rows]).encode(),
    )

    def design():
        gold = open_board(database, LOCAL_ADMIN, TASK).evaluation.gold
        columns = [gold.folds[0], *gold.slices.values()]
        cells = [[column.names[code] for code in column.codes] for column in columns]
        return list(gold.slices), sorted(zip(gold.ids, gold.groups, *cells, strict=True))

    before = design()
    correct(database, FEW)
    lengths = "".join(f"i{i},{label(i)},{i % 3}\n" for i in reversed(range(ITEMS)))
    outcome = correct(database, f"id,label,length\n{lengths}".encode())
    assert "groups and folds and slices" in outcome.notices[0]
    assert design() == before


LATER = phase("later", 2, 3, feedback="board")
DOWNLOAD = '[[downloads]]\nfile = "{}.csv"\n'
SWAPPED = GOLD_WITH_PARTS.replace(b"i39,dog,Private", b"i39,dog,Public")
UNSEALINGS = {
    "feedback": (
        {"rest": phase()},
        {"rest": OPEN_BOARD},
        "all scores on pets/test in the phase final, to everyone",
    ),
    "own": (
        {"rest": phase()},
        {"rest": phase(feedback="own")},
        "their own scores on pets/test in the phase final, to anyone who signs up",
    ),
    "one private item": (
        {"gold": GOLD_WITH_PARTS},
        {"gold": SWAPPED},
        "all scores on private items of",
    ),
    "no private item": (
        {"gold": GOLD_WITH_PARTS},
        {"gold": GOLD_WITH_PARTS.replace(b"Private", b"Public")},
        "private items",
    ),
    "gold access": (
        {},
        {"split": 'gold_access = "everyone"'},
        "the gold of pets/test, to everyone",
    ),
    "gold as a download": (
        {},
        {"rest": OPEN_BOARD + DOWNLOAD.format("gold")},
        "the gold of pets/test",
    ),
    "gold under another name": (
        {},
        {"rest": 'dev = { gold = "gold.csv", gold_access = "members" }' + OPEN_BOARD},
        "the gold of pets/dev",
    ),
    "visibility": ({"top": 'visibility = "members"'}, {}, "the benchmark's pages, to everyone"),
    "sign-up": (
        {"top": 'sign_up = "approval"', "split": 'gold_access = "members"'},
        {"split": 'gold_access = "members"'},
        "to anyone who signs up",
    ),
    "no phases": ({"rest": phase()}, {"rest": ""}, "all scores on pets/test, to everyone"),
    "earlier phase": ({"rest": phase("first", -3, -2) + OPEN_BOARD}, {}, "in the phase final"),
    "opening": ({"rest": LATER}, {"rest": phase("later", feedback="board")}, "in the phase later"),
    "download": (
        {"rest": LATER + DOWNLOAD.format("x") + 'phase = "later"', "x": b"x"},
        {"rest": LATER + DOWNLOAD.format("x"), "x": b"x"},
        "the download x.csv",
    ),
}


@pytest.mark.parametrize("case", UNSEALINGS)
def test_nothing_is_unsealed_without_saying_so_first(database, case):
    old, new, words = UNSEALINGS[case]
    old, new = {"rest": OPEN_BOARD} | old, {"rest": OPEN_BOARD} | new
    add(database, **old)
    preview = preview_plan(database, LOCAL_ADMIN, plan(**new), "Why")
    assert words in "\n".join(preview.unsealed)
    with pytest.raises(UnsealError, match=words):
        add(database, correction="Why", unseal=False, **new)
    assert not add(database, **old).changes
    assert add(database, correction="Why", unseal=True, **new).unsealed == preview.unsealed
    assert words in newest_event(database).detail
    assert not add(database, correction="Back", unseal=False, **old).unsealed


def test_another_rule_for_what_counts_unseals_a_teams_other_systems(database):
    add(database, phase(feedback="board"))
    submit(database, 30, viewer=join(database, "ada"))
    with pytest.raises(UnsealError, match="systems that did not count"):
        add(database, OPEN_BOARD, unseal=False)


def test_what_opens_only_later_is_announced_and_a_phase_after_the_release_is_no_secret(database):
    add(database, phase("later", 2, 3))
    [warning] = add(database, LATER, unseal=False).warnings
    assert warning.startswith("Once its phase opens, this shows all scores on pets/test")
    add(database, phase(opens=-3, closes=-2))
    release(database)
    after = phase("after", -1, None, feedback="board")
    outcome = add(database, phase(opens=-3, closes=-2) + after, unseal=False)
    assert (outcome.unsealed, outcome.warnings) == ([], [])


def test_a_preview_gives_the_rules_and_times_as_they_were_written(database):
    def rules(closes):
        rest = phase(opens="2020-01-01 00:00 AoE", closes=closes, quota="{ total = 9, daily = 2 }")
        return {"rest": rest, "top": 'sign_up = "approval"', "gold": GOLD_WITH_PARTS}

    said = "\n".join(preview_plan(database, LOCAL_ADMIN, plan(**rules(None))).changes)
    for words in (
        "visibility public, sign_up approval",
        "40 items (20 public, 20 private), its gold for organisers",
        "quota 9 in all and 2 a day",
    ):
        assert words in said
    add(database, **rules("2031-01-31 23:59 AoE"))
    assert add(database, **rules("2031-02-01 23:59 AoE")).changes == [
        "phase final: closes changed from 2031-01-31 23:59 AoE to 2031-02-01 23:59 AoE"
    ]


def test_a_preview_warns_of_a_deadline_before_received_files_and_of_reopening(database):
    def warnings(closes):
        return preview_plan(database, LOCAL_ADMIN, plan(phase(opens=-5, closes=closes))).warnings

    add(database, phase(opens=-5))
    submit(database, 30, viewer=join(database, "ada"), at=hours(-2))
    assert warnings(-1) == []
    assert "before 1 received file" in warnings(-3)[0]
    add(database, phase(opens=-5, closes=-3))
    assert row_named(board(database), "bert")["marks"] == ["after the deadline"]
    assert warnings(1) == []
    release(database)
    assert "released, and this opens it again" in warnings(1)[0]


def test_a_release_that_would_unseal_nothing_says_so_first(database):
    add(database, phase("first", -3, -2) + phase())
    why = "The results of final stay sealed until the phase first is released too."
    assert read_desk(database, LOCAL_ADMIN, "task").blocked == [why]
    with pytest.raises(ConflictError, match=why):
        release_phase(database, LOCAL_ADMIN, "task", "final")
    assert why in release_phase(database, LOCAL_ADMIN, "task", "final", anyway=True)
    with pytest.raises(SealedError):
        board(database, ANONYMOUS)
    release_phase(database, LOCAL_ADMIN, "task", "first")
    assert board(database, ANONYMOUS)["phase"] == "final"


def test_an_earlier_phase_with_an_open_board_holds_up_only_a_private_part(database):
    phases = phase("first", -3, -2, feedback="board") + phase()
    add(database, phases)
    assert not read_desk(database, LOCAL_ADMIN, "task").blocked
    add(database, phases, "Parts", gold=GOLD_WITH_PARTS)
    assert read_desk(database, LOCAL_ADMIN, "task").blocked


def test_freezing_says_first_which_failed_files_the_copy_would_lack(database):
    add(database, phase())
    failed = admit_submission(database, join(database, "ada"), TASK, upload(30)).id
    fail_job(database, claim_job(database), "Out of memory.")
    file = f"submission {failed} (bert of ada)"
    assert read_desk(database, LOCAL_ADMIN, "task").failed == [f"pets/test/final: {file}"]
    with pytest.raises(ConflictError) as refusal:
        freeze_board(database, LOCAL_ADMIN, TASK, "paper", "Why")
    assert file in str(refusal.value)
    freeze_board(database, LOCAL_ADMIN, TASK, "paper", "Why", anyway=True)
    assert file in newest_event(database).detail


def test_entries_by_organisers_and_after_the_deadline_are_marked(database):
    add(database, phase(opens=-3, closes=-1))
    olga = join(database, "olga", organiser=True)
    ada, _ = join(database, "ada"), join(database, "bo")
    submit(database, 20, "usual", ada, at=hours(-2))
    submit(database, 22, "in time", olga, at=hours(-2))
    submit(database, 24, "by mail", olga, phase="final", team="bo")
    own = submit(database, 40, "hindsight", olga, phase="final")

    def standing():
        rows = board(database)["rows"]
        return {r["name"]: (r["rank"], r.get("marks")) for r in rows if r["kind"] == "entry"}

    assert standing() == {
        "hindsight": (None, ["by an organiser", "after the deadline"]),
        "by mail": (1, ["after the deadline"]),
        "in time": (2, ["by an organiser"]),
        "usual": (3, None),
    }
    assert own["marks"] == ["by an organiser", "after the deadline"]
    event = newest_event(database)
    assert (event.actor, event.action) == ("olga", "submit")
    assert "hindsight in final, by an organiser after the deadline" in event.detail
    extend_phase(database, olga, "task", "final", "bo", closes=hours(1).isoformat(), reason="Why")
    assert standing()["by mail"] == (1, None)


def test_an_extension_can_be_reduced(database):
    add(database, phase(quota="{ total = 1 }"))
    ada = join(database, "ada")

    def grant(files):
        return extend_phase(
            database, LOCAL_ADMIN, "task", "final", "ada", extra_files=files, reason="Why"
        )

    grant(11)
    with pytest.raises(InputError, match="-1 to -11"):
        grant(-12)
    assert "10 files fewer (1 extra in all)" in grant(-10)
    submit(database, 1, viewer=ada)
    submit(database, 2, viewer=ada)
    with pytest.raises(QuotaError):
        submit(database, 3, viewer=ada)


def test_the_export_has_every_score_of_every_part_and_the_mixed_overall_board(database):
    more = '[datasets.more]\nmetrics = ["accuracy"]\nsplits.test.gold = "whole.csv"\n'
    overall = '[overall]\ndatasets = ["more", "pets"]\n'
    add(database, more + overall + phase(), gold=GOLD_WITH_PARTS, whole=GOLD)
    ada, _ = join(database, "ada"), join(database, "olga", organiser=True)
    for dataset in ("pets", "more"):
        submit(database, 30, viewer=ada, address=Address("task", dataset))
    private = Address("task", "overall", "test", "final", "private")
    freeze_board(database, LOCAL_ADMIN, private, "paper", "Why")
    assert read_frozen(database, LOCAL_ADMIN, "task", "paper").board["part"] == "private"
    target = io.BytesIO()
    export_benchmark(database, LOCAL_ADMIN, "task", target, "Archive")

    with zipfile.ZipFile(target) as archive:
        files = {name.removeprefix("task/"): archive.read(name) for name in archive.namelist()}

    def table(name, *columns):
        rows = csv.DictReader(io.StringIO(files[name].decode()))
        return [tuple(row[column] for column in columns) for row in rows]

    assert table("submissions.csv", "public accuracy", "private accuracy") == [
        ("1.0", "0.5"),
        ("", ""),
    ]
    assert files["submissions.csv"].startswith(
        b"id,received,dataset,split,phase,team,user,system,kind,seed,fold,repeat,status,"
        b"superseded,withdrawn,selected,part,file,accuracy,"
    )
    assert table("submissions.csv", "part", "accuracy") == [("public", "1.0"), ("", "0.75")]
    assert json.loads(files["submissions.json"])[0]["scores_by_part"] == {
        "public": {"accuracy": 1},
        "private": {"accuracy": 0.5},
    }
    for part, mean in (("public", 0.875), ("private", 0.625)):
        data = json.loads(files[f"boards/overall/test/final/{part}.json"])
        assert row_named(data, "bert")["scores"]["accuracy"]["value"] == mean
    assert table("people.csv", "name", "organiser") == [("olga", "True"), ("ada", "False")]
    assert json.loads(files["benchmark.json"])["organisers"] == ["olga"]
