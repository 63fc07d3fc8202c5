"""`find` and `prove` for laws, and for whatever stands after a bar."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Cue, Step, under
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.compound import density, student_law, unseen_scale
from symbayes.matrices.gaussians.expectations import mode, moment, probability, quantile
from symbayes.matrices.gaussians.forms import law_of_form, with_scalars_outside
from symbayes.matrices.gaussians.given import Given, data, given_in, is_random, unseen
from symbayes.matrices.gaussians.laws import Worked, law, members
from symbayes.matrices.gaussians.measures import measure
from symbayes.matrices.gaussians.wishart import scale_law
from symbayes.matrices.gaussians.working import Working, plainest
from symbayes.matrices.likelihood import with_likelihoods
from symbayes.matrices.moments import Moments
from symbayes.matrices.moments.expectation import MOMENTS
from symbayes.matrices.questions import estimator, has_moment, worked_out
from symbayes.model.letters import with_elements
from symbayes.model.problem import Find
from symbayes.syntax.information import MEASURES, grouped
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    Alias,
    Call,
    Group,
    Indexed,
    Name,
    Node,
    Num,
    Operator,
    Reduction,
    Rel,
    call,
    equal,
    has_law,
    relation,
)
from symbayes.syntax.walk import has_operator, is_hat, names, outermost, substitute, walk

LAWS = ("Posterior", "Prior", "Predictive")


def is_conditional(formula: Node) -> bool:
    """Whether it needs more than the moments of the model's own laws."""
    return any(
        (isinstance(part, Operator) and (part.given or part.name not in MOMENTS))
        or (isinstance(part, Call) and part.name in (*LAWS, "Evidence", "Credible", "BayesEstimate", "BayesFactor"))
        for part in walk(formula)
    )


def conditional_of(context: Context, goal: Find) -> Solution:
    if isinstance(goal.asked, Call) and goal.asked.name == "Credible" and len(goal.asked.args) == 2:
        return _credible(context, goal, *goal.asked.args)
    if joint := _as_density(context, goal.asked):
        found = density(context, joint, joint.args, joint.given, as_logarithm=False)
        return _solution(goal, found, equal(joint, found.formula))
    if not (asked := as_law(context, goal.asked)):
        return _solution(goal, with_conditionals(context, goal.asked))
    found = answered(context, asked, any_law)
    statement = has_law(asked.args[0], asked.given, found.formula)
    if not found.steps or found.steps[-1].claim != statement:
        found = found._replace(steps=(*found.steps, Step(say("So this is the law."), statement, cue=Cue.ANNOUNCES)))
    return _solution(goal, found, statement)


def _as_density(context: Context, asked: Node) -> Operator | None:
    """A law that is in no family, as that of a vector and its unseen scale is, comes as its density."""
    if not (law := as_law(context, asked)) or any(map(is_hat, walk(law))) or any(map(has_operator, law.children())):
        return None
    own, given = members(law.args[0]), given_in(context, law.given, names(*law.args))
    prior = unseen_scale(context, given, *own)
    if not prior or own == (prior.variable,) or (not own[1:] and context.algebra.shapes.of(own[0]).is_scalar):
        return None
    return Operator("pdf", own, law.given)


def any_law(context: Context, asked: Operator, given: Given) -> Worked:
    """A scalar that is not affine in normal variables may be a quadratic form in them, or a ratio of forms."""
    formula, work = asked.args[0], Working(context)
    own = [*map(Name, unseen(context, given, formula))]
    if isinstance(formula, Group) or not work.shape(formula).is_scalar or scale_law(context, formula, given):
        return law(context, asked, given)
    if unseen_scale(context, given, formula):
        return student_law(context, asked, given)
    is_form = context.model.samples.keys().isdisjoint(names(*own)) and not work.is_affine(formula, own)
    return (law_of_form if is_form else law)(context, asked, given)


def _credible(context: Context, goal: Find, formula: Node, level: Node) -> Solution:
    """With equal tails."""
    chances = (context.algebra.kept((1 + sign * level) / 2) for sign in (-1, 1))
    given = data(context, names(formula))
    low, high = (answered(context, Operator("Quantile", (formula, each), given), quantile) for each in chances)
    conditions = tuple(dict.fromkeys((*low.conditions, *high.conditions, relation(level, ">", 0))))
    conditions = tuple(each for each in conditions if not context.algebra.follows(each))
    result = Result(goal.name, Status.DETERMINED, goal.asked, None, conditions, bounds=(low.formula, high.formula))
    return Solution(say("{}", goal.asked), (result,), under(conditions, (*low.steps, high.steps[-1])))


def normal_moment_of(context: Context, goal: Find) -> Solution:
    """For a moment that takes the algebra of normal laws though it has no bar, as under a precision in blocks."""
    if not (isinstance(goal.asked, Operator) and goal.asked.name in MOMENTS):
        raise unsolved("symbayes has no method for {} with vectors or matrices.", goal.asked)
    return _solution(goal, answered(context, goal.asked, moment))


def _solution(goal: Find, found: Worked, statement: Node | None = None) -> Solution:
    result = Result(goal.name, Status.DETERMINED, goal.asked, found.formula, found.conditions, found.remark, statement)
    return Solution(say("{}", goal.asked), (result,), under(found.conditions, found.steps))


def as_law(context: Context, asked: Node) -> Operator | None:
    """`Posterior(w)` and its kin, as the law of a formula given the data."""
    match asked:
        case Operator("Law", (inner,), given) if own := as_law(context, inner):
            return Operator("Law", own.args, given or own.given)
        case Operator("Law", (_,)):
            return asked
        case Call("Prior" | "Posterior" as name, own):
            inner = Group("[]", own) if own[1:] else own[0]
            return Operator("Law", (inner,), data(context, names(inner)) if name == "Posterior" else ())
        case Call("Predictive", (Name(name) | Indexed(name),)):
            return Operator("Law", (Name(f"{name.removesuffix('_new')}_new"),), data(context))
    return None


def with_conditionals(context: Context, formula: Node) -> Worked:
    """The formula with each of its operators worked out."""
    parts: list[Worked] = []

    def worked(part: Node, is_averaged: bool) -> Node:
        if not is_conditional(part):
            return part
        if found := _answer(context, part):
            parts.append(found)
            return with_definitions(context, found.formula) if is_averaged else found.formula
        return part.map(lambda each: worked(each, is_averaged or isinstance(part, Operator)))

    opened, first = with_likelihoods(context, formula)
    value = worked(opened, is_averaged=False)
    steps = [*dict.fromkeys((*first, *(step for each in parts for step in each.steps)))]
    needs = [each for part in parts for each in part.conditions]
    if len(parts) != 1 or value != parts[0].formula:
        steps += [Step(say("Put this in."), equal(formula, value))] * bool(parts)
        needs += context.algebra.inverses_needed(formula)
        if has_moment(value):
            value, more, conditions = worked_out(context, value)
            steps, needs = [*steps, *more], [*needs, *conditions]
        if (simple := plainest(context.algebra, context.algebra.tidy(value))) != value:
            steps.append(Step(say("Simplify."), equal(formula, value := simple)))
    return Worked(value, tuple(steps), tuple(dict.fromkeys(needs)))


def with_definitions(context: Context, formula: Node) -> Node:
    """A defined name that was given stands for its value. Under another operator it is random again."""
    for defined, meaning in context.model.definitions.items():
        formula = with_elements(formula, defined, Alias(defined, meaning))
    return formula


def _answer(context: Context, part: Node) -> Worked | None:
    """None for what is no question, and for a moment with no bar."""
    inner = part.args[0] if isinstance(part, Call) and part.name == "log" else part
    match inner, part:
        case Call("Evidence", items), _:
            return density(context, part, items, (), as_logarithm=inner != part)
        case Call("BayesFactor", (hypothesis,)), _:
            return _bayes_factor(context, part, hypothesis, as_logarithm=inner != part)
        case Operator("pdf", items, typed), _ if not any(map(has_moment, (*items, *typed))):
            return density(context, part, items, typed, as_logarithm=inner != part)
        case _, Operator(name) if name in MEASURES and not any(map(is_hat, walk(part))):
            return measure(context, part)
        case _, Operator(name, (own,), typed) if name in _ANSWERS and (named := as_law(context, own)):
            return answered(context, Operator(name, named.args, (*named.given, *typed)), _ANSWERS[name])
        case _, Call("BayesEstimate", (own,)):
            return answered(context, Operator("E", (own,), data(context, names(own))), _moment)
        case _, Operator(name, _, ()) if name in MOMENTS:
            return None
        case _, Operator(name) if name in _ANSWERS:
            assert isinstance(part, Operator)
            return answered(context, part, _ANSWERS[name])
    if isinstance(part, Operator) or as_law(context, part):
        raise unsolved("symbayes has no method for {} with vectors or matrices.", part)
    return None


def _bayes_factor(context: Context, asked: Node, hypothesis: Node, as_logarithm: bool) -> Worked:
    """Of a value for the one unknown, against its prior."""
    seen = data(context, names(hypothesis))
    is_point = isinstance(hypothesis, Rel) and hypothesis.ops == ("=",) and isinstance(hypothesis.terms[0], Name)
    if not is_point or context.model.random - {*names(*seen)} != {*names(hypothesis)[:1]}:
        raise unsolved("Beside vectors, symbayes has the Bayes factor only of a value for the one unknown.")
    gap = call("log", Operator("pdf", seen, (hypothesis,))) - call("log", Call("Evidence", seen))
    found = with_conditionals(context, gap)
    value = found.formula if as_logarithm else call("exp", found.formula)
    step = Step(say("The Bayes factor is the likelihood at that value, over the evidence."), equal(asked, value))
    return found._replace(formula=value, steps=(*found.steps, step))


def answered(context: Context, asked: Operator, answer: Callable[[Context, Operator, Given], Worked]) -> Worked:
    """With the operators and the estimators in it worked out first. With no bar, those hold the unknowns fixed."""
    _require_random(context, asked)
    if asked.name == "Law":
        asked = replace(asked, args=tuple(with_scalars_outside(context, each) for each in asked.args))
    operators = (each for part in asked.children() for each in outermost(part, (Operator,)))
    inside = {each: with_conditionals(context, each) for each in operators}
    own = substitute(asked, {each: with_definitions(context, found.formula) for each, found in inside.items()})
    hats = {part: estimator(context, part) for part in walk(own) if is_hat(part)}
    own = substitute(own, {hat: Alias(hat, found[0]) for hat, found in hats.items()})
    assert isinstance(own, Operator)
    held = (name for _, _, unknowns in hats.values() for name in names(*unknowns) if context.model.law_of(name))
    found = answer(context, own, given_in(context, own.given, names(*own.args)).holding(*(() if own.given else held)))
    needs = [each for part in inside.values() for each in part.conditions]
    # That the scatter of random data is not zero is no condition on their law.
    needs += [
        each for _, own, _ in hats.values() for each in own if asked.given or not Moments(context).random_in(each)
    ]
    needs += context.algebra.assuming(*needs).inverses_needed(asked)
    needs += [each for each in found.conditions if not context.algebra.assuming(*needs).follows(each)]
    steps = (*(step for each in inside.values() for step in each.steps), *found.steps)
    return found._replace(steps=steps, conditions=tuple(dict.fromkeys(needs)))


def _require_random(context: Context, asked: Operator) -> None:
    """Declines what looks like a question about an unknown or a further element, and would pass for a constant."""
    if not any(is_random(context, name) for name in names(*asked.args)) and not any(map(is_hat, walk(asked))):
        raise unsolved("Nothing in {} has a law. Give an unknown a prior.", grouped(asked.args))
    for each in outermost(asked, (Indexed, Reduction)):
        if isinstance(each, Indexed) and not isinstance(each.index, Name | Num | Indexed):
            raise unsolved("{} may not be in the sample. For one more, type {}.", each, Name(f"{each.base}_new"))


def _moment(context: Context, asked: Operator, given: Given) -> Worked:
    try:
        return moment(context, asked, given)
    except NoAnswer:
        with suppress(NoAnswer):
            return _holding(context, asked, given)
        raise


def _holding(context: Context, asked: Operator, given: Given) -> Worked:
    """What is given says nothing of the rest, whose laws then need not be normal."""
    if given.elements or given.functions:
        raise unsolved("Only a whole variable is held fixed.")
    moments = Moments(context, given.whole)
    found = moments.worked(Operator(asked.name, asked.args))[0]
    if has_operator(found):
        raise unsolved("Nothing in the problem gives {}.", asked)
    found = context.algebra.tidy(given.at_values(found))
    step = Step(say("Hold what is given fixed, and average over the rest by their own laws."), equal(asked, found))
    return Worked(found, (step,), tuple(map(given.at_values, moments.needs)))


_ANSWERS = {**dict.fromkeys(MOMENTS, _moment), "Mode": mode, "MAP": mode, "P": probability}
_ANSWERS |= dict.fromkeys(("Median", "Quantile"), quantile)
