"""Spells out what working leaves unsaid or puts in words: `l'`, `d/dθ =`, `posterior`, `int_0^1`, `[F]_a^b`."""

import re

from symbayes.errors import TextError
from symbayes.grading.answers.key import Key
from symbayes.model.problem import Estimate
from symbayes.syntax.printing import plain, unicode
from symbayes.syntax.reading import Scope
from symbayes.syntax.tree import Name, Node, Operator, Pow, call
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import names

FUNCTION = "thefunction"  # stands for what a derivative is taken of, where the line does not say

_MOST_FUNCTIONS = 4
_SIGN_FOLLOWS = r"(?= ?(?:[=<>≤≥]|\\[lg](?:eq?|t)(?![a-z])))"
_BARE_DERIVATIVE = re.compile(
    r"(?<![\w^])(?:[d∂](?:\^?2|²)? ?/ ?[d∂] ?\\?[^\W\d]+(?:\^?2|²)?"
    r"|\\frac\{(?:d|\\partial)(?:\^\{?2\}?)?\}\{(?:[^{}]|\{2\})+\})" + _SIGN_FOLLOWS
)
_DERIVATIVE_IN_WORDS = re.compile(
    r"^(?:(first|1st)|(?P<second>second|2nd))? ?(?:deriv(?:ative)?|diff)" + _SIGN_FOLLOWS, re.I
)
_TEX_PRIMES = re.compile(r"\^\{((?:\\(?:double)?prime ?)+)\}")
_PRIMED = re.compile(r"(?<![^\W\d])(\\?[^\W\d]+)['’′″]+(?![\w'’′″]| ?\(| ?\\left)")
_QUANTITY = re.compile(
    r"(?<![\w\\])(?P<minus>negative )?(?P<log>(?:log|ln)[- ]?(?:of )?(?:the )?)?"
    r"(?P<word>likelihood|lik|prior|posterior|post|score|information"
    r"|(?:fisher|sample|population) \w+|MLE|MAP|MoM)(?: function| density| pdf)?"
    r"(?= ?(?:[=∝×·*+)⇒]|x |$|\\(?:propto|times|cdot)))",
    re.I,
)
_INITIALS = re.compile(r"(?:\b|(?<=[d∂]))(N?LL|n?ll)\b")
_LIMIT = r"\{(?:[^{}]|\{[^{}]*\})*\}|\([^()]*\)|-?(?:[\d.]+|\\?[^\W\d]+|∞)"
_INTEGRAL = re.compile(r"(?<![\w\\])int(?:egral)?(?= ?_)")
_LIMITS_LAST = re.compile(r"(?:\b(?:the )?integral|∫) of ([^=]+?)( ?d[a-z])? from (\S+) to ([^\s,]+)")
_INTEGRAL_IN_WORDS = re.compile(r"(?:\bint(?:egral)?|∫) ?(?:from )?(\S+) to (\S+) (?:of )?")
_DIFFERENTIAL = re.compile(r"(?:∫|\\int).*?(?:\bd|(?<=[\d})])d|\{d\}|\\differentialD) ?([a-z])\b")
_BETWEEN = re.compile(
    rf"(?:\\left)?\[(?P<body>[^][]+?)(?:\\right)?\]"
    rf"(?:_(?P<low>{_LIMIT})\^(?P<high>{_LIMIT})| (?:from )?(?P<start>{_LIMIT}) to (?P<end>{_LIMIT}))"
)
_STARRED = re.compile(r"(\\?[^\W\d]+)\*(?= ?=)")
_LOGARITHM_PRIMED = re.compile(r"(?:\(\\?(?:ln|log) ?L\)|\\?(?:ln|log) ?(?:L|\(L\)))(?=['’′″])")
_BRACKET_PRIMED = re.compile(r"(?!.*\bPr?\b).*[)\]]['’′″]")
_FOLLOWS = re.compile(r"^(?i:posterior)(?: distribution)? ?(?:~|∼|\\sim|=|is(?: an?)?) ?(?=[A-Z][a-zA-Z]*\()(?![LP]\()")
_BARE_INFORMATION = re.compile(r"(?<![\w\\{])I(?= ?=|$)")
_OF_A_NUMBER = re.compile(r"(?<![\w\\])([PF])\((-?[\d.]+|m)\)")
_MOMENT = re.compile(r"^(?:(?P<mean>mean|expectation|expected value)|var|variance)(?= ?=)", re.I)
_GENERATING = re.compile(
    r"(?<![\w\\])M(?P<before>['’′″]*)(?:_\{?(?P<of>\w)\}?)?(?P<after>['’′″]*)(?:\\left)?\((?P<at>[^()]+?)(?:\\right)?\)"
)


class Shorthand:
    """Remembers what earlier lines were about."""

    def __init__(self, key: Key) -> None:
        self.problem, model = key.problem, key.problem.model
        unknowns = model.unknowns if model else ()
        self.unknown = unknowns[0] if len(unknowns) == 1 else None
        self.labels = _labels(key, self.unknown)
        self.question, self.variable = key.question, _only_variable(key)
        self.generated = _generated(key)
        self.points: tuple[str, ...] = ()  # the letter of a generating function that the student brings in
        self.letter = ""  # the variable of the last integral
        # The ways to read FUNCTION, the likeliest first.
        self.functions: tuple[Node, ...] = () if not model or model.priors else (Name("ell"), Name("L"))

    @property
    def nouns(self) -> tuple[str, ...]:
        """The words for what a bare formula may be said to be, as in "the score is n/θ". A kernel is no density."""
        derivatives = ("derivative", "first derivative", "second derivative") * bool(self.unknown)
        nouns = (*(self.labels.keys() - {"prior", "posterior", "post"}), *derivatives)
        spellings = (plain(self.unknown), unicode(self.unknown)) if self.unknown else ()
        return (*nouns, *(f"{noun} {word} {each}" for noun in nouns for word in ("of", "for") for each in spellings))

    def spelt_out(self, text: str, scope: Scope) -> str:
        text = self._with_integrals(text, scope)
        text = _TEX_PRIMES.sub(lambda found: "'" * (found[1].count("prime") + found[1].count("double")), text)
        if self.generated and "M" not in scope.names:
            text = _GENERATING.sub(self._generating, text)
        if self.variable:
            text = self._about_the_variable(text, scope)
        if self.problem.model is None:
            return text
        if posterior := self.labels.get("posterior"):
            text = _FOLLOWS.sub(f"{posterior[2:-1]} ~ ", text)
        text = _QUANTITY.sub(self._quantity, _STARRED.sub(r"hat(\1)", text))
        text = _LOGARITHM_PRIMED.sub(" ell", _INITIALS.sub(lambda found: _initials(found[0], scope), text))
        if _BRACKET_PRIMED.match(text):
            raise TextError("type a derivative as in dl/dtheta.", text, 0)
        if self.unknown and self.question in ("Fisher", "CRLB") and "I" not in scope.names:
            text = _BARE_INFORMATION.sub(f"I({plain(self.unknown)})", text)
        if self.unknown:
            text = _PRIMED.sub(lambda found: self._primed(found, scope), text)
            if self.functions and (found := _DERIVATIVE_IN_WORDS.match(text)):
                variable = self._varied(found, scope)
                text = f"diff({FUNCTION}, {variable}, {2 if found['second'] else 1}){text[found.end() :]}"
        return _BARE_DERIVATIVE.sub(rf"\g<0> ({FUNCTION})", text) if self.functions else text

    def with_own_label(self, text: str, scope: Scope) -> str:
        """`bias =` as `Bias =`."""
        own = re.match(rf"(?:{self.question})(?= ?[=≈])", text, re.I)
        is_meant = (
            own and self.question in QUESTIONS and own[0] not in scope.names and own[0].lower() not in self.labels
        )
        return self.question + text[own.end() :] if own and is_meant else text

    def function(self, scope: Scope) -> Node:
        advice = "say what is differentiated, as in dl/dtheta"
        others = (each for place, each in enumerate(self.functions[1:]) if scope.turns(FUNCTION, place, advice))
        return next(others, self.functions[0])

    def follow(self, label: Node, formula: Node, is_exact: bool) -> None:
        """Takes note of a line that gives a function of the unknowns. A kernel is differentiated by its logarithm."""
        is_logarithm = getattr(label, "name", getattr(label, "id", "")) in ("log", "l", "ell")
        first = label if is_exact or is_logarithm else call("log", label)
        others = (formula,) if is_logarithm else (formula, call("log", formula))
        prior = self.problem.model.prior if self.problem.model and self.problem.model.priors else None
        whole = Name("ell") + call("log", prior) if prior else Name("ell")
        self.functions = tuple(dict.fromkeys((first, whole, *others)))

    def allow(self, slope: Node) -> None:
        """Takes note of a derivative, which a bare `d/dθ` may take again."""
        if self.functions and slope not in self.functions:
            self.functions = (*self.functions[:_MOST_FUNCTIONS], slope)

    def _about_the_variable(self, text: str, scope: Scope) -> str:
        """`mean =`, `Var =`, `P(0)` and `F(1)`."""

        law = self.problem.laws[0]
        is_cdf = (
            self.question in ("P", "Median") and law.written.name != "Normal"
        )  # or else F may be an antiderivative, or Φ

        def chance(found: re.Match[str]) -> str:
            sign = "<=" if found[1] == "F" else "="
            is_meant = found[1] not in scope.names and (is_cdf if found[1] == "F" else law.discrete)
            return f"P({self.variable} {sign} {found[2]})" if is_meant else found[0]

        def moment(found: re.Match[str]) -> str:
            return found[0] if found[0] in scope.names else f"{'E' if found['mean'] else 'Var'}[{self.variable}]"

        return _MOMENT.sub(moment, _OF_A_NUMBER.sub(chance, text))

    def _generating(self, found: re.Match[str]) -> str:
        """M⁽ᵏ⁾(t) is E[Xᵏ exp(tX)]."""
        variable, at, primes = self.generated, found["at"].strip(), found["before"] + found["after"]
        if (found["of"] or variable).lower() != variable.lower() or at.lower() == variable.lower():
            return found[0]
        if at in ("t", "s") and at not in (*self.problem.order, *self.points):
            self.points += (at,)
        factors = [f"{variable}^{len(primes) + primes.count('″')}"] * bool(primes) + [f"exp(({at})*{variable})"] * (
            at != "0"
        )
        return f" E[{'*'.join(factors) or 1}]".replace("^1*", "*").replace("^1]", "]")

    def _varied(self, found: re.Match[str], scope: Scope) -> str:
        """That of a derivative which names none. It may be σ or σ²."""
        assert self.unknown is not None
        name = self.unknown.base if isinstance(self.unknown, Pow) else self.unknown
        may_turn = plain(name) in scope.squares
        if may_turn and scope.turns(found.string, found.start(), "say what the derivative is in"):
            return plain(name**2 if name == self.unknown else name)
        return plain(self.unknown)

    def _primed(self, found: re.Match[str], scope: Scope) -> str:
        label = found[1].lstrip("\\").replace("ℓ", "ell")
        is_label = label in scope.labels and label not in self.problem.order
        return f"{found[0]}({self._varied(found, scope)})" if is_label else found[0]

    def _quantity(self, found: re.Match[str]) -> str:
        label = self.labels.get(found["word"].lower())
        if label is None or found["word"] in self.problem.order:
            return found[0]
        return "-" * bool(found["minus"]) + (f"log({label})" if found["log"] else label)

    def _with_integrals(self, text: str, scope: Scope) -> str:
        """`[F]_a^b` is the integral of F′, in the variable of the integral before it."""
        letter = self.variable.lower()
        text = _LIMITS_LAST.sub(
            lambda found: f"∫_{{{found[3]}}}^{{{found[4]}}} ({found[1]}) {found[2] or 'd' + letter}", text
        )
        if "int" not in scope.names:
            text = _INTEGRAL.sub("∫", _INTEGRAL_IN_WORDS.sub(r"∫_{\1}^{\2} ", text))
        if re.search(r"∫|\\int|\] ?(?:_|from)|\^\{?inf", text):
            text = re.sub(r"(?<![a-zA-Z\\])inf(?:inity|ty)?\b", "∞", text)
        if letters := _DIFFERENTIAL.findall(text):
            self.letter = letters[0] if len({*letters}) == 1 else ""

        def between(found: re.Match[str]) -> str:
            if self.letter not in re.sub(r"exp|max|\\[a-z]+", "", found["body"]):  # the variable has been changed
                raise TextError("say what the limits are put in for.", text, found.start())
            low, high = found["low"] or found["start"], found["high"] or found["end"]
            return f"(∫_{{{low}}}^{{{high}}} diff({found['body']}, {self.letter}) d{self.letter})"

        return _BETWEEN.sub(between, text) if self.letter else text


def _initials(word: str, scope: Scope) -> str:
    if {word, word[-1]} & {*scope.names} or word in scope.labels:
        return word
    return " (-ell)" if len(word) == 3 else "ell"


def _only_variable(key: Key) -> str:
    """The name of the one random variable that the working can be about, if there is one."""
    problem = key.problem
    by_moments = isinstance(key.goal, Estimate) and key.goal.method == "moments"
    is_plain = by_moments or not (problem.scope.samples or key.is_estimate)
    is_own = not isinstance(key.subject, Operator) or key.question == "P" or isinstance(key.subject.args[0], Name)
    return next(iter(key.outcomes)) if is_plain and is_own and len(key.outcomes) == len(problem.laws) == 1 else ""


def _generated(key: Key) -> str:
    """The name of the variable whose moment generating function `M(t)` is: the one asked about, or the only one."""
    match key.subject:
        case Operator("E" | "Var", (about,), ()) if not key.problem.scope.samples:
            random = key.outcomes.intersection(names(about))
            return min(random) if len(random) == 1 else ""
    return ""


def _labels(key: Key, unknown: Node | None) -> dict[str, str]:
    """The symbols for each quantity that has a name in words."""
    if (model := key.problem.model) is None:
        return {}
    labels = {"likelihood": "L", "lik": "L"}
    if priored := ", ".join(plain(each) for law in model.priors for each in law.variables):
        labels |= {"prior": f"P({priored})", "posterior": f"P({priored} | data)"}
        labels["post"] = labels["posterior"]
    if len(model.observed) == 1 and (sample := next(iter(model.observed))) in key.problem.scope.samples:
        labels |= {"sample mean": f"mean({sample})", "population mean": f"E[{sample}]"}
    if unknown:
        labels |= {"score": "ell'"} | dict.fromkeys(("information", "fisher information"), f"Fisher({plain(unknown)})")
        if isinstance(key.goal, Estimate):
            labels[key.goal.method.lower().replace("moments", "mom")] = f"hat({plain(unknown)})"
    return labels
