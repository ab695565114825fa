"""What the textbook statistics return: plain numbers that can also explain themselves."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypedDict, get_args

from scipy.special import ndtr, ndtri, stdtr, stdtrit

from leaderboard.errors import InputError
from leaderboard.inference.distributions import SMALLEST_P
from leaderboard.stats.samples import check_choice, check_fraction

Alternative = Literal["two-sided", "greater", "less"]
_RELATIONS = {
    "two-sided": ("equals", "differs from"),
    "greater": ("is at most", "is greater than"),
    "less": ("is at least", "is less than"),
}
_NAMES = {"cohens_d": "Cohen's d", "kendalls_w": "Kendall's W"}


@dataclass(frozen=True, kw_only=True)
class Result:
    """Prints as its title above one line per field."""

    title: str
    notices: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = {_NAMES.get(k, k.replace("_", " ")): text for k, text in self._lines().items()}
        width = max(map(len, lines))
        body = [f"  {name:<{width}}  {text}" for name, text in lines.items()]
        return "\n".join([self.title, *body, *(f"  Notice: {text}" for text in self.notices)])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython's hook, so that a notebook shows the words too."""
        printer.text(str(self))

    def _lines(self) -> dict[str, str]:
        values = self.to_dict()
        del values["title"], values["notices"]
        return {name: write(value) for name, value in values.items()}


@dataclass(frozen=True, kw_only=True)
class HypothesisTest(Result):
    null_hypothesis: str
    alternative_hypothesis: str
    alpha: float
    statistic_name: str
    statistic: float
    df: tuple[float, ...] = ()
    p: float
    # What else the test's reader expects: estimates, an effect size, the critical value.
    details: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_fraction(self.alpha, "alpha")
        if not (math.isfinite(self.statistic) and math.isfinite(self.p)):
            raise InputError(f"{self.title} is undefined for these values: too few of them differ.")

    @property
    def reject(self) -> bool:
        return self.p <= self.alpha

    @property
    def decision(self) -> str:
        if self.reject:
            return (
                f"Reject the null hypothesis: the data indicate that {self.alternative_hypothesis}."
            )
        return (
            f"Do not reject the null hypothesis: too little evidence that "
            f"{self.alternative_hypothesis}. This does not prove the null hypothesis."
        )

    @property
    def written_statistic(self) -> str:
        """As a paper reports it, such as "t(4) = -1.54"."""
        df = f"({write(self.df)})" if self.df else ""
        return f"{self.statistic_name}{df} = {write(self.statistic)}"

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "reject": self.reject, "decision": self.decision}

    def _lines(self) -> dict[str, str]:
        return {
            "null hypothesis": self.null_hypothesis,
            "alternative": self.alternative_hypothesis,
            "alpha": write(self.alpha),
            **{name: write(value) for name, value in self.details.items()},
            "statistic": self.written_statistic,
            "p": f"{self.p:.4g}" if self.p >= SMALLEST_P else f"< {SMALLEST_P}",
            "decision": self.decision,
        }


class Hypotheses(TypedDict):
    null_hypothesis: str
    alternative_hypothesis: str


def hypotheses(subject: str, other: str | float, alternative: Alternative) -> Hypotheses:
    """Both speak of population values: significance is a property of a sample, not of them."""
    check_choice(alternative, "alternative", get_args(Alternative))
    null, claim = _RELATIONS[alternative]
    return {
        "null_hypothesis": f"{subject} {null} {write(other)}",
        "alternative_hypothesis": f"{subject} {claim} {write(other)}",
    }


def write(value: object) -> str:
    if value is None:
        return "none"
    if isinstance(value, tuple):
        return ", ".join(map(write, value)) or "none"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def choose_tail(less: float, greater: float, alternative: Alternative) -> float:
    """Two-sided, the smaller tail is doubled, as on a board."""
    if alternative == "two-sided":
        return float(min(2 * less, 2 * greater, 1))
    return float(less if alternative == "less" else greater)


def normal_p(z: float, alternative: Alternative) -> float:
    return choose_tail(ndtr(z), ndtr(-z), alternative)


def student_p(t: float, df: float, alternative: Alternative) -> float:
    return choose_tail(stdtr(df, t), stdtr(df, -t), alternative)


def critical_value(alpha: float, alternative: Alternative, df: float | None = None) -> float:
    """Of t, or without `df` of z. It keeps its sign: a lower-tailed test rejects only below it."""
    tail = alpha / 2 if alternative == "two-sided" else alpha
    lower = float(ndtri(tail) if df is None else stdtrit(df, tail))
    return lower if alternative == "less" else -lower
