"""What was released stays. Additions are free, unless they make an old call incomplete."""

import logging

import pytest
from click.testing import CliRunner

import leaderboard
from leaderboard.cli import main
from tests import surface


def breaks(released, current):
    """A word that starts with ! is something that the caller must give."""
    for subject, words in released.items():
        if subject not in current:
            yield f"{subject}: gone"
            continue
        for word in sorted(words ^ current[subject]):
            if word in words and not word.startswith("!"):
                yield f"{subject}: {word} is gone"
            elif word not in words and word.startswith("!") and not _is_inside_new(word, words):
                yield f"{subject}: {word[1:]} has become required"


def _is_inside_new(word, words):
    parent = word[1:].rpartition(".")[0]
    return parent and parent not in words


@pytest.fixture
def app(settings, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    app = surface.wsgi_app()
    yield app
    app.extensions["database"].close()


def test_nothing_released_has_gone(app):
    released, current = surface.released(), surface.describe(app)
    # Asked of the router, since one rule may come to serve several addresses.
    for subject in [each for each in released if each.startswith("address ")]:
        current[subject] = set(app.url_map.bind("").allowed_methods(subject.split()[1]))
    found = list(breaks(released, current))
    assert not found, "\n".join(found)


def test_removals_and_new_requirements_are_breaks_and_additions_are_not():
    released = {"a": {"x", "y", "!y"}, "b": set()}
    assert list(breaks(released, {"a": {"x", "y", "z"}, "b": {"w"}, "c": {"!v"}})) == []
    assert list(breaks(released, {"a": {"y", "!y", "z", "!z"}})) == [
        "a: z has become required",
        "a: x is gone",
        "b: gone",
    ]


def test_compare_takes_every_released_keyword():
    gold, other = ["a", "b", "a", "b"], ["a", "a", "b", "b"]
    unset = dict.fromkeys(
        [
            "train",
            "inputs",
            "groups",
            "id_column",
            "gold_column",
            "prediction_column",
            "group_column",
            "fold_column",
            "slice_column",
            "threshold",
        ]
    )
    design = {"task": "classification", "alpha": 0.1, "one_sided": True, "resamples": 999}
    reading = {"by_line": True, "skip_lines": 0, "labels": ["a", "b"], "positive": "a"}
    shared = unset | design | reading | {"interval": "bootstrap", "unknown_labels": "wrong"}
    shared |= {"sota": {"S": other}, "upper_bound": {"U": gold}, "reported": {"R": 0.6}}
    plural = {"metrics": ["f1"], "baselines": {"B": other}, "targets": {"T": 0.7}, "references": []}
    singular = {name.removesuffix("s"): value for name, value in plural.items()}
    first, second = (
        leaderboard.compare(gold, {"mine": gold}, **shared, **names).to_dict()
        for names in (plural, singular)
    )
    assert first == second
    assert {"mine", *"SURBT"} <= {row["name"] for row in first["rows"]}


def test_a_site_takes_every_released_keyword(settings):
    essays = surface.ROOT / "seed" / "essays"
    assert CliRunner().invoke(main, ["add", str(essays / "benchmark.toml")]).exit_code == 0
    kept = {"system": "mine", "split": "test", "seed": 1, "params": {"size": 2}, "tags": ["t"]}
    kept |= {"note": "n", "link": "https://example.org", "commit": "abc1234", "curve": "size"}
    kept |= {"run_seconds": 1.5, "memory_mb": 2.5}
    others = dict.fromkeys(["phase", "kind", "fold", "repeat", "team"])
    others |= {
        "reason": "",
        "check": False,
        "id_column": 1,
        "prediction_column": 2,
        "skip_lines": 0,
    }
    with leaderboard.connect() as site:
        submission = site.submit("essays", essays / "runs" / "grader-1.csv", **kept, **others)
    assert submission.status == "scored"
    assert {name: submission.to_dict()[name] for name in kept} == kept
