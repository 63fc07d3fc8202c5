"""`expect`: the mean of a formula in random variables, by the first of a list of small rules that applies.

A rule takes a builder, a formula and a space. It returns a `Mean`, or None if the formula is not of its kind, or
raises Unworkable; then its steps and conditions are dropped and the next is tried. It raises Diverges only where the
mean surely does not exist. No rule gives a value without having shown that it does.
"""

from dataclasses import dataclass

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, Opaque, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.derivation.builder import Builder, chain
from symbayes.derivation.step import Step
from symbayes.distributions.integration import Moment, as_indicator
from symbayes.distributions.space import PointMass, Space
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.relations import mirrored
from symbayes.syntax.tree import Call, Indexed, Mul, Node, Rel, equal
from symbayes.syntax.walk import rewrite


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
    if expr.has(PointMass):
        masses = sympy.Mul.make_args(expr)
        if all(isinstance(each, PointMass) for each in masses):
            label = space.label("pdf", *(equal(*map(work.context.tree, each.args)) for each in masses))
            work.note(Step(say("{}.", found.how), chain(label, *found.written, space.shown(found.value))))
        return found.value
    of, value = rewrite(work.context.tree(expr), as_indicator), space.shown(found.value)
    factors = of.factors if isinstance(of, Mul) else (of,)
    if all(isinstance(each, Call) and each.name == "indicator" for each in factors):
        events = conjuncts(*(event for each in factors for event in each.children()))
        label = space.label("P", *(_variable_first(each, space) for each in events))
    else:
        label = space.label("E", of)
    work.note(Step(say("{}.", found.how), chain(label, *found.written, value)))
    return found.value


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
