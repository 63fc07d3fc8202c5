"""Claims about limits, tried on large samples.

A simulation cannot tell a false limit from a slow one. So a claim fails only where the formula has plainly settled on
something else, and is left unchecked where it is neither near the limit nor settled.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import TYPED, Law
from symbayes.syntax.evaluation import MP, Environment, Unevaluable, real, value
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import Call, Indexed, IndexRange, Logic, Name, Node, Operator, Pow, Reduction, Rel, call
from symbayes.syntax.walk import has_operator, mentions, names, rewrite, substitute, walk
from symbayes.verify.arrays import AGGREGATES, Array, array, in_floats, log_size
from symbayes.verify.findings import Breach
from symbayes.verify.obligation import Obligation

_SIZES = (61, 961)  # odd, so that a sample has a middle
_SAMPLES = 600
_FAR = (10**6 + 1, 10**12 + 1)  # for a formula in n alone
_NOISE = 0.09  # between the distribution functions of two sets of that many samples
_REDUCTIONS = ("sum", "mean", "median", "min", "max")
_POINT = Name("the limit")
_SLOW = "a limit that is approached too slowly"


def tends(formula: Node, target: Node, obligation: Obligation, env: Environment) -> Breach | None:
    problem = obligation.semantics.problem
    formula, target = problem.defined(formula), problem.defined(target)
    held = problem.model.priors if problem.model else ()
    wanted = problem.symbols.ancestors(problem.symbols.random_in(formula))
    laws = [law for law in obligation.semantics.measure.laws if law not in held and {*law.names} & {*wanted}]
    n, *others = names(*(law.span.high for law in laws if law.span)) or ("n",)
    is_chance = isinstance(formula, Operator) and formula.name == "P" and not formula.given
    inside = Logic("and", formula.args) if isinstance(formula, Operator) and is_chance else formula
    if others or has_operator(inside) or mentions(target, [name for law in laws for name in law.names]):
        raise Unevaluable("the limit of a moment, or of several sizes")
    if not laws:
        sequence = rewrite(formula, partial(_by_logarithms, n))
        near, far = (float(real(value(sequence, env.given({n: MP.mpf(size)})))) for size in _FAR)
        return _near_number(np.array([near]), np.array([far]), target, env, 1e-4)
    rng, numbers = np.random.default_rng(0), in_floats(env)
    with np.errstate(all="ignore"):
        (first, _), (last, is_quick) = (
            _simulated(inside, laws, numbers.given({n: np.float64(size)}), rng) for size in _SIZES
        )
        if is_chance:
            breach = _near_number(first.mean(keepdims=True), last.mean(keepdims=True), target, env, 0.06)
        elif isinstance(target, Call) and target.name in (*FAMILIES, *TYPED):
            own = (Name(name) for name in names(target) if name not in problem.order and target.name in TYPED)
            written = target.map(partial(substitute, replacements=dict.fromkeys(own, _POINT)))
            breach = _near_law(first, last, _drawn(build_law(written, (_POINT,)), numbers, (10 * _SAMPLES,), rng), env)
        else:
            breach = _near_number(first, last, target, env, 1e-6)
    if breach and (is_chance or not is_quick):
        raise Unevaluable(_SLOW)
    return breach


def _by_logarithms(n: str, part: Node) -> Node:
    """A power such as (1 + 1/n)ⁿ is too long to work out exactly."""
    if isinstance(part, Pow) and mentions(part.exponent, [n]):
        return call("exp", part.exponent * call("log", part.base))
    return part


def _near_number(first: Array, last: Array, target: Node, env: Environment, tolerance: float) -> Breach | None:
    limit = float(real(value(target, env)))
    early, late = np.median(first), np.median(last)
    wide, spread, before, miss = (
        np.quantile(abs(each - centre), 0.8)
        for each, centre in ((first, early), (last, late), (first, limit), (last, limit))
    )
    margin = tolerance * (1 + abs(limit))
    if miss <= margin or (miss < 0.6 * before and miss < 2 * spread):
        return None
    is_settling = len(last) == 1 or 0 < spread < 0.6 * wide
    if is_settling and abs(late - limit) > 10 * (spread + abs(late - early)) + 3 * margin:
        return Breach(env, MP.mpf(late), MP.mpf(limit), "for a large n")
    raise Unevaluable(_SLOW)


def _near_law(first: Array, last: Array, limit: Array, env: Environment) -> Breach | None:
    points = np.quantile(limit, np.linspace(0.05, 0.95, 19)) + 1e-9
    early, late, claimed = (np.mean(each[:, None] <= points, axis=0) for each in (first, last, limit))
    worst = np.argmax(abs(late - claimed))
    if (gap := abs(late - claimed)[worst]) < _NOISE:
        return None
    is_settled = np.max(abs(early - late)) < min(_NOISE, gap / 3) and len(np.unique(last)) > _SAMPLES / 10
    if gap > 1.5 * _NOISE and is_settled and np.ptp(late) > 0.3:
        remark = f"for the probability below {points[worst]:.3g} at a large n"
        return Breach(env, MP.mpf(late[worst]), MP.mpf(claimed[worst]), remark)
    raise Unevaluable(_SLOW)


def _simulated(formula: Node, laws: list[Law], env: Environment, rng: np.random.Generator) -> tuple[Array, bool]:
    """Its value in each repetition, and whether it is free of what converges slowly: extremes and heavy tails.

    A sample is an array with one row for each element, and one column for each repetition.
    """
    drawn: dict[str, Array] = {}
    for law in laws:
        moving = [name for each in laws for name in (*each.names, *([each.span.index] if each.span else ()))]
        blank = substitute(law.written, {law.variable: _POINT, Name(law.names[0]): _POINT})
        if law.variables[1:] or mentions(blank, moving):
            raise Unevaluable("the limit of variables that are not alike and independent")
        rows = (int(array(count_of(law.span), env)),) if law.span else ()
        drawn[law.names[0]] = _drawn(law, env, (*rows, _SAMPLES), rng)
    known = dict(drawn)
    slow: list[Node] = [part for part in walk(formula) if isinstance(part, Indexed) and part.ranked]

    def named(found: Array) -> Node:
        known[name := f"part {len(known)}"] = found
        return Name(name)

    def worked(part: Node) -> Node:
        match part:
            case Indexed(base, index, ranked) if base in drawn and {*names(index)}.isdisjoint(indices):
                return named((np.sort(drawn[base], axis=0) if ranked else drawn[base])[int(array(index, env)) - 1])
            case Indexed(base, Name(), False) if base in drawn:
                return Name(base)
            case Reduction(op, body, IndexRange(index, low, high)) if op in _REDUCTIONS and not mentions(body, [index]):
                terms = array(body, env.given(known))
                if np.shape(terms) == (array(high - low + 1, env), _SAMPLES):
                    squares = (terms - terms.mean()) ** 2
                    is_heavy = op != "median" and not squares.max() < squares.sum() / 100
                    slow.extend([part] * bool(is_heavy or op in ("min", "max")))
                    return named(AGGREGATES[op](terms, axis=0))
        if isinstance(part, Indexed | Reduction):
            raise Unevaluable("the limit of this statistic")
        return part

    indices = {part.span.index for part in walk(formula) if isinstance(part, Reduction)}
    found = np.broadcast_to(array(rewrite(formula, worked), env.given(known)), (_SAMPLES,))
    if np.mean(np.isfinite(found)) < 0.9:
        raise Unevaluable("a formula that many samples give no value")
    return found[np.isfinite(found)], not slow


def _drawn(law: Law, env: Environment, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """By inverting the distribution function, added up from the density on a grid that is dense near the ends."""
    assert law.density is not None
    density, *support = (substitute(each, {law.variable: _POINT}) for each in (law.density, *law.support))
    if listed := law.listed(law.variable):
        points = np.array([array(each, env) for each in listed])
    elif law.discrete:
        points = np.arange(-2000.0, 60_000)
    else:
        bounds = (side for each in support if isinstance(each, Rel) for side in each.terms)
        ends = [array(side, env) for side in bounds if _POINT not in walk(side)]
        centres = {0.0, *ends, *(float(array(each, env)) for each in law.parameters.values())}
        offsets = np.geomspace(1e-13, 1e13, 12_000)
        edges = np.unique([centre + way * offsets for centre in centres if np.isfinite(centre) for way in (1, -1)])
        points = (edges[1:] + edges[:-1]) / 2
    there, is_listed = env.given({_POINT.id: points}), law.discrete or bool(listed)
    masses = np.exp(log_size(density, there)) * (1 if is_listed else np.diff(edges)) * np.ones_like(points)
    for each in support:
        masses = np.where(array(each, there), masses, 0)
    running = np.cumsum(np.nan_to_num(masses, posinf=0))
    if not abs(running[-1] - 1) < 1e-3:
        raise Unevaluable("a law that could not be tabulated")
    levels = rng.random(shape) * running[-1]
    return points[np.searchsorted(running, levels)] if is_listed else np.interp(levels, running, edges[1:])
