"""The organisers' forms. Whole journeys are in tests/test_competition.py."""

import io
import json
import re
import zipfile

import pytest

from leaderboard.services.accounts.users import create_user
from leaderboard.services.organisers.state import read_desk
from tests.services.factories import (
    GOLD_WITH_PARTS,
    ITEMS,
    add,
    board,
    hours,
    join,
    phase,
    release,
    submit,
)

ORGANISE = "/b/cup/-/organise"


def test_the_desks_forms_act_and_log(cup, client_for):
    cup.submit(cup.ann, "ant")
    olga = client_for(cup.olga)
    [entry] = read_desk(cup.database, cup.olga, "cup").entries
    forms = {
        "unofficial": {"entry": entry.id},
        "metric": {"dataset": "reviews", "metric": "mcc"},
        "export": {},
    }
    for action, fields in forms.items():
        assert olga.post(f"{ORGANISE}/{action}", data=fields).status_code == 422
        answer = olga.post(f"{ORGANISE}/{action}", data={"reason": f"Why {action}", **fields})
        assert f"Why {action}" in olga.get(ORGANISE).text
    with answer, zipfile.ZipFile(io.BytesIO(answer.data)) as archive:
        assert b"mcc" in archive.read("cup/boards/reviews/test/evaluation.csv")
    assert cup.ranks() == {"ant": None}


def test_a_correction_is_previewed_and_unseals_only_with_consent(database, client_for):
    add(database, phase(feedback="board"), gold=GOLD_WITH_PARTS)
    submit(database, 30, "early")
    submit(database, range(1, ITEMS), "late")
    olga, address = client_for(join(database, "olga", organiser=True)), "/b/task/-/organise/correct"
    gold = io.BytesIO(GOLD_WITH_PARTS.replace(b"Private", b"Public")), "gold.csv"

    preview = olga.post(address, data={"split": "pets/test", "reason": "Why", "file": gold}).text

    assert "all scores on private items of pets/test in the phase final, to everyone" in preview
    assert "Rank changes" in preview
    draft = re.search(r'name="draft" value="(\w+)"', preview)[1]
    assert olga.post(address, data={"draft": draft}).status_code == 409
    assert board(database)["gold_version"] == 1
    olga.post(address, data={"draft": draft, "unseal": "on"})
    assert (board(database)["gold_version"], board(database)["part"]) == (2, None)


def test_an_applicant_is_declined_and_told(database, client_for):
    add(database, top='sign_up = "approval"')
    olga, ada = join(database, "olga", organiser=True), create_user(database, "ada")
    applicant, organiser = client_for(ada), client_for(olga)
    applicant.post("/b/task/-/join")
    assert ">Decline<" in organiser.get("/b/task/-/people").text

    organiser.post(f"/b/task/-/people/{ada.user_id}", data={"change": "decline"})

    for page in ("/b/task", "/b/task/-/join", "/account"):
        assert "declined" in applicant.get(page).text.lower()
    assert applicant.post("/b/task/-/join").status_code == 403
    organiser.post(f"/b/task/-/people/{ada.user_id}", data={"change": "admit"})
    assert submit(database, 30, viewer=ada)["status"] == "scored"


@pytest.mark.parametrize(
    ("split", "closes", "leads"), [("test", 5, True), ("dev", None, True), ("dev", 5, False)]
)
def test_pages_lead_with_released_results_after_the_evaluation(
    database, client, split, closes, leads
):
    later = phase("after", -1, closes, split, feedback="board")
    add(database, 'dev = { gold = "gold.csv" }' + phase(opens=-3, closes=-2) + later)
    submit(database, 30, "winner", join(database, "ada"), at=hours(-3))
    release(database)
    for page in ("/b/task", "/b/task/pets"):
        assert ("winner" in client.get(page).text) == leads
    assert "winner" not in client.get("/b/task/pets?phase=after").text
    assert json.loads(client.get("/b/task/pets?format=json").text)["phase"] == "after"
    assert board(database)["phase"] == "after"
