"""A board in words: its opening sentence, which claims only what is shown, and its notices."""

import math
from collections import Counter
from functools import cache

from leaderboard.evaluation.schema import BoardData, Row, Verdict
from leaderboard.formats.problems import counted
from leaderboard.reports.excerpt import row_label

_NO_RIVALS = {"upper-bound": "upper bound", "ablation": "ablations"}


def summarise(board: BoardData) -> str:
    return "".join(summary_parts(board))


def summary_parts(board: BoardData) -> tuple[str, str]:
    """The main finding, and the rest of the sentence. It needs the whole board, not an excerpt."""
    finding, *others = filter(None, [*_standing(board), _sensitivity(board)])
    return finding, "".join(f"; {clause}" for clause in others) + "."


def against_baselines(board: BoardData, row: Row) -> str:
    """`beats 2 of 3 baselines`. Ablations and upper bounds are not there to be beaten."""
    verdicts = Counter(c["verdict"] for c in row["comparisons"] if c["kind"] not in _NO_RIVALS)
    if not verdicts:
        return ""
    # A baseline without a complete score on the first metric has no verdict, and may be the best.
    rivals = sum(other["kind"] not in ("entry", *_NO_RIVALS) for other in board["rows"])
    record = _record(verdicts, "baseline" if verdicts.total() >= rivals else "tested baseline")
    if all(each["verdict"] == "better" for each in row["comparisons"]):
        return record
    kinds = {each["kind"] for each in row["comparisons"]}
    if verdicts["better"] == verdicts.total():
        kinds = {each["kind"] for each in row["comparisons"] if each["verdict"] != "better"}
    aside = " and ".join(words for kind, words in _NO_RIVALS.items() if kind in kinds)
    return f"{record} ({aside} aside)" if aside else record


def _record(verdicts: Counter[Verdict], noun: str) -> str:
    won, lost, count = verdicts["better"], verdicts["worse"], verdicts.total()
    every = f"the {noun}" if count == 1 else f"both {noun}s" if count == 2 else f"every {noun}"
    if won == count:
        return f"beats {every}"
    if lost == count:
        return f"loses to {every}"
    if won:
        return f"beats {won} of {count} {noun}s" + (f" and loses to {lost}" if lost else "")
    if lost:
        return f"loses to {lost} of {count} {noun}s"
    return f"is not shown to beat {'the' if count == 1 else 'any'} {noun}"


def _standing(board: BoardData) -> list[str]:
    entries = [row for row in board["rows"] if row["kind"] == "entry"]
    ranked = [row for row in entries if row["rank"] is not None]
    if not entries:
        return ["There are no entries yet"]
    if not ranked:
        return ["No entry is ranked"]

    leader, *rest = ranked
    name, record = row_label(leader, ranked), against_baselines(board, leader)
    # Unranked entries may score higher, and nothing is claimed about them.
    noun = "entry" if len(ranked) == len(entries) else "ranked entry"
    if not rest:
        return [f"{name} is the only {noun}", record and f"it {record}"]
    if _holds(leader, 1, ranked):
        others = f"the other {noun}" if len(rest) == 1 else f"every other {noun}"
        return [f"{name} is ahead of {others}", record and f"it {record}", _second_place(ranked)]
    return _open_race(ranked, counted(len(ranked), noun), record)


def _open_race(ranked: list[Row], field: str, record: str) -> list[str]:
    leaders = [row for row in ranked if row["rank"] == 1]
    rivals = [row for row in ranked[len(leaders) :] if _span(row, ranked)[0] == 1]
    who_else = row_label(rivals[0], ranked) if len(rivals) == 1 else f"{len(rivals):,} others"
    doubt = f"{who_else} could also be first" if rivals else ""
    first = row_label(leaders[0], ranked)
    if len(leaders) > 1:
        who = (
            f"{first} and {row_label(leaders[1], ranked)}"
            if len(leaders) == 2
            else f"{len(leaders):,} systems"
        )
        return [f"{who} share the best score of {field}", doubt]
    return [
        f"{first} scores best of {field}, but {doubt or 'is not clearly ahead of them all'}",
        record and f"the leader {record}",
    ]


def _second_place(ranked: list[Row]) -> str:
    rest = ranked[1:]
    if len(rest) == 1:
        return ""
    if _holds(rest[0], 2, ranked):
        return f"{row_label(rest[0], ranked)} is a clear second"
    rivals = sum(_span(row, ranked)[0] <= 2 for row in rest)
    if rivals == len(rest):
        return f"{'either' if rivals == 2 else 'any'} of the rest could be second"
    if rivals > len(rest) / 2:
        return "most of the rest could be second"
    return f"{rivals:,} of the rest could be second" if rivals > 1 else ""


def _sensitivity(board: BoardData) -> str:
    difference = board["detectable_difference"]
    # Without entries it comes from the baselines, which differ far less than real systems do.
    has_entries = any(row["rank"] for row in board["rows"])
    if not difference or not has_entries or board["units"] < 2:
        return ""
    definition = board["definitions"][board["metrics"][0]]
    bounds = definition["minimum"], definition["maximum"]
    # Datasets may share items, so the sum of their sizes can overstate the evidence.
    units = "datasets' items" if "averaged" in board else counted(board["units"], board["unit"])
    sample = f"these {units}"
    if bounds not in ((0, 1), (0, 100)):
        return (
            f"{sample} detect differences of about {_roughly(difference)} in {definition['title']}"
        )
    points = difference * (100 if bounds == (0, 1) else 1)
    if points >= 100:
        return f"{sample} are too few to detect any difference reliably"
    size = str(round(points)) if points >= 5 else _roughly(points)
    return f"{sample} detect differences of about {size} point{'' if size == '1' else 's'}"


def _roughly(value: float) -> str:
    """Two significant figures."""
    return f"{round(value, 1 - math.floor(math.log10(value))):,.12g}"


def _holds(row: Row, rank: int, ranked: list[Row]) -> bool:
    """Each row's tests are corrected on their own, so ask the rivals' ranges as well."""
    spans = [_span(other, ranked) for other in ranked if other is not row]
    contested = any(best <= rank <= worst for best, worst in spans)
    return _span(row, ranked) == (rank, rank) and not contested


def _span(row: Row, ranked: list[Row]) -> tuple[int, int]:
    """A row's rank range. Without one, no rank is ruled out."""
    best, worst = row["rank_range"] or (1, len(ranked))
    return best, worst


_MOST_NAMES = 3


def all_notices(board: BoardData) -> list[str]:
    """Each text stands once, after the names of the rows that it concerns."""
    concerned: dict[str, list[str]] = {}
    rows = {row["id"]: row for row in board["rows"]}
    label = cache(lambda row_id: row_label(rows[row_id], board["rows"]))
    for row in board["rows"]:
        for text in row["notices"]:
            concerned.setdefault(text, []).append(label(row["id"]))
        for comparison in row["comparisons"]:
            other = comparison["baseline_id"]
            for text in comparison["notices"]:
                baseline = label(other) if other in rows else comparison["baseline"]
                concerned.setdefault(text, []).append(f"{label(row['id'])} vs {baseline}")
    of_rows = [f"{first_few(names)}: {text}" for text, names in concerned.items()]
    return list(dict.fromkeys([*board["notices"], *of_rows]))


def first_few(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")
