"""The measures of information of finite tables, and how a sum of logarithms is written."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr, symbols_of, to_sympy
from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.integrals import tidy
from symbayes.algebra.logarithms import log_in_primes, log_of, size
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.derivation.builder import Builder, NoAnswer, chain, undefined
from symbayes.derivation.context import Context
from symbayes.derivation.step import Step
from symbayes.syntax.decimals import with_decimal
from symbayes.syntax.information import entropy, is_measure, joint_entropies
from symbayes.syntax.prose import Phrase, listed, say
from symbayes.syntax.tree import ZERO, Alias, Call, Name, Neg, Node, Operator, Rel, add, call, equal
from symbayes.syntax.walk import literal, names, rewrite, walk

Masses: TypeAlias = Mapping[tuple[Node, ...], Expr]  # of each row of values; none is 0

_LN_2 = call("log", 2)
_MOST_SHOWN = 16  # terms of a sum


def of_table(work: Builder, asked: Operator, columns: Sequence[Node], masses: Masses, events: Sequence[Node]) -> Node:
    """An entropy or a mutual information, from the joint entropies of the table's margins."""
    parts, order = list[Node](), work.context.order
    for weight, joint in joint_entropies(asked, [each for each in columns if each in asked.given]):
        members = sorted(joint, key=lambda each: [order.index(name) for name in names(each) if name in order])
        margin = margin_of(masses, [columns.index(each) for each in members])
        label, p = entropy(members, events), Name("p")
        reason = say("Add up {} over the values of {}.", -(p * call("log", p)), listed(members))
        value = _summed(work, label, reason, [(-mass, mass) for mass in margin.values()])
        parts.append(Alias(label, value) if weight > 0 else -Alias(label, value))
    whole = add(sorted(parts, key=lambda part: not isinstance(part, Alias)))
    value = in_logarithms(work.context, to_sympy(whole), work.context.facts.plus(work.needs))
    if parts[1:]:
        work.step(say("Write it in those entropies."), _with_number(chain(asked, whole, value), value))
    return value


def of_two_tables(work: Builder, asked: Operator, first: Masses, second: Masses, width: int) -> Node:
    """KL or cross-entropy. A row has `width` values, and then those of the variables that are given."""
    length = len(next(iter(second)))
    ours, theirs = (margin_of(each, range(width, len(next(iter(each))))) for each in (first, second))
    terms = []
    for row, mass in first.items():
        if row[width:length] not in theirs:
            raise undefined(
                "{} has no value: the second law is given {}, which cannot happen.", asked, listed(row[width:])
            )
        if row[:length] not in second:
            work.prefer([Fact(mass, ">")], work.context.facts)
            raise infinite(asked, say("the second law gives no probability to {}, and the first does", listed(row)))
        other = second[row[:length]] / theirs[row[width:length]]
        work.prefer([Fact(second[row[:length]], ">"), *[Fact(mass, ">")] * (asked.name == "KL")], work.context.facts)
        terms.append((mass, mass / ours[row[width:]] / other) if asked.name == "KL" else (-mass, other))
    p, q = map(Name, "pq" if {"p", "q"}.isdisjoint(work.context.order) else "fg")
    term = p * call("log", p / q) if asked.name == "KL" else -(p * call("log", q))
    return _summed(
        work, asked, say("Add up {} over the values, with {} the first law and {} the second.", term, p, q), terms
    )


def headline(asked: Node, formula: Node) -> Node | None:
    """With its decimal, where it is a number with a logarithm in it."""
    exact = equal(asked, formula)
    return found if (found := _with_number(exact, formula)) != exact else None


def infinite(asked: Operator, why: Phrase) -> NoAnswer:
    return undefined("{} is infinite: {}.", asked, why)


def margin_of(masses: Masses, places: Sequence[int]) -> Masses:
    margin: dict[tuple[Node, ...], Expr] = {}
    for row, mass in masses.items():
        key = tuple(row[place] for place in places)
        margin[key] = margin.get(key, sympy.S.Zero) + mass
    return {key: factored(mass) for key, mass in margin.items()}


def _summed(work: Builder, label: Node, reason: Phrase, terms: Sequence[tuple[Expr, Expr]]) -> Node:
    """Σ weight ln(ratio). A mass in symbols must be positive, and data that make it 0 are worked again."""
    context = work.context
    work.prefer((Fact(factored(ratio), ">") for _, ratio in terms), context.facts)
    facts = context.facts.plus(work.needs)
    value = in_logarithms(context, sum_of(*(weight * log_of(factored(ratio), facts) for weight, ratio in terms)), facts)
    written = add(_times(context, weight, call("log", context.neat(ratio, facts)), facts) for weight, ratio in terms)
    work.step(say("{}", reason), _with_number(chain(label, *[written] * (len(terms) <= _MOST_SHOWN), value), value))
    return value


def _with_number(claim: Node, value: Node) -> Node:
    """Ends a chain with its decimal, where its value is a number with a logarithm in it."""
    is_number = not names(value) and literal(value) is None and to_sympy(value).is_number
    return with_decimal(claim, float(to_sympy(value))) if is_number and isinstance(claim, Rel) else claim


def in_bits(context: Context, step: Step) -> Step:
    """A step about a table, with its logarithms to base 2 from the start."""

    def to_base_2(part: Node) -> Node:
        return replace(part, name="log2") if isinstance(part, Call) and part.name == "log" else part

    def changed(line: Node) -> Node:
        has_measures = any(isinstance(part, Alias) for part in walk(line))
        return Alias(line if has_measures else rewrite(line, to_base_2), line / _LN_2)

    if not (isinstance(claim := step.claim, Rel) and is_measure(claim.terms[0])):
        return step
    label, *lines, last = claim.terms[: 1 + claim.ops.count("=")]
    lines = [each for each in lines if not names(last) or to_sympy(each) != to_sympy(last)]
    value = in_logarithms(context, to_sympy(last) / sympy.log(2))
    reason = tuple(rewrite(each, to_base_2) if isinstance(each, Node) else each for each in step.reason)
    return replace(step, reason=reason, claim=_with_number(chain(label / _LN_2, *map(changed, lines), value), value))


def in_logarithms(context: Context, expr: Expr, facts: Facts | None = None) -> Node:
    """As a book has it: each logarithm once with its own factor, ½ ln(2πσ²) in one piece, and bits over one ln 2."""
    known = facts or context.facts
    divisors = {each.base for each in expr.atoms(sympy.Pow) if each.exp == -1 and isinstance(each.base, sympy.log)}
    if len(divisors) == 1 and (unit := divisors.pop()).is_number:
        weights = _weights(expr * unit, known)
        is_whole = not symbols_of(expr) or weights.get(unit, sympy.S.Zero).is_Integer
        whole, rest = weights.pop(unit, 0) if is_whole else 0, _sum(context, weights, known)
        quotient = -(-rest / context.tree(unit)) if isinstance(rest, Neg) else rest / context.tree(unit)
        terms = context.neat(sympy.S(whole), known), *[quotient] * (rest != ZERO)
        return add(sorted(terms, key=lambda term: isinstance(term, Neg)))
    return _sum(context, _weights(expr, known), known)


def _weights(expr: Expr, facts: Facts) -> dict[Expr, Expr]:
    """The factor of each logarithm, once those of products are split. The rest is the factor of 1."""
    split = expr.replace(sympy.log, lambda inside: log_of(factored(inside), facts).replace(sympy.log, log_in_primes))
    split = split.replace(lambda part: part.is_Pow and not part.exp.is_Integer, lambda part: _root(part, facts))
    held = {each: sympy.Dummy() for each in split.atoms(sympy.log, sympy.polygamma)}
    back = {dummy: each for each, dummy in held.items()}
    weights: dict[Expr, Expr] = {}
    for term in sympy.Add.make_args(sympy.expand(split.xreplace(held), power_base=False, power_exp=False)):
        weight, core = term.as_independent(*back, as_Add=False) if back else (term, sympy.S.One)
        weights[core.xreplace(back)] = weights.get(core.xreplace(back), sympy.S.Zero) + weight
    return {
        core: weight
        for core, each in weights.items()
        if core != 0 and (weight := factored(tidy(factored(each), facts))) != 0
    }


def _root(power: Expr, facts: Facts) -> Expr:
    """With each positive factor raised by itself, so that equal roots cancel."""
    scale, found = factors(power.base)
    is_positive = scale > 0 and all(sign(each, facts).positive for each, _ in found)
    return product_of(scale**power.exp, *(each ** (k * power.exp) for each, k in found)) if is_positive else power


def _sum(context: Context, weights: dict[Expr, Expr], facts: Facts) -> Node:
    rest, terms = weights.pop(sympy.S.One, sympy.S.Zero), []
    for core in sorted(
        weights, key=lambda core: (not symbols_of(core), not core.has(sympy.pi), sympy.default_sort_key(core))
    ):
        if core in weights:
            terms.append(_gathered(context, core, weights, facts))
    constant = _in_parts(context, rest, facts)
    terms = [*constant, *terms] if rest.is_Integer else [*terms, *constant]
    return add(sorted(terms, key=lambda term: isinstance(term, Neg)))


def _in_parts(context: Context, rest: Expr, facts: Facts) -> list[Node]:
    """With its number apart, as in b/a − 1, and with a square kept whole, as in (s² + (a − b)²)/2."""
    number, other = sympy.expand(rest).as_coeff_Add()
    if size(factored(other)) >= size(rest):
        number, other = sympy.S.Zero, rest
    top, bottom = factored(other).as_numer_denom()
    terms = sympy.Add.make_args(top)
    squares = [(each, square) for each in terms if len(terms) == 4 and (square := factored(top - each)).is_Pow]
    if squares:
        parts = [add(map(context.tree, squares[0])) / context.tree(bottom)]
    else:
        parts = [context.neat(part, facts) for part in [other] * (other != 0)]
    return [*parts, context.tree(number)]


def _gathered(context: Context, core: Expr, weights: dict[Expr, Expr], facts: Facts) -> Node:
    """The term of `core`, with the logarithms that join it. They are all taken out of `weights`."""
    weight = weights[core]
    allowed = (*range(1, 7 if core.has(sympy.pi) else 3), sympy.S.Half) if weight.is_Rational else (1,)
    ratios = {other: factored(each / weight) for other, each in weights.items() if isinstance(other, sympy.log)}
    ratios = {other: ratio for other, ratio in ratios.items() if ratio.is_Rational and abs(ratio) in allowed}
    if not (isinstance(core, sympy.log) and len(ratios) > 1 and not core.args[0].is_Integer):
        return _times(context, weights.pop(core), context.neat(core, facts), facts)
    is_turned = _is_negative(weight, facts) and min(ratios.values()) < 0  # ln(b/a), and not −ln(a/b)
    unit = sympy.gcd_list(list(ratios.values())) * (-1 if is_turned else 1)
    inside = product_of(*(other.args[0] ** (ratio / unit) for other, ratio in ratios.items()))
    for other in ratios:
        del weights[other]
    return _times(context, weight * unit, call("log", context.neat(inside, facts)), facts)


def _is_negative(weight: Expr, facts: Facts) -> bool:
    side = sign(weight, facts).side
    return side == -1 if side else bool(weight.could_extract_minus_sign())


def _times(context: Context, weight: Expr, core: Node, facts: Facts) -> Node:
    is_negative = _is_negative(weight, facts)
    term = context.neat(-weight if is_negative else weight, facts) * core
    return -term if is_negative else term
