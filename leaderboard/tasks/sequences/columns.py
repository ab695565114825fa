"""Finds the header, the sentence ids, the tokens and the tags among a column file's columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain

from leaderboard.errors import InputError
from leaderboard.formats.conll import CONLLU_ID
from leaderboard.formats.names import Role, find_key, hints_at_output, role_of, whole_role
from leaderboard.formats.strings import Strings
from leaderboard.formats.table import ColumnKey, Expectation, Table, mostly
from leaderboard.reading.columns import ambiguity
from leaderboard.reading.gold import Gold, gold_expectation
from leaderboard.reading.labels import find_label
from leaderboard.reading.options import ReadingOptions
from leaderboard.reading.predictions import prediction_expectation
from leaderboard.reading.values import asked_ids
from leaderboard.tasks.sequences.offsets import SPAN_KEYS
from leaderboard.tasks.sequences.schemes import OUTSIDE, Tag, parse_tag

TOKEN_NAMES = ("token", "tokens", "word", "words", "form", "text")
_SPAN_NAMES = ("ner", "ner_tag", "ner_tags", "ne", "entity", "bio", "iob")
_GENERAL_NAMES = ("gold", "tag", "tags", "label", "labels")
_WORD_CLASS_NAMES = ("upos", "pos", "pos_tag", "pos_tags", "xpos")
_SENTENCE_NAMES = ("sentence_id", "sent_id", "sentence", "sent", "sentence_idx", "sentence_no")
_SAMPLE = 100
_WORDS_SEEN, _MOST_TAGS = 10_000, 1000
_FILLER = re.compile(r"[-_*]?|-?\d*[.,]\d+(e-?\d+)?|[01]|\de-\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Wanted:
    """Which tags to read. Predictions are read by what is public of the `gold`."""

    options: ReadingOptions
    of_spans: bool
    gold: Gold | None = None

    @property
    def is_gold(self) -> bool:
        return self.gold is None

    @property
    def column(self) -> ColumnKey | None:
        return self.options.gold_column if self.is_gold else self.options.prediction_column

    @property
    def option(self) -> str:
        return "--gold-column" if self.is_gold else "--prediction-column"

    @property
    def names(self) -> tuple[str, ...]:
        if self.of_spans:
            return (*_SPAN_NAMES, *_GENERAL_NAMES)
        return (*_GENERAL_NAMES, *_WORD_CLASS_NAMES, *_SPAN_NAMES)

    @cached_property
    def expect(self) -> Expectation:
        is_tag = self._is_tag if self.of_spans or self.gold else None
        names = (*TOKEN_NAMES, *self.names, *SPAN_KEYS * self.of_spans)
        expect = Expectation("tags", is_tag, names=names, count_names=self._count_names)
        if self.gold is None:
            return gold_expectation(expect, self.options)
        return prediction_expectation(expect, self.gold, self.options)

    @cached_property
    def tokens(self) -> set[str]:
        items = () if self.gold is None else self.gold.values
        return set(chain.from_iterable(item.tokens for item in items))

    def knows(self, cell: str) -> bool:
        """Whether the cell is a tag of the gold's label set."""
        if self.gold is None:
            return False
        tag = (parse_tag(cell) if self.of_spans else None) or Tag("I", cell)
        return tag == OUTSIDE or find_label(tag.type, self.gold.labels) is not None

    def _is_tag(self, cell: str) -> bool:
        return bool(self.of_spans and parse_tag(cell)) or self.knows(cell)

    def _count_names(
        self, cells: Sequence[str], below: Sequence[list[str]], recurs: Callable[[int], bool]
    ) -> int:
        """How many cells name columns; 0 unless the row is a header, as `Word NOUN` is not."""

        def names_tags(at: int) -> bool:
            cell, names = cells[at], (*self.names, *_WORD_CLASS_NAMES, str(self.column))
            is_tag = cell.isdecimal() or self.knows(cell)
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
        is_tag = self.knows(cells[-1])
        if is_tag or any(map(recurs, range(1, len(cells)))):
            return 0
        # A name such as `lang` or `Wortart` stands out above tags that are all in capitals.
        tags_below = {row[-1] for row in below[:_SAMPLE] if row[0][:1] != "#"}
        stands_out = cells[-1] != cells[-1].upper() and all(t == t.upper() for t in tags_below)
        is_next = bool(below) and below[0][-1].upper() == below[0][-1]
        if stands_out and is_next and len(below) > 10 and (others or cells[0][:1] != "#"):
            return others or 1
        return others * (len(below) > 20 and (len(cells) > 2 or not cells[-1].isupper()))


def _open_with_span_tags(rows: Sequence[list[str]]) -> bool:
    """Whether the first row ends in a span tag, and the tags have roles, as bare types do not."""
    tags = [row[-1] for row in rows[:_SAMPLE] if not row[0].startswith("#")]
    return bool(tags) and all(map(parse_tag, tags)) and any(len(tag) > 1 for tag in tags)


def id_column(table: Table, wanted: Wanted) -> int | None:
    """The column that says which sentence a token is in."""
    option = asked_ids(wanted.options)
    if option is not None and any(str(option) in settings for settings in table.settings):
        return None
    if option is not None and wanted.is_gold:
        return table.require(option, "--id-column")
    if option is not None and len(table.columns) > 2:
        return table.find(option)
    if (at := table.called(_SENTENCE_NAMES)) is not None:
        return at
    # Where no blank line divides the rows, an `id` that repeats from row to row does.
    at = table.called(["id"]) if len(table.blocks) == 1 else None
    ids = [] if at is None else table.values(at)
    return at if any(map(str.__eq__, ids, ids[1:])) else None


def _counts(cells: Strings) -> Counter[str]:
    """Of a long column that is plainly words or numbers, and no tags, only those of a sample."""
    counts = (sample := cells.sample(_WORDS_SEEN)).counts()
    return counts if len(sample) == len(cells) or len(counts) > _MOST_TAGS else cells.counts()


class TagColumn:
    """`find` gives the column of tags. Where two could be meant, it refuses."""

    def __init__(self, table: Table, wanted: Wanted, ids: int | None) -> None:
        self.table, self.wanted, self.ids = table, wanted, ids
        self.columns = [table.columns[at] for at in range(len(table.columns))]
        self._fits = cache(self._could_be_tags)

    @cached_property
    def distinct(self) -> list[Counter[str]]:
        return list(map(_counts, self.columns))

    def find(self) -> int:
        table, wanted = self.table, self.wanted
        if wanted.column is not None:
            return table.require(wanted.column, wanted.option)
        found = self._of_gold() if wanted.is_gold else self._of_predictions()
        if len(self.columns) > 2 or found != len(self.columns) - 1:
            table.note(
                f"took the tags from column {table.title(found)}; {wanted.option} names another"
            )
        return found

    def find_tokens(self, tags: int) -> int | None:
        """The first column that is neither a number, nor a document's name, nor more tags."""
        names, taken = self.table.names, (self.ids, tags)
        if (named := self.table.called(TOKEN_NAMES)) not in (None, *taken):
            return named
        for at in (at for at in range(len(names)) if at not in (*taken, *self.table.id_parts)):
            cells, distinct = self.columns[at], self.distinct[at].keys()
            is_steady = 2 * cells[1:].equals(cells[:-1]).sum() > len(cells)
            are_tags = len(cells) > 10 and 2 * len(distinct & self.distinct[tags]) > len(distinct)
            if not (is_steady or are_tags or all(map(CONLLU_ID.fullmatch, distinct))):
                return at
        return None

    def _of_gold(self) -> int:
        usable = self._usable_except("prediction")
        fitting = [at for at in usable if self._fits(at)]
        if len(named := [at for at in fitting if self._role(at) == "gold"]) == 1:
            return named[0]
        if (usual := self.table.called(self.wanted.names, fitting)) is not None:
            return usual
        if not self.wanted.of_spans or not fitting:
            # In conlleval's layout the gold stands before a system's tags, which mostly agree.
            before, last = usable[-2:][0], usable[-1]
            differ = before > 0 and not self.columns[before].equals(self.columns[last]).all()
            if differ and self._share_alike(before, last) > 0.5:
                raise self._ambiguous(before, last)
            return last
        types = {at: self._types(at) for at in fitting}
        marking = [at for at in fitting if types[at]] or fitting
        # Chunks before entities are usual. Two columns of the same types are two layers.
        rivals = [at for at in marking[:-1] if types[at] & types[marking[-1]]]
        is_last = marking[-1] == len(self.columns) - 1
        if rivals or (len(marking) > 1 and any(self.table.names) and not is_last):
            raise self._ambiguous((rivals or marking)[0], marking[-1])
        return marking[-1]

    def _of_predictions(self) -> int:
        header = self.table.names
        named = [at for at in self._usable() if self._role(at) == "prediction"]
        if len(named) > 1:
            raise self._ambiguous(*named[:2])
        if named:
            return named[0]
        usable = self._usable_except("gold")
        last, gold_column = usable[-1], self.wanted.options.gold_column
        twin = None if gold_column is None else self.table.find(gold_column)
        # Under a header, the last place says less than two names that could both be meant.
        hinted = [
            at
            for at in usable
            if at != last
            and self._fits(at)
            and (hints_at_output(header[at]) or find_key([header[at]], _GENERAL_NAMES))
        ]
        if hinted and self._fits(last):
            raise self._ambiguous(hinted[0], last)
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
        return self.table.called(self.wanted.names, fitting) or last

    def _role(self, at: int) -> Role | None:
        return whole_role(self.table.names[at], self.wanted.names)

    def _usable_except(self, role: Role) -> list[int]:
        usable = self._usable()
        others = [at for at in usable if role_of(self.table.names[at]) != role]
        return others if any(map(self._fits, others)) else usable

    def _usable(self) -> list[int]:
        """The columns that are not ids, tokens, lemmas, confidences, remarks or placeholders."""
        columns = [
            at for at in range(len(self.distinct)) if at not in (self.ids, *self.table.id_parts)
        ]
        usable = [at for at in columns if not self._is_filler(at) and not self._is_tokens(at)]
        return usable if usable and (usable != [0] or self._fits(0)) else columns or [0]

    def _is_filler(self, at: int) -> bool:
        cells = self.distinct[at]
        if len(self.distinct) <= 2 or cells.keys() <= {"0", "1"}:
            return False
        if all(map(_FILLER.fullmatch, cells)) or 5 * cells[""] > cells.total():
            return True
        usual, count = cells.most_common(1)[0]
        is_constant = count >= max(cells.total() - 1, 5) and usual.isalpha() and usual.islower()
        is_remark = is_constant or role_of(self.table.names[at]) in ("text", "other", "id")
        if self.wanted.is_gold:
            return is_remark
        is_sparse = 2 * (cells["-"] + cells["_"]) > cells.total()
        return (is_remark or is_sparse) and not self._fits(at)

    def _is_tokens(self, at: int) -> bool:
        cells = self.distinct[at]
        is_known = mostly(lambda cell: cell in self.wanted.tokens, cells)
        if (is_known and not self._fits(at)) or self.table.called(TOKEN_NAMES, [at]) is not None:
            return True
        # TreeTagger writes the token, its tag and its lemma, which begins like the token.
        is_last_of_three = at == 2 and len(self.columns) == 3 and not self.wanted.of_spans
        if not is_last_of_three or (not self.wanted.is_gold and self._fits(at)):
            return False
        return self._share_alike(0, 2, letters=2) > 0.5 > self._share_alike(0, 1, letters=2)

    def _share_alike(self, one: int, other: int, letters: int | None = None) -> float:
        pairs = list(zip(self.columns[one][:_SAMPLE], self.columns[other][:_SAMPLE], strict=True))
        return sum(a[:letters].lower() == b[:letters].lower() for a, b in pairs) / len(pairs)

    def _could_be_tags(self, at: int) -> bool:
        cells, knows = self.distinct[at], self.wanted.knows
        if self.wanted.is_gold:
            return not self.wanted.of_spans or (mostly(parse_tag, cells) and cells.keys() != {"_"})
        sample = sorted(cells)[:: len(cells) // _SAMPLE + 1]
        return mostly(knows, sample) and cells.keys() != {"_"}

    def _types(self, at: int) -> set[str]:
        return {tag.type for tag in map(parse_tag, self.distinct[at]) if tag and tag.type}

    def _ambiguous(self, *columns: int) -> InputError:
        return ambiguity(self.table, columns, "tags", self.wanted.option)
