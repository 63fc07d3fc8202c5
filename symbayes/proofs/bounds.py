"""Bounds that settle a claim alone. Each is the mean of an inequality between outcomes, fitted to the claim."""

from collections.abc import Hashable, Iterator
from itertools import permutations, product

from symbayes.derivation.step import Step
from symbayes.proofs.averaging import Averaging
from symbayes.proofs.context import ProofContext
from symbayes.proofs.lemmas import Lemmas, averaged
from symbayes.proofs.logic import threshold
from symbayes.proofs.matching import contains, subtrees
from symbayes.proofs.nonnegativity import Certificate, by_inspection, certified, composed, gap_of
from symbayes.proofs.polynomials import collected, key
from symbayes.syntax.chances import negated
from symbayes.syntax.evaluation.evaluator import switches
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, TWO, ZERO, Alias, Call, Name, Node, Operator, Rel, add, call, equal, relation


def kinks_in(formula: Node, context: ProofContext) -> list[Node]:
    """The constants at which the functions under its means bend, as `abs(X - c)` does at c."""
    found: dict[Hashable, Node] = {}
    for gap in (gap for each in subtrees(Operator, formula) if each.name == "E" for gap in switches(each)):
        terms = linear_terms(gap, context.is_random)
        slope, rest = (add(scale for scale, core in terms if (core == ONE) == wanted) for wanted in (False, True))
        if len({core for _, core in terms} - {ONE}) == 1 and key(slope) != key(ZERO):
            point = collected(-rest / slope)
            found[key(point)] = point
    return list(found.values())


class Bounds:
    def __init__(self, lemmas: Lemmas) -> None:
        self.lemmas, self.context, self.rewriter = lemmas, lemmas.context, lemmas.rewriter

    def __iter__(self) -> Iterator[Certificate]:
        for part in (each for each in self.lemmas.chances if len(each.args) == 1 and not each.given):
            if found := threshold(part.args[0], self.context.is_random):
                variable, level, above = found
                tails = (
                    {1: part.args[0], -1: negated(part.args[0])}
                    if above
                    else {-1: part.args[0], 1: negated(part.args[0])}
                )
                yield from self.parabolas(variable, level, tails)
                yield from self.exponentials(variable, level, tails)
        yield from self.supporting_lines()

    def _mean_of(self, gap: Node, why: str, *fillers: Node) -> Iterator[Certificate]:
        yield from filter(None, [averaged(Averaging(self.context), certified(gap, why, *fillers)).proof()])

    def _as_stated(self, moment: Node) -> Node:
        known = self.context.substitutions.of(moment, self.context.differ)
        return known.value if known else moment

    def parabolas(self, variable: Node, level: Node, tails: dict[int, Node]) -> Iterator[Certificate]:
        """Cantelli's: of the parabolas above the indicator of one tail, take that with the least mean."""
        terms = linear_terms(variable, self.context.is_random)
        shift = add(scale for scale, core in terms if core == ONE)
        variable = collected(variable - shift)
        mean, variance = (self._as_stated(Operator(name, (variable,))) for name in ("E", "Var"))
        reach = collected(self.rewriter.normal(level - shift - mean))
        if not ((way := self.context.sign(reach)).side and way.nonzero):
            return
        event, deviation = tails[way.side], variable - mean
        if way.side < 0:
            deviation, reach = mean - variable, collected(-reach)
        c = Alias(Name(self.context.fresh("cut", self.lemmas.target)), variance / reach)
        chance, square, least = Operator("P", (event,)), (deviation + c) ** 2, (reach + c) ** 2
        bound = variance / (variance + reach**2)
        why = "Shift by {}, the constant that will make the bound least. Where {}, {} is at least {}."
        shifted = say(why, equal(c.shown, c.meaning), event, square, least)
        mean_square = Rel((chance, Operator("E", (square,)) / least, (variance + c**2) / least), ("<=", "="))
        steps = (
            Step(shifted, relation(call("indicator", event), "<=", square / least)),
            Step(say("Take expectations. {} has mean 0, so the cross term vanishes.", deviation), mean_square),
            Step(say("Put in the value of {}, and cancel.", c.shown), relation(chance, "<=", bound)),
        )
        yield Certificate(bound - chance, steps)

    def exponentials(self, variable: Node, level: Node, tails: dict[int, Node]) -> Iterator[Certificate]:
        """Chernoff's: the indicator of a tail lies below an exponential, at each rate that the claim has."""
        context = self.context
        exponents = (each.args[0] for each in subtrees(Call, self.lemmas.target) if each.name == "exp")
        rates = (scale for each in exponents for scale, core in linear_terms(each, context.is_random) if core != ONE)
        for rate in dict.fromkeys(rates):
            if side := context.sign(rate).side:
                why = "Where {} the exponent is not negative, and elsewhere an exponential is still positive:"
                above = call("exp", rate * (variable - level))
                yield from self._mean_of(above - call("indicator", tails[side]), why, tails[side])

    def supporting_lines(self) -> Iterator[Certificate]:
        """Moving a kink changes a mean by at least the distance times an assumed slope, such as 2 P(X <= m) - 1."""
        context, average = self.context, Averaging(self.context)
        whole, kinks = average.integrand(self.lemmas.target), kinks_in(self.lemmas.target, context)
        equations = (each for each in context.facts if isinstance(each, Rel) and each.ops == ("=",))
        stated = (*self.lemmas.inequalities, *(Rel(each.terms, (op,)) for each in equations for op in ("<=", ">=")))
        slopes = [each for each in stated if contains(each, "P")] if whole and len(kinks) == 2 else []
        for (first, second), fact, jump in product(permutations(kinks, 2), slopes, (TWO, ONE)):
            distance, slope = by_inspection(first - second, context), average.integrand(gap_of(fact))
            if whole and distance and slope and (rest := by_inspection(whole - jump * distance.node * slope, context)):
                assumed, (mean,) = self.lemmas.stated(fact), filter(None, [averaged(average, rest).proof()])
                yield composed(mean.node + jump * distance.node * assumed.node, (mean, distance, assumed), False)
