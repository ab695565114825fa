import struct

import pytest

from leaderboard.errors import ConflictError, ForbiddenError, InputError, TooLargeError
from leaderboard.formats.sources import File
from leaderboard.services.accounts.users import create_user
from leaderboard.services.benchmarks.summary import describe_benchmark, list_benchmarks
from leaderboard.services.core.audit import read_log
from leaderboard.services.organisers.uploads import confirm_upload, preview_upload
from tests.hosting import cup_files, labels, zipped


@pytest.fixture
def admin(database):
    return create_user(database, "root", is_admin=True)


def archive(old="", new="", **files):
    contents = cup_files() | files
    contents["benchmark.toml"] = contents["benchmark.toml"].replace(old.encode(), new.encode())
    return File("cup.zip", zipped(contents))


def test_a_preview_changes_nothing_until_it_is_confirmed(database, admin):
    in_a_folder = {f"cup/{name}": data for name, data in cup_files().items()}
    litter = {"__MACOSX/cup/._benchmark.toml": b"\0\5", "cup/pyproject.toml": b""}
    preview = preview_upload(database, admin, File("cup.zip", zipped(in_a_folder | litter)))
    assert preview.outcome.created
    assert list_benchmarks(database, admin) == []

    assert confirm_upload(database, admin, preview.draft).changes == preview.outcome.changes
    assert [each.name for each in list_benchmarks(database, admin)] == ["cup"]
    with pytest.raises(ConflictError):
        confirm_upload(database, admin, preview.draft)


@pytest.mark.parametrize("path", ["../test.csv", "a/../../test.csv", "..\\\\test.csv", "ABSOLUTE"])
def test_a_path_outside_the_zip_is_refused(database, admin, tmp_path, path):
    (tmp_path / "test.csv").write_bytes(labels())
    path = path.replace("ABSOLUTE", (tmp_path / "test.csv").as_posix())
    with pytest.raises(InputError, match="outside the zip"):
        preview_upload(database, admin, archive('"test.csv"', f'"{path}"', **{path: labels()}))


def test_code_is_refused_and_never_imported(database, admin, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open(__file__ + '.ran', 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="names code"):
        preview_upload(database, admin, archive('"accuracy"', '"planted:metric"'))
    assert not (tmp_path / "planted.py.ran").exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'name = "cup"', "is no zip"),
        (zipped(cup_files())[:-40], "damaged"),
        (zipped({"test.csv": b""}), "no .toml file"),
        (zipped({"a.toml": b"", "b.toml": b""}), "several benchmark files"),
        (zipped({"a.toml": b"", "./a.toml": b""}), "twice"),
        (zipped({"benchmark.toml": cup_files()["benchmark.toml"]}), "no file validation.csv"),
    ],
    ids=["plain", "cut", "none", "several", "twice", "incomplete"],
)
def test_a_faulty_zip_is_refused_with_its_cause(database, admin, data, message):
    with pytest.raises(InputError, match=message):
        preview_upload(database, admin, File("cup.zip", data))


def test_the_limits_hold_for_all_members_together(database, admin, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_MAX_FILE_MB", "1")
    with pytest.raises(TooLargeError):
        preview_upload(database, admin, archive(one=bytes(600_000), two=bytes(600_000)))
    monkeypatch.setenv("LEADERBOARD_MAX_ARCHIVE_MEMBERS", "5")
    with pytest.raises(TooLargeError):
        preview_upload(database, admin, archive())


def test_a_member_that_understates_its_size_is_refused(database, admin):
    data = zipped({"benchmark.toml": bytes(3_000_000)})
    lying = data.replace(struct.pack("<I", 3_000_000), struct.pack("<I", 10))
    with pytest.raises(InputError, match="damaged"):
        preview_upload(database, admin, File("cup.zip", lying))


def test_an_organiser_changes_only_their_own_benchmark(cup):
    with pytest.raises(ForbiddenError):
        preview_upload(cup.database, cup.olga, archive())
    with pytest.raises(ForbiddenError):
        preview_upload(cup.database, cup.ann, archive(), benchmark="cup")
    with pytest.raises(InputError, match="describes the benchmark 'other'"):
        preview_upload(cup.database, cup.olga, archive('"cup"', '"other"'), benchmark="cup")


def test_changed_gold_must_be_declared_a_correction(cup):
    changed = archive(**{"test.csv": labels(wrong=[0])})
    with pytest.raises((InputError, ConflictError), match="correction"):
        preview_upload(cup.database, cup.olga, changed, benchmark="cup", reason="A slip")
    preview = preview_upload(
        cup.database, cup.olga, changed, benchmark="cup", reason="A slip", is_correction=True
    )
    confirm_upload(cup.database, cup.olga, preview.draft)
    event = read_log(cup.database, cup.olga, "cup").events[0]
    assert (event.action, event.reason) == ("correct gold", "A slip")


def test_a_preview_is_its_makers_and_lapses_when_the_benchmark_changes(cup, admin):
    renamed = archive("Review cup", "Renamed")
    preview = preview_upload(cup.database, cup.olga, renamed, benchmark="cup", reason="Nicer")
    with pytest.raises(ConflictError):
        confirm_upload(cup.database, admin, preview.draft)
    cup.reschedule(closes=5)
    with pytest.raises(ConflictError, match="in the meantime"):
        confirm_upload(cup.database, cup.olga, preview.draft)
    assert describe_benchmark(cup.database, admin, "cup").title.startswith("Review cup")
