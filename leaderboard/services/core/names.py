"""Names and addresses as people type them, made fit to store and to compare."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, count

from leaderboard.errors import InputError

MAX_NAME_LENGTH = 64
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
_MAX_EMAIL_LENGTH = 254  # RFC 5321
# One plain address. No space, comma or bracket, so it cannot become a second recipient or header.
_EMAIL = re.compile(r"(?!.*=\?)[\w!#$%&'*+/=?^`{|}~.-]+@[a-z0-9-]+(\.[a-z0-9-]+)*", re.ASCII)
# Persian and Indic scripts need these two to spell ordinary words.
_JOINERS = "\u200c\u200d"


def clean_name(text: str, what: str) -> str:
    """`text` without stray spaces. `what` names it in a refusal, as in "team name"."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name_key(name):
        raise InputError(f"The {what} is empty. Type one.")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"The {what} has {len(name)} characters. Use {MAX_NAME_LENGTH} at most.")
    for character in name:
        if not _is_visible(character) and character not in _JOINERS:
            raise InputError(
                f"The {what} holds the invisible character U+{ord(character):04X}. Remove it."
            )
    return name


def name_key(name: str) -> str:
    """What two names share if a reader would take them for the same."""
    folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return "".join(filter(_is_visible, folded)).strip()


def numbered(name: str) -> Iterator[str]:
    """Ada, Ada 2, Ada 3 and so on."""
    return chain([name], (f"{name} {number}" for number in count(2)))


def clean_email(text: str | None) -> str | None:
    email = (text or "").strip().lower()
    if email and (len(email) > _MAX_EMAIL_LENGTH or not _EMAIL.fullmatch(email)):
        raise InputError("That is not a mail address. Give one like ada@example.org, or none.")
    return email or None


def _is_visible(character: str) -> bool:
    return unicodedata.category(character) not in {"Cc", "Cf", "Cs"}


def check_name(name: str) -> str:
    """These names stand in addresses and file names, so they are kept plain."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot be a name. Use up to 64 letters, digits, dots, dashes and "
            "underscores, starting with a letter or digit."
        )
    return name


def slug(text: str, length: int = 60) -> str:
    """A plain name made of any text, or else empty. The usual length leaves room for a number."""
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:length]
