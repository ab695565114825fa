"""Which files make which rows in a phase, and the board that those rows make."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, cast

from leaderboard.evaluation.board import ScoredRow
from leaderboard.evaluation.measure import RunStats
from leaderboard.evaluation.rows import (
    CONTRASTIVE,
    OUT_OF_COMPETITION,
    UNOFFICIAL,
    UNOFFICIAL_TEAM,
    Candidate,
)
from leaderboard.evaluation.schema import BoardData, Row
from leaderboard.services.core.cache import digest
from leaderboard.services.core.phases import BY_ORGANISER, LATE
from leaderboard.services.scoring.config import Run
from leaderboard.services.scoring.scorer import SplitScorer, in_batches
from leaderboard.services.scoring.snapshot import PhaseRules, RowInfo, ScoredFile, SplitSnapshot

_SCORED_AT_ONCE = 32  # Bounds the memory that a rescore of many systems takes.


@dataclass(frozen=True)
class RowFiles:
    """A row with the files that it rests on now."""

    info: RowInfo
    files: list[ScoredFile]  # In order of sending; none where the row is only a number.
    attempts: int
    marks: tuple[str, ...] = ()  # Of any of its files.
    aside: str | None = None  # Why `counting` gives it no rank, whatever its scores.
    best_of: int | None = None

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
        for each in sorted(self.files, key=_run_order):
            runs[each.seed, each.file.repeat].append(each.file)
        return {key: tuple(files) for key, files in runs.items()}

    @cached_property
    def key(self) -> str:
        """Of all that the row itself brings to its scores and tests."""
        info = self.info.behind or self.info
        described = (info.id, info.name, info.kind, info.team, info.source, info.unofficial)
        files = [[file.key for file in run] for run in self.runs]
        return digest(described, info.reported, info.standard_errors, files, *self.marks)

    @property
    def last_sent(self) -> tuple[datetime, int]:
        return self.files[-1].sent_at, self.files[-1].id

    @cached_property
    def extras(self) -> dict[str, Any]:
        """What a stored row has beyond a row of `compare`."""
        info = self.info
        extras: dict[str, Any] = {
            "system_id": self.info.system_id,
            "params": self.info.params,
            "tags": sorted({tag for each in self.files for tag in each.tags}),
        }
        if self.info.kind == "entry":
            extras |= {"attempts": self.attempts, "submitted": self.last_sent[0].isoformat()}
        if info.behind:
            extras |= {"id": info.id, "name": info.name, "team": info.team}
        optional = {
            "marks": list(self.marks),
            "fields": dict(info.fields),
            "track": info.track,
            "unranked": self.aside,
            "best_of": self.best_of,
        }
        return extras | {key: value for key, value in optional.items() if value}


def line_up(
    snapshot: SplitSnapshot, phase_id: int | None, carried: Collection[int] = ()
) -> list[RowFiles]:
    """Every row of the phase, whether or not it counts. `carried` are earlier phases' files."""

    def marks_of(file: ScoredFile) -> tuple[str, ...]:
        is_carried = file.phase_id != phase_id
        origin = [f"in the phase {snapshot.phases[file.phase_id].name}"] if is_carried else []
        return (*snapshot.marks.get(file.id, ()), *origin)

    by_row: defaultdict[int, list[ScoredFile]] = defaultdict(list)
    attempts: Counter[object] = Counter()
    for each in snapshot.files:
        info = snapshot.rows[each.row_id]
        if each.phase_id == phase_id or info.kind != "entry" or each.id in carried:
            attempts[_spender(info)] += each.phase_id == phase_id
            by_row[each.row_id].append(each)
    rows = []
    for info in snapshot.rows.values():
        on_board = (each for each in by_row[info.id] if each.curve is None)
        files = [each for each in current(on_board) if not each.hidden]
        if (files or info.reported) and not info.hidden:
            marks = [marks_of(each) for each in files if info.kind == "entry"]
            # Such a file was made with the gold at hand and no deadline, so it takes no rank.
            is_out = any({BY_ORGANISER, LATE} <= set(each) for each in marks)
            shown = _out_of_competition(info) if is_out else info
            of_any = tuple(dict.fromkeys(mark for each in marks for mark in each))
            rows.append(RowFiles(shown, files, attempts[_spender(info)], of_any))
    return rows


def _out_of_competition(info: RowInfo) -> RowInfo:
    behind = _out_of_competition(info.behind) if info.behind else None
    return replace(info, unofficial=True, behind=behind)


def current(files: Iterable[ScoredFile]) -> list[ScoredFile]:
    """Of one row's files in order of sending, those that are neither superseded nor withdrawn."""
    runs: defaultdict[object, dict[str | None, ScoredFile]] = defaultdict(dict)
    for each in files:
        if each.withdrawn:
            continue
        folds = runs[each.seed, each.file.repeat, each.curve]
        # A file of all folds and files of single folds would predict the same items twice.
        if each.file.fold is None or None in folds:
            folds.clear()
        folds[each.file.fold] = each
    kept = (each for folds in runs.values() for each in folds.values())
    return sorted(kept, key=lambda each: (each.sent_at, each.id))


def counting(
    rows: list[RowFiles], rules: PhaseRules, selected: set[int], merit: Callable[[RowFiles], float]
) -> list[RowFiles]:
    """The one decision on which row stands for each team in each track.

    Returns the rows on the board. Baselines and unofficial rows take no team's place.
    """
    teams = defaultdict(list)
    for row in rows:
        info = row.info
        if info.kind == "entry" and info.team_id is not None and not info.unofficial:
            teams[info.team_id, info.track].append(row)
    shown = {row.info.id: row for row in rows}
    for rivals in teams.values():
        if rules.counts == "best":  # Of equals, the earlier.
            rivals.sort(key=lambda row: (-merit(row), row.last_sent))
        else:
            chosen = selected if rules.counts == "selected" else ()
            rivals.sort(key=lambda row: (row.info.id in chosen, row.last_sent), reverse=True)
        standing = len(rivals) if rules.counts == "all" else 1
        for place, row in enumerate(rivals):
            if place >= standing + rules.contrastive:
                del shown[row.info.id]
            elif place >= standing:
                shown[row.info.id] = replace(row, aside=CONTRASTIVE)
            elif row.info.team_unofficial:
                shown[row.info.id] = replace(row, aside=UNOFFICIAL_TEAM)
    return list(shown.values())


def _spender(info: RowInfo) -> tuple[str, int]:
    """Attempts are a team's, over all its systems. Without a team they are the row's own."""
    return ("row", info.id) if info.team_id is None else ("team", info.team_id)


def _run_order(each: ScoredFile) -> tuple[bool, int, int, str]:
    return each.seed is not None, each.seed or 0, each.file.repeat or 0, each.file.fold or ""


class BoardBuilder:
    def __init__(
        self,
        scorer: SplitScorer,
        snapshot: SplitSnapshot,
        phase_id: int | None,
        best_of: Mapping[int, int] | None = None,
    ) -> None:
        """With `best_of`, there are only the rows that a selection kept."""
        self.scorer, self.snapshot, self.phase_id = scorer, snapshot, phase_id
        self.rules = snapshot.phases.get(phase_id, PhaseRules())
        self.rows = line_up(snapshot, phase_id, self._carried())
        self._is_selection = best_of is not None
        if best_of is not None:
            kept = (row for row in self.rows if row.info.id in best_of)
            self.rows = [replace(row, best_of=best_of[row.info.id]) for row in kept]
        self._baselines = [row for row in self.rows if row.info.kind != "entry"]
        self._baselines_key = digest([row.key for row in self._baselines])
        self._comparison_keys: dict[tuple[str, str | None], str] = {}
        self.counts = self.rules.counts
        self._selected = {row for phase, row in snapshot.selected if phase == phase_id}

    def _carried(self) -> set[int]:
        """Only what is on the earlier board, so that carrying over shows nothing new."""
        if self.rules.carry_over is None:
            return set()
        earlier = BoardBuilder(self.scorer, self.snapshot, self.rules.carry_over)
        return {file.id for row in earlier.counting for file in row.files}

    @cached_property
    def key(self) -> str:
        """The same for as long as the phase's boards are."""
        rows = [(row.key, row.extras, row.info.team_unofficial) for row in self.rows]
        rules = self.counts, self.rules.contrastive, sorted(self._selected)
        return digest(self.snapshot.config.key, rules, rows)

    def comparison_key(self, row: RowFiles, part: str | None) -> str:
        """No other entry is in it, which is why a new submission costs one row's tests."""
        if (known := (row.key, part)) not in self._comparison_keys:
            against = self._baselines_key if row.info.kind == "entry" else None
            self._comparison_keys[known] = digest(self.snapshot.config.key, part, row.key, against)
        return self._comparison_keys[known]

    def candidate(self, row: RowFiles, part: str | None) -> Candidate:
        info, runs = row.info, self.scorer.run_stats(row.runs, part)
        why = UNOFFICIAL if self.snapshot.rows[info.id].unofficial else OUT_OF_COMPETITION
        candidate = Candidate(
            id=info.id,
            name=info.name,
            kind=info.kind,
            team=info.team,
            runs=runs,
            reported=info.reported,
            standard_errors=info.standard_errors,
            source=info.source,
            unranked=why if info.unofficial else None,
            notices=list(_notices(row, runs)),
        )
        return _outdated(candidate) if any(run.kept == "outdated" for run in runs) else candidate

    def automatic(self, part: str | None) -> list[tuple[Candidate, ScoredRow]]:
        kinds = {row.info.kind for row in self._baselines}
        return self.scorer.evaluation(part).automatic_rows(beside=kinds)

    def score(self, rows: Sequence[RowFiles], part: str | None) -> list[ScoredRow]:
        """As they are stored, which is without their extras."""
        keys = {row.info.id: self.comparison_key(row, part) for row in rows}
        known = self.scorer.rows
        self.scorer.load_rows(list(keys.values()))
        if unscored := [row for row in rows if keys[row.info.id] not in known]:
            baselines = [self.candidate(row, part) for row in self._baselines]
            for some in in_batches(unscored, _SCORED_AT_ONCE):
                candidates = [self.candidate(row, part) for row in some]
                for scored in self.scorer.evaluation(part).score_rows(candidates, baselines):
                    known[keys[scored.row["id"]]] = scored
        return [known[keys[row.info.id]] for row in rows]

    def scored_rows(self, rows: Sequence[RowFiles], part: str | None) -> list[ScoredRow]:
        found = zip(self.score(rows, part), rows, strict=True)
        return [ScoredRow(cast(Row, each.row | row.extras), each.profile) for each, row in found]

    @cached_property
    def counting(self) -> list[RowFiles]:
        return counting(self.rows, self.rules, self._selected, self._merit)

    def board(self, part: str | None, track: str | None = None) -> BoardData:
        """Baselines stand on the board of every track."""
        rows = [
            row
            for row in self.counting
            if track in (None, row.info.track) or row.info.kind != "entry"
        ]
        memory = self.scorer.pair_memory(self.phase_id, part, track, self._is_selection)
        board = self.scorer.evaluation(part).board(self.scored_rows(rows, part), memory)
        board["gold_version"] = self.snapshot.config.gold_version
        return board

    def _merit(self, row: RowFiles) -> float:
        return self._public_merits[row.info.id]

    @cached_property
    def _public_merits(self) -> dict[int, float]:
        """Choosing by the private part would let a team pick its luckiest system."""
        part, metric = self.snapshot.config.parts[0], self.snapshot.config.design.primary
        direction = self.scorer.evaluation(part).test_set.direction
        merits = {}
        for scored in self.scored_rows(self.rows, part):
            value = scored.row["scores"][metric]["value"]
            is_ranked = value is not None and not scored.row["unranked"]
            merits[scored.row["id"]] = direction * (value or 0) if is_ranked else -math.inf
        return merits


def _outdated(candidate: Candidate) -> Candidate:
    """An entry still shows its last scores. Nobody is tested against those of a baseline."""
    runs = candidate.runs
    last = {
        key: sum(run.metrics[key].jackknife.value for run in runs) / len(runs)
        for key in runs[0].metrics
        if candidate.kind == "entry"
    }
    known = {key: score for key, score in last.items() if math.isfinite(score)}
    why = "Its scores are outdated, and it cannot be scored again. Send its file anew."
    return replace(candidate, runs=(), reported=known, standard_errors={}, unranked=why)


def _notices(row: RowFiles, runs: Sequence[RunStats]) -> Iterator[str]:
    if row.marks:
        yield f"It was entered {' '.join(row.marks)}."
    if any(run.kept for run in runs):
        yield (
            "Its file can no longer be read as it was admitted, so it keeps its stored scores, "
            "and has no slices or single items to show."
        )
    if runs and row.info.reported:
        yield "Its predictions are scored, in place of the numbers reported for it."
    short = [seed for seed, run in zip(row.seeds, runs, strict=True) if run.missing_folds]
    if len(set(row.seeds)) > 1:
        for seed in dict.fromkeys(short):
            which = "without a seed" if seed is None else f"with seed {seed}"
            yield f"The run {which} lacks folds."
