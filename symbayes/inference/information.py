"""Fisher information and what rests on it: the Cramér–Rao bound and Jeffreys' prior."""

from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement

import sympy

from symbayes.algebra.appearance import with_one_root
from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr, moves, opaque, symbol, symbols_of, to_sympy
from symbayes.algebra.derivatives import jumps
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.integrals import tidy
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import power_of, size
from symbayes.algebra.signs import is_integer, sign
from symbayes.algebra.statistics import over
from symbayes.algebra.sums import outside_sums, statistics_in, total, upright
from symbayes.derivation.builder import Builder, NoAnswer, chain, integrating, undefined, unsolved
from symbayes.derivation.context import Context
from symbayes.derivation.result import Status
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.integration import expectation
from symbayes.distributions.likelihood import derivative, log_density, log_likelihood, written_likelihood
from symbayes.distributions.working.quoting import quotation
from symbayes.inference.answer import Answer
from symbayes.inference.likelihood import is_plain, require_parameters, variables_in
from symbayes.inference.sampling import require_laws
from symbayes.model.families.law import Law
from symbayes.model.families.tables import inside_support
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    CONST,
    Alias,
    Call,
    Derivative,
    Mul,
    Name,
    Neg,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    add,
    call,
    equal,
)
from symbayes.syntax.walk import mentions, names, substitute, walk

Pair = tuple[Node, Node]
Ties = dict[Node, Node]


class NotCurved(NoAnswer):
    """The log-likelihood has no second derivative."""


def require_regular(context: Context, variables: tuple[Node, ...], lacking: str = "bound") -> None:
    """The theory differentiates under the integral, which needs a support that stays put."""
    written_likelihood(context, context.model.observations)
    for variable in variables:
        for law in context.model.observations:
            gates = [part for part in walk(law.density or variable) if isinstance(part, Rel)]
            if any(mentions(each, names(variable)) for each in (*law.support, *gates)):
                reason = "The support of {} depends on {}, so the regularity conditions fail, and there is no {}."
                raise undefined(reason, law.variable, variable, lacking)
        is_whole = is_integer(symbol(names(variable)[0]), context.facts)
        if is_whole or range_of(variable, context.model.assumed, context.facts).values:
            raise undefined("{} takes separate values, so the likelihood has no derivative in it.", variable)


def tied(context: Context, keep: tuple[Node, ...]) -> Ties:
    """Of probabilities that sum to 1, one that was not asked about is given by the others."""
    ties: Ties = {}
    for fact in (*context.model.implied, *context.model.assumed):
        gap = to_sympy(fact.terms[0] - fact.terms[1]) if isinstance(fact, Rel) and fact.ops == ("=",) else sympy.S.Zero
        held = [unknown for unknown in context.model.unknowns if gap.has(symbol(names(unknown)[0]))]
        if not held or is_zero(gap):
            continue
        last = next((unknown for unknown in reversed(held) if unknown not in keep), None)
        if not isinstance(last, Name) or ties or not (slope := gap.diff(to_sympy(last))).is_number:
            raise unsolved("The unknowns are tied by {}. Write one of them in terms of the others.", fact)
        ties[last] = context.tree(to_sympy(last) - gap / slope)
    return ties


def _shown(context: Context, value: Expr) -> Node:
    return context.neat(value, context.interior_facts)


def _label(pair: Pair, meaning: Node) -> Node:
    return Alias(Call("I", tuple(dict.fromkeys(pair))), meaning)


def _twice(of: Node, first: Node, second: Node) -> Node:
    return Derivative(of, first, 2) if first == second else Derivative(Derivative(of, first), second)


def _terms_of(expr: Expr) -> list[Expr]:
    """With 2 (x − θ) for 2x − 2θ, which the chain rule leaves."""
    return [
        product_of(*(each for part in sympy.Mul.make_args(term) for each in upright(part)))
        for term in sympy.Add.make_args(expr)
    ]


def _of_one(work: Builder, law: Law, pair: Pair, ties: Ties, is_folded: bool) -> sympy.Matrix:
    """The information in one observation. Where it `is_folded`, the last step may have to stand alone."""
    context, facts, (first, second) = work.context, work.context.interior_facts, pair
    assert law.density is not None

    def by_terms(expr: Expr) -> Node:
        terms = [context.tree(min(term, tidy(term, facts), key=size)) for term in _terms_of(expr)]
        return add(sorted(terms, key=lambda term: isinstance(term, Neg)))

    def in_squares(formula: Node) -> Node:
        """(ln σ²)/2 for ln σ, where σ² is the variable."""
        return substitute(formula, {call("log", x.base): call("log", x) / 2 for x in pair if isinstance(x, Pow)})

    density, wanted = substitute(inside_support(law), ties), set(map(symbol, names(*pair)))
    logarithm = sum_of(*(t for t in sympy.Add.make_args(log_density(density, facts)) if symbols_of(t) & wanted))
    given = tuple(each for each in context.model.unknowns if mentions(law.written, names(each)))
    label = Alias(call("log", Operator("pdf", law.variables, given)), call("log", density))
    dropped = CONST if logarithm != log_density(density, facts) else 0
    what = ("one observation's " if law.span else "the ") + ("mass function" if law.discrete else "density")
    work.step(say("Take the logarithm of {}.", what), equal(label, in_squares(by_terms(logarithm)) + dropped), pair)
    slope = derivative(logarithm, first)
    curve = derivative(slope, second)
    work.step(say("Differentiate with respect to {}.", first), equal(Derivative(label, first), by_terms(slope)))
    if curve.has(sympy.DiracDelta):
        body = slope * derivative(logarithm, second)
        written: Node = Operator("E", (context.tree(body),))
        reason = say("The slope jumps, so take the mean product of the scores")
    else:
        twice = _twice(label, first, second)
        again = say("Then do so again.") if first == second else say("Then do so with respect to {}.", second)
        work.step(again, equal(twice, by_terms(curve)), cue=Cue.AGAIN)
        body, written = -curve, -Operator("E", (Alias(twice, by_terms(curve)),))
        reason = say(
            "The information{} is minus the mean of the second derivative", " in one observation" * bool(law.span)
        )
    between: list[Node] = []
    if context.holds_data(body):
        with integrating("The information"):
            found = expectation(sum_of(*_terms_of(body)), law, facts)
            work.require(found.conditions, facts)
        means = _quoted_means(context, body, law)
        if means and not ties and isinstance(written, Neg):
            between = [substitute(by_terms(body), means)]
            between[:0] = [Operator("E", (by_terms(body),))] * is_folded
        elif not means and not isinstance(found.written, Operator):
            between = [found.written]
        stated = listed(equal(Operator("E", (core,)), mean) for core, mean in means.items())
        body = found.value.xreplace({to_sympy(name): to_sympy(value) for name, value in ties.items()})
        reason = say("{}. Put in {}", reason, stated) if means else say("{}. Work that out by {}", reason, found.kernel)
    between = [each for each in between if isinstance(each, Operator) or not mentions(each, law.names)]
    work.step(say("{}.", reason), chain(written, *between, _shown(context, body)))
    return tidy(body, facts)


def _quoted_means(context: Context, body: Expr, law: Law) -> dict[Node, Node]:
    """The mean of each function of the data in a formula, where all are standard moments."""
    x, facts = to_sympy(law.variable), context.interior_facts
    cores = [core for core in linear_parts(body, x.__eq__, powers=False) if core != 1]
    if not cores or not all(quotation(core, law) for core in cores):
        return {}
    return {context.tree(u): _shown(context, expectation(u, law, facts).value) for u in cores}


def _entry(work: Builder, pair: Pair, ties: Ties, folded: bool) -> Expr:
    """The information in the whole sample. When `folded`, its derivation goes into substeps."""
    context, facts = work.context, work.context.interior_facts
    holding = (
        law for law in context.model.observations if set(names(*pair)) <= set(names(substitute(law.written, ties)))
    )
    parts = [(law, _of_one(work, law, pair, ties, folded)) for law in holding]
    value = sum_of(*(total(one, over("sum", one, law.span), facts) if law.span else one for law, one in parts))

    def over_sample(law: Law, one: Expr) -> Node:
        if law.span and not moves(one, symbol(law.span.index)):
            return context.tree(over("sum", one, law.span).size) * _shown(context, one)
        return Reduction("sum", _shown(context, one), law.span) if law.span else _shown(context, one)

    written = add(over_sample(law, one) for law, one in parts)
    is_plain_multiple = len(parts) == 1 and isinstance(written, Mul)
    claim = chain(_label(pair, written), *[written] * (value != 0 and not is_plain_multiple), _shown(context, value))
    if folded:
        what = say("for {}", pair[0]) if pair[0] == pair[1] else say("shared by {} and {}", *pair)
        work.steps = [Step(say("Find the information {}.", what), claim, steps=tuple(work.steps))]
    elif len(parts) != 1 or parts[0][0].span:
        work.step(say("Information adds over independent observations."), claim)
    else:
        last = work.steps.pop()
        assert isinstance(last.claim, Rel)
        work.add(replace(last, claim=chain(_label(pair, written), *last.claim.terms)))
    return tidy(value, facts)


def _is_entwined(context: Context, statistic: Expr) -> bool:
    """Whether a sum holds an unknown that multiplying out would not free."""
    unknowns = symbols_of(statistic).intersection(map(symbol, context.model.unknown_names))
    terms = (term.as_numer_denom()[1] for term in sympy.Add.make_args(statistic.body))
    inner = (
        *terms,
        *statistic.body.atoms(sympy.Function),
        *(e for e in statistic.body.atoms(sympy.Pow) if not e.exp.is_Integer),
    )
    return any(part.has(*unknowns) and moves(part, statistic.index) for part in inner)


def observed_information(work: Builder, variables: tuple[Node, ...], ties: Ties) -> sympy.Matrix:
    """Minus the log-likelihood's second derivatives, which need no law of the data."""
    context = work.context
    logarithm = log_likelihood(context, context.model.observations)
    logarithm = logarithm.xreplace({to_sympy(name): to_sympy(value) for name, value in ties.items()})

    def curvature(first: Node, second: Node) -> Expr:
        found = -derivative(derivative(logarithm, first), second)
        sums = (each for each in statistics_in(found) if each.op == "sum" and not _is_entwined(context, each))
        return outside_sums(found, {each: total(each.body, each, context.facts, powers=False) for each in sums})

    matrix = sympy.Matrix([[curvature(a, b) for a in variables] for b in variables])
    if matrix.has(sympy.DiracDelta, sympy.Derivative) or any(jumps(logarithm, symbol(x)) for x in names(*variables)):
        raise NotCurved(Status.UNSOLVED, say("The log-likelihood is not smooth."))
    label = Alias(Call("ell", variables), context.tree(logarithm))
    reason = say("The observed information is minus the second derivative of the log-likelihood.")
    for row, column in combinations_with_replacement(range(len(variables)), 2):
        work.step(reason, equal(-_twice(label, variables[row], variables[column]), context.tree(matrix[row, column])))
        reason = say("Likewise:")
    return matrix


def information(work: Builder, variables: tuple[Node, ...], ties: Ties) -> sympy.Matrix:
    """The matrix for the whole sample."""
    context, matrix = work.context, sympy.zeros(len(variables))
    require_regular(context, variables)
    require_laws(work)

    def recall(pair: Pair, value: Expr) -> Step:
        return Step(
            say("As found above, {}.", equal(_label(pair, _shown(context, value)), _shown(context, value))),
            cue=Cue.REMINDS,
        )

    for row, column in combinations_with_replacement(range(len(variables)), 2):
        pair = variables[row], variables[column]
        derive = partial(_entry, pair=pair, ties=ties, folded=len(variables) > 1)
        matrix[row, column] = matrix[column, row] = work.shared(
            ("information", pair, *ties), derive, partial(recall, pair)
        )
    return matrix


def _target(context: Context, asked: Call) -> Node:
    if len(asked.args) != 1:
        raise unsolved("Ask for {} of one quantity at a time.", asked.name)
    target = context.problem.defined(asked.args[0])
    require_parameters(context, asked.name, target)
    return target


def _is_own_parameter(context: Context, target: Node) -> bool:
    """A name, or a square that a law is written in, as Normal(μ, σ²) is."""
    written = (*(law.written for law in context.model.observations), *context.model.likelihoods)
    return isinstance(target, Name) or (is_plain(target) and any(target in walk(each) for each in written))


def fisher(work: Builder, asked: Call) -> Answer:
    context, target = work.context, _target(work.context, asked)
    held = [name for name in names(target) if name in context.model.unknown_names] or names(target)
    if len(held) != 1:
        raise unsolved("Fisher is worked out for a function of one parameter.")
    variable = target if _is_own_parameter(context, target) else Name(held[0])
    value = information(work, (variable,), tied(context, (variable,)))[0, 0]
    if target != variable:
        slope = derivative(to_sympy(target), variable)
        before, value = _shown(context, value), tidy(value / slope**2, context.interior_facts)
        reason = say("For {}, divide by the square of its derivative in {}.", target, variable)
        work.step(reason, chain(before / _shown(context, slope) ** 2, _shown(context, value)))
    return Answer(_shown(context, value))


def bound(work: Builder, target: Node, observed: bool = False, in_the_limit: bool = False) -> Expr:
    """The least variance of an unbiased estimator of the target, with every other unknown as nuisance."""
    context, facts = work.context, work.context.interior_facts
    require_parameters(context, "CRLB", target)
    asked = tuple(unknown for unknown in context.model.unknowns if mentions(target, names(unknown)))
    unknowns = context.model.unknowns if asked else (*map(Name, names(target)), *context.model.unknowns)
    ties = tied(context, asked)
    free = (each for each in unknowns if each not in ties)
    own = target if _is_own_parameter(context, target) else next(target.children(), target)
    variables = tuple(own if names(each) == names(target) and is_plain(target) else each for each in free)
    matrix = (observed_information if observed else information)(work, variables, ties)
    if observed and any(_is_entwined(context, each) for each in statistics_in(sympy.Tuple(*matrix))):
        for row, column in combinations_with_replacement(range(len(variables)), 2):  # algebra would only swell these
            entry = _label((variables[row], variables[column]), context.tree(matrix[row, column]))
            matrix[row, column] = matrix[column, row] = opaque(entry)
    slopes = sympy.Matrix([derivative(to_sympy(target), variable) for variable in variables])
    determinant = tidy(matrix.det(method="berkowitz"), facts)
    if determinant == 0:
        raise _singular(variables)
    above = (slopes.T * (matrix.adjugate() if len(variables) > 1 else sympy.ones(1)) * slopes)[0, 0]
    value = tidy(above / determinant, facts)
    if observed and matrix.is_diagonal():  # one term for each unknown
        value = sum_of(*(tidy(slope**2 / each, facts) for slope, each in zip(slopes, matrix.diagonal(), strict=True)))
    if len(variables) > 1 and target in variables and matrix.is_diagonal():
        reason = "The information matrix is diagonal, so its inverse has the reciprocal of each entry."
        written = 1 / _label((target, target), _shown(context, matrix.diagonal()[variables.index(target)]))
    elif len(variables) > 1:
        how = "its diagonal entry" if target in variables else "its quadratic form in the target's gradient"
        reason = f"The other unknowns must be estimated too, so invert the information matrix and take {how}."
        written = _shown(context, above) / _shown(context, determinant)
    else:
        how = "the reciprocal of" if target in variables else "the target's squared derivative over"
        reason = f"The {'variance is about' if observed else 'Cramér–Rao bound is'} {how} the information."
        if in_the_limit:
            lead = "Its" if target in variables else "By the delta method, its"
            reason = f"{lead} large-sample variance is {how} the information."
        named = _label((variables[0], variables[0]), _shown(context, determinant))
        written = (1 if target in variables else _shown(context, slopes[0]) ** 2) / named
        if target not in variables:
            slope = Derivative(target, variables[0], is_ordinary=True)
            work.step(say("Differentiate the target."), equal(slope, _shown(context, slopes[0])))
    label: Node = call("Var", call("hat", target)) if observed else call("CRLB", target)
    if in_the_limit:
        label = context.fresh("v", "V", "w")
        work.step(say("For a true value inside its range, the maximum likelihood estimate is asymptotically normal."))
    work.step(say(reason), chain(Alias(label, written), written, _shown(context, value)))
    return value


def _singular(variables: tuple[Node, ...]) -> Exception:
    return undefined("The information is singular: the data cannot tell all values of {} apart.", listed(variables))


def cramer_rao(work: Builder, asked: Call) -> Answer:
    return Answer(_shown(work.context, bound(work, _target(work.context, asked))))


def jeffreys(work: Builder, asked: Call) -> Answer:
    context, facts = work.context, work.context.interior_facts
    variables = variables_in(context, asked)
    ties = tied(context, variables[:-1] or variables)
    free = tuple(variable for variable in variables if variable not in ties)
    determinant = tidy(information(work, free, ties).det(method="berkowitz"), facts)
    if determinant == 0:
        raise _singular(variables)
    wanted = set(map(symbol, names(*variables)))
    kept = product_of(*(factor for factor in sympy.Mul.make_args(determinant) if symbols_of(factor) & wanted))
    side = sign(determinant / kept, facts).side
    formula = with_one_root(context.tree(power_of(side * kept if side else determinant, sympy.S.Half, facts)))
    what = "information" if len(free) == 1 else "information's determinant"
    label, whole = Operator("pdf", variables), call("sqrt", _shown(context, determinant))
    claim = chain(Alias(label, whole), whole, formula, op="∝")
    work.step(say("Jeffreys' prior is the square root of the {}, up to a constant.", what), claim, variables)
    return Answer(formula, Rel((label, formula), ("∝",)))
