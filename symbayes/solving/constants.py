"""Constants that stated probabilities, moments and quantiles fix: work each out under the laws, and solve."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import product

import sympy

from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.cases import Case, Regions
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.intervals import range_of
from symbayes.algebra.inversion import hides, solutions, with_quantiles
from symbayes.algebra.roots import domain_of
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, sign
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.builder import Builder, NoAnswer, integrating, unsolved
from symbayes.derivation.context import context_of
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.inference import answering
from symbayes.inference.wording import with_its_decimal
from symbayes.model.families.quantiles import CALLS
from symbayes.model.premises import Kind, unheeded
from symbayes.model.problem import Find, Problem
from symbayes.model.views import restated
from symbayes.solving.engines import Ask
from symbayes.syntax import evaluation
from symbayes.syntax.chances import both, negated
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Call, Name, Node, Operator, Rel, call, equal, relation
from symbayes.syntax.walk import has_operator, literal, mentions, names, outermost, substitute

Values = dict[Expr, Expr]


def by_constants(problem: Problem, goal: Find, ask: Ask) -> Solution:
    work = Builder(context_of(problem), goal.name)
    try:
        with integrating(goal.asked):
            result = _Constants(work, problem, goal, ask).result()
    except NoAnswer as failure:
        work.add(Step(failure.reason))
        result = Result(goal.name, failure.status, goal.asked, reason=failure.reason)
    # What is no equation is heeded by the engine that works each quantity out.
    return Solution(say("Find {}", goal.asked), (result,), work.finished(result.conditions), heeded=frozenset(Kind))


def _in_standard_units(step: Step) -> Step:
    """Ending on Φ((x − μ)/σ), which is to be inverted, and not on a tidier form of it."""
    claim = step.claim
    if isinstance(claim, Rel) and claim.terms[2:] and getattr(claim.terms[-2], "name", "") == "Phi":
        return replace(step, claim=Rel(claim.terms[:-1], claim.ops[:-1]))
    return step


class _Constants:
    def __init__(self, work: Builder, problem: Problem, goal: Find, ask: Ask) -> None:
        self.work, self.context, self.goal, self.ask = work, work.context, goal, ask
        self.stated = [fact for fact in problem.contents.facts if has_operator(problem.defined(fact))]
        contents = copy(problem.contents)
        contents.facts = [fact for fact in contents.facts if fact not in self.stated]
        self.problem = replace(problem, contents=contents)
        constant = (
            fact for fact in self.context.facts.all if not problem.symbols.random_in(self.context.tree(fact.expr))
        )
        self.facts = Facts(constant)
        self.equations: list[Node] = []  # in the constants, as a reader would set them up

    def result(self) -> Result:
        stated = list(map(self.problem.defined, self.stated))
        try:
            found = self._solutions(list(map(self._worked, stated)))
        except Unworkable:
            if not any(by_family := list(map(self._by_family, stated))):
                raise
            self.work.steps, self.equations = [], []
            found = self._solutions([each or self._worked(fact) for each, fact in zip(by_family, stated, strict=True)])
        described = [both([equal(Name(name), value) for name, value in each.items()]) for each in found]
        solved = [self.ask(self.problem, self._asked(known), known) for known in found]
        if found[1:]:
            self.work.step(say("There are {} solutions: {}.", str(len(found)), listed(described)))
            answers = {(each.results[0].status, each.results[0].formula) for each in solved}
            if len(answers) > 1:
                return self._left_open(found, [each.results[0] for each in solved], listed(described))
        else:
            equations = say("So {}. ", listed(self.equations)) if self.equations else ()
            self.work.step(say("{}Solve for {}.", equations, listed(map(Name, found[0]))), described[0])
        (result,) = solved[0].results
        self.work.add(*solved[0].steps * has_operator(self.problem.defined(self.goal.asked)))
        conditions = tuple(dict.fromkeys((*self.work.conditions(), *result.conditions)))
        if result.formula and isinstance(self.goal.asked, Name):
            statement, _ = with_its_decimal(self.goal.asked, result.formula, tuple(self.work.steps))
            result = replace(result, statement=statement)
        return replace(result, name=self.goal.name, subject=self.goal.asked, conditions=conditions)

    def _left_open(self, found: list[dict[str, Node]], answers: list[Result], described: Prose) -> Result:
        """Where the solutions give different answers."""
        asked, reason = self.goal.asked, say("The facts have several solutions: {}.", described)
        formulas = [each.formula for each in answers if each.status == Status.DETERMINED and each.formula is not None]
        if len(formulas) < len(answers):
            raise NoAnswer(Status.UNSOLVED, reason)
        for name in found[0]:
            signs = [sign(to_sympy(each[name]), self.facts) for each in found]
            if sum(each.positive for each in signs) == 1 and all(each.positive or each.nonpositive for each in signs):
                settled = equal(asked, formulas[[each.positive for each in signs].index(True)])
                reason = say("{} The usual assumption, “assume {} > 0”, would settle it, as {}.", reason, name, settled)
                break
        is_numbers = all(to_sympy(each).is_number for each in formulas)
        bounds = (min(formulas, key=to_sympy), max(formulas, key=to_sympy)) if is_numbers else None
        self.work.step(reason)
        return Result(self.goal.name, Status.UNDETERMINED, asked, reason=reason, bounds=bounds)

    def _asked(self, known: dict[str, Node]) -> Node:
        """As a formula, since a bare number or quantile is no goal."""
        return substitute(self.goal.asked, {Name(name): value for name, value in known.items()})

    def _worked(self, fact: Node) -> tuple[Expr, list[Fact]]:
        """The gap between an equation's sides as a formula in the constants, and what that formula needs."""
        formulas: dict[Node, Node] = {}
        shown: dict[Node, Node] = {}
        needs: list[Fact] = []
        for operator in outermost(fact, (Operator,)):
            view = restated(self.problem, goal := Find(operator))
            solution = answering.answer(view, goal)  # which, unlike the stated probabilities' engine, gives every case
            (result,) = solution.results
            if result.status != Status.DETERMINED or result.formula is None or unheeded(view, goal, solution.heeded):
                raise unsolved("{} was not found as a formula in the constants.", operator)
            formulas[operator] = result.formula
            needs += (each for condition in result.conditions for each in facts_in(condition))
            self.work.add(*map(_in_standard_units, solution.steps))
            last = self.work.steps[-1].claim
            shown[operator] = last.terms[-1] if isinstance(last, Rel) and last.terms[0] == operator else result.formula
        self.equations.append(substitute(fact, shown))
        left, right = (to_sympy(substitute(side, formulas)) for side in fact.children())
        return left - right, needs

    def _by_family(self, fact: Node) -> tuple[Expr, list[Fact]] | None:
        """The chance of an interval or of two tails, by the distribution function, whose inverse has a name."""
        match fact:
            case Rel((Operator("P", (Rel() as event,), given), level), _) if 0 < (literal(level) or 0) < 1:
                formula, *others = filter(self.problem.symbols.random_in, event.terms)
            case _:
                return None
        is_size = isinstance(formula, Call) and formula.name == "abs"
        formula = next(formula.children()) if is_size else formula
        law = self.ask(self.problem, Operator("Law", (formula,), given), {}).results[0]
        if others or law.conditions or not (law.law and law.law.is_named) or law.law.discrete:
            return None
        x, family = law.law.variable, law.law.written
        for inside, chance in ((event, level), (negated(event), 1 - level)):
            moved = substitute(inside, {formula: x})
            links = moved.links() if isinstance(moved, Rel) else ()
            if links and (where := range_of(x, links, self.facts)).restriction == 1:
                low, high = (to_sympy(call("cdf", family, self.context.tree(end))) for end in (where.low, where.high))
                return high - low - to_sympy(chance), []
        return None

    def _unknowns(self, gaps: Sequence[Expr]) -> list[Expr]:
        """All the constants if the equations are enough, and otherwise those asked for, or the laws' parameters."""
        problem = self.problem
        present = [name for name in names(*map(self.context.tree, gaps)) if name not in problem.supplied]
        asked = [name for name in present if mentions(problem.defined(self.goal.asked), [name])]
        parameters = [name for name in present if any(mentions(law.written, [name]) for law in problem.symbols.laws)]
        for chosen in (present, asked, parameters):
            if len(chosen) == len(gaps):
                return list(map(symbol, chosen))
        raise Unworkable("the facts are not one equation for each unknown constant")

    def _solutions(self, equations: Sequence[tuple[Expr, list[Fact]]]) -> list[dict[str, Node]]:
        """In every case of the formulas. Each is in the unknowns' range, perhaps on conditions on other constants."""
        gaps, needs = [gap for gap, _ in equations], [fact for _, own in equations for fact in own]
        if hides(sympy.Tuple(*gaps), unknowns := self._unknowns(gaps)):
            raise Unworkable("an unknown constant stands where symbayes cannot solve for it")
        facts, found = self.facts.plus(needs), list[Values]()
        others = Facts(fact for fact in self.facts.all if not fact.expr.has(*unknowns))
        kept: list[list[Fact]] = []
        for cases in product(*(Regions(unknowns, facts).cases(gap) for gap in gaps)):
            for values, open_needs in self._in_case(cases, unknowns, facts, others):
                if values not in found:
                    found.append(values)
                    kept.append(open_needs)
        if found[1:] and any(kept):
            raise Unworkable("how many solutions the facts have depends on the other constants")
        if not found and needs:
            raise Unworkable("the facts have no solution where their formulas hold")
        if not found:
            reason = say("No value of {} gives {}.", listed(Name(each.name) for each in unknowns), listed(self.stated))
            ranges = [relation_of(fact, others, self.context.order) for fact in facts.all if fact.expr.has(*unknowns)]
            raise NoAnswer(
                Status.INCONSISTENT, say("{} It would need {}.", reason, listed(ranges)) if ranges else reason
            )
        self.work.prefer(kept[0], others)
        return list(map(self._shown, found))

    def _in_case(
        self, cases: Sequence[Case], unknowns: list[Expr], facts: Facts, others: Facts
    ) -> Iterator[tuple[Values, list[Fact]]]:
        known = facts.plus(fact for case in cases for fact in case.conditions)
        if any(holds(Fact(case.value, "!="), known) for case in cases):
            return
        if (
            cases[0].value == 0
            and not cases[1:]
            and mentions(self.problem.defined(self.goal.asked), [unknowns[0].name])
        ):
            where = listed(relation_of(fact, others, self.context.order) for fact in cases[0].conditions)
            reason = say("The facts hold wherever {}, so they do not fix {}.", where, Name(unknowns[0].name))
            raise NoAnswer(Status.UNDETERMINED, reason)
        if (candidates := solutions([(case.value, sympy.S.Zero) for case in cases], unknowns, known)) is None:
            raise Unworkable("the equations have no solution that symbayes can write, or have a whole range of them")
        for values in candidates:
            gaps = [case.value.xreplace(values) for case in cases]
            if any(_is_unreal(each) for each in values.values()):
                continue
            if any(map(self._misses, gaps)):  # as a root may that came from squaring
                continue
            ranges = [
                Fact(tidy(fact.expr.xreplace(values), others), fact.op)
                for fact in known.all
                if fact.expr.has(*unknowns)
            ]
            ranges += (fact for value in values.values() for fact in domain_of(value))
            verdicts = {fact: self._verdict(fact, others) for fact in map(self._plain, ranges)}
            if False not in verdicts.values():
                yield values, [fact for fact, verdict in verdicts.items() if verdict is None]

    def _misses(self, gap: Expr) -> bool:
        if gap.has(sympy.zoo, sympy.nan, sympy.I) or not gap.is_number:
            return gap.has(sympy.zoo, sympy.nan, sympy.I)
        rounded = gap.xreplace({each: each.evalf(40) for each in gap.atoms(sympy.erfinv)})  # which is slow to refine
        return bool(abs(rounded.evalf(30, maxn=60)) > 1e-20)

    def _verdict(self, fact: Fact, facts: Facts) -> bool | None:
        """A number, which may hold quantiles, is computed."""
        if (known := holds(fact, facts)) is not None or names(gap := self.context.tree(fact.expr)):
            return known
        statement = call("integer", gap) if fact.op == "integer" else relation(gap, fact.op, 0)
        return evaluation.holds(statement, evaluation.Environment({}, calls=CALLS))

    def _plain(self, fact: Fact) -> Fact:
        return replace(fact, expr=with_quantiles(fact.expr, self.facts, self.context.order))

    def _shown(self, values: Values) -> dict[str, Node]:
        context, facts = self.context, self.facts
        ordered = sorted(values, key=lambda each: context.order.index(each.name))
        return {each.name: context.neat(with_quantiles(values[each], facts, context.order), facts) for each in ordered}


def _is_unreal(value: Expr) -> bool:
    if any(each.args[0].is_number and abs(each.args[0]) >= 1 for each in value.atoms(sympy.erfinv)):
        return True
    return value.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I) or (
        value.is_number and value.evalf().is_real is False
    )
