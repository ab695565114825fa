"""The slips that a lab member makes, and what the commands say to them."""

import csv
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score

from leaderboard.cli import main
from tests.services.factories import ITEMS, answers, label

FOLDS = [range(10), range(10, ITEMS)]


def run(line, fails=False):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result


@pytest.fixture(autouse=True)
def files(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "".join(f"i{i},{label(i)},d{i // 4},{int(i in FOLDS[1])}\n" for i in range(ITEMS))
    Path("gold.csv").write_text("id,label,doc,fold\n" + lines)
    Path("whole.csv").write_bytes(answers(30))
    for fold, items in enumerate(FOLDS):
        Path(f"fold-{fold}.csv").write_bytes(answers(30, items))


def test_groups_shared_with_the_training_file_are_reported():
    Path("train.csv").write_text("id,label,doc\nt1,cat,d0\nt2,dog,d3\nt3,cat,other\n")
    Path("bare.csv").write_text("id,label\nt1,cat\nt2,dog\n")
    said = run("add a --gold gold.csv --group-column doc --train train.csv").stderr
    assert "test and train share 2 groups ('d0', 'd3')" in said
    assert "share" not in run("add b --gold gold.csv --group-column doc --train bare.csv").stderr


def test_folds_that_are_not_declared_get_a_notice():
    assert "the folds in 'fold' are not used" in run("add a --gold gold.csv").stderr
    assert "not used" not in run("add b --gold gold.csv --fold-column fold").stderr


def test_cross_validation_shows_the_pooled_score_beside_the_mean_of_folds():
    run("add lab --gold gold.csv --fold-column fold")
    run("submit lab fold-{fold}.csv --system net")
    [row] = csv.DictReader(run("show lab --row net --format csv").stdout.splitlines())

    def macro_f1(items):
        return f1_score(
            [label(i) for i in items], [label(i, i < 30) for i in items], average="macro"
        )

    assert float(row["macro_f1"]) == pytest.approx(sum(map(macro_f1, FOLDS)) / 2)
    assert float(row["macro_f1 pooled"]) == pytest.approx(macro_f1(range(ITEMS)))
    assert all(text in run("show lab --row net").stdout for text in ("Pooled", "0.83", "0.75"))


def test_a_refusal_says_which_fold_was_expected_and_a_row_which_seed_is_short():
    run("add lab --gold gold.csv --fold-column fold")
    assert "as predicting fold 1" in run("submit lab fold-0.csv --fold 1", fails=True).stderr
    assert "as predicting all folds" in run("submit lab fold-0.csv", fails=True).stderr
    run("submit lab whole.csv --system net --seed 1 --param lr=2")
    said = run("submit lab fold-0.csv --system net --seed 7 --fold 0 --param lr=2").stderr
    assert "net (lr=2): The run with seed 7 lacks folds." in said


def test_a_curve_leaves_out_seeds_that_lack_folds():
    run("add lab --gold gold.csv --fold-column fold --metric accuracy")
    curve = "--system net --curve size --param size"
    run(f"submit lab fold-{{fold}}.csv --seed 1 {curve}=1")
    run(f"submit lab fold-0.csv --fold 0 --seed 2 {curve}=1")
    run(f"submit lab fold-0.csv --fold 0 --seed 1 {curve}=2")
    result = run("analyse curves lab --format csv")
    [point] = csv.DictReader(result.stdout.splitlines())
    assert (point["Value"], point["Seeds"]) == ("1", "1")
    assert float(point["accuracy"]) == pytest.approx((1 + 20 / 30) / 2)
    assert "net on test at size=2: left out 1 seed with folds missing." in result.stderr


def test_a_fault_that_many_files_share_is_said_once():
    run("add lab --gold gold.csv")
    said = run("submit lab fold-{seed}.csv --system net --split tset", fails=True).stderr
    assert said.count("Did you mean 'test'") == 1
    run("add lab --gold gold.csv --split dev")
    said = run("submit lab fold-{seed}.csv --system net", fails=True).stderr
    assert "Refused fold-0.csv, fold-1.csv:\nSay which split" in said


def test_what_a_submission_changes_or_leaves_unexpectedly_is_said():
    run("add lab --gold gold.csv --reported paper=0.9")
    run("submit lab whole.csv --system net --tag a")
    assert "keeps the tags" not in run("submit lab whole.csv --system net --tag a").stderr
    assert "keeps the tags" in run("submit lab whole.csv --system net --tag b").stderr
    said = run("submit lab whole.csv --system net --param attention=false --kind ablation").stderr
    assert "rows of net with other params are now of the kind ablation too" in said
    assert "in place of the numbers reported" in run("submit lab whole.csv --system paper").stderr


def test_captions_fit_the_metrics_that_are_shown():
    run("add lab --gold gold.csv --metric error_rate --metric macro_f1 --baseline gold.csv")
    run("submit lab whole.csv")
    assert "intervals" in run("show lab --format latex").stdout
    assert "intervals" not in run("show lab --metric macro_f1 --format latex").stdout
    assert "Lower is better" in run("analyse pair lab whole gold --format latex").stdout


def test_a_curve_is_not_averaged_over_left_out_items():
    run("add lab --gold gold.csv --id-column id --fold-column id")
    Path("one.csv").write_bytes(answers(30, [0]))
    run("submit lab one.csv --fold i0 --system net --curve size --param size=1")
    assert "one whole file" in run("analyse curves lab", fails=True).stderr
