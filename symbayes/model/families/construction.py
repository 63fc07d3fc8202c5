"""Fills a family's slots, or takes a user's own density, to make a Law."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import TypeGuard

from symbayes.errors import SymbayesError
from symbayes.model.families.catalogue import FAMILIES, SLOT_SYNONYMS, Family, Form
from symbayes.model.families.law import TYPED, Law
from symbayes.model.families.tables import as_formula, by_cases, is_table
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import read, read_list
from symbayes.syntax.relations import elementary, is_plainly, nonnegativity
from symbayes.syntax.tree import (
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Keyword,
    Leaf,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Rel,
    add,
    call,
    equal,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import items_in, literal, mentions, names, rewrite, substitute

_LARGEST_GAMMA = 20


def build_law(written: Call, variables: tuple[Node, ...], span: IndexRange | None = None) -> Law:
    """`written` has the family's full name, as the reader gives it."""
    if written.name in ("Multinomial", "Dirichlet"):
        return _on_simplex(written, variables, span)
    if written.name == "Categorical":
        return _categorical(written, variables, span)
    if written.name in TYPED:
        return _written_out(as_formula(written, variables) if is_table(written) else written, variables, span)
    if written.name == "any":
        return _unspecified(written, variables, span)
    family = FAMILIES[written.name]
    written = _by_its_logarithm(written) if written.name == "LogNormal" else written
    form, parameters = _filled_slots(written, family)
    values: dict[Node, Node] = {Name(slot): value for slot, value in {"x": variables[0], **parameters}.items()}
    density, support, ranges = _templates(form, family.support)
    ranges = _open_facts([substitute(fact, values) for fact in ranges], written)
    if is_bare_square(spread := parameters.get("var")):
        ranges = (relation(spread.base, ">", 0),)
    for product in (each for slot, each in parameters.items() if slot in ("var", "precision")):
        if isinstance(product, Mul | Div) and all(isinstance(each, Name) for each in product.children()):
            ranges = tuple(relation(each, ">", 0) for each in product.children())  # and not both negative
    support = tuple(tidied(substitute(fact, values)) for fact in support)
    density = tidied(substitute(density, values))
    if "gamma(" in form.density:
        density = tidied(_with_gammas_worked(density))
    return Law(variables, written, parameters, density, support, ranges, family.discrete, span)


def _with_gammas_worked(part: Node) -> Node:
    """Γ(4)/(Γ(2) Γ(2)) is 6, and Γ(1) and Γ(2) are 1. Γ(10) alone says more than its value."""

    def worked(factor: Node) -> int:
        match factor:
            case Call("gamma", (Num(value),)) if value.denominator == 1 and 0 < value <= _LARGEST_GAMMA:
                return math.factorial(int(value) - 1)
        return 0

    match part:
        case Div(top, Mul(factors)) if worked(top) and all(map(worked, factors)):
            return node(Fraction(worked(top), math.prod(map(worked, factors))))
    return ONE if worked(part) == 1 else part.map(_with_gammas_worked)


def is_bare_square(part: Node | None) -> TypeGuard[Pow]:
    return isinstance(part, Pow) and part.exponent == TWO and isinstance(part.base, Name | Indexed)


@cache
def _templates(form: Form, support: str) -> tuple[Node, tuple[Node, ...], tuple[Node, ...]]:
    def facts(text: str) -> tuple[Node, ...]:
        return tuple(link for fact in read_list(text) for link in elementary(fact)) if text else ()

    return read(form.density), facts(support), facts(form.ranges)


def _filled_slots(written: Call, family: Family) -> tuple[Form, dict[str, Node]]:
    positional = [arg for arg in written.args if not isinstance(arg, Keyword)]
    named = [arg for arg in written.args if isinstance(arg, Keyword)]
    for form in family.forms:
        given = dict(zip(form.slots, positional, strict=False))
        given |= {slot_named(arg.name, family): arg.value for arg in named}
        if given.keys() == set(form.slots) and len(written.args) == len(form.slots):
            _refuse_unclear(written, family, form, dict(zip(form.slots, positional, strict=False)))
            return form, {slot: given[slot] for slot in form.slots}
    usages = " or ".join(f"{written.name}({', '.join(f'{slot}=...' for slot in form.slots)})" for form in family.forms)
    raise SymbayesError(f"{plain(written)} does not have the arguments of this family. Type {usages}.")


def slot_named(typed: str, family: Family) -> str:
    slots = {slot for form in family.forms for slot in form.slots}
    pairs = (pair.split(":") for pair in f"{family.synonyms} {SLOT_SYNONYMS}".split())
    return next((slot for synonym, slot in pairs if synonym == typed.lower() and slot in slots), typed.lower())


def _by_its_logarithm(written: Call) -> Call:
    """`LogNormal(mean=10, var=4)` gives the variable's own moments, but the slots take those of its logarithm."""
    match written.args:
        case [Keyword("mean", mean), Keyword("var" | "variance" | "sd" as slot, spread)] if mean != Name("mu"):
            _open_facts([relation(mean, ">", 0), relation(spread, ">", 0)], written)
            variance = call("log", 1 + spread ** (2 if slot == "sd" else 1) / mean**2)
            return Call(written.name, (call("log", mean) - variance / 2, Keyword("var", variance)))
    return written


def _is_square(spread: Node | None) -> bool:
    if isinstance(spread, Choice):
        return _is_square(spread.then) and _is_square(spread.otherwise)
    if isinstance(spread, Mul | Div):
        return all(map(_is_square, spread.children()))
    return isinstance(spread, Pow) and spread.exponent == TWO


def _refuse_unclear(written: Call, family: Family, form: Form, positional: Mapping[str, Node]) -> None:
    unclear = [slot for slot in positional if slot in family.unclear]
    spread = positional.get("var")
    if not unclear or spread == ONE or _is_square(spread):
        return

    def spelt(slots: Sequence[str]) -> str:
        args = (
            Keyword(s, arg) if s not in family.forms[0].slots or s in unclear else arg
            for s, arg in zip(slots, written.args, strict=True)
        )
        return plain(Call(written.name, tuple(args)))

    if len(rivals := [each.slots for each in family.forms if len(each.slots) == len(form.slots)]) > 1:
        first, second = rivals[:2]
        doubt = f"is {plain(positional[unclear[0]])} the {first[-1]} or the {second[-1]}?"
        doubt = doubt.replace("the var or the sd", "the variance or the standard deviation")
        raise SymbayesError(f"in {plain(written)}, {doubt} Type {spelt(first)} or {spelt(second)}.")
    example = ", ".join(f"{slot}=..." for slot in form.slots)
    raise SymbayesError(
        f"books order the arguments of {written.name} differently. Name them: {written.name}({example})."
    )


def _open_facts(facts: Sequence[Node], written: Call) -> tuple[Node, ...]:
    """Those that the numbers alone do not settle."""
    truths = {fact: is_plainly(fact) for fact in facts}
    for fact, truth in truths.items():
        if truth is False:
            need = f"{plain(fact.args[0])} to be a whole number" if isinstance(fact, Call) else plain(fact)
            raise SymbayesError(f"{plain(written)} is not a distribution: it would need {need}.")
    return tuple(fact for fact, truth in truths.items() if truth is None)


def tidied(root: Node) -> Node:
    """Without the `- 0`, `* 1`, `^ 1`, `2 - 1`, `a + a` and `a - a` that filling a slot leaves."""

    def tidy(part: Node) -> Node:
        match part:
            case Leaf():
                pass
            case Add(terms):
                return _summed([each for term in terms for each in (term.terms if isinstance(term, Add) else (term,))])
            case Mul((*constants, Div(top, bottom))) if not names(*constants) and ZERO not in constants and names(part):
                return _in_lowest_terms(multiply((*constants, top)), bottom)
            case Div(Div(top, first), second) if literal(first) and literal(second) and names(top):
                return _in_lowest_terms(top, multiply((first, second)))
            case Mul(factors):
                return ZERO if ZERO in factors else multiply(factors)
            case Neg(operand):
                return -operand
            case Div(Num(above, None), Num(below, None)) if below and above % below == 0:
                return node(above / below)
            case Div(Call("gamma", (Add(terms),)), Call("gamma", (shape,))) if terms in ((shape, ONE), (ONE, shape)):
                return shape
            case Div(top, bottom):
                return top / bottom
            case Pow(base, exponent):
                return ONE if base == ONE or exponent == ZERO else base**exponent
        return part

    return rewrite(root, tidy)


def _in_lowest_terms(top: Node, bottom: Node) -> Node:
    """With the whole numbers above and below the line cancelled: 2 π (n + 1)/2 is π (n + 1)."""
    scale, sides = Fraction(1), []
    for side, power in ((top, 1), (bottom, -1)):
        factors = side.factors if isinstance(side, Mul) else (side,)
        whole = [each for each in factors if isinstance(each, Num) and each.value and not each.digits]
        scale *= math.prod(each.value**power for each in whole)
        sides.append([each for each in factors if each not in whole])
    return multiply((node(scale.numerator), *sides[0])) / multiply((node(scale.denominator), *sides[1]))


def _summed(terms: list[Node]) -> Node:
    kept: list[Node] = []
    for term in terms:
        if -term in kept:
            kept.remove(-term)
        elif term in kept and isinstance(term, Name):
            kept[kept.index(term)] = 2 * term
        else:
            kept.append(term)
    numbers = [number for term in kept if (number := literal(term)) is not None]
    if len(numbers) < 2:
        return add(kept)
    return add((*(term for term in kept if literal(term) is None), node(sum(numbers))))


def _written_out(written: Call, variables: tuple[Node, ...], span: IndexRange | None) -> Law:
    density, *conditions = written.args
    own, *others = (names(variable)[0] for variable in variables)
    facts = [link for condition in conditions for link in elementary(condition)]
    if names(written) and not mentions(written, (own,)) and (span is not None or conditions):
        example = f"{written.name}({own}*..., {own} > 0)"
        raise SymbayesError(f"this {written.name} never mentions {own}. Write it in the name on the left: {example}.")
    if written.name == "pmf":
        facts = [reduce(_on_integers, variables, fact) for fact in facts]
    support = tuple(fact for fact in facts if mentions(fact, (own, *others)))
    ranges = [*(fact for fact in facts if fact not in support), *nonnegativity(density)]
    return Law(variables, written, {}, density, support, _open_facts(ranges, written), written.name == "pmf", span)


def _on_integers(fact: Node, variable: Node) -> Node:
    """For a mass function, x > 0 is x ≥ 1: the end point that counts as inside is the first whole number."""
    if isinstance(fact, Rel) and fact.ops[0] in ("<", ">"):
        low, high = fact.terms if fact.ops[0] == "<" else fact.terms[::-1]
        if high == variable and (bound := literal(low)) is not None:
            return relation(variable, ">=", math.floor(bound) + 1)
        if low == variable and (bound := literal(high)) is not None:
            return relation(variable, "<=", math.ceil(bound) - 1)
    return fact


def _unspecified(written: Call, variables: tuple[Node, ...], span: IndexRange | None) -> Law:
    slots = {"mean": "mean", "mu": "mean", "var": "var", "variance": "var", "sd": "sd"}
    named = {slots.get(arg.name.lower()): arg.value for arg in written.args if isinstance(arg, Keyword)}
    if None in named or len(named) != len(written.args) or {"var", "sd"} <= named.keys():
        raise SymbayesError("any(...) takes the moments by name. Type any(mean=mu, var=sigma^2).")
    parameters = {
        "var" if slot == "sd" else str(slot): value**2 if slot == "sd" else value for slot, value in named.items()
    }
    spread = parameters.get("var")
    facts = [] if spread is None or isinstance(spread, Pow) else [relation(spread, ">=", 0)]
    return Law(variables, written, parameters, None, (), _open_facts(facts, written), False, span)


def _categorical(written: Call, variables: tuple[Node, ...], span: IndexRange | None) -> Law:
    masses = items_in(*written.args)
    if len(masses) < 2 or any(isinstance(mass, Keyword) for mass in masses):
        raise SymbayesError("Categorical takes the probability of each value 1, 2, ..., as in Categorical(p1, p2, p3).")
    density = by_cases(variables, [((node(k),), mass) for k, mass in enumerate(masses, 1)])
    support = (relation(variables[0], ">=", 1), relation(variables[0], "<=", len(masses)))
    ranges = _open_facts([*(relation(p, ">=", 0) for p in masses), equal(tidied(add(masses)), 1)], written)
    parameters = {f"p{k}": mass for k, mass in enumerate(masses, 1)}
    return Law(variables, Call(written.name, masses), parameters, density, support, ranges, True, span)


def _on_simplex(written: Call, variables: tuple[Node, ...], span: IndexRange | None) -> Law:
    args = [*items_in(*written.args)]
    is_multinomial = written.name == "Multinomial"
    total = args.pop(0) if is_multinomial and len(args) == len(variables) + 1 else None
    if len(args) != len(variables) or len(args) < 2 or any(isinstance(arg, Keyword) for arg in args):
        example = "(n1, n2, n3) ~ Multinomial(p1, p2, p3)" if is_multinomial else "(p1, p2, p3) ~ Dirichlet(a1, a2, a3)"
        raise SymbayesError(f"{written.name} needs one argument for each variable on the left, as in {example}.")
    pairs = list(zip(variables, args, strict=True))
    support: list[Node] = [relation(variable, ">=", 0) for variable in variables]
    if is_multinomial:
        orderings = call("factorial", add(variables)) / multiply(call("factorial", count) for count in variables)
        density = multiply((orderings, *(Pow(p, count) for count, p in pairs)))
        ranges: list[Node] = [*(relation(p, ">=", 0) for p in args), equal(add(args), 1)]
        support += [] if total is None else [equal(add(variables), total)]
        ranges += [] if total is None else [call("integer", total)]
    else:
        normaliser = call("gamma", add(args)) / multiply(call("gamma", a) for a in args)
        density = multiply((normaliser, *(Pow(p, a - 1) for p, a in pairs)))
        ranges = [relation(a, ">", 0) for a in args]
        support.append(equal(add(variables), 1))
    parameters = {f"{'p' if is_multinomial else 'a'}{k}": arg for k, arg in enumerate(args, 1)}
    written = Call(written.name, tuple(args) if total is None else (total, *args))
    return Law(
        variables, written, parameters, density, tuple(support), _open_facts(ranges, written), is_multinomial, span
    )


def variance_of(normal: Law) -> Node:
    """Whichever way it was given."""
    slots = normal.parameters
    return slots["var"] if "var" in slots else slots["sd"] ** 2 if "sd" in slots else 1 / slots["precision"]
