"""The arithmetic that a reader is shown: the statistics and table values that a formula uses, then those put in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeAlias

from symbayes.derivation.result import Result
from symbayes.model.data import square_of_root
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.problem import Problem
from symbayes.numeric.exact import Exact, as_fraction
from symbayes.numeric.tasks import parts_of
from symbayes.syntax.chances import negated
from symbayes.syntax.decimals import decimal, with_decimal
from symbayes.syntax.evaluation import MP, Number, as_node
from symbayes.syntax.printing.textbook import tabled
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    Alias,
    Call,
    Choice,
    Div,
    Indexed,
    Keyword,
    Leaf,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Reduction,
    Rel,
    call,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import literal, names, outermost, substitute, walk, without_aliases

Line: TypeAlias = tuple[Prose, Rel | None]

_DIGITS = 6
_PLAINEST = 20  # denominator of a fraction that may stand beside decimals
_LOOKED_AT = 20  # values of a sample, for whether it is in decimals


class Arithmetic:
    def __init__(
        self, problem: Problem, values: Mapping[str, Any], value_of: Callable[[Node], Number], exact: Exact | None
    ) -> None:
        self.values, self.value_of, self.exact = values, value_of, exact
        self.stated = set(map(float, problem.summaries.values()))
        self.known: dict[Node, Node] = {}  # a rounded value is an Alias, so that claims stay exact
        self.has_begun = False
        samples = (values[name][:_LOOKED_AT] for name in values if isinstance(values[name], tuple))
        self.in_decimals = any(each % 1 for sample in samples for each in sample) or any(v % 1 for v in self.stated)
        self.found: list[Node] = []  # values that the next line opens with
        for name in (name for name in values if name not in problem.scope.samples):
            given, number = datum(name, values[name]).terms
            self.known |= {Name(name): call("sqrt", number), given: number}

    def lines(self, results: Sequence[Result], numbers: Mapping[str, Number], opening: Prose) -> Iterator[Line]:
        parts = [
            (result.label if name == result.name else formula, formula, numbers[name])
            for result in results
            for name, formula in parts_of(result).items()
            if not isinstance(result.formula, Rel | Logic)
        ]
        tests = [each for each in results if isinstance(each.formula, Rel | Logic)]
        for link in (link for each in tests if each.formula for link in outermost(each.formula, (Rel,))):
            sides = (_without_abs(side) for side in link.children() if literal(side) is None)
            parts += ((side, side, self.value_of(side)) for side in sides)
        meanings = {without_aliases(formula) for _, formula, _ in parts}
        parts.sort(key=lambda part: len(meanings.intersection(walk(without_aliases(part[1])))))  # b before a = ȳ − b t̄
        for _, formula, _ in parts:  # so that both ends of an interval follow one look at the tables
            points = (each for each in walk(formula, (Leaf, Choice, Alias)) if _is_table_value(each, formula))
            for point in points:
                self._look_up(self._filled(point))
        for part in dict.fromkeys(parts):
            yield from self._worked(*part, opening)
        for test in tests:
            yield self._verdict(test, bool(numbers[test.name])), None

    def lead(self, opening: Prose) -> Prose:
        """With the values that have been found since the last line."""
        found, self.found = self.found, []
        return say("{}, we have {}, so", opening, listed(found)) if found else say("{},", opening)

    def law(self, law: Call) -> list[Node]:
        """With numbers for its arguments: exactly, and then in decimals if a fraction is hard to picture."""

        def filled(argument: Node) -> Node:
            return argument.map(filled) if isinstance(argument, Keyword) else in_digits(self.value_of(argument))

        def rounded(part: Node) -> Node:
            value = literal(part)
            return decimal(value) if isinstance(part, Div) and value and value.denominator > 10 else part.map(rounded)

        for statistic in _statistics(law):
            self._look_up(statistic)
        return list(dict.fromkeys((exact := law.map(filled), rounded(exact))))

    def region(self, region: Node) -> Node:
        """With a number for each critical value that the data give."""
        if isinstance(region, Logic):
            return region.map(self.region)
        statistic, end = region.children()
        is_given = literal(end) is None and self.values.keys() >= set(names(end))
        match region:
            case Rel((_, Call("quantile", (Call(name) as law, _))), (">",)) if is_given and FAMILIES[name].discrete:
                last = in_digits(self.value_of(end))
                for each in (last, in_digits(self.value_of(end - 1))):
                    chance = decimal(float(self.value_of(1 - call("cdf", law, each))))
                    self.found.append(relation(Operator("P", (relation(statistic, ">", each),)), "≈", chance))
        return substitute(region, {end: in_digits(self.value_of(end))}) if is_given else region

    def _worked(self, subject: Node, formula: Node, number: Number, opening: Prose) -> Iterator[Line]:
        bare = without_aliases(formula)
        inner = (
            formula.meaning if isinstance(formula, Alias) and not isinstance(formula.meaning, Reduction) else formula
        )
        used = list(_statistics(inner))
        for statistic in sorted(used, key=_is_derived):
            if without_aliases(statistic) in (*self.known, bare):
                continue
            own = self.value_of(statistic)
            if _is_derived(statistic) and self.stated.isdisjoint((float(own), float(abs(own)) ** 0.5)):
                yield from self._worked(statistic, statistic, own, opening)
            else:
                self._look_up(statistic)
        if bare not in map(without_aliases, used):
            middle = [self._with_table_values(self._filled(bare))]
        elif isinstance(bare, Reduction) and bare.op == "mean":
            total, size = (self.value_of(replace(bare, op="sum", body=each)) for each in (bare.body, ONE))
            middle = [formula, *[in_digits(total) / in_digits(size)] * (literal(in_digits(total)) == total)]
        else:
            middle = [formula]
        if self.found and self.has_begun:
            reason, self.found = say("Here {}, so:", listed(self.found)), []
        else:
            reason = say("{}:", self.lead(opening) if self.found else opening)
        self.has_begun = True
        yield reason, ending_in([subject, *middle], self._as_read(number))
        self._learn(formula, number)

    def _as_read(self, number: Number) -> Number:
        """Beside data in decimals, a fraction such as 161/30 is rounded."""
        is_endless = isinstance(number, Fraction) and number.denominator > _PLAINEST and 10**9 % number.denominator
        return float(number) if self.in_decimals and is_endless else number

    def _learn(self, formula: Node, number: Number) -> Node:
        bare, shown = without_aliases(formula), in_digits(self._as_read(number))
        self.known[bare] = shown if literal(shown) == number else Alias(shown, bare)
        return self.known[bare]

    def _look_up(self, formula: Node) -> None:
        if without_aliases(formula) not in self.known:
            value = self._learn(formula, number := self.value_of(formula))
            if float(number) not in self.stated or not isinstance(formula, Alias):
                self.found.append(
                    relation(formula, "≈", value.shown) if isinstance(value, Alias) else equal(formula, value)
                )

    def _with_table_values(self, formula: Node) -> Node:
        def looked_up(part: Node) -> Node:
            if isinstance(part, Alias | Choice):
                return part
            if _is_table_value(part, formula):
                self._look_up(part)
                return self.known[without_aliases(part)]
            return part.map(looked_up)

        return looked_up(formula)

    def _filled(self, formula: Node) -> Node:
        """With the values put in, the arguments of laws and of Γ worked out, and only the case that holds."""

        def worked(argument: Node) -> Node:
            if isinstance(argument, Keyword):
                return argument.map(worked)
            if names(argument) or literal(argument) is not None:
                return argument
            number = self.value_of(argument)
            return short if literal(short := in_digits(number)) == number else argument

        def settled(part: Node) -> Node:
            match part:
                case Alias():
                    return part
                case Choice(then, condition, otherwise) if self.exact and self.values.keys() >= {*names(condition)}:
                    return settled(otherwise if self.exact.failure(condition) else then)
                case Call(name) if name in FAMILIES or name == "gamma":
                    return part.map(worked)
                case Call("abs", (Num() | Alias(Num()) as size,)):
                    return size
                case Mul((Div(top, Num() as size), Num() | Alias() as total)) if top == ONE:
                    return total / size
            return part.map(settled)

        return settled(substitute(formula, self.known))

    def _in_decimals(self, formula: Node) -> Node:
        number = self.value_of(formula)
        return decimal(number, _DIGITS) if isinstance(number, Fraction) else in_digits(number)

    def _verdict(self, test: Result, rejects: bool) -> Prose:
        assert test.formula is not None
        links = [each.map(self._in_decimals) for each in outermost(test.formula, (Rel,))]
        if rejects:
            met = (each for each in links if self.value_of(call("indicator", each)))
            return say("Since {}, reject the null hypothesis.", next(met, links[0]))
        return say("Since {}, do not reject the null hypothesis.", listed(map(negated, links)))


def _is_table_value(part: Node, whole: Node) -> bool:
    """A point of z, t, χ² or F, or a count's critical value, that is not all there is to work out."""
    match part:
        case Call("quantile", (Call(name), _)) if whole not in (part, -part):
            return bool(tabled(part)) or (name in FAMILIES and FAMILIES[name].discrete)
    return False


def _without_abs(side: Node) -> Node:
    return side.args[0] if isinstance(side, Call) and side.name == "abs" else side


def _statistics(root: Node) -> Iterator[Node]:
    """The outermost parts that are read off a sample, follow from its summaries, or have a name of their own."""
    is_named = isinstance(root, Alias) and (_is_of_sample(root) or (isinstance(root.shown, Name) and names(root)))
    if is_named or isinstance(root, Reduction | Indexed):
        yield root
    else:
        for child in root.children():
            yield from _statistics(child)


def _is_of_sample(part: Node) -> bool:
    """A summary's value stands under the statistic as an Alias, so what is shown counts too."""
    inner = (part.shown,) if isinstance(part, Alias) else ()
    return isinstance(part, Reduction | Indexed) or any(map(_is_of_sample, (*inner, *part.children())))


def _is_derived(statistic: Node) -> bool:
    """Whether it is the name of a formula in other statistics, as s and t are."""
    if not isinstance(statistic, Alias) or any(isinstance(each, Indexed) for each in walk(statistic.shown)):
        return False
    return not isinstance(statistic.meaning, Reduction | Indexed) and not _is_summary(statistic.meaning)


def _is_summary(part: Node) -> bool:
    return isinstance(part, Alias) and isinstance(part.shown, Reduction)


def datum(name: str, number: Any) -> Rel:
    """`σ² = 3`, if that is what was typed."""
    square = square_of_root(number)
    return equal(Name(name) ** 2, as_typed(square)) if square else equal(Name(name), as_typed(number))


def as_typed(number: Any) -> Node:
    """A datum as it was most likely written: 0.25, but 1/3."""
    exact = as_fraction(number)
    written = decimal(exact, 17)
    return node(exact) if exact.denominator == 1 else written if literal(written) == exact else as_node(exact)


def in_digits(number: Number) -> Node:
    """A short fraction or decimal exactly, and any other number rounded."""
    if not isinstance(number, Fraction) and abs(number) == float("inf"):
        return INFINITY if number > 0 else -INFINITY
    if not isinstance(number, Fraction | float):
        power = int(MP.floor(MP.log10(abs(number))))
        return decimal(float(number / MP.mpf(10) ** power), _DIGITS) * node(10) ** node(power)
    if isinstance(number, Fraction) and number.denominator == 1 and abs(number) < 10**15:
        return node(number)
    short = decimal(number, _DIGITS)
    if isinstance(number, float):
        return short
    simple = abs(number) < 1 and number.denominator <= 20
    return short if number.denominator >= 10_000 or (literal(short) == number and not simple) else as_node(number)


def ending_in(sides: list[Node], number: Number) -> Rel:
    """The sides, then the exact value where it is short, then the decimal."""
    shown = in_digits(number)
    is_exact = isinstance(number, Fraction) and literal(shown) == number
    terms = [side for k, side in enumerate(sides) if side not in sides[:k] and (k == 0 or side != shown)]
    if not is_exact:
        whole = isinstance(number, float) and (number.is_integer() or abs(number) == float("inf"))
        return Rel((*terms, shown), (*"=" * (len(terms) - 1), "=" if whole else "≈"))
    chain = equal(*terms, shown)
    return chain if isinstance(shown.operand if isinstance(shown, Neg) else shown, Num) else with_decimal(chain, number)
