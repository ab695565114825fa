"""A board as the table of a paper: best in bold, significance marks and a caption."""

from leaderboard.evaluation.schema import Row
from leaderboard.reports.excerpt import Excerpt, row_label
from leaderboard.reports.methods import (
    describe_averaging,
    describe_sample,
    describe_scores,
    describe_tests,
)
from leaderboard.reports.numbers import (
    best_score,
    decimals_for,
    write_rank_range,
    write_score,
)
from leaderboard.reports.selection import describe_choices
from leaderboard.reports.table import Cell, Column, Filled, TextTable, interval_columns, text_column


def paper_table(excerpt: Excerpt) -> TextTable:
    columns = [
        rank_column(excerpt),
        name_column(excerpt),
        team_column(excerpt),
        track_column(excerpt),
    ]
    for metric in excerpt.metrics:
        columns.append(metric_column(excerpt, metric))
        if metric == excerpt.primary:
            columns.append(interval_column(excerpt))
    return TextTable.of_columns(columns, _caption(excerpt))


def rank_column(excerpt: Excerpt) -> Filled:
    return text_column("Rank", map(_write_rank, excerpt.rows))


def name_column(excerpt: Excerpt) -> Filled:
    return text_column("System", (_write_name(excerpt, row) for row in excerpt.rows))


def team_column(excerpt: Excerpt) -> Filled:
    return text_column("Team", (row["team"] for row in excerpt.rows))


def track_column(excerpt: Excerpt) -> Filled:
    is_mixed = not excerpt.board.get("track")
    return text_column("Track", (row.get("track", "") * is_mixed for row in excerpt.rows))


def interval_column(excerpt: Excerpt) -> Filled:
    scores = [row["scores"][excerpt.primary] for row in excerpt.rows]
    board = excerpt.board
    return interval_columns(scores, board["alpha"], decimals_for(board), raw=False)[0]


def metric_column(excerpt: Excerpt, metric: str) -> Filled:
    decimals = decimals_for(excerpt.board, metric)
    values = (row["scores"][metric]["value"] for row in excerpt.rows if _competes(row, metric))
    best = write_score(best_score(excerpt.board, metric, values), decimals)
    cells = []
    for row in excerpt.rows:
        score = row["scores"][metric]
        text = write_score(score["value"], decimals)
        # Scores that are printed alike are set alike.
        bold = _competes(row, metric) and text == best
        if "sd" in score:
            text += f" ± {write_score(score['sd'], decimals)}"
        marks = _marks(excerpt, row) if metric == excerpt.primary else ""
        cells.append(Cell(text, score["value"], bold, marks))
    return Column(_metric_title(excerpt, metric), numeric=True), cells


def _metric_title(excerpt: Excerpt, metric: str) -> str:
    definitions = excerpt.board["definitions"]
    title = definitions[metric]["title"]
    is_shared = sum(definitions[key]["title"] == title for key in excerpt.metrics) > 1
    return metric if is_shared else title


def _write_rank(row: Row) -> str:
    if row["rank"] is None:
        return "unranked" if row["kind"] == "entry" else ""
    ranks = write_rank_range(row["rank_range"])
    return str(row["rank"]) if ranks in ("", str(row["rank"])) else f"{row['rank']} ({ranks})"


def _write_name(excerpt: Excerpt, row: Row) -> str:
    name = row_label(row)
    if row["kind"] == "entry":
        return name
    letter = excerpt.letters.get(row["id"])
    is_plain = row["kind"] in ("trivial", "majority", "standard")
    kind = "baseline" if is_plain else row["kind"].replace("-", " ")
    # A letter says that the row is a baseline.
    if kind not in name.lower() and not (letter and is_plain):
        name = f"{name} [{kind}]"
    return f"({letter}) {name}" if letter else name


def _competes(row: Row, metric: str) -> bool:
    """Whether a row can be the best: a ceiling or a target is no system."""
    return (
        row["kind"] not in ("upper-bound", "target")
        and not row["unranked"]
        and row["scores"][metric]["value"] is not None
    )


def _marks(excerpt: Excerpt, row: Row) -> str:
    """`+bc −a`: better than baselines b and c, worse than a."""
    verdicts = {each["baseline_id"]: each["verdict"] for each in row["comparisons"]}
    marks = []
    for sign, verdict in (("+", "better"), ("−", "worse")):
        letters = [
            letter for row_id, letter in excerpt.letters.items() if verdicts.get(row_id) == verdict
        ]
        if letters:
            marks.append(sign + "".join(letters))
    return " ".join(marks)


def _caption(excerpt: Excerpt) -> str:
    board = excerpt.board
    # The intervals are those of the first metric, and are shown only with it.
    ranking = f"{board['definitions'][excerpt.primary]['title']} on {describe_sample(board)}"
    has_intervals = excerpt.primary in excerpt.metrics
    sentences = [f"Ranked by {describe_scores(board) if has_intervals else ranking}."]
    sentences += [*describe_averaging(board), *describe_choices(board, excerpt.rows)]
    if board["method"]["folds"]:
        sentences.append("Scores are means over folds.")
    if any("(" in _write_rank(row) for row in excerpt.rows):
        sentences.append("In brackets: the range of ranks that the data allow.")
    if any("sd" in row["scores"][metric] for row in excerpt.rows for metric in excerpt.metrics):
        sentences.append("Several runs are given as mean ± standard deviation.")
    lower = [key for key in excerpt.metrics if not board["definitions"][key]["higher_is_better"]]
    if lower:
        titles = ", ".join(_metric_title(excerpt, metric) for metric in lower)
        sentences.append(f"Lower is better for {titles}.")
    sentences.append("Best in bold.")
    shown = [
        each
        for row in excerpt.rows
        for each in row["comparisons"]
        if each["baseline_id"] in excerpt.letters
    ]
    if shown:
        worse = "" if board["method"]["one_sided"] else " or worse (−)"
        sentences.append(
            f"Superscripts: significantly better (+){worse} than the lettered baselines, "
            f"by {describe_tests(board, shown)}."
        )
    return " ".join(sentences)
