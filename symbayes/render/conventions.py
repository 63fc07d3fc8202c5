"""Writes laws, their tails and what was asked as books do. The formulas keep their values, and are only for reading."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias, TypeVar

from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import slot_named, tidied
from symbayes.model.problem import Problem
from symbayes.render.results import NOUNS
from symbayes.syntax.decimals import decimal
from symbayes.syntax.information import is_measure
from symbayes.syntax.printing.textbook import shown, tabled
from symbayes.syntax.records import with_formulas
from symbayes.syntax.tree import (
    ONE,
    TWO,
    Add,
    Alias,
    Call,
    Div,
    Indexed,
    Keyword,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Reduction,
    Rel,
    Text,
    add,
    call,
    node,
    relation,
)
from symbayes.syntax.walk import literal, rewrite, walk

T = TypeVar("T")
Orders: TypeAlias = Mapping[str, tuple[str, ...]]  # what the arguments of each family are, in words

_LN_2 = call("log", 2)
_SLOTS = {
    "mu": "mean", "mean": "mean", "var": "variance", "loc": "location", "df": "degrees of freedom", "rate": "rate",
    "scale": "scale", "shape": "shape",
}  # fmt: skip


def orders_of(calls: Iterable[Call]) -> Orders:
    """Of each family that has some named and is given in one way only."""
    laws = [_by_variance(each) for each in calls if each.name in FAMILIES]
    named = dict.fromkeys(law.name for law in laws if _has_keyword(law))
    ways = {name: {_order(law) for law in laws if law.name == name} for name in named}
    return {name: order for name, (order, *others) in ways.items() if order and not others}


def _order(law: Call) -> tuple[str, ...]:
    """Empty where the names say it better, as in Exponential(mean θ)."""
    family = FAMILIES[law.name]
    usual = next((form.slots for form in family.forms if len(form.slots) == len(law.args)), ())
    typed = [each.name if isinstance(each, Keyword) else slot for each, slot in zip(law.args, usual, strict=False)]
    if law.name == "LogNormal":
        return ("mean of the logarithm", "its variance") if typed == ["mu", "var"] else ()
    words = tuple(_SLOTS.get(slot_named(each, family), "") for each in typed)
    return words if all(words) and (words[1:] or words == ("rate",)) else ()


def has_conventions(calls: Iterable[Call]) -> bool:
    """Whether `by_convention` may change a document with these calls."""
    return any(
        each.name in ("cdf", "quantile", "Fisher", "Bias", "MSE", "Likelihood", "LogLikelihood", *NOUNS)
        or each == _LN_2
        or _has_keyword(each)
        for each in calls
    )


def by_convention(record: T, problem: Problem, ordered: Orders) -> T:
    """The `ordered` families lose their arguments' names, since the document gives those once."""
    counts = {name for law in problem.laws if law.wholeness for name in law.names}

    def written(part: Node) -> Node:
        match part:
            case Call(name) if name in ordered:
                args = _by_variance(part).args
                return Call(name, tuple(each.value if isinstance(each, Keyword) else each for each in args))
            case Call("HalfNormal", (Keyword("var", square),)):  # which is not the variance of the law itself
                return call("HalfNormal", relation(Name("sigma") ** 2, "=", square))
            case Call("Bias" | "MSE" as name, (estimator, _)):  # the question has named the target
                return call(name, estimator)
            case Call("Likelihood" | "LogLikelihood" as name, args) if not {"L", "ell"} & {*problem.scope.names}:
                return Call("L" if name == "Likelihood" else "ell", args)
            case Call("Fisher", args) if "I" not in problem.scope.names and not problem.matrices:
                return Call("I", args)
        return part

    def of_counts(part: Node) -> Node:
        match part:
            case Add((first, Neg(Call("cdf", (Call(name) as law, Add((*rest, Neg(last)))))))) if first == last == ONE:
                if name in FAMILIES and FAMILIES[name].discrete and _is_whole(add(rest), counts):
                    return Operator("P", (relation(law, ">=", add(rest)),))
            case Call("quantile", (Call("Normal", (_, _)) as law, level)) if not tabled(part):
                return _from_z(law, level) or part
            case Div(Call("quantile", (Call("Gamma", (shape, Keyword(_, unit))), level)), bottom) if unit == ONE:
                if _is_whole(shape, counts):
                    return call("quantile", call("ChiSquared", _twice(shape)), level) / _twice(bottom)
        return part

    return with_formulas(record, lambda formula: rewrite(rewrite(_in_bits(_by_noun(formula)), of_counts), written))


def with_intersections(record: T, problem: Problem) -> T:
    """P(A ∩ B) for P(A, B), unless the problem is a network, has entropies, or itself puts commas between events."""
    typed = [*problem.facts, *(each for goal in problem.contents.goals for each in goal.nodes)]
    chances = [part for each in typed for part in walk(each) if isinstance(part, Operator) and part.name == "P"]
    has_commas = problem.network or problem.tables or any(each.args[1:] or each.given[1:] for each in chances)
    is_of_variables = any(is_measure(part) for each in typed for part in walk(each))
    if has_commas or is_of_variables or not (chances or problem.structures):
        return record

    def joined(events: tuple[Node, ...]) -> tuple[Node, ...]:
        return (Logic("and", events),) if events[1:] and not any(isinstance(each, Rel) for each in events) else events

    def written(part: Node) -> Node:
        if isinstance(part, Operator) and part.name == "P":
            return Operator("P", joined(part.args), joined(part.given))
        return part

    return with_formulas(record, lambda formula: rewrite(formula, written))


def _has_keyword(law: Call) -> bool:
    return any(isinstance(each, Keyword) for each in law.args)


def _by_variance(law: Call) -> Call:
    """Normal(500, 5²) for Normal(500, sd=5)."""

    def variance(part: Node) -> Node:
        if not isinstance(part, Keyword):
            return part
        match slot_named(part.name, FAMILIES[law.name]), part.value:
            case "sd", Call("sqrt", (square,)):
                return Keyword("var", square)
            case "sd", spread:
                return Keyword("var", Pow(spread, TWO))
            case "precision", Name() | Num() as precision:
                return Keyword("var", ONE / precision)
        return part

    return law.map(variance) if law.name in ("Normal", "LogNormal") else law


def _from_z(law: Call, level: Node) -> Node | None:
    """A normal law's quantile as m ± z √v."""
    below = literal(level)
    match _by_variance(law).args:
        case mean, Keyword("var", variance) if below is not None and not isinstance(mean, Keyword):
            upper = level if below >= 0.5 else decimal(1 - below, 17) if isinstance(level, Num) else node(1 - below)
            margin = call("quantile", call("Normal", 0, 1), upper) * call("sqrt", variance)
            return mean + margin if below >= 0.5 else mean - margin
    return None


def _by_noun(formula: Node) -> Node:
    """`p-value = 0.04`, where a step works out the number that was asked for."""
    match formula:
        case Rel((Call(name) | Alias(Call(name)), *rest), ("=" | "≈", *_)) if name in NOUNS:
            return replace(formula, terms=(Text(NOUNS[name]), *rest))
    return formula


def _in_bits(formula: Node) -> Node:
    """`H(X) = −p log₂ p − … bits`, for an equation that starts with a measure of information over ln 2."""
    match formula:
        case Rel((Div(top, bottom), *middle, last), ("=", *_)) if bottom == _LN_2 and is_measure(measure := shown(top)):
            *values, value = (rewrite(each, _to_base_2) for each in (*middle, last))
            return replace(formula, terms=(measure, *values, call("bits", value)))
    return formula


def _to_base_2(part: Node) -> Node:
    if isinstance(part, Add):  # of which a term may just have become a sum
        return add(each for term in part.terms for each in (term.terms if isinstance(term, Add) else (term,)))
    return (_with_log_2(part.top) or part) if isinstance(part, Div) and part.bottom == _LN_2 else part


def _with_log_2(nats: Node) -> Node | None:
    """A sum of multiples of logarithms, over ln 2."""
    match nats:
        case Call("log", args):
            return Call("log2", args)
        case Add(terms) if all(changed := list(map(_with_log_2, terms))):
            return add(filter(None, changed))
        case Neg(operand) if inner := _with_log_2(operand):
            return Neg(inner)
        case Mul((*factors, last)) if inner := _with_log_2(last):
            return Mul((*factors, inner))
        case Div(top, bottom) if inner := _with_log_2(top):
            return Div(inner, bottom)
    return None


def _is_whole(formula: Node, counts: Collection[str]) -> bool:
    match shown(formula):
        case Name(name) | Indexed(name):
            return name in counts
        case Reduction("sum", inside) | Neg(inside):
            return _is_whole(inside, counts)
        case Add(terms):
            return all(_is_whole(each, counts) for each in terms)
        case other:
            return isinstance(other, Num) and other.value.denominator == 1


def _twice(formula: Node) -> Node:
    if isinstance(formula, Add):
        return tidied(formula.map(_twice))
    return node(2 * formula.value) if isinstance(formula, Num) and not formula.digits else TWO * formula
