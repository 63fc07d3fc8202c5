"""Expectations given a variable, and indicators."""

from collections.abc import Iterator, Sequence

from symbayes.proofs.context import ProofContext
from symbayes.proofs.logic import all_of, any_of, threshold
from symbayes.proofs.matching import kind_of, subtrees
from symbayes.proofs.polynomials import key, monomial, product
from symbayes.proofs.rules.cases import covering_case
from symbayes.proofs.rules.moments import at_value, like
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.syntax.chances import clauses, negated
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    Indexed,
    IndexRange,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    add,
    call,
    equal,
    multiply,
    node,
)
from symbayes.syntax.walk import literal, names


def _is_known(formula: Node, given: Sequence[Node], context: ProofContext) -> bool:
    """Whether the values of the given variables settle the value of the formula."""
    if not context.is_random(formula) or key(formula) in map(key, given):
        return True
    if isinstance(formula, Name | Indexed | Reduction):
        return context.depends(formula) <= set(given)
    parts = context.split(formula.given)[1] if isinstance(formula, Operator) else formula.children()
    return all(_is_known(each, given, context) for each in parts)


@rule("E", "Take out what is known", "Bring in what is known")
def known_factors(site: Operator, context: ProofContext) -> Rewrite | None:
    variables, term = context.split(site.given)[1], monomial(*site.args)
    known = [part for part in term.parts() if variables and _is_known(part, variables, context)]
    if not any(map(context.is_random, known)):
        return None
    rest = [part for part in term.parts() if part not in known]
    found = product(node(term.scale), *known, like(site, "E", product(*rest)) if rest else ONE)
    return Rewrite(found, say("given {}, {} is a constant", listed(variables), product(*known)))


def _values_given(events: Sequence[Node], context: ProofContext) -> Iterator[tuple[Node, Node]]:
    """Each variable that the events fix, with its value."""
    for each in clauses(events):
        match each:
            case Rel((Name() | Indexed() as variable, value), ("=",)):
                if context.is_random(variable) and not context.is_random(value):
                    yield variable, value


@rule("E Var Cov P", "Put in the value that the condition gives")
def given_value(site: Operator, context: ProofContext) -> Node | None:
    for variable, value in _values_given(site.given, context):
        args = tuple(at_value(arg, variable, value, context) or arg for arg in site.args)
        if args != site.args and (site.name != "P" or all(map(context.is_random, args))):
            return like(site, site.name, *args)
    return None


@rule("P", "The same event, with the value of the one variable put in")
def fixed_value(site: Operator, context: ProofContext) -> Node | None:
    parts = clauses(site.args)
    for variable, value in _values_given(parts, context):
        joint = [part for part in parts if context.depends(part) > {variable}]
        found = tuple((part in joint and at_value(part, variable, value, context)) or part for part in parts)
        if found != parts:
            return like(site, "P", *found)
    return None


def _conditional_factors(site: Operator, context: ProofContext) -> Iterator[Operator]:
    """Each random factor `E[X | G]` or `P(A | G)` whose G settles the condition of `site`."""
    outer = clauses(site.given)
    for base in monomial(*site.args).bases():
        if isinstance(base, Operator) and base.name in ("E", "P") and context.is_random(base):
            events = context.split(base.given)[0]
            if {*events} <= {*outer} and all(each in events or _is_known(each, base.given, context) for each in outer):
                yield base


@rule("E", "By the tower rule")
def tower(site: Operator, context: ProofContext) -> Rewrite | None:
    for inner in _conditional_factors(site, context):
        rest = product(site.args[0], 1 / inner)
        is_alone = all(other.given != inner.given for other in _conditional_factors(like(site, "E", rest), context))
        has_random_length = any(map(context.is_random, subtrees(IndexRange, inner)))
        if is_alone and not has_random_length and _is_known(rest, inner.given, context):
            if inner.name == "P" and rest == ONE:
                return Rewrite(like(site, "P", *inner.args))
            why = say("given {}, {} is a constant", listed(inner.given), rest) if context.is_random(rest) else ()
            averaged = inner.args[0] if inner.name == "E" else call("indicator", all_of(inner.args))
            return Rewrite(like(site, "E", rest * averaged), why)
    return None


@rule("E", "By the tower rule, taking out what is known")
def condition_first(site: Operator, context: ProofContext) -> Rewrite | None:
    """E[X E[Z | Y]] is E[E[X | Y] E[Z | Y]]. Of several such factors, it goes by one that is given the most."""
    factors = list(_conditional_factors(site, context))
    for inner in factors:
        unknown = [part for part in monomial(*site.args).parts() if not _is_known(part, inner.given, context)]
        others = (each for each in factors if not _is_known(each, inner.given, context))
        if unknown and not any(_is_known(inner, each.given, context) for each in others):
            rest = product(*unknown)
            found = like(site, "E", product(site.args[0], 1 / rest, Operator("E", (rest,), inner.given)))
            return Rewrite(found, say("condition on {}", listed(inner.given)))
    return None


@rule("E Var", "Condition on the number of terms, by the tower rule or the law of total variance")
def random_length(site: Operator, context: ProofContext) -> Node | None:
    lengths = (span.high for span in subtrees(IndexRange, *site.args))
    counts = tuple(dict.fromkeys(each for each in lengths if isinstance(each, Name) and context.is_random(each)))
    if not counts or site.given or _is_known(site.args[0], counts, context):
        return None
    within, between = (Operator(name, site.args, counts) for name in (site.name, "E"))
    return like(site, "E", within) + (like(site, "Var", between) if site.name == "Var" else ZERO)


@rule("sum", "By linearity of expectation, as the indicators add up to 1")
def total_expectation(site: Reduction, context: ProofContext) -> Rewrite | None:
    body, (case, why) = site.body, covering_case(site, context)
    if not (isinstance(body, Operator) and body.name == "E" and case):
        return None
    whole = like(body, "E", product(body.args[0], 1 / call("indicator", case)))
    return None if site.span.index in names(whole) else Rewrite(whole, why)


@rule("E", "By the definition of expectation, a sum of values weighted by their probabilities")
def listed_values(site: Operator, context: ProofContext) -> Node | None:
    """For a variable declared with its few values."""
    variable, *others = context.depends(site.args[0]) or [ONE]
    values = context.problem.ranges.get(variable.id, ()) if isinstance(variable, Name) and not others else ()
    terms = {each: term for each in values if (term := at_value(site.args[0], variable, each, context))}
    if not values or len({*map(literal, terms)} - {None}) != len(values):
        return None
    return add(product(term, like(site, "P", equal(variable, each))) for each, term in terms.items())


def _indicated(formula: Node) -> tuple[list[Node], list[Node]]:
    """The events of a product's indicators, and its other factors."""
    term = monomial(formula)
    found = [base for base in term.bases() if kind_of(base) == "indicator"]
    others = (part for part, (base, _) in zip(term.parts(), term.factors.values(), strict=True) if base not in found)
    return [event for each in found for event in each.children()], [node(term.scale), *others]


@rule("E", "An indicator is 1 on its event and 0 elsewhere, so its expectation is the probability of the event")
def indicator_mean(site: Operator, context: ProofContext) -> Node | None:
    events, others = _indicated(site.args[0])
    if not events or any(map(context.is_random, others)) or not all(map(context.is_random, events)):
        return None
    return product(*others, like(site, "P", *clauses(events)))


@rule("indicator", "Write each indicator through those of simpler events")
def simple_indicators(site: Call, context: ProofContext) -> Node | None:
    match site.args[0]:
        case Logic("not", (inner,)):
            return 1 - call("indicator", inner)
        case Logic("and", parts):
            return multiply(call("indicator", part) for part in parts)
        case Logic("or", cases):
            first, last = call("indicator", any_of(cases[:-1])), call("indicator", cases[-1])
            return first + last - first * last
        case Rel(_, ops) as event if ops == ("!=",) or (threshold(event, context.is_random) or (0, 0, False))[2]:
            return 1 - call("indicator", negated(event))
    return None


@rule("Mul Pow", "An indicator is its own square, and those of exclusive events multiply to 0")
def indicator_products(site: Node, context: ProofContext) -> Node | None:
    events, others = _indicated(site)
    if len(events) > 1 and not context.possible(*events):
        return ZERO
    found = product(*others, *(call("indicator", event) for event in events)) if events else site
    return found if key(found) != key(site) else None
