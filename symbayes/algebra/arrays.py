"""What a plate model says of its arrays and indices: their ranges, and the signs that follow."""

from collections.abc import Iterator
from dataclasses import replace

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.forms import Sign
from symbayes.algebra.signs import Facts, follows, sign
from symbayes.errors import SymbayesError
from symbayes.model.families.construction import build_law
from symbayes.model.plates.indices import put
from symbayes.model.plates.model import PlateLaw, PlateModel, elements_in
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    Choice,
    Group,
    Indexed,
    IndexRange,
    Name,
    Node,
    Reduction,
    Rel,
    call,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import has_operator, literal, names, outermost, substitute, walk

FINITE = ("Bernoulli", "Categorical")  # the families whose values are labels


class ArrayFacts:
    """For some formulas, at the values of their free indices where they are defined. No axis is empty."""

    def __init__(self, model: PlateModel, *formulas: Node) -> None:
        self.model = model
        self.ranges = {span.index: span for span in model.free_ranges(Group("()", formulas))}
        by_laws = (fact for law in model.laws for fact in (*ranges_of(law, model), *support_of(law)))
        self.stated = tuple(dict.fromkeys(fact for fact in (*model.facts, *by_laws) if not has_operator(fact)))
        ends = (each.span for each in walk(Group("()", formulas)) if isinstance(each, Reduction) and each.op == "sum")
        whole = (*model.sizes, *(end.id for span in ends for end in span.children() if isinstance(end, Name)))
        finite = (fact for law in model.laws if law.written.name in FINITE for fact in support_of(law))
        for_all = tuple(
            fact for fact in (*model.facts, *finite) if all(_is_general(each, model) for each in elements_in(fact))
        )
        self.labels = {**dict(_finite_ranges(for_all, whole)), **model.labels}
        spans = {*(axis for each in model.axes.values() for axis in each), *model.labels.values()}
        filled = (fact for span in spans for fact in (relation(span.low, "<=", span.high), call("integer", span.high)))
        self._all = (*self.stated, *sorted(filled, key=repr), *existence(Group("()", formulas), model))
        self._known: dict[frozenset[Indexed], Facts] = {}

    def about(self, *formulas: Node) -> Facts:
        """The facts, with those that hold for every element stated for the elements in the formulas."""
        elements = frozenset(elements_in(*formulas))
        if elements not in self._known:
            found = [*self._all, *(each for fact in self._all for each in self._instances(fact, elements))]
            self._known[elements] = Facts.of(each for each in found if not _has_sum(each))
        return self._known[elements]

    def _instances(self, fact: Node, elements: frozenset[Indexed]) -> Iterator[Node]:
        letters = {Name(span.index) for span in self.model.free_ranges(fact)}
        for pattern in (each for each in elements_in(fact) if letters == {*each.indices}):
            for each in sorted((each for each in elements if each.base == pattern.base), key=repr):
                if len(letters) == len(each.indices):
                    yield put(fact, dict(zip(names(pattern.index), each.indices, strict=True)))

    def sign(self, formula: Node) -> Sign:
        return sign(to_sympy(formula), self.about(formula))

    def follows(self, statement: Node) -> bool:
        return statement in self.stated or follows(statement, self.about(statement))

    def range_of(self, place: Node) -> IndexRange | None:
        """What an index or a label runs over."""
        if isinstance(place, Indexed):
            return self.labels.get(place.base)
        return self.ranges.get(place.id) if isinstance(place, Name) else None

    def is_within(self, place: Node, span: IndexRange) -> bool:
        """Whether it is sure to be one of the whole numbers of the range."""
        own = self.range_of(place)
        if own is None and not self.follows(call("integer", place)):
            return False
        low, high = (own.low, own.high) if own else (place, place)
        return all(a == b or self.sign(b - a).nonnegative for a, b in ((span.low, low), (high, span.high)))


def existence(formula: Node, model: PlateModel) -> Iterator[Node]:
    """What the sizes must satisfy for its elements to exist: y[2, j] needs two groups."""
    for part in (each for each in outermost(formula, (Indexed, Choice)) if isinstance(each, Indexed)):
        for at, axis in model.axes_at(part):
            if {*names(at, axis)} <= {*model.sizes}:
                yield from (relation(axis.low, "<=", at), relation(at, "<=", axis.high))


def ranges_of(law: PlateLaw, model: PlateModel) -> tuple[Node, ...]:
    """What the arguments of a law must satisfy. Where a random label picks one, all must."""
    letters: dict[Node, Node] = {
        at: Name(axis.index)
        for each in elements_in(law.written)
        for at, axis in model.axes_at(each)
        if isinstance(at, Indexed) and model.law_of(at.base)
    }
    return tuple(substitute(fact, letters) for fact in _ranges(law))


def _ranges(law: PlateLaw) -> tuple[Node, ...]:
    if vector := law.vector:
        if law.written.name == "Dirichlet":
            return (relation(vector.body, ">", 0),)
        return relation(vector.body, ">=", 0), equal(replace(vector, op="sum"), 1)
    try:
        return build_law(law.written, (law.variable,)).ranges
    except SymbayesError:
        return ()


def support_of(law: PlateLaw) -> tuple[Node, ...]:
    """What the values of its variable satisfy."""
    variable = law.variable
    if (vector := law.vector) and isinstance(span := vector.span, IndexRange):
        if law.written.name == "Categorical":
            return relation(span.low, "<=", variable), relation(variable, "<=", span.high), call("integer", variable)
        if law.written.name == "Dirichlet":
            return relation(variable, ">=", 0), equal(Reduction("sum", variable, span), 1)
        totals = (equal(Reduction("sum", variable, span), total) for total in law.written.args[:-1])
        return relation(variable, ">=", 0), call("integer", variable), *totals
    try:
        built = build_law(law.written, (variable,))
    except SymbayesError:
        return ()
    if law.written.name == "Bernoulli":
        return relation(ZERO, "<=", variable), relation(variable, "<=", ONE), call("integer", variable)
    return (*built.support, *built.wholeness)


def _finite_ranges(facts: tuple[Node, ...], sizes: tuple[str, ...]) -> Iterator[tuple[str, IndexRange]]:
    """The arrays whose elements all lie in one run of whole numbers."""

    def is_end(end: Node) -> bool:
        return end.id in sizes if isinstance(end, Name) else (number := literal(end)) is not None and number % 1 == 0

    relations = [fact for fact in facts if isinstance(fact, Rel) and fact.ops in (("<=",), (">=",))]
    bounds = [fact.terms if fact.ops == ("<=",) else fact.terms[::-1] for fact in relations]
    for fact in facts:
        match fact:
            case Call("integer", (Indexed(base) as each,)):
                lows, highs = ([pair[k] for pair in bounds if pair[1 - k] == each and is_end(pair[k])] for k in (0, 1))
                if lows and highs:
                    yield base, IndexRange("", lows[0], highs[0])
            case Rel((Indexed(base), Group("{}", items)), ("in",)):
                numbers = sorted(number for item in items if (number := literal(item)) is not None and number % 1 == 0)
                if len(numbers) == len(items):
                    yield base, IndexRange("", node(numbers[0]), node(numbers[-1]))


def _is_general(each: Indexed, model: PlateModel) -> bool:
    """Whether it stands for every element, as x[i, j] does and x[1, j] or x[i, i] do not."""
    return len({at for at in each.indices if isinstance(at, Name) and at.id not in model.sizes}) == len(each.indices)


def _has_sum(formula: Node) -> bool:
    return any(isinstance(part, Reduction) for part in walk(formula))
