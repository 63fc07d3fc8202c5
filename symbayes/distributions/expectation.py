"""`expect`: the mean of a formula in random variables, by the first of a list of small rules that applies.

A rule takes a builder, a formula and a space. It returns a `Mean`, or None if the formula is not of its kind, or
raises Unworkable; then its steps and conditions are dropped and the next is tried. It raises Diverges only where the
mean surely does not exist. No rule gives a value without having shown that it does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, Opaque, symbol, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, given, integral
from symbayes.algebra.signs import Facts, facts_in, follows
from symbayes.derivation.builder import Builder, chain
from symbayes.derivation.context import Context
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.integration import Moment, as_indicator
from symbayes.distributions.space import PointMass, Space
from symbayes.distributions.working.kernels import to_kernel
from symbayes.distributions.working.stretches import cases_of, cut, has_kink
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.printing.chains import chained
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.relations import mirrored
from symbayes.syntax.tree import (
    ZERO,
    Add,
    Choice,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    add,
    equal,
)
from symbayes.syntax.walk import mentions, names, outermost, rewrite

_ELSEWHERE: dict[tuple[object, ...], str] = {
    (0,): "Elsewhere it is 0.",
    (1,): "Elsewhere the event is certain.",
    (0, 1): "Elsewhere the event is impossible or certain.",
}


@dataclass(frozen=True, slots=True)
class Mean:
    value: Expr
    how: Prose
    written: tuple[Node, ...] = ()  # an integral that gives it
    kernel: str = ""  # the standard result that works the integral; with none, the value is just that integral
    moment: Moment | None = None  # the integral under one law, where its moves are worth showing
    opening: Prose = ()  # what introduces those moves
    cue: Cue | None = None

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
    is_exclusive = is_exclusive or has_random_count(expr, space)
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


def has_random_count(expr: Expr, space: Space) -> bool:
    sizes = [to_sympy(law.span.high) for law in space.laws_in(expr) if law.span]
    return any(map(space.is_random, (*sizes, *(each.size for each in expr.atoms(Aggregate)))))


def note(work: Builder, expr: Expr, found: Mean, space: Space) -> Expr:
    """Writes a mean that is needed on the way as a step of its own."""
    if label := label_of(expr, space):
        for step in told(work.context, label, found, space.facts, space.shown):
            work.note(step)
    return found.value


def label_of(expr: Expr, space: Space) -> Operator | None:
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
    return space.label("P", *(_variable_first(each, space) for each in strongest(events, space.facts)))


def strongest(events: Sequence[Node], facts: Facts) -> list[Node]:
    """Without a bound that another implies, as X > s + t does X > s."""
    kept = list(events)
    bounds = [each for each in events if isinstance(each, Rel) and each.ops[0][0] in "<>="]
    for weak, strong in permutations(bounds, 2):
        is_open = weak.ops != ("=",) and {weak, strong} <= {*kept} and not follows(weak, facts)
        if is_open and follows(weak, facts.plus(facts_in(strong))):
            kept.remove(weak)
    return kept


def is_event(expr: Expr) -> bool:
    """Whether it is a product of indicators."""
    return all(each.is_Piecewise and [piece for piece, _ in each.args] == [1, 0] for each in sympy.Mul.make_args(expr))


def told(context: Context, label: Node, found: Mean, facts: Facts, shown: Callable[[Expr], Node]) -> list[Step]:
    """The steps that say how a mean was found. Where its value has cases, each has its own limits."""
    how, value, kind = say("{}.", found.how), shown(found.value), getattr(label, "name", "")
    partly = found.moment.iterated[1:] if found.moment and found.written == (found.moment.written,) else ()

    def steps_to(
        reason: Prose, lines: list[Node], end: Node, known: Facts, holding: tuple[Node, ...] = ()
    ) -> list[Step]:
        is_worked = lines and found.kernel and not is_event(found.moment.of if found.moment else sympy.S.One)
        if not (is_worked and (move := to_kernel(context, lines[-1], known))):
            lines = [*lines, *_term_by_term(context, lines[-1])] if lines else lines
            return [Step(reason, chain(label, *lines, end), holding, cue=found.cue)]
        if found.kernel in prose_text(reason) or (holding and move.is_routine):
            return [Step(reason, chain(label, *lines, *move.lines, end), (*holding, *move.conditions))]
        second = Step(move.reason, chain(label, *move.lines, end), (*holding, *move.conditions))
        return [Step(reason, chain(label, *lines), holding), second]

    if (place := max((k for k, each in enumerate(found.written) if has_kink(each)), default=None)) is None:
        return steps_to(how, [*found.written, *partly], value, facts)
    symbolic, (last, *later) = found.written[:place], found.written[place:]

    def lines(known: Facts) -> list[Node]:
        whole = cut(context, last, known, *partly)
        return [*_solved(label, found, whole), whole, *(cut(context, each, known) for each in partly)]

    def in_case(form: Expr, relations: tuple[Expr, ...], words: str, opening: Prose, *first: Node) -> list[Step]:
        if kind == "pdf":  # single points do not matter to a density
            relations = tuple(each.strict if each.rel_op[0] in "<>" else each for each in relations)
        conditions, known = tuple(map(context.tree, relations)), given(facts, *relations)
        end = value.then if isinstance(value, Choice) and value.otherwise == ZERO else shown(form)
        reason = (*opening, *say(words, listed(chained(conditions))))
        return steps_to(reason, [*(cut(context, each, known) for each in first), *lines(known)], end, known, conditions)

    try:
        if not found.value.is_Piecewise:
            return steps_to(how, [*symbolic, *lines(facts), *later], value, facts)
        cases = list(cases_of(found.value, (0, 1) if kind == "P" else (0,)))
        rest = sorted({form for form, _ in found.value.args if form == 0 or (form == 1 and kind == "P")})
        if len(cases) == 1 and rest == [0]:
            steps = in_case(*cases[0], " It is 0 unless {}, and then:", how, *symbolic)
        else:
            steps = [Step(how, chain(label, *symbolic))] if symbolic and cases else []
            for case in cases:
                steps += in_case(*case, "For {}:", () if steps else (*how, " "))
            steps += [Step(say(_ELSEWHERE[tuple(rest)]))] if rest and steps else []
    except Unworkable:
        steps = []
    if not steps:
        return [Step(how, chain(label, *(symbolic or [last]), value))]
    return [*steps, Step(say("Put the cases together."), equal(label, value), cue=Cue.GATHERS)]


def _term_by_term(context: Context, written: Node) -> list[Node]:
    """The value of each integral in a sum of them, where those are numbers."""
    values = []
    for term in written.terms if isinstance(written, Add) else ():
        if not (isinstance(term, Reduction) and term.op == "integral" and isinstance(span := term.span, IndexRange)):
            return []
        if has_kink(term) or any(outermost(term.body)) or {*names(term)} - {"pi", "oo"}:
            return []
        try:
            low, high = map(to_sympy, (span.low, span.high))
            values.append(context.neat(integral(to_sympy(term.body), symbol(span.index), low, high, Facts()).value))
        except (Unworkable, Diverges):
            return []
    return [add(values)] if values else []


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
    is_strict = all(isinstance(each, Rel) and {*each.ops} <= {"<", ">"} for each in label.args)
    terms = (*[span.low] * (span.low != whole.low), x, *[span.high] * (span.high != whole.high))
    return [replace(label, args=(_as_bound(terms, x, is_strict),))] if terms[1:] else []


def _as_bound(terms: tuple[Node, ...], x: Node, is_strict: bool) -> Node:
    event = Rel(terms, ("<" if is_strict else "<=",) * (len(terms) - 1))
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
        event = mirrored(event)
    if isinstance(event, Rel) and event.ops == ("=",) and isinstance(event.terms[0], Add):  # Y + x = n is Y = n - x
        left, right = map(to_sympy, event.terms)
        if len(random := [each for each in sympy.Add.make_args(left) if space.is_random(each)]) == 1:
            return equal(*map(space.context.tree, (random[0], right - left + random[0])))
    return event
