"""What a distribution must satisfy to be one that a problem allows, as formulas that can be evaluated."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import combinations, product

from symbayes.model.families.densities import on_support
from symbayes.model.problem import Problem, Structure
from symbayes.model.symbols import Role, parents_first
from symbayes.model.trials import element_indices, indices_of, is_about_indices
from symbayes.syntax.chances import both, chance, negated
from symbayes.syntax.evaluation import Environment, Unevaluable, holds, value
from symbayes.syntax.tree import Group, Indexed, IndexRange, Logic, Name, Node, Num, Operator, Rel, call, equal, node
from symbayes.syntax.walk import has_operator, mentions, names, substitute, walk
from symbayes.verify.findings import unless_undefined
from symbayes.verify.network import elements, indices
from symbayes.verify.obligation import cases

MOMENTS = {"mean": "E", "var": "Var"}


def satisfies(statement: Node, env: Environment) -> bool:
    """At every outcome, where it has a variable outside its operators. There it need not always be defined."""
    fresh, is_true = env.given({}, copy(env.measure)), False
    with unless_undefined():
        is_true = all(truth for _, truth in cases(lambda there: value(statement, there), fresh))
    match statement:
        case Rel((Operator("P") as never, Num(0)), ("=",)) if is_true and fresh.measure.tolerance:
            return not value(never, fresh)  # a far tail is not nothing
    if is_true and fresh.measure.tolerance > 1e-3:
        raise Unevaluable("a statement that could not be checked accurately")
    return is_true


def free_indices(formula: Node, problem: Problem) -> dict[str, IndexRange]:
    """What each runs over."""
    samples, fixed = problem.scope.samples, {*names(*problem.scope.samples.values()), *problem.symbols.random}
    indexed = (part for part in walk(formula) if isinstance(part, Indexed) and part.base in samples)
    found = {index: samples[each.base] for each in indexed for index in element_indices(each) - fixed}
    return {name: found[name] for name in names(formula) if name in found}


def narrowing_of(formula: Node, problem: Problem) -> list[Node]:
    """The facts such as `i != j`, which limit a formula that has all their indices."""
    own = free_indices(formula, problem) if problem.scope.samples else {}
    facts = (fact for fact in problem.facts if own and is_about_indices(fact, own))
    return [fact for fact in facts if not mentions(fact, indices_of(problem) - {*own})]


def instances(formula: Node, problem: Problem, env: Environment, only: str | None = None) -> Iterator[Node]:
    """One for each value of its free indices, or of `only` one of them."""
    spans = {name: span for name, span in free_indices(formula, problem).items() if only in (None, name)}
    narrowing = [] if only else narrowing_of(formula, problem)
    for places in product(*(indices(span, env) for span in spans.values())):
        change: dict[Node, Node] = {Name(name): node(k) for name, k in zip(spans, places, strict=True)}
        if all(holds(substitute(fact, change), env) for fact in narrowing):
            yield substitute(formula, change) if change else formula


def structures_of(problem: Problem, env: Environment) -> Iterator[Structure]:
    """With every member written out, and pairwise independence pair by pair."""
    for typed in problem.structures:
        only = typed.span.index if typed.span else None
        members = [each for member in typed.members for each in instances(problem.defined(member), problem, env, only)]
        for whole in instances(Group("()", (*members, *map(problem.defined, typed.given))), problem, env):
            parts = tuple(whole.children())
            structure = Structure(typed.kind, parts[: len(members)], parts[len(members) :])
            pairs = (replace(structure, members=pair) for pair in combinations(structure.members, 2))
            yield from pairs if typed.kind == "pairwise independent" else [structure]


def statements_in(structure: Structure, problem: Problem) -> Iterator[Node]:
    """An event that is said to be independent is so together with its complement, and so is a named condition."""
    members, given = structure.members, structure.given
    if "independent" not in structure.kind:
        yield from (Logic("not", (both((*pair, *given)),)) for pair in combinations(members, 2))
        yield from [Logic("implies", (both(given), Logic("or", members)))] * (structure.kind == "partition")
        return

    def variable(part: Node) -> Node:
        is_named = isinstance(part, Name | Indexed) and names(part)[0] in problem.symbols.having(Role.EVENT)
        is_event = is_named or isinstance(part, Rel | Logic)
        return part.map(variable) if isinstance(part, Group) else call("indicator", part) if is_event else part

    sides, held = list(map(variable, members)), [g if isinstance(g, Rel | Logic) else variable(g) for g in given]
    for k in range(1, len(sides)):
        yield equal(chance(sides[: k + 1], held), chance(sides[:k], held) * chance([sides[k]], held))


def surely(fact: Node) -> Node:
    """A fact about outcomes as one about their probability."""
    return fact if has_operator(fact) else equal(chance([negated(fact)]), 0)


def moments_of(variable: Node, moments: Mapping[str, Node], given: Sequence[Node] = ()) -> list[Node]:
    return [equal(Operator(MOMENTS[slot], (variable,), tuple(given)), each) for slot, each in moments.items()]


def laws_as_claims(problem: Problem, env: Environment) -> Iterator[Node]:
    """What the laws and the network say of a distribution that was not built from them."""
    table, earlier = problem.symbols, list[Node]()
    for law in (each for whole in table.laws for each in elements(whole, env)):
        name = law.names[0]
        given = list(dict.fromkeys((*map(Name, table.parents(name)), *(() if table.are_tied(name, name) else earlier))))
        if law.density is None:
            yield from moments_of(law.variable, law.parameters, given)
        else:
            yield equal(chance(law.variables, given), on_support(law))
        earlier += law.variables
    order = parents_first({name: table.parents(name) for name in table if name in table.random and problem.network})
    for place, name in enumerate(order):
        if others := tuple(Name(each) for each in order[:place] if each not in table.parents(name)):
            parents = tuple(map(Name, table.parents(name)))
            yield from statements_in(Structure("independent", (Name(name), Group("()", others)), parents), problem)
