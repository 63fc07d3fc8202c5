"""Proofs of equations, none of which uses the rule that it proves."""

from collections.abc import Iterator
from itertools import dropwhile

from symbayes.derivation.step import Step
from symbayes.model.problem import Problem, Prove
from symbayes.model.read import read_problem
from symbayes.proofs.assumptions import learn
from symbayes.proofs.finder import Cast
from symbayes.proofs.induction import by_induction
from symbayes.proofs.rewriting import Move, Path, Rewriter, steps_of
from symbayes.proofs.rules import (
    FIRST_PRINCIPLES,
    RANKED,
    SHORTCUTS,
    SIMPLIFYING,
    Rule,
    assumed,
    cases,
    events,
    laws,
    moments,
    sums,
)
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import key
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Node, Reduction, Rel, Values
from symbayes.syntax.walk import names, walk

_AXIOMS = (events.certainty, events.additivity, events.joined, cases.marginal)
_OF_EVENTS = (*_AXIOMS, events.complement, events.difference, events.inclusion_exclusion)


def rewriter_for(setting: Setting) -> Rewriter:
    """With every rule, and with the assumptions taken in."""
    over_values = any(isinstance(part, Values) for part in setting.written)
    rules = (*SIMPLIFYING, moments.weighted_sum) if over_values else SIMPLIFYING
    # What is assumed of every element must stay about every element.
    learn(Rewriter(setting, [rule for rule in rules if rule != laws.identically_distributed]))
    return Rewriter(setting, rules)


def rewriter_of(problem: Problem, claim: Node) -> Rewriter:
    return rewriter_for(Setting(Cast(problem, [claim])))


def prove_equal(left: Node, right: Node, rewriter: Rewriter) -> list[Step] | None:
    path = rewriter.chain(left, right)
    if path is None:
        return by_induction(left, right, rewriter)
    used = [move for move in path if not _only_respells(move)]
    if left != right and key(left) == key(right):  # keys take the symmetry of Cov for granted
        return steps_of(_unfolded(left, right, moments.covariance, rewriter) or path)
    if len(used) == 1 and used[0].rule in _OF_EVENTS:  # that the axioms hold under a condition has to be shown
        path = _unfolded(left, right, cases.conditional, rewriter) or path
    while rule := _restated(path):
        rewriter = _below(rule, rewriter.setting)
        if induction := by_induction(left, right, rewriter):
            return induction
        if (deeper := rewriter.chain(left, right, algebra=False)) is None:
            return [*_lemma(RANKED[rule]), *steps_of(path)]
        path = deeper
    (first, *others) = steps = steps_of(path)
    is_marginal = path[0].rule == cases.marginal and key(path[0].rewrites[0].node) in (key(left), key(right))
    return list(first.steps) if is_marginal and not others and len(first.steps) == 2 else steps  # the whole proof


def _lemma(statement: str | None) -> Iterator[Step]:
    """A rule's own proof. Its letters are not the problem's, so its lines are quoted and not claimed."""

    def quoted(step: Step) -> Step:
        return Step(say("{} {}", step.reason, step.claim or ()), steps=tuple(map(quoted, step.steps)))

    if statement:
        problem = read_problem(statement)
        (goal,) = problem.goals
        assert isinstance(goal, Prove) and isinstance(goal.claim, Rel)
        proof = prove_equal(goal.claim.terms[0], goal.claim.terms[1], rewriter_of(problem, goal.claim))
        assert proof, "every ranked rule follows from those before it"
        which = ", under independence" * bool(problem.structures)
        opening = say("The claim is a case of the rule {}{}. Prove that first.", goal.claim, which)
        yield Step(opening, steps=tuple(map(quoted, proof)))


def _restated(path: Path) -> Rule | None:
    """The rule of which the claim is a mere instance: the proof is that one rule, used once, and algebra."""
    used = [move for move in path if not _only_respells(move)]
    if len(used) != 1 or len(used[0].rewrites) > 1 or used[0].rule not in RANKED:
        return None
    opened = any(move.rule == moments.expanded for move in path)
    return None if opened and used[0].rule == moments.linearity else used[0].rule


def _only_respells(move: Move) -> bool:
    """Algebra, or an assumption such as `E[X] = mu` that merely names something."""
    naming = move.rule == assumed.assumption and all(names(each.node) for each in move.rewrites)
    naming = naming and not any(isinstance(part, Reduction) for part in walk(move.before))
    return naming or move.rule in (None, sums.regrouped, sums.mean_as_sum, moments.expanded)


def _below(rule: Rule, setting: Setting) -> Rewriter:
    """With only the rules from which `rule` follows."""
    barred = set(dropwhile(lambda each: each != rule, RANKED))
    simplifying, shortcuts = ([each for each in rules if each not in barred] for rules in (SIMPLIFYING, SHORTCUTS))
    return Rewriter(setting, (*simplifying, *FIRST_PRINCIPLES), shortcuts)


def _unfolded(left: Node, right: Node, definition: Rule, rewriter: Rewriter) -> Path | None:
    """A proof that starts and ends with the definition."""
    first, last = (list(rewriter.moves(side, [definition])) for side in (left, right))
    if not (first or last):
        return None
    between = rewriter.chain(first[0].after if first else left, last[0].after if last else right)
    return between and [
        *first,
        *(move for move in between if move.before != move.after),
        *(move.reversed() for move in last),
    ]
