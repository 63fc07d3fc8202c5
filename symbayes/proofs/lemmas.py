"""Inequalities that may help with a claim, each with its proof from first principles."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations, permutations, product
from typing import NamedTuple

import sympy

from symbayes.algebra.bridge import symbol
from symbayes.algebra.factoring import factored
from symbayes.algebra.signs import sign
from symbayes.derivation.step import Step
from symbayes.proofs.averaging import Averaging
from symbayes.proofs.logarithms import weighted_logarithms
from symbayes.proofs.logic import all_of, complement_of, simple_events, threshold
from symbayes.proofs.matching import subtrees
from symbayes.proofs.nonnegativity import Certificate, branches, by_inspection, certified, gap_of
from symbayes.proofs.polynomials import Monomial, collected, key, polynomial
from symbayes.proofs.polynomials import product as scaled
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.rules.sums import size
from symbayes.syntax.chances import chance, clauses
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    IndexRange,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    add,
    call,
    equal,
    multiply,
    relation,
)
from symbayes.syntax.walk import has_operator, names, outermost, substitute, walk

_MOST_EVENTS = 5
_MOST_ROOTS = 6
_TANGENT = {1: "convex, so it lies above its tangent", -1: "concave, so it lies below its tangent"}


class Lemma(NamedTuple):
    """`node` may be non-negative. `proof` is asked for only once it is known to help, and may fail."""

    node: Node
    proof: Callable[[], Certificate | None]
    strict: bool = False

    @staticmethod
    def of(certificate: Certificate) -> "Lemma":
        return Lemma(certificate.node, lambda: certificate, certificate.strict)


class Lemmas:
    """The candidates for a formula that should be non-negative, going by what it and the assumptions mention."""

    def __init__(self, target: Node, rewriter: Rewriter) -> None:
        self.target, self.rewriter, self.context = target, rewriter, rewriter.context
        facts = [fact for fact in self.context.facts if isinstance(fact, Rel)]
        self.inequalities = [fact for fact in facts if fact.ops[0][0] in "<>" and not self.context.is_narrowed(fact)]
        parts = dict.fromkeys(subtrees(Node, target, rewriter.normal(target), *facts))
        self.chances = [part for part in parts if isinstance(part, Operator) and part.name == "P"]
        self.averaged: dict[Averaging, list[Node]] = {}  # what stands under each
        for part in parts:
            match part:
                case Operator("E" | "Var" | "Cov" as name, args, given):
                    insides = (*args, args[0] ** 2) if name == "Var" else args
                    self.averaged.setdefault(Averaging(self.context, given), []).extend(insides)
                case Reduction("sum" | "mean", body, IndexRange() as span):
                    self.averaged.setdefault(Averaging(self.context, span=span), []).append(body)

    def __iter__(self) -> Iterator[Lemma]:
        """One about single outcomes is of no use to a claim about means."""
        context, seen = self.context, set()
        of_means = has_operator(self.target) and not context.is_random(self.target)
        kinds = (self.assumed, self.regions, self.squares, self.pointwise, self.tails, self.unions)
        for kind in (*kinds, self.cauchy_schwarz, self.jensen, self.tangents, self.gibbs):
            for each in kind():
                lemma = each if isinstance(each, Lemma) else self._inspected(each)
                if key(lemma.node) not in seen and not (of_means and context.is_random(lemma.node)):
                    seen.add(key(lemma.node))
                    yield lemma

    def _inspected(self, node: Node, strict: bool = False) -> Lemma:
        """What a method below yields as a bare formula is to be proved by inspection."""
        return Lemma(node, partial(by_inspection, node, self.context), strict)

    def assumed(self) -> Iterator[Lemma]:
        """Each inequality as typed and times the probabilities of its conditions, and each equation not solved."""
        for fact in self.inequalities:
            stated = self.stated(fact)
            needs = (need.terms[0] for need in self.context.needs(fact) if need.ops == (">",))
            weights = dict.fromkeys(need for need in needs if isinstance(need, Operator))
            yield from map(Lemma.of, (stated, stated._replace(node=multiply((*weights, stated.node)))))
        for zero, _, equation, steps in self.context.substitutions.left_over:
            why = say("By the assumption {}:", equation)
            for gap in (zero, collected(-zero)):
                yield Lemma.of(Certificate(gap, (Step(why, equal(gap, 0), steps=steps),)))

    def stated(self, fact: Rel) -> Certificate:
        why = "By the definition of the median, {}:" if fact in self.context.defining else "By the assumption {}:"
        return certified(gap_of(fact), why, fact, strict=fact.ops[0] in "<>")

    def regions(self) -> Iterator[Lemma | Node]:
        """The probability of each region of the Venn diagram."""
        context = self.context
        chances = [*self.chances, *(chance([union]) for union in context.solver.families.values())]
        free = {*context.constants, *context.random, *names(self.target)}
        written = (event for each in chances for event in simple_events(*each.args, *context.split(each.given)[0]))
        events = [each for each in {key(event): event for event in written}.values() if free >= {*names(each)}]
        if len(events) > _MOST_EVENTS:
            events = [each for each in events if each in walk(self.target)]
        conditions = dict.fromkeys(context.split(each.given)[1] for each in chances)
        for variables in conditions if 0 < len(events) <= _MOST_EVENTS else ():
            union = chance([Logic("or", tuple(events))], variables)
            if len(events) == 2 and key(union) not in map(key, self.chances):
                at_most_one = Step(say("No probability exceeds 1."), relation(union, "<=", 1))
                yield Lemma.of(Certificate(1 - union, (at_most_one,)))
            regions = product(*((event, complement_of(event)) for event in events))
            yield from (chance(region, variables) for region in regions if context.possible(*region))
        positive = (each for each in chances if not each.given and context.is_conditioned_on(each.args))
        yield from (self._inspected(each, strict=True) for each in positive)

    def _roots(self, average: Averaging) -> list[Node]:
        """What is squared or multiplied under the average."""
        found: list[Node] = []
        polynomials = (polynomial(inside, lambda bracket: False) for inside in self.averaged[average])
        for term in (term for each in polynomials for term in each.values()):
            moving = {own: pair for own, pair in term.factors.items() if average.varies(pair[0])}
            if moving and all(power % 2 == 0 for _, power in moving.values()):
                found.append(Monomial(ONE.value, {own: (base, k // 2) for own, (base, k) in moving.items()}).node())
            elif all(power == 1 for _, power in moving.values()):
                found += (base for base, _ in moving.values())
        return list({key(each): each for each in found}.values())[:_MOST_ROOTS]

    def squares(self) -> Iterator[Node]:
        conditions = [average.given for average in self.averaged if self.context.split(average.given)[1]]
        for average in self.averaged:
            roots = self._roots(average)
            mixed = [each for u, v in combinations(roots, 2) for each in (collected(u - v), collected(u + v))]
            for u in (*roots, *mixed):
                yield average.total((u - average.of(u)) ** 2) if average.span else average.covariance(u, u)
                if not average.span and not average.given:
                    yield from (average.of(Operator("Var", (u,), given)) for given in conditions)
            yield from (each for u in (*mixed, *roots) for each in (average.total(u**2), average.of(u) ** 2))

    def pointwise(self) -> Iterator[Lemma | Node]:
        """Averages of what is non-negative at every outcome: the whole claim under one average, or assumed gaps."""
        gaps = [gap_of(fact) for fact in self.inequalities if not has_operator(fact)]
        for average in self.averaged or [Averaging(self.context)]:
            own = list(filter(average.varies, gaps))
            yield from (self._inspected(average.total(gap), self.context.sign(gap).positive) for gap in own)
            wholes = filter(None, map(average.integrand, (self.target, self.rewriter.normal(self.target))))
            yield from map(average.total, (*wholes, *(a * b for a, b in combinations(own, 2))))
            yield from (average.of(a) * average.of(b) for a, b in combinations(own, 2))
            for inside in self.averaged.get(average, ()):
                if isinstance(inside, Call) and inside.name in ("abs", "max", "min"):
                    gaps_to_branches = (u - inside if inside.name == "min" else inside - u for u in branches(inside))
                    yield from map(average.total, gaps_to_branches)

    def tails(self) -> Iterator[Lemma | Node]:
        """Markov's and Chebyshev's: an indicator lies below a line or a parabola."""
        context = self.context
        for part in self.chances:
            average, happens = Averaging(context, part.given), call("indicator", all_of(part.args))
            match [threshold(event, context.is_random) for event in clauses(part.args)]:
                case [(variable, level, above)]:
                    beyond = happens if above else 1 - happens
                    if context.sign(level).positive:
                        yield average.of(variable / level - beyond)
                        why = "Where the indicator is 1 the ratio is at least 1, and elsewhere it is at least 0:"
                        yield averaged(average, certified(scaled(variable**2) / scaled(level**2) - beyond, why))
                    mean = collected(self.rewriter.normal(average.of(variable)))
                    if not has_operator(mean) and context.sign(level - mean).nonzero:
                        yield average.of((variable - mean) ** 2 / (level - mean) ** 2 - beyond)
                case [(variable, low, True), (other, high, False)] if variable == other:
                    middle, reach = collected((low + high) / 2), collected((high - low) / 2)
                    if context.sign(reach).positive:
                        yield average.of((variable - middle) ** 2 / reach**2 - (1 - happens))

    def unions(self) -> Iterator[Lemma]:
        """Boole's and Bonferroni's, for any number of events."""
        for part in self.chances:
            match part.args:
                case (Reduction("any" | "all" as op, body, IndexRange() as span) as whole,):
                    counted, happens = Reduction("sum", call("indicator", body), span), call("indicator", whole)
                    why = "If any of the events happens, at least one indicator is 1."
                    if op == "all":
                        why = "Unless all the events happen, at least one indicator is 0."
                    gap = counted - happens if op == "any" else happens + size(span) - 1 - counted
                    yield averaged(Averaging(self.context, part.given), certified(gap, why))

    def cauchy_schwarz(self) -> Iterator[Lemma]:
        for average in self.averaged:
            for u, v in combinations(self._roots(average), 2):
                for inner in (average.product,) if average.span else (average.product, average.covariance):
                    gap = inner(u, u) * inner(v, v) - inner(u, v) ** 2
                    yield Lemma(gap, partial(self._by_discriminant, gap, u, v, inner))

    def _by_discriminant(self, gap: Node, u: Node, v: Node, inner: Callable[[Node, Node], Node]) -> Certificate | None:
        combination, t = inner(v, v) * u - inner(u, v) * v, Name(self.context.fresh("tsr", u, v))
        square, line = inner(combination, combination), u - t * v
        start, path = by_inspection(square, self.context), self.rewriter.chain(square, inner(v, v) * gap)
        if not (start and path):
            return None
        if isinstance(square, Operator) and square.name == "Var":
            start = start._replace(steps=(Step(say("A variance is never negative."), relation(square, ">=", ZERO)),))
        why = "Divide by {}. If that is 0, then {} is a line in {} that is never negative, so {} = 0 too. "
        fillers, steps = (inner(v, v), inner(line, line), t, inner(u, v)), (move.step() for move in path)
        return certified(gap, f"{why}This is the Cauchy–Schwarz inequality.", *fillers, after=(*start.steps, *steps))

    def jensen(self) -> Iterator[Lemma]:
        """A convex function lies above its tangent at the mean, and at any bound on the mean."""
        context, t = self.context, Name(self.context.fresh("tuv", self.target))
        for average, insides in self.averaged.items():
            for whole, u in permutations(dict.fromkeys((*insides, *_arguments(insides, average))), 2):
                function, mean = substitute(whole, {u: t}), average.of(u)
                is_plain = t.id in names(function) and t.id not in names(*outermost(function))
                is_of_one = average.varies(u) and not average.varies(function)
                if is_plain and is_of_one and (side := self._curvature(function, t, u)):
                    slope = context.node(context.expr(function).diff(symbol(t.id)))
                    for point in (mean, *self._levels(mean, u)):
                        tangent = substitute(function, {t: point}) + scaled(substitute(slope, {t: point}), u - point)
                        gap = whole - tangent if side > 0 else tangent - whole
                        why = "By the sign of its second derivative, {} is {} at {}."
                        yield averaged(average, certified(gap, why, function, _TANGENT[side], equal(t, point)))

    def _levels(self, mean: Node, variable: Node) -> Iterator[Node]:
        """The assumed bounds on a mean, if they lie inside any half-line that holds the variable."""
        side = self.context.sign(variable).side
        for fact in (each for each in self.inequalities if mean in each.terms):
            level = fact.terms[fact.terms[0] == mean]
            if not self.context.is_about_chance(level) and (not side or self.context.sign(side * level).positive):
                yield level

    def _curvature(self, function: Node, letter: Name, variable: Node) -> int:
        """1 if convex and -1 if concave, on a line or half-line that holds the variable and has no pole."""
        context, t, side = self.context, symbol(letter.id), self.context.sign(variable).side
        facts, expr = context.signs.assuming(side * t) if side else context.signs, context.expr(function)
        for part in (each for each in sympy.preorder_traversal(expr) if each.has(t)):
            is_power = part.is_Pow and part.exp.is_Integer and part.exp > 0
            is_smooth = is_power or isinstance(part, sympy.Symbol | sympy.Add | sympy.Mul | sympy.exp)
            if not (is_smooth or (isinstance(part, sympy.Pow | sympy.log) and sign(part.args[0], facts).positive)):
                return 0
        return sign(second, facts).side if (second := expr.diff(t, 2)) != 0 else 0

    def tangents(self) -> Iterator[Lemma]:
        """Of the exponential and the logarithm of a constant."""
        for part in (each for each in subtrees(Call, self.target) if not self.context.is_random(each)):
            if part.name == "exp":
                yield Lemma.of(certified(part - 1 - part.args[0], "The function exp is {} at 0.", _TANGENT[1]))
            elif part.name == "log":
                yield Lemma.of(certified(part.args[0] - 1 - part, "The function log is {} at 1.", _TANGENT[-1]))

    def gibbs(self) -> Iterator[Lemma]:
        """Each w ln r is at least w (1 - 1/r), once the logarithms that have the same weight w are joined."""
        context = self.context
        if has_operator(self.target) or not any(each.name == "log" for each in subtrees(Call, self.target)):
            return
        average = next(iter(self.averaged), None)
        bounds, logarithms, rest = [], [], sympy.S.Zero
        for weight, ratio in weighted_logarithms(context.expr(self.target), context.signs):
            w, r = context.node(weight), context.node(ratio)
            if not (context.sign(w).nonnegative and context.sign(r).positive):
                return
            bounds.append(w * (call("log", r) - 1 + context.node(1 / ratio)))
            logarithms.append(w * call("log", r))
            rest += weight / ratio - weight
        if bounds:
            found = certified(add(bounds), "The function log is {} at 1. So ln r ≥ 1 − 1/r.", _TANGENT[-1])
            if bounds[1:] and (gathered := add((*logarithms, context.node(factored(rest))))) != found.node:
                found = certified(gathered, "Gather the terms that have no logarithm.", after=found.steps)
            yield averaged(average, found) if average else Lemma.of(found)


def _arguments(insides: Iterable[Node], average: Averaging) -> Iterator[Node]:
    """The variable of each formula that has only one, as `X` is that of `log(X)`."""
    for each in insides if not average.span else ():
        variable, *others = average.context.depends(each) or [each]
        yield from [variable] * (not others and isinstance(variable, Name))


def averaged(average: Averaging, pointwise: Certificate) -> Lemma:
    why = "Take expectations: a weighted sum of such values is never negative."
    why = "Add up over the sample." if average.span else why
    return Lemma.of(certified(average.total(pointwise.node), why, after=pointwise.steps))
