"""The notation that a problem's answers use, said once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symbayes.render.outline import Paragraph
from symbayes.solving import Solved
from symbayes.syntax.printing.printer import whole_sample
from symbayes.syntax.printing.textbook import tabled
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Call, IndexRange, Name, Node, Reduction, call, equal
from symbayes.syntax.walk import walk

_LAWS = {"z": "the standard normal law", "t": "Student's law", "chi": "the chi-squared law", "F": "the F law"}
_FREEDOM = {"z": (), "t": ("nu",), "chi": ("nu",), "F": ("nu1", "nu2")}


def notation(solved: Solved, has_results: bool, has_steps: bool) -> Iterator[Paragraph]:
    """For what the document shows: the goals, and perhaps their results and steps."""
    results = solved.results if has_results else ()
    answers = [each.formula for each in results if each.formula]
    ends = (end for each in results for end in each.bounds or ())
    shown = [*(each.subject for each in solved.results), *answers, *ends]
    for step in (each for own in solved.solutions * has_steps for top in own.steps for each in top.flattened()):
        shown += (each for each in (*step.reason, step.claim) if isinstance(each, Node))
    sentences = [*_means(_parts(answers * has_steps)), *_points(_parts(shown))]
    if sentences:
        yield Paragraph(say(" ".join(["{}"] * len(sentences)), *sentences), "Notation")


def _parts(formulas: Sequence[Node]) -> list[Node]:
    return [part for each in formulas for part in walk(each)]


def _means(parts: Sequence[Node]) -> Iterator[Prose]:
    averages = (each for each in parts if isinstance(each, Reduction) and each.op == "mean")
    means = dict.fromkeys(filter(whole_sample, averages))
    if meanings := [
        equal(mean, 1 / mean.span.high * replace(mean, op="sum")) for mean in means if isinstance(mean.span, IndexRange)
    ]:
        yield say("{}.", listed(meanings))


def _points(parts: Sequence[Node]) -> Iterator[Prose]:
    """Books differ on whether the subscript is the probability above or below."""
    points = (each for each in parts if isinstance(each, Call) and each.name == "quantile")
    laws = {found[0]: each.args[0] for each in points if (found := tabled(each))}
    for letter, law in laws.items():
        assert isinstance(law, Call)
        freedom, alpha = tuple(map(Name, _FREEDOM[letter])), Name("alpha")
        point = call("quantile", replace(law, args=freedom or law.args), 1 - alpha)
        degrees = say(" with {} degrees of freedom", listed(freedom)) if freedom else ()
        yield say("{} has probability {} above it under {}{}.", point, alpha, _LAWS[letter], degrees)
