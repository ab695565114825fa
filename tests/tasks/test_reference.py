import pytest

from leaderboard.tasks.reference import metrics_page
from leaderboard.tasks.registry import TASKS
from tests.outside import ROOT
from tests.tasks.texts import Split

GOLDS = {
    "graded": ["a", "b"],
    "multilabel": [["0"], ["1"]],
    "tagging": [["0", "1"]],
    "spans": [["B-X", "O"]],
    "parsing": [[(0, "root")]],
    "ranking": {"q": ["d"]},
    "generation": ["a b", "c d"],
}


def test_the_metrics_page_is_current():
    page = (ROOT / "docs" / "metrics.md").read_text(encoding="utf-8")
    assert page == metrics_page(), "Run `python -m leaderboard.tasks.reference`."


@pytest.mark.parametrize("task", TASKS)
def test_a_metric_says_whether_it_is_a_share_of_items(task):
    split = Split(task, GOLDS.get(task, [0, 1, 1]))
    for metric in split.task.metrics:
        bound = split.bind(metric.name + "@1" * ("k" in metric.options))
        assert metric.is_share == bool(getattr(bound, "hits", None)), metric.name
