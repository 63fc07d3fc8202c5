"""Answers that are no formula: a hypothesis, "true", or "cannot be determined"."""

import re
from dataclasses import replace

from symbayes.derivation.result import Status
from symbayes.grading.answers.claims import Claim
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.mistakes import FEEDBACK
from symbayes.grading.answers.paths import events_of
from symbayes.grading.verdict import Verdict
from symbayes.model.problem import Find
from symbayes.model.symbols import Role
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Group, Logic, Name, Node, Operator, Rel, Text
from symbayes.syntax.walk import literal, names

_DOES_NOT_EXIST = r"(does not|doesn't) exist|dne|undefined|not defined|none"
_PHRASES = {
    Status.PROVED: r"true|yes|holds",
    Status.REFUTED: r"false|no|not true|does not hold",
    Status.UNDETERMINED: r"(un|not |cannot be |can't be )determined|(not enough|insufficient) information",
    Status.INCONSISTENT: r"inconsistent|contradictory|contradiction|impossible",
    Status.UNDEFINED: _DOES_NOT_EXIST,
    Status.NO_MAXIMUM: rf"no[ -](maximum|minimum|mle|map|estimate)( exists)?|unbounded|{_DOES_NOT_EXIST}",
    Status.NOT_UNIQUE: r"not[ -]unique|non-?unique|no unique (maximum|minimum|solution|mle|map|estimate)",
}
_OPENING = r"((it|this|there|the \w+) (is |are )?)?"


def verdict(key: Key, text: str) -> Verdict | None:
    """None unless the text is one of the phrases, or the values, that this question invites."""
    status = key.result.status
    if not key.result.best and status not in _PHRASES:
        return None
    phrase = " ".join(text.replace("’", "'").casefold().split())
    label = re.escape("".join(names(key.subject)[:1]).casefold())
    value_alone = re.sub(f"^{label}:? ", "", phrase)  # as in `Robot: r2`
    values = [value for value in _values(key) if _spelling(value).casefold() == value_alone]
    if len(values) == 1:
        return _chosen(key, values, values[0])
    if status in _PHRASES and re.fullmatch(f"{_OPENING}({_PHRASES[status]})", phrase):
        return Verdict("correct", "Correct.", Text(text), proved=True)
    opposite = {Status.PROVED: Status.REFUTED, Status.REFUTED: Status.PROVED}.get(status)
    if opposite and re.fullmatch(f"{_OPENING}({_PHRASES[opposite]})", phrase):
        return Verdict("incorrect", "Try the claim on a small example.", Text(text), True, key.result.counterexample)
    return None


def no_answer_verdict(key: Key, answer: Node) -> Verdict:
    """On a formula, where the result is that there is none."""
    if key.result.status in (Status.PROVED, Status.REFUTED):
        return Verdict("unreadable", "Answer true or false.")
    if key.result.status == Status.DETERMINED:
        return Verdict("undecided", "The result is a table, and only a single value can be checked.")
    if key.result.conditions or (key.result.status != Status.INCONSISTENT and "oo" in plain(answer)):
        return Verdict("undecided", "The problem has no plain answer, so this needs a person's eye.")
    return Verdict("incorrect", "Check whether the question has an answer at all.", proved=True)


def hypothesis_verdict(key: Key, claim: Claim) -> Verdict:
    assert isinstance(key.subject, Operator)
    variables = key.subject.args

    def named(part: Node) -> list[Node]:
        match part:
            case Group(_, items) | Logic("and", items) if len(variables) == 1:
                return [value for item in items for value in named(item)]
            case Rel((label, *rest), ("=" | "in", *_)) if label in (*variables, key.subject, Call("hat", variables)):
                return named(rest[0] if len(rest) == 1 else Rel(tuple(rest), part.ops[1:]))
        return [part]

    if variables[1:] and ", " in key.result.best[0]:
        return _path_verdict(key, key.subject, claim.read)
    values = named(claim.read)
    allowed = {_spelling(value) for value in _values(key)} | set(key.result.best)
    if not all(_spelling(value) in allowed or (literal(value) is not None and not _values(key)) for value in values):
        return Verdict("unreadable", f"It could not be read as a value of {', '.join(names(*variables))}.")
    return _chosen(key, values, claim.read)


def _path_verdict(key: Key, asked: Operator, read: Node) -> Verdict:
    events = events_of(read, asked, {*key.problem.symbols.having(Role.EVENT)})
    ranges = {name: {*map(_spelling, values)} for name, values in key.problem.ranges.items()}
    stated = [(names(each)[0], _spelling(each.terms[1])) for each in events or () if isinstance(each, Rel)]
    if events is None or any(value not in ranges.get(name, [value]) for name, value in stated):
        return Verdict("unreadable", f"Give a value to each of {', '.join(names(*asked.args))}.")
    typed = ", ".join(map(plain, events))
    best = next((each for each in key.result.best if each.replace('"', "") == typed.replace('"', "")), typed)
    return _chosen(key, [Text(best)], read)


def _chosen(key: Key, values: list[Node], read: Node) -> Verdict:
    given, best = set(map(_spelling, values)), set(key.result.best)
    if given == best:
        return Verdict("correct", "Correct.", read, proved=True)
    if given < best:
        return Verdict("undecided", "It is right as far as it goes, but check for a tie.", read)
    if len(given) > 1:
        return Verdict("unreadable", "It gives several answers. Give one.", read)
    assert isinstance(key.subject, Operator)
    mistake, method = ("mle-not-map", "ML") if key.subject.name == "MAP" else ("map-not-mle", "MAP")
    if (other := key.aside(Find(replace(key.subject, name=method), ""))) and given == set(other.best):
        return Verdict("incorrect", FEEDBACK[mistake], read, True, mistake=mistake)
    return Verdict("incorrect", "Work out the score of each hypothesis, and compare them.", read, True)


def _values(key: Key) -> tuple[Node, ...]:
    """The hypotheses that the problem names."""
    match key.subject:
        case Operator("ML" | "MAP", (Name(name) as event,)):
            if name in key.problem.ranges:
                return key.problem.ranges[name]
            if set(key.result.best) <= {name, f"not {name}"}:
                return event, Logic("not", (event,))
    return ()


def _spelling(value: Node) -> str:
    number = literal(value)
    return value.text if isinstance(value, Text) else plain(value) if number is None else str(number)
