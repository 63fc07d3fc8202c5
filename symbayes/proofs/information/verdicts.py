"""The verdict on a claim about information: a counterexample in a small table or in densities, or a certificate."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import chain, islice
from typing import TypeAlias

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import to_sympy
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.premises import Kind, Premise
from symbayes.model.problem import Find, Problem, Prove
from symbayes.proofs.context import ProofContext
from symbayes.proofs.counterexamples import Refuter, Violation, false_link, written_out
from symbayes.proofs.information.certificates import Certifier
from symbayes.proofs.information.induction import by_induction
from symbayes.proofs.logic import implications
from symbayes.proofs.model_finder import constant_values, density_models, finite_models, given_densities
from symbayes.proofs.model_finder.densities import has_finite_stand_in
from symbayes.proofs.model_finder.density_models import Marginal
from symbayes.proofs.parametric import parameter_conditions
from symbayes.proofs.prover import NO_MODEL, UNDECIDED, refusal, unsolved, verdict
from symbayes.syntax.chances import clauses
from symbayes.syntax.evaluation import Environment, Undefined, as_node, holds
from symbayes.syntax.information import measures_in
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Call, Keyword, Logic, Name, Node, Operator, Rel, call, equal, multiply
from symbayes.syntax.walk import has_operator, mentions, names, substitute

Ask: TypeAlias = Callable[[Problem, Node, dict[str, Node]], Solution]  # `find`, with values put in for some names
_Densities: TypeAlias = tuple[list[Law], Environment, list[tuple[Node, Node]]]

_FINITE = say("The entropies are taken to be finite.")
_FIRST_TRIALS, _ATTEMPTS, _MOST_TRIALS, _MOST_DENSITIES = 6, 300, 100, 16


def _apart(problem: Problem, claim: Node) -> tuple[ProofContext, list[Node]]:
    """The facts about information, and a context with all the other statements."""
    stated = [fact for fact in map(problem.defined, problem.facts) if measures_in(fact)]
    others = tuple(fact for fact in problem.facts if not measures_in(problem.defined(fact)))
    context = ProofContext(replace(problem, facts=others), claim)
    context.order = tuple(dict.fromkeys((*context.order, *names(*stated))))
    return context, stated


def from_stated_information(problem: Problem, goal: Find) -> Solution:
    """A measure that stated ones fix by the chain rule, where nothing but independence is stated beside them."""
    context, stated = _apart(problem, equal(goal.asked, ZERO))
    certifier, heading = Certifier(context, stated), say("Find {}", goal.asked)
    heeded: frozenset[Kind | Premise] = frozenset(
        {Kind.MOMENT, Kind.STRUCTURE, Kind.NETWORK, Kind.CONSTRAINT, Kind.DATA}
    )
    value = None if context.chance_facts else certifier.value(problem.defined(goal.asked))
    if value is not None and not certifier.is_feasible():
        reason = say("The stated values break Shannon's inequalities.")
        return Solution(
            heading,
            (Result(goal.name, Status.INCONSISTENT, goal.asked, reason=reason),),
            (Step(reason),),
            heeded=heeded,
        )
    if value is None or not (steps := certifier.proof(equal(problem.defined(goal.asked), value))):
        reason = say("It does not follow from the stated measures of information by the chain rule.")
        return Solution(
            heading, (Result(goal.name, Status.UNSOLVED, goal.asked, reason=reason),), (Step(reason),), heeded=heeded
        )
    return Solution(heading, (Result(goal.name, Status.DETERMINED, goal.asked, value),), tuple(steps), heeded=heeded)


def by_information(problem: Problem, goal: Prove, ask: Ask) -> Solution:
    context, stated = _apart(problem, goal.claim)
    if reason := refusal(context):
        return unsolved(goal, reason)
    search = _Search(context, stated, ask)
    conditions = parameter_conditions(context) if context.named and not stated else None
    trials = search.trials()
    found = next(filter(None, islice(trials, 1 if context.continuous else _FIRST_TRIALS)), None)
    proof = None if found else _proof(context.claim, Certifier(context, stated))
    while not (found or (proof and (search.has_model or conditions is not None))):
        if not (tried := list(islice(trials, 1))):
            return unsolved(goal, NO_MODEL if proof else UNDECIDED)
        (found,) = tried
    if not found:
        assert proof is not None
        return verdict(goal, Status.PROVED, under(tuple(conditions or ()), proof), _FINITE)
    example, steps = written_out(found, context)
    solution = verdict(goal, Status.REFUTED, steps, counterexample=example)
    observed = [Kind.DATA] * bool(context.random & problem.data.keys())
    return replace(solution, heeded=solution.heeded - {Kind.FILE, Kind.LIKELIHOOD, *observed})


def _proof(claim: Node, certifier: Certifier) -> list[Step] | None:
    """A premise about measures alone joins the stated facts."""
    match claim:
        case Logic("implies" | "iff", (Rel(), Rel())) if not certifier.context.is_random(claim):
            steps: list[Step] = []
            for premise, conclusion in implications(claim):
                found = Certifier(certifier.context, [*certifier.stated, *clauses([premise])]).proof(conclusion)
                if not found or mentions(premise, certifier.context.indices):
                    return None
                steps += [Step(say("Suppose that {}.", premise)), *under((premise,), found)]
            return steps
    return certifier.proof(claim) or by_induction(claim, certifier)


class _Search:
    """`has_model` once a distribution has satisfied every statement and given the claim a value."""

    def __init__(self, context: ProofContext, stated: Sequence[Node], ask: Ask) -> None:
        self.context, self.stated, self.ask, self.has_model = context, stated, ask, False

    def trials(self) -> Iterator[Violation | None]:
        return self._densities() if self.context.continuous else self._tables()

    def _tables(self) -> Iterator[Violation | None]:
        refuter = Refuter(self.context.claim, self.context)
        for model in islice(finite_models(self.context, _ATTEMPTS), _MOST_TRIALS * has_finite_stand_in(self.context)):
            with suppress(Undefined):
                if (env := model.environment()) and all(holds(fact, env) for fact in self.stated):
                    found = refuter.violation(env)
                    self.has_model |= refuter.defined
                    yield found

    def _densities(self) -> Iterator[Violation | None]:
        """The variables are given laws, under which `find` works out each side."""
        context = self.context
        if self.stated or context.named:
            return
        variables = given_densities(context)
        models = (each for each in density_models(context, context.domain) if not each[0].components[1:])
        if context.continuous != context.random or context.samples:
            self.has_model = not context.chance_facts or (context.random <= {*variables} and any(models))
            self.has_model &= all("independent" in each.kind for each in context.structures) and any(
                constant_values(context)
            )
            yield None
            return
        independent = (
            ([_law(name, marginal) for name, marginal in model.components[0].items()], env, model.described(variables))
            for model, env in models
        )
        for laws, env, described in chain(islice(independent, 1), self._chain(variables), islice(independent, 40)):
            self.has_model = True
            yield self._violation(laws, env, described)

    def _chain(self, variables: Sequence[str]) -> Iterator[_Densities]:
        """Dependent ones, where nothing is assumed: each is normal about the one before, and narrow."""
        context = self.context
        if variables[1:] and not (context.chance_facts or context.structures or context.graph):
            centres = (ZERO, *map(Name, variables))
            laws = [
                build_law(call("Normal", centre, Keyword("var", ONE / 25)), (Name(name),))
                for name, centre in zip(variables, centres, strict=False)
            ]
            letters: dict[Node, Node] = {}
            for name in variables:
                letters[Name(name)] = Name(context.fresh([name.lower(), *"uvw"], *letters.values()))
            joint = substitute(multiply(law.density for law in laws if law.density), letters)
            joint = from_sympy(to_sympy(joint).powsimp())
            subject: Node = Operator("pdf", tuple(equal(*pair) for pair in letters.items()))
            for env in islice(constant_values(context, context.domain), 1):
                yield laws, env, [(subject, joint)]

    def _violation(self, laws: list[Law], env: Environment, described: list[tuple[Node, Node]]) -> Violation | None:
        context = self.context
        contents = copy(context.problem.contents)
        contents.laws, contents.facts, contents.structures, contents.edges = laws, [], [], {}
        contents.declared, contents.network, contents.drawn = {"continuous": set(), "discrete": set()}, False, {}
        problem = replace(context.problem, contents=contents)
        known: dict[Node, Node] = {Name(name): as_node(env.values[name]) for name in context.constants}

        def worked(side: Node) -> Node:
            if not has_operator(side):
                return side
            (result,) = self.ask(problem, side, {}).results
            if result.status != Status.DETERMINED or result.formula is None or result.conditions:
                raise Undefined("it has no closed form")
            return result.formula

        for link in (each for each in clauses([context.claim]) if isinstance(each, Rel)):
            with suppress(Undefined):
                if found := false_link(substitute(link, known).map(worked), env):
                    return Violation(link, *found[1:], env, {}, tuple(described))
        return None


def _law(name: str, marginal: Marginal) -> Law:
    variable = Name(name)
    return build_law(Call("density", (marginal.density(variable), *marginal.support(variable))), (variable,))
