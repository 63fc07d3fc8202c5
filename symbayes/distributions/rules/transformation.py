"""Densities of formulas, by a change of variable: the point mass is solved for one variable, which it then fixes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import sympy

from symbayes.algebra.arithmetic import product_of, replaced, sum_of
from symbayes.algebra.bridge import Expr, indicator, piecewise, to_sympy
from symbayes.algebra.cases import Regions
from symbayes.algebra.derivatives import slope_in
from symbayes.algebra.factoring import factored, factors, is_zero
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of, given, tidy
from symbayes.algebra.integrals.kernel import exponential, spread
from symbayes.algebra.integrals.kinks import comparisons_in
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.logarithms import absolute, size
from symbayes.algebra.roots import branches, domain_of
from symbayes.algebra.signs import Fact, holds, sign
from symbayes.derivation.builder import Builder
from symbayes.derivation.step import Cue
from symbayes.distributions.expectation import Mean, expect, quietly
from symbayes.distributions.integration import Domain
from symbayes.distributions.laws import law_of
from symbayes.distributions.likelihood import on_support
from symbayes.distributions.reduction import Reduced, in_single_variables
from symbayes.distributions.rules.dependence import by_iterating, is_almost_sure
from symbayes.distributions.space import PointMass, Space, as_event, dense_points, node_of
from symbayes.model.families.law import Law
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import (
    ONE,
    Call,
    Derivative,
    IndexRange,
    Mul,
    Name,
    Node,
    Reduction,
    add,
    call,
    equal,
    multiply,
    relation,
)
from symbayes.syntax.walk import substitute

_KINKED = (sympy.Abs, sympy.Min, sympy.Max, sympy.Piecewise, sympy.sign)
_FIXED = "it is fixed by what is given, and so has no density"
_MOST_TRIED = 3  # variables to solve for


def by_change_of_variable(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """E[h δ(g(X, Y) - t)] is E[h f(x) |dx/dt|] over Y, summed over the solutions x of g(x, Y) = t."""
    if not expr.has(PointMass):
        return None
    if space.joint is not None:
        raise Unworkable("for the density of an unknown given the data, type Posterior")
    done = in_single_variables(work, expr, space)
    masses = [each for each in sympy.Mul.make_args(done.expr) if isinstance(each, PointMass)]
    if not masses:
        raise Unworkable(_FIXED)
    mass = min(masses, key=lambda each: (len(done.space.laws_in(each)), size(each)))
    (formula, value), rest, space = mass.args, done.expr / mass, done.space
    formula = spread(formula, space.facts) if formula.has(sympy.Abs) else formula
    parts = list(_smooth_parts(formula, space))
    means = []
    for smooth, events in parts:
        if not space.is_discrete(smooth):
            means.append(_solved(work, replace(done, expr=rest * _indicators(events)), smooth, value))
        elif not events or not _is_impossible(work, _indicators(events), rest, space):
            raise Unworkable("it is fixed by the rest, or has a value of positive probability, so it has no density")
    total = sum_of(*(each.value for each in means))
    if dense := sorted(dense_points(expr), key=str):
        regions = Regions(tuple(dict.fromkeys((*space.points, *dense))), space.facts.plus(work.needs), dense)
        total = regions.piecewise(regions.cases(total))
    if parts[1:] and rest == 1 and not done.meanings and _by_tails(work, formula, value, space):
        return Mean(total, say("Differentiate for the density"))
    if rest == 1 and isinstance(formula, sympy.Abs) and formula.args[0].is_Symbol and value.is_Symbol:
        x, t = done.shown(formula.args[0]), done.shown(value)
        both = add(space.label("pdf", equal(x, each)) for each in (t, -t))
        how = say(
            "{} at {} and at {}, each with Jacobian 1. Add the two densities",
            equal(done.shown(formula), t),
            equal(x, t),
            equal(x, -t),
        )
        return Mean(total, how, (on_support(both, (relation(t, ">", 0),)),), "a change of variable")
    if parts[1:]:
        how = say(
            "Take the cases of {} in turn. In each, solve for one variable and multiply its density by the Jacobian",
            done.shown(formula),
        )
        return Mean(total, how)
    if rest == 1 and formula in done.meanings and value.is_Symbol:  # whose law was found in a letter of its own
        letters: dict[Node, Node] = {Name(formula.name): Name(value.name)}
        work.steps = [step.map(lambda part: substitute(part, letters)) for step in work.steps]
    if len(masses) == 2 and done.expr == sympy.Mul(*masses) and (pair := _by_jacobian(done, masses)):
        return replace(pair, value=total)
    return replace(means[0], value=total)


def _by_jacobian(done: Reduced, masses: Sequence[Expr]) -> Mean | None:
    """The words and the formula for two functions of two variables, where the map has one inverse everywhere."""
    space, tree = done.space, done.space.context.tree
    laws = space.laws_in(*masses)
    variables = [to_sympy(each) for law in laws for each in law.variables]
    (first, u), (second, v) = sorted((each.args for each in masses), key=lambda pair: str(pair[1]))
    if first.is_Symbol and second.is_Symbol:
        return None
    if len(variables) != 2 or done.meanings or any(law.discrete or space.parents(law) for law in laws):
        return None
    for x, y in permutations(variables) if u.is_Symbol and v.is_Symbol else ():
        if first.has(y) and (inner := _only_root(first, u, y, space)) is not None:
            rest = factored(second.xreplace({y: inner}))
            if rest.has(x) and (outer := _only_root(rest, v, x, space)) is not None:
                roots = {x: factored(outer), y: factored(inner.xreplace({x: outer}))}
                break
    else:
        return None
    slopes = sympy.Matrix([roots[each] for each in variables]).jacobian([u, v])
    jacobian = absolute(factored(slopes.det()), space.facts)
    a, b, c, d = (space.shown(each) for each in slopes)
    letter = space.context.fresh("J", "D")
    xu, xv, yu, yv = (Derivative(tree(each), tree(by)) for each in variables for by in (u, v))
    general = xu * yv - xv * yu
    determinant = equal(letter, general, Mul((a, d)) - Mul((b, c)), space.shown(slopes.det()))
    solved = {each: equal(tree(each), space.shown(roots[each])) for each in variables}
    densities = (space.label("pdf", *(solved[to_sympy(each)] for each in law.variables)) for law in laws)
    how = "The inverse is {}, with the Jacobian {}. Take the joint density there, times {}"
    written = multiply((*densities, tree(jacobian)))
    words = say(how, listed(solved.values()), determinant, call("abs", letter))
    if first.is_Symbol or second.is_Symbol:  # which leaves one derivative
        how = "The inverse is {}, with the Jacobian {}. Take the joint density there"
        words = say(how + ", times that" * (jacobian != 1), listed(solved.values()), tree(jacobian))
    return Mean(sympy.S.Zero, words, (written,), "a change of variable")


def _only_root(formula: Expr, value: Expr, x: Expr, space: Space) -> Expr | None:
    found = branches(formula, value, x, space.facts)
    is_everywhere = found and not found[1:] and all(isinstance(each, sympy.Ne) for each in found[0].conditions)
    return found[0].root if found and is_everywhere else None


def of_extreme_count(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """The mass of the least or greatest of independent counts, as a difference of two tails."""
    tests = list(comparisons_in(expr))
    if len(tests) != 1 or not (isinstance(test := tests[0], sympy.Eq) and expr == indicator(test)):
        return None
    value, formula = sorted(test.args, key=space.is_random)
    is_count = value in space.points and all(law.wholeness for law in space.laws_in(formula))
    if not (is_count and _by_tails(work, formula, value, space)):
        return None
    if not (found := by_iterating(quiet := work.branch(), expr, space)):
        return None
    work.merge(quiet, space.facts, steps=False)
    whole, at = map(work.context.tree, (formula, value))
    op, more, less = (">", at - 1, at) if isinstance(formula, sympy.Min) else ("<=", at, at - 1)
    difference = space.label("P", relation(whole, op, more)) - space.label("P", relation(whole, op, less))
    return Mean(found.value, say("Take the difference of two of those"), (difference,), "a difference")


def _by_tails(work: Builder, formula: Expr, value: Expr, space: Space) -> bool:
    """The step that gives the law of the least or greatest of independent variables, if it is one."""
    if not isinstance(formula, sympy.Min | sympy.Max) or not all(each.is_Symbol for each in formula.args):
        return False
    laws = space.laws_in(formula)
    if len(laws) < len(formula.args) or len({law.discrete for law in laws}) > 1 or any(map(space.parents, laws)):
        return False
    kind, way = (sympy.Gt, "above") if isinstance(formula, sympy.Min) else (sympy.Le, "at most")
    tree, events = work.context.tree, [kind(each, value, evaluate=False) for each in (formula, *formula.args)]
    product = sympy.Mul(*(quietly(work, indicator(each), space).value for each in events[1:]))
    whole, *apart = (space.label("P", tree(each)) for each in events)
    reason = say("{} is {} {} just when each variable is, and they are independent.", tree(formula), way, tree(value))
    work.step(reason, equal(whole, multiply(apart), space.shown(Regions((value,), space.facts).flattened(product))))
    return True


def by_single_variables(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """Where a sample's elements stand beside its statistics, or several of those beside each other."""
    has_vector = any(law.is_named and law.variables[1:] for law in space.laws_in(expr))
    if not (space.statistics_in(expr) or has_vector) or space.joint:
        return None
    done = in_single_variables(work, expr, space)
    found = quietly(work, done.expr, done.space)
    return found if found.moment and found.moment.iterated else Mean(found.value, say("Average over those laws"))


def by_law(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """An event about one continuous formula, by that formula's density."""
    sides = {side for each in comparisons_in(expr) for side in each.args if space.is_random(side)}
    if len(sides) == 2 and len(tests := set(comparisons_in(expr))) == 1:  # A < B is A/B < 1, if B is positive
        (test,) = tests
        for below in (side for side in test.args if is_almost_sure(Fact(side, ">"), space)):
            ratio = test.func(
                *(sympy.S.One if side == below else _divided(side, below) for side in test.args), evaluate=False
            )
            return by_law(work, expr.xreplace({test: ratio}), space)
    if len(sides) != 1 or not expr.is_Piecewise or space.joint:
        return None
    (formula,) = sides
    formula = formula.args[0] if isinstance(formula, sympy.Abs) else formula
    if space.is_discrete(formula) or formula.is_Symbol or space.is_random(expr.xreplace({formula: space.point()})):
        return None
    found = law_of(work, formula, space)
    inner = quietly(
        work,
        expr.xreplace({formula: found.statistic}),
        Space(work.context, (), space.facts.plus(work.needs)).plus(found.law),
    )
    return Mean(inner.value, say("Average over that law"))


def _divided(side: Expr, positive: Expr) -> Expr:
    return sympy.Abs(side.args[0] / positive, evaluate=False) if isinstance(side, sympy.Abs) else side / positive


def _is_impossible(work: Builder, event: Expr, rest: Expr, space: Space) -> bool:
    """Within the cases that an earlier equation has left, which are among the factors of the `rest`."""
    cases = (each for each in sympy.Mul.make_args(rest) if each.is_Piecewise and {v for v, _ in each.args} == {0, 1})
    chance = quietly(work, product_of(event, *cases), space).value
    return bool(Regions(space.points, space.facts, space.points).flattened(chance) == 0)


def _indicators(events: tuple[Expr, ...]) -> Expr:
    """One factor each, so that those of independent variables can part."""
    return product_of(*map(indicator, dict.fromkeys(events)))


def _smooth_parts(formula: Expr, space: Space) -> Iterator[tuple[Expr, tuple[Expr, ...]]]:
    """The formula without its kinks, with the events on which it has each form. They do not overlap."""
    kinks = (each for each in sympy.postorder_traversal(formula) if isinstance(each, _KINKED))
    if (part := next(filter(space.is_random, kinks), None)) is None:
        yield formula, ()
        return
    for form, events in _forms(part):
        if not any(_is_null(each, space) for each in events):
            for smooth, more in _smooth_parts(formula.xreplace({part: form}), space):
                yield smooth, (*events, *more)


def _is_null(event: Expr, space: Space) -> bool:
    """Whether it plainly has probability 0."""
    if not event.is_Relational:
        return event == sympy.false
    fact = fact_of(event)
    return holds(fact, space.facts) is False or (fact.op == "=" and is_almost_sure(replace(fact, op="!="), space))


def _forms(part: Expr) -> Iterator[tuple[Expr, tuple[Expr, ...]]]:
    if part.is_Piecewise:
        for k, (piece, case) in enumerate(part.args):
            yield piece, (*(~each.cond for each in part.args[:k]), case)
    elif isinstance(part, sympy.Abs | sympy.sign):
        (inner,) = part.args
        for way, kind in ((1, sympy.Gt), (-1, sympy.Lt), (0, sympy.Eq)):
            yield way * (inner if isinstance(part, sympy.Abs) else sympy.S.One), (kind(inner, 0, evaluate=False),)
    else:
        beats = (sympy.Gt, sympy.Ge) if isinstance(part, sympy.Max) else (sympy.Lt, sympy.Le)
        for k, winner in enumerate(part.args):
            yield (
                winner,
                tuple(beats[j > k](winner - each, 0, evaluate=False) for j, each in enumerate(part.args) if j != k),
            )


def _solved(work: Builder, done: Reduced, formula: Expr, value: Expr) -> Mean:
    """For whichever variable works. One that enters by a plain sum or product is tried first."""
    space, laws = done.space, done.space.laws_in(formula)
    above = [parent for law in space.ancestors(laws) for parent in space.parents(law)]
    free = [law for law in reversed(laws) if not (law.discrete or law in above or (law.is_named and law.variables[1:]))]
    options = [(law, x) for law in free for x in map(to_sympy, law.variables[::-1]) if x.is_Symbol and formula.has(x)]

    def awkwardness(option: tuple[Law, Expr]) -> tuple[bool, bool]:
        slope = slope_of(formula, option[1])
        return slope is None, slope is None or space.is_random(slope)

    failure = None
    for law, x in sorted(options, key=awkwardness)[:_MOST_TRIED]:
        try:
            found = _solved_for(attempt := work.branch(), done, formula, value, law, x)
            work.prefer(attempt.needs, space.facts)
        except Unworkable as reason:
            failure = failure or reason
        else:
            work.merge(attempt, space.facts)
            return found
    raise failure or Unworkable("symbayes cannot solve for any of its variables")


class _Solution(NamedTuple):
    """One branch of the inverse, with its Jacobian."""

    root: Expr
    jacobian: Expr
    conditions: tuple[Expr, ...]


def _solved_for(work: Builder, done: Reduced, formula: Expr, value: Expr, law: Law, x: Expr) -> Mean:
    _require_moving(work, formula, x, done.space)
    done = done.assuming(work.needs)
    solutions = list(_solutions(done, formula, value, x))
    for need in (need for each in solutions for need in domain_of(each.root)):
        if need.op == "!=" and not need.expr.has(value):  # as the leading coefficient of a quadratic must be
            _require_nonzero(work, need.expr, done.space)
    done = done.assuming(work.needs)
    means = {each: _on_branch(work, done, law, x, each) for each in solutions}
    means = {each: mean for each, mean in means.items() if mean.value != 0}
    total = sum_of(*(mean.value for mean in means.values()))
    if formula != x or not means:
        how, written, kernel = _explained(done, formula, value, law, x, list(means))
        if len(means) == 1 and (written or law.variables[1:]):  # and then with the densities put in
            (mean,) = means.values()
            written += mean.written * bool(law.variables[1:] or not done.meanings)
            kernel = kernel or mean.kernel
        return Mean(total, how, written, kernel)
    (mean,) = means.values()
    how = say("Put {} into the density", equal(done.shown(x), done.shown(value)))
    if done.expr.has(PointMass):
        return Mean(total, say("Start from the joint density"))
    if not (done.space.laws_in(done.expr) or law.variables[1:] or done.space.parents(law)):
        is_found = done.meanings and value.is_Symbol
        return Mean(total, say("Write out the density of that law"), cue=Cue.GATHERS) if is_found else Mean(total, how)
    others = _others(done, formula, law, x)
    if done.expr == 1:
        is_dense = not any(each.discrete for each in done.space.ancestors([law]))
        how = say("Integrate {} out of the joint density" if is_dense else "Average the density over {}", others)
    else:
        how = say("{}, and average over {}", how, others)
    return replace(mean, how=how, written=mean.written * (not done.meanings), moment=None)


def _others(done: Reduced, formula: Expr, law: Law, x: Expr) -> Prose:
    """The variables that are left once x is fixed."""
    laws = done.space.ancestors([law, *done.space.laws_in(formula, done.expr)])
    variables = (to_sympy(variable) for each in laws for variable in each.variables)
    return listed(done.shown(each) for each in variables if each != x)


def _solutions(done: Reduced, formula: Expr, value: Expr, x: Expr) -> Iterator[_Solution]:
    facts, t = done.space.facts, value if value.is_Symbol and not formula.has(value) else sympy.Dummy(real=True)
    if (found := branches(formula, t, x, facts)) is None:
        raise Unworkable(f"symbayes cannot solve {plain(done.shown(formula))} for {plain(done.shown(x))}")
    for branch in found:
        root, slope, *tests = (
            replaced(each, {t: value}) for each in (branch.root, slope_in(branch.root, t), *branch.conditions)
        )
        if sympy.false in tests:
            continue
        truths = {each: holds(fact_of(each), facts) for each in tests if each.is_Relational}
        if False in truths.values():
            continue
        if sympy.Tuple(root, slope).has(sympy.zoo, sympy.nan, sympy.oo):
            raise Unworkable("the density has no formula at that value")
        conditions = tuple(each for each, truth in truths.items() if truth is None)
        known = given(facts, *conditions)
        yield _Solution(root, tidy(absolute(tidy(slope, known), known), known), conditions)


def _require_moving(work: Builder, formula: Expr, x: Expr, space: Space) -> None:
    """Where the formula does not move with x, as when a count that multiplies x is 0, it has an atom."""
    if is_zero(slope := slope_in(formula, x)):
        raise Unworkable(_FIXED)
    _require_nonzero(work, slope, space)


def _require_nonzero(work: Builder, expr: Expr, space: Space) -> None:
    """With probability 1."""
    for factor, power in () if sign(expr, space.facts).nonzero else factors(expr)[1]:
        laws = space.laws_in(factor)
        if power < 0 or sign(factor, space.facts).nonzero:
            continue
        if (
            laws
            and all(law.discrete for law in laws)
            and quietly(work, indicator(sympy.Eq(factor, 0)), space).value == 0
        ):
            continue
        if any(law.discrete for law in laws) or factor.has(sympy.floor, sympy.ceiling, sympy.Derivative, sympy.Subs):
            raise Unworkable("it may take some values with a positive probability, and so have no density")
        work.prefer([Fact(factor, "!=")] * (not laws), space.facts)


def _on_branch(work: Builder, done: Reduced, law: Law, x: Expr, solution: _Solution) -> Mean:
    """The mean over the other variables, with x at one solution."""
    space, (root, jacobian, conditions) = done.space, solution
    if law.density is None:
        raise Unworkable(f"the law of {plain(law.subject)} gives no density")
    # A transformed density may be infinite on the edge of its support, where the variable's own is not.
    edges = (
        as_event(closed(each)) if jacobian == 1 and root.is_number else _opened(as_event(each)) for each in law.support
    )
    bounds = (replaced(each, {x: root}) for each in edges if each.has(x))
    events = [each for event in (*conditions, *bounds) for each in sympy.And.make_args(event)]
    rest = _without_variable(space, law, x)
    if any(law in space.parents(other) for other in space.ancestors(space.laws_in(done.expr))):
        rest = rest.at({node_of(x): work.context.tree(root)})
    fixed = [each for each in events if not rest.is_random(each)]
    facts = space.facts
    for event in fixed:
        if event == sympy.false or (event.is_Relational and holds(fact_of(event), facts) is False):
            return Mean(sympy.S.Zero, ())
        facts = given(facts, *[event] * event.is_Relational)
    weight = product_of(to_sympy(law.density, {node_of(x): root}), jacobian)
    if done.meanings or root.has(sympy.log):
        weight = weight.replace(sympy.exp, _exponential)
    weight = product_of(weight, _indicators(tuple(each for each in events if each not in fixed)))
    is_signed = space.is_integrable or bool(sign(done.expr.replace(PointMass, lambda *_: sympy.S.One), facts).side)
    rest = replace(rest, facts=facts, is_integrable=is_signed)
    body = product_of(replaced(done.expr, {x: root}), weight)
    for other in (to_sympy(each) for each in law.variables if to_sympy(each) != x):  # each has a length to measure
        body *= 1 if body.has(other) else indicator(sympy.Ne(other, 0, evaluate=False))
    inner = work.branch()
    try:
        found = expect(inner, body, rest)
    except Diverges as reason:
        if space.is_random(
            done.expr.replace(lambda part: isinstance(part, PointMass) or part.is_Piecewise, lambda _: sympy.S.One)
        ):
            raise
        raise Unworkable(str(reason)) from None  # a density is finite almost everywhere
    work.prefer(inner.needs, space.facts)  # another branch may need the opposite
    work.merge(inner, space.facts, steps=False)
    guards = tuple(work.context.tree(each) for each in fixed if each != sympy.true)
    written = tuple(on_support(each, guards) for each in found.written) * (not inner.steps)
    return replace(
        found, value=piecewise((found.value, sympy.And(*fixed)), (sympy.S.Zero, sympy.true)), written=written
    )


def _exponential(exponent: Expr) -> Expr:
    """A solution that is put into a density often cancels the density's own centre and scale."""
    return exponential(min(exponent, factored(exponent), key=size))


def _opened(bound: Expr) -> Expr:
    return bound.replace(lambda part: isinstance(part, sympy.Le | sympy.Ge), lambda part: part.strict)


def _without_variable(space: Space, law: Law, x: Expr) -> Space:
    """What is left of a joint law is plain length, over the range that its variables have room in."""
    others = tuple(each for each in law.variables if to_sympy(each) != x)
    if not others:
        return space.without([law])
    support = Domain(law.variables, law.support, frozenset(), space.facts).without([node_of(x)])
    flat = replace(law, variables=others, written=Call("density", (ONE,)), density=ONE, support=support)
    return replace(space, laws=tuple(flat if each is law else each for each in space.laws))


def _explained(
    done: Reduced, formula: Expr, value: Expr, law: Law, x: Expr, found: list[_Solution]
) -> tuple[Prose, tuple[Node, ...], str]:
    """In words, and as the sum or integral of densities that a book would write."""
    space, context = done.space, done.space.context
    equation, variable = equal(done.shown(formula), context.tree(value)), done.shown(x)
    if not found:
        return say("No value of {} gives {}", variable, equation), (), ""
    if any(each.root.has(sympy.erfinv) for each in found):
        return say("{} is monotone in {}. Divide the density by its derivative", equation.terms[0], variable), (), ""
    jacobians, tests = [each.jacobian for each in found], {each.conditions for each in found}
    solutions = listed(equal(variable, done.shown(each.root)) for each in found)
    how = say("{}Solving {} gives {}", done.key(formula), equation, solutions)
    if set(jacobians) != {1}:
        slope = [call("abs", Derivative(variable, context.tree(value)))] * value.is_Symbol
        sizes = (equal(*slope, each) if slope else each for each in dict.fromkeys(map(done.shown, jacobians)))
        how = say("{}, with the Jacobian {}", how, listed(sizes))
    how = say("{}. Take the density there{}", how, ", times the Jacobian" * (set(jacobians) != {1}))
    how = say("{}{}", how, ", and add the branches" * bool(found[1:]))
    others = [each for each in space.ancestors(space.laws_in(formula, done.expr)) if each is not law]
    if done.expr.has(PointMass):
        how = say("{}. Then do the same for the next equation", how)
    elif others or law.variables[1:]:
        is_dense = not any(each.discrete for each in others)
        how = say("{}, and {} over {}", how, "integrate" if is_dense else "average", _others(done, formula, law, x))
        is_sum = len(others) == 1 and formula == x + to_sympy(others[0].variable)
        if is_sum and is_dense and done.expr == 1 and not (space.parents(law) or law.variables[1:]):
            how = say("{}The terms are independent, so convolve their densities", done.key(formula))
    if (
        done.expr != 1
        or law.variables[1:]
        or space.parents(law)
        or others[1:]
        or any(each.discrete or each.variables[1:] for each in others)
    ):
        return how, (), ""
    if len(tests) > 1 or space.is_random(sympy.Tuple(*found[0].conditions)):
        return how, (), ""
    points = {to_sympy(each.variable): space.point(each.variable) for each in others}

    def density(of: Expr, at: Expr) -> Node:
        return space.label("pdf", equal(done.shown(of), context.tree(at.xreplace(points))))

    whole = add(density(x, each.root) * context.tree(each.jacobian.xreplace(points)) for each in found)
    for each, (other, point) in zip(others, points.items(), strict=True):
        where = range_of(each.variable, each.support, space.facts)  # outside it the solution may have no value
        span = IndexRange(point.name, context.tree(where.low), context.tree(where.high))
        whole = Reduction("integral", whole * density(other, point), span)
    return how, (on_support(whole, tuple(map(context.tree, found[0].conditions))),), "a change of variable"
