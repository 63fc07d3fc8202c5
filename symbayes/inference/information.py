"""Fisher information and what rests on it: the Cramér–Rao bound and Jeffreys' prior."""

from functools import partial
from itertools import combinations_with_replacement

import sympy

from symbayes.algebra.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.integrals import tidy
from symbayes.algebra.logarithms import power_of, size
from symbayes.algebra.signs import is_integer, sign
from symbayes.algebra.sums import total
from symbayes.derivation.step import Step
from symbayes.distributions.integration import expectation, range_of
from symbayes.inference.likelihood import (
    derivative,
    is_plain,
    log_density,
    log_likelihood,
    require_laws,
    require_parameters,
    variables_in,
    written_likelihood,
)
from symbayes.inference.study import Study, over
from symbayes.inference.working import Answer, Working, chain, integrating, undefined, unsolved
from symbayes.model.families.law import Law
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    CONST,
    Alias,
    Call,
    Derivative,
    Name,
    Neg,
    Node,
    Operator,
    Reduction,
    Rel,
    add,
    call,
    equal,
)
from symbayes.syntax.walk import mentions, names, substitute, walk

Pair = tuple[Node, Node]
Ties = dict[Node, Node]


def _require_regular(study: Study, variables: tuple[Node, ...]) -> None:
    """The theory differentiates under the integral, which needs a support that stays put."""
    written_likelihood(study, study.model.observations)
    for variable in variables:
        for law in study.model.observations:
            gates = [part for part in walk(law.density or variable) if isinstance(part, Rel)]
            if any(mentions(each, names(variable)) for each in (*law.support, *gates)):
                reason = "The support of {} depends on {}, so the regularity conditions fail, and there is no bound."
                raise undefined(reason, law.variable, variable)
        is_whole = is_integer(symbol(names(variable)[0]), study.facts)
        if is_whole or range_of(variable, study.model.assumed, study.facts).values:
            raise undefined("{} takes separate values, so the likelihood has no derivative in it.", variable)


def _tied(study: Study, keep: tuple[Node, ...]) -> Ties:
    """Of probabilities that sum to 1, one that was not asked about is given by the others."""
    ties: Ties = {}
    for fact in (*study.model.implied, *study.model.assumed):
        gap = to_sympy(fact.terms[0] - fact.terms[1]) if isinstance(fact, Rel) and fact.ops == ("=",) else sympy.S.Zero
        held = [unknown for unknown in study.model.unknowns if gap.has(symbol(names(unknown)[0]))]
        if not held or is_zero(gap):
            continue
        last = next((unknown for unknown in reversed(held) if unknown not in keep), None)
        if not isinstance(last, Name) or ties or not (slope := gap.diff(to_sympy(last))).is_number:
            raise unsolved("The unknowns are tied by {}. Write one of them in terms of the others.", fact)
        ties[last] = study.tree(to_sympy(last) - gap / slope)
    return ties


def _shown(study: Study, value: Expr) -> Node:
    return study.neat(value, study.interior_facts)


def _label(pair: Pair, meaning: Node) -> Node:
    return Alias(Call("I", tuple(dict.fromkeys(pair))), meaning)


def _twice(of: Node, first: Node, second: Node) -> Node:
    return Derivative(of, first, 2) if first == second else Derivative(Derivative(of, first), second)


def _of_one(work: Working, law: Law, pair: Pair, ties: Ties) -> Expr:
    """The information in one observation."""
    study, facts, (first, second) = work.study, work.study.interior_facts, pair
    assert law.density is not None

    def by_terms(expr: Expr) -> Node:
        terms = [study.tree(min(term, tidy(term, facts), key=size)) for term in sympy.Add.make_args(expr)]
        return add(sorted(terms, key=lambda term: isinstance(term, Neg)))

    density, wanted = substitute(law.density, ties), set(map(symbol, names(*pair)))
    logarithm = sympy.Add(*(t for t in sympy.Add.make_args(log_density(density, facts)) if symbols_of(t) & wanted))
    label = Alias(call("log", Call(study.fresh("f", "g").id, law.variables)), call("log", density))
    dropped = CONST if logarithm != log_density(density, facts) else 0
    work.step(
        say("Take the logarithm of one observation's density."), equal(label, by_terms(logarithm) + dropped), pair
    )
    slope = derivative(logarithm, first)
    curve = derivative(slope, second)
    work.step(say("Differentiate in {}.", first), equal(Derivative(label, first), by_terms(slope)))
    if curve.has(sympy.DiracDelta):
        body = slope * derivative(logarithm, second)
        written: Node = Operator("E", (study.tree(body),))
        reason = "The slope jumps, so take the mean product of the scores"
    else:
        twice = _twice(label, first, second)
        work.step(say("Differentiate again, in {}.", second), equal(twice, by_terms(curve)))
        body, written = -curve, -Operator("E", (Alias(twice, by_terms(curve)),))
        reason = "The information in one observation is minus the mean of that"
    if study.is_random(body):
        with integrating("The information"):
            found = expectation(body, law, facts)
            work.require(found.conditions, facts)
        body = found.value.xreplace({to_sympy(name): to_sympy(value) for name, value in ties.items()})
        reason += f", by {found.kernel}"
    work.step(say("{}.", reason), equal(written, _shown(study, body)))
    return tidy(body, facts)


def _entry(work: Working, pair: Pair, ties: Ties, folded: bool) -> Expr:
    """The information in the whole sample. When `folded`, its derivation goes into substeps."""
    study, facts = work.study, work.study.interior_facts
    holding = (
        law for law in study.model.observations if set(names(*pair)) <= set(names(substitute(law.written, ties)))
    )
    parts = [(law, _of_one(work, law, pair, ties)) for law in holding]
    value = sympy.Add(*(total(one, over("sum", one, law.span), facts) if law.span else one for law, one in parts))
    written = add(
        Reduction("sum", _shown(study, one), law.span) if law.span else _shown(study, one) for law, one in parts
    )
    claim = chain(_label(pair, written), *[written] * (value != 0), _shown(study, value))
    if folded:
        what = say("in {}", pair[0]) if pair[0] == pair[1] else say("shared by {} and {}", *pair)
        work.steps = [Step(say("Find the information {}.", what), claim, steps=tuple(work.steps))]
    else:
        several = len(parts) != 1 or parts[0][0].span
        work.step(say("Information adds over independent observations." if several else "That is all the data."), claim)
    return tidy(value, facts)


def observed_information(work: Working, variables: tuple[Node, ...], ties: Ties) -> Expr:
    """Minus the log-likelihood's second derivatives, which need no law of the data."""
    study = work.study
    logarithm = log_likelihood(study, study.model.observations)
    logarithm = logarithm.xreplace({to_sympy(name): to_sympy(value) for name, value in ties.items()})
    matrix = sympy.Matrix([[-derivative(derivative(logarithm, a), b) for a in variables] for b in variables])
    if matrix.has(sympy.DiracDelta, sympy.Piecewise, sympy.Derivative):
        raise unsolved("The log-likelihood is not smooth.")
    label = Alias(Call("ell", variables), study.tree(logarithm))
    reason = say("With no law of the data to average over, take the observed information.")
    for row, column in combinations_with_replacement(range(len(variables)), 2):
        work.step(reason, equal(-_twice(label, variables[row], variables[column]), study.tree(matrix[row, column])))
        reason = say("Likewise:")
    return matrix


def information(work: Working, variables: tuple[Node, ...], ties: Ties) -> Expr:
    """The matrix for the whole sample."""
    study, matrix = work.study, sympy.zeros(len(variables))
    _require_regular(study, variables)
    require_laws(work)

    def recall(pair: Pair, value: Expr) -> Step:
        return Step(say("As found above, {}.", equal(_label(pair, _shown(study, value)), _shown(study, value))))

    for row, column in combinations_with_replacement(range(len(variables)), 2):
        pair = variables[row], variables[column]
        derive = partial(_entry, pair=pair, ties=ties, folded=len(variables) > 1)
        matrix[row, column] = matrix[column, row] = work.shared(
            ("information", pair, *ties), derive, partial(recall, pair)
        )
    return matrix


def _target(study: Study, asked: Call) -> Node:
    if len(asked.args) != 1:
        raise unsolved("Ask for {} of one quantity at a time.", asked.name)
    target = study.problem.defined(asked.args[0])
    require_parameters(study, asked.name, target)
    return target


def fisher(work: Working, asked: Call) -> Answer:
    study, target = work.study, _target(work.study, asked)
    held = [name for name in names(target) if name in study.model.unknown_names] or names(target)
    if len(held) != 1:
        raise unsolved("Fisher is worked out for a function of one parameter.")
    variable = target if is_plain(target) else Name(held[0])
    value = information(work, (variable,), _tied(study, (variable,)))[0, 0]
    if target != variable:
        slope = derivative(to_sympy(target), variable)
        before, value = _shown(study, value), tidy(value / slope**2, study.interior_facts)
        reason = say("For {}, divide by the square of its derivative in {}.", target, variable)
        work.step(reason, chain(before / _shown(study, slope) ** 2, _shown(study, value)))
    return Answer(_shown(study, value))


def bound(work: Working, target: Node, observed: bool = False) -> Expr:
    """The least variance of an unbiased estimator of the target, with every other unknown as nuisance."""
    study, facts = work.study, work.study.interior_facts
    require_parameters(study, "CRLB", target)
    asked = tuple(unknown for unknown in study.model.unknowns if mentions(target, names(unknown)))
    unknowns = study.model.unknowns if asked else (*map(Name, names(target)), *study.model.unknowns)
    ties = _tied(study, asked)
    free = (each for each in unknowns if each not in ties)
    variables = tuple(target if names(each) == names(target) and is_plain(target) else each for each in free)
    matrix = (observed_information if observed else information)(work, variables, ties)
    slopes = sympy.Matrix([derivative(to_sympy(target), variable) for variable in variables])
    determinant = tidy(matrix.det(method="berkowitz"), facts)
    if determinant == 0:
        raise _singular(variables)
    above = (slopes.T * (matrix.adjugate() if len(variables) > 1 else sympy.ones(1)) * slopes)[0, 0]
    value = tidy(above / determinant, facts)
    if len(variables) > 1 and target in variables and matrix.is_diagonal():
        reason = "The unknowns share no information, so estimating the others costs nothing: take the reciprocal."
        written = 1 / _label((target, target), _shown(study, matrix.diagonal()[variables.index(target)]))
    elif len(variables) > 1:
        how = "its diagonal entry" if target in variables else "its quadratic form in the target's gradient"
        reason = f"The other unknowns must be estimated too, so invert the information matrix and take {how}."
        written = _shown(study, above) / _shown(study, determinant)
    else:
        how = "the reciprocal of" if target in variables else "the target's squared derivative over"
        reason = f"The {'variance is about' if observed else 'Cramér–Rao bound is'} {how} the information."
        named = _label((variables[0], variables[0]), _shown(study, determinant))
        written = (1 if target in variables else _shown(study, slopes[0]) ** 2) / named
    label = call("Var", call("hat", target)) if observed else call("CRLB", target)
    work.step(say(reason), chain(Alias(label, written), written, _shown(study, value)))
    return value


def _singular(variables: tuple[Node, ...]) -> Exception:
    return undefined("The information is singular: the data cannot tell all values of {} apart.", listed(variables))


def cramer_rao(work: Working, asked: Call) -> Answer:
    return Answer(_shown(work.study, bound(work, _target(work.study, asked))))


def jeffreys(work: Working, asked: Call) -> Answer:
    study, facts = work.study, work.study.interior_facts
    variables = variables_in(study, asked)
    ties = _tied(study, variables[:-1] or variables)
    free = tuple(variable for variable in variables if variable not in ties)
    determinant = tidy(information(work, free, ties).det(method="berkowitz"), facts)
    if determinant == 0:
        raise _singular(variables)
    wanted = set(map(symbol, names(*variables)))
    kept = sympy.Mul(*(factor for factor in sympy.Mul.make_args(determinant) if symbols_of(factor) & wanted))
    side = sign(determinant / kept, facts).side
    formula = study.tree(power_of(side * kept if side else determinant, sympy.S.Half, facts))
    what = "information" if len(free) == 1 else "information's determinant"
    label, whole = Operator("pdf", variables), call("sqrt", _shown(study, determinant))
    claim = chain(Alias(label, whole), whole, formula, op="∝")
    work.step(say("Jeffreys' prior is the square root of the {}, up to a constant.", what), claim, variables)
    return Answer(formula, Rel((label, formula), ("∝",)))
