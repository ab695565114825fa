"""What was done to get a board, in words that can go into a paper."""

from collections.abc import Iterable

from leaderboard.evaluation.schema import BoardData, Comparison
from leaderboard.formats.problems import counted
from leaderboard.inference.subsets import GROUPS, PARTITIONS
from leaderboard.metrics.names import parse_metric
from leaderboard.reports.numbers import write_level
from leaderboard.reports.selection import describe_choices
from leaderboard.tasks.registry import get_task

# Tests whose names do not read well in front of the word "test".
_IN_A_SENTENCE = {
    "unpaired t, approximate": "approximate unpaired t",
    "t over items and runs": "item-and-run t",
    "paired t over datasets": "across-dataset paired t",
    "paired z over slices": "padded stratified paired z",
    "paired t over slices": "padded stratified paired t",
    "corrected resampled t": "Nadeau-Bengio corrected t",
}
_JACKKNIFE = "jackknife confidence intervals"
_OF_MEANS = {
    "wilson": "Wilson confidence intervals",
    "bounded": "Wilson confidence intervals on the effective sample size",
    "padded": "stratified jackknife confidence intervals with a padded variance",
}


def methods_sentence(board: BoardData) -> str:
    """The metric, n, the intervals, the tests and their correction."""
    comparisons = [each for row in board["rows"] for each in row["comparisons"]]
    sentences = [f"We report {describe_scores(board)}."]
    if by := parse_metric(board["metrics"][0]).options.get("by"):
        sentences.append(f"Every {by} has the same weight in a score, whatever its size.")
    sentences += describe_averaging(board)
    if any(row["runs"] > 1 for row in board["rows"]):
        sentences.append(
            "The score of a system with several runs is their mean, and its interval and tests "
            "include the variance between runs."
        )
    if comparisons:
        sentences.append(
            f"Each system was compared with each baseline by {describe_tests(board, comparisons)}; "
            "a difference counts as significant only if its interval also excludes zero."
        )
    if sum(row["rank"] is not None for row in board["rows"]) > 1:
        sentences.append(
            "A rank range holds the ranks that Holm-corrected paired comparisons with the other "
            "systems do not rule out."
        )
    sentences += describe_choices(board, board["rows"])
    return " ".join(sentences)


def describe_averaging(board: BoardData) -> list[str]:
    """Where an overall board is not the plain mean of complete entries."""
    sentences = ["Each dataset is weighted by its number of items."] if "weights" in board else []
    return sentences + ["An entry scores 0 on a dataset that it lacks."] * ("absent" in board)


def describe_scores(board: BoardData) -> str:
    """`Accuracy on n = 444 items, with 95% Wilson confidence intervals`."""
    title = board["definitions"][board["metrics"][0]]["title"]
    level = write_level(board["alpha"])
    part = f" of the {board['part']} part" if board.get("part") else ""
    track = f" in the track {board['track']}" if board.get("track") else ""
    scores = f"{title} on {describe_sample(board)}{part}{track}"
    lows = [row["scores"][board["metrics"][0]]["low"] for row in board["rows"]]
    if lows and all(low is None for low in lows):
        return scores
    return f"{scores}, with {level} {_describe_intervals(board)}"


def describe_sample(board: BoardData) -> str:
    """`n = 1,200 items in 40 groups`."""
    if board["units"] == board["items"]:
        return f"n = {counted(board['items'], board['unit'])}"
    units = counted(board["units"], board["unit"])
    return f"n = {counted(board['items'], 'item')} in {units}"


def describe_tests(board: BoardData, comparisons: Iterable[Comparison]) -> str:
    """`the exact McNemar test (two-sided, Holm correction, α = 0.05)`."""
    method = board["method"]
    used = {_IN_A_SENTENCE.get(each["test"], each["test"]) for each in comparisons} - {"none"}
    # A test that could be enumerated for some pairs is still the one test.
    tests = sorted(used - {f"exact {test}" for test in used})
    terms = ["one-sided" if method["one_sided"] else "two-sided"]
    if any("randomisation" in test for test in tests):
        terms.append(f"up to {method['resamples']:,} resamples")
    terms += [f"{method['correction'].capitalize()} correction", f"α = {board['alpha']:g}"]
    names = " or ".join(filter(None, [", ".join(tests[:-1]), *tests[-1:]]))
    return f"{f'the {names} test' if names else 'a paired test'} ({', '.join(terms)})"


def _describe_intervals(board: BoardData) -> str:
    method = board["method"]
    from_subsets = board["definitions"][board["metrics"][0]].get("from_subsets")
    sized = ", for test sets of this size" if from_subsets else ""
    if "averaged" in board:
        return f"confidence intervals from the datasets' combined margins{sized}"
    if method["folds"] and method["folds"] < board["units"]:
        repeats = f"{method['repeats']} × " if (method["repeats"] or 1) > 1 else ""
        return f"confidence intervals from {repeats}{method['folds']}-fold cross-validation"
    if from_subsets:
        groups = min(GROUPS, board["units"])
        return f"{_JACKKNIFE} ({PARTITIONS} random partitions into {groups} groups){sized}"
    if method["interval"] == "bootstrap":
        usual = f"percentile bootstrap confidence intervals ({method['resamples']:,} resamples)"
    elif _is_plain_share(board):
        usual = "Wilson confidence intervals"
    else:
        return _describe_means(board)
    # Neither of those allows for the variance between runs.
    several = [row["runs"] > 1 for row in board["rows"] if row["runs"] and not row["automatic"]]
    if not any(several):
        return usual
    return _JACKKNIFE if all(several) else f"{usual} for one run and jackknife ones for several"


def _describe_means(board: BoardData) -> str:
    """Each row's grades decide its method. That on the effective size includes plain Wilson."""
    used = {row.get("interval") for row in board["rows"] if row["runs"] and not row["automatic"]}
    used -= {"wilson"} if "bounded" in used else set()
    named = [words for method, words in _OF_MEANS.items() if method in used]
    if None in used and named:
        return f"{named[0]} where all grades lie from 0 to 1, and jackknife ones elsewhere"
    return " or ".join(named) or _JACKKNIFE


def _is_plain_share(board: BoardData) -> bool:
    written = parse_metric(board["metrics"][0])
    metrics = get_task(board["task"]).metrics
    is_share = any(each.is_share for each in metrics if each.name == written.name)
    return is_share and "by" not in written.options and board["units"] == board["items"]
