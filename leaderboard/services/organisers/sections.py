"""The parts of a benchmark file that forms show, and how a sent form changes them.

Only a control whose value was changed writes its key, so all else in the document stays.
"""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from pydantic import BaseModel

from leaderboard.errors import InputError, NotFoundError, suggest
from leaderboard.formats.sources import File
from leaderboard.services.benchmarks import schema
from leaderboard.services.benchmarks.document import Document, Keys
from leaderboard.tasks.registry import TASKS

KeyPath = tuple[str, ...]
ControlKind = Literal["text", "count", "number", "lines", "flag", "choice", "prose", "file"]
_NUMBERS = {"count": (int, "a whole number"), "number": (float, "a number")}


@dataclass(frozen=True)
class Control:
    path: KeyPath
    label: str
    kind: ControlKind = "text"
    hint: str | None = None
    choices: tuple[str, ...] = ()
    default: str = ""
    is_needed: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    path: KeyPath
    controls: Sequence[Control]
    noun: str | None = None  # What one entry is called, where the path leads to a list of them.


@dataclass(frozen=True)
class Group:
    """One table as a form shows it."""

    section: Section
    name: str
    table: Keys
    values: dict[str, tuple[Control, str]]  # By the name in the form.

    @property
    def title(self) -> str:
        return self.table.get("name") or self.table.get("title") or ""


def groups_of(document: Document, section: Section) -> Iterator[Group]:
    """A list ends with an empty group, for another entry."""
    found = _get(document.keys, section.path)
    for number, table in enumerate([*(found or []), {}] if section.noun else [found], 1):
        name = f"{section.noun}-{number}" if section.noun else section.title.lower()
        values = {
            ":".join((name, *control.path)): (control, _shown(document, control, table))
            for control in section.controls
        }
        yield Group(section, name, table, values)


def fill_in(
    document: Document, section: Section, form: Mapping[str, str], files: Mapping[str, File]
) -> None:
    kept = []
    for group in list(groups_of(document, section)):
        if f"{group.name}:remove" in form:
            continue
        for name, (control, shown) in group.values.items():
            typed = _tidy(form.get(name, "" if control.kind == "flag" else shown))
            if control.kind == "file":
                if name in files or f"{name}:remove" in form:
                    path = document.attach("uploads", files[name]) if name in files else None
                    _put(group.table, control.path, path)
            elif typed != _tidy(shown):
                _put(group.table, control.path, _value(document, control, typed) if typed else None)
        if group.table:
            _complete(group)
            kept.append(group.table)
    if section.noun:
        _put(document.keys, section.path, kept or None)


def _complete(group: Group) -> None:
    for control in group.section.controls:
        if control.is_needed and _get(group.table, control.path) is None:
            if not control.default:
                raise InputError(f"{group.name}: “{control.label}” is empty. Fill it in.")
            _put(group.table, control.path, control.default)


def _tidy(text: str) -> str:
    """A browser sends its own line ends, which must not count as a change of the terms."""
    return "\n".join(text.splitlines()).strip()


def _shown(document: Document, control: Control, table: Keys) -> str:
    value = _get(table, control.path)
    if value is None:
        return control.default
    match control.kind:
        case "prose":
            return document.files[value].decode()
        case "file":
            paths = [run["file"] for run in value] if isinstance(value, list) else [value]
            return ", ".join(map(posixpath.basename, paths))
        case "lines":
            return "\n".join(value)
        case "flag":
            return "on" if value else ""
    return str(value)


def _value(document: Document, control: Control, typed: str) -> object:
    if control.kind in _NUMBERS:
        read, what = _NUMBERS[control.kind]
        try:
            return read(typed)
        except ValueError:
            raise InputError(f"“{control.label}” must be {what}, not {typed!r}.") from None
    match control.kind:
        case "prose":
            return document.attach_prose(f"typed-{len(document.files)}", typed + "\n")
        case "lines":
            return [line.strip() for line in typed.splitlines() if line.strip()]
        case "flag":
            return True
    return typed


def _get(table: Any, path: KeyPath) -> Any:
    for key in path:
        table = (table or {}).get(key)
    return table


def _put(table: Keys, path: KeyPath, value: object) -> None:
    """None removes the key, and with it any table that it leaves empty."""
    key, rest = path[0], path[1:]
    if rest:
        _put(table.setdefault(key, {}), rest, value)
        value = table[key] or None
    if value is None:
        table.pop(key, None)
    else:
        table[key] = value


def _choice(table: type[BaseModel], key: str, label: str, hint: str | None = None) -> Control:
    declared = table.model_fields[key]
    return Control((key,), label, "choice", hint, get_args(declared.annotation), declared.default)


ABOUT = Section(
    "About",
    (),
    [
        Control(("title",), "Title"),
        Control(("description",), "Description", "prose", "In Markdown."),
        Control(("terms",), "Terms", "prose", "After a change, everyone must accept them again."),
        Control(("logo",), "Logo", "file"),
        _choice(schema.BenchmarkTable, "visibility", "Visibility"),
        Control(("sign_up",), "Sign-up", "choice", choices=("open", "approval", "invitation")),
    ],
)
PAGES = Section(
    "Pages",
    ("pages",),
    [
        Control(("title",), "Title", is_needed=True),
        Control(("file",), "Text", "prose", "In Markdown.", is_needed=True),
    ],
    "page",
)


def scoring(dataset: str) -> Section:
    controls = [
        Control(("task",), "Task", "choice", choices=tuple(TASKS), default="classification"),
        Control(("metrics",), "Metrics", "lines", "One a line. The first ranks the board."),
        Control(("id_column",), "Id column", hint="Columns are found by name if left empty."),
        Control(("gold_column",), "Gold column"),
        Control(("group_column",), "Group column", hint="Items that belong together."),
        Control(("positive",), "Positive class", hint="For a metric of two classes."),
    ]
    return Section("Scoring", ("datasets", dataset), controls)


def phases(keys: Keys) -> Section:
    splits = tuple({name: None for each in keys["datasets"].values() for name in each["splits"]})
    feedback = (
        "What teams see before the release: no score, their own when it is significantly better "
        "(ladder), their own, or the board."
    )
    controls = [
        Control(("name",), "Name", is_needed=True),
        Control(("split",), "Split", "choice", choices=splits, default=splits[-1], is_needed=True),
        Control(("opens",), "Opens", hint="Like 2027-01-31 23:59 AoE.", is_needed=True),
        Control(("closes",), "Closes", hint="Empty for no deadline."),
        Control(("quota", "total"), "Files in all", "count", "For each team and dataset."),
        Control(("quota", "daily"), "Files a day", "count", "Empty for no limit."),
        _choice(schema.PhaseTable, "feedback", "Feedback", feedback),
        _choice(schema.PhaseTable, "counts", "Counts", "Which of a team’s systems is ranked."),
        Control(("anonymous",), "Pseudonyms until the release", "flag"),
    ]
    return Section("Phases", ("phases",), controls, "phase")


def _downloads(keys: Keys) -> Section:
    names = ("", *(phase["name"] for phase in keys.get("phases", [])))
    controls = [
        Control(("file",), "File", "file", is_needed=True),
        Control(("title",), "Title"),
        _choice(schema.DownloadTable, "access", "For"),
        Control(("phase",), "From the phase", "choice", "Without one, at once.", names),
    ]
    return Section("Downloads", ("downloads",), controls, "download")


def _baselines(keys: Keys, dataset: str) -> Section:
    if dataset not in keys["datasets"]:
        raise NotFoundError(
            f"There is no dataset {dataset!r}. {suggest(dataset, keys['datasets'])}"
        )
    metric = keys["datasets"][dataset]["metrics"][0]
    controls = [
        Control(("name",), "Name", is_needed=True),
        _choice(schema.BaselineTable, "kind", "Kind"),
    ]
    for split in keys["datasets"][dataset]["splits"]:
        controls += [
            Control(("predictions", split), f"Predictions for {split}", "file"),
            Control(("reported", split, metric), f"Or its reported {metric} on {split}", "number"),
        ]
    controls.append(Control(("source",), "Source", hint="A paper or a link."))
    return Section("Baselines", ("datasets", dataset, "baselines"), controls, "baseline")


def sections_of(keys: Keys, dataset: str) -> dict[str, Section]:
    """Of a stored benchmark, each by the last word of its page's address."""
    sections = (ABOUT, PAGES, phases(keys), _baselines(keys, dataset), _downloads(keys))
    return {section.title.lower(): section for section in sections}
