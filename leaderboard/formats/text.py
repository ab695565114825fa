"""A file's content: unpacked, decoded, and with one kind of line end."""

import codecs
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from leaderboard.errors import InputError
from leaderboard.formats.archives import unpack
from leaderboard.formats.limits import ITEMS, check_values, count_values
from leaderboard.formats.problems import counted, quoted
from leaderboard.formats.sources import File
from leaderboard.formats.strings import PADDING, Strings

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
# Offered to the detector only so that it does not take them for Windows-1252.
_OTHERS = (
    *("cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "koi8-r"),
    *("gb18030", "big5", "cp932", "cp949"),
)
_NOT_TEXT = {
    rb"PK\x03\x04": "a workbook",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook",
    rb"PAR1\x15": "a Parquet file",
    rb"\x93NUMPY": "a NumPy file",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"%PDF-": "a PDF",
    rb"\{\\rtf": "a rich-text document",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar[ \x00]": (
        "an archive other than zip or gzip"
    ),
    rb"(?i)\s*<(!doctype html|html)[ >]": "a web page",
    rb"version https://git-lfs": "a Git LFS pointer, not the data that it points to",
}
_REMEDY = "Save the data as UTF-8 text."
_FENCE = re.compile(rb"^```\w*[ \t]*$\n?", re.MULTILINE)


class Content:
    """What a format reads: `data` if it is binary, else `text` or `lines`."""

    def __init__(self, file: File, skip_lines: int = 0, of_segments: bool = False) -> None:
        self.of_segments = of_segments
        self.file, notices = unpack(file)
        self.name, self.data, self.skip_lines = file.name, self.file.data, skip_lines
        self.notices = list(notices)

    @property
    def text(self) -> bytes:
        """UTF-8, without the skipped lines, or the fence around what was pasted from a chat."""
        return self._body[0]

    @property
    def first(self) -> int:
        """The number in the file of the text's first line."""
        return self._body[1]

    @cached_property
    def lines(self) -> list[str]:
        ITEMS.check(self.text.count(b"\n"), self.name)
        return self.text.decode().removesuffix("\n").split("\n") if self.text else []

    @cached_property
    def lazy_lines(self) -> Strings:
        """As `lines`, for a format that looks at few of them."""
        ITEMS.check(self.text.count(b"\n"), self.name)
        ended = self.text if self.text[-1:] in b"\n" else self.text + b"\n"
        ends = np.flatnonzero(np.frombuffer(ended, np.uint8) == ord("\n"))
        return Strings.between(ended + PADDING, ends)

    @cached_property
    def whole_text(self) -> bytes:
        """Valid UTF-8 without a byte-order mark, its lines ending in "\\n"."""
        for signature, kind in _NOT_TEXT.items():
            if re.match(signature, self.data[:512]):
                raise InputError(f"{self.name}: this is {kind}. {_REMEDY}")
        data = self.data if self.data.isascii() else self._decoded().encode()
        if b"\0" in data:
            raise InputError(
                f"{self.name}, line {_line_at(data, data.index(0))}: a zero byte, so this is a "
                f"binary file, or UTF-16 without a byte-order mark. {_REMEDY}"
            )
        if b"\r" in data:
            # Python's csv module on Windows ends lines with \r\r\n unless told not to.
            if data.count(b"\r\r\n") == data.count(b"\n"):
                data = data.replace(b"\r\r\n", b"\n")
            is_uniform = data.count(b"\r\n") in (0, data.count(b"\n"))
            data = data.replace(b"\r\n", b"\n")
            # Running text picks up stray ones, which end no line where the others end alike.
            if not (self.of_segments and is_uniform and data.count(b"\r") <= data.count(b"\n")):
                data = data.replace(b"\r", b"\n")
        if not data.isascii():
            # Joining files leaves their marks at the start of lines.
            data = data.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
        check_values(count_values(data), self.name)
        return data.removesuffix(b"\x1a")

    def note(self, repair: str) -> None:
        self.notices.append(f"{self.name}: {repair}.")

    def note_skipped(self, numbers: Sequence[int], kind: str) -> None:
        if numbers:
            first = quoted(self.lazy_lines[numbers[0] - self.first], 40)
            self.note(f"skipped {counted(len(numbers), kind)}, from line {numbers[0]} ({first})")

    def _decoded(self) -> str:
        import chardet  # With its models, a fifth of a small command's time.

        # A few accents prove nothing, and then the likeliest alone would be a random one.
        likely = chardet.detect_all(
            self.data,
            max_bytes=len(self.data),
            include_encodings=_ENCODINGS + _OTHERS,
            compat_names=False,
        )
        encoding = next((e for each in likely if (e := each["encoding"]) in _ENCODINGS), "utf-8")
        try:
            text = self.data.decode(encoding)
        except UnicodeDecodeError as error:
            raise InputError(
                f"{self.name}, line {_line_at(self.data, error.start)}: not valid "
                f"{encoding.upper()}; the file is damaged, or in an encoding that is not read. "
                f"{_REMEDY}"
            ) from None
        if encoding == "cp1252" and (word := re.search(r"\w{0,20}[^\0-\x7f]\S{0,20}", text)):
            self.note(
                f"not UTF-8, so it was read as Windows-1252, as in {quoted(word[0])}; if that is "
                "garbled, save all of the file as UTF-8"
            )
        return text

    @cached_property
    def _body(self) -> tuple[bytes, int]:
        text, first = self.whole_text, 1
        # Values sent from Python are one line of JSON, whatever the dataset says about its files.
        if self.skip_lines and (b"\n" in text[:-1] or not text.startswith((b"[", b"{"))):
            start = 0
            for _ in range(min(self.skip_lines, len(text))):
                start = text.find(b"\n", start) + 1 or len(text)
            text, first = text[start:], self.skip_lines + 1
        fences = list(_FENCE.finditer(text)) if text[:1000].lstrip().startswith(b"```") else []
        if len(fences) == 2 and not (text[: fences[0].start()] + text[fences[1].end() :]).strip():
            self.note("skipped the code fence around it")
            first += text.count(b"\n", 0, fences[0].end())
            text = text[fences[0].end() : fences[1].start()]
        return text, first


def read_text(file: File) -> str:
    return Content(file).whole_text.decode()


def _line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1
