"""From the normal form of nested sums back to a formula as a book would write it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, Opaque, opaque, symbols_of
from symbayes.algebra.deltas import is_indicator, sides_of
from symbayes.algebra.factoring import factored
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.nested_sums import GROUP, NestedSums
from symbayes.algebra.sum_atoms import as_expr, is_sum, letters_of
from symbayes.algebra.textbook import as_fraction
from symbayes.model.plates.indices import fresh_letter, put
from symbayes.model.plates.model import PlateModel, elements_in
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import Add, Alias, Indexed, IndexRange, Name, Node, Reduction, relation
from symbayes.syntax.walk import literal, mentions, names, rewrite, walk


def written(form: Expr, sums: NestedSums, order: Sequence[str]) -> Node:
    """Term by term, in the model's own letters."""
    return lettered(from_sympy(_collected(form, sums), order), sums.facts.model, order)


def tidiest(form: Expr, sums: NestedSums, order: Sequence[str]) -> Node:
    """The shortest of a few ways to write it, with squares about their means."""
    gathered = sums.gathered(form)
    forms = [form, sums.form(gathered)]
    forms += [each for each in (as_expr(gathered),) if len(_sums_in(each)) < len(_sums_in(form))]
    if (centred := _centred(forms[1], sums)) is not None:
        forms = [centred]
    ways = (
        way for each in forms for way in (_collected(each, sums), _collected(each, sums, False), _whole(each, sums))
    )
    return shortest(*(lettered(from_sympy(each, order), sums.facts.model, order) for each in ways))


def shortest(*formulas: Node) -> Node:
    return min(formulas, key=lambda each: len([*walk(each)]))


def _whole(form: Expr, sums: NestedSums) -> Expr:
    return as_fraction(form, sums.facts.about(from_sympy(form)), frozenset())


def _collected(form: Expr, sums: NestedSums, sizes_apart: bool = True) -> Expr:
    terms = linear_parts(form, lambda atom: isinstance(atom, Opaque) and not (sizes_apart and _is_size(atom)), False)
    return sum_of(*(product_of(_whole(scale, sums), core) for core, scale in terms.items()))


def _is_size(atom: Opaque) -> bool:
    """A sum of indicators alone counts rows."""
    return is_sum(atom.node) and is_indicator(next(atom.node.children()))


def _centred(form: Expr, sums: NestedSums) -> Expr | None:
    """With Σ w u² - (Σ w u)²/Σ w as Σ w (u - ū)², wherever that takes both sums away."""
    squares = sympy.S.Zero
    for atom in sorted(symbols_of(form), key=lambda each: each.name):
        parts = linear_parts(form, atom.__eq__)
        if not (isinstance(atom, Opaque) and is_sum(atom.node) and parts.keys() == {1, atom}):
            continue
        for square in _about_means(atom, sums):
            rest = factored(form - parts[atom] * sums.form(square))
            if len(_sums_in(rest)) < len(_sums_in(form)) - 1:
                form, squares = rest, squares + factored(parts[atom]) * opaque(square)
                break
    return None if squares == 0 else form + squares


def _sums_in(form: Expr) -> list[Expr]:
    return [atom for atom in symbols_of(form) if isinstance(atom, Opaque) and is_sum(atom.node)]


def _about_means(total: Expr, sums: NestedSums) -> Iterator[Node]:
    """The ways to read Σ a²/b as Σ w u², each with u less its weighted mean."""
    (span,), body = sums.opened(total)
    for base, power in (each.as_base_exp() for each in sympy.Mul.make_args(body)):
        if power == 2 and span.index in letters_of(base):
            rest = body / base**2
            sizes = [count_of(base.node.span)] if isinstance(base, Opaque) and is_sum(base.node) else []  # type: ignore[attr-defined]
            for scale in dict.fromkeys((*map(sums.form, sizes), rest.as_numer_denom()[1], sympy.S.One)):
                weight, value = from_sympy(rest * scale**2), from_sympy(base / scale)
                if (weights := sums.form(Reduction("sum", weight, span))) != 0:
                    mean = from_sympy(sums.form(Reduction("sum", weight * value, span)) / weights)
                    yield Reduction("sum", weight * (value - mean) ** 2, span)


def lettered(formula: Node, model: PlateModel, taken: Sequence[str]) -> Node:
    """With each sum in the letter of its axis, and f(g[i]) for Σₖ 1(g[i] = k) f(k)."""

    def renamed(part: Node, held: frozenset[str]) -> Node:
        if not (isinstance(part, Reduction) and isinstance(span := part.span, IndexRange)):
            return part.map(lambda child: renamed(child, held))
        letter = _letter(part.body, span, model, held, taken)
        body = renamed(put(part.body, {span.index: Name(letter)}), held | {letter})
        return Reduction(part.op, body, replace(span.map(lambda end: renamed(end, held)), index=letter))

    whole = rewrite(formula, lambda part: _by_label(part, model))
    return renamed(whole, frozenset(names(whole)))


def _letter(body: Node, span: IndexRange, model: PlateModel, held: frozenset[str], taken: Sequence[str]) -> str:
    places = (pair for each in elements_in(body) for pair in model.axes_at(each))
    own = [axis.index for at, axis in places if at == Name(span.index)]
    alike = [axis.index for each in model.axes.values() for axis in each if axis.high == span.high]
    return next((each for each in (*own, *alike) if each not in held), fresh_letter({*held, *taken}))


def _by_label(part: Node, model: PlateModel) -> Node:
    if not (isinstance(part, Reduction) and is_sum(part)):
        return part
    letter, body = Name(part.span.index), as_expr(part.body)
    for factor in sympy.Mul.make_args(body):
        match sides_of(factor):
            case (Indexed(base) as label, other) if other == letter and not mentions(label, [letter.id]):
                if (values := model.labels.get(base)) and [*values.children()] == [*part.span.children()]:
                    return put(from_sympy(body / factor), {letter.id: label})
    return part


def divisor_conditions(divisors: Sequence[Node], sums: NestedSums, order: Sequence[str], *defined: Node) -> list[Node]:
    """That no factor of the divisors is 0, and that no group is empty where a form has divided by its size."""
    model, found = sums.facts.model, list[Node]()
    own = [each for each in divisors if not sums.has_label(each)]
    for divisor, groups in sums.unsure_divisors(*defined):
        letters = (axis.index for each in model.axes.values() for axis in each if axis.high == groups.high)
        own.append(put(divisor, {GROUP: Name(min(letters, default=fresh_letter(order)))}))
    for factor in (from_sympy(each, order) for divisor in own for each in sums.factors(divisor)):
        if not (known := sums.facts.sign(factor)).nonzero:
            shown, op = lettered(factor, model, order), ">" if known.nonnegative else "!="
            match shown:
                case Add((first, last)) if literal(last) is not None:
                    found.append(relation(first, op, -last))
                case _:
                    found.append(relation(shown, op, 0))
    return found


def meanings_of(model: PlateModel) -> dict[Node, Node]:
    """The definitions, each with the others put in."""

    def expanded(part: Node) -> Node:
        for defined, meaning in model.definitions.items():
            if isinstance(part, Name | Indexed) and names(part)[:1] == names(defined)[:1]:
                places = zip(names(defined)[1:], getattr(part, "indices", ()), strict=True)
                return put(rewrite(meaning, expanded), dict(places))
        return part

    return {defined: rewrite(meaning, expanded) for defined, meaning in model.definitions.items()}


def with_definitions_shown(formula: Node, model: PlateModel, inside: bool = False) -> Node:
    """With `r[k]` shown again wherever its meaning, which holds a sum, was put in. `inside` spares the whole."""
    meanings = [pair for pair in meanings_of(model).items() if any(isinstance(p, Reduction) for p in walk(pair[1]))]

    def folded(part: Node) -> Node:
        for defined, meaning in meanings:
            if (letters := _matched(meaning, part, names(defined)[1:])) is not None:
                return Alias(put(defined, letters), part)
        return part.map(folded)

    return formula.map(folded) if inside else folded(formula)


def _matched(meaning: Node, part: Node, letters: Sequence[str]) -> dict[str, Node] | None:
    """The indices that make a meaning into this part."""
    values: dict[str, Node] = {}

    def fits(pattern: Node, found: Node, bound: dict[str, str]) -> bool:
        if isinstance(pattern, Name) and pattern.id in (*bound, *letters):
            if pattern.id in bound:
                return found == Name(bound[pattern.id])
            return not mentions(found, bound.values()) and values.setdefault(pattern.id, found) == found
        if isinstance(pattern, Reduction) and isinstance(found, Reduction) and pattern.op == found.op:
            ends = zip(pattern.span.children(), found.span.children(), strict=True)
            inner = bound | {pattern.span.index: found.span.index}
            return all(fits(*pair, bound) for pair in ends) and fits(pattern.body, found.body, inner)
        is_alike = pattern.map(lambda _: Name("")) == found.map(lambda _: Name(""))
        return is_alike and all(fits(*pair, bound) for pair in zip(pattern.children(), found.children(), strict=True))

    return values if fits(meaning, part, {}) and len(values) == len(letters) else None
