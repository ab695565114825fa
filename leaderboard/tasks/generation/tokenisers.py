"""sacrebleu's tokenisers, less those that would download a model."""

from collections.abc import Callable
from functools import lru_cache

from leaderboard.errors import InputError

TOKENISERS = ("13a", "intl", "zh", "char", "none", "ja-mecab", "ko-mecab")
_DOWNLOADING = ("spm", "flores101", "flores200", "spbleu-1k")


def parse_tokeniser(text: str) -> str:
    name = text.lower()
    if name in _DOWNLOADING:
        raise ValueError(
            "it would download a model. Tokenise references and outputs beforehand, and use "
            "tokenize=none."
        )
    if name not in TOKENISERS:
        raise ValueError(f"choose from {', '.join(TOKENISERS)}.")
    return name


def load_tokeniser(name: str) -> Callable[[str], list[str]]:
    from sacrebleu.metrics.bleu import BLEU

    try:
        tokenise: Callable[[str], str] = BLEU(tokenize=name).tokenizer
    except RuntimeError as error:
        raise InputError(
            f"The tokeniser {name} is not installed: pip install 'sacrebleu[{name[:2]}]'."
        ) from error

    def split(text: str) -> list[str]:
        return tokenise(text.rstrip()).split()

    return _word_by_word(split) if name == "13a" else split


def _word_by_word(split: Callable[[str], list[str]]) -> Callable[[str], list[str]]:
    """No rule of 13a looks across a space, so each distinct word needs tokenising only once."""
    split_word = lru_cache(maxsize=2**16)(split)

    def split_text(text: str) -> list[str]:
        if "\n" in text:  # It does join a word that is hyphenated across lines.
            return split(text)
        tokens: list[str] = []
        for word in text.split():
            if word.isalnum():
                tokens.append(word)
            else:
                tokens += split_word(word)
        return tokens

    return split_text
