"""Turns the tags or span types of a file into codes of the label set."""

from collections import Counter
from dataclasses import dataclass, field

from leaderboard.errors import suggest
from leaderboard.formats.entries import Entries
from leaderboard.formats.limits import LABELS
from leaderboard.formats.problems import Problems, counted, listed, quoted
from leaderboard.reading.labels import declared_labels, find_label, implied_labels
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks.tagging_files import place_of


@dataclass
class Spellings:
    """How often each tag or type occurs in a file, and where first."""

    counts: Counter[str] = field(default_factory=Counter)
    places: dict[str, int | str] = field(default_factory=dict)

    def add(self, spelling: str, place: int | str, count: int = 1) -> None:
        self.counts[spelling] += count
        self.places.setdefault(spelling, place)


def tag_spellings(sentences: Entries) -> Spellings:
    spellings = Spellings()
    for entry in sentences.entries:
        spellings.counts.update(entry.value.tags)
        if len(spellings.counts) > len(spellings.places):
            LABELS.check(len(spellings.counts) // 4, sentences.name)  # A span type has four tags.
            for at, tag in enumerate(entry.value.tags):
                spellings.places.setdefault(tag, place_of(entry, at))
    return spellings


def gold_codes(
    spellings: Spellings, file: Entries, declared: tuple[str, ...]
) -> tuple[tuple[str, ...], dict[str, int]]:
    """The label set, and each spelling's code in it."""
    labels = declared_labels(declared, file.name) or implied_labels(
        spellings.counts, file.name, file.note
    )
    remedy = "Add it to --labels, or correct the gold."
    return labels, _codes(spellings, file, labels, remedy)


def predicted_codes(
    spellings: Spellings, file: Entries, labels: tuple[str, ...], options: ReadingOptions
) -> dict[str, int]:
    remedy = (
        "Use the dataset's labels, or name the column that holds them with --prediction-column. "
        "Whoever provides the gold can count others as errors (--unknown-labels wrong)."
    )
    return _codes(spellings, file, labels, remedy if options.unknown_labels == "refuse" else None)


def _codes(
    spellings: Spellings, file: Entries, labels: tuple[str, ...], remedy: str | None
) -> dict[str, int]:
    """Without a `remedy`, an unknown label is no fault, and gets the code after the last."""
    found = {spelling: find_label(spelling, labels) for spelling in spellings.counts}
    unknown = [spelling for spelling, code in found.items() if code is None]
    if remedy is not None:
        problems = Problems(file.name)
        for spelling in unknown:
            hint = suggest(spelling[:60], labels) if problems.count < 3 else ""
            fault = f"{quoted(spelling)} is not a label of this dataset. {hint}".strip()
            problems.add(spellings.places[spelling], fault, remedy)
        problems.refuse_if_any()
    if unknown:
        file.note(f"counted {counted(len(unknown), 'unknown label')} as wrong: {listed(unknown)}")
    respelt = [
        (s, labels[code]) for s, code in found.items() if code is not None and s != labels[code]
    ]
    if respelt:
        file.note("read " + ", ".join(f"{quoted(a)} as {quoted(b)}" for a, b in respelt[:5]))
    return {spelling: len(labels) if code is None else code for spelling, code in found.items()}
