"""The law of a sum of independent terms, read off the product of their moment generating functions."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeAlias

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, moves, to_sympy
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of
from symbayes.algebra.integrals.kernel import Kernel, kernel_of
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.signs import Fact, Facts, holds, sign
from symbayes.algebra.statistics import is_aggregate
from symbayes.algebra.sums import statistics_in, total
from symbayes.derivation.builder import Builder, chain
from symbayes.derivation.context import Context
from symbayes.derivation.step import Step
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.integration import expectation
from symbayes.distributions.naming import specialised
from symbayes.distributions.recognition import by_generating_function
from symbayes.distributions.space import Space
from symbayes.distributions.working.quoting import as_one_power, family_name, in_powers, quotation
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Call, Mul, Name, Neg, Node, Rel, add, call, equal, multiply, relation
from symbayes.syntax.walk import names, without_keyword

ZERO, ONE = sympy.S.Zero, sympy.S.One
_NO_LAW = "symbayes cannot find the law of the sum"
_MULTIPLY = "Those of independent terms multiply. The product has the same shape, which names the sum's law."

_Term: TypeAlias = tuple[Law, Expr, Aggregate | None]  # a law, a formula in one draw, and the sum that runs over that


def of_sum(
    work: Builder, expr: Expr, space: Space, meanings: Mapping[Expr, Expr] | None = None, is_asked: bool = False
) -> Distribution:
    """Of a linear form in single variables and in sums over samples, each with a law of its own.

    `meanings` are for the variables that stand for statistics. The law of a sum of variables with named laws is
    quoted, unless it `is_asked` for itself.
    """

    def shown(formula: Expr) -> Node:
        return work.context.tree(formula.xreplace(meanings or {}))

    context, facts, point = work.context, space.facts, space.point()
    t = replace(space, points=(point, *space.points)).point(Name("T"))
    terms = _gathered([_term(each, space) for each in sympy.Add.make_args(expr) if space.is_random(each)])
    terms.sort(key=lambda term: space.laws.index(term[0]))
    constant = sum_of(*(each for each in sympy.Add.make_args(expr) if not space.is_random(each)))
    powers: dict[Expr, Expr] = {}
    exponent: dict[Expr, Expr] = {t: constant} if constant != 0 else {}
    are_squares = all(_is_normal_square(law, body) for law, body, _ in terms)
    is_quoted = not is_asked and (are_squares or all(quotation(sympy.exp(t * body), law) for law, body, _ in terms))
    is_normal = all(law.written.name == "Normal" and slope_of(body, to_sympy(law.variable)) for law, body, _ in terms)
    is_weighed = is_normal and not any(whole for *_, whole in terms) and not space.given
    is_general = constant == 0 and all(body.is_Symbol and names(law.written) for law, body, _ in terms)
    is_quoted |= is_weighed and not is_general
    factors, holding = list[Node](), list[Node]()
    for law, body, whole in terms:
        try:
            generating = expectation(sympy.exp(t * body), law, facts)
        except (Diverges, Unworkable):
            family = _by_characteristic_functions(work, terms, constant, t, space, shown)
            work.step(say(_MULTIPLY), None if space.given else Rel((shown(expr), family), ("~",)))
            return Distribution(build_law(family, (Name(point.name),)), statistic=point)
        value, needs = context.neat(generating.value, facts), tuple(map(context.tree, generating.conditions))
        if are_squares and (inverse := factored(generating.value**-2)).is_polynomial(t):
            value = 1 / call("sqrt", context.neat(inverse, facts))
        elif not is_normal:
            value = as_one_power(context, value, t, facts)
        elif whole is None or not moves(generating.value, whole.index):
            value = in_powers(context, generating.value, t, facts)
        factors.append(_over_sample(value, generating.value, whole, context))
        holding += needs
        if not is_quoted:
            label, quoted = space.label("E", shown(sympy.exp(t * body))), quotation(sympy.exp(t * body), law)
            reason = quoted or say("The moment generating function of one term follows from {}", generating.kernel)
            work.note(Step(say("{}.", reason), chain(label, *[generating.written] * (not quoted), value), needs))
        near_zero = [Fact(fact.expr.xreplace({t: ZERO}), fact.op) for fact in map(fact_of, generating.conditions)]
        if any(holds(fact, facts) is False for fact in near_zero):
            raise Unworkable(_NO_LAW)
        work.require(near_zero, facts)
        _multiply(kernel_of(generating.value, t, facts), whole, powers, exponent, facts)
    match, shift, way = by_generating_function(Kernel(t, ONE, powers, exponent), facts)
    family = match.written(tuple(context.neat(each, facts) for each in match.values))
    reason = say(_MULTIPLY)
    if is_quoted and are_squares:
        scaled = "scaled " * (specialised(family).name != "ChiSquared")
        reason = say("The terms are {}squares of independent standard normals, so the sum is a {}χ².", scaled, scaled)
    elif is_quoted and is_weighed:
        work.add(*_mean_and_variance(shown(expr), terms, constant, family, space))
        reason = say("A linear combination of independent normal variables is normal.")
    elif is_quoted:
        kinds = listed(dict.fromkeys(family_name(law.written) for law, _, _ in terms))
        reason = say("A sum of independent {} variables is {}, by generating functions.", kinds, family_name(family))
    elif is_asked and not any(whole and moves(to_sympy(each), whole.index) for each in holding for *_, whole in terms):
        label = space.label("E", call("exp", context.tree(t) * shown(expr)))
        product = multiply((*factors, *[call("exp", context.tree(t * constant))] * (constant != 0)))
        gathered = context.neat(to_sympy(product), facts)
        if is_normal and not statistics_in(to_sympy(product)):
            gathered = in_powers(context, to_sympy(product), t, facts)
        elif (power := as_one_power(context, product, t, facts.plus(Facts.of(holding).all))) != product:
            gathered = power
        is_plainer = bool(terms[1:]) or not isinstance(gathered, Mul)
        claim = chain(label, product, *[gathered] * is_plainer)
        work.add(Step(say("The terms are independent, so their generating functions multiply."), claim, tuple(holding)))
        reason = say("A generating function determines its law, and this is a standard one.")
    named = specialised(family) if is_asked or (are_squares and specialised(family).name == "ChiSquared") else family
    work.step(reason, None if space.given else Rel((shown(way * (expr - shift)), named), ("~",)))
    return Distribution(build_law(family, (Name(point.name),)), statistic=shift + way * point)


def _mean_and_variance(of: Node, terms: list[_Term], constant: Expr, family: Call, space: Space) -> list[Step]:
    """Of a linear combination of single normal variables, whose law is `family`."""
    means, variances = list[Node](), list[Node]()
    for law, body, _ in terms:
        x, mean = to_sympy(law.variable), law.parameters["mu"]
        variance = space.shown(expectation((x - to_sympy(mean)) ** 2, law, space.facts).value)
        is_negative = (slope := body.diff(x)).could_extract_minus_sign()
        weight, constant = space.shown(-slope if is_negative else slope), constant + body.xreplace({x: ZERO})
        term = mean if abs(slope) == 1 else Mul((weight, mean))
        means.append(Neg(term) if is_negative else term)
        variances.append(variance if abs(slope) == 1 else Mul((weight**2, variance)))
    mean, variance = map(without_keyword, family.args)
    return [
        Step(say("Expectation is linear."), chain(space.label("E", of), add((*means, space.shown(constant))), mean)),
        Step(
            say("Variances of independent terms add, with the coefficients squared."),
            chain(space.label("Var", of), add(variances), variance),
        ),
    ]


def _is_normal_square(law: Law, body: Expr) -> bool:
    """Whether it is a multiple of a normal variable's squared distance from its mean."""
    if law.written.name != "Normal":
        return False
    x = to_sympy(law.variable)
    return body.is_polynomial(x) and not factored(body / (x - to_sympy(law.parameters["mu"])) ** 2).has(x)


def _over_sample(shown: Node, factor: Expr, whole: Aggregate | None, context: Context) -> Node:
    """The product of one factor for each term of a sum."""
    if whole is None:
        return shown
    if moves(factor, whole.index):
        return context.tree(whole.taking("prod", factor))
    return shown ** context.tree(whole.size)


def _by_characteristic_functions(
    work: Builder, terms: list[_Term], centre: Expr, t: Expr, space: Space, shown: Callable[[Expr], Node]
) -> Call:
    """For tails too heavy for a generating function. Of such shapes, exp(i m t - s |t|) has a name."""
    facts, scale = space.facts.assuming(t), ZERO
    for law, body, whole in terms:
        if law.discrete or slope_of(body, to_sympy(law.variable)) is None or law.support:
            raise Unworkable(_NO_LAW)
        try:
            waves = [expectation(wave(t * body), law, facts) for wave in (sympy.cos, sympy.sin)]
        except (Diverges, Unworkable):
            raise Unworkable(_NO_LAW) from None
        s, m = (way * each.value.diff(t).xreplace({t: ZERO}) for way, each in zip((-1, 1), waves, strict=True))
        for wave, each in zip((sympy.cos, sympy.sin), waves, strict=True):
            if (
                each.conditions
                or not is_zero(each.value - sympy.exp(-s * t) * wave(m * t))
                or not sign(s, facts).positive
            ):
                raise Unworkable(_NO_LAW)
            claim = equal(space.label("E", shown(wave(t * body))), work.context.neat(each.value, facts))
            reason = say(
                "One term has no moment generating function. Its characteristic function follows from {}.", each.kernel
            )
            work.note(
                Step(
                    reason if wave is sympy.cos else say("So does its imaginary part."),
                    claim,
                    (relation(shown(t), ">", 0),),
                )
            )
        scale, centre = (
            old + (new if whole is None else total(new, whole, facts)) for old, new in ((scale, s), (centre, m))
        )
    return Call("Cauchy", tuple(work.context.neat(each, facts) for each in (centre, scale)))


def _gathered(terms: list[_Term]) -> list[_Term]:
    """One for each law. Sums over one sample make one sum, as in a regression's slope."""
    found: dict[int, _Term] = {}
    for law, body, whole in terms:
        _, earlier, other = found.get(id(law), (law, ZERO, whole))
        if whole is not None and other is not None and whole.args[1:] != other.args[1:]:
            raise Unworkable(_NO_LAW)
        found[id(law)] = law, earlier + body, whole
    return list(found.values())


def _term(term: Expr, space: Space) -> _Term:
    law, *others = space.laws_in(term)
    statistics = space.statistics_in(term)
    whole, more = next(iter(statistics), None), statistics[1:]
    scale = ONE if whole is None else term / whole
    if others or more or law.variables[1:] or space.is_random(scale) or (whole is None) != (law.span is None):
        raise Unworkable(_NO_LAW)
    if whole is None or law.span is None:
        return law, term, None
    if not is_aggregate(whole, "sum") or not is_of_one_element(whole, law, space):
        raise Unworkable(_NO_LAW)
    return law, scale * whole.body, whole


def is_of_one_element(whole: Aggregate, law: Law, space: Space) -> bool:
    """Whether each term of a statistic holds nothing random but its own element."""
    atoms = {atom for atom in whole.body.atoms(sympy.Symbol) if space.laws_in(atom)}
    return (
        atoms <= set(map(to_sympy, law.variables))
        and whole.index.name in names(law.variable)
        and not space.statistics_in(whole.body)
    )


def _multiply(
    kernel: Kernel, whole: Aggregate | None, powers: dict[Expr, Expr], exponent: dict[Expr, Expr], facts: Facts
) -> None:
    """Multiplying generating functions adds their exponents. Each base is scaled so that its constant term is 1."""

    def summed(term: Expr) -> Expr:
        return term if whole is None else total(term, whole, facts)

    for core, coefficient in kernel.exponent.items():
        if whole is not None and moves(core, whole.index):
            raise Unworkable(_NO_LAW)
        exponent[core] = exponent.get(core, ZERO) + summed(coefficient)
    for base, power in kernel.powers.items():
        parts = kernel.parts(base)
        constant = parts.pop(ONE, ZERO)
        if len(parts) != 1 or is_zero(constant):
            raise Unworkable(_NO_LAW)
        ((core, slope),) = parts.items()
        base = 1 + factored(slope / constant) * core
        if whole is not None and moves(base, whole.index):
            raise Unworkable(_NO_LAW)
        powers[base] = powers.get(base, ZERO) + summed(power)
