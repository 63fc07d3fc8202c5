"""`expect`: the mean of a formula in random variables, by the first of a list of small rules that applies.

A rule takes a builder, a formula and a space. It returns a `Mean`, or None if the formula is not of its kind, or
raises Unworkable; then its steps and conditions are dropped and the next is tried. It raises Diverges only where the
mean surely does not exist. No rule gives a value without having shown that it does.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, Opaque, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, given
from symbayes.algebra.signs import Facts
from symbayes.derivation.builder import Builder, chain
from symbayes.derivation.context import Context
from symbayes.derivation.step import Step
from symbayes.distributions.integration import Moment, as_indicator
from symbayes.distributions.space import PointMass, Space
from symbayes.distributions.working.stretches import cases_of, cut, has_kink
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.printing import plain
from symbayes.syntax.printing.chains import chained
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.relations import mirrored
from symbayes.syntax.tree import Indexed, IndexRange, Mul, Name, Node, Operator, Reduction, Rel, equal
from symbayes.syntax.walk import mentions, names, rewrite


@dataclass(frozen=True, slots=True)
class Mean:
    value: Expr
    how: Prose
    written: tuple[Node, ...] = ()  # an integral that gives it
    kernel: str = ""  # the standard result that works the integral; with none, the value is just that integral
    moment: Moment | None = None  # the integral under one law, where its moves are worth showing
    opening: Prose = ()  # what introduces those moves

    @property
    def is_worked(self) -> bool:
        return bool(self.kernel or not self.written)


def expect(work: Builder, expr: Expr, space: Space) -> Mean:
    """The means that it uses on the way, and its side conditions, go to `work`. Raises Diverges or Unworkable."""
    expr = sympy.S(expr)
    is_exclusive = space.weight is not None or expr.has(PointMass)  # no other rule knows of these
    if not (space.is_random(expr) or is_exclusive):
        return Mean(expr, say("It is a constant"))
    work.spend()
    _refuse_hidden_chance(expr, space)
    from symbayes.distributions.rules import RULES  # late: the rules call this function in turn

    failure = None
    for rule in RULES:
        attempt = work.branch()
        try:
            found = rule(attempt, expr, space)
        except Unworkable as reason:
            if is_exclusive:
                raise
            failure = failure or reason
            continue
        except Diverges:
            work.add(*attempt.steps)
            raise
        # The total of a vector of counts is fixed, and is written as their sum.
        if found and all(law.written.name == "Multinomial" for law in space.laws_in(found.value)):
            work.merge(attempt, space.facts)
            return found
    raise failure or Unworkable("no rule of symbayes applies to it")


def _refuse_hidden_chance(expr: Expr, space: Space) -> None:
    """The rules take for constant whatever they cannot look into."""
    for atom in expr.atoms(Opaque):
        if space.is_random(atom) and (not isinstance(atom.node, Indexed) or space.is_random(to_sympy(atom.node.index))):
            raise Unworkable(f"symbayes cannot average {plain(atom.node)}")
    sizes = [to_sympy(law.span.high) for law in space.laws_in(expr) if law.span]
    if any(map(space.is_random, (*sizes, *(each.size for each in expr.atoms(Aggregate))))):
        raise Unworkable("the number of terms is random")


def note(work: Builder, expr: Expr, found: Mean, space: Space) -> Expr:
    """Writes a mean that is needed on the way as a step of its own."""
    if label := label_of(expr, space):
        for step in told(work.context, label, found, space.facts, space.shown):
            work.note(step)
    return found.value


def label_of(expr: Expr, space: Space) -> Node | None:
    """Its mean as a reader knows it: a density, a probability or an expectation."""
    tree = space.context.tree
    if expr.has(PointMass):
        masses = sympy.Mul.make_args(expr)
        is_density = all(isinstance(each, PointMass) for each in masses)
        return space.label("pdf", *(equal(*map(tree, each.args)) for each in masses)) if is_density else None
    of = rewrite(tree(expr), as_indicator)
    if not is_event(expr):
        return space.label("E", of)
    events = conjuncts(*(event for each in (of.factors if isinstance(of, Mul) else (of,)) for event in each.children()))
    return space.label("P", *(_variable_first(each, space) for each in events))


def is_event(expr: Expr) -> bool:
    """Whether it is a product of indicators."""
    return all(each.is_Piecewise and [piece for piece, _ in each.args] == [1, 0] for each in sympy.Mul.make_args(expr))


def told(context: Context, label: Node, found: Mean, facts: Facts, shown: Callable[[Expr], Node]) -> list[Step]:
    """The steps that say how a mean was found. Where its value has cases, each has its own limits."""
    how, value, kind = say("{}.", found.how), shown(found.value), getattr(label, "name", "")
    partly = found.moment.iterated[1:] if found.moment and found.written == (found.moment.written,) else ()
    if (place := max((k for k, each in enumerate(found.written) if has_kink(each)), default=None)) is None:
        return [Step(how, chain(label, *found.written, *partly, value))]
    symbolic, (last, *later) = found.written[:place], found.written[place:]

    def lines(known: Facts) -> list[Node]:
        whole = cut(context, last, known, *partly)
        return [*_solved(label, found, whole), whole, *(cut(context, each, known) for each in partly)]

    def in_case(form: Expr, relations: tuple[Expr, ...]) -> Step:
        if kind == "pdf":  # single points do not matter to a density
            relations = tuple(each.strict if each.rel_op[0] in "<>" else each for each in relations)
        conditions = tuple(map(context.tree, relations))
        claim = chain(label, *lines(given(facts, *relations)), shown(form))
        return Step(say("For {}:", listed(chained(conditions))), claim, conditions)

    try:
        if not found.value.is_Piecewise:
            return [Step(how, chain(label, *symbolic, *lines(facts), *later, value))]
        steps = [in_case(*each) for each in cases_of(found.value, (0, 1) if kind == "P" else (0,))]
    except Unworkable:
        steps = []
    if not steps:
        return [Step(how, chain(label, *(symbolic or [last]), value))]
    if symbolic:
        steps.insert(0, Step(how, chain(label, *symbolic)))
    else:
        steps[0] = replace(steps[0], reason=say("{} {}", how, steps[0].reason))
    rest = {form for form, _ in found.value.args if form == 0 or (form == 1 and kind == "P")}
    ending = "Elsewhere it is {}.".format(" or ".join(map(str, sorted(rest)))) if rest else "Put the cases together."
    return [*steps, Step(say(ending), equal(label, value))]


def _solved(label: Node, found: Mean, integral: Node) -> list[Node]:
    """P(a < X < b), where the event was about a function of X."""
    moment = found.moment
    if not (moment and moment.range and is_event(moment.of) and isinstance(label, Operator) and label.name == "P"):
        return []
    x = moment.law.variable
    is_of_function = all(isinstance(each, Rel) and x not in each.terms for each in label.args)
    if not (is_of_function and isinstance(integral, Reduction) and isinstance(span := integral.span, IndexRange)):
        return []
    if not isinstance(moment.written, Reduction) or not isinstance(whole := moment.written.span, IndexRange):
        return []
    if not mentions(label, names(x)) or not isinstance(x, Name):
        return []
    terms = (*[span.low] * (span.low != whole.low), x, *[span.high] * (span.high != whole.high))
    return [replace(label, args=(_as_bound(terms, x),))] if terms[1:] else []


def _as_bound(terms: tuple[Node, ...], x: Node) -> Node:
    event = Rel(terms, ("<=",) * (len(terms) - 1))
    return mirrored(event) if terms[-1] == x else event


def quietly(work: Builder, expr: Expr, space: Space) -> Mean:
    """Without steps, as in a space whose variables are not the problem's own."""
    inner = work.branch()
    found = expect(inner, expr, space)
    work.merge(inner, space.facts, steps=False)
    return found


def _variable_first(event: Node, space: Space) -> Node:
    """SymPy turns `T = t` round."""
    if isinstance(event, Rel) and not space.is_random(to_sympy(event.terms[0])):
        return mirrored(event)
    return event
