"""Runs every command of docs/lab.md, in order, as a lab member would."""

import csv
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from tests.outside import ROOT

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(3)


def read(name):
    return list(csv.DictReader(Path(name).read_text(encoding="utf-8").splitlines()))


def predict(rows, accuracy):
    wrong = {"good": "bad", "bad": "good"}
    return {
        row["id"]: row["label"] if RANDOM.random() < accuracy else wrong[row["label"]]
        for row in rows
    }


def write_run(name, rows, accuracy):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    lines = (f"{item},{label}\n" for item, label in predict(rows, accuracy).items())
    Path(name).write_text("id,prediction\n" + "".join(lines), encoding="utf-8")


def train_on_splits():
    test = read("splits/test.csv")
    write_run("svm.csv", test, 0.7)
    for seed in (1, 2):
        write_run(f"runs/bert/{seed}.csv", test, 0.93)
        write_run(f"ablations/no-pretraining/{seed}.csv", test, 0.6)
    for c, accuracy in {0.1: 0.6, 1: 0.85, 10: 0.65}.items():
        for split in ("validation", "test"):
            write_run(f"grid/{split}/{c}.csv", read(f"splits/{split}.csv"), accuracy)
    for split in ("train", "validation"):
        for epochs in (1, 10):
            write_run(
                f"curve/{split}/{epochs}/1.csv", read(f"splits/{split}.csv"), 0.6 + epochs / 40
            )


def train_on_folds():
    rows = read("folds/cross-validation.csv")
    for repeat in (1, 2):
        for fold in "12345":
            held_out = [row for row in rows if row[f"fold_{repeat}"] == fold]
            write_run(f"cv/bert/{repeat}-{fold}.csv", held_out, 0.9)
    for system, accuracy in {"bert": 0.93, "svm": 0.7}.items():
        write_run(f"held-out/{system}.csv", read("folds/test.csv"), accuracy)


def follow(guide):
    """What each command printed."""
    printed = {}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", guide, re.DOTALL):
        if language == "python":
            script = {"predictions": predict(read("splits/test.csv"), 0.8)}
            exec(block, script)
            script["site"].close()
            continue
        for line in block.splitlines():
            line, _, file = line.partition(" > ")
            result = CliRunner().invoke(main, shlex.split(line)[1:], catch_exceptions=False)
            if file:
                Path(file).write_bytes(result.stdout_bytes)
            assert result.exit_code == 0, f"{line}\n{result.output}"
            printed[line.removeprefix("leaderboard ")] = result.stdout
            if line.startswith("leaderboard split"):
                train_on_folds() if "--folds" in line else train_on_splits()
    return printed


def test_the_guide_leads_from_a_gold_file_to_a_table(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (
        f"r{n},{'good' if n % 3 else 'bad'},{'books' if n % 2 else 'films'}\n" for n in range(1000)
    )
    Path("all.csv").write_text("id,label,genre\n" + "".join(rows), encoding="utf-8")

    printed = follow((ROOT / "docs" / "lab.md").read_text(encoding="utf-8"))

    table = printed["show reviews --split test --row bert --row svm --format latex"]
    assert re.search(r"bert & \\textbf\{0\.9\d+ .*\\pm", table), table
    selected = printed["show reviews --split test --select-on validation --format latex"]
    assert re.findall(r"linear \(c=(.*?)\)", selected) == ["1"]
    assert "linear: best of 3" in selected
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
    assert "Holm" in printed["show reviews --split test --methods"]
    assert "Longer warm-up" in printed["runs list reviews --param lr=3e-5 --format csv"]
    assert printed["analyse pair reviews bert svm --split test"].endswith("better.\n")
    assert "no-pretraining" in printed["analyse ablation reviews bert --split test --format latex"]
    assert "2 × 5-fold" in " ".join(printed["show reviews/folded --split cv"].split())
    assert "unranked" not in printed["show reviews/folded --split cv"]
