"""Which files make which rows in a phase, and the board that those rows make."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, cast

from leaderboard.evaluation import Candidate, RunStats, ScoredRow
from leaderboard.evaluation.schema import BoardData, Row
from leaderboard.services.core.cache import digest
from leaderboard.services.scoring.config import Run
from leaderboard.services.scoring.scorer import SplitScorer, Workings, in_batches
from leaderboard.services.scoring.snapshot import RowInfo, ScoredFile, SplitSnapshot


@dataclass(frozen=True)
class RowFiles:
    """A row with the files that it rests on now."""

    entrant: RowInfo
    filed: list[ScoredFile]  # In order of receipt; none where the row is only a number.
    attempts: int

    @property
    def runs(self) -> list[Run]:
        return list(self._runs.values())

    @property
    def seeds(self) -> list[int | None]:
        """Of each run."""
        return [seed for seed, _ in self._runs]

    @cached_property
    def _runs(self) -> dict[tuple[int | None, int | None], Run]:
        """By seed and repeat, in an order that does not depend on which file came first."""
        runs = defaultdict(list)
        for each in sorted(self.filed, key=_run_order):
            runs[each.seed, each.file.repeat].append(each.file)
        return {key: tuple(files) for key, files in runs.items()}

    @cached_property
    def key(self) -> str:
        """Of all that the row itself brings to its placing."""
        row = self.entrant
        described = (row.id, row.name, row.kind, row.team, row.source, row.unofficial)
        files = [[file.key for file in run] for run in self.runs]
        return digest(described, row.reported, row.standard_errors, files)

    @property
    def last_receipt(self) -> tuple[datetime, int]:
        return self.filed[-1].received_at, self.filed[-1].id

    @cached_property
    def extras(self) -> dict[str, Any]:
        """What a stored row has beyond a row of `compare`."""
        extras = {
            "system_id": self.entrant.system_id,
            "params": self.entrant.params,
            "tags": sorted({tag for each in self.filed for tag in each.tags}),
        }
        if self.entrant.kind == "entry":
            extras |= {"attempts": self.attempts, "submitted": self.last_receipt[0].isoformat()}
        return extras


def line_up(ledger: SplitSnapshot, phase_id: int | None) -> list[RowFiles]:
    """Every row of the phase, whether or not it counts for its team."""
    by_row: defaultdict[int, list[ScoredFile]] = defaultdict(list)
    attempts: Counter[object] = Counter()
    for each in ledger.filed:
        entrant = ledger.entrants[each.row_id]
        if each.phase_id == phase_id or entrant.kind != "entry":
            attempts[_spender(entrant)] += each.phase_id == phase_id
            by_row[each.row_id].append(each)
    lanes = []
    for entrant in ledger.entrants.values():
        on_board = (each for each in by_row[entrant.id] if each.curve is None)
        filed = [each for each in current(on_board) if not each.hidden]
        if (filed or entrant.reported) and not entrant.hidden:
            lanes.append(RowFiles(entrant, filed, attempts[_spender(entrant)]))
    return lanes


def current(filed: Iterable[ScoredFile]) -> list[ScoredFile]:
    """Of one row's files in order of receipt, those that are neither superseded nor withdrawn."""
    runs: defaultdict[object, dict[str | None, ScoredFile]] = defaultdict(dict)
    for each in filed:
        if each.withdrawn:
            continue
        folds = runs[each.seed, each.file.repeat, each.curve]
        # A file of all folds and files of single folds would predict the same items twice.
        if each.file.fold is None or None in folds:
            folds.clear()
        folds[each.file.fold] = each
    kept = (each for folds in runs.values() for each in folds.values())
    return sorted(kept, key=lambda each: (each.received_at, each.id))


def counting(
    lanes: list[RowFiles], counts: str, selected: set[int], merit: Callable[[RowFiles], float]
) -> list[RowFiles]:
    """The rows on the board. Baselines and unofficial rows take no team's place."""
    if counts == "all":
        return lanes
    teams = defaultdict(list)
    for lane in lanes:
        entrant = lane.entrant
        if entrant.kind == "entry" and entrant.team_id is not None and not entrant.unofficial:
            teams[entrant.team_id].append(lane)
    passed_over = set()
    for rivals in teams.values():
        rivals.sort(key=lambda lane: lane.last_receipt)
        chosen = rivals[-1]
        if counts == "best":
            chosen = max(rivals, key=merit)
        elif counts == "selected":
            chosen = next((lane for lane in rivals if lane.entrant.id in selected), chosen)
        passed_over |= {lane.entrant.id for lane in rivals if lane is not chosen}
    return [lane for lane in lanes if lane.entrant.id not in passed_over]


def _spender(entrant: RowInfo) -> tuple[str, int]:
    """Attempts are a team's, over all its systems. Without a team they are the row's own."""
    return ("row", entrant.id) if entrant.team_id is None else ("team", entrant.team_id)


def _run_order(each: ScoredFile) -> tuple[bool, int, int, str]:
    return each.seed is not None, each.seed or 0, each.file.repeat or 0, each.file.fold or ""


UNOFFICIAL = "An organiser marked it unofficial."
_PLACED_AT_ONCE = 32  # Bounds the memory that a rescore of many systems takes.


class BoardBuilder:
    def __init__(self, workings: Workings, ledger: SplitSnapshot, phase_id: int | None) -> None:
        self.workings, self.ledger, self.phase_id = workings, ledger, phase_id
        self.scorer = SplitScorer(workings.database, ledger.basis)
        self.lanes = line_up(ledger, phase_id)
        self._baselines = [lane for lane in self.lanes if lane.entrant.kind != "entry"]
        self._baselines_key = digest([lane.key for lane in self._baselines])
        self.counts = ledger.counts.get(phase_id, "all")
        self._selected = {row for phase, row in ledger.selected if phase == phase_id}

    @cached_property
    def key(self) -> str:
        """The same for as long as the phase's boards are."""
        rows = [(lane.key, lane.extras) for lane in self.lanes]
        return digest(self.ledger.basis.key, self.counts, sorted(self._selected), rows)

    def comparison_key(self, lane: RowFiles, part: str | None) -> str:
        """No other entry is in it, which is why a new submission costs one placing."""
        against = self._baselines_key if lane.entrant.kind == "entry" else None
        return digest(self.ledger.basis.key, part, lane.key, against)

    def contender(self, lane: RowFiles, part: str | None) -> Candidate:
        entrant, runs = lane.entrant, self.workings.measurements(self.scorer, lane.runs, part)
        return Candidate(
            id=entrant.id,
            name=entrant.name,
            kind=entrant.kind,
            team=entrant.team,
            runs=runs,
            reported=entrant.reported,
            standard_errors=entrant.standard_errors,
            source=entrant.source,
            unranked=UNOFFICIAL if entrant.unofficial else None,
            notices=list(_notices(lane, runs)),
        )

    def automatic(self, part: str | None) -> list[tuple[Candidate, ScoredRow]]:
        """The automatic baselines, and the perfect row unless there is another upper bound."""
        has_ceiling = any(lane.entrant.kind == "upper-bound" for lane in self._baselines)
        rows = self.scorer.automatic_rows(part)
        return [row for row in rows if not (has_ceiling and row[0].is_perfect)]

    def placings(self, lanes: Sequence[RowFiles], part: str | None) -> list[ScoredRow]:
        keys = {lane.entrant.id: self.comparison_key(lane, part) for lane in lanes}
        known = self.workings.placings
        self.workings.load_placings(list(keys.values()))
        if unplaced := [lane for lane in lanes if keys[lane.entrant.id] not in known]:
            baselines = [self.contender(lane, part) for lane in self._baselines]
            baselines += [contender for contender, _ in self.automatic(part)]
            for some in in_batches(unplaced, _PLACED_AT_ONCE):
                contenders = [self.contender(lane, part) for lane in some]
                for placing in self.scorer.evaluation(part).place(contenders, baselines):
                    known[keys[placing.row["id"]]] = placing
        placed = [(known[keys[lane.entrant.id]], lane.extras) for lane in lanes]
        return [replace(placing, row=cast(Row, placing.row | extras)) for placing, extras in placed]

    @cached_property
    def counting(self) -> list[RowFiles]:
        return counting(self.lanes, self.counts, self._selected, self._merit)

    def board(self, part: str | None) -> BoardData:
        placings = self.placings(self.counting, part)
        placings += [placing for _, placing in self.automatic(part)]
        board = self.scorer.evaluation(part).board(placings)
        board["gold_version"] = self.ledger.basis.gold_version
        return board

    def _merit(self, lane: RowFiles) -> float:
        return self._public_merits[lane.entrant.id]

    @cached_property
    def _public_merits(self) -> dict[int, float]:
        """Choosing by the private part would let a team pick its luckiest system."""
        part, metric = self.ledger.basis.parts[0], self.ledger.basis.design.primary
        direction = self.scorer.evaluation(part).sample.direction
        merits = {}
        for placing in self.placings(self.lanes, part):
            value = placing.row["scores"][metric]["value"]
            is_ranked = value is not None and not placing.row["unranked"]
            merits[placing.row["id"]] = direction * (value or 0) if is_ranked else -math.inf
        return merits


def _notices(lane: RowFiles, runs: Sequence[RunStats]) -> Iterator[str]:
    if runs and lane.entrant.reported:
        yield "Its predictions are scored, in place of the numbers reported for it."
    short = [seed for seed, run in zip(lane.seeds, runs, strict=True) if run.missing_folds]
    if len(set(lane.seeds)) > 1:
        for seed in dict.fromkeys(short):
            which = "without a seed" if seed is None else f"with seed {seed}"
            yield f"The run {which} lacks folds."
