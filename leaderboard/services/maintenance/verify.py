"""Is every stored file still what was uploaded, and every result still what follows from it?"""

import math
from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import undefer

from leaderboard.errors import LeaderboardError
from leaderboard.evaluation.measure import RunStats
from leaderboard.services.boards.store import draft_boards
from leaderboard.services.scoring.scorer import SplitScorer, clear_caches
from leaderboard.services.scoring.snapshot import read_snapshot
from leaderboard.storage.blobs import DamagedBlobError, load_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Split
from leaderboard.storage.models.site import Blob
from leaderboard.storage.models.submissions import StoredBoard, StoredResult, StoredRow

# Another machine may sum in another order, and ranking keeps its vectors in single precision.
_SCORE_TOLERANCE = 1e-9
_BOARD_TOLERANCE = 1e-5


def recompute_differences(database: Database) -> Iterator[str]:
    """Writes nothing."""
    clear_caches()
    with database.read() as session:
        splits = session.scalars(select(Split).order_by(Split.id)).all()
        names = {s.id: f"{s.dataset.benchmark.name}/{s.dataset.name}, {s.name}" for s in splits}
    for split_id, name in names.items():
        try:
            yield from (f"{name}: {fault}" for fault in _differences(database, split_id))
        except LeaderboardError as error:
            yield f"{name}: {error}"


def _differences(database: Database, split_id: int) -> Iterator[str]:
    with database.read() as session:
        split = session.get_one(Split, split_id)
        snapshot = read_snapshot(session, split)
        is_ranked = (split.ranked_revision, split.ranked_config) == (
            split.revision,
            snapshot.config.key,
        )
        stored = (
            select(StoredResult)
            .filter_by(split_id=split_id)
            .options(undefer(StoredResult.measurement))
        )
        results = {result.key: result for result in session.scalars(stored)}
        compared = select(StoredRow.key, StoredRow.row).filter_by(split_id=split_id)
        comparisons = dict(session.execute(compared).all())
        stored_boards = session.scalars(select(StoredBoard).filter_by(split_id=split_id))
        boards = {(each.phase_id, each.part): each.board for each in stored_boards}
    scorer = SplitScorer(database, snapshot.config, ranked_id=split_id)
    draft = draft_boards(scorer, snapshot, results=set(), boards=set())

    for each in snapshot.files:
        for part in snapshot.config.parts:
            key = snapshot.config.result_key((each.file,), part)
            if key not in results:
                yield from [f"submission {each.id} has no stored result."] if is_ranked else []
            elif not _holds(results[key], scorer.results[key]["scores"]):
                yield f"submission {each.id} has other stored scores than its file gives."
    # The next board is built from these, and so are the reports of rows that stand on none.
    for key, scored in scorer.rows.items():
        if key in comparisons and not _is_close(comparisons[key], scored.row, _BOARD_TOLERANCE):
            yield f"the stored tests of {scored.row['name']} are not those that its files give."
    for fresh in draft.new if is_ranked else []:
        if not _is_close(boards.get((fresh.phase_id, fresh.part)), fresh.board, _BOARD_TOLERANCE):
            yield "a stored board is not the one that its files give."


def _holds(result: StoredResult, scores: object) -> bool:
    try:
        measured = RunStats.from_bytes(result.measurement).values
    except Exception:  # Damaged bytes can fail in any way, and finding them is the point.
        return False
    return all(_is_close(each, scores, _SCORE_TOLERANCE) for each in (result.scores, measured))


def _is_close(stored: object, fresh: object, tolerance: float) -> bool:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        return stored.keys() == fresh.keys() and all(
            _is_close(stored[k], fresh[k], tolerance) for k in fresh
        )
    if isinstance(stored, list) and isinstance(fresh, list):
        return len(stored) == len(fresh) and all(
            _is_close(*pair, tolerance) for pair in zip(stored, fresh, strict=True)
        )
    if isinstance(stored, float) and isinstance(fresh, float):
        return math.isclose(stored, fresh, rel_tol=tolerance, abs_tol=1e-12)
    return stored == fresh


def find_faults(database: Database) -> Iterator[str]:
    """A sentence for each fault. Nothing is changed, and the site may be running."""
    yield from _damaged_files(database)
    yield from recompute_differences(database)


def _damaged_files(database: Database) -> Iterator[str]:
    with database.read() as session:
        hashes = session.scalars(select(Blob.sha256)).all()
    for sha256 in hashes:
        try:
            with database.read() as session:
                load_blob(session, sha256)
        except DamagedBlobError as error:
            yield str(error)
