"""Settles a claim by finding each side in closed form, so that `prove` accepts whatever `find` can work out."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice, starmap
from typing import TypeAlias

from symbayes.algebra.equality import provably_equal
from symbayes.algebra.signs import facts_in, follows
from symbayes.derivation.builder import NoAnswer
from symbayes.derivation.result import Solution, Status
from symbayes.derivation.step import Cue, Step, under
from symbayes.model.problem import Problem, Prove
from symbayes.model.questions import has_limit, is_about_model
from symbayes.proofs.context import ProofContext
from symbayes.proofs.counterexamples import Refuter, Violation, false_link, written_out
from symbayes.proofs.model_finder import constant_values, index_values
from symbayes.proofs.prover import UNDECIDED, unsolved, verdict
from symbayes.syntax.chances import clauses, negated
from symbayes.syntax.evaluation import Environment, Undefined, as_node, close, value
from symbayes.syntax.prose import say
from symbayes.syntax.relations import COMPARISONS, closed
from symbayes.syntax.tree import Call, Choice, Name, Node, Rel, call, equal, node, relation
from symbayes.syntax.walk import has_operator, is_hat, mentions, names, substitute, walk, without_aliases

Ask: TypeAlias = Callable[[Node, dict[str, Node]], Solution]  # `find` a formula, with values put in for some names

_TRIALS, _SPECIAL_TRIALS = 12, 2
_TIE = 1e-12
_JUMPS = ("indicator", "floor", "ceil", "sign", "mod")


def by_values(problem: Problem, goal: Prove, ask: Ask) -> Solution:
    """It heeds every statement, because `find` has answered for each side only if it did."""
    parts, comparison = clauses([goal.claim]), _Comparison(problem, goal.claim, ask)
    links = [link for link in parts if isinstance(link, Rel) and link.ops[0] in COMPARISONS]
    has_numbers = comparison.fixing or problem.laws or problem.tables or problem.data or problem.model
    if len(links) < len(parts) or not (has_numbers or has_limit(goal.claim)):
        return unsolved(goal, UNDECIDED)
    try:
        worked = {link: link.map(comparison.closed_form) for link in links}
    except NoAnswer as failure:
        return verdict(goal, failure.status, [Step(failure.reason)], failure.reason)
    violations = chain(
        starmap(comparison.violation, worked.items()),
        map(comparison.special_violation, links),
        starmap(comparison.sample_violation, worked.items()),
    )
    if found := next(filter(None, violations), None):
        example, steps = written_out(found, comparison.context)
        return verdict(goal, Status.REFUTED, [*comparison.steps, *steps], counterexample=example)
    if not all(map(comparison.is_shown, worked.values())):
        return unsolved(goal, UNDECIDED, list(comparison.steps))
    given = tuple(equal(Name(name), as_node(each, 40)) for name, each in problem.data.items())
    needs = tuple(comparison.needs)
    end = Step(
        say("So the claim holds{}.", " on the data" * bool(given)),
        goal.claim,
        (*given, *needs),
        cue=None if given else Cue.ANNOUNCES,
    )
    return verdict(goal, Status.PROVED, [*comparison.steps, end], conditions=needs)


class _Comparison:
    def __init__(self, problem: Problem, claim: Node, ask: Ask, values: dict[str, Node] | None = None) -> None:
        self.problem, self.context, self.ask = problem, ProofContext(problem, claim), ask
        self.values = values or {}  # put in for some of the constants
        self.fixing = list(filter(has_operator, problem.facts))  # these may fix a constant, or limit it
        self.valued = {*self.context.constants, *self.context.indices, *problem.data}  # in each environment
        self.steps: dict[Step, None] = {}
        self.conditions: list[Node] = []
        self.needs: dict[Node, None] = {}  # those of the conditions that a proof rests on

    def closed_form(self, side: Node) -> Node:
        meaning = self.problem.defined(side)
        may_be_fixed = names(meaning) and {*names(meaning)} <= {*names(*self.fixing)} - self.context.random
        if not (has_operator(meaning) or is_about_model(meaning) or may_be_fixed):
            return meaning
        found = self.ask(side, self.values)
        (answer,) = found.results
        if answer.status != Status.DETERMINED or answer.formula is None:
            reason = say("{} was not found. {}", side, answer.reason) if answer.reason else UNDECIDED
            raise NoAnswer(answer.status if answer.status == Status.INCONSISTENT else Status.UNSOLVED, reason)
        self.steps |= dict.fromkeys(found.steps)
        self.conditions += answer.conditions
        return without_aliases(answer.formula)

    @cached_property
    def known(self) -> list[Node]:
        """What the constants and the data satisfy, beyond the theory's facts about constants."""
        context, model = self.context, self.problem.model
        stated = [closed(each) for law in context.laws for each in law.support]
        stated += (*context.chance_facts, *(model.facts() if model else ()), *context.elements_exist(context.claim))
        return [each for each in stated if not has_operator(each) and self.valued >= {*names(each)}]

    def environments(self, claim: Node) -> Iterator[Environment]:
        """None where a random variable is left, whose possible values they could not vouch for."""
        if self.valued >= {*names(claim, *self.conditions)}:
            yield from islice(constant_values(self.context, [*self.known, *self.conditions]), _TRIALS)

    def violation(self, link: Rel, claim: Rel) -> Violation | None:
        found = filter(None, map(Refuter(claim, self.context).violation, self.environments(claim)))
        return next((each._replace(link=link) for each in found if self._allows(each.env, link)), None)

    def special_violation(self, link: Rel) -> Violation | None:
        """At constants that break a closed form's condition, where the sides are found afresh."""
        constants = self.context.constants
        for condition in (each for each in self.conditions if {*names(each)} <= {*constants}):
            for env in islice(constant_values(self.context, [*self.known, negated(condition)]), _SPECIAL_TRIALS):
                values = {name: as_node(env.values[name]) for name in names(link, condition) if name in constants}
                known: dict[Node, Node] = {Name(name): each for name, each in values.items()}
                special = _Comparison(self.problem, link, self.ask, values)
                with suppress(NoAnswer):
                    claim = substitute(link, known).map(special.closed_form)
                    is_plain = not special.conditions and self.valued >= {*names(claim)}
                    if is_plain and (found := Refuter(claim, self.context).violation(env)):
                        self.steps = dict.fromkeys(under(tuple(starmap(equal, known.items())), special.steps))
                        return found._replace(link=link)
        return None

    def sample_violation(self, link: Rel, claim: Rel) -> Violation | None:
        """Of a claim about estimates, at a sample with a positive mass, or with a positive density all around it."""
        context, laws = self.context, self.context.laws
        is_free = not (self.fixing or self.problem.structures or self.problem.data or context.chance_facts)
        are_plain = all(
            law.is_named and law.span and not law.clauses and not mentions(law.written, context.random) for law in laws
        )
        is_continuous = not any(
            isinstance(part, Choice) or (isinstance(part, Call) and part.name in _JUMPS) for part in walk(claim)
        )
        if not (is_free and are_plain and is_continuous and any(map(is_hat, walk(self.problem.defined(link))))):
            return None
        possible = [each for law in laws for each in (*law.support, *law.ranges)]
        possible += [call("integer", law.variable) for law in laws if law.discrete]
        possible += [relation(law.density, ">", 0) for law in laws if law.density]
        facts = [*self.known, *possible, *self.conditions]
        samples = islice(constant_values(context, facts, with_samples=True), _TRIALS)
        found = filter(None, map(Refuter(claim, context).violation, samples))
        ties_count = all(law.discrete for law in laws)  # under a density, a tie may have no probability
        clear = (each for each in found if ties_count or not close(each.left, each.right, _TIE))
        return next((each._replace(link=link) for each in clear), None)

    def _allows(self, env: Environment, link: Rel) -> bool:
        """Whether `find` still has an answer with these values put in, as it has not if they break a statement."""
        values = {name: as_node(env.values[name]) for name in self.context.constants if name not in self.problem.data}
        is_limited = self.fixing or self.problem.structures or {*self.context.chance_facts} - {*self.known}
        if not (values and is_limited):
            return True
        known: dict[Node, Node] = {Name(name): each for name, each in values.items()}
        sides = (substitute(side, known) for side in link.terms if has_operator(self.problem.defined(side)))
        return {self.ask(side, values).results[0].status for side in sides} == {Status.DETERMINED}

    def is_shown(self, claim: Rel) -> bool:
        """By algebra, wherever the statements allow; or else by its values, where the data leave nothing open."""
        context = self.context
        facts = context.signs.plus(context.consequences(self.known))
        plain, *conditions = (each.map(self._on_data) for each in (claim, *self.conditions))
        left, right = map(context.expr, plain.children())
        if is_about_model(self.problem.defined(context.claim)) and not self.problem.data:
            # An estimate or a posterior is only defined under its conditions, so a claim about one inherits them.
            self.needs |= dict.fromkeys(each for each in conditions if not follows(each, facts))
            facts, conditions = facts.plus(fact for each in self.needs for fact in facts_in(each)), []
        is_true = (claim.ops == ("=",) and provably_equal(left, right, facts)) or follows(plain, facts)
        if not {*self.problem.data, *context.indices} >= {*names(claim, *self.conditions)}:
            is_consistent = bool(self.steps) and any(constant_values(context, [*self.known, *self.needs]))
            return is_consistent and is_true and all(follows(each, facts) for each in conditions)
        with suppress(Undefined):
            for env in islice(self.environments(claim), 1):
                places = index_values(context, claim, env)
                return is_true or all(false_link(negated(claim), env.given(at)) for at in places)
        return False

    def _on_data(self, part: Node) -> Node:
        """With each part that the data make a fraction replaced by it."""
        with suppress(Undefined):
            found = mentions(part, self.problem.data) and value(part, Environment(self.problem.data))
            if isinstance(found, Fraction):
                return node(found)
        return part.map(self._on_data)
