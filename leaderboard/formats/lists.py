"""A list in one cell, as JSON writes it or as Python, NumPy, PyTorch and R print it."""

import ast
import json
import re
import warnings
from contextlib import suppress

_BRACKETS = re.compile(
    r"(?:c|list)\((.*)\)|(?:\w+\()?[\[({](.*?)[\])}](?:(?:, \w{1,20}=[^()]{0,100})?\))?"
    r"|set\(\)|character\(0\)",
    re.DOTALL,
)
_QUOTED = re.compile(r"""(?<!\\)(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")


def is_list(cell: str) -> bool:
    return bool(_BRACKETS.fullmatch(cell))


def split_list(cell: str) -> list[str] | None:
    """Its entries, or None if it is no list. Bare entries end at commas, or else at spaces."""
    if not cell.rstrip().endswith((")", "]", "}")):
        return None
    if (texts := quoted_list(cell)) is not None or not is_list(cell):
        return texts
    inside = _inside(cell)
    parts = re.split(r"[,;|\t]" if "," in inside else r"[;|\s]", inside)
    return [entry for part in parts if (entry := part.strip().strip('"'))]


def quoted_list(cell: str) -> list[str] | None:
    """Only of a list that no running text resembles: JSON, or with each entry in quotes."""
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            entries = json.loads(cell, parse_float=str)
            return [entry if isinstance(entry, str) else json.dumps(entry) for entry in entries]
    inside = _inside(cell)
    if not inside.strip() or _QUOTED.sub("", inside).replace("np.str_()", "").strip(", \n"):
        return None
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
        return [ast.literal_eval(text) for text in _QUOTED.findall(inside)]
    return None


def _inside(cell: str) -> str:
    found = _BRACKETS.fullmatch(cell)
    return (found[1] or found[2] or "") if found else ""
