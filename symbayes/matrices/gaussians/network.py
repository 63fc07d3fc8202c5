"""The laws that bear on a question, as normal laws of single variables, of elements and of samples seen whole."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from symbayes.derivation.builder import unsolved
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.filtering import Filter
from symbayes.matrices.gaussians.given import Given, is_random, unseen
from symbayes.matrices.gaussians.joint import Blocks, Joint
from symbayes.matrices.gaussians.squares import factored
from symbayes.matrices.gaussians.working import Working
from symbayes.matrices.moments.cumulants import law_of
from symbayes.model.matrices.laws import MatrixLaw
from symbayes.syntax.matrices import Shape, inverse, transpose, zeros
from symbayes.syntax.tree import ZERO, Group, Indexed, IndexRange, Name, Node, Reduction, equal, relation
from symbayes.syntax.walk import literal, mentions, names, substitute, walk


def bearing_on(context: Context, given: Given, seeds: Collection[str]) -> list[MatrixLaw]:
    """The laws of the seeds, and those that unseen variables link them with. The rest cancel or integrate to 1."""
    seen = (*given.whole, *names(*given.elements, *dict(given.functions)))
    above = _ancestry(context, (*seeds, *seen))
    linked, found = {*seeds}, list[MatrixLaw]()
    while new := [law for law in above if law not in found and _touches(law, linked, given)]:
        found += new
        linked.update(name for law in new for name in unseen(context, given, law.variable, law.written))
    for name in sorted(linked):
        if law_of(context, name) is None:
            raise unsolved("{} is random, and has no law.", Name(name))
    _require_heeded(context, found)
    return [law for law in above if law in found]


def _touches(law: MatrixLaw, linked: set[str], given: Given) -> bool:
    return not linked.isdisjoint(law.names) or mentions(law.written, linked - {*given.whole})


def _ancestry(context: Context, own: Iterable[str]) -> list[MatrixLaw]:
    """Their laws, each after those that it rests on."""
    found: dict[MatrixLaw, None] = {}

    def visit(name: str) -> None:
        if (law := law_of(context, name)) and law not in found:
            for parent in (each for each in names(law.written) if each not in law.names):
                visit(parent)
            found[law] = None

    for name in own:
        visit(name)
    return [*found]


def _require_heeded(context: Context, laws: Sequence[MatrixLaw]) -> None:
    """A fact about a variable cuts its law down, and so changes those of the variables that it rests on."""
    context.require_plain_laws()
    if context.model.log_likelihoods:
        raise unsolved("symbayes cannot take a typed likelihood into account beside normal laws of vectors.")
    own = {name for law in laws for name in law.names}
    ranges = context.under(each for law in context.model.laws for each in (*law.ranges, *law.support))
    for fact in context.model.facts:
        above = {name for law in _ancestry(context, names(fact)) for name in law.names}
        if not own.isdisjoint(above) and not ranges.follows(fact):
            raise unsolved("{} cuts a law down, and symbayes cannot take that into account beside vectors.", fact)


def require_normal(work: Working, given: Given, laws: Sequence[MatrixLaw]) -> None:
    for law in laws:
        if law.family != "Normal":
            raise unsolved("{} bears on this, and is not normal.", relation(law.variable, "~", law.written))
        for name in unseen(work.context, given, law.parameters["covariance"]):
            reason = "The covariance of {} rests on {}, which is not given, so the law is not normal."
            raise unsolved(reason, law.variable, Name(name))


def unseen_sums(context: Context, given: Given, *formulas: Node) -> list[Node]:
    parts = (part for each in formulas for part in walk(each) if isinstance(part, Reduction))
    return [each for each in parts if not context.model.samples.keys().isdisjoint(unseen(context, given, each))]


class Network:
    def __init__(self, work: Working, given: Given, laws: Sequence[MatrixLaw]) -> None:
        require_normal(work, given, laws)
        self.work, self.given, self._laws = work, given, {name: law for law in laws for name in law.names}
        for law in laws:
            self._require_own_elements(law)
        # Those whose laws do not bear on the question are as good as constants.
        constants = (each for each in given.whole if each not in self._laws and is_random(work.context, each))
        self.constants = tuple(map(Name, constants))

    def _require_own_elements(self, law: MatrixLaw) -> None:
        """An element may rest on the unseen elements of its own row only."""
        for part in walk(law.written):
            if isinstance(part, Indexed) and part.base in self._laws and part.base not in self.given.whole:
                is_own = law.span and part.index == Name(law.span.index) and _ends(self._laws[part.base]) == _ends(law)
                if not is_own or unseen_sums(self.work.context, self.given, law.written):
                    raise unsolved("The law of {} rests on {}, which is in another row.", law.variable, part)

    def variables_in(self, *formulas: Node) -> list[Node]:
        """Those that are not seen whole."""
        parts = dict.fromkeys(part for each in formulas for part in walk(each) if isinstance(part, Name | Indexed))
        found: list[Node] = [each for each in parts if names(each)[:1] and self._is_unseen(names(each)[0])]
        for each in found:
            span = self._laws[names(each)[0]].span
            if span and not (isinstance(each, Indexed) and _is_row(each.index, span)):
                raise unsolved("{} is not one element of its sample.", each)
        return found

    def _is_unseen(self, name: str) -> bool:
        return name in self._laws and name not in self.given.whole

    def laws(self, wanted: Sequence[Node]) -> tuple[list[Joint], set[Node]]:
        """All that the filter must take, and the variables of those that are observed."""
        samples = [name for name, law in self._laws.items() if law.span and name in self.given.whole]
        found = [self._of_sample(name, samples[:at]) for at, name in enumerate(samples)]
        observed = {*(law.only[0] for law in found), *map(Name, self.given.whole), *self.given.elements}
        elements = [each for each in dict.fromkeys((*wanted, *self.given.elements)) if isinstance(each, Indexed)]
        elements = [each for each in elements if self._is_unseen(each.base)]
        rows = [*dict.fromkeys((each.index, _ends(self._laws[each.base])) for each in elements)]
        for index, ends in rows:
            if literal(index) is None and sum(ends == other for _, other in rows) > 1:
                raise unsolved("The element at {} may or may not be one of the others that are named.", index)
            own = [each for each in elements if (each.index, _ends(self._laws[each.base])) == (index, ends)]
            seen = [Indexed(name, index) for name in samples if _ends(self._laws[name]) == ends]
            found += [self._in_row(own, seen)] if seen else self._row(own)
        shared = (law for law in dict.fromkeys(self._laws.values()) if not law.span)
        return [*(each for law in shared for each in self._joints(law, wanted=wanted)), *found], observed

    def _of_sample(self, name: str, earlier: Sequence[str]) -> Joint:
        """The law of an element, given those before it in its row, with the row's unseen ones integrated out."""
        law = self._laws[name]
        assert law.span
        own = Indexed(name, index := Name(law.span.index))
        if not law.variables[1:] and all(each in self.given.whole for each in self._row_parents(law)):
            return replace(self._joints(law)[0], span=law.span)
        seen = [Indexed(each, index) for each in earlier if _ends(self._laws[each]) == _ends(law)]
        return replace(self._in_row([own], seen), span=law.span)

    def _row_parents(self, law: MatrixLaw) -> list[str]:
        own = (name for name in names(law.written) if name in self._laws)
        return [name for name in own if self._laws[name].span and _ends(self._laws[name]) == _ends(law)]

    def _row(self, elements: Sequence[Indexed]) -> list[Joint]:
        """The laws of these elements of one row, and of the others in it that they rest on."""

        def lineage(law: MatrixLaw) -> Iterator[MatrixLaw]:
            for parent in self._row_parents(law):
                yield from lineage(self._laws[parent])
            yield law

        laws = dict.fromkeys(law for each in elements for law in lineage(self._laws[each.base]))
        return [each for law in laws for each in self._joints(law, elements[0].index, elements)]

    def _in_row(self, elements: Sequence[Indexed], seen: Sequence[Indexed]) -> Joint:
        """Their law, given some others of the row and every variable that is in no row."""
        laws = self._row([*elements, *seen])
        shared = [each for law in self._laws.values() if not law.span for each in law.variables]
        own = Filter(self.work, (*self.constants, *dict.fromkeys(shared)))
        own.run(laws, seen, elements)
        return own.joint.marginal(elements)

    def _joints(self, law: MatrixLaw, index: Node | None = None, wanted: Collection[Node] = ()) -> list[Joint]:
        """One, unless the law has a precision in blocks. Then what is given comes first, and what is wanted next."""
        row: dict[Node, Node] = {Name(law.span.index): index} if law.span and index else {}
        variables = [substitute(each, row) for each in law.variables]
        mean, spread = (substitute(law.parameters[slot], row) for slot in ("mean", "covariance"))
        if not all(isinstance(each, Name | Indexed) for each in variables):
            raise unsolved("symbayes takes a normal law only of a name, and not of {}.", law.variable)
        if not variables[1:]:
            return [Joint.of(variables[0], mean, spread)]
        if isinstance(spread, Group):
            return [Joint(*self._blocks(variables, mean, spread))]
        means, precision = self._blocks(variables, mean, inverse(spread))
        order = sorted(means, key=lambda each: (self._is_unseen(names(each)[0]), each not in wanted))
        return factored(self.work, {each: means[each] for each in order}, precision)

    def _blocks(self, variables: Sequence[Node], mean: Node, matrix: Node) -> tuple[dict[Node, Node], Blocks]:
        shape = self.work.shape
        means = mean.items if isinstance(mean, Group) else (ZERO,) * len(variables)
        rows = zip(variables, matrix.children(), strict=True)
        blocks = {(u, v): each for u, own in rows for v, each in zip(variables, own.children(), strict=True)}
        blocks = {(u, v): _or_zeros(each, Shape(shape(u).rows, shape(v).rows)) for (u, v), each in blocks.items()}
        for u, v in combinations(variables, 2):
            self.work.require(equal(blocks[v, u], self.work.algebra.kept(transpose(blocks[u, v]))))
        return {u: _or_zeros(each, shape(u)) for u, each in zip(variables, means, strict=True)}, blocks


def _or_zeros(block: Node, shape: Shape) -> Node:
    return zeros(shape) if block == ZERO else block


def _ends(law: MatrixLaw) -> tuple[Node, Node] | None:
    return (law.span.low, law.span.high) if law.span else None


def _is_row(index: Node, span: IndexRange) -> bool:
    place, low, high = map(literal, (index, span.low, span.high))
    if place is None:
        return isinstance(index, Name)
    return place.denominator == 1 and (low or 0) <= place <= (place if high is None else high)
