"""`symbayes check`: a verdict on one answer, or on a student's working."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from symbayes.errors import SymbayesError

if TYPE_CHECKING:
    from symbayes.grading import Verdict

_EXIT_STATUS = {"correct": 0, "incorrect": 1, "unreadable": 3, "undecided": 3}


def check(
    problem: Annotated[str, typer.Argument(help="A .sb file, the problem itself, or - for standard input.")],
    answer: Annotated[str | None, typer.Argument(help="In plain text, LaTeX or Unicode.")] = None,
    working: Annotated[Path | None, typer.Option(help="A text file of working, with one step on each line.")] = None,
    target: Annotated[str | None, typer.Option(help="The result to check, where the problem has several.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
) -> None:
    """Check an answer, or find the first wrong line of a student's working."""
    if answer is not None and answer[:2] == "--" and answer[2:3].isalpha():
        raise SymbayesError(f"No such option: {answer}. The options are --working, --target and --json.")
    if (answer is None) == (working is None):
        raise SymbayesError("Give either an answer, in quotes, or --working FILE.")

    from symbayes import grading
    from symbayes.cli.sources import load
    from symbayes.files import read_text

    if working is None:
        verdict = grading.check(load(problem), answer or "", target)
    else:
        text = sys.stdin.read() if str(working) == "-" else read_text(working)
        verdict = grading.check_working(load(problem), text.splitlines(), target)
    typer.echo(json.dumps(verdict.to_dict(), indent=2) if as_json else _described(verdict))
    raise typer.Exit(_EXIT_STATUS[verdict.status])


def _described(verdict: "Verdict") -> str:
    from symbayes.notation.printing import unicode

    remarks = [verdict.mistake, verdict.first_error and f"line {verdict.first_error}"]
    if verdict.status in ("correct", "incorrect"):
        remarks.append("proved" if verdict.proved else "by high-precision trials")
    remark = ", ".join(str(each) for each in remarks if each)
    lines = [f"{verdict.status} ({remark})" if remark else verdict.status, verdict.feedback]
    if verdict.read is not None:
        lines.append(f"Read as: {unicode(verdict.read)}")
    if witness := verdict.witness:
        values = ", ".join(f"{unicode(name)} = {unicode(value)}" for name, value in witness.values)
        sides = f"gives {unicode(witness.left)}, and the truth is {unicode(witness.right)}."
        lines.append(f"With {values} it {sides}" if values else f"It {sides}")
    return "\n".join(lines)
