import hashlib

import numpy as np
import pytest

from leaderboard.evaluation.gold import digest
from leaderboard.reading.values import objects
from leaderboard.tasks.sequences.passages import Passage, Span

SHARED = (1, 2)


@pytest.mark.parametrize(
    ("value", "spelt"),
    [
        (objects([SHARED, (), SHARED]), rb"((1,2,)()(1,2,))"),
        (objects([(1,), (True,), (1.0,), (np.int8(1),)]), rb"((1,)(True,)(1.0,)(1,))"),
        (["é, a", None, ["it's"], {"a": 1}], rb"""('\xe9, a',None,("it's",){'a': 1},)"""),
        (
            objects([Passage("a b", ("a", "b"), (Span(0, 1, 2),), "IOB2")]),
            rb"(('a b',('a','b',)((0,1,2,True,))'IOB2',))",
        ),
        ([("a", "", 'b"'), ("a", "b'"), ("a", 1)], b"""(('a','','b"',)('a',"b'",)('a',1,))"""),
        ([np.array([200, 1]), 3], b"((2,)\xc8\x013,)"),
    ],
)
def test_what_is_hashed_never_changes(value, spelt):
    assert digest(value) == hashlib.sha256(b"(" + spelt + b")").hexdigest()
