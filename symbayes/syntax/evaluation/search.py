"""A seeded search for simple numbers that satisfy some facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count, pairwise
from random import Random

from symbayes.errors import LimitError
from symbayes.syntax.evaluation import Environment, Number, Undefined, Value, holds, value
from symbayes.syntax.evaluation.calculus import TOLERANCE
from symbayes.syntax.evaluation.evaluator import at, roots
from symbayes.syntax.evaluation.functions import FUNCTIONS, ranked
from symbayes.syntax.evaluation.numbers import product, total, whole
from symbayes.syntax.evaluation.solutions import solutions
from symbayes.syntax.tree import Group, Indexed, IndexRange, Logic, Name, Node, Reduction, Rel, node
from symbayes.syntax.walk import names, walk, without_aliases

SIZES = (3, 4, 5, 2, 7, 6)  # of samples: odd and even, and small enough to show
_LARGEST_SIZE = 200


def _numbers(text: str) -> tuple[Fraction, ...]:
    return tuple(map(Fraction, text.split()))


_WHOLE = _numbers("2 3 4 5 6 7 8 9")
_MIXED = _numbers("3/2 5/2 7/2 9/2 4/3 7/3 5/4 11/4 6/5 2 3 4 5 7")
_UNIT = _numbers("1/3 2/3 1/4 3/4 1/5 2/5 3/5 4/5 1/6 5/6 3/10 7/10 2/7 5/8")
_SMALL = _numbers("1/10 1/8 1/12 1/20 3/20 1/7 1/9 1/15 2/25")
_LARGE = _numbers("11 12 15 17 20 24 30 45")
_EDGES = _numbers("0 1")
_NEGATIVE = tuple(-each for each in (*_WHOLE[:4], *_MIXED[:4], *_UNIT[:6], Fraction(1)))
# Each attempt draws first from one of these, so that results differ in sign and scale and reach every branch of a max.
_STYLES = (
    _WHOLE,
    _MIXED + _UNIT,
    _MIXED + _NEGATIVE + _WHOLE,
    _UNIT + _SMALL,
    _WHOLE + _LARGE + _EDGES[1:],
    _NEGATIVE,
    _MIXED + _UNIT + _NEGATIVE,
)
_RESERVE = (_WHOLE, _UNIT, _NEGATIVE, _EDGES, _SMALL, _LARGE)


def satisfying(
    facts: Sequence[Node],
    wanted: Sequence[str],
    samples: Mapping[str, IndexRange],
    base: Environment,
    sizes: Sequence[int] = SIZES,
    seed: int = 0,
    patience: int = 80,
) -> Iterator[Environment]:
    """Extends `base` by a value for each wanted name, one at a time. It ends after `patience` failures in a row."""
    links = [link for fact in facts for link in _links(fact)]
    base = _pinned(links, samples, base)
    free = [name for name in dict.fromkeys(wanted) if name not in base.values]
    needed = {*free, *names(*(samples[name] for name in free if name in samples))} - base.values.keys()
    lengths = [name for name in names(*samples.values()) if name in needed]
    free = [name for name in free if name not in lengths]
    needs = [(link, needed_names(link, base) & {*lengths, *free}) for link in links]
    if not all(_passes(link, base) for link, used in needs if not used):
        return
    random, failures, found = Random(seed), 0, 0
    for attempt in count():
        order = [*lengths, *(random.sample(free, len(free)) if failures else free)]
        search = _Attempt(base.given({}), random, _STYLES[attempt % len(_STYLES)], failures)
        for position, name in enumerate(order):
            known = set(order[: position + 1])
            due = [link for link, used in needs if name in used and used <= known]
            if name in lengths:
                turn = found + position + failures // 3
                done = search.size(name, due, [sizes[(turn + k) % len(sizes)] for k in range(len(sizes))])
            else:
                done = search.sample(name, samples[name], due) if name in samples else search.scalar(name, due)
            if not done:
                failures += 1
                break
        else:
            yield search.env
            failures, found = 0, found + 1
        if failures > patience or not order:
            return


class _Attempt:
    def __init__(self, env: Environment, random: Random, style: Sequence[Fraction], failures: int) -> None:
        self.env, self.random, self.style = env, random, style
        self.used: list[Value] = []
        # Facts such as `sum(x[i]) = 0` or `min(x) = max(x)` hold only at the edge of what is allowed.
        self.at_edges = failures > 16 and failures % 4 == 3
        self.repeating = failures > 16 and failures % 4 == 1

    def size(self, name: str, facts: list[Node], sizes: list[int]) -> bool:
        near = [int(_floor(root)) + k for root in self._roots(Name(name), facts) for k in (1, 2, 0, -1)]
        return self._choose(Name(name), facts, (Fraction(k) for k in (*sizes, *near) if 1 <= k <= _LARGEST_SIZE))

    def scalar(self, name: str, facts: list[Node]) -> bool:
        return self._choose(Name(name), facts, self._candidates(Name(name), facts))

    def sample(self, name: str, span: IndexRange, facts: list[Node]) -> bool:
        """Element by element. A fact about the whole sample waits for the last element."""
        size = whole(value(span.high, self.env)) or 0
        indices = {fact: _index(fact, name, self.env) for fact in facts}
        each = [fact for fact in facts if indices[fact]]
        running = set(filter(None, indices.values()))
        self.env.values[name] = ()
        for k in range(1, size + 1):
            self.env = self.env.given(dict.fromkeys(running, Fraction(k)))
            element, due = Indexed(name, node(k)), facts if k == size else each
            if not self._choose(element, due, self._candidates(element, due, self.env.values[name][-1:])):
                return False
        self.env = self.env.without(running)
        return size > 0

    def _choose(self, variable: Node, facts: list[Node], candidates: Iterable[Value]) -> bool:
        for candidate in candidates:
            env = at(variable, candidate, self.env)
            if not isinstance(candidate, Fraction | str):
                env.tolerance = TOLERANCE
            if all(_passes(fact, env) for fact in facts):
                self.env = env
                self.used.append(candidate)
                return True
        return False

    def _candidates(self, variable: Node, facts: list[Node], previous: Sequence[Value] = ()) -> Iterator[Value]:
        if self.repeating:
            yield from previous
        if self.at_edges:
            yield from self._shuffled(_EDGES) if self.random.random() < 0.5 else _EDGES
        # Different numbers for different names, so that a formula with two of them swapped is told apart.
        repeats = []
        for number in self._shuffled(self.style)[:6]:
            if number in self.used:
                repeats.append(number)
            else:
                yield number
        yield from repeats
        # An equation is solved only after a plain number has failed, since it may well be an identity.
        if any(isinstance(fact, Rel) and fact.ops == ("=",) for fact in facts):
            yield from self._shuffled(_UNIT)[:2] + self._shuffled(_SMALL)[:2]
        for fact in facts:
            match fact:
                case Rel((_, Group("{}", items)), ("in",)):
                    yield from self._shuffled([value(item, self.env) for item in items])
                case Rel(_, ("=",)):
                    yield from self._roots(variable, [fact])
                    yield from solutions(fact, variable, self.env)
        bounds = ranked([*self._roots(variable, facts), Fraction(0)])
        shares = self._shuffled(_UNIT)[:2]
        between = [total((product((a, 1 - t)), product((b, t)))) for a, b in pairwise(bounds) if a != b for t in shares]
        beyond = [_floor(bound) + k for bound in bounds for k in (self.random.randint(1, 4), 1, 0, -1)]
        reserve = [self.random.choice(pool) for pool in _RESERVE]
        yield from sorted(self._shuffled([*reserve, *between, *beyond]), key=lambda x: x in _EDGES or x in bounds)
        yield from (*bounds, *_EDGES, *_WHOLE)

    def _roots(self, variable: Node, facts: list[Node]) -> list[Number]:
        gaps = [fact.terms[0] - fact.terms[1] for fact in facts if isinstance(fact, Rel)]
        return [root for gap in gaps for root in roots(gap, variable, self.env) if abs(root) < 10**12]

    def _shuffled(self, pool: Sequence[Value]) -> list[Value]:
        return self.random.sample(pool, len(pool))


def _floor(number: Number) -> Fraction:
    return FUNCTIONS["floor"](number)


def _links(fact: Node) -> Iterator[Node]:
    if isinstance(fact, Logic) and fact.op == "and":
        return (link for part in fact.args for link in _links(part))
    return fact.links() if isinstance(fact, Rel) else iter((fact,))


def _pinned(facts: list[Node], samples: Mapping[str, IndexRange], base: Environment) -> Environment:
    """Takes `T = 3` and `x = [1, 2]` as they stand."""
    for fact in facts:
        match fact:
            case Rel((left, right), ("=",)) if not names(right):
                left = without_aliases(left)
                if isinstance(left, Name) and left.id not in base.values:
                    base = base.given({left.id: value(right, base)})
    for name, span in samples.items():
        if isinstance(base.values.get(name), tuple) and isinstance(span.high, Name):
            base = base.given({span.high.id: Fraction(len(base.values[name]))})
    return base


def needed_names(fact: Node, env: Environment) -> set[str]:
    """The names in `fact` and in the definitions that it uses."""
    direct = names(fact)
    defined = (env.values[name] for name in direct if isinstance(env.values.get(name), Node))
    return set(direct).union(*(needed_names(definition, env) for definition in defined))


def _index(fact: Node, sample: str, env: Environment) -> str | None:
    """The free index of a fact that speaks of the sample one element at a time."""
    parts = list(walk(fact))
    if any(isinstance(part, Reduction) and sample in names(part) for part in parts):
        return None
    match list({part for part in parts if isinstance(part, Indexed) and part.base == sample}):
        case [Indexed(_, Name(index), False)] if index not in env.values:
            return index
    return None


def _passes(fact: Node, env: Environment) -> bool:
    try:
        return holds(fact, env)
    except (Undefined, LimitError):
        return False
