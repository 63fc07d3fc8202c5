"""What a rule may consult: the roles of names, the assumptions, and what the claim's being defined implies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.forms import Sign
from symbayes.algebra.signs import Facts, sign
from symbayes.model.letters import bound_indices, unused
from symbayes.model.problem import Structure
from symbayes.proofs.finder import Cast
from symbayes.proofs.finder.cast import EVERY
from symbayes.proofs.independence import Apart, Independences
from symbayes.proofs.knowledge import Knowledge
from symbayes.proofs.logic import all_of, negated
from symbayes.proofs.outcomes import Outcomes
from symbayes.proofs.terms import Key, collected, conjuncts, key
from symbayes.proofs.values import Ask
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import (
    ZERO,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Values,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, walk


class Setting:
    def __init__(self, cast: Cast, ask: Ask | None = None) -> None:
        self.cast, self.ask = cast, ask
        self.written = [part for root in (*cast.claims, *cast.facts, *cast.constant_facts) for part in walk(root)]
        self.operators = list(dict.fromkeys(part for part in self.written if isinstance(part, Operator)))
        self.densities = any(each.name == "pdf" for each in self.operators)
        self.obstacles: list[str] = []  # why a moment could not be worked out
        self.convergence: dict[Node, None] = {}  # what the moments that were worked out need
        structures = list(filter(self._covers_all, cast.structures))
        self.independences = Independences(
            [each for each in structures if "independent" in each.kind], cast, self.differ
        )
        only_apart = all(isinstance(each, Rel) and each.ops == ("!=",) for each in cast.index_conditions)
        self.facts = [
            fact for fact in (*cast.facts, *cast.constant_facts) if only_apart or not self.cast.is_narrowed(fact)
        ]
        self.known = Knowledge(cast)
        self._spellings: dict[Key, Node] = {}
        exclusive = [each for each in structures if "independent" not in each.kind and not each.given]
        self.outcomes = Outcomes(exclusive, self.facts, cast, self.differ, self.sign)

    def is_random(self, node: Node) -> bool:
        return bool(self.cast.depends(node))

    def event_parts(self, given: Sequence[Node]) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
        """What stands after a bar, as events and variables."""
        parts = conjuncts(given)
        return tuple(filter(self.cast.is_event, parts)), tuple(each for each in parts if not self.cast.is_event(each))

    def fresh(self, wanted: Sequence[str], *within: Node) -> str:
        """A letter for a new bound index."""
        return unused(wanted, {*self.cast.constants, *self.cast.random, *names(*within), *bound_indices(*within)})

    # Signs

    def expr(self, node: Node) -> Expr:
        """In SymPy, with one spelling for each operator."""

        def uniform(part: Node) -> Node:
            whole = isinstance(part, Operator) or (isinstance(part, Reduction) and isinstance(part.span, Values))
            if whole or (isinstance(part, Name | Indexed) and self.cast.is_event(part)):
                return self._spellings.setdefault(key(part), part)
            if isinstance(part, Call) and part.name == "indicator" and not isinstance(part.args[0], Rel):
                return Call("occurs", (self._spellings.setdefault(key(part.args[0]), part.args[0]),))
            return part.map(uniform)

        return to_sympy(uniform(node))

    def node(self, expr: Expr) -> Node:
        def restored(part: Node) -> Node:
            return (
                Call("indicator", part.args) if isinstance(part, Call) and part.name == "occurs" else part.map(restored)
            )

        return restored(from_sympy(expr, self.cast.order))

    def relations(self, statements: Sequence[Node]) -> list[Node]:
        """In the spelling that `expr` uses."""
        kept = [
            each for each in conjuncts(statements) if not isinstance(each, Logic) and not self.cast.is_narrowed(each)
        ]
        for operator in (part for each in kept for part in walk(each) if isinstance(part, Operator)):
            self.expr(operator)
        return [each for each in kept if not isinstance(each, Name | Indexed | Reduction)]

    @cached_property
    def signs(self) -> Facts:
        cast = self.cast
        supports = [closed(each) for law in cast.laws for each in (*law.support, *law.ranges)]
        spans = sorted(cast.spans, key=repr)
        return Facts.of(
            self.relations(
                [
                    *self.facts,
                    *supports,
                    *self.domain,
                    *cast.implied(),
                    *(relation(Name(each), ">=", ZERO) for each in cast.counts),
                    *_within_bars(self.facts),
                ]
            ),
            spans,
        )

    def sign(self, node: Node) -> Sign:
        return sign(self.expr(node), self.signs)

    @cached_property
    def domain(self) -> list[Node]:
        """What must hold for the claim and the facts to be defined."""
        return list(dict.fromkeys(each for root in (*self.cast.claims, *self.facts) for each in self.needs(root)))

    def needs(self, node: Node) -> Iterator[Node]:
        if isinstance(node, Choice | Logic):
            return
        own: list[Node] = []
        match node:
            case Call("log" | "sqrt" as name, (inside,)):
                own = [relation(inside, ">" if name == "log" else ">=", ZERO)]
            case Div(_, bottom):
                own = [relation(bottom, "!=", ZERO)]
            case Operator(name, _, given) if name != "pdf" and not self.densities:
                events, variables = self.event_parts(given)
                if events and not variables and not any(map(self.is_point_of_density, events)):
                    own = [relation(Operator("P", events), ">", ZERO)]
        inner = [each for child in node.children() for each in self.needs(child)]
        guarded = any(isinstance(part, Rel | Logic) for part in walk(node))  # as the logarithm is in 1(X > 0) log X
        if isinstance(node, Operator) and (node.given or guarded):
            inner = [each for each in inner if not self.is_random(each)]
        if isinstance(node, Reduction):
            inner = [
                each for each in inner if node.span.index not in names(each) or self._runs_over_all(node.span, each)
            ]
        yield from (
            each for each in (*own, *inner) if names(each) and (node not in self.cast.claims or self._is_closed(each))
        )

    def is_conditioned_on(self, events: Sequence[Node]) -> bool:
        """Whether the events must have a positive probability."""
        stated = (each for each in (*self.domain, *self.facts) if isinstance(each, Rel))
        positive = [each.terms[0] for each in stated if _says_positive(each)]
        needed = [each.args for each in positive if isinstance(each, Operator) and each.name == "P"]
        needed += [
            each.given
            for each in self.operators
            if each.given
            and not self.event_parts(each.given)[1]
            and not {*self.cast.constants, *self.cast.random} >= set(names(*each.given))
        ]
        return any(not self.outcomes.possible(*each, negated(all_of(events))) for each in needed)

    def _runs_over_all(self, span: IndexRange | Values, statement: Node) -> bool:
        bases = [part.base for part in walk(statement) if isinstance(part, Indexed) and part.index == Name(span.index)]
        return bool(bases) and all(self.cast.samples[base] == span for base in bases)

    def _is_closed(self, statement: Node) -> bool:
        """A need of one element `x[i]` must not be mistaken for a fact about all of them."""
        return self.cast.indices.intersection(names(*self.cast.claims)).isdisjoint(names(statement))

    def suits(self, op: str, variable: Node) -> bool:
        """Whether a sum, or an integral, is the way to run over the values of the variable."""
        laws = (law for law in self.cast.laws if law.density and mentions(variable, names(law.variable)[:1]))
        return all(law.discrete == (op == "sum") for law in laws)

    def is_point_of_density(self, event: Node) -> bool:
        continuous = {names(law.variable)[0] for law in self.cast.laws if law.density and not law.discrete}
        return (
            isinstance(event, Rel)
            and event.ops == ("=",)
            and (self.densities or not continuous.isdisjoint(names(event)))
        )

    # Indices

    def differ(self, first: Node, second: Node, apart: Apart = None) -> bool:
        """Whether two indices, or all those of a span and an index, are surely different."""
        if EVERY in (first, second):
            return False
        if isinstance(first, IndexRange) or isinstance(second, IndexRange):
            (a, b), (c, d) = (
                (each.low, each.high) if isinstance(each, IndexRange) else (each, each) for each in (first, second)
            )
            return any(
                (gap := literal(collected(low - high))) is not None and gap > 0 for low, high in ((a, d), (c, b))
            )
        stated = (
            each.terms
            for each in self.cast.index_conditions
            if isinstance(each, Rel) and each.ops[0] in ("!=", "<", ">")
        )
        unbound = {first, second}.isdisjoint(Name(part.index) for part in self.written if isinstance(part, IndexRange))
        pairs = [*(stated if unbound and {first, second} <= set(map(Name, names(*self.cast.claims))) else ()), apart]
        return bool(literal(collected(first - second))) or (first, second) in pairs or (second, first) in pairs

    def _covers_all(self, structure: Structure) -> bool:
        """Whether a statement about `X[i]` is about every element."""
        spans = (self.cast.samples[name] for name in names(*structure.members) if name in self.cast.samples)
        return structure.span is None or all(
            (each.low, each.high) == tuple(structure.span.children()) for each in spans
        )


def _within_bars(facts: Sequence[Node]) -> Iterator[Node]:
    for fact in facts:
        match fact:
            case Rel((Call("abs", (inside,)), limit), ("<" | "<=",) as ops):
                yield from (Rel((inside, limit), ops), Rel((-inside, limit), ops))


def _says_positive(fact: Rel) -> bool:
    """Of a probability on the left."""
    level, op = literal(fact.terms[1]), fact.ops[0]
    return level is not None and (op in (">", "!=") if level == 0 else level > 0 and op in (">", ">=", "="))
