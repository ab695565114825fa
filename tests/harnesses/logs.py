"""Small simulated logs, laid out as each harness writes them."""

import hashlib
import io
import json
import zipfile
import zlib
from pathlib import Path

from leaderboard.formats.harnesses.inspect import zstd

DATE = "2025-01-02T03-04-05.678901"


def write(path, content):
    """A list is written as JSON Lines where the name says so."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, bytes):
        values = content if path.suffix == ".jsonl" else [content]
        content = "".join(json.dumps(each) + "\n" for each in values).encode()
    path.write_bytes(content)
    return path


def lm_eval_records(task, grades, filter="none", metric="acc"):
    records = []
    for number, grade in enumerate(grades):
        doc = {"question": f"{task} {number}?", "level": "hard" if number % 2 else "easy"}
        records.append(
            {"doc_id": number, "doc": doc, "target": "4", "resps": [["4"]], "filtered_resps": ["4"]}
            | {"filter": filter, "metrics": [metric, "length"]}
            | {"doc_hash": hashlib.sha256(json.dumps(doc, indent=2).encode()).hexdigest()}
            | {metric: grade, "length": 10 + number}
        )
    return records


def lm_eval_folder(folder, model, **subtasks):
    inner = Path(folder) / model.replace("/", "__")
    sizes = {task: {"effective": len(grades)} for task, grades in subtasks.items()}
    write(inner / f"results_{DATE}.json", {"model_name": model, "n-samples": sizes})
    for task, grades in subtasks.items():
        write(inner / f"samples_{task}_{DATE}.jsonl", lm_eval_records(task, grades))
    return Path(folder)


def inspect_log(values, task="quiz", model="org/small", **header):
    """`values` has each item's score in each epoch. None stands for an error."""
    samples = [
        {"id": id_, "epoch": epoch, "input": f"{task} {id_}?", "target": "4"}
        | {"model_usage": {model: {"input_tokens": 5, "output_tokens": id_}}}
        | (
            {"error": {"message": "x"}}
            if value is None
            else {"scores": {"match": {"value": value}}}
        )
        for id_, epochs in enumerate(values, start=1)
        for epoch, value in enumerate(epochs, start=1)
    ]
    dataset = {"sample_ids": list(range(1, len(values) + 1))}
    run = {"task": f"evals/{task}", "model": model, "dataset": dataset}
    return {"version": 2, "status": "success", "eval": run, "samples": samples} | header


def inspect_archive(log, is_finished=True, zstandard=False):
    header = {key: value for key, value in log.items() if key != "samples"}
    members = {"_journal/start.json": {"version": log["version"], "eval": log["eval"]}}
    members |= {f"samples/{s['id']}_epoch_{s['epoch']}.json": s for s in log["samples"]}
    members |= {"summaries.json": log["samples"], "header.json": header} if is_finished else {}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, value in members.items():
            data = json.dumps(value).encode()
            archive.writestr(name, zstd.compress(data) if zstandard else data)
            if zstandard:  # The directory is written last, from these.
                member = archive.getinfo(name)
                member.compress_type, member.file_size = 93, len(data)
                member.CRC = zlib.crc32(data)
    return packed.getvalue()


def helm_records(grades, split="test", trial=0, start=0, **more):
    return [
        {"instance_id": f"id{number}", "train_trial_index": trial, **more}
        | {"stats": [{"name": {"name": name, "split": split}, "count": 1, "mean": mean}]}
        for number, grade in enumerate(grades, start)
        for name, mean in (("num_output_tokens", 7), ("exact_match", grade))
    ]


def mt_bench_records(model, scores, asked="Why"):
    return [
        {"question_id": 81 + at // 2, "model": model, "judge": ["gpt-4", "single-v1"]}
        | {"user_prompt": f"[Question]\n{asked} {at // 2}?\n\n{model} says so."}
        | {"score": score, "turn": at % 2 + 1}
        for at, score in enumerate(scores)
    ]


def swe_bench_report(**more):
    ids = [f"org__repo-{number}" for number in range(10)]
    report = {"total_instances": 10, "submitted_ids": ids[:8], "completed_ids": ids[:6]}
    report |= {"resolved_ids": ids[:3], "unresolved_ids": ids[3:6], "error_ids": ids[6:8]}
    return report | {"incomplete_ids": ids[8:], "schema_version": 2} | more
