import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaderboard import Metric
from leaderboard.errors import ConflictError, ForbiddenError, InputError
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks.apply import apply_plan, preview_plan
from leaderboard.services.benchmarks.edit import add_metric, correct_gold
from leaderboard.services.benchmarks.load import load_plan_file
from leaderboard.services.benchmarks.summary import describe_benchmark
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.scoring.scorer import clear_caches
from leaderboard.storage.models.benchmarks import AuditEvent, Benchmark, Download, GoldVersion
from leaderboard.storage.models.site import Blob
from leaderboard.storage.models.submissions import Submission
from tests.services.factories import (
    GOLD,
    HEAD,
    ITEMS,
    TASK,
    add,
    answers,
    baseline,
    board,
    count,
    join,
    phase,
    plan,
    plan_of,
    row_named,
    scores,
    submit,
)

SVM = baseline(predictions='{ test = "svm.csv" }')
# The first ten items get the other label.
CORRECTED = answers(range(10, ITEMS))


def test_adding_the_same_file_again_changes_nothing(database):
    rest = (
        SVM + phase(opens="2020-01-01 00:00 AoE", closes=None) + '[[downloads]]\nfile = "svm.csv"'
    )
    assert add(database, rest, svm=answers(25)).created
    submit(database, 26, "svm", seed=2)
    before = board(database), [count(database, m) for m in (Submission, GoldVersion, AuditEvent)]
    again = add(database, rest, svm=answers(25))
    assert (again.created, again.changes) == (False, [])
    assert before == (
        board(database),
        [count(database, m) for m in (Submission, GoldVersion, AuditEvent)],
    )


def test_different_gold_is_refused(database):
    add(database)
    submit(database, 30)
    with pytest.raises(InputError, match="a split is fixed"):
        add(database, gold=CORRECTED)
    assert scores(database) == [("bert", 0.75)]


def test_the_same_gold_saved_otherwise_is_no_correction(database):
    add(database, dataset="by_line = true")
    submit(database, 30)
    reversed_rows = answers(ITEMS, reversed(range(ITEMS))).replace(b",", b"\t")
    outcome = add(database, dataset="by_line = true", gold=reversed_rows)
    assert "the same gold" in outcome.changes[0]
    # Its lines were matched with the old order, and still are.
    assert (scores(database), board(database)["gold_version"]) == ([("bert", 0.75)], 1)


def test_a_training_split_with_a_new_label_is_no_correction(database):
    add(database)
    submit(database, 30)
    add(database, 'train = { gold = "train.csv" }', train=b"id,label\n1,ant\n2,ant\n3,dog\n")
    assert scores(database) == [("bert", 0.75)]
    assert row_named(board(database), "Majority class")["scores"]["accuracy"]["value"] == 0


def test_a_correction_rescores_everything_and_reports_the_ranks(database):
    add(database, SVM, svm=answers(20))
    submit(database, 30, "early")
    submit(database, range(12, ITEMS), "late")
    submit(database, 4, "poor")
    outcome = add(database, SVM, "Ten were swapped", gold=CORRECTED, svm=answers(20))
    assert "10 relabelled and 0 dropped" in outcome.changes[0]
    assert scores(database) == [("late", 0.95), ("early", 0.5), ("poor", 0.15)]
    assert row_named(board(database), "svm")["scores"]["accuracy"]["value"] == 0.25
    moves = [
        (c.name, c.old_rank, c.new_rank, c.old_score, c.new_score) for c in outcome.rank_changes
    ]
    assert moves == [("late", 2, 1, 0.7, 0.95), ("early", 1, 2, 0.75, 0.5)]
    assert board(database)["gold_version"] == 2


def test_a_correction_may_drop_items_but_not_add_them(database):
    add(database, SVM, svm=answers(20))
    submit(database, 30)
    add(database, SVM, "Duplicates", gold=answers(ITEMS, range(20, ITEMS)), svm=answers(20))
    assert (scores(database), board(database)["items"]) == ([("bert", 0.5)], 20)
    with pytest.raises(InputError, match="adds 1 to the split's items, first 'i40'"):
        add(database, SVM, "One more", gold=answers(ITEMS, range(ITEMS + 1)), svm=answers(20))


def test_a_correction_in_the_file_serves_once(database):
    add(database)
    declared = 'correction = "Ten were swapped"'
    assert add(database, split=declared, gold=CORRECTED).changes
    assert not add(database, split=declared, gold=CORRECTED).changes
    with pytest.raises(InputError, match="a split is fixed"):
        add(database, split=declared, gold=answers(5))


def test_changing_a_reading_option_does_not_misread_older_files(database):
    add(database)
    submit(database, 30)
    add(database, dataset='skip_lines = 3\nprediction_column = "guess"')
    assert scores(database) == [("bert", 0.75)]


def test_amendments_leave_the_rest_alone(database):
    add(database, SVM + phase(), top='title = "Pets"', svm=answers(20))
    submit(database, 30)
    add_metric(database, LOCAL_ADMIN, TASK, "macro_f1", "Asked for")
    correct_gold(database, LOCAL_ADMIN, TASK, File("new.csv", CORRECTED), "Swapped")
    assert row_named(board(database), "bert")["scores"]["macro_f1"]["value"] == 0.5
    assert row_named(board(database), "svm")["kind"] == "standard"
    info = describe_benchmark(database, LOCAL_ADMIN, "task")
    assert (info.title, len(info.phases)) == ("Pets", 1)
    with pytest.raises(InputError, match="names code"):
        add_metric(database, LOCAL_ADMIN, TASK, "os:system", "No")


def test_late_baselines_of_every_kind_meet_all_earlier_entries(database):
    add(database)
    submit(database, 36)
    number = "{ test = { accuracy = %s } }"
    rest = (
        baseline(predictions='{ test = ["svm.csv", "other.csv"] }')
        + baseline("bare", kind='"ablation"', predictions='{ test = "svm.csv" }')
        + baseline(
            "paper",
            kind='"state-of-the-art"',
            reported=number % 0.7,
            standard_errors=number % 0.001,
            source='"A book"',
        )
        + baseline("goal", kind='"target"', reported=number % 0.6)
        + baseline("people", kind='"upper-bound"', reported=number % 0.95)
    )
    add(database, rest, svm=answers(20), other=answers(22))
    data = board(database)
    verdicts = {c["baseline"]: c["verdict"] for c in row_named(data, "bert")["comparisons"]}
    assert {"svm", "bare", "paper", "goal", "people", "Majority class"} <= verdicts.keys()
    assert (verdicts["bare"], verdicts["goal"], verdicts["people"]) == (
        "better",
        "better",
        "inconclusive",
    )
    assert (row_named(data, "svm")["runs"], row_named(data, "paper")["source"]) == (2, "A book")
    assert (data["ceiling"], "Perfect score" in str(data)) == (0.95, False)


def test_a_baseline_follows_the_file(database):
    def accuracies():
        return [
            r["scores"]["accuracy"]["value"] for r in board(database)["rows"] if r["name"] == "svm"
        ]

    add(database, baseline(predictions='{ test = ["svm.csv", "gold.csv"] }'), svm=answers(20))
    assert accuracies() == [0.75]
    add(database, SVM, svm=answers(24))
    assert accuracies() == [0.6]
    add(database)
    assert accuracies() == []
    add(database, SVM, svm=answers(24))
    assert accuracies() == [0.6]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"rest": SVM, "svm": answers(9, range(9))}, "baseline 'svm': svm.csv"),
        ({"rest": baseline(reported="{ test = { accuracy = 78 } }")}, "78"),
        ({"dataset": 'positive = "cow"'}, "cow"),
    ],
)
def test_a_refusal_stores_nothing(database, keys, words):
    with pytest.raises(InputError, match=words):
        add(database, **keys)
    assert (count(database, Benchmark), count(database, Blob)) == (0, 0)


def test_a_preview_says_what_applying_does_and_stores_nothing(database):
    add(database)
    changed = plan(
        phase() + '[[downloads]]\nfile = "gold.csv"', top='title = "New"', gold=CORRECTED
    )
    preview = preview_plan(database, LOCAL_ADMIN, changed, "Swapped")
    assert (count(database, Download), board(database)["gold_version"]) == (0, 1)
    assert "benchmark: title changed from task to New" in preview.changes
    applied = apply_plan(
        database, LOCAL_ADMIN, changed, "Swapped", revision=preview.revision, unseal=True
    )
    assert applied.changes == preview.changes
    with pytest.raises(ConflictError, match="in the meantime"):
        apply_plan(database, LOCAL_ADMIN, changed, revision=preview.revision)


def test_what_has_submissions_cannot_be_removed(database):
    dev = 'dev = { gold = "gold.csv" }\n'
    add(database, dev + phase() + phase("spare", 2, 3))
    submit(database, 30)
    assert "phase spare: removed" in add(database, dev + phase()).changes
    for rest in (dev, dev + phase(split="dev")):
        with pytest.raises(ConflictError, match=r"phase final.* has submissions"):
            add(database, rest)
    assert "split pets/dev: removed" in add(database, phase()).changes
    with pytest.raises(ConflictError, match="dataset pets has submissions"):
        apply_plan(
            database,
            LOCAL_ADMIN,
            plan_of('name = "task"\ndatasets.d.splits.test.gold = "gold.csv"'),
        )


def test_a_dataset_with_only_its_baselines_can_be_removed(database):
    more = '[datasets.more]\nsplits.test.gold = "gold.csv"' + SVM.replace("pets", "more")
    add(database, more, svm=answers(20))
    assert add(database).changes == ["dataset more: removed"]
    assert count(database, Submission) == 0


def test_only_organisers_change_and_only_administrators_create(database):
    add(database)
    member, organiser = join(database, "ada"), join(database, "olga", organiser=True)
    with pytest.raises(ForbiddenError):
        apply_plan(database, member, plan(top='title = "Mine"'))
    assert apply_plan(database, organiser, plan(top='title = "Ours"')).changes
    with pytest.raises(ForbiddenError):
        apply_plan(
            database, organiser, plan_of('name = "new"\ndatasets.d.splits.test.gold = "gold.csv"')
        )


def test_jobs_that_all_begin_with_add_make_one_benchmark(database):
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda _: add(database, SVM, svm=GOLD), range(4)))
    assert sum(outcome.created for outcome in outcomes) == count(database, Submission) == 1


def test_an_overall_board_needs_metrics_of_one_kind(database):
    rest = '[datasets.more]\nmetrics = ["error_rate"]\nsplits.test.gold = "gold.csv"\n'
    with pytest.raises(InputError, match="differ in scale or direction"):
        add(database, rest + '[overall]\ndatasets = ["pets", "more"]')


def test_a_plug_ins_new_version_waits_for_a_rescore(database, monkeypatch, tmp_path):
    def install(version, statistics):
        metric = Metric(name="mine", statistics=statistics, version=version)
        monkeypatch.setattr(sys.modules[__name__], "METRIC", metric, raising=False)
        clear_caches()  # As a restart would.

    key = f"{__name__}:METRIC"
    file = tmp_path / "benchmark.toml"
    file.write_text(HEAD.format(top="", dataset="", split="").replace("accuracy", key))
    (tmp_path / "gold.csv").write_bytes(GOLD)
    install("1", lambda gold, prediction: float(gold == prediction))
    apply_plan(database, LOCAL_ADMIN, load_plan_file(file))
    submit(database, 30)

    install("2", lambda gold, prediction: 100.0 * (gold == prediction))
    with pytest.raises(ConflictError, match="version 2 is installed"):
        submit(database, 20, "svm")
    assert row_named(board(database), "bert")["scores"][key]["value"] == 0.75

    [change] = apply_plan(database, LOCAL_ADMIN, load_plan_file(file)).changes
    assert "plugins changed" in change
    assert row_named(board(database), "bert")["scores"][key]["value"] == 75
