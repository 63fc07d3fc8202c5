"""The notation that a problem's answers use, said once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from symbayes.render.conventions import Orders
from symbayes.render.outline import Paragraph
from symbayes.syntax.printing.printer import whole_sample
from symbayes.syntax.printing.textbook import tabled
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.records import formulas_in
from symbayes.syntax.tree import Alias, Call, IndexRange, Leaf, Name, Node, Reduction, call, equal
from symbayes.syntax.walk import walk

_LAWS = {"z": "the standard normal law", "t": "Student's law", "chi": "the chi-squared law", "F": "the F law"}
_FREEDOM = {"z": (), "t": ("nu",), "chi": ("nu",), "F": ("nu1", "nu2")}
_ALPHA = Name("alpha")


def notation(answers: Iterable[Node], calls: Sequence[Call], orders: Orders) -> Iterator[Paragraph]:
    """For the means in the `answers`, the points among a document's `calls`, and the `orders` of laws' arguments."""
    sentences = [*_means(answers), *_arguments(orders), *_points(calls)]
    if sentences:
        yield Paragraph(say(" ".join(["{}"] * len(sentences)), *sentences), "Notation")


def calls_in(record: object) -> list[Call]:
    """Those that a reader sees, which leaves out what short names stand for."""
    found, pending = [], list(formulas_in(record))[::-1]
    while pending:
        if isinstance(part := pending.pop(), Call):
            found.append(part)
        if not isinstance(part, Leaf):
            pending += (part.shown,) if isinstance(part, Alias) else part.children()
    return found


def _means(answers: Iterable[Node]) -> Iterator[Prose]:
    averages = (part for each in answers for part in walk(each) if isinstance(part, Reduction) and part.op == "mean")
    means = dict.fromkeys(filter(whole_sample, averages))
    if meanings := [
        equal(mean, 1 / mean.span.high * replace(mean, op="sum")) for mean in means if isinstance(mean.span, IndexRange)
    ]:
        yield say("{}.", listed(meanings))


def _arguments(orders: Orders) -> Iterator[Prose]:
    laws = [f"{name}({', '.join(slots)})" for name, slots in orders.items()]
    yield from [say("Laws are written {}.", listed(laws))] * bool(laws)


def _points(calls: Sequence[Call]) -> Iterator[Prose]:
    """Books differ on whether the subscript is the probability above or below."""
    points = [each for each in calls if each.name == "quantile" and each.args[1:]]
    laws = {found[0]: each.args[0] for each in points if (found := tabled(each))}
    for letter, law in sorted(laws.items(), key=lambda pair: list(_LAWS).index(pair[0])):
        assert isinstance(law, Call)
        freedom = tuple(map(Name, _FREEDOM[letter]))
        point = call("quantile", replace(law, args=freedom or law.args), 1 - _ALPHA)
        degrees = say(" with {} degrees of freedom", listed(freedom)) if freedom else ()
        yield say("{} has probability {} above it under {}{}.", point, _ALPHA, _LAWS[letter], degrees)
    if not all(map(tabled, points)):
        yield say("{} is the {}-quantile of a law.", call("quantile", _ALPHA), _ALPHA)
