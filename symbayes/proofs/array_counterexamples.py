"""Small arrays that satisfy the assumptions of a plate model, on which a claim is tried."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random

from symbayes.algebra.arrays import existence, ranges_of, support_of
from symbayes.errors import LimitError
from symbayes.model.plates.model import PlateModel, elements_in
from symbayes.syntax.evaluation import Environment, Undefined, Value, as_node, value
from symbayes.syntax.tree import Group, IndexRange, Name, Node, Reduction, element, node
from symbayes.syntax.walk import literal, mentions, names, walk

_WHOLE = [Fraction(each) for each in (0, 1, 2, 3, 1, 2, -1, 4, -2)]
_FRACTIONS = [Fraction(1, 2), Fraction(1, 3), Fraction(2, 3), Fraction(1, 4), Fraction(3, 4)]
_LARGEST_SIZES = (2,) * 12 + (3,) * 24 + (4,) * 10 + (6,) * 4  # one for each trial
_ATTEMPTS, _MOST_CELLS = 25, 400


class SmallArrays:
    """For a claim as it was `typed`, and with its means worked out.

    The `conditions` must hold too, and the `meanings` must have values, at every index.
    """

    def __init__(
        self, model: PlateModel, typed: Node, claim: Node, conditions: Sequence[Node], meanings: Sequence[Node]
    ) -> None:
        self.model, self.meanings = model, meanings
        facts = [*model.facts, *conditions, *(each for each in existence(typed, model) if names(each))]
        drawn = [law for law in model.laws if mentions(Group("()", (claim, *facts)), [law.name])]
        facts += (fact for law in drawn for fact in support_of(law))
        left_out = [law.name for law in model.laws if law not in drawn]
        facts += (fact for law in model.laws for fact in ranges_of(law, model) if not mentions(fact, left_out))
        self.free = model.free_ranges(Group("()", (typed, claim)))
        letters = {span.index for each in (typed, claim, *facts) for span in model.free_ranges(each)}
        self.narrowing = [each for each in facts if mentions(each, letters) and not any(elements_in(each))]
        self.facts = {each: model.free_ranges(each) for each in facts if each not in self.narrowing}
        arguments = [name for law in model.laws for name in law.arguments if name not in left_out]
        spans = (part for each in (claim, *facts) for part in walk(each) if isinstance(part, IndexRange))
        self.sizes = [*model.sizes, *(end.id for span in spans for end in span.children() if isinstance(end, Name))]
        letters |= {axis.index for each in model.axes.values() for axis in each} - {*self.sizes}
        own = [name for name in (*model.sizes, *names(claim, *facts), *arguments) if name not in letters]
        self.names = sorted(dict.fromkeys(own), key=lambda name: (name not in self.sizes, name in model.axes))
        numbers = (literal(part) for each in (claim, *facts) for part in walk(each))
        self.stated = sorted({number + shift for number in numbers if number for shift in (0, 1)})

    def trials(self) -> Iterator[tuple[Environment, dict[str, Value]]]:
        """Each with the values of the claim's free indices. The smallest come first."""
        random = Random(0)
        for largest in _LARGEST_SIZES:
            try:
                env = self._drawn(random, largest)
                for meaning in self.meanings if env else ():
                    for at in places(self.model.free_ranges(meaning), env):
                        value(meaning, env.given(at))
                found = [at for at in places(self.free, env) if self._is_allowed(env.given(at))] if env else []
            except (Undefined, LimitError):
                continue
            yield from ((env, at) for at in found)

    def _is_allowed(self, env: Environment) -> bool:
        return all(value(each, env) for each in self.narrowing if env.values.keys() >= {*names(each)})

    def _drawn(self, random: Random, largest: int) -> Environment:
        env = Environment({})
        for name in self.names:
            known = {*env.values, name}
            due = {
                fact: spans
                for fact, spans in self.facts.items()
                if name in names(fact, *spans) and known >= {*names(fact, *spans)} - {span.index for span in spans}
            }
            attempts = (env.given({name: self._values(name, env, due, random, largest)}) for _ in range(_ATTEMPTS))
            found = next((each for each in attempts if _satisfies(each, due)), None)
            if found is None:
                raise Undefined("no values satisfy the assumptions")
            env = found
        return env

    def _values(
        self, name: str, env: Environment, due: dict[Node, tuple[IndexRange, ...]], random: Random, largest: int
    ) -> Value:
        """Each element is drawn from the first list of numbers of which some meet the facts about it alone."""
        if name in self.sizes:
            pools = [
                [*map(Fraction, range(1, largest + 1))],
                [each for each in self.stated if each % 1 == 0 and each > 0],
            ]
        else:
            pools = [_WHOLE, _FRACTIONS, self.stated]
            pools[0] = _WHOLE + _FRACTIONS * 2 * (random.random() < 0.3)
        axes = self.model.axes.get(name, ())
        found: dict[tuple[Value, ...], Value] = {}
        for at in places(axes, env):
            place, own = tuple(at.values()), list[tuple[Node, dict[str, Value]]]()
            for fact in (each for each in due if not any(isinstance(part, Reduction) for part in walk(each))):
                match [*set(elements_in(fact))]:
                    case [] if not axes:
                        own.append((fact, {}))
                    case [only] if only.base == name and len(due[fact]) == len(place) == len(names(only.index)):
                        own.append((fact, dict(zip(names(only.index), place, strict=True))))

            def fits(number: Fraction) -> bool:
                held = {name: {place: number} if axes else number}  # noqa: B023
                return all(_satisfies(env.given(held | letters), {fact: ()}) for fact, letters in own)  # noqa: B023

            drawn = (number for pool in pools for number in random.sample(pool, len(pool)) if fits(number))
            if (number := next(drawn, None)) is None or len(found) > _MOST_CELLS:
                raise Undefined("no value satisfies the assumptions")
            found[place] = number
        return found if axes else found[()]

    def listed(self, env: Environment) -> list[tuple[Node, Node]]:
        """Each name with its number or its nested list. An array that does not count from 1 goes by elements."""
        found: list[tuple[Node, Node]] = []
        for name in self.names:
            values = env.values[name]
            if not isinstance(values, dict):
                found.append((Name(name), as_node(values)))
            elif all(literal(axis.low) == 1 for axis in self.model.axes[name]):
                found.append((Name(name), _nested(values)))
            else:
                found += [(element(name, *map(node, place)), as_node(each)) for place, each in values.items()]
        return found


def places(spans: Sequence[IndexRange], env: Environment) -> Iterator[dict[str, Value]]:
    """Every value of the indices. A later range may depend on an earlier index."""
    if not spans:
        yield {}
        return
    low, high = (int(value(end, env)) for end in spans[0].children())
    for first in ({spans[0].index: Fraction(each)} for each in range(low, high + 1)):
        yield from (first | rest for rest in places(spans[1:], env.given(first)))


def _satisfies(env: Environment, facts: dict[Node, tuple[IndexRange, ...]]) -> bool:
    try:
        return all(value(fact, env.given(at)) for fact, spans in facts.items() for at in places(spans, env))
    except Undefined:
        return False


def _nested(values: dict[tuple[Value, ...], Value]) -> Node:
    if () in values:
        return as_node(values[()])
    rows = dict.fromkeys(place[0] for place in values)
    return Group("[]", tuple(_nested({p[1:]: each for p, each in values.items() if p[0] == row}) for row in rows))
