"""What the textbook statistics take, with refusals for what SciPy would answer with NaN."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from leaderboard.errors import InputError, suggest
from leaderboard.inference.arrays import Floats

# Differences below this share of the values' size are rounding error, as in 0.3 - 0.2 - 0.1.
_SIGNIFICANT_DIGITS = 13
# Fourth powers, which Welch's degrees of freedom take, must not overflow.
_LARGEST_VALUE = 1e75
# Beyond this a float no longer holds every whole number.
_LARGEST_COUNT = 2**53


@dataclass(frozen=True)
class Summary:
    """A sample as a paper reports it. `sd` has the divisor n - 1."""

    mean: float
    sd: float
    n: int

    def __post_init__(self) -> None:
        check_finite(self.mean, "mean")
        check_positive(self.sd, "sd")
        as_count(self.n, "n", least=2)

    @property
    def standard_error(self) -> float:
        return float(self.sd / np.sqrt(self.n))


Sample = ArrayLike | Summary


def as_values(sample: Sample, name: str = "the sample", least: int = 2) -> Floats:
    if isinstance(sample, Summary):
        raise InputError(f"This needs the values of {name}, not only their mean, sd and n.")
    try:
        values = np.asarray(sample, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"Give {name} as a list of numbers.") from None
    if values.ndim != 1:
        raise InputError(f"Give {name} as one flat list of numbers.")
    if len(values) < least:
        raise InputError(f"This needs at least {least} values in {name}; it has {len(values)}.")
    if len(unusable := np.flatnonzero(~(np.abs(values) <= _LARGEST_VALUE))):
        raise InputError(
            f"Value {unusable[0] + 1} of {name} is {values[unusable[0]]}. "
            f"Use finite numbers up to {_LARGEST_VALUE:g} in size."
        )
    return values


def as_groups(groups: Sequence[Sample], least_groups: int = 2, least: int = 2) -> list[Floats]:
    if len(groups) < least_groups:
        raise InputError(f"This needs at least {least_groups} samples; it got {len(groups)}.")
    return [as_values(group, f"sample {number}", least) for number, group in enumerate(groups, 1)]


def as_paired(groups: Sequence[Sample], least_groups: int = 2) -> Floats:
    """Samples of the same subjects, one in each row."""
    samples = as_groups(groups, least_groups)
    if len({len(sample) for sample in samples}) > 1:
        sizes = ", ".join(str(len(sample)) for sample in samples)
        raise InputError(f"Paired samples need one value per subject each, but have {sizes}.")
    return np.stack(samples)


def without_rounding_error(differences: Floats, values: Floats) -> Floats:
    """Differences of `values`, rounded so that those equal on paper tie."""
    size = np.abs(values).max()
    return np.round(differences, _SIGNIFICANT_DIGITS - int(np.ceil(np.log10(size or 1.0))))


def paired_differences(first: Sample, second: Sample) -> Floats:
    pair = as_paired([first, second])
    return without_rounding_error(pair[0] - pair[1], pair)


def check_varies(values: Floats, name: str = "the sample") -> None:
    if np.ptp(values) == 0:
        raise InputError(f"Every value of {name} is {values[0]:g}, so there is no spread to use.")


def summarise(sample: Sample, name: str = "the sample") -> Summary:
    if isinstance(sample, Summary):
        return sample
    values = as_values(sample, name)
    check_varies(values, name)
    return Summary(float(values.mean()), float(values.std(ddof=1)), len(values))


def moments(sample: Sample, name: str = "the sample", least: int = 2) -> tuple[float, float, int]:
    """Mean, sd and n, for methods that have a spread from elsewhere if this sample has none."""
    if isinstance(sample, Summary):
        return sample.mean, sample.sd, sample.n
    values = as_values(sample, name, least)
    return float(values.mean()), float(values.std(ddof=1)) if np.ptp(values) else 0.0, len(values)


def check_finite(value: float, name: str) -> None:
    if not (isinstance(value, Real) and math.isfinite(value)):
        raise InputError(f"{name} must be a finite number, not {value!r}.")


def check_positive(value: float, name: str) -> None:
    check_finite(value, name)
    if value <= 0:
        raise InputError(f"{name} must be above 0, not {value:g}.")


def check_fraction(value: float, name: str) -> None:
    check_finite(value, name)
    if not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1, not {value:g}. Write 5% as 0.05.")


def check_choice(value: str, name: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"Unknown {name} {value!r}. {suggest(str(value), choices)}")


def as_count(value: float, name: str, least: int = 0) -> int:
    if not (isinstance(value, Real) and least <= value <= _LARGEST_COUNT and value % 1 == 0):
        raise InputError(f"{name} must be a whole number from {least} to 2^53, not {value!r}.")
    return int(value)


def as_proportion(correct: int, n: int) -> tuple[int, int]:
    correct, n = as_count(correct, "correct"), as_count(n, "n", least=1)
    if correct > n:
        raise InputError(f"{correct} correct of {n} is impossible. Give the correct items first.")
    return correct, n
