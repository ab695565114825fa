"""A simulated task of the shape of SemEval-2025 Task 11, from one file to the overview table."""

import csv
import io
import shutil
import subprocess
from itertools import islice, product

import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import f1_score

from leaderboard.formats.folders import zip_files
from leaderboard.services.benchmarks.apply import apply_plan
from leaderboard.services.benchmarks.load import load_plan_file
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.queue.runner import complete_jobs
from tests.outside import require
from tests.services.factories import join, phase, release

EMOTIONS, ITEMS = ("anger", "fear", "joy"), 30
BENCHMARK = """name = "task"
title = "Emotions in many languages (simulated)"

[datasets."a-{lang}"]
for_each = { lang = LANGUAGES }
file = "track_a/pred_{lang}.csv"
task = "multilabel"
metrics = ["macro_f1"]
resamples = 199
splits.test = { gold = "a/{lang}.csv" }

[datasets."b-{lang}"]
for_each = { lang = LANGUAGES }
file = "track_b/pred_{lang}.csv"
task = "regression"
gold_column = ["anger", "fear", "joy"]
metrics = ["pearson"]
resamples = 199
splits.test = { gold = "b/{lang}.csv" }

[datasets."c-{lang}"]
for_each = { lang = LANGUAGES }
file = "track_c/pred_{lang}.csv"
task = "multilabel"
metrics = ["macro_f1"]
resamples = 199
splits.test = { gold = "c/{lang}.csv" }

[overall]
track-a = { datasets = ["a-*"] }
track-b = { datasets = ["b-*"], weights = "items" }
track-c = { datasets = ["c-*"], absent = "zero" }
"""


def as_csv(language, values):
    lines = [f"{language}-{item},{','.join(map(str, row))}" for item, row in enumerate(values)]
    return "\n".join([f"id,{','.join(EMOTIONS)}", *lines, ""]).encode()


def draw(random, track):
    return random.integers(4 if track == "b" else 2, size=(ITEMS, len(EMOTIONS)))


def score(track, gold, predicted):
    if track == "b":
        return np.mean(
            [pearsonr(*pair).statistic for pair in zip(gold.T, predicted.T, strict=True)]
        )
    return f1_score(gold, predicted, average="macro")


def set_up(database, folder, count, random):
    languages = ["".join(each) for each in islice(product("abcd", repeat=3), count)]
    golds = {(track, lang): draw(random, track) for track in "abc" for lang in languages}
    for (track, language), gold in golds.items():
        (folder / track).mkdir(exist_ok=True)
        (folder / track / f"{language}.csv").write_bytes(as_csv(language, gold))
    text = BENCHMARK.replace("LANGUAGES", str(languages)) + phase(quota="{ total = 3 }")
    assert len(text.splitlines()) < 60
    (folder / "benchmark.toml").write_text(text, encoding="utf-8")
    apply_plan(database, LOCAL_ADMIN, load_plan_file(folder / "benchmark.toml"))
    return golds


def make_entry(golds, share, random):
    """A zip for about that share of the datasets, and what it should score on each."""
    files, scores, skill = {}, {}, random.uniform(0.3, 0.9)
    for number, ((track, language), gold) in enumerate(golds.items()):
        if random.random() < share or number == len(golds) - 1:
            predicted = np.where(random.random(gold.shape) < skill, gold, draw(random, track))
            files[f"final/track_{track}/pred_{language}.csv"] = as_csv(language, predicted)
            scores[f"{track}-{language}"] = score(track, gold, predicted)
    return zip_files("entry.zip", files), scores


@pytest.mark.slow
@pytest.mark.parametrize(("languages", "teams"), [(4, 3), (30, 20)], ids=["small", "full"])
def test_from_one_file_to_the_overview_table(database, api_for, client, tmp_path, languages, teams):
    random, expected = np.random.default_rng(11), {}
    golds = set_up(database, tmp_path, languages, random)
    for number in range(teams):
        team = f"team-{number}"
        entry, expected[team] = make_entry(golds, 1 if number < 2 else 0.2, random)
        form = {"file": (io.BytesIO(entry.data), entry.name), "system": f"model-{number}"}
        reply = api_for(join(database, team)).post("/api/v1/benchmarks/task/submissions", data=form)
        assert [each["dataset"] for each in reply.json["submissions"]] == list(expected[team])
    complete_jobs(database)
    assert client.get("/b/task/-/overview").status_code == 403
    release(database)

    table = csv.DictReader(io.StringIO(client.get("/b/task/-/overview?format=csv").text))
    lines = {line["Team or system"]: line for line in table if line["Kind"] == "entry"}
    assert lines.keys() == expected.keys()
    names = [f"{track}-{language}" for track, language in golds]
    for team, scores in expected.items():
        for track in "abc":
            own = [value for name, value in scores.items() if name.startswith(f"{track}-")]
            if len(own) == languages or (track == "c" and own):
                scores[f"track-{track}"] = sum(own) / languages
        columns = [*names, "track-a", "track-b", "track-c"]
        shown = {name: float(lines[team][name]) for name in columns if lines[team][name]}
        assert shown == pytest.approx(scores)

    ranked = client.get("/api/v1/benchmarks/task/analyses/overview?board=track-c").json
    assert len(ranked["columns"]) == 1 + languages
    order = sorted(expected, key=lambda team: -expected[team]["track-c"])
    assert [line["name"] for line in ranked["lines"]][:teams] == order

    latex = client.get("/b/task/-/overview?format=latex").text
    assert latex.count(r"\begin{table}") == -(-(3 + len(names)) // 12)
    assert all(latex.count(f"& {name} ") == 1 for name in names)
    require(shutil.which("pdflatex"), "LaTeX is not installed")
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{latex}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)


def test_organisers_get_one_way_to_submit_for_a_team(database, client_for, tmp_path):
    set_up(database, tmp_path, 3, np.random.default_rng(11))
    olga = client_for(join(database, "olga", organiser=True))
    desk = olga.get("/b/task/-/organise").text
    assert desk.count("Submit for a team") == 1
    assert '<a href="/b/task/-/submit">Submit for a team' in desk
    assert 'name="team"' in olga.get("/b/task/-/submit").text
