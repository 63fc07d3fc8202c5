"""What a rule may consult: the theory, the signs and independences that follow from it, and what is learnt so far."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Self

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.forms import Sign
from symbayes.algebra.signs import Fact, Facts, facts_in, is_integer, sign
from symbayes.derivation.builder import NoAnswer
from symbayes.derivation.context import Context
from symbayes.model.letters import bound_indices, unused
from symbayes.model.problem import Problem, Structure
from symbayes.proofs.logic import all_of, complement_of
from symbayes.proofs.matching import contains, kind_of, subtrees
from symbayes.proofs.polynomials import collected, key
from symbayes.proofs.possibility import EventSolver
from symbayes.proofs.substitutions import Substitutions
from symbayes.proofs.theory import EVERY, Theory
from symbayes.syntax.chances import Events, chance, clauses
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    Call,
    Div,
    Indexed,
    IndexRange,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Values,
    call,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, rewrite


class ProofContext(Theory):
    def __init__(self, problem: Problem, claim: Node) -> None:
        super().__init__(problem, claim)
        stated = (*self.chance_facts, *self.constant_facts)
        only_apart = all(isinstance(each, Rel) and each.ops == ("!=",) for each in self.index_conditions)
        self.facts = [fact for fact in stated if only_apart or not self.is_narrowed(fact)]
        medians = [each for each in dict.fromkeys(subtrees(Operator, self.claim)) if each.name == "Median"]
        self.defining = [fact for each in medians if not each.given for fact in _halves(each)]
        self.facts += self.defining
        self.operators = list(dict.fromkeys(subtrees(Operator, self.claim, *stated)))
        self.reductions = list(dict.fromkeys(subtrees(Reduction, self.claim, *stated)))
        self.has_densities = any(each.name == "pdf" for each in self.operators)
        structures = list(filter(self._covers_all, self.structures))
        self.independences = [each for each in structures if "independent" in each.kind]
        exclusions = [each for each in structures if "independent" not in each.kind and not each.given]
        self.solver = EventSolver(self, exclusions)
        self.possible = self.solver.possible
        self.substitutions = Substitutions(self)
        self.failures: list[NoAnswer] = []  # of the means that were not worked out from the laws
        self.convergence: dict[Node, None] = {}  # what those that were worked out need
        self._spellings: dict[Hashable, Node] = {}
        # `i != j` holds of the claim's own free indices, and not where a sum binds the same letters.
        free = set(map(Name, {*names(self.claim)} - {each.span.index for each in self.reductions}))
        unequal = (each for each in subtrees(Rel, *self.index_conditions) if each.ops[0] in ("!=", "<", ">"))
        self._apart = [{*each.terms} for each in unequal if each in self.index_conditions and {*each.terms} <= free]

    @cached_property
    def calculus(self) -> Context:
        return Context(self.problem)

    def split(self, given: Sequence[Node]) -> tuple[Events, tuple[Node, ...]]:
        """What stands after a bar, as events and variables."""
        parts = clauses(given)
        return tuple(filter(self.is_event, parts)), tuple(each for each in parts if not self.is_event(each))

    def fresh(self, wanted: Sequence[str], *within: Node) -> str:
        """A letter for a new bound index."""
        return unused(wanted, {*self.constants, *self.random, *names(*within), *bound_indices(*within)})

    def suits(self, op: str, variable: Node) -> bool:
        """Whether a sum, or an integral, is the way to run over the values of the variable."""
        return not mentions(variable, self.continuous if op == "sum" else self.discrete)

    def is_whole(self, formula: Node) -> bool:
        """Whether its values are whole numbers."""
        counts = (call("integer", each) for law in self.laws if law.discrete for each in law.variables)
        return is_integer(self.expr(formula), self.signs.plus(self.consequences(counts)))

    def moves_alone(self, letter: Name) -> bool:
        """Whether a constant can change a little with no change in any distribution or any other constant."""
        ties = (
            each for each in self.facts if self.is_about_chance(each) or getattr(each, "ops", "=")[0] in ("=", "in")
        )
        return letter.id in self.constants and letter.id not in names(
            *ties, *self.spans, *(law.written for law in self.laws)
        )

    def is_point_of_density(self, event: Node) -> bool:
        return isinstance(event, Rel) and event.ops == ("=",) and (self.has_densities or not self.suits("sum", event))

    # Signs

    def expr(self, node: Node) -> Expr:
        return to_sympy(self._uniform(node))

    def node(self, expr: Expr) -> Node:
        tree = from_sympy(expr, self.order)
        return rewrite(tree, lambda part: Call("indicator", (*part.children(),)) if kind_of(part) == "occurs" else part)

    def _uniform(self, part: Node) -> Node:
        """With one spelling for each operator and event, since SymPy tells them apart by their trees."""
        whole = isinstance(part, Operator) or (isinstance(part, Reduction) and isinstance(part.span, Values))
        if whole or (isinstance(part, Name | Indexed) and self.is_event(part)):
            return self._spellings.setdefault(key(part), part)
        if isinstance(part, Call) and part.name == "indicator" and not isinstance(part.args[0], Rel):
            return Call("occurs", (self._spellings.setdefault(key(part.args[0]), part.args[0]),))
        return part.map(self._uniform)

    def consequences(self, statements: Iterable[Node]) -> list[Fact]:
        """What follows from the statements about signs, which may be less than they say."""
        return [fact for each in statements if not self.is_narrowed(each) for fact in facts_in(each, self.expr)]

    @cached_property
    def signs(self) -> Facts:
        supports = (closed(each) for law in self.laws for each in (*law.support, *law.ranges))
        counts = (relation(Name(each), ">=", 0) for each in self.counts)
        known = (*self.facts, *supports, *self.domain, *self.implied(), *counts, *_within_bars(self.facts))
        general = (self._uniform(each) for each in known if not self.is_narrowed(each))
        return Facts.of(general, sorted(self.spans, key=repr))

    def sign(self, node: Node, *supposed: Node) -> Sign:
        return sign(self.expr(node), self.signs.plus(self.consequences(supposed)))

    def is_at_most(self, low: Node, high: Node) -> bool:
        if INFINITY in (-low, high) or INFINITY in (low, -high):
            return INFINITY in (-low, high)
        return self.sign(high - low).nonnegative

    # Where the claim is defined

    @cached_property
    def domain(self) -> list[Rel]:
        """What must hold for the claim and the facts to be defined."""
        # A need of one element `x[i]` must not be mistaken for a fact about all of them.
        free = self.indices.intersection(names(self.claim))
        own = (each for each in self.needs(self.claim) if not mentions(each, free))
        return list(dict.fromkeys((*own, *(each for fact in self.facts for each in self.needs(fact)))))

    def needs(self, node: Node) -> list[Rel]:
        """What must hold for a formula to be defined."""
        if kind_of(node) in ("Choice", "Logic"):
            return []
        own, inner = [], [each for child in node.children() for each in self.needs(child)]
        match node:
            case Call("log" | "sqrt" as name, (inside,)):
                own = [relation(inside, ">" if name == "log" else ">=", 0)]
            case Div(_, bottom):
                own = [relation(bottom, "!=", 0)]
            case Operator(_, _, given):
                events, variables = self.split(given)
                if events and not (variables or self.has_densities or any(map(self.is_point_of_density, events))):
                    own = [relation(chance(events), ">", 0)]
                if given or contains(node, "Rel", "Logic"):  # it guards them, as in 1(X > 0) log X
                    inner = [each for each in inner if not self.is_random(each)]
            case Reduction(_, _, span):
                inner = [each for each in inner if span.index not in names(each) or self._runs_over_all(span, each)]
        return [each for each in (*own, *inner) if names(each)]

    def is_conditioned_on(self, events: Sequence[Node]) -> bool:
        """Whether the events must have a positive probability."""
        stated = (each for each in (*self.domain, *self.facts) if isinstance(each, Rel))
        positive = (each.terms[0] for each in stated if _is_positive(each))
        needed = [each.args for each in positive if isinstance(each, Operator) and each.name == "P"]
        # So has the case `Y = y` of a sum, wherever its term counts.
        moving = (each.given for each in self.operators if {*names(*each.given)} - {*self.constants, *self.random})
        needed += [given for given in moving if not self.split(given)[1]]
        return any(not self.possible(*each, complement_of(all_of(events))) for each in needed)

    # Indices

    def differ(self, first: Node, second: Node) -> bool:
        """Whether two indices, or all those of two spans, are surely different."""
        if EVERY in (first, second):
            return False
        (a, b), (c, d) = (each.children() if isinstance(each, IndexRange) else (each, each) for each in (first, second))
        gaps = (literal(collected(low - high)) for low, high in ((a, d), (c, b)))
        return {first, second} in self._apart or any(gap is not None and gap > 0 for gap in gaps)

    def taking_apart(self, first: Node, second: Node) -> Self:
        """This context, with two indices taken to differ."""
        other = copy(self)
        other._apart = [*self._apart, {first, second}]
        return other

    def _runs_over_all(self, span: IndexRange | Values, statement: Node) -> bool:
        bases = [part.base for part in subtrees(Indexed, statement) if part.index == Name(span.index)]
        return bool(bases) and all(self.samples[base] == span for base in bases)

    def _covers_all(self, structure: Structure) -> bool:
        """Whether a statement about `X[i]` is about every element."""
        spans = (self.samples[name] for name in names(*structure.members) if name in self.samples)
        return structure.span is None or all([*each.children()] == [*structure.span.children()] for each in spans)


def _halves(median: Operator) -> Iterator[Node]:
    """At least half of the probability lies on either side of a median, counting the median itself."""
    return (relation(chance([relation(median.args[0], op, median)]), ">=", ONE / 2) for op in ("<=", ">="))


def _within_bars(facts: Sequence[Node]) -> Iterator[Node]:
    for fact in facts:
        match fact:
            case Rel((Call("abs", (inside,)), limit), ("<" | "<=",) as ops):
                yield from (Rel((inside, limit), ops), Rel((-inside, limit), ops))


def _is_positive(fact: Rel) -> bool:
    """Whether the fact makes a probability on its left positive."""
    level, op = literal(fact.terms[1]), fact.ops[0]
    return level is not None and (op in (">", "!=") if level == 0 else level > 0 and op in (">", ">=", "="))
