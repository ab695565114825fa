import io
import json
import re

import pytest

from leaderboard.errors import ConflictError
from leaderboard.services.accounts import membership
from leaderboard.services.accounts.membership import join_benchmark
from leaderboard.services.accounts.users import create_user
from leaderboard.services.queue.runner import complete_jobs
from leaderboard.web.api import schemas
from leaderboard.web.errors import STATUSES
from tests.outside import ROOT
from tests.people import member_of
from tests.web.small_task import add_task, answers

TASK = "/api/v1/benchmarks/task"
WORDS = f"{TASK}/datasets/words"


@pytest.fixture
def ada(database):
    return member_of(database, add_task(database), "ada", team="Owls")


@pytest.fixture
def api(api_for, ada):
    return api_for(ada)


def send(api, data=None, to="submissions", **fields):
    file = (io.BytesIO(answers() if data is None else data), "run.csv")
    return api.post(f"{WORDS}/{to}", data={"file": file, "system": "svm", **fields})


def refusal(response):
    assert list(response.json) == ["error"]
    return response.status_code, response.json["error"]["code"], response.json["error"]["message"]


def used(api):
    return api.get(f"{TASK}/quotas").json["results"][0]["used"]


def test_a_file_is_accepted_then_scored_then_on_the_board(database, api, client):
    sent = send(api, answers(wrong=2), seed="1", params='{"lr": 3e-5}', tags='["x"]', note="")
    assert (sent.status_code, sent.json["status"]) == (202, "queued")
    assert api.get(sent.location).json["scores"] is None
    complete_jobs(database)
    submission = api.get(sent.location).json
    assert (submission["status"], submission["scores"]) == ("scored", {"accuracy": 0.75})
    assert (submission["seed"], submission["params"], submission["tags"]) == (
        1,
        {"lr": 3e-5},
        ["x"],
    )
    assert submission["row"] in client.get(f"{WORDS}/board").json["rows"]
    assert api.get(f"{sent.location}/file").data == answers(wrong=2)


def test_replies_hold_exactly_what_the_description_says(database, api):
    location = send(api).location
    complete_jobs(database)
    for schema, response in [
        (schemas.BoardReply, api.get(f"{WORDS}/board")),
        (schemas.SubmissionReply, api.get(location)),
        (schemas.SubmissionPage, api.get(f"{WORDS}/submissions")),
        (schemas.Check, send(api, to="check")),
    ]:
        assert schema.model_validate(response.json).model_dump(mode="json") == response.json


def test_only_a_new_valid_file_costs_quota(api):
    first, again = send(api).json, send(api).json
    assert (again["id"], first["retry"], again["retry"]) == (first["id"], False, True)
    assert send(api, answers(1), to="check").json["status"] == "valid"
    assert refusal(send(api, b"id,label\ni0,a\n"))[:2] == (422, "invalid_input")
    assert used(api) == 1
    assert [send(api, answers(wrong)).status_code for wrong in (1, 2)] == [202, 202]
    assert refusal(send(api, answers(3)))[:2] == (429, "over_quota")


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"splt": "test"}, "splt"),
        ({"seed": "one"}, "seed"),
        ({"seed": str(2**64)}, "seed"),
        ({"params": "lr=1"}, "params"),
        ({"params": '{"lr": NaN}'}, "params"),
        ({"params": "[" * 5000}, "params"),
        ({"run_seconds": "inf"}, "run_seconds"),
        ({"system": ""}, "system"),
        ({"file": "run.csv"}, "file"),
        ({"file": (io.BytesIO(b"x"), "")}, "file"),
    ],
)
def test_a_faulty_field_is_named(api, fields, named):
    status, code, message = refusal(send(api, **fields))
    assert (status, code) == (422, "invalid_input")
    assert named in message
    assert used(api) == 0


def test_two_files_at_once_are_refused_rather_than_one_dropped(api):
    files = [(io.BytesIO(answers(wrong)), "run.csv") for wrong in (0, 1)]
    assert refusal(send(api, file=files))[2].startswith("file is given 2 times")


def test_each_refusal_has_its_status_and_code(database, api, api_for, app):
    anonymous, outsider = app.test_client(), api_for(create_user(database, "bo"))
    wrong_token = anonymous.get(f"{WORDS}/board", headers={"Authorization": "Bearer lb_0"})
    assert wrong_token.headers["WWW-Authenticate"] == "Bearer"
    assert [
        refusal(response)[:2]
        for response in (
            wrong_token,
            anonymous.post(f"{WORDS}/submissions"),
            send(outsider),
            send(api, split="test"),
            api.get(f"{WORDS}/board?split=test"),
            api.get(f"{TASK}/datasets/wrods/board"),
            api.get("/api/v1/nothing"),
            api.delete(f"{WORDS}/board"),
            api.get(f"{WORDS}/submissions?limit=0"),
            api.post(f"{TASK}/join", data="{", content_type="application/json"),
        )
    ] == [
        (401, "unauthenticated"),
        (401, "unauthenticated"),
        (403, "forbidden"),
        (403, "closed"),
        (403, "sealed"),
        (404, "not_found"),
        (404, "not_found"),
        (405, "method_not_allowed"),
        (422, "invalid_input"),
        (400, "bad_request"),
    ]


def follow(api, path, key):
    pages = []
    while path:
        page = api.get(path).json
        pages.append(page[key])
        path = page["next"]
    assert page["total"] == sum(map(len, pages))
    return pages


def test_pages_add_up_to_the_whole(database, api):
    ids = [send(api, answers(wrong), system=f"s{wrong}").json["id"] for wrong in range(3)]
    complete_jobs(database)
    pages = follow(api, f"{WORDS}/submissions?limit=2&mine=true", "results")
    assert [[each["id"] for each in page] for page in pages] == [ids[:0:-1], ids[:1]]
    pages = follow(api, f"{WORDS}/board?limit=2&split=dev", "rows")
    assert len(pages) > 1
    assert [row for page in pages for row in page] == api.get(f"{WORDS}/board").json["rows"]


def test_a_script_joins_reads_the_rules_and_downloads(database, ada, api_for):
    api = api_for(create_user(database, "bo"))
    assert api.get(f"{TASK}/downloads/guide.txt").status_code == 403
    assert "terms" in refusal(api.post(f"{TASK}/join", json={}))[2]
    assert (
        api.post(f"{TASK}/join", json={"team": "Larks", "accept_terms": True}).json["team"]
        == "Larks"
    )
    assert api.get("/api/v1/me").json["benchmarks"][0]["team"] == "Larks"
    [benchmark] = api.get("/api/v1/benchmarks").json["results"]
    assert benchmark == api.get(TASK).json
    phases = {phase["name"]: (phase["state"], phase["closes_at"]) for phase in benchmark["phases"]}
    assert phases == {"practice": ("open", None), "final": ("closed", "2021-01-01T00:00:00Z")}
    [download] = api.get(f"{TASK}/downloads").json["results"]
    assert api.get(f"{TASK}/downloads/{download['name']}").data == b"Read me."


def entries(api):
    rows = api.get(f"{WORDS}/board").json["rows"]
    return [(row["team"], row["name"]) for row in rows if row["kind"] == "entry"]


def test_a_team_selects_and_withdraws(database, api_for):
    api = api_for(member_of(database, add_task(database, counts="selected"), "ada"))
    first = send(api, system="first").location
    send(api, answers(1), system="second")
    complete_jobs(database)
    assert api.post(f"{first}/select").json["selected"]
    assert entries(api) == [("ada", "first")]
    assert api.post(f"{first}/withdraw").json["withdrawn"]
    assert entries(api) == [("ada", "second")]
    assert used(api) == 2


def test_a_team_that_has_submitted_keeps_its_members_and_may_change_its_name(database, ada, api):
    send(api)
    complete_jobs(database)
    other_team = membership.read_team(database, member_of(database, "task", "bo"), "task")
    with pytest.raises(ConflictError, match="has submitted"):
        join_benchmark(database, ada, invitation=other_team.invitation)
    with pytest.raises(ConflictError, match="has submitted"):
        membership.leave_team(database, ada, "task")
    membership.rename_team(database, ada, "task", "Night Owls")
    assert entries(api) == [("Night Owls", "svm")]


def api_routes(app):
    return {
        (method, re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }


def test_the_description_covers_every_route_and_nothing_else(app, client):
    spec = client.get("/api/v1/openapi.json").json
    described = {(method.upper(), path) for path in spec["paths"] for method in spec["paths"][path]}
    assert described == api_routes(app)
    referred = set(re.findall(r'"\$ref": "([^"]+)"', json.dumps(spec)))
    assert referred <= {f"#/components/schemas/{name}" for name in spec["components"]["schemas"]}
    assert "rank_range" in spec["components"]["schemas"]["Board.Row"]["properties"]


def test_the_description_has_every_refusal_and_a_boards_paging(client):
    spec = client.get("/api/v1/openapi.json").json
    dataset = "/api/v1/benchmarks/{benchmark}/datasets/{dataset}"
    for action in ("submissions", "check"):
        described = spec["paths"][f"{dataset}/{action}"]["post"]["responses"]
        assert {str(status) for status in STATUSES.values()} <= set(described)
    assert {"304", "409", "503"} <= set(spec["paths"][f"{dataset}/board"]["get"]["responses"])
    schemas = spec["components"]["schemas"]
    board = schemas[schemas["Board"]["$ref"].rpartition("/")[2]]
    assert {"rows", "total", "next"} <= set(board["properties"])
    assert not {"total", "next"} & set(board["required"])


def test_the_docs_list_every_route_and_field(app):
    docs = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    short = {"{benchmark}": "B", "{dataset}": "D", "{submission_id}": "ID", "{name}": "NAME"}
    for method, path in api_routes(app):
        route = re.sub("{.*?}", lambda m: short[m[0]], path[7:])
        assert f"`{method} {re.sub('(?<=/analyses/).*', 'NAME', route)}`" in docs
    assert [name for name in schemas.UploadForm.model_fields if f"`{name}`" not in docs] == []


def test_a_body_that_is_no_json_is_told_so(api):
    sent = api.post(f"{TASK}/join", data="{'team': 'Larks'}", content_type="application/json")
    assert refusal(sent)[2].startswith("The body is not valid JSON. /api/v1/openapi.json")
