"""An answer given as a sentence: a lead-in, the formula, and clauses that follow it.

The sentence is taken apart by its words alone, before anything is compared with the result.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from symbayes.grading.answers import conclusions, phrases
from symbayes.grading.answers.chains import parts_in, steps_in, without_quoted
from symbayes.grading.answers.key import Key, key_for
from symbayes.grading.answers.lead_ins import (
    after_lead_in,
    has_own_label,
    is_asked_about,
    without_event,
    without_plain_words,
)
from symbayes.grading.answers.reasons import is_checkable
from symbayes.grading.answers.spellings import with_plain_words
from symbayes.grading.answers.vocabulary import BARE_METHOD, COPULAS, COUNTED, DOUBTS, GLOSS, METHOD, TENDS, nouns
from symbayes.grading.brackets import depths_in
from symbayes.grading.decoration import is_blank, undecorated
from symbayes.syntax.printing import prose_text
from symbayes.syntax.walk import names

_MOST_CLAUSES = 6
_UNITS = r"(?:[sd]\.? ?[fp]\.?|sig\.? ?figs?|significant (?:figures|digits)|decimals?(?: places?)?)"
_PRECISION = rf"(?:(?:rounded|correct) )?(?:to )?(?:\d|two|three|four) ?{_UNITS}|to the nearest [a-z]+(?: number)?"
_IDLE = re.compile(rf"{METHOD}|{_PRECISION}|rounded|approx\w*\.?|exactly|as (?:required|expected)|qed", re.I)
_BARE_METHOD = re.compile(BARE_METHOD, re.I)
_GLOSS = re.compile(rf"(?:i\.?e\.?,? )?{GLOSS}", re.I)
_COUNTED = re.compile(rf"{COUNTED}|on average")
_ENDS_IN_A_NUMBER = re.compile(r"(?:^|[=≈] ?|is )[\d.]+$")
_TENDS = rf"(?:{TENDS}|(?:which )?(?:tends|goes) to)"
_GROWING = rf"as (\w+) ?(?:{_TENDS} ?(?:∞|oo|inf\w*|\\infty)|(?:gets|grows|becomes) (?:larger?|big)|grows|increases)"
_LARGE = re.compile(rf"(?:for|when) (?:large n|n (?:is )?large)|asymptotically|{_GROWING}")
_LIMIT = re.compile(rf"{_TENDS} ?(.+?),? {_GROWING}")
_REASON = re.compile(r"(?:since|because|as(?= the | .+ (?:is|are) )) ([^=≈<>≤≥]+)", re.I)
_OPEN_REASON = re.compile(r"\S (?:since|because)\b[^,;]*$", re.I)  # its last words are no clause of their own
_CONSEQUENCE = re.compile(r"^(?:so|hence|thus|therefore|and) ", re.I)
_IT_IS = re.compile(r"(?:it|this|that) is (\w+\(\w+\))", re.I)
_ALSO = re.compile(r"(?:which is also|(?:which is )?(?:the )?same as) ([a-z ]+)", re.I)
_UNIT = r"(?:[mµμk]?[sgVAW]|[ckm]?m|h|hrs?|hour|secs?|second|mins?|minute|day|wk|week|month|yrs?|year|Hz|°[CF]?)"
_MEASURE = re.compile(
    rf"(?:[a-z]{{2,}}s ?)?(?:per |/ ?)(?:[a-z]{{3,}}|{_UNIT})|[a-z]{{3,}}s|{_UNIT}(?:/{_UNIT})?(?:\^-?\d|[²³]|⁻¹)?"
)
_NUMBER_WORDS = re.compile(
    r"hundred|thousand|illion|dozen|times|"
    r"(?<!mon)ths|halves|quarter|third|cent|mil|plus|minus|less|odds|bits|nats"
)
_WHERE = re.compile(
    r"(?:(?:where|with|and|(?:(?:valid|defined) )?(?:for|if|when)|provided(?: that)?|assuming|here|since|because"
    r"|as(?!.*->)) )?"
    r"(.*(?:[=<>≤≥≠]|\\[lgn]e| is ).*)",
    re.I,
)
_AGAIN = re.compile(
    r"(?P<opening>(?:or,? )?equivalently,? |or |i\.?e\b\.?,?|that is\b,?|(?=the )"
    r"|it means |which (?:is|equals|means|gives|(?:comes|simplifies|rounds|works out) to) )"
    r" ?(?P<formula>.+)",
    re.I,
)
_BIAS = re.compile(r"(?:(?:so|which|and|hence|note|that|this|it|it['’]s|is|the|estimator|mle) )*((?:un)?biased)", re.I)
_BACKSLASH = re.compile(r"(?<!\\) \\ (?!\\)")  # a difference of sets or a division, and not TeX's space
_LAST_BRACKETS = re.compile(r" \\left\(([^()]*)\\right\)$")
_ASIDE = re.compile(r" \(([a-zA-Z' -]+)!?\)(?= [a-z]{2})")
_AGAINST_A_LEVEL = re.compile(r"(?<=\d) ?([<>] ?0?\.\d+)(?![\d)])")
_LET = re.compile(r"^let (.+?)(?:[,;.]| then\b)(?: then\b)? (.+)", re.I)
_STATISTIC = re.compile(r"[a-z]+\(\w+\)")
_TERM = r"\(?[\w.]+(?:\(\w+\))?\)?"
_NEEDS_NO_BRACKETS = re.compile(rf"(?:[^=]+= ?)?{_TERM}(?: ?(?:[+*/^≤≥]|[<>]=?) ?{_TERM})?")
_CLAUSE_START = re.compile(
    r" ?(?:<--?|←|\\leftarrow\b|—) ?|(?:[,;]|\.(?= )) ?| |(?=->|→|\\to\b)|(?=\()|(?<=\d)(?=/?[a-z]{2,}$)"
)
_FILLERS = "the|my|our|it|its|this|that|of|for|with|by|we|I|total"
_LINKS = r"which|so|and|hence|(?:so|and|hence) the \w+|note|since|because|as|sample|same|on|to|rounded|correct|i\.e\.?"
_UNFINISHED = re.compile(rf"(?:[-=+−*/^<>]|\b(?:{COPULAS}(?: an?)?|{_FILLERS}|{_LINKS}))$")


@dataclass(frozen=True, slots=True)
class Sentence:
    formula: str
    relations: tuple[str, ...] = ()  # definitions and ranges
    restatements: tuple[str, ...] = ()  # as in `max(x), the largest observation`
    limits: tuple[tuple[str, str], ...] = ()  # what it tends to, as which name grows
    biases: tuple[str, ...] = ()  # "biased" or "unbiased"
    reasons: tuple[str, ...] = ()  # in words, without their `because`
    steps: tuple[str, ...] = ()  # the equations that lead up to it
    factors: tuple[str, ...] = ()  # restatements that may multiply it, as in `2 (the sample mean)`
    is_loose: bool = False  # its words have other readings, so it cannot be shown wrong


def sentences_in(text: str, key: Key) -> Iterator[Sentence]:
    """With ever more of its end taken as clauses. The first whose formula can be read is the one that is meant."""
    if _BACKSLASH.search(text):
        return
    plain = with_plain_words(", ".join(filter(str.strip, text.splitlines()))).replace("$", "")
    plain = _LET.sub(r"\2 where \1", _LAST_BRACKETS.sub(r" (\1)", plain))
    plain = phrases.with_plain_notation(plain, key)
    plain = _AGAINST_A_LEVEL.sub(r", \1", plain) if key.question == "PValue" else plain
    plain = _ASIDE.sub(lambda aside: "" if _is_aside(aside[1], key) else aside[0], plain)
    if key.solved.results[1:] and (own := _own_part(plain, key)):
        yield from _with_ever_more_clauses(Sentence(own), key)
    ways = (way for way in steps_in(plain) if has_own_label(way[1], key) or _decides(way[1], key))
    for steps, conclusion in islice(ways, 1):
        yield from _with_ever_more_clauses(Sentence(conclusion, steps=steps), key)
        yield from _with_ever_more_clauses(Sentence(conclusion, relations=steps), key)  # they may define its letters
    yield from _with_ever_more_clauses(Sentence(plain), key)


def _decides(text: str, key: Key) -> bool:
    return key.question == "Test" and conclusions.is_decision(text)


def _is_aside(words: str, key: Key) -> bool:
    return not phrases.with_statistics(words, key).endswith(")") and bool(_BARE_METHOD.fullmatch(words))


def _own_part(text: str, key: Key) -> str:
    """Of an answer to several results, each under its label, the part that is about this one."""
    parts, others = parts_in(text), [key_for(key.solved, each.name) for each in key.solved.results]
    own = [each for each in parts if has_own_label(each, key)]
    rest = [each for each in parts if any(has_own_label(each, other) for other in others) and not DOUBTS.search(each)]
    mine = [
        each
        for each in own
        if not any(has_own_label(each, other) for other in others if other.result is not key.result)
    ]
    return mine[0] if len(mine) == 1 < len(parts) == len(rest) else ""


def _with_ever_more_clauses(sentence: Sentence | None, key: Key) -> Iterator[Sentence]:
    for _ in range(_MOST_CLAUSES):
        if sentence is None:
            return
        formula, reasons = after_lead_in(phrases.with_statistics(sentence.formula, key), key)
        formula = phrases.as_whole_answer(formula, key)
        signs = phrases.with_operations(formula)
        has_words = signs != formula or any(each not in sentence.formula for each in _STATISTIC.findall(signs))
        is_spoken = has_words and not _NEEDS_NO_BRACKETS.fullmatch(signs)
        shorter = _without_last_clause(sentence, key)
        ends_in_a_gloss = shorter is not None and shorter.restatements != sentence.restatements
        if not (is_blank(signs) or ends_in_a_gloss):
            is_loose = sentence.is_loose or is_spoken
            whole = replace(sentence, formula=signs, reasons=(*sentence.reasons, *reasons), is_loose=is_loose)
            yield whole
            if "=" in signs and (chain := without_quoted(signs, key, has_own_label(sentence.formula, key))) != signs:
                yield replace(whole, formula=chain)
        sentence = shorter


def _without_last_clause(sentence: Sentence, key: Key) -> Sentence | None:
    text = sentence.formula
    depths = depths_in(text)
    for start in reversed(list(_CLAUSE_START.finditer(text))):
        rest, clause = text[: start.start()].rstrip(" ,;"), text[start.end() :]
        if depths[start.start()] or not rest or _UNFINISHED.search(rest[-30:]):
            continue
        if not start[0].strip() and clause[:1] != "(" and _OPEN_REASON.search(rest):
            continue
        is_bracketed = clause[:1] + clause[-1:] == "()" and all(depths[start.end() + 1 : -1])
        clause = clause[1:-1].strip() if is_bracketed else clause
        if is_bracketed and not start[0] and not _IDLE.fullmatch(clause):  # an argument, as in `P(X > 1)`
            continue
        is_set_off = is_bracketed or bool(start[0].strip())
        if is_set_off and _GLOSS.fullmatch(clause) and phrases.with_statistics(clause, key) == clause:
            is_numeric = not names(key.result.number or key.result.formula or key.subject)
            may_be_a_factor = is_bracketed and not (is_numeric and _ENDS_IN_A_NUMBER.search(rest))
            return replace(sentence, formula=undecorated(rest), is_loose=sentence.is_loose or may_be_a_factor)
        is_apposition = (
            start[0][:1] == "," and _ends_in_a_named_statistic(rest, key) and re.fullmatch(r"\w+(?:\(\w+\))?", clause)
        )
        if (is_bracketed and _is_maths_in_words(clause, key)) or (is_apposition and not _is_idle(clause, key)):
            clause = f"i.e. {clause}"
        if found := _with_clause(sentence, clause, is_set_off, key):
            factors = found.restatements[len(sentence.restatements) :] if is_bracketed else ()
            return replace(found, formula=undecorated(rest), factors=(*found.factors, *factors))
    return None


def _ends_in_a_named_statistic(text: str, key: Key) -> bool:
    """Its symbol may follow, as in `the sample mean, xbar`."""
    return text[-1] != ")" and phrases.with_statistics(text, key)[-1] == ")"


def _is_maths_in_words(clause: str, key: Key) -> bool:
    is_formula = not (_is_idle(clause, key) or any(kind.fullmatch(clause) for kind in (_BARE_METHOD, _WHERE, _AGAIN)))
    return is_formula and phrases.with_operations(phrases.with_statistics(clause, key)) != clause


def _with_clause(sentence: Sentence, clause: str, is_set_off: bool, key: Key) -> Sentence | None:
    """None if it is no clause of a known kind. One that is not set off by a comma or brackets needs its own word."""
    if _is_idle(clause, key) or (is_set_off and _BARE_METHOD.fullmatch(clause)):
        return sentence
    if _COUNTED.fullmatch(clause) and key.question in ("E", "SampleSize", "Median", "Mode"):
        return sentence
    if bias := _BIAS.fullmatch(clause):
        return replace(sentence, biases=(*sentence.biases, bias[1].lower()))
    if limit := _LIMIT.fullmatch(clause):
        return replace(sentence, limits=(*sentence.limits, (limit[1], limit[2])))
    claim = _CONSEQUENCE.sub("", clause)
    if (is_set_off or claim != clause or claim.startswith("for ")) and is_checkable(claim):
        return replace(sentence, reasons=(*sentence.reasons, claim))
    if DOUBTS.search(re.sub("^(?:if|or) ", "", clause)):
        return None
    if reason := _REASON.fullmatch(clause):
        if same := _IT_IS.fullmatch(phrases.with_statistics(reason[1], key)):
            return replace(sentence, restatements=(*sentence.restatements, same[1]))
        return replace(sentence, reasons=(*sentence.reasons, reason[1]))
    if also := _ALSO.fullmatch(clause):
        return replace(sentence, reasons=(*sentence.reasons, f"it is {also[1]}"))
    if _is_unit(clause, sentence, key):
        return replace(sentence, is_loose=True)
    if key.question == "Test" and re.match("(?:if|when|or) (?!equiv)", clause):  # it is part of the region
        return None
    if (again := _AGAIN.fullmatch(clause)) and (is_set_off or again["opening"]) and " is " not in again["formula"]:
        formula, reasons = after_lead_in(phrases.with_statistics(again["formula"], key), key)
        return replace(
            sentence,
            restatements=(*sentence.restatements, phrases.with_operations(formula)),
            reasons=(*sentence.reasons, *reasons),
            is_loose=sentence.is_loose or again["opening"] == "or ",
        )
    if (where := _WHERE.fullmatch(clause)) and (is_set_off or where[1] != clause):
        return replace(sentence, relations=(*sentence.relations, where[1]))
    return None


def _is_unit(clause: str, sentence: Sentence, key: Key) -> bool:
    """As in `2.67 calls per hour`. Where the problem has a story, the unit must be in the story's own words."""
    if (
        not (_MEASURE.fullmatch(clause) and re.search(rf"\d ?{re.escape(clause)}$", sentence.formula))
        or key.question == "P"
    ):
        return False
    story = key.solved.problem.wording
    told = " ".join(prose_text(each) for paragraphs in story.text.values() for each in paragraphs).lower()
    is_its_own = not told or all(word.removesuffix("s") in told for word in re.findall(r"(?!per )\b\w+", clause))
    is_name = {*re.findall("[a-zA-Z]+", clause)} & {*key.scope.names}
    return is_its_own and not is_name and not _NUMBER_WORDS.search(clause)


def _is_idle(clause: str, key: Key) -> bool:
    """A method, a precision, or plain words, which may name what was asked for."""
    if _IDLE.fullmatch(clause) or (key.question in ("Asymptotic", "Limit") and _LARGE.fullmatch(clause)):
        return True
    left = without_plain_words(without_event(clause, key), key)
    if not left:  # a short word may be a product of names
        return bool(re.search("[a-zA-Z]{3}", clause)) and phrases.with_statistics(clause, key) == clause
    is_named = re.search(rf"{nouns(key)} (?:of|for) {re.escape(left)}$", clause, re.I)
    return bool(is_named) and is_asked_about(left, key, is_named=True)
