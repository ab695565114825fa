import pytest

from leaderboard.formats.sources import File
from leaderboard.formats.text import Content, read_text
from tests.tasks.tables import read_gold, refusal

GERMAN = "Die Größe der Tür für Müller\n" * 5
POLISH = """Prom odpływa w południe, a pociąg się spóźnił z powodu śniegu.
Posadziła trzy grusze za stodołą, której nie można już używać.
Muzeum jest zamknięte w poniedziałki, więc proszę przyjść później.
Zeszłej wiosny pomalowali płot, ale nie udało się go naprawić.
"""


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
    ("text", "encoding"),
    [
        ("渡轮中午离开港口。\n她种了三棵梨树。\n", "gbk"),
        ("Паром уходит в полдень.\nОна посадила три груши.\n", "cp1251"),
        ("Паром уходит в полдень.\nОна посадила три груши.\n", "koi8_r"),
        ("フェリーは正午に港を出ます。\n", "shift_jis"),
        (POLISH, "cp1250"),
    ],
)
def test_other_encodings_are_refused(text, encoding):
    data = f"ok\n{text}".encode(encoding)
    assert "line 2: not valid UTF-8" in refusal(read_text, File("f", data))


def test_the_notice_shows_what_windows_1252_made_of_a_mixed_file():
    content = Content(File("f", GERMAN.encode() + b"caf\xe9 au lait\n"))
    assert content.text.decode().endswith("café au lait\n")
    assert "as in 'GrÃ¶ÃŸe'; if that is garbled" in content.notices[0]
