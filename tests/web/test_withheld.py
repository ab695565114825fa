"""Pseudonyms and the ladder: every route that can be read is read, and must tell nothing."""

import re
from itertools import product

import pytest
from sqlalchemy import select

from leaderboard.cli.receipts import print_spread
from leaderboard.services.benchmarks.seals import UnsealError
from leaderboard.services.boards.frozen import freeze_board
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN
from leaderboard.services.organisers.actions import mark_team
from leaderboard.services.submissions.edit import withdraw_submission
from leaderboard.services.submissions.queries import get_submission
from leaderboard.settings import Settings
from leaderboard.storage.database import Database
from leaderboard.storage.models.submissions import Submission
from tests.services.boards.test_tracks import FIELDS
from tests.services.factories import TASK, add, board, hours, join, phase, release, scores, submit
from tests.web.fixtures import log_in_as, make_app, with_token


def read_everything(app, viewer, rows, submissions):
    """By address, the status and text of each GET route that is about the benchmark's results."""
    browser, api = log_in_as(app, viewer), with_token(app, viewer)
    known = {
        "benchmark": ["task"],
        "dataset": ["pets"],
        "name": ["copy"],
        "row_id": rows,
        "submission_id": submissions,
    }
    replies = {}
    for rule in app.url_map.iter_rules():
        if "GET" not in rule.methods or not rule.arguments or rule.arguments - known.keys():
            continue
        queries = [""]
        if rule.endpoint.endswith(("pair", "items")):
            queries = [f"a={row}&b=-1" for row in rows] + [f"a={rows[0]}&b={rows[-1]}", "a=x&b=y"]
        elif rule.endpoint.endswith("board"):
            queries += ["track=open", "format=csv", "format=latex", "format=html"]
        names = sorted(rule.arguments)
        for values, query in product(product(*(known[name] for name in names)), queries):
            address = f"{rule.build(dict(zip(names, values, strict=True)))[1]}?{query}"
            reply = (api if address.startswith("/api") else browser).get(address)
            assert reply.status_code < 500, address
            replies[address] = reply.status_code, reply.text
    return replies


@pytest.mark.slow
def test_an_anonymous_phase_tells_no_name_until_its_release(database, app):
    add(
        database,
        FIELDS + phase(feedback="board") + "anonymous = true\ncontrastive = 1",
        split='gold_access = "everyone"',
    )
    ada, bob = join(database, "secret-ada", "Secret Team"), join(database, "bob")
    said = {
        "fields": {"data": "open", "paper": "secret paper"},
        "params": {"secret": 1},
        "tags": ["secret"],
        "note": "secret",
        "link": "https://secret.example",
        "commit": "secret",
        "run_seconds": 3.0,
    }
    sent = [submit(database, right, f"secret-{right}", ada, **said) for right in (39, 30, 35)]
    submit(database, 25, "mine", bob, fields={"data": "open"})
    mark_team(database, LOCAL_ADMIN, "task", "bob", unofficial=True, reason="late")
    freeze_board(database, LOCAL_ADMIN, TASK, "copy", "paper")

    first, second, own = [row for row in board(database, bob)["rows"] if row["kind"] == "entry"]
    assert (first["rank"], first["scores"]["accuracy"]["value"]) == (1, 35 / 40)
    assert first["team"] == second["team"] != own["team"] == "bob"
    stored = {each["row_id"] for each in sent} | {
        r.get("system_id") for r in board(database)["rows"]
    }
    assert not {first["id"], first["system_id"]} & stored

    def tellers(viewer):
        replies = read_everything(app, viewer, [first["id"], sent[2]["row_id"]], [sent[2]["id"]])
        assert sum(first["name"] in text for _, text in replies.values()) > 10 or viewer is ada
        return [address for address, (_, text) in replies.items() if "secret" in text.lower()]

    assert tellers(bob) == tellers(ANONYMOUS) == []
    assert len(tellers(ada)) > 10
    release(database)
    assert scores(database, ANONYMOUS)[0] == ("secret-35", 35 / 40)


def test_dropping_pseudonyms_or_the_ladder_must_be_confirmed(database):
    add(database, (open_board := phase(feedback="board")) + "anonymous = true")
    submit(database, 30, viewer=join(database, "ada"))
    with pytest.raises(UnsealError, match="the names of teams and systems"):
        add(database, open_board, unseal=False)
    add(database, open_board.replace('"board"', '"ladder"'), unseal=False)
    with pytest.raises(UnsealError, match="their own scores"):
        add(database, open_board.replace('"board"', '"own"'), unseal=False)


@pytest.mark.parametrize("dataset", ["", "one_sided = true"])
def test_the_ladder_shows_only_what_is_significantly_better(database, dataset):
    add(database, phase(feedback="ladder"), dataset=dataset)
    ada = join(database, "ada")
    # Five items fixed and none broken has a two-sided exact p of 1/16, and six of 1/32.
    sent = [submit(database, right, viewer=ada) for right in (20, 25, 10, 26, 31)]
    assert [each["withheld"] for each in sent] == [False, True, True, False, True]
    assert [each["scores"] is None for each in sent] == [each["withheld"] for each in sent]
    row = get_submission(database, ada, sent[3]["id"])["row"]
    assert row["scores"]["accuracy"]["value"] == 26 / 40

    withdraw_submission(database, ada, sent[3]["id"])
    assert submit(database, 30, "anew", ada)["withheld"]
    assert not submit(database, 21, viewer=join(database, "bob"))["withheld"]
    release(database)
    assert get_submission(database, ada, sent[1]["id"])["scores"] == {"accuracy": 25 / 40}


def test_the_receipt_of_a_zip_says_why_a_score_is_withheld(database, capsys):
    add(database, phase(feedback="ladder"))
    ada = join(database, "ada")
    print_spread([submit(database, right, viewer=ada) for right in (20, 25)], "csv")
    table, notices = capsys.readouterr()
    assert [line.split(",")[-1] for line in table.splitlines()[1:]] == [
        "accuracy 0.5000",
        "withheld",
    ]
    assert "not significantly better" in " ".join(notices.split())


@pytest.mark.slow
@pytest.mark.parametrize(("feedback", "tells"), [("ladder", False), ("own", True)])
def test_sites_that_differ_in_withheld_scores_answer_alike(tmp_path, feedback, tells):
    rules, at = FIELDS + phase(feedback=feedback, counts="best") + "contrastive = 1", hours(-0.5)

    def site(right):
        with Database.open(Settings(home=tmp_path / str(right)), create=True) as database:
            add(database, rules)
            ada, bob = join(database, "ada"), join(database, "bob")
            for name, seed, hits in [
                ("a", 1, 20),
                ("a", 2, right),
                ("b", 1, right),
                ("c", 1, right),
            ]:
                submit(database, hits, name, ada, at, seed=seed, fields={"data": "open"})
            with database.read() as session:
                files = session.execute(select(Submission.id, Submission.variant_id)).all()
            ids, rows = [id_ for id_, _ in files], sorted({row for _, row in files})[:2]
            app = make_app(database)
            return {
                (viewer.name, address): (status, _without_secrets(text))
                for viewer in ((ada,) if tells else (ada, bob, ANONYMOUS))
                for address, (status, text) in read_everything(app, viewer, rows, ids[:3]).items()
            }

    low, high = site(10), site(24)
    differing = [key for key in low if low[key] != high[key] and not key[1].endswith("/file?")]
    assert bool(differing) == tells, differing


def _without_secrets(text):
    return re.sub(r'(csrf_token|form_id)" value="[^"]*"|[0-9a-f]{48}', "", text)
