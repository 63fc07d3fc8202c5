"""Showing that assumptions cannot all hold."""

from symbayes.algebra.signs import Facts, holds
from symbayes.proofs.certificates import CertificateSearch
from symbayes.proofs.polynomials import monomial, node_of, product
from symbayes.proofs.rewriting import Rewriter
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ONE, ZERO, Rel, node
from symbayes.syntax.walk import literal


def contradiction(rewriter: Rewriter) -> Prose | None:
    context = rewriter.context
    if not context.possible():
        return say("No outcome satisfies {}.", listed(dict.fromkeys(context.solver.certain.values())))
    for fact in context.substitutions.undefined:
        return say("By the other assumptions, {} divides by 0 or has a condition of probability 0.", fact)
    for fact in (each.fact for each in context.substitutions.left_over if literal(each.subject)):
        worked = fact.map(lambda side: node_of(rewriter.expanded(side)))
        return say("With the other assumptions, {} comes to {}.", fact, worked)
    for fact in context.facts:
        if isinstance(fact, Rel) and fact.ops == ("!=",) and not rewriter.expanded(fact.terms[0] - fact.terms[1]):
            return say("The other assumptions make the two sides of {} equal.", fact)
    if found := CertificateSearch(ZERO, rewriter, strict=True).impossibility():
        found = found._replace(node=product(found.node, node(1 / abs(monomial(found.node).scale or ONE.value))))
        value = node_of(rewriter.expanded(found.node))
        return say("It must be that {}, and yet by the assumptions this is {}.", found.claim(), value)
    stated = [*context.facts, *context.implied()]
    for fact in stated:
        others = Facts(context.consequences(each for each in stated if each is not fact))
        if any(holds(each, others) is False for each in context.consequences([fact])):
            return say("{} cannot hold along with the other assumptions.", fact)
    return None
