"""From a benchmark file to a plan: reads the files it names, and checks that it adds up."""

import posixpath
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path, PureWindowsPath
from typing import ClassVar, Protocol

from leaderboard.errors import InputError, suggest
from leaderboard.evaluation.design import Design
from leaderboard.evaluation.schema import Averaging
from leaderboard.formats.folders import files_under, read_folder, zip_files
from leaderboard.formats.harnesses.folders import LogFolder, pack_logs, read_path
from leaderboard.formats.problems import listed
from leaderboard.formats.sources import File, read_file
from leaderboard.formats.text import read_text
from leaderboard.metrics.names import metric_key
from leaderboard.metrics.plugins import names_code
from leaderboard.reading.options import ReadingOptions
from leaderboard.services.benchmarks import schema
from leaderboard.services.benchmarks.families import select_datasets
from leaderboard.services.benchmarks.front import image_url, read_images
from leaderboard.services.benchmarks.plans import (
    BaselinePlan,
    DatasetPlan,
    DownloadPlan,
    Frame,
    PhasePlan,
    Plan,
    RunPlan,
    SplitPlan,
    number_runs,
)
from leaderboard.services.core.fields import SystemField
from leaderboard.services.core.names import check_name, clean_name
from leaderboard.services.core.phases import parse_time, parse_zoned_time
from leaderboard.tasks.registry import PROGRAM


class FileSource(Protocol):
    # Whether the benchmark file may name code, which only someone at the server's shell may.
    trusted: ClassVar[bool]

    def read(self, path: str) -> File: ...


@dataclass(frozen=True)
class Folder:
    path: Path
    is_whole: bool = False  # A folder is taken with all its files, and not only its logs.
    trusted: ClassVar[bool] = True

    def read(self, path: str) -> File:
        return (read_folder if self.is_whole else read_path)(self.path / path)


@dataclass(frozen=True)
class Archive:
    """An unpacked upload. It is held in memory, so no path can reach the server's disk."""

    files: Mapping[str, bytes]
    folder: str = ""  # That of the benchmark file.
    is_whole: bool = False  # As for a `Folder`.
    trusted: ClassVar[bool] = False

    def read(self, path: str) -> File:
        name = posixpath.normpath(posixpath.join(self.folder, path.replace("\\", "/")))
        if PureWindowsPath(path).anchor or name.split("/")[0] == "..":
            raise InputError(f"{path} is outside the zip. Put the file in it, and name it there.")
        if name in self.files:
            return File(posixpath.basename(name), self.files[name])
        inside = files_under(self.files, name)
        if not inside:
            raise InputError(f"The zip holds no file {name}. {suggest(name, self.files)}")
        if self.is_whole:
            return zip_files(f"{posixpath.basename(name)}.zip", inside)
        return pack_logs(LogFolder.in_memory(posixpath.basename(name), inside), path)


class TrustedArchive(Archive):
    trusted = True


# By dataset, the metrics and scoring programs that it has already, and that anyone may name again.
Approved = Mapping[str, Collection[str | File]]

USUAL_NAME = "benchmark.toml"
BUNDLE_FILE = "competition.yaml"
_PROSE_SUFFIXES = (".md", ".markdown", ".txt")
_DESIGN_KEYS = {"task", "alpha", "one_sided", "resamples", "interval"}


def load_plan_file(path: str | Path) -> Plan:
    return load_plan(read_file(path), Folder(Path(path).parent))


def load_plan(file: File, source: FileSource) -> Plan:
    return load_table(schema.parse_benchmark(file), file.name, source)


def open_archive(archive_name: str, source: Archive) -> tuple[schema.BenchmarkTable, str, Archive]:
    """The benchmark file in a zip, its name, and the files as seen from its folder."""
    folder, name = posixpath.split(_find_benchmark_file(archive_name, list(source.files)))
    source = replace(source, folder=folder)
    return schema.parse_benchmark(source.read(name)), name, source


def _find_benchmark_file(archive_name: str, names: list[str]) -> str:
    shown = [name for name in names if not posixpath.basename(name).startswith(".")]
    candidates = [name for name in shown if name.lower().endswith(".toml")]
    if not candidates:
        raise InputError(
            f"{archive_name} holds no .toml file. Zip the folder with the benchmark file and its "
            "data; `leaderboard init` writes one to start from."
        )
    candidates = [
        name for name in candidates if posixpath.basename(name) == USUAL_NAME
    ] or candidates
    if len(candidates) > 1:
        raise InputError(
            f"{archive_name} holds several benchmark files ({listed(candidates)}). "
            f"Name exactly one of them {USUAL_NAME}."
        )
    return candidates[0]


def load_table(
    table: schema.BenchmarkTable,
    file_name: str,
    source: FileSource,
    approved: Approved | None = None,
) -> Plan:
    datasets = []
    for name, dataset in table.datasets.items():
        with blaming(f"{file_name}, datasets.{name}"):
            datasets.append(_load_dataset(name, dataset, source, (approved or {}).get(name, ())))
    with blaming(file_name):
        return Plan(table.name, tuple(datasets), _load_frame(table, source))


def refuse_code(metrics: Iterable[str]) -> None:
    """To be called before anything looks a metric up, since that imports it."""
    for metric in metrics:
        if names_code(metric):
            raise InputError(
                f"The metric {metric!r} names code. Only `leaderboard add` on the server may; "
                "ask an administrator to install it as a plug-in."
            )


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Says where in the benchmark a refusal arose."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def _load_dataset(
    name: str, table: schema.DatasetTable, source: FileSource, approved: Collection[str | File]
) -> DatasetPlan:
    scorers = {name: split.scorer or table.scorer for name, split in table.splits.items()}
    if not source.trusted:
        refuse_code(metric for metric in table.metrics if metric not in approved)
        if not all(_is_approved(path, source, approved) for path in scorers.values() if path):
            raise InputError(
                "`scorer` names a program to run. Only `leaderboard add` on the server may; ask an "
                "administrator to add this benchmark there."
            )
    settings = table.model_dump(include=_DESIGN_KEYS, exclude_none=True)
    if any(scorers.values()):
        settings["task"] = PROGRAM
        source = replace(source, is_whole=True) if isinstance(source, Folder | Archive) else source
    design = Design(metrics=tuple(table.metrics), **settings)
    splits = tuple(
        SplitPlan(
            name=split_name,
            gold=source.read(split.gold),
            inputs=source.read(split.inputs) if split.inputs else None,
            references=tuple(source.read(path) for path in split.references),
            options=ReadingOptions.from_keywords(
                **table.reading_options() | split.reading_options()
            ),
            gold_access=split.gold_access,
            correction=split.correction,
            scorer=source.read(path) if (path := scorers[split_name]) else None,
        )
        for split_name, split in table.splits.items()
    )
    baselines = []
    for baseline in table.baselines:
        with blaming(f"baseline {baseline.name!r}"):
            baselines.append(
                _load_baseline(baseline, {split.name: split for split in splits}, design, source)
            )
    _refuse_repeats("baselines", [baseline.name for baseline in baselines])
    description = _load_prose(table.description, source)
    return DatasetPlan(
        name,
        table.title or name,
        design,
        splits,
        tuple(baselines),
        description,
        _path_in_entry(table.file),
    )


def _is_approved(path: str, source: FileSource, approved: Collection[str | File]) -> bool:
    with suppress(InputError):
        return source.read(path) in approved
    return False


def _path_in_entry(written: str | None) -> str | None:
    if not written:
        return None
    path = posixpath.normpath(unicodedata.normalize("NFC", written).replace("\\", "/"))
    if PureWindowsPath(path).anchor or path.split("/")[0] in (".", ".."):
        raise InputError(f"its file {written!r} is not inside a zip. Write it like 'a/pred.csv'.")
    return path


def _load_baseline(
    table: schema.BaselineTable, splits: Mapping[str, SplitPlan], design: Design, source: FileSource
) -> BaselinePlan:
    _require_known("split", [*table.predictions, *table.reported], splits)
    if not any(table.predictions.values()) and not any(table.reported.values()):
        raise InputError("it has neither predictions nor a reported score. Give one of them.")
    if both := table.predictions.keys() & table.reported.keys():
        raise InputError(f"it has both predictions and a score for {min(both)}. Keep one of them.")
    if table.kind == "target" and (table.predictions or table.standard_errors):
        raise InputError("a target is a fixed number. Give it under `reported`, and nothing else.")
    if table.ablation_of and table.kind != "ablation":
        raise InputError('only an ablation has a full system. Set kind = "ablation".')
    reported, errors = _by_metric_key(table.reported), _by_metric_key(table.standard_errors)
    for scores in reported.values():
        _require_known("metric", scores, design.metrics)
    for split, stated in errors.items():
        _require_known(f"reported score on {split} for", stated, reported.get(split, {}))
    runs = [
        run
        for split, each in table.predictions.items()
        for run in _load_runs(splits[split], each, source)
    ]
    name = clean_name(table.name, "baseline's name")
    return BaselinePlan(
        name, table.kind, tuple(runs), reported, errors, table.source, ablation_of=table.ablation_of
    )


def _load_runs(
    split: SplitPlan, tables: list[schema.RunTable], source: FileSource
) -> Sequence[RunPlan]:
    if all(table.model_fields_set == {"file"} for table in tables):
        return number_runs(split, [source.read(table.file) for table in tables])
    runs = [RunPlan(split.name, source.read(t.file), t.seed, t.fold, t.repeat) for t in tables]
    if len({(run.seed, run.fold, run.repeat) for run in runs}) < len(runs):
        raise InputError(
            f"two files for {split.name} are the same run. Give each its own seed or fold."
        )
    return runs


def _by_metric_key(numbers: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    return {
        split: {metric_key(metric): number for metric, number in scores.items()}
        for split, scores in numbers.items()
    }


def _load_frame(table: schema.BenchmarkTable, source: FileSource) -> Frame:
    phases = []
    for phase in table.phases:
        with blaming(f"phase {phase.name}"):
            phases.append(_load_phase(phase, table.datasets))
    _refuse_repeats("phases", [phase.name for phase in phases])
    _refuse_overlaps(phases)
    _check_carry_overs(phases)

    downloads = []
    for download in table.downloads:
        _require_known("phase", filter(None, [download.phase]), [phase.name for phase in phases])
        file = source.read(download.file)
        title = download.title or file.name
        downloads.append(DownloadPlan(file, title, download.access, download.phase))
    _refuse_repeats("downloads", [download.file.name for download in downloads])

    paths = (_path_in_entry(dataset.file) for dataset in table.datasets.values())
    _refuse_repeats("datasets' files", list(filter(None, paths)))
    overall = {}
    for name, board in table.overall.items():
        with blaming(f"overall board {name}"):
            overall[name] = _load_overall(name, board, table.datasets)
    _refuse_repeats("pages", [page.title for page in table.pages])
    pages = {page.title: read_text(source.read(page.file)) for page in table.pages}
    description = _load_prose(table.description, source)
    folder = "" if description == table.description else posixpath.dirname(table.description)
    texts = [(posixpath.dirname(page.file), pages[page.title]) for page in table.pages]
    texts.append((folder, description))
    return Frame(
        title=table.title or table.name,
        description=description,
        terms=_load_prose(table.terms, source),
        logo=image_url(source.read(table.logo)) if table.logo else None,
        pages=pages or None,
        images=read_images(texts, source.read),
        require_confirmed_email=table.require_confirmed_email,
        visibility=table.visibility,
        sign_up=table.sign_up or ("open" if table.visibility == "public" else "invitation"),
        overall=overall,
        fields=_load_fields(table.fields),
        phases=tuple(phases),
        downloads=tuple(downloads),
    )


def _load_overall(name: str, table: schema.OverallTable, datasets: Collection[str]) -> Averaging:
    if name in datasets:
        raise InputError("a dataset has the same name, and so the same address. Rename one.")
    _refuse_repeats("of its datasets", table.datasets)
    names = select_datasets(table.datasets, datasets)
    if len(names) < 2:
        raise InputError("it needs at least 2 datasets. Add another.")
    return Averaging(datasets=names, weights=table.weights, absent=table.absent)


def _load_phase(table: schema.PhaseTable, datasets: dict[str, schema.DatasetTable]) -> PhasePlan:
    names = select_datasets(table.datasets or ["*"], datasets)
    for name in names:
        if table.split not in datasets[name].splits:
            raise InputError(
                f"the dataset {name} has no split {table.split!r}. "
                + suggest(table.split, datasets[name].splits)
            )
    if table.contrastive and table.counts == "all":
        raise InputError('with counts = "all", every system is ranked. Remove `contrastive`.')
    opens_at = parse_time(table.opens)
    closes_at, zone = parse_zoned_time(table.closes or table.opens)
    if table.closes and closes_at <= opens_at:
        raise InputError("it closes no later than it opens. Check both times and their zones.")
    return PhasePlan(
        name=table.name,
        split=table.split,
        datasets=names,
        opens_at=opens_at,
        closes_at=closes_at if table.closes else None,
        zone=zone,
        total_quota=table.quota.total,
        daily_quota=table.quota.daily,
        feedback=table.feedback,
        counts=table.counts,
        contrastive=table.contrastive,
        anonymous=table.anonymous,
        carry_over=table.carry_over,
    )


def _load_fields(tables: list[schema.FieldTable]) -> list[SystemField]:
    _refuse_repeats("fields", [table.name for table in tables])
    if len(tracks := [table.name for table in tables if table.track]) > 1:
        raise InputError(f"the fields {' and '.join(tracks)} are each the track. Keep one.")
    fields = []
    for table in tables:
        with blaming(f"field {table.name}"):
            if table.track and not table.choices:
                raise InputError('a track needs choices, such as choices = ["closed", "open"].')
            choices = [
                check_name(each) if table.track else clean_name(each, "choice")
                for each in table.choices
            ]
            _refuse_repeats("choices", choices)
        fields.append(
            SystemField(
                name=table.name, choices=choices, required=table.required, track=table.track
            )
        )
    return fields


def _check_carry_overs(phases: list[PhasePlan]) -> None:
    for phase in phases:
        earlier = [
            other.name
            for other in phases
            if other.split == phase.split and other.opens_at < phase.opens_at
            if set(other.datasets) & set(phase.datasets)
        ]
        if phase.carry_over not in (None, *earlier):
            remedy = f"Name {' or '.join(earlier)}." if earlier else "Remove `carry_over`."
            raise InputError(
                f"phase {phase.name}: {phase.carry_over!r} is no earlier phase on its split and "
                f"datasets, so it has no entries to carry over. {remedy}"
            )


def _refuse_overlaps(phases: list[PhasePlan]) -> None:
    for first, second in combinations(sorted(phases, key=lambda phase: phase.opens_at), 2):
        share_gold = first.split == second.split and set(first.datasets) & set(second.datasets)
        if share_gold and (first.closes_at is None or second.opens_at < first.closes_at):
            raise InputError(
                f"the phases {first.name} and {second.name} overlap on the split {first.split}. "
                f"Close {first.name} by the time that {second.name} opens."
            )


def _load_prose(text: str, source: FileSource) -> str:
    """The name of a Markdown file, or the Markdown itself."""
    if text.lower().endswith(_PROSE_SUFFIXES) and "\n" not in text and "://" not in text:
        return read_text(source.read(text))
    return text


def _require_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"there is no {what} {name!r}. {suggest(name, known)}")


def _refuse_repeats(what: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} {what} are named {name!r}. Keep one, or rename the others.")
