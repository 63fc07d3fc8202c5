"""Proves a claim by writing the difference of its sides as a sum of lemmas, with weights from a linear program."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.simplex import Polyhedron, Polytope
from symbayes.derivation.builder import chain
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.entropy import in_logarithms
from symbayes.proofs.context import ProofContext
from symbayes.proofs.information.forms import Forms, NoForm, atoms_of
from symbayes.proofs.information.lemmas import Lemma, Lemmas
from symbayes.proofs.information.maximum_entropy import entropy_bounds
from symbayes.proofs.matching import node_count
from symbayes.syntax.chances import clauses
from symbayes.syntax.information import measures_in, sides_of
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ZERO, Call, Node, Rel, add, relation
from symbayes.syntax.walk import has_operator, names

_TIGHTNESS = 10**4  # a smaller constant in a bound counts for more than a shorter proof


class Certifier:
    """`stated` are the facts about measures of information, which the context does not hold."""

    def __init__(self, context: ProofContext, stated: Sequence[Node]) -> None:
        self.context, self.stated = context, stated

    def proof(self, claim: Node) -> list[Step] | None:
        steps: list[Step] = []
        for link in (each for part in clauses([claim]) for each in _without_extremes(part)):
            found = None
            with suppress(NoForm):
                found = isinstance(link, Rel) and self._link(link)
            if not found:
                return None
            steps += found
        return list(dict.fromkeys(steps))

    def value(self, formula: Node) -> Node | None:
        """Where the equations among the lemmas leave no entropy in it."""
        with suppress(NoForm):
            lemmas = self._lemmas(forms := Forms(self.context), form := forms.of(formula))
            equations = [each.form for each in lemmas if each.is_zero]
            for solution in sympy.solve(equations, atoms_of(*equations), dict=True) if equations else ():
                if not has_operator(found := self._rest(form.xreplace(solution), self.context.signs)):
                    return found
        return None

    def is_feasible(self) -> bool:
        """Whether some entropies satisfy all the lemmas whose constants are numbers, to twelve digits."""
        lemmas = self._lemmas(Forms(self.context))
        atoms = atoms_of(*(each.form for each in lemmas))
        rows = [
            {
                **{str(atom): way * slope for atom, slope in found[0].items()},
                None: Fraction(way * float(found[1]) + 1e-12),
            }
            for each in lemmas
            if (found := _linear(each.form, atoms)) and found[1].is_number
            for way in (1, -1)[: 1 + each.is_zero]
        ]
        return not Polyhedron(rows).empty

    def _lemmas(self, forms: Forms, *wanted: Expr) -> list[Lemma]:
        assumed = list(self._assumed(forms))
        return [*assumed, *Lemmas(forms, [*wanted, *(each.form for each in assumed)])]

    def _link(self, link: Rel) -> list[Step] | None:
        (op,), forms = link.ops, Forms(self.context)
        if op not in ("=", "<", "<=", ">", ">="):
            return None
        high, low = link.terms[::-1] if op[0] == "<" else link.terms
        gap = forms.of(high - low)
        if op == "=" and self._rest(gap, self.context.signs) == ZERO:
            return [*forms.steps, Step(say("So the two sides are the same."), link)]
        lemmas = self._lemmas(forms, gap)
        if op == "=":
            found = self._sum_of(high - low, gap, [each for each in lemmas if each.is_zero], self.context.signs, op)
            halves = (
                self._sum_of(*pair, lemmas, self.context.signs, ">=")
                for pair in ((high - low, gap), (low - high, -gap))
            )
            if not found and (first := next(halves)) and (second := next(halves)):
                found = [*first, *second]
        else:
            stages = _with_bounds(gap, lemmas, forms)
            found = next(filter(None, (self._sum_of(high - low, gap, *each, op) for each in stages)), None)
        if not found:
            return None
        definitions = list(forms.steps) if found[1:] or len(measures_in(link)) > 1 else []
        return [*definitions, *found, Step(say("So the claim holds."), link, cue=Cue.ANNOUNCES)]

    def _assumed(self, forms: Forms) -> Iterator[Lemma]:
        for fact in self.stated:
            if isinstance(fact, Rel) and fact.ops[0] in ("=", "<", "<=", ">", ">="):
                high, low = fact.terms[::-1] if fact.ops[0][0] == "<" else fact.terms
                with suppress(NoForm):
                    yield Lemma(high - low, forms.of(high - low), Step(say("By assumption:"), fact), fact.ops == ("=",))

    def _rest(self, form: Expr, facts: Facts) -> Node:
        return in_logarithms(self.context.calculus, form, facts)

    def _sum_of(self, shown: Node, gap: Expr, lemmas: Sequence[Lemma], facts: Facts, op: str) -> list[Step] | None:
        """The lemmas that are used, and the sum. What is left over must have the sign that `op` needs."""
        atoms = atoms_of(gap, *(each.form for each in lemmas))
        if not (target := _linear(gap, atoms)):
            return None
        usable = [(each, found) for each in lemmas if (found := _linear(each.form, atoms))]
        columns = [(each, way, *found) for each, found in usable for way in (1, -1)[: 1 + each.is_zero]]
        rows = [
            ([way * slopes.get(atom, 0) for _, way, slopes, _, _ in columns], "=", target[0].get(atom, 0))
            for atom in atoms
        ]
        costs = [
            node_count(each.shown) + 20 + (round(_TIGHTNESS * way * float(rest)) if rest.is_number else 0)
            for each, way, _, rest, _ in columns
        ]
        weights = (
            Polytope(rows).lowest(costs) if rows and columns else None if target[0] else [Fraction(0)] * len(columns)
        )
        if weights is None:
            return None
        used = [
            (each, way * weight * target[2] / unit)
            for (each, way, _, _, unit), weight in zip(columns, weights, strict=True)
            if weight
        ]
        left = sympy.expand(gap - sympy.Add(*(weight * each.form for each, weight in used)), log=False)
        rest = self._rest(left, facts)
        side = (
            sign(to_sympy(rest), facts) if names(rest) else sign(sympy.Rational(str(to_sympy(rest).evalf(30))), facts)
        )
        if measures_in(rest) or not (
            rest == ZERO if op == "=" else side.nonnegative if op[-1] == "=" else side.positive
        ):
            return None
        terms = (
            from_sympy(abs(weight)) * each.shown if weight > 0 else -(from_sympy(abs(weight)) * each.shown)
            for each, weight in used
        )
        outcome = "0" if op == "=" else "never negative" if op[-1] == "=" else "positive"
        reason = say("Written in joint entropies, the difference of the two sides is {}:", outcome)
        whole = add((*terms, rest))
        return [*(each.step for each, _ in used), *[Step(reason, chain(shown, whole))] * (whole != shown)]


def _linear(form: Expr, atoms: Sequence[Expr]) -> tuple[dict[Expr, Fraction], Expr, Expr] | None:
    """Rational slopes and a constant, once the form is divided by a positive number, which comes last."""
    slopes: dict[Expr, Expr] = {}
    rest = sympy.S.Zero
    for term in sympy.Add.make_args(form):
        weight, core = term.as_independent(*atoms, as_Add=False) if atoms else (term, sympy.S.One)
        if core in atoms and weight.is_number:
            slopes[core] = slopes.get(core, 0) + weight
        elif core == 1 or term == 0:
            rest += term
        else:
            return None
    first = next(iter(slopes.values()), sympy.S.One)
    unit = sympy.S.One if first.is_Rational else abs(first)
    if not all((each / unit).is_Rational for each in slopes.values()):
        return None
    return {atom: Fraction(str(each / unit)) for atom, each in slopes.items()}, rest / unit, unit


def _with_bounds(gap: Expr, lemmas: list[Lemma], forms: Forms) -> Iterator[tuple[list[Lemma], Facts]]:
    """The lemmas alone, and then with each choice of one upper bound for every variable that has any."""
    facts = forms.context.signs
    yield lemmas, facts
    variables = forms.ordered(each for atom in atoms_of(gap) for each in sides_of(atom.node)[0].members)
    options = [found for each in variables if (found := list(entropy_bounds(each, forms)))]
    for chosen in product(*options) if options else ():
        yield [*lemmas, *(lemma for lemma, _ in chosen)], facts.plus(each for _, own in chosen for each in own.all)


def _without_extremes(link: Node) -> Iterator[Node]:
    """What is at most a minimum is at most each of its arguments, and so for a maximum."""
    if not (isinstance(link, Rel) and link.ops[0][0] in "<>"):
        yield link
        return
    low, high = link.terms if link.ops[0][0] == "<" else link.terms[::-1]
    lows, highs = (
        side.args if isinstance(side, Call) and side.name == name else (side,)
        for side, name in ((low, "max"), (high, "min"))
    )
    op = link.ops[0].replace(">", "<")
    yield from (relation(a, op, b) for a, b in product(lows, highs)) if lows[1:] or highs[1:] else (link,)
