"""A problem in vectors and matrices as a teacher would set it."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from symbayes.model.matrices.laws import MatrixLaw
from symbayes.model.matrices.model import MatrixModel
from symbayes.model.problem import Estimate, Problem
from symbayes.render.outline import Block, Formula, Paragraph
from symbayes.syntax.decimals import decimal
from symbayes.syntax.matrices import Shape
from symbayes.syntax.printing import chained
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ONE, Call, Group, Indexed, Name, Node, Text, equal, relation
from symbayes.syntax.walk import names

_MOST_ROWS = 8  # along one axis of the data, that are printed


def statement(problem: Problem) -> Iterator[Block]:
    model = problem.matrices
    assert model is not None
    if shapes := list(_shapes(model)):
        yield Paragraph(say("{}.", listed(shapes)), "Shapes")
    for place, law in enumerate(model.laws):
        yield Paragraph(_law(law), "" if place else "Model")
    for each in model.log_likelihoods:
        yield Paragraph(("The log-likelihood has the term" if model.laws else "The log-likelihood is",))
        yield Formula(each)
    for goal in problem.goals if model.objective else ():
        if isinstance(goal, Estimate) and goal.method in ("minimize", "maximize") and model.objective:
            verb = goal.method.capitalize().replace("ize", "ise")
            yield Paragraph(say("{} {} over {}.", verb, model.objective, listed(goal.targets)), "Objective")
    if given := list(_given(model)):
        yield Paragraph((*[part for each in given for part in (*each, ". ")][:-1], "."), "Given")
    if model.hidden:
        yield Paragraph(say("{}.", listed(_member(name, model) for name in sorted(model.hidden))), "Hidden")
    if problem.data:
        yield Paragraph(say("{}.", listed(_datum(name, each) for name, each in problem.data.items())), "Data")


def _member(name: str, model: MatrixModel) -> Node:
    return Indexed(name, Name(model.samples[name].index)) if name in model.samples else Name(name)


def _shapes(model: MatrixModel) -> Iterator[Prose]:
    defined = {names(each)[0] for each in model.definitions}
    alike: dict[Shape, list[Node]] = {}
    for name, shape in model.shapes.items():
        if not shape.is_scalar and name not in defined:
            alike.setdefault(shape, []).append(_member(name, model))
    for shape, (*first, last) in alike.items():
        reals = Call("reals", shape[: 1 if shape.columns == ONE else 2])
        yield (*(part for each in first for part in (each, ", ")), relation(last, "in", reals))


def _law(law: MatrixLaw) -> Prose:
    each = say(", independently for {}", law.span) if law.span else ()
    by_entry = ", entry by entry and independently" * bool(law.scalar and law.shape.is_vector)
    return say("{}{}{}.", relation(law.variable, "~", law.written), by_entry, each)


def _given(model: MatrixModel) -> Iterator[Prose]:
    if stated := [*(equal(*pair) for pair in model.definitions.items()), *chained(model.facts)]:
        yield listed(stated)
    yield from (say("{} are independent", listed(members)) for members in model.independent)
    lawless = (name for name in model.random if not model.law_of(name))
    for word, own in {"constant": sorted(model.constants), "random": sorted(lawless)}.items():
        if own:
            yield say("{} {} {}", listed(_member(name, model) for name in own), "are" if own[1:] else "is", word)


def _datum(name: str, given: Any) -> Node:
    return equal(Name(name), _shown(given))


def _shown(given: Any) -> Node:
    if isinstance(given, Sequence) and not isinstance(given, str | Mapping):
        items = [_shown(each) for each in given[:_MOST_ROWS]]
        dots = items[0].map(lambda _: Name("...")) if items and isinstance(items[0], Group) else Name("...")
        return Group("[]", (*items, *[dots] * (len(given) > _MOST_ROWS)))
    return decimal(given, 15) if isinstance(given, Fraction | float | int) else Text(str(given))
