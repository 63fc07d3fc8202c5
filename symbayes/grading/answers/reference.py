"""A true formula, and the small data on which answers are held against it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from itertools import combinations, islice
from math import ceil, comb, prod
from typing import Literal, NamedTuple

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.equality import canonical, provably_equal
from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.signs import Facts, sign
from symbayes.derivation.result import Counterexample
from symbayes.errors import LimitError
from symbayes.grading.answers.precision import precise_value, value_or_none, with_values
from symbayes.grading.extremes import STAIRS, Extremes, has_stairs, is_piecewise
from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Data, Problem
from symbayes.model.trials import Replay, is_about_numbers, numeric_facts, random_names, trials
from symbayes.syntax.evaluation import (
    MP,
    Environment,
    Undefined,
    Value,
    as_node,
    close,
    holds,
    real,
    value,
)
from symbayes.syntax.evaluation.evaluator import switches, tolerance
from symbayes.syntax.evaluation.intervals import precise
from symbayes.syntax.evaluation.search import SIZES
from symbayes.syntax.tree import (
    INFINITY,
    Add,
    Call,
    Div,
    Group,
    Mul,
    Name,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
    call,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, walk

_FIRST, _MANY = 2, 14  # trials before a proof is tried, and in place of one
_LARGE_SIZES = (9, 20)  # of samples, for an answer that is right on small ones alone
_RESOLUTION_BITS = 70  # a part much smaller or larger than this could hide from 50 digits
_TAILS = ("cdf", "Phi", "erf")
_MOST_TERMS = 2000  # in an answer once it is multiplied out, for a proof to be tried


class Example(NamedTuple):
    """Small data, and the true value on them."""

    env: Environment
    truth: Value


@dataclass(frozen=True, slots=True)
class Comparison:
    outcome: Literal["same", "different", "unsure"]
    proved: bool = False
    witness: Counterexample | None = None


class Reference:
    def __init__(self, problem: Problem, truth: Node, conditions: tuple[Node, ...], fixed: Data) -> None:
        self.problem, self.truth, self.conditions, self.fixed = problem, truth, conditions, fixed
        self.is_constant = self.is_fixed(truth)
        self._small = Replay(partial(self._trials, _MANY))
        self._extremes = Extremes(problem, conditions, fixed, names(truth))

    @cached_property
    def first(self) -> tuple[Example, ...]:
        return tuple(islice(self._small, _FIRST))

    @cached_property
    def on_data(self) -> tuple[Example, ...]:
        """Trials enough for a truth and an answer that are both constants. The problem's data meet its facts."""
        if self.conditions:
            return self.first
        return tuple(self._where_defined([Environment({}, calls=CALLS).given(self.fixed)]))

    @cached_property
    def many(self) -> tuple[Example, ...]:
        return (*self._small, *self.branches)

    @cached_property
    def large(self) -> tuple[Example, ...]:
        return tuple(self._trials(len(_LARGE_SIZES), sizes=_LARGE_SIZES))

    @cached_property
    def rescaled(self) -> tuple[Example, ...]:
        return tuple(self._where_defined(self._extremes.of_scale()))

    @cached_property
    def resized(self) -> tuple[Example, ...]:
        return tuple(self._where_defined(self._extremes.of_size()))

    @cached_property
    def telling(self) -> tuple[Example, ...]:
        """Enough to tell one slip from another."""
        return (*self.first, *self.branches)

    @cached_property
    def branches(self) -> tuple[Example, ...]:
        """On both sides of the truth's gaps that a whole sample lies on one side of, unlike that of `|x[i] - c|`."""
        return self._on_both_sides(gap for gap in _gaps(self.truth) if not mentions(gap, _indices(self.truth)))

    @cached_property
    def expr(self) -> Expr:
        return self._converted(self.truth)

    @cached_property
    def facts(self) -> Facts:
        model = self.problem.model
        stated = self.problem.facts if model is None else model.facts()
        return Facts.of((*stated, *self.conditions), self.problem.scope.samples.values())

    def compare(self, answer: Node) -> Comparison:
        are_constant = self.is_constant and self.is_fixed(answer)
        defined, difference = self._tried(answer, first := self.on_data if are_constant else self.first)
        if difference:
            return difference
        if defined and are_constant:
            env, truth = first[0]
            if type(truth) is type(value(answer, env)) is Fraction:
                return Comparison("same", proved=True)
        if defined and self._proves(answer):
            return Comparison("same", proved=True)
        defined, difference = self._tried(answer, self._small)
        if difference:
            return difference
        sides = (*self.branches, *self._on_both_sides(gap for gap in _gaps(answer) if gap not in _gaps(self.truth)))
        also_defined, difference = self._tried(answer, sides)
        if difference := difference or self._tried(answer, self.large)[1]:
            return difference
        if difference := self._difference_at_extremes(answer):
            return difference
        everywhere = (*self._small, *sides)
        is_seen = self._hides_nothing(answer, (each.env for each in everywhere[:3]))
        if 4 * (defined + also_defined) <= len(everywhere) or not is_seen:
            return Comparison("unsure")
        return Comparison("same" if self._took_every_branch(answer, everywhere) else "unsure")

    def is_fixed(self, formula: Node) -> bool:
        return all(name in self.fixed for name in names(formula))

    @cached_property
    def sizes(self) -> tuple[str, ...]:
        return names(*self.problem.scope.samples.values())

    def allows(self, env: Environment, used: Collection[str]) -> bool:
        """Whether the `used` names have values that meet the conditions, and the facts about them alone."""
        random, unused = random_names(self.problem), env.values.keys() - {*used, *self.sizes, *self.fixed}
        facts = (*(link for link in self._links if binds(link, unused)), *self.conditions)
        return all(holds(fact, env) for fact in facts if is_about_numbers(fact, random - env.values.keys()))

    @cached_property
    def _links(self) -> list[Node]:
        """The facts, with the supports of the random variables."""
        random, laws = random_names(self.problem), self.problem.symbols.laws
        supports = (fact for law in laws for fact in (*law.support, *law.wholeness) if mentions(fact, random))
        facts = (*numeric_facts(self.problem), *supports)
        return [link for fact in facts for link in (fact.links() if isinstance(fact, Rel) else (fact,))]

    def _trials(self, most: int, *further: Node, sizes: Sequence[int] = SIZES) -> Iterator[Example]:
        conditions = (*self.conditions, *further)
        outcomes = any(mentions(each, random_names(self.problem)) for each in (self.truth, *self.conditions))
        envs = trials(
            self.problem, conditions, also=names(self.truth), fixed=self.fixed, sizes=sizes, outcomes=outcomes
        )
        return islice(self._where_defined(islice(envs, 3 * most)), most)

    def _where_defined(self, envs: Iterable[Environment]) -> Iterator[Example]:
        for env in envs:
            with suppress(LimitError):
                if (truth := precise_value(self.truth, env, lenient=True)) is not None:
                    yield Example(env, truth)

    def _on_both_sides(self, gaps: Iterable[Node]) -> tuple[Example, ...]:
        open_ = (gap for gap in gaps if not self._keeps_its_sign(gap))  # a search for what cannot be is slow
        return tuple(example for gap in open_ for op in "<>" for example in self._trials(2, relation(gap, op, 0)))

    def _keeps_its_sign(self, formula: Node) -> bool:
        match formula:
            case Reduction("sum", Pow(_, exponent)) if literal(exponent) == 2:  # its normal form would take it apart
                return True
        return sign(factored(canonical(to_sympy(formula), self.facts)), self.facts).side != 0

    def _tried(self, answer: Node, tried: Iterable[Example]) -> tuple[int, Comparison | None]:
        """On how many trials the answer has the true value, and the first on which it has another."""
        agreed = 0
        for env, truth in tried:
            try:
                given = precise_value(answer, env)
            except LimitError:
                if self.is_fixed(answer):
                    raise
                continue  # exp(λ exp(t)) is too large at some trials only
            if given is None:
                continue
            exact, both = type(given) is type(truth) is Fraction, (answer, self.truth)
            differs = not close(given, truth) and (exact or not close(given, truth, tolerance(Group("()", both), env)))
            if differs and not _agree_in_a_tail(both, env):
                return agreed, Comparison("different", exact, witness(env, both, given, truth))
            agreed += 1
        return agreed, None

    def _difference_at_extremes(self, answer: Node) -> Comparison | None:
        both = Group("()", (answer, self.truth))
        for example in (*(self.rescaled if is_piecewise(both) else ()), *(self.resized if has_stairs(both) else ())):
            with suppress(Undefined, LimitError):
                if difference := self._tried(answer, (example,))[1]:
                    return difference
        return None

    def _proves(self, answer: Node) -> bool:
        if _terms(answer) > _MOST_TERMS:
            return False
        try:
            given = self._converted(answer)
            return given == self.expr or provably_equal(given, self.expr, self.facts)
        except LimitError:
            return False

    def _converted(self, formula: Node) -> Expr:
        return (to_sympy(with_values(formula, Environment(self.fixed)) if self.fixed else formula)).xreplace(
            self._last_cases
        )

    @cached_property
    def _last_cases(self) -> dict[Expr, Expr]:
        """An observation from a table has its last value when it has no other, so that the counts add up to n."""
        found = {}
        for law in self.problem.model.observations if self.problem.model else ():
            numbered = range(1, len(law.parameters) + 1) if law.written.name == "Categorical" else ()
            if values := law.listed(law.variable) or tuple(map(node, numbered)):
                *others, last = (to_sympy(call("indicator", equal(law.variable, each))) for each in values)
                found[last] = 1 - sympy.Add(*others)
        return found

    def _took_every_branch(self, answer: Node, tried: Sequence[Example]) -> bool:
        """A jump a little out of place is wrong only on a sliver that trials miss, so it must be shown in its place."""
        own = _gaps(self.truth)
        jumps = {gap for part in walk(answer) if isinstance(part, Rel) for gap in switches(part)}

        def is_covered(gap: Node) -> bool:
            if gap in jumps:
                return any(self._keeps_its_sign(gap * other) for other in own)
            return all(any(not holds(relation(gap, op, 0), env) for env, _ in tried) for op in ("<=", ">="))

        def steps(part: Node) -> bool:
            return not names(part) or len({value_or_none(part, env, lenient=True) for env, _ in tried}) > 1

        stairs = {part for part in walk(answer) if isinstance(part, Call) and part.name in STAIRS}
        branches = (gap in own or is_covered(gap) or self._keeps_its_sign(gap) for gap in _gaps(answer))
        return all(branches) and all(map(steps, stairs - set(walk(self.truth))))

    def _hides_nothing(self, answer: Node, envs: Iterable[Environment]) -> bool:
        """Whether at some trial every part of it is of a size that can be seen. Others may lie far out in a tail."""
        own = set(walk(answer)) - {*walk(self.truth), INFINITY, -INFINITY}

        def is_seen(part: Node, env: Environment) -> bool:
            size = value_or_none(part, env, lenient=True)
            return not (size and isinstance(size, Fraction | MP.mpf)) or abs(MP.mag(real(size))) < _RESOLUTION_BITS

        return any(all(is_seen(part, env) for part in own) for env in envs)


def binds(fact: Node, unused: Iterable[str]) -> bool:
    """A bound on a name that no formula uses, as θ in `x[i] <= θ`, could be met by moving that name."""
    return not mentions(fact, unused) or (isinstance(fact, Rel) and fact.ops == ("=",))


def _agree_in_a_tail(formulas: tuple[Node, Node], env: Environment) -> bool:
    """Far out, 1 - cdf cancels to nothing in a fixed number of digits, so such formulas get as many as they need."""
    if not any(isinstance(part, Call) and part.name in _TAILS for each in formulas for part in walk(each)):
        return False
    try:
        first, second = (precise(each, env) for each in formulas)
    except Undefined:
        return False
    return close(first, second, 1e-12) or max(abs(first), abs(second)) < MP.mpf(10) ** -1000


def _terms(formula: Node) -> int:
    """At most how many terms it has when it is multiplied out, or any part of it has."""
    sizes = [_terms(part) for part in formula.children()]
    match formula:
        case Add():
            return sum(sizes)
        case Mul() | Div():
            return min(prod(sizes), 2 * _MOST_TERMS)
        case Pow(_, exponent) if (power := literal(exponent)) and sizes[0] <= _MOST_TERMS:
            return comb(sizes[0] + min(ceil(abs(power)), _MOST_TERMS) - 1, sizes[0] - 1)
    return max(sizes, default=1)


def _gaps(formula: Node) -> list[Node]:
    """What changes sign where a min, max, absolute value or condition changes branch, as the data vary."""
    extremes = (part.args for part in walk(formula) if isinstance(part, Call) and part.name in ("min", "max"))
    gaps = (*switches(formula), *(first - second for args in extremes for first, second in combinations(args, 2)))
    found = dict.fromkeys((*gaps, *_squared_under_roots(formula)))
    return [gap for gap in found if not _indices(formula).issuperset(names(gap))]


def _squared_under_roots(formula: Node) -> Iterator[Node]:
    """The a of sqrt(a^2/n), which hides an absolute value."""
    for part in walk(formula):
        match part:
            case Call("sqrt", (radicand,)) | Pow(radicand, Div() | Num(digits=str())) if _terms(radicand) < _MOST_TERMS:
                squared = (factor for factor, power in factors(to_sympy(radicand))[1] if power % 2 == 0)
                yield from map(from_sympy, squared)


def _indices(formula: Node) -> set[str]:
    return {part.span.index for part in walk(formula) if isinstance(part, Reduction)}


def witness(env: Environment, formulas: Iterable[Node], given: Value, truth: Value) -> Counterexample:
    used = names(*formulas)
    shown = [name for name in env.values if name in used]
    for digits in (6, 12, 24, 45):
        theirs, ours = as_node(given, digits), as_node(truth, digits)
        if theirs != ours:
            break
    values = tuple((Name(name), as_node(env.values[name])) for name in shown)
    return Counterexample(values, theirs, ours)
