"""Orients the assumed equations: each is solved for one of its parts, and becomes a substitution."""

from collections.abc import Iterator
from itertools import combinations, product

from symbayes.derivation.step import Step
from symbayes.proofs.context import ProofContext
from symbayes.proofs.logic import complement_of
from symbayes.proofs.matching import node_count
from symbayes.proofs.polynomials import Polynomial, collected, factors_in, key, node_of, numerator
from symbayes.proofs.rewriting import Rewriter, Rules
from symbayes.proofs.rules.laws import identically_distributed
from symbayes.proofs.substitutions import Substitution
from symbayes.syntax.chances import chance
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Indexed, Name, Node, Operator, Reduction, Rel, add, equal
from symbayes.syntax.walk import has_operator, mentions, names, walk


def orient_equations(context: ProofContext, rules: Rules) -> None:
    """Each equation is simplified by those before it, and then solved for the most complicated thing in it."""
    # What is assumed of every element must stay about every element.
    rules = [rule for rule in rules if rule != identically_distributed]
    equations = list(_equations(context))
    for equation in equations:
        try:
            _orient(equation, Rewriter(context, rules))
        except ZeroDivisionError:
            context.substitutions.undefined.append(equation.fact)
    # Last, so that they do not hide from the others what they come to: `Cov(X, Y) = 0` as it was typed.
    for one, other, fact, steps in equations:
        for left, right in () if steps else ((one, other), (other, one)):
            is_simpler = not has_operator(right) and (has_operator(left) or not isinstance(right, Reduction))
            if isinstance(left, Operator | Reduction) and is_simpler and key(left) not in map(key, walk(right)):
                context.substitutions.add(Substitution(left, right, fact))


def _orient(equation: Substitution, rewriter: Rewriter) -> None:
    context, (left, right, fact, steps) = rewriter.context, equation
    worked, level = (left - right, ZERO) if rewriter.simplified(right) else (left, right)
    path, gap = rewriter.simplified(worked), numerator(rewriter.expanded(left - right))[0]
    steps += tuple(move.step() for move in path)
    if solved := _solved(gap, context):
        if path or key(solved[0]) not in (key(left), key(right)):
            why = say("By the assumption this is {}, so", level) if path else say("Rearrange the assumption.")
            steps += (Step(why, equal(*solved)),)
        context.substitutions.add(Substitution(*solved, fact, steps))
    elif gap and not context.is_narrowed(fact):
        context.substitutions.left_over.append(Substitution(node_of(gap), ZERO, fact, steps))


def _equations(context: ProofContext) -> Iterator[Substitution]:
    """Those that are assumed, the shortest first, and some that follow from the other assumptions."""
    for fact in sorted(context.facts, key=node_count):
        match fact:
            case Rel((left, right), ("=",)):
                variables = sorted(context.depends(fact), key=repr) if has_operator(fact) else []
                for weight in (ONE, *variables) if variables else ():
                    means = Operator("E", (weight * left,)), Operator("E", (weight * right,))
                    how = say("Take") if weight == ONE else say("Multiply by {}, and take", weight)
                    yield Substitution(*means, fact, (Step(say("{} expectations.", how), equal(*means)),))
                yield Substitution(left, right, fact)
    totals = [(add(chance([case]) for case in cases), ONE) for cases in context.solver.partitions]
    yield from (Substitution(*pair, equal(*pair)) for pair in (*totals, *_products(context)))


def _products(context: ProofContext) -> Iterator[tuple[Node, Node]]:
    """What the independence of two events says where the rules cannot use it.

    That is where the two cannot both happen, and under a condition in a problem that is written without bars.
    """
    has_bars = any(operator.given for operator in context.operators)
    for each in context.independences:
        events = [one for one in each.members if context.is_event(one) and not mentions(one, context.indices)]
        for a, b in combinations(events, 2):
            match each.given:
                case () if context.solver.exclusive or context.solver.certain:
                    pairs = product((a, complement_of(a)), (b, complement_of(b)))
                    for pair in (pair for pair in pairs if not context.possible(*pair)):
                        yield chance(pair), chance(pair[:1]) * chance(pair[1:])
                case (Name() as cause,) if context.is_event(cause) and not has_bars:
                    for c in (cause, complement_of(cause)):
                        yield chance([a, b, c]) * chance([c]), chance([a, c]) * chance([b, c])


def _solved(gap: Polynomial, context: ProofContext) -> tuple[Node, Node] | None:
    """A factor in which the equation `gap = 0` is linear, with a slope that is not 0, and its value."""

    def complexity(factor: Node) -> tuple[int, ...]:
        return has_operator(factor), context.is_random(factor), len(names(factor)), node_count(factor)

    candidates = [each for each in factors_in(gap) if isinstance(each, Operator | Reduction | Name | Indexed)]
    candidates = [each for each in candidates if has_operator(each)] or candidates
    for subject in sorted(candidates, key=complexity)[::-1]:
        own = key(subject)
        holding = [term for term in gap.values() if own in term.factors]
        rest = add(term.node() for term in gap.values() if own not in term.factors)
        slope = add(term.without(own).node() for term in holding)
        is_linear = all(term.factors[own][1] == 1 for term in holding) and own not in map(key, walk(rest - slope))
        is_free = own not in (*names(*context.spans), "pi", *context.indices)
        stays_constant = context.is_random(subject) or not context.is_random(rest - slope)
        if is_linear and is_free and stays_constant and context.sign(slope).nonzero:
            return subject, collected(-rest / slope)
    return None
