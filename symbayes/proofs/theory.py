"""The names of a claim and all that is assumed of them, in the one form that the rules and the model finder share."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations

from symbayes.model.continuity import continuous_variables, declared, discrete_variables, with_masses
from symbayes.model.letters import bound_indices, unused
from symbayes.model.problem import Problem, Structure
from symbayes.model.symbols import Role
from symbayes.proofs.matching import subtrees
from symbayes.syntax.chances import chance
from symbayes.syntax.information import is_measure
from symbayes.syntax.relations import memberships
from symbayes.syntax.tree import (
    INFINITY,
    OMEGA,
    Group,
    Indexed,
    IndexRange,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    call,
    equal,
    relation,
)
from symbayes.syntax.walk import has_operator, literal, mentions, names, rewrite, substitute, walk

EVERY = Name("*")  # as an index: all the elements at once


class Theory:
    """Definitions are put in. Ranges, data and `any(mean=, var=)` are facts, and the graph is independences."""

    def __init__(self, problem: Problem, claim: Node) -> None:
        table, defined = problem.symbols, problem.defined
        self.problem, self.samples, self.laws = problem, problem.scope.samples, table.laws
        self.random, self.events = table.random, frozenset(table.having(Role.EVENT))
        self.variables = self.random - self.events
        self.named = frozenset(name for law in self.laws if law.density for name in law.names)
        self.continuous, self.discrete = continuous_variables(problem, claim), discrete_variables(problem)
        self.with_masses = with_masses(problem, claim)
        self.stated_continuous = [defined(Name(name)) for name, word in declared(problem) if word == "continuous"]
        self.labels = frozenset(table.having(Role.VALUE)).intersection(names(*chain(*problem.ranges.values())))
        self.structures = [
            replace(each, members=tuple(map(defined, each.members)), given=tuple(map(defined, each.given)))
            for each in problem.structures
        ]
        stated = list(self._stated())
        written = [defined(claim), *stated, *(law.written for law in self.laws)]
        written += [part for each in self.structures for part in (*each.members, *each.given)]
        self.counts = table.random_in(*(span.high for span in subtrees(IndexRange, *written)))  # of random sums' terms
        self.runs = {span for root in written for span in _runs_in(root) if not self.is_about_chance(span)}
        self.spans = {*self.samples.values(), *(each.span for each in self.structures if each.span)}  # each has a term
        self.spans |= {span for span in self.runs if literal(span.low) is not None and isinstance(span.high, Name)}
        sizes = names(*self.spans)
        written += [*(law.subject for law in self.laws), *map(Name, problem.drawn)]
        self.indices = frozenset(names(*(each.index for each in subtrees(Indexed, *written)))) - {*sizes, *self.random}
        self.order = tuple(dict.fromkeys((*names(*written), *sizes)))
        self.constants = tuple(name for name in self.order if name not in self.random | self.indices | self.labels)

        self.claim, *stated = (self._unshadowed(each, stated) for each in (defined(claim), *stated))
        # `i != j` narrows every statement in both indices.
        about_indices = (fact for fact in stated if mentions(fact, self.indices))
        self.index_conditions = [fact for fact in about_indices if not any(subtrees(Indexed, fact))]
        self.chance_facts = [fact for fact in stated if self.is_about_chance(fact)]
        self.constant_facts = [fact for fact in stated if fact not in (*self.chance_facts, *self.index_conditions)]
        self.constant_facts += [fact for law in self.laws for fact in law.ranges if not self.is_about_chance(fact)]
        self.graph = self._graph()
        self.structures += self._markov_structures()

    def is_event(self, node: Node) -> bool:
        match node:
            case Name(name) | Indexed(name):
                return name in self.events or node == OMEGA
            case Reduction(op):
                return op in ("all", "any")
        return isinstance(node, Rel | Logic)

    def is_variable(self, node: Node) -> bool:
        """Whether it is one random variable, or one element of a sample, and no formula."""
        is_element = isinstance(node, Indexed) and not (node.ranked or self.is_random(node.index))
        return (isinstance(node, Name) or is_element) and names(node)[:1] != () and names(node)[0] in self.variables

    def is_continuous(self, node: Node) -> bool:
        return node in self.stated_continuous or (self.is_variable(node) and names(node)[0] in self.continuous)

    def whole(self, name: str) -> Node:
        """How a statement speaks of all of a variable: `X`, or `X[i]` for a sample."""
        return Indexed(name, Name(self.samples[name].index)) if name in self.samples else Name(name)

    def is_narrowed(self, fact: Node) -> bool:
        """Whether a condition such as `i != j` limits the indices for which the fact is assumed."""
        return any(self.indices.intersection(names(each)) <= {*names(fact)} for each in self.index_conditions)

    def is_about_chance(self, node: Node) -> bool:
        """Whether it mentions a random name, as `E[X]` does without being random."""
        return mentions(node, self.random)

    def is_random(self, node: Node) -> bool:
        return bool(self.depends(node))

    def depends(self, node: Node) -> frozenset[Node]:
        """The random names on which the value of `node` depends. `E[X]` has none, and `E[X | Y]` has Y."""
        match node:
            case Name(name):
                return frozenset((node,) if name in self.random else ())
            case Indexed(base, index, ranked):
                own = (Indexed(base, EVERY) if ranked else node,) if base in self.random else ()
                return self.depends(index).union(own)
            case Operator() if is_measure(node):
                return frozenset()
            case Operator(_, _, given):
                return frozenset().union(*(self.depends(each) for each in given if not self.is_event(each)))
            case Reduction(_, body, span):
                inside = (_spread(each, span.index) for each in self.depends(body))
                return frozenset(inside) | (self.depends(span) if isinstance(span, IndexRange) else frozenset())
        return frozenset().union(*map(self.depends, node.children()))

    def implied(self) -> Iterator[Node]:
        """What the constants must satisfy for the spans and the stated probabilities and variances to make sense."""
        for span in sorted(self.spans | self.runs, key=repr):
            yield from (call("integer", end) for end in span.children() if literal(end) is None)
            if names(span):
                yield relation(span.high, ">=", span.low if span in self.spans else span.low - 1)
        for over in subtrees(Reduction, self.claim):
            if over.op == "integral" and isinstance(ends := over.span, IndexRange) and has_operator(over.body):
                is_fixed = INFINITY not in walk(ends) and {*self.constants} >= {*names(ends)}
                yield from [relation(ends.high, ">=", ends.low)] * is_fixed
        if self.counts:
            yield from (relation(span.high, ">=", 2) for span in self.samples.values())
        for fact in self.chance_facts:
            match fact:
                case Rel((Operator("P" | "Var" as name), other), ("=",)) if not self.is_about_chance(other):
                    yield from (relation(other, ">=", 0), *[relation(other, "<=", 1)] * (name == "P"))

    def elements_exist(self, formula: Node) -> Iterator[Node]:
        """A formula that speaks of `x[2]`, or sums up to `x[m]`, says nothing of a shorter sample."""
        for part in walk(formula):
            if isinstance(part, Reduction) and isinstance(part.span, IndexRange) and self.is_about_chance(part):
                for end in part.span.children():
                    yield from self.elements_exist(substitute(part.body, {Name(part.span.index): end}))
            elif isinstance(part, Indexed) and set(names(part.index)) <= set(self.constants):
                span = self.samples[part.base]
                yield from (relation(span.low, "<=", part.index), relation(part.index, "<=", span.high))

    def _stated(self) -> Iterator[Node]:
        problem = self.problem
        for fact in map(problem.defined, problem.facts):
            match fact:
                # A row of a network's table does not say that its condition can happen.
                case Rel((Operator("P", events, given), level), ("=",)) if problem.network and given:
                    yield equal(chance((*events, *given)), level * chance(given))
                    yield from (relation(level, ">=", 0), relation(level, "<=", 1)) if names(level) else ()
                case _:
                    yield fact
        yield from memberships(problem.ranges)
        # The values of a variable with no declared range stand for any numbers that differ.
        values = (Name(each) for each in problem.symbols.having(Role.VALUE) if each not in self.labels)
        yield from (relation(first, "!=", second) for first, second in combinations(values, 2))
        numbers = {name: each for name, each in problem.data.items() if not isinstance(each, tuple)}
        yield from (equal(Name(name), each) for name, each in numbers.items() if name not in self.random)
        for law in (each for each in self.laws if each.density is None):
            given = tuple(map(Name, problem.symbols.random_in(law.written)))
            for slot, each in law.parameters.items():
                yield equal(Operator("E" if slot == "mean" else "Var", (law.variable,), given), each)

    def _unshadowed(self, root: Node, stated: list[Node]) -> Node:
        """What is assumed of a constant x says nothing of the x in `sum(... for x in X)`, which gets another name."""

        def renamed(part: Node) -> Node:
            if isinstance(part, Reduction) and part.span.index in assumed:
                return with_index(part, unused([part.span.index], {*self.order, *bound_indices(root)}))
            return part

        assumed = set(names(*stated, *(law.written for law in self.laws))).intersection(self.constants)
        return rewrite(root, renamed) if assumed & bound_indices(root) else root

    def _graph(self) -> dict[Node, tuple[Node, ...]]:
        """The parents of what stands before each `~`, and of each variable of a network."""
        problem, table = self.problem, self.problem.symbols
        drawn = {*problem.tables, *problem.drawn, *table.random_in(*self.chance_facts * problem.network)}
        graph: dict[Node, tuple[Node, ...]] = {
            Name(name): tuple(map(Name, each.parents)) for name, each in table.items() if name in drawn and not each.law
        }
        return graph | {
            law.subject: tuple(sorted(self.depends(law.written) - {*law.variables}, key=repr)) for law in self.laws
        }

    def _markov_structures(self) -> Iterator[Structure]:
        """The roots are independent, and given its parents any other node is independent of its non-descendants.

        A tie ends that: roots that are tied stand together, and nothing is said of the other nodes.
        """
        table = self.problem.symbols
        roots = [each for each, parents in self.graph.items() if not parents]
        free = [each for each in roots if not mentions(each, chain(*table.ties))]
        groups = (Group("()", tuple(each for each in roots if mentions(each, tie))) for tie in table.ties)
        members = (*free, *(each for each in groups if not mentions(each, self.samples)))
        if members[1:] or any(mentions(each, self.samples) for each in free):
            yield Structure("independent", members)
        for each in roots:
            if isinstance(each, Indexed) and each not in free and not table.is_tied_within(each.base):
                yield Structure("independent", (each,))
        singles = [Name(name) for name in names(*(each for each in self.graph if not mentions(each, self.samples)))]
        for each, parents in self.graph.items() if not table.ties else ():
            others = tuple(v for v in singles if v not in parents and not mentions(each, table.ancestors([v.id])))
            if parents and all(isinstance(v, Name) for v in parents) and (others or mentions(each, self.samples)):
                yield Structure("independent", (each, *([Group("()", others)] if others[1:] else others)), parents)


def with_index(over: Reduction, index: str) -> Reduction:
    """The same sum under another letter."""
    body = substitute(over.body, {Name(over.span.index): Name(index)})
    return Reduction(over.op, body, replace(over.span, index=index))


def _spread(element: Node, index: str) -> Node:
    return Indexed(element.base, EVERY) if isinstance(element, Indexed) and index in names(element.index) else element


def _runs_in(root: Node) -> Iterator[IndexRange]:
    """The finite ranges of whole numbers that do not move with an outer index."""
    spans = subtrees(IndexRange, *(each.span for each in subtrees(Reduction, root) if each.op != "integral"))
    return (each for each in spans if INFINITY not in walk(each) and {*names(each)} <= {*names(root)})
