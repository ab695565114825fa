"""A Codabench bundle as a benchmark: it is put in a benchmark file's terms, and loaded as one."""

import json
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from markdownify import markdownify

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.formats.folders import (
    files_in,
    files_under,
    read_folder,
    without_wrapper,
    zip_files,
)
from leaderboard.formats.sources import File
from leaderboard.formats.text import read_text
from leaderboard.formats.yaml import load_yaml
from leaderboard.metrics.base import FunctionMetric
from leaderboard.reading.gold import GoldFiles
from leaderboard.reading.options import ReadingOptions
from leaderboard.services.benchmarks import schema
from leaderboard.services.benchmarks.bundle_schema import BundlePhase, BundleTask, Competition
from leaderboard.services.benchmarks.front import image_url
from leaderboard.services.benchmarks.load import (
    BUNDLE_FILE,
    TrustedArchive,
    load_table,
    open_archive,
)
from leaderboard.services.benchmarks.plans import Plan
from leaderboard.services.core.address import OVERALL, TRAINING_SPLIT
from leaderboard.services.core.names import check_name, slug
from leaderboard.tasks.program import COLUMNS_FILE, TASK, ScoreColumn, metric_name
from leaderboard.tasks.program.run import command_in

_COUNTS = {
    "Add": "selected",
    "Add_And_Delete": "selected",
    "Add_And_Delete_Multiple": "all",
    "Force_Last": "last",
    "Force_Latest_Multiple": "all",
    "Force_Best": "best",
}


def load_bundle(path: Path, name: str | None = None) -> tuple[Plan, list[str]]:
    """The plan, and notices of what it lacks. A zipped benchmark file does too.

    Only for the server's shell: it runs the program.
    """
    archive = read_folder(path.parent if path.name == BUNDLE_FILE else path)
    files = without_wrapper(files_in(archive))
    if BUNDLE_FILE not in files:
        if not any(each.lower().endswith(".toml") for each in files):
            raise InputError(f"{path} holds no {BUNDLE_FILE}. Give a bundle, or a benchmark file.")
        table, file_name, source = open_archive(archive.name, TrustedArchive(files))
        table.name = check_name(name or table.name)
        return load_table(table, file_name, source), []
    written = load_yaml(File(BUNDLE_FILE, files[BUNDLE_FILE]))
    if not isinstance(written, dict) or str(written.get("version")) not in ("2", "2.0"):
        raise InputError(
            f"{path} is no bundle of version 2. Codabench can convert an older one: upload it "
            "there, and download its dump."
        )
    bundle = _Bundle(files, schema.validate(Competition, written, BUNDLE_FILE))
    name = name or slug(archive.name.removesuffix(".zip")) or "bundle"
    table = schema.validate(schema.BenchmarkTable, bundle.benchmark(name), BUNDLE_FILE)
    return load_table(table, BUNDLE_FILE, bundle), list(dict.fromkeys(bundle.notices))


def _distinct(name: str, taken: Iterable[str]) -> str:
    known = set(taken)
    numbered = (f"{name}-{number}" for number in range(2, len(known) + 3))
    return next(each for each in (name, *numbered) if each not in known)


@dataclass
class _Bundle:
    """Also the source of the benchmark's files, which are those that it has handed over."""

    files: Mapping[str, bytes]
    competition: Competition
    notices: list[str] = field(default_factory=list)
    handed_over: list[File] = field(default_factory=list)
    trusted: ClassVar[bool] = True

    def read(self, path: str) -> File:
        # A page names its images by their paths in the bundle.
        return self.handed_over[int(path)] if path.isdecimal() else self._file(path)

    def benchmark(self, name: str) -> dict[str, Any]:
        competition = self.competition
        table: dict[str, Any] = {
            "name": name,
            "title": competition.title,
            "description": competition.description + "\n",
            "terms": self._prose(competition.terms) if competition.terms else "",
            "sign_up": "open" if competition.registration_auto_approve else "approval",
            "datasets": {},
            "phases": [],
            "downloads": [],
            "pages": [],
        }
        for page in competition.pages:
            title = _distinct(page.title, (each["title"] for each in table["pages"]))
            text = File(page.file, self._prose(page.file).encode())
            table["pages"].append({"title": title, "file": self._hand_over(text)})
        try:
            if competition.image:
                image_url(logo := self._file(competition.image))
                table["logo"] = self._hand_over(logo)
        except InputError as error:
            self._lacks(f"the logo. {error}")
        phases = sorted(competition.phases, key=lambda phase: phase.index)
        for phase in phases:
            self._add_phase(table, phase, phases)
        if unused := list(dict.fromkeys(competition.unused())):
            self._lacks(f"the settings {', '.join(unused)}")
        if len(competition.leaderboards) > 1:
            self._lacks("the leaderboards after the first, which Codabench does not show either")
        return table

    def _add_phase(
        self, table: dict[str, Any], phase: BundlePhase, phases: list[BundlePhase]
    ) -> None:
        taken = [TRAINING_SPLIT, *(each["name"] for each in table["phases"])]
        name = _distinct(slug(phase.name) or "phase", taken)
        # Phases with the same tasks share a split, so that a later one cannot unseal an earlier.
        same = [
            added
            for added, p in zip(table["phases"], phases, strict=False)
            if p.tasks == phase.tasks
        ]
        split, datasets = (same[0]["split"], same[0]["datasets"]) if same else (name, [])
        for position, index in enumerate([] if same else phase.tasks):
            task = self._task(index, phase)
            # Where all phases have equally many tasks, those in one position are one dataset.
            if table["phases"] and len({len(each.tasks) for each in phases}) == 1:
                dataset = table["phases"][0]["datasets"][position]
            else:
                is_only = all(len(each.tasks) == 1 for each in phases)
                wanted = table["name"] if is_only else slug(task.name) or "task"
                dataset = _distinct(wanted, [OVERALL, *table["datasets"]])
                table["datasets"][dataset] = {
                    "title": table["title"] if is_only else task.name,
                    "description": "" if is_only else task.description + "\n",
                    "metrics": list(self._columns()[1]),
                    "splits": {},
                    "baselines": [],
                }
            self._add_split(table["datasets"][dataset], split, task)
            datasets.append(dataset)
        board = self.competition.leaderboards[0]
        table["phases"].append(
            {
                "name": name,
                "split": split,
                "datasets": datasets,
                "opens": f"{phase.start:%Y-%m-%d %H:%M:%S} UTC",
                "closes": phase.end and f"{phase.end:%Y-%m-%d %H:%M:%S} UTC",
                "quota": {
                    "total": phase.max_submissions or None,
                    "daily": phase.max_submissions_per_day or None,
                },
                "feedback": "none" if phase.hide_output else "own" if board.hidden else "board",
                "counts": _COUNTS[board.submission_rule],
            }
        )
        self._add_downloads(table["downloads"], phase, name)

    def _task(self, index: int, phase: BundlePhase) -> BundleTask:
        task = next((each for each in self.competition.tasks if each.index == index), None)
        if task is None or task.scoring_program is None:
            raise InputError(
                f"{BUNDLE_FILE}: task {index} and its scoring program are not in the bundle. "
                "Download the competition's dump with its files, and not with keys."
            )
        # An ingestion program runs participants' code, but many such bundles take results too.
        takes_results = phase.accepts_only_result_submissions or any(
            "sample_result_submission" in name for name in self.files
        )
        if task.ingestion_only_during_scoring or (task.ingestion_program and not takes_results):
            raise InputError(
                f"This bundle needs participants' code: task {index} has an ingestion program. "
                "This site scores results, and runs no submitted code. If the scoring program can "
                "take results, give each phase `accepts_only_result_submissions: true`."
            )
        solutions = (s.path for s in self.competition.solutions if index in s.tasks and s.path)
        if not takes_results and any(command_in(self._contents(path)) for path in solutions):
            raise InputError(
                f"This bundle needs participants' code: the solution of task {index} has a command "
                "to run. This site scores results, and runs no submitted code."
            )
        if task.ingestion_program:
            self._lacks("the ingestion program, so entries must be results, never code")
        return task

    def _add_split(self, dataset: dict[str, Any], split: str, task: BundleTask) -> None:
        program = without_wrapper(self._contents(task.scoring_program or ""))
        columns = {COLUMNS_FILE: json.dumps(self._columns()[0]).encode()}
        scorer = zip_files("scoring_program.zip", {**program, **columns})
        gold = self._file(task.reference_data) if task.reference_data else zip_files("none.zip", {})
        dataset["splits"][split] = {
            "gold": self._hand_over(gold),
            "scorer": self._hand_over(scorer),
        }
        baselines = {each["name"]: each for each in dataset["baselines"]}
        taken = list[str]()
        for solution in (s for s in self.competition.solutions if task.index in s.tasks):
            taken.append(name := _distinct(solution.name or "Solution", taken))
            try:
                entry = self._file(solution.path or "(no path)")
                _try_entry(GoldFiles(gold, scorer=scorer), entry, dataset["metrics"])
            except InputError as error:
                said = "".join(getattr(error, "__notes__", ())).strip().splitlines()[-1:]
                self._lacks(f"{name} as a baseline of {split}. {said[0] if said else error}")
                continue
            baseline = baselines.setdefault(name, {"name": name, "predictions": {}})
            baseline["predictions"][split] = self._hand_over(entry)
        dataset["baselines"] = list(baselines.values())

    def _columns(self) -> tuple[dict[str, ScoreColumn], list[str]]:
        """All by their metrics' names, and the names of those shown, the main one first."""
        board = self.competition.leaderboards[0]
        names = {column.index: metric_name(column.key) for column in board.columns}
        plain = {column.index for column in board.columns if not column.computation}
        described, shown = dict[str, ScoreColumn](), list[str]()
        for column in sorted(
            board.columns, key=lambda c: (c.index != board.primary_index, c.index)
        ):
            name = metric_name(column.key)
            described[name] = ScoreColumn(
                title=column.title or column.key, higher_is_better=column.sorting == "desc"
            )
            if column.computation:
                if not column.computation_indexes or set(column.computation_indexes) - plain:
                    raise InputError(
                        f"{BUNDLE_FILE}: the column {column.key} must be computed from columns "
                        "that the program writes. Check its computation_indexes."
                    )
                described[name]["computation"] = column.computation
                described[name]["of"] = [names[index] for index in column.computation_indexes]
            if column.hidden and shown:
                self._lacks(f"the hidden column {column.key}, since every metric here is shown")
            else:
                shown.append(name)
        return described, shown

    def _add_downloads(self, downloads: list[Any], phase: BundlePhase, name: str) -> None:
        tasks = [task for task in self.competition.tasks if task.index in phase.tasks]
        offered = [("Public data", phase.public_data), ("Starting kit", phase.starting_kit)]
        if self.competition.make_input_data_available:
            offered += [(f"Input data, {task.name}", task.input_data) for task in tasks]
        elif any(task.input_data not in (None, phase.public_data) for task in tasks):
            self._lacks("the tasks' input data, which the bundle does not offer to participants")
        references = {
            data
            for task in self.competition.tasks
            for data in (
                self._contents(task.reference_data) if task.reference_data else {}
            ).values()
        }
        for title, path in ((title, path) for title, path in offered if path):
            file = self._file(path)
            suffix = posixpath.splitext(file.name)[1]
            renamed = File(f"{name}-{slug(title)}{suffix}", file.data)
            downloads.append({"file": self._hand_over(renamed), "title": title, "phase": name})
            self.notices += [
                f"The download {renamed.name} holds {member}, which equals a file of the reference "
                "data. If participants are not meant to have it, take it out of the bundle."
                for member, data in files_in(file).items()
                if data and data in references
            ]

    def _file(self, path: str) -> File:
        """A folder comes as a zip."""
        path = posixpath.normpath(path)
        if path in self.files:
            return File(posixpath.basename(path), self.files[path])
        below = files_under(self.files, path)
        if not below:
            raise InputError(f"The bundle holds no {path}. {suggest(path, self.files)}")
        return zip_files(f"{posixpath.basename(path)}.zip", below)

    def _contents(self, path: str) -> dict[str, bytes]:
        return files_in(self._file(path))

    def _prose(self, path: str) -> str:
        """Markdown. The line end keeps a short text from being taken for a file's name."""
        text = read_text(self._file(path))
        is_html = path.lower().endswith((".html", ".htm"))
        return (markdownify(text, heading_style="ATX") if is_html else text).strip() + "\n"

    def _hand_over(self, file: File) -> str:
        self.handed_over.append(file)
        return str(len(self.handed_over) - 1)

    def _lacks(self, what: str) -> None:
        self.notices.append(f"Not carried over: {what.removesuffix('.')}.")


def _try_entry(files: GoldFiles, entry: File, metrics: list[str]) -> None:
    """One run, since a solution that fails must not stop the import."""
    options = ReadingOptions()
    evaluation = Evaluation(Design(TASK.name, metrics), TASK.read_gold(files, options), options)
    metric = evaluation.test_set.primary
    assert isinstance(metric, FunctionMetric)
    metric.score(metric.function(evaluation.gold.values, evaluation.read(entry).values))
