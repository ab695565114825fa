"""A stored benchmark as a benchmark file with its data, such that adding it changes nothing."""

import base64
import mimetypes
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import PureWindowsPath
from typing import Any

import tomli_w
from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from leaderboard.errors import InputError
from leaderboard.formats.folders import zip_files
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks import schema
from leaderboard.services.benchmarks.load import USUAL_NAME
from leaderboard.services.core.access import Viewer, open_as_organiser
from leaderboard.services.core.audit import record_act
from leaderboard.services.core.phases import find_zone, parse_time
from leaderboard.services.scoring.config import design_of, options_from
from leaderboard.storage.blobs import load_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Benchmark, Dataset, Phase, Split
from leaderboard.storage.models.submissions import Baseline, Submission, System, Variant

Keys = dict[str, Any]


@dataclass
class Document:
    """A benchmark file's keys, and the files that they name."""

    keys: Keys
    files: dict[str, bytes] = field(default_factory=dict)
    revision: int = 0  # Of the benchmark that it was read from.

    def attach(self, folder: str, file: File) -> str:
        """Returns its path. The name stays, since readings and downloads go by it."""
        name = PureWindowsPath(file.name).name
        paths = (
            f"{folder}/{number}/{name}" if number else f"{folder}/{name}" for number in count()
        )
        return next(path for path in paths if self.files.setdefault(path, file.data) == file.data)

    def attach_prose(self, name: str, text: str) -> str:
        return self.attach("text", File(f"{name}.md", text.encode()))

    def zipped(self) -> File:
        files = self.files | {USUAL_NAME: tomli_w.dumps(self.keys).encode()}
        return zip_files(f"{self.keys['name']}.zip", files)


def read_document(database: Database, viewer: Viewer, name: str) -> Document:
    with database.read() as session:
        benchmark = open_as_organiser(session, viewer, name).benchmark
        document = Document({}, revision=benchmark.revision)
        document.keys = _Writer(session, document).benchmark(benchmark)
    return document


def download_benchmark(database: Database, viewer: Viewer, name: str) -> File:
    """It holds the hidden gold, so the log says who took it."""
    archive = read_document(database, viewer, name).zipped()
    with database.write() as session:
        access = open_as_organiser(session, viewer, name)
        record_act(access, "download", "Downloaded the benchmark file with its data.")
    return archive


def _keys(table: type[BaseModel], row: object, **written: object) -> Keys:
    """Every key of `table` that is not at its default: from `written`, else the row's column.

    So a key that is stored under its own name needs no code here, and no other is passed over.
    """
    keys = {}
    for key, declared in table.model_fields.items():
        value = written[key] if key in written else getattr(row, key)
        if value is not None and value != declared.default:
            keys[key] = list(value) if isinstance(value, tuple) else value
    return keys


def _time(at: datetime, zone: str) -> str:
    """To the microsecond, and in UTC where the zone's clocks show that time twice."""
    local = at.astimezone(find_zone(zone)).replace(tzinfo=None)
    text = f"{local.isoformat(' ').removesuffix(':00')} {zone}"
    with suppress(InputError):
        parse_time(text)
        return text
    return _time(at, "UTC")


def _phase(phase: Phase, datasets: list[str]) -> Keys:
    quota = _keys(schema.QuotaTable, None, total=phase.total_quota, daily=phase.daily_quota)
    return _keys(
        schema.PhaseTable,
        phase,
        datasets=None if phase.datasets == datasets else phase.datasets,
        opens=_time(phase.opens_at, phase.zone),
        closes=phase.closes_at and _time(phase.closes_at, phase.zone),
        quota=quota or None,
    )


def _image(url: str) -> File:
    kind, _, data = url.removeprefix("data:").partition(";base64,")
    suffix = mimetypes.guess_extension(kind) or f".{kind.removeprefix('image/')}"
    return File(f"logo{suffix}", base64.b64decode(data))


@dataclass(frozen=True)
class _Writer:
    session: Session
    document: Document

    def benchmark(self, row: Benchmark) -> Keys:
        datasets = {each.name: self._dataset(each) for each in row.datasets}
        prose = self.document.attach_prose
        for path, url in (row.images or {}).items():
            beside_prose = posixpath.normpath(f"text/{path}")
            if not beside_prose.startswith("../"):
                self.document.files[beside_prose] = _image(url).data
        return _keys(
            schema.BenchmarkTable,
            row,
            description=row.description and prose("description", row.description),
            terms=row.terms and prose("terms", row.terms),
            logo=row.logo and self.document.attach("images", _image(row.logo)),
            pages=[
                {"title": title, "file": prose(f"page-{number}", text)}
                for number, (title, text) in enumerate((row.pages or {}).items(), 1)
            ],
            datasets=datasets,
            phases=[_phase(phase, list(datasets)) for phase in row.phases],
            downloads=[
                _keys(
                    schema.DownloadTable, each, file=self._file("downloads", each.name, each.blob)
                )
                for each in row.downloads
            ],
        )

    def _file(self, folder: str, name: str, blob: str) -> str:
        return self.document.attach(folder, File(name, load_blob(self.session, blob)))

    def _dataset(self, row: Dataset) -> Keys:
        return _keys(
            schema.DatasetTable,
            row,
            # Reading options and programs are stored by split.
            **dict.fromkeys([*schema.ReadingTable.model_fields, "scorer"]),
            **vars(design_of(row)),
            description=row.description and self.document.attach_prose(row.name, row.description),
            splits={split.name: self._split(split) for split in row.splits},
            baselines=list(self._baselines(row)),
        )

    def _split(self, row: Split) -> Keys:
        folder, options = f"data/{row.dataset.name}/{row.name}", options_from(row.gold.options)
        paths = [
            (file["role"], self._file(folder, file["name"], file["blob"]))
            for file in row.gold.files
            if file["role"] != "carried"  # The same gold carries it again.
        ]
        written: Keys = dict.fromkeys([*vars(options), "inputs", "scorer", "correction"])
        written |= {name: getattr(options, name) for name in options.given()} | dict(paths)
        references = [path for role, path in paths if role == "reference"]
        return _keys(schema.SplitTable, row, **written, references=references)

    def _baselines(self, dataset: Dataset) -> Iterator[Keys]:
        """Those that came with `add`. One that was submitted is no part of a benchmark file."""
        shown = Baseline.declared | ~System.hidden
        found = (
            select(System, Baseline).join(Baseline).where(System.dataset_id == dataset.id, shown)
        )
        splits, metrics = [each.name for each in dataset.splits], design_of(dataset).metrics
        for system, row in self.session.execute(found.order_by(System.id)).all():
            predictions = self._predictions(system)
            # Numbers may outlive their split or metric, and a benchmark file cannot name those.
            reported, errors = (
                {
                    split: scores
                    for split, each in numbers.items()
                    if split in splits and split not in predictions
                    if (scores := {key: each[key] for key in each if key in metrics})
                }
                for numbers in (row.reported, row.standard_errors)
            )
            if predictions or reported:
                yield _keys(
                    schema.BaselineTable,
                    row,
                    name=system.name,
                    predictions=predictions,
                    reported=reported,
                    standard_errors=errors,
                )

    def _predictions(self, system: System) -> dict[str, list[Keys]]:
        files = select(Submission).filter_by(declared=True, withdrawn_at=None).join(Variant)
        runs: dict[str, list[Keys]] = {}
        for run in self.session.scalars(
            files.filter_by(system_id=system.id).order_by(Submission.id)
        ):
            folder = f"baselines/{system.dataset.name}/{run.split.name}"
            path = self._file(folder, run.file_name, run.blob)
            runs.setdefault(run.split.name, []).append(_keys(schema.RunTable, run, file=path))
        return runs
