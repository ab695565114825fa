"""Each harness's log gives the score that the harness itself reports, or a refusal with a cause."""

import codecs
import gzip
import json

import pytest

import leaderboard
from benchmarks.real_data import REAL
from tests.harnesses import logs
from tests.harnesses.logs import write
from tests.tasks.tables import refusal, zipped

REAL_LOGS = sorted((REAL.parent / "real-logs").glob("*/expected.json"))


def board(path, *metrics, **options):
    return leaderboard.compare(
        None, {path: path}, task="graded", metrics=metrics, **options
    ).to_dict()


def score(path, metric="mean", **options):
    return board(path, metric, **options)["rows"][0]["scores"][metric]["value"]


def notices(path, **options):
    return " ".join(board(path, **options)["notices"])


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", REAL_LOGS, ids=lambda path: path.parent.name)
def test_real_logs_give_their_harness_scores(path, run_compare):
    expected = json.loads(path.read_text(encoding="utf-8"))
    (system,) = expected["systems"].values()
    log, metrics = path.parent / system["file"], [f"--metric={key}" for key in system["scores"]]
    for files in (["--logs", log], ["--logs", path.parent], [log, log, "--task", "graded"]):
        found = run_compare(*files, *metrics, *expected["options"])
        assert found["items"] == expected["items"]
        values = {key: each["value"] for key, each in found["rows"][0]["scores"].items()}
        assert values == pytest.approx(system["scores"], abs=1e-12)


@pytest.mark.parametrize("is_named", [True, False])
def test_lm_eval_filters_are_never_averaged(is_named):
    records = logs.lm_eval_records("gsm", [1, 0, 0, 0], "strict")
    records += logs.lm_eval_records("gsm", [1, 1, 1, 0], "loose")
    if not is_named:
        records = [{k: v for k, v in r.items() if k not in ("filter", "metrics")} for r in records]
    path, (first, second) = write("s.jsonl", records), ("strict", "loose") if is_named else "12"
    assert f"--where 'filter={first}'" in refusal(score, path)
    assert score(path, where=f"filter={first}") == 0.25
    assert score(path, where=f"filter={second}") == 0.75


def test_lm_eval_pairs_and_log_likelihoods_are_no_grades():
    records = logs.lm_eval_records("a", [1, 0])
    more = {"metrics": ["perplexity", "bleu", "acc"], "perplexity": -3.5, "bleu": ["x", "y"]}
    path = write("s.jsonl", [record | more for record in records])
    assert score(path) == 0.5
    assert "left out 'perplexity', 'bleu'" in notices(path)


def test_lm_eval_logs_from_before_doc_hash_are_checked_too():
    def early(task):
        dropped = ("doc_hash", "filter", "metrics")
        records = logs.lm_eval_records(task, [1, 0])
        records = [{k: v for k, v in each.items() if k not in dropped} for each in records]
        return write(f"{task}.jsonl", json.dumps(records, indent=2).encode())

    gold = write("new.jsonl", logs.lm_eval_records("a", [1, 1]))
    assert leaderboard.compare(gold, {"s": early("a")}, task="graded")
    assert "questions differ" in refusal(
        leaderboard.compare, gold, {"s": early("b")}, task="graded"
    )


def test_fields_of_a_log_make_slices_and_groups():
    path = write("s.jsonl", logs.lm_eval_records("a", [1, 0, 1, 0, 1]))
    assert score(path, "mean(by=doc.level)", slice_column="doc.level") == 0.5
    assert score(path, where="doc.level=easy") == 1
    assert board(path, group_column="doc.level")["units"] == 2
    assert score(path, prediction_column="length", id_column="doc_id") == 12


@pytest.mark.parametrize(
    "save",
    [
        gzip.compress,
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.decode().encode("utf-16"),
        lambda data: b"\n" + data.replace(b"\n", b"\r\n\r\n"),
        lambda data: data.replace(b"HumanEval/0 is", rb"\ud83d"),
        lambda data: zipped({"a/r.jsonl": data, "__MACOSX/a/._r.jsonl": b"\0", "README": b"x"}),
    ],
)
def test_a_log_is_read_however_it_was_saved(save):
    records = [
        {"task_id": f"HumanEval/{n // 2}", "completion": "HumanEval/0 is", "result": ""}
        | {"passed": n < 3}
        for n in range(6)
    ]
    found = board(write("saved", save(write("r.jsonl", records).read_bytes())), "pass@2")
    assert (found["items"], found["rows"][0]["scores"]["pass@2"]["value"]) == (3, 2 / 3)


JUDGED = [
    {"instruction": f"Café {n}?", "generator_2": "ours", "preference": 1 + n / 4} for n in range(4)
]


@pytest.mark.parametrize("by_line", [True, False])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: f"```json\n{text}\n```\n".encode(),
        lambda text: f"// The second run\n{text}".encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("cp1252"),
    ],
)
def test_a_log_that_was_pasted_does_not_pass_for_a_table(save, by_line):
    parts = [json.dumps(each, ensure_ascii=False) for each in JUDGED]
    text = "\n".join(parts) if by_line else "[" + ",\n".join(parts) + "]"
    assert score(write("annotations.json", save(text))) == 0.375  # As a table, 1.375.


def test_a_log_whose_first_record_is_damaged_does_not_either():
    log = write("annotations.json", [{"generator_2": "ours", "preference": 1}, *JUDGED])
    assert "a log of AlpacaEval, but is damaged" in refusal(score, log)


@pytest.mark.parametrize("name", ["", None])
def test_a_grade_without_a_name_is_refused(name):
    records = logs.helm_records([1, 0])
    records[0]["stats"].append({"name": {"name": name}, "mean": 1})
    assert "a grade has no name" in refusal(score, write("per_instance_stats.json", records))


def test_a_log_that_was_cut_short_says_so():
    folder = logs.lm_eval_folder("run", "org/m", a=[1, 0, 1, 1])
    path = next(folder.rglob("samples_*"))
    data = path.read_bytes()
    path.write_bytes(data[:-20])
    assert "line 4: not valid JSON, so the log is unfinished" in refusal(score, folder)
    path.write_bytes(data[: data.rindex(b"\n{") + 1])
    assert "unfinished: it has 3 of the run's 4 items" in notices(folder)


@pytest.mark.parametrize(
    "save",
    [
        lambda log: write("log.json", log),
        lambda log: write("log.eval", logs.inspect_archive(log)),
        lambda log: write("log.eval", logs.inspect_archive(log, zstandard=True)),
        lambda log: write("logs.zip", zipped({"log.eval": logs.inspect_archive(log)})),
    ],
)
def test_inspect_epochs_are_samples(save):
    found = board(save(logs.inspect_log(["CP", "IN", "CC"])), "mean", "mean(column=output_tokens)")
    (row,) = found["rows"]
    assert (found["items"], row["name"]) == (3, "org/small")
    assert [each["value"] for each in row["scores"].values()] == pytest.approx([1.75 / 3, 2])


def test_inspect_scores_may_be_words_numbers_or_dicts():
    assert score(write("a.json", logs.inspect_log([["yes"], [0.5], ["0.25"], [False]]))) == 0.4375
    path = write("b.json", logs.inspect_log([[{"a": 1, "b": "I"}], [{"a": 0, "b": "P"}]]))
    assert (score(path), score(path, "mean(column=match.b)")) == (0.5, 0.25)


def test_an_inspect_log_has_more_members_than_a_plain_archive_may():
    assert score(write("a.eval", logs.inspect_archive(logs.inspect_log(["C", "I"] * 600)))) == 0.5


def test_inspect_errors_and_unfinished_runs_are_named():
    path = write("a.json", logs.inspect_log(["C", [None], "C", "I"]))
    message = refusal(score, path)
    assert "id '2'" in message and "1 sample ended in an error" in message
    assert score(path, missing="wrong") == 0.5

    log = logs.inspect_log(["C", "C", ""])
    path = write("b.eval", logs.inspect_archive(log, is_finished=False))
    assert "unfinished: its status is 'started'" in refusal(score, path)
    assert "unfinished" in notices(path, missing="wrong")
    assert "unfinished" in refusal(score, write("c.eval", path.read_bytes()[:-40]))


def test_what_an_inspect_log_unpacks_to_is_limited(monkeypatch):
    log = logs.inspect_log(["C"])
    log["samples"][0]["input"] = "x" * 2**21
    monkeypatch.setenv("LEADERBOARD_MAX_FILE_MB", "1")
    path = write("a.eval", logs.inspect_archive(log, zstandard=True))
    assert "LEADERBOARD_MAX_FILE_MB" in refusal(score, path)
    monkeypatch.setenv("LEADERBOARD_MAX_LOG_SAMPLES", "2")
    assert "LEADERBOARD_MAX_LOG_SAMPLES" in refusal(score, path)


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (logs.inspect_log(["C"], version=3), "version '3' of Inspect"),
        (logs.swe_bench_report(schema_version=7), "version '7' of SWE-bench"),
        ({"hash": "h", "eval": {"a/0": [{"base_status": "skipped"}]}}, "EvalPlus"),
        (logs.inspect_log([], status="error"), "holds no samples; its status is 'error'"),
        ({"question_id": 1, "judge": ["j"], "turn": 1, "model_1": "a"}, "pairwise"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(log, words):
    assert words in refusal(score, write("log.json", log))


def test_helm_trials_are_samples_and_perturbations_are_left_out():
    records = logs.helm_records([1, 0]) + logs.helm_records([1, 1], trial=1)
    records += logs.helm_records([0, 0], perturbation={"name": "typos"})
    records += logs.helm_records([0], "valid", start=2)
    path = write("mmlu:subject=law,model=org_m/per_instance_stats.json", records)
    assert score(path, where="split=test") == 0.75
    assert "perturbed" in notices(path) and "--where split=" in notices(path)
    assert board(path.parent)["rows"][0]["name"] == "org_m"


def test_evalplus_counts_plus_only_where_both_test_sets_pass():
    statuses = [("pass", "pass"), ("fail", "pass"), ("pass", "timeout"), ("pass", "pass")]
    new = [{"base_status": base, "plus_status": plus} for base, plus in statuses]
    spelt = {"pass": "success", "fail": "failed", "timeout": "timed out"}
    old = {
        name: [[spelt[each[at]], []] for each in statuses]
        for at, name in enumerate(["base", "plus"])
    }
    for samples in (new, old):
        path = write("r.json", {"hash": "h", "eval": {"HumanEval/0": samples}})
        assert (score(path), score(path, "mean(column=plus)")) == (0.75, 0.5)


def test_swe_bench_counts_every_instance_of_the_run():
    report = logs.swe_bench_report()
    report["submitted_ids"].append("not__in-1")
    path = write("org__agent.run1.json", report)
    assert (score(path), board(path)["rows"][0]["name"]) == (0.3, "org/agent")
    assert "2 were never submitted, 2 ended in an error" in notices(path)


def test_alpaca_eval_gives_the_win_rate():
    def annotations(preferences):
        common = {"generator_1": "reference", "generator_2": "m", "annotator": "judge"}
        return [
            common | {"instruction": f"Do {n}.", "preference": p} for n, p in enumerate(preferences)
        ]

    assert score(write("a.json", annotations([2, 1, 1.75, 0]))) == 0.5625
    assert "'Do 1.'" in refusal(score, write("b.json", annotations([2, None])))


def test_mt_bench_pairs_by_question_and_turn():
    records = (
        logs.mt_bench_records("a", [8, 6, 4, 2]) + logs.mt_bench_records("b", [8, 6, 4, 2])[::-1]
    )
    path = write("j.jsonl", records)
    found = leaderboard.compare(None, {path: path}, baselines={"b": path}).to_dict()
    assert (found["items"], found["units"]) == (4, 2)
    assert (found["definitions"]["mean"]["minimum"], found["definitions"]["mean"]["maximum"]) == (
        1,
        10,
    )
    (comparison,) = next(row for row in found["rows"] if row["name"] == "a")["comparisons"]
    assert comparison["difference"] == {"value": 0, "low": 0, "high": 0}

    failed = write("k.jsonl", logs.mt_bench_records("a", [8, -1, 4, 3]))
    assert "question_id '81', turn '2'" in refusal(score, failed)
    assert (score(failed, missing="wrong"), score(failed, missing=5)) == (4, 5)


def helm_run(name, text):
    write(f"{name}/instances.json", [{"id": "id0", "input": {"text": text}}])
    return write(f"{name}/per_instance_stats.json", logs.helm_records([1])).parent


@pytest.mark.parametrize(
    "make",
    [
        lambda task: write(f"{task}.jsonl", logs.lm_eval_records(task, [1, 0])),
        lambda task: write(f"{task}.json", logs.inspect_log("CI", task)),
        lambda task: write(f"{task}.jsonl", logs.mt_bench_records("m", [3, 4], task)),
        lambda task: write(
            f"{task}.json", {"hash": task, "eval": {"0": [{"base_status": "pass"}]}}
        ),
        lambda task: helm_run(task, task),
    ],
)
def test_logs_whose_questions_differ_are_refused(make):
    assert leaderboard.compare(None, {"x": make("a"), "y": make("a")})
    assert "questions differ" in refusal(
        leaderboard.compare, None, {"x": make("a"), "y": make("b")}
    )
