"""Scoring programs on a stored benchmark, and a Codabench bundle from import to verdicts."""

import shlex
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from leaderboard.cli import main
from leaderboard.errors import InputError
from leaderboard.formats.folders import files_in, read_folder
from leaderboard.services.accounts.users import create_user
from leaderboard.services.benchmarks.downloads import list_downloads, read_download
from leaderboard.services.benchmarks.edit import add_metric
from leaderboard.services.benchmarks.summary import describe_benchmark
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.organisers.uploads import preview_upload
from leaderboard.services.queue import runner
from leaderboard.services.scoring.scorer import clear_caches
from leaderboard.services.submissions.admission import submit_and_score
from leaderboard.services.submissions.queries import get_submission
from leaderboard.services.submissions.upload import Upload
from leaderboard.web.app import create_app
from tests.programs import ACCURACY, GOLD, answers, entry, write
from tests.services.factories import TASK, board, join, row_named

COMPETITION = """
version: 2
title: Birds and beasts
description: Simulated labels.
terms: terms.html
image: logo.png
docker_image: some/image
registration_auto_approve: true
pages: [{title: Evaluation, file: evaluation.md}]
tasks:
  - {index: 0, name: Practice, reference_data: dev/, scoring_program: scorer}
  - {index: 1, name: Final, reference_data: final, scoring_program: scorer/}
solutions:
  - {index: 0, name: Rules, tasks: [0], path: rules}
  - {index: 1, name: Broken, tasks: [0], path: broken}
phases:
  - {index: 0, name: Warm up, start: 1-2-2020, end: 2998-01-01, tasks: [0], public_data: public}
  - {index: 1, name: Final, start: 2999-01-01, tasks: [1], hide_output: true, max_submissions: 2,
     max_submissions_per_day: 0}
leaderboards:
  - title: Results
    submission_rule: Force_Best
    primary_index: 1
    columns:
      - {index: 0, title: Accuracy, key: accuracy}
      - {index: 1, title: Errors, key: error rate, sorting: asc}
      - {index: 2, title: Both, key: both, computation: sum, computation_indexes: [0, 1]}
"""
BUNDLE = {
    "competition.yaml": COMPETITION,
    "terms.html": "<h1>Terms</h1><p>Be <b>fair</b>.</p>",
    "evaluation.md": "By accuracy.",
    "logo.png": (Path(__file__).parents[2] / "docs" / "board.png").read_bytes(),
    "dev/gold.csv": GOLD,
    "final/gold.csv": GOLD.replace("wren", "lark"),
    "public/gold.csv": GOLD,
    "rules/answer.csv": answers(30),
    "broken/answer.csv": "1,crash\n",
    **{f"scorer/{name}": text for name, text in ACCURACY.items()},
}
BENCHMARK = """name = "task"
[datasets.pets]
scorer = "scorer"
metrics = ["accuracy"]
splits.test = { gold = "dev", gold_access = "organisers" }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "Task", BUNDLE)


def run(command, status=0):
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def submit(database, text, viewer=LOCAL_ADMIN):
    return submit_and_score(database, viewer, TASK, Upload(entry(text), "ours"))


@pytest.mark.slow
def test_a_bundle_runs_from_import_to_verdicts(database, folder):
    Path("Task.zip").write_bytes(read_folder(folder).data)
    said = run("add Task.zip")
    assert "Not carried over: the settings docker_image" in said
    assert "Not carried over: Broken as a baseline of warm-up" in said
    assert "holds gold.csv, which equals a file of the reference" in said
    assert "nothing changed" in run("add Task")

    info = describe_benchmark(database, LOCAL_ADMIN, "task")
    assert (info.title, info.sign_up) == ("Birds and beasts", "open")
    assert info.terms == "# Terms\n\nBe **fair**.\n"
    assert [
        (p.name, f"{p.opens_at:%F}", p.total_quota, p.daily_quota, p.feedback, p.counts)
        for p in info.phases
    ] == [
        ("warm-up", "2020-01-02", 100, 5, "board", "best"),
        ("final", "2999-01-01", 2, None, "none", "best"),
    ]
    client = create_app(database).test_client()
    page = client.get("/b/task").text
    assert '<img class="logo" src="data:image/png;base64,iVBOR' in page
    assert '<a href="/b/task/-/pages/1">Evaluation</a>' in page
    assert "By accuracy." in client.get("/b/task/-/pages/1").text
    [download] = list_downloads(database, LOCAL_ADMIN, "task")
    assert list(files_in(read_download(database, LOCAL_ADMIN, "task", download.name))) == [
        "gold.csv"
    ]

    sent = submit(database, answers(6))
    assert sent["scores"] == pytest.approx({"error_rate": 0.1, "accuracy": 0.9, "both": 1})
    found = board(database)
    assert found["definitions"][found["metrics"][0]]["title"] == "Errors"
    [comparison] = row_named(found, "ours")["comparisons"]
    assert (comparison["baseline"], comparison["verdict"]) == ("Rules", "better")
    assert "for test sets of this size" in run("show task --methods")


@pytest.mark.parametrize(
    ("change", "mention"),
    [
        (lambda c: c["tasks"][0].update(ingestion_program="scorer"), "needs participants' code"),
        (lambda c: c["solutions"][0].update(path="scorer"), "needs participants' code"),
        (lambda c: c.pop("version"), "version 2"),
        (lambda c: c["phases"][0].update(start="soon"), "phases[1].start"),
        (lambda c: c["tasks"][0].update(reference_data="../Task/dev"), "holds no ../Task/dev"),
    ],
)
def test_a_bundle_that_cannot_work_is_refused(settings, folder, change, mention):
    change(competition := yaml.safe_load(COMPETITION))
    write(folder, {"competition.yaml": yaml.safe_dump(competition)})
    assert mention in run("add Task --name other", status=1)


@pytest.mark.slow
def test_a_program_is_stored_and_a_change_rescores(database, folder, monkeypatch):
    write(folder, {"benchmark.toml": BENCHMARK.replace("organisers", "everyone")})
    run("add Task/benchmark.toml")
    assert [each.file_name for each in list_downloads(database, LOCAL_ADMIN, "task")] == ["dev.zip"]
    write(
        folder,
        {"scorer/score.awk": ACCURACY["score.awk"].replace(", right / n", ", right / n / 2")},
    )
    clear_caches()
    assert submit(database, answers(6))["scores"] == {"accuracy": 0.9}

    assert "its scoring program changed" in run("add Task/benchmark.toml")
    assert row_named(board(database), "ours")["scores"]["accuracy"]["value"] == 0.45


@pytest.mark.slow
def test_the_output_is_for_organisers_and_progress_for_the_team(database, monkeypatch):
    run("add task --gold Task/dev --scorer Task/scorer --metric accuracy")
    ann = join(database, "ann", "Ants")
    failed = submit(database, "1,crash\n", ann)
    assert (failed["status"], "heron" in str(failed)) == ("failed", False)
    assert get_submission(database, LOCAL_ADMIN, failed["id"])["output"] == "expected heron"

    seen, progress = [], runner._JobWatcher.progress

    def look(watcher, done, total):
        progress(watcher, done, total)
        seen.append(get_submission(database, ann, failed["id"] + 1)["progress"])

    monkeypatch.setattr(runner, "_PROGRESS_SECONDS", 0)
    monkeypatch.setattr(runner._JobWatcher, "progress", look)
    scored = submit(database, answers(6), ann)
    assert (seen[0], seen[-1], "heron" in str(scored)) == (2, 100, False)
    assert "the first is heron" in get_submission(database, LOCAL_ADMIN, scored["id"])["output"]


@pytest.mark.slow
def test_a_private_part_needs_a_program_that_scores_subsets(database, folder):
    header, *rows = GOLD.splitlines()
    parts = [f"{row},{'Public' if at % 2 else 'Private'}\n" for at, row in enumerate(rows)]
    lenient = ACCURACY["score.awk"].replace("!($1 in gold) || ", "")
    whole_only = lenient.replace('print "the', 'if (n < 60) exit 1; print "the')
    write(
        folder,
        {"dev/gold.csv": f"{header},Usage\n{''.join(parts)}", "scorer/score.awk": whole_only},
    )
    command = "add task --gold Task/dev --scorer Task/scorer --metric accuracy"
    assert "must be able to score subsets" in run(command, status=1)

    write(folder, {"scorer/score.awk": lenient})
    run(f"{command} --baseline Task/rules")
    submit(database, answers(3))
    scores = [
        row_named(board(database, part=part), "ours")["scores"] for part in ("public", "private")
    ]
    assert [each["accuracy"]["value"] for each in scores] == pytest.approx([29 / 30, 28 / 30])
    with pytest.raises(InputError, match="scored in parts"):
        submit(database, "1,heron\n")


@pytest.mark.parametrize(
    "text",
    [
        BENCHMARK,
        BENCHMARK.replace('scorer = "scorer"\n', "").replace("{ ", '{ scorer = "scorer", '),
    ],
)
def test_no_upload_installs_a_program(database, folder, text):
    admin = create_user(database, "root", is_admin=True)
    with pytest.raises(InputError, match="is a Codabench bundle"):
        preview_upload(database, admin, read_folder(folder))
    (folder / "competition.yaml").unlink()
    write(folder, {"benchmark.toml": text})
    with pytest.raises(InputError, match="names a program"):
        preview_upload(database, admin, read_folder(folder))


@pytest.mark.parametrize(
    "metric",
    [
        "planted:metric(by=half)",
        "average(of=accuracy|planted:metric)",
        "average(by=half, of = f1(class=a)|planted:metric(direction=lower))",
    ],
)
def test_no_form_or_upload_names_code(database, metric):
    with pytest.raises(InputError, match="names code"):
        add_metric(database, LOCAL_ADMIN, TASK, metric, "Asked")
    text = BENCHMARK.replace('scorer = "scorer"\n', "").replace("accuracy", metric)
    admin = create_user(database, "root", is_admin=True)
    with pytest.raises(InputError, match="names code"):
        preview_upload(database, admin, entry(text, "benchmark.toml"))
