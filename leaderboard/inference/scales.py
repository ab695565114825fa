"""The range that a metric lives in, and an interval that respects it."""

import math
from dataclasses import dataclass
from typing import Literal

Limits = tuple[float, float]


@dataclass(frozen=True)
class Scale:
    """`shape` names the transformation on which a score's sampling error is near symmetric."""

    shape: Literal["wilson", "log", "fisher", "linear"]
    minimum: float = -math.inf
    maximum: float = math.inf

    @classmethod
    def between(cls, minimum: float, maximum: float) -> "Scale":
        """For a metric of which only the range is known."""
        bounds = math.isfinite(minimum) + math.isfinite(maximum)
        return cls(("linear", "log", "wilson")[bounds], minimum, maximum)

    def interval(self, value: float, error: float, quantile: float, units: int) -> Limits | None:
        """Limits around `value`, or None where the data show no variation to build them from."""
        if self.shape == "wilson":
            return self._wilson(value, error, quantile, units)
        if error == 0 or not self.minimum < value < self.maximum:
            return None
        margin = quantile * error
        if self.shape == "fisher":
            centre, margin = math.atanh(value), margin / (1 - value**2)
            return math.tanh(centre - margin), math.tanh(centre + margin)
        if self.shape == "log":
            bound = self.minimum if math.isfinite(self.minimum) else self.maximum
            factor = math.exp(min(margin / abs(value - bound), 50))
            ends = bound + (value - bound) / factor, bound + (value - bound) * factor
            return min(ends), max(ends)
        return max(value - margin, self.minimum), min(value + margin, self.maximum)

    def _wilson(self, value: float, error: float, quantile: float, units: int) -> Limits | None:
        span = self.maximum - self.minimum
        share = min(max((value - self.minimum) / span, 0.0), 1.0)
        if share in (0.0, 1.0):
            size = float(units)
        elif error == 0:
            return None
        else:
            size = share * (1 - share) / (error / span) ** 2
        low, high = wilson(share, size, quantile)
        return min(self.minimum + span * low, value), max(self.minimum + span * high, value)


PROPORTION = Scale("wilson", 0.0, 1.0)
PERCENTAGE = Scale("wilson", 0.0, 100.0)
AGREEMENT = Scale("wilson", -1.0, 1.0)
CORRELATION = Scale("fisher", -1.0, 1.0)
ERROR = Scale("log", minimum=0.0)
EXPLAINED = Scale("log", maximum=1.0)
UNBOUNDED = Scale("linear")


def wilson(share: float, size: float, quantile: float) -> Limits:
    """Wilson's score interval for a proportion observed on `size` items."""
    pull = quantile**2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (centre - margin if share > 0 else 0.0), (centre + margin if share < 1 else 1.0)


def tango(gained: int, lost: int, items: int, quantile: float) -> Limits:
    """Tango's score interval for (gained - lost) / items, a difference of paired proportions."""
    return -_tango_upper(lost, gained, items, quantile), _tango_upper(gained, lost, items, quantile)


def _tango_upper(gained: int, lost: int, items: int, quantile: float) -> float:
    inside, outside = (gained - lost) / items, 1.0
    for _ in range(55):
        delta = (inside + outside) / 2
        # The most likely chance of a lost item, given delta, solves a quadratic.
        linear = (2 * items - gained + lost) * delta - gained - lost
        discriminant = linear**2 + 8 * items * lost * delta * (1 - delta)
        chance_lost = (math.sqrt(max(discriminant, 0.0)) - linear) / (4 * items)
        variance = items * max(2 * chance_lost + delta * (1 - delta), 0.0)
        if items * delta - (gained - lost) > quantile * math.sqrt(variance):
            outside = delta
        else:
            inside = delta
    return inside
