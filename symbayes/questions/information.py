"""Fisher information and what rests on it: the Cramér–Rao bound and Jeffreys' prior."""

import sympy

from symbayes.algebra.integrals import tidy
from symbayes.algebra.logarithms import log_of, power_of
from symbayes.algebra.signs import is_integer, sign
from symbayes.algebra.sums import total
from symbayes.families.law import Law
from symbayes.families.moments import expectation, range_of
from symbayes.notation.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.notation.prose import listed, say
from symbayes.notation.tree import Alias, Call, Derivative, Name, Node, Operator, Over, Pow, Rel, add, call, equal
from symbayes.notation.walk import mentions, names, substitute, walk
from symbayes.questions.likelihood import derivative, require_parameters, variables_in, written_likelihood
from symbayes.questions.sampling import in_textbook_form
from symbayes.questions.study import Study, over
from symbayes.questions.working import Answer, Working, chain, integrating, undefined, unsolved
from symbayes.steps.step import Step


def require_regular(study: Study, variables: tuple[Node, ...]) -> None:
    """The theory differentiates under the integral, which needs a support that stays put."""
    model = study.model
    if model.likelihoods:
        raise unsolved("A likelihood that is typed directly does not say how the data vary. State their law with ~.")
    written_likelihood(study, model.observations)
    for variable in variables:
        for law in model.observations:
            gates = [part for part in walk(law.density or variable) if isinstance(part, Rel)]
            if any(mentions(each, names(variable)) for each in (*law.support, *gates) if not is_total(each)):
                reason = "The support of {} depends on {}, so the regularity conditions fail, and there is no bound."
                raise undefined(reason, law.variable, variable)
        x = symbol(names(variable)[0])
        if is_integer(x, study.facts) or range_of(variable, model.assumed, study.facts).values:
            raise undefined("{} takes separate values, so the likelihood has no derivative in it.", variable)


def is_total(fact: Node) -> bool:
    return isinstance(fact, Rel) and fact.ops == ("=",)


def _tied(study: Study, keep: tuple[Node, ...]) -> dict[Node, Node]:
    """Of probabilities that sum to 1, one that was not asked about is given by the others."""
    ties: dict[Node, Node] = {}
    for fact in filter(is_total, (*study.model.implied, *study.model.assumed)):
        assert isinstance(fact, Rel)
        gap = to_sympy(fact.terms[0] - fact.terms[1])
        held = [unknown for unknown in study.model.unknowns if gap.has(symbol(names(unknown)[0]))]
        if not held or sympy.expand(gap) == 0:
            continue
        last = next((unknown for unknown in reversed(held) if unknown not in keep), None)
        if last is None or ties or not (slope := gap.diff(to_sympy(last))).is_number:
            raise unsolved("The unknowns are tied by {}. Write one of them in terms of the others.", fact)
        ties[last] = study.tree(to_sympy(last) - gap / slope)
    return ties


def _entry(work: Working, pair: tuple[Node, Node], ties: dict[Node, Node], label: Node) -> Expr:
    """The information in the whole sample, which is the sum over the observations."""
    study, facts = work.study, work.study.interior_facts
    laws = [
        law for law in study.model.observations if all(mentions(substitute(law.written, ties), names(v)) for v in pair)
    ]
    parts = [(law, *_of_one(work, law, pair, ties)) for law in laws]
    value = tidy(
        sympy.Add(*(total(one, over("sum", one, law.span), facts) if law.span else one for law, one, _ in parts)), facts
    )
    written = add(Over("sum", shown, law.span) if law.span else shown for law, _, shown in parts)
    shown = in_textbook_form(study, value)
    several = len(laws) > 1 or any(law.span for law in laws)
    reason = "Information adds over independent observations." if several else "That is the information."
    work.step(say(reason if laws else "No observation's law holds it."), chain(Alias(label, shown), written, shown))
    return value


def _of_one(work: Working, law: Law, pair: tuple[Node, Node], ties: dict[Node, Node]) -> tuple[Expr, Node]:
    study, facts, (first, second) = work.study, work.study.interior_facts, pair
    assert law.density is not None
    density = substitute(law.density, ties)
    logarithm = log_of(to_sympy(density), facts)
    letter = study.fresh("f", "g").id
    label = Alias(call("log", Call(letter, law.variables)), call("log", density))
    work.step(say("Take the logarithm of one observation's density."), chain(label, study.tree(logarithm)))
    slope = derivative(logarithm, first)
    kinked = slope.has(sympy.sign) and derivative(slope, second).has(sympy.DiracDelta)
    work.step(say("Differentiate in {}.", first), chain(Derivative(label, first), study.tree(slope)))
    if kinked:
        body = slope * derivative(logarithm, second)
        written: Node = Operator("E", (study.tree(body),))
        reason = "The slope has a jump, so take the mean product of the scores, by {}."
    else:
        curve = derivative(slope, second)
        twice = Derivative(label, first, 2) if first == second else Derivative(Derivative(label, first), second)
        work.step(say("Differentiate again, in {}.", second), chain(twice, study.tree(curve)))
        body, written = -curve, -Operator("E", (study.tree(curve),))
        reason = "Take the mean over {}, by {{}}, and change the sign.".format("the observation")
    if not any(to_sympy(variable) in symbols_of(body) for variable in law.variables):
        value = tidy(body, facts)
        reason, kernel = "That holds no data, so it is its own mean. Change the sign.{}", ""
    else:
        with integrating("The information"):
            found = expectation(body, law, facts)
            work.require(found.conditions, facts)
        value, kernel = found.value.xreplace({to_sympy(k): to_sympy(v) for k, v in ties.items()}), found.kernel
    shown = study.neat(value, facts)
    work.step(say(reason, kernel), chain(written, shown))
    return value, shown


def information(work: Working, variables: tuple[Node, ...], ties: dict[Node, Node]) -> Expr:
    """The matrix for the whole sample."""
    study, size = work.study, len(variables)
    require_regular(study, variables)
    matrix = sympy.zeros(size, size)
    for row in range(size):
        for column in range(row, size):
            pair = variables[row], variables[column]
            label = Call("I", pair[:1] if row == column else pair)
            own = Working(study)
            own, value = study.once(("information", pair, *ties), lambda: (own, _entry(own, pair, ties, label)))
            work.require(own.needs, study.interior_facts)
            if not work.is_first(("information", pair)):
                shown = in_textbook_form(study, value)
                work.step(say("The information was found above."), equal(Alias(label, shown), shown))
            elif size == 1:
                work.add(*own.steps)
            else:
                what = say("in {}", pair[0]) if row == column else say("shared by {} and {}", *pair)
                work.add(Step(say("The information {}.", what), own.steps[-1].claim, steps=tuple(own.steps[:-1])))
            matrix[row, column] = matrix[column, row] = value
    return matrix


def _parameter_of(study: Study, asked: Call) -> tuple[Node, Node]:
    """What was asked about, and the parameter of which it is a function."""
    if len(asked.args) != 1:
        raise unsolved("Ask for {} of one parameter at a time.", asked.name)
    target = study.defined(asked.args[0])
    require_parameters(study, asked.name, target)
    if isinstance(target, Name) or target in study.model.unknowns:
        return target, target
    held = [name for name in names(target) if name in study.model.unknown_names] or names(target)
    if len(held) != 1:
        raise unsolved("{} is worked out for a function of one parameter.", asked.name)
    return target, target if target == Name(held[0]) ** 2 else Name(held[0])


def fisher(work: Working, asked: Call) -> Answer:
    study = work.study
    target, variable = _parameter_of(study, asked)
    value = information(work, (variable,), _tied(study, (variable,)))[0, 0]
    if target != variable:
        slope = derivative(to_sympy(target), variable)
        before, value = in_textbook_form(study, value), tidy(value / slope**2, study.interior_facts)
        reason = say("For {}, divide by the square of its derivative in {}.", target, variable)
        work.step(reason, chain(before / study.neat(slope) ** 2, in_textbook_form(study, value)))
    return Answer(in_textbook_form(study, value))


def bound(work: Working, target: Node, label: Node) -> Expr:
    """The least variance of an unbiased estimator of the target, with every other unknown as nuisance."""
    study, facts = work.study, work.study.interior_facts
    require_parameters(study, "CRLB", target)
    asked = tuple(unknown for unknown in study.model.unknowns if mentions(target, names(unknown)))
    unknowns = study.model.unknowns if asked else (*map(Name, names(target)), *study.model.unknowns)
    ties = _tied(study, asked)
    variables = tuple(
        target if names(each) == names(target) and _is_plain(target) else each for each in unknowns if each not in ties
    )
    matrix = information(work, variables, ties)
    slopes = sympy.Matrix([derivative(to_sympy(target), variable) for variable in variables])
    determinant = tidy(matrix.det(method="berkowitz"), facts)
    if determinant == 0:
        raise undefined(
            "The information is singular, so the data cannot tell all values of {} apart.", listed(variables)
        )
    adjugate = matrix.adjugate() if len(variables) > 1 else sympy.ones(1, 1)
    value = tidy((slopes.T * adjugate * slopes)[0, 0] / determinant, facts)
    shown = in_textbook_form(study, value)
    if len(variables) == 1:
        named = Alias(Call("I", variables), in_textbook_form(study, matrix[0, 0]))
        slope = study.neat(slopes[0])
        reason = (
            "the reciprocal of the information"
            if target in variables
            else "the squared derivative of the target over the information"
        )
        work.step(
            say("The Cramér–Rao bound is {}.", reason),
            chain(Alias(label, shown), (slope**2 if slopes[0] != 1 else 1) / named, shown),
        )
    else:
        how = "its diagonal entry" if target in variables else "its quadratic form in the target's gradient"
        work.step(
            say("The other unknowns must be estimated too, so invert the information matrix and take {}.", how),
            chain(
                Alias(label, shown),
                in_textbook_form(study, (slopes.T * adjugate * slopes)[0, 0]) / in_textbook_form(study, determinant),
                shown,
            ),
        )
    return value


def _is_plain(target: Node) -> bool:
    return isinstance(target, Name) or (isinstance(target, Pow) and target == Name(names(target)[0]) ** 2)


def cramer_rao(work: Working, asked: Call) -> Answer:
    if len(asked.args) != 1:
        raise unsolved("Ask for the bound of one quantity at a time.")
    return Answer(in_textbook_form(work.study, bound(work, work.study.defined(asked.args[0]), asked)))


def jeffreys(work: Working, asked: Call) -> Answer:
    study, facts = work.study, work.study.interior_facts
    variables = variables_in(study, asked)
    ties = _tied(study, variables[:-1] or variables)
    free = tuple(variable for variable in variables if variable not in ties)
    determinant = tidy(information(work, free, ties).det(method="berkowitz"), facts)
    if determinant == 0:
        raise undefined("The information is singular, so it gives no prior.")
    wanted = set(map(symbol, names(*variables)))
    kept = sympy.Mul(*(factor for factor in sympy.Mul.make_args(determinant) if symbols_of(factor) & wanted))
    if sign(determinant / kept, facts).negative:
        kept = -kept
    elif not sign(determinant / kept, facts).nonnegative:
        kept = determinant
    root = power_of(kept, sympy.S.Half, facts)
    formula = study.tree(root if len(sympy.Mul.make_args(root)) < 2 else _one_root(kept, root))
    what = "information" if len(free) == 1 else "information's determinant"
    label = Operator("pdf", variables)
    whole = call("sqrt", in_textbook_form(study, determinant))
    work.step(
        say("Jeffreys' prior is the square root of the {}, up to a constant.", what),
        chain(Alias(label, whole), whole, formula, op="∝"),
        about=variables,
    )
    return Answer(formula, Rel((label, formula), ("∝",)))


def _one_root(square: Expr, root: Expr) -> Expr:
    return root
