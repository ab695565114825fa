"""The participants' forms. Whole journeys are in tests/test_competition.py."""

import io

import pytest

from leaderboard.services.core.audit import read_log
from leaderboard.services.queue.runner import complete_jobs
from tests.hosting import apply_files, cup_files, labels

SUBMIT = "/b/cup/reviews/submit"
ORGANISE = "/b/cup/-/organise"


def send(client, data=None, name="run.csv", **fields):
    file = (io.BytesIO(data or labels(wrong=range(13))), name)
    return client.post(SUBMIT, data={"file": file, "system": "ant", **fields})


def test_a_submissions_page_updates_itself_until_it_is_scored(cup, client_for):
    ann = client_for(cup.ann)
    address = send(ann).location
    assert "Refresh" in ann.get(address).headers
    complete_jobs(cup.database)
    scored = ann.get(address)
    assert "Refresh" not in scored.headers
    assert "sealed" in scored.text
    assert "0.870" not in scored.text + ann.get("/b/cup/-/submissions").text
    assert "0.870" in client_for(cup.olga).get(address).text
    assert client_for(cup.bob).get(address).status_code == 404


def test_checks_refusals_and_retries_cost_no_quota(cup, client_for):
    ann = client_for(cup.ann)
    assert "is valid" in send(ann, check="on").text
    assert send(ann, b"id,label\ntest0,good\n").status_code == 422
    assert send(ann).location == send(ann).location
    page = ann.get(SUBMIT).text
    assert "<b>1 left</b>" in page
    assert "resets" in page


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"seed": "one"}, "whole number"),
        ({"params": "lr"}, "NAME=VALUE"),
        ({"link": "javascript:alert(1)"}, "no web address"),
        ({"name": ""}, "No file was chosen"),
    ],
)
def test_a_refused_form_keeps_its_input(cup, client_for, fields, message):
    answer = send(client_for(cup.ann), note="my note", **fields)
    assert answer.status_code == 422
    assert message in answer.text
    assert 'value="my note"' in answer.text


def test_what_a_participant_types_stays_text(cup, client_for):
    markup, olga = "<script>x</script>", client_for(cup.olga)
    typed = {"system": markup, "note": markup, "tags": markup, "params": f"{markup}={markup}"}
    address = send(client_for(cup.ann), name="../<i>.html", **typed).location
    complete_jobs(cup.database)
    olga.post(f"{address}/withdraw", data={"reason": markup})
    for page in (address, "/b/cup/-/submissions", ORGANISE, f"{ORGANISE}/unofficial"):
        text = olga.get(page).text
        assert "&lt;script&gt;" in text
        assert markup not in text
    file = olga.get(f"{address}/file")
    assert file.data == labels(wrong=range(13))
    assert file.mimetype == "application/octet-stream"
    assert file.headers["Content-Disposition"] == "attachment; filename=_i_.html"


def test_selecting_and_withdrawing_change_the_teams_row(cup, client_for):
    first, _ = (cup.submit(cup.ann, name)["id"] for name in ("first", "second"))
    ann = client_for(cup.ann)
    ann.post(f"/submissions/{first}/select")
    assert cup.ranks() == {"first": 1}
    ann.post(f"/submissions/{first}/withdraw")
    assert cup.ranks() == {"second": 1}
    assert "<b>0 left</b>" in ann.get(SUBMIT).text


def test_an_organiser_submits_for_a_team_after_the_deadline_with_a_reason(cup, client_for):
    cup.reschedule(opens=-2, closes=-1)
    olga, fields = client_for(cup.olga), {"team": "Bees", "target": "test/evaluation"}
    assert "No phase is open" in client_for(cup.bob).get(SUBMIT).text
    assert "Give a reason" in send(olga, **fields).text
    assert send(olga, reason="Sent by mail", **fields).status_code == 303
    assert read_log(cup.database, cup.olga, "cup").events[0].reason == "Sent by mail"


def test_changed_terms_are_put_to_those_who_joined_before(cup, client_for, api_for):
    ann, bob, asked = client_for(cup.ann), api_for(cup.bob), "have not accepted the terms"
    cup.reschedule(closes=2)
    assert asked not in ann.get("/b/cup").text
    files = cup_files()
    files["benchmark.toml"] = files["benchmark.toml"].replace(b"One team a", b"No model as a")
    apply_files(cup.database, files)

    assert asked in ann.get("/b/cup").text
    assert asked in ann.get(SUBMIT).text
    assert "No model as a person" in ann.get("/b/cup/-/join").text
    ann.post("/b/cup/-/join", data={"accept_terms": "on"})
    assert asked not in ann.get(SUBMIT).text
    for accepts in (False, True):
        role = bob.post("/api/v1/benchmarks/cup/join", json={"accept_terms": accepts}).json
        assert (role["team"], role["has_accepted_terms"]) == ("Bees", accepts)
