import ast
from collections import Counter

from tests.outside import ROOT


def test_a_class_name_has_one_meaning():
    trees = (ast.parse(path.read_bytes()) for path in (ROOT / "leaderboard").rglob("*.py"))
    names = Counter(
        node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert names["Table"] == 1
    assert [name for name, count in names.items() if count > 1] == []
