"""Scores of one segment at a time: SQuAD's token F1, ROUGE, and error rates from edit distances."""

import re
import string
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from leaderboard.inference.arrays import Booleans, Floats, Items
from leaderboard.tasks.generation.ngrams import Splitter

# A reference's symbols and an output's, to a score from 0 to 1.
Overlap = Callable[[Sequence[str], Sequence[str]], float]

_NO_PUNCTUATION = dict.fromkeys(map(ord, string.punctuation))
_ARTICLE = re.compile(r"\b(?:an?|the)\b")
_LONGEST_UNSTEMMED = 3


def squad_words(text: str) -> list[str]:
    return _ARTICLE.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def _answers(references: Sequence[str]) -> list[list[str]]:
    """Only where no reference has a word left is saying nothing the right answer."""
    return list(filter(None, map(squad_words, references))) or [[]]


def squad_hits(references: Items, outputs: Items) -> Booleans:
    pairs = zip(references, outputs, strict=True)
    return np.array([squad_words(output) in _answers(group) for group, output in pairs])


def token_f1(references: Items, outputs: Items) -> Floats:
    def best(answers: list[list[str]], words: list[str]) -> float:
        return 1.0 if words in answers else max(_bag_f1(answer, words) for answer in answers)

    return np.array(list(map(best, map(_answers, references), map(squad_words, outputs))))


def rouge_splitter(stem: bool) -> Splitter:
    def split(text: str) -> list[str]:
        return re.findall("[a-z0-9]+", text.lower())

    if not stem:
        return split
    from nltk.stem.porter import PorterStemmer  # Slow to import, and seldom needed.

    root = lru_cache(maxsize=2**16)(PorterStemmer().stem)
    return lambda text: [root(w) if len(w) > _LONGEST_UNSTEMMED else w for w in split(text)]


def rouge(overlap: Overlap, split: Splitter, references: Items, outputs: Items) -> Floats:
    pairs = zip(references, map(split, outputs), strict=True)
    return np.array([max(overlap(split(text), words) for text in group) for group, words in pairs])


def ngram_f1(order: int, reference: Sequence[str], output: Sequence[str]) -> float:
    def ngrams(words: Sequence[str]) -> list[Hashable]:
        return list(zip(*(words[start:] for start in range(order)), strict=False))

    return _bag_f1(ngrams(reference), ngrams(output))


def subsequence_f1(reference: Sequence[str], output: Sequence[str]) -> float:
    return 2 * LCSseq.similarity(reference, output) / max(len(reference) + len(output), 1)


def _bag_f1(reference: Sequence[Hashable], output: Sequence[Hashable]) -> float:
    shared = (Counter(reference) & Counter(output)).total()
    return 2 * shared / max(len(reference) + len(output), 1)


def transcript_words(text: str) -> list[str]:
    """As in jiwer, a lone tab or no-break space stays inside its word."""
    return list(filter(None, re.split(r"\s{2,}| ", text.strip())))


def edits(split: Splitter, references: Items, outputs: Items) -> Floats:
    """Per segment: the edits to its nearest reference, and that one's length."""

    def nearest(group: Sequence[str], output: Sequence[str]) -> tuple[int, int]:
        found = ((Levenshtein.distance(each, output), len(each)) for each in map(split, group))
        return min(found, key=lambda pair: (pair[0], -pair[1]))

    return np.array(list(map(nearest, references, map(split, outputs))), float)


def error_rate(totals: Floats) -> Floats:
    rate: Floats = totals[..., 0] / np.maximum(totals[..., 1], 1)
    return rate
