"""The EM algorithm. Its E-step is a posterior, and its M-step the estimate for the expected log-likelihood."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Solution, Status
from symbayes.derivation.stages import Iteration, Recipe, Rows
from symbayes.derivation.step import Cue, Step
from symbayes.errors import SymbayesError
from symbayes.model.plates.axes import values_of
from symbayes.model.plates.indices import fresh_name
from symbayes.model.problem import Estimate, Problem
from symbayes.solving.plates.arrays import Arrays
from symbayes.solving.plates.em.e_step import EStep, log_density_of
from symbayes.solving.plates.em.moments import Moments
from symbayes.solving.plates.em.responsibilities import Responsibilities
from symbayes.solving.plates.estimates import estimate, unknowns_of
from symbayes.solving.plates.group import elements_of, keys_of, size_of, with_meanings
from symbayes.solving.plates.numbers import is_label_range
from symbayes.solving.plates.results import mapped
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    TWO,
    ZERO,
    Indexed,
    IndexRange,
    Name,
    Node,
    Pow,
    add,
    call,
    element,
    equal,
    nested,
    relation,
)
from symbayes.syntax.walk import mentions, names

REMARK = say("This is the update. Repeating it never lowers the likelihood, and leads to a local maximum.")
ASCENT = "By Jensen's inequality the log-likelihood gains at least as much as Q does. So repeat the two steps."


def by_em(problem: Problem, goal: Estimate) -> Solution:
    """Raises NoAnswer."""
    model = problem.plates
    assert model is not None
    if not model.hidden:
        raise SymbayesError("EM needs a hidden variable. Add it, as in assume z hidden.")
    unknowns = unknowns_of(problem)
    own = {names(each)[0]: each for each in goal.targets if _is_coordinate(each, problem)}
    if len(own) < len(goal.targets) or own.keys() != {*unknowns}:
        raise SymbayesError(
            f"EM estimates the unknowns themselves: {', '.join(plain(model.member(n)) for n in unknowns)}."
        )
    expected = _e_step(problem, unknowns)
    has_prior = any(map(model.law_of, unknowns))
    inner = replace(goal, method="MAP" if has_prior else "MLE")
    maximum = estimate(expected.problem, inner)
    for result in (each for each in maximum.results if each.status not in (Status.CLOSED_FORM, Status.IMPLICIT)):
        raise unsolved("The M-step has no one maximum in {}. {}", result.subject, result.reason)

    shown = expected.shown
    results = tuple(
        replace(
            mapped(each, shown),
            status=Status.ITERATIVE,
            reason=say("{} {}", REMARK, each.reason) if each.reason else REMARK,
        )
        for each in maximum.results
    )
    sizes = [relation(size_of(Rows(law.spans, ()), (), ()), ">", 0) for law in model.laws]
    results = tuple(replace(r, conditions=tuple(each for each in r.conditions if each not in sizes)) for r in results)
    m_step = Step(say("M-step: maximise Q, with those held fixed."), steps=tuple(s.map(shown) for s in maximum.steps))
    updates = (
        Step(say("The update of {}.", t), equal(r.subject, r.formula), cue=Cue.CHECKS)
        for t, r in zip(goal.targets, results, strict=True)
        if r.formula
    )
    assert maximum.recipe is not None
    return Solution(
        say("EM for {}", listed(goal.targets)),
        results,
        (*expected.steps[:-1], expected.steps[-1].map(shown), m_step, *updates, Step(say(ASCENT))),
        iteration=_iteration(problem, expected, own, maximum.recipe),
    )


def _e_step(problem: Problem, unknowns: Sequence[str]) -> EStep:
    """Raises NoAnswer."""
    model = problem.plates
    assert model is not None
    name, *others = sorted(model.hidden)
    law = model.law_of(name)
    if others or law is None or not law.spans or model.likelihoods:
        raise unsolved("EM here takes one hidden sample with a law, such as z[i].")
    children = [each for each in model.laws if name in each.arguments]
    for each in (law, *children):
        is_nested = each.spans[: len(law.spans)] == law.spans and elements_of(each, name) == [law.variable]
        if each.statement.given or not is_nested or (each.vector and each.written.name != "Categorical"):
            raise unsolved(
                "EM here needs rows that are independent and seen in full, unlike those of {}.", each.variable
            )
    values = law.vector.span if law.vector else values_of(law.written)
    own = replace(model, labels={name: values} if isinstance(values, IndexRange) else {})
    for fact in (each for each in model.facts if mentions(each, [name]) and not is_label_range(each, own)):
        raise unsolved(
            "symbayes cannot take {} into account for this goal, and gives no answer that leaves it out.", fact
        )
    is_finite = isinstance(values, IndexRange) and (law.written.name != "Binomial" or name in model.labels)
    if isinstance(values, IndexRange) and is_finite:
        (by_label := Responsibilities(problem, unknowns, law, children)).work_out(values)
        return by_label
    (by_moments := Moments(problem, unknowns, law, children)).work_out()
    return by_moments


def _is_coordinate(target: Node, problem: Problem) -> bool:
    assert problem.plates is not None
    base = target.base if isinstance(target, Pow) and target.exponent == TWO else target
    return isinstance(base, Name | Indexed) and len(problem.plates.free_ranges(base)) == len(keys_of(base))


def _iteration(problem: Problem, expected: EStep, targets: dict[str, Node], m_step: Recipe) -> Iteration:
    """The E-step reads the current values under names of their own, since the M-step makes the new ones."""
    whole, model = expected.problem, problem.plates
    assert model is not None
    assert whole.plates is not None
    now = {name: fresh_name(f"{name}_now", whole.order) for name in targets}
    current = {
        model.member(name): call("sqrt", own) if isinstance(targets[name], Pow) else own
        for name in targets
        for own in [element(now[name], *keys_of(model.member(name)))]
    }
    axes = {**whole.plates.axes, **{now[name]: model.axes[name] for name in targets if name in model.axes}}
    plates = replace(
        whole.plates, axes=axes, laws=(*whole.plates.laws, *(law for law in model.laws if law.name not in model.hidden))
    )
    whole = replace(whole, plates=plates, scope=replace(whole.scope, names=(*whole.order, *now.values())))
    arrays = Arrays(whole)
    for fact in dict.fromkeys(expected.needs):
        there = with_meanings(fact, current)
        arrays.require([there], plates.free_ranges(there), "", f"the model needs {plain(fact)}")
    for member, formula in expected.formulas.items():
        arrays.fill(names(member)[0], with_meanings(formula, current), plates.free_ranges(member))
    for fact in expected.filled:
        arrays.require([fact], plates.free_ranges(fact), "not-unique", "a component has emptied")
    priors = (nested("sum", log_density_of(law), law.spans) for law in model.laws if law.name in targets)
    objective = arrays.fill(arrays.fresh("objective"), with_meanings(add((expected.objective, *priors)), current), ())
    outputs = {name: (name,) for name in (*expected.kinds, objective)}
    start = Arrays(whole)
    parts = [(expected.position, expected.hidden.spans), *((ZERO, plates.axes[name]) for name in expected.kinds)]
    shapes = {f"part {k}": (start.fill(start.fresh("start"), *each),) for k, each in enumerate(parts)}
    return Iteration(
        whole,
        Recipe(tuple(start.stages), shapes),
        Recipe(tuple(arrays.stages), outputs),
        m_step,
        tuple(now.values()),
        expected.kinds,
    )
