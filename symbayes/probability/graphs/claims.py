"""A claim about a network's variables, read as separations of its graph and as relations between numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, permutations, product
from typing import NamedTuple, TypeAlias

from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.step import Step
from symbayes.model.symbols import Role, d_separated
from symbayes.probability.credal.exact import written
from symbayes.probability.graphs.path_steps import blocked
from symbayes.probability.graphs.paths import Paths
from symbayes.probability.graphs.tables import Tables
from symbayes.syntax.chances import Events, chance, conjuncts, negated, operators
from symbayes.syntax.prose import say
from symbayes.syntax.relations import COMPARISONS
from symbayes.syntax.tree import ONE, Div, Group, Mul, Name, Node, Operator, Reduction, Rel, equal, multiply
from symbayes.syntax.walk import names, substitute, walk

Parents: TypeAlias = Mapping[str, Sequence[str]]
MOST_INSTANCES = 256


class Instance(NamedTuple):
    """A relation between probabilities of events that the claim implies, with the value of each letter in it."""

    relation: Rel
    letters: tuple[tuple[Node, Node], ...] = ()


class Claim:
    """What the two kinds share. `events` are the claim's own, and `parents` is the graph in which paths are sought."""

    def __init__(self, tables: Tables, parents: Parents, events: Sequence[Node]) -> None:
        self.tables, self.parents = tables, parents
        self.variables = list(dict.fromkeys(map(self.variable, events)))

    def variable(self, event: Node) -> str:
        return names(event)[0] if self.is_generic(event) else self.tables.restriction(event).variable

    def is_generic(self, event: Node) -> bool:
        """Whether it stands for each value of a variable in turn, as `X` and `X = x` do."""
        tables = self.tables
        match event:
            case Name(name):
                return name in tables.values and not tables.is_event(name)
            case Rel((Name() as variable, Name(letter)), ("=",)) if letter in tables.symbols:
                return self.is_generic(variable) and tables.symbols[letter].role == Role.KNOWN
        return False

    def is_point(self, event: Node) -> bool:
        """Whether it gives its variable one value. To know only that X > 1 blocks no path at X."""
        if self.is_generic(event) or (isinstance(event, Rel) and event.ops == ("=",)):
            return True
        name, values = self.tables.restriction(event)
        return len(values) == 1 and name not in self.tables.open

    def paths(self, sources: Sequence[Node], targets: Sequence[Node], given: Sequence[Node]) -> Paths | None:
        """None where d-separation does not apply."""
        groups = [list(dict.fromkeys(map(self.variable, each))) for each in (sources, targets, given)]
        are_apart = all({*first}.isdisjoint(second) for first, second in combinations(groups, 2))
        return Paths(self.parents, *groups) if are_apart and all(map(self.is_point, given)) else None


class Independence(Claim):
    def __init__(self, tables: Tables, parents: Parents, claim: Operator) -> None:
        self.members = [each.items if isinstance(each, Group) else (each,) for each in claim.args]
        self.claim, self.given = claim, conjuncts(*claim.given)
        super().__init__(tables, parents, [*(each for member in self.members for each in member), *self.given])
        # They are mutually independent if each is independent of all those after it.
        self.cuts = [
            self.paths(member, [each for later in self.members[place + 1 :] for each in later], self.given)
            for place, member in enumerate(self.members[:-1])
        ]

    def proof(self) -> list[Step] | None:
        steps = []
        for place, paths in enumerate(self.cuts):
            if paths is None or paths.open:
                return None
            first, *later = self.claim.args[place:]
            rest = Group("()", tuple(each for member in self.members[place + 1 :] for each in member))
            steps.append(blocked(paths, Operator("independent", (first, rest if later[1:] else later[0]), self.given)))
        if steps[1:]:
            steps.append(Step(say("Each is independent of all those after it, taken together."), self.claim))
        return steps

    def open_paths(self) -> Paths | None:
        return next((each for each in self.cuts if each and each.open), None)

    def instances(self) -> Iterator[Instance]:
        """Together they are the claim. An event stands for its opposite too, and so does one that is given by name."""
        givens = [
            self._cases(each) if isinstance(each, Name) or self.is_generic(each) else [each] for each in self.given
        ]
        members = [list(islice(product(*map(self._cases, each)), MOST_INSTANCES + 1)) for each in self.members]
        for *cases, given in product(*members, islice(product(*givens), MOST_INSTANCES + 1)):
            together = chance([event for case in cases for event in case], given)
            yield Instance(equal(together, multiply(chance(case, given) for case in cases)))

    def _cases(self, event: Node) -> list[Node]:
        name = self.variable(event)
        if self.is_generic(event) and not isinstance(event, Name):
            raise Unworkable("a letter for a value in a claim of independence")
        if isinstance(event, Name):
            return [self.tables.event(name, each) for each in self.tables.values[name]]
        return [event, negated(event)]


class Comparison(Claim):
    """Of formulas in probabilities alone."""

    def __init__(self, tables: Tables, parents: Parents, claim: Node) -> None:
        self.chances = list(dict.fromkeys(operators(claim)))
        rest = substitute(claim, dict.fromkeys(self.chances, ONE))
        is_plain = not names(rest) and not any(isinstance(part, Reduction) for part in walk(claim))
        are_chances = {each.name for each in self.chances} == {"P"}
        if not (
            isinstance(claim, Rel) and claim.ops[0] in COMPARISONS and not claim.ops[1:] and is_plain and are_chances
        ):
            raise Unworkable("the claim is not a comparison of probabilities")
        self.claim = claim
        self.events = conjuncts(*(event for each in self.chances for event in each.children()))
        super().__init__(tables, parents, self.events)

    def proof(self) -> list[Step] | None:
        """Each side as a product of one-variable factors, from whose conditions the graph lets some be dropped."""
        if self.claim.ops == ("=",):
            for from_joints, fully in product((False, True), repeat=2):
                with suppress(Unworkable):
                    if steps := self._by_factors(from_joints, fully):
                        return steps
        return None

    def _by_factors(self, from_joints: bool, fully: bool) -> list[Step] | None:
        left, right = (self._factors(side, from_joints) for side in self.claim.terms)
        differing = [each for each in {**left, **right} if left[each] != right[each]]
        shorter: dict[Node, Node] = {}
        steps = []
        for factor in differing:
            alike = ({*each.given} for each in differing if each.args == factor.args)
            kept = self._needed(factor, set() if fully else set.intersection(*alike))
            dropped = [each for each in factor.given if each not in kept]
            if dropped and (paths := self.paths(factor.args, dropped, kept)):
                shorter[factor] = chance(factor.args, kept)
                steps.append(blocked(paths, equal(factor, shorter[factor])))
        powers = Counter[Node]()
        for factor in differing:
            powers[shorter.get(factor, factor)] += left[factor] - right[factor]
        # With no use for the graph, the rules of probability prove it better, but cannot read a table P(X | Y).
        is_of_tables = any(isinstance(each, Name) and self.is_generic(each) for each in self.events)
        if any(powers.values()) or not (steps or is_of_tables):
            return None
        if len(steps) != 1 or not all(
            isinstance(side, Operator) and len(conjuncts(*side.args)) == 1 for side in self.claim.terms
        ):
            expanded = zip(("left", "right"), self.claim.terms, map(_product, (left, right)), strict=True)
            rules = [
                Step(say("The chain rule on the {}, with causes before their effects.", which), equal(side, factors))
                for which, side, factors in expanded
                if Counter(map(self._sorted, operators(side))) != Counter(operators(factors))
            ]
            steps = [*rules, *steps, Step(say("With that, the two sides have the same factors."), self.claim)]
        return steps

    def _factors(self, formula: Node, from_joints: bool) -> Counter[Operator]:
        """With the power of each."""
        found = Counter[Operator]()
        match formula:
            case Mul(factors):
                for each in factors:
                    found.update(self._factors(each, from_joints))
            case Div(top, bottom):
                found.update(self._factors(top, from_joints))
                found.subtract(self._factors(bottom, from_joints))
            case Operator(_, args, given) if given and from_joints:
                return self._factors(chance((*args, *given)) / chance(given), False)
            case Operator(_, args, given):
                events = self._in_order(args)
                found.update(self._sorted(chance([each], (*events[:k], *given))) for k, each in enumerate(events))
            case _ if formula != ONE:
                raise Unworkable("a side is not a product of probabilities")
        return found

    def _in_order(self, events: Sequence[Node]) -> Events:
        return tuple(sorted(conjuncts(*events), key=lambda each: (self.tables.order[self.variable(each)], repr(each))))

    def _sorted(self, factor: Operator) -> Operator:
        return chance(factor.args, self._in_order(factor.given))

    def _needed(self, factor: Operator, kept: set[Node]) -> list[Node]:
        """The conditions that are left when each that the others cut off is dropped."""
        given, own = list(factor.given), {self.variable(factor.args[0])}
        for event in (each for each in factor.given if each not in kept):
            others = [each for each in given if each != event]
            name, known = self.variable(event), {*map(self.variable, others)}
            if name not in known and own.isdisjoint({name, *known}) and all(map(self.is_point, others)):
                given = others if d_separated([own, {name}], known, self.parents.__getitem__) else given
        return given

    def open_paths(self) -> Paths | None:
        """Between two variables that stand together in one probability, and not in every one."""
        shared = set.intersection(*({*conjuncts(*each.given)} for each in self.chances))
        for each in sorted(self.chances, key=lambda each: -len(conjuncts(*each.children()))):
            args, given = conjuncts(*each.args), conjuncts(*each.given)
            pairs = [*product(args, (event for event in given if event not in shared)), *permutations(args, 2)]
            for first, second in pairs:
                paths = self.paths([first], [second], [event for event in given if event != second])
                if paths and paths.open:
                    return paths
        return None

    def instances(self) -> Iterator[Instance]:
        generic = [each for each in self.events if self.is_generic(each)]
        letters = {list(walk(each))[-1]: self.variable(each) for each in generic}
        for values in product(*(self.tables.values[name] for name in letters.values())):
            chosen = dict(zip(letters, values, strict=True))
            events = {each: self.tables.event(self.variable(each), chosen[list(walk(each))[-1]]) for each in generic}
            if all(chosen[list(walk(each))[-1]] in self.tables.values[self.variable(each)] for each in generic):
                relation = self.claim.map(lambda side: substitute(side, events))  # noqa: B023
                named = ((letter, written(each)) for letter, each in chosen.items() if letter not in generic)
                yield Instance(relation, tuple(named))


def _product(powers: Counter[Operator]) -> Node:
    return multiply((+powers).elements()) / multiply((-powers).elements())


def claim_of(tables: Tables, parents: Parents, claim: Node) -> Independence | Comparison:
    if isinstance(claim, Operator) and claim.name == "independent":
        return Independence(tables, parents, claim)
    return Comparison(tables, parents, claim)
