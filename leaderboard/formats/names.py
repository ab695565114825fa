"""What people call their columns."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

Role = Literal["id", "gold", "prediction", "label", "score", "probability", "text", "other"]

_WORDS: dict[Role, str] = {
    "id": "id ids idx index uid uuid guid qid pid sid key identifier filename row",
    "gold": "gold true truth groundtruth gt actual expected reference references ref "
    "correct answerkey",
    "prediction": "prediction predictions predicted predict pred preds yhat hat output outputs "
    "guess estimate forecast",
    "label": "label labels class classes category categories target targets y answer tag tags "
    "sentiment emotion emotions polarity stance intent outcome verdict decision relation",
    "score": "score scores value values rating grade result similarity reward",
    "probability": "probability probabilities prob probs proba p logit logits confidence conf "
    "certainty",
    "text": "text texts sentence input inputs tweet content document question prompt premise "
    "hypothesis review title essay utterance comment comments note notes description "
    "explanation rationale reasoning instruction context passage",
    "other": "usage fold split seed run group weight epoch rank time date timestamp "
    "team source length tokens",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_OF_A_LABEL: tuple[Role, ...] = ("prediction", "probability", "score", "label")
_LONGEST_NAME = 60
# Words that leave a name's meaning as it is, as in `model_prediction`.
_FILLERS = ("model", "system", "sys", "my", "our", "final", "ground")
# What a system's raw text is called, besides a prediction.
_REPLIES = ("response", "responses", "completion", "generation", "generated", "reply", "answer")


def name_key(name: str) -> str:
    """A column's name without case, spacing, separators or a leading #."""
    return re.sub(r"[\s_.#-]+", "", unicodedata.normalize("NFKC", name[:1000]).casefold())


def role_of(name: str) -> Role | None:
    """What any word of the name hints at. That shows a header, but chooses no values."""
    return _role_of(name) if len(name) <= _LONGEST_NAME else None


def whole_role(name: str, nouns: Iterable[str] = ()) -> Role | None:
    """The role that every word of the name bears out: `pred_label` has one, `pred_std` none.

    `nouns` are what else the values are called, such as the gold's `price` for `pred_price`.
    """
    if role := _ROLES.get(name_key(name)):
        return role
    words = [word for word in words_of(name) if word not in _FILLERS]
    if words[-1:] == ["correct"]:  # `label_correct` is a verdict, `correct_label` the gold.
        return None
    if len(words) > 1 and _ROLES.get(words[-1]) == "id" and _ROLES.get(words[-2]) == "label":
        words.pop()
    for side in ("prediction", "gold", "probability", "score", "label"):
        rest = [word for word in words if _ROLES.get(word) != side]
        are_nouns = all(_ROLES.get(word) in ("label", "score", "probability") for word in rest)
        if len(rest) < len(words) and (are_nouns or find_key(["".join(rest)], nouns)):
            return "probability" if role_of(name) == "probability" else side
    return None


def hints_at_output(name: str) -> bool:
    """Whether any word of the name could stand for what a system wrote."""
    return any(word in _REPLIES or _ROLES.get(word) == "prediction" for word in words_of(name))


def is_confidence(name: str) -> bool:
    return not {"confidence", "conf", "certainty"}.isdisjoint(words_of(name))


def is_surely_gold(name: str) -> bool:
    """Unlike `expected` and `correct`, these are no names for what a system gives."""
    is_sure = re.search(r"gold|tru(e|th)|actual|^ref", name, re.IGNORECASE)
    return whole_role(name) == "gold" and bool(is_sure)


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def without_role(name: str) -> str:
    """What a name says besides the kind of its column: `joy` for `prob_joy` and `scores.joy`."""
    kinds = "|".join(f"{_WORDS[role]} is".replace(" ", "|") for role in _OF_A_LABEL)
    pattern = rf"^\.?(?:(?:{kinds})(?:[\s_.:(=-]+|(?=\d)))+|(?:[\s_.-]+(?:{kinds}))+$|\)$"
    return re.sub(pattern, "", name[:200], flags=re.IGNORECASE)


def is_row_index(name: str) -> bool:
    """Whether this is how pandas or R heads the row numbers that it writes."""
    return bool(re.fullmatch(r"|Unnamed: \d+(\.\d+)?|level_0|__index_level_0__", name))


@lru_cache(maxsize=1024)
def _role_of(name: str) -> Role | None:
    if role := _ROLES.get(name_key(name)):
        return role
    words = [word for word in words_of(name) if not word.isdecimal()]
    roles = [_ROLES.get(word) for word in words]
    if not roles or len(name.split()) > 3:
        return None
    if "probability" in roles:
        return "probability"
    # `true` alone may be a label, and `label_id` holds labels; `question_id` holds ids.
    for role in ("prediction", "gold"):
        if role in roles and len(roles) > 1:
            return role
    if roles[-1] == "id" and "label" in roles and words[0] in ("label", "class", "category"):
        return "label"
    return roles[-1] or ("id" if words[0] == "id" else None)


def find_key(keys: Iterable[str], names: Iterable[str]) -> str | None:
    """The key that spells the first of `names` which any key spells."""
    return _find_key(tuple(keys), tuple(names))


@lru_cache(maxsize=256)  # Every record of a file asks the same question.
def _find_key(keys: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    spelt = {name_key(key): key for key in reversed(keys)}
    return next((spelt[name] for name in map(name_key, names) if name in spelt), None)
