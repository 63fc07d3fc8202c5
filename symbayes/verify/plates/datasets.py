"""Small exact data sets that a plate model allows: sizes, then labels, constants, and each law's values in turn.

Values come from the support of their law, and not by its density, so that rare data are tried as often as usual ones.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import count
from random import Random

from symbayes.errors import LimitError, SymbayesError
from symbayes.model.families.law import TRUNCATED, Law
from symbayes.model.families.quantiles import CALLS
from symbayes.model.plates.axes import values_of
from symbayes.model.plates.model import PlateModel
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, Value, holds
from symbayes.syntax.evaluation.evaluator import roots
from symbayes.syntax.relations import elementary
from symbayes.syntax.tree import Add, Group, IndexRange, Name, Node, Reduction, Rel, call, relation
from symbayes.syntax.walk import has_operator, literal, names, walk
from symbayes.verify.plates.cells import Cells, base_of, cell, own_support

_UNIT = tuple(Fraction(k, d) for d in (4, 5, 7, 10) for k in range(1, d))
_POSITIVE = tuple(Fraction(k, d) for d in (1, 2, 4) for k in range(d + 1, 5 * d + 2))
_SIGNED = (*_POSITIVE, *_UNIT, *(-each for each in (*_POSITIVE, *_UNIT)))
_BITS, _COUNTS, _LARGE = (tuple(map(Fraction, each)) for each in (range(2), range(7), range(4, 25)))
_STYLES = (_POSITIVE, _SIGNED, _POSITIVE + _UNIT, _SIGNED, _UNIT, _COUNTS)
_PATIENCE = 60  # failures in a row


@dataclass(frozen=True)
class Dataset:
    cells: Cells
    values: Mapping[str, Value]  # of each cell and plain name
    laws: tuple[Law, ...]
    facts: tuple[Node, ...]  # the model's own, cell by cell

    @cached_property
    def env(self) -> Environment:
        return Environment(self.cells.gathered(self.values), calls=CALLS)


@dataclass(frozen=True)
class Setting:
    """What the data sets must have, beyond what the model says."""

    model: PlateModel
    letters: Mapping[str, IndexRange]  # the ranges of free indices. A condition holds for each of their values
    conditions: Sequence[Node] = ()
    formulas: Sequence[Node] = ()  # whose names need values too
    fixed: Mapping[str, Value] = field(default_factory=dict)  # as an Environment holds them
    is_tame: bool = False  # constants are above 1 where they may be, so that no density has a spike

    @cached_property
    def also(self) -> tuple[str, ...]:
        return names(*self.formulas)

    @cached_property
    def sizes(self) -> tuple[str, ...]:
        """With those that only end a sum in the formulas."""
        sums = (part for each in self.formulas for part in walk(each) if isinstance(part, Reduction))
        ends = (names(each.span) for each in sums if each.op != "integral")
        plain = (name for each in ends for name in each if name in self.also and name not in self.letters)
        own = (name for name in plain if name not in self.model.axes and not self.model.law_of(name))
        return tuple(dict.fromkeys((*self.model.sizes, *own)))

    def dataset_of(self, env: Environment) -> Dataset:
        """The one that has these values, whether or not the model allows them."""
        values = _in_cells({name: each for name, each in env.values.items() if name not in self.letters})
        return self.filled(Cells(self.model, values, self.letters), values)

    def filled(self, cells: Cells, values: Mapping[str, Value]) -> Dataset:
        facts = tuple(each for fact in self.model.facts if not has_operator(fact) for each in cells.instances(fact))
        return Dataset(cells, values, tuple(cells.laws(self.also)), facts)

    def datasets(self, scale: int = 1) -> Iterator[Dataset]:
        """The same ones every time. Their sizes grow with `scale`, and are the least that tell anything at 0."""
        failures = effort = 0
        for seed in count():
            try:
                yield _Draw(self, Random(seed), scale, effort).dataset()
                failures = 0
            except (Undefined, LimitError, SymbayesError, CycleError) as error:
                effort = max(effort, failures := failures + 1)
                if failures > _PATIENCE or isinstance(error, Unevaluable | CycleError):
                    return


class _Draw:
    """One attempt. It raises Undefined where it comes to a dead end. More `effort` makes fuller groups."""

    def __init__(self, setting: Setting, random: Random, scale: int, effort: int) -> None:
        self.setting, self.model, self.random = setting, setting.model, random
        self.scale, self.effort = scale, effort
        self.env = Environment({}, calls=CALLS)
        self.values = self.env.values
        self.values |= _in_cells(setting.fixed)
        self.stated = [link for fact in (*self.model.facts, *setting.conditions) for link in elementary(fact)]

    def dataset(self) -> Dataset:
        self._sizes()
        self._labels()
        cells, settled = self._cells(), {*self.setting.sizes, *self.model.labels, *self.setting.letters}
        first = [fact for fact in self.setting.conditions if settled.issuperset(names(fact))]
        self._require(first, cells)
        dataset = self.setting.filled(cells, self.values)
        laws, facts = dataset.laws, dataset.facts
        rest = [fact for fact in self.setting.conditions if fact not in first]
        conditions = (each for fact in rest if not _is_usually_met(fact) for each in cells.instances(fact))
        implied = (each for law in laws for each in requirements(law))
        needs = dict.fromkeys(each for fact in (*implied, *facts, *conditions) for each in elementary(fact))
        self._values([*self._order(cells, laws)], [*needs, *self._starts(cells, laws)])
        self._require([*filter(_is_usually_met, rest)], cells)
        return dataset

    def _require(self, conditions: Sequence[Node], cells: Cells) -> None:
        env = Environment(cells.gathered(self.values) if conditions else {}, calls=CALLS)
        if not all(holds(fact, env.given(place)) for fact in conditions for place in cells.free_places(fact)):
            raise Undefined("a condition fails")

    def _cells(self) -> Cells:
        return Cells(self.model, self.values, self.setting.letters)

    def _sizes(self) -> None:
        """They differ from each other where they can, so that a formula with two of them swapped is told apart."""
        model = self.model
        rows = names(*(axes[0].high for name, axes in model.axes.items() if _is_sample(model, name)))
        classes = names(*model.labels.values())
        for name in sorted(self.setting.sizes, key=lambda name: name in model.axes):
            is_long = name in rows and name not in classes
            least = (4 + 2 * self.scale**2 + min(self.effort, 12) // 2) if is_long else 2 + self.scale // 2
            pool = [Fraction(k) for k in range(least, least + 2 + self.scale * (1 + 2 * is_long))]
            for each in self._cells().of(name):
                own = [fact for fact in self.stated if names(fact) == (each,)]
                options = sorted(self.random.sample(pool, len(pool)), key=[*self.values.values()].count)
                if name in model.axes and self.random.random() < 0.15:
                    options.insert(0, Fraction(1))
                self._choose(each, own, [*options, *map(Fraction, range(1, 41))])

    def _labels(self) -> None:
        """Some data sets leave a group empty, unless a condition keeps turning those down. A hidden one is never
        empty, since each row may be in it, and so its arguments must be in range.
        """
        cells, hidden = self._cells(), self.model.hidden
        cases = {law.name: values_of(law.written) for law in self.model.laws if law.name in hidden and not law.vector}
        for name, span in ({name: span for name, span in cases.items() if span} | {**self.model.labels}).items():
            values, members = [place[span.index] for place in cells.places((span,), {})], cells.of(name)
            least = 1 if name in hidden else self.random.randrange(1 + min(self.effort + 1, 3))
            drawn = (values * least)[: len(members)]
            drawn += self.random.choices(values, k=len(members) - len(drawn))
            for member, label in zip(members, self.random.sample(drawn, len(drawn)), strict=True):
                self.values.setdefault(member, label)

    def _order(self, cells: Cells, laws: Sequence[Law]) -> Iterator[str]:
        model = self.model
        stated = names(*(each for law in model.laws for each in law.formulas), *model.likelihoods, *self.stated)
        defined = {names(each)[0] for each in model.definitions}
        plain = {*self.setting.letters, *defined}
        wanted = (name for name in (*stated, *model.axes, *self.setting.also) if name not in plain)
        parents = {
            name: [each for each in names(law.stated) if each not in law.names] for law in laws for name in law.names
        }
        lawless = [each for name in dict.fromkeys(wanted) for each in cells.of(name) if each not in parents]
        yield from dict.fromkeys((*lawless, *TopologicalSorter(parents).static_order()))

    def _starts(self, cells: Cells, laws: Sequence[Law]) -> Iterator[Node]:
        """A chain starts at a value of the kind that it goes on with."""
        drawn = {name for law in laws for name in law.names}
        for name, law in {base_of(law.names[0]): law for law in laws}.items():
            for start in (each for each in cells.of(name) if each not in drawn):
                yield from own_support(law, start)

    def _values(self, order: list[str], needs: list[Node]) -> None:
        for fact in needs:
            self._share_out(fact)
        rank = {name: k for k, name in enumerate(order) if name not in self.values}
        due: dict[str, list[Node]] = {name: [] for name in ("", *rank)}
        for fact in needs:
            due[max((name for name in names(fact) if name in rank), key=rank.__getitem__, default="")].append(fact)
        if not all(holds(fact, self.env) for fact in due.pop("")):
            raise Undefined("a condition fails")
        bounding = {base_of(name) for fact in needs if isinstance(fact, Rel) for name in _upper_end(fact)}
        styles: dict[str, Sequence[Fraction]] = {}
        for name, facts in due.items():
            style: Sequence[Fraction]
            if call("integer", Name(name)) in facts:
                style = _LARGE if base_of(name) in bounding else _COUNTS
            else:
                style = styles.setdefault(
                    base_of(name), self.random.choice(_STYLES[: 1 if self.setting.is_tame else None])
                )
            self._choose(name, facts, self._candidates(name, style, facts))

    def _share_out(self, fact: Node) -> None:
        """Shares of a total, which one by one would seldom leave enough for the last."""
        shares = [name for name in summands(fact) if name not in self.values]
        if shares and shares == summands(fact) and literal([*fact.children()][1]) == 1:
            parts = [self.random.randint(1, 6) for _ in shares]
            self.values |= {name: Fraction(part, sum(parts)) for name, part in zip(shares, parts, strict=True)}

    def _candidates(self, name: str, style: Sequence[Fraction], facts: list[Node]) -> Iterator[Value]:
        for pool in (style, _POSITIVE, _UNIT, _BITS, _COUNTS, _SIGNED, _LARGE):
            yield from self.random.sample(pool, 2)
        for fact in facts:
            match fact:
                case Rel((_, Group("{}", items)), ("in",)):
                    yield from filter(None, map(literal, self.random.sample(items, len(items))))
                case Rel((left, right), (op,)) if op != "in":
                    for root in roots(left - right, Name(name), self.env):
                        share = self.random.choice(_UNIT)
                        yield from (root + 1, root - 1, root * share, root + share / 10, root - share / 10, root)

    def _choose(self, name: str, facts: Sequence[Node], candidates: Sequence[Value] | Iterator[Value]) -> None:
        if name in self.values:
            return
        for self.values[name] in candidates:
            with suppress(LimitError):
                if all(holds(fact, self.env) for fact in facts):
                    return
        raise Undefined(f"no value is left for {name}")


def _in_cells(arrays: Mapping[str, Value]) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for name, given in arrays.items():
        found |= {cell(name, k): x for k, x in given.items()} if type(given) is dict else {name: given}
    return found


def requirements(law: Law) -> tuple[Node, ...]:
    """Of its arguments and its values."""
    kept = (clause.value for clause in law.clauses if clause.name == TRUNCATED)
    selects = any(isinstance(part, Rel) for part in walk(law.weight))
    weight = [relation(law.weight, ">=" if selects else ">", 0)] * bool(names(law.weight))
    return (*law.ranges, *law.support, *law.wholeness, *kept, *weight)


def summands(fact: Node) -> list[str]:
    """The names in `a + b + c = total`."""
    match fact:
        case Rel((Add(terms), _), ("=",)) if all(isinstance(term, Name) for term in terms):
            return list(names(*terms))
    return []


def _is_usually_met(condition: Node) -> bool:
    """A sum of sums that must not vanish is too long to write out, and is tried once all is drawn."""
    sums = (part for part in walk(condition) if isinstance(part, Reduction))
    is_nested = any(isinstance(inner, Reduction) for each in sums for inner in walk(each.body))
    return is_nested and isinstance(condition, Rel) and "=" not in condition.ops


def _upper_end(fact: Rel) -> tuple[str, ...]:
    """The count in `h <= m`, which should leave room below it."""
    return names(fact.terms[1]) if fact.ops == ("<=",) and names(fact.terms[0]) else ()


def _is_sample(model: PlateModel, name: str) -> bool:
    """Whether its first index counts observations, which must outnumber the groups and the unknowns."""
    law = model.law_of(name)
    is_chain = bool(law and name in names(law.written))
    return name in model.labels or is_chain or model.axes[name][0].index == "i"
