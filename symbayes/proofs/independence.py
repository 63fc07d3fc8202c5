"""What the stated independences, and the graph of a network, say of any two formulas."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeAlias

from symbayes.model.problem import Structure
from symbayes.model.symbols import d_separated
from symbayes.proofs.context import ProofContext
from symbayes.proofs.logic import complement_of
from symbayes.proofs.polynomials import key
from symbayes.proofs.theory import EVERY
from symbayes.syntax.chances import clauses
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Group, Indexed, IndexRange, Name, Node, Operator, Reduction, Rel
from symbayes.syntax.walk import mentions, names

# The number of a statement's member, and the index or span of its elements. None is what the statement is silent on.
Share: TypeAlias = tuple[int, Node | None] | None


def in_words(structure: Structure, verb: str = "are") -> Prose:
    members, given = structure.members, structure.given
    subject = say("the {}", listed(members)) if len(members) == 1 else listed(members)
    return say("{} {} {}{}", subject, verb, structure.kind, say(" given {}", listed(given)) if given else "")


def independent(
    left: Sequence[Node], right: Sequence[Node], given: Sequence[Node], context: ProofContext
) -> Structure | None:
    """A statement by which the two are independent under the condition."""
    candidates = chain(context.independences, _by_graph((left, right, given), context))
    return next((each for each in candidates if separates(each, left, right, clauses(given), context)), None)


def independent_groups(
    parts: Sequence[Node], given: Sequence[Node], context: ProofContext
) -> tuple[list[list[Node]], Structure | None]:
    """The parts in mutually independent groups, and a statement that makes them so."""
    if not context.independences or len(parts) < 2:
        return [list(parts)], None
    linked: list[list[Node]] = []
    for part in parts:
        joined = [group for group in linked if any(context.depends(part) & context.depends(each) for each in group)]
        linked = [*(group for group in linked if group not in joined), [*chain(*joined), part]]
    groups: list[list[Node]] = []
    reason = None
    for group in list(linked):
        others = [other for other in linked if other is not group]
        if others and (found := independent(group, [*chain(*others)], given, context)):
            groups, linked, reason = [*groups, group], others, reason or found
    return sorted([*groups, [*chain(*linked)]], key=lambda group: parts.index(group[0])), reason


def independent_terms(
    over: Reduction, given: Sequence[Node], mutually: bool, context: ProofContext
) -> Structure | None:
    """A statement that makes the terms of a sum or product independent of each other."""
    index, other, parts = Name(over.span.index), Name(f"{over.span.index}'"), clauses(given)
    elements = list(context.depends(over.body))
    twins = [Indexed(each.base, other) for each in elements if isinstance(each, Indexed) and each.index == index]
    if len(twins) < len(elements) or not context.depends(over.span) <= {*given} or index.id in names(*given):
        return None
    context = context.taking_apart(index, other)
    for each in context.independences if isinstance(over.span, IndexRange) else ():
        condition = condition_in(each, parts, context) or []
        # What else is given must say nothing of the terms, as their number does not.
        further = [part for part in parts if part not in condition]
        is_idle = not further or separates(each, [over.body, *twins], further, condition, context)
        is_strong = (each.kind == "independent" or not mutually) and context.samples.keys().isdisjoint(names(*further))
        if is_idle and is_strong and separates(each, elements, twins, parts, context):
            return each
    return None


def condition_in(statement: Structure, parts: Sequence[Node], context: ProofContext) -> list[Node] | None:
    """Those of the parts that make up the statement's own condition."""

    def fixes(part: Node, given: Node) -> bool:
        """Whether conditioning on `part` is conditioning on `given`, on its complement or on one value of it."""
        if not isinstance(given, Name | Indexed):
            return key(part) == key(given)
        spellings = [part, complement_of(part)]
        if isinstance(part, Rel) and part.ops == ("=",) and not context.is_random(part.terms[1]):
            spellings.append(part.terms[0])
        if isinstance(given, Indexed) and _is_family(given, context):
            shared = mentions(given.index, names(*statement.members))
            return not shared and any(isinstance(each, Indexed) and each.base == given.base for each in spellings)
        return given in spellings

    found = [next((part for part in parts if fixes(part, each)), None) for each in clauses(statement.given)]
    return None if None in found else [each for each in found if each]


def separates(
    statement: Structure, left: Sequence[Node], right: Sequence[Node], given: Sequence[Node], context: ProofContext
) -> bool:
    """Whether the two are made of different members. What else is given must go with one of them."""
    if (condition := condition_in(statement, given, context)) is None:
        return False
    members, families = {}, {}
    for place, member in enumerate(statement.members):
        for part in member.items if isinstance(member, Group) else (member,):
            if isinstance(part, Indexed) and _is_family(part, context):
                families[part.base] = place
            elif not mentions(part, context.indices):
                members[key(part)] = place
    fixed = {key(each) for each in statement.given if not mentions(each, context.indices)}

    def shares(nodes: Iterable[Node], bound: dict[Node, Node]) -> Iterator[Share]:
        for node in (each for each in nodes if context.is_random(each) and key(each) not in fixed):
            if key(node) in members and not mentions(node, names(*bound)):
                yield members[key(node)], None
            elif isinstance(node, Indexed) and node.base in families and not context.is_random(node.index):
                run = bound.get(node.index, EVERY if mentions(node.index, names(*bound)) else node.index)
                yield families[node.base], EVERY if node.ranked else run
            elif isinstance(node, Reduction):
                spans = [node.span] if isinstance(node.span, IndexRange) else []
                run = node.span if spans and not mentions(node.span, names(*bound)) else EVERY
                yield from (*shares([node.body], {**bound, Name(node.span.index): run}), *shares(spans, bound))
            elif isinstance(node, Name | Indexed):
                yield None
            else:
                parts = context.split(node.given)[1] if isinstance(node, Operator) else node.children()
                yield from shares(parts, bound)

    def are_apart(first: set[Share], second: set[Share]) -> bool:
        runs = [each[1] for each in first | second if each]
        several = len(first) > 1 or len(second) > 1 or any(isinstance(run, IndexRange) or run == EVERY for run in runs)
        if None in first | second or (several and statement.kind != "independent"):
            return False
        pairs = ((one, other) for one in first for other in second if one and other and one[0] == other[0])
        return all(here and there and context.differ(here, there) for (_, here), (_, there) in pairs)

    ours, theirs, further = ({*shares(each, {})} for each in (left, right, {*given} - {*condition}))
    return are_apart(ours, theirs | further) or are_apart(ours | further, theirs)


def _is_family(element: Indexed, context: ProofContext) -> bool:
    return isinstance(element.index, Name) and element.index.id in context.indices


def _by_graph(sides: Iterable[Sequence[Node]], context: ProofContext) -> Iterator[Structure]:
    """The independence of the first two sides given the third, where a network's graph d-separates them."""
    if context.graph and not context.laws:
        table = context.problem.symbols
        left, right, given = ([Name(name) for name in table.random_in(*each)] for each in sides)
        groups = [{*names(*left)}, {*names(*right)}]
        if context.graph.keys() >= {*left, *right, *given} and d_separated(groups, {*names(*given)}, table.parents):
            members = (each[0] if len(each) == 1 else Group("()", tuple(each)) for each in (left, right))
            yield Structure("independent", tuple(members), tuple(given))
