"""From an address to the split, phase and part that it means, filling in what it omits."""

from dataclasses import dataclass
from datetime import datetime

from leaderboard.errors import InputError, NotFoundError, suggest
from leaderboard.services.core.access import Access, Feedback, find_named
from leaderboard.services.core.address import TRAINING_SPLIT, Address
from leaderboard.services.core.fields import tracks_of
from leaderboard.services.core.phases import open_phases, phases_of, unreleased_up_to
from leaderboard.storage.models.benchmarks import Dataset, Phase, Split


@dataclass(frozen=True)
class Place:
    split: Split
    phase: Phase | None
    part: str | None
    track: str | None = None
    select_on: str | None = None

    @property
    def address(self) -> Address:
        dataset, phase = self.split.dataset, self.phase.name if self.phase else None
        names = dataset.benchmark.name, dataset.name, self.split.name
        return Address(*names, phase, self.part, self.track, self.select_on)


def find_split(dataset: Dataset, name: str) -> Split:
    return find_named(dataset.splits, name, dataset.name, "split")


def likely_splits(
    access: Access, address: Address, team_id: int | None, at: datetime
) -> list[Split]:
    """The named split, else the named or open phase's, else all but the training split."""
    dataset = access.dataset(address.dataset)
    if address.split is not None:
        return [find_split(dataset, address.split)]
    if address.phase is not None:
        return [find_split(dataset, access.phase(address.phase).split)]
    return (
        [split for split in dataset.splits if open_phases(access.session, split, team_id, at)]
        or [split for split in dataset.splits if split.name != TRAINING_SPLIT]
        or dataset.splits
    )


def only_split(splits: list[Split]) -> Split:
    if len(splits) > 1:
        names = ", ".join(split.name for split in splits)
        raise InputError(f"Say which split of {splits[0].dataset.name} (--split): {names}.")
    return splits[0]


def find_phase(access: Access, split: Split, name: str) -> Phase:
    phase = access.phase(name)
    if phase not in phases_of(split):
        raise NotFoundError(
            f"The phase {name} is not on the split {split.name} of {split.dataset.name}. "
            + suggest("", [other.name for other in phases_of(split)])
        )
    return phase


def locate_board(access: Access, address: Address, enough: tuple[Feedback, ...]) -> Place:
    """The board that `address` means, if the viewer's feedback on it is among `enough`."""
    split = only_split(likely_splits(access, address, access.role.team_id, access.at))
    if address.part is not None and address.part not in split.gold.parts:
        raise NotFoundError(
            f"The split {split.name} has no part {address.part!r}. "
            + suggest(address.part, split.gold.parts)
        )
    if address.track not in (None, *(tracks := tracks_of(access.benchmark.fields))):
        remedy = suggest(str(address.track), tracks) if tracks else "It has none, so leave it out."
        raise NotFoundError(f"{address.benchmark} has no track {address.track!r}. {remedy}")
    phases = (
        [find_phase(access, split, address.phase)]
        if address.phase
        else _latest_first(access, split)
    )
    places = [
        Place(
            split, phase, address.part or usual_part(split, phase), address.track, address.select_on
        )
        for phase in phases
    ]
    for place in places:
        if access.feedback(split, place.phase, place.part) in enough:
            return place
    raise access.sealed(split, places[0].phase, places[0].part)


def usual_split(access: Access, dataset: Dataset) -> str:
    """For a page, which cannot ask: that of the latest phase, preferring one with a visible board.

    Without phases it is the test split, or else the first that is not for training.
    """
    opened = [
        (access.feedback(split, phase) == "board", phase.opens_at, split.name)
        for split in dataset.splits
        for phase in phases_of(split)
        if phase.opens_at <= access.at
    ]
    if opened:
        return max(opened)[-1]
    names = [split.name for split in dataset.splits]
    return min(names, key=lambda name: (name != "test", name == TRAINING_SPLIT))


def usual_part(split: Split, phase: Phase | None) -> str | None:
    """The public board until the phase and those before it are released, then the private one."""
    if not split.gold.parts:
        return None
    return "private" if phase and not unreleased_up_to(split, phase) else "public"


def _latest_first(access: Access, split: Split) -> list[Phase | None]:
    phases = phases_of(split)
    opened = [phase for phase in phases if phase.opens_at <= access.at]
    return [*reversed(opened or phases[:1])] or [None]
