"""Pages say whose a score is and of which part, and cut nothing off silently."""

import csv
import io

import pytest

from leaderboard.services.analyses.history import read_progress
from leaderboard.services.core.access import ANONYMOUS, LOCAL_ADMIN
from leaderboard.services.queue.runner import complete_jobs
from tests.hosting import labels
from tests.services.analyses.project import analyse
from tests.services.factories import (
    GOLD_WITH_PARTS,
    TASK,
    add,
    hours,
    join,
    phase,
    release,
    submit,
)

OPEN = 'gold_access = "everyone"'


def records(response):
    return list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig"))))


def test_every_view_says_which_file_stands_while_sealed(cup, client_for, api_for):
    first, _ = (cup.submit(cup.ann, name)["id"] for name in ("first", "second"))
    ann = client_for(cup.ann)
    assert "(second, run.csv) stands for Ants" in ann.get(f"/submissions/{first}").text
    assert ann.get("/b/cup/-/submissions").text.count("stands for the team") == 1
    again = {"file": (io.BytesIO(labels()), "run.csv"), "system": "first"}
    api = api_for(cup.ann)
    receipt = api.post("/api/v1/benchmarks/cup/datasets/reviews/submissions", data=again).json
    assert (receipt["retry"], receipt["stands"], receipt["standing"][0]["id"]) == (
        True,
        True,
        first,
    )
    complete_jobs(cup.database)
    assert cup.ranks() == {"first": 1}


def test_a_team_edits_its_note_and_a_mistake_keeps_it(cup, client_for, api_for):
    address, ann = f"/submissions/{cup.submit(cup.ann, 'a')['id']}", client_for(cup.ann)
    refused = ann.post(f"{address}/notes", data={"note": "Tuned", "link": "nowhere"})
    assert (refused.status_code, 'value="Tuned"' in refused.text) == (422, True)
    ann.post(f"{address}/notes", data={"note": "Tuned"})
    saved = api_for(cup.ann).post(f"/api/v1{address}/notes", json={"link": "https://a.org"}).json
    assert (saved["note"], saved["link"]) == ("Tuned", "https://a.org")


def test_scores_name_their_part_and_namesakes_their_team(database, client):
    add(database, phase(feedback="board"), gold=GOLD_WITH_PARTS)
    ants = submit(database, 40, "submission", join(database, "ada", "Ants"))
    bees = submit(database, 20, "submission", join(database, "bob", "Bees"))
    assert "public part" in client.get("/b/task/pets/runs").text
    release(database)
    for page in ("/b/task/pets/runs?part=public", f"/submissions/{ants['id']}"):
        assert "private part" in client.get(page).text
    assert {r["Part"] for r in records(client.get("/b/task/pets/runs?format=csv"))} == {"private"}
    pair = client.get(f"/b/task/pets/compare?a={ants['row_id']}&b={bees['row_id']}").text
    assert "submission of Ants is better than submission of Bees" in pair
    assert analyse("pair", database, ANONYMOUS, TASK, "submission of Ants", "submission of Bees")
    assert "submission of Bees" in client.get("/b/task/pets/significance").text
    assert "The ceiling is 1.0" in client.get("/b/task/pets").text
    assert "The floor is 0.5" in client.get("/b/task/pets").text
    found = records(client.get("/b/task/pets/runs?search=SUBM+bee&format=csv"))
    assert [each["Team"] for each in found] == ["Bees"]


def test_slices_and_items_are_paged_and_download_whole(database, client):
    def table(label):
        return "id,label,topic\n" + "".join(f"i{i},{label(i)},t{i // 2}\n" for i in range(120))

    gold = table(lambda i: "cab"[max(0, i - 117)])
    add(database, gold=gold.encode(), split=f'{OPEN}, slice_column = "topic"')
    ours = submit(database, table(lambda i: "a" if i >= 110 else "c").encode(), "ours")["row_id"]
    other = submit(database, table(lambda i: "b").encode(), "other")["row_id"]

    slices = f"/b/task/pets/slices?row={ours}"
    assert all(words in client.get(slices).text for words in ("12 of 60 slices", "page=5"))
    assert "topic: t59" in client.get(f"{slices}&page=5").text
    assert len(records(client.get(f"{slices}&format=csv"))) == 60

    items = f"/b/task/pets/items?a={ours}&b={other}"
    changes = [each["Change"] for each in records(client.get(f"{items}&format=csv"))]
    assert changes == ["fixed"] * 111 + ["broken"] + ["both-wrong"] * 8
    assert "20 of 120 items" in client.get(f"{items}&page=3").text
    assert "different ways on 8 items" in client.get(items.replace("items", "compare")).text
    majority = analyse("pair", database, ANONYMOUS, TASK, "ours", "Majority class")["changes"]
    assert (majority["fixed"], majority["broken"], majority["both_wrong"]) == (1, 8, 1)


def test_over_time_keeps_a_leader_that_its_team_replaced(database):
    add(database, phase(opens=-9, feedback="board", counts="last"))
    ada, bob = join(database, "ada"), join(database, "bob")
    for hour, (right, system, who) in enumerate([(35, "a", ada), (9, "b", ada), (20, "c", ada)]):
        submit(database, right, system, who, hours(hour - 8))
    submit(database, 30, "d", bob)

    def seen(viewer):
        progress = read_progress(database, viewer, TASK)
        return "".join(p.name.upper() if p.record else p.name for p in progress.points)

    assert seen(LOCAL_ADMIN) == seen(ada) == "Abcd"
    assert seen(bob) == seen(ANONYMOUS) == "Acd"

    add(database, phase(opens=-9, feedback="none", counts="last"))
    release(database)
    assert (seen(bob), read_progress(database, bob, TASK).is_whole) == ("CD", False)


@pytest.mark.parametrize(("rest", "flags"), [("", ""), ('dev.gold = "gold.csv"', " --split test")])
def test_the_sample_command_names_a_split_where_it_must(database, client_for, rest, flags):
    add(database, rest)
    page = client_for(join(database, "ada")).get("/b/task/pets/submit").text
    assert f"submit task/pets predictions.csv{flags}</pre>" in page
