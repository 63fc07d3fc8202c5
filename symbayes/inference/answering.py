"""Sends each question to its own working, and puts formulas that hold several questions together."""

from collections.abc import Callable

from symbayes import estimation
from symbayes.algebra.bridge import to_sympy
from symbayes.derivation.notebook import Notebook
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.inference import information, large_sample, likelihood, sufficiency
from symbayes.inference.bayes import averages, credible, densities, evidence, predictive
from symbayes.inference.bayes.distribution import is_unworked
from symbayes.inference.sampling import properties
from symbayes.inference.sampling.estimators import require_on_every_sample, with_estimators
from symbayes.inference.study import Study, study_of
from symbayes.inference.working import Answer, NoAnswer, Working, chain, integrating, unsolved
from symbayes.model.problem import Find, Problem
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Alias, Call, Group, Name, Node, Operator
from symbayes.syntax.walk import mentions, names, walk, without_aliases

_QUESTIONS: dict[str, Callable[[Working, Call], Answer]] = {
    "Likelihood": likelihood.likelihood,
    "LogLikelihood": likelihood.log_likelihood_answer,
    "AverageLogLikelihood": likelihood.average_log_likelihood,
    "Score": likelihood.score,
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
    "Confidence": large_sample.confidence,
}
_OPEN = say("No closed form was found for this. With data, it is computed numerically.")


def answer(problem: Problem, goal: Find, notebook: Notebook | None = None) -> Solution:
    if problem.model is None:
        return Solution((), (Result(goal.name, Status.UNSOLVED, goal.asked),), ())
    work = Working(study_of(problem, notebook), goal.name)
    heading = say("{}", goal.asked)
    try:
        with integrating(goal.asked):
            found = _answer(work, goal.asked)
    except NoAnswer as failure:
        result = Result(goal.name, failure.status, goal.asked, reason=failure.reason)
        return Solution(
            heading, (result,), (*work.finished(work.conditions()), Step(failure.reason)), heeded=estimation.HEEDED
        )
    conditions = work.conditions()
    is_open = found.formula is not None and _lacks_closed_form(problem, found.formula)
    remarks = [remark for remark in (_OPEN * is_open, found.remark, *work.remarks) if remark]
    result = Result(
        goal.name,
        Status.UNSOLVED if is_open else Status.DETERMINED,
        goal.asked,
        found.formula,
        (*conditions, *work.guards),
        say(" ".join(["{}"] * len(remarks)), *remarks),
        found.statement,
        bounds=found.bounds,
        table=found.table,
    )
    return Solution(heading, (result,), work.finished(conditions), found.search, estimation.HEEDED)


def _lacks_closed_form(problem: Problem, formula: Node) -> bool:
    """Whether an integral or a series is left in it that the problem's own data do not turn into a number."""
    left = any(map(is_unworked, walk(without_aliases(formula))))
    return left and not (problem.data and set(names(formula)) <= problem.data.keys())


def _is_question(node: Node) -> bool:
    return isinstance(node, Operator) or _is_call(node, *_QUESTIONS)


def _is_call(node: Node, *called: str) -> bool:
    return isinstance(node, Call) and node.name in called


def _answer(work: Working, asked: Node) -> Answer:
    if isinstance(asked, Call) and asked.name in _QUESTIONS:
        return _QUESTIONS[asked.name](work, asked.map(lambda arg: _inner_estimators(work, arg)))
    if isinstance(asked, Operator):
        return _moment(work, asked)
    if _is_question(whole := work.study.problem.defined(asked)):
        return _answer(work, whole)
    labelled = with_estimators(work, _inner_answers(work, whole), sampled=False)
    formula = work.study.neat(to_sympy(labelled))
    work.step(say("Put the parts together."), chain(labelled, without_aliases(labelled), formula))
    return Answer(formula)


def _inner_answers(work: Working, node: Node) -> Node:
    """With each question in a formula standing for its answer."""
    if isinstance(node, Name) and any(map(_is_question, walk(meaning := work.study.problem.defined(node)))):
        return Alias(node, _inner_answers(work, meaning))
    if isinstance(node, Alias):
        return node
    if not _is_question(node):
        return node.map(lambda child: _inner_answers(work, child))
    formula = _answer(work, node).formula
    if formula is None or isinstance(formula, Group) or _is_call(node, "Jeffreys"):
        raise unsolved("{} is not one number, so it cannot stand in a formula.", node)
    return Alias(node, formula)


def _inner_estimators(work: Working, node: Node) -> Node:
    """Where an answer, such as a posterior mean, is itself an estimator whose data are about to be averaged over."""
    known = len(work.needs)
    filled = _inner_answers(work, node)
    added, work.needs[known:] = work.needs[known:], []
    require_on_every_sample(work, added, node)
    return filled


def _moment(work: Working, asked: Operator) -> Answer:
    study = work.study
    if asked.name not in ("E", "Var", "Cov", "P"):
        raise unsolved("{} is not a question about a model. For a posterior's mode, type estimate.", asked.name)
    bayesian_reading = _is_bayesian(study, asked)
    inner = _inner_answers if bayesian_reading else _inner_estimators
    args = tuple(with_estimators(work, inner(work, arg), sampled=not bayesian_reading) for arg in asked.args)
    if bayesian_reading:
        return averages.posterior_moment(work, asked, args)
    if not all(likelihood.is_plain(each) and not mentions(each, study.model.observed) for each in asked.given):
        raise unsolved("A sampling property is conditional on the parameters alone.")
    return properties.sampling_moment(work, asked, args)


def _is_bayesian(study: Study, asked: Operator) -> bool:
    """Whether it averages over the unknowns. With no bar, that is so only when it holds no data and no estimator."""
    model = study.model
    parts = [study.problem.defined(arg) for arg in asked.args]
    inside = names(*parts)
    coming = bool(study.new_laws(*parts))
    if not (coming or set(inside) & set(model.unknown_names)):
        return False
    if set(names(*asked.given)) - set(model.unknown_names):
        return bool(model.likelihoods) or bool(set(names(*asked.given)) & set(model.observed))
    sampled = any(
        mentions(part, model.observed) or any(_is_question(p) or _is_call(p, "hat") for p in walk(part))
        for part in parts
    )
    return not sampled and (coming or bool(model.priors))
