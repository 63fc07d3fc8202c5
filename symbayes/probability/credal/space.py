"""The outcomes of a problem: the values of each variable that has finitely many, and the facts stated about them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property
from itertools import pairwise, product
from math import floor, prod

from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.intervals import range_of
from symbayes.algebra.signs import Facts
from symbayes.errors import SymbayesError
from symbayes.limits import LIMITS, counted
from symbayes.model.families.law import Law
from symbayes.model.problem import Problem, Structure
from symbayes.probability.credal.exact import NEVER, Quantity, Values, bound, exact, written
from symbayes.probability.credal.vocabulary import Vocabulary
from symbayes.syntax.chances import both, negated, operators
from symbayes.syntax.evaluation import Undefined, Value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Group, Logic, Name, Node, Operator, Rel, Text, equal, multiply, node, relation
from symbayes.syntax.walk import literal, names, substitute, walk

Source = Node | Structure  # a fact or an assumption
_MOST_LISTED = 2000  # values of one law; a longer range is summed in closed form
_MOST_SYMBOLIC = 25  # the same where its probabilities are formulas


class SampleSpace(Vocabulary):
    """Every random variable is in one of three groups:

    `values`   finitely many. For an open variable, one value stands for all that no event tells apart from it
    `unlisted` a law that is continuous, endless or symbolic, and is integrated
    `vague`    an open variable whose size matters, so that only its moments can be worked with

    `ranges` lists values for open variables that are then taken to have no others.
    """

    def __init__(self, problem: Problem, asked: Sequence[Node], ranges: Mapping[str, tuple[Value, ...]] = {}) -> None:
        super().__init__(problem, asked)
        self.asked = tuple(map(self.clean, asked))
        self.structures = tuple(map(self.clean_structure, problem.structures))
        facts = [self.clean(fact) for fact in problem.facts]
        facts += [
            relation(Name(name), "in", Group("{}", problem.ranges[name]))
            for name in self.laws
            if name in problem.ranges
        ]
        listed = ((Name(name), values) for name, values in problem.ranges.items() if name not in self.random)
        facts += [equal(multiply(symbol - value for value in values), 0) for symbol, values in listed]
        members = [each for structure in self.structures for each in (*structure.members, *structure.given)]
        used = [self.expanded(each) for each in (*facts, *self.asked, *members)]
        used += [law.written for law in self.laws.values()]
        self.values = {name: each for name, each in self.declared.items() if name not in self.laws} | dict(ranges)
        self.closed = tuple(ranges)
        self.unlisted: dict[str, Law] = {}
        self.vague: list[str] = []
        self.cells: dict[tuple[str, Value], Node] = {}  # the event that a representative value stands for
        self.cuts: dict[str, dict[Value, None]] = {name: {} for name in self.open}
        self.ordered: set[str] = set()
        sized = {name for each in used for name in self._sized(each)}
        for name in self.open:
            if name in sized and name not in ranges:
                self.vague.append(name)
            elif name not in ranges:
                self.values[name] = self._representatives(name)
        self.literal, self._range = cache(self._literal), cache(self._law_range)
        against_symbols = {name for each in used for name in self._compared_with_symbols(each)}
        for name, law in self.laws.items():
            if name in against_symbols or not self._list(name, law):
                self.unlisted[name] = law
        self.facts = tuple(dict.fromkeys(each for fact in facts for each in self._for_each_value(fact)))

    @property
    def sources(self) -> tuple[Source, ...]:
        return (*self.facts, *self.structures)

    @property
    def asked_about(self) -> list[str]:
        return [name for each in self.asked for name in self.bases(each)]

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

    def law_given(self, name: str, values: Values) -> Law:
        law = self.laws[name].map(lambda part: bound(part, values)) if values else self.laws[name]
        if NEVER in law.ranges:
            raise SymbayesError(f"The law of {name} can come to {plain(law.written)}, whose argument is out of range.")
        return law

    def support(self, name: str, values: Values) -> range | None:
        """The integers that a law allows, given its arguments, if they are few enough to list."""
        law = self.law_given(name, values)
        return self._range(tuple(substitute(each, {law.variable: Name("#")}) for each in law.support))

    def _law_range(self, support: tuple[Node, ...]) -> range | None:
        where = range_of(Name("#"), support, Facts(), True)
        short = where.low.is_Integer and where.high.is_Integer and where.high - where.low < _MOST_LISTED
        return range(int(where.low), int(where.high) + 1) if short else None

    def _list(self, name: str, law: Law) -> bool:
        if not law.discrete or not all(parent in self.values for parent in self.arguments[name]):
            return False
        found: set[int] = set()
        for given in self.assignments(self.arguments[name]):
            if (allowed := self.support(name, given)) is None:
                return False
            found.update(allowed)
        if len(found) > _MOST_SYMBOLIC and set(names(law.written)) - self.random.keys():
            return False
        self.values[name] = tuple(map(Fraction, sorted(found) or [0]))
        return True

    def _literal(self, event: Node) -> tuple[str, Value] | None:
        """The variable and the value, if the event is that one variable has one value."""
        match self.expanded(event):
            case Name(name) if name in self.events:
                return name, True
            case Logic("not", (Name(name),)) if name in self.events:
                return name, False
            case Rel((Name(name), other), ("=",)) if (value := _constant(other)) in self.values.get(name, ()):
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
                name in self.cuts and (value := _constant(other)) is not None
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
        if len({isinstance(each, str) for each in named}) > 1 or (
            name in self.ordered and any(isinstance(each, str) for each in named)
        ):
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
        conditions = {each for part in inside for each in part.given}
        free = [name for name in self.values if Name(name) in conditions and name not in self.events]
        for event in (*(arg for part in inside if part.name == "P" for arg in part.args), *conditions):
            if not (isinstance(event, Name) and event.id in free):
                self.require_event(event)
        if inside and set(self.bases(substitute(fact, dict.fromkeys(inside, node(0))))).difference(free):
            raise Unworkable(f"{plain(fact)} has a random variable outside P, E, Var and Cov")
        for values in self.assignments(free):
            events: dict[Node, Node] = dict(zip(map(Name, free), self.events_of(values), strict=True))
            changes: dict[Node, Node] = {Name(name): written(value) for name, value in values.items()}
            for part in inside:
                changes[part] = Operator(part.name, part.args, tuple(events.get(each, each) for each in part.given))
            yield substitute(fact, changes) if free else fact


def stated(fact: Source) -> tuple[Operator, Node] | None:
    """The operator and its value, if the fact is that one has a value with no operator in it."""
    match fact:
        case Rel((Operator() as subject, number) | (number, Operator() as subject), ("=",)):
            return None if any(operators(number)) else (subject, number)
    return None


def _constant(formula: Node) -> Value | None:
    return formula.text if isinstance(formula, Text) else literal(formula)
