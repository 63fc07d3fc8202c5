"""Proofs of equations, none of which uses the rule that it proves."""

from symbayes.derivation.step import Step
from symbayes.model.problem import asked_in
from symbayes.model.read import read_problem
from symbayes.proofs.context import ProofContext
from symbayes.proofs.induction import by_induction
from symbayes.proofs.matching import subtrees
from symbayes.proofs.orienting import orient_equations
from symbayes.proofs.polynomials import key
from symbayes.proofs.rewriting import Move, Moves, Rewriter, reverse, steps_of
from symbayes.proofs.rules import RANKED, SIMPLIFYING, assumed, below, cases, events, moments, sums
from symbayes.proofs.rules.independence import independent_product
from symbayes.proofs.rules.rule import RewriteRule
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Node, Operator, Reduction, Values
from symbayes.syntax.walk import has_operator, names

_AXIOMS = (events.certainty, events.additivity, events.joined, cases.marginal)
_OF_EVENTS = (*_AXIOMS, events.complement, events.difference, events.inclusion_exclusion)


def rewriter_for(context: ProofContext) -> Rewriter:
    """With every rule, and with the assumed equations taken in."""
    over_values = any(subtrees(Values, *context.reductions))
    rules = (*SIMPLIFYING, moments.weighted_sum) if over_values else SIMPLIFYING
    orient_equations(context, rules)
    return Rewriter(context, rules)


def prove_equal(left: Node, right: Node, rewriter: Rewriter) -> list[Step] | None:
    if not (path := rewriter.chain(left, right)):
        return by_induction(left, right, rewriter)
    if left != right and key(left) == key(right):  # keys take the symmetry of Cov for granted
        return steps_of(_unfolded(left, right, moments.covariance, rewriter) or path)
    if (only := _only_move(path)) and only.rule in _OF_EVENTS:  # that the axioms hold under a condition has to be shown
        path = _unfolded(left, right, cases.conditional, rewriter) or path
    while rule := _restated(path):
        rewriter = Rewriter(rewriter.context, *below(rule))
        if induction := by_induction(left, right, rewriter):
            return induction
        if not (deeper := rewriter.chain(left, right, algebra=False)):
            return [*_proof_of_rule(RANKED[rule]), *steps_of(path)]
        path = deeper
    (first, *others) = steps = steps_of(path)
    is_marginal = path[0].rule == cases.marginal and key(path[0].rewrites[0].node) in (key(left), key(right))
    return list(first.steps) if is_marginal and not others and first.steps else steps  # the whole proof


def _proof_of_rule(statement: str | None) -> list[Step]:
    """Its letters are not the problem's, so its lines are quoted and not claimed."""

    def quoted(step: Step) -> Step:
        return Step(say("{} {}", step.reason, step.claim or ()), steps=tuple(map(quoted, step.steps)))

    if not statement:
        return []
    problem = read_problem(statement)
    (claim,) = asked_in(problem.goals[0])
    left, right = claim.children()
    proof = prove_equal(left, right, rewriter_for(ProofContext(problem, claim)))
    assert proof, "every ranked rule follows from those before it"
    which = ", under independence" * bool(problem.structures)
    opening = say("The claim is a case of the rule {}{}. Prove that first.", claim, which)
    return [Step(opening, steps=tuple(map(quoted, proof)))]


def _restated(path: Moves) -> RewriteRule | None:
    """The rule of which the claim is a mere instance: the proof is that one rule, used once, and algebra."""
    only = _only_move(path)
    if not only or len(only.rewrites) > 1 or only.rule not in RANKED:
        return None
    if only.rule == independent_product and any(each.name == "exp" for each in subtrees(Call, only.before)):
        return None  # a generating function is first a product of exponentials
    is_nested = any(has_operator(arg) for each in subtrees(Operator, only.before) for arg in each.args)
    if is_nested and only.rule in (moments.linearity, moments.scaled_variance):  # the rule applied, as to X - E[X]
        return None
    return None if only.rule == moments.linearity and any(move.rule == moments.expanded for move in path) else only.rule


def _only_move(path: Moves) -> Move | None:
    """The one move that is neither algebra nor an assumption, such as `E[X] = mu`, that merely names something."""

    def respells(move: Move) -> bool:
        if move.rule == assumed.assumption:
            return all(names(each.node) for each in move.rewrites) and not any(subtrees(Reduction, move.before))
        return move.rule in (None, sums.regrouped, sums.mean_as_sum, moments.expanded)

    used = [move for move in path if not respells(move)]
    return used[0] if len(used) == 1 else None


def _unfolded(left: Node, right: Node, definition: RewriteRule, rewriter: Rewriter) -> Moves | None:
    """A proof that starts and ends with the definition."""
    first, last = (list(rewriter.moves(side, [definition])) for side in (left, right))
    between = (first or last) and rewriter.chain(first[0].after if first else left, last[0].after if last else right)
    return between and [*first, *(move for move in between if move.before != move.after), *reverse(last)]
