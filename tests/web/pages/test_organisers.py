"""The organisers' forms. Whole journeys are in tests/test_competition.py."""

import io
import zipfile

from leaderboard.services.organisers.actions import read_desk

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
