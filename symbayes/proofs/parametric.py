"""Claims about named laws, where a model of the assumptions is a choice of the parameters."""

from dataclasses import replace
from itertools import islice

from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import follows
from symbayes.derivation.step import Step
from symbayes.model.premises import is_separated
from symbayes.model.symbols import SymbolTable
from symbayes.proofs.context import ProofContext
from symbayes.proofs.counterexamples import Refuter, Violation
from symbayes.proofs.equational import rewriter_for
from symbayes.proofs.matching import subtrees
from symbayes.proofs.model_finder import constant_values, finite_models
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.theory import Theory
from symbayes.syntax.chances import clauses
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import OMEGA, ONE, Indexed, Name, Node, Rel, equal
from symbayes.syntax.walk import mentions, names, substitute

_TRIALS = 40
_ATTEMPTS = 200


def parameter_conditions(context: ProofContext) -> list[Node] | None:
    """Conditions on the constants under which the laws satisfy the other assumptions. None if none are found to hold.

    Independent variables are one way to satisfy a tie, for some values of its constants.
    """
    problem, table = context.problem, context.problem.symbols
    below = {name for name in context.random if table.ancestors([name]) & context.named}
    facts = [fact for fact in context.chance_facts if mentions(fact, below)]
    pairs = zip(problem.structures, context.structures, strict=False)
    structures = [typed for typed, each in pairs if below.isdisjoint(names(*each.members, *each.given))]
    others = (each for each in problem.structures if each not in structures)
    if not all("independent" in each.kind and is_separated(each, problem) for each in others):
        return None
    conditions: list[Node] = []
    if facts:
        bare = replace(problem, facts=tuple(context.constant_facts), ranges={}, symbols=SymbolTable(table.values()))
        untied = rewriter_for(ProofContext(bare, context.claim))
        conditions += (fact.map(untied.normal) for fact in facts if not follows(fact, untied.context.signs))
    if any(map(context.is_about_chance, conditions)):
        return None
    stated = (*map(problem.defined, problem.facts), *conditions, *(each for law in context.laws for each in law.ranges))
    rest = replace(
        problem,
        facts=tuple(fact for fact in stated if not mentions(fact, below)),
        ranges={name: each for name, each in problem.ranges.items() if name not in below},
        structures=tuple(structures),
        symbols=SymbolTable((each for each in table.values() if each.name not in below), table.ties),
    )
    return conditions if any(finite_models(Theory(rest, OMEGA), _ATTEMPTS)) else None


def parametric_refutation(rewriter: Rewriter, conditions: list[Node]) -> tuple[Violation, list[Step], Prose] | None:
    """Each side is worked out in closed form, and the two are compared where the claim is defined.

    Where different indices may coincide, the case in which they are all 1 is tried too.
    """
    context = rewriter.context
    links = [link for link in clauses([context.claim]) if isinstance(link, Rel)]
    places = names(*(part.index for part in subtrees(Indexed, *links)))
    free = [name for name in places if name in names(*links) and name not in context.random]
    for ones in ([], free) if free and not context.index_conditions else ([],):
        for link in links:
            case = substitute(link, {Name(name): ONE for name in ones})
            closed = case.map(rewriter.normal)
            needed: list[Node] = [
                need.map(rewriter.normal) for need in context.needs(case) if not context.is_random(need)
            ]
            if any(map(context.is_about_chance, (closed, *needed))):
                continue
            moves = (move for side in case.children() for move in rewriter.simplified(side))
            needed += (*(each for move in moves for each in move.conditions()), *context.elements_exist(case))
            needed += (equal(Name(name), 1) for name in ones if name in context.constants)
            environments = islice(constant_values(context, [*conditions, *needed]), _TRIALS)
            if found := next(filter(None, map(Refuter(closed, context).violation, environments)), None):
                at = found.at | dict.fromkeys(sorted(context.indices & {*ones}), ONE.value)
                return found._replace(link=link, at=at), *_closed_forms(case, rewriter)
    return None


def _closed_forms(link: Node, rewriter: Rewriter) -> tuple[list[Step], Prose]:
    """The steps that work out each side, and a remark that gives the results."""
    context = rewriter.context
    sides = filter(context.is_about_chance, link.children())
    truths = {side: context.node(tidy(context.expr(rewriter.normal(side)), context.signs)) for side in sides}
    paths = (rewriter.chain(side, truth) or rewriter.simplified(side) for side, truth in truths.items())
    remark = say("In fact {}.", listed(equal(*pair) for pair in truths.items())) if truths else ()
    return [move.step() for path in paths for move in path], remark
