"""What tests need from outside the project. Absent, it skips them, except in CI."""

import json
import os
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def oracle(module):
    try:
        return import_module(module)
    except ImportError:
        return require(False, f"{module} is not installed: pip install '.[oracles]'")


def real_set(name, among="real"):
    """The folder of a public shared task's files, and its expected.json."""
    folder = ROOT.parent / "shared" / "data" / among / name
    require(folder.is_dir(), f"the real data set {name} is not in ../shared/data/{among}")
    return folder, json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def worked_example(name):
    """The inputs of a textbook example, and its results by name."""
    text = (ROOT / "tests" / "data" / "worked-examples.json").read_text(encoding="utf-8")
    example = json.loads(text)[name]
    return example["inputs"], example["results"]
