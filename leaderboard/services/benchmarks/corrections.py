"""How a new gold stands to a split's earlier ones: what it carries over, drops and brings back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import InputError
from leaderboard.evaluation.gold import LACKS_ITEMS, describe_lack, item_origins
from leaderboard.formats.sources import File
from leaderboard.inference.arrays import Integers, Items
from leaderboard.reading.carried import Key, design_columns, read_omitting, write_carried
from leaderboard.reading.gold import Gold
from leaderboard.services.benchmarks.plans import SplitPlan
from leaderboard.services.scoring.config import StoredGold
from leaderboard.services.scoring.scorer import SplitScorer, gold_files
from leaderboard.storage.models.benchmarks import Split
from leaderboard.storage.models.people import Team
from leaderboard.storage.models.submissions import Submission
from leaderboard.tasks.registry import get_task

# An item's part before a change and after it. None stands for a split without parts.
Move = tuple[str | None, str | None]


@dataclass(frozen=True)
class Lineage:
    """A new gold beside the stored versions, which are by id and newest first."""

    scorer: SplitScorer
    versions: Mapping[int, StoredGold]
    gold: Gold

    def check(self) -> str:
        """Refuse items that the split never had, and say what the correction does."""
        new, old = self.gold, self._current
        if (new.ids is None or old.ids is None) and len(new) != len(old):
            raise InputError(
                f"{new.name} has {len(new):,} items and the split has {len(old):,}. Without ids in "
                "both, a correction can only relabel. Keep every line, or add a new split."
            )
        if len(self.unknown):
            raise InputError(
                f"{new.name} adds {len(self.unknown):,} to the split's items, first "
                f"{new.item_name(int(self.unknown[0]))!r}, which no submission covers. "
                "A correction may relabel, drop or bring back items; for more, add a new split."
            )
        show, origins = get_task(self.scorer.config.design.task).show_gold, item_origins(old, new)
        kept = np.flatnonzero(origins >= 0).tolist()
        relabelled = sum(show(new, item) != show(old, int(origins[item])) for item in kept)
        back = f", {len(new) - len(kept):,} brought back" if len(kept) < len(new) else ""
        return f"{relabelled:,} relabelled{back} and {len(old) - len(kept):,} dropped"

    @cached_property
    def unknown(self) -> Integers:
        """The items that no version has."""
        known = [items for _, items, _ in self._sources()]
        return np.setdiff1d(np.arange(len(self.gold)), np.concatenate(known))

    def moves(self) -> set[Move]:
        now, moves = _part_of_each(self.gold), set()
        for version, items, origins in self._sources():
            then = _part_of_each(self.scorer.gold(version))
            moves |= set(zip(then[origins], now[items], strict=True))
        return moves

    def lacking(self) -> dict[int, int]:
        """By version: how many of the items a file that was written for it does not cover."""
        return {
            version_id: int((item_origins(self.scorer.gold(version), self.gold) < 0).sum())
            for version_id, version in self.versions.items()
        }

    def carry(self, key: Key) -> Items:
        """A column's cell for each item, from the newest version that has the item."""
        cells = np.empty(len(self.gold), object)
        for version, items, origins in self._sources():
            columns = design_columns(self.scorer.gold(version), version.options)
            if key not in columns:
                raise InputError(
                    f"{self.gold.name} brings back {self.gold.item_name(int(items[0]))!r}, from "
                    f"before the split had {key[0]}. Give the file a column for its {key[0]}."
                )
            cells[items] = columns[key][1][origins]
        return cells

    @property
    def _current(self) -> Gold:
        return self.scorer.gold(self.scorer.config.gold)

    def _sources(self) -> Iterator[tuple[StoredGold, Integers, Integers]]:
        """Each version that is the newest to have some items: those, and where it has them."""
        left = np.arange(len(self.gold))
        for number, version in enumerate(self.versions.values()):
            origins = item_origins(self.scorer.gold(version), self.gold)[left]
            if (found := origins >= 0).any() or not number:
                yield version, left[found], origins[found]
            if not len(left := left[~found]):
                return


def has_parts(gold: Gold) -> bool:
    return gold.parts is not None and {"public", "private"} <= set(gold.parts.names)


def _part_of_each(gold: Gold) -> Items:
    names = gold.parts.names if gold.parts else ("",)
    parts = [name if has_parts(gold) or name == "ignored" else None for name in names]
    return np.array(parts, object)[gold.parts.codes if gold.parts else np.zeros(len(gold), int)]


def carry_over(
    scorer: SplitScorer, versions: Mapping[int, StoredGold], plan: SplitPlan
) -> tuple[File | None, list[str]]:
    """The columns that the split has and the plan's gold omits, and the words for them."""
    stored = scorer.config.gold
    known = design_columns(scorer.gold(stored), stored.options)
    if not known:
        return None, []
    read = get_task(scorer.config.design.task).read_gold
    gold, omitted = read_omitting(read, gold_files(plan.files), plan.options, known)
    lineage = Lineage(scorer, versions, gold)
    if not omitted:
        return None, []
    if len(lineage.unknown):
        lineage.check()
    columns = {key: (known[key][0], lineage.carry(key)) for key in omitted}
    return write_carried(columns), list(dict.fromkeys(job for job, _ in omitted))


def settle_files(session: Session, split: Split, lacking: Mapping[int, int]) -> Iterator[str]:
    """Fail the files that lack items, and restore those that lack none any more.

    A failed file is on no board and costs no quota, and its team is told why.
    """
    is_short = Submission.error.contains(LACKS_ITEMS)
    files = select(Submission).filter_by(split_id=split.id).order_by(Submission.id)
    for file in session.scalars(files.where((Submission.status == "scored") | is_short)).all():
        count, was = lacking.get(file.gold_version_id, 0), file.status
        if was not in ("scored", "failed"):
            continue
        file.status, file.error = ("failed", describe_lack(count)) if count else ("scored", None)
        if file.status != was and not file.withdrawn_at:
            system = file.variant.system
            team = f" of {session.get_one(Team, system.team_id).name}" if system.team_id else ""
            fate = (
                f"lacks {count:,} of the items, so it leaves the boards and costs no quota"
                if count
                else "covers every item again, and is scored"
            )
            yield f"submission {file.id} ({system.name}{team}): {fate}"
