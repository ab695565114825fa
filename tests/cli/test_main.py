import subprocess
import sys

from click.testing import CliRunner

from leaderboard.cli import main


def test_the_list_of_commands_loads_no_heavy_library():
    code = (
        "import sys; from leaderboard.cli import main; "
        "main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "leaderboard.cli.submit" in printed.split()
    assert not {"flask", "numpy", "pydantic", "sqlalchemy"} & set(printed.split())


def test_compare_loads_nothing_that_only_analyses_and_servers_need():
    # Older SciPy loads linalg with special, which every interval needs.
    code = (
        "import sys, scipy.special; before = set(sys.modules); "
        "import leaderboard.client.compare; print(*sys.modules.keys() - before)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    heavy = {b"leaderboard.stats", b"scipy.linalg", b"scipy.stats", b"pyarrow", b"sqlalchemy"}
    assert not heavy & set(loaded.split())


def test_a_pipe_that_lacks_a_names_letters_still_gets_the_password(settings):
    result = CliRunner(charset="cp1252").invoke(main, ["user", "add", "Łukasz"])
    assert result.exit_code == 0
    assert r"\u0141ukasz" in result.stdout
    assert "Password: " in result.stdout
