"""Whether working whose lines all hold has arrived, and by way of some step."""

from collections.abc import Sequence

from symbayes.derivation.result import Status
from symbayes.grading.answers.matrices.key import MatrixKey
from symbayes.grading.answers.matrices.verdicts import claim_verdict
from symbayes.grading.working.matrices.labels import DERIVATIVES, Labels, label_of
from symbayes.grading.working.statements import Chain
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Alias, Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import names, without_aliases


def arrives(key: MatrixKey, chains: Sequence[Chain], labels: Labels) -> bool:
    """Some chain ends in the answer. For an estimate, it starts with the unknown."""
    for chain in reversed(chains):
        first, last = (labels.meant(chain.terms[at]) for at in (0, -1))
        answer = first if key.is_own(last) else last
        if key.result.status == Status.IMPLICIT:
            answer = equal(*map(labels.meant, chain.terms[-2:]))
        elif key.is_estimate and not (key.is_own(first) or key.is_own(last)):
            continue
        if claim_verdict(key, answer).status == "correct":
            return True
    return False


def formulas_in(chains: Sequence[Chain], labels: Labels) -> set[Node]:
    """Those that are written out, as against named."""

    def is_written_out(term: Node) -> bool:
        shown = term.shown if isinstance(term, Alias) else term
        is_named = isinstance(shown, Name | Operator) or label_of(shown) in (
            "hat",
            "zeros",
            *DERIVATIVES,
            *labels.names,
        )
        return bool(names(term)) and not is_named

    return {without_aliases(term) for chain in chains for term in chain.terms if is_written_out(term)}


def proves(claim: Rel, chains: Sequence[Chain]) -> bool:
    """A path of links leads from one side to the other, through some formula between."""
    start, goal = plain(claim.terms[0]), plain(claim.terms[-1])
    links = [(*map(plain, link.terms), *link.ops) for chain in chains for link in chain.links]
    edges = {(first, second) for first, second, op in links if op in ("=", claim.ops[0])}
    edges = (edges | {(second, first) for first, second, op in links if op == "="}) - {(start, goal)}
    reached = {start}
    for _ in edges:
        reached |= {second for first, second in edges if first in reached}
    return goal in reached
