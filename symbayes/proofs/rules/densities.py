"""Continuous variables: points have no probability, and the density of a formula follows from those of its parts."""

from itertools import combinations

from symbayes.proofs.context import ProofContext
from symbayes.proofs.independence import independent
from symbayes.proofs.matching import at_values, contains, subtrees
from symbayes.proofs.points import branches_of, pinned, point_of, points_of
from symbayes.proofs.polynomials import monomial, product
from symbayes.proofs.rules.events import chance_like
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.rules.thresholds import solved
from symbayes.syntax.chances import chance, clauses
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    ZERO,
    Derivative,
    Indexed,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Values,
    add,
    equal,
    nested,
    relation,
)
from symbayes.syntax.walk import has_operator, mentions, names


@rule("pdf", "The density of a discrete variable is its probability")
def mass(site: Operator, context: ProofContext) -> Node | None:
    is_discrete = points_of(site, context) and context.discrete.issuperset(
        context.problem.symbols.random_in(*site.args)
    )
    return chance(site.args, site.given) if is_discrete else None


@rule("pdf", "A density is 0 where the variable cannot be")
def outside_support(site: Operator, context: ProofContext) -> Node | None:
    gaps = (formula - point for formula, point in points_of(site, context))
    return ZERO if any((found := context.sign(gap)).positive or found.negative for gap in gaps) else None


def _never_tied(event: Node, site: Operator, context: ProofContext) -> Node | None:
    """The continuous side of a comparison whose other side is independent of it, unless the bar may fix it."""
    events, variables = context.split(site.given)
    if not isinstance(event, Rel) or variables or any(map(context.is_point_of_density, events)):
        return None
    for one, other in (event.terms, event.terms[::-1]):
        if context.is_continuous(one) and (not context.is_random(other) or independent([one], [other], (), context)):
            return one
    return None


@rule("P", "A continuous variable takes any one value with probability 0")
def no_atoms(site: Operator, context: ProofContext) -> Node | None:
    equations = (each for each in clauses(site.args) if isinstance(each, Rel) and each.ops == ("=",))
    return ZERO if any(_never_tied(each, site, context) for each in equations) else None


@rule("P E", "A continuous variable takes any one value with probability 0, so an end point makes no difference")
def end_points(site: Operator, context: ProofContext) -> Node | None:
    """What lies below a level takes the level in, and what lies above it does not."""

    def settled(part: Node) -> Node:
        if isinstance(part, Rel) and part.ops[1:]:
            links = tuple(map(settled, part.links()))
            return part if links == tuple(part.links()) else Logic("and", links)
        if isinstance(part, Rel) and part.ops[0][0] in "<>" and (variable := _never_tied(part, site, context)):
            if all(map(context.is_continuous, part.terms)):
                variable = min(part.terms, key=repr)
            is_below = (part.ops[0][0] == "<") == (variable == part.terms[0])
            return Rel(part.terms, (part.ops[0][0] + "=" * is_below,))
        return part if isinstance(part, Operator) else part.map(settled)

    args = tuple(map(settled, site.args)) if context.continuous else site.args
    return Operator(site.name, args, site.given) if args != site.args else None


@rule("pdf", "A density is the derivative of the distribution function")
def from_distribution_function(site: Operator, context: ProofContext) -> Node | None:
    """For a formula whose distribution function can be written through those of its variables."""
    match points_of(site, context):
        case [(formula, Name() as point)] if not (context.is_variable(formula) or site.given):
            event = relation(formula, "<=", point)
            is_known = contains(formula, "min", "max") or solved(event, context)
            is_free = context.moves_alone(point) and not mentions(formula, {point.id, *context.named})
            return Derivative(chance([event]), point) if is_known and is_free and _variables(site, context) else None
    return None


def _variables(site: Operator, context: ProofContext) -> list[Node]:
    """Those of a density, or none unless they are continuous and surely differ."""
    found = sorted(frozenset().union(*map(context.depends, site.args)), key=repr)
    elements = combinations((each for each in found if isinstance(each, Indexed)), 2)
    differ = all(a.base != b.base or context.differ(a.index, b.index) for a, b in elements)
    return found if differ and all(map(context.is_continuous, found)) else []


@rule(
    "pdf",
    "Change variables, so that a small region keeps its probability while the Jacobian scales its size",
)
def change_of_variables(site: Operator, context: ProofContext) -> Rewrite | None:
    points, variables = points_of(site, context), _variables(site, context)
    formulas = [formula for formula, _ in points]
    if len(points) != len(variables) or all(map(context.is_variable, formulas)):
        return None
    if any(context.is_random(part) for each in formulas for part in subtrees(Node, each) if _is_opaque(part)):
        return None
    branches = branches_of(points, variables, context)
    solutions = [[equal(*pair) for pair in each.values.items()] for each in branches]
    terms = (product(each.stretch, chance_like(site, *at)) for each, at in zip(branches, solutions, strict=True))
    new = (listed(each for each in at if each not in clauses(site.args)) for at in solutions)
    sizes = listed(dict.fromkeys(each.stretch for each in branches))
    which = "solutions are" if branches[1:] else "only solution is"
    why = say("the {} {}, where the Jacobian has the size {}", which, listed(new), sizes)
    return Rewrite(add(terms), why) if branches else None


def _is_opaque(part: Node) -> bool:
    return isinstance(part, Operator | Reduction) or (isinstance(part, Indexed) and part.ranked)


def _run_over(op: str, context: ProofContext) -> list[Values]:
    """The variables whose values the claim's own sums, or its integrals, run over."""
    overs = (each for each in context.reductions if each.op == op)
    return [Values(each.span.index, variable) for each in overs for variable in pinned(each, context)[:1]]


def _span(variable: Node, site: Operator, context: ProofContext, *taken: Values) -> Values:
    own = (each.index for each in _run_over("integral", context) if each.variable == variable)
    return Values(context.fresh((*own, names(variable)[0].lower(), *"uvw"), site, *taken), variable)


@rule("pdf", "A density is the integral of a joint density over its other variables")
def with_other_variables(site: Operator, context: ProofContext) -> Node | None:
    """So that there are as many equations as variables. The claim's own integrals say which to add."""
    points, wanted = points_of(site, context), [each.variable for each in _run_over("integral", context)]
    variables = _variables(site, context)
    others = sorted((each for each in variables if each not in dict(points)), key=lambda each: each not in wanted)
    for chosen in combinations(others, len(variables) - len(points)) if 0 < len(points) < len(variables) else ():
        spans: list[Values] = []
        for variable in chosen:
            spans.append(_span(variable, site, context, *spans))
        joint = chance_like(site, *(equal(each.variable, Name(each.index)) for each in spans), *site.args)
        if change_of_variables.rewrite(joint, context):
            return nested("integral", joint, spans)
    return None


@rule("pdf", "Split into exclusive cases that cover everything, and add")
def by_discrete_cases(site: Operator, context: ProofContext) -> Rewrite | None:
    """For a formula in continuous variables and a discrete one."""
    used = sorted(context.depends(site.args[0]), key=repr)
    for variable in (
        used if len(points_of(site, context)) == 1 and not (site.given or has_operator(site.args[0])) else ()
    ):
        summed = context.discrete.union(names(*(each.variable for each in _run_over("sum", context))))
        if isinstance(variable, Name) and variable.id in summed - context.continuous and used[1:]:
            span = _span(variable, site, context)
            case, event = equal(variable, Name(span.index)), at_values(site.args[0], {variable: Name(span.index)})
            body = Operator("pdf", (event,), (case,)) * chance([case])
            return Rewrite(Reduction("sum", body, span), say("{} takes exactly one value", variable))
    return None


_TOTAL = "By the law of total probability, for a continuous variable"


@rule("P", _TOTAL)
def condition_on_density(site: Operator, context: ProofContext) -> Rewrite | None:
    """Where an event ties other variables to one that the claim integrates over."""
    for variable in (each.variable for each in _run_over("integral", context) if not site.given):
        if context.is_continuous(variable) and any(context.depends(each) > {variable} for each in clauses(site.args)):
            span = _span(variable, site, context)
            case = equal(variable, Name(span.index))
            body = chance(site.args, [case]) * Operator("pdf", (case,))
            return Rewrite(Reduction("integral", body, span), say("condition on {}", variable))
    return None


@rule("integral", _TOTAL)
def total_probability(site: Reduction, context: ProofContext) -> Node | None:
    match site.span, sorted(monomial(site.body).parts(), key=repr):
        case Values(index, variable), [Operator("P", events, (case,)), Operator("pdf", (same,), ())]:
            is_case = point_of(case, context) == point_of(same, context) == (variable, Name(index))
            is_plain = monomial(site.body).scale == 1 and {index, *names(variable)}.isdisjoint(names(*events))
            return chance(events) if is_case and is_plain and context.is_continuous(variable) else None
    return None
