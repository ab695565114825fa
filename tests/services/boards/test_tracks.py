"""Fields, tracks, contrastive systems, unofficial teams and entries that carry over."""

import csv
import io
import json
from itertools import product
from zipfile import ZipFile

import pytest

from leaderboard.errors import ConflictError, InputError, NotFoundError
from leaderboard.evaluation.rows import CONTRASTIVE, UNOFFICIAL_TEAM
from leaderboard.reports.render import render
from leaderboard.services.analyses import get_analysis
from leaderboard.services.benchmarks.apply import preview_plan
from leaderboard.services.benchmarks.seals import UnsealError
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.organisers.actions import mark_team
from leaderboard.services.organisers.export import export_benchmark
from leaderboard.services.submissions.edit import annotate_submission, select_submission
from leaderboard.services.submissions.queries import get_submission
from leaderboard.services.submissions.upload import parse_params
from tests.services.factories import (
    TASK,
    add,
    board,
    hours,
    join,
    phase,
    plan,
    release,
    row_named,
    set_phase,
    submit,
)

FIELDS = """
[[fields]]
name = "data"
choices = ["closed", "open"]
required = true
track = true

[[fields]]
name = "paper"
"""
CLOSED, OPEN = {"data": "closed"}, {"data": "open"}


def ranks(database, viewer=ANONYMOUS, **place):
    rows = board(database, viewer, **place)["rows"]
    return {row["name"]: row["rank"] or row["unranked"] for row in rows if row["kind"] == "entry"}


def test_each_track_is_ranked_on_its_own_and_counts_a_system_of_each_team(database):
    add(database, FIELDS + phase(feedback="board"))
    ada, bob = join(database, "ada"), join(database, "bob")
    submit(database, 39, "old", ada, fields=CLOSED)
    small = submit(database, 25, "small", ada, fields=CLOSED)
    submit(database, 36, "large", ada, fields=OPEN | {"paper": "=1+1"})
    submit(database, 30, "rules", bob, fields=CLOSED)

    assert ranks(database) == {"large": 1, "rules": 2, "small": 3}
    assert ranks(database, track="closed") == {"rules": 1, "small": 2}
    assert ranks(database, track="open") == {"large": 1}
    assert row_named(board(database, track="open"), "large")["rank_range"] == [1, 1]
    assert [file["system"] for file in get_submission(database, ada, small["id"])["standing"]] == [
        "small"
    ]
    with pytest.raises(NotFoundError, match=r"no track 'opne'.*open"):
        board(database, track="opne")

    whole = board(database)
    [large] = [r for r in csv.DictReader(io.StringIO(render(whole, "csv"))) if r["name"] == "large"]
    assert (large["field data"], large["field paper"]) == ("open", "'=1+1")
    for format in ("latex", "markdown", "table"):
        assert "Track" in render(whole, format, width=160)
        assert "track closed" in " ".join(render(board(database, track="closed"), format).split())

    export_benchmark(database, LOCAL_ADMIN, "task", packed := io.BytesIO(), "paper")
    closed = json.loads(ZipFile(packed).read("task/boards/pets/test/final/track-closed.json"))
    assert row_named(closed, "rules")["rank"] == 1
    sent = csv.reader(io.StringIO(ZipFile(packed).read("task/submissions.csv").decode()))
    assert [line[-2:] for line in sent] == [
        ["field data", "field paper"],
        ["closed", ""],
        ["closed", ""],
        ["open", "'=1+1"],
        ["closed", ""],
    ]


def test_a_selection_in_one_track_does_not_undo_that_in_another(database):
    add(database, FIELDS + phase(feedback="board", counts="selected"))
    ada = join(database, "ada")
    tracks = {"a": CLOSED, "b": CLOSED, "c": OPEN, "d": OPEN}
    sent = {name: submit(database, 30, name, ada, fields=tracks[name])["id"] for name in tracks}
    for name, standing in zip("bacadc", ("bd", "ad", "ac", "ac", "ad", "ac"), strict=True):
        select_submission(database, ada, sent[name])
        assert set(ranks(database)) == set(standing)

    annotate_submission(database, ada, sent["a"], None, None, OPEN)
    assert set(ranks(database)) == {"b", "c"}
    select_submission(database, ada, sent["a"])
    assert set(ranks(database)) == {"a", "b"}


def test_fields_are_checked_and_asked_once(database):
    add(database, FIELDS + phase(feedback="board"))
    ada = join(database, "ada")
    for fields, refusal in [
        ({}, r"Fill in data \(closed or open\)"),
        ({"data": "opne"}, "cannot be 'opne'.*open"),
        (OPEN | {"papr": "x"}, "no field 'papr'.*paper"),
    ]:
        with pytest.raises(InputError, match=refusal):
            submit(database, 30, viewer=ada, fields=fields)
    submit(database, 30, viewer=ada, fields=OPEN | parse_params(["paper=1.50"], "fields"))
    assert submit(database, 31, viewer=ada)["fields"] == {"data": "open", "paper": "1.50"}
    with pytest.raises(InputError, match="bert is in the track open"):
        submit(database, 32, viewer=ada, fields=CLOSED)
    assert submit(database, 20, "svm", kind="standard")["fields"] == {}


def test_after_the_deadline_all_but_the_track_can_be_edited(database):
    add(database, FIELDS + phase(feedback="board"))
    ada = join(database, "ada")
    sent = submit(database, 30, viewer=ada, fields=OPEN, at=hours(-0.9))["id"]
    annotate_submission(database, ada, sent, None, None, CLOSED)
    set_phase(database, closes_at=hours(-0.5))

    annotate_submission(database, ada, sent, None, None, CLOSED | {"paper": "https://a.example"})
    with pytest.raises(ConflictError, match="track is fixed"):
        annotate_submission(database, ada, sent, None, None, OPEN)
    row = row_named(board(database, track="closed"), "bert")
    assert row["fields"] == {"data": "closed", "paper": "https://a.example"}

    annotate_submission(database, LOCAL_ADMIN, sent, None, None, OPEN)
    assert ranks(database, track="closed") == {}


@pytest.mark.parametrize(
    ("counts", "stands", "beside"), [("last", "c", "b"), ("best", "a", "c")], ids=["last", "best"]
)
def test_contrastive_systems_are_shown_unranked_and_can_be_compared(
    database, counts, stands, beside
):
    rules = phase(feedback="board", counts=counts)
    add(database, rules + "contrastive = 1")
    ada = join(database, "ada")
    sent = {n: submit(database, r, n, ada)["id"] for n, r in {"a": 38, "b": 20, "c": 30}.items()}

    assert ranks(database) == {stands: 1, beside: CONTRASTIVE}
    assert [n for n, id_ in sent.items() if get_submission(database, ada, id_)["stands"]] == [
        stands
    ]
    pair = get_analysis("pair")
    found = pair.run(database, ANONYMOUS, TASK, pair.parameters.parse(stands, beside))
    assert found["contrasts"][0]["comparison"]["verdict"] == "better"
    with pytest.raises(UnsealError, match="systems that did not count"):
        add(database, rules + "contrastive = 2", unseal=False)


def test_an_unofficial_team_keeps_its_row_and_takes_no_rank(database):
    add(database, phase(feedback="board"))
    ada, bob = join(database, "ada"), join(database, "bob")
    submit(database, 39, "first", ada)
    submit(database, 30, "rules", bob)
    mark_team(database, LOCAL_ADMIN, "task", "ada", unofficial=True, reason="organisers")
    submit(database, 38, "later", ada)
    assert ranks(database) == {"later": UNOFFICIAL_TEAM, "rules": 1}
    mark_team(database, LOCAL_ADMIN, "task", "ada", unofficial=False, reason="a slip")
    assert ranks(database) == {"later": 1, "rules": 2}


def test_what_stood_in_a_phase_carries_over_and_stays_sealed_with_it(database):
    later = phase("post", -1, None, feedback="board", counts="best", carry_over="final")
    add(database, phase(opens=-3, closes=-1) + later)
    ada, bob = join(database, "ada"), join(database, "bob")
    submit(database, 39, "replaced", ada, at=hours(-2.5))
    submit(database, 35, "entry", ada, at=hours(-2))
    submit(database, 22, "early", bob, at=hours(-2))
    worse, _ = submit(database, 30, "worse", ada), submit(database, 33, "better", bob)
    assert worse["scores"] is worse["standing"] is None

    release(database)
    assert ranks(database, phase="final") == {"entry": 1, "early": 2}
    assert ranks(database, phase="post") == {"entry": 1, "better": 2}
    assert row_named(board(database, phase="post"), "entry")["marks"] == ["in the phase final"]
    assert [f["system"] for f in get_submission(database, ada, worse["id"])["standing"]] == [
        "entry"
    ]


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ('[[fields]]\nname = "data"\ntrack = true', "field data: a track needs choices"),
        (FIELDS + 'choices = ["a"]\ntrack = true', "data and paper are each the track"),
        (FIELDS.replace("paper", "data"), "2 fields are named 'data'"),
        (FIELDS.replace('"open"', '"a/b"'), "'a/b' cannot be a name"),
        (phase(carry_over="final"), "'final' is no earlier phase"),
        (phase(counts="all") + "contrastive = 1", "every system is ranked"),
    ],
    ids=range(6),
)
def test_rules_that_cannot_hold_are_refused(text, refusal):
    with pytest.raises(InputError, match=refusal):
        plan(text)


@pytest.mark.parametrize("anonymous", ["false", "true"])
def test_the_overall_board_and_the_overview_keep_tracks_apart(database, anonymous):
    more = '[datasets.more]\nmetrics = ["accuracy"]\nsplits.test = { gold = "gold.csv" }\n'
    rules = phase(feedback="board") + f"contrastive = 1\nanonymous = {anonymous}"
    add(database, more + FIELDS + rules, top='overall = { datasets = ["pets", "more"] }')
    ada = join(database, "ada")
    for dataset, (name, right, fields) in product(
        ("pets", "more"), [("spare", 39, CLOSED), ("small", 30, CLOSED), ("large", 36, OPEN)]
    ):
        submit(database, right, name, ada, address=Address("task", dataset), fields=fields)

    def lines(**place):
        rows = board(database, ANONYMOUS, "overall", **place)["rows"]
        entries = [row for row in rows if row["kind"] == "entry"]
        assert [row["team"] == "ada" for row in entries] == [anonymous == "false"] * len(entries)
        return [(row["track"], row["rank"], row["scores"]["accuracy"]["value"]) for row in entries]

    assert lines() == [("closed", None, 39 / 40), ("open", 1, 36 / 40), ("closed", 2, 30 / 40)]
    assert lines(track="closed") == [("closed", None, 39 / 40), ("closed", 1, 30 / 40)]
    overview = get_analysis("overview")
    table = overview.render(overview.run(database, ANONYMOUS, TASK, overview.parameters()), "csv")
    assert (table.count("[closed]"), table.count("[open]")) == (2, 1)
    assert ("ada" in table) == (anonymous == "false")


def test_all_that_is_made_of_anonymous_boards_says_that_names_are_pseudonyms(database):
    more = '[datasets.more]\nmetrics = ["accuracy"]\nsplits.test = { gold = "gold.csv" }\n'
    rules = phase(feedback="board") + "anonymous = true"
    add(database, more + rules, top='overall = { datasets = ["pets", "more"] }')
    ada = join(database, "ada")
    for dataset in ("pets", "more"):
        submit(database, 30, "rules", ada, address=Address("task", dataset))
    overview = get_analysis("overview")

    for viewer, times in ((ANONYMOUS, 1), (LOCAL_ADMIN, 0)):
        for shown in (
            board(database, viewer, "pets"),
            board(database, viewer, "overall"),
            overview.run(database, viewer, TASK, overview.parameters()),
        ):
            assert sum("have pseudonyms" in notice for notice in shown["notices"]) == times


def test_an_anonymous_board_under_selection_says_that_names_are_pseudonyms(database):
    rules = (
        phase(feedback="board")
        + "anonymous = true"
        + phase("trial", -3, -2, "dev", feedback="board")
    )
    add(database, 'dev = { gold = "gold.csv" }' + rules)
    submit(database, 30, "rules", join(database, "ada"), address=Address("task", split="test"))
    notices = board(database, ANONYMOUS, split="test", select_on="dev")["notices"]
    assert sum("have pseudonyms" in notice for notice in notices) == 1


HIDDEN, CARRIED = "anonymous = true\n", 'carry_over = "final"\n'
BOARD, LADDER = 'feedback = "board"\n', 'feedback = "ladder"\n'


@pytest.mark.parametrize(
    ("earlier", "later", "warning"),
    [
        (BOARD, BOARD + HIDDEN + CARRIED, "identifies a team's pseudonym"),
        (BOARD + HIDDEN, BOARD + HIDDEN + CARRIED, "identifies a team's pseudonym"),
        (BOARD + HIDDEN, BOARD + CARRIED, None),
        (BOARD, BOARD + HIDDEN, None),
        (LADDER, LADDER, "post starts a fresh ladder"),
        (LADDER, BOARD, "post starts a fresh ladder"),
        (LADDER, "", None),
        (BOARD, LADDER, None),
    ],
    ids=range(8),
)
def test_the_preview_warns_where_a_phase_weakens_pseudonyms_or_a_ladder(
    database, earlier, later, warning
):
    first = phase(opens=-3, closes=-1) + earlier
    both = first + phase("post", 0, None) + later

    def warned(text):
        found = preview_plan(database, LOCAL_ADMIN, plan(text)).warnings
        return [bool(warning and warning in each) for each in found]

    assert warned(both) == [True] * bool(warning)
    add(database, first)
    assert warned(both) == [True] * bool(warning)
    add(database, both)
    assert warned(both + "contrastive = 1") == []
