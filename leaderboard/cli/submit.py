"""`leaderboard submit`."""

from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leaderboard.cli.gate import Gate, gate_options
from leaderboard.cli.options import formats, model_options
from leaderboard.cli.output import print_notices
from leaderboard.errors import InputError
from leaderboard.reports.escaping import for_terminal

if TYPE_CHECKING:
    from leaderboard.client.patterns import Found
    from leaderboard.client.site import Backend
    from leaderboard.services.core.address import Address
    from leaderboard.services.submissions.upload import Upload

_RUN_KEYS = ("system", "split", "seed", "fold", "repeat", "params")


class _SubmitCommand(click.Command):
    """Gains the upload's flags when they are needed, so `leaderboard --help` stays quick."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._declared = vars(self).pop("params")

    @cached_property
    def params(self) -> list[click.Parameter]:  # type: ignore[override]
        from leaderboard.services.submissions.upload import UploadFields

        flags = click.command()(model_options(UploadFields, "system")(lambda: None)).params
        return [*self._declared, *flags]


@click.command(cls=_SubmitCommand)
@click.argument("dataset")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--system", metavar="NAME", help="Default: the log's model, else the file's name.")
@click.option("--check", is_flag=True, help="Only validate. Stores nothing and costs no quota.")
@gate_options
@formats("html")
def submit(dataset: str, files: tuple[str, ...], check: bool, format: str, **flags: Any) -> None:
    """Store prediction files, and print their results.

    FILE may be a pattern such as 'runs/{system}/{seed}.csv'. {split}, {fold} and {repeat} work
    likewise, and any other name in braces is a param. Sending a file again costs no quota.

    Where DATASET is only the benchmark, {dataset} says which of its datasets a file is for, and one
    zip may hold the files of any of them. It is taken whole or not at all.

    FILE may also be a folder: a harness's output, or an entry for a scoring program. A file of
    several systems makes a row for each.

    --field, --param and --tag may repeat.
    --commit defaults to the current git commit; '' records none.
    """
    from leaderboard.cli.receipts import print_entry, print_receipt, print_results, print_spread
    from leaderboard.client.patterns import find_files
    from leaderboard.client.site import holds_datasets, open_backend, read_upload
    from leaderboard.reports.summary import first_few
    from leaderboard.services.core.address import Address
    from leaderboard.services.submissions.upload import Upload

    gate = Gate.from_flags(flags, check)
    address = Address.parse(dataset)
    found, skipped = find_files(files)
    print_notices(skipped)
    if flags["system"] is None:
        found = [row for each in found for row in each.by_system(flags.get("system_column"))]
    answers: list[Any] = []
    refused: dict[str, list[str]] = {}
    taken = 0
    with closing(open_backend()) as site:
        found = _place_files(site, address, found)
        described = _describe_files(found, flags)
        is_spread = any(each.dataset for each in found)
        for each, keywords in zip(found, described, strict=True):
            try:
                to = replace(address, dataset=each.dataset or address.dataset)
                upload = Upload(read_upload(site, to, each.path), **keywords)
                if holds_datasets(site, to, upload.file):
                    is_spread, entry = True, site.submit_entry(to, upload, check)
                    print_entry(entry, err=format != "table")
                    new = entry["submissions"]
                else:
                    new = [(site.check if check else site.submit)(to, upload)]
                    if not each.dataset:
                        print_receipt(each.path, new[0], err=format != "table")
            except InputError as error:
                # One bad file of a hundred should not hold up the rest.
                if len(found) == 1:
                    raise
                refused.setdefault(str(error), []).append(str(each.path))
            else:
                answers += new
                taken += all(answer["status"] != "failed" for answer in new)
                print_notices(said for answer in new for said in _unheeded(upload, answer))
        if is_spread:
            print_spread(answers, format)
        else:
            print_results(site, answers, format, several=len(found) > 1 or bool(found[0].fields))
    for fault, paths in refused.items():
        click.echo(for_terminal(f"Refused {first_few(paths)}:\n{fault}"), err=True)
    if lost := len(found) - taken:
        raise click.ClickException(
            f"{lost} of {len(found)} could not be {'read' if check else 'scored'}."
        )
    if gate:
        gate.enforce_submitted(answers)


def _place_files(site: "Backend", address: "Address", found: list["Found"]) -> list["Found"]:
    from leaderboard.formats.problems import listed

    named = dict.fromkeys(each.dataset for each in found if each.dataset)
    slots = site.slots(address.benchmark) if named and not address.dataset else []
    datasets = [slot.dataset for slot in slots]
    if others := [name for name in named if name not in datasets]:
        why = "a dataset is named already" if address.dataset else "there is no such dataset"
        to = address.dataset or datasets[0]
        print_notices([f"{{dataset}} is a param on {to} for {listed(others)}, as {why}."])
    return [each.placed(datasets) for each in found]


def _unheeded(upload: "Upload", answer: Any) -> list[str]:
    if not answer.get("retry"):
        return []
    is_new = {tag.strip() for tag in upload.tags} - {"", *answer["tags"]}
    return [f"Submission {answer['id']} keeps the tags it had."] if is_new else []


def _describe_files(found: list["Found"], flags: dict[str, Any]) -> list[dict[str, Any]]:
    """Each file's keywords of `Upload`."""
    from leaderboard.client.site import current_commit
    from leaderboard.services.submissions.upload import Upload, parse_params

    given = {name: value for name, value in flags.items() if value is not None}
    for name in filter(lambda name: Upload.container(name) is dict, flags):
        given[name] = parse_params(given[name], name)
    given["commit"] = given["commit"] if "commit" in given else current_commit()
    described = [each.keywords(given) for each in found]
    runs: dict[str, Path] = {}
    for each, keywords in zip(found, described, strict=True):
        run = repr([each.dataset, *(keywords.get(key) for key in _RUN_KEYS)])
        if runs.setdefault(run, each.path) != each.path:
            raise InputError(
                f"{runs[run]} and {each.path} would be the same run of {keywords['system']}, and "
                "one would supersede the other. Tell them apart by a pattern, such as "
                "'runs/{system}/{seed}.csv'."
            )
    return described
