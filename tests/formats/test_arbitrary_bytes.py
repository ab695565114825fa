"""Whatever the bytes, every task gives a result or a refusal."""

import gzip
import json
import os
import random
from contextlib import suppress

import pytest

import leaderboard
from leaderboard.errors import InputError
from leaderboard.formats.sources import File
from leaderboard.tasks.registry import TASKS
from tests.tasks.tables import workbook, zipped

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
COLUMNS = "Ilka\tB-PER\nleft\tO\n\nTarn\tB-ORG\n"
# A gold file for each task, and predictions where they have another form.
SOUND = {
    "classification": ["id,label\na1,cat\na2,dog\na3,cat\n"],
    "multilabel": ["id,joy,fear\na1,1,0\na2,1,1\na3,0,0\n", '{"a1": ["joy"], "a2": [], "a3": []}'],
    "scoring": ["id\tlabel\na1\t0\na2\t1\na3\t1\n", "id,label,p\na1,0,.2\na2,1,.7\na3,0,.4\n"],
    "probabilities": ["id,a,b,c\na1,.5,.5,0\na2,0,1,0\na3,.2,.3,.5\n"],
    "records": ['{"id": "a1", "x": [1, {"y": 2.5}]}\n{"id": "a2", "x": null}\n'],
    "regression": ["1.5\n-2\n4e1\n"],
    "graded": ["a1\na2\n", '{"id": "a1", "score": 1}\n{"id": "a2", "score": 0.5}\n'],
    "tagging": [COLUMNS],
    "spans": [COLUMNS],
    "parsing": ["1\tIlka\t_\t_\t_\t_\t2\tnsubj\t_\t_\n2\tleft\t_\t_\t_\t_\t0\troot\t_\t_\n\n"],
    "ranking": ["q1 0 d1 1\nq2 0 d2 1\n", "q1 Q0 d1 1 2.0 run\nq2 Q0 d1 1 1.0 run\n"],
    "generation": ["the ferry leaves\nwe bought bread\n"],
}
PIECES = [
    *(bytes([byte]) for byte in b"\n\n\r\t ,;|\"'#[]{}:-.01\\\0\xff\xe9"),
    *(b"id", b"label", b"a1", b"null", b"NaN", b"1e999", b"sep=", b"\xef\xbb\xbf", b"```", b"# "),
    *("²٣\u2028\xa0".encode(), b'"\\ud800"', b"9" * 5000, b"Usage", b"Total", b"---", b"\n\n"),
]
WORDS = ["id", "label", "data", "columns", "index", "a1", "a2", "", "text", "0", "cat", "joy"]


def any_json(generator, depth=0):
    kind, size = generator.random() + depth / 6, generator.randrange(4)
    if kind < 0.4:
        return {generator.choice(WORDS): any_json(generator, depth + 1) for _ in range(size)}
    if kind < 0.8:
        return [any_json(generator, depth + 1) for _ in range(size)]
    return generator.choice([*WORDS, None, True, 0, 1, 0.5, -1e308])


def damaged(data, generator):
    kind = generator.randrange(10)
    if kind == 0:
        return generator.randbytes(generator.randrange(40))
    if kind == 1:
        return b"".join(generator.choices(PIECES, k=generator.randrange(12)))
    if kind in (2, 3):
        documents = (json.dumps(any_json(generator)) for _ in range(generator.choice([1, 1, 3])))
        return "\n".join(documents).encode()
    if kind == 4:
        wrappers = [gzip.compress, lambda data: zipped({"p": data}), lambda _: WORKBOOK]
        data = generator.choice(wrappers)(data)
    for _ in range(generator.randint(1, 3)):
        at, piece = generator.randrange(len(data) + 1), generator.choice([b"", *PIECES])
        data = data[:at] + piece + data[at + generator.choice([0, 1, len(piece), 6]) :]
    return data


WORKBOOK = workbook(sheet=[("id", "label"), ("a1", 1), ("a2", 0), ("a3", 1)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", TASKS)
def test_arbitrary_bytes_give_a_result_or_a_refusal(task):
    def compare(gold, predictions):
        systems = {"s": File("pred", predictions)}
        board = leaderboard.compare(File("gold", gold), systems, task=task, resamples=999)
        json.dumps(board.to_dict(), allow_nan=False, ensure_ascii=False).encode()

    gold, predictions = SOUND[task][0].encode(), SOUND[task][-1].encode()
    compare(gold, predictions)
    generator = random.Random(task)
    for _ in range(ROUNDS):
        bad_gold, bad_predictions = damaged(gold, generator), damaged(predictions, generator)
        for files in ((gold, bad_predictions), (bad_gold, bad_gold)):
            with suppress(InputError):
                compare(*files)
