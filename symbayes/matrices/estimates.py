"""`estimate`, `minimize` and `maximize` with vectors and matrices. Each result is a proved global optimum."""

from collections.abc import Iterator, Sequence

from symbayes.algebra.matrices import MatrixAlgebra, NotLinear
from symbayes.algebra.matrices.writing import length
from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.matrices import scales
from symbayes.matrices.concavity import newton
from symbayes.matrices.context import Context
from symbayes.matrices.gradients import folded, gradient
from symbayes.matrices.likelihood import Objective, log_likelihood
from symbayes.matrices.quadratics import Optimum, stationary_point
from symbayes.model.matrices.laws import definite
from symbayes.model.problem import Estimate
from symbayes.model.statements import OPTIMISATIONS
from symbayes.syntax.matrices import transpose, zeros
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ONE, TWO, Add, Alias, Call, Indexed, Name, Node, Pow, Rel, add, call, equal
from symbayes.syntax.walk import has_operator, literal, mentions, names, substitute, without_aliases

_HEADINGS = {"MLE": "Maximum likelihood estimate", "MAP": "Maximum a posteriori estimate"}
_HEADINGS |= {"minimize": "Minimise the objective", "maximize": "Maximise the objective"}


def estimate(context: Context, goal: Estimate) -> Solution:
    return context.notebook.once(goal, lambda: _estimate(context, goal))


def _estimate(context: Context, goal: Estimate) -> Solution:
    unknowns = unknowns_of(goal)
    return optimised(context, goal, objective_of(context, goal, unknowns), unknowns)


def objective_of(context: Context, goal: Estimate, unknowns: Sequence[Node]) -> Objective:
    if goal.method not in _HEADINGS:
        raise unsolved("With vectors, symbayes estimates by MLE or MAP, and a mixture by EM.")
    if goal.method in OPTIMISATIONS:
        return _typed(context, unknowns)
    return log_likelihood(context, unknowns, with_priors=goal.method == "MAP")


def unknowns_of(goal: Estimate) -> tuple[Node, ...]:
    """The names among the targets. Any other target is a function of them."""
    bases = (each.base if isinstance(each, Pow) and literal(each.exponent) else each for each in goal.targets)
    found = tuple(dict.fromkeys(each for each in bases if isinstance(each, Name | Indexed)))
    for target in goal.targets:
        if not mentions(target, names(*found)):
            raise unsolved("Name the unknowns that {} rests on too, as in estimate w, X*w.", target)
    return found


def _typed(context: Context, unknowns: Sequence[Node]) -> Objective:
    formula = context.model.objective
    assert formula is not None
    if has_operator(formula) or context.model.laws or context.model.log_likelihoods:
        raise unsolved("symbayes optimises a formula in vectors with no law, likelihood or mean beside it.")
    steps = []
    if isinstance(root := without_aliases(formula), Call) and root.name in ("norm", "sqrt"):
        formula = root**2 if root.name == "norm" else root.args[0]
        steps.append(Step(say("Squaring keeps the order of numbers that are not negative, so take the square.")))
    label = Alias(Call(context.letter("f", "g", "h").id, tuple(unknowns)), formula)
    return Objective(label, (), (*steps, Step(say("The objective is {}.", equal(label, formula)))))


def optimised(context: Context, goal: Estimate, objective: Objective, unknowns: Sequence[Node]) -> Solution:
    """Unknowns that are kept positive are scales. The others are found first, and must not rest on the scales."""
    sign = -1 if goal.method == "minimize" else 1
    for each in unknowns:
        if isinstance(each, Indexed):
            raise unsolved("symbayes has no method for the family {} here.", each)
        if not mentions(objective.formula, names(each)):
            raise NoAnswer(
                Status.NOT_UNIQUE, say("The objective does not depend on {}, so every value does equally well.", each)
            )
    spreads = [each for each in unknowns if scales.is_scale(context.algebra, each)]
    locations = sorted(
        (each for each in unknowns if each not in spreads),
        key=lambda each: -context.algebra.shapes.of(each).count(ONE),  # an intercept first, which centres the rest
    )
    constraints = list(_constraints(context, objective, locations, spreads))
    algebra = context.under(each for each in context.model.assumptions if not mentions(each, names(*locations)))
    label = Alias(objective.label.shown, without_aliases(objective.formula))
    steps, slopes = [*objective.steps], {}
    for each in locations:
        slopes[each], own = gradient(algebra, label.meaning, each, label)
        steps += own if len(unknowns) == 1 else [folded(own, each)]
    try:
        optimum = _of_locations(context, algebra, label, slopes, constraints, sign)
    except NotLinear:
        if spreads or constraints:
            raise unsolved(
                "The equations for {} have no closed solution that symbayes finds.", listed(locations)
            ) from None
        search, more = newton(context, algebra, label, slopes, sign)
        return Solution(heading(goal), tuple(_implicit(goal, algebra, slopes)), (*steps, *more), search)
    values = _back_substituted(algebra, optimum, unknowns)
    for each in (each for each in locations if mentions(values[each], names(*spreads))):
        reason = "The best {} rests on {}, which is estimated too, and together they have no closed form."
        raise unsolved(reason, each, listed(own for own in spreads if mentions(values[each], names(own))))
    hats = {each: _hat(each, values[each]) for each in locations}
    for each in spreads:
        profile = Alias(
            Call("f_p" if goal.method in OPTIMISATIONS else "ell_p", (each,)), substitute(label.meaning, hats)
        )
        if hats:
            words = say("Put in the best {}, which does not rest on {}.", listed(locations), each)
            optimum.steps.append(Step(words, equal(profile, profile.meaning)))
        theta, values[each] = scales.best_scale(algebra, profile if hats else label, each, sign, optimum)
        if mentions(values[each], names(*spreads)):
            raise unsolved("The equations for {} are coupled, and have no closed solution.", listed(spreads))
        values[theta], values[each] = values[each], values[each] if theta == each else _root(values[each], theta)
    conditions = tuple(dict.fromkeys((*algebra.inverses_needed(label.meaning), *optimum.conditions)))
    conditions = tuple(each for each in conditions if not mentions(each, names(*unknowns)))
    for each in (each for each in optimum.conditions if each not in conditions):
        raise unsolved("Whether the estimate exists would rest on the unknowns, as it needs {}.", each)
    results = tuple(
        Result(name, Status.CLOSED_FORM, call("hat", target), _value_of(algebra, target, values), conditions)
        for name, target in zip(goal.names, goal.targets, strict=True)
    )
    last = Step(say("So this is the one global {}.", "maximum" if sign > 0 else "minimum"))
    return Solution(
        heading(goal), results, (*steps, *under(conditions, (*optimum.steps, last))), guards=tuple(optimum.guards)
    )


def heading(goal: Estimate) -> Prose:
    kind = _HEADINGS[goal.method] + "s" * (len(goal.targets) > 1 and goal.method not in OPTIMISATIONS)
    return say("{} {} {}", kind, "over" if goal.method in OPTIMISATIONS else "of", listed(goal.targets))


def _constraints(
    context: Context, objective: Objective, locations: Sequence[Node], spreads: Sequence[Node]
) -> Iterator[Rel]:
    """The equations on the unknowns. Any other fact about them must hold by itself, or keep a scale positive."""
    model, free = context.model, context.freeing(names(*locations, *spreads))
    supports = (
        fact
        for law in objective.laws
        if law.scalar and mentions(law.variable, names(*locations, *spreads))
        for fact in law.scalar.support
    )
    ranges = (fact for law in objective.laws for fact in law.ranges)
    diagonal = (call("diagonal", each) for each in spreads if context.algebra.is_assumed("diagonal", each))
    knowns = (Name(each) for each in model.shapes if each not in names(*locations, *spreads))
    inherited = (definite(each) for each in knowns if context.algebra.is_assumed("positive definite", each))  # V in s*V
    positives = free.assuming(*(scales.positive(context.algebra, each) for each in spreads), *diagonal, *inherited)
    for fact in dict.fromkeys((*model.facts, *ranges, *supports)):
        if not mentions(fact, names(*locations, *spreads)) or positives.follows(fact):
            continue
        if not (isinstance(fact, Rel) and fact.ops == ("=",)) or mentions(fact, names(*spreads)) or spreads:
            raise unsolved("With vectors, symbayes keeps to linear equations on the unknowns, and not to {}.", fact)
        yield fact


def _of_locations(
    context: Context,
    algebra: MatrixAlgebra,
    label: Alias,
    slopes: dict[Node, Node],
    constraints: Sequence[Rel],
    sign: int,
) -> Optimum:
    ascents = {each: slope if sign > 0 else -slope for each, slope in slopes.items()}
    multipliers: list[Name] = []
    steps = []
    for constraint in constraints:
        gap = without_aliases(constraint.terms[0] - constraint.terms[1])
        multipliers.append(own := context.letter("lambda", "nu", "eta", taken=[each.id for each in multipliers]))
        algebra = algebra.assuming(**{own.id: algebra.shapes.of(gap)})
        term = call("tr", transpose(own) * gap)
        for each in slopes:
            pull = gradient(algebra, term, each)[0]
            if mentions(pull, names(*slopes)):
                raise unsolved(
                    "With vectors, symbayes keeps to linear equations on the unknowns, and not to {}.", constraint
                )
            ascents[each] += pull
        ascents[own] = gap
        reason = "For the constraint {}, {} {}, with a Lagrange multiplier {}."
        steps.append(Step(say(reason, constraint, "add" if sign > 0 else "subtract", algebra.kept(term), own)))
    kept = algebra.kept(label.meaning if sign < 0 else -label.meaning)
    moving = add(each for each in (kept.terms if isinstance(kept, Add) else (kept,)) if mentions(each, names(*slopes)))
    words = ("concave", "maximum") if sign > 0 else ("convex", "minimum")
    optimum = stationary_point(algebra, ascents, algebra.sign(moving).nonnegative, multipliers, words)
    if multipliers:
        steps += (
            each.unaudited() if mentions(each.claim or ONE, names(*multipliers)) else each for each in optimum.steps
        )
        optimum.steps = steps
        optimum.values = _back_substituted(algebra, optimum, ())
    return optimum


def _back_substituted(algebra: MatrixAlgebra, optimum: Optimum, named: Sequence[Node]) -> dict[Node, Node]:
    """Each in the data alone. The estimate of a `named` unknown stands in the others as its hat."""
    values: dict[Node, Node] = {}
    for unknown, value in reversed(optimum.values.items()):
        put_in = {each: _hat(each, own) if each in named else own for each, own in values.items()}
        values[unknown] = algebra.tidy(own) if (own := substitute(value, put_in)) != value else value
    return {each: own for each, own in values.items() if named or names(each)[0] in algebra.order}


def _hat(unknown: Node, value: Node) -> Node:
    return value if length(value) <= 4 else Alias(call("hat", unknown), value)


def _root(value: Node, power: Node) -> Node:
    assert isinstance(power, Pow)
    return call("sqrt", value) if power.exponent == TWO else value ** (ONE / power.exponent)


def _value_of(algebra: MatrixAlgebra, target: Node, values: dict[Node, Node]) -> Node:
    """A function of the unknowns is estimated by that function of their estimates."""
    return values.get(target) or algebra.tidy(
        substitute(without_aliases(target), {each: _hat(each, own) for each, own in values.items()})
    )


def _implicit(goal: Estimate, algebra: MatrixAlgebra, slopes: dict[Node, Node]) -> Iterator[Result]:
    hats: dict[Node, Node] = {each: call("hat", each) for each in slopes}
    for name, target in zip(goal.names, goal.targets, strict=True):
        if target not in slopes:
            raise unsolved("The estimates have no closed form. Estimate the unknowns themselves, and not {}.", target)
        equation = equal(substitute(slopes[target], hats), zeros(algebra.shapes.of(target)))
        reason = say("No closed form is found. Given data, it is found by Newton's method.")
        yield Result(name, Status.IMPLICIT, hats[target], statement=equation, reason=reason)
