"""The probability space in which a mean is taken: the variables that are still random, and what is known of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import sympy
from sympy.logic.boolalg import Boolean

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, Opaque, indicator, names_in, symbols_of, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, is_integer, sign
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.builder import unsolved
from symbayes.derivation.context import Context
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.joint import Joint
from symbayes.model.families.law import Law
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import closed, without_membership
from symbayes.syntax.tree import ZERO, Alias, Indexed, Logic, Name, Node, Operator, Pow, Reduction, Rel, call
from symbayes.syntax.walk import literal, mentions, names, rewrite, substitute, walk, without_aliases

_LONGEST_CHAIN = 12
_MIXED = "it mixes single elements with a statistic of their sample"


class PointMass(sympy.Function):
    """δ(formula - value), with those two arguments. Its mean is the density of the formula at the value."""


@dataclass(frozen=True, eq=False)
class Space:
    """Variables that are independent given their arguments. Any name with no law here is held fixed.

    Conditioning gives another space. Where the unknowns follow a posterior, `joint` is its kernel and their own
    laws are left out; `marginal` is then the law of the one unknown that matters, if there is just one.
    """

    context: Context
    laws: tuple[Law, ...]  # parents first
    facts: Facts
    given: tuple[Node, ...] = ()  # what stands after the bar of a mean taken here
    weight: Expr | None = None  # an event's indicator or an observation's density, by which every outcome is weighed
    unweighted: tuple[Node, ...] | None = ()  # `given` without that event; None where the weight holds a density
    total: Expr | None = None  # the mean of the weight, once it is known
    values: Mapping[Node, Node] = field(
        default_factory=dict
    )  # given, and to be put into a formula before its mean is taken
    later: Mapping[Node, Node] = field(
        default_factory=dict
    )  # given, and to be put in afterwards: a posterior is for any data
    joint: Joint | None = None
    marginal: Distribution | None = None
    points: tuple[Expr, ...] = ()  # constants at which a law is read, so that the answer is by cases in them
    letters: frozenset[str] = frozenset()  # of the variables that were added, even if they have gone again
    stand_ins: Mapping[Node, Node] = field(default_factory=dict)  # t for each statistic T that is given with no value
    sure: tuple[Fact, ...] = ()  # what holds of any value that the given statistics can have
    is_posterior: bool = False  # its laws are the independent posteriors of some unknowns
    is_integrable: bool = False  # the whole integrand is, so its parts may be integrated in any order

    def laws_in(self, *exprs: Expr) -> list[Law]:
        return self._laws_of({node_of(atom) for expr in exprs for atom in expr.atoms(sympy.Symbol)})

    def parents(self, law: Law) -> list[Law]:
        formulas = (law.written, *law.support, *filter(None, (law.density, law.span)))
        return [each for each in self._laws_of(set(formulas)) if each is not law]

    def ancestors(self, laws: Iterable[Law]) -> list[Law]:
        """These laws and all that they depend on, parents first."""
        wanted = set(map(id, laws))
        for law in reversed(self.laws):
            if id(law) in wanted:
                wanted.update(map(id, self.parents(law)))
        return [law for law in self.laws if id(law) in wanted]

    def _laws_of(self, formulas: set[Node]) -> list[Law]:
        parts = {part for formula in formulas for part in walk(formula)}
        samples = {part.base for part in parts if isinstance(part, Indexed)}
        return [law for law in self.laws if any(_is_among(each, law, parts, samples) for each in law.variables)]

    def quantity(self, formula: Node) -> Expr:
        """In SymPy, with the values that are given put in."""
        return as_quantity(substitute(formula, self.values))

    def sources_of(self, expr: Expr) -> set[tuple[str, ...]]:
        """The variables of each law that it depends on. Formulas that share none are independent."""
        return {law.names for law in self.ancestors(self.laws_in(expr))}

    def is_random(self, expr: Expr) -> bool:
        return bool(self.laws_in(expr)) or self.has_unknown(expr)

    def has_unknown(self, expr: Expr) -> bool:
        """Whether it holds an unknown that follows the posterior."""
        return self.joint is not None and not names_in(expr).isdisjoint(names(*self.joint.unknowns))

    def mentions(self, atom: Expr) -> bool:
        """Whether a symbol is a variable, a parameter or a size of one of the laws."""
        formulas = (part for law in self.laws for part in (law.subject, law.written, *filter(None, [law.span])))
        return not names_in(atom).isdisjoint(names(*formulas))

    def is_discrete(self, expr: Expr) -> bool:
        """Whether it takes separate values, as a formula in counts does, and the whole part of anything."""
        if not self.is_random(expr) or isinstance(expr, sympy.floor | sympy.ceiling | sympy.sign):
            return True
        if expr.is_Symbol:
            return not self.has_unknown(expr) and all(law.discrete for law in self.laws_in(expr))
        return all(map(self.is_discrete, [piece for piece, _ in expr.args] if expr.is_Piecewise else expr.args))

    def statistics_in(self, expr: Expr) -> list[Expr]:
        """The random sums, extremes and order statistics that are inside no other."""
        elements = (atom for atom in symbols_of(expr) if isinstance(atom, Opaque))
        ranked = (atom for atom in elements if isinstance(atom.node, Indexed) and atom.node.ranked)
        found: list[Expr] = [*statistics_in(expr), *sorted(ranked, key=str)]
        return [each for each in found if self.laws_in(each)]

    def without(self, laws: Iterable[Law]) -> Space:
        gone = set(map(id, laws))
        return replace(self, laws=tuple(law for law in self.laws if id(law) not in gone))

    def plus(self, *laws: Law) -> Space:
        """With more variables, which come first."""
        whole = (fact for law in laws for fact in law.wholeness)
        supports = (closed(each) if law.discrete else each for law in laws for each in law.support)
        known = self.facts.plus(fact for each in (*supports, *whole) for fact in facts_in(each))
        return replace(
            self, laws=(*laws, *self.laws), facts=known, letters=self.letters.union(*(law.names for law in laws))
        )

    def at(self, values: Mapping[Node, Node]) -> Space:
        """With values put in for some names, wherever the laws have them."""
        return replace(self, laws=tuple(law.map(lambda part: substitute(part, values)) for law in self.laws))

    def point(self, of: Node | None = None) -> Expr:
        """A letter for a new variable. For a value `of` Y it is y, and for one of a formula t."""
        formulas = (part for law in self.laws for part in (*law.variables, law.written, *law.support))
        taken = {
            *names(*formulas, *self.given),
            *self.letters,
            *(each.name for each in (*self.facts.symbols, *self.points)),
        }
        own = [of.id.lower()] if isinstance(of, Name) and len(of.id) == 1 and of.id.lower() not in "dein" else []
        letters = (letter for letter in (*own, *("tsuvwzr" if of else "uvwszrq")) if letter not in taken)
        return to_sympy(self.context.fresh(*letters, f"u{len(taken)}"))

    def shown(self, value: Expr) -> Node:
        """A value for a step, with the posterior's arguments by their short names."""
        tree = self.context.neat(value, self.facts)
        return self.marginal.in_short(tree) if self.marginal else tree

    def label(self, name: str, *args: Node) -> Operator:
        return Operator(name, args, self.given)


def space_of(context: Context, formulas: Iterable[Node] = (), with_priors: bool = True) -> Space:
    """Every law of the problem, and that of each further observation, such as `x_new`, that the formulas name."""
    laws, asked = context.problem.symbols.laws, names(*formulas)
    if not with_priors:
        laws = tuple(law for law in laws if law not in context.model.priors)
    space = Space(context, laws, context.facts if with_priors else context.sampling_facts)
    for law in context.model.observations:
        if f"{law.names[0]}_new" in asked and f"{law.names[0]}_new" not in context.model.observed:
            new, known = next_observation(context, law)
            facts = space.plus(new).facts.plus(fact for each in known for fact in facts_in(each))
            space = replace(space, laws=(*space.laws, new), facts=facts)
    return space


def next_observation(context: Context, law: Law) -> tuple[Law, tuple[Node, ...]]:
    """The law of `x_new`, in which a covariate `t[i]` is `t_new`, and what the problem says of those covariates."""
    if len(law.variables) > 1 or law.density is None:
        raise unsolved("One more observation is worked out for a single variable with a density.")

    def element(part: Node) -> Node:
        moves = part == law.variable or (law.span and isinstance(part, Indexed) and part.index == Name(law.span.index))
        return Name(f"{names(part)[0]}_new") if moves else part

    def renamed(node: Node) -> Node:
        return rewrite(node, element)

    law = law.uncensored()
    new = replace(law.map(renamed), variables=(renamed(law.variable),), span=None)
    if law.span and mentions(new.written, (law.span.index,)):
        raise unsolved("The law of {} depends on its index, so that of one more is not given.", law.variable)
    known = (each for each in (*context.model.givens(), *law.ranges) if not mentions(each, context.model.observed))
    return new, tuple(each for each in map(renamed, known) if each not in context.model.facts())


def with_elements(space: Space, expr: Expr) -> Space:
    """With each sample of which `expr` names single elements replaced by those, and by the elements that they need."""
    found: dict[Node, Law] = {}
    singles = {each for law in space.laws if not law.span for each in law.variables}

    def take(formula: Node) -> None:
        for part in walk(formula):
            sample = next((law for law in space.laws if law.span and law.names[0] in names(part)[:1]), None)
            if isinstance(part, Reduction) and space.laws_in(to_sympy(part)):
                raise Unworkable(_MIXED)
            if not isinstance(part, Indexed) or sample is None or part in found or part in singles:
                continue
            assert sample.span is not None
            if sign(to_sympy(part.index - sample.span.low), space.facts).negative:
                continue  # the start of a chain, as x[0] is, is a constant
            if len(sample.variables) > 1 or (is_chain(sample) and not 0 < (literal(part.index) or 0) <= _LONGEST_CHAIN):
                raise Unworkable("the elements of the sample depend on each other")
            law = sample.element(part.index)
            law = law.map(lambda formula: rewrite(formula, _with_plain_index))
            take(substitute(law.written, {part: ZERO}))
            found[part] = law

    statistics = space.statistics_in(expr)
    for atom in sorted(outside_sums(expr, {each: sympy.Dummy() for each in statistics}).atoms(Opaque), key=str):
        take(atom.node)
    whole = space.ancestors(space.laws_in(*statistics))
    if any(element.base in law.names for element in found if isinstance(element, Indexed) for law in whole):
        raise Unworkable(_MIXED)
    others = space.without(law for law in space.laws if law.span and law not in whole)
    return replace(others.plus(*found.values()), laws=(*others.laws, *found.values()))


def is_chain(law: Law) -> bool:
    """Whether an element depends on others of its sample, as in `x[i] ~ Normal(x[i - 1], 1)`."""
    own = (part for part in walk(law.written) if isinstance(part, Indexed) and part.base in law.names)
    return law.span is not None and any(part not in law.variables for part in own)


def node_of(atom: Expr) -> Node:
    return atom.node if isinstance(atom, Opaque) else Name(atom.name)


def _with_plain_index(part: Node) -> Node:
    return replace(part, index=from_sympy(to_sympy(part.index))) if isinstance(part, Indexed) else part


def _is_among(variable: Node, law: Law, parts: set[Node], samples: set[str]) -> bool:
    if law.span and isinstance(variable, Indexed):
        return variable.base in samples
    return (variable.base if isinstance(variable, Pow) else variable) in parts


def as_event(event: Node) -> Expr:
    """A statement in SymPy, with `in` spelt out as comparisons."""
    if not _is_statement(spelt := rewrite(event, without_membership)):
        raise Unworkable(f"{plain(event)} is not an event about variables with laws")
    return to_sympy(spelt)


def _is_statement(part: Node) -> bool:
    if isinstance(part, Logic | Alias):
        return all(map(_is_statement, part.children()))
    return isinstance(part, Rel) or (isinstance(found := to_sympy(part), Boolean) and not found.is_Symbol)


def as_quantity(formula: Node) -> Expr:
    """A formula in SymPy. An event counts as its indicator."""
    is_event = isinstance(without_aliases(formula), Rel | Logic)
    return indicator(as_event(formula)) if is_event else to_sympy(rewrite(formula, without_membership))


def observed(space: Space, law: Law, value: Node) -> tuple[Space, Expr]:
    """The space in which a variable has this value, and its density there."""
    values = {law.variable: value}
    rest = space.without([law]).at(values)
    if any(holds(fact, space.facts) is False for fact in allowing(law, value, rest)):
        return rest, sympy.S.Zero
    return rest, density_of(law.map(lambda part: substitute(part, values)), rest)


def allowing(law: Law, value: Node, space: Space) -> list[Fact]:
    """What a value must satisfy to be one of the law's, as far as that is not a matter of chance."""
    needs = [substitute(closed(each), {law.subject: value}) for each in law.support]
    needs += [call("integer", value)] * (law.discrete and not law.variables[1:] and not _is_listed(law))
    found = [fact for each in needs for fact in facts_in(each)]
    if listed := law.listed(law.variable) * (not law.variables[1:]):  # which may have gaps
        found += [Fact(product_of(*(to_sympy(value - each) for each in listed)), "=")] * (literal(value) is not None)
    return [fact for fact in found if not space.is_random(fact.expr)]


def density_of(law: Law, space: Space) -> Expr:
    """The density, and 0 where the variables that are still random put the law's own outside its support."""
    if law.density is None:
        raise Unworkable(f"the law of {plain(law.subject)} gives no density")
    bounds = (as_event(each) for each in law.support)
    open_ = (each for each in bounds if space.is_random(each) or each == sympy.false or isinstance(each, sympy.Or))
    return to_sympy(law.density) * indicator(*open_)


def _is_listed(law: Law) -> bool:
    return any(isinstance(each, Rel) and each.ops == ("in",) for each in law.support)


def point_weight(formula: Expr, value: Expr, space: Space) -> Expr:
    """What has the formula's density at the value for its mean, or its mass if it is discrete."""
    is_mass = space.is_discrete(formula)
    return indicator(sympy.Eq(formula, value, evaluate=False)) if is_mass else PointMass(formula, value)


def lattice_of(formula: Expr, space: Space) -> tuple[Expr, Expr] | None:
    """A unit and an origin such that the formula is always a whole number of units from the origin."""
    parts = terms_of(without_means(formula), space)
    origin = parts.pop(sympy.S.One, sympy.S.Zero)
    counts = (atom for atom in formula.atoms(sympy.Symbol) for law in space.laws_in(atom) if law.wholeness)
    facts = space.facts.plus(Fact(atom, "integer") for atom in counts)
    first = next(iter(parts.values()), sympy.S.One)
    ratios = [factored(each / first) for each in parts.values()]
    if not all(ratio.is_Rational for ratio in ratios) or not all(is_integer(core, facts) for core in parts):
        return None
    unit = first * sympy.gcd_list(ratios)
    return -unit if unit.could_extract_minus_sign() else unit, origin


def terms_of(expr: Expr, space: Space) -> dict[Expr, Expr]:
    """{random term: constant}, with products and powers of sums multiplied out, and statistics kept whole."""
    held = {each: sympy.Dummy(real=True) for each in statistics_in(expr) if space.is_random(each)}
    back = {dummy: each for each, dummy in held.items()}
    parts = linear_parts(outside_sums(expr, held), lambda atom: atom in back or space.is_random(atom))
    return {core.xreplace(back): coefficient for core, coefficient in parts.items()}


def dense_points(expr: Expr) -> set[Expr]:
    """The symbols in which the mean of the formula is a density."""
    return {each.args[1] for each in expr.atoms(PointMass) if each.args[1].is_Symbol}
