"""Repair hints: the assumption or the term that would make a false equation true."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

from symbayes.derivation.step import Step
from symbayes.model.problem import Structure
from symbayes.proofs.context import ProofContext
from symbayes.proofs.counterexamples import Refuter
from symbayes.proofs.equational import rewriter_for
from symbayes.proofs.independence import in_words
from symbayes.proofs.matching import node_count, subtrees
from symbayes.proofs.model_finder import finite_models
from symbayes.proofs.polynomials import collected, node_of, polynomial
from symbayes.proofs.rewriting import Rewriter
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import ZERO, Name, Node, Operator, Rel, equal

_ATTEMPTS = 12


def repair_hint(link: Node, rewriter: Rewriter) -> tuple[Prose, list[Step]]:
    """A remark for the result, and the steps that go with it."""
    if not (isinstance(link, Rel) and link.ops == ("=",)):
        return (), []
    left, right = link.terms
    remark = next((say("It would be true if {}.", words) for words in _missing_assumptions(link, rewriter.context)), ())
    if ZERO in link.terms or not (lacking := _missing_term(left, right, rewriter)):
        return remark, []
    if not rewriter.expanded(right):
        return say("The right side is always 0."), []
    cancels = not polynomial(right).keys().isdisjoint(polynomial(lacking))
    true = equal(left, collected(right + lacking) if cancels else right + lacking)
    return say("{}{}In general, {}.", remark, " " * bool(remark), true), [Step(say("What is true in general:"), true)]


def _missing_term(left: Node, right: Node, rewriter: Rewriter) -> Node | None:
    """The shortest way to write the difference, if it is short."""
    ours, theirs = ([move.after for move in rewriter.simplified(side)] for side in (left, right))
    pairs = [*product(ours, (right, *theirs)), *product([left], theirs)]
    gaps = (polynomial(one - other) for one, other in pairs)
    short = (node_of(gap) for gap in gaps if 0 < len(gap) <= 2 and polynomial(left).keys().isdisjoint(gap))
    return min(short, key=node_count, default=None)


def _missing_assumptions(link: Rel, context: ProofContext) -> Iterator[Prose]:
    """Each usual assumption under which the equation is proved, and still has a value."""
    problem, samples, used = context.problem, context.samples, context.problem.symbols.random_in(link)
    members = tuple(map(context.whole, used))
    is_apt = members[1:] or samples.keys() & used
    if context.laws or not is_apt or any("independent" not in each.kind for each in problem.structures):
        return
    given = dict.fromkeys(each for part in subtrees(Operator, link) for each in part.given if isinstance(each, Name))
    candidates = [Structure("independent", members)]
    for each in given if members[2:] else ():
        candidates.append(Structure("independent", tuple(other for other in members if other != each), (each,)))
    candidates += [Structure("exclusive", members, span=samples.get(used[0]))] * (used[0] in context.events)
    for structure in candidates:
        rewriter = rewriter_for(ProofContext(replace(problem, structures=(*problem.structures, structure)), link))
        with suppress(ZeroDivisionError):
            if rewriter.through_normal_forms(link.terms[0], link.terms[1], algebra=False):
                refuter, is_alone = Refuter(link, rewriter.context), not (context.chance_facts or problem.structures)
                environments = filter(None, (each.environment() for each in finite_models(rewriter.context, _ATTEMPTS)))
                if is_alone or any(refuter.violation(env) or refuter.defined for env in environments):
                    yield in_words(structure, "were")
