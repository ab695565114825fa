import json

import pytest
from click.testing import CliRunner

from leaderboard import stats
from leaderboard.cli import main
from leaderboard.cli.stats import stats as group
from tests.outside import ROOT

A, B, C = [1, 4, 2, 8, 5], [3, 9, 6, 7, 11], [2, 2, 9, 4, 1]
a, b, c = (",".join(map(str, values)) for values in (A, B, C))


def run(line, **more):
    return CliRunner().invoke(main, ["stats", *line.split()], **more)


def results(line, **more):
    result = run(f"{line} --format json", **more)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


SAME_AS_PYTHON = {
    f"describe {a}": lambda: [stats.describe(A)],
    "z-scores -1.5,2 --mean -1 --sd 6": lambda: [stats.z_scores([-1.5, 2], mean=-1, sd=6)],
    "interval 375/500 --alpha 0.1": lambda: [
        stats.proportion_interval(375, 500, method=method, alpha=0.1)
        for method in ("wilson", "exact", "normal")
    ],
    "interval mean=177,sd=5,n=9": lambda: [stats.mean_interval(stats.Summary(177, 5, 9))],
    "correct-needed 100 0.8": lambda: [stats.correct_needed(100, 0.8)],
    "items-needed 0.89 0.91 --disagreement 0.06 --power 0.9 --one-sided": lambda: [
        stats.items_needed(0.89, 0.91, disagreement=0.06, power=0.9, one_sided=True)
    ],
    "binomial 85/100 --against 0.8 --alternative greater": lambda: [
        stats.binomial_test(85, 100, 0.8, method=method, alternative="greater")
        for method in ("exact", "normal")
    ],
    "proportions 8/9 5/12": lambda: [
        stats.two_proportion_test((8, 9), (5, 12), method=method) for method in ("normal", "exact")
    ],
    "mcnemar 20 40": lambda: [
        stats.mcnemar_test(20, 40, method=method)
        for method in ("exact", "mid-p", "chi-square", "corrected")
    ],
    f"z {a} --against 3 --sd 2": lambda: [stats.z_test(A, 3, sd=2)],
    f"t {a} --against 0": lambda: [stats.one_sample_t_test(A, 0.0), stats.wilcoxon_test(A, 0.0)],
    f"t {a} {b} --paired": lambda: [stats.paired_t_test(A, B), stats.wilcoxon_test(A, B)],
    f"t {a} {b} --equal-variances": lambda: [
        stats.independent_t_test(A, B, equal_variances=True),
        stats.mann_whitney_test(A, B),
    ],
    f"anova {a} {b} {c}": lambda: [stats.anova(A, B, C), stats.kruskal_wallis_test(A, B, C)],
    f"anova {a} {b} {c} --paired": lambda: [
        stats.repeated_measures_anova(A, B, C),
        stats.friedman_test(A, B, C),
    ],
    f"chi-square {a} --expected {b}": lambda: [stats.chi_square_test(A, expected=B)],
    f"normality {a}": lambda: [stats.kolmogorov_smirnov_test(A), stats.shapiro_wilk_test(A)],
    f"variances {a} {b}": lambda: [stats.levene_test(A, B), stats.bartlett_test(A, B)],
    f"cohens-d {a} {b} --paired": lambda: [stats.cohens_d(A, B, paired=True)],
}


@pytest.mark.parametrize("line", SAME_AS_PYTHON)
def test_a_command_gives_what_python_gives(line):
    expected = SAME_AS_PYTHON[line]()
    assert results(line) == json.loads(json.dumps([each.to_dict() for each in expected]))
    assert run(line).stdout == "\n\n".join(map(str, expected)) + "\n"


def test_every_command_and_function_is_tested_and_documented():
    page = (ROOT / "docs" / "textbook-statistics.md").read_text(encoding="utf-8")
    models = (ROOT / "tests" / "stats" / "test_models.py").read_text(encoding="utf-8")
    others = set(group.commands) - {line.split()[0] for line in SAME_AS_PYTHON}
    assert [name for name in others if f'"{name} ' not in models] == []
    assert [name for name in [*group.commands, *stats.__all__] if f"`{name}" not in page] == []


def test_samples_come_from_files_columns_and_standard_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scores.txt").write_text("0,5\n0,75\n1,75\n")
    (tmp_path / "runs.csv").write_text("seed,f1\n1,0.5\n2,0.75\n3,1.75\n")
    assert results("describe scores.txt")[0]["mean"] == 1
    assert results("describe runs.csv:f1")[0]["mean"] == 1
    assert results("describe -", input="0.5\n0.75\n1.75\n")[0]["mean"] == 1
    assert "FILE:COLUMN" in run("describe runs.csv").stderr
    assert "line 3" in run("describe -", input="1\n2\nnan\n4\n").stderr


def test_decimal_commas_in_a_list_are_not_taken_for_separators():
    result = CliRunner().invoke(main, ["stats", "describe", "0,5 0,7"])
    assert result.exit_code == 2
    assert "neither a file nor a list" in result.stderr


def test_a_companion_that_cannot_be_computed_is_left_out():
    result = run("t mean=177,sd=5,n=9 --against 180")
    assert "One-sample t-test" in result.stdout
    assert "Wilcoxon" not in result.stdout
    assert "needs the values" in result.stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"t {a}", "either a second sample or --against"),
        (f"t {a} --againts 3", "No such option"),
        (f"t {a} --against 3 --paired", "needs a second sample"),
        ("binomial 0.87", "as in 87/100"),
        ("interval mean=1,sd=2", "mean=177,sd=5,n=9"),
        ("describe 1,1e999", "Value 2 of the sample is inf"),
    ],
)
def test_refusals(line, words):
    result = run(line)
    assert isinstance(result.exception, SystemExit)
    assert words in result.stderr


def test_the_manual_shows_real_output():
    page = (ROOT / "docs" / "textbook-statistics.md").read_text(encoding="utf-8")
    command, shown = page.split("$ leaderboard stats ")[1].split("```")[0].split("\n", 1)
    assert run(command).stdout.startswith(shown.removesuffix("  ...\n"))
