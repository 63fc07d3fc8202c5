"""Whether links that all hold make a proof: they must lead to the claim without assuming it."""

from collections.abc import Callable, Sequence
from itertools import permutations

from sympy import cancel

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.factoring import is_zero
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, ZERO, Add, IndexRange, Logic, Name, Node, Operator, Reduction, Rel
from symbayes.syntax.walk import names, outermost, rewrite, substitute, walk, without_aliases


def proves(claim: Node, links: Sequence[Rel]) -> bool:
    return isinstance(claim, Rel) and all(_is_derived(goal, links) for goal in claim.links())


def _is_derived(goal: Rel, links: Sequence[Rel]) -> bool:
    """By a path from side to side that does not use the goal, or as a conclusion from lines about one side."""
    restatements = [link for link in links if _restates(link, goal)]
    (left, right), steps = goal.terms, [link for link in links if link not in restatements]
    if any(leads(Rel(sides, goal.ops), steps) for sides in ((left, right), (left - right, ZERO), (ZERO, right - left))):
        return True
    if not restatements or not leads(goal, links):
        return False
    last = max(place for place, link in enumerate(links) if link in restatements)
    earlier = (link for link in links[:last] if link in steps and not is_zero(_gap(link)))
    premises = [link for link in earlier if link.ops == ("=",) or goal.ops != ("=",)]
    if any(link.ops != ("=",) and {*names(goal)} <= {*names(link)} for link in premises):
        return True  # one inequality from another
    has_values_put_in = len(list(walk(links[last]))) > len(list(walk(goal)))
    known = _quantities(*premises)
    return bool(premises) and (has_values_put_in or any(set() < _quantities(side) <= known for side in goal.terms))


def _restates(link: Rel, goal: Rel) -> bool:
    """Whether it is the goal, perhaps rearranged. An axiom that rearranges to the goal is a proof of it."""
    if _is_additivity(link) and not _is_additivity(goal):
        return False
    if is_zero(_gap(goal)):
        return {*map(form, link.terms)} == {*map(form, goal.terms)}
    is_multiple = cancel(_numerator(link) / _numerator(goal)).is_polynomial()
    return bool(is_multiple) and not is_zero(_gap(link)) and _quantities(link) <= _quantities(goal)


def _is_additivity(link: Rel) -> bool:
    """As in `P(A) = P(A, B) + P(A, not B)`."""

    def is_chance(term: Node) -> bool:
        return term == ONE or (isinstance(term, Operator) and term.name == "P")

    return link.ops == ("=",) and any(
        isinstance(parts, Add) and all(map(is_chance, (whole, *parts.terms)))
        for whole, parts in permutations(link.terms)
    )


def leads(goal: Rel, links: Sequence[Rel]) -> bool:
    """Whether a path of equalities, and of inequalities that point the right way, joins its sides."""
    place: Callable[[Node], Expr] = form if is_zero(_gap(goal)) else lambda term: cancel(form(term))
    direction = goal.ops[0][0]
    steps = []
    for link in links:
        (left, right), op = map(place, link.terms), link.ops[0][0]
        if op in ("=", direction):
            steps.append((left, right))
        if op == "=" or {op, direction} == {"<", ">"}:
            steps.append((right, left))
    start, end = map(place, goal.terms)
    reached = {after for before, after in steps if before == start}
    while fresh := {after for before, after in steps if before in reached} - reached:
        reached |= fresh
    return end in reached


def _gap(link: Rel) -> Expr:
    return form(link.terms[0]) - form(link.terms[1])


def _numerator(link: Rel) -> Expr:
    return cancel(_gap(link)).as_numer_denom()[0]


def _quantities(*roots: Node) -> set[Expr]:
    return {form(each) for root in roots for each in outermost(root, (Operator, Reduction, Name))}


def form(term: Node) -> Expr:
    """The same for formulas that differ only in order, brackets, the name of an index, or how a mean is written."""

    def ordered(part: Node) -> Node:
        match part:
            case Operator(name, args, given):
                inside = _conjuncts(args) if name == "P" else _conjuncts([Name(str(to_sympy(each))) for each in args])
                return Operator(name, inside, _conjuncts(given))
            case Logic("and" | "or" as op, args):
                return Logic(op, tuple(sorted(args, key=plain)))
            case Reduction(op, body, IndexRange(index, low, high)) if index != "i" and "i" not in names(body):
                return ordered(Reduction(op, substitute(body, {Name(index): Name("i")}), IndexRange("i", low, high)))
            case Reduction("mean", body, IndexRange(_, low, high) as span):
                return Reduction("sum", body, span) / (high - low + 1)
        return part

    return to_sympy(rewrite(without_aliases(term), ordered))


def _conjuncts(events: Sequence[Node]) -> tuple[Node, ...]:
    parts = (each.args if isinstance(each, Logic) and each.op == "and" else (each,) for each in events)
    return tuple(sorted((each for part in parts for each in part), key=plain))
