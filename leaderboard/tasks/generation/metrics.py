"""The metrics of generated text, with BLEU and chrF as sacrebleu defines them."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.strings import batches
from leaderboard.inference.arrays import Booleans, Floats, Integers, Items
from leaderboard.inference.blocks import Blocks
from leaderboard.inference.scales import ERROR, PERCENTAGE
from leaderboard.metrics.base import AdditiveMetric, MetricDefinition, Option, item_share
from leaderboard.metrics.classes import ratio
from leaderboard.metrics.means import item_mean
from leaderboard.reading.gold import Gold
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks.generation import overlap
from leaderboard.tasks.generation.ngrams import ReferenceNgrams, Splitter

_WORD_ORDERS = 4
_CHARACTER_ORDERS = 6
_BETA = 2

# Segments are counted in batches to bound memory. A usual test set's batches all stay cached,
# so that its references are tokenised and counted once for all systems.
_BATCH = 1024
_CACHED_BATCHES = 8

# sacrebleu's, less those that would download a model.
_TOKENISERS = ("13a", "intl", "zh", "char", "none", "ja-mecab", "ko-mecab")
_DOWNLOADING = ("spm", "flores101", "flores200", "spbleu-1k")


class _SegmentStatistics:
    """Applies `count` to batches of references and outputs."""

    def __init__(
        self,
        count: Callable[[ReferenceNgrams, Sequence[str]], Floats],
        split: Splitter,
        orders: int,
    ) -> None:
        self._count = count
        self._ngrams = lru_cache(_CACHED_BATCHES)(
            partial(ReferenceNgrams, split=split, orders=orders)
        )

    def per_segment(self, references: Items, outputs: Items) -> Floats:
        parts = batches(len(outputs), _BATCH)
        return np.concatenate(
            [self._count(self._ngrams(tuple(references[b])), list(outputs[b])) for b in parts]
        )

    def __call__(self, references: Items, outputs: Items, blocks: Blocks) -> Floats:
        return blocks.sum(self.per_segment(references, outputs))


def _ngram_counts(lengths: Integers, orders: int) -> Integers:
    counts: Integers = np.maximum(lengths[..., None] - np.arange(orders), 0)
    return counts


def _count_bleu(references: ReferenceNgrams, outputs: Sequence[str]) -> Floats:
    """Per segment: the nearest reference length, matches by order, output n-grams by order."""
    lengths, matches = references.match(outputs, pooled=True)
    # Of two references equally near in length, the shorter counts.
    distance = np.abs(references.lengths - lengths) + 0.5 * (references.lengths > lengths)
    nearest = np.where(references.lengths < 0, np.inf, distance).argmin(axis=0)
    reference_length = references.lengths[nearest, np.arange(len(lengths))]
    return np.column_stack([reference_length, matches[0], _ngram_counts(lengths, _WORD_ORDERS)])


def _score_bleu(totals: Floats) -> Floats:
    totals = np.asarray(totals, dtype=float)
    matches, ngrams = np.split(totals[..., 1:], 2, axis=-1)
    # NIST smoothing: the first order without a match gets half a match, the next a quarter.
    unmatched = matches == 0
    smoothed = np.where(unmatched, 0.5 ** unmatched.cumsum(axis=-1), matches)
    precision = np.log(smoothed / np.maximum(ngrams, 1)).mean(axis=-1)
    brevity = np.minimum(1 - totals[..., 0] / np.maximum(ngrams[..., 0], 1), 0)
    defined = (matches[..., 0] > 0) & (ngrams[..., -1] > 0)
    return np.where(defined, 100 * np.exp(precision + brevity), 0.0)


def _count_chrf(references: ReferenceNgrams, outputs: Sequence[str]) -> Floats:
    """Per segment, against its best reference: output, reference and shared n-grams by order."""
    lengths, matches = references.match(outputs, pooled=False)
    wanted = _ngram_counts(references.lengths, _CHARACTER_ORDERS)
    given = np.where(wanted > 0, _ngram_counts(lengths, _CHARACTER_ORDERS), 0)
    counts = np.concatenate([given, wanted, matches], axis=-1)
    best = np.where(references.lengths < 0, -1, _score_chrf(counts)).argmax(axis=0)
    return np.asarray(counts[best, np.arange(len(lengths))], dtype=float)


def _score_chrf(totals: Floats) -> Floats:
    given, wanted, matches = np.split(np.asarray(totals, dtype=float), 3, axis=-1)
    orders = np.maximum(((given > 0) & (wanted > 0)).sum(axis=-1), 1)
    precision = (matches / np.maximum(given, 1)).sum(axis=-1) / orders
    recall = (matches / np.maximum(wanted, 1)).sum(axis=-1) / orders
    weighted = _BETA**2 * precision + recall
    return 100 * ratio((1 + _BETA**2) * precision * recall, weighted)


def _characters(text: str) -> str:
    return "".join(text.split())


def segment_chrf(references: Items, outputs: Items) -> Floats:
    statistics = _SegmentStatistics(_count_chrf, _characters, _CHARACTER_ORDERS)
    return _score_chrf(statistics.per_segment(references, outputs))


def _parse_tokeniser(text: str) -> str:
    name = text.lower()
    if name in _DOWNLOADING:
        raise ValueError(
            "it would download a model. Tokenise references and outputs beforehand, and use "
            "tokenize=none."
        )
    if name not in _TOKENISERS:
        raise ValueError(f"choose from {', '.join(_TOKENISERS)}.")
    return name


def _load_tokeniser(name: str) -> Callable[[str], list[str]]:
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


def _references(gold: Gold, case: str = "mixed") -> str:
    counts = {len(references) for references in gold.values}
    return f"nrefs:{counts.pop() if len(counts) == 1 else 'var'}|case:{case}"


def _chrf(gold: Gold, _: ReadingOptions) -> AdditiveMetric:
    return AdditiveMetric(
        title="chrF",
        signature=f"{_references(gold)}|beta:{_BETA}|nc:{_CHARACTER_ORDERS}|nw:0|space:no",
        scale=PERCENTAGE,
        statistics=_SegmentStatistics(_count_chrf, _characters, _CHARACTER_ORDERS),
        score=_score_chrf,
    )


def _bleu(gold: Gold, _: ReadingOptions, tokenize: str = "13a") -> AdditiveMetric:
    return AdditiveMetric(
        title="BLEU",
        signature=f"{_references(gold)}|tok:{tokenize}|smooth:exp",
        scale=PERCENTAGE,
        statistics=_SegmentStatistics(_count_bleu, _load_tokeniser(tokenize), _WORD_ORDERS),
        score=_score_bleu,
    )


def _exact_match(
    gold: Gold, _: ReadingOptions, tokenize: str | None = None, normalise: str | None = None
) -> AdditiveMetric:
    if normalise and tokenize:
        raise InputError("exact_match takes normalise= or tokenize=. Leave one of them out.")
    if normalise:
        signature = f"{_references(gold, 'lower')}|tok:squad"
        return item_share("Exact match", overlap.squad_hits, signature=signature)
    split: Splitter = _load_tokeniser(tokenize) if tokenize else str.strip

    def hits(references: Items, outputs: Items) -> Booleans:
        pairs = zip(references, outputs, strict=True)
        return np.array([split(output) in map(split, group) for group, output in pairs])

    signature = f"{_references(gold)}|tok:{tokenize or 'trim'}"
    return item_share("Exact match", hits, signature=signature)


def _token_f1(gold: Gold, _: ReadingOptions) -> AdditiveMetric:
    signature = f"{_references(gold, 'lower')}|tok:squad"
    return item_mean("Token F1", overlap.token_f1, signature=signature)


def _rouge(variant: str, of: str, measure: overlap.Overlap) -> MetricDefinition:
    def build(gold: Gold, _: ReadingOptions, stem: bool = False) -> AdditiveMetric:
        split = overlap.rouge_splitter(stem)
        unread = sum(any(text.strip() and not split(text) for text in each) for each in gold.values)
        caution = "ROUGE sees only a-z and 0-9, and many references have none. Use chrf for them."
        return item_mean(
            f"ROUGE-{variant}",
            partial(overlap.rouge, measure, split),
            signature=f"{_references(gold, 'lower')}|stem:{'porter' if stem else 'no'}",
            cautions=lambda _: [caution] if 10 * unread > len(gold) else [],
        )

    summary = f"The mean over items of the F-measure of {of}, as rouge-score's; best reference."
    stem = Option("`true` reduces words to their Porter stems first.", _parse_truth)
    return MetricDefinition(f"rouge_{variant.lower()}", summary, build, {"stem": stem})


def _error_rate(name: str, symbols: str, split: Splitter) -> MetricDefinition:
    def build(gold: Gold, _: ReadingOptions) -> AdditiveMetric:
        return AdditiveMetric(
            title=name.upper(),
            signature=f"{_references(gold)}|punctuation:kept",
            scale=ERROR,
            higher_is_better=False,
            heavy_tailed=True,
            statistics=lambda texts, outputs, blocks: blocks.sum(
                overlap.edits(split, texts, outputs)
            ),
            score=overlap.error_rate,
        )

    summary = (
        f"All edits of {symbols} over all the references' {symbols}, as jiwer's: case and "
        "punctuation count, and it can pass 1. Of several references, the nearest counts."
    )
    return MetricDefinition(name, summary, build)


def _parse_truth(text: str) -> bool:
    if text.lower() not in ("true", "yes", "1", "porter", "false", "no", "0"):
        raise ValueError("write true or false.")
    return text.lower() not in ("false", "no", "0")


def _parse_normaliser(text: str) -> str:
    if text.lower() != "squad":
        raise ValueError("write squad, or leave the option out.")
    return "squad"


_NORMALISE = {
    "normalise": Option(
        "`squad`: lower-case, and drop ASCII punctuation and the words a, an and the.",
        _parse_normaliser,
    )
}
_TOKENIZE = {
    "tokenize": Option(
        f"One of sacrebleu's tokenisers: {', '.join(_TOKENISERS)}.", _parse_tokeniser
    )
}

METRICS = (
    MetricDefinition(
        "chrf", "F2 of character n-grams up to 6, on 0-100, as sacrebleu's chrF2.", _chrf
    ),
    MetricDefinition(
        "bleu",
        "Corpus BLEU on 0-100, as sacrebleu's; tokenised by 13a unless told otherwise.",
        _bleu,
        _TOKENIZE,
    ),
    MetricDefinition(
        "exact_match",
        "Share of outputs equal to a reference, but for space at the ends or, with a tokeniser, "
        "token by token.",
        _exact_match,
        _TOKENIZE | _NORMALISE,
        is_share=True,
    ),
    MetricDefinition(
        "token_f1",
        "SQuAD's F1: the mean over items of the F1 of normalised words; best reference. Where "
        "there is no reference, only an empty answer is right.",
        _token_f1,
    ),
    _rouge("1", "words", partial(overlap.ngram_f1, 1)),
    _rouge("2", "pairs of words", partial(overlap.ngram_f1, 2)),
    _rouge("L", "the longest common subsequence of words", overlap.subsequence_f1),
    _error_rate("wer", "words", overlap.transcript_words),
    _error_rate("cer", "characters", str.strip),
)
