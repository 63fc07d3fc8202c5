"""The names of an identity, and what is assumed of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from symbayes.model.families.law import Law
from symbayes.model.letters import bound_indices, unused
from symbayes.model.problem import Problem, Structure
from symbayes.model.symbols import Role, SymbolTable, parents_first
from symbayes.syntax.tree import (
    INFINITY,
    OMEGA,
    ONE,
    ZERO,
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
from symbayes.syntax.walk import literal, names, rewrite, substitute, walk

EVERY = Name("*")  # as an index: all the elements at once


class Cast:
    """Definitions are put in everywhere, and `any(mean=, var=)` and ranges are spelt out as facts."""

    def __init__(self, problem: Problem, claims: Sequence[Node]) -> None:
        self.problem, self.samples = problem, problem.scope.samples
        defined = problem.defined
        self.laws = tuple(law.map(defined) for law in problem.laws)
        self.claims = tuple(map(defined, claims))
        self.structures = [
            replace(each, members=tuple(map(defined, each.members)), given=tuple(map(defined, each.given)))
            for each in problem.structures
        ]
        ranges = [relation(Name(name), "in", Group("{}", items)) for name, items in problem.ranges.items()]
        stated = [*map(defined, problem.facts), *ranges]
        table = problem.symbols
        self.events, values = set(table.having(Role.EVENT)), table.having(Role.VALUE)
        self.labels = set(values).intersection(names(*ranges))
        # The values of a variable with no declared range stand for any numbers that differ.
        pairs = combinations((Name(each) for each in values if each not in self.labels), 2)
        stated += [relation(first, "!=", second) for first, second in pairs]
        self.random, self.variables = table.random, table.random - self.events
        written = (*self.claims, *stated, *(law.written for law in self.laws), *self._structure_parts())
        self.spans = {*self.samples.values(), *(each.span for each in self.structures if each.span)}
        self.runs = {span for root in written for span in _runs_in(root) if not self.is_about_chance(span)}
        self.spans |= {span for span in self.runs if literal(span.low) is not None and isinstance(span.high, Name)}
        ends = (part.high for root in written for part in walk(root) if isinstance(part, IndexRange))
        self.counts = [name for name in names(*ends) if name in self.random]  # random numbers of terms
        sizes = names(*self.spans)
        written += tuple(variable for law in self.laws for variable in law.variables)
        indexed = (part for root in written for part in walk(root) if isinstance(part, Indexed))
        self.indices = frozenset(names(*(part.index for part in indexed))) - {*sizes, *self.random}
        self.order = tuple(dict.fromkeys((*names(*written), *sizes)))
        self.constants = tuple(name for name in self.order if name not in self.random | self.indices | self.labels)

        self.claims, stated = tuple(map(self._unshadowed, self.claims)), list(map(self._unshadowed, stated))

        # `i != j` narrows every statement in both indices.
        self.index_conditions = [fact for fact in stated if _is_about_indices(fact, self.indices)]
        stated = [fact for fact in stated if fact not in self.index_conditions]
        self.facts = [fact for fact in stated if self.is_about_chance(fact)]
        self.constant_facts = [fact for fact in stated if fact not in self.facts]
        self.constant_facts += [fact for law in self.laws for fact in law.ranges if not self.is_about_chance(fact)]
        self._add_laws()
        self.structures += _markov_structures(problem.symbols) if problem.network or problem.tables else ()

    def is_event(self, node: Node) -> bool:
        match node:
            case Name(name) | Indexed(name):
                return name in self.events or node == OMEGA
            case Reduction(op):
                return op in ("all", "any")
        return isinstance(node, Rel | Logic)

    def is_narrowed(self, fact: Node) -> bool:
        """Whether a condition such as `i != j` limits the indices for which the fact is assumed."""
        own = self.indices.intersection(names(fact))
        return any(self.indices.intersection(names(each)) <= own for each in self.index_conditions)

    def is_about_chance(self, node: Node) -> bool:
        return not self.random.isdisjoint(names(node))

    def depends(self, node: Node) -> frozenset[Node]:
        """The random names on which the value of `node` depends. `E[X]` has none, and `E[X | Y]` has Y."""
        match node:
            case Name(name):
                return frozenset((node,) if name in self.random else ())
            case Indexed(base, index, ranked):
                own = (Indexed(base, EVERY) if ranked else node,) if base in self.random else ()
                return self.depends(index).union(own)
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
        if self.counts:
            yield from (relation(span.high, ">=", 2) for span in self.samples.values())
        for fact in self.facts:
            match fact:
                case Rel((Operator("P" | "Var" as name), other), ("=",)) if not self.is_about_chance(other):
                    yield relation(other, ">=", ZERO)
                    yield from (relation(other, "<=", ONE),) if name == "P" else ()

    def _unshadowed(self, root: Node) -> Node:
        """What is assumed of a constant x says nothing of the x in `sum(... for x in X)`, which gets another name."""

        def renamed(part: Node) -> Node:
            if not (isinstance(part, Reduction) and part.span.index in assumed):
                return part
            index = unused([part.span.index], {*self.order, *bound_indices(root)})
            body = substitute(part.body, {Name(part.span.index): Name(index)})
            return Reduction(part.op, body, replace(part.span, index=index))

        assumed = set(names(*self.problem.facts, *(law.written for law in self.laws))).intersection(self.constants)
        return rewrite(root, renamed) if assumed else root

    def _structure_parts(self) -> Iterator[Node]:
        return (part for each in self.structures for part in (*each.members, *each.given))

    def law_of(self, variable: Node) -> Law | None:
        return next((law for law in self.laws if names(variable)[0] in law.names), None)

    def ancestors(self, law: Law) -> list[Law]:
        parents = [each for each in map(self.law_of, self.depends(law.written)) if each and each is not law]
        return [each for parent in parents for each in (parent, *self.ancestors(parent))]

    def _independent(self, law: Law) -> Structure | None:
        """Given its arguments, a variable is independent of those that do not descend from it."""
        parents = sorted(self.depends(law.written), key=repr)
        strangers = tuple(
            each
            for other in self.laws
            if other is not law and not other.span and law not in self.ancestors(other)
            for each in other.variables
            if each not in parents
        )
        if not (strangers or law.span) or not all(isinstance(each, Name) for each in parents):
            return None
        rest = (Group("()", strangers),) if len(strangers) > 1 else strangers
        return Structure("independent", (law.subject, *rest), tuple(parents))

    def _add_laws(self) -> None:
        """Variables with laws are independent given their arguments, unless something assumed ties two together."""
        ties = self.problem.symbols.ties
        self.laws_independent = not ties
        roots = [law for law in self.laws if not self.is_about_chance(law.written)]
        free = [law for law in roots if not any(each.intersection(law.names) for each in ties)]
        groups = [Group("()", tuple(law.subject for law in roots if tie.intersection(law.names))) for tie in ties]
        members = (*(law.subject for law in free), *(each for each in groups if not self.indices & {*names(each)}))
        if len(members) > 1 or any(law.span for law in free):
            self.structures.append(Structure("independent", members))
        for law in roots:
            if law.span and law not in free and not self.problem.symbols.is_tied_within(law.names[0]):
                self.structures.append(Structure("independent", (law.subject,)))
        if not ties:
            self.structures += filter(None, (self._independent(law) for law in self.laws if law not in roots))
        for law in self.laws:
            if law.density is None:
                given = tuple(Name(name) for name in names(law.written) if name in self.random)
                stated = (("mean", "E"), ("var", "Var"))
                self.facts += [
                    equal(Operator(name, (law.variable,), given), law.parameters[slot])
                    for slot, name in stated
                    if slot in law.parameters
                ]


def _markov_structures(table: SymbolTable) -> Iterator[Structure]:
    """What a Bayes net says: given its parents, each variable is independent of those that come before it."""
    order = parents_first({name: table.parents(name) for name in table if name in table.random})
    for place, name in enumerate(order):
        if others := tuple(Name(each) for each in order[:place] if each not in table.parents(name)):
            rest = Group("()", others) if others[1:] else others[0]
            yield Structure("independent", (Name(name), rest), tuple(map(Name, table.parents(name))))


def _spread(element: Node, index: str) -> Node:
    return Indexed(element.base, EVERY) if isinstance(element, Indexed) and index in names(element.index) else element


def _runs_in(root: Node) -> Iterator[IndexRange]:
    """The finite ranges of whole numbers that do not move with an outer index."""
    for part in walk(root):
        match part:
            case Reduction(op, _, IndexRange() as span) if op != "integral" and INFINITY not in walk(span):
                yield from (span,) if set(names(span)) <= set(names(root)) else ()


def _is_about_indices(fact: Node, indices: frozenset[str]) -> bool:
    return not indices.isdisjoint(names(fact)) and not any(isinstance(part, Indexed) for part in walk(fact))
