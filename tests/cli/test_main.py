import subprocess
import sys


def test_the_list_of_commands_loads_no_heavy_library():
    code = (
        "import sys; from leaderboard.cli import main; "
        "main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "leaderboard.cli.submit" in printed.split()
    assert not {"flask", "numpy", "pydantic", "sqlalchemy"} & set(printed.split())
