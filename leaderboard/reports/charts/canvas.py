"""What every chart is drawn with: a canvas for a page or a file, and axes with round ticks."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from unicodedata import east_asian_width

# The mean advance of a character at 12 pixels, on the generous side.
_CHARACTER_WIDTH = 7.0
# XML forbids these outright, and a file that holds one does not open.
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Canvas:
    """On a page, positions are percentages, so that text keeps its size on a phone.

    In a file they are pixels, which every slide and drawing program understands.
    """

    width: int
    fluid: bool

    def x(self, share: float) -> str:
        return f"{share * 100:.2f}%" if self.fluid else f"{share * self.width:.1f}"

    def points(self, points: Iterable[tuple[float, float]]) -> str:
        """Pairs of a share and a pixel, as the `points` of a polyline, which takes no percent."""
        return " ".join(f"{share * self.width:.1f},{y:.1f}" for share, y in points)


@dataclass(frozen=True)
class ChartTable:
    """A chart's content as a table, for those who cannot see it or want the figures."""

    head: tuple[str, ...]
    rows: list[tuple[str, ...]]
    wordy: bool = False  # Its cells hold words, which are set flush left and may wrap.


def shorten(text: str, most: int) -> str:
    """Cut in the middle, since the names of related systems tend to differ at the end."""
    if len(text) <= most:
        return text
    tail = most // 3
    return f"{text[: most - tail - 1]}…{text[-tail:]}"


def text_width(texts: Iterable[str]) -> int:
    """About how many pixels the widest of the texts needs."""
    lengths = (sum(1 + (east_asian_width(letter) in "WF") for letter in text) for text in texts)
    return round(max(lengths, default=0) * _CHARACTER_WIDTH)


def valid_xml(document: str) -> str:
    return _NOT_XML.sub("\ufffd", document)


# Beyond these, the arithmetic of ticks would overflow or vanish.
_SMALLEST, _LARGEST = 1e-300, 1e300
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_TIME_STEPS = (
    *(unit * n for unit in (1, _MINUTE) for n in (1, 2, 5, 15, 30)),
    *(_HOUR * n for n in (1, 3, 6, 12)),
    *(_DAY * n for n in (1, 2, 7, 14, 28, 91, 182, 365)),
)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]
    logarithmic: bool = False

    def at(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end. Values beyond an end stay on it."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def linear_axis(values: Iterable[float | None], *, steps: int = 5, tight: bool = False) -> Axis:
    """An axis over the values, out to the next round numbers unless it is `tight`."""
    known = [value for value in values if value is not None and math.isfinite(value)]
    low = min(max(min(known, default=0.0), -_LARGEST), _LARGEST)
    high = min(max(max(known, default=1.0), -_LARGEST), _LARGEST)
    if math.isclose(low, high, rel_tol=1e-5, abs_tol=_SMALLEST):
        margin = abs(low) / 10 if abs(low) > _SMALLEST else 1.0
        low, high = low - margin, high + margin
    step = _round_step((high - low) / steps)
    # Rounded, or 0.3 / 0.1 would fall short of 3 and gain a tick.
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    if not tight:
        low, high = first * step, last * step
    ticks = [n * step for n in range(first, last + 1)]
    inside = [tick for tick in ticks if low - step / 1e6 <= tick <= high + step / 1e6]
    return Axis(low, high, tuple((tick, _label(tick, step)) for tick in inside))


def parameter_axis(values: Iterable[float]) -> Axis:
    """Ticks at the values that were tried, on a log scale if that spaces them more evenly."""
    tried = sorted(set(values))
    if len(tried) < 3:
        return linear_axis(tried)
    low, middle, high = tried[0], tried[len(tried) // 2], tried[-1]
    logarithmic = low > 0 and high / low >= 10 and (middle - low) / (high - low) < 0.35
    bare = Axis(low, high, (), logarithmic)
    kept = [high]
    for value in reversed(tried):
        if bare.at(kept[-1]) - bare.at(value) >= 0.14:
            kept.append(value)
    return Axis(low, high, tuple((value, f"{value:,g}") for value in kept[::-1]), logarithmic)


def cost_axis(values: Sequence[float], limits: Iterable[float | None]) -> Axis:
    """In powers of ten where the values span two of them. Limits beyond an end stay on it."""
    if not values or not _SMALLEST < 100 * min(values) <= max(values) < _LARGEST:
        return linear_axis([*values, *limits])
    first, last = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
    ticks = [10.0**power for power in range(first, last + 1, math.ceil((last - first) / 5))]
    return Axis(10.0**first, 10.0**last, tuple((t, _label(t, t)) for t in ticks), logarithmic=True)


def time_axis(moments: Iterable[datetime]) -> Axis:
    """An axis over POSIX timestamps, labelled in UTC."""
    seconds = [moment.timestamp() for moment in moments]
    margin = max((max(seconds) - min(seconds)) / 30, 1)
    low, high = min(seconds) - margin, max(seconds) + margin
    wanted = (high - low) / 4
    step = next((step for step in _TIME_STEPS if step >= wanted), math.ceil(wanted))
    ticks = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
    return Axis(low, high, tuple((tick, _time_label(tick, step)) for tick in ticks))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(n * power for n in (1, 2, 5, 10) if n * power >= least * (1 - 1e-9))


def _label(value: float, step: float) -> str:
    if value == 0:
        return "0"
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    plain = f"{value:,.{decimals}f}"
    return min(plain, f"{value:.8g}", key=lambda text: len(text) > 8).replace("-", "−")


def _time_label(timestamp: int, step: int) -> str:
    moment = datetime.fromtimestamp(timestamp, UTC)
    if step < _MINUTE:
        return f"{moment:%H:%M:%S}"
    if step >= 91 * _DAY:
        return f"{moment:%b %Y}"
    return f"{moment:%H:%M}" if timestamp % _DAY and step < _DAY else f"{moment.day} {moment:%b}"
