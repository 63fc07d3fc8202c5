"""The rules for E, Var and Cov."""

from collections.abc import Iterator

from symbayes.model.letters import unused
from symbayes.probability.credal.exact import written
from symbayes.probability.credal.long_sums import FEW_TERMS
from symbayes.probability.knowledge_base import Identity, KnowledgeBase
from symbayes.probability.working.law_rules import by_calculus, by_own_law, by_restricting, by_total_variance
from symbayes.probability.working.linear_system import in_unknowns
from symbayes.syntax.chances import Events, chance, conjuncts, operators
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, TWO, Mul, Name, Neg, Node, Operator, Pow, Reduction, Values, add, equal
from symbayes.syntax.walk import literal, names, substitute

_FROM_MOMENTS = {
    "E": "The mean of a product is the product of the means, plus the covariance.",
    "Var": "The variance of a sum is the sum of the variances, plus twice each covariance.",
    "Cov": "Covariance is linear in each argument.",
}
_MOST_VALUES = 24


def moment_rules(kb: KnowledgeBase, target: Operator) -> Iterator[Identity]:
    given = conjuncts(*target.given)
    if all(map(kb.space.is_event, given)):
        yield from by_own_law(kb, target, given)
        yield from _means(kb, target.args[0], given) if target.name == "E" else _spreads(kb, target, given)


def _mean(formula: Node, given: Events) -> Operator:
    return Operator("E", (formula,), given)


def _means(kb: KnowledgeBase, formula: Node, given: Events) -> Iterator[Identity]:
    space = kb.space
    meaning, variables = space.expanded(formula), space.bases(formula)
    if not variables:
        yield Identity(say("A constant is its own expectation."), formula, routine=True)
        return
    if given and len(variables) > FEW_TERMS and space.are_listed([formula, *given]):
        yield from _by_definition(kb, formula, given)  # before each term is worked under the condition
    terms = linear_terms(meaning, space.bases)
    is_affine = all(isinstance(core, Name) or core == ONE for _, core in terms)
    if terms != [(ONE, meaning)] and (len(variables) > 1 or is_affine):
        means = (scale if core == ONE else _scaled(scale, _mean(core, given)) for scale, core in terms)
        yield Identity(say("Expectation is linear."), add(means))
    base, power = (meaning.base, meaning.exponent) if isinstance(meaning, Pow) else (meaning, ONE)
    factors = [each**power for each in base.factors] if isinstance(base, Mul) and literal(power) else []
    if factors and all(map(space.bases, factors)) and kb.are_independent(factors, given):
        reason = say("They are independent, so the expectations multiply.")
        yield Identity(reason, Mul(tuple(_mean(each, given) for each in factors)))
    yield from _from_moments(kb, _mean(formula, given))
    yield from by_calculus(kb, (), given, formula)
    yield from _total_expectation(kb, formula, given)
    yield from by_restricting(kb, formula, given)
    if space.are_listed([formula, *given]):
        yield from _by_definition(kb, formula, given)


def _by_definition(kb: KnowledgeBase, formula: Node, given: Events) -> Iterator[Identity]:
    space = kb.space
    inner = [Name(name) for name in names(formula) if space.bases(Name(name))]
    variable = inner[0] if len(inner) == 1 and not space.is_event(inner[0]) else formula
    if variable == formula and isinstance(formula, Pow) and not space.bases(formula.exponent):
        variable = formula.base
    values = [key[0] for key in kb.net.distribution([variable], given)]
    if len(values) > _MOST_VALUES:
        reason = f"The definition of expectation: weigh each of the {len(values):,} values by its probability."
        yield Identity(say(reason))
        return
    chances = {value: chance([space.event(variable, value)], given) for value in values}
    terms = [
        Mul((substitute(formula, {variable: written(value)}), each)) if not isinstance(value, bool) else each
        for value, each in chances.items()
        if value is not False and kb.known(each) != 0
    ]
    letters = (variable.id[0].lower() if isinstance(variable, Name) else "v", "v", "w", "v0")
    letter = Name(unused(letters, space.problem.order))
    body = Mul((substitute(formula, {variable: letter}), chance([equal(variable, letter)], given)))
    is_numeric = not space.is_event(variable) and not any(isinstance(each, str) for each in values)
    is_total = None not in kb.net.variable_for(space.expanded(formula)).keys
    symbols = (Reduction("sum", body, Values(letter.id, variable)),) if is_numeric and is_total else None
    gather = say("First the distribution of {}.", variable)
    yield Identity(say("The definition of expectation."), add(terms), symbols, gather=gather)


def _total_expectation(kb: KnowledgeBase, formula: Node, given: Events) -> Iterator[Identity]:
    """Over a listed variable that the laws or the stated moments depend on."""
    space, moments = kb.space, kb.credal.moments
    arguments = [each for name in space.bases(formula) for each in space.arguments.get(name, ())]
    context = moments.context if moments and not space.are_listed([formula]) else []
    for name in dict.fromkeys((*arguments, *context)):
        if name in space.values and name not in space.variables((formula, *given)) and len(space.values[name]) <= 8:
            cases = kb.possible_cases([name], given)
            terms = (Mul((_mean(formula, (*case, *given)), chance(case, given))) for case in cases)
            yield Identity(say("The law of total expectation, over {}.", Name(name)), add(terms))


def _from_moments(kb: KnowledgeBase, target: Operator) -> Iterator[Identity]:
    moments = kb.credal.moments
    if moments and not kb.space.are_listed([target]) and {*moments.context} <= {*kb.space.variables(target.given)}:
        formula = in_unknowns(kb, target)
        if formula not in (None, target):
            spreads = [each.name in ("Var", "Cov") for each in operators(formula)]
            is_plain = any(spreads) if target.name == "E" else all(spreads)
            reason = _FROM_MOMENTS[target.name] if is_plain else "Expand it into the stated moments."
            if is_plain and target.name == "E" and isinstance(target.args[0], Pow):
                reason = "Expand, and use that a mean square is the variance plus the squared mean."
            yield Identity(say(reason), formula)


def _spreads(kb: KnowledgeBase, target: Operator, given: Events) -> Iterator[Identity]:
    first, second = target.args[0], target.args[-1]
    meaning = kb.space.expanded(first)
    terms = [(scale, core) for scale, core in linear_terms(meaning, kb.space.bases) if core != ONE]
    is_sum = target.name == "Var" and terms not in ([], [(ONE, meaning)])
    if is_sum and (len(terms) == 1 or kb.are_independent([core for _, core in terms], given)):
        sizes = [(scale.operand if isinstance(scale, Neg) else scale, core) for scale, core in terms]
        parts = ((ONE if size == ONE else Pow(size, TWO)) * Operator("Var", (core,), given) for size, core in sizes)
        rules = {
            "variances of independent terms add": terms[1:],
            "a shift changes no variance": len(linear_terms(meaning, kb.space.bases)) > len(terms),
            "a constant factor comes out squared": any(size != ONE for size, _ in sizes),
        }
        reason = ", and ".join(rule for rule, is_used in rules.items() if is_used) or "a sign changes no variance"
        yield Identity(say("{}.", reason.capitalize()), add(parts))
    yield from _from_moments(kb, target)
    yield from _bilinear(kb, target, given)
    yield from by_total_variance(kb, target)
    if target.name == "Var":
        formula = _mean(first**2, given) - _mean(first, given) ** 2
        yield Identity(say("The variance is the mean square less the squared mean."), formula)
    else:
        formula = _mean(Mul((first, second)), given) - Mul((_mean(first, given), _mean(second, given)))
        yield Identity(say("The covariance is the mean product less the product of the means."), formula)


def _bilinear(kb: KnowledgeBase, target: Operator, given: Events) -> Iterator[Identity]:
    """For a covariance of two sums in the same independent terms."""
    first, *others = (
        {core: scale for scale, core in terms if core != ONE} if len({core for _, core in terms}) == len(terms) else {}
        for terms in (linear_terms(kb.space.expanded(each), kb.space.bases) for each in target.args)
    )
    cores = list(dict.fromkeys(core for side in (first, *others) for core in side))
    if target.name == "Cov" and others and cores[1:] and kb.are_independent(cores, given):
        (second,) = others
        if shared := [core for core in first if core in second]:
            parts = (_scaled(first[each], _scaled(second[each], Operator("Var", (each,), given))) for each in shared)
            yield Identity(
                say("Covariance is linear in each argument, and that of independent terms is 0."), add(parts)
            )


def _scaled(scale: Node, formula: Node) -> Node:
    return -(scale.operand * formula) if isinstance(scale, Neg) else scale * formula
