import pytest

from leaderboard.reading.labels import find_label, natural_order
from tests.tasks.tables import read_gold


@pytest.mark.parametrize(
    ("text", "labels", "code"),
    [
        (" Not Hate", ["hate", "not_hate"], 1),
        ("nothate", ["hate", "not-hate"], 1),
        ("cafe\u0301", ["café"], 0),
        ("1.0", ["0", "1"], 1),
        ("+1e0", ["-1", "1"], 1),
        ("−1", ["-1", "1"], 0),
        ("True", ["0", "1"], 1),
        ("us", ["US", "us"], 1),
        ("Us", ["US", "us"], None),
        ("-1", ["0", "1"], None),
        ("A-", ["A", "B"], None),
        ("1-2", ["12"], None),
        ("true", ["0", "1", "2"], None),
        ("LABEL_1", ["0", "1"], None),
    ],
)
def test_a_label_is_found_under_another_spelling_only(text, labels, code):
    assert find_label(text, labels) == code


def test_natural_order():
    labels = ("-1", "2", "10", "apple", "Fold2", "fold10")
    assert natural_order(labels[::-1] * 2) == labels


def test_a_stray_spelling_in_the_gold_joins_its_label_and_a_common_one_does_not():
    stray = read_gold(["cat", "dog"] * 10 + ["Cat"])
    assert (stray.labels, stray.notices) == (("cat", "dog"), ("gold: read 'Cat' as 'cat'.",))
    common = read_gold(["cat", "Cat", "dog"] * 3)
    assert common.labels == ("Cat", "cat", "dog")
    assert "count as different labels" in common.notices[0]
    assert read_gold(["cat", "Cat", "dog"], labels=["dog", "cat"]).values.tolist() == [1, 1, 0]
