"""From a student's text to what it claims: a label, and the formulas that are said to be the answer."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from symbayes.errors import TextError
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.spellings import with_plain_ranges, with_plain_words
from symbayes.grading.readings import respelt
from symbayes.model.data import of_sample
from symbayes.model.problem import Estimate, Find
from symbayes.syntax.reading import Forks, Scope, read_cases, read_list
from symbayes.syntax.tree import Call, Derivative, Div, Group, Indexed, Mul, Name, Node, Operator, Pow, Rel, equal
from symbayes.syntax.vocabulary import FUNCTIONS, QUESTIONS
from symbayes.syntax.walk import rewrite

_CHAINING = frozenset({"=", "≈", "∝", "~"})

# A label need not be in the problem's own names: `p`, `s^2`, `\pi(\theta|x)`, `P(R|C)`, or nothing at all.
LOOSE_LABEL = re.compile(
    r"""(?P<opening>(?:[$\s]|\\[\[(]|\\boxed\{|\\displaystyle)*)
        (?:(?:\d\d\\?%\s*)?(?:[^\W\d]|\\[a-zA-Z])(?:[\w\\{}^*\u0300-\u036f]|(?<=\\hat)\ ){0,30}
           (?:\s*(?P<arguments>[(\[][^=≈∝]{1,40}?[)\]])|\s*(?:\||\\mid)[\w\s,]{1,20})?)?
        \s*(?:(?P<proportional>∝|\\propto)|(?<![<>!])=|≈|~|∼|∈|\\approx|\\sim\b|\\in\b)""",
    re.X,
)
LEAD_IN = re.compile(r"^(?:~(?=\s*[\d.])|=>|[⇒∴]|\\(?:therefore|Rightarrow|implies)\b)\s*")
_BETWEEN_BOXES = re.compile(r"(?<=\})(?:\s|\\q?quad\b|\\[,; ])*(?=\\boxed)")
_OF_A_SAMPLE = re.compile(r"\b(?:var|sd|std|cov|corr?)\(")
_NUMBER = r"[-−]?(?:\d+/\d+|\d*\.?\d+ ?%?|\\[dt]?frac\{\d+\}\{\d+\})"
_RESTATED = re.compile(rf"((?:^|[=≈] ?){_NUMBER}) \((?:[≈=~]|or |i\.e\.)? ?({_NUMBER})\)$")  # as in `3.5 (7/2)`
# Spellings of numbers that have one reading only where they are the whole answer, or a whole link of it.
_NUMERALS = {
    re.compile(r"^([-−]?[1-9]\d{0,2}),(\d{3}\.\d+)$"): r"\1\2",
    re.compile(r"(≈|\\approx) ?0$"): r"\1 0.000",  # as a table has it
    re.compile(r"^([\d.]+) ?per ?cent$"): r"\1%",
    re.compile(
        r"""((?:^|[=≈$]|\\approx|\\boxed\{|\\[\[(])\s*\d+)  # a mixed number
            (\s*\\[dt]?frac(?:\{\d+\}\{\d+\}|\d\d)|\s*[¼½¾⅐-⅞])(?=\s*(?:$|[=≈$}]|\\approx|\\[])]))""",
        re.X,
    ): r"\1 + \2",
}


@dataclass(frozen=True, slots=True)
class Claim:
    read: Node  # all of it
    proportional: bool = False
    letter: str = ""  # that the answer used for the variable of a law

    @property
    def terms(self) -> tuple[Node, ...]:
        """The links of `a = b ≈ c`, or else the whole."""
        match self.read:
            case Rel(terms, ops) if set(ops) <= _CHAINING or (ops == ("in",) and isinstance(terms[1], Group)):
                return terms
        return (self.read,)


def claim_in(text: str, key: Key, forks: Forks, scope: Scope | None = None) -> Claim:
    """Of several labelled answers, the one labelled as this result. Raises TextError."""
    proportional, scope = False, replace(scope or key.scope, forks=forks)
    text = respelt(LEAD_IN.sub("", text), scope)
    restated = _RESTATED.search(text)
    if restated and re.search("[.%]", restated[0]) and not scope.turns(text, restated.end(1), "type = or *"):
        text = _RESTATED.sub(r"\1 ≈ \2", text)
    for spelling, meaning in _NUMERALS.items():
        text = spelling.sub(meaning, text)
    if text.count(r"\boxed") > 1:
        text = _BETWEEN_BOXES.sub(", ", text)
    try:
        items = _items(text, key, scope)
    except TextError:
        label = LOOSE_LABEL.match(text)
        is_accepting = key.question == "Test" and text[:1] in "Aa"  # the region that is not asked for
        if label is None or is_accepting or (label["arguments"] and key.is_estimate):  # g(θ) = ... is an equation
            raise
        items, proportional = _items(label["opening"] + text[label.end() :], key, scope), bool(label["proportional"])
    if key.is_estimate and _OF_A_SAMPLE.search(text):
        items = tuple(rewrite(item, partial(_as_a_statistic, scope=scope)) for item in items)
    items = _paired(items, key, scope, text)
    labelled = [item for item in items if isinstance(item, Rel) and is_label(item.terms[0])]
    own = [item for item in labelled if key.is_own(item.terms[0])]
    if len(own) == 1 and len(labelled) == len(items):
        items = (own[0],)
    whole = items[0] if len(items) == 1 else Group("()", items)
    return Claim(whole, proportional or (isinstance(whole, Rel) and "∝" in whole.ops))


def _as_a_statistic(part: Node, scope: Scope) -> Node:
    """`var(x)` in an estimate is the sample's, on whose divisor books and programs differ."""
    if not (isinstance(part, Operator) and isinstance(found := of_sample(part, scope), Div)):
        return part
    squares, divisor = found.children()
    return squares / (divisor + 1) if scope.turns("var", 0, "write the sample variance out") else found


def _paired(items: tuple[Node, ...], key: Key, scope: Scope, text: str) -> tuple[Node, ...]:
    """`(a, b) = (u, v)` and `a, b = u, v` as an equation for each. A bare `(u, v)` is in the order of the question."""
    if not (isinstance(key.goal, Estimate) and key.goal.targets[1:]):
        return items
    match items:
        case (Rel((Group(_, labels), Group(_, values)), ("=",)),):
            pass
        case (first, Rel((second, value), ("=",)), last) if is_label(first):
            labels, values = (first, second), (value, last)
        case (Group("()" | "[]", values),) if not (key.result.bounds or key.problem.plates or Rel in map(type, values)):
            labels = key.goal.targets[:: -1 if scope.turns(text, 0, "say which value is which") else 1]
        case _:
            return items
    return tuple(map(equal, labels, values)) if len(labels) == len(values) else items


def _items(text: str, key: Key, scope: Scope) -> tuple[Node, ...]:
    """A question about random variables may have an answer with a range, or by cases."""
    is_about_laws = key.problem.laws or key.result.law
    if is_about_laws and isinstance(key.goal, Find) and key.question not in QUESTIONS and not key.result.best:
        with suppress(TextError):
            return (read_cases(text if key.shape else with_plain_ranges(with_plain_words(text), ""), scope),)
    return read_list(text, scope)


def is_label(term: Node) -> bool:
    """Whether it names a quantity, where a formula would compute one."""
    match term:
        case Pow(Name() | Call("hat") as base, _):
            return is_label(base)
        case Mul((Name("pi" | "p" | "f" | "g" | "I" | "L" | "l"), Name() | Pow(Name()))):  # π(θ), where π is a name
            return True
        case Call("log", (Call() | Operator() as inside,)):
            return is_label(inside)
        case Call(name):
            return name not in FUNCTIONS and (name in ("hat", "L", "l", "ell") or name in QUESTIONS)
    return isinstance(term, Name | Indexed | Operator | Derivative)
