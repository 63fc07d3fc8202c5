"""The share of a question's points that a verdict earns.

Wrong working earns by how far its right lines got, and not by how many they are, so that padding buys nothing.
"""

from collections.abc import Mapping, Sequence
from itertools import permutations

from symbayes.algebra.bridge import Expr
from symbayes.grading.answers.formulas import compared
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.mistakes import FEEDBACK
from symbayes.grading.guard import guarded
from symbayes.grading.verdict import Verdict
from symbayes.grading.working.labels import is_labelled, with_meanings
from symbayes.grading.working.proofs import form
from symbayes.model.problem import Prove
from symbayes.syntax.tree import Alias, Call, Derivative, Name, Node, Operator, Rel
from symbayes.syntax.walk import mentions, without_aliases

WORKING = "working"
CREDITED = (*FEEDBACK, WORKING)

_SET_UP, _HALF_WAY, _ALL_BUT_THE_END = 0.25, 0.5, 0.75
_BY_LIKELIHOOD = ("LogLikelihood", "Score", "Fisher", "CRLB", "Posterior", "Jeffreys", "Asymptotic", "SE", "Sufficient")


def share_of(verdict: Verdict, credit: Mapping[str, float], keys: Sequence[Key]) -> float:
    """`keys` are the results that working must reach."""
    if verdict.status != "incorrect":
        return int(verdict.status == "correct")
    earned = credit.get(verdict.mistake or "", 0)
    if WORKING in credit and verdict.held:
        found = guarded("It", lambda: sum(_progress(key, verdict.held) for key in keys) / len(keys))
        earned = max(earned, 0 if isinstance(found, Verdict) else credit[WORKING] * found)
    return earned


def _progress(key: Key, held: Sequence[Rel]) -> float:
    pairs = [pair for chain in held if {*chain.ops} <= {"=", "≈", "∝"} for pair in permutations(chain.terms, 2)]
    if isinstance(key.goal, Prove) and not key.problem.matrices:
        return _of_a_proof(key, held)
    worked = [(label, formula) for label, formula in pairs if not is_labelled(formula, key.problem)]
    stages = (_stage(key, label, formula) for label, formula in worked if key.unknowns)
    if key.is_estimate or key.problem.matrices:
        return max(stages, default=0)
    of_likelihood = min(max(stages, default=0), _HALF_WAY) if key.question in _BY_LIKELIHOOD else 0
    found = {_form(key, label) for label, _ in worked if is_labelled(label, key.problem)}
    if (asked := form(key.subject)) in found:
        return _ALL_BUT_THE_END
    stated = {form(term) for fact in key.problem.facts for term in fact.children()}
    firsts = (chain.terms[0] for chain in key.solution.chains)
    needed = {form(each) for each in firsts if isinstance(without_aliases(each), Operator)} - stated - {asked}
    is_set_up = any(
        _form(key, label) == asked and not _form(key, formula).has(asked) and _form(key, formula).free_symbols
        for label, formula in pairs
    )
    return max(of_likelihood, _HALF_WAY * (len(needed & found) + is_set_up) / (len(needed) + 1))


def _stage(key: Key, label: Node, formula: Node) -> float:
    """The likelihood, its logarithm, and then its slope or an equation for the estimate."""
    if not is_labelled(label, key.problem):
        left, right = key.spelt_out(label), key.spelt_out(formula)
        is_equation = key.is_estimate and mentions(label, key.unknowns) and not key.problem.matrices
        return _ALL_BUT_THE_END * (is_equation and compared(key, left, right)[0].outcome == "different")
    if not mentions(formula, key.unknowns):
        return 0
    match label.shown if isinstance(label, Alias) else label:
        case Derivative(of) | Call("Gradient", (of, *_)) if is_labelled(of, key.problem):
            return _ALL_BUT_THE_END
        case Name("l" | "ell") | Call("l" | "ell" | "log"):
            return _HALF_WAY
        case Name("L") | Call("L") | Operator("P" | "pdf"):
            return _SET_UP
        case Operator() if getattr(key.goal, "method", "") == "moments":
            return _HALF_WAY
    return 0


def _of_a_proof(key: Key, held: Sequence[Rel]) -> float:
    """The share of the derived proof's own formulas that it links up."""
    own = {form(term) for chain in key.solution.chains for term in chain.terms}
    linked = ({form(term) for term in chain.terms} & own for chain in held)
    reached = set().union(*(each for each in linked if len(each) > 1))
    return _ALL_BUT_THE_END * (len(reached) - 1) / (len(own) - 1) if reached else 0


def _form(key: Key, term: Node) -> Expr:
    return form(term if key.problem.model else with_meanings(term, key.problem))
