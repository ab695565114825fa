"""Finds the tokens and the tags among a column file's columns."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from leaderboard.errors import InputError
from leaderboard.formats.conll import CONLLU_ID, CONLLU_NAMES, Block, ColumnFile, Row
from leaderboard.formats.entries import Entries, Entry, find_column, require_column, shared_fields
from leaderboard.formats.names import Role, find_key, role_of
from leaderboard.formats.problems import quoted
from leaderboard.formats.table import Column
from leaderboard.reading.options import ReadingOptions
from leaderboard.tasks.spans_schemes import look_like_tags, parse_tag

TOKEN_NAMES = ("token", "tokens", "word", "words", "form", "text")
_SPAN_NAMES = ("ner", "ner_tag", "ner_tags", "ne", "entity", "bio", "iob")
_GENERAL_NAMES = ("gold", "tag", "tags", "label", "labels")
_WORD_CLASS_NAMES = ("upos", "pos", "pos_tag", "pos_tags", "xpos")
_SENTENCE_NAMES = ("sentence_id", "sent_id", "sentence", "sent", "sentence_idx", "sentence_no")
_SAMPLE = 100
_FILLER = re.compile(r"[-_*]?|-?\d*[.,]\d+(e-?\d+)?|[01]|\de-\d+", re.IGNORECASE)


class Tagged(NamedTuple):
    """A sentence as written. Tokens and lines are empty where the source has none."""

    tokens: tuple[str, ...]
    tags: Sequence[str]
    lines: Sequence[int] = ()


@dataclass(frozen=True)
class Wanted:
    """Which tags to read. For predictions, `knows` and `tokens` tell what is public of the gold."""

    options: ReadingOptions
    of_spans: bool
    knows: Callable[[str], bool] | None = None
    tokens: Collection[str] = field(default_factory=frozenset)

    @property
    def is_gold(self) -> bool:
        return self.knows is None

    @property
    def column(self) -> Column | None:
        return self.options.gold_column if self.is_gold else self.options.prediction_column

    @property
    def option(self) -> str:
        return "--gold-column" if self.is_gold else "--prediction-column"

    @property
    def names(self) -> tuple[str, ...]:
        if self.of_spans:
            return (*_SPAN_NAMES, *_GENERAL_NAMES)
        return (*_GENERAL_NAMES, *_WORD_CLASS_NAMES, *_SPAN_NAMES)

    def needs_fields(self, header: Sequence[str]) -> bool:
        """Whether anything asks what the other columns say of a sentence."""
        options = self.options
        asked = options.fold_column or options.slice_column or find_key(header, ["usage"])
        return self.is_gold and bool(asked or options.group_column or options.id_column)

    def count_names(self, cells: Sequence[str], below: Sequence[Row]) -> int:
        """How many cells name columns; 0 unless the row is a header, as `Word NOUN` is not."""

        def recurs(at: int) -> bool:
            return any(row.cells[at : at + 1] == [cells[at]] for row in below)

        def names_tags(at: int) -> bool:
            cell, names = cells[at], (*self.names, *_WORD_CLASS_NAMES, str(self.column))
            is_tag = cell.isdecimal() or (self.knows is not None and self.knows(cell))
            is_name = find_key([cell], names) or role_of(cell) in ("gold", "prediction")
            return bool(is_name) and not is_tag and not recurs(at)

        others = sum(bool(find_key([cell], (*TOKEN_NAMES, *_SENTENCE_NAMES))) for cell in cells)
        # Alone, a name in the first column is a token, and Penn's POS marks a possessive.
        first = 0 if others or len(cells) == 1 else 1
        tags = sum(map(names_tags, range(first, len(cells))))
        if tags and not cells[0].startswith(("'", "’")):
            return tags + others
        if len(cells) < 2 or recurs(len(cells) - 1):
            return 0
        if self.of_spans:
            is_above_tags = not cells[0].startswith("#") and _open_with_span_tags(below)
            return (others or is_above_tags) * (not any(map(parse_tag, cells[1:])))
        is_tag = self.knows is not None and self.knows(cells[-1])
        if is_tag or any(map(recurs, range(1, len(cells)))):
            return 0
        # A name such as `lang` or `Wortart` stands out above tags that are all in capitals.
        tags_below = {row.cells[-1] for row in below[:_SAMPLE] if row.cells[0][:1] != "#"}
        stands_out = cells[-1] != cells[-1].upper() and all(t == t.upper() for t in tags_below)
        is_next = bool(below) and below[0].cells[-1].upper() == below[0].cells[-1]
        if stands_out and is_next and len(below) > 10 and (others or cells[0][:1] != "#"):
            return others or 1
        return others * (len(below) > 20 and (len(cells) > 2 or not cells[-1].isupper()))


def _open_with_span_tags(rows: Sequence[Row]) -> bool:
    """Whether the first row ends in a span tag, and the tags have roles, as bare types do not."""
    tags = [row.cells[-1] for row in rows[:_SAMPLE] if not row.cells[0].startswith("#")]
    return bool(tags) and all(map(parse_tag, tags)) and any(len(tag) > 1 for tag in tags)


def sentences_of_columns(file: ColumnFile, wanted: Wanted) -> Entries:
    """Entries of Tagged."""
    if file.header[:2] == CONLLU_NAMES[:2]:
        for block in file.blocks:  # Multiword tokens and empty nodes have no tags.
            block.rows[:] = [row for row in block.rows if row.cells[0].isdecimal()]
    columns = [file.column(at) for at in range(len(file.header))]
    ids = _id_column(file, columns, wanted)
    tags = _TagColumn(file, columns, wanted, ids).find()
    tokens = _token_column(file, columns, taken=(ids, tags))
    entries = [
        Entry(
            block.rows[0].line,
            Tagged(
                () if tokens is None else tuple(row.cells[tokens] for row in block.rows),
                [row.cells[tags] for row in block.rows],
                [row.line for row in block.rows],
            ),
            None if ids is None else block.rows[0].cells[ids],
            shared_fields(file.header, [row.cells for row in block.rows]) | block.settings
            if wanted.needs_fields(file.header)
            else block.settings,
        )
        for block in (file.blocks if ids is None else _blocks_by_id(file, ids))
        if block.rows
    ]
    return Entries(file.name, entries, file.notices)


def _id_column(file: ColumnFile, columns: list[list[str]], wanted: Wanted) -> int | None:
    option = wanted.options.id_column
    if option is not None and any(str(option) in block.settings for block in file.blocks):
        return None
    if option is not None and wanted.is_gold:
        return require_column(file.name, file.header, option, "--id-column")
    if option is not None and len(columns) > 2:
        return find_column(file.name, file.header, option)
    if key := find_key(file.header, _SENTENCE_NAMES):
        return file.header.index(key)
    # Where no blank line divides the rows, an `id` that repeats from row to row does.
    key = find_key(file.header, ["id"]) if len(file.blocks) == 1 else None
    ids = columns[file.header.index(key)] if key else []
    return file.header.index(key) if key and any(map(str.__eq__, ids, ids[1:])) else None


def _blocks_by_id(file: ColumnFile, ids: int) -> list[Block]:
    """An id may stand on every row of its sentence, or only on the first."""
    blocks: list[Block] = []
    for block in file.blocks:
        for id_, rows in groupby(block.rows, lambda row: row.cells[ids]):
            if not blocks or id_ not in ("", blocks[-1].rows[0].cells[ids]):
                blocks.append(Block(settings=block.settings))
            blocks[-1].rows.extend(rows)
    return blocks


def _token_column(
    file: ColumnFile, columns: list[list[str]], taken: tuple[int | None, int]
) -> int | None:
    """The first column that is neither a number, nor a document's name, nor more tags."""
    if (key := find_key(file.header, TOKEN_NAMES)) and file.header.index(key) not in taken:
        return file.header.index(key)
    free = [at for at in range(len(columns)) if at not in taken]
    for at in free:
        cells = columns[at]
        is_steady = 2 * sum(map(str.__eq__, cells, cells[1:])) > len(cells)
        are_tags = len(cells) > 10 and 2 * len(set(cells) & set(columns[taken[1]])) > len(
            set(cells)
        )
        if not (is_steady or are_tags or all(map(CONLLU_ID.fullmatch, cells))):
            return at
    return None


@dataclass(frozen=True)
class _TagColumn:
    file: ColumnFile
    columns: list[list[str]]
    wanted: Wanted
    ids: int | None

    @cached_property
    def distinct(self) -> list[Counter[str]]:
        return list(map(Counter, self.columns))

    def find(self) -> int:
        file, wanted = self.file, self.wanted
        if wanted.column is not None:
            return require_column(file.name, file.header, wanted.column, wanted.option)
        found = self._of_gold() if wanted.is_gold else self._of_predictions()
        is_plain = len(file.header) <= 2 and found == len(file.header) - 1
        if not is_plain:
            file.notices.append(
                f"{file.name}: took the tags from column {self._title(found)}; "
                f"{wanted.option} names another."
            )
        return found

    def _of_gold(self) -> int:
        usable = self._usable_except("prediction")
        fitting = [at for at in usable if self._fits(at)]
        if len(named := [at for at in fitting if role_of(self.file.header[at]) == "gold"]) == 1:
            return named[0]
        if (usual := self._named(self.wanted.names, fitting)) is not None:
            return usual
        if not self.wanted.of_spans or not fitting:
            # In conlleval's layout the gold stands before a system's tags, which mostly agree.
            before, last = usable[-2:][0], usable[-1]
            differ = before > 0 and self.columns[before] != self.columns[last]
            if differ and self._share_alike(before, last) > 0.5:
                raise self._ambiguous(before, last)
            return last
        types = {at: self._types(at) for at in fitting}
        marking = [at for at in fitting if types[at]] or fitting
        # Chunks before entities are usual. Two columns of the same types are two layers.
        rivals = [at for at in marking[:-1] if types[at] & types[marking[-1]]]
        if rivals or (len(marking) > 1 and any(self.file.header) and not self._is_last(marking)):
            raise self._ambiguous((rivals or marking)[0], marking[-1])
        return marking[-1]

    def _of_predictions(self) -> int:
        header = self.file.header
        named = [at for at in self._usable() if role_of(header[at]) == "prediction"]
        if len(named) > 1:
            raise self._ambiguous(*named[:2])
        if named:
            return named[0]
        usable = self._usable_except("gold")
        last, gold_column = usable[-1], self.wanted.options.gold_column
        twin = None if gold_column is None else find_column(self.file.name, header, gold_column)
        if self._fits(last):
            if twin != last and twin in usable and self._fits(twin):
                raise self._ambiguous(twin, last)
            # An empty last column is an inner layer of spans more often than a system's output.
            if self.wanted.of_spans and not self._types(last):
                for at in usable[:-1]:
                    if self._types(at) and self._fits(at):
                        raise self._ambiguous(at, last)
            return last
        # Only in a rich, named layout is an earlier column looked for. In "token gold output",
        # it would be the gold, and give unusable output a perfect score.
        fitting = [at for at in usable if len(header) > 4 and header[at] and self._fits(at)]
        if len(fitting) == 1 or twin in fitting:
            return twin if twin is not None and twin in fitting else fitting[0]
        return self._named(self.wanted.names, fitting) or last

    def _usable_except(self, role: Role) -> list[int]:
        usable = self._usable()
        others = [at for at in usable if role_of(self.file.header[at]) != role]
        return others if any(map(self._fits, others)) else usable

    def _usable(self) -> list[int]:
        """The columns that are not ids, tokens, lemmas, confidences, remarks or placeholders."""
        columns = [at for at in range(len(self.distinct)) if at != self.ids]
        usable = [at for at in columns if not self._is_filler(at) and not self._is_tokens(at)]
        return usable if usable not in ([], [0]) or self._fits(0) else columns or [0]

    def _is_filler(self, at: int) -> bool:
        cells = self.distinct[at]
        if len(self.distinct) <= 2 or cells.keys() <= {"0", "1"}:
            return False
        if all(map(_FILLER.fullmatch, cells)) or 5 * cells[""] > cells.total():
            return True
        usual, count = cells.most_common(1)[0]
        is_constant = count >= max(cells.total() - 1, 5) and usual.isalpha() and usual.islower()
        is_remark = is_constant or role_of(self.file.header[at]) in ("text", "other", "id")
        if self.wanted.is_gold:
            return is_remark
        is_sparse = 2 * (cells["-"] + cells["_"]) > cells.total()
        return (is_remark or is_sparse) and not self._fits(at)

    def _is_tokens(self, at: int) -> bool:
        cells = self.distinct[at]
        is_known = 2 * sum(cell in self.wanted.tokens for cell in cells) > len(cells)
        if (is_known and not self._fits(at)) or self._named(TOKEN_NAMES, [at]) is not None:
            return True
        # TreeTagger writes the token, its tag and its lemma, which begins like the token.
        is_last_of_three = at == 2 and len(self.columns) == 3 and not self.wanted.of_spans
        if not is_last_of_three or (not self.wanted.is_gold and self._fits(at)):
            return False
        return self._share_alike(0, 2, letters=2) > 0.5 > self._share_alike(0, 1, letters=2)

    def _share_alike(self, one: int, other: int, letters: int | None = None) -> float:
        pairs = list(zip(self.columns[one][:_SAMPLE], self.columns[other], strict=False))
        return sum(a[:letters].lower() == b[:letters].lower() for a, b in pairs) / len(pairs)

    def _fits(self, at: int) -> bool:
        cells, knows = self.distinct[at], self.wanted.knows
        if knows is None:
            return not self.wanted.of_spans or (look_like_tags(cells) and cells.keys() != {"_"})
        sample = sorted(cells)[:: len(cells) // _SAMPLE + 1]
        return 2 * sum(map(knows, sample)) > len(sample) and cells.keys() != {"_"}

    def _is_last(self, columns: list[int]) -> bool:
        return columns[-1] == len(self.distinct) - 1

    def _types(self, at: int) -> set[str]:
        return {tag.type for tag in map(parse_tag, self.distinct[at]) if tag and tag.type}

    def _named(self, names: Sequence[str], among: list[int]) -> int | None:
        key = find_key([self.file.header[at] for at in among], names)
        return None if key is None else self.file.header.index(key)

    def _title(self, at: int) -> str:
        return quoted(self.file.header[at]) if self.file.header[at] else str(at + 1)

    def _ambiguous(self, first: int, second: int) -> InputError:
        return InputError(
            f"{self.file.name}: columns {self._title(first)} and {self._title(second)} could both "
            f"hold the tags. Name one with {self.wanted.option}."
        )
