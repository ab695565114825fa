"""Public files, read with only the flags that each set needs, against their own scorers."""

import json

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from tests.outside import real_set

pytestmark = pytest.mark.slow


def compare(name, metrics=None, *more):
    """Each system's expectations, with its scores."""
    folder, expected = real_set(name, "real-metrics")
    systems = expected["systems"]
    arguments = [folder / expected["gold"], "--task", expected["task"], *expected["options"]]
    arguments += [f"{system}={folder / given['file']}" for system, given in systems.items()]
    arguments += [f"--metric={key}" for key in metrics or next(iter(systems.values()))["scores"]]
    arguments += ["--resamples", "99", "--format", "json", *more]
    result = CliRunner().invoke(main, ["compare", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    rows = {row["name"]: row for row in json.loads(result.stdout)["rows"]}
    return [(given, rows[system]) for system, given in systems.items()]


@pytest.mark.parametrize(
    "name", ["probabilities-cifar10", "rouge-compare-mt", "squad-xquad-en", "wer-wmt22-de-en"]
)
def test_scores_equal_the_reference_scorers(name):
    for given, row in compare(name):
        for key, value in given["scores"].items():
            score = row["scores"][key]
            assert score["low"] < score["value"] == pytest.approx(value, abs=1e-12)
            if error := given.get("standard_error", {}).get(key):
                assert score["high"] - score["low"] == pytest.approx(2 * 1.96 * error, rel=0.01)


def test_pan_2020s_official_mean_from_plug_ins():
    parts = "|".join(f"tests.tasks.pan_metrics:{name}" for name in ("c_at_1", "f1", "f_05_u"))
    key = f"average(of=roc_auc|{parts})"
    for rank, (given, row) in enumerate(compare("pan20-overall", [key]), start=1):
        score = row["scores"][key]
        assert score["value"] == pytest.approx(given["reference"]["overall"], abs=1e-12)
        assert score["low"] < score["value"] < score["high"] < score["low"] + 0.02
        assert row["rank_range"] == [rank, rank]
