"""How far annotators agree. Annotations are items by annotators, with NaN where there is none."""

from typing import Literal, NamedTuple

import numpy as np

from leaderboard.inference.arrays import Floats, Integers, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.resampling import Jackknife, jackknife

Level = Literal["nominal", "ordinal", "interval"]


class HeldOut(NamedTuple):
    """Annotations beside what the item's others say. An item's weights add up to 1."""

    items: Integers
    others: Items
    own: Items
    weights: Floats


def pairable(annotations: Floats) -> tuple[Integers, Floats, Integers]:
    """The item and value of each annotation that is not its item's only one, and that count."""
    counts = (~np.isnan(annotations)).sum(axis=1)
    items, annotators = np.nonzero(~np.isnan(annotations) & (counts > 1)[:, None])
    return items, annotations[items, annotators], counts[items]


def against_mean(annotations: Floats) -> HeldOut:
    items, own, counts = pairable(annotations)
    return HeldOut(items, (np.bincount(items, own)[items] - own) / (counts - 1), own, 1 / counts)


def against_majority(annotations: Floats) -> HeldOut:
    """For label codes. Where the others tie, each of the tied labels takes its share."""
    items, own, counts = pairable(annotations)
    kinds = int(own.max()) + 1
    cells, votes = np.unique(items * kinds + own.astype(np.intp), return_counts=True)
    item, label = np.divmod(cells, kinds)
    # Every label that an item was given, beside each of them as a candidate for the majority.
    first, rivals = np.searchsorted(item, item), np.bincount(item)[item]
    starts = np.cumsum(rivals) - rivals
    held = np.repeat(np.arange(len(cells)), rivals)
    rival = first[held] + np.arange(len(held)) - starts[held]
    left = votes[rival] - (rival == held)
    wins = left == np.maximum.reduceat(left, starts)[held]
    held, rival = held[wins], rival[wins]
    given = counts[np.searchsorted(items, item[held])]
    weights = votes[held] / (given * np.bincount(held)[held])
    return HeldOut(item[held], label[rival], label[held], weights)


@np.errstate(all="ignore")
def krippendorff_alpha(annotations: Floats, level: Level, blocks: Blocks) -> Jackknife:
    """The ordinal distance is that between mid-ranks, which the jackknife holds fixed."""
    items, values, counts = pairable(annotations)
    distinct, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    per_block = Blocks(blocks.of_item[items], blocks.count, blocks.units)
    if level == "nominal":
        _, cell, votes = np.unique(
            items * len(distinct) + codes, return_inverse=True, return_counts=True
        )
        observed = per_block.sum((counts - votes[cell]) / (counts - 1))
        return jackknife(np.hstack([observed, per_block.tally(codes, len(distinct))]), _nominal)
    x = (np.cumsum(sizes) - sizes / 2)[codes] if level == "ordinal" else values
    x = x - np.median(x)
    within = (x - np.bincount(items, x)[items] / counts) ** 2 * counts / (counts - 1)
    return jackknife(per_block.sum(within, np.ones(len(x)), x, x * x), _interval)


def _nominal(totals: Floats) -> Floats:
    sizes = totals[..., 1:]
    n = sizes.sum(axis=-1)
    alpha: Floats = 1 - (n - 1) * totals[..., 0] / (n**2 - (sizes**2).sum(axis=-1))
    return alpha


def _interval(totals: Floats) -> Floats:
    within, n, x, squares = np.moveaxis(totals, -1, 0)
    alpha: Floats = 1 - (n - 1) * within / (n * squares - x**2)
    return alpha
