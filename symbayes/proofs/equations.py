"""Proofs of equations, none of which uses the rule that it proves."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.notation.prose import say
from symbayes.notation.tree import ONE, ZERO, Name, Node, Over, Span, Values, equal, relation
from symbayes.notation.walk import mentions, names, substitute, walk
from symbayes.proofs.assumptions import learn
from symbayes.proofs.knowledge import Known
from symbayes.proofs.rewriting import Move, Path, Rewriter, steps_of
from symbayes.proofs.rules import (
    FIRST_PRINCIPLES,
    RANKED,
    SHORTCUTS,
    SIMPLIFYING,
    Rule,
    assumed,
    events,
    laws,
    moments,
    sums,
)
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import key
from symbayes.steps.step import Step


def rewriter_for(setting: Setting) -> Rewriter:
    """With every rule, and with the assumptions taken in."""
    over_values = any(isinstance(part, Values) for part in setting.written)
    rules = (*SIMPLIFYING, *[moments.weighted_sum] * over_values)
    # What is assumed of every element must stay about every element.
    learn(Rewriter(setting, [rule for rule in rules if rule != laws.identically_distributed]))
    return Rewriter(setting, rules)


def below(rule: Rule, setting: Setting) -> Rewriter:
    """With only the rules from which `rule` follows."""
    barred = RANKED[RANKED.index(rule) :]
    allowed = [
        [each for each in rules if each not in barred] for rules in ((*SIMPLIFYING, *FIRST_PRINCIPLES), SHORTCUTS)
    ]
    return Rewriter(setting, *allowed)


def prove_equal(left: Node, right: Node, rewriter: Rewriter) -> list[Step] | None:
    if key(left) == key(right) and (path := _by_symmetry(left, right, rewriter)):
        return steps_of(path)
    path = rewriter.chain(left, right)
    if path is None:
        return _by_induction(left, right, rewriter)
    while rule := _restated(path):
        rewriter = below(rule, rewriter.setting)
        if induction := _by_induction(left, right, rewriter) if _is_for_any_length(path) else None:
            return induction
        if (deeper := rewriter.chain(left, right, algebra=False)) is None:
            break
        path = deeper
    steps = steps_of(path)
    if len(path) == 1 and path[0].rule == events.marginal and len(steps[0].steps) == 2:
        return list(steps[0].steps) if key(path[0].rewrites[0].node) in (key(left), key(right)) else steps
    return steps


def _restated(path: Path) -> Rule | None:
    """The rule of which the claim is a mere instance: the proof is that one rule, used once, and algebra."""
    used = [move for move in path if not _only_respells(move)]
    if len(used) > 1 or not used or len(used[0].rewrites) > 1 or used[0].rule not in RANKED[:-1]:
        return None
    opened = any(move.rule == moments.expanded for move in path)
    return None if opened and used[0].rule == moments.linearity else used[0].rule


def _only_respells(move: Move) -> bool:
    """Algebra, or an assumption such as `E[X] = mu` that merely names something."""
    naming = move.rule == assumed.assumption and all(names(each.node) for each in move.rewrites)
    return naming or move.rule in (None, sums.regrouped, sums.mean_as_sum, moments.expanded)


def _is_for_any_length(path: Path) -> bool:
    return any(isinstance(part, Span) for part in walk(equal(path[0].before, path[-1].after)))


def _by_symmetry(left: Node, right: Node, rewriter: Rewriter) -> Path | None:
    """Keys take Cov(X, Y) and Cov(Y, X) for the same, which here is what is to be shown."""
    moves = [next(rewriter.moves(side, [moments.covariance]), None) for side in (left, right)]
    if left == right or not (moves[0] and moves[1]):
        return None
    return [moves[0], Move(None, moves[0].after, moves[1].after), moves[1].reversed()]


def _by_induction(left: Node, right: Node, rewriter: Rewriter) -> list[Step] | None:
    """On the number of terms, where nothing that is assumed depends on that number."""
    setting, cast = rewriter.setting, rewriter.setting.cast
    overs = [part for part in walk(left - right) if isinstance(part, Over)]
    if len({over.span.high for over in overs if isinstance(over.span, Span)}) != 1:
        return None
    size = next(over.span.high for over in overs if isinstance(over.span, Span))
    least = ZERO if any(isinstance(over.span, Span) and over.span.low == ZERO for over in overs) else ONE
    plain = all(
        over.op in ("sum", "prod", "all", "any") and over.span == Span(over.span.index, least, size) for over in overs
    )
    assumed_ = (*setting.facts, *(law.written for law in cast.laws))
    if not (plain and isinstance(size, Name) and size.id in cast.constants) or any(
        mentions(each, [size.id]) for each in assumed_
    ):
        return None
    if any(each.kind == "partition" for each in cast.structures) or not cast.indices.isdisjoint(names(left, right)):
        return None
    first, earlier = (
        equal(*(substitute(side, {size: count}) for side in (left, right))) for count in (least, size - 1)
    )
    if any(
        size.id in names(each) or any(isinstance(part, Over) for part in walk(each))
        for each in setting.domain
        if not _holds_termwise(each, setting)
    ):
        return None
    start = rewriter.chain(*first.terms, algebra=False)
    onward = start and _inductive_step(left, right, earlier.terms, rewriter)
    if not (start and onward):
        return None
    larger = (relation(size, ">", least),)
    return [
        Step(say("By induction on {}. It holds for one term.", size), first, steps=tuple(steps_of(start))),
        Step(say("Suppose that it holds up to {}.", size - 1), earlier, larger),
        *(replace(step, conditions=(*step.conditions, *larger)) for step in steps_of(onward)),
    ]


def _holds_termwise(need: Node, setting: Setting) -> bool:
    """Whether what the claim needs in order to be defined follows for fewer terms too."""
    return bool(assumed_only(setting).sign(need.terms[0]).positive)  # type: ignore[attr-defined]


def assumed_only(setting: Setting) -> Setting:
    bare = Setting(setting.cast)
    bare.domain = []
    return bare


def _inductive_step(left: Node, right: Node, hypothesis: Sequence[Node], rewriter: Rewriter) -> Path | None:
    setting = Setting(rewriter.setting.cast)
    rules = [rule for rule in rewriter.rules if rule not in FIRST_PRINCIPLES]
    inner = Rewriter(setting, (sums.last_term, *rules), rewriter.shortcuts)
    learn(inner)
    setting.known.particular[key(hypothesis[0])] = Known(*hypothesis, equal(*hypothesis))  # type: ignore[call-arg]
    inner.forget()
    return inner.chain(left, right)
