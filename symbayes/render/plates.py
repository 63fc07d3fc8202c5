"""A plate model as a teacher would set it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

from symbayes.model.plates.model import PlateLaw
from symbayes.model.problem import Problem
from symbayes.render.outline import Block, Paragraph
from symbayes.syntax.decimals import decimal
from symbayes.syntax.printing import chained
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Group, Indexed, Keyword, Name, Node, Rel, Text, call, element, equal, relation
from symbayes.syntax.walk import walk

_MOST_VALUES = 30  # along one axis, that are printed
_MOST_ROWS = 8


def statement(problem: Problem) -> Iterator[Block]:
    model = problem.plates
    assert model is not None
    for place, law in enumerate(model.laws):
        yield Paragraph(_law(law), "" if place else "Model")
    given = [
        *model.likelihoods,
        *(equal(*pair) for pair in model.definitions.items()),
        *_with_labels(chained(model.facts)),
    ]
    if given:
        yield Paragraph(say("{}.", listed(given)), "Given")
    if model.hidden:
        yield Paragraph(say("{}.", listed(map(model.member, sorted(model.hidden)))), "Hidden")
    if problem.data:
        yield Paragraph(
            say("{}.", listed(equal(Name(name), _shown(each)) for name, each in problem.data.items())), "Data"
        )


def _with_labels(facts: Sequence[Node]) -> Iterator[Node]:
    """g ∈ {1, …, K} for a whole number between those ends."""
    labels = {each.terms[1] for each in facts if isinstance(each, Rel) and each.ops == ("<=", "<=")}
    wholes = {call("integer", each): each for each in labels}
    for fact in facts:
        if isinstance(fact, Rel) and fact.ops == ("<=", "<=") and call("integer", fact.terms[1]) in facts:
            yield relation(fact.terms[1], "in", Group("{}", (fact.terms[0], Name("..."), fact.terms[2])))
        elif fact not in wholes:
            yield fact


def _law(law: PlateLaw) -> Prose:
    variable = law.variable
    if law.vector and law.written.name != "Categorical" and isinstance(variable, Indexed):
        variable = element(variable.base, *variable.indices[:-1])
    each = say(", independently for {}", listed(law.spans)) if law.spans else ()
    is_chain = any(isinstance(part, Indexed) and part.base == law.name for part in walk(law.written))
    each = say(", given the earlier values, for {}", listed(law.spans)) if is_chain else each
    clauses = [say(f" {own.name} {{}}", own.value) for own in law.statement.given if isinstance(own, Keyword)]
    return say("{}{}{}.", relation(variable, "~", law.written), sum(clauses, ()), each)


def _shown(given: Any) -> Node:
    if isinstance(given, Mapping):
        pairs = [Rel((Text(word), _shown(each)), ("→",)) for word, each in islice(given.items(), _MOST_VALUES)]
        return Group("{}", (*pairs, *[Name("...")] * (len(given) > _MOST_VALUES)))
    if isinstance(given, tuple | list) and len(given) > _MOST_ROWS and isinstance(given[0], tuple | list):
        return Group("()", (*map(_shown, given[:_MOST_ROWS]), Name("...")))
    if isinstance(given, tuple | list):
        return Group("()", (*map(_shown, given[:_MOST_VALUES]), *[Name("...")] * (len(given) > _MOST_VALUES)))
    if isinstance(given, float) and math.isfinite(given):
        given = Fraction(str(given))  # as the sheet has it
    return decimal(given, 15) if isinstance(given, Fraction | float | int) else Text(str(given))
