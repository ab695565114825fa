"""What stored boards need beyond `compare`: storage, fold files, parts, corrections, means."""

from dataclasses import replace

import numpy as np
import pytest

from leaderboard import InputError
from leaderboard.evaluation.board import disclose, significance_map
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.gold import fingerprint
from leaderboard.evaluation.measure import RunStats
from leaderboard.evaluation.overall import overall_board
from leaderboard.evaluation.rows import Candidate
from leaderboard.formats.sources import as_source
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks.classification import TASK
from tests.boards import noisy_labels, paired_outcomes, row, score, versus, write_table


def evaluation(gold, metrics=("accuracy",), **reading):
    options = ReadingOptions.from_keywords(**reading)
    read = TASK.read_gold(GoldFiles(as_source(gold, "gold")), options)
    return Evaluation(Design(metrics=metrics), read, options)


def read(split, predictions, **how):
    return split.read(as_source(predictions, "predictions"), **how)


def candidates(split, **systems):
    return [
        Candidate(
            index,
            name,
            "standard" if name == "baseline" else "entry",
            runs=[split.measure(read(split, values))],
        )
        for index, (name, values) in enumerate(systems.items())
    ]


@pytest.mark.parametrize("metrics", [("accuracy", "mcc"), ("macro_f1", "accuracy")])
def test_stored_statistics_give_the_same_row(metrics):
    gold, first, second = paired_outcomes(60, 25, 10, 5)
    split = evaluation(gold, metrics)
    fresh = candidates(split, a=first, baseline=second)
    stored = [replace(c, runs=[RunStats.from_bytes(c.runs[0].to_bytes())]) for c in fresh]
    assert split.board(split.score_rows(stored, stored[1:])) == split.board(
        split.score_rows(fresh, fresh[1:])
    )


def test_fold_files_add_up_to_the_whole_and_a_missing_one_leaves_no_rank(tmp_path):
    gold, system, _ = paired_outcomes(22, 0, 0, 8)
    split = evaluation(
        write_table(tmp_path / "g.csv", id=range(30), label=gold, fold=np.arange(30) % 3),
        fold_column="fold",
    )
    files = [read(split, {i: system[i] for i in range(k, 30, 3)}, fold=k) for k in range(3)]

    def board_of(*given):
        return split.board(split.score_rows([Candidate(1, "a", runs=[split.measure(*given)])], []))

    assert board_of(*files) == board_of(read(split, dict(enumerate(system))))
    partial = row(board_of(*files[:2]), "a")
    assert (partial["rank"], partial["unranked"]) == (None, "Folds are missing: 2.")
    with pytest.raises(InputError, match="no fold '7'"):
        read(split, {}, fold=7)


def test_parts_and_slices_score_their_own_items(tmp_path):
    usage = ["Public"] * 4 + ["Private"] * 5 + ["Ignored"]
    path = write_table(
        tmp_path / "g.csv", id=range(10), label=[0, 1] * 5, Usage=usage, genre="xxyyxxyyyy"
    )
    split = evaluation(path, slice_column="genre")
    predictions = read(split, dict(enumerate([0, 1, 0, 0, 0, 1, 1, 0, 1, 1])))
    assert [split.part(name).measure(predictions).values["accuracy"] for name in split.parts] == [
        0.75,
        0.4,
    ]
    slices = split.part("public").slices([[predictions]])
    assert [(s["slice"], s["items"], s["score"]["value"]) for s in slices] == [
        ("x", 2, 1),
        ("y", 2, 0.5),
    ]


def test_a_file_outlives_a_correction_that_drops_an_item_and_a_label():
    old = evaluation({"a": "ant", "b": "cat", "c": "dog", "d": "cat"})
    new = evaluation({"d": "cat", "c": "dog", "a": "cat"})
    predictions = read(new, {"a": "ant", "b": "dog", "c": "dog", "d": "cat"}, admitted=old.gold)
    assert new.measure(predictions).values["accuracy"] == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="lacks 1 of the items"):
        read(old, {"d": "cat", "c": "dog", "a": "cat"}, admitted=new.gold)


def test_the_fingerprint_follows_content_and_not_order():
    prints = [
        fingerprint(evaluation(gold).gold)
        for gold in ({"a": 1, "b": 0}, {"b": 0, "a": 1}, {"a": 0, "b": 1})
    ]
    assert prints[0] == prints[1] != prints[2]


def test_notices_about_the_gold_can_be_withheld():
    split = evaluation(["common"] * 95 + ["rare"] * 5, ("accuracy", "macro_f1"))
    board = split.board([])
    assert "predicts 'common'" in str(disclose(board, gold=True))
    assert "'common'" not in str(disclose(board, gold=False))
    assert "'rare'" not in str(disclose(board, gold=False))


def test_changed_items_and_the_significance_map():
    gold, first, second = paired_outcomes(50, 30, 4, 16)
    split = evaluation(gold, ("error_rate",))
    changes = split.changes([read(split, first)], [read(split, second)], limit=2)
    assert (changes["fixed"], changes["broken"]) == (30, 4)
    assert [item["id"] for item in changes["broken_items"]] == ["81", "82"]
    scored = split.score_rows(candidates(split, a=first, b=second), [])
    assert significance_map(scored, 0.05, higher_is_better=False) == [[0, 1], [-1, 0]]


def test_the_overall_board_averages_and_leaves_out_who_skipped_a_dataset():
    rng, boards, by_id = np.random.default_rng(0), {}, {}
    for name, levels in {
        "x": {"a": 0.8, "baseline": 0.4, "b": 0.9},
        "y": {"a": 0.6, "baseline": 0.4},
    }.items():
        gold = rng.integers(3, size=400)
        split = evaluation(gold)
        scored = split.score_rows(
            candidates(split, **{s: noisy_labels(rng, gold, p) for s, p in levels.items()}), []
        )
        boards[name], by_id[name] = split.board(scored), {s.row["id"]: s for s in scored}
    board = overall_board(boards, by_id, shared_items=False)
    each = np.array([list(score(b, "a").values()) for b in boards.values()])
    assert score(board, "a")["value"] == pytest.approx(each[:, 0].mean())
    assert score(board, "a")["low"] == pytest.approx(
        each[:, 0].mean() - np.hypot(*(each[:, 0] - each[:, 1])) / 2
    )
    assert versus(board, "a", "baseline")["verdict"] == "better"
    assert (row(board, "a")["rank"], row(board, "b")["unranked"]) == (1, "It has no score on y.")


def test_a_part_has_automatic_rows_of_its_own(tmp_path):
    usage = ["Public"] * 4 + ["Private"] * 4
    split = evaluation(write_table(tmp_path / "g.csv", id=range(8), label="aaabbbbb", Usage=usage))
    boards = [split.board([]), *(split.part(name).board([]) for name in split.parts)]
    assert [score(each, "Majority class")["value"] for each in boards] == [0.625, 0.75, 1]
