"""The one expectation for vectors. It averages over one law at a time, children before parents, by the tower rule."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from symbayes.algebra.matrices import NotLinear
from symbayes.derivation.builder import unsolved
from symbayes.derivation.step import Step
from symbayes.matrices.context import Context
from symbayes.matrices.moments.cumulants import LawCumulants, UnknownCumulant, are_independent, law_of, moment, towered
from symbayes.matrices.moments.existence import integrability
from symbayes.matrices.moments.products import Cumulant, Product, Products
from symbayes.matrices.moments.reasons import rule_for
from symbayes.model.letters import bound_indices, unused
from symbayes.model.matrices.laws import MatrixLaw
from symbayes.syntax.matrices import transpose, zeros
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import (
    ONE,
    Alias,
    Call,
    Group,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    add,
    call,
    equal,
)
from symbayes.syntax.walk import has_operator, mentions, names, outermost, rewrite, substitute, walk, without_aliases

MOMENTS = ("E", "Var", "Cov")
_MOST_ROUNDS = 24


class Moments:
    """The names that are `fixed` are held at their values, as after a bar. None may rest on what is averaged over.

    A variable with no law leaves E[X], Cov(X) and Cov(X, Y) in a result, unless the problem states them.
    `needs` gathers the conditions for the moments to exist.
    """

    def __init__(self, context: Context, fixed: Collection[str] = ()) -> None:
        self.context, self.model, self.fixed = context, context.model, frozenset(fixed)
        self.needs: list[Node] = []
        self._deferred: dict[Node, Node] = {}  # moments of laws, which one step shows and the next puts in
        facts = [each for each in self.model.assumptions if not _states_moment(each)]
        equations = ([*each.children()] for each in self.model.facts if _states_moment(each))
        spreads = (right for left, right in equations if _is_spread(left) and context.algebra.shapes.of(left).is_matrix)
        self.algebra = context.under((*facts, *(call("positive semidefinite", each) for each in spreads)))
        self.shapes = self.algebra.shapes

    def mean(self, formula: Node) -> Node:
        return self.worked(Operator("E", (formula,)))[0]

    def covariance(self, first: Node, second: Node | None = None) -> Node:
        return self.worked(Operator("Cov", (first, second) if second else (first,)))[0]

    def worked(self, formula: Node, subject: Node | None = None) -> tuple[Node, list[Step]]:
        """The formula with each E, Var and Cov worked out and tidied, and the steps from its `subject` to that."""
        self._require_heeded()
        steps, last = [], formula
        for reason, last in self.stages(formula, self._stated):
            steps.append(Step(reason, equal(subject or formula, last)))
        if (found := self.algebra.tidy(last)) != last:
            steps.append(Step(_simplifying(last, found), equal(subject or formula, found)))
        return found, steps

    def stages(self, formula: Node, stated: dict[Node, Node]) -> Iterator[tuple[Prose, Node]]:
        """Equal formulas, each with its reason. The innermost moments go first."""
        for _ in range(_MOST_ROUNDS):
            moves = {each: move for each in self._innermost(formula) if (move := self._move(each))}
            if moves:
                reason = next(iter(moves.values()))[0]
                formula = _put_in(formula, {each: new for each, (own, new) in moves.items() if own == reason})
                yield reason, formula
            own = {each: value for each, value in (stated | self._deferred).items() if each in walk(formula)}
            if own and (not moves or own.keys() & self._deferred.keys()):
                formula = _put_in(formula, own)
                yield say("Put in {}.", listed(equal(*pair) for pair in own.items())), formula
            elif not moves:
                return
        raise unsolved("The moments here rest on one another too deeply.")

    def _innermost(self, formula: Node) -> Iterator[Operator]:
        for each in outermost(formula, (Operator,)):
            assert isinstance(each, Operator)
            inner = [part for arg in each.args for part in self._innermost(arg) if self._move(part)]
            yield from inner or [each]

    # What is random

    def random_in(self, *formulas: Node) -> frozenset[str]:
        own = names(*(rewrite(each, _averaged) for each in formulas))
        return frozenset(name for name in own if name.removesuffix("_new") in self.model.random) - self.fixed

    def _above(self, own: Collection[str]) -> frozenset[str]:
        """The random variables that the laws of these rest on."""
        laws = (law for name in own if (law := law_of(self.context, name)))
        parents = frozenset(name for law in laws for name in self.random_in(law.written) if name not in law.names)
        return parents | self._above(parents) if parents else parents

    def _require_heeded(self) -> None:
        model, algebra = self.model, self.context.under(())
        if model.log_likelihoods:
            raise unsolved("A mean needs a law, and a typed likelihood does not say what is random.")
        self.context.require_independent_laws()
        for law in model.laws:
            for fact in (each for each in model.facts if mentions(each, {*law.names} - self.fixed)):
                support = law.scalar.support if law.scalar else ()
                is_sure = isinstance(fact, Call) and fact.name in ("invertible", "positive definite", "symmetric")
                if not (is_sure or (not has_operator(fact) and algebra.assuming(*support).follows(fact))):
                    raise unsolved("symbayes cannot take {} into account beside the law of {}.", fact, law.variable)

    @cached_property
    def _stated(self) -> dict[Node, Node]:
        """Each equation between moments, solved for one of them."""
        stated: dict[Node, Node] = {}
        form = self.algebra.form()
        for fact in filter(_states_moment, self.model.facts):
            left, right = fact.children()
            gap = [left - right, *(each for _, each in self.stages(left - right, stated))][-1]
            atoms = sorted(dict.fromkeys(outermost(gap, (Operator,))), key=lambda each: not _is_spread(each))
            for own in atoms:
                rest = substitute(gap, {own: zeros(self.shapes.of(own))})
                part, unit = form.of(gap) - form.of(rest), form.of(own)
                if part.terms.keys() == unit.terms.keys() and part.shape == unit.shape:
                    scale = next(iter(part.terms.values())) / next(iter(unit.terms.values()))
                    if scale.is_number:
                        value = self.algebra.kept(form.tree(form.of(ONE).scaled(-1 / scale)) * rest)
                        stated[own] = right if own == left else value
                        if isinstance(own, Operator) and own.args[1:] and self.shapes.of(own).is_matrix:
                            stated[Operator("Cov", own.args[::-1])] = transpose(stated[own])
                        break
            else:
                if not form.of(gap).is_zero:
                    raise unsolved("symbayes cannot solve {} for one mean or covariance.", fact)
        return stated

    # One move

    def _move(self, asked: Operator) -> tuple[Prose, Node] | None:
        """A formula that is nearer to the answer, with its reason."""
        if asked in self._deferred:
            return None
        is_conditioned = asked.given and (self.model.laws or not all(isinstance(each, Name) for each in asked.given))
        if asked.name not in MOMENTS or is_conditioned:
            raise unsolved("symbayes has no method for {} with vectors or matrices.", asked)
        sides = asked.args[:1] if asked.name == "E" else (asked.args[0], asked.args[-1])
        if not all(map(self.random_in, sides)):
            if asked.name == "E":
                return say("A constant is its own mean."), sides[0]
            return say("A constant has no covariance with anything."), zeros(self.shapes.of(asked))
        if any(isinstance(each, Alias) and self.random_in(each) for each in walk(asked)):
            return say("Put in the definitions."), asked.map(self._opened)
        match asked.name, sides[0]:
            case "E", Call("diag", (inside,)):
                return say("The mean is linear."), call("diag", replace(asked, args=(inside,)))
            case "E", Call("hadamard", (left, right)) if self.shapes.of(left).is_vector:
                outer = replace(asked, args=(Mul((left, transpose(right))),))
                return say("That is the diagonal of an outer product."), call("diag", outer)
        if asked.given:
            return self._given(asked, sides)
        if any(isinstance(each, Group) for each in sides):
            return say("Go block by block."), self._by_blocks(sides)
        own = self.random_in(*sides)
        above = self._above(own)
        laws = (law_of(self.context, name) for name in names(*sides) if name in own and name not in above)
        # A sample goes first, as its size may be random.
        if law := min(filter(None, laws), key=lambda each: not each.span, default=None):
            return self._over_law(sides, law, own | above)
        return self._without_laws(asked, sides)

    def _opened(self, formula: Node) -> Node:
        if isinstance(formula, Alias):
            return self._opened(formula.meaning) if self.random_in(formula) else formula
        return formula.map(self._opened)

    def _by_blocks(self, sides: Sequence[Node]) -> Node:
        def mean(part: Node) -> Node:
            return part.map(mean) if isinstance(part, Group) else Operator("E", (part,))

        if not sides[1:]:
            return mean(sides[0])
        rows, columns = (each.items if isinstance(each, Group) else (each,) for each in sides)
        return Group("[]", tuple(Group("[]", tuple(Operator("Cov", (a, b)) for b in columns)) for a in rows))

    def _products(self, products: Products, sides: Sequence[Node]) -> list[Product]:
        first = products.of(sides[0])
        if not sides[1:]:
            return first
        second = [each.transposed for each in products.of(sides[1], side=1)]
        return products.times(*([each for each in own if each.slots] for own in (first, second)))

    def _total(self, terms: Sequence[Node], sides: Sequence[Node]) -> Node:
        shape = self.shapes.of(Operator("Cov" if sides[1:] else "E", tuple(sides)))
        return self.algebra.gathered(add(terms)) if terms else zeros(shape)

    def _over_law(self, sides: Sequence[Node], law: MatrixLaw, others: frozenset[str]) -> tuple[Prose, Node]:
        self._require_own_draw(law, others)
        if "masses" in law.parameters:
            return self._over_classes(sides, law)
        own, given = {*law.names} - self.fixed, LawCumulants(self.context, law, self.needs)
        products = Products(self.shapes, lambda part: not own.isdisjoint(self.random_in(part)))
        sides = [self._collected(each, law) for each in sides]
        products.keeps_powers = law.family not in ("Normal", "any")
        terms = self._products(products, sides)
        factors = {slot.factor for each in terms for slot in each.slots}
        if law.family == "Wishart" and factors == {law.variable} and any(each.slots[1:] for each in terms):
            products.wisharts = {law.variable: law.parameters["df"]}
            terms = self._products(products, sides)
        degree = max((len(each.slots) for each in terms), default=0)
        is_last = others <= own
        is_plain = factors <= {*law.variables}

        def shown(factors: Sequence[Node]) -> Node | None:
            symbol = moment(self.shapes, factors)
            self._deferred[symbol] = given(factors) or zeros(self.shapes.of(symbol))
            return symbol

        def averaged(parts: Sequence[Node], cumulant: Cumulant = given) -> Node:
            own_terms = terms if parts is sides else self._products(products, parts)
            found = [each for term in own_terms for each in products.mean(term, cumulant, given.index_of, law.span)]
            return self._total(found, parts)

        is_bare = all(each in law.variables for each in sides)
        if is_last:
            is_shown = is_plain and len(sides) <= degree <= 2 and not (law.span or is_bare) and law.shape.columns == ONE
            reason = say("This is read from the law of {}.", law.variable) if is_bare else rule_for(sides, degree, law)
            if not is_plain and not any(isinstance(each, Indexed) for each in factors):
                reason = say("Average over the law of {}.", law.variable)
            return reason, averaged(sides, shown if is_shown else given)
        for above in filter(None, (law_of(self.context, name) for name in sorted(others - own))):
            if above.family not in ("Normal", "any", "Categorical"):
                self.needs += integrability(self.context, sides, above)
        inner = Operator("E", (self.algebra.tidy(averaged(sides)),))
        if not sides[1:]:
            return say("By the tower rule, average first over {}, given the rest.", law.variable), inner
        means = tuple(self.algebra.tidy(averaged((each,))) for each in dict.fromkeys(sides))
        words = "Averaging first over {}, this is the mean of the covariance plus the covariance of the means."
        return say(words, law.variable), inner + Operator("Cov", means)

    def _over_classes(self, sides: Sequence[Node], law: MatrixLaw) -> tuple[Prose, Node]:
        """For the one label that picks a mixture's class."""
        own = (part for each in sides for part in walk(each) if isinstance(part, Name | Indexed))
        label, *others = dict.fromkeys(part for part in own if names(part)[:1] == law.names)
        masses = law.parameters["masses"]
        if others or mentions(masses, self.model.samples) or not {*names(label)}.isdisjoint(bound_indices(*sides)):
            raise unsolved("symbayes averages over one label at a time, and here are several of {}.", law.variable)
        if sides[1:]:
            return _written_out(sides, ())
        index = unused("kl", {*names(*sides, masses), *bound_indices(*sides), *self.model.shapes})
        body = call("entry", masses, Name(index)) * substitute(sides[0], {label: Name(index)})
        total = Reduction("sum", body, IndexRange(index, ONE, self.shapes.of(masses).rows))
        return say("Add up over the values of {}, each with its probability.", label), Operator("E", (total,))

    def _collected(self, formula: Node, law: MatrixLaw) -> Node:
        """As c + J x, if it is of the first degree in the law's variable x."""
        if isinstance(law.variable, Name) and not law.shape.is_matrix and formula != law.variable:
            with suppress(NotLinear):
                constant, slope = self.algebra.linear(formula, law.variable)
                return constant + Mul((slope, law.variable))
        return formula

    def _require_own_draw(self, law: MatrixLaw, others: frozenset[str]) -> None:
        """Given what its law rests on, the variable must be independent of the others and of what is fixed."""
        for name in sorted(self.fixed):
            if not self.context.ancestors((name,)).isdisjoint({*law.names} - self.fixed) and self.model.law_of(name):
                raise unsolved("{} is held fixed, and says something of {}.", Name(name), law.variable)
        parents = {name for each in self.model.laws for name in names(each.written)}
        for name in sorted((others | self.fixed & self.model.random) - parents):
            pair = [frozenset(law.names), frozenset([name])]
            apart = not self._above(law.names) and are_independent(self.context, pair)
            if not (law_of(self.context, name) or apart):
                raise unsolved("Nothing says how {} and {} vary together.", Name(name), law.variable)

    def _given(self, asked: Operator, sides: Sequence[Node]) -> tuple[Prose, Node] | None:
        """Where nothing has a law. What stands after the bar is as good as constant."""
        if sides[1:]:
            return _written_out(sides, asked.given)
        given = self.random_in(*asked.given)
        if not given or are_independent(self.context, [given, self.random_in(*sides)]):
            return say("What is independent of it does not change its mean."), Operator("E", asked.args)
        products = Products(self.shapes, lambda part: not self.random_in(part) <= given)
        total = self._total([products.unknown_mean(each, asked.given) for each in products.of(sides[0])], sides)
        return None if total == asked else (say("The mean is linear, and what is given comes out of it."), total)

    def _without_laws(self, asked: Operator, sides: Sequence[Node]) -> tuple[Prose, Node] | None:
        if held := sorted(self.fixed & self.model.random):
            raise unsolved("Nothing gives the mean of {} once {} is fixed.", sides[0], listed(map(Name, held)))
        products, used = Products(self.shapes, lambda part: bool(self.random_in(part))), []

        def cumulant(factors: Sequence[Node]) -> Node | None:
            if are_independent(self.context, [*map(self.random_in, factors)]):
                used.append(factors)
                return None
            return moment(self.shapes, towered(factors))

        terms, found = self._products(products, [self.algebra.kept(each) for each in sides]), list[Node]()
        for term in terms:
            try:
                found += [*products.mean(term, cumulant, lambda _: None, None)]
            except UnknownCumulant:
                if sides[1:]:
                    return _written_out(sides, ())
                found.append(products.unknown_mean(term))
        total = self._total(found, sides)
        if total == asked:
            return None
        reason = rule_for(sides, max((len(each.slots) for each in terms), default=0), None)
        return say("{} What is independent has no covariance.", reason) if used else reason, total


def _simplifying(before: Node, after: Node) -> Prose:
    """The identities that went into it, going by what has gone."""
    counts = [Counter(each.name for each in walk(side) if isinstance(each, Call)) for side in (before, after)]
    gone = counts[0] - counts[1]
    rules = ["a matrix times its inverse is the identity"] * ("inv" in gone)
    rules += ["a trace is cyclic, and that of the identity is its size"] * ("tr" in gone and "tr" not in counts[1])
    return say("Simplify: {}.", "; ".join(rules)) if rules else say("Simplify.")


def _written_out(sides: Sequence[Node], given: tuple[Node, ...]) -> tuple[Prose, Node]:
    first, second, both = (Operator("E", (each,), given) for each in (*sides, Mul((sides[0], transpose(sides[1])))))
    return say("Write out the covariance."), both - Mul((first, transpose(second)))


def _averaged(part: Node) -> Node:
    """A moment is no longer random, but for what stands after its bar."""
    return Group("()", part.given) if isinstance(part, Operator) else part


def _put_in(formula: Node, values: dict[Node, Node]) -> Node:
    """Under a sum too, where a moment may have its index. A defined name that changes gives way to its meaning."""
    if isinstance(formula, Operator) and formula in values:
        return values[formula]
    changed = formula.map(lambda part: _put_in(part, values))
    return changed.meaning if isinstance(changed, Alias) and changed != formula else changed


def _states_moment(fact: Node) -> bool:
    return isinstance(fact, Rel) and fact.ops == ("=",) and has_operator(without_aliases(fact))


def _is_spread(part: Node) -> bool:
    return isinstance(part, Operator) and part.name in ("Var", "Cov") and part.args[0] == part.args[-1]
