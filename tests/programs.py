"""Scoring programs and their data, small enough to run 41 times a file."""

from leaderboard.formats.folders import zip_files

# Awk starts in a millisecond, and hard-codes the paths as many programs do.
ACCURACY = {
    "metadata.yaml": "command: awk -F, -f $program/score.awk\n",
    "score.awk": """BEGIN {
  while ((getline < "/app/input/ref/gold.csv") > 0) if ($1 != "id") { gold[$1] = $2; n++ }
  while ((getline < "/app/input/res/answer.csv") > 0) if ($1 != "id") {
    if (!($1 in gold) || $2 == "crash") { print "expected " gold[1]; exit 3 }
    right += gold[$1] == $2
  }
  print "the first is " gold[1]
  scores = "/app/output/scores.txt"
  printf "accuracy: %.12f\\nerror rate: %.12f\\n", right / n, 1 - right / n > scores
}
""",
}
LABELS = ["heron", "otter", "wren"] * 20
GOLD = "id,label\n" + "".join(f"{at},{label}\n" for at, label in enumerate(LABELS, 1))


def answers(wrong):
    """With so many errors, and in the opposite order to the gold."""
    rows = [f"{at},{label if at > wrong else 'no'}\n" for at, label in enumerate(LABELS, 1)]
    return "id,label\n" + "".join(reversed(rows))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def entry(text, name="answer.csv"):
    return zip_files("entry.zip", {name: text.encode()})


def python_program(source):
    return {"metadata": "command: python3 score.py $input $output", "score.py": source}
