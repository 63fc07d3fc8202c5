"""Counterexamples, and what would mend a false claim."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from symbayes.errors import LimitError
from symbayes.language.problem import Structure
from symbayes.notation.evaluation import Undefined, Unevaluable, Value, World, as_node, close, value
from symbayes.notation.prose import Prose, listed, say
from symbayes.notation.tree import Indexed, Logic, Name, Node, Operator, Over, Rel, Span, equal, node
from symbayes.notation.walk import names, walk
from symbayes.proofs.claims import rewriter_of
from symbayes.proofs.logic import negated
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.terms import collected, conjuncts, node_of, polynomial
from symbayes.steps.result import Counterexample
from symbayes.steps.step import Step, Table
from symbayes.worlds.assumed import Cast, drafts
from symbayes.worlds.assumed.unrolling import index_values
from symbayes.worlds.joint import Joint

_ROUNDING = 1e-20  # inexact sides must differ by more than this


class Failure(NamedTuple):
    link: Node  # the part of the claim that fails
    world: World
    at: dict[str, Value]  # the free indices, and the values of variables that stand outside every operator
    left: Value
    right: Value


class Trials:
    """Evaluates a claim in one world after another."""

    def __init__(self, claim: Node, cast: Cast) -> None:
        self.claim, self.cast = claim, cast
        self.defined = 0  # worlds in which it had a value
        self.beyond_reach = False  # it could not be computed, which is not the same as having no value
        self.loose = names(*sorted(cast.depends(claim), key=repr))

    def failure(self, worlds: Iterable[World]) -> Failure | None:
        return next(filter(None, map(self._failure_in, worlds)), None)

    def _failure_in(self, world: World) -> Failure | None:
        outcomes = (
            [outcome for outcome, _ in world.measure.outcomes]
            if self.loose and isinstance(world.measure, Joint)
            else [{}]
        )
        for indices in index_values(self.cast, self.claim, world):
            for outcome in outcomes:
                at = {**indices, **{name: outcome[name] for name in self.loose if name in outcome}}
                try:
                    here = world.given(at)
                    sides = [value(part, here) for link in conjuncts((self.claim,)) for part in link.children()]
                    found = _false_link(self.claim, here)
                except (Undefined, LimitError) as obstacle:
                    self.beyond_reach |= isinstance(obstacle, Unevaluable | LimitError)
                    continue
                self.defined += bool(sides)
                if found:
                    return Failure(found[0], world, at, *found[1:])
        return None


def _false_link(claim: Node, world: World) -> tuple[Node, Value, Value] | None:
    match claim:
        case Logic("and", parts):
            return next(filter(None, (_false_link(part, world) for part in parts)), None)
        case Logic("implies" | "iff" as op, (first, second)) if isinstance(first, Rel) and isinstance(second, Rel):
            ways = [(first, second), (second, first)][: 1 + (op == "iff")]
            return next(filter(None, (_false_link(then, world) for if_, then in ways if value(if_, world))), None)
        case Rel(_, ops) if len(ops) > 1:
            return _false_link(Logic("and", tuple(claim.links())), world)
        case Rel((first, second), (op,)) if op not in ("≈", "∝", "~") or isinstance(claim, Logic):
            left, right = value(first, world), value(second, world)
            exact = all(isinstance(side, Fraction | bool | str | tuple) for side in (left, right))
            clear = exact or not (close(left, right, _ROUNDING) or _is_infinite(left) or _is_infinite(right))
            return (claim, left, right) if clear and not value(claim, world) else None
        case Logic(_, (first, second)):
            return None if value(claim, world) else (claim, value(first, world), value(second, world))
    return None


def _is_infinite(number: Value) -> bool:
    return abs(number) == float("inf")


def can_be_tried(claim: Node, cast: Cast) -> bool:
    """Masses stand in for densities as a density that is constant on unit cells, unless the two are mixed."""
    parts = [part for root in (claim, *cast.facts) for part in walk(root)]
    if not any(isinstance(part, Operator) and part.name == "pdf" for part in parts):
        return not any(
            isinstance(part, Over) and part.op == "integral" and cast.is_about_chance(part) for part in parts
        )
    mixed = any(
        isinstance(part, Operator) and part.name != "pdf" and not cast.variables.isdisjoint(names(part))
        for part in parts
    )
    return not mixed and all(
        part.op == "integral" and not isinstance(part.span, Span) for part in parts if isinstance(part, Over)
    )


def counterexample_of(failure: Failure, cast: Cast) -> Counterexample:
    world = failure.world
    constants = [(Name(name), as_node(world.values[name])) for name in cast.constants if name in world.values]
    outcomes = [(Operator("P", _events(outcome)), as_node(weight)) for outcome, weight in _outcomes(world)]
    at = [(Name(name), as_node(each)) for name, each in failure.at.items()]
    return Counterexample((*constants, *outcomes, *at), as_node(failure.left), as_node(failure.right))


def steps_for(failure: Failure, cast: Cast) -> list[Step]:
    """They hold in this one world, which their conditions describe."""
    example = counterexample_of(failure, cast)
    numbers = [equal(*pair) for pair in example.values if not isinstance(pair[0], Operator)]
    outcomes = _outcomes(failure.world)
    taken = [
        *(["this distribution"] if outcomes else []),
        *(each for each in numbers if names(each)[0] not in failure.at),
    ]
    assumes = cast.facts or cast.constant_facts or cast.structures
    opening = (
        say("Take {}.{}", listed(taken), " The assumptions hold." if assumes else "")
        if taken
        else say("Work out each side.")
    )
    where = [each for each in numbers if names(each)[0] in failure.at]
    conditions = tuple(equal(*pair) for pair in example.values)
    steps = [Step(opening, figure=_table(outcomes) if outcomes else None)]
    for side, part, number in zip(
        ("left", "right"), failure.link.children(), (example.left, example.right), strict=False
    ):
        if part != number:
            steps.append(
                Step(
                    say("The {} side{}:", side, say(", where {}", listed(where)) if where else ""),
                    equal(part, number),
                    conditions,
                )
            )
    return steps


def _outcomes(world: World) -> list[tuple[dict[Node, Value], Fraction]]:
    found = []
    for outcome, weight in world.measure.outcomes if isinstance(world.measure, Joint) else ():
        cells: dict[Node, Value] = {}
        for name, each in outcome.items():
            cells |= (
                {Indexed(name, node(k)): one for k, one in enumerate(each, 1)}
                if isinstance(each, tuple)
                else {Name(name): each}
            )
        found += [(cells, weight)] if cells else []
    return sorted(found, key=lambda pair: [-each if isinstance(each, bool) else each for each in pair[0].values()])


def _events(outcome: dict[Node, Value]) -> tuple[Node, ...]:
    return tuple(
        (cell if each else negated(cell)) if isinstance(each, bool) else equal(cell, as_node(each))
        for cell, each in outcome.items()
    )


def _table(outcomes: Sequence[tuple[dict[Node, Value], Fraction]]) -> Table:
    def cell(each: Value) -> Prose:
        return ("yes" if each else "no",) if isinstance(each, bool) else (as_node(each),)

    header = (*((name,) for name in outcomes[0][0]), ("probability",))
    return Table(header, tuple((*map(cell, outcome.values()), cell(weight)) for outcome, weight in outcomes))


def mending(link: Node, rewriter: Rewriter) -> tuple[Prose, list[Step]]:
    """The assumption that would make an equation true, and the term that it lacks."""
    if not (isinstance(link, Rel) and link.ops == ("=",)):
        return (), []
    left, right = link.terms
    remark = next(
        (say("It would be true if {}.", words) for words in _missing_assumptions(link, rewriter.setting.cast)), ()
    )
    lacking = _missing_term(left, right, rewriter)
    if lacking is None:
        return remark, []
    mended = equal(left, collected(right + lacking) if _cancels(right, lacking) else right + lacking)
    return say("{}{}In general, {}.", remark, " " if remark else "", mended), [
        Step(say("What is true in general:"), mended)
    ]


def _cancels(right: Node, lacking: Node) -> bool:
    return len(polynomial(right + lacking)) < len(polynomial(right)) + len(polynomial(lacking))


def _missing_term(left: Node, right: Node, rewriter: Rewriter) -> Node | None:
    """The shortest way to write the difference, if it is short."""
    forms = [[side, *(move.after for move in rewriter.simplified(side))] for side in (left, right)]
    gaps = [polynomial(ours - theirs) for ours in forms[0][1:] for theirs in forms[1]] + [
        polynomial(left - theirs) for theirs in forms[1][1:]
    ]
    written = set(polynomial(left))
    gaps = [gap for gap in gaps if 0 < len(gap) <= 2 and written.isdisjoint(gap)]
    return min((node_of(gap) for gap in gaps), key=lambda gap: sum(1 for _ in walk(gap)), default=None)


def _missing_assumptions(link: Rel, cast: Cast) -> Iterator[Prose]:
    given = [each for part in walk(link) if isinstance(part, Operator) for each in part.given if isinstance(each, Name)]
    members = tuple(
        Indexed(name, Name(cast.samples[name].index)) if name in cast.samples else Name(name)
        for name in names(link)
        if name in cast.random
    )
    if cast.laws or not members or (len(members) < 2 and isinstance(members[0], Name)):
        return
    candidates = [Structure("independent", members)]
    candidates += [
        Structure("independent", rest, (each,))
        for each in dict.fromkeys(given)
        if len(rest := tuple(m for m in members if m != each)) > 1
    ]
    candidates += [Structure("exclusive", members)] * cast.events.issuperset(names(*members)[:1])
    for structure in candidates:
        rewriter = rewriter_of(replace(cast.problem, structures=(*cast.problem.structures, structure)), link)
        try:
            proved = rewriter.through_normal_forms(*link.terms, algebra=False) is not None
        except ZeroDivisionError:
            continue
        if proved and _can_hold(link, rewriter.setting.cast):
            subject = say("the {}", members[0]) if len(structure.members) == 1 else listed(structure.members)
            yield say(
                "{} were {}{}",
                subject,
                structure.kind,
                say(" given {}", listed(structure.given)) if structure.given else "",
            )


def _can_hold(link: Rel, cast: Cast) -> bool:
    """Whether the assumptions, with the new one, leave the claim something to say."""
    if not (cast.facts or cast.problem.structures[:-1]):
        return True
    trials = Trials(link, cast)
    for draft in drafts(cast, 12):
        if world := draft.world():
            trials.failure([world])
        if trials.defined:
            return True
    return False
