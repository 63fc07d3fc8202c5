"""E, Var, Cov, Bias and MSE in a plate model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.array_formulas import divisor_conditions, shortest, tidiest, with_definitions_shown
from symbayes.algebra.arrays import ArrayFacts, existence
from symbayes.algebra.nested_sums import NestedSums
from symbayes.algebra.sum_atoms import divisors_in
from symbayes.derivation.builder import chain, undefined, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.errors import SymbayesError
from symbayes.inference.array_moments import ArrayMoments
from symbayes.model.families.construction import build_law
from symbayes.model.plates.model import elements_in
from symbayes.model.problem import Find, Goal, Problem, asked_in
from symbayes.model.read import read_problem
from symbayes.solving.dispatch import solve
from symbayes.solving.plates.conditioning import is_new_observation
from symbayes.solving.plates.estimators import Estimators, observed_in, with_ancestors
from symbayes.syntax.evaluation import Environment, holds
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    ONE,
    Alias,
    Call,
    IndexRange,
    Keyword,
    Logic,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    call,
    relation,
)
from symbayes.syntax.vocabulary import DATA, FUNCTIONS
from symbayes.syntax.walk import (
    has_operator,
    is_hat,
    literal,
    mentions,
    names,
    rewrite,
    substitute,
    walk,
    without_aliases,
)

_MOMENTS, _PROPERTIES = ("E", "Var", "Cov", "P"), ("Bias", "MSE")


def is_about_sampling(asked: Node, problem: Problem) -> bool:
    """Whether it holds no question but moments, and none of those is given the observations."""
    assert problem.plates is not None
    questions = [part for part in walk(asked) if isinstance(part, Operator | Call) and part.name not in FUNCTIONS]
    given = names(*(each for part in questions if isinstance(part, Operator) for each in part.given))
    variables = {law.name for law in problem.plates.laws}
    is_posterior = not {*given}.isdisjoint((*observed_in(problem.plates), *DATA - variables))
    return not is_posterior and all(part.name in (*_MOMENTS, *_PROPERTIES, "hat") for part in questions)


def find_moments(problem: Problem, goal: Find) -> Solution:
    averager = Averager(problem, goal)
    shown = averager.shown(goal.asked)
    formula = averager.worked_out(shown)
    if not (isinstance(goal.asked, Operator) or _is_property(goal.asked)):
        formula = averager.simplified(formula)
        averager.steps.append(Step(say("Together:" if averager.steps else "Work out the sums."), chain(shown, formula)))
    conditions = averager.conditions()
    result = Result(goal.name, Status.DETERMINED, shown, formula, conditions)
    return Solution(say("{}", shown), (result,), under(conditions, averager.steps))


class Averager:
    """Puts its value in for each mean in a formula, and gathers the steps and conditions."""

    def __init__(self, problem: Problem, goal: Goal) -> None:
        assert problem.plates is not None
        self.problem, self.model, self.estimators = problem, problem.plates, Estimators(problem, goal)
        self.steps: list[Step] = self.estimators.steps
        self._needs: list[Node] = []
        self._averaged: set[str] = set()
        sizes = self.model.stated_sizes
        for each in elements_in(*asked_in(goal)):
            needs = (need for need in existence(each, self.model) if sizes.keys() >= {*names(need)})
            if not all(holds(need, Environment(sizes)) for need in needs):
                raise SymbayesError(f"{plain(each)} does not exist: an index is outside its range.")

    def shown(self, formula: Node) -> Node:
        return with_definitions_shown(formula, self.model)

    def conditions(self) -> tuple[Node, ...]:
        """Those on the constants, less any that the rest imply."""
        observed = self.estimators.observed
        wanted = (
            self._plainer(each) for each in (*self.estimators.conditions, *self._needs) if not mentions(each, observed)
        )
        kept = {without_aliases(each): each for each in reversed([*wanted]) if not mentions(each, self._averaged)}
        for meaning in [*kept]:
            others = (each for each in kept if each != meaning)
            if ArrayFacts(replace(self.model, facts=(*self.model.facts, *others))).follows(meaning):
                del kept[meaning]
        return tuple(reversed(kept.values()))

    def _plainer(self, condition: Node) -> Node:
        match condition:
            case Rel((left, right), (op,)) if literal(right) is None and op != "in":
                sums = NestedSums(self.model, condition)
                return shortest(condition, relation(tidiest(sums.form(left - right), sums, self.problem.order), op, 0))
        return condition

    def worked_out(self, formula: Node, bound: Mapping[str, IndexRange] | None = None) -> Node:
        """`bound` has the ranges of the sums that the formula stands in."""
        bound = bound or {}
        if isinstance(formula, Operator) or _is_property(formula):
            self.require_laws(formula, bound)
        match formula:
            case Reduction(op, body, IndexRange() as span):
                return Reduction(op, self.worked_out(body, {**bound, span.index: span}), span)
            case Call("hat"):
                return self.estimators.of(formula)
            case Call("Bias" | "MSE"):
                return self._property(formula, bound)
            case Operator(name) if name in _MOMENTS:
                return self._moment(formula, bound)
            case Operator(name) | Call(name) if name not in FUNCTIONS:
                raise unsolved("symbayes has no method for `{}` in a model with several indices.", name)
            case Alias(shown, meaning):
                return Alias(shown, self.worked_out(meaning, bound))
        return formula.map(lambda child: self.worked_out(child, bound))

    def simplified(self, formula: Node) -> Node:
        sums = NestedSums(self.model, formula)
        found = tidiest(sums.form(formula), sums, self.problem.order)
        self._require_divisors(sums, formula)
        return shortest(found, formula)

    def require_laws(self, asked: Node, bound: Mapping[str, IndexRange]) -> None:
        """A capital is a random variable, and so is whatever is averaged with none beside it."""
        model = self.model
        for name in (each for each in names(asked) if is_new_observation(each, model)):
            raise unsolved("{} has no law. Give it one, or ask about an element of its sample.", Name(name))
        in_laws = names(*(formula for law in model.laws for formula in law.formulas))
        ends = names(*(part for part in walk(asked) if isinstance(part, IndexRange)))
        letters = (span.index for span in model.free_ranges(asked))
        known = (*letters, *in_laws, *ends, *bound, *model.sizes, *model.constants, *self.problem.data)
        is_alone = not (any(map(model.law_of, names(asked))) or any(map(is_hat, walk(asked))))
        for name in (each for each in names(asked) if each not in known and (is_alone or each[0].isupper())):
            raise unsolved("{} has no law. Give it one, or type assume {} known.", model.member(name), name)

    def _moment(self, asked: Operator, bound: Mapping[str, IndexRange]) -> Node:
        if not all(isinstance(each, Name) and self.model.law_of(each.id) for each in asked.given):
            raise unsolved("Beside indices, only whole variables with laws can stand after the bar, as in E[... | mu].")
        if asked.name == "P":
            asked = Operator(
                "E", (call("indicator", Logic("and", asked.args) if asked.args[1:] else asked.args[0]),), asked.given
            )
        fixed = {*names(*asked.given), *self.estimators.held}
        first, *others = args = [self.worked_out(each, bound) for each in asked.args]
        moments = self._moments(asked, args, fixed, bound)
        form = moments.mean(first) if asked.name == "E" else moments.covariance(first, (*others, first)[0])
        self._keep(moments, *args)
        return moments.tidiest(form)

    def _property(self, asked: Call, bound: Mapping[str, IndexRange]) -> Node:
        match asked.args:
            case (_, target) | (Call("hat", (target,)),):
                of = self.worked_out(asked.args[0], bound)
            case _:
                raise SymbayesError(f"Say what is estimated, as in {asked.name}(T, mu[k]) or {asked.name}(hat(mu[k])).")
        if mentions(target, self.estimators.observed):
            raise SymbayesError(f"The target {plain(target)} of {asked.name} holds data. Put the estimator first.")
        moments = self._moments(asked, [of, target], self.estimators.held, bound)
        offset = moments.sums.form(from_sympy(moments.mean(of)) - target)
        found = moments.tidiest(offset)
        verdict = " It is zero, so the estimator is unbiased." * (literal(found) == 0)
        label = Alias(call("Bias", *asked.args), difference := moments.label("E", of) - target)
        moments.steps.append(
            Step(say("The bias is the mean less the target.{}", verdict), chain(label, difference, found))
        )
        if asked.name == "MSE":
            spread = moments.covariance(of, of)
            parts = moments.tidiest(spread) + (found**2 if literal(found) != 0 else 0)
            found = shortest(moments.tidiest(moments.sums.form(parts)), parts)
            claim = chain(
                Alias(asked, moments.label("E", (of - target) ** 2)), moments.label("Var", of) + label**2, found
            )
            moments.steps.append(
                Step(say("The mean squared error is the variance plus the square of the bias."), claim)
            )
        self._keep(moments, of)
        return found

    def _moments(
        self, asked: Node, formulas: list[Node], fixed: set[str], bound: Mapping[str, IndexRange]
    ) -> ArrayMoments:
        if self.model.likelihoods:
            raise unsolved("A mean needs laws, and this model has a likelihood that was typed directly.")
        for fact in (each for each in self.model.facts if mentions(each, bound) and not any(elements_in(each))):
            raise unsolved("{} is about an index that a sum runs over. Give the sum another letter.", fact)
        sums = NestedSums(self.model, asked, *formulas)
        sums.facts.ranges |= bound
        moments = ArrayMoments(sums, fixed, element_mean, self.problem.order)
        wanted = with_ancestors(set(names(*formulas)) - fixed, self.model, fixed)
        for name in sorted(wanted & with_ancestors(fixed, self.model) & {*moments.random}):
            raise unsolved(
                "This mean needs the posterior of {} given {}.", Name(name), listed(map(Name, sorted(fixed)))
            )
        return moments

    def _keep(self, moments: ArrayMoments, *formulas: Node) -> None:
        self.steps += [step for step in moments.steps if step not in self.steps]
        self._needs += moments.conditions
        self._averaged.update(moments.random)
        for formula in formulas:
            self._require_divisors(moments.sums, formula)

    def require(self, needs: Iterable[Node], sums: NestedSums, formulas: Iterable[Node]) -> None:
        """These conditions, and that the formulas have values."""
        self._needs += needs
        for formula in formulas:
            self._require_divisors(sums, formula)

    def _require_divisors(self, sums: NestedSums, formula: Node) -> None:
        """What cancels must not be 0."""
        outside = rewrite(formula, lambda part: ONE if isinstance(part, Alias) and is_hat(part.shown) else part)
        own = [each for each in divisors_in(outside) if not mentions(each, self._averaged)]  # an estimator has its own
        self._needs += divisor_conditions(own, sums, self.problem.order)


@lru_cache(maxsize=1024)
def element_mean(function: Node, variable: Node, family: Call, moment: str = "E") -> tuple[Node, tuple[Node, ...]]:
    """That moment of the function, from an ordinary problem with a letter for each argument of the family."""
    letters: dict[Node, Node] = {variable: Name("X")}
    slots = build_law(family, (variable,)).parameters
    arguments = [
        Keyword(slot, each if literal(each) is not None else letters.setdefault(each, Name(f"c{len(letters)}")))
        for slot, each in slots.items()
    ]
    constants = (Name(name) for name in names(substitute(function, {variable: Name("pi")})))
    own = {variable: Name("X")} | {each: letters.setdefault(each, Name(f"c{len(letters)}")) for each in constants}
    text = f"X ~ {plain(Call(family.name, tuple(arguments)))}\nfind {moment}({plain(substitute(function, own))})"
    (result,) = solve(read_problem(text), in_scalars=True).results
    meanings = {letter: each for each, letter in letters.items()}
    if result.status != Status.DETERMINED or result.formula is None or has_operator(result.formula):
        # Terms of any other kind may have no mean, and yet add up to something that has one.
        is_power = function == variable or (isinstance(function, Pow) and function.base == variable)
        if result.status == Status.UNDEFINED and is_power and (literal(getattr(function, "exponent", ONE)) or 0) > 0:
            raise undefined("{} does not exist under {}.", Operator(moment, (function,)), family)
        raise unsolved("symbayes found no value for {} under {}.", Operator(moment, (function,)), family)
    value, *conditions = (substitute(without_aliases(each), meanings) for each in (result.formula, *result.conditions))
    return value, tuple(conditions)


def _is_property(part: Node) -> bool:
    return isinstance(part, Call) and part.name in _PROPERTIES
