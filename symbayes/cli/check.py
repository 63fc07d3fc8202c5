"""`symbayes check`: a verdict on one answer, or on a student's working."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from symbayes.errors import SymbayesError

if TYPE_CHECKING:
    from symbayes.grading import Verdict
    from symbayes.solving import Solved

_EXIT_STATUS = {"correct": 0, "incorrect": 1, "unreadable": 3, "undecided": 3}


@click.command(context_settings={"ignore_unknown_options": True})  # an answer may start with a minus
@click.argument("problem")
@click.argument("answer", required=False)
@click.option(
    "--working",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A text file of working, with one step on each line.",
)
@click.option("--target", metavar="NAME", help="The result to check, where the problem has several.")
@click.option("--hint", type=click.IntRange(1), metavar="N", help="Print the first N hints, in place of a verdict.")
@click.option("--variant", metavar="ID", help="The student's ID, where the problem has vary.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def check(
    problem: str,
    answer: str | None,
    working: Path | None,
    target: str | None,
    hint: int | None,
    variant: str | None,
    as_json: bool,
) -> None:
    """Check an answer, or a student's working.

    PROBLEM is a .sb file, the problem itself, or - for standard input. ANSWER is plain text, LaTeX or Unicode.

    \b
    Examples:
      symbayes check "x[i] ~ Exponential(lambda)" "n/sum(xi)"
      symbayes check coin.sb --working steps.txt
    """
    if answer is not None and answer[:2] == "--" and answer[2:3].isalpha():
        raise SymbayesError(f"No such option: {answer}. See symbayes check --help.")
    if sum(each is not None for each in (answer, working, hint)) != 1:
        raise SymbayesError("Give either an answer, in quotes, or --working FILE, or --hint N.")

    from symbayes import grading
    from symbayes.cli.sources import load
    from symbayes.files import read_text

    if hint:
        return _print_hints(load(problem, id=variant), target, hint, as_json)
    if working is None:
        verdict = grading.check(load(problem, id=variant), answer or "", target)
    else:
        text = sys.stdin.read() if str(working) == "-" else read_text(working)
        verdict = grading.check_working(load(problem, id=variant), text.splitlines(), target)
    click.echo(json.dumps(verdict.to_dict(), indent=2) if as_json else _described(verdict))
    sys.exit(_EXIT_STATUS[verdict.status])


def _print_hints(solved: "Solved", target: str | None, count: int, as_json: bool) -> None:
    from symbayes.grading.hints import hints
    from symbayes.syntax.printing import prose_text

    if not (every := [prose_text(hint) for hint in hints(solved, target)]):
        raise SymbayesError("There are no hints, since the problem could not be solved.")
    lines = (f"Hint {number} of {len(every)}: {hint}" for number, hint in enumerate(every[:count], 1))
    click.echo(json.dumps({"hints": every[:count], "total": len(every)}, indent=2) if as_json else "\n".join(lines))


def _described(verdict: "Verdict") -> str:
    from symbayes.syntax.printing import unicode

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
