"""A `Search` as the numeric search wants it: an objective on a box, with its derivatives."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, product

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import symbol, symbols_of, to_sympy
from symbayes.algebra.signs import Facts, follows, sign
from symbayes.derivation.result import Search
from symbayes.numeric.centring import centred
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.lowering import lowered
from symbayes.numeric.naming import Namer, identifier
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.ruggedness import ceiling_of, has_corners, phases_in, residuals
from symbayes.numeric.slopes import slope
from symbayes.numeric.terms import collected, distributed, divided, factors_of, is_abs, summed, terms_of, weighted
from symbayes.syntax.printing import plain
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
    add,
    call,
    relation,
)
from symbayes.syntax.walk import mentions, names, outermost, rewrite, substitute

ROUTINES = {
    "objective": "What is maximised, and the size of the terms in it, which bounds its rounding error.",
    "terms": "The terms of what is maximised. Their sizes bound its rounding error.",
    "slopes": "The objective's gradient, then its Hessian by rows.",
    "residuals": "Each difference whose zero may mark a narrow peak, followed by its gradient.",
    "oscillation": "The fastest phase's radians per unit of each unknown, then a ceiling on the objective.",
}


@dataclass(frozen=True, slots=True)
class Box:
    unknowns: tuple[str, ...]
    lower: tuple[Node, ...]
    upper: tuple[Node, ...]
    routines: dict[str, tuple[Node, ...]]  # the outputs of those ROUTINES that it has
    found: dict[Node, Node]  # each of the model's unknowns, in terms of these
    whole: int | None
    concave: bool
    has_one_peak: bool
    clear: tuple[Node, ...]  # the point found must be clear of each strict constraint that is not a bound

    def data_parts(self) -> list[Node]:
        """The largest parts that are the same at every point, and so are computed before the search."""
        return list(dict.fromkeys(part for root in chain(*self.routines.values()) for part in self._fixed(root)))

    def _fixed(self, root: Node) -> Iterator[Node]:
        if isinstance(root, Reduction) and mentions(root.body, self.unknowns):
            yield from self._fixed(root.body)
        elif (
            mentions(root, self.unknowns) or isinstance(root, Neg | Rel | Logic) or is_abs(root) or _is_arithmetic(root)
        ):
            for child in root.children():
                yield from self._fixed(child)
        elif names(root):
            yield root


def _is_arithmetic(root: Node) -> bool:
    """A sum or product of single numbers, which costs nothing to repeat and has no good name."""
    columns = (part for part in outermost(root, (Indexed, Reduction)) if isinstance(part, Indexed))
    return isinstance(root, Add | Mul) and not any(columns)


@dataclass(slots=True)
class _Range:
    lower: list[tuple[Node, bool]] = field(default_factory=list)  # each with whether it is strict
    upper: list[tuple[Node, bool]] = field(default_factory=list)
    whole: bool = False


def box_of(search: Search, domain: InputDomain, namer: Namer, thorough: bool) -> Box:
    own = names(*search.unknowns)
    _refuse_poles(domain.standard(search.objective), own)
    ranges, others, solved = _ranges(search, domain)
    found: dict[Node, Node] = {}
    unknowns: list[str] = []
    inside: list[Node] = []
    lower, upper, whole = [], [], []

    def ready(root: Node) -> Node:
        return substitute(lowered(centred(domain.standard(root), domain, own), domain), found)

    for unknown, limits in ranges.items():
        below, above = ([(ready(end), strict) for end, strict in ends] for ends in (limits.lower, limits.upper))
        coupled = any(mentions(end, unknowns) for end, _ in below + above)
        name = Name(namer.fresh("place_of_" * coupled + identifier(plain(unknown)), any_case=False))
        meaning: Node = name
        if limits.whole:
            whole.append(len(unknowns))
            below = [(call("floor", end) + 1 if strict else call("ceil", end), False) for end, strict in below]
            above = [(call("ceil", end) - 1 if strict else call("floor", end), False) for end, strict in above]
        if coupled:
            # Where the ends move with earlier unknowns, search for the place between them.
            low, high, top = _tightest("max", below), _tightest("min", above), ONE if below else ZERO
            if limits.whole:
                raise Inexpressible(f"The range of the integer {plain(unknown)} depends on another unknown.")
            meaning = low + (high - low) * name if below and above else low + name if below else high + name
            inside += [relation(low, "<=", high)] * bool(below and above)
            for ends, tightest, place in ((below, low, ZERO), (above, high, top)):
                off_the_end = relation(name, "!=", place)
                inside += [Logic("or", (off_the_end, relation(end, "!=", tightest))) for end, strict in ends if strict]
            below, above = [(ZERO, False)] * bool(below), [(top, False)] * bool(above)
        unknowns.append(name.id)
        lower.append(_tightest("max", below))
        upper.append(_tightest("min", above))
        inside += [relation(name, ">" if strict else ">=", end) for end, strict in below]
        inside += [relation(name, "<" if strict else "<=", end) for end, strict in above]
        found |= meanings(unknown, meaning)
    if len(whole) > 1:
        raise Inexpressible("The numeric search handles one integer unknown, not several.")
    for unknown, formula in (*reversed(solved), *reversed(search.eliminated)):
        found |= meanings(unknown, ready(formula))
    clear: list[Node] = []
    for fact in others:
        span = domain.span_of(fact)
        inside.append(Reduction("all", ready(fact), span) if span else ready(fact))
        if not span and isinstance(fact, Rel) and fact.ops in (("<",), (">",)):
            left, right = map(ready, fact.terms)
            clear.append(relation(call("abs", left - right) * 10**7, ">", call("abs", left) + call("abs", right)))

    moving = tuple(unknowns)
    value = ready(_by_logarithm(domain.standard(search.objective), own, domain))
    gradient = [] if has_corners(search.objective, own) else [slope(value, name) for name in moving]
    hessian = [slope(gradient[max(j, k)], moving[min(j, k)]) for j, k in product(range(len(gradient)), repeat=2)]
    is_open_box = all(isinstance(each, Rel) and each.ops in (("<",), (">",)) for each in inside) and not others
    has_one_peak = search.concave and bool(gradient) and is_open_box and not whole and not thorough
    inner = () if search.concave else residuals(value, moving)
    phases = [] if has_one_peak else [ready(phase) for phase in phases_in(domain.standard(search.objective), own)]
    rates = [_fastest([slope(phase, name) for phase in phases], domain) for name in moving if phases]
    ceiling = [ready(ceiling_of(domain.standard(search.objective), own, domain))] if phases else []
    value, *slopes = (collected(_averaged(root, moving), domain.indices) for root in (value, *gradient, *hessian))
    slopes = [rewrite(root, _with_expit_slope) for root in slopes]
    allowed = Choice(value, Logic("and", tuple(dict.fromkeys(inside))), -INFINITY) if inside else value
    routines = {
        "objective": () if has_one_peak else (allowed, _size(value, moving, domain)),
        "terms": tuple(_terms(value, moving)) if has_one_peak else (),
        "slopes": tuple(slopes),
        "residuals": tuple(part for each in inner for part in (each, *(slope(each, name) for name in moving))),
        "oscillation": tuple(_averaged(root, moving) for root in (*rates, *ceiling)),
    }
    routines = {name: outputs for name, outputs in routines.items() if outputs}
    integer = next(iter(whole), None)
    return Box(moving, tuple(lower), tuple(upper), routines, found, integer, search.concave, has_one_peak, tuple(clear))


def _with_expit_slope(root: Node) -> Node:
    """A product with expit(u) expit(−u) as one factor, which the Hessian's entries then share."""
    factors = root.factors if isinstance(root, Mul) else ()
    pair = tuple(part for part in factors if isinstance(part, Call) and part.name == "expit")
    if len(pair) == 2 < len(factors) and pair[0].args == (-pair[1].args[0],):
        return Mul((Mul(pair), *(part for part in factors if part not in pair)))
    return root


def _fastest(rates: list[Node], domain: InputDomain) -> Node:
    sizes = (call("abs", rate) for rate in dict.fromkeys(rates) if rate != ZERO)
    largest = [Reduction("max", size, span) if (span := domain.span_of(size)) else size for size in sizes]
    return Call("max", tuple(largest)) if largest[1:] else add(largest)


def _refuse_poles(objective: Node, unknowns: tuple[str, ...]) -> None:
    """−Σ log(x − c) grows without bound as c nears the data, and may overtake the rest only beyond double precision."""
    for scale, above, below in map(factors_of, terms_of(objective)):
        match above, below:
            case (Reduction("sum", Call("log", (Add((first, Neg(second))) as gap,))),), () if scale < 0:
                if {type(first), type(second)} == {Indexed, Name} and mentions(gap, unknowns):
                    raise Inexpressible(
                        f"The likelihood may be unbounded as {plain(gap)} nears 0, where no numeric search can follow."
                    )


def _by_logarithm(objective: Node, unknowns: tuple[str, ...], domain: InputDomain) -> Node:
    """Gathers the multiples of each logarithm that may be of zero: N log(N − k) − k log(N − k) is 0 at N = k."""
    weights: dict[Node, list[Node]] = {}
    rest = []
    for term in terms_of(objective):
        logs = (part for part in factors_of(term).above if isinstance(part, Call) and part.name == "log")
        if log := next((f for f in logs if mentions(f, unknowns) and not domain.sign(f.args[0]).positive), None):
            weights.setdefault(log, []).append(divided(term, log))
        else:
            rest.append(term)
    gathered = ((add(terms), log) for log, terms in weights.items())
    return add((*rest, *(weighted(weight, log) if names(weight) else weight * log for weight, log in gathered)))


def meanings(unknown: Node, meaning: Node) -> dict[Node, Node]:
    return {unknown: meaning, unknown.base: call("sqrt", meaning)} if isinstance(unknown, Pow) else {unknown: meaning}


def _tightest(op: str, ends: list[tuple[Node, bool]]) -> Node:
    distinct = tuple(dict.fromkeys(end for end, _ in ends))
    return Call(op, distinct) if len(distinct) > 1 else distinct[0] if ends else -INFINITY if op == "max" else INFINITY


def _ranges(search: Search, domain: InputDomain) -> tuple[dict[Node, _Range], list[Node], list[tuple[Node, Node]]]:
    """The bounds on each unknown, the relations that are not bounds, and the unknowns that an equation fixes."""
    ranges = {unknown: _Range() for unknown in search.unknowns}
    own = names(*search.unknowns)
    pending = [domain.standard(fact) for fact in search.domain if mentions(fact, own)]
    pending += [
        relation(each, ">=" if _is_finite_at_zero(each, search) else ">", 0) for each in ranges if isinstance(each, Pow)
    ]
    pending.sort(key=lambda fact: not (isinstance(fact, Rel) and fact.ops == ("=",)))
    others, solved, bounds = [], [], []
    while pending:
        fact = pending.pop(0)
        if isinstance(fact, Call) and fact.name == "integer" and fact.args[0] in ranges:
            ranges[fact.args[0]].whole = True
        elif not mentions(fact, own):
            continue
        elif not (bound := _bound(fact, list(ranges), domain)):
            if not (isinstance(fact, Rel | Logic) and {"=", "in"}.isdisjoint(getattr(fact, "ops", ()))):
                raise Inexpressible(f"The numeric search cannot keep to {plain(fact)}.")
            others.append(fact)
        elif bound[1] == "=":
            solved.append((bound[0], bound[2]))
            del ranges[bound[0]]
            pending = [substitute(each, {bound[0]: bound[2]}) for each in pending]
        else:
            unknown, op, end = bound
            (ranges[unknown].lower if ">" in op else ranges[unknown].upper).append((end, "=" not in op))
            bounds.append(fact)
    model = domain.problem.model
    certain = Facts.of((*bounds, *(model.givens() if model else ())), domain.problem.scope.samples.values())
    return ranges, [fact for fact in others if not follows(fact, certain)], solved


def _is_finite_at_zero(square: Pow, search: Search) -> bool:
    """As the objective is in a variance that is added to another."""
    there = to_sympy(search.objective).xreplace({to_sympy(square.base): sympy.S.Zero})
    return not there.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo)


def _bound(fact: Node, unknowns: list[Node], domain: InputDomain) -> tuple[Node, str, Node] | None:
    """A relation solved for the last unknown in it, where it is linear in that one."""
    if not isinstance(fact, Rel) or fact.ops not in (("<",), ("<=",), (">",), (">=",), ("=",)):
        return None
    unknown = next(each for each in reversed(unknowns) if mentions(fact, names(each)))
    variable, (op,) = symbol("#"), fact.ops
    changes = meanings(unknown, Name("#"))
    gap = to_sympy(substitute(fact.terms[0] - fact.terms[1], changes))
    rate = gap.diff(variable)
    if variable in symbols_of(rate) or not (side := sign(rate, domain.facts).side):
        return None
    op = op if side > 0 else op.translate(str.maketrans("<>", "><"))
    end = from_sympy(-gap.subs(variable, 0) / rate, domain.problem.order)
    if span := domain.span_of(end):
        if op == "=" or mentions(end, names(*unknowns)):
            return None
        end = Reduction("max" if ">" in op else "min", end, span)
    return unknown, op, end


def _averaged(root: Node, unknowns: tuple[str, ...]) -> Node:
    """Each sum that moves with the unknowns as n times a mean, which part of a long sample can stand in for."""

    def change(part: Node) -> Node:
        if (
            isinstance(part, Reduction)
            and part.op == "sum"
            and isinstance(part.span, IndexRange)
            and mentions(part, unknowns)
        ):
            return count_of(part.span) * Reduction("mean", part.body, part.span)
        return part

    return rewrite(root, change)


def _terms(root: Node, unknowns: tuple[str, ...]) -> Iterator[Node]:
    """Multiplied out as far as they move with the unknowns, and so can cancel."""
    for term in terms_of(root):
        for part in factors_of(term).above:
            match part:
                case Reduction("mean", Add() as body, IndexRange() as span) if mentions(body, unknowns):
                    pieces = summed("mean", body, span)
                case Add() if mentions(part, unknowns):
                    pieces = part
                case _:
                    continue
            yield from _terms(distributed(divided(term, part), pieces), unknowns)
            break
        else:
            yield term


def _size(root: Node, unknowns: tuple[str, ...], domain: InputDomain) -> Node:
    """What the value would be if none of its terms cancelled: its rounding error is in proportion."""
    match root:
        case Num():
            return root
        case Neg(operand):
            return _size(operand, unknowns, domain)
        case Add(terms) if mentions(root, unknowns):
            return add(_size(term, unknowns, domain) for term in terms)
        case Call("weighted", (weight, rest)):
            return Choice(
                ZERO, relation(weight, "=", 0), _size(weight, unknowns, domain) * _size(rest, unknowns, domain)
            )
        case Mul() if mentions(root, unknowns):
            return root.map(lambda part: _size(part, unknowns, domain))
        case Div(top, bottom) if mentions(root, unknowns):
            return _size(top, unknowns, domain) / _magnitude(bottom, domain)
        case Reduction("mean", Add() as body, span) if mentions(root, unknowns):
            return Reduction("mean", _size(body, unknowns, domain), span)
    return _magnitude(root, domain)


def _magnitude(root: Node, domain: InputDomain) -> Node:
    is_plain = not any(outermost(root, (Call, Reduction, Indexed)))
    return root if is_plain and domain.sign(root).nonnegative else call("abs", root)
