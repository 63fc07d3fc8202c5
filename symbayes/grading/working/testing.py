"""What working for a test says besides its sums: the hypotheses, the statistic's law, the rule and the decision."""

import re
from collections.abc import Iterator
from typing import Literal

from symbayes.grading.answers import check, conclusions
from symbayes.grading.answers.clauses import holds_on_data
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.letters import freedom, hypotheses, level, pivot, written_out
from symbayes.grading.answers.vocabulary import NULL, P_VALUE
from symbayes.grading.verdict import Verdict
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Call, Rel, node
from symbayes.syntax.walk import literal

Role = Literal["null", "alternative", "law", "rule", "inequality", "p-value", "decision"]

_ALTERNATIVE = r"(?:the )?(?:alternative(?: hypothesis)?|H_?\{?[1₁aₐ]\}?)"
_HYPOTHESIS = re.compile(rf"(?:^(?:hypotheses:|(?:we )?test:?) )?(?:(?:({NULL})|{_ALTERNATIVE}) ?)+(?::| is) ?", re.I)
_BETWEEN = re.compile(r"(?:[,;. ]|\b(?:vs|versus|against|and)\b)+$")
_UNDER = re.compile(rf"^(?:under {NULL}|(?:if|assuming) {NULL} is true)[,:]? |,? under {NULL}$", re.I)
_LAW = re.compile(r"(?P<line>(?:test statistic:? )?[zt] ?(?:=[^~]+?)?) ?(?:~|∼|\\sim) ?(?P<law>[^~]+)", re.I)
_LAW_OF_THE_MEAN = re.compile(r"(?:[a-z] ?bar|[a-z]\u0304|\\bar\{\w\}) ?(?:~|\\sim) ?N(?:ormal)?\((.+),(.+)\)", re.I)
_RULE = re.compile(r"(?:we )?reject\b[^,]* (?:if|iff|when)\b.+|(?:the )?(?:rejection|critical) region\b.+", re.I)
_LEAD = re.compile(
    r"^(?:(?:so|hence|thus|therefore|since|because|as|i\.e\.|decision|conclusion|rule)[,:]? |[⇒∴] ?)+", re.I
)
_JOINT = re.compile(
    r"[,;.:]? (?:and )?(?:so|hence|thus|therefore|since|because|as),? |[,;.:] | ?(?:[-=]>|[→⇒]) ?| (?=we )"
)
_COMPARED = re.compile(rf"({P_VALUE} ?[=≈].*\d) ?([<>≤≥]=? ?(?:[\d.]+%?|α|alpha))")
_INEQUALITY = re.compile(r"(?!.*\bPr?[(\[])(?:[^=≈:]|(?<=[<>])=)*(?:[<>≤≥]=?|\\[lg]eq?\b)(?:[^≈:])*")
_BY_P_VALUE = re.compile(rf".* (?:if|iff|when) (?:the )?{P_VALUE} ?(?:<=?|≤) ?([\d.]+%?)")


def parts_of(line: str, key: Key) -> Iterator[tuple[Role | None, str]]:
    """A line taken apart by its words. A part with no role is maths, as in any other working."""
    if not hypotheses(key):
        yield None, line
        return
    bare = _LEAD.sub("", line.rstrip(". "))
    before, *labelled = _HYPOTHESIS.split(bare)
    if labelled and not before:
        for null, claim in zip(labelled[::2], labelled[1::2], strict=True):
            yield "null" if null else "alternative", _BETWEEN.sub("", claim)
    elif _RULE.fullmatch(bare):
        yield "rule", bare
    elif any(map(conclusions.is_decision, parts := _JOINT.split(bare))):
        for part in parts:
            if conclusions.is_decision(part):
                yield "decision", part
            else:
                yield from _in_maths(part, key)
    elif key.question == "Test" and key.result.number is None and _INEQUALITY.fullmatch(bare):
        yield "inequality", bare
    else:
        yield from _in_maths(line, key)


def _in_maths(text: str, key: Key) -> Iterator[tuple[Role | None, str]]:
    if conclusions.may_contradict(text, key):
        yield "decision", text
    elif law := _LAW.fullmatch(text := _UNDER.sub("", text)):
        yield from [(None, law["line"])] * ("=" in law["line"])
        yield "law", law["law"]
    elif (mean := _LAW_OF_THE_MEAN.fullmatch(text)) and _is_the_law_of_the_mean(mean[1], mean[2], key):
        return
    elif compared := _COMPARED.fullmatch(text):
        yield from _in_maths(compared[1], key)
        yield None, f"pvalue {compared[2]}"
    else:
        is_aside = key.question == "Test" and "p" not in key.own_names and re.match(f"{P_VALUE} ?[=≈]", text)
        yield "p-value" if is_aside else None, text


def verdict(role: Role, text: str, key: Key) -> Verdict:
    if role in ("null", "alternative"):
        return _on_a_hypothesis(text, key, role == "null")
    if role == "law":
        return _settled(_is_the_law(text, key) or None, "")
    if role == "decision":
        is_right = conclusions.is_right(text, key)
        has_level = key.question == "Test" or conclusions.names_a_level(text)
        return _settled(is_right or (is_right if has_level else None), "this is not what the test decides.")
    if role == "rule" and (bound := _BY_P_VALUE.fullmatch(text)) and "p" not in key.own_names:
        return _settled(literal(read(bound[1])) == level(key) or None, "")
    if role == "inequality":  # it is a form of the region, or else is about something that cannot be known
        return _settled(check(key.solved, text, key.result.name).status == "correct" or None, "")
    if role == "rule" and key.question == "Test":
        return check(key.solved, text, key.result.name)
    claims = next(key.subject.children())
    other = key.beside(Call("Test", (claims, node(level(key) or 0))) if role == "rule" else Call("PValue", (claims,)))
    found = check(other.solved, text) if other else _settled(None, "")
    return found if role == "p-value" else _settled(found.status == "correct" or None, "")  # its level is not known


def is_the_answer(role: Role, text: str, key: Key) -> bool:
    """With data a test asks for the decision, and without them for the region."""
    asked = ("rule", "inequality") if key.result.number is None else ("decision",)
    return key.question == "Test" and role in asked and not _BY_P_VALUE.fullmatch(text)


def _settled(is_right: bool | None, fault: str) -> Verdict:
    if is_right is None:
        return Verdict("undecided", "what it says of the test needs a person's eye.")
    return Verdict("correct") if is_right else Verdict("incorrect", fault, proved=True)


def _on_a_hypothesis(text: str, key: Key, is_null: bool) -> Verdict:
    """A one-sided test's null may be a point or the whole other side."""
    (null, alternative), stated = hypotheses(key), read(text, key.scope)
    own = null if is_null else alternative
    if not isinstance(stated, Rel) or stated.terms != own.terms:
        return _settled(None, "")
    allowed = {own.ops[0], "=", {">": "<=", "<": ">="}.get(alternative.ops[0])} if is_null else {own.ops[0]}
    is_arguable = not is_null and stated.ops[0][0] == own.ops[0][0]
    return _settled(stated.ops[0] in allowed or (None if is_arguable else False), "this is not the hypothesis to test.")


def _is_the_law_of_the_mean(centre: str, variance: str, key: Key) -> bool:
    if [law.written.name for law in key.problem.symbols.laws] != ["Normal"] or key.unknowns != ("mu",):
        return False
    claims = (f"{centre} = {plain(hypotheses(key)[0].terms[1])}", written_out(f"se^2 = {variance}", key))
    return all(holds_on_data(each, key) for each in claims)


def _is_the_law(text: str, key: Key) -> bool:
    letter, _ = pivot(key) or ("", None)
    spelt = re.sub(r"[ _{}()]|\\mathcal", "", text)
    if letter == "t":
        return spelt in (f"t{freedom(key)}", *["tn-1"] * (len(key.scope.samples) == 1))
    return letter == "z" and spelt in ("N0,1", "Normal0,1")
