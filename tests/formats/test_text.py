import pytest

from leaderboard.formats.sources import File
from leaderboard.formats.text import Content, read_text
from tests.tasks.tables import read_gold, refusal

GERMAN = "Die Größe der Tür für Müller\n" * 5


def test_check_marks_in_utf8_stay_check_marks():
    gold = read_gold("id,label\n1,✓\n2,✗\n3,✓\n")
    assert (gold.labels, gold.notices) == (("✓", "✗"), ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_documented_encodings_give_the_same_text(encoding):
    content = Content(File("f", GERMAN.encode(encoding)))
    assert content.text.decode() == GERMAN
    assert ("Windows-1252" in str(content.notices)) == (encoding == "cp1252")


@pytest.mark.parametrize("word", ["año", "niño", "café", "naïve", "“yes”", "it’s", "Ä", "–"])
@pytest.mark.parametrize("rows", [1, 40])
def test_a_lone_accent_in_windows_1252_is_read(word, rows):
    text = "id,label\n" + "".join(f"a{row},{word}\n" for row in range(rows))
    assert read_text(File("f", text.encode("cp1252"))) == text


@pytest.mark.parametrize("opening", ["BMW", "MZ", "ID3", "GIF89a", "\x1b[0m"])
def test_text_may_open_like_a_binary_file(opening):
    assert read_text(File("f", f"{opening} {GERMAN}".encode())) == f"{opening} {GERMAN}"


@pytest.mark.parametrize(
    ("data", "mention"),
    [
        ("渡轮中午离开港口。\n她种了三棵梨树。\n".encode("gbk"), "as UTF-8"),
        ("Паром уходит в полдень.\nОна посадила три груши.\n".encode("cp1251"), "neither"),
        ("フェリーは正午に港を出ます。\n".encode("shift_jis"), "as UTF-8"),
        ("Prom odpływa w południe, a pociąg się spóźnił.\n".encode("cp1250"), "neither"),
        (GERMAN.encode() + b"caf\xe9 au lait\n" + GERMAN.encode(), "line 6: not valid UTF-8"),
    ],
)
def test_other_encodings_and_mixtures_are_refused(data, mention):
    assert mention in refusal(read_text, File("f", data))
