from leaderboard.evaluation.gold import read_golds
from leaderboard.formats.sources import File
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.splitting.report import describe_splits


def report(options, **splits):
    files = {
        name: (
            GoldFiles(File(name, "\n".join(["id,label,doc,text,fold", *rows]).encode())),
            options,
        )
        for name, rows in splits.items()
    }
    return describe_splits("classification", read_golds("classification", files))


def test_separate_splits_get_only_their_label_distribution():
    train = ["a,pos,d1,fine,1", "b,pos,d1,good,1", "c,pos,d2,great,1", "d,neg,d2,poor,1"]
    assert report(ReadingOptions(group_column="doc"), train=train, test=["e,neg,d3,bad,1"]) == [
        "train: 4 items; neg: 1 (25.0%), pos: 3 (75.0%).",
        "test: 1 item; neg: 1 (100.0%), pos: 0 (0.0%).",
    ]


def test_shared_ids_groups_and_texts_are_named():
    train = ["a,pos,d1,very good,1", "b,neg,d2,poor,1", "c,neg,d2,,1"]
    test = ["b,neg,d3,bad,1", "x,pos,d2,very  good,1", "y,pos,d2,,1"]
    ids, groups, texts = report(ReadingOptions(group_column="doc"), train=train, test=test)[2:]
    assert ids.startswith("train and test share 1 id ('b').")
    assert groups.startswith("train and test share 1 group ('d2').")
    assert texts.startswith("train and test share 1 identical text ('very good').")


def test_a_text_in_two_folds_is_named_and_one_within_a_fold_is_not():
    rows = ["a,pos,d,good,1", "b,pos,d,good,2", "c,neg,d,bad,1", "d,neg,d,bad,1"]
    _, overlap = report(ReadingOptions(fold_column=("fold",)), cv=rows)
    assert overlap.startswith("The folds of cv share 1 identical text ('good').")


def test_many_labels_are_cut_to_the_commonest_and_the_rarest():
    rows = [f"{label}-{copy},c{label},d,,1" for label in range(1, 31) for copy in range(label)]
    (line,) = report(ReadingOptions(), test=rows)
    assert "30 labels" in line
    assert "c30: 30" in line
    assert "c1: 1 (" in line
    assert "c10:" not in line


def test_numbers_are_described_by_their_quartiles():
    gold = File("test", b"id,score\na,1\nb,2\nc,3\nd,4\ne,10.5\n")
    golds = read_golds("regression", {"test": (GoldFiles(gold), ReadingOptions())})
    assert describe_splits("regression", golds) == [
        "test: 5 items; from 1 to 10.5, mean 4.1, quartiles 2, 3, 4."
    ]
