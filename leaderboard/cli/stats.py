"""`leaderboard stats`: the textbook statistics, each test beside its usual companions."""

import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import leaderboard
from leaderboard.cli.output import print_notices
from leaderboard.errors import InputError

if TYPE_CHECKING:
    import leaderboard.stats
    from leaderboard.formats.sources import File
    from leaderboard.stats.results import Result

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
# One kind of separator throughout, so that decimal commas, as in "0,5 0,7", are not misread.
_LIST = re.compile(rf"{_NUMBER}(?:(?:,{_NUMBER})*|(?:, +{_NUMBER})*|(?:\s+{_NUMBER})*)")
_PROPORTION = re.compile(r"(\d{1,18})/(\d{1,18})")
_SUMMARY_PART = re.compile(rf"(mean|sd|n)=({_NUMBER})")


def _proportion(value: str) -> tuple[int, int]:
    if not (match := _PROPORTION.fullmatch(value.strip())):
        raise click.BadParameter(f"{value!r} is no proportion. Write correct/total, as in 87/100.")
    return int(match[1]), int(match[2])


def _sample(value: str) -> object:
    from leaderboard.formats.sources import File, read_file

    if _LIST.fullmatch(value.strip()):
        return [float(number) for number in re.findall(_NUMBER, value)]
    if value == "-":
        return _read_numbers(File("standard input", sys.stdin.buffer.read()))
    path, _, column = value.rpartition(":")
    # Unlike Path.exists, this does not raise for a name that is too long to be a file.
    if os.path.exists(value):  # noqa: PTH110
        return _read_numbers(read_file(Path(value)))
    if os.path.exists(path):  # noqa: PTH110
        return _read_numbers(read_file(Path(path)), column)
    if value.startswith("--"):
        raise click.NoSuchOption(value)
    if "=" in value:
        return _read_summary(value)
    raise click.BadParameter(f"{value!r} is neither a file nor a list of numbers such as 0.81,0.8.")


def _proportion_or_sample(value: str) -> object:
    return _proportion(value) if _PROPORTION.fullmatch(value.strip()) else _sample(value)


def _read_summary(text: str) -> object:
    from leaderboard.stats import Summary

    parts = [_SUMMARY_PART.fullmatch(part) for part in text.replace(" ", "").split(",")]
    given = {part[1]: float(part[2]) for part in parts if part}
    if not len(given) == len(parts) == 3 or not given["n"].is_integer():
        raise InputError(f"Cannot read the summary {text!r}. Write it as mean=177,sd=5,n=9.")
    return Summary(given["mean"], given["sd"], int(given["n"]))


def _read_numbers(file: "File", column: str | None = None) -> object:
    from leaderboard.formats.open import open_table
    from leaderboard.formats.problems import Problems
    from leaderboard.reading.values import NUMBERS, Cells

    table = open_table(file, replace(NUMBERS, columns=(column,) if column else ()))
    if not column and len(table.columns) > 1:
        raise InputError(
            f"{file.name} has several columns. Give one number per line, or write FILE:COLUMN."
        )
    problems = Problems(file.name)
    values = Cells(table, table.require(column, "the sample") if column else 0, problems).numbers()
    problems.refuse_if_any()
    print_notices(table.notices)
    return values


# What a subcommand returns: the result that was asked for, then its companions.
Steps = list[Callable[[], "Result"]]

alpha_option = click.option("--alpha", default=0.05, show_default=True, help="Significance level.")
alternative_option = click.option(
    "--alternative",
    type=click.Choice(["two-sided", "greater", "less"]),
    default="two-sided",
    show_default=True,
    help="What the first value is, if the null hypothesis is false.",
)
paired_option = click.option(
    "--paired", is_flag=True, help="The samples hold the same subjects in the same order."
)
mean_option = click.option("--mean", type=float, help="The population's mean, if it is known.")
sd_option = click.option("--sd", type=float, help="The population's sd, if it is known.")


@click.group()
def stats() -> None:
    """Textbook statistics on plain numbers.

    A SAMPLE is a list such as 0.81,0.83,0.80, a file with one number per line, FILE:COLUMN of a
    table, - for standard input, or a summary such as mean=177,sd=5,n=9.
    """


def subcommand(name: str) -> Callable[[Callable[..., Steps]], click.Command]:
    def register(plan: Callable[..., Steps]) -> click.Command:
        # Unknown options pass as arguments, so that a sample may start with a minus sign.
        @stats.command(name, context_settings={"ignore_unknown_options": True})
        @click.option("--format", type=click.Choice(["table", "json"]), default="table")
        @wraps(plan)
        def command(format: str, **arguments: Any) -> None:
            results = _compute(plan(**arguments))
            if format == "json":
                click.echo(json.dumps([result.to_dict() for result in results], indent=2))
            else:
                click.echo("\n\n".join(map(str, results)))

        return command

    return register


def _compute(steps: Steps) -> list["Result"]:
    """A companion that does not apply to these numbers is left out, with a notice."""
    results = [steps[0]()]
    for companion in steps[1:]:
        try:
            results.append(companion())
        except InputError as error:
            print_notices([f"A companion test was left out. {error}"])
    return results


def _other_side(second: Any, against: float | None, paired: bool) -> Any:
    if (second is None) == (against is None):
        raise click.UsageError("Give either a second sample or --against.")
    if paired and second is None:
        raise click.UsageError("--paired needs a second sample.")
    return against if second is None else second


@subcommand("describe")
@click.argument("sample", type=_sample)
def describe(sample: Any) -> Steps:
    """Mean, median, mode, range, variance and sd."""
    return [partial(leaderboard.stats.describe, sample)]


@subcommand("z-scores")
@click.argument("sample", type=_sample)
@mean_option
@sd_option
def z_scores(**given: Any) -> Steps:
    """Each value's z-score, with the normal tails."""
    return [partial(leaderboard.stats.z_scores, **given)]


@subcommand("interval")
@click.argument("data", metavar="CORRECT/N|SAMPLE", type=_proportion_or_sample)
@sd_option
@alpha_option
def interval(data: Any, sd: float | None, alpha: float) -> Steps:
    """Intervals for a proportion (375/500) or for a mean."""
    if not isinstance(data, tuple):
        return [partial(leaderboard.stats.mean_interval, data, sd=sd, alpha=alpha)]
    if sd is not None:
        raise click.UsageError("--sd goes with a sample, not with a proportion.")
    by = partial(leaderboard.stats.proportion_interval, *data, alpha=alpha)
    return [partial(by, method="wilson"), partial(by, method="exact"), partial(by, method="normal")]


@subcommand("correct-needed")
@click.argument("n", type=int)
@click.argument("baseline", type=float)
@alpha_option
def correct_needed(**given: Any) -> Steps:
    """Correct items of N needed to beat a BASELINE accuracy."""
    return [partial(leaderboard.stats.correct_needed, **given)]


@subcommand("items-needed")
@click.argument("baseline", type=float)
@click.argument("system", type=float)
@click.option("--disagreement", type=float, help="Share of items that only one of them gets right.")
@click.option("--power", default=0.8, show_default=True, help="Chance of detecting the difference.")
@click.option("--one-sided", is_flag=True, help="Plan for a one-sided test.")
@alpha_option
def items_needed(**given: Any) -> Steps:
    """Items needed to tell two accuracies apart."""
    return [partial(leaderboard.stats.items_needed, **given)]


@subcommand("binomial")
@click.argument("proportion", metavar="CORRECT/N", type=_proportion)
@click.option("--against", default=0.5, show_default=True, help="The null hypothesis's proportion.")
@alternative_option
@alpha_option
def binomial(proportion: tuple[int, int], **given: Any) -> Steps:
    """Exact binomial test, beside the z-test of a proportion."""
    test = partial(leaderboard.stats.binomial_test, *proportion, **given)
    return [test, partial(test, method="normal")]


@subcommand("proportions")
@click.argument("first", metavar="CORRECT/N", type=_proportion)
@click.argument("second", metavar="CORRECT/N", type=_proportion)
@alternative_option
@alpha_option
def proportions(**given: Any) -> Steps:
    """Two-proportion z-test, beside Fisher's exact test."""
    test = partial(leaderboard.stats.two_proportion_test, **given)
    return [test, partial(test, method="exact")]


@subcommand("mcnemar")
@click.argument("only_first", type=int)
@click.argument("only_second", type=int)
@alternative_option
@alpha_option
def mcnemar(**given: Any) -> Steps:
    """McNemar's test, from the items that only one system gets right."""
    test = partial(leaderboard.stats.mcnemar_test, **given)
    companions = ("mid-p", "chi-square", "corrected")
    return [test, *(partial(test, method=method) for method in companions)]


@subcommand("z")
@click.argument("sample", type=_sample)
@click.option("--against", type=float, required=True, help="The null hypothesis's mean.")
@click.option("--sd", type=float, required=True, help="The population's sd.")
@alternative_option
@alpha_option
def z(**given: Any) -> Steps:
    """z-test of a mean, where the population's sd is known."""
    return [partial(leaderboard.stats.z_test, **given)]


@subcommand("t")
@click.argument("first", metavar="SAMPLE", type=_sample)
@click.argument("second", metavar="[SAMPLE]", type=_sample, required=False)
@click.option("--against", type=float, help="For one sample: the null hypothesis's mean.")
@paired_option
@click.option("--equal-variances", is_flag=True, help="Student's test in place of Welch's.")
@alternative_option
@alpha_option
def t(
    first: Any,
    second: Any,
    against: float | None,
    paired: bool,
    equal_variances: bool,
    **given: Any,
) -> Steps:
    """t-test, beside Wilcoxon or Mann-Whitney."""
    library = leaderboard.stats
    other = _other_side(second, against, paired)
    tests: list[Callable[..., Result]]
    if second is not None and not paired:
        independent = partial(library.independent_t_test, equal_variances=equal_variances)
        tests = [independent, library.mann_whitney_test]
    elif equal_variances:
        raise click.UsageError("--equal-variances goes with two independent samples.")
    else:
        tests = [library.paired_t_test if paired else library.one_sample_t_test]
        tests.append(library.wilcoxon_test)
    return [partial(test, first, other, **given) for test in tests]


@subcommand("anova")
@click.argument("samples", type=_sample, nargs=-1, required=True)
@paired_option
@alpha_option
def anova(samples: tuple[Any, ...], paired: bool, alpha: float) -> Steps:
    """ANOVA, beside Kruskal-Wallis or (--paired) Friedman."""
    library = leaderboard.stats
    repeated = (library.repeated_measures_anova, library.friedman_test)
    tests = repeated if paired else (library.anova, library.kruskal_wallis_test)
    return [partial(test, *samples, alpha=alpha) for test in tests]


@subcommand("chi-square")
@click.argument("rows", type=_sample, nargs=-1, required=True)
@click.option(
    "--expected",
    type=_sample,
    help="For one row: its expected shares. Default: equal.",
)
@alpha_option
def chi_square(rows: tuple[Any, ...], **given: Any) -> Steps:
    """Fit of one row of counts, or independence in several."""
    return [partial(leaderboard.stats.chi_square_test, *rows, **given)]


@subcommand("normality")
@click.argument("sample", type=_sample)
@mean_option
@sd_option
@alpha_option
def normality(sample: Any, alpha: float, **known: Any) -> Steps:
    """Kolmogorov-Smirnov, beside Shapiro-Wilk."""
    return [
        partial(leaderboard.stats.kolmogorov_smirnov_test, sample, alpha=alpha, **known),
        partial(leaderboard.stats.shapiro_wilk_test, sample, alpha=alpha),
    ]


@subcommand("variances")
@click.argument("samples", type=_sample, nargs=-1, required=True)
@alpha_option
def variances(samples: tuple[Any, ...], alpha: float) -> Steps:
    """Levene's test of equal variances, beside Bartlett's."""
    tests = (leaderboard.stats.levene_test, leaderboard.stats.bartlett_test)
    return [partial(test, *samples, alpha=alpha) for test in tests]


@subcommand("cohens-d")
@click.argument("first", metavar="SAMPLE", type=_sample)
@click.argument("second", metavar="[SAMPLE]", type=_sample, required=False)
@click.option("--against", type=float, help="For one sample: the mean to measure from.")
@paired_option
def cohens_d(first: Any, second: Any, against: float | None, paired: bool) -> Steps:
    """A difference of means in standard deviations."""
    other = _other_side(second, against, paired)
    return [partial(leaderboard.stats.cohens_d, first, other, paired=paired)]


@subcommand("correlation")
@click.argument("first", metavar="SAMPLE", type=_sample)
@click.argument("second", metavar="SAMPLE", type=_sample)
@alternative_option
@alpha_option
def correlation(**given: Any) -> Steps:
    """Pearson's correlation, beside Spearman's and Kendall's."""
    test = partial(leaderboard.stats.correlation_test, **given)
    return [test, partial(test, method="spearman"), partial(test, method="kendall")]


@subcommand("regression")
@click.argument("x", type=_sample)
@click.argument("y", type=_sample)
@alternative_option
@alpha_option
def regression(**given: Any) -> Steps:
    """The least-squares line of the sample Y on the sample X."""
    return [partial(leaderboard.stats.regression, **given)]


def _read_table(path: str, values: Sequence[str], levels: Sequence[str]) -> tuple[Any, Any]:
    """The columns of numbers, and the columns of levels by name."""
    import numpy as np

    from leaderboard.formats.open import open_table
    from leaderboard.formats.problems import Problems
    from leaderboard.formats.sources import read_file
    from leaderboard.reading.values import NUMBERS, Cells

    table = open_table(read_file(Path(path)), replace(NUMBERS, columns=(*values, *levels)))
    problems = Problems(table.name)
    numbers = [Cells(table, table.require(each, "--value"), problems).numbers() for each in values]
    cells = {
        each: [cell.strip() for cell in table.columns[table.require(each, "the levels")]]
        for each in levels
    }
    for name, column in cells.items():
        problems.add_each(
            np.flatnonzero([not cell for cell in column]),
            lambda row: (table.place(row), "a level is missing."),
            f"Fill in the column {name} for every row.",
        )
    problems.refuse_if_any()
    print_notices(table.notices)
    return numbers, cells


@subcommand("factorial")
@click.argument("source", metavar="TABLE|DATASET")
@click.option("--value", metavar="COLUMN", help="A table's column of values.")
@click.option(
    "--factor",
    "factors",
    multiple=True,
    metavar="NAME",
    help="A column or a param; may repeat. For runs, by default all params that vary.",
)
@click.option("--order", type=int, help="The most factors in an interaction; 1 for none.")
@click.option("--metric", help="For runs. Default: the first.")
@click.option("--split", help="Only this split's runs.")
@click.option("--system", help="Only this system's runs.")
@click.option("--search", metavar="WORDS", help="Only runs that match, as for runs list.")
@alpha_option
def factorial(
    source: str,
    value: str | None,
    factors: tuple[str, ...],
    order: int | None,
    alpha: float,
    metric: str | None,
    **filters: str | None,
) -> Steps:
    """Factorial ANOVA of a table, or which params of a dataset's runs matter."""
    library, given = leaderboard.stats, dict[str, Any](order=order, alpha=alpha)
    if value is None and not os.path.isfile(source):  # noqa: PTH113
        with leaderboard.connect() as site:
            runs = site.runs(source, **filters)
        return [partial(library.grid_anova, runs, metric=metric, factors=factors, **given)]
    if not (value and factors) or metric or any(filters.values()):
        raise click.UsageError("A table takes --value and --factor, and no option for runs.")
    (values,), levels = _read_table(source, [value], factors)
    return [partial(library.factorial_anova, values, levels, **given)]


group_option = click.option("--group", required=True, metavar="COLUMN", help="Each row's group.")
values_option = click.option(
    "--value", "values", required=True, multiple=True, metavar="COLUMN", help="Once per variable."
)


def _read_groups(table: str, group: str, values: Sequence[str]) -> list[list[Any]]:
    numbers, levels = _read_table(table, values, [group])
    groups: dict[str, list[Any]] = {}
    for level, *row in zip(levels[group], *numbers, strict=True):
        groups.setdefault(level, []).append(row)
    return list(groups.values())


@subcommand("manova")
@click.argument("table")
@group_option
@values_option
@alpha_option
def manova(alpha: float, **columns: Any) -> Steps:
    """One-way MANOVA, by Pillai's trace and by Wilks's lambda."""
    test = partial(leaderboard.stats.manova, *_read_groups(**columns), alpha=alpha)
    return [test, partial(test, method="wilks")]


@subcommand("box-m")
@click.argument("table")
@group_option
@values_option
@alpha_option
def box_m(alpha: float, **columns: Any) -> Steps:
    """Box's M test of equal covariance matrices."""
    return [partial(leaderboard.stats.box_m_test, *_read_groups(**columns), alpha=alpha)]
