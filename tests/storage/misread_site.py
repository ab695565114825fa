"""Wrote tests/data/misread-0001.db.gz, when run by version 0.1.0 in an empty folder.

That version admitted every one of these files, and stored no readings.
"""

import gzip
import subprocess
import sys
from pathlib import Path

ITEMS = range(40)


def table(header, *columns):
    rows = (",".join([f"i{item}", *(str(of(item)) for of in columns)]) for item in ITEMS)
    return "\n".join([header, *rows, ""])


def truth(item):
    return item % 7 + 0.5


def off_by(error):
    return lambda item: truth(item) + error * (item % 3)


FILES = {
    "gold.csv": table("id,score", truth),
    "clean.csv": table("id,prediction", off_by(0.5)),
    # These were chosen for one word of their names.
    "refused.csv": table("id,pred_std,bert", off_by(0.25), off_by(2.5)),
    "misread.csv": table("id,pred_std,score", off_by(0.75), off_by(1.5)),
    "unclear.csv": table("id,ref_len,difficulty", truth, off_by(1.25)),
}
COMMANDS = (
    "add old --gold gold.csv --task regression --metric mae",
    "submit old clean.csv refused.csv misread.csv",
    "add unclear --gold unclear.csv --task regression --metric mae",
    "submit unclear clean.csv",
    "backup site.db",
)

if __name__ == "__main__":
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    for command in COMMANDS:
        subprocess.run([sys.executable, "-m", "leaderboard", *command.split()], check=True)
    Path("misread-0001.db.gz").write_bytes(gzip.compress(Path("site.db").read_bytes()))
