"""Turning assumed equations into values to put in."""

from collections.abc import Iterator
from itertools import combinations

from symbayes.notation.prose import say
from symbayes.notation.tree import ONE, ZERO, Indexed, Name, Node, Operator, Over, Rel, add, equal
from symbayes.notation.walk import names, walk
from symbayes.proofs.knowledge import Known
from symbayes.proofs.logic import negated
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import Polynomial, Term, collected, factors_in, key, node_of, numerator, polynomial
from symbayes.steps.step import Step
from symbayes.worlds.assumed.program import has_operator


def learn(rewriter: Rewriter) -> None:
    """Each equation is simplified by those before it, and then solved for the most complicated thing in it."""
    setting = rewriter.setting
    equations = sorted(_equations(setting), key=lambda each: sum(1 for _ in walk(each[0])))
    typed = []
    for equation, fact, steps in equations:
        left, right = equation.terms
        narrowed = setting.is_narrowed(fact)
        if has_operator(right) and not has_operator(left) and not setting.is_random(left):
            left, right = right, left
        if (
            isinstance(left, Operator | Over)
            and not has_operator(right)
            and not steps
            and key(left) not in map(key, walk(right))
        ):
            typed.append(Known(left, right, fact, (), narrowed))
        path = rewriter.simplified(left - right)
        gap = numerator(polynomial(rewriter.normal(left - right)))[0]
        if not gap:
            continue
        working = (*steps, *(move.step() for move in path))
        if solved := _solved(gap, setting):
            if path or key(solved[0]) != key(left):
                working += (Step(say("By the assumption this is 0, so"), equal(*solved)),)
            setting.known.add(Known(*solved, fact, working, narrowed))
            rewriter.forget()
        elif not narrowed:
            setting.known.left_over.append(Known(node_of(gap), ZERO, fact, working))
    for known in typed:
        setting.known.add(known)
    rewriter.forget()


def _equations(setting: Setting) -> Iterator[tuple[Rel, Node, tuple[Step, ...]]]:
    """Each equation, the assumption behind it, and the steps from that to it."""
    cast = setting.cast
    for fact in setting.facts:
        if not (isinstance(fact, Rel) and fact.ops == ("=",)):
            continue
        yield fact, fact, ()
        if setting.is_random(fact) and has_operator(fact):
            for weight in (ONE, *sorted(cast.depends(fact), key=repr)):
                means = equal(*(Operator("E", (weight * side,)) for side in fact.terms))
                how = (
                    say("Take expectations.")
                    if weight == ONE
                    else say("Multiply by {}, and take expectations.", weight)
                )
                yield means, fact, (Step(how, means),)
    for cases in setting.partitions:
        whole = equal(add(Operator("P", (case,)) for case in cases), ONE)
        yield whole, whole, ()
    for each in setting.independences if setting.exclusive or setting.certain else ():
        members = (
            [member for member in each.structure.members if cast.is_event(member)] if not each.structure.given else []
        )
        for first, second in combinations(members, 2):
            for pair in ((a, b) for a in (first, negated(first)) for b in (second, negated(second))):
                if not setting.possible(*pair):
                    product = equal(Operator("P", pair), Operator("P", pair[:1]) * Operator("P", pair[1:]))
                    yield product, product, ()


def _solved(gap: Polynomial, setting: Setting) -> tuple[Node, Node] | None:
    sizes = names(*setting.cast.spans)
    candidates = [each for each in factors_in(gap) if isinstance(each, Operator | Over | Name | Indexed)]
    for subject in sorted(reversed(candidates), key=lambda each: _complexity(each, setting), reverse=True):
        own = key(subject)
        if own in (*sizes, "pi", *setting.cast.indices) or (
            not has_operator(subject) and any(map(has_operator, candidates))
        ):
            continue
        holding = {powers: term for powers, term in gap.items() if own in term.factors}
        rest = node_of({powers: term for powers, term in gap.items() if powers not in holding})
        scale = add(
            Term(term.scale, {k: pair for k, pair in term.factors.items() if k != own}).node()
            for term in holding.values()
        )
        linear = all(term.factors[own][1] == 1 for term in holding.values())
        elsewhere = any(key(part) == own for each in (rest, scale) for part in walk(each))
        random = setting.is_random(rest - scale) and not setting.is_random(subject)
        if linear and not elsewhere and not random and _is_nonzero(scale, setting):
            return subject, collected(-rest / scale)
    return None


def _complexity(factor: Node, setting: Setting) -> tuple[int, ...]:
    return has_operator(factor), setting.is_random(factor), len(names(factor)), sum(1 for _ in walk(factor))


def _is_nonzero(scale: Node, setting: Setting) -> bool:
    terms = list(polynomial(scale).values())
    if len(terms) != 1:
        return setting.sign(scale).nonzero
    return all(
        (isinstance(base, Operator) and base.name == "P" and not base.given and setting.is_conditioned_on(base.args))
        or setting.sign(base).nonzero
        for base, _ in terms[0].factors.values()
    )
