"""Probabilities of unions and complements, and other ways to write an event."""

from collections.abc import Callable

from symbayes.proofs.context import ProofContext
from symbayes.proofs.logic import all_of, any_of, complement_of, simple_events, threshold
from symbayes.proofs.matching import kind_of
from symbayes.proofs.polynomials import key
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.syntax.chances import Events, chance, clauses, negated
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    OMEGA,
    ONE,
    ZERO,
    Add,
    Call,
    Indexed,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    add,
    equal,
    relation,
)
from symbayes.syntax.walk import names


def chance_like(site: Operator, *events: Node) -> Operator:
    """The probability or density of all the events, under the same condition as `site`."""
    return Operator(site.name, clauses(events) or (OMEGA,), site.given)


def _picked(site: Operator, op: str) -> tuple[Events, list[Node]]:
    """The arguments of the last event that is an `or` or a `not`, and the other events."""
    parts = clauses(site.args)
    found = next((part for part in reversed(parts) if isinstance(part, Logic) and part.op == op), None)
    return found.args if found else (), [part for part in parts if part != found]


def _are_same(first: Node, second: Node, context: ProofContext) -> bool:
    """Whether logic alone, without the assumptions, makes them one event."""
    differences = ((first, complement_of(second)), (second, complement_of(first)))
    return not any(context.possible(*each, assuming=False) for each in differences)


def _respelt(site: Operator, change: Callable[[Node], Node]) -> Node | None:
    found = tuple(map(change, parts := clauses(site.args)))
    return chance_like(site, *found) if found != parts else None


@rule("P", "By the axioms")
def certainty(site: Operator, context: ProofContext) -> Rewrite | None:
    event, given = all_of(site.args), context.split(site.given)[0]
    for never, level in ((event, ZERO), (complement_of(event), ONE)) if context.possible(*given) else ():
        if not context.possible(never, *given):
            grounds = " by the assumptions" * context.possible(never, *given, assuming=False)
            under = say("{}{}", say(" given {}", all_of(given)) if given else (), grounds)
            axiom = say("{}", equal(chance(()), ONE))
            if level == ZERO:
                why = say("{} cannot happen{}, so adding it to any event adds no probability", event, under)
                return Rewrite(level, why)
            return Rewrite(level, axiom if event == OMEGA else say("{} is certain{}, and {}", event, under, axiom))
    return None


@rule("P", "The same event, written another way")
def same_event(site: Operator, context: ProofContext) -> Rewrite | None:
    condition, variables = context.split(site.given)
    events, given = _pruned(clauses(site.args), condition, context), _pruned(condition, (), context)
    if (events, given) == (clauses(site.args), condition):
        return None
    by_logic = _are_same(all_of((*site.args, *condition)), all_of((*events, *given)), context)
    return Rewrite(chance(events, (*given, *variables)), () if by_logic else say("the assumptions make it so"))


def _pruned(parts: Events, given: Events, context: ProofContext) -> Events:
    """Without any event that the others make certain, and any case of a union that its other cases cover."""
    kept = list(parts)
    for part in reversed(parts):
        others = [each for each in kept if each != part]
        if not context.possible(complement_of(part), *others, *given):
            kept = others
        elif isinstance(part, Logic) and part.op == "or":
            cases = list(part.args)
            for case in part.args:
                rest = [each for each in cases if each != case]
                if rest and not context.possible(case, *map(complement_of, rest), *others, *given):
                    cases = rest
            kept[kept.index(part)] = any_of(cases)
    return clauses(kept)


@rule("P", "The same event, by the laws of sets")
def as_written(site: Operator, context: ProofContext) -> Node | None:
    """As the claim writes it elsewhere."""
    event, written = all_of(site.args), (all_of(each.args) for each in context.operators if each.name == "P")
    other = next((each for each in written if key(each) != key(event) and _are_same(event, each, context)), None)
    return other and chance_like(site, other)


@rule("P", "The same event, by the laws of sets")
def reunited(site: Operator, context: ProofContext) -> Node | None:
    """`(A and B) or (A and not B)` is A."""
    cases, rest = _picked(site, "or")
    shared = [part for part in clauses(cases[:1]) if all(part in clauses([case]) for case in cases)]
    is_whole = shared and not context.possible(*rest, *shared, complement_of(any_of(cases)))
    return chance_like(site, *rest, *shared) if is_whole else None


@rule("P", "By De Morgan's laws")
def de_morgan(site: Operator, context: ProofContext) -> Node | None:
    def turned(event: Node) -> Node:
        match event:
            case Reduction("any", body, span):
                return complement_of(Reduction("all", complement_of(body), span))
            case Logic("not", (Reduction("any") as union,)):
                return complement_of(turned(union))
            case Logic("not", (Logic("or", cases),)):
                return all_of(map(complement_of, cases))
        return event

    return _respelt(site, turned)


@rule("P", "A maximum lies below a level, and a minimum above it, just when every one of the values does")
def extremes(site: Operator, context: ProofContext) -> Node | None:
    def spread(event: Node) -> Node:
        match event:
            case Rel((whole, level), ("<" | "<=" | ">" | ">=",) as ops) if kind_of(whole) in ("min", "max"):
                every = (kind_of(whole) == "max") == ("<" in ops[0])
                if isinstance(whole, Call):
                    return Logic("and" if every else "or", tuple(Rel((each, level), ops) for each in whole.args))
                if isinstance(whole, Reduction) and whole.span.index not in names(level):
                    return Reduction("all" if every else "any", Rel((whole.body, level), ops), whole.span)
        return event

    return _respelt(site, spread)


@rule("P", "The same event, written another way")
def at_most(site: Operator, context: ProofContext) -> Node | None:
    """Where the claim has a variable's density, or compares it in several ways, all goes through `<=` and `=`."""
    parts = clauses(site.args)
    written = (each for other in context.operators if other.name == "P" for each in simple_events(*other.args))
    comparisons = [each for each in written if isinstance(each, Rel)]
    for part in (each for each in parts if isinstance(each, Rel)):
        rest = [each for each in parts if each != part]
        as_typed = part.terms[0], part.terms[1], ">" in part.ops[0]
        variable, level, above = threshold(part, context.is_random) or as_typed
        is_dense = context.has_densities and context.is_continuous(variable)
        if is_dense or any(variable in each.terms and key(each) != key(part) for each in comparisons):
            if above or part.ops == ("!=",):
                return chance_like(site, *rest, complement_of(negated(part)))
            if part.ops in (("<",), (">",)):
                return chance_like(site, *rest, relation(variable, "<=", level), complement_of(equal(variable, level)))
    return None


@rule("P", "Probabilities of exclusive events add (an axiom)")
def additivity(site: Operator, context: ProofContext) -> Rewrite | None:
    cases, rest = _picked(site, "or")
    if cases and context.solver.are_exclusive(cases, *rest, *context.split(site.given)[0]):
        return Rewrite(add(chance_like(site, *rest, case) for case in cases), say("{} are exclusive", listed(cases)))
    for union in (each for each in rest if not cases and isinstance(each, Reduction) and each.op == "any"):
        others, index = [each for each in rest if each != union], union.span.index
        for member in clauses([union.body]) if index not in names(*others, *site.given) else ():
            if member in [Indexed(base, Name(index)) for base in context.solver.families]:
                total = Reduction("sum", chance_like(site, *others, union.body), union.span)
                return Rewrite(total, say("the {} are exclusive", member))
    return None


@rule("Add", "Probabilities of exclusive events add (an axiom)")
def joined(site: Add, context: ProofContext) -> Rewrite | None:
    found = [term for term in site.terms if isinstance(term, Operator) and term.name == "P"]
    found = [each for each in found if each.given == found[0].given]
    cases = [all_of(each.args) for each in found]
    if len(found) < 2 or not context.solver.are_exclusive(cases, *context.split(found[0].given)[0]):
        return None
    whole, why = chance_like(found[0], any_of(cases)), say("{} are exclusive", listed(cases))
    if isinstance(simpler := reunited.rewrite(whole, context), Operator):
        whole, why = simpler, say("{}, and their union is {}", why, all_of(simpler.args))
    terms = (whole if term is found[0] else term for term in site.terms if term is found[0] or term not in found)
    return Rewrite(add(terms), why)


@rule("P", "Write the union as exclusive pieces, whose probabilities add")
def exclusive_pieces(site: Operator, context: ProofContext) -> Node | None:
    match _picked(site, "or"):
        case (first, second), rest:
            return chance_like(site, *rest, first) + chance_like(site, *rest, second, complement_of(first))
    return None


@rule("P", "Probabilities of exclusive events add (an axiom)")
def by_subtraction(site: Operator, context: ProofContext) -> Rewrite | None:
    denied, rest = _picked(site, "not")
    inside, outside = all_of((*rest, *denied)), all_of(site.args)
    found = chance_like(site, any_of((inside, outside))) - chance_like(site, inside)
    return Rewrite(found, say("{} and {} are exclusive", inside, outside)) if denied else None


@rule("P", "By the complement rule")
def complement(site: Operator, context: ProofContext) -> Node | None:
    denied, rest = _picked(site, "not")
    return 1 - chance_like(site, *denied) if denied and not rest else None


@rule("P", "By the difference rule")
def difference(site: Operator, context: ProofContext) -> Node | None:
    denied, rest = _picked(site, "not")
    affirmed = (part if part in rest else denied[0] for part in clauses(site.args))
    return chance_like(site, *rest) - chance_like(site, *affirmed) if denied and rest else None


@rule("P", "By inclusion–exclusion for two events")
def inclusion_exclusion(site: Operator, context: ProofContext) -> Node | None:
    cases, rest = _picked(site, "or")
    if not cases:
        return None
    first, last = any_of(cases[:-1]), cases[-1]
    return chance_like(site, *rest, first) + chance_like(site, *rest, last) - chance_like(site, *rest, first, last)
