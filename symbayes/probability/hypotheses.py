"""The maximum likelihood and the maximum a posteriori hypothesis."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import sympy

from symbayes.algebra.factoring import factors
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.regions import Region, has_point, points, solutions
from symbayes.algebra.regions.region import sign_of
from symbayes.algebra.signs import Fact, Facts, follows, sign
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.result import Result, Status
from symbayes.derivation.step import Step, Table
from symbayes.errors import SymbayesError
from symbayes.probability.credal.exact import Quantity, as_typed, lowest_terms, total
from symbayes.probability.knowledge_base import KnowledgeBase
from symbayes.probability.quantities import Answer
from symbayes.probability.tabulating import cases_of, entry, label, value_in
from symbayes.probability.working.chaining import BackwardChainer
from symbayes.syntax.chances import Events, both, chance, conjuncts
from symbayes.syntax.printing import plain
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ONE, Add, Alias, Group, Mul, Name, Node, Operator, Rel, Text, equal, relation
from symbayes.syntax.walk import has_operator, rewrite

_MOST_WORKED = 8
_BY_LIKELIHOOD = "Maximum likelihood chooses the hypothesis under which the data are most probable. It needs no prior."
_BY_POSTERIOR = "MAP chooses the largest posterior. By Bayes' rule {}, with the same {} for every hypothesis."
_ALPHA = Name("alpha")


class Hypotheses:
    """Several events that exclude each other are the hypotheses; otherwise each set of values of those asked is one."""

    def __init__(self, kb: KnowledgeBase, asked: Operator) -> None:
        self.kb, self.asked, self.data, args = kb, asked, conjuncts(*asked.given), asked.args
        if asked.name == "ML" and not asked.given:
            raise SymbayesError(f"ML needs the data, as in ML({plain(args[0])} | D).")
        self.goal = "likelihood" if asked.name == "ML" else "posterior" if self.data else "prior"
        self.titles = ("prior", "likelihood", "product", "posterior") if self.goal == "posterior" else (self.goal,)
        are_events = len(args) > 1 and all(map(kb.space.is_event, args))
        are_exclusive = are_events and all(kb.known(chance(pair)) == 0 for pair in combinations(args, 2))
        cases = [(each,) for each in args] if are_exclusive else cases_of(kb, args)
        possible = [each for each in cases if kb.known(chance(each)) != 0] if asked.name == "MAP" or args[1:] else []
        self.untied: dict[Node, None] = {}  # what keeps the winners from tying with the rest
        self.rows = {case: self._row(case) for case in possible or cases}

    def _row(self, case: Events) -> dict[str, Operator]:
        weight = self.kb.space.likelihood
        row = {"prior": chance(case), "likelihood": weight(self.data, case), "product": weight((*self.data, *case))}
        return row | {"posterior": chance(case, self.data)}

    def _column(self, title: str) -> list[Quantity | None]:
        return [self.kb.known(row[title]) for row in self.rows.values()]

    def answer(self) -> Answer:
        kb, asked = self.kb, self.asked
        for why in filter(None, (kb.envelope(row[self.goal]).why_undefined for row in self.rows.values())):
            raise Diverges(why)
        winners = self._winners(self.goal)
        stated = Facts.of(each for each in kb.space.facts if not has_operator(each))
        untied = tuple(each for each in self.untied if not follows(each, stated))
        steps = [*self._working(), Step(self._rule(), figure=self._table())]
        if not winners:
            reason = say("The facts do not settle which hypothesis wins.")
            steps.append(Step(say("Which is largest depends on probabilities that the facts leave open.")))
            return Result("", Status.UNDETERMINED, asked, reason=reason), steps
        steps += [*self._normaliser(), self._verdict(winners), *self._remarks(winners)]
        return replace(winners_result(asked, winners), conditions=(*kb.conditions(), *untied)), steps

    def _winners(self, title: str) -> list[Events]:
        """Empty unless the same hypotheses have the largest entry in every distribution that satisfies the facts."""
        best, *others = self.rows
        for each in others:
            with suppress(Unworkable):
                best = each if self._lead(each, best, title) == 1 else best
        self.untied.clear()
        leads = {each: 0 if each == best else self._lead(best, each, title) for each in self.rows}
        winners = [each for each, lead in leads.items() if lead == 0]
        # Of values that the text never names, any one may have all their probability or none, and any likelihood.
        doubtful = (event for case in (self.rows if title == "likelihood" else winners) for event in case)
        return [] if -1 in leads.values() or {*doubtful} & {*self.kb.space.cells.values()} else winners

    def _lead(self, first: Events, second: Events, title: str) -> int:
        """1 if the first always scores higher, 0 if they always tie, and otherwise -1."""
        kb, higher, lower = self.kb, self.rows[first][title], self.rows[second][title]
        if None not in (values := [kb.envelope(each).value for each in (higher, lower)]):
            return self._side(lowest_terms(values[0] - values[1]))
        if (gap := kb.envelope(higher - lower)).status == Status.DETERMINED:
            return self._side(gap.value)
        if gap.bounds and (side := self._side(gap.bounds[0])):
            return side
        needed = [kb.space.likelihood(self.data)] if title == "posterior" else [chance(first), chance(second)]
        return -1 if any(self._can_close(region, each, needed) for region, each in gap.pieces) else 1

    def _can_close(self, region: Region, gap: Quantity, needed: list[Operator]) -> bool:
        """Whether a gap is ever zero or less while the `needed` probabilities are not, rather than only near zero."""
        top, bottom = sympy.fraction(sympy.S(gap))
        nonzero = *region.nonzero, bottom, *(sympy.S(self.kb.credal.quantity(each, region)) for each in needed)
        way = sign_of(bottom.xreplace(next(points(region, bottom.free_symbols), {})))
        closed = solutions([], replace(region, nonzero=nonzero, nonnegative=(*region.nonnegative, -way * top)))
        if closed and not any(map(has_point, closed)):
            raise Unworkable("symbayes cannot tell whether two of the hypotheses can tie")
        return bool(closed)

    def _side(self, gap: Quantity) -> int:
        if sympy.S(gap).is_number:
            return sign_of(sympy.S(gap))
        if side := sign(gap, self.kb.space.known).side:
            # The symbols' generic values keep it from 0, but their ranges need not.
            tie = [factor for factor, _ in factors(sympy.numer(gap))[1]]
            self.untied |= dict.fromkeys(relation_of(Fact(each, "!="), Facts()) for each in tie)
            return side
        raise Unworkable("which hypothesis wins depends on the values of the symbols")

    def _working(self) -> list[Step]:
        parts = (row[title] for title in self.titles[:2] for row in self.rows.values())
        known = [each for each in parts if self.kb.known(each) is not None]
        return BackwardChainer(self.kb).prepare(known) if len(self.rows) <= _MOST_WORKED else []

    def _rule(self) -> Prose:
        if self.goal == "likelihood":
            return say(_BY_LIKELIHOOD)
        if self.goal == "prior":
            return say("With no data, the most probable hypothesis is the one with the largest prior.")
        row, titles = self._row(self.asked.args), ("posterior", "likelihood", "prior")
        posterior, *factors = (row[title] if len(self.data) <= 4 else Text(title) for title in titles)
        return say(_BY_POSTERIOR, equal(posterior, Mul((_ALPHA, *factors))), _ALPHA)

    def _table(self) -> Table:
        rows = (
            (label(case), *(entry(self.kb, row[title], title == "posterior") for title in self.titles))
            for case, row in self.rows.items()
        )
        return Table((listed(self.asked.args), *((title,) for title in self.titles)), tuple(rows))

    def _normaliser(self) -> Iterator[Step]:
        kb, evidence = self.kb, self.kb.space.likelihood(self.data)
        products = self._column("product") if self.goal == "posterior" else [None]
        if None not in products and lowest_terms(total(products)) == kb.known(evidence):
            terms = Add(tuple(map(kb.numerals.tree, products)))
            summed = [ONE / terms] if 1 < len(products) <= _MOST_WORKED else []
            alpha, value = Alias(_ALPHA, ONE / evidence), 1 / total(products)
            noun = "probability" if evidence.name == "P" else "density"
            reason = say("The products add up to the {} of the data, so the normaliser is its reciprocal.", noun)
            yield Step(reason, kb.numerals.chain(alpha, ONE / evidence, *summed, value=value, final=True))

    def _verdict(self, winners: Sequence[Events]) -> Step:
        verb = "tie for" if winners[1:] else "has"
        values = {row[self.goal]: self.kb.envelope(row[self.goal]).value for row in self.rows.values()}
        scores = [self.rows[each][self.goal] for each in winners]
        rivals = [each for each in values if each not in scores]
        if all(isinstance(values[each], Fraction) for each in rivals):
            rivals.sort(key=values.__getitem__, reverse=True)
        ops = ("=",) * (len(scores[:3]) - 1) + (">",) * len(rivals[:1])
        claim = Rel((*scores[:3], *rivals[:1]), ops) if ops and len(self.data) <= 6 else None
        return Step(say("{} {} the largest {}.", listed(map(both, winners)), verb, self.goal), claim)

    def _remarks(self, winners: list[Events]) -> Iterator[Step]:
        priors, evidence = self._column("prior"), self.kb.known(self.kb.space.likelihood(self.data))
        if not self.data or not evidence or None in (*priors, *self._column("likelihood")):
            return
        if len(set(priors)) == 1:
            yield Step(say("The priors are equal, so ML and MAP must agree."))
            return
        is_map = self.goal == "posterior"
        how = (
            "ML disagrees: it leaves the priors out"
            if is_map
            else "MAP disagrees: it weighs each likelihood by its prior"
        )
        with suppress(Unworkable):
            if (others := self._winners("likelihood" if is_map else "posterior")) and others != winners:
                yield Step(say("{}, and chooses {}.", how, listed(map(both, others), "or")))


def winners_result(asked: Operator, winners: Sequence[Events]) -> Result:
    values = tuple(rewrite(value_in(both(each)), shown) for each in winners)
    formula, op, reason = (Group("{}", values), "in", say("They tie.")) if winners[1:] else (values[0], "=", ())
    best = tuple(", ".join(map(as_typed, each)) if each[1:] else _named(each[0]) for each in winners)
    return Result("", Status.DETERMINED, asked, formula, (), reason, relation(asked, op, formula), best)


def _named(event: Node) -> str:
    value = value_in(event)
    return value.text if isinstance(value, Text) else as_typed(value)
