"""Results in words: the answer, what it rests on, or why there is none."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from symbayes.derivation.result import Counterexample, Result, Status
from symbayes.model.optimisation import worded
from symbayes.render.outline import Block, Callout, Formula, Paragraph, Tone
from symbayes.syntax.decimals import with_decimal
from symbayes.syntax.printing import chained
from symbayes.syntax.printing.textbook import tabled
from symbayes.syntax.prose import Phrase, Prose, listed, say
from symbayes.syntax.tree import (
    CONST,
    Alias,
    Call,
    Choice,
    Div,
    Group,
    Indexed,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Rel,
    Text,
    call,
    equal,
    multiply,
    relation,
)
from symbayes.syntax.walk import literal, names, outermost, substitute, walk

_ROUNDED = 5  # significant digits; results on data are rounded to more than these
_NATURAL = Name("eta")  # the natural parameter, which may be the parameter itself
NOUNS = {
    **dict.fromkeys(("Confidence", "Credible", "WaldInterval"), "interval"),
    "Sufficient": "statistic", "UMVUE": "estimator", "BayesEstimate": "estimate", "PValue": "p-value", "Power": "power",
    "SampleSize": "sample size", "BayesFactor": "Bayes factor", "LikelihoodRatio": "ratio", "Evidence": "evidence",
    "Score": "score", "CRLB": "lower bound",
}  # fmt: skip
_BOXES: dict[Status, tuple[str, Tone]] = {
    Status.CLOSED_FORM: ("Result", "good"),
    Status.DETERMINED: ("Result", "good"),
    Status.IMPLICIT: ("Implicit solution", "good"),
    Status.ITERATIVE: ("Iteration", "good"),
    Status.NOT_UNIQUE: ("No unique maximum", "open"),
    Status.NO_MAXIMUM: ("No maximum", "open"),
    Status.UNDETERMINED: ("Not determined", "open"),
    Status.INCONSISTENT: ("Inconsistent", "bad"),
    Status.UNDEFINED: ("Undefined", "open"),
    Status.PROVED: ("Proved", "good"),
    Status.REFUTED: ("False", "bad"),
    Status.UNSOLVED: ("Unsolved", "open"),
}


def result_boxes(
    results: Sequence[Result], observed: Sequence[str], defined: Collection[str], sense: str = "", asked: Prose = ()
) -> Iterator[Callout]:
    """Neighbours of one status share a box, in which what they have in common is said once.

    The names that the problem has `defined` are not explained again, nor is a claim repeated that was just `asked`.
    """
    for (label, tone), alike in groupby(results, lambda result: _BOXES[result.status]):
        blocks = dict.fromkeys(_blocks(list(alike), observed, defined))
        new = (block for block in blocks if not (isinstance(block, Formula) and block.node in asked))
        yield Callout((Paragraph((), worded(label, sense)), *new), tone)


def _blocks(results: Sequence[Result], observed: Sequence[str], defined: Collection[str]) -> Iterator[Block]:
    remarks: list[Prose] = []
    for conditions, group in groupby(results, lambda result: result.conditions):
        claims: list[Node] = []
        meanings: list[Phrase] = []
        for result in group:
            if result.formula and _is_test(result):
                claims.append(result.formula)
                yield from (Paragraph(("Reject the null hypothesis if",)), Formula(result.formula))
            elif (noun := _noun(result)) and (answer := result.formula or _interval(result)):
                answer, edges = _without_edges(answer) if result.bounds else (answer, ())
                claims.append(answer)
                answer, named = _with_law_named(answer)
                remarks += edges
                meanings += named
                yield from (Paragraph(say("The {} is", noun)), Formula(answer))
            elif (claim := _headline(result, observed)) and not result.is_tabled_law:
                claims.append(claim)
                yield Formula(substitute(claim, _by_name(each for part in conditions for each in _abbreviations(part))))
            if result.table and not (result.is_tabled_law and result.numbers):
                yield result.table
        short = dict.fromkeys(each for claim in (*claims, *conditions) for each in _abbreviations(claim))
        meanings += (each for each in _once(short) if names(each)[0] not in defined)
        if meanings:
            yield Paragraph(say("where {}{}", listed(meanings), "," if conditions else "."))
        if conditions:
            said = (_in_words(substitute(each, _by_name(short))) for each in chained(conditions))
            yield Paragraph(say("provided {}.", listed(said)))
    yield from map(Paragraph, remarks)
    for result in results:
        if result.reason:
            yield Paragraph(result.reason)
        if result.counterexample:
            yield Paragraph(_counterexample(result.counterexample))
    tables = [result.numbers for result in results if result.numbers]
    if numbers := [number for result in results if not result.numbers and (number := _on_data(result))]:
        yield Paragraph(say("On the data, {}.", listed(numbers)))
    elif tables:
        yield Paragraph(("On the data:",))
    yield from tables


def _by_name(definitions: Iterable[Node]) -> dict[Node, Node]:
    """The short name for each meaning."""
    return {side: Alias(name, side) for name, *_, side in (each.children() for each in definitions)}


def _noun(result: Result) -> str:
    """What an answer is called, where it has no symbol of its own."""
    is_plain = result.status in (Status.DETERMINED, Status.IMPLICIT) and result.statement is None
    return NOUNS.get(result.subject.name, "") if is_plain and isinstance(result.subject, Call) else ""


def _interval(result: Result) -> Node | None:
    return Group("[]", result.bounds) if result.bounds else None


def _without_edges(interval: Node) -> tuple[Node, Sequence[Prose]]:
    """An end that is a plain number for the most extreme data has that case in words."""
    ends, edges = list(interval.children()), []
    for place, end in enumerate(ends):
        if isinstance(end, Choice) and literal(end.otherwise) is not None:
            ends[place] = end.then
            edges.append(say("The {} end is {} unless {}.", ("lower", "upper")[place], end.otherwise, end.condition))
    return Group("[]", tuple(ends)), edges


def _with_law_named(answer: Node) -> tuple[Node, Sequence[Prose]]:
    """[q₀.₀₅, q₀.₉₅], and the one law that these are quantiles of."""
    points = [each for each in outermost(answer, (Call, Alias)) if isinstance(each, Call) and each.name == "quantile"]
    if len(points) < 2 or len({each.args[0] for each in points}) > 1 or tabled(points[0]):
        return answer, ()
    if isinstance(law := points[0].args[0], Call) and law.name == "Normal":  # whose points are written with z
        return answer, ()
    short = substitute(answer, {each: call("quantile", each.args[1]) for each in points})
    alpha = Name("alpha")
    return short, (say("{} is the {}-quantile of {}", call("quantile", alpha), alpha, points[0].args[0]),)


def _is_test(result: Result) -> bool:
    return isinstance(result.subject, Call) and result.subject.name == "Test"


def _in_words(condition: Node) -> Node | Prose:
    match condition:
        case Rel((Call("mod", (value, Num(2))), Num(1)), ("=",)):
            return say("{} is odd", value)
        case Rel((Call("mod", (value, Num(1))), Num(0)), ("=",)):
            return say("{} is a whole number", value)
        case Rel((Call("mod", (value, Num(1))), Num(0)), ("!=",)):
            return say("{} is not a whole number", value)
    return condition


def _abbreviations(formula: Node) -> Iterator[Node]:
    """The definition of each short name, such as S_xx, that the reader will see in it."""
    if not isinstance(formula, Alias):
        match formula:
            case Call("entry", (Alias(Call("hat") as whole, meaning), *_)) if not isinstance(meaning, Name):
                yield equal(whole, meaning)
                yield from _abbreviations(meaning)
        for child in formula.children():
            yield from _abbreviations(child)
    elif (
        (isinstance(formula.shown, Name | Indexed) or _is_square(formula.shown))
        and formula.shown != CONST
        and (formula.shown == _NATURAL != formula.meaning or not isinstance(formula.meaning, Name | Text))
    ):
        inner = formula.meaning
        is_step = isinstance(inner, Alias) and isinstance(inner.shown, Mul | Neg)  # as in G = −2 ln Λ = …
        yield equal(formula.shown, inner, *(inner.children() if is_step else ()))
        yield from _abbreviations(formula.meaning)


def _is_square(short: Node) -> bool:
    return isinstance(short, Pow) and isinstance(short.base, Name)


def _once(definitions: Iterable[Node]) -> Iterator[Node]:
    """Without one that is another one at another index."""
    earlier: list[tuple[Indexed, Node]] = []
    for each in sorted(definitions, key=_is_at_a_number):
        if isinstance(shown := next(each.children()), Indexed):
            alike = ((own, whole) for own, whole in earlier if len(own.indices) == len(shown.indices))
            if each in (substitute(whole, dict(zip(own.indices, shown.indices, strict=True))) for own, whole in alike):
                continue
            earlier.append((shown, each))
        yield each


def _is_at_a_number(definition: Node) -> bool:
    shown = next(definition.children())
    return isinstance(shown, Indexed) and not all(map(names, shown.indices))


def _headline(result: Result, observed: Sequence[str]) -> Node | None:
    match result.subject, result.statement:
        case Call("Posterior" | "Predictive"), Rel((variable, law), ("~",)) if observed:
            data = Group("()", tuple(map(Name, observed))) if observed[1:] else Name(observed[0])
            return Rel((variable, data, law), ("|", "~"))
        case Call("Posterior" | "Predictive" | "Prior" as name, args), None if result.formula is not None:
            given = () if name == "Prior" else tuple(map(Name, observed))
            return equal(
                Operator("pdf", tuple(map(_new, args)) if name == "Predictive" else args, given), result.formula
            )
        case Div(Operator("Cov", args, given), Call("sqrt", (spread,))), statement if result.formula is not None:
            if spread == multiply(Operator("Var", (each,), given) for each in args):
                rest = statement if isinstance(statement, Rel) else equal(result.subject, result.formula)
                return Rel((Operator("Corr", args, given), *rest.terms[1:]), rest.ops)
        case Operator("Stationary", args), None if result.formula is not None:
            return equal(Name("pi") if isinstance(result.formula, Group) else Call("pi", args), result.formula)
    if result.statement is not None:
        return result.statement
    if result.formula is not None:
        return result.subject if result.status == Status.PROVED else equal(result.subject, result.formula)
    if result.bounds:
        op = "in" if result.status == Status.UNDETERMINED else "="
        return relation(result.subject, op, Group("[]", result.bounds))
    is_claim = result.status in (Status.PROVED, Status.REFUTED) or isinstance(result.subject, Rel)
    return result.subject if is_claim else None


def _new(observation: Node) -> Node:
    name = names(observation)[0]
    return Name(name if name.endswith("_new") else f"{name}_new")


def _on_data(result: Result) -> Node | Prose | None:
    number = result.number
    if number is None or number == result.formula:
        return result.in_numbers
    if _is_test(result):
        return say("the null hypothesis is {}", "rejected" if number == Text("reject") else "not rejected")
    if result.status == Status.UNDETERMINED:
        return relation(result.label, "in", number)
    decimals = [part.digits for part in walk(number) if isinstance(part, Num) and part.digits]
    rounded = any(len(digits.replace(".", "").lstrip("0")) >= _ROUNDED for digits in decimals)  # a few digits are exact
    if _noun(result):
        exact = None if decimals else literal(number)
        value = with_decimal(Rel((number,), ()), exact) if exact is not None else number
        return say("it is {}{}", "about " * rounded, value)
    if not decimals and (exact := literal(number)) is not None:
        return with_decimal(equal(result.label, number), exact)
    return relation(result.label, "≈" if rounded else "=", number)


def _counterexample(example: Counterexample) -> Prose:
    sides = say("the left side is {} and the right side is {}.", example.left, example.right)
    if isinstance(example.right, Text):  # a property that a matrix lacks
        sides = say("the matrix is {}, which is {}.", example.left, example.right.text)
    values = listed(equal(*pair) for pair in example.values)
    return say("Counterexample: with {}, {}", values, sides) if values else say("Here {}", sides)
