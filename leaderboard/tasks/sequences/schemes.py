"""Tag schemes: what a tag says, which scheme a file uses, and the spans that its tags mark."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leaderboard.inference.arrays import Booleans, Integers

UNTYPED = "span"
OUTSIDE_SPELLINGS = frozenset({"O", "o", "0", "_"})

# BILOU, BMES and BMEWO are IOBES in other letters.
_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S", "W": "S"}
_PREFIXED = re.compile(r"(?P<role>[BIMELSUW])(?:[-_:](?P<type>.+))?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<type>.+)[-_](?P<role>[BIMELSUW])")


class Tag(NamedTuple):
    role: str  # Begin, Inside, End, Single or Outside, by its first letter.
    type: str = ""


OUTSIDE = Tag("O")


def parse_tag(text: str) -> Tag | None:
    """None for a text that states no role, such as a bare type."""
    if text in OUTSIDE_SPELLINGS:
        return OUTSIDE
    match = _PREFIXED.fullmatch(text) or _SUFFIXED.fullmatch(text)
    return Tag(_ROLES[match["role"].upper()], match["type"] or UNTYPED) if match else None


class Chunks:
    """A file's spans as conlleval reads them: any tag that cannot continue a span opens one."""

    def __init__(self, roles: NDArray[np.str_], types: Integers, sentences: Integers) -> None:
        """For each token its role, a number for its type, and that of its sentence."""
        inside = roles != "O"
        # These two have an entry before each token, and one after the last.
        touches, joins = np.zeros((2, len(roles) + 1), bool)
        touches[1:-1] = inside[1:] & inside[:-1] & (np.diff(types) == 0) & (np.diff(sentences) == 0)
        joins[1:-1] = (
            touches[1:-1] & np.isin(roles[:-1], ["B", "I"]) & np.isin(roles[1:], ["I", "E"])
        )
        self.firsts = np.flatnonzero(inside & ~joins[:-1])
        self.lasts = np.flatnonzero(inside & ~joins[1:])
        first, last = roles[self.firsts], roles[self.lasts]
        # By scheme, the spans that count in strict mode.
        self.well_formed: dict[str, Booleans] = {
            "IOB1": (first == "I") | touches[self.firsts],
            "IOB2": first == "B",
            "IOE1": (last == "I") | touches[self.lasts + 1],
            "IOE2": last == "E",
            "IOBES": (first == "S") | ((first == "B") & (last == "E")),
        }
        has_ends = (last == "E").any()
        if (first == "S").any() or (has_ends and (first == "B").any()):
            self.scheme = "IOBES"
        else:
            # The older schemes write B or E only where two spans of a type touch.
            rivals = ("IOE2", "IOE1") if has_ends else ("IOB2", "IOB1")
            self.scheme = max(rivals, key=lambda scheme: self.well_formed[scheme].sum())
