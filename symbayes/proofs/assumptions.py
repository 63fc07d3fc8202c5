"""Turning assumed equations into values to put in."""

from collections.abc import Iterator
from itertools import combinations

from symbayes.derivation.step import Step
from symbayes.proofs.knowledge import Known
from symbayes.proofs.logic import negated
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import Polynomial, Term, collected, factors_in, key, node_of, numerator, polynomial
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Indexed, Name, Node, Operator, Reduction, Rel, add, equal
from symbayes.syntax.walk import has_operator, names, walk


def learn(rewriter: Rewriter) -> None:
    """Each equation is simplified by those before it, and then solved for the most complicated thing in it."""
    setting = rewriter.setting
    equations = list(_equations(setting))
    for equation, fact, steps in equations:
        try:
            _take_in(equation, fact, steps, rewriter)
        except ZeroDivisionError:
            setting.known.undefined.append(fact)
    # Last, so that they do not hide from the others what they come to: `Cov(X, Y) = 0` as it was typed.
    for equation, fact, steps in equations:
        for left, right in (equation.terms, equation.terms[::-1]) if not steps else ():
            plain = not has_operator(right) and key(left) not in map(key, walk(right))
            if (
                isinstance(left, Operator | Reduction)
                and plain
                and (has_operator(left) or not isinstance(right, Reduction))
            ):
                setting.known.add(Known(left, right, fact, (), setting.cast.is_narrowed(fact)))
    rewriter.forget()


def _take_in(equation: Rel, fact: Node, steps: tuple[Step, ...], rewriter: Rewriter) -> None:
    setting, (left, right) = rewriter.setting, equation.terms
    path = rewriter.simplified(left - right)
    gap = numerator(polynomial(rewriter.normal(left - right)))[0]
    working, narrowed = (*steps, *(move.step() for move in path)), setting.cast.is_narrowed(fact)
    if solved := _solved(gap, setting):
        if path or key(solved[0]) not in (key(left), key(right)):
            working += (Step(say("By the assumption this is 0, so"), equal(*solved)),)
        setting.known.add(Known(*solved, fact, working, narrowed))
        rewriter.forget()
    elif gap and not narrowed:
        setting.known.left_over.append(Known(node_of(gap), ZERO, fact, working))


def _equations(setting: Setting) -> Iterator[tuple[Rel, Node, tuple[Step, ...]]]:
    """Each equation, the assumption behind it, and the steps from that to it."""
    cast = setting.cast
    for fact in sorted(setting.facts, key=_effort):
        if not (isinstance(fact, Rel) and fact.ops == ("=",)):
            continue
        if setting.is_random(fact) and has_operator(fact):
            for weight in (ONE, *sorted(cast.depends(fact), key=repr)):
                means = equal(*(Operator("E", (weight * side,)) for side in fact.terms))
                how = (
                    say("Take expectations.")
                    if weight == ONE
                    else say("Multiply by {}, and take expectations.", weight)
                )
                yield means, fact, (Step(how, means),)
        yield fact, fact, ()
    for cases in setting.outcomes.partitions:
        whole = equal(add(Operator("P", (case,)) for case in cases), ONE)
        yield whole, whole, ()
    for product in _products(setting):
        yield product, product, ()


def _products(setting: Setting) -> Iterator[Rel]:
    """What the independence of two events says where the rules cannot use it."""
    for structure in (each.structure for each in setting.independences):
        events = [each for each in structure.members if setting.cast.is_event(each)]
        if not setting.cast.indices.isdisjoint(names(*events, *structure.given)):
            continue
        for first, second in combinations(events, 2):
            pairs = [(a, b) for a in (first, negated(first)) for b in (second, negated(second))]
            for pair in (
                pairs if not structure.given and (setting.outcomes.exclusive or setting.outcomes.certain) else ()
            ):
                if not setting.outcomes.possible(*pair):
                    yield equal(Operator("P", pair), Operator("P", pair[:1]) * Operator("P", pair[1:]))
            match structure.given:
                case (Name() as cause,) if setting.cast.is_event(cause) and not any(
                    each.given for each in setting.operators
                ):
                    for case in (cause, negated(cause)):
                        both, one, other, neither = (
                            Operator("P", (*each, case)) for each in (pairs[0], (first,), (second,), ())
                        )
                        yield equal(both * neither, one * other)


def _effort(fact: Node) -> int:
    return sum(1 + 3 * (isinstance(part, Operator) and part.name in ("Var", "Cov")) for part in walk(fact))


def _solved(gap: Polynomial, setting: Setting) -> tuple[Node, Node] | None:
    sizes = names(*setting.cast.spans)
    candidates = [each for each in factors_in(gap) if isinstance(each, Operator | Reduction | Name | Indexed)]
    candidates.sort(key=lambda each: _complexity(each, setting))
    for subject in reversed(candidates):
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
