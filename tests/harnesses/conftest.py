import json

import pytest
from click.testing import CliRunner

from leaderboard.cli import main


@pytest.fixture
def run():
    def invoke(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke


@pytest.fixture
def run_compare(run):
    return lambda *arguments: json.loads(run("compare", *arguments, "--format", "json"))
