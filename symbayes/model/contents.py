"""A problem's statements with their names settled, sorted by what they say."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

from symbayes.errors import LimitError, SymbayesError, TextError
from symbayes.model.families.construction import build_law, is_bare_square
from symbayes.model.families.law import Law
from symbayes.model.letters import with_definitions
from symbayes.model.noise import shifted
from symbayes.model.problem import Structure
from symbayes.model.statements import Statement
from symbayes.model.values import values_as_events
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.drafts import Gather, Subscript
from symbayes.syntax.reading.resolving import Resolver
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.relations import elementary, is_plainly
from symbayes.syntax.tree import Call, Group, Indexed, IndexRange, Keyword, Logic, Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import CONSTANTS, literal, mentions, names, substitute, walk, without_indices


@contextmanager
def located(text: str, at: int) -> Iterator[None]:
    """Points any error without a place at this one."""
    try:
        yield
    except (TextError, LimitError):
        raise
    except SymbayesError as error:
        raise TextError(str(error), text, at) from None


class Contents:
    def __init__(self, text: str, scope: Scope, statements: Sequence[Statement]) -> None:
        spans = Resolver(scope, text)
        self.text, self.scope = (
            text,
            replace(scope, samples={name: span.map(spans) for name, span in scope.samples.items()}),
        )
        self.laws: list[Law] = []
        self.likelihoods: list[Node] = []
        self.facts: list[Node] = []
        self.structures: list[Structure] = []
        self.ranges: dict[str, tuple[Node, ...]] = {}
        self.definitions: dict[str, Node] = {}
        self.constants: set[str] = set()
        self.random: set[str] = set()
        self.data: list[tuple[Node, Node]] = []
        self.loads: list[str] = []
        self.goals: list[Statement] = []
        self.network = False
        self.places: dict[str, int] = {}  # of the law of each name
        self.order: dict[str, None] = {}
        self.elementwise: dict[Node, Node] = {}  # `mu[i] = a + b*t[i]` and `sigma^2 = 4`, which are simply put in
        for statement in statements:
            with located(text, statement.at):
                self.add(statement)
        self.order_definitions()
        for element, meaning in self.elementwise.items():
            self.put_in(element, meaning)
        if self.ranges:
            self.change(values_as_events(self.ranges, {*self.places, *self.definitions}))

    @property
    def estimates(self) -> list[Statement]:
        return [goal for goal in self.goals if goal.kind == "estimate"]

    @property
    def supplied(self) -> tuple[str, ...]:
        """The names that have data."""
        return names(*(target for target, _ in self.data))

    @property
    def indices_and_sizes(self) -> set[str]:
        return {name for span in self.scope.samples.values() for name in (span.index, *names(span))}

    def put_in(self, defined: Node, meaning: Node) -> None:
        name = names(defined)[0]
        noises = [law for law in self.laws if law.span and mentions(meaning, law.names)]
        if noises and not any(goal.kind != "estimate" and mentions(goal.nodes[0], (name,)) for goal in self.goals):
            self.laws[self.laws.index(noises[0])] = shifted(noises[0], defined, meaning)
            self.places[name], name = self.places.pop(noises[0].names[0]), noises[0].names[0]
        else:
            self.change(lambda node: substitute(node, {defined: meaning}))
        if isinstance(defined, Indexed):
            self.order.pop(name, None)

    def add(self, statement: Statement) -> None:
        resolve = Resolver(self.scope, self.text, statement.at)
        if statement.kind == "law":
            self.add_law(statement, resolve)
            return
        if statement.kind == "data":
            self.data.append((resolve(statement.nodes[0]), statement.nodes[1]))
            return
        nodes = tuple(part for node in statement.nodes for part in self.members(node, resolve))
        given = tuple(part for node in statement.given for part in self.members(node, resolve))
        self.order |= dict.fromkeys(names(*nodes, *given))
        match statement.kind:
            case "fact":
                for fact in elementary(nodes[0]):
                    self.add_fact(fact)
            case "likelihood":
                self.likelihoods.append(nodes[0])
            case "loglikelihood":
                self.likelihoods.append(Call("exp", nodes))
            case "constant":
                self.constants.update(names(*nodes))
            case "random":
                self.random.update(names(*map(without_indices, nodes)))
            case "real":
                pass
            case "network":
                self.network = True
            case "load":
                self.loads.append(statement.typed)
            case "uncorrelated":
                self.facts += [equal(Operator("Cov", pair, given), 0) for pair in combinations(self.several(nodes), 2)]
            case "exhaustive":
                self.facts.append(equal(Operator("P", (Logic("or", self.several(nodes)),)), 1))
            case "independent" | "pairwise independent" | "exclusive" | "partition" as kind:
                span = self.span_of(nodes)
                self.structures.append(Structure(kind, nodes if span else self.several(nodes), given, span))
            case _:
                self.goals.append(replace(statement, nodes=nodes))

    def members(self, node: Node, resolve: Resolver) -> list[Node]:
        """`X_1, ..., X_n` in a list is the sample's element."""
        match node:
            case Gather("list", Subscript(base) | Indexed(base)) if base in self.scope.samples:
                return [resolve(Name(base))]
        return resolve.listed(node)

    def several(self, nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        if len(set(nodes)) < max(2, len(nodes)):
            raise SymbayesError("this needs two or more different names, as in assume A, B independent.")
        return nodes

    def span_of(self, nodes: Sequence[Node]) -> IndexRange | None:
        """The span of the index that is free in `nodes`, if one is."""
        free, samples = names(*nodes), self.scope.samples
        for part in (part for node in nodes for part in walk(node)):
            match part:
                case Indexed(base, Name(index)) if (
                    index in free and base in samples and index not in names(samples[base])
                ):
                    return replace(samples[base], index=index)
        return None

    def add_fact(self, fact: Node) -> None:
        if is_plainly(fact) is False:
            raise SymbayesError(f"{plain(fact)} is false.")
        match fact:
            case Rel((Name(name), Group("{}", values)), ("in",)):
                if len(set(values)) < len(values) or self.ranges.setdefault(name, values) != values:
                    raise SymbayesError(f"list each value of {name} once, in one statement.")
            case Rel((Name(name), meaning), ("=",)) if self.is_definition(name, meaning):
                self.definitions[name] = meaning
            case Rel((Indexed() as element, Group() as values), ("=",)):
                self.data.append((element, values))
            case Rel((Indexed(name, Name()) as element, meaning), ("=",)) if self.is_definition(name, meaning):
                self.elementwise[element] = meaning
            case Rel((square, meaning), ("=",)) if is_bare_square(square) and self.fixes_square(meaning):
                self.elementwise[square] = meaning
            case _ if _has_stray_list(fact):
                raise SymbayesError("a list has no place here. Give numbers as data x = [1.2, 0.4].")
            case _ if not is_plainly(fact):
                self.facts.append(fact)

    def is_definition(self, name: str, meaning: Node) -> bool:
        is_new = name not in self.definitions and name not in CONSTANTS and not mentions(meaning, (name,))
        # `p = P(A)` is a fact about p, but `T = E[p | x]` is a statistic.
        operators = [part for part in walk(meaning) if isinstance(part, Operator)]
        is_statistic = all(not self.scope.samples.keys().isdisjoint(names(*part.given)) for part in operators)
        return is_new and is_statistic and not any(isinstance(part, Group) for part in walk(meaning))

    def fixes_square(self, meaning: Node) -> bool:
        """`sigma^2 = 4`, or a statistic such as `S^2 = sum(...)/(n - 1)`."""
        is_statistic = mentions(meaning, self.scope.samples) and self.is_definition("", meaning)
        return is_statistic or literal(meaning) is not None

    def add_law(self, statement: Statement, resolve: Resolver) -> None:
        *drafts, draft = statement.nodes
        variables = [part for node in drafts for part in self.members(node, resolve)]
        written = resolve(draft)
        assert isinstance(written, Call)
        for variable in variables:
            is_element = isinstance(variable, Indexed) and isinstance(variable.index, Name)
            if not (isinstance(variable, Name) or is_element or is_bare_square(variable)) or not names(variable):
                raise SymbayesError(f"{plain(variable)} cannot stand left of ~. Type a name, x[i] or sigma^2.")
            name = names(variable)[0]
            if name in self.places:
                raise SymbayesError(f"{name} already has a law. Give each variable one.")
            self.places[name] = statement.at
        is_joint = written.name in ("Multinomial", "Dirichlet")
        for group in [tuple(variables)] if is_joint else [(variable,) for variable in variables]:
            own = _in_own_name(written, group[0])
            self.laws.append(build_law(own, group, self.span_of(group)))
            self.order |= dict.fromkeys(names(*group, own))

    def order_definitions(self) -> None:
        needs = {
            name: [each for each in names(meaning) if each in self.definitions]
            for name, meaning in self.definitions.items()
        }
        try:
            self.definitions = {name: self.definitions[name] for name in TopologicalSorter(needs).static_order()}
        except CycleError as cycle:
            raise SymbayesError(f"These definitions go round in a circle: {' → '.join(cycle.args[1])}.") from None

    def expanded(self, node: Node) -> Node:
        """With every definition put in."""
        return with_definitions(node, self.definitions)

    def settle_constants(self, as_data: bool) -> None:
        """`m = 10` gives a model its data, and is simply put into any other problem."""
        numbers = {name: number for name in self.definitions if not names(number := self.expanded(Name(name)))}
        for name, number in numbers.items():
            del self.definitions[name]
            if as_data:
                self.data.append((Name(name), number))
            elif name in self.places or name in self.ranges or self.is_random(name):
                self.facts.append(equal(Name(name), number))
            else:
                self.change(lambda node: substitute(node, {Name(name): number}))  # noqa: B023

    def is_random(self, name: str) -> bool:
        roots = (*self.facts, *(node for goal in self.goals for node in goal.nodes))
        operators = [part for root in roots for part in walk(root) if isinstance(part, Operator)]
        return name[0].isupper() and any(mentions(part, (name,)) for part in operators)

    def change(self, change: Callable[[Node], Node]) -> None:
        self.laws = [self.changed_law(law, change) for law in self.laws]
        self.likelihoods = list(map(change, self.likelihoods))
        self.facts = list(map(change, self.facts))
        self.definitions = {name: change(meaning) for name, meaning in self.definitions.items()}
        self.ranges = {name: tuple(map(change, values)) for name, values in self.ranges.items()}
        self.goals = [replace(goal, nodes=tuple(map(change, goal.nodes))) for goal in self.goals]
        self.structures = [replace(each, members=tuple(map(change, each.members))) for each in self.structures]
        self.scope = replace(self.scope, samples={name: span.map(change) for name, span in self.scope.samples.items()})

    def changed_law(self, law: Law, change: Callable[[Node], Node]) -> Law:
        span = law.span and law.span.map(change)
        if all(change(arg) == arg for arg in law.written.args):
            return replace(law, span=span)
        args = [change(arg) for arg in law.written.args]
        # A variance that was typed as a square stays the variance, whatever it becomes.
        if law.parameters.get("var") == law.written.args[-1] and not is_bare_square(args[-1]):
            args[-1] = Keyword("var", args[-1])
        with located(self.text, self.places.get(law.names[0], 0)):
            return build_law(Call(law.written.name, tuple(args)), law.variables, span)

    def final_scope(self) -> Scope:
        samples = {name: span for name, span in self.scope.samples.items() if name in self.order}
        indices = {span.index for span in samples.values()}
        order = (*(name for name in self.order if name not in indices), *names(*samples.values()))
        return replace(self.scope, names=tuple(dict.fromkeys(order)), samples=samples)


def _has_stray_list(fact: Node) -> bool:
    is_membership = isinstance(fact, Rel) and fact.ops == ("in",)
    return not is_membership and any(isinstance(term, Group) for term in fact.children())


def _in_own_name(written: Call, variable: Node) -> Call:
    """In `X[i] ~ density(2*x, 0 < x < 1)`, x is the variable."""
    name = names(variable)[0]
    if written.name in ("density", "pmf") and not mentions(written, (name,)):
        return written.map(lambda arg: substitute(arg, {Name(name.lower()): variable}))
    return written
