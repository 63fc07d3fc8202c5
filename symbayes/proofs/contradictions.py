"""Showing that assumptions cannot all hold."""

from symbayes.algebra.signs import Facts, facts_in, holds
from symbayes.notation.prose import listed, say
from symbayes.notation.tree import ZERO, Rel, relation
from symbayes.notation.walk import literal
from symbayes.proofs.inequalities import Search
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.terms import collected
from symbayes.steps.step import Step


def contradiction(rewriter: Rewriter) -> list[Step] | None:
    """The steps claim nothing: there is no world in which to check them."""
    setting = rewriter.setting
    if not setting.possible():
        return [Step(say("No outcome satisfies {}.", listed(dict.fromkeys(source for _, source in setting.certain))))]
    for fact in setting.known.undefined:
        return [Step(say("By the other assumptions, {} divides by 0 or has a condition of probability 0.", fact))]
    for known in setting.known.left_over:
        if literal(known.subject):
            return [
                Step(say("With the other assumptions, {} comes to {}.", known.fact, relation(known.subject, "=", ZERO)))
            ]
    for fact in setting.facts:
        if (
            isinstance(fact, Rel)
            and fact.ops == ("!=",)
            and collected(rewriter.normal(fact.terms[0] - fact.terms[1])) == ZERO
        ):
            return [Step(say("The other assumptions make the two sides of {} equal.", fact))]
    if found := Search(ZERO, rewriter, strict=True).impossibility():
        value = collected(rewriter.normal(found.node))
        return [Step(say("It must be that {}, and yet by the assumptions this is {}.", found.claim(), value))]
    stated = setting.relations([*setting.facts, *setting.cast.implied()])
    for fact in stated:
        others = Facts.of(each for each in stated if each is not fact)
        if any(holds(each, others) is False for each in facts_in(fact)):
            return [Step(say("{} cannot hold along with the other assumptions.", fact))]
    return None
