"""Proves a claim about a network by d-separation, or refutes it with an open path and tables."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any

from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.result import Counterexample, Result, Solution, Status
from symbayes.derivation.step import Step, Table
from symbayes.model.premises import Kind
from symbayes.model.problem import Problem, Prove
from symbayes.probability.credal.exact import exact, exact_with
from symbayes.probability.credal.sample_space import stated
from symbayes.probability.graphs.claims import MOST_INSTANCES, Comparison, Independence, Instance, Parents, claim_of
from symbayes.probability.graphs.completions import Completion, completions, even
from symbayes.probability.graphs.path_steps import RULE, opened
from symbayes.probability.graphs.tables import Tables
from symbayes.syntax.chances import operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Div, Name, Node, Operator, Rel, equal, node
from symbayes.syntax.walk import literal, names, substitute

_MOST_IN_FULL = 24  # entries of a counterexample's tables
_MOST_TRIED = 16  # instances, under tables that are only one choice among many


def by_separation(problem: Problem, goal: Prove) -> Solution:
    meaning = problem.defined(goal.claim)
    tables = Tables(problem, meaning)
    if not problem.data.keys().isdisjoint(names(meaning, *problem.facts)) or not all(map(_is_plain, problem.facts)):
        raise Unworkable("a symbol may not be free to take a value that suits")
    needed = {name: [p for p in own if not tables.is_idle(p, name)] for name, own in tables.parents.items()}
    idle = [
        say("{} → {}", Name(p), Name(name))
        for name, own in tables.parents.items()
        for p in own
        if p not in needed[name]
    ]
    pruning = [
        Step(
            say("Leave out {}: the stated tables do not change along {}.", listed(idle), "these" if idle[1:] else "it")
        )
    ]
    attempts: list[tuple[Parents, list[Step]]] = [(tables.parents, [RULE])]
    attempts += [(needed, [RULE, *pruning])] if idle else []
    for parents, opening in attempts:
        if steps := (claim := claim_of(tables, parents, meaning)).proof():
            _require_possible(claim)
            return _verdict(goal, Status.PROVED, [*opening, *steps])
    if not tables.is_numeric:
        raise Unworkable("the tables have symbols in them")
    return _by_numbers(goal, claim)


def _is_plain(fact: Node) -> bool:
    """Whether it gives a probability as a number or as one letter."""
    found = stated(fact)
    return found is not None and (isinstance(found[1], Name) or not names(found[1]))


def _by_numbers(goal: Prove, claim: Independence | Comparison) -> Solution:
    tables, paths = claim.tables, claim.open_paths()
    arrows = paths.arrows(paths.open) if paths and paths.open else []
    steps = [RULE, opened(paths, paths.open)] if paths and paths.open else []
    instances = list(islice(claim.instances(), MOST_INSTANCES + 1))
    for completion in completions(tables, claim.variables, arrows):
        is_fixed = all(map(tables.is_complete, completion.parents))
        checked = []
        for instance in instances[: None if is_fixed else _MOST_TRIED]:
            with suppress(Undefined):
                sides = _sides(instance.relation, completion)
                if not exact(sides, {}):
                    return _refuted(goal, steps, instance, sides, completion)
                checked.append((instance.relation, sides))
        if is_fixed and steps and checked and len(instances) <= MOST_INSTANCES and isinstance(claim, Independence):
            return _verdict(goal, Status.PROVED, [*steps, _by_tables(checked, claim.claim)])
    raise Unworkable("the graph does not settle the claim")


def _require_possible(claim: Independence | Comparison) -> None:
    """A claim says nothing where a stated 0 rules out one of its conditions, or makes it divide by 0."""
    tables = claim.tables
    if any(0 in row.values() for rows in tables.rows.values() for row in rows.values()):
        if not tables.is_numeric:
            raise Unworkable("a condition may have probability 0")
        completion = even(tables, claim.variables)
        for instance in islice(claim.instances(), MOST_INSTANCES):
            with suppress(Undefined):
                _sides(instance.relation, completion)
                return
        raise Unworkable("a condition has probability 0")


def _sides(relation: Rel, completion: Completion) -> Rel:
    chances = {each: completion.probability(each) for each in operators(relation)}
    sides = [exact_with(side, chances) for side in relation.terms]
    if not all(isinstance(each, Fraction) for each in sides):
        raise Unworkable("a side is not a fraction")
    return Rel(tuple(map(node, sides)), relation.ops)


def _by_tables(checked: Sequence[tuple[Rel, Rel]], claim: Node) -> Step:
    cases = [Step(say("This case holds."), equal(*each.terms, sides.terms[0])) for each, sides in checked[:4]]
    others = [Step(say("So do the other {}.", str(len(checked) - 4)))] if checked[4:] else []
    reason = say("So the graph alone does not give the claim, but the stated tables do: every case is a product.")
    return Step(reason, claim, steps=(*cases, *others))


def _refuted(goal: Prove, steps: list[Step], instance: Instance, sides: Rel, completion: Completion) -> Solution:
    relation, tables = instance.relation, completion.tables
    is_small = sum(tables.size(tables.parents[name]) for name in completion.parents) <= _MOST_IN_FULL
    entries = [(each, node(number)) for each, number in completion.entries(in_full=is_small)]
    conditions = tuple(equal(*pair) for pair in (*instance.letters, *entries))
    brief = [((each,), (node(number),)) for each, number in completion.entries(in_full=False)]
    ignored = any(own != tables.parents[name] for name, own in completion.parents.items())
    remark = " A variable's other parents make no difference to it." * ignored
    implied: Prose = () if relation == goal.claim else say("The claim would give {}.", relation)
    if implied:
        where = say(" Here {}.", listed(equal(*pair) for pair in instance.letters)) if instance.letters else ()
        steps = [*steps, Step(say("{}{}", implied, where))]
    if brief:
        kept = " Keep the stated entries." * any(tables.rows[name] for name in completion.parents)
        table = Table((("entry",), ("value",)), tuple(brief))
        steps = [
            *steps,
            Step(
                say("One set of tables for which it fails is enough, so choose these.{}{}", kept, remark), figure=table
            ),
        ]
    chances: dict[Node, Node] = {each: node(completion.probability(each)) for each in operators(relation)}
    for which, side, number in zip(("left", "right"), relation.terms, sides.terms, strict=True):
        if literal(side) is None:
            chain = equal(*dict.fromkeys((side, *_as_ratio(side, completion), substitute(side, chances), number)))
            steps = [*steps, Step(say("The {} side, with the other variables summed out:", which), chain, conditions)]
    end = "The two sides differ, so the claim is false." if relation.ops == ("=",) else "So the claim is false."
    example = Counterexample((*instance.letters, *entries), *sides.terms)
    reason = (*implied, *[remark if implied else remark.strip()] * (ignored and not is_small))
    return _verdict(goal, Status.REFUTED, [*steps, Step(say(end))], reason=reason, counterexample=example)


def _as_ratio(side: Node, completion: Completion) -> tuple[Node, ...]:
    """One conditional probability by its definition, in symbols and in numbers."""
    if not (isinstance(side, Operator) and side.name == "P" and side.given):
        return ()
    joint, given = Operator("P", (*side.args, *side.given)), Operator("P", side.given)
    return joint / given, Div(node(completion.probability(joint)), node(completion.probability(given)))


def _verdict(goal: Prove, status: Status, steps: Sequence[Step], **details: Any) -> Solution:
    result = Result(goal.name, status, goal.claim, **details)
    return Solution(say("Claim: {}", goal.claim), (result,), tuple(steps), heeded=frozenset(Kind))
