"""Expectation, variance and covariance, plain or under a condition."""

from collections.abc import Sequence
from itertools import combinations

from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.rules.sums import as_sum, is_finite, multiplied_out, renamed
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import Term, collected, key, linear_terms, look, polynomial, product, single_term
from symbayes.syntax import chances
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    OMEGA,
    ONE,
    TWO,
    Add,
    IndexRange,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    Values,
    add,
    equal,
    node,
)
from symbayes.syntax.walk import mentions, names, walk

_MOST_NESTED = 4


def like(site: Operator, name: str, *args: Node) -> Operator:
    return Operator(name, args, site.given)


def at_value(formula: Node, variable: Node, value: Node, setting: Setting) -> Node | None:
    """The formula where the variable has the value: `E[X | Y]` becomes `E[X | Y = y]`."""

    def fixed(part: Node) -> Node:
        if part == variable:
            return value
        if isinstance(part, Operator):
            return Operator(
                part.name, part.args, tuple(equal(each, value) if each == variable else each for each in part.given)
            )
        return part if isinstance(part, Reduction) else part.map(fixed)

    found = fixed(formula)
    return None if variable in setting.cast.depends(found) else found


def mean_squared_deviation(site: Operator) -> Node:
    return like(site, "E", Add((site.args[0], -like(site, "E", site.args[0]))) ** 2)


@rule("Var", "By the definition of variance")
def variance(site: Operator, setting: Setting) -> Node:
    return mean_squared_deviation(site)


@rule("Cov", "By the definition of covariance")
def covariance(site: Operator, setting: Setting) -> Node:
    first, second = (each - like(site, "E", each) for each in site.args)
    return like(site, "E", first * second)


@rule("E", "By the definition of expectation, a sum of values weighted by their probabilities")
def weighted_sum(site: Operator, setting: Setting) -> Node | None:
    body: Node | None = site.args[0]
    free = [
        each
        for each in dict.fromkeys(walk(site.args[0]))
        if each in setting.cast.depends(site.args[0]) and each not in site.given
    ]
    if not free:
        return site.args[0] * like(site, "P", OMEGA) if setting.cast.depends(site.args[0]) <= set(site.given) else None
    op = "integral" if setting.densities else "sum"
    if (
        len(free) > _MOST_NESTED
        or not all(setting.suits(op, each) for each in free)
        or not setting.cast.events.isdisjoint(names(*free))
    ):
        return None
    spans: list[Values] = []
    for variable in free:
        letter = names(variable)[0].lower() if isinstance(variable, Name) else "u"
        spans.append(Values(setting.fresh((letter, *"uvwst"), site, *spans), variable))
        body = body and at_value(body, variable, Name(spans[-1].index), setting)
    if body is None or not setting.cast.depends(body) <= set(site.given):
        return None
    total = body * like(
        site, "pdf" if setting.densities else "P", *(equal(span.variable, Name(span.index)) for span in spans)
    )
    for span in reversed(spans):
        total = Reduction(op, total, span)
    return total


@rule("E", "Multiply out", "Factorise")
def expanded(site: Operator, setting: Setting) -> Node | None:
    inside = multiplied_out(site.args[0], setting.is_random)
    return inside and like(site, "E", inside)


@rule("E", "Simplify inside the bracket, and take out the common factor", "Bring the factor inside")
def common_factor(site: Operator, setting: Setting) -> Node | None:
    if not (term := single_term(site.args[0])):
        return None
    parts: list[Node] = [node(term.scale)]
    for base, power in term.factors.values():
        common = _shared_by(list(polynomial(base).values()), setting) if isinstance(base, Add) else ONE
        parts += [Pow(common, node(power)), Pow(collected(base / common), node(power))]
    found = like(site, "E", product(*parts))
    return found if look(found) != look(site) else None


def _shared_by(terms: Sequence[Term], setting: Setting) -> Node:
    """The constant that divides every term."""
    if len(terms) < 2:
        return ONE
    first = terms[0]
    shared = {
        own: (base, power)
        for own, (base, power) in first.factors.items()
        if not setting.cast.is_about_chance(base)
        and all(each.factors.get(own, (base, 0))[1] == power for each in terms)
    }
    return Term(first.scale if len({abs(each.scale) for each in terms}) == 1 else ONE.value, shared).node()


@rule("E", "The expectation of a constant is that constant")
def constant(site: Operator, setting: Setting) -> Node | None:
    return None if setting.is_random(site.args[0]) else site.args[0]


@rule("E", "By linearity of expectation")
def linearity(site: Operator, setting: Setting) -> Rewrite | None:
    terms = linear_terms(site.args[0], setting.is_random)
    if len(terms) == 1 and ONE in terms[0]:
        return None
    found = add(product(scale, like(site, "E", core)) if core != ONE else scale for scale, core in terms)
    means = {part: None for scale, _ in terms for part in chances.operators(scale)}
    verb = "is a constant" if len(means) == 1 else "are constants"
    return Rewrite(found, say("{} {}", listed(means), verb) if 0 < len(means) < 4 else ())


def _lifted(total: Node, site: Operator, *beside: Node, setting: Setting) -> tuple[Node, Reduction] | None:
    """A random sum over a fixed range, under an index that nothing beside it uses."""
    if not (
        isinstance(total, Reduction) and total.op in ("sum", "mean") and is_finite(total) and setting.is_random(total)
    ):
        return None
    if isinstance(total.span, IndexRange) and not setting.cast.depends(total.span) <= set(site.given):
        return None
    scale, summed = as_sum(total)
    beside = (*beside, *site.given)
    taken = any(mentions(each, [summed.span.index]) for each in beside)
    return scale, renamed(summed, setting.fresh("jkl", total, *beside)) if taken else summed


@rule("E", "By linearity of expectation, for any number of terms")
def mean_of_sum(site: Operator, setting: Setting) -> Node | None:
    term = single_term(site.args[0])
    for base, power in term.factors.values() if term else ():
        rest = product(site.args[0], 1 / base)
        if power > 0 and (found := _lifted(base, site, rest, setting=setting)):
            scale, total = found
            return product(scale, Reduction("sum", like(site, "E", rest * total.body), total.span))
    return None


@rule("Var", "A constant factor comes out of a variance squared, and an added constant changes nothing")
def scaled_variance(site: Operator, setting: Setting) -> Node | None:
    terms = linear_terms(site.args[0], setting.is_random)
    random = [(scale, core) for scale, core in terms if core != ONE]
    if len(random) > 1 or terms == [(ONE, site.args[0])]:
        return None
    return add(product(scale**2, like(site, "Var", core)) for scale, core in random)


@rule("Var", "A variance is the mean of the square less the square of the mean")
def variance_shortcut(site: Operator, setting: Setting) -> Node:
    return like(site, "E", site.args[0] ** 2) - like(site, "E", site.args[0]) ** 2


@rule("Cov", "A covariance is the mean of the product less the product of the means")
def covariance_shortcut(site: Operator, setting: Setting) -> Node:
    first, second = site.args
    return like(site, "E", first * second) - like(site, "E", first) * like(site, "E", second)


@rule("Cov", "A variance is the covariance of a variable with itself")
def own_covariance(site: Operator, setting: Setting) -> Node | None:
    return like(site, "Var", site.args[0]) if key(site.args[0]) == key(site.args[1]) else None


@rule("Var", "A variance is the covariance of a variable with itself")
def as_covariance(site: Operator, setting: Setting) -> Node | None:
    inside = site.args[0]
    several = sum(core != ONE for _, core in linear_terms(inside, setting.is_random)) > 1
    return like(site, "Cov", inside, inside) if several or _lifted(inside, site, setting=setting) else None


@rule("Cov", "Covariance is linear in each argument, and constants add nothing to it")
def bilinearity(site: Operator, setting: Setting) -> Node | None:
    firsts, seconds = (linear_terms(each, setting.is_random) for each in site.args)
    if [firsts, seconds] == [[(ONE, each)] for each in site.args]:
        return None
    return add(product(a, b, like(site, "Cov", u, v)) for a, u in firsts for b, v in seconds if ONE not in (u, v))


@rule("Cov", "Covariance is linear in each argument, for any number of terms")
def covariance_of_sums(site: Operator, setting: Setting) -> Node | None:
    args, scales = list(site.args), []
    spans: list[IndexRange | Values] = []
    for place in (0, 1):
        if found := _lifted(args[place], site, args[1 - place], *(Name(span.index) for span in spans), setting=setting):
            scales.append(found[0])
            spans.append(found[1].span)
            args[place] = found[1].body
    total: Node = like(site, "Cov", *args)
    for span in reversed(spans):
        total = Reduction("sum", total, span)
    return product(*scales, total) if spans else None


@rule("Var", "The variance of a sum is the sum of the variances, plus twice each covariance")
def variance_of_sum(site: Operator, setting: Setting) -> Node | None:
    terms = [(scale, core) for scale, core in linear_terms(site.args[0], setting.is_random) if core != ONE]
    if len(terms) < 2:
        return None
    variances = (product(scale**2, like(site, "Var", core)) for scale, core in terms)
    covariances = (product(TWO, a, b, like(site, "Cov", u, v)) for (a, u), (b, v) in combinations(terms, 2))
    return add((*variances, *covariances))
