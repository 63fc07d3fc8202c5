"""Sums or integrates hidden variables out of each row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.signs import Facts, follows, sign
from symbayes.derivation.builder import NoAnswer, chain, unsolved
from symbayes.derivation.step import Step
from symbayes.model.cases import at_values
from symbayes.model.families.law import TRUNCATED, Law
from symbayes.model.families.tables import inside_support
from symbayes.model.problem import Problem
from symbayes.model.symbols import components
from symbayes.solving.collected.row import Row, as_bound, facts_of
from symbayes.syntax import tree
from symbayes.syntax.chances import both
from symbayes.syntax.prose import listed, say
from symbayes.syntax.relations import closed, is_plainly
from symbayes.syntax.tree import ONE, ZERO, Call, Indexed, Node, Operator, Rel, equal, multiply, node, relation
from symbayes.syntax.walk import literal, mentions, names, substitute, walk

_MOST_TERMS = 16  # of a mixture that is written out


def groups(problem: Problem) -> Iterator[tuple[list[Law], list[Law]]]:
    """The hidden laws and the observed ones that they tie together, parents first."""
    assert problem.model is not None
    laws = [law for law in problem.symbols.laws if law in problem.model.observations]
    links = ({*law.names, *problem.hidden.intersection(names(law.stated))} for law in laws)
    for group in (each for each in components(links) if each & problem.hidden):
        own = [law for law in laws if law.names[0] in group]
        hidden = [law for law in own if not problem.hidden.isdisjoint(law.names)]
        yield hidden, [law for law in own if law not in hidden]


def marginal(hidden: Sequence[Law], seen: Sequence[Law], problem: Problem) -> tuple[Law, list[Step]]:
    """The law of the observed variables of one row, with the hidden ones out of it."""
    laws = [law for law in problem.symbols.laws if law in (*hidden, *seen)]
    _require_rows(hidden, seen, problem)
    own = {name for law in laws for name in law.names}
    known = [each for each in facts_of(problem) if not mentions(each, own)]
    ranges = [each for law in laws for fact in law.ranges for each in _on_constants(fact, hidden, known)]
    row = Row(problem, laws, (*known, *ranges))
    variables = tuple(each for law in seen for each in law.variables)
    mixture = _mixture(hidden, seen, laws)
    found = _by_calculus(row, seen)
    if mixture and not (found and found.is_named):
        found = mixture
    if found is None:
        raise _no_closed_form(hidden)
    joint = multiply(map(inside_support, laws))
    total = mixture and mixture.density
    if not total and not hidden[1:] and not any(mentions(each, problem.hidden) for law in seen for each in law.support):
        total = row.total(joint, hidden[0], hidden[0].support)
    assert found.density is not None
    verb = "Sum" if all(law.discrete for law in hidden) else "Integrate"
    hiding = listed(law.subject for law in hidden)
    reason = say("{} the joint density over the hidden {}, to get that of {}.", verb, hiding, listed(variables))
    label = Operator("pdf", variables)
    shown = [each for each in (total, found.density) if each]
    steps = [Step(reason, chain(tree.Alias(label, shown[0]), *shown))]
    if found.is_named:
        steps.append(Step(say("So {}.", relation(found.variable, "~", found.written))))
        # A hidden variable may have no spread at all, where the observations still have some.
        points = [each for law in hidden if "var" in law.parameters for each in law.ranges]
        ranges = [closed(each) if each in points else each for each in ranges]
        ranges += (each for each in found.ranges if not follows(each, Facts.of((*known, *ranges))))
    return replace(found, ranges=tuple(ranges), span=seen[0].span, clauses=seen[0].clauses), steps


def _no_closed_form(hidden: Sequence[Law]) -> NoAnswer:
    reason = (
        "No closed form was found for the law of the data with {} summed or integrated out. Try estimate ... by EM."
    )
    return unsolved(reason, listed(law.subject for law in hidden))


def _require_rows(hidden: Sequence[Law], seen: Sequence[Law], problem: Problem) -> None:
    """Each row must have hidden variables of its own, and be collected in one way."""
    laws, first = (*hidden, *seen), hidden[0].subject
    variables = {each for law in laws for each in law.variables}
    own = {name for law in laws for name in law.names}
    used = (part for law in laws for part in walk(law.stated) if isinstance(part, Indexed) and part.base in own)
    sums = (part for law in laws for part in walk(law.stated) if isinstance(part, tree.Reduction))
    if (
        len({law.span for law in laws}) > 1
        or not variables.issuperset(used)
        or any(mentions(each, own) for each in sums)
    ):
        raise unsolved(
            "{} is hidden, and ties the rows together. It is summed out only where each row has its own.", first
        )
    if any(law.density is None for law in laws) or not all(problem.hidden.issuperset(law.names) for law in hidden):
        raise _no_closed_form(hidden)
    above = problem.symbols.ancestors(own) - own
    if any(not own.isdisjoint(problem.symbols.parents(name)) for name in above):
        raise _no_closed_form(hidden)
    clauses = [clause for law in laws for clause in law.clauses]
    if (
        any(clause.name == TRUNCATED or mentions(clause, problem.hidden) for clause in clauses)
        or any(law.censorings for law in (laws if seen[1:] else hidden))
        or any(law.weight != seen[0].weight for law in laws if law in seen or law.weight != ONE)
    ):
        raise unsolved(
            "With {} hidden, only weights for whole rows, or the censoring of one sample, are understood.", first
        )


def _on_constants(fact: Node, hidden: Sequence[Law], known: Sequence[Node]) -> list[Node]:
    """What a law's range asks of the constants, since it must hold whatever the hidden variables are."""
    inside = [law for law in hidden if mentions(fact, law.names)]
    if not inside:
        return [fact]
    facts = Facts.of((*known, *(each for law in hidden for each in (*law.ranges, *law.support, *law.wholeness))))
    if follows(fact, facts):
        return []
    if len(inside) == 1 and (values := _values(inside[0])):
        found = [at_values(fact, {inside[0].variable: value}) for value in values]
        if False not in map(is_plainly, found):
            return [each for each in found if not is_plainly(each)]
    elif isinstance(fact, Rel) and ZERO in fact.terms:
        whole = fact.terms[fact.terms[0] == ZERO]
        parts = [each for each in _parts(whole) if mentions(each, inside[0].names)]
        if all(sign(to_sympy(each), facts).nonnegative for each in parts):
            rest = at_values(fact, dict.fromkeys(parts, ONE))
            return _on_constants(rest, hidden, known) if rest != fact else [fact]
    raise unsolved("The model needs {} for every value of {}, which may fail.", fact, inside[0].subject)


def _parts(formula: Node) -> Iterator[Node]:
    """The factors and divisors."""
    if isinstance(formula, tree.Mul | tree.Div):
        yield from (each for child in formula.children() for each in _parts(child))
    else:
        yield formula


def _values(law: Law) -> tuple[Node, ...]:
    """All that it takes, if they are few."""
    if law.variables[1:] or not law.discrete:
        return ()
    bounds = filter(None, (as_bound(each, law.variable) for each in law.support))
    ends = {bound.ops[0][0]: literal(bound.terms[1]) for bound in bounds}
    low, high = ends.get(">"), ends.get("<")
    if low is None or high is None or high - low >= _MOST_TERMS or len(law.support) > 2:
        return law.listed(law.variable)
    return tuple(map(node, range(int(low), int(high) + 1)))


def _mixture(hidden: Sequence[Law], seen: Sequence[Law], laws: Sequence[Law]) -> Law | None:
    """With a term for each value of the hidden variables, which is how a reader expects it."""
    values, own = list(map(_values, hidden)), [name for law in hidden for name in law.names]
    support = tuple(each for law in seen for each in law.support)
    is_plain = all(len(law.support) <= 2 for law in hidden) and not any(mentions(each, own) for each in support)
    if not (is_plain and 0 < prod(map(len, values)) <= _MOST_TERMS):
        return None
    joint = multiply(map(inside_support, laws))
    cases = (dict(zip((law.variable for law in hidden), each, strict=True)) for each in product(*values))
    return _typed(tree.add(at_values(joint, case) for case in cases), seen, support)


def _typed(density: Node, seen: Sequence[Law], support: tuple[Node, ...]) -> Law:
    discrete, variables = all(law.discrete for law in seen), tuple(each for law in seen for each in law.variables)
    return Law(
        variables, Call("pmf" if discrete else "density", (density, *support)), {}, density, support, (), discrete
    )


def _by_calculus(row: Row, seen: Sequence[Law]) -> Law | None:
    variables = [each for law in seen for each in law.variables]
    if not variables[1:]:
        found = row.find(Operator("Law", (row.drawn(variables[0]),)))
        if found is None or found.law is None or found.law.discrete != seen[0].discrete:
            return None
        point = {found.law.variable: variables[0]}
        return replace(found.law.map(lambda part: row.back(substitute(part, point))), variables=(variables[0],))
    support = tuple(each for law in seen for each in law.support)
    if any(mentions(each, row.problem.hidden) for each in support) or len({law.discrete for law in seen}) > 1:
        return None
    row.facts += map(row.plain, (*support, *(each for law in seen for each in law.wholeness)))
    events = tuple(equal(row.drawn(each), each) for each in variables)
    found = row.find(Operator("P", (both(events),)) if seen[0].discrete else Operator("pdf", events))
    return _typed(row.back(found.formula), seen, support) if found and found.formula else None
