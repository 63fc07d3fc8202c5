"""The letters of a test or an interval, such as z, se and the critical value, which students use unannounced."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from symbayes.grading.answers.key import Key
from symbayes.grading.answers.vocabulary import INTERVALS, P_VALUE, TESTS
from symbayes.model.problem import Find
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Alias, Call, Logic, Name, Node, Rel, call, node
from symbayes.syntax.walk import literal, walk, without_aliases

USUAL_LEVEL = Fraction(1, 20)

_STANDARD = call("Normal", 0, 1)
_POINT = r"(?:\\?alpha|α)(?: ?/ ?2)?"
_SYNONYMS = {
    "se": r"(?i:(?:standard|std\.?) error(?: of the mean)?(?: \(?se\)?)?|s\.e\.?|sem?)",
    "margin": r"(?i:margin(?: of error)?(?: \(?(?:mo?)?e\)?)?|mo?e)|E(?= ?=)",
    "df": r"(?i:degrees of freedom|d\.?o?f\.?)|ν",
    "alpha": r"(?i:significance level(?: α| alpha)?)|α",
    "lower": r"(?i:lower(?: limit| bound| end)?)(?= ?=)",
    "upper": r"(?i:upper(?: limit| bound| end)?)(?= ?=)",
    "pvalue": rf"{P_VALUE}(?= ?[<>≤≥])",
}
_CRITICAL = (
    rf"(?:(?i:critical (?:value|point))(?: is|:)? )?@(?:\^?\*|\^\{{\*\}}|[-_ ]?\{{?crit\w*\}}?|_?c\b"
    rf"|_?[{{(]?(?:1 ?- ?)?{_POINT}(?:, ?n ?- ?1)?(?:(?<=[2aα1])[}})])?)"
    r"|(?i:critical (?:@[- ]?)?(?:values?|points?)|critical @)(?:(?: is| are|:)? @(?= ?=))?"
)
_OBSERVED = (
    r"(?i:(?:test )?statistic)(?:(?: is|:)? @(?= ?=))?"
    r"|@(?:[-_ ]?\{?(?:obs|stat|calc|score|test)[a-z]*\}?|_0|₀)?"
)
_AT_A_LEVEL = re.compile(r"(?:for|at) (?:an? |the )?(\d+) ?%(?: confidence| CI)?(?: level| interval)?[,:] ", re.I)
_TABULATED = r"@_?(?:[{(]([\d., ]+)[})]|(0?\.\d+(?:,\d+)?))"
_TAIL = r"Pr?\( ?(?P<bar>\|?)@(?:_?\{?\(?(?P<df>\d+)\)?\}?)?(?P=bar) ?(?P<sign>[<>]=?|[≤≥]) ?(?P<point>[^()<>≤≥]+)\)"


def hypotheses(key: Key) -> tuple[Rel, ...]:
    """The null and the alternative, if a test of one relation against another is asked for."""
    match key.subject:
        case Call(name, (Logic("vs", (Rel() as null, Rel() as alternative)), *_)) if name in TESTS:
            return null, alternative
    return ()


def level(key: Key) -> Fraction | None:
    """The α of a test or an interval. A p-value is held against the usual one."""
    stated = [*key.subject.children()][1:]
    share = literal(stated[0]) if stated else USUAL_LEVEL
    return 1 - share if share and stated and key.question in INTERVALS else share


@lru_cache(maxsize=128)
def pivot(key: Key) -> tuple[str, Call] | None:
    """The letter and the law of the solution's statistic, if that is a z or a t."""
    if key.question not in (*INTERVALS[:2], *TESTS):
        return None
    for part in (part for each in _formulas(key) for part in walk(without_aliases(each))):
        match part:
            case Call("quantile" | "cdf", (Call("StudentT") as law, _)):
                return "t", law
            case Call(name, args) if name == "Phi" or (name == "quantile" and args[0] == _STANDARD):
                return "z", _STANDARD
    return None


def _formulas(key: Key) -> tuple[Node, ...]:
    return key.result.bounds or tuple(filter(None, [key.result.formula]))


def _tail(key: Key) -> Fraction | None:
    """The probability beyond the critical value."""
    is_one_sided = any(each.ops[0][0] in "<>" for each in hypotheses(key))
    return (share := level(key)) and (share if is_one_sided else share / 2)


@lru_cache(maxsize=128)
def letters_in(key: Key) -> dict[str, Node]:
    """What each stands for in the solution. None is a name of the problem."""
    if key.question not in (*INTERVALS[:2], *TESTS):
        return {}
    parts = (part for each in _formulas(key) for part in walk(each))
    found = {each.shown.id: each.meaning for each in parts if isinstance(each, Alias) and isinstance(each.shown, Name)}
    if (own := pivot(key)) and (tail := _tail(key)):
        found |= {"critical": call("quantile", own[1], node(1 - tail)), "alpha": node(level(key) or 0)}
        found |= {"df": own[1].args[0]} if own[0] == "t" else {}
    if bounds := key.result.bounds:
        upper = walk(without_aliases(bounds[1]))
        point = next((each for each in upper if isinstance(each, Call) and each.name == "quantile"), None)
        found |= {"margin": (bounds[1] - bounds[0]) / 2, "lower": bounds[0], "upper": bounds[1]}
        found |= {"z": point, "t": point} if point else {}
    elif key.question == "PValue" and key.result.formula:
        found["pvalue"] = key.result.formula
    elif own and own[0] in found and (both := hypotheses(key)):
        statistic, side = found[own[0]], both[1].ops[0][0]
        below = -statistic if side == ">" else statistic if side == "<" else -call("abs", statistic)
        found["pvalue"] = (1 if side in "<>" else 2) * call("cdf", own[1], below)
    if "s" in found and len(key.scope.samples) == 1:
        found["se"] = found["s"] / call("sqrt", next(iter(key.scope.samples.values())).high)
    elif len(key.unknowns) == 1:
        with suppress(Unevaluable):
            found["se"] = key.worked(Find(call("SE", call("hat", Name(key.unknowns[0])))))
    if len(laws := key.problem.symbols.laws) == 1 and laws[0].written.name == "Normal":
        slots = laws[0].parameters
        found["sigma"] = slots["sd"] if "sd" in slots else call("sqrt", slots.get("var") or 1 / slots["precision"])
    return {name: without_aliases(each) for name, each in found.items() if name not in key.problem.order}


def freedom(key: Key) -> Fraction | None:
    """The degrees of freedom of a t on the problem's data."""
    with suppress(KeyError, Undefined, Unevaluable):
        found = value(letters_in(key)["df"], Environment(key.problem.data))
        return found if isinstance(found, Fraction) else None
    return None


def with_usual_letters(text: str, key: Key) -> str:
    """`SE`, `z*`, `z_{0.025}` and `Z` as `letters_in` has them, and `P(Z > 2)` by the statistic's law."""
    if not (own := pivot(key)) or {own[0], own[0].upper()} & {*key.own_names}:
        return text
    (letter, law), letters = own, letters_in(key)

    def replaced(pattern: str, name: str, text: str) -> str:
        whole = rf"(?<![\w\\])(?:{pattern})(?!\w)".replace("@", f"[{letter}{letter.upper()}]")
        is_free = name in letters
        return re.sub(whole, lambda found: name if is_free and found[0] not in key.own_names else found[0], text)

    def tail(found: re.Match[str]) -> str:
        if found["df"] and int(found["df"]) != freedom(key):
            return found[0]
        below = f"Phi({found['point']})" if letter == "z" else f"cdf({plain(law)}, {found['point']})"
        if found["sign"][0] in ">≥":
            return f"(2*(1 - {below}))" if found["bar"] else f"(1 - {below})"
        return f"(2*{below} - 1)" if found["bar"] else f"({below})"

    def tabulated(found: re.Match[str]) -> str:
        numbers = {*map(Fraction, re.findall(r"\d*\.?\d+", found[1] or found[2]))} - {freedom(key)}
        share = _tail(key)
        return "critical" if share and numbers in ({share}, {1 - share}) else found[0]

    either = f"[{letter}{letter.upper()}]"
    text = re.sub(_TAIL.replace("@", either), tail, text)
    text = re.sub(r"(?<![\w\\])" + _TABULATED.replace("@", either), tabulated, text)
    if key.result.bounds:  # where z is the critical value, so that its star may also be a product's
        text = re.sub(rf"(?<![\w\\]){either}\*(?= ?[\w(\\√])", "critical*", text)
    text = replaced(_CRITICAL, "critical", text)
    text = re.sub(r"critical(?: is|[:,])? critical", "critical", text)
    text = text if key.result.bounds else _under_the_null(replaced(_OBSERVED, letter, text), letter, key)
    if len(key.scope.samples) == 1:
        text = re.sub(r"^(?i:mean|average)(?= ?=)", f"mean({min(key.scope.samples)})", text)
    if (said := _AT_A_LEVEL.match(text)) and level(key) == abs(bool(key.result.bounds) - Fraction(said[1]) / 100):
        text = text[said.end() :]
    for name, synonyms in _SYNONYMS.items():
        text = replaced(synonyms, name, text)
    text = re.sub(rf"^(?:[Tt]he )?({'|'.join(letters)})(?: is| are|:) (?=[-−±]?[\d.(])", r"\1 = ", text)
    sides = {each.ops[0][0] for each in hypotheses(key)}
    signs = "-−" if "<" in sides else "" if ">" in sides else "±"  # which only say where the tails are
    return re.sub(rf"^((?:critical|margin) ?[=≈] ?)[{signs}+] ?(?=[\d.]+$)", r"\1", text)


def _under_the_null(text: str, letter: str, key: Key) -> str:
    """μ₀ is the null's value, and so is μ in the statistic. With no data, a z that is a number is the critical one."""
    if key.result.number is None:
        text = re.sub(rf"^{letter}(?= ?= ?[-−±]?[\d.]+$)", "critical", text)
    if not (both := hypotheses(key)) or both[0].terms[0] != Name("mu") or {"mu0", "mu_0"} & {*key.problem.order}:
        return text
    zero = r"(?:_?0|_\{0\}|₀)" + "?" * bool(re.match(rf"{letter} ?=", text))
    return re.sub(rf"(?:\\?mu|μ){zero}(?![\w₀])", f"({plain(both[0].terms[1])})", text)


def written_out(text: str, key: Key) -> str:
    """With each letter's meaning in its place."""
    letters = letters_in(key)

    def meaning(word: re.Match[str]) -> str:
        name = word[0].replace("σ", "sigma")
        return f"({plain(letters[name])})" if name in letters else word[0]

    return re.sub(r"(?<![\w\\])[^\W\d_]+(?![\w'’])", meaning, text) if letters else text
