"""The outcomes of a problem: the values of each variable that has finitely many, and the facts stated about them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import pairwise, product
from math import floor, prod

from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.intervals import range_of
from symbayes.algebra.signs import Facts
from symbayes.errors import SymbayesError
from symbayes.limits import LIMITS, counted
from symbayes.model.families.construction import tidied
from symbayes.model.families.law import Law
from symbayes.model.problem import Problem, Structure
from symbayes.probability.credal.exact import NEVER, Quantity, Values, bound, exact, written
from symbayes.probability.credal.variables import RandomVariables, constant, formulas_in
from symbayes.syntax.chances import both, chance, negated, operators
from symbayes.syntax.evaluation import Undefined, Value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ZERO, Call, Group, Logic, Name, Node, Operator, Rel, equal, multiply, node, relation
from symbayes.syntax.walk import literal, names, substitute, walk

Source = Node | Structure  # a fact or an assumption
_MOST_LISTED = 2000  # values of one law; a longer range is summed in closed form
_MOST_SYMBOLIC = 25  # the same where its probabilities are formulas


class SampleSpace(RandomVariables):
    """Every random variable is in one of three groups:

    `values`   finitely many. For an open variable, one value stands for all that no event tells apart from it
    `unlisted` a law that is continuous, endless or symbolic, and is integrated
    `vague`    an open variable whose size matters, so that only its moments can be worked with

    `ranges` lists values for open variables that are then taken to have no others.
    """

    def __init__(self, problem: Problem, asked: Node, ranges: Mapping[str, tuple[Value, ...]] = {}) -> None:
        super().__init__(problem, asked)
        self.asked = self.clean(asked)
        self.structures = tuple(map(self.clean_structure, problem.structures))
        facts = [*map(self.clean, problem.facts), *self._ranges_as_facts()]
        used = [self.expanded(each) for each in (*facts, self.asked, *formulas_in(self.structures))]
        used += [law.written for law in self.laws.values()]
        self.values = {name: each for name, each in self.declared.items() if name not in self.laws} | dict(ranges)
        self.closed = dict(ranges)
        self.unlisted: dict[str, Law] = {}
        self.cells: dict[tuple[str, Value], Node] = {}  # the event that a representative value stands for
        self.cuts: dict[str, dict[Value, None]] = {name: {} for name in self.open}
        self.ordered: set[str] = set()
        sized = {name for each in used for name in self._sized(each)}
        self.vague = [name for name in self.open if name in sized and name not in ranges]
        self.values |= {name: self._representatives(name) for name in self.open if name not in (*sized, *ranges)}
        self.literal = cache(self._literal)
        against_symbols = {name for each in used for name in self._compared_with_symbols(each)}
        for name, law in self.laws.items():
            if name in against_symbols or not self._list(name, law):
                self.unlisted[name] = law
        self.facts = tuple(dict.fromkeys(each for fact in facts for each in self._for_each_value(fact)))
        self.sources: tuple[Source, ...] = (*self.facts, *self.structures)

    @cached_property
    def known(self) -> Facts:
        """What is assumed of the symbols, or implied by their being probabilities and arguments of laws."""
        found = [*self.facts, *(each for law in self.laws.values() for each in law.ranges)]
        for fact in self.facts:
            match fact:
                case Rel((Operator("P"), other), ("=",)) if names(other):
                    found += [relation(other, ">", 0), relation(other, "<", 1)] if isinstance(other, Name) else []
                    found += [relation(other, ">=", 0), relation(other, "<=", 1)]
        return Facts.of(self.expanded(each) for each in found if not self.bases(each))

    def value_in(self, fact: Node) -> Quantity:
        """What a `stated` fact gives its operator."""
        return exact(self.expanded(next(side for side in fact.children() if not any(operators(side)))), {})

    def are_listed(self, formulas: Iterable[Node]) -> bool:
        return all(name in self.values for name in self.variables(formulas))

    def is_plain(self, fact: Node) -> bool:
        """Whether a fact needs neither a law nor the size of an open variable."""
        fact = self.expanded(self.clean(fact))
        return not any(self._sized(fact)) and self.laws.keys().isdisjoint(self.bases(fact))

    def assignments(self, variables: Iterable[str]) -> Iterator[dict[str, Value]]:
        variables = list(variables)
        size = self.size(variables)
        LIMITS.require("cells", size, f"A table over {len(variables)} variables would have {counted(size)} cells")
        return (dict(zip(variables, each, strict=True)) for each in product(*map(self.values.__getitem__, variables)))

    def size(self, variables: Iterable[str]) -> int:
        return prod(len(self.values[name]) for name in variables)

    def event(self, variable: Node, value: Value) -> Node:
        """That a variable, or a function of variables, has this value."""
        if isinstance(value, bool):
            return variable if value else negated(variable)
        stands_for = self.cells.get((variable.id, value)) if isinstance(variable, Name) else None
        return stands_for or equal(variable, written(value, self.problem.order))

    def events_of(self, assignment: Values) -> tuple[Node, ...]:
        return tuple(self.event(Name(name), value) for name, value in assignment.items())

    def observations(self, events: Iterable[Node]) -> dict[str, Node]:
        """The values that the events give to unlisted variables. One that stands alone has its own name for a value."""
        found: dict[str, Node] = {}
        for event in map(self.expanded, events):
            match event:
                case Name(name):
                    found[name] = event
                case Rel((Name(name), level), ("=",)) if not self.bases(level):
                    found[name] = level
        return {name: level for name, level in found.items() if name in self.unlisted}

    def assignment_of(self, events: Sequence[Node]) -> dict[str, Value] | None:
        """None unless each event gives a value to another variable."""
        seen = {name: exact(level, {}) for name, level in self.observations(events).items()}
        values = dict(filter(None, map(self.literal, events))) | seen
        return values if len(values) == len(events) else None

    def points(self, events: Iterable[Node]) -> dict[str, Node]:
        """The observations that count by their density. That a count has a stated value is an event like any other."""
        found = self.observations(events).items()
        return {name: level for name, level in found if level == Name(name) or not self.laws[name].discrete}

    def likelihood(self, events: Sequence[Node], given: Sequence[Node] = ()) -> Operator:
        """The probability of the events, or their density if they have `points`."""
        return replace(chance(events, given), name="pdf" if self.points(events) else "P")

    def law_given(self, name: str, values: Values) -> Law:
        law = self.laws[name].map(lambda part: bound(part, values)) if values else self.laws[name]
        law = replace(law, written=law.written.map(tidied)) if values and law.is_named else law
        if NEVER in law.ranges:
            raise SymbayesError(f"The law of {name} can come to {plain(law.written)}, whose argument is out of range.")
        return law

    def support(self, name: str, values: Values) -> Sequence[Fraction | int] | None:
        """The values that a law allows, given its arguments, if they are few enough to list."""
        law = self.law_given(name, values)
        if listed := [literal(each) for each in law.listed(law.variable)]:
            return None if None in listed else [each for each in listed if each is not None]
        return _integers(tuple(substitute(each, {law.variable: Name("#")}) for each in law.support))

    def _ranges_as_facts(self) -> Iterator[Node]:
        """A list of values is a fact where a law gives the values already, and an equation for a constant."""
        for name, values in self.problem.ranges.items():
            if name in self.laws:
                yield relation(Name(name), "in", Group("{}", values))
            elif name not in self.random:
                yield equal(multiply(Name(name) - value for value in values), 0)

    def _list(self, name: str, law: Law) -> bool:
        if not law.discrete or not all(parent in self.values for parent in self.arguments[name]):
            return False
        supports = [self.support(name, given) for given in self.assignments(self.arguments[name])]
        found = set().union(*filter(None, supports))
        if None in supports or (len(found) > _MOST_SYMBOLIC and set(names(law.written)) - self.random.keys()):
            return False
        self.values[name] = tuple(map(Fraction, sorted(found) or [0]))
        return True

    def _literal(self, event: Node) -> tuple[str, Value] | None:
        """The variable and the value, if the event is that one variable has one value."""
        match self.expanded(event):
            case (Name(name) | Logic("not", (Name(name),))) as meaning if name in self.events:
                return name, isinstance(meaning, Name)
            case Rel((Name(name), other), ("=",)) if (value := constant(other)) in self.values.get(name, ()):
                return name, value
        variables = self.bases(event)
        if len(variables) != 1 or variables[0] not in self.values or not self.is_event(event) or any(operators(event)):
            return None
        try:
            true = [each for each in self.assignments(variables) if exact(self.expanded(event), each)]
        except (Undefined, Unworkable):
            return None
        return next(iter(true[0].items())) if len(true) == 1 else None

    def _sized(self, formula: Node, is_event: bool = True) -> Iterator[str]:
        """The open variables of which more matters than how they compare with constants. Notes those constants."""
        match formula:
            case Rel((Name(name), other) | (other, Name(name)), (op,)) if (
                name in self.cuts and (value := constant(other)) is not None
            ):
                self.cuts[name][value] = None
                self.ordered |= set() if op in ("=", "!=") else {name}
            case Call("integer", (Name(name),)) if name in self.cuts:
                self.ordered.add(name)
            case Name(name):
                yield from [name] if name in self.cuts and not is_event else []
            case Operator(kind, args, given):
                for part in (*args, *given):
                    yield from self._sized(part, kind in ("P", "ML", "MAP") or part not in args)
            case _:
                for part in formula.children():
                    yield from self._sized(part, isinstance(formula, Group) and is_event)

    def _representatives(self, name: str) -> tuple[Value, ...]:
        named, variable = list(self.cuts[name]), Name(name)
        if len({type(each) for each in named} | ({Fraction} if name in self.ordered else set())) > 1:
            raise Unworkable(f"{name} is compared with both names and numbers. Declare its values: {name} in {{...}}")
        if not named:
            raise Unworkable(f"{name} has no values. Declare them: {name} in {{...}}")
        if name not in self.ordered:
            other = "another value" if isinstance(named[0], str) else Fraction(floor(max(named)) + 1)
            self.cells[name, other] = both([relation(variable, "!=", written(each)) for each in named])
            return (*named, other)
        named.sort()
        self.cells[name, Fraction(floor(named[0]) - 1)] = relation(variable, "<", named[0])
        self.cells[name, Fraction(floor(named[-1]) + 1)] = relation(variable, ">", named[-1])
        for low, high in pairwise(named):
            between = Fraction(floor(low) + 1) if floor(low) + 1 < high else (low + high) / 2
            self.cells[name, between] = Rel((node(low), variable, node(high)), ("<", "<"))
        return tuple(sorted([*named, *(value for owner, value in self.cells if owner == name)]))

    def _compared_with_symbols(self, formula: Node) -> Iterator[str]:
        for operator in operators(formula):
            for part in walk(operator):
                if isinstance(part, Rel) and not any(operators(part)) and set(names(part)) - self.random.keys():
                    yield from self.bases(part)

    def _for_each_value(self, fact: Node) -> Iterator[Node]:
        """`P(Hit | X) = X/6` is one fact for each value of X."""
        inside = list(operators(fact))
        conditions = [each for part in inside for each in part.given]
        bare = (name for name in self.variables(conditions) if Name(name) in conditions)
        free = [name for name in bare if name in self.values and name not in self.events]
        if inside and set(self.bases(substitute(fact, dict.fromkeys(inside, ZERO)))).difference(free):
            raise Unworkable(f"{plain(fact)} has a random variable outside P, E, Var and Cov")
        events = (*(arg for part in inside if part.name == "P" for arg in part.args), *conditions)
        self.require_events(each for each in events if each not in [*map(Name, free)])
        for values in self.assignments(free):
            cases: dict[Node, Node] = dict(zip(map(Name, free), self.events_of(values), strict=True))
            changes: dict[Node, Node] = {Name(name): written(value) for name, value in values.items()}
            for part in inside:
                changes[part] = Operator(part.name, part.args, tuple(cases.get(each, each) for each in part.given))
            yield substitute(fact, changes) if free else fact


@lru_cache(maxsize=256)
def _integers(support: tuple[Node, ...]) -> range | None:
    where = range_of(Name("#"), support, Facts(), True)
    is_short = where.low.is_Integer and where.high.is_Integer and where.high - where.low < _MOST_LISTED
    return range(int(where.low), int(where.high) + 1) if is_short else None


def stated(fact: Source) -> tuple[Operator, Node] | None:
    """The operator and its value, if the fact is that one has a value with no operator in it."""
    match fact:
        case Rel((Operator() as subject, number) | (number, Operator() as subject), ("=",)):
            return None if any(operators(number)) else (subject, number)
    return None
