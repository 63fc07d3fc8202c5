"""Showing that assumptions cannot all hold."""

from symbayes.algebra.signs import Facts, facts_in, holds
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.surpluses import Search
from symbayes.proofs.terms import collected, product, single_term
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ZERO, Rel, node
from symbayes.syntax.walk import literal


def contradiction(rewriter: Rewriter) -> Prose | None:
    setting = rewriter.setting
    if not setting.outcomes.possible():
        return say("No outcome satisfies {}.", listed(dict.fromkeys(source for _, source in setting.outcomes.certain)))
    for fact in setting.known.undefined:
        return say("By the other assumptions, {} divides by 0 or has a condition of probability 0.", fact)
    for known in setting.known.left_over:
        if literal(known.subject):
            return say(
                "With the other assumptions, {} comes to {}.",
                known.fact,
                known.fact.map(lambda side: collected(rewriter.normal(side))),
            )
    for fact in setting.facts:
        if (
            isinstance(fact, Rel)
            and fact.ops == ("!=",)
            and collected(rewriter.normal(fact.terms[0] - fact.terms[1])) == ZERO
        ):
            return say("The other assumptions make the two sides of {} equal.", fact)
    if found := Search(ZERO, rewriter, strict=True).impossibility():
        if term := single_term(found.node):
            found = found._replace(node=product(found.node, node(1 / abs(term.scale))))
        value = collected(rewriter.normal(found.node))
        return say("It must be that {}, and yet by the assumptions this is {}.", found.claim(), value)
    stated = setting.relations([*setting.facts, *setting.cast.implied()])
    for fact in stated:
        others = Facts.of(each for each in stated if each is not fact)
        if any(holds(each, others) is False for each in facts_in(fact)):
            return say("{} cannot hold along with the other assumptions.", fact)
    return None
