"""Sends each question to its own working, and puts formulas that hold several questions together."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from symbayes.algebra.appearance import with_one_root
from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.signs import Facts, facts_in, holds
from symbayes.derivation.builder import Builder, NoAnswer, chain, integrating, unsolved
from symbayes.derivation.context import Context, context_of
from symbayes.derivation.notebook import Notebook
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.derivation.wording import assembling
from symbayes.distributions.distribution import is_unworked
from symbayes.distributions.entropy import headline, in_logarithms
from symbayes.distributions.joint import cuts_prior, joint_of
from symbayes.distributions.moments import operate
from symbayes.distributions.space import Space, as_event, as_quantity, space_of
from symbayes.inference import (
    bayes_factors,
    convergence,
    credible,
    decisions,
    densities,
    entropies,
    evidence,
    information,
    large_sample,
    laws,
    likelihood,
    predictive,
    properties,
    standard_errors,
    sufficiency,
    summaries,
    testing,
    unbiased,
)
from symbayes.inference.answer import Answer
from symbayes.inference.estimators import require_on_every_sample, with_estimates_put_in, with_estimators
from symbayes.inference.plain_sums import with_sums_worked
from symbayes.inference.sampling import is_sure, require_laws
from symbayes.inference.wording import with_its_decimal, with_users_names
from symbayes.model.premises import Kind, Premise, in_likelihood, premises_of
from symbayes.model.problem import Find, Problem, Structure
from symbayes.model.questions import is_about_model
from symbayes.syntax.information import is_measure, measures_in
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ZERO, Alias, Call, Group, Logic, Name, Node, Operator, Rel
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import (
    has_numeric_part,
    has_operator,
    is_hat,
    mentions,
    names,
    walk,
    without_aliases,
    without_hats,
)

_QUESTIONS: dict[str, Callable[[Builder, Call], Answer]] = {
    "Likelihood": likelihood.likelihood,
    "LogLikelihood": likelihood.log_likelihood_answer,
    "AverageLogLikelihood": likelihood.average_log_likelihood,
    "Score": likelihood.score,
    "LogLikelihoodHessian": likelihood.hessian,
    "Prior": densities.prior_density,
    "Posterior": densities.posterior_density,
    "Evidence": evidence.evidence,
    "Credible": credible.credible,
    "Predictive": predictive.predictive,
    "Bias": properties.bias,
    "MSE": properties.mean_squared_error,
    "Fisher": information.fisher,
    "CRLB": information.cramer_rao,
    "Jeffreys": information.jeffreys,
    "Sufficient": sufficiency.sufficient,
    "Asymptotic": large_sample.asymptotic,
    "ExponentialFamily": sufficiency.exponential_family,
    "SE": standard_errors.standard_error,
    "WaldInterval": standard_errors.wald_interval,
    "LikelihoodRatio": testing.likelihood_ratio,
    "Test": testing.rejection_region,
    "PValue": testing.p_value,
    "Power": testing.power,
    "SampleSize": testing.sample_size,
    "Confidence": testing.confidence,
    "UMVUE": unbiased.umvue,
    "BayesEstimate": decisions.bayes_estimate,
    "BayesFactor": bayes_factors.bayes_factor,
}
_OF_LAWS: dict[str, Callable[[Builder, Operator, Space], Answer]] = {
    "Law": laws.law,
    "independent": laws.independence,
    "Median": summaries.quantile,
    "Quantile": summaries.quantile,
    "Mode": summaries.mode,
}
_OF_A_POINT = (
    "Likelihood",
    "LogLikelihood",
    "AverageLogLikelihood",
    "Score",
    "LogLikelihoodHessian",
    "Fisher",
    "CRLB",
    "Prior",
    "Posterior",
)
_OPEN = say("No closed form was found for this. With data, it is computed numerically.")


def answer(problem: Problem, goal: Find, notebook: Notebook | None = None) -> Solution:
    work = Builder(context_of(problem, notebook), goal.name)
    heading = say("{}", goal.asked) if problem.model else say("Find {}", goal.asked)
    try:
        with integrating(goal.asked):
            _require_laws_for(problem, goal.asked)
            _require_consistent(work.context)
            found = _answer(work, goal.asked, problem.model is not None and problem.model.frequentist)
    except NoAnswer as failure:
        is_of_mode = failure.status in (Status.NOT_UNIQUE, Status.NO_MAXIMUM)
        result = Result(goal.name, failure.status, goal.asked, None, work.conditions() * is_of_mode, failure.reason)
        return Solution(
            heading,
            (result,),
            (*work.finished(work.conditions()), Step(failure.reason)),
            heeded=_heeded(work, problem, goal),
        )
    conditions = work.conditions()
    is_open = found.formula is not None and _lacks_closed_form(problem, found.formula)
    formulas = [*filter(None, [found.formula]), *(found.bounds or ())]
    if work.search and not any(mentions(each, names(*work.search.unknowns)) for each in formulas):
        work.search = None
    is_numeric = bool(work.search) or (
        not found.law and _may_be_numeric(problem, goal) and any(map(has_numeric_part, formulas))
    )
    is_open = is_open and not is_numeric
    remarks = [remark for remark in (found.remark, _OPEN * (is_open or is_numeric), *work.remarks) if remark]
    steps = with_users_names(work.context, goal.asked, work.finished(conditions))
    is_moment = (has_operator(goal.asked) and not is_about_model(goal.asked)) or isinstance(goal.asked, Operator)
    if found.formula is not None and found.statement is None and is_moment and not is_open:
        statement, steps = with_its_decimal(goal.asked, found.formula, steps)
        found = replace(found, statement=statement)
    result = Result(
        goal.name,
        Status.UNSOLVED if is_open else Status.IMPLICIT if found.search or is_numeric else Status.DETERMINED,
        goal.asked,
        found.formula,
        (*conditions, *work.guards),
        say(" ".join(["{}"] * len(remarks)), *remarks),
        headline(goal.asked, found.formula) if found.formula and measures_in(goal.asked) else found.statement,
        bounds=found.bounds,
        table=found.table,
        law=found.law,
        is_approximate=found.is_approximate,
    )
    return Solution(heading, (result,), steps, found.search or work.search, _heeded(work, problem, goal))


def _may_be_numeric(problem: Problem, goal: Find) -> bool:
    """Whether it is a number about a statistical model, as against a density or a mean under plain laws."""
    is_density = _is_call(goal.asked, "Prior", "Posterior", "Predictive")
    return not is_density and problem.model is not None and (bool(problem.model.priors) or is_about_model(goal.asked))


def _require_laws_for(problem: Problem, asked: Node) -> None:
    table = problem.symbols
    for name in sorted(table.ancestors(table.random_in(problem.defined(asked)))):
        if table[name].law is None:
            raise unsolved("{} has no law. Give it one with ~, or add assume {} constant.", Name(name), Name(name))


def _require_consistent(context: Context) -> None:
    assumed = [each for each in context.model.assumed if not mentions(each, context.model.observed)]
    for fact in assumed:
        others = Facts.of(
            (each for each in context.model.facts(with_prior=False) if each != fact),
            context.problem.scope.samples.values(),
        )
        if any(holds(each, others) is False for each in facts_in(fact)):
            raise NoAnswer(Status.INCONSISTENT, say("{} cannot hold beside the other statements.", fact))


def _heeded(work: Builder, problem: Problem, goal: Find) -> frozenset[Kind | Premise]:
    """What is assumed of an outcome is heeded where it limits the data. An average heeds it only if its law does."""
    table, heeded = problem.symbols, {Kind.LAW, Kind.LIKELIHOOD, Kind.CONSTRAINT, Kind.DATA}

    def is_heeded(premise: Premise) -> bool:
        if isinstance(premise.statement, Structure) or premise.kind not in (Kind.OUTCOME, Kind.TRUNCATION):
            return False
        fact = problem.defined(premise.statement)
        if premise.kind == Kind.TRUNCATION:
            return cuts_prior(fact, table.priors) or bool(
                problem.model and problem.model.frequentist and not work.averaged & premise.names
            )
        return (problem.model is not None and work.averaged.isdisjoint(premise.names)) or is_sure(fact, work.context)

    collected = (each for each in in_likelihood(problem, goal) if work.averaged.isdisjoint(each.names))
    return frozenset({*heeded, *filter(is_heeded, premises_of(problem)), *collected})


def _lacks_closed_form(problem: Problem, formula: Node) -> bool:
    """Whether an integral or a series is left in it that the problem's own data do not turn into a number."""
    left = any(map(is_unworked, walk(without_aliases(formula))))
    return left and not (problem.data and set(names(formula)) <= problem.data.keys())


def _is_question(node: Node) -> bool:
    return isinstance(node, Operator) or _is_call(node, *_QUESTIONS)


def _is_call(node: Node, *called: str) -> bool:
    return isinstance(node, Call) and node.name in called


def _answer(work: Builder, asked: Node, frequentist: bool) -> Answer:
    if isinstance(asked, Call) and asked.name in _OF_A_POINT and any(map(is_hat, walk(asked))):
        return _at_the_estimate(work, asked)
    if isinstance(asked, Call) and asked.name in _QUESTIONS:
        return _QUESTIONS[asked.name](work, asked.map(lambda arg: _inner_estimators(work, arg, True)))
    if is_measure(asked):
        return entropies.measure(work, asked, frequentist)
    if isinstance(asked, Operator) and asked.name == "Limit":
        return convergence.limit(work, asked, partial(_inner_answers, frequentist=True))
    if isinstance(asked, Operator):
        return _moment(work, asked, frequentist)
    if _is_question(whole := work.context.problem.defined(asked)):
        return _answer(work, whole, frequentist)
    labelled = with_estimators(
        work, _inner_answers(work, whole if measures_in(whole) else asked, frequentist), sampled=False
    )
    if work.search:  # an unknown then stands for its estimate, so it cannot also stand for itself
        if mentions(_outside_hats(labelled), names(*work.search.unknowns)):
            raise unsolved("An estimate with no closed form cannot stand in one formula with the unknown itself.")
        return Answer(labelled)
    neat = partial(in_logarithms, work.context) if measures_in(whole) else work.context.neat
    formula = with_one_root(neat(to_sympy(labelled), work.context.facts.plus(work.needs)))
    if any(map(is_unworked, walk(formula))):
        formula = work.context.neat(to_sympy(with_sums_worked(work, formula)))
    if labelled != formula:
        work.step(say("{}.", assembling(labelled)), chain(labelled, without_aliases(labelled), formula))
    return Answer(formula)


def _outside_hats(formula: Node) -> Node:
    return ZERO if isinstance(formula, Alias) and is_hat(formula.shown) else formula.map(_outside_hats)


def _at_the_estimate(work: Builder, asked: Call) -> Answer:
    """`Fisher(hat(theta))` is `Fisher(theta)`, with the estimate put in."""
    general = _answer(work, without_hats(asked), True).formula
    assert general is not None
    hatted = [part.args[0] for part in walk(asked) if isinstance(part, Call) and is_hat(part)]
    formula = with_estimates_put_in(work, general, hatted)
    work.step(say("Put in the estimate{}.", "s" * (len(hatted) > 1)), chain(asked, formula))
    return Answer(formula)


def _inner_answers(work: Builder, node: Node, frequentist: bool) -> Node:
    """With each question in a formula standing for its answer."""
    if isinstance(node, Name) and any(map(_is_question, walk(meaning := work.context.problem.defined(node)))):
        return Alias(node, _inner_answers(work, meaning, frequentist))
    if isinstance(node, Alias):
        return node
    if not _is_question(node):
        return node.map(lambda child: _inner_answers(work, child, frequentist))
    found = _answer(work, node, frequentist)
    if (
        (formula := found.formula) is None
        or found.law
        or isinstance(formula, Group | Rel | Logic)
        or _is_call(node, "Jeffreys")
    ):
        raise unsolved("{} is not one number, so it cannot stand in a formula.", node)
    work.remarks += [found.remark] * (found.is_approximate and found.remark not in work.remarks)
    return Alias(node, formula)


def _inner_estimators(work: Builder, node: Node, frequentist: bool) -> Node:
    """Where an answer, such as a posterior mean, is itself an estimator whose data are about to be averaged over."""
    known = len(work.needs)
    filled = _inner_answers(work, node, frequentist)
    added, work.needs[known:] = work.needs[known:], []
    require_on_every_sample(work, added, node)
    return filled


def _moment(work: Builder, asked: Operator, frequentist: bool) -> Answer:
    context, model = work.context, work.context.model
    if asked.name == "pdf" and not all(isinstance(each, Rel) and each.ops == ("=",) for each in asked.args):
        raise unsolved("Say where the density is taken, as in pdf(X = x), or type Law(X) or Posterior(theta).")
    if asked.name not in ("E", "Var", "Cov", "P", "pdf", *_OF_LAWS):
        raise unsolved("{} is not worked out from laws. For a posterior's mode, type estimate.", asked.name)
    whole = [context.problem.defined(arg) for arg in asked.args]
    is_of_data = any(mentions(each, model.observed) or is_about_model(each) or has_operator(each) for each in whole)
    has_data = any(mentions(each, (*model.observed, *DATA)) for each in asked.given)
    _require_prior(context, asked, is_of_data)
    sampled = is_of_data and not has_data
    inner = _inner_estimators if sampled else _inner_answers
    args = tuple(with_estimators(work, inner(work, arg, frequentist), sampled) for arg in asked.args)
    given = tuple(each.map(lambda part: _inner_answers(work, part, frequentist)) for each in asked.given)
    given = tuple(with_estimators(work, each) if any(map(is_hat, walk(each))) else each for each in given)
    space = space_of(context, (*args, *given), with_priors=not (frequentist and sampled))
    averaged = space.ancestors(
        space.laws_in(
            *(as_event(each) if isinstance(each, Rel) else as_quantity(each) for each in args),
            *(as_quantity(context.problem.defined(each)) for each in given if isinstance(each, Rel | Logic)),
        )
    )
    require_laws(
        work,
        [law for law in averaged if law in model.observations and not any(Name(name) in given for name in law.names)],
    )
    asked = Operator(asked.name, args, given)
    if asked.name in _OF_LAWS:
        return _OF_LAWS[asked.name](work, asked, space)
    found = operate(work, asked, space)
    if any(_is_call(part, "LogLikelihood") for each in whole for part in walk(each)) and not has_numeric_part(found):
        found = in_logarithms(context, to_sympy(found))
    return Answer(found)


def _require_prior(context: Context, asked: Operator, is_of_data: bool) -> None:
    """A probability of a parameter, or its mean given data, is surely meant to be over a prior."""
    inside, table = names(*map(context.problem.defined, asked.args)), context.problem.symbols
    is_new = any(name.endswith("_new") for name in inside)
    if is_of_data or not (asked.given or asked.name == "P") or context.problem.model is None:
        return
    if (is_new and asked.given) or (inside and not is_new and table.random.isdisjoint(inside)):
        joint = joint_of(context, None)
        for name in () if is_new else inside:
            joint.own(Name(name))
