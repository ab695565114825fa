"""What a change would unseal: the policy's answers to each kind of viewer, before and after."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import ConflictError
from leaderboard.services.benchmarks.corrections import Move
from leaderboard.services.benchmarks.downloads import downloads_of
from leaderboard.services.core.access import ANONYMOUS, LEVELS, Access, Role
from leaderboard.services.core.fields import track_field
from leaderboard.services.core.phases import (
    board_phases,
    carried_into,
    has_ladder,
    phases_of,
    unreleased_up_to,
)
from leaderboard.storage.models.benchmarks import Benchmark, Phase, Split
from leaderboard.storage.models.submissions import Submission

_SHOWS = {"ladder": "their improved scores", "own": "their own scores", "board": "all scores"}
_AUDIENCES = ("everyone", "anyone who signs up", "members")  # Each is among the next.
_PARTS = (None, "public", "private")


class UnsealError(ConflictError):
    def __init__(self, unsealed: list[str]) -> None:
        lines = "".join(f"  {line}\n" for line in unsealed)
        super().__init__(
            f"Nothing was changed, since this would unseal:\n{lines}"
            "If that is meant, confirm it (--unseal)."
        )


@dataclass
class _SplitView:
    fingerprint: str
    parts: tuple[str | None, ...]
    sees_gold: bool
    levels: dict[str | None, dict[str | None, int]]  # By phase and part: a place in LEVELS.
    counts: dict[str | None, str]  # Of the phases that have entries.
    contrastive: dict[str | None, int]  # Likewise.
    anonymous: set[str | None]  # Those of them whose boards have pseudonyms.
    track: str | None  # The field, each of whose choices shows a system of a team.


@dataclass
class View:
    """All that one kind of viewer may see of a benchmark, as plain values."""

    enters: bool
    splits: dict[str, _SplitView] = field(default_factory=dict)
    downloads: dict[str, tuple[str, bool]] = field(default_factory=dict)  # By blob: name, and if.


def read_views(session: Session, benchmark: Benchmark, at: datetime) -> list[View]:
    """One for each of `_AUDIENCES`."""
    roles = (Role(), Role(is_member=benchmark.sign_up == "open"), Role(is_member=True))
    return [_view(Access(session, ANONYMOUS, benchmark, role, at)) for role in roles]


def unsealed(before: list[View], after: list[View], moves: Mapping[str, set[Move]]) -> list[str]:
    """A line for each thing, with the widest audience that gains it. `moves` is by split."""
    gains: dict[str, str] = {}
    for audience, old, new in zip(_AUDIENCES, before, after, strict=True):
        for thing in _gains(old, new, moves):
            gains.setdefault(thing, audience)
    return [f"{thing}, to {audience}" for thing, audience in gains.items()]


def leaks_between_phases(benchmark: Benchmark) -> list[str]:
    """A warning for each way in which one phase weakens another's pseudonyms or ladder."""
    places = ((split, phase) for split in benchmark.splits for phase in phases_of(split))
    return list(dict.fromkeys(leak for place in places for leak in _leaks(*place)))


def _leaks(split: Split, phase: Phase) -> Iterator[str]:
    sealing = unreleased_up_to(split, phase)
    for source in carried_into(split, phase):
        # The source may be anonymous itself, but its release names it.
        if any(each.anonymous and each.opens_at > source.opens_at for each in sealing):
            yield (
                f"The phase {phase.name} has pseudonyms, and carries entries over from "
                f"{source.name}. Once that board shows names, a known score identifies a team's "
                "pseudonym, and so its other rows too. To prevent that, remove `carry_over`."
            )
            break
    ladders = [p for p in phases_of(split) if p.feedback != "none" and has_ladder(split, p)]
    if phase in ladders[1:]:
        yield (
            f"The phase {phase.name} starts a fresh ladder on the split of {ladders[0].name}. A "
            "team's first score is always shown, so it can send one withheld file again and see "
            'its score. To prevent that, use another split or `feedback = "none"`.'
        )


def _view(access: Access) -> View:
    benchmark = access.benchmark
    view = View(enters=benchmark.visibility == "public" or access.role.is_member)
    open_blobs = set()
    for download in downloads_of(access):
        if view.enters and access.sees_download(download):
            open_blobs.add(download.blob)
        view.downloads[download.blob] = download.name, download.blob in open_blobs
    for split in benchmark.splits:
        gold = {blob for version in split.versions for blob in version.answer_blobs}
        phases = board_phases(split)
        entered = [p for p in phases if p and _has_entries(access.session, split, p)]
        view.splits[f"{split.dataset.name}/{split.name}"] = _SplitView(
            split.gold.fingerprint,
            tuple(split.gold.parts) or (None,),
            view.enters and (access.sees_gold(split) or bool(gold & open_blobs)),
            {
                phase.name if phase else None: {
                    part: view.enters * LEVELS.index(access.feedback(split, phase, part))
                    for part in _PARTS
                }
                for phase in phases
            },
            {phase.name: phase.counts for phase in entered},
            {phase.name: phase.contrastive for phase in entered},
            {phase.name for phase in entered if access.mask(split, phase)},
            track["name"] if (track := track_field(benchmark.fields)) else None,
        )
    return view


def _has_entries(session: Session, split: Split, phase: Phase) -> bool:
    entries = select(Submission.id).filter_by(split_id=split.id, phase_id=phase.id)
    return session.scalar(entries.limit(1)) is not None


def _gains(old: View, new: View, moves: Mapping[str, set[Move]]) -> Iterator[str]:
    if new.enters and not old.enters:
        yield "the benchmark's pages"
    twins = defaultdict(list)
    for split in old.splits.values():
        twins[split.fingerprint].append(split)
    for name, split in new.splits.items():
        # A split under another name gives the same gold away.
        earlier = [old.splits[name]] if name in old.splits else twins[split.fingerprint]
        if earlier:
            moved = moves.get(name) or {(part, part) for part in split.parts}
            yield from _split_gains(name, earlier, split, moved)
    for blob, (name, is_open) in new.downloads.items():
        if is_open and blob in old.downloads and not old.downloads[blob][1]:
            yield f"the download {name}"


def _split_gains(
    name: str, earlier: list[_SplitView], split: _SplitView, moves: set[Move]
) -> Iterator[str]:
    if split.sees_gold and not any(old.sees_gold for old in earlier):
        yield f"the gold of {name}"
    for phase, levels in split.levels.items():
        where = f"{name} in the phase {phase}" if phase else name
        # A phase that was not there is no secret if any board of the split was open.
        boards = [
            board
            for old in earlier
            for board in ([old.levels[phase]] if phase in old.levels else old.levels.values())
        ]
        for then, now in sorted(moves, key=str):
            # Items that were never scored are as sealed as the private ones.
            seen = max(board["private" if then == "ignored" else then] for board in boards)
            if now != "ignored" and levels[now] > seen:
                whose = _SHOWS[LEVELS[levels[now]]]
                yield f"{whose} on {f'{then} items of ' if then else ''}{where}"
        if LEVELS[levels[None]] != "board":
            continue
        if all(_shows_more_systems(old, split, phase) for old in earlier):
            yield f"the scores of systems that did not count on {where}"
        if phase not in split.anonymous and all(phase in old.anonymous for old in earlier):
            yield f"the names of teams and systems on {where}"


def _shows_more_systems(old: _SplitView, new: _SplitView, phase: str | None) -> bool:
    return old.counts.get(phase, "all") != "all" and (
        new.counts.get(phase) != old.counts[phase]
        or new.contrastive[phase] > old.contrastive[phase]
        or new.track != old.track
    )
