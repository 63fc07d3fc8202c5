"""Where no rule leads from the stated probabilities to the answer: the facts as equations, solved."""

from contextlib import suppress

import sympy

from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.step import Step, Table
from symbayes.model.problem import Structure
from symbayes.probability.credal.envelopes import is_known
from symbayes.probability.credal.exact import reduced, written
from symbayes.probability.credal.sample_space import stated
from symbayes.probability.knowledge_base import Identity, KnowledgeBase
from symbayes.probability.working.event_rules import event_rules
from symbayes.syntax.chances import both, chance, conjuncts, operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ZERO, Alias, Mul, Name, Node, Operator, Pow, Rel, equal
from symbayes.syntax.walk import has_operator, substitute, walk

_MOST_UNKNOWNS = 16
_LONGEST = 200  # nodes in an equation that is shown


def solve_facts(kb: KnowledgeBase) -> list[Step]:
    """Solves, once, for the quantities that the facts give only indirectly, which then count as stated."""
    if kb.is_solved:
        return []
    kb.is_solved, (region, *others) = True, kb.credal.regions
    news = {}
    for name in (name for name in (*kb.credal.constraints.unknowns, *region.pinned) if name in region.solved):
        subject, value = written(name), reduced(name, region)
        is_new = not (isinstance(subject, Operator) and kb.is_stated(subject))
        if is_new and is_known(value, region) and all(reduced(name, each) == value for each in others):
            news[subject] = kb.numerals.tree(value)
    facts = [each for each in kb.graph.leftover if isinstance(each, Rel) and has_operator(each)]
    is_shown = (news or others) and len(facts) <= _MOST_UNKNOWNS
    steps = [step for fact in facts if is_shown and (step := _equation(kb, fact))]
    also = ", with the assumptions" if any(isinstance(each, Structure) for each in kb.graph.leftover) else ""
    how = say("Solve the facts{}. Probabilities are never negative, and those of all the outcomes add up to 1.", also)
    if len(steps) == len(news) and not also and all(_is_linear(step.claim) for step in steps):
        how = say("Solve for {}.", listed(news))
    if len(news) > 3:
        table = Table((("unknown",), ("value",)), tuple(((each,), (Alias(news[each], each),)) for each in news))
        steps.append(Step(how, figure=table if len(news) <= 2 * _MOST_UNKNOWNS else None))
    elif news:
        steps.append(Step(how, both([equal(*pair) for pair in news.items()])))
    kb.stated |= {kb.key(each): (each, number) for each, number in news.items() if isinstance(each, Operator)}
    return steps


def _equation(kb: KnowledgeBase, fact: Rel) -> Step | None:
    left, right = (in_unknowns(kb, side) if has_operator(side) else side for side in fact.terms)
    if left is None or right is None or left == right or (left, right) == fact.terms:
        return None
    subject, reason = fact.terms[0], say("Write {} in the unknowns.", fact)
    if not stated(fact) or left == subject:
        return Step(reason, Rel((left, right), fact.ops))
    if (rule := _rule_for(kb, subject)) and rule.formula:
        values: dict[Node, Node] = {each: _in_stated(kb, each) for each in operators(rule.formula)}
        lines = subject, rule.formula, substitute(rule.formula, values), right
        is_product = any(isinstance(each, Mul) for each in values.values())
        return Step(say("{}{}", rule.reason, " Use independence too." * is_product), equal(*dict.fromkeys(lines)))
    return Step(reason, equal(subject, left, right))


def _in_stated(kb: KnowledgeBase, part: Operator) -> Node:
    """With the stated numbers in, once a joint probability of independent events is a product."""
    if kb.is_stated(part):
        return kb.stated[kb.key(part)][1]
    if (events := conjuncts(*part.args))[1:] and not part.given and kb.are_independent(events, ()):
        return Mul(tuple(_in_stated(kb, chance([each])) for each in events))
    return in_unknowns(kb, part) or part


def _is_linear(claim: Node | None) -> bool:
    """Whether it is an equation with no product of the unknowns."""
    products = (part for part in walk(claim or ZERO) if isinstance(part, Mul | Pow))
    is_equation = isinstance(claim, Rel) and {*claim.ops} == {"="}
    return is_equation and all(isinstance(each, Mul) and len([*operators(each)]) < 2 for each in products)


def _rule_for(kb: KnowledgeBase, subject: Node) -> Identity | None:
    """The first that writes a plain probability in others, and holds whatever the unknowns are."""
    if not isinstance(subject, Operator) or subject.name != "P" or subject.given or not kb.space.are_listed([subject]):
        return None
    with suppress(Unworkable, Undefined):
        for rule in event_rules(kb, subject):
            if rule.formula and has_operator(rule.formula) and in_unknowns(kb, rule.formula - subject) == ZERO:
                return rule
    return None


def in_unknowns(kb: KnowledgeBase, formula: Node) -> Node | None:
    """As the tables give it before anything is solved; None if that is too long to read."""
    try:
        raw = kb.credal.quantity(formula)
    except (Unworkable, Undefined):
        return None
    if not sympy.denom(raw).free_symbols:
        raw = sympy.expand(raw, power_exp=False)
    tree = written(raw, kb.space.problem.order)
    return tree if sum(1 for _ in walk(tree)) <= _LONGEST else None


def conclusion(kb: KnowledgeBase, target: Node) -> Identity:
    """The last resort, which reports a value and says little of how it was found."""
    if pending := kb.credal.integrator.pending(kb.space.bases(target)):
        variables = listed(map(Name, reversed(pending)))
        return Identity(say("Sum or integrate over {}, each by its law given its arguments.", variables))
    if kb.credal.constraints.unknowns:
        tree = in_unknowns(kb, target)
        shown = (tree,) if tree and has_operator(tree) else ()
        return Identity(say("Every distribution that satisfies the facts gives it the same value."), symbols=shown)
    return Identity(say("Add up over the outcomes, each with its probability."))
