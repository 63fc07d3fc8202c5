"""The likelihood with its product over the sample carried out, its logarithm and the score."""

from contextlib import suppress
from dataclasses import replace

import sympy

from symbayes import estimation
from symbayes.algebra.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.integrals.kernel import exponential
from symbayes.algebra.integrals.tidying import cancel_gammas
from symbayes.algebra.logarithms import log_of, size
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.sums import joined, normal_form, outside_sums, statistics_in, total
from symbayes.algebra.textbook import tidy
from symbayes.distributions.integration import expectation
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.estimation.opening import show_form
from symbayes.estimation.setting import Stuck
from symbayes.inference.study import Study
from symbayes.inference.working import Answer, Working, chain, undefined, unsolved
from symbayes.model.families.construction import is_bare_square
from symbayes.model.families.law import Law
from symbayes.model.model import joint_density
from symbayes.syntax.chances import both
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ZERO, Alias, Call, Choice, Derivative, Group, Name, Node, Pow, call, multiply
from symbayes.syntax.walk import mentions, names, rewrite


def variables_in(study: Study, asked: Call) -> tuple[Node, ...]:
    """The parameters that a question is about."""
    variables = tuple(item for arg in asked.args for item in (arg.items if isinstance(arg, Group) else (arg,)))
    for variable in variables:
        if not is_plain(variable):
            raise unsolved("{} is worked out for a parameter or its square, and {} is neither.", asked.name, variable)
    require_parameters(study, asked.name, *variables)
    return variables or study.model.unknowns


def require_parameters(study: Study, question: str, *nodes: Node) -> None:
    model = study.model
    parameters = (*model.unknown_names, *model.knowns)
    for name in names(*nodes):
        if name in model.observed or name not in parameters:
            example = f"{question}({next(iter(parameters), 'theta')})"
            hint = did_you_mean(name, parameters) or f" Type, for example, {example}."
            raise SymbayesError(f"{question} is asked of a parameter, and {name} is not one in this model.{hint}")


def require_laws(work: Working) -> None:
    """Averaging over the data needs their laws, and a user's own density is one only where it adds up to 1."""
    study = work.study
    if study.model.likelihoods:
        raise unsolved("A likelihood that is typed directly does not say how the data vary. State their law with ~.")
    for law in (law for law in study.model.observations if law.written.name in ("density", "pmf")):
        with suppress(Unworkable):
            mass = expectation(sympy.S.One, law, study.sampling_facts)
            work.require(mass.conditions, study.sampling_facts)
            if sign(mass.value - 1, study.interior_facts.plus(work.needs)).nonzero:
                raise undefined("The law of {} adds up to {}, not to 1.", law.variable, study.neat(mass.value))


def written_likelihood(study: Study, laws: tuple[Law, ...]) -> Node:
    for law in laws:
        if law.density is None:
            raise undefined("There is no likelihood, because the law of {} gives no density.", law.variable)
    return multiply((*map(joint_density, laws), *study.model.likelihoods))


def log_likelihood(study: Study, laws: tuple[Law, ...], variables: tuple[Node, ...] = ()) -> Expr:
    """In normal form, with constants."""
    unknowns = frozenset(map(symbol, names(*study.model.unknowns, *variables)))

    def work() -> Expr:
        logarithm = log_density(written_likelihood(study, laws), study.facts)
        opened = joined(normal_form(logarithm, unknowns, study.facts))
        free = (each for each in statistics_in(opened) if each.op == "sum" and not symbols_of(each) & unknowns)
        return outside_sums(opened, {each: total(each.body, each, study.facts, powers=False) for each in free})

    return study.once(("log-likelihood", tuple(law.variables for law in laws), unknowns), work)


def log_density(density: Node, facts: Facts) -> Expr:
    """Without the bars that SymPy puts round the root of a square, which would differentiate into signs."""

    def unbarred(logarithm: Expr) -> Expr:
        inner = logarithm.args[0].args[0]
        side = sign(inner, facts).side
        return log_of(side * inner, facts) if side else sympy.log(inner**2, evaluate=False) / 2

    expr = cancel_gammas(to_sympy(density))
    products = {each: each.of(cancel_gammas(each.body)) for each in statistics_in(expr) if each.op == "prod"}
    whole = log_of(outside_sums(expr, products), facts)
    return whole.xreplace(
        {each: unbarred(each) for each in whole.atoms(sympy.log) if isinstance(each.args[0], sympy.Abs)}
    )


def as_product(logarithm: Expr) -> Expr:
    """The exponential of a log-likelihood, with each sum of logarithms turned back into a product."""
    products = {}
    for each in statistics_in(logarithm):
        if each.op == "sum" and not (body := exponential(each.body)).has(sympy.exp):
            products[each] = sympy.log(each.taking("prod", body), evaluate=False)
    return exponential(outside_sums(logarithm, products))


def derivative(expr: Expr, variable: Node) -> Expr:
    """In a name, or in the square of one."""
    x = symbol(names(variable)[0])
    slope = expr.diff(x)
    if isinstance(variable, Pow):
        return sympy.Add(*(term / to_sympy(variable).diff(x) for term in sympy.Add.make_args(slope)))
    return slope


def unless(bounds: tuple[Node, ...]) -> Prose:
    return say(" It is zero unless {}.", listed(bounds)) if bounds else ()


def is_plain(target: Node) -> bool:
    """A name, or the square of one."""
    return isinstance(target, Name) or is_bare_square(target)


def on_support(formula: Node, bounds: tuple[Node, ...]) -> Node:
    return Choice(formula, both(bounds), ZERO) if bounds else formula


def likelihood(work: Working, asked: Call) -> Answer:
    study, variables = work.study, variables_in(work.study, asked)
    laws = study.model.observations
    written = written_likelihood(study, laws)
    bounds = _support_bounds(study, variables)
    product = study.tree(as_product(log_likelihood(study, laws, variables))) if _is_sampled(study) else written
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


def _support_bounds(study: Study, variables: tuple[Node, ...]) -> tuple[Node, ...]:
    """Where the likelihood is not zero. Once the support moves with one parameter, its other end counts too."""
    laws = study.model.observations
    moving = [law for law in laws if any(mentions(each, names(*variables)) for each in law.support)]
    others = (Name(name) for name in (*study.model.unknown_names, *study.model.knowns) if name not in names(*variables))
    return study.bounds_from(moving, (*variables, *(each for each in others if not study.span_of(to_sympy(each)))))


def _is_sampled(study: Study) -> bool:
    return any(law.span for law in study.model.observations) or bool(statistics_in(to_sympy(study.model.likelihood)))


def _logarithm(work: Working, asked: Call) -> tuple[tuple[Node, ...], estimation.LogLikelihood]:
    study, variables = work.study, variables_in(work.study, asked)
    written_likelihood(study, study.model.observations)
    others = (unknown for unknown in study.model.unknowns if not mentions(unknown, names(*variables)))
    unknowns = study.model.unknowns if set(variables) <= set(study.model.unknowns) else (*variables, *others)
    problem = replace(study.problem, model=replace(study.model, unknowns=unknowns))
    try:
        found = study.once(("normal form", unknowns), lambda: estimation.log_likelihood(problem))
    except Stuck as stuck:
        raise unsolved("{}", stuck.reason) from None
    shown = show_form(found.form, found.setting)
    if work.is_first(found.label):
        work.add(found.steps[0])
        work.step(say("Take logarithms, which turns products into sums."), chain(found.label, shown))
    else:
        work.step(say("The log-likelihood was found above."), chain(found.label, shown))
    work.require(found.conditions, study.facts)
    work.require(map(to_sympy, _support_bounds(study, variables)), Facts())
    return variables, found


def log_likelihood_answer(work: Working, asked: Call) -> Answer:
    found = _logarithm(work, asked)[1]
    return Answer(show_form(found.form, found.setting))


def average_log_likelihood(work: Working, asked: Call) -> Answer:
    study, found = work.study, _logarithm(work, asked)[1]
    count = sympy.Add(*map(_count, study.model.observations))
    if study.model.likelihoods:
        if not study.problem.scope.counts:
            raise unsolved("A likelihood that is typed directly does not say how many observations there are.")
        count += sympy.Add(*map(symbol, study.problem.scope.counts))
    shares = {
        core: sympy.Add(*(term / count for term in sympy.Add.make_args(each))) for core, each in found.form.items()
    }
    average = show_form({core: tidy(share, found.facts) for core, share in shares.items()}, found.setting)
    work.step(say("Divide by the number of observations."), chain(found.label / study.tree(count), average))
    return Answer(average)


def _count(law: Law) -> Expr:
    if law.span:
        return to_sympy(law.span.high) - to_sympy(law.span.low) + 1
    return sympy.Add(*map(to_sympy, law.variables)) if len(law.variables) > 1 else sympy.S.One


def _without_sign(part: Node) -> Node:
    """The slope of |u| is u/|u|, which has no value at the corner."""
    return part.args[0] / call("abs", *part.args) if isinstance(part, Call) and part.name == "sign" else part


def score(work: Working, asked: Call) -> Answer:
    variables, found = _logarithm(work, asked)
    slopes = []
    for variable in variables:
        x = found.convert(variable)
        slope = found.expr.diff(x) if x.is_Symbol else derivative(found.expr, variable)
        if slope.has(sympy.Derivative):
            raise unsolved("The log-likelihood was not differentiated in {}.", variable)
        form = normal_form(slope, found.unknowns, found.facts)
        whole = tidy(joined(form), found.facts)
        shown = found.setting.show(whole) if size(whole) < size(joined(form)) else show_form(form, found.setting)
        slopes.append(rewrite(shown, _without_sign))
        reason = say("The score is the derivative in {}.", variable)
        work.step(reason, chain(Derivative(found.label, variable), slopes[-1]))
    return Answer(slopes[0] if len(slopes) == 1 else Group("()", tuple(slopes)))
