import re
from datetime import UTC, datetime, timedelta

import pytest

from leaderboard.errors import InputError
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks import schema
from leaderboard.services.benchmarks.load import Archive, load_plan
from leaderboard.services.core.phases import day_around, parse_time
from tests.outside import ROOT
from tests.services.factories import GOLD, baseline, phase, plan, plan_of

REPORTED = "{ test = { accuracy = 0.8 } }"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"top": 'titel = "x"'}, "unknown key 'titel'. Did you mean 'title'?"),
        (
            {"dataset": "one_side = true"},
            "datasets.pets: unknown key 'one_side'. Did you mean 'one_sided'",
        ),
        (
            {"split": 'gold_acess = "members"'},
            "splits.test: unknown key 'gold_acess'. Did you mean 'gold_access'",
        ),
        (
            {"rest": phase(quota="{ dayly = 1 }")},
            "phases[1].quota: unknown key 'dayly'. Did you mean 'daily'",
        ),
        ({"rest": phase(feedback="all")}, "feedback: this should be 'none', 'ladder', 'own' or"),
        (
            {"rest": phase(quota="{ total = -1 }")},
            "quota.total: this should be greater than or equal to 0",
        ),
        ({"rest": phase(opens=None)}, "phases[1].opens: this key is missing"),
        ({"rest": phase(opens="2027-01-10 00:00")}, "has no zone"),
        ({"rest": phase(opens=2, closes=1)}, "closes no later than it opens"),
        ({"rest": phase(split="tset")}, "no split 'tset'. Did you mean 'test'"),
        ({"rest": phase() + phase("late", 0, 2)}, "final and late overlap on the split test"),
        ({"rest": phase(closes=None) + phase("late", 5, 6)}, "overlap"),
        ({"rest": phase() + phase(opens=2, closes=3)}, "2 phases are named 'final'"),
        ({"rest": phase("a/b")}, "'a/b' cannot be a name"),
        ({"rest": baseline()}, "baseline 'svm': it has neither predictions nor a reported score"),
        ({"rest": baseline(reported="{ test = { acuracy = 0.8 } }")}, "Did you mean 'accuracy'"),
        ({"rest": baseline(reported="{ test = { accuracy = nan } }")}, "finite"),
        ({"rest": baseline(reported="{ dev = { accuracy = 0.8 } }")}, "no split 'dev'"),
        ({"rest": baseline(reported=REPORTED, predictions='{ test = "gold.csv" }')}, "Keep one"),
        ({"rest": baseline(reported=REPORTED) * 2}, "2 baselines are named 'svm'"),
        ({"rest": baseline(predictions='{ test = "glod.csv" }')}, "Did you mean 'gold.csv'"),
        ({"rest": '[[downloads]]\nfile = "gold.csv"\nphase = "x"'}, "no phase 'x'"),
        ({"rest": '[overall]\ndatasets = ["pets"]'}, "needs at least 2"),
        ({"rest": '[overall]\ndatasets = ["pets", "pest"]'}, "no dataset 'pest'"),
        ({"dataset": 'task = "regresion"'}, "Did you mean 'regression'"),
        ({"dataset": "alpha = 5"}, "alpha is 5"),
        ({"top": "title ="}, "is not TOML"),
    ],
)
def test_a_faulty_file_is_refused_with_place_and_remedy(keys, words):
    with pytest.raises(InputError, match=re.escape(words)) as refusal:
        plan(**keys)
    assert str(refusal.value).startswith("benchmark.toml")


@pytest.mark.parametrize(
    "path", ["../gold.csv", "/etc/hostname", "C:/gold.csv", "a/../../gold.csv", "..\\gold.csv"]
)
def test_an_upload_names_nothing_outside_itself(path):
    with pytest.raises(InputError, match="outside the zip"):
        Archive({"gold.csv": GOLD}).read(path)


def test_paths_are_relative_to_the_benchmark_file():
    source = Archive({"data/gold.csv": GOLD}, folder="task")
    assert source.read("../data/./gold.csv") == File("gold.csv", GOLD)


def test_an_upload_names_no_code(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    text = 'name = "x"\n[datasets.d]\nmetrics = ["planted:metric"]\nsplits.test.gold = "gold.csv"'
    with pytest.raises(InputError, match="names code"):
        plan_of(text)


def test_a_split_overrides_its_datasets_reading_options():
    loaded = plan(
        dataset='group_column = "doc"\nskip_lines = 2\nlabels = [0, 1]', split='group_column = ""'
    )
    options = loaded.datasets[0].splits[0].options
    assert (options.group_column, options.skip_lines, options.labels) == (None, 2, ("0", "1"))


def test_prose_is_a_file_or_the_text_itself():
    text = 'name = "x"\ndescription = "about.md"\nterms = "Be kind."\n'
    text += 'datasets.d.splits.test.gold = "g"'
    source = Archive({"about.md": "\ufeff# Héllo".encode(), "g": GOLD})
    frame = load_plan(File("b.toml", b"\xef\xbb\xbf" + text.encode()), source).frame
    assert (frame.description, frame.terms, frame.sign_up) == ("# Héllo", "Be kind.", "open")
    assert plan(top='visibility = "members"').frame.sign_up == "invitation"


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2027-01-31 23:59 AoE", "2027-02-01 11:59"),
        ("2027-01-31 23:59 UTC", "2027-01-31 23:59"),
        ("2027-01-31T23:59:00Z", "2027-01-31 23:59"),
        ("2027-01-31 23:59 +05:30", "2027-01-31 18:29"),
        ("2027-01-31 23:59 UTC-5", "2027-02-01 04:59"),
        ("2027-01-31 12:00 Europe/Berlin", "2027-01-31 11:00"),
        ("2027-07-31 12:00 Europe/Berlin", "2027-07-31 10:00"),
    ],
)
def test_zoned_times(text, utc):
    assert parse_time(text) == datetime.fromisoformat(utc).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-31",
        "2027-02-30 10:00 UTC",
        "2027-01-31 10:00 Mars/Base",
        "2027-01-31 10:00 ../../etc",
        "2027-01-31 10:00 Europe",
        "9999-12-31 23:59 AoE",
        "2027-03-28 02:30 Europe/Berlin",  # Skipped by the clocks.
        "2027-10-31 02:30 Europe/Berlin",  # Comes twice.
    ],
)
def test_unclear_times_are_refused(text):
    with pytest.raises(InputError):
        parse_time(text)


def test_a_day_follows_the_zones_clocks():
    start, end = day_around(parse_time("2027-03-28 12:00 UTC"), "Europe/Berlin")
    assert (start, end - start) == (parse_time("2027-03-27 23:00 UTC"), timedelta(hours=23))


def test_tomls_own_times_serve_too():
    rest = '[[phases]]\nname = "p"\nsplit = "test"\nopens = 2027-01-10T00:00:00-12:00'
    assert plan(rest).frame.phases[0].opens_at == parse_time("2027-01-10 00:00 AoE")


def test_every_key_is_documented():
    page = "".join(
        (ROOT / "docs" / name).read_text(encoding="utf-8")
        for name in ("benchmark-file.md", "options.md")
    )
    tables = [value for name, value in vars(schema).items() if re.fullmatch(r"[A-Z]\w+Table", name)]
    keys = {key for table in tables for key in table.model_fields}
    assert {key for key in keys if not re.search(rf"`[\[.\w]*\b{key}\b", page)} == set()
