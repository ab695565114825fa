import pytest

from leaderboard.evaluation.design import Design
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.gold import read_golds
from leaderboard.formats.sources import as_source
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from tests.outside import worked_example


def opinions(task, gold, first, second):
    options = ReadingOptions()
    golds = read_golds(task, {"test": (GoldFiles(as_source(gold, "gold")), options)})
    evaluation = Evaluation(Design(task), golds["test"], options)
    runs = ([evaluation.read(as_source(values, "run"))] for values in (first, second))
    return {opinion["test"]: opinion["p"] for opinion in evaluation.second_opinions(*runs)}


def test_labels_get_mcnemar_beside_the_unpaired_test():
    gold = ["y"] * 999 + ["n"]
    first = ["y"] * 890 + ["n"] * 109 + ["y"]
    second = ["n"] * 20 + ["y"] * 910 + ["n"] * 69 + ["y"]
    found = opinions("classification", gold, first, second)
    paired, unpaired = worked_example("task-4-paired")[1], worked_example("task-3-unpaired")[1]
    assert found["Exact McNemar test"] == pytest.approx(paired["mcnemar_exact_p_two_sided"])
    assert found["McNemar's chi-square test"] == pytest.approx(paired["mcnemar_chi2_p"])
    assert found["Two-proportion z-test"] == pytest.approx(unpaired["pooled_z_p_two_sided"])


def test_numbers_get_t_wilcoxon_and_a_check_of_normality():
    given, results = worked_example("essay-grading-2-versus-3")
    found = opinions("regression", given["gold"], given["first"], given["second"])
    assert list(found) == ["Paired t-test", "Wilcoxon signed-rank test", "Shapiro-Wilk test"]
    assert found["Paired t-test"] == pytest.approx(results["absolute_error_paired_t_p_two_sided"])


def test_there_is_no_opinion_on_identical_runs():
    assert opinions("regression", [1, 2, 3], [1, 2, 4], [1, 2, 4]) == {}
