"""An estimator's limiting normal law, and the Wald interval that rests on it."""

import sympy

from symbayes.algebra.equality import canonical
from symbayes.algebra.integrals import tidy
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.notation.bridge import Expr, moves, symbols_of, to_sympy
from symbayes.notation.prose import say
from symbayes.notation.tree import ONE, ZERO, Alias, Call, Keyword, Name, Node, Pow, Rel, call, equal
from symbayes.notation.walk import mentions, names
from symbayes.questions.averaging import Averager
from symbayes.questions.bayesian import tails
from symbayes.questions.estimators import estimator, method_for, with_estimators
from symbayes.questions.information import bound
from symbayes.questions.sampling import in_textbook_form
from symbayes.questions.working import Answer, Working, integrating, unsolved


def asymptotic(work: Working, asked: Call) -> Answer:
    study = work.study
    if len(asked.args) != 1:
        raise unsolved("Ask for the limiting law of one estimator at a time.")
    of = study.defined(asked.args[0])
    if not study.is_random(to_sympy(of)) and not _has_hat(of):
        of = call("hat", of)
    centre, variance = _limit(work, of)
    formula = in_textbook_form(study, variance)
    law = Call("Normal", (centre, Keyword("var", formula)))
    work.step(say("So for a large sample, {} is close to {}.", of, law))
    return Answer(formula, Rel((of, law), ("≈",)))


def _has_hat(node: Node) -> bool:
    return (isinstance(node, Call) and node.name == "hat") or any(map(_has_hat, node.children()))


def _without_hats(node: Node) -> Node:
    return node.args[0] if isinstance(node, Call) and node.name == "hat" else node.map(_without_hats)


def _limit(work: Working, of: Node) -> tuple[Node, Expr]:
    """The centre and the variance."""
    study, target = work.study, _without_hats(of)
    if study.is_random(to_sympy(target)) or method_for(study, target) == "moments":
        return _by_delta_method(work, with_estimators(work, of))
    variance = bound(work, target, call("CRLB", target))
    work.step(
        say(
            "For a true value inside its range, a regular model's estimate is asymptotically normal and reaches that bound."
        )
    )
    return target, variance


def _by_delta_method(work: Working, of: Node) -> tuple[Node, Expr]:
    """For a smooth function of means over one sample."""
    study, facts = work.study, work.study.interior_facts
    averager = Averager(study, study.model.observations, facts)
    expr = canonical(to_sympy(of), facts)
    sums = statistics_in(expr)
    smooth = not expr.has(sympy.Abs, sympy.Min, sympy.Max, sympy.Piecewise, sympy.floor, sympy.sign)
    if (
        not (smooth and sums and all(each.op == "sum" and study.is_random(each) for each in sums))
        or len(averager.samples_in(expr)) > 1
        or any(map(study.is_random, symbols_of(expr)))
    ):
        raise unsolved("The delta method needs a smooth function of means over one sample, and {} is not one.", of)
    law, size = averager.law_of(expr), sums[0].size
    means = [sympy.Dummy(real=True) for _ in sums]
    function = tidy(outside_sums(expr, {each: size * mean for each, mean in zip(sums, means, strict=True)}), facts)
    if not size.is_Symbol:
        raise unsolved("A limit needs a symbolic sample size.")
    if function.has(size):
        function = sympy.limit(function, size, sympy.oo)
    with integrating("The limiting law"):
        truth = {mean: averager.of_one(each.body, law) for each, mean in zip(sums, means, strict=True)}
        if function.has(sympy.oo, -sympy.oo, sympy.nan, sympy.Limit) or any(
            moves(value, sums[0].index) for value in truth.values()
        ):
            raise unsolved("{} does not settle as the sample grows.", of)
        slopes = [tidy(function.diff(mean).xreplace(truth), facts) for mean in means]
        linear = sympy.Add(
            *(slope * (each.body - truth[mean]) for slope, each, mean in zip(slopes, sums, means, strict=True))
        )
        if linear == 0 or linear.has(sympy.zoo, sympy.nan):
            raise unsolved(
                "The derivative of {} is zero or infinite at the true value, so its limit is not normal at this rate.",
                of,
            )
        work.add(*averager.steps)
        centre = study.neat(tidy(function.xreplace(truth), facts), facts)
        work.step(
            say("By the delta method, {} is close to {} plus the sample mean of {}.", of, centre, study.tree(linear))
        )
        spread = averager.of_one(linear**2, law)
        work.add(*averager.steps)
        work.require(averager.needs, facts)
    work.step(
        say(
            "The central limit theorem applies to that mean, whose variance is the last line over {}.", study.tree(size)
        )
    )
    return centre, spread / size


def confidence(work: Working, asked: Call) -> Answer:
    study = work.study
    target, _, upper = tails(asked)
    target = _without_hats(study.defined(target))
    method = "moments" if method_for(study, target) == "moments" else "MLE"
    variance = _limit(work, call("hat", target))[1]
    centre = estimator(work, target, method, sampled=False)
    held = [unknown for unknown in study.model.unknowns if mentions(study.tree(variance), names(unknown))]
    values = {}
    for unknown in held:
        value = to_sympy(estimator(work, unknown, method, sampled=False))
        values[to_sympy(Name(names(unknown)[0]))] = sympy.sqrt(value) if isinstance(unknown, Pow) else value
    put_in = variance.xreplace(values)
    error = Alias(
        Name("se"), study.neat(sympy.sqrt(put_in)) if _is_square(put_in) else call("sqrt", study.neat(put_in))
    )
    work.step(
        say("Put the estimate in, and take the square root, for the standard error."), equal(error, error.meaning)
    )
    z = call("quantile", Call("Normal", (ZERO, ONE)), upper)
    margin = Alias(study.fresh("z", "q"), z) * error
    work.step(
        say(
            "Wald's interval runs from {} to {}, where {}.",
            centre - margin,
            centre + margin,
            equal(study.fresh("z", "q"), z),
        )
    )
    return Answer(None, bounds=(centre.meaning - z * error.meaning, centre.meaning + z * error.meaning))


def _is_square(expr: Expr) -> bool:
    return False
