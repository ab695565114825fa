"""`submit` stores Python values as JSON. That reads just as the values do in `compare`."""

import numpy as np
import pandas as pd
import pytest

from leaderboard.errors import InputError
from leaderboard.formats.sources import as_source, to_file
from tests.tasks.texts import Split

INDEX = [7, 3, 9, 4]
# Gold values, and several systems' values.
VALUES = {
    "classification": (
        [0, 1, 2, 1],
        *([1.0, 1.0, 2.0, 0.0], [[1], [0], [2], [2]], ["1", "0", "2", "2"], [1, None, 0, 0]),
        [float("nan"), 1, 0, 0],
    ),
    "multilabel": (
        [[0], [1, 2], [], [2]],
        *([{0}, {1}, set(), {0, 2}], [(0,), (), (1, 2), (2,)], np.eye(3)[[0, 1, 2, 1]]),
        *(np.eye(3, dtype=bool)[[0, 1, 2, 1]], np.full((4, 3), 0.75), [[], [], [], []]),
    ),
    "scoring": (
        [0, 1, 1, 0],
        *([0.25, 1, 0.5, 0], [True, False, True, True], [[0.25, 0.75]] * 4, [[0.5]] * 4),
        [{"probability": [0.25, 0.75], "prediction": 1}] * 4,
    ),
    "regression": (
        [940, 1.5, 14, 310],
        *([950, 1.007, 12.125, 300], np.float32([0.1, 2, 3, 4]), [[950], [1.007], [1], [2]]),
        *([float("inf"), 1, 2, 3], [1e-7, 1e22, -0.0, 10**20]),
    ),
    "graded": (list("abcd"), [950, 1.007, 12.125, 300], [True, False, 0.5, 1]),
    "generation": (list("abcd"), ["[1]", "", "x\ry", "é"], [42, 1.0, 2.5, 7], [["a"]] * 4),
    "tagging": ([["N"], ["V"], ["N"], ["V"]], [("V",), np.array(["N"]), ["N"], ["V"]]),
}
CONTAINERS = {
    "list": list,
    "array": np.array,
    "dict": lambda values: dict(zip(INDEX, values, strict=True)),
    "pairs": lambda values: list(zip(INDEX, values, strict=True)),
    "sampled series": lambda values: pd.Series(list(values), INDEX),
    "sampled frame": lambda values: pd.DataFrame({"prediction": list(values)}, INDEX),
    "frame": lambda values: pd.DataFrame({"id": INDEX, "prediction": list(values)}),
    "columns": lambda values: {"id": INDEX, "prediction": list(values)},
}


def outcome(split, source):
    try:
        return split.read(source).values.tolist()
    except InputError:
        return "refused"


@pytest.mark.parametrize("task", VALUES)
@pytest.mark.parametrize("container", CONTAINERS)
def test_stored_values_read_as_given(task, container):
    gold, *systems = VALUES[task]
    splits = [Split(task, CONTAINERS[form](gold)) for form in ("list", "dict", "sampled series")]
    accepted = 0
    for values in systems:
        if container == "array" and len(set(map(np.shape, values))) > 1:
            continue
        given = as_source(CONTAINERS[container](values), "system")
        for split in splits:
            assert outcome(split, to_file(given)) == outcome(split, given), values
            accepted += outcome(split, given) != "refused"
    assert accepted or container == "pairs"
