"""Expectation, variance and covariance, plain or under a condition."""

from itertools import combinations

from symbayes.derivation.wording import expanding
from symbayes.proofs.context import ProofContext
from symbayes.proofs.matching import at_values, subtrees
from symbayes.proofs.polynomials import Monomial, collected, key, look, monomial, polynomial, product
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.rules.sums import Spans, as_sum, is_finite, multiplied_out
from symbayes.proofs.theory import with_index
from symbayes.syntax.chances import operators
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    OMEGA,
    ONE,
    TWO,
    Add,
    Name,
    Neg,
    Node,
    Operator,
    Pow,
    Reduction,
    Values,
    add,
    equal,
    nested,
    node,
)
from symbayes.syntax.walk import names

_MOST_NESTED = 4


def like(site: Operator, name: str, *args: Node) -> Operator:
    """Another operator under the same condition."""
    return Operator(name, args, site.given)


def random_terms(formula: Node, context: ProofContext) -> list[tuple[Node, Node]]:
    """Each random term of a sum, after the constant that multiplies it."""
    return [(scale, core) for scale, core in linear_terms(formula, context.is_random) if core != ONE]


def at_value(formula: Node, variable: Node, value: Node, context: ProofContext) -> Node | None:
    """The formula where the variable has the value, or None if it would still depend on the variable."""
    found = at_values(formula, {variable: value})
    return None if variable in context.depends(found) else found


def mean_squared_deviation(site: Operator) -> Node:
    return like(site, "E", Add((site.args[0], -like(site, "E", site.args[0]))) ** 2)


variance = rule("Var", "By the definition of variance")(lambda site, _: mean_squared_deviation(site))


@rule("E", "By the definition of variance")
def as_variance(site: Operator, context: ProofContext) -> Rewrite | None:
    """The mean square about a constant that is assumed to be the mean."""
    match product(site.args[0]):
        case Pow(Add((variable, Neg(centre))), exponent) if exponent == TWO:
            known = context.substitutions.of(like(site, "E", variable), context.differ)
            if known and key(known.value) == key(centre):
                return Rewrite(like(site, "Var", variable), say("{}", known.fact), known.steps)
    return None


@rule("Cov", "By the definition of covariance")
def covariance(site: Operator, context: ProofContext) -> Node:
    first, second = (each - like(site, "E", each) for each in site.args)
    return like(site, "E", first * second)


@rule("E", "By the definition of expectation, a sum of values weighted by their probabilities")
def weighted_sum(site: Operator, context: ProofContext) -> Node | None:
    body: Node | None = site.args[0]
    op, weight = ("integral", "pdf") if context.has_densities else ("sum", "P")
    unknown = context.depends(site.args[0]) - {*site.given}
    if not unknown:
        return site.args[0] * like(site, "P", OMEGA)
    have_values = all(context.suits(op, each) and not context.is_event(each) for each in unknown)
    if len(unknown) > _MOST_NESTED or not have_values:
        return None
    spans: list[Values] = []
    for variable in dict.fromkeys(each for each in subtrees(Node, *site.args) if each in unknown):
        letter = variable.id.lower() if isinstance(variable, Name) else "u"
        spans.append(Values(context.fresh((letter, *"uvwst"), site, *spans), variable))
        body = body and at_value(body, variable, Name(spans[-1].index), context)
    if body is None or not context.depends(body) <= set(site.given):
        return None
    return nested(op, body * like(site, weight, *(equal(span.variable, Name(span.index)) for span in spans)), spans)


@rule("E", "Expand the brackets", "Factorise")
def expanded(site: Operator, context: ProofContext) -> Rewrite | None:
    inside = multiplied_out(site.args[0], context.is_random)
    return Rewrite(like(site, "E", inside), words=expanding(site)) if inside else None


@rule("E", "Simplify inside the bracket, and take out the common factor", "Bring the factor inside")
def common_factor(site: Operator, context: ProofContext) -> Node | None:
    term = monomial(*site.args)
    parts: list[Node] = [node(term.scale)]
    for base, power in term.factors.values():
        common = _common_constant(base, context)
        parts += [Pow(common, node(power)), Pow(collected(base / common), node(power))]
    found = like(site, "E", product(*parts))
    return found if look(found) != look(site) else None


def _common_constant(bracket: Node, context: ProofContext) -> Node:
    """The constant that divides every term of a sum."""
    if len(terms := list(polynomial(bracket).values())) < 2:
        return ONE
    constants = {own: pair for own, pair in terms[0].factors.items() if not context.is_about_chance(pair[0])}
    shared = {own: pair for own, pair in constants.items() if all(each.factors.get(own) == pair for each in terms)}
    return Monomial(terms[0].scale if len({abs(each.scale) for each in terms}) == 1 else ONE.value, shared).node()


@rule("E", "The expectation of a constant is that constant")
def constant(site: Operator, context: ProofContext) -> Node | None:
    return None if context.is_random(site.args[0]) else site.args[0]


@rule("E", "By linearity of expectation")
def linearity(site: Operator, context: ProofContext) -> Rewrite | None:
    terms = linear_terms(site.args[0], context.is_random)
    if len(terms) == 1 and ONE in terms[0]:
        return None
    found = add(product(scale, like(site, "E", core)) if core != ONE else scale for scale, core in terms)
    means = {part: None for scale, _ in terms for part in operators(scale)}
    verb = "is a constant" if len(means) == 1 else "are constants"
    return Rewrite(found, say("{} {}", listed(means), verb) if 0 < len(means) < 4 else ())


def _lifted(total: Node, site: Operator, *beside: Node, context: ProofContext) -> tuple[Node, Reduction] | None:
    """A random sum over a fixed range, as a constant times a sum under an index that nothing beside it uses."""
    if not (isinstance(total, Reduction) and total.op in ("sum", "mean") and is_finite(total)):
        return None
    is_fixed = isinstance(total.span, Values) or context.depends(total.span) <= set(site.given)
    if not (is_fixed and context.is_random(total)):
        return None
    scale, summed = as_sum(total)
    is_taken = total.span.index in names(*beside, *site.given)
    return scale, with_index(summed, context.fresh("jkl", total, *beside, *site.given)) if is_taken else summed


@rule("E", "By linearity of expectation, for any number of terms")
def mean_of_sum(site: Operator, context: ProofContext) -> Node | None:
    for base in (each for each in monomial(*site.args).bases() if isinstance(each, Reduction)):
        rest = product(site.args[0], 1 / base)
        if found := _lifted(base, site, rest, context=context):
            scale, total = found
            return product(scale, Reduction("sum", like(site, "E", rest * total.body), total.span))
    return None


@rule("Var", "A constant factor comes out of a variance squared, and an added constant changes nothing")
def scaled_variance(site: Operator, context: ProofContext) -> Node | None:
    terms = random_terms(site.args[0], context)
    if len(terms) > 1 or terms == [(ONE, site.args[0])]:
        return None
    return add(product(scale**2, like(site, "Var", core)) for scale, core in terms)


@rule("Var", "A variance is the mean of the square less the square of the mean")
def variance_shortcut(site: Operator, context: ProofContext) -> Node:
    return like(site, "E", site.args[0] ** 2) - like(site, "E", site.args[0]) ** 2


@rule("Cov", "A covariance is the mean of the product less the product of the means")
def covariance_shortcut(site: Operator, context: ProofContext) -> Node:
    first, second = site.args
    return like(site, "E", first * second) - like(site, "E", first) * like(site, "E", second)


@rule("Cov", "A variance is the covariance of a variable with itself")
def own_covariance(site: Operator, context: ProofContext) -> Node | None:
    return like(site, "Var", site.args[0]) if key(site.args[0]) == key(site.args[1]) else None


@rule("Var", "A variance is the covariance of a variable with itself")
def as_covariance(site: Operator, context: ProofContext) -> Node | None:
    is_sum = random_terms(site.args[0], context)[1:] or _lifted(site.args[0], site, context=context)
    return like(site, "Cov", *site.args, *site.args) if is_sum else None


@rule("Cov", "Covariance is linear in each argument, and constants add nothing to it")
def bilinearity(site: Operator, context: ProofContext) -> Node | None:
    firsts, seconds = (random_terms(each, context) for each in site.args)
    if [firsts, seconds] == [[(ONE, each)] for each in site.args]:
        return None
    return add(product(a, b, like(site, "Cov", u, v)) for a, u in firsts for b, v in seconds)


@rule("Cov", "Covariance is linear in each argument, for any number of terms")
def covariance_of_sums(site: Operator, context: ProofContext) -> Node | None:
    args, scales = list(site.args), []
    spans: Spans = ()
    for place in (0, 1):
        if found := _lifted(args[place], site, args[1 - place], *(Name(span.index) for span in spans), context=context):
            scales.append(found[0])
            spans, args[place] = (*spans, found[1].span), found[1].body
    return product(*scales, nested("sum", like(site, "Cov", *args), spans)) if spans else None


@rule("Var", "The variance of a sum is the sum of the variances, plus twice each covariance")
def variance_of_sum(site: Operator, context: ProofContext) -> Node | None:
    terms = random_terms(site.args[0], context)
    variances = (product(scale**2, like(site, "Var", core)) for scale, core in terms)
    covariances = (product(TWO, a, b, like(site, "Cov", u, v)) for (a, u), (b, v) in combinations(terms, 2))
    return add((*variances, *covariances)) if terms[1:] else None
