"""The maximum likelihood and the maximum a posteriori hypothesis."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import sympy

from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.regions import points, solutions
from symbayes.algebra.regions.region import sign_of
from symbayes.algebra.signs import sign
from symbayes.derivation.result import Result, Status
from symbayes.derivation.step import Step, Table
from symbayes.errors import SymbayesError
from symbayes.probability.credal.exact import Quantity, as_typed, lowest_terms, total
from symbayes.probability.findings import Finding
from symbayes.probability.inquiry import Inquiry
from symbayes.probability.quantities import Answer, undefined
from symbayes.probability.tabulating import Case, cases_of, entry, label
from symbayes.syntax.chances import both, chance, conjuncts
from symbayes.syntax.printing import plain
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ONE, Add, Alias, Div, Group, Mul, Name, Node, Operator, Rel, Text, equal
from symbayes.syntax.walk import without_aliases

_MOST_WORKED = 8


def hypothesis_answer(inquiry: Inquiry, asked: Operator, name: str) -> Answer:
    return _Choice(inquiry, asked).answer(name)


class _Choice:
    def __init__(self, inquiry: Inquiry, asked: Operator) -> None:
        self.inquiry, self.asked, self.data = inquiry, asked, conjuncts(*asked.given)
        if asked.name == "ML" and not asked.given:
            raise SymbayesError(f"ML needs the data, as in ML({plain(asked.args[0])} | D).")
        self.findings: dict[Node, Finding] = {}
        self.hypotheses = self._candidates()
        if asked.name == "MAP" or len(asked.args) > 1:
            self.hypotheses = [each for each in self.hypotheses if self.value(chance(each)) != 0] or self.hypotheses

    def _candidates(self) -> list[Case]:
        """Several events that exclude each other are the hypotheses; otherwise each set of values is one."""
        args = self.asked.args
        pairs = (self.value(chance(pair)) for pair in combinations(args, 2))
        if len(args) > 1 and all(map(self.inquiry.space.is_event, args)) and all(each == 0 for each in pairs):
            return [(each,) for each in args]
        return cases_of(self.inquiry, args)

    def finding(self, formula: Node) -> Finding:
        if formula not in self.findings:
            self.findings[formula] = self.inquiry.settle(formula)
        return self.findings[formula]

    def value(self, formula: Operator) -> Quantity | None:
        return self.inquiry.board.known(formula)

    def score(self, hypothesis: Case, kind: str) -> Operator:
        return chance(self.data, hypothesis) if kind == "ML" else chance(hypothesis, self.data)

    def answer(self, name: str) -> Answer:
        asked = self.asked
        for each in self.hypotheses:
            if why := self.finding(self.score(each, asked.name)).why_undefined:
                return undefined(asked, name, why)
        winners = self.winners(asked.name)
        steps = [*self._working(), Step(self._rule(), figure=self._table())]
        if not winners:
            reason = say("The facts do not settle which hypothesis wins.")
            steps.append(Step(say("Which is largest depends on probabilities that the facts leave open.")))
            return Result(name, Status.UNDETERMINED, asked, reason=reason), steps
        steps += [*self._normaliser(), self._verdict(winners), *self._remarks(winners)]
        formula = Group("{}", tuple(map(self._shown, winners))) if winners[1:] else self._shown(winners[0])
        statement = Rel((asked, formula), ("in" if winners[1:] else "=",))
        best = tuple(", ".join(map(as_typed, each)) if each[1:] else _named(each[0]) for each in winners)
        conditions, reason = self.inquiry.conditions(), say("They tie.") if winners[1:] else ()
        return Result(name, Status.DETERMINED, asked, formula, conditions, reason, statement, best), steps

    def _shown(self, hypothesis: Case) -> Node:
        event = both(hypothesis)
        return shown(event.terms[1]) if isinstance(event, Rel) and event.ops == ("=",) else event

    def winners(self, kind: str) -> list[Case]:
        """Empty unless the same hypotheses win in every distribution that satisfies the facts."""
        best = self.hypotheses[0]
        for each in self.hypotheses[1:]:
            with suppress(Unworkable):
                best = each if self._lead(each, best, kind) == 1 else best
        leads = {each: 0 if each == best else self._lead(best, each, kind) for each in self.hypotheses}
        return [] if None in leads.values() else [each for each, lead in leads.items() if lead == 0]

    def _side(self, gap: Quantity) -> int | None:
        """1 or 0, as the gap is positive or zero; None if it is negative."""
        if isinstance(gap, Fraction) or gap.is_number:
            return {1: 1, 0: 0}.get(sign_of(sympy.S(gap)))
        known = sign(gap, self.inquiry.space.known)
        if not known.side:
            raise Unworkable("which hypothesis wins depends on the values of the symbols")
        return 1 if known.side > 0 else None

    def _lead(self, first: Case, second: Case, kind: str) -> int | None:
        """1 if the first always scores higher, 0 if they always tie, and otherwise None."""
        scores = self.score(first, kind), self.score(second, kind)
        values = [self.finding(each).value for each in scores]
        if None not in values:
            return self._side(lowest_terms(values[0] - values[1]))
        finding = self.finding(scores[0] - scores[1])
        if finding.status == Status.DETERMINED:
            return self._side(finding.value)
        low = self._side(finding.bounds[0]) if finding.bounds else 0
        return low if low != 0 else None if self._can_fail(finding) else 1

    def _can_fail(self, finding: Finding) -> bool:
        """Whether a gap is ever zero or less, rather than only coming near zero."""
        evidence = [self.data] if self.asked.name == "MAP" else self.hypotheses
        is_open = False
        for region, gap in finding.cases:
            top, bottom = sympy.fraction(sympy.S(gap))
            needed = (bottom, *(sympy.S(self.inquiry.model.quantity(chance(each), region)) for each in evidence))
            way = sign_of(bottom.xreplace(next(points(region, bottom.free_symbols), {})))
            failing = replace(region, nonzero=(*region.nonzero, *needed), nonnegative=(*region.nonnegative, -way * top))
            for each in solutions([], failing):
                if each.is_plain or next(points(each), None) is not None:
                    return True
                is_open = True
        if is_open:
            raise Unworkable("symbayes cannot tell whether two of the hypotheses can tie")
        return False

    def _parts(self) -> list[Operator]:
        priors = [chance(each) for each in self.hypotheses] if self.asked.name == "MAP" else []
        return [*priors, *(chance(self.data, each) for each in self.hypotheses if self.data)]

    def _working(self) -> list[Step]:
        known = [each for each in self._parts() if self.value(each) is not None]
        return self.inquiry.board.prepare(known) if len(self.hypotheses) <= _MOST_WORKED else []

    def _rule(self) -> Prose:
        data, own = self.data, self.asked.args
        if self.asked.name == "ML":
            return say(
                "Maximum likelihood chooses the hypothesis under which the data are most probable. It needs no prior."
            )
        if not data:
            return say("With no data, the most probable hypothesis is the one with the largest prior.")
        terms: tuple[Node, ...] = chance(own, data), chance(data, own), chance(own)
        posterior, *factors = terms if len(data) <= 4 else map(Text, ("posterior", "likelihood", "prior"))
        rule = equal(posterior, Mul((Name("alpha"), *factors)))
        return say(
            "MAP chooses the largest posterior. By Bayes' rule {}, with the same {} for every hypothesis.",
            rule,
            Name("alpha"),
        )

    def _columns(self, hypothesis: Case) -> dict[str, Operator]:
        prior, likelihood = chance(hypothesis), chance(self.data, hypothesis)
        if self.asked.name == "ML":
            return {"likelihood": likelihood}
        if not self.data:
            return {"prior": prior}
        product, posterior = chance((*self.data, *hypothesis)), chance(hypothesis, self.data)
        return {"prior": prior, "likelihood": likelihood, "product": product, "posterior": posterior}

    def _table(self) -> Table:
        def row(hypothesis: Case) -> Iterator[Prose]:
            yield label(hypothesis)
            for title, cell in self._columns(hypothesis).items():
                yield entry(self.inquiry, cell, self.finding(cell), title == "posterior")

        header = listed(self.asked.args), *((title,) for title in self._columns(self.hypotheses[0]))
        return Table(header, tuple(tuple(row(each)) for each in self.hypotheses))

    def _normaliser(self) -> Iterator[Step]:
        products = [self.value(chance((*self.data, *each))) for each in self.hypotheses]
        evidence, numerals = chance(self.data), self.inquiry.numerals
        if self.asked.name == "MAP" and self.data and None not in products and total(products) == self.value(evidence):
            terms = Add(tuple(map(numerals.tree, products)))
            summed = [Div(ONE, terms)] if 1 < len(products) <= _MOST_WORKED else []
            alpha = Alias(Name("alpha"), Div(ONE, evidence))
            chain = numerals.chain(alpha, Div(ONE, evidence), *summed, value=1 / total(products), final=True)
            yield Step(
                say("The products add up to the probability of the data, so the normaliser is its reciprocal."), chain
            )

    def _verdict(self, winners: Sequence[Case]) -> Step:
        kind = self.asked.name
        word = "likelihood" if kind == "ML" else "posterior" if self.data else "prior"
        if len(winners) > 1:
            reason = say("{} tie for the largest {}.", listed(map(both, winners)), word)
        else:
            reason = say("{} has the largest {}.", both(winners[0]), word)
        losers = [each for each in self.hypotheses if each not in winners]
        values = {each: self.finding(self.score(each, kind)).value for each in losers}
        if all(isinstance(each, Fraction) for each in values.values()):
            losers.sort(key=values.__getitem__, reverse=True)
        rival = losers[:1]
        terms = tuple(self.score(each, kind) for each in (*winners[:3], *rival))
        ops = ("=",) * (len(winners[:3]) - 1) + (">",) * len(rival)
        return Step(reason, Rel(terms, ops) if ops and len(self.data) <= 6 else None)

    def _remarks(self, winners: list[Case]) -> Iterator[Step]:
        priors = {self.value(chance(each)) for each in self.hypotheses}
        likelihoods = [self.value(chance(self.data, each)) for each in self.hypotheses]
        if not self.data or None in priors or None in likelihoods or not self.value(chance(self.data)):
            return
        if len(priors) == 1:
            yield Step(say("The priors are equal, so ML and MAP must agree."))
            return
        kind = "ML" if self.asked.name == "MAP" else "MAP"
        with suppress(Unworkable):
            if (others := self.winners(kind)) and others != winners:
                why = "leaves the priors out" if kind == "ML" else "weighs each likelihood by its prior"
                yield Step(say("{} disagrees: it {}, and chooses {}.", kind, why, listed(map(both, others), "or")))


def _named(event: Node) -> str:
    if isinstance(event, Rel) and event.ops == ("=",):
        value = without_aliases(event.terms[1])
        return value.text if isinstance(value, Text) else plain(value)
    return as_typed(event)
