"""Models for continuous variables: each has one of a few standard densities, moved and stretched to fit the facts."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import islice
from typing import NamedTuple

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import symbol, to_sympy
from symbayes.algebra.integrals import integral
from symbayes.algebra.signs import Facts, follows
from symbayes.model.letters import unused
from symbayes.proofs.logic import all_of, threshold
from symbayes.proofs.matching import kind_of, subtrees
from symbayes.proofs.model_finder.models import constant_values
from symbayes.proofs.polynomials import collected, polynomial
from symbayes.proofs.theory import Theory
from symbayes.syntax.chances import clauses
from symbayes.syntax.evaluation import Environment, Unevaluable, as_node, value
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    PI,
    ZERO,
    Choice,
    Group,
    Indexed,
    IndexRange,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Values,
    add,
    call,
    equal,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import has_operator, literal, mentions, names, outermost, substitute, walk

_Z = Name("#z")
_SMOOTH = {"Name", "Num", "Add", "Neg", "Mul", "Div", "Pow", "exp", "log", "sqrt"}
_TRIALS = 5  # choices of the constants for each density


class Shape(NamedTuple):
    """A standard density and its distribution function, in `_Z` between two ends."""

    density: Node
    below: Node
    low: Node
    high: Node


_SHAPES = (
    Shape(call("exp", -_Z), 1 - call("exp", -_Z), ZERO, INFINITY),
    Shape(call("exp", -(_Z**2) / 2) / call("sqrt", 2 * PI), call("Phi", _Z), -INFINITY, INFINITY),
    Shape(2 * _Z, _Z**2, ZERO, ONE),
    Shape(ONE, _Z, ZERO, ONE),
    Shape(call("exp", _Z), call("exp", _Z), -INFINITY, ZERO),
)


class Marginal(NamedTuple):
    """The law of `location + scale*Z`, where Z has the shape."""

    shape: Shape
    location: Node
    scale: Node

    def end(self, upper: bool) -> Node | None:
        end = self.shape.high if upper else self.shape.low
        return None if literal(end) is None else self.location + self.scale * end if end != ZERO else self.location

    def support(self, point: Node) -> list[Rel]:
        return [relation(point, op, end) for op in "><" if (end := self.end(op == "<"))]

    def density(self, point: Node) -> Node:
        """Within its support."""
        return self._standard(self.shape.density, point) / self.scale

    def below(self, point: Node) -> Node:
        found = self._standard(self.shape.below, point)
        for bound in self.support(point):
            found = Choice(found, bound, ONE if bound.ops == ("<",) else ZERO)
        return found

    def mean(self, formula: Node, variable: Node) -> Node:
        body, (density, _, low, high) = substitute(formula, {variable: self.location + self.scale * _Z}), self.shape
        if not (expr := to_sympy(body)).is_polynomial(z := symbol(_Z.id)) or has_operator(body):
            return Reduction("integral", body * density, IndexRange(_Z.id, low, high))
        ends = to_sympy(low), to_sympy(high)
        terms = (c * integral(z**k * to_sympy(density), z, *ends, Facts()).value for (k,), c in expr.as_poly(z).terms())
        return from_sympy(sum(terms, to_sympy(ZERO)).expand())

    def _standard(self, formula: Node, point: Node) -> Node:
        return substitute(formula, {_Z: (point - self.location) / self.scale})


class DensityModel(NamedTuple):
    """An even mixture of components, in each of which the variables and the elements of samples are independent."""

    theory: Theory
    components: tuple[dict[str, Marginal], ...]

    def grounded(self, formula: Node) -> Node:
        """With a formula in the constants for each operator. Raises Unevaluable where it has none."""
        match formula:
            case Operator("Var" | "Cov", args, ()):
                first, second = args[0], args[-1]
                means = [self.grounded(Operator("E", (each,))) for each in (first * second, first, second)]
                return means[0] - means[1] * means[2]
            case Operator("E", (inside,), ()):
                terms = [self._by_cells(term.parts(), node(term.scale)) for term in polynomial(inside).values()]
                return self._mixed(add(self._mean(term, laws) for term in terms) for laws in self.components)
            case Operator("P" | "pdf" as name, args, given):
                if any((_equation(each) is None) == (name == "pdf") for each in clauses(args)):
                    return self._refused() if name == "pdf" or given or not self._weight(args) else ZERO
                return self._weight((*args, *given)) / (self._weight(given) if given else ONE)
            case Reduction("integral", body, Values(index, _)):
                return Reduction("integral", self.grounded(body), IndexRange(index, -INFINITY, INFINITY))
            case Operator() | Values():
                return self._refused()
            case Name(name) | Indexed(name) if name in self.theory.random:
                return self._refused()
        return formula.map(self.grounded)

    def described(self, used: Sequence[str]) -> list[tuple[Node, Node]]:
        """The density of each of these variables, or their joint density if they are dependent."""
        theory, (first, *others) = self.theory, self.components
        letters: dict[str, Node] = {}
        for name in used:
            letters[name] = Name(unused([name.lower(), *"uvw"], {*theory.order, *names(*letters.values())}))
        found: list[tuple[Node, Node]] = []
        for group in [used] if others else [[name] for name in used]:
            parts = (multiply(laws[name].density(letters[name]) for name in group) for laws in self.components)
            density = add(from_sympy(to_sympy(each / len(self.components)).powsimp()) for each in parts)
            bounds = [each.map(collected) for name in group for each in first[name].support(letters[name])]
            subject = Operator("pdf", tuple(equal(theory.whole(name), letters[name]) for name in group))
            found.append((subject, Choice(density, all_of(bounds), ZERO) if bounds else density))
        return found

    def at(self, env: Environment) -> "DensityModel":
        """With the locations and scales that the environment gives."""

        def known(law: Marginal) -> Marginal:
            return Marginal(law.shape, *(as_node(value(each, env)) for each in (law.location, law.scale)))

        return self._replace(components=tuple({name: known(law) for name, law in c.items()} for c in self.components))

    def _refused(self) -> Node:
        raise Unevaluable("it has no formula under these densities")

    def _mixed(self, parts: Iterator[Node]) -> Node:
        return add(parts) / len(self.components)

    def _cell(self, formula: Node, others: Sequence[Node]) -> Node:
        """The one variable in a formula, which must be one of the others or surely differ from them."""
        cell, *more = self.theory.depends(formula)
        twins = [each for each in (cell, *others) if isinstance(each, Indexed) and names(each)[0] == names(cell)[0]]
        is_clear = len({*twins}) < 2 or all(literal(each.index) for each in twins)
        is_bare = not any(map(self.theory.is_random, outermost(formula))) and cell in subtrees(Node, formula)
        return cell if is_clear and is_bare and not more and names(cell)[0] in self.components[0] else self._refused()

    def _by_cells(self, factors: Sequence[Node], scale: Node) -> dict[Node, Node]:
        """The product of the factors in each variable, and under 1 that of the constant ones."""
        found: dict[Node, Node] = {ONE: scale}
        for each in factors:
            cell = self._cell(each, list(found)) if self.theory.is_random(each) else ONE
            inner: dict[Node, Node] = {part: self.grounded(part) for part in outermost(each)}
            found[cell] = found.get(cell, ONE) * substitute(each, inner)
        return found

    def _mean(self, term: dict[Node, Node], laws: dict[str, Marginal]) -> Node:
        return multiply(each if cell == ONE else laws[names(cell)[0]].mean(each, cell) for cell, each in term.items())

    def _weight(self, events: Sequence[Node]) -> Node:
        """The probability of bounds on some variables, times the density of others at their points."""
        limits: dict[Node, list[tuple[Node, bool | None]]] = {}
        for event in clauses(events):
            found = threshold(_equation(event) or event, self.theory.is_random)
            if not (found and self.theory.is_variable(found[0])):
                return self._refused()
            level, side = self.grounded(found[1]), None if _equation(event) else found[2]
            limits.setdefault(self._cell(found[0], list(limits)), []).append((level, side))

        def share(law: Marginal, own: list[tuple[Node, bool | None]]) -> Node:
            points, lows, highs = ([level for level, side in own if side is wanted] for wanted in (None, True, False))
            if points:
                return self._refused() if own[1:] else Choice(law.density(*points), all_of(law.support(*points)), ZERO)
            top, bottom = call("min", ONE, *map(law.below, highs)), call("max", ZERO, *map(law.below, lows))
            return call("max", top - bottom, 0)

        shares = (
            multiply(share(laws[names(cell)[0]], own) for cell, own in limits.items()) for laws in self.components
        )
        return self._mixed(shares)


def _equation(event: Node) -> Node | None:
    """An equation as a comparison of the same sides."""
    return Rel(event.terms, ("<=",)) if isinstance(event, Rel) and event.ops == ("=",) else None


def given_densities(theory: Theory) -> list[str]:
    """The variables with no law that are continuous, or that nothing keeps from being so."""
    free = theory.variables - theory.named - theory.discrete - (theory.with_masses - theory.continuous)
    return [name for name in theory.order if name in free]


def density_models(theory: Theory, needs: Sequence[Node]) -> Iterator[tuple[DensityModel, Environment]]:
    """Those that satisfy the `needs` and the facts about their variables. Plain ones come first, and mixtures last."""
    variables = given_densities(theory)
    facts = [
        each for each in (*theory.chance_facts, *needs) if mentions(each, variables) or not theory.is_about_chance(each)
    ]
    for each in (each for each in theory.structures if mentions(Group("()", (*each.members, *each.given)), variables)):
        used = [name for member in each.members for name in theory.problem.symbols.random_in(member)]
        if "independent" not in each.kind or len(used) > len({*used}) or not all(map(theory.is_variable, each.given)):
            return
    facts += (_not_flat(each, theory) for each in theory.stated_continuous if not theory.is_variable(each))
    may_mix = variables[1:] and not (theory.structures or theory.graph or theory.samples.keys() & variables)
    plain = [
        {
            name: Marginal(
                shape, node(k + 1 if shape.low == -shape.high else 0), node(k + 1 if shape.high == INFINITY else 1)
            )
            for k, name in enumerate(variables)
        }
        for shape in _SHAPES
    ]
    fitted = [
        {name: Marginal(shape, Name(f"#at {name}"), Name(f"#by {name}")) for name in variables} for shape in _SHAPES
    ]
    wider = [(laws, {name: law._replace(scale=3 * law.scale) for name, law in laws.items()}) for laws in plain[:2]]
    is_stated = any(map(theory.is_about_chance, facts))
    for components in (*zip(plain), *zip(fitted * is_stated), *(wider if may_mix else ())):
        model, widened = DensityModel(theory, components), copy(theory)
        free = names(*(part for law in components[0].values() for part in (law.location, law.scale)))
        widened.constants = (*theory.constants, *free)
        with suppress(Unevaluable):
            conditions = [each for fact in facts for each in _conditions(fact, model)]
            conditions += (relation(law.scale, ">", 0) for law in components[0].values())
            if not (free and any(subtrees(Reduction, *conditions))):  # a search through integrals would be slow
                environments = islice(constant_values(widened, conditions), _TRIALS)
                yield from ((model.at(env), env.without(free)) for env in environments)


def _not_flat(formula: Node, theory: Theory) -> Node:
    """A smooth formula of variables with a joint density has a density, if it has a slope at some point."""
    variables = [to_sympy(each) for each in sorted(theory.depends(formula), key=repr)]
    parts = map(kind_of, walk(formula))
    if not (variables and {*parts} <= _SMOOTH and {*given_densities(theory)} >= {*names(*theory.depends(formula))}):
        return equal(0, 1)
    slope = to_sympy(formula).diff(variables[0]).subs({each: k for k, each in enumerate(variables, 2)})
    return relation(from_sympy(slope), "!=", 0)


def _conditions(fact: Node, model: DensityModel) -> Iterator[Node]:
    """On the constants, under which a fact holds."""
    theory, laws = model.theory, model.components[0]
    bound = threshold(fact, theory.is_random)
    if not theory.is_random(fact):
        yield model.grounded(fact)
    elif bound and theory.is_variable(bound[0]) and (law := laws.get(names(bound[0])[0])):
        variable, level, above = bound
        end = law.end(not above)
        yield relation(end, ">=" if above else "<=", model.grounded(level)) if end else model.grounded(variable)
    elif not (isinstance(fact, Rel) and fact.ops == ("!=",) and any(map(theory.is_variable, fact.terms))):
        inside = [each for name, law in laws.items() for each in law.support(theory.whole(name))]
        yield from () if follows(fact, Facts.of(inside)) else [model.grounded(fact)]
