"""Every route, and the status that each role gets from it on the sites of `twin_sites`.

A new route needs a row here. For a POST, what follows the "?" is sent as the form, and `file`
names one of `FILES`. "in" stands for a redirect to the log-in page. The second column is for four
roles who are all outsiders, with a status each where they differ.
"""

from dataclasses import dataclass

from leaderboard.services.analyses import all_analyses
from tests.web.twin_sites import predictions, table

OUTSIDERS = ("outsider", "pending", "removed", "neighbour")
ROLES = ("anonymous", *OUTSIDERS, "rival", "participant", "organiser", "admin")
FILES = {
    "good": table(predictions("a")),
    "odd": table(["gnu", *predictions("a")[1:]]),
    "short": b"id,label\n0,dog\n",
}

# anonymous, outsiders, rival, participant, organiser, admin
_TABLE = """
200 200 200 200 200 200  GET /
200 200 200 200 200 200  GET /how-to-read
200 200 200 200 200 200  GET /healthz
200 200 200 200 200 200  GET /static/site.css

200 200 200 200 200 200  GET /signup
303 303 303 303 303 303  POST /signup?name=new&password=a+few+words
200 200 200 200 200 200  GET /login
422 422 422 422 422 422  POST /login?name=admin&password=guess
303 303 303 303 303 303  POST /logout
200 200 200 200 200 200  GET /reset
422 422 422 422 422 422  POST /reset?who=admin
200 200 200 200 200 200  GET /reset/{reset}
303 303 303 303 303 303  POST /reset/{reset}?password=a+few+words
in  200 200 200 200 200  GET /account
in  200 200 200 200 200  GET /account/email
in  422 422 422 422 422  POST /account/email?password=guess
in  200 200 200 200 200  GET /account/password
in  422 422 422 422 422  POST /account/password?old_password=guess
in  422 422 422 422 422  POST /account/confirm
in  200 200 200 200 200  GET /account/confirm/guess
in  404 404 404 404 404  POST /account/confirm/guess
in  404 404 404 404 404  GET /account/connect
in  404 404 404 404 404  POST /account/connect
404 404 404 404 404 404  GET /login/oidc
404 404 404 404 404 404  GET /login/oidc/callback
404 404 404 404 404 404  GET /b/cup/-/pages/9
in  403 403 404 404 404  GET /b/club/-/pages/9
in  200 200 200 200 200  GET /account/delete
in  422 422 422 422 422  POST /account/delete?password=guess
in  201 201 201 201 201  POST /account/tokens
in  404 404 303 404 404  POST /account/tokens/{token}/revoke
in  403 403 403 403 200  GET /users
in  403 403 403 403 303  POST /users/{user}/role?role=administrator
in  403 403 403 201 201  POST /users/{user}/reset

200 200 200 200 200 200  GET /b/cup/-/join
in  403 403 200 200 200  GET /b/club/-/join
in  303,303,403,303 303 303 303 303  POST /b/cup/-/join?accept_terms=on
200 200 200 200 200 200  GET /invitations/{invitation}
in  303,303,403,303 409 303 303 303  POST /invitations/{invitation}?accept_terms=on
in  403 200 200 200 403  GET /b/cup/-/team
in  403 303 303 303 403  POST /b/cup/-/team?team=Owls
in  403 303 303 303 403  POST /b/cup/-/team/invitation
in  403 409 409 303 403  POST /b/cup/-/team/leave
in  403 403 403 200 200  GET /b/cup/-/people
in  403 403 403 200 200  GET /b/cup/-/people/{user}
in  403 403 403 303 303  POST /b/cup/-/people/{user}?change=appoint
in  403 403 403 303 303  POST /b/cup/-/people/invitation

200 200 200 200 200 200  GET /b/cup
in  403 403 200 200 200  GET /b/club
in  403 403 200 200 200  GET /b/club/topics
200 200 200 200 200 200  GET /b/cup/topics/data
200 200 200 200 200 200  GET /b/cup/topics?split=practice
403 403 403 403 200 200  GET /b/cup/topics?split=practice&part=private
403 403 403 403 200 200  GET /b/cup/topics?split=dev
403 403 403 403 200 200  GET /b/cup/topics?split=test&phase=sealed&format=csv
403 403 403 403 200 200  GET /b/cup/topics?split=test&phase=late&format=html
403 403 403 403 200 200  GET /b/cup/topics?split=future
403 403 403 403 200 200  GET /b/cup/topics?split=reserve
403 403 200 200 200 200  GET /b/cup/topics?split=shared
200 200 200 200 200 200  GET /b/cup/overall?phase=open
403 403 403 403 200 200  GET /b/cup/overall?phase=sealed
200 200 200 200 200 200  GET /b/cup/topics/systems/{row}?split=practice
403 403 404 200 200 200  GET /b/cup/topics/systems/{row}?split=dev
403 403 403 403 200 200  GET /b/cup/topics/systems/{row}?phase=sealed
200 200 200 200 200 200  GET /b/cup/topics/compare?split=practice&a={row}&b={rival_row}
403 403 404 404 200 200  GET /b/cup/topics/compare?split=dev&a={row}&b={rival_row}
200 200 200 200 200 200  GET /b/cup/topics/items?split=practice&a={row}&b={rival_row}
403 403 404 404 200 200  GET /b/cup/topics/items?split=dev&a={row}&b={rival_row}&format=csv
403 403 403 403 200 200  GET /b/cup/topics/significance?split=dev
403 403 403 403 200 200  GET /b/cup/topics/progress?split=dev
403 403 403 403 200 200  GET /b/cup/topics/ablation?phase=sealed
200 200 200 200 200 200  GET /b/cup/topics/slices?split=practice
200 200 200 200 200 200  GET /b/cup/topics/curves
200 200 200 200 200 200  GET /b/cup/topics/runs?all=1
in  403 403 403 302 302  POST /b/cup/topics/runs?action=hide&id={sealed}
200 200 200 200 200 200  GET /b/cup/-/across?phase=open
403 403 403 403 200 200  GET /b/cup/-/across?phase=sealed
200 200 200 200 200 200  GET /b/cup/-/frozen/seen
403 403 403 403 200 200  GET /b/cup/-/frozen/unseen
200 200 200 200 200 200  GET /b/cup/-/downloads
in  403 200 200 200 200  GET /b/cup/-/downloads/guide.txt
403 403 403 403 200 200  GET /b/cup/-/downloads/next-round.txt
in  403 403 200 200 200  GET /b/club/-/downloads/guide.txt
404 404 404 404 404 404  GET /b/cup/-/downloads/topics/future/inputs/future.csv
404 404 404 404 404 404  GET /b/cup/-/downloads/topics/test/gold/test.csv

in  200 200 200 200 200  GET /b/cup/topics/submit
in  403 303 303 303 303  POST /b/cup/topics/submit?file=good&system=new&target=test
in  403 200 200 200 200  POST /b/cup/topics/submit?file=good&system=new&target=test&check=1
in  403 422 422 422 422  POST /b/cup/topics/submit?file=odd&system=new&target=test
in  403 200 200 200 200  GET /b/cup/-/submissions
in  200 200 200 200 200  GET /b/cup/-/submit
in  403 422 422 422 422  POST /b/cup/-/submit?file=good&system=new&target=test
in  404 404 200 200 200  GET /b/cup/-/receipt?ids={sealed}
200 200 200 200 200 200  GET /b/cup/-/overview?phase=open
403 403 403 403 200 200  GET /b/cup/-/overview?phase=sealed
403 403 403 403 200 200  GET /api/v1/benchmarks/cup/analyses/overview?phase=sealed&board=overall
401 403 422 422 422 422  POST /api/v1/benchmarks/cup/submissions?file=good&system=new&split=test
401 403 422 422 422 422  POST /api/v1/benchmarks/cup/check?file=good&system=new&split=test
200 200 200 200 200 200  GET /submissions/{listed}
in  404 200 404 200 200  GET /submissions/{dropped}
in  404 404 200 200 200  GET /submissions/{sealed}
in  403 200 403 200 200  GET /submissions/{listed}/file
in  404 404 303 303 303  POST /submissions/{own}/select
in  403 303 403 303 303  POST /submissions/{listed}/notes?note=new
in  403 303 403 303 303  POST /submissions/{listed}/withdraw?reason=why

in  403 403 403 200 200  GET /b/cup/-/organise
in  403 403 403 200 200  GET /b/cup/-/organise/announce
in  403 403 403 303 303  POST /b/cup/-/organise/announce?text=News
in  403 403 403 404 404  POST /b/cup/-/organise/announce/999/retract
in  403 403 403 200 200  GET /b/cup/-/organise/correct
in  403 403 403 200 200  POST /b/cup/-/organise/correct?split=topics/test&file=good&reason=why
in  403 403 403 200 200  GET /b/cup/-/organise/export
in  403 403 403 200 200  POST /b/cup/-/organise/export?reason=why
in  403 403 403 200 200  GET /b/cup/-/organise/extend
in  403 403 403 303 303  POST /b/cup/-/organise/extend?phase=sealed&team=rival&closes=2030-03-02+00:00+UTC&reason=why
in  403 403 403 200 200  GET /b/cup/-/organise/freeze
in  403 403 403 422 422  POST /b/cup/-/organise/freeze?name=copy&reason=why
in  403 403 403 200 200  GET /b/cup/-/organise/metric
in  403 403 403 422 422  POST /b/cup/-/organise/metric?dataset=moods&metric=bleu&reason=why
in  403 403 403 200 200  GET /b/cup/-/organise/release
in  403 403 403 303 303  POST /b/cup/-/organise/release?phase=sealed&reason=why
in  403 403 403 200 200  GET /b/cup/-/organise/unofficial
in  403 403 403 422 422  POST /b/cup/-/organise/unofficial?entry=0&reason=why
in  403 403 403 200 200  GET /b/cup/-/organise/upload
in  403 403 403 422 422  POST /b/cup/-/organise/upload?file=good
in  403 403 403 200 200  GET /b/cup/-/organise/edit/about
in  403 403 403 409 409  POST /b/cup/-/organise/edit/about?revision=0&reason=why
in  403 403 403 200 200  GET /b/cup/-/organise/edit/baselines/topics
in  403 403 403 409 409  POST /b/cup/-/organise/edit/baselines/topics?draft=none
in  403 403 403 200 200  POST /b/cup/-/organise/download
in  403 403 403 403 200  GET /new
in  403 403 403 403 422  POST /new?name=other
in  403 403 403 403 422  GET /new/expired
in  403 403 403 403 409  POST /new/expired?draft=none
in  403 403 403 403 200  GET /upload
in  403 403 403 403 422  POST /upload?file=good
in  403 403 403 200 200  GET /b/cup/-/queue
in  403 403 403 409 409  POST /b/cup/-/queue/{job}/retry

200 200 200 200 200 200  GET /api/v1/openapi.json
401 200 200 200 200 200  GET /api/v1/me
200 200 200 200 200 200  GET /api/v1/benchmarks
200 200 200 200 200 200  GET /api/v1/benchmarks/cup
401 403 403 200 200 200  GET /api/v1/benchmarks/club
401 200,200,403,200 200 200 200 200  POST /api/v1/benchmarks/cup/join?accept_terms=true
401 403 403 200 200 200  POST /api/v1/benchmarks/club/join
200 200 200 200 200 200  GET /api/v1/benchmarks/cup/quotas
200 200 200 200 200 200  GET /api/v1/benchmarks/cup/downloads
401 403 200 200 200 200  GET /api/v1/benchmarks/cup/downloads/guide.txt
403 403 403 403 200 200  GET /api/v1/benchmarks/cup/downloads/next-round.txt
200 200 200 200 200 200  GET /api/v1/benchmarks/cup/datasets/topics/board?split=practice
403 403 403 403 200 200  GET /api/v1/benchmarks/cup/datasets/topics/board?split=practice&part=private
403 403 403 403 200 200  GET /api/v1/benchmarks/cup/datasets/topics/board?split=dev
403 403 403 403 200 200  GET /api/v1/benchmarks/cup/datasets/topics/board?split=test
403 403 403 403 200 200  GET /api/v1/benchmarks/cup/datasets/overall/board?phase=sealed
401 403 403 200 200 200  GET /api/v1/benchmarks/club/datasets/topics/board
200 200 200 200 200 200  GET /api/v1/benchmarks/cup/datasets/topics/submissions
401 403 202 202 202 202  POST /api/v1/benchmarks/cup/datasets/topics/submissions?file=good&system=new&split=test
401 403 403 403 202 202  POST /api/v1/benchmarks/cup/datasets/topics/submissions?file=good&system=new&split=reserve
401 403 403 403 202 202  POST /api/v1/benchmarks/cup/datasets/topics/submissions?file=good&system=new&split=test&kind=standard
401 403 202 403 202 202  POST /api/v1/benchmarks/cup/datasets/topics/submissions?file=good&system=new&split=test&team=rival&reason=why
401 403 200 200 200 200  POST /api/v1/benchmarks/cup/datasets/topics/check?file=good&system=new&split=practice
401 403 422 422 422 422  POST /api/v1/benchmarks/cup/datasets/topics/check?file=odd&system=new&split=practice
401 403 422 422 422 422  POST /api/v1/benchmarks/cup/datasets/topics/check?file=short&system=new&split=practice
403 403 403 403 200 200  GET /api/v1/benchmarks/cup/analyses/ablation?phase=sealed
200 200 200 200 200 200  GET /api/v1/benchmarks/cup/analyses/ablation?split=practice&full={row}&row={rival_row}&row=Words
403 403 404 200 200 200  GET /api/v1/benchmarks/cup/analyses/pair?split=dev&a={row}&b=Words
403 403 404 404 200 200  GET /api/v1/benchmarks/cup/analyses/pair?split=dev&a={row}&b={rival_row}
403 403 422 422 200 200  GET /api/v1/benchmarks/cup/analyses/pair?split=dev&a=a&b=Words
200 200 200 200 200 200  GET /api/v1/benchmarks/cup/analyses/pair?split=practice&a={row}&b={rival_row}
200 200 200 200 200 200  GET /api/v1/benchmarks/cup/analyses/pair?dataset=moods&split=practice&a=a&b=-2
403 403 403 403 200 200  GET /api/v1/benchmarks/cup/analyses/slices?split=practice&part=private
200 200 200 200 200 200  GET /api/v1/benchmarks/cup/analyses/items?split=practice&a={row}&b=Words
403 403 404 404 200 200  GET /api/v1/benchmarks/cup/analyses/items?split=dev&a={row}&b={rival_row}
200 200 200 200 200 200  GET /api/v1/benchmarks/cup/analyses/across?phase=open
403 403 403 403 200 200  GET /api/v1/benchmarks/cup/analyses/across?phase=sealed
200 200 200 200 200 200  GET /api/v1/benchmarks/cup/analyses/runs?all=true
403 403 403 403 200 200  GET /api/v1/benchmarks/cup/datasets/topics/board?split=practice&select_on=test
401 403 403 403 404 404  POST /api/v1/benchmarks/cup/datasets/topics/runs/rename?system=nobody&new_name=new
401 403 403 403 404 404  POST /api/v1/benchmarks/cup/datasets/topics/runs/hide?system=nobody
401 404 404 200 200 200  GET /api/v1/submissions/{sealed}
401 404 404 200 200 200  GET /api/v1/submissions/{club}
401 404 200 404 200 200  GET /api/v1/submissions/{rivals}/file
401 404 404 200 200 200  POST /api/v1/submissions/{own}/select
401 403 200 403 200 200  POST /api/v1/submissions/{listed}/notes?note=new
401 403 200 403 200 200  POST /api/v1/submissions/{listed}/withdraw
"""  # noqa: E501


@dataclass(frozen=True)
class Row:
    method: str
    address: str
    statuses: dict


def _parse(line):
    anonymous, outsiders, *others, method, address = line.split()
    each_outsider = outsiders.split(",") if "," in outsiders else [outsiders] * len(OUTSIDERS)
    return Row(method, address, dict(zip(ROLES, [anonymous, *each_outsider, *others], strict=True)))


def _lines_of(analysis):
    """Every analysis has these. One with required parameters needs lines of its own instead."""
    page = f"{'-' if analysis.of_benchmark else 'topics'}/{analysis.page or analysis.name}"
    yield f"in  403 403 200 200 200  GET /b/club/{page}"
    if not analysis.required:
        yield f"401 403 403 200 200 200  GET /api/v1/benchmarks/club/analyses/{analysis.name}"


_LINES = [*_TABLE.splitlines(), *(line for each in all_analyses() for line in _lines_of(each))]
ROWS = [_parse(line) for line in _LINES if line]
