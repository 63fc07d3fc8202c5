"""A problem's statements with their names settled, sorted by what they say."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from dataclasses import replace
from functools import partial, reduce
from itertools import combinations, pairwise

from symbayes.errors import LimitError, SymbayesError, TextError
from symbayes.files import Folder, Source
from symbayes.limits import LIMITS
from symbayes.model.bif import Conditional, load_bif
from symbayes.model.families.collection import with_clauses
from symbayes.model.families.construction import build_law, is_bare_square
from symbayes.model.families.law import TYPED, WEIGHTED, Law
from symbayes.model.families.tables import is_table
from symbayes.model.letters import with_definitions, with_elements
from symbayes.model.noise import shifted, signal_of
from symbayes.model.optimisation import height, optimisation_in, with_constraints_marked
from symbayes.model.problem import Structure
from symbayes.model.questions import is_about_model
from symbayes.model.statements import Statement
from symbayes.model.symbols import CYCLE, parents_first
from symbayes.model.timeline import Repeated, processes_in
from symbayes.model.values import values_as_events
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.drafts import Gather, Subscript
from symbayes.syntax.reading.ellipsis import unrolled
from symbayes.syntax.reading.resolving import Resolver
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.relations import elementary, is_plainly
from symbayes.syntax.tree import (
    ONE,
    Call,
    Derivative,
    Group,
    Indexed,
    IndexRange,
    Keyword,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    equal,
)
from symbayes.syntax.walk import (
    CONSTANTS,
    has_operator,
    items_in,
    literal,
    mentions,
    names,
    substitute,
    walk,
    without_indices,
)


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
    def __init__(
        self, text: str, title: str | None, scope: Scope, statements: Sequence[Statement], folder: Folder
    ) -> None:
        spans = Resolver(scope, text)
        self.text, self.title, self.folder = text, title, folder
        self.scope = replace(scope, samples={name: span.map(spans) for name, span in scope.samples.items()})
        self.laws: list[Law] = []
        self.likelihoods: list[Node] = []
        self.facts: list[Node] = []
        self.structures: list[Structure] = []
        self.ranges: dict[str, tuple[Node, ...]] = {}
        self.definitions: dict[str, Node] = {}
        self.constants: set[str] = set()
        self.random: set[str] = set()
        self.hidden: dict[str, int] = {}  # with the place of the statement that hides each
        self.declared: dict[str, set[str]] = {"continuous": set(), "discrete": set()}
        self.data: list[tuple[Node, Node]] = []
        self.data_places: dict[tuple[str, ...], int] = {}
        self.varied: list[Node] = []  # whose data each variant draws
        self.fixed: dict[str, Node] = {}
        self.loads: list[Source] = []
        self.tables: dict[str, Conditional] = {}
        self.edges: dict[tuple[str, str], None] = {}
        self.drawn: dict[str, None] = {}
        self.goals: list[Statement] = []
        self.network = False
        self.places: dict[str, int] = {}  # of the law of each name
        self.order: dict[str, None] = {}
        self.elementwise: dict[Node, Node] = {}  # `mu[i] = a + b*t[i]` and `sigma^2 = 4`, which are simply put in
        self.only_proves = all(each.kind != "find" for each in statements)
        self.processes = processes_in(statements, scope.samples)
        self.repeated: list[Repeated] = []  # the statements about those, until they are written out
        optimisation = optimisation_in(statements, text)
        self.sense = optimisation.kind if optimisation else ""
        for statement in with_constraints_marked(statements, optimisation) if optimisation else statements:
            with located(text, statement.at):
                self.add(statement)
        self.all_goals = self.goals
        self.order_definitions()
        self.check_hidden()
        if self.network:
            self.take_edges()
        for name in self.tables.keys() & {*self.definitions, *self.places}:
            raise SymbayesError(f"{self.loads[0]} has a variable {name}, and the problem already has one.")

    def with_goals(self, goals: list[Statement], known: Mapping[str, Node]) -> "Contents":
        """A copy with these goals alone, and with values put in for the `known` names."""
        other = copy(self)
        vars(other).update({name: copy(each) for name, each in vars(self).items() if isinstance(each, list | dict)})
        other.goals = goals
        for element in self.elementwise:
            other.put_in(element, other.elementwise[element])
            other.order_definitions()  # one that used the element now uses what the element does
        if self.ranges:
            other.change(values_as_events(self.ranges, {*self.places, *self.definitions}))
        if known:
            values: dict[Node, Node] = {Name(name): value for name, value in known.items()}
            other.data = [pair for pair in other.data if pair[0] not in values]
            other.definitions = {name: each for name, each in other.definitions.items() if name not in known}
            other.change(lambda node: substitute(node, values))
        return other

    @property
    def estimates(self) -> list[Statement]:
        return [goal for goal in self.goals if goal.kind == "estimate"]

    @property
    def supplied(self) -> tuple[str, ...]:
        """The names that have data."""
        return names(*(target for target, _ in self.data), *self.varied)

    @property
    def indices_and_sizes(self) -> set[str]:
        return {name for span in self.scope.samples.values() for name in (span.index, *names(span))}

    def about_data(self, target: Node) -> AbstractContextManager[None]:
        at = self.data_places.get(names(target)[:1])
        return nullcontext() if at is None else located(self.text, at)

    def put_in(self, defined: Node, meaning: Node) -> None:
        name = names(defined)[0]
        noises = [law for law in self.laws if law.span and mentions(meaning, law.names)]
        asked = [goal.nodes[0] for goal in self.goals if goal.kind != "estimate"]
        needs_law = bool(self.estimates) or not asked or any(map(is_about_model, asked))
        sums = (part for part in walk(meaning) if isinstance(part, Reduction))
        is_statistic = is_about_model(meaning) or any(mentions(each, law.names) for each in sums for law in noises)
        if noises and needs_law and not is_statistic:  # a residual is no new response
            noise = min(noises, key=lambda law: law.names[0] in self.hidden)
            if not noise.is_worked_out:
                raise SymbayesError(f"give {name} its own law, and say there how it is censored or truncated.")
            self.laws[self.laws.index(noise)] = replace(shifted(noise, defined, meaning), clauses=noise.clauses)
            self.places[name], name = self.places.pop(noise.names[0]), noise.names[0]
            defined, meaning = noise.variable, defined - signal_of(noise, meaning)
        self.change(partial(with_elements, element=defined, meaning=meaning))
        claims = [goal.nodes[0] for goal in self.goals if goal.kind == "prove"]
        claims += self.facts if claims else ()
        if isinstance(defined, Indexed):
            self.order.pop(name, None)
        elif name in names(*(law.stated for law in self.laws), *self.likelihoods, *claims):
            self.facts.append(equal(defined, meaning))  # `mu^2 = 4` still bounds mu

    def add(self, statement: Statement) -> None:
        resolve = Resolver(self.scope, self.text, statement.at)
        if statement.kind == "law":
            self.add_law(statement, resolve)
            if statement.span and not self.laws[-1].span:
                raise SymbayesError(
                    f"`for` repeats a law whose variable has the index, as x[{statement.span.index}] has."
                )
            return
        if statement.kind == "vary":
            self.varied.append(resolve(statement.nodes[0]))
            return
        if statement.kind == "data":
            self.data.append((target := resolve(statement.nodes[0]), statement.nodes[1]))
            self.data_places[names(target)[:1]] = statement.at
            return
        nodes = tuple(part for node in statement.nodes for part in self.members(node, resolve))
        given = tuple(part for node in statement.given for part in self.members(node, resolve))
        if statement.kind in ("fact", "network") and not self.processes.isdisjoint(names(*nodes)):
            self.add_repeated(statement, nodes, statement.span and statement.span.map(resolve))
            return
        if statement.span and statement.kind != "find" and _has_free_index(nodes, statement.span):
            nodes = (_for_each(statement.kind, nodes[0], statement.span.map(resolve)),)
        self.order |= dict.fromkeys(names(*nodes, *given))
        match statement.kind:
            case "fact" if self.sense and statement.typed == "constraint" and getattr(nodes[0], "ops", ()) == ("=",):
                self.facts.append(nodes[0])
            case "minimize" | "maximize":
                self.likelihoods.append(Call("exp", (height(nodes[0], self.sense),)))
                self.goals.append(Statement("estimate", statement.at, nodes[1:]))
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
            case "hidden":
                self.hidden |= dict.fromkeys(names(*map(without_indices, nodes)), statement.at)
            case "continuous" | "discrete":
                self.random.update(own := names(*map(without_indices, nodes)))
                self.declared[statement.kind].update(own)
            case "real":
                pass
            case "network":
                self.network = True
                self.draw(nodes)
            case "load":
                self.load(self.folder / statement.typed)
            case "uncorrelated":
                self.facts += [equal(Operator("Cov", pair, given), 0) for pair in combinations(self.several(nodes), 2)]
            case "exhaustive":
                self.facts.append(equal(Operator("P", (Logic("or", self.several(nodes)),)), 1))
            case "independent" | "pairwise independent" | "exclusive" | "partition" as kind:
                span = self.span_of(nodes)
                self.structures.append(Structure(kind, nodes if span else self.several(nodes), given, span))
            case "find" if isinstance(nodes[0], Group) and all(isinstance(each, Derivative) for each in nodes[0].items):
                self.goals += (replace(statement, nodes=(each,), typed=plain(each)) for each in nodes[0].items)
            case _:
                self.goals.append(replace(statement, nodes=nodes, given=given))

    def check_hidden(self) -> None:
        for name, at in self.hidden.items():
            if name in self.supplied:
                raise TextError(f"{name} is hidden, so it has no data. Remove one of the two.", self.text, at)
            if self.estimates and name not in self.places:
                raise TextError(f"{name} is hidden, so it needs a law. Give it one with ~.", self.text, at)

    def add_repeated(self, statement: Statement, nodes: tuple[Node, ...], span: IndexRange | None) -> None:
        self.network |= statement.kind == "network"
        self.order |= dict.fromkeys(names(*nodes, *([span] if span else [])))
        for part in nodes if statement.kind == "network" else elementary(nodes[0]):
            match part:
                case Rel((Name(name), meaning), ("=",)) if self.is_definition(name, meaning):
                    self.definitions[name] = meaning
                case _:
                    own = span if span and mentions(part, [span.index]) else None
                    self.repeated.append(Repeated(statement.kind, part, own, statement.at))

    def load(self, path: Source) -> None:
        if path not in self.loads:
            self.loads.append(path)
            for table in load_bif(path):
                if self.tables.setdefault(table.variable, table) is not table:
                    raise SymbayesError(f"{path} has a variable {table.variable}, and the problem already has one.")

    def take_edges(self) -> None:
        """In a network, `A -> B -> C` draws arrows."""
        for fact in list(self.facts):
            if isinstance(fact, Logic) and fact.op == "implies" and all(isinstance(each, Name) for each in fact.args):
                self.facts.remove(fact)
                self.draw(Group("()", pair) for pair in pairwise(fact.args))

    def draw(self, parts: Iterable[Node]) -> None:
        """Each part is a pair of a parent and its child, or one variable."""
        for part in parts:
            ends = items_in(part)
            if not all(isinstance(each, Name) for each in ends):
                raise SymbayesError("a network joins names, as in network A -> C, B -> C.")
            first, *others = names(*ends)
            if ends[1:] and not others:
                raise SymbayesError(CYCLE.format(f"{first} → {first}"))
            self.drawn |= dict.fromkeys((first, *others))
            self.edges |= {(first, child): None for child in others}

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
        # `Z = X - E[X]` is a variable, as X stands outside its mean too.
        outside = names(substitute(meaning, dict.fromkeys(operators, ONE)))
        is_statistic |= any(Name(each) in part.args for part in operators for each in outside)
        # Nobody states a probability by its logarithm in order to prove something: that names a log Bayes factor.
        logarithms = (part for part in walk(meaning) if isinstance(part, Call) and part.name == "log")
        is_statistic |= self.only_proves and any(map(has_operator, logarithms))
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
        inside = {*names(written), *(name.upper() for name in names(written))}
        are_in_it = [variable for variable in variables if names(variable)[0] in inside]
        is_joint = written.name in ("Multinomial", "Dirichlet") or (written.name in TYPED and len(are_in_it) > 1)
        if is_table(written):
            is_joint = any(isinstance(part, Group) for row in written.args[0].children() for part in row.children())
        for group in [tuple(variables)] if is_joint else [(variable,) for variable in variables]:
            own = reduce(_in_own_name, group, written)
            law = with_clauses(build_law(own, group, self.span_of(group)), map(resolve, statement.given))
            self.laws.append(law)
            weights = (clause.value for clause in law.clauses if clause.name == WEIGHTED)
            self.order |= dict.fromkeys(names(*weights, *group, law.stated))

    def order_definitions(self) -> None:
        needs = {name: [n for n in names(each) if n in self.definitions] for name, each in self.definitions.items()}
        ordered, sizes = parents_first(needs, "These definitions go round in a circle: {}."), dict[Node, int]()
        self.definitions = {name: self.definitions[name] for name in ordered}
        for name, meaning in self.definitions.items():  # each may double the size of the last
            sizes[Name(name)] = sum(sizes.get(part, 1) for part in walk(meaning))
            LIMITS.require("characters", sizes[Name(name)], f"With its definitions put in, {name} is too long")

    def expanded(self, node: Node) -> Node:
        """With every definition put in."""
        return with_definitions(node, self.definitions)

    def expanded_laws(self) -> list[Law]:
        return [self.changed_law(law, self.expanded) for law in self.laws]

    def settle_constants(self, as_data: bool) -> None:
        """`m = 10` gives a model its data, and is simply put into any other problem."""
        numbers = {name: number for name in self.definitions if not names(number := self.expanded(Name(name)))}
        values: dict[Node, Node] = {}
        for name, number in numbers.items():
            del self.definitions[name]
            if as_data:
                self.data.append((Name(name), number))
            elif name in self.places or name in self.ranges or name in self.random:
                self.facts.append(equal(Name(name), number))
            else:
                self.fixed[name] = values[Name(name)] = number
        if values:
            self.change(partial(substitute, replacements=values))

    def change(self, change: Callable[[Node], Node], conditions: bool = True) -> None:
        """Applies it to every formula. The `conditions` are those under which something is independent."""
        self.laws = [self.changed_law(law, change) for law in self.laws]
        self.likelihoods = list(map(change, self.likelihoods))
        self.facts = list(map(change, self.facts))
        self.repeated = [
            each._replace(statement=change(each.statement), span=each.span and each.span.map(change))
            for each in self.repeated
        ]
        self.definitions = {name: change(meaning) for name, meaning in self.definitions.items()}
        self.elementwise = {element: change(meaning) for element, meaning in self.elementwise.items()}
        self.ranges = {name: tuple(map(change, values)) for name, values in self.ranges.items()}
        self.goals = [replace(goal, nodes=tuple(map(change, goal.nodes))) for goal in self.goals]
        self.structures = [replace(each, members=tuple(map(change, each.members))) for each in self.structures]
        if conditions:
            self.structures = [replace(each, given=tuple(map(change, each.given))) for each in self.structures]
        self.scope = replace(self.scope, samples={name: span.map(change) for name, span in self.scope.samples.items()})

    def changed_law(self, law: Law, change: Callable[[Node], Node]) -> Law:
        span = law.span and law.span.map(change)
        clauses = tuple(clause.map(change) for clause in law.clauses)
        if all(change(arg) == arg for arg in law.written.args):
            return replace(law, span=span, clauses=clauses)
        args = [change(arg) for arg in law.written.args]
        # A variance that was typed as a square stays the variance, whatever it becomes.
        if law.parameters.get("var") == law.written.args[-1] and not is_bare_square(args[-1]):
            args[-1] = Keyword("var", args[-1])
        with located(self.text, self.places.get(law.names[0], 0)):
            return replace(build_law(Call(law.written.name, tuple(args)), law.variables, span), clauses=clauses)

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
    if written.name in TYPED and not mentions(written, (name,)):
        return written.map(lambda arg: substitute(arg, {Name(name.lower()): variable}))
    return written


def _has_free_index(nodes: Sequence[Node], span: IndexRange) -> bool:
    """Whether the index of a statement's `for` occurs, and no sample's element carries it."""
    elements = (part for node in nodes for part in walk(node) if isinstance(part, Indexed))
    return span.index in names(*nodes) and not any(mentions(part, (span.index,)) for part in elements)


def _for_each(kind: str, statement: Node, span: IndexRange) -> Node:
    """`P(X = k) = k/10 for k in 1..4` is four statements."""
    if kind not in ("fact", "prove") or not (copies := unrolled(statement, span)):
        raise SymbayesError(
            f"`for {span.index}` repeats a relation over a range of numbers, or says how a sample's index runs. "
            f"For a law, type X ~ pmf(..., 1 <= x <= m); for any one {span.index}, assume its range."
        )
    return Logic("and", tuple(copies))
