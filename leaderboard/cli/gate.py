"""`--fail-if` and `--margin`: a result as an exit status, for continuous integration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from leaderboard.cli.options import Command
from leaderboard.cli.output import print_notices
from leaderboard.errors import InputError
from leaderboard.reports.escaping import on_one_line

if TYPE_CHECKING:
    from leaderboard.evaluation.schema import Comparison, Row

FAILED, SEALED = 3, 4


def gate_options(command: Command) -> Command:
    fail_if = click.option(
        "--fail-if",
        type=click.Choice(["worse", "not-better"]),
        help=f"Exit with {FAILED} if an entry is so against any baseline.",
    )
    margin = click.option(
        "--margin",
        type=click.FloatRange(0),
        metavar="M",
        help="Pass only what is shown to lose less than M, or for not-better to gain more.",
    )
    return fail_if(margin(command))


@dataclass(frozen=True)
class Gate:
    fail_if: str
    margin: float | None = None

    @classmethod
    def from_flags(cls, flags: dict[str, Any], check: bool = False) -> "Gate | None":
        """Takes its two out of `flags`."""
        fail_if, margin = flags.pop("fail_if"), flags.pop("margin")
        if margin is not None and (fail_if is None or not math.isfinite(margin)):
            raise click.UsageError("--margin takes a number, and goes with --fail-if.")
        if fail_if and check:
            raise click.UsageError("--check gives no result for --fail-if. Drop one of them.")
        return cls(fail_if, margin) if fail_if else None

    def faults(self, row: "Row") -> list[str]:
        """Why the row does not pass, for each baseline that stops it."""
        tests = [c for c in row["comparisons"] if c["kind"] not in ("upper-bound", "ablation")]
        if not tests:
            raise InputError(
                f"{row['name']} was tested against no baseline, so the gate cannot judge it. "
                "It has to be a complete entry, beside at least one baseline."
            )
        return [f"against {c['baseline']}, {fault}" for c in tests if (fault := self._fault(c))]

    def _fault(self, comparison: "Comparison") -> str | None:
        verdict, gain = comparison["verdict"], comparison.get("least_gain")
        if comparison["p"] is None or (self.margin is not None and gain is None):
            return "the two cannot be tested"
        if self.margin is not None and gain is not None:
            needed = 0 - self.margin if self.fail_if == "worse" else self.margin
            short = f"the lower bound of its gain, {gain:+.4g}, is not above {needed:+g}"
            return None if gain > needed else short
        if self.fail_if == "not-better":
            return None if verdict == "better" else f"the verdict is {verdict}"
        difference = comparison["difference"]
        if (difference["low"] is None) != (difference["high"] is None):
            raise InputError("A one-sided test never says worse. Give --fail-if worse a --margin.")
        return "the verdict is worse" if verdict == "worse" else None

    def enforce(self, rows: "Sequence[tuple[str, Row]]", sealed: bool = False) -> None:
        """Each row comes with what to call it. A failure that can be seen outranks a seal."""
        faults = [f"{name}: {fault}." for name, row in rows for fault in self.faults(row)]
        for fault in faults:
            click.echo(on_one_line(f"Gate failed for {fault}"), err=True)
        if faults:
            raise click.exceptions.Exit(FAILED)
        if sealed:
            click.echo("The result is sealed, so the gate cannot judge it.", err=True)
            raise click.exceptions.Exit(SEALED)
        if not rows:
            raise InputError("There is no entry for the gate to judge.")
        if self.fail_if == "worse" and self.margin is None:
            print_notices(["Not significantly worse may still be worse. --margin bounds the loss."])
        click.echo("Gate passed.", err=True)

    def enforce_submitted(self, answers: Sequence[Any]) -> None:
        """A row is judged as it stands after the last of its files."""
        from leaderboard.reports.excerpt import row_label

        latest = {(each["row_id"], each["split"], each["phase"]): each for each in answers}.values()
        for each in latest:
            if not (each["row"] or each["sealed"]):
                raise InputError(f"Submission {each['id']} makes no row for the gate to judge.")
        rows = [
            (f"{row_label(each['row'])} on {each['dataset']}/{each['split']}", each["row"])
            for each in latest
            if not each["sealed"]
        ]
        self.enforce(rows, sealed=len(rows) < len(latest))
