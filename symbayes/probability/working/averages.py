"""The rules for E, Var and Cov."""

from collections.abc import Iterator

from symbayes.model.letters import unused
from symbayes.probability.credal.exact import written
from symbayes.probability.working import combining, equations, integrals
from symbayes.probability.working.rule import Knowledge, Rule
from symbayes.syntax.chances import Events, chance, conjuncts, operators
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    TWO,
    Add,
    Div,
    Mul,
    Name,
    Neg,
    Node,
    Operator,
    Pow,
    Reduction,
    Values,
    add,
    equal,
    multiply,
)
from symbayes.syntax.walk import names, substitute

Term = tuple[Node, Node]  # a constant, and what it multiplies
_MOST_VALUES = 24


def average_rules(knowledge: Knowledge, target: Operator) -> Iterator[Rule]:
    given = conjuncts(*target.given)
    if any(inner for part in target.children() for inner in operators(part)):
        yield from combining.inner_first(knowledge, target)
    elif not all(map(knowledge.space.is_event, given)):
        return
    elif target.name == "E":
        yield from _means(knowledge, target.args[0], given)
    else:
        yield from _spreads(knowledge, target, given)


def _mean(formula: Node, given: Events) -> Operator:
    return Operator("E", (formula,), given)


def _means(knowledge: Knowledge, formula: Node, given: Events) -> Iterator[Rule]:
    space = knowledge.space
    meaning, variables = space.expanded(formula), space.bases(formula)
    if not variables:
        yield Rule(say("A constant is its own expectation."), formula, routine=True)
        return
    terms = _terms(knowledge, meaning)
    if terms != [(ONE, meaning)] and (
        len(variables) > 1 or all(isinstance(core, Name) or core == ONE for _, core in terms)
    ):
        formulas = (scale if core == ONE else _scaled(scale, _mean(core, given)) for scale, core in terms)
        yield Rule(say("Expectation is linear."), add(formulas))
    if (
        isinstance(meaning, Mul)
        and all(map(space.bases, meaning.factors))
        and knowledge.are_independent(meaning.factors, given)
    ):
        yield Rule(
            say("They are independent, so the expectations multiply."),
            Mul(tuple(_mean(each, given) for each in meaning.factors)),
        )
    yield from _from_moments(knowledge, _mean(formula, given))
    yield from integrals.by_calculus(knowledge, formula, (), given)
    yield from _by_cases(knowledge, formula, given)
    if knowledge.are_listed([formula, *given]):
        yield from _by_definition(knowledge, formula, given)


def _by_definition(knowledge: Knowledge, formula: Node, given: Events) -> Iterator[Rule]:
    space = knowledge.space
    inner = [Name(name) for name in names(formula) if space.bases(Name(name))]
    variable = inner[0] if len(inner) == 1 and not space.is_event(inner[0]) else formula
    if variable == formula and isinstance(formula, Pow) and not space.bases(formula.exponent):
        variable = formula.base
    values = [key[0] for key in knowledge.model.outcomes.distribution([variable], given)]
    if len(values) > _MOST_VALUES:
        yield Rule(
            say("The definition of expectation: weigh each of the {} values by its probability.", f"{len(values):,}")
        )
        return
    chances = {value: chance([space.event(variable, value)], given) for value in values}
    terms = [
        Mul((substitute(formula, {variable: written(value)}), each)) if not isinstance(value, bool) else each
        for value, each in chances.items()
        if value is not False and knowledge.known(each) != 0
    ]
    letters = (variable.id[0].lower() if isinstance(variable, Name) else "v", "v", "w", "v0")
    letter = Name(unused(letters, space.problem.order))
    body = Mul((substitute(formula, {variable: letter}), chance([equal(variable, letter)], given)))
    is_numeric = not space.is_event(variable) and not any(isinstance(each, str) for each in values)
    is_total = None not in knowledge.model.outcomes.variable(space.expanded(formula)).values
    symbols = (Reduction("sum", body, Values(letter.id, variable)),) if is_numeric and is_total else None
    yield Rule(
        say("The definition of expectation."),
        add(terms),
        symbols,
        gather=say("First the distribution of {}.", variable),
    )


def _by_cases(knowledge: Knowledge, formula: Node, given: Events) -> Iterator[Rule]:
    """Over a listed variable that the laws or the stated moments depend on."""
    space, variables = knowledge.space, knowledge.variables([formula])
    arguments = [each for name in variables for each in space.arguments.get(name, ())]
    context = knowledge.model.moments.context if knowledge.model.moments and not knowledge.are_listed([formula]) else []
    for name in dict.fromkeys((*arguments, *context)):
        if name in space.values and name not in knowledge.variables((formula, *given)) and len(space.values[name]) <= 8:
            cases = (space.events_of({name: value}) for value in space.values[name])
            terms = [
                Mul((_mean(formula, (*case, *given)), chance(case, given)))
                for case in cases
                if knowledge.known(chance(case, given)) != 0
            ]
            yield Rule(say("The law of total expectation, over {}.", Name(name)), add(terms))


def _from_moments(knowledge: Knowledge, target: Operator) -> Iterator[Rule]:
    moments = knowledge.model.moments
    if moments and not knowledge.are_listed([target]) and {*moments.context} <= {*knowledge.variables(target.given)}:
        formula = equations.in_unknowns(knowledge, target)
        if formula not in (None, target):
            yield Rule(say("Multiply out, and write it in means, variances and covariances."), formula)


def _spreads(knowledge: Knowledge, target: Operator, given: Events) -> Iterator[Rule]:
    first, second = target.args[0], target.args[-1]
    meaning = knowledge.space.expanded(first)
    terms = [term for term in _terms(knowledge, meaning) if term[1] != ONE]
    if (
        target.name == "Var"
        and terms
        and terms != [(ONE, meaning)]
        and (len(terms) == 1 or knowledge.are_independent([core for _, core in terms], given))
    ):
        scales = [scale.operand if isinstance(scale, Neg) else scale for scale, _ in terms]
        parts = (
            multiply((ONE if scale == ONE else Pow(scale, TWO), Operator("Var", (core,), given)))
            for scale, (_, core) in zip(scales, terms, strict=True)
        )
        reason = "Variances of independent terms add" if terms[1:] else "A shift changes no variance"
        yield Rule(
            say("{}{}.", reason, ", and a constant factor comes out squared" * any(each != ONE for each in scales)),
            add(parts),
        )
    yield from _from_moments(knowledge, target)
    if target.name == "Var":
        square = Pow(first, TWO)
        yield Rule(
            say("The variance is the mean square less the squared mean."),
            _mean(square, given) - Pow(_mean(first, given), TWO),
        )
    else:
        formula = _mean(Mul((first, second)), given) - Mul((_mean(first, given), _mean(second, given)))
        yield Rule(say("The covariance is the mean product less the product of the means."), formula)


def _terms(knowledge: Knowledge, formula: Node) -> list[Term]:
    """As a sum of constants times random parts. A constant term has the part 1."""
    is_random = knowledge.space.bases
    match formula:
        case _ if not is_random(formula):
            return [(formula, ONE)]
        case Add(terms):
            return [each for term in terms for each in _terms(knowledge, term)]
        case Neg(operand):
            return [(-scale, core) for scale, core in _terms(knowledge, operand)]
        case Div(top, bottom) if not is_random(bottom):
            return [(_scaled(scale, ONE / bottom), core) for scale, core in _terms(knowledge, top)]
        case Mul(factors) if not all(map(is_random, factors)):
            outside = multiply(each for each in factors if not is_random(each))
            return [
                (_scaled(scale, outside), core)
                for scale, core in _terms(knowledge, multiply(filter(is_random, factors)))
            ]
    return [(ONE, formula)]


def _scaled(scale: Node, formula: Node) -> Node:
    return -(scale.operand * formula) if isinstance(scale, Neg) else scale * formula
