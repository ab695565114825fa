"""Column files: a token on each line, and a blank line after each sentence."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np

from leaderboard.formats.grid import Grid, cut_words
from leaderboard.formats.json import has_list_per_row
from leaderboard.formats.limits import check_columns
from leaderboard.formats.problems import Problems, counted, quoted
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import Expectation, Table, mostly, no_items
from leaderboard.formats.text import Content
from leaderboard.inference.arrays import Integers

CONLLU_NAMES = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
CONLLU_ID = re.compile(r"\d{1,9}([-.]\d{1,9})?", re.ASCII)

DOCUMENT_MARK = re.compile(
    r'"?-DOCSTART-|#\s*(newdoc|begin document)\b|<(doc|text)( [^>]*)?>\s*$', re.IGNORECASE
)
# What ends a sentence in conlleval's input, and in the vertical files of corpus tools.
_SENTENCE_MARK = re.compile(r"-X-\s|<(/?[sp]|/doc|/text)( [^>]*)?>\s*$")
_CONLLX_WIDTH = 8
_SETTING = re.compile(r"#+\s*([\w.:-]+(?: \w+)?)\s*=\s*(.*)")
_MOST_TITLE_LINES = 10
_SAMPLE = 500


def read(content: Content, expect: Expectation) -> Table | None:
    """A row per token, in a block per sentence; or a row per sentence, where each is a line."""
    if expect.kind != "tags" or has_list_per_row(content):
        return None
    is_tag = expect.is_value or (lambda _: False)

    def has_cell_of_tags(line: str) -> bool:
        cells = re.split("[\t,;]", line[:10_000].replace('"', ""))
        return len(cells) > 1 and any(are_tags(cell, expect) for cell in cells)

    if has_list_per_row(content, has_cell_of_tags):
        return None
    return _sentence_per_line(content, is_tag) or _ColumnFile(content, expect, is_tag).read()


def are_tags(cell: str, expect: Expectation) -> bool:
    """Whether the cell holds a sentence's tags, with spaces between them."""
    words = cell.split()
    return len(words) > 1 and expect.is_value is not None and all(map(expect.is_value, words))


def read_setting(line: str) -> dict[str, str]:
    """What a `# key = value` comment says."""
    setting = _SETTING.match(line)
    return {setting[1]: setting[2].strip()} if setting else {}


def sentence_ids(settings: Sequence[Mapping[str, str]]) -> list[str] | None:
    """From `# sent_id` comments, unless some are missing or repeated."""
    ids = [said.get("sent_id", "") for said in settings]
    return ids if ids and all(ids) and len(set(ids)) == len(ids) else None


def _sentence_per_line(content: Content, is_tag: Callable[[str], bool]) -> Table | None:
    """Lines such as "O B-LOC I-LOC" or "the/DET cat/NOUN"."""
    head = list(content.lazy_lines[:200])
    sample = [line.split() for line in head if line.strip()]
    later = {word for words in sample for word in words[1:]}
    is_slashed = bool(later) and all("/" in word[1:-1] for words in sample for word in words)
    # In a column file the rows are equally long, and the first column is not made of tags.
    usual = max(Counter(map(len, sample)).values(), default=0)
    starts_with_tags = mostly(lambda words: words[0] in later or is_tag(words[0]), sample)
    is_divided = any(not line.strip() for line in head[: len(sample)])
    if not is_slashed and (is_divided or usual >= 0.8 * len(sample) or not starts_with_tags):
        return None
    content.note("read each line as a sentence")
    sentences = {
        number: [list(word.rpartition("/")[::2]) for word in words] if is_slashed else words
        for number, line in enumerate(content.lines, content.first)
        if (words := line.split())
    }
    return Table.of(
        content.name, {"": list(sentences.values())}, lines=np.array(list(sentences)), bare=True
    )


class _ColumnFile:
    """Lines go by their position from 0. The grid has a row for each, with no cells if blank."""

    def __init__(
        self, content: Content, expect: Expectation, is_tag: Callable[[str], bool]
    ) -> None:
        self.content, self.expect, self.is_tag = content, expect, is_tag
        self.lines = lines = content.lazy_lines
        odd = np.flatnonzero(lines.start_with('#-"<'))
        texts = dict(zip(odd.tolist(), lines.take(odd), strict=True))
        self.is_mark = np.zeros(len(lines), bool)
        self.is_mark[odd] = list(map(DOCUMENT_MARK.match, texts.values()))
        breaks = [at for at, text in texts.items() if _SENTENCE_MARK.match(text)]
        self._note_skipped(breaks, "sentence mark")
        self.grid = _split_cells(content, breaks)
        filled = np.flatnonzero((self.grid.widths > 0) & ~self.is_mark)
        if not len(filled):
            raise no_items(content.name)
        if not (has_hash := self.grid.column(filled, 0).start_with("#")).all():
            filled = filled[~has_hash]
        # Of two widths that are equally common, the greater: cells get lost more than gained.
        counts = np.bincount(self.grid.widths[filled])
        self.width = len(counts) - 1 - int(counts[::-1].argmax())
        check_columns(self.width, content.name)
        self.sample = list(map(self.grid.whole_row, filled[:_SAMPLE]))
        full = filled[self.grid.widths[filled] == self.width]
        self.tags = self.grid.column(full, self.width - 1).counts()
        self.has_tabs = "\t" in lines[filled[-1]].strip()
        self.is_numbered = self.width > 2 and all(
            CONLLU_ID.fullmatch(cells[0]) for cells in self.sample[1:] or self.sample
        )

    def read(self) -> Table:
        header, top = self._find_header()
        kept, starts, settings = self._find_sentences(top, header)
        grid = self._mended(kept[self.grid.widths[kept] != self.width].tolist())
        if not len(kept):
            raise no_items(self.content.name)
        declared = settings[0].get("global.columns", "").split()
        if not header and len(declared) == self.width:
            header = declared
        elif not header and self._has_conllu_columns():
            header = list(CONLLU_NAMES[: self.width])
        return Table(
            self.content.name,
            tuple(header) or None,
            grid.columns(kept, self.width),
            kept + self.content.first,
            blocks=list(map(range, starts, [*starts[1:], len(kept)])),
            settings=settings,
        )

    def _has_conllu_columns(self) -> bool:
        """All ten, or the first eight as parsers of CoNLL-X write them."""
        if self.is_numbered and self.width == _CONLLX_WIDTH:
            full = (cells for cells in self.sample if len(cells) == self.width)
            return all(cells[-2].isdecimal() or not cells[0].isdecimal() for cells in full)
        return self.is_numbered and self.width == len(CONLLU_NAMES)

    def _find_header(self) -> tuple[list[str], int]:
        """The header if there is one, and where the rows below it and any titles start."""
        filled = np.flatnonzero(self.grid.widths)
        above: list[int] = []
        for seen, at in enumerate(filled[:_MOST_TITLE_LINES].tolist(), 1):
            cells = self.grid.whole_row(at)
            # Below lines that might be data, it takes two names to show a header.
            needed = 1 if all(map(self._is_title, above)) else 2
            if len(cells) == self.width and self._count_names(cells, filled[seen:]) >= needed:
                self.content.note(f"read line {at + self.content.first} as the header")
                self._note_skipped(above, "title line")
                return cells, at + 1
            if self._is_comment(at, opens_sentence=True) or self.is_mark[at]:
                continue
            if len(cells) == self.width and self.tags[cells[-1]] > 1:
                break
            above.append(at)
        titles = list(takewhile(self._is_title, above))
        self._note_skipped(titles, "title line")
        return [], titles[-1] + 1 if titles else 0

    def _count_names(self, cells: list[str], below: Integers) -> int:
        def recurs(at: int) -> bool:
            return cells[at] in self.grid.column(below[self.grid.widths[below] > at], at)

        return self.expect.count_names(cells, list(map(self.grid.whole_row, below[:100])), recurs)

    def _is_title(self, at: int) -> bool:
        cells, text = self.grid.whole_row(at), self.lines[at].strip()
        if len(cells) != self.width:
            return (" " in text or text.startswith("sep=")) and self._fit(at) is None
        is_unlike = self.has_tabs and "\t" not in text
        return is_unlike and self.tags[cells[-1]] == 1 and not self.is_tag(cells[-1])

    def _find_sentences(
        self, top: int, header: list[str]
    ) -> tuple[Integers, list[int], list[dict[str, str]]]:
        """The lines of tokens, where among them each sentence starts, and what is said of each."""
        is_break = (self.grid.widths == 0) | self.is_mark
        rows = np.flatnonzero(~is_break[top:]) + top
        if header:
            alike = rows[self.grid.column(rows, 0).hashes == Strings.of(header).hashes[0]]
            repeats = [at for at in alike if self.grid.whole_row(at) == header]
            rows = np.delete(rows, np.searchsorted(rows, repeats))
        stretches, is_kept = np.cumsum(is_break), ~self.grid.column(rows, 0).start_with("#")
        # Of each stretch between breaks, the line of its first token.
        firsts = np.full(stretches[-1] + 1, len(is_break))
        np.minimum.at(firsts, stretches[rows[is_kept]], rows[is_kept])
        for row in np.flatnonzero(~is_kept).tolist():
            at = rows[row]
            if not self._is_comment(at, opens_sentence=at < firsts[stretches[at]]):
                is_kept[row], firsts[stretches[at]] = True, min(at, firsts[stretches[at]])
        kept, comments, firsts = rows[is_kept], rows[~is_kept], firsts[firsts < len(is_break)]
        settings: list[dict[str, str]] = [{} for _ in range(len(firsts) + 1)]
        # A comment in a stretch without tokens is the next sentence's.
        owners = np.searchsorted(stretches[firsts], stretches[comments])
        for owner, line in zip(owners.tolist(), self.lines.take(comments), strict=True):
            settings[owner] |= read_setting(line)
        if self.is_mark.any():
            documents = np.cumsum(self.is_mark[top:])[firsts - top]
            for said, count in zip(settings, documents, strict=False):
                said.setdefault("document", str(count))
        if not self.is_numbered:
            self._note_skipped(comments.tolist(), "comment line")
        return kept, np.searchsorted(kept, firsts).tolist(), settings[:-1]

    def _is_comment(self, at: int, *, opens_sentence: bool) -> bool:
        cells = self.grid.whole_row(at)
        first, last = cells[0], cells[-1]
        if not first.startswith("#"):
            return False
        if self.is_numbered or (len(cells) > self.width and first == "#"):
            return True
        if len(cells) != self.width:
            # Inside a sentence, a lone hashtag is a token that lacks its tag.
            return opens_sentence or " " in self.lines[at].strip()
        if last in self.tags or last == "#" or self.is_tag(last):
            return False
        is_hashtag = re.fullmatch(r"#[^\s=:]+", first)
        return (opens_sentence or " " in first) and not is_hashtag

    def _mended(self, misfits: list[int]) -> Grid:
        problems, mended = Problems(self.content.name), {}
        for at in misfits:
            if (cells := self._fit(at)) is not None:
                mended[at] = cells
                continue
            problems.add(
                at + self.content.first,
                f"{counted(self.grid.widths[at], 'column')} where the others have {self.width}, in "
                f"{quoted(self.lines[at])}.",
                "Give every token the same columns, and separate them by tabs.",
            )
        problems.refuse_if_any()
        if misfits:
            self.content.note(
                f"mended the spacing of {counted(len(misfits), 'line')}, "
                f"from line {misfits[0] + self.content.first}"
            )
        return self.grid.with_rows(mended)

    def _fit(self, at: int) -> list[str] | None:
        """The line's cells in the file's width, where there is one clear way to get them."""
        cells, text = self.grid.whole_row(at), self.lines[at]
        if cells[-1].rpartition(" ")[2] not in self.tags and not self.is_tag(cells[-1]):
            return None
        for other in (list(filter(None, cells)), text.split()):
            if len(other) == self.width:
                return other
        if len(cells) == self.width - 1 and text.startswith(" "):  # The token is a space.
            return ["", *cells]
        token = text.rstrip().removesuffix(cells[-1])  # The token holds the delimiter.
        return [token[:-1], cells[-1]] if self.width == 2 and token and "\t" not in text else None

    def _note_skipped(self, lines: list[int], kind: str) -> None:
        self.content.note_skipped([at + self.content.first for at in lines], kind)


def _split_cells(content: Content, blanked: list[int]) -> Grid:
    """Tokens may be commas, quotes or odd spaces, so no quotation may run past its line."""
    split = _splitter(content.lazy_lines, set(blanked))

    def cells_of(line: str) -> list[str]:
        return list(map(str.strip, split(line)))

    grid = cut_words(content.text, content.name, cells_of, every_line=split is not _split_blanks)
    grid.widths[blanked] = 0
    # Empty cells at the end of a line are padding, unless other lines fill that column.
    is_filled = np.append(False, grid.cells.sizes > 0)
    reached = np.maximum.accumulate(np.arange(len(is_filled)) * is_filled)
    filled = np.maximum(reached[grid.firsts + grid.widths] - grid.firsts, 0)
    if len(widths := grid.widths[filled > 0]):
        is_usual = (grid.widths == widths[np.bincount(widths)[widths].argmax()]) & (filled > 0)
        filled[is_usual] = filled[is_usual].max()
    return replace(grid, widths=filled)


def _splitter(lines: Sequence[str], blanked: set[int]) -> Callable[[str], list[str]]:
    head = (line for at, line in enumerate(lines[:_SAMPLE]) if at not in blanked)
    sample = [line.strip() for line in head if line.strip() and line[0] != "#"]

    def is_usual(pattern: str) -> bool:
        return mostly(re.compile(pattern).match, sample)

    if is_usual(r".*\t"):
        return partial(_split_quoted, "\t") if is_usual(r'"[^\t]*"\t') else _split_blanks
    for delimiter in ";,":
        # In "word Case=Nom,Acc" the comma belongs to the tag.
        if is_usual(rf'(".*"|[^ ]*|Sentence: \d+) *{delimiter}'):
            return partial(_split_quoted, delimiter)
    return _split_blanks


def _split_blanks(line: str) -> list[str]:
    if "\t" in line.rstrip():
        return line.split("\t")
    # Other kinds of space, such as the no-break one, occur as tokens and inside them.
    return list(filter(None, line.split(" ")))


def _split_quoted(delimiter: str, line: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, strict=True), [])
    except csv.Error:  # A token that is a quotation mark.
        return line.split(delimiter)
