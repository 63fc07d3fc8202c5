"""The environments in which the claims about one goal are tried: numbers and distributions that its problem allows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any, TypeVar

from symbayes.errors import LimitError
from symbayes.model.data import square_of_root
from symbayes.model.families.densities import on_support, total_of
from symbayes.model.families.law import Law
from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Estimate, Goal, Problem, Prove, asked_in
from symbayes.model.symbols import Role
from symbayes.model.trials import Replay, element_indices, is_about_numbers, numeric_facts, random_names, trials
from symbayes.syntax import tree
from symbayes.syntax.chances import chance, conjuncts
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, as_node, holds, value
from symbayes.syntax.evaluation.search import SIZES, satisfying
from symbayes.syntax.relations import closed, listed_values
from symbayes.syntax.tree import (
    ONE,
    PI,
    Call,
    Choice,
    Group,
    Indexed,
    Name,
    Node,
    Operator,
    Rel,
    call,
    equal,
    node,
    relation,
)
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import has_operator, literal, mentions, names, rewrite, walk
from symbayes.verify.finder import Attempt, listed_law
from symbayes.verify.meanings import one_more
from symbayes.verify.measure import ReferenceMeasure
from symbayes.verify.network import NEVER
from symbayes.verify.smooth import described_laws, smooth_laws
from symbayes.verify.statements import MOMENTS, instances, moments_of, satisfies

T = TypeVar("T")

_MOST = 40
_PATIENCE = 6  # attempts in a row that find no distribution
_MOMENT_ERROR = 1e-3  # in the mean and the variance that stand for a law
_FEW = (3, 2, 4, 5)  # the cost of an expectation grows quickly with the size of a sample


class Semantics:
    """Data and constants from `trials`, under a measure that satisfies every statement of the goal's own view."""

    def __init__(self, problem: Problem, goal: Goal) -> None:
        self.problem, self.goal, model, symbols = problem, goal, problem.model, problem.symbols
        self.with_prior = not (isinstance(goal, Estimate) and goal.method != "MAP")
        self.random, self.unknowns = random_names(problem), model.unknowns if model else ()
        self.facts = numeric_facts(problem, self.with_prior)
        self.data = tuple(equal(Name(name), _written(each)) for name, each in problem.data.items())
        (asked,) = asked_in(goal) or (ONE,)
        self.asked, stated = problem.defined(asked), list(map(problem.defined, problem.stated))
        words = [part.text for root in (asked, *stated) for part in walk(root) if isinstance(part, tree.Text)]
        words += [*symbols.having(Role.VALUE), *(state for each in problem.tables.values() for state in each.states)]
        self.labels = {word: word for word in words if word not in symbols.random}

        laws = [law for law in symbols.laws if self.with_prior or not (model and law in model.priors)]
        smooth = smooth_laws(problem, self.asked) if isinstance(goal, Prove) else []
        laws = [*(law for law in laws if all(law.names != each.names for each in smooth)), *smooth]
        self.tied = [law for law in laws if symbols.are_tied(law.names[0], law.names[0])]
        self.lawless = {name for name in symbols.random if not symbols[name].law or symbols[name].law in self.tied}
        self.lawless -= {law.names[0] for law in smooth}
        single = (law for law in model.observations if not law.variables[1:]) if model else ()
        self.ahead = [replace(one_more(law.uncensored()), ranges=()) for law in single]
        priors = {name for law in symbols.priors if law in laws for name in law.names}
        plain = (fact for fact in (model.facts(with_prior=False) if model else stated) if not has_operator(fact))
        cuts = [fact for fact in plain if set() < {*symbols.random_in(fact)} <= priors]
        # A model's data have values, and the masses of a discrete prior are in its law.
        random = self.lawless if model else self.random
        spoken_of = (*random, *(model.observed if model else ()), *(name for law in problem.laws for name in law.names))
        self.chances = [f for f in stated if mentions(f, spoken_of if has_operator(f) else random) and f not in cuts]
        self.measure = ReferenceMeasure(
            replace(problem, model=replace(model, frequentist=self.with_prior)) if model and asked == ONE else problem,
            [_with_density(law, cuts) for law in (*laws, *self.ahead) if law not in self.tied],
            cuts,
            [law.names[0] for law in self.tied if law.density and not _is_finite(law)],
        )
        self.measure.fit_error = _MOMENT_ERROR / 5 * bool(self.measure.stand_ins)
        stating = (part for law in self.measure.laws for part in (law.subject, law.written, law.span or ONE))
        self.in_laws = {*names(*stating, *self.chances, *cuts, *problem.scope.samples.values()), *symbols.random, PI.id}
        self._streams: dict[object, Replay[Any]] = {}

    @property
    def objective(self) -> Node:
        """What an estimate maximises. A support includes its end points."""
        model = self.problem.model
        assert model is not None
        if model.sense:
            return model.log_likelihood
        return call("log", rewrite(model.likelihood * model.prior if self.with_prior else model.likelihood, closed))

    def has_densities(self, env: Environment) -> bool:
        """A typed law is one only where its total is 1, which bounds its parameters."""
        typed = (law for law in self.measure.laws if not law.is_named and law not in self.problem.symbols.priors)
        try:
            return all(holds(equal(total, 1), env) for total in map(total_of, typed) if total)
        except Unevaluable:
            return False

    def is_free(self, letter: Node, formulas: Iterable[Node]) -> bool:
        """Whether it is a constant that stands once in the formulas, and of which the laws and data say nothing."""
        is_open = isinstance(letter, Name) and letter.id not in (*self.in_laws, *self.problem.data)
        return is_open and sum(part == letter for each in formulas for part in walk(each)) == 1

    def replayed(self, key: object, stream: Callable[[], Iterator[T]]) -> Iterator[T]:
        return iter(self._streams.setdefault(key, Replay(lambda: islice(stream(), _MOST))))

    def environments(self, conditions: Sequence[Node], claim: Node) -> Iterator[Environment]:
        """With a value for each name in `claim`. The caller checks the `conditions`, which guide the search."""
        if described := self.described(conditions):
            return iter([described])
        is_law = isinstance(claim, Rel) and claim.ops == ("~",)
        is_random = is_law or any(map(has_operator, (claim, *conditions))) or bool(self.random and names(claim))
        extra = self.strangers(claim)
        if not is_random:
            return self.replayed((*conditions, extra), lambda: self._numbers(conditions, extra, SIZES))
        stream = self.replayed((*conditions, extra, True), lambda: self._with_measures(conditions, extra))
        return (env.given({}, copy(env.measure)) for env in stream)

    def strangers(self, claim: Node) -> tuple[str, ...]:
        """The names that need values, and that `trials` would give none."""
        model = self.problem.model
        usual = (*model.knowns, *model.unknown_names, *model.observed, *DATA) if model else self.problem.order
        sizes = () if model else names(*self.problem.scope.samples.values())
        return tuple(sorted({*names(claim, self.asked)} - {*usual, *element_indices(claim, self.asked)} | {*sizes}))

    def _numbers(self, conditions: Sequence[Node], extra: Sequence[str], sizes: Sequence[int]) -> Iterator[Environment]:
        """A new observation lies in its support, and no range in the goal runs backwards."""
        needs = list(conditions)
        for law in (each for each in self.ahead if each.names[0] in extra):
            needs += [*law.support, *law.wholeness]
        spans = (each.span for each in walk(self.asked) if isinstance(each, tree.Reduction) and each.op != "integral")
        for span in (each for each in spans if isinstance(each, tree.IndexRange) and isinstance(self.goal, Prove)):
            needs += [relation(span.high, ">=", span.low - 1)] * ({*names(span)} <= {*names(self.asked)})
        for over in (each for each in walk(self.asked) if isinstance(each, tree.Reduction) and has_operator(each.body)):
            if over.op == "integral" and isinstance(ends := over.span, tree.IndexRange):
                needs += [relation(ends.high, ">=", ends.low)] * ({*names(ends)} <= {*names(self.asked)})
        return trials(self.problem, needs, fixed=self.labels, also=extra, with_prior=self.with_prior, sizes=sizes)

    def _with_measures(self, conditions: Sequence[Node], extra: Sequence[str]) -> Iterator[Environment]:
        numbers = self._numbers(conditions, extra, (2, 3) if self.lawless else _FEW)
        wanted = [self.problem.defined(each) for each in conjuncts(*conditions) if has_operator(each) and self.random]
        failures, last, env = 0, None, None
        for number in range(_MOST):
            if (env := next(numbers, env)) is None or failures == _PATIENCE // (1 + bool(wanted)):
                return
            with suppress(Undefined, LimitError):  # these constants may leave a variable no value
                found = self._with_measure(env, conditions, wanted, number)
                failures = 0 if found else failures + 1
                if found and found.values == last:
                    return
                if found:
                    last = found.values
                    yield found

    def _with_measure(
        self, env: Environment, conditions: Sequence[Node], wanted: Sequence[Node], number: int
    ) -> Environment | None:
        cuts = [each for cut in self.measure.cuts for each in instances(cut, self.problem, env)]
        measure = replace(self.measure, cuts=cuts, known={})
        if not (self.lawless or self.chances or wanted):
            return env.given({}, measure)
        attempt = Attempt(measure, [*self.chances, *wanted, *self._marginals(env)], self.asked, env, number)
        statements = attempt.statements()
        if all(satisfies(each, attempt.env) for each in statements):
            return attempt.env
        from symbayes.verify.fitting import Fit  # late, so that tables alone never load NumPy

        facts = [*self.facts, *(each for each in conditions if is_about_numbers(each, self.random))]
        whole = names(*(each for each in facts if isinstance(each, Call)), *self.problem.scope.samples.values())
        read = measure.net(env).constants_in(*statements, *(law.written for law in measure.laws))
        constants = [name for name in read if type(env.values.get(name)) is Fraction and name not in whole]
        for freed in ([], constants) if constants else ([],):
            for found in Fit(attempt, statements, freed).environments():
                if all(holds(fact, found) for fact in facts) and all(satisfies(each, found) for each in statements):
                    return found
        return None

    def _marginals(self, env: Environment) -> Iterator[Node]:
        """What is kept of the law of a tied variable: its masses if they are few, or else its mean and variance."""
        for law in self.tied:
            if self.problem.symbols.parents(law.names[0]) or law.variables[1:]:
                raise Unevaluable("a tie between variables that have parents")
            alone = env.given({}, measure := ReferenceMeasure(self.problem, [law]))
            for variable in instances(law.variable, self.problem, env):
                if _is_finite(law):
                    values = tuple(map(as_node, measure.listed(variable, alone)))
                    yield relation(variable, "in", Group("{}", values))
                    masses = (chance([equal(variable, each)]) for each in values)
                    yield from (equal(mass, as_node(value(mass, alone), 15)) for mass in masses)
                elif law.density:
                    found = {slot: float(value(Operator(name, (variable,)), alone)) for slot, name in MOMENTS.items()}
                    if measure.tolerance > _MOMENT_ERROR:
                        raise Unevaluable("a tie between variables with heavy tails")
                    yield from moments_of(variable, {slot: node(round(Fraction(x), 9)) for slot, x in found.items()})
                else:
                    yield from moments_of(variable, law.parameters)

    def moved(
        self, env: Environment, variables: Sequence[Node], facts: Iterable[Node], patience: int = 12
    ) -> Iterator[Environment]:
        """Others that differ from `env` in `variables` alone, and satisfy `facts` as well as the problem's."""
        free = [name for name in names(*variables) if name not in element_indices(*variables)]
        due = [each for each in (*self.facts, *facts) if mentions(each, free) and is_about_numbers(each, self.random)]
        return satisfying(due, free, self.problem.scope.samples, env.without(free), seed=1, patience=patience)

    def stated(self, equations: Sequence[Node]) -> Environment:
        """Just the constants that some equations give."""
        base = Environment({**self.labels, **self.problem.definitions}, calls=CALLS)
        pins = [each for each in equations if is_about_numbers(each, self.random)]
        return next(satisfying(pins, (), self.problem.scope.samples, base.without(names(*pins))), base)

    def described(self, equations: Sequence[Node]) -> Environment | None:
        """From `a = 2` and `P(X = 0, not A) = 1/2`, where those probabilities add up to 1. No statement is checked."""
        if densities := list(described_laws(equations, self.problem)):
            env = self.stated(equations)
            letters = {*names(*equations)} - {*env.values, *self.random, *element_indices(*equations)}
            return env.given(dict.fromkeys(letters, Fraction(7, 10)), ReferenceMeasure(self.problem, densities))
        outcomes, weights = [], []
        for equation in equations:
            match equation:
                case Rel((Operator("P", events, ()), weight), ("=",)) if literal(weight):
                    outcomes.append(dict(map(_assignment, events)))
                    weights.append(weight)
        if sum(filter(None, map(literal, weights))) != 1 or any(list(each) != list(outcomes[0]) for each in outcomes):
            return None
        which = Name("the outcome")

        def chosen(options: Sequence[Node], k: int = 0) -> Node:
            return Choice(options[k], equal(which, k), chosen(options, k + 1)) if options[k + 1 :] else options[k]

        laws = [listed_law(which, chosen(weights), list(map(node, range(len(weights)))))]
        laws += [listed_law(cell, ONE, [chosen([each[cell] for each in outcomes])]) for cell in outcomes[0]]
        is_table = all(isinstance(cell, Name | Indexed) for cell in outcomes[0])
        return self.stated(equations).given({}, ReferenceMeasure(self.problem, laws)) if is_table else None


def _is_finite(law: Law) -> bool:
    return law.discrete and len(law.support) > 1


def _assignment(event: Node) -> tuple[Node, Node]:
    match event:
        case Rel((cell, point), ("=",)):
            return cell, point
        case tree.Logic("not", (cell,)):
            return cell, NEVER
    return event, tree.OMEGA


def _with_density(law: Law, cuts: Sequence[Node]) -> Law:
    """A prior that is cut down to some values gives them masses in proportion to its density.

    `any` gets three values: skewed, and with heavier tails than a normal law, so that little holds by accident.
    """
    values = listed_values(cuts, law.variable)
    if values and not law.discrete:
        return listed_law(law.variable, on_support(law), values)
    if law.density is not None:
        return law
    mean, deviation = law.parameters.get("mean", node(2)), call("sqrt", law.parameters.get("var", node(9)))
    low, high = (relation(law.variable, op, mean) for op in "<>")
    mass = Choice(ONE / 4, low, Choice(ONE / 12, high, node(2) / 3))
    three = listed_law(law.variable, mass, [mean - deviation, mean, mean + 3 * deviation])
    return replace(three, ranges=law.ranges, span=law.span)


def _written(datum: Any) -> Node:
    return tree.call("sqrt", tree.node(square)) if (square := square_of_root(datum)) else as_node(datum, 40)
