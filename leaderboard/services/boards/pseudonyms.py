"""A split as it looks in an anonymous phase, so that all that is made from it is anonymous too."""

from dataclasses import replace

from leaderboard.services.core.access import Mask
from leaderboard.services.core.cache import digest
from leaderboard.services.scoring.snapshot import RowInfo, SplitSnapshot

_FIRST_ID = 10**14  # Above any stored row's, and with room below JavaScript's 2**53.


def with_pseudonyms(snapshot: SplitSnapshot, mask: Mask) -> SplitSnapshot:
    """Ids change too, since a row has the same one on the named boards of other phases."""
    rows = {
        row_id: info
        if info.kind != "entry" or (mask.own_team and info.team_id == mask.own_team)
        else _pseudonym(info, mask.salt)
        for row_id, info in snapshot.rows.items()
    }
    files = [
        replace(each, row_id=rows[each.row_id].id, tags=[]) if rows[each.row_id].behind else each
        for each in snapshot.files
    ]
    return replace(
        snapshot,
        rows={info.id: info for info in sorted(rows.values(), key=lambda info: info.id)},
        files=files,
        selected={(phase, rows[row].id) for phase, row in snapshot.selected},
    )


def _pseudonym(info: RowInfo, salt: str) -> RowInfo:
    """A system is called alike on every dataset, so that an overall board can match it."""
    row_id = _FIRST_ID + int(digest(salt, "row", info.id)[:12], 16)
    return replace(
        info,
        id=row_id,
        system_id=row_id,
        name=f"System {digest(salt, info.team_id, info.name, info.params)[:6].upper()}",
        team=info.team and f"Team {digest(salt, info.team_id)[:8].upper()}",
        params={},
        fields={},
        behind=info,
    )
