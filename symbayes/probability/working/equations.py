"""Where no rule leads from the stated probabilities to the answer: the facts as equations, solved."""

from contextlib import suppress
from fractions import Fraction

import sympy

from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.step import Step, Table
from symbayes.model.problem import Structure
from symbayes.probability.credal.exact import reduced, written
from symbayes.probability.credal.space import stated
from symbayes.probability.findings import is_known
from symbayes.probability.working.chances import chance_rules
from symbayes.probability.working.rule import Knowledge, Rule
from symbayes.syntax.chances import both, operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ZERO, Alias, Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import walk

_MOST_UNKNOWNS = 16
_LONGEST = 200  # nodes in an equation that is shown


def solve(knowledge: Knowledge) -> tuple[list[Step], list[tuple[Operator, Node]]]:
    """The steps, and each unknown that they give a value."""
    model, numerals = knowledge.model, knowledge.numerals
    facts = [each for each in knowledge.layout.leftover if isinstance(each, Rel) and any(operators(each))]
    assumed = [each for each in knowledge.layout.leftover if isinstance(each, Structure)]
    region, *others = model.regions
    values = {
        name: reduced(name, region) for name in (*model.constraints.unknowns, *region.pinned) if name in region.solved
    }
    found = {
        name: value
        for name, value in values.items()
        if is_known(value, region) and all(reduced(name, each) == value for each in others)
    }
    solved = [(written(name), numerals.tree(value)) for name, value in found.items()]
    news = [pair for pair in solved if not (isinstance(pair[0], Operator) and knowledge.is_stated(pair[0]))]
    given = [(subject, number) for subject, number in solved if isinstance(subject, Operator)]
    if not news and not others:
        return [], given
    steps = [step for fact in facts if (step := _equation(knowledge, fact))] if len(facts) <= _MOST_UNKNOWNS else []
    also = say(", with the assumptions") if assumed else ()
    how = say("Solve the facts{}. Probabilities are never negative, and those of all the outcomes add up to 1.", also)
    claims = tuple(equal(*pair) for pair in news)
    if 0 < len(claims) <= 3:
        steps.append(Step(how, both(claims)))
    elif claims:
        rows = tuple(((subject,), (Alias(number, subject),)) for subject, number in news)
        steps.append(
            Step(how, figure=Table((("unknown",), ("value",)), rows) if len(rows) <= 2 * _MOST_UNKNOWNS else None)
        )
    return steps, given


def _equation(knowledge: Knowledge, fact: Rel) -> Step | None:
    left, right = (in_unknowns(knowledge, side) if any(operators(side)) else side for side in fact.terms)
    if left is None or right is None or left == right or (left, right) == fact.terms:
        return None
    subject, reason = fact.terms[0], say("Write {} in the unknowns.", fact)
    if not stated(fact) or left == subject:
        return Step(reason, Rel((left, right), fact.ops))
    if (rule := _rule_for(knowledge, subject)) and rule.formula:
        return Step(say("{} {}", reason, rule.reason), equal(*dict.fromkeys((subject, rule.formula, left, right))))
    return Step(reason, equal(subject, left, right))


def _rule_for(knowledge: Knowledge, subject: Node) -> Rule | None:
    """The first that writes a plain probability in others, and holds whatever the unknowns are."""
    if not isinstance(subject, Operator) or subject.name != "P" or subject.given or not knowledge.are_listed([subject]):
        return None
    with suppress(Unworkable, Undefined):
        for rule in chance_rules(knowledge, subject):
            if rule.formula and any(operators(rule.formula)) and in_unknowns(knowledge, rule.formula - subject) == ZERO:
                return rule
    return None


def in_unknowns(knowledge: Knowledge, formula: Node) -> Node | None:
    """As the tables give it before anything is solved; None if that is too long to read."""
    try:
        raw = knowledge.model.quantity(formula)
    except (Unworkable, Undefined):
        return None
    if not isinstance(raw, Fraction) and not sympy.denom(raw).free_symbols:
        raw = sympy.expand(raw, power_exp=False)
    tree = written(raw, knowledge.space.problem.order)
    return tree if sum(1 for _ in walk(tree)) <= _LONGEST else None


def conclusion(knowledge: Knowledge, target: Node) -> Rule:
    """The last resort."""
    space = knowledge.space
    if pending := knowledge.model.integrator.pending(space.bases(target)):
        return Rule(
            say("Sum or integrate over {}, each by its law given its arguments.", listed(map(Name, reversed(pending))))
        )
    if knowledge.model.constraints.unknowns:
        tree = in_unknowns(knowledge, target)
        shown = (tree,) if tree and any(operators(tree)) else ()
        return Rule(say("Every distribution that satisfies the facts gives it the same value."), symbols=shown)
    return Rule(say("Add up over the outcomes, each with its probability."))
