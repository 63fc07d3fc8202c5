"""Makes one typed law a law: solves for its constant, infers its parameters' range, and checks what is left."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

import sympy

from symbayes.algebra.arranging import NotExpressible, from_sympy
from symbayes.algebra.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of, given, tidy
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.regions.line import real_roots
from symbayes.algebra.signs import Fact, Facts, facts_in, follows, holds
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.builder import chain
from symbayes.derivation.conditions import plainest
from symbayes.derivation.result import Status
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.integration import Moment, expectation
from symbayes.distributions.validity.draw import Draw, NotALaw
from symbayes.distributions.validity.signs import negative_near, negative_point, nonnegative_range
from symbayes.errors import LimitError, SymbayesError
from symbayes.syntax.chances import negated
from symbayes.syntax.decimals import decimal
from symbayes.syntax.evaluation import Environment, Number, Undefined, real, value
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, Name, Node, call, equal, relation
from symbayes.syntax.walk import literal, mentions, names, substitute

_EXACT, _ROUNDED = 1e-7, 0.005  # how far from 1 a computed total may be, and one with a rounded constant
_SHORT = 30  # characters in a formula for the total that a message still quotes


class Repair(NamedTuple):
    """What a law leaves unsaid."""

    constants: dict[str, Node]
    range: list[Node]
    steps: tuple[Step, ...] = ()  # to the constant


def repaired(draw: Draw, solvable: Collection[str], may_round: bool) -> Repair:
    """One of the `solvable` names may be its constant. Raises NotALaw or SymbayesError if nothing makes it a law."""
    if broken := [fact for fact in draw.allowed if not names(fact) and not follows(fact, draw.interior)]:
        raise NotALaw(say(f"{{}} is not a {draw.noun}: it would need {{}}.", draw.density, broken[0]))
    ends = [name for name in names(*draw.law.support) if draw.law.discrete and name in draw.parameters]
    counts: list[Node] = [call("integer", Name(name)) for name in ends]
    signs: list[Node] = [relation(Name(name), ">", 0) for name in draw.parameters]
    try:
        mass = _mass(draw, draw.given(counts).interior)
        total = from_sympy(mass.value)
    except Diverges:
        raise _not_one(draw, "no finite number") from None
    except (Unworkable, NotExpressible):
        return _checked(draw, None, counts, signs, may_round)
    bounds = (plainest(fact, draw.interior) for fact in map(fact_of, mass.conditions) if ">" in fact.op)
    needed = [*counts, *(relation_of(fact, draw.interior) for fact in bounds)]
    if holds(Fact(mass.value - 1, "="), given(draw.interior, *mass.conditions)):
        total = ONE
    elif repair := _with_constant(draw, mass, solvable, counts):
        return repair
    try:
        return _checked(draw, total, needed, [], may_round)
    except SymbayesError:
        with suppress(SymbayesError, NotALaw):  # it may be a law for positive parameters only
            return _checked(draw, total, needed, signs, may_round)
        raise


def _mass(draw: Draw, facts: Facts) -> Moment:
    within = (
        fact for each in (*draw.law.support, *draw.law.wholeness) if draw.law.variables[1:] for fact in facts_in(each)
    )
    return expectation(sympy.S.One, draw.law, facts.plus(within))


def _with_constant(draw: Draw, mass: Moment, solvable: Collection[str], counts: list[Node]) -> Repair | None:
    name, roots = _constant(draw, mass.value, [name for name in solvable if symbol(name) in symbols_of(mass.value)])
    repairs, failures = [], []
    for root in roots:

        def put(part: Node, root: Node = root) -> Node:
            return substitute(part, {Name(name): root})

        if name in names(*counts) and literal(root) is None:
            continue
        try:
            rest = repaired(Draw(draw.law.map(put), tuple(map(put, draw.stated))), (), may_round=False)
        except (NotALaw, SymbayesError) as failure:
            failures.append(failure)
            continue
        total, holding = (
            from_sympy(mass.value),
            (*map(from_sympy, mass.conditions), *counts, *draw.allowed[len(draw.stated) :]),
        )
        if mass.range or mass.iterated:
            lines = (mass.written, *mass.iterated[1:], total)
            step = Step(say("Find the total of the {}.", draw.noun), chain(*lines), holding, cue=Cue.ONCE)
        else:
            step = Step(say("The total of the {} is {}.", draw.noun, total), cue=Cue.ONCE)
        fixed = Step(say("That must be 1, so {}.", equal(Name(name), root)), cue=Cue.FIXES)
        repairs.append(Repair({name: root}, rest.range, (step, fixed)))
    if repairs[1:]:
        values = " or ".join(plain(each.constants[name]) for each in repairs)
        raise SymbayesError(f"{plain(draw.density)} is a {draw.noun} for {name} = {values}. Say which: {name} = ...")
    if failures and not repairs:
        raise failures[-1]
    return next(iter(repairs), None)


def _constant(draw: Draw, total: Expr, solvable: list[str]) -> tuple[str, list[Node]]:
    """The name to solve for and its values: a factor or a coefficient of the density, or else its only parameter."""
    density = to_sympy(draw.density)
    options = []
    for name in solvable:
        x = symbol(name)
        cores = set(linear_parts(density, x.__eq__))
        if cores in ({x}, {1 / x}, {x, 1}) and not any(mentions(each, [name]) for each in draw.law.support):
            parts = linear_parts(total, x.__eq__)
            if len(moving := parts.keys() - {1}) == 1 and (core := moving.pop()) in (x, 1 / x):
                root = ((1 - parts.get(sympy.S.One, sympy.S.Zero)) / parts[core]) ** (1 if core == x else -1)
                options.append((len(cores), name, [tidy(root, draw.interior)]))
        elif symbols_of(total) == {x}:
            with suppress(Unworkable):
                options.append((3, name, real_roots(total - 1, x)))
    _, name, roots = min(options, key=lambda option: option[0], default=(0, "", []))
    return name, [from_sympy(root, draw.parameters) for root in roots]


def _checked(draw: Draw, total: Node | None, needed: list[Node], guessed: list[Node], may_round: bool) -> Repair:
    """The formula for the `total`, if there is one, holds under the `needed` conditions.

    Each of those and of the `guessed` ones becomes part of the range if the law fails outside it.
    """
    suspected = [each for each in dict.fromkeys((*needed, *guessed)) if not follows(each, draw.interior)]
    inferred = list(suspected)
    for condition in suspected:
        if not _always_fails(draw.given([*(each for each in inferred if each != condition), negated(condition)])):
            inferred.remove(condition)
            total = None if condition in needed else total
    signed = nonnegative_range(draw.given(inferred))
    inferred += signed or ()
    if signed is None:
        _require_nonnegative(draw.given(inferred))
    if total != ONE:
        _require_one(draw.given(inferred), total, may_round)
    return Repair({}, inferred)


def _always_fails(draw: Draw) -> bool:
    try:
        _mass(draw, Facts.of(draw.allowed))
    except Diverges:
        return True
    except Unworkable:
        pass
    trials = draw.trials(2)
    failures = (negative_point(draw, env) or abs((draw.total(env) or 0) - 1) > _ROUNDED for env in trials)
    return bool(trials) and all(failures)


def _require_nonnegative(draw: Draw) -> None:
    for env in draw.trials(16, extreme=True):
        if point := negative_point(draw, env):
            if not draw.parameters:
                raise negative_near(draw, _values(draw.law.names, point))
            where = _values((*draw.law.names, *draw.parameters), point)
            raise SymbayesError(f"{plain(draw.density)} is negative when {where}. {_ask_for_range(draw)}")


def _require_one(draw: Draw, formula: Node | None, may_round: bool) -> None:
    """At trial values of the parameters, by the `formula` for the total or else by quadrature."""
    totals: list[tuple[Number, Environment]] = []
    for env in draw.trials(12 if formula else 2, extreme=True):
        with suppress(Undefined, LimitError):
            if (total := real(value(formula, env)) if formula else draw.total(env)) is not None:
                totals.append((total, env))
    if not totals:
        raise NotALaw(say("symbayes could not confirm that {} has a total of 1.", draw.density), Status.UNSOLVED)
    first = totals[0][0]
    aim = first if may_round and abs(first - 1) < _ROUNDED else 1
    errors = [(abs(total - aim), total, env) for total, env in totals]
    if wrong := [each for each in errors if each[0] > (1e-25 if formula else _EXACT)]:
        _, total, env = max(wrong, key=lambda each: each[0] > _ROUNDED)
        when = f" when {_values(draw.parameters, env)}" if draw.parameters else ""
        is_short = formula is not None and len(plain(formula)) < _SHORT
        raise _not_one(draw, plain(formula) if formula and is_short else plain(decimal(float(total), 8)) + when)


def _not_one(draw: Draw, total: str) -> SymbayesError:
    verb, operation = ("its values sum", "sum") if draw.law.discrete else ("it integrates", "integral")
    support = " and ".join(map(plain, draw.law.support)) or "all values"
    return SymbayesError(
        f"{plain(draw.density)} is not a {draw.noun}: over {support} {verb} to {total}, not to 1. Divide it by its "
        f"{operation}, or check its support; a function that is only meant to be maximised goes after `likelihood`."
        + (f" {_ask_for_range(draw)}" if draw.parameters else "")
    )


def _ask_for_range(draw: Draw) -> str:
    bounds = ", ".join(f"... <= {name} <= ..." for name in draw.parameters)
    return f"If it is a {draw.noun} for some values only, state their range: assume {bounds}"


def _values(wanted: Iterable[str], env: Environment) -> str:
    return ", ".join(f"{name} = {plain(decimal(float(env.values[name]), 4))}" for name in wanted)
