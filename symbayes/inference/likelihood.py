"""The answers that are the likelihood, its logarithm or the score."""

from dataclasses import replace

import sympy

from symbayes import estimation
from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, moves, symbol, to_sympy
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Facts
from symbayes.algebra.sums import joined, normal_form, statistics_in
from symbayes.algebra.textbook import tidy
from symbayes.derivation.builder import Builder, chain, unsolved
from symbayes.derivation.context import Context
from symbayes.distributions.likelihood import as_product, derivative, log_likelihood, on_support, written_likelihood
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.estimation import Stuck, show_form
from symbayes.inference.answer import Answer
from symbayes.model.families.construction import is_bare_square
from symbayes.model.families.law import Law
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Call, Derivative, Group, Name, Node, call
from symbayes.syntax.walk import mentions, names, rewrite


def variables_in(context: Context, asked: Call) -> tuple[Node, ...]:
    """The parameters that a question is about."""
    variables = tuple(item for arg in asked.args for item in (arg.items if isinstance(arg, Group) else (arg,)))
    for variable in variables:
        if not is_plain(variable):
            raise unsolved("{} is worked out for a parameter or its square, and {} is neither.", asked.name, variable)
    require_parameters(context, asked.name, *variables)
    return variables or context.model.unknowns


def require_parameters(context: Context, question: str, *nodes: Node) -> None:
    model = context.model
    parameters = (*model.unknown_names, *model.knowns)
    for name in names(*nodes):
        if name in model.observed or name not in parameters:
            example = f"{question}({next(iter(parameters), 'theta')})"
            hint = did_you_mean(name, parameters) or f" Type, for example, {example}."
            raise SymbayesError(f"{question} is asked of a parameter, and {name} is not one in this model.{hint}")


def require_unknown(context: Context, question: str, target: Node) -> None:
    """A function of the unknowns, which may hold any constant."""
    model = context.model
    if mentions(target, model.observed) or not mentions(target, model.unknown_names):
        require_parameters(context, question, target)
        raise unsolved("{} is taken as known. Add it to the estimate statement, or do not assume it known.", target)


def is_plain(target: Node) -> bool:
    """A name, or the square of one."""
    return isinstance(target, Name) or is_bare_square(target)


def likelihood(work: Builder, asked: Call) -> Answer:
    context, variables = work.context, variables_in(work.context, asked)
    laws = context.model.observations
    written = written_likelihood(context, laws)
    bounds = _support_bounds(context, variables)
    product = context.tree(as_product(log_likelihood(context, laws, variables))) if _is_sampled(context) else written
    label = Alias(Call("L", variables), written)
    if laws:
        independent = "The observations are independent, so multiply their densities"
        reason = independent if len(laws) > 1 or laws[0].span else "Read the density as a function of the parameter"
        work.step(say("{}.", reason), chain(label, written))
    else:
        work.step(say("The likelihood is given."), chain(label, written))
    if product != written:
        work.step(say("Gather the powers of each factor."), chain(label, product))
    if bounds:
        work.step(say("It is zero unless every observation lies in the support, which needs {}.", listed(bounds)))
    return Answer(on_support(product, bounds))


def _support_bounds(context: Context, variables: tuple[Node, ...]) -> tuple[Node, ...]:
    """Where the likelihood is not zero. Once the support moves with one parameter, its other end counts too."""
    laws = context.model.observations
    moving = [law for law in laws if any(mentions(each, names(*variables)) for each in law.support)]
    others = (
        Name(name) for name in (*context.model.unknown_names, *context.model.knowns) if name not in names(*variables)
    )
    return context.bounds_from(moving, (*variables, *(each for each in others if not context.span_of(to_sympy(each)))))


def _is_sampled(context: Context) -> bool:
    return any(law.span for law in context.model.observations) or bool(
        statistics_in(to_sympy(context.model.likelihood))
    )


def _logarithm(work: Builder, asked: Call) -> tuple[tuple[Node, ...], estimation.LogLikelihood]:
    context, variables = work.context, variables_in(work.context, asked)
    written_likelihood(context, context.model.observations)
    others = (unknown for unknown in context.model.unknowns if not mentions(unknown, names(*variables)))
    unknowns = context.model.unknowns if set(variables) <= set(context.model.unknowns) else (*variables, *others)
    problem = replace(context.problem, model=replace(context.model, unknowns=unknowns))
    try:
        found = context.once(("normal form", unknowns), lambda: estimation.log_likelihood(problem))
    except Stuck as stuck:
        raise unsolved("{}", stuck.reason) from None
    shown = show_form(found.form, found.context)
    if work.is_first(found.label):
        work.add(found.steps[0])
        work.step(say("Take logarithms, which turns products into sums."), chain(found.label, shown))
    else:
        work.step(say("The log-likelihood was found above."), chain(found.label, shown))
    work.require(found.conditions, context.facts)
    work.require(map(to_sympy, _support_bounds(context, variables)), Facts())
    return variables, found


def log_likelihood_answer(work: Builder, asked: Call) -> Answer:
    found = _logarithm(work, asked)[1]
    return Answer(show_form(found.form, found.context))


def average_log_likelihood(work: Builder, asked: Call) -> Answer:
    context, found = work.context, _logarithm(work, asked)[1]
    count = sum_of(*map(_count, context.model.observations))
    if context.model.likelihoods:
        if not context.problem.scope.counts:
            raise unsolved("A likelihood that is typed directly does not say how many observations there are.")
        count += sum_of(*map(symbol, context.problem.scope.counts))
    shares = {core: sum_of(*(term / count for term in sympy.Add.make_args(each))) for core, each in found.form.items()}
    average = show_form({core: tidy(share, found.facts) for core, share in shares.items()}, found.context)
    work.step(say("Divide by the number of observations."), chain(found.label / context.tree(count), average))
    return Answer(average)


def _count(law: Law) -> Expr:
    if law.span:
        return to_sympy(law.span.high) - to_sympy(law.span.low) + 1
    return sum_of(*map(to_sympy, law.variables)) if len(law.variables) > 1 else sympy.S.One


def _without_sign(part: Node) -> Node:
    """The slope of |u| is u/|u|, which has no value at the corner."""
    return part.args[0] / call("abs", *part.args) if isinstance(part, Call) and part.name == "sign" else part


def _differentiated(found: estimation.LogLikelihood, *variables: Node) -> Node:
    slope = found.expr
    for variable in variables:
        slope = slope.diff(x) if (x := found.convert(variable)).is_Symbol else derivative(slope, variable)
        if slope.has(sympy.Derivative, sympy.DiracDelta):
            raise unsolved("The log-likelihood was not differentiated in {}.", variable)
    level = (each for each in slope.atoms(Aggregate) if each.op == "sum" and not moves(each.body, each.index))
    slope = slope.xreplace({each: each.size * each.body for each in level})
    form = normal_form(slope, found.unknowns, found.facts)
    whole = tidy(joined(form), found.facts)
    shown = found.context.show(whole) if size(whole) < size(joined(form)) else show_form(form, found.context)
    return rewrite(shown, _without_sign)


def hessian(work: Builder, asked: Call) -> Answer:
    variables, found = _logarithm(work, asked)
    entries: dict[tuple[Node, Node], Node] = {}
    for place, first in enumerate(variables):
        slope = Derivative(found.label, first)
        work.step(say("Differentiate with respect to {}.", first), chain(slope, _differentiated(found, first)))
        for second in variables[place:]:
            entries[first, second] = entries[second, first] = entry = _differentiated(found, first, second)
            twice = Derivative(found.label, first, 2) if first == second else Derivative(slope, second)
            work.step(say("Differentiate that with respect to {}.", second), chain(twice, entry))
    rows = tuple(Group("[]", tuple(entries[row, column] for column in variables)) for row in variables)
    return Answer(Group("[]", rows) if variables[1:] else entries[variables[0], variables[0]])


def score(work: Builder, asked: Call) -> Answer:
    variables, found = _logarithm(work, asked)
    slopes = []
    for variable in variables:
        slopes.append(_differentiated(found, variable))
        reason = say("The score is the derivative of the log-likelihood with respect to {}.", variable)
        work.step(reason, chain(Derivative(found.label, variable), slopes[-1]))
    return Answer(slopes[0] if len(slopes) == 1 else Group("()", tuple(slopes)))
