"""Stored boards, and their mean over a benchmark's datasets, as one viewer may see them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property
from typing import Any, cast

from sqlalchemy import or_, select

from leaderboard.errors import InputError, NotFoundError, suggest
from leaderboard.evaluation.board import ScoredRow, disclose, significance_map
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.overall import may_share_items, overall_board
from leaderboard.evaluation.rows import CONTRASTIVE, Candidate
from leaderboard.evaluation.schema import Averaging, BoardData, Row
from leaderboard.evaluation.selection import Choice, choose_configurations, with_risk_notice
from leaderboard.reading.predictions import Predictions
from leaderboard.services.boards.builder import BoardBuilder, RowFiles
from leaderboard.services.boards.ladder import without_withheld
from leaderboard.services.boards.pseudonyms import with_pseudonyms
from leaderboard.services.boards.store import BOARDS, decoded, is_neglected, rank_split
from leaderboard.services.core.access import (
    Access,
    Feedback,
    Mask,
    Role,
    SealedError,
    Viewer,
    open_benchmark,
)
from leaderboard.services.core.address import OVERALL, Address
from leaderboard.services.core.cache import Recent, digest
from leaderboard.services.core.location import (
    Place,
    find_split,
    likely_splits,
    locate_board,
    usual_split,
)
from leaderboard.services.core.phases import phases_of
from leaderboard.services.scoring.config import design_of
from leaderboard.services.scoring.scorer import SplitScorer, UnreadableGoldError
from leaderboard.services.scoring.snapshot import read_snapshot
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Split
from leaderboard.storage.models.submissions import (
    Baseline,
    StoredBoard,
    Submission,
    System,
    Variant,
)

_OVERALL_BOARDS: Recent[BoardData] = Recent(16)


@dataclass(frozen=True)
class OpenBoard:
    """A board that has passed the policy, and the way to what lies behind its rows.

    Under `own` and `ladder` feedback, `board` holds only the baselines.
    """

    database: Database
    address: Address
    board: BoardData
    role: Role
    sees_gold: bool
    feedback: Feedback
    mask: Mask | None
    split_id: int
    phase_id: int | None
    key: str  # The same for as long as this view of the stored board is.
    choice: Choice | None = None  # Of a selection.

    @property
    def is_whole(self) -> bool:
        return self.feedback == "board"

    @property
    def evaluation(self) -> Evaluation:
        return self.builder.scorer.evaluation(self.address.part)

    def row(self, row_id: int) -> Row:
        """One on the board, or an unranked one of the viewer's own."""
        if row_id in self._rows:
            return self._rows[row_id]
        row = disclose(self.scored_row(row_id).row, self.sees_gold)
        if not self.counts(row_id) and not row["unranked"]:
            row["unranked"] = "Another system stands for its team."
        if self.feedback == "ladder" and row["unranked"] == CONTRASTIVE:
            row["unranked"] = None
        return row

    def counts(self, row_id: int) -> bool:
        """Whether the row stands on the board. That rests on no other team's scores."""
        if row_id in self._rows:
            return True
        own = self.row_files(row_id)
        # A withheld file may decide it, so the ladder rules out no row.
        return self.feedback == "ladder" or any(row is own for row in self.builder.counting)

    def scored_row(self, row_id: int) -> ScoredRow:
        if row_id < 0 and row_id in self._rows:
            return self.scored_rows([row_id])[row_id]
        return self.builder.scored_rows([self.row_files(row_id)], self.address.part)[0]

    def row_files(self, row_id: int) -> RowFiles:
        row = self._row_files.get(row_id)
        if row is None or not (row_id in self._rows or self.role.answers_for(row.info.team_id)):
            raise NotFoundError(f"This board has no row {row_id}. Choose one from the board.")
        return row

    def candidate(self, row_id: int) -> Candidate:
        for candidate, _ in self.builder.automatic(self.address.part):
            if candidate.id == row_id:
                return replace(candidate, name=self.row(row_id)["name"])  # It may be marked.
        return self.builder.candidate(self.row_files(row_id), self.address.part)

    def predictions(self, row_id: int, most_runs: int | None = None) -> list[list[Predictions]]:
        """The files of each run; none for a row that is automatic, only a number, or only kept."""
        runs = self.row_files(row_id).runs[:most_runs] if row_id >= 0 else []
        scorer = self.builder.scorer
        if any(stats.kept for stats in scorer.run_stats(runs, self.address.part)):
            return []
        return [[scorer.read(file) for file in run] for run in runs]

    def scored_rows(self, row_ids: list[int] | None = None) -> dict[int, ScoredRow]:
        """Of these rows of the board, or of all."""
        wanted = self._rows.keys() & (self._rows if row_ids is None else row_ids)
        rows = [row for row_id, row in self._row_files.items() if row_id in wanted]
        scored_rows = self.builder.scored_rows(rows, self.address.part)
        scored_rows += [scored for _, scored in self.builder.automatic(self.address.part)]
        return {each.row["id"]: each for each in scored_rows if each.row["id"] in wanted}

    @cached_property
    def _rows(self) -> dict[int, Row]:
        return {row["id"]: row for row in self.board["rows"]}

    @cached_property
    def _row_files(self) -> dict[int, RowFiles]:
        return {row.info.id: row for row in (*self.builder.rows, *self.builder.counting)}

    @cached_property
    def builder(self) -> BoardBuilder:
        """Every row of the phase, visible or not: show only what `board` and `row` give."""
        with self.database.read() as session:
            snapshot = read_snapshot(session, session.get_one(Split, self.split_id))
        if self.feedback == "ladder":
            snapshot = without_withheld(snapshot)
        if self.mask:
            snapshot = with_pseudonyms(snapshot, self.mask)
        scorer = SplitScorer(self.database, snapshot.config, self.split_id)
        best_of = self.choice.best_of if self.choice else None
        return BoardBuilder(scorer, snapshot, self.phase_id, best_of)


def read_board(
    database: Database, viewer: Viewer, address: Address, gold: bool = True
) -> BoardData:
    """Its nested values are shared between readers, and must not be changed.

    `gold=False` drops the notices that follow `gold_access`, for a copy that others will see.
    """
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        if overall := find_overall(access, address.dataset):
            addresses = locate_together(access, address, overall["datasets"])
    if not overall:
        return open_board(database, viewer, address, gold=gold).board
    # Each has to pass the policy, so their mean is sealed while any of them is.
    boards = [open_board(database, viewer, each) for each in addresses]
    return average_boards(str(address.dataset), overall, boards)


def open_board(
    database: Database, viewer: Viewer, address: Address, own: bool = False, gold: bool = True
) -> OpenBoard:
    """With `own`, feedback on one's own rows is enough."""
    if address.select_on:
        whole = open_board(database, viewer, _unselected(database, viewer, address), own, gold)
        return _selected(whole, viewer, address.select_on) if whole.is_whole else whole
    enough: tuple[Feedback, ...] = ("board", "own", "ladder") if own else ("board",)
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        place = locate_board(access, address, enough)
        opened = _open(database, access, place, gold)
        is_behind = place.split.ranked_revision != place.split.revision
        is_due = is_neglected(place.split) or (is_behind and opened is None)
    if is_due:
        try:
            rank_split(database, place.split.id, database.write)
        except UnreadableGoldError as error:
            if opened is None:
                raise
            opened = _as_seen(_without_retracted(opened))
            notices = [f"This is the board as it was last scored. {error}"]
            notices += opened.board["notices"]
            return replace(opened, board={**opened.board, "notices": notices})
        with database.read() as session:
            access = open_benchmark(session, viewer, address.benchmark)
            opened = _open(database, access, locate_board(access, address, enough), gold)
    if opened is None:
        raise NotFoundError("Nothing was submitted for the training split, so it has no board.")
    return _as_seen(opened)


def read_significance(
    database: Database, viewer: Viewer, address: Address, limit: int = 40
) -> tuple[BoardData, list[list[int]]]:
    """The board cut to its first rows that have runs, and which of them beats which."""
    opened = open_board(database, viewer, address)
    board = opened.board
    rows = [
        row
        for row in board["rows"]
        if row["runs"] and not (row["automatic"] and row["kind"] == "upper-bound")
    ][:limit]
    scored_rows = opened.scored_rows([row["id"] for row in rows])
    rows = [row for row in rows if row["id"] in scored_rows]
    higher_is_better = board["definitions"][board["metrics"][0]]["higher_is_better"]
    beats = significance_map(
        [scored_rows[row["id"]] for row in rows], board["alpha"], higher_is_better
    )
    return {**board, "rows": rows}, beats


def _open(database: Database, access: Access, place: Place, gold: bool) -> OpenBoard | None:
    split, phase_id = place.split, place.phase.id if place.phase else None
    stored = access.session.scalar(
        select(StoredBoard).filter_by(split_id=split.id, phase_id=phase_id, part=place.part)
    )
    if stored is None:
        return None
    board = decoded(stored)
    mask = access.mask(split, place.phase)
    return OpenBoard(
        database,
        place.address,
        board,
        access.role,
        gold and access.sees_gold(split),
        access.feedback(split, place.phase, place.part),
        mask,
        split.id,
        phase_id,
        digest(stored.key, place.track, mask and astuple(mask)),
    )


def _as_seen(stored: OpenBoard) -> OpenBoard:
    """From the stored board to the viewer's. A track's, or one with pseudonyms, is ranked anew."""
    address, board = stored.address, stored.board
    if not stored.is_whole:
        board = _without_entries(board)
    elif address.track or stored.mask:
        board = BOARDS.get(stored.key, lambda: stored.builder.board(address.part, address.track))
    board = {**board, "notices": [*board["notices"], *_pseudonym_notices([stored])]}
    return _placed(stored, with_risk_notice(board))


def _placed(opened: OpenBoard, board: BoardData) -> OpenBoard:
    named = asdict(opened.address).items()
    place = {key: name for key, name in named if name or key not in ("track", "select_on")}
    return replace(opened, board=cast(BoardData, disclose(board, opened.sees_gold) | place))


def _unselected(database: Database, viewer: Viewer, address: Address) -> Address:
    """The split that chooses cannot be the one meant, which may leave only one."""
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        likely = likely_splits(access, address, access.role.team_id, access.at)
        others = [split.name for split in likely if split.name != address.select_on]
    return replace(address, split=others[0] if len(others) == 1 else address.split, select_on=None)


def _selected(whole: OpenBoard, viewer: Viewer, split: str) -> OpenBoard:
    """A choice tells of the scores behind it, so it rests only on a board that the viewer sees."""
    address = replace(whole.address, select_on=split)
    if split == address.split:
        raise InputError(
            f"Selecting on {split} itself would flatter the scores shown. Select on another split."
        )
    other = Address(address.benchmark, address.dataset, split, track=address.track)
    choice = choose_configurations(whole.board, open_board(whole.database, viewer, other).board)
    key = digest(whole.key, sorted(choice.best_of.items()))
    opened = replace(whole, address=address, key=key, choice=choice)
    board = BOARDS.get(key, lambda: opened.builder.board(address.part, address.track))
    notices = [*board["notices"], *_pseudonym_notices([opened]), *choice.notices]
    return _placed(opened, {**board, "notices": notices})


def _without_retracted(stale: OpenBoard) -> OpenBoard:
    """What was hidden or withdrawn leaves even a board that cannot be ranked again."""
    sent = {row.info.id: row.extras.get("submitted") for row in stale.builder.rows}
    rows = [
        row
        for row in stale.board["rows"]
        if row["automatic"] or sent.get(row["id"], "") == row.get("submitted")
    ]
    return replace(stale, board={**stale.board, "rows": rows})


def _without_entries(board: BoardData) -> BoardData:
    """Nothing may be left that depends on another team, as the detectable difference does."""
    rows = [row for row in board["rows"] if row["kind"] != "entry"]
    return {**board, "rows": rows, "detectable_difference": None}


@dataclass(frozen=True)
class Outline:
    """Runs and curves are of the whole dataset, and the rest of one board."""

    has_runs: bool
    has_curves: bool
    has_ablations: bool
    has_slices: bool
    has_costs: bool
    sealed_for_participants: bool


def outline_board(database: Database, viewer: Viewer, address: Address) -> Outline:
    """It counts only what the viewer may see. The address has to name its split."""
    with database.read() as session:
        access = open_benchmark(session, viewer, address.benchmark)
        dataset = access.dataset(address.dataset)
        split = find_split(dataset, str(address.split))
        phase = access.phase(address.phase) if address.phase else None
        is_sliced = bool(split.gold.options.get("slice_column")) and access.sees_gold(split)
        participant = replace(access, role=Role(is_member=True))
        has_cost_metric = any("direction=lower" in key for key in design_of(dataset).metrics[1:])
        files = _possibly_seen(access, dataset.splits)
        here = [each for each in files if each.split_id == split.id]

        def sees_any(among: Iterable[Any]) -> bool:
            found = (session.get_one(Submission, each.id) for each in among)
            return any(map(access.sees_submission, found))

        return Outline(
            has_runs=sees_any(files),
            has_curves=sees_any(each for each in files if each.curve is not None),
            has_ablations=sees_any(e for e in here if e.kind == "ablation" and not e.hidden),
            has_slices=is_sliced and sees_any(here),
            has_costs=sees_any(each for each in here if has_cost_metric or each.has_cost),
            sealed_for_participants=participant.feedback(split, phase, address.part) != "board",
        )


def _possibly_seen(access: Access, splits: list[Split]) -> Sequence[Any]:
    sealed = [
        phase.id
        for split in splits
        for phase in phases_of(split)
        if access.feedback(split, phase) != "board"
    ]
    # The policy decides. This only spares it the other teams' thousands of sealed files.
    candidates = or_(
        System.team_id.is_(None),
        System.team_id == access.role.team_id,
        Submission.phase_id.is_(None),
        Submission.phase_id.not_in(sealed),
    )
    has_cost = or_(Submission.run_seconds.is_not(None), Submission.memory_mb.is_not(None))
    query = (
        select(Submission.id, Submission.split_id, Submission.curve, has_cost.label("has_cost"))
        .add_columns(Baseline.kind, System.hidden)
        .join_from(Submission, Variant)
        .join(System)
        .outerjoin(Baseline)
        .where(Submission.split_id.in_([split.id for split in splits]), candidates)
    )
    return access.session.execute(query).all()


def find_overall(access: Access, name: str | None) -> Averaging | None:
    boards: dict[str, Averaging] = access.benchmark.overall
    if name == OVERALL and name not in boards:
        remedy = suggest(name, boards) if boards else "Choose one of its datasets."
        raise NotFoundError(f"{access.benchmark.name} has no overall board {name!r}. {remedy}")
    return boards.get(name or "")


def locate_together(access: Access, overall: Address, datasets: list[str]) -> list[Address]:
    """The datasets' boards that belong side by side."""
    places = [_place_in(access, overall, dataset) for dataset in datasets]
    if len({place.phase for place in places}) > 1:
        # One dataset's released test scores must not be averaged with another's practice scores.
        passed_over = [_sealed_after(access, place, overall.split) for place in places]
        if any(passed_over) and not all(passed_over):
            raise next(filter(None, passed_over))
    return [place.address for place in places]


def average_boards(name: str, overall: Averaging, boards: list[OpenBoard]) -> BoardData:
    """Its row ids count from 1, and are not those of any dataset's board."""
    key = digest(overall, [(each.address.dataset, each.key) for each in boards])

    def common(name: str) -> str | None:
        values = {getattr(each.address, name) for each in boards}
        values -= {None} if name == "part" else set()  # A dataset without parts is in either.
        return values.pop() if len(values) == 1 else None

    place = {name: common(name) for name in ("benchmark", "split", "phase", "part")}
    place |= {name: value for name in ("track", "select_on") if (value := common(name))}
    averaged = [
        {name: getattr(each.address, name) for name in ("dataset", "split", "phase", "part")}
        for each in boards
    ]
    board = _OVERALL_BOARDS.get(key, lambda: with_risk_notice(_combine(overall, boards)))
    board = {**board, "notices": [*board["notices"], *view_notices(boards)]}
    return cast(BoardData, board | place | {"dataset": name, "averaged": averaged})


def _pseudonym_notices(boards: Iterable[OpenBoard]) -> list[str]:
    notice = "Other teams and their systems have pseudonyms until the phase is released."
    return [notice] if any(each.is_whole and each.mask for each in boards) else []


def view_notices(boards: Collection[OpenBoard]) -> list[str]:
    """What a table made of these boards has to repeat: their pseudonyms and their selection."""
    return _pseudonym_notices(boards) + [
        f"{each.address.dataset}: {notice}"
        for each in boards
        for notice in (each.choice.notices if each.choice else ())
    ]


def _place_in(access: Access, asked: Address, dataset: str) -> Place:
    address = replace(asked, dataset=dataset)
    split, *others = likely_splits(access, address, access.role.team_id, access.at)
    if others:
        split = find_split(split.dataset, usual_split(access, split.dataset))
    part = asked.part if split.gold.parts else None
    return locate_board(access, replace(address, split=split.name, part=part), ("board",))


def _sealed_after(access: Access, place: Place, split_name: str | None) -> SealedError | None:
    """The refusal of a board of the same dataset that is newer, but sealed for the viewer."""
    refusals = (
        access.sealed(split, phase, None)
        for split in place.split.dataset.splits
        if split_name in (None, split.name)
        for phase in phases_of(split)
        if place.phase and place.phase.opens_at < phase.opens_at <= access.at
        if access.feedback(split, phase) != "board"
    )
    return next(refusals, None)


def _combine(overall: Averaging, boards: list[OpenBoard]) -> BoardData:
    return overall_board(
        {each.board["dataset"]: each.board for each in boards},
        {each.board["dataset"]: each.scored_rows() for each in boards},
        shared_items=may_share_items(each.evaluation.gold for each in boards),
        by_team=all(each.builder.counts != "all" for each in boards),
        by_items=overall["weights"] == "items",
        zero=overall["absent"] == "zero",
    )
