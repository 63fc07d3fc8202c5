"""Changes to a problem that must not change its answer. Each check raises AssertionError with the texts at fault."""

import math
import re
from random import Random

import symbayes
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Name
from symbayes.syntax.walk import substitute

SETTLED = ("determined", "closed-form")
# Values for whatever a formula may hold, at which two formulas are compared.
POINT = {"mu": 0.7, "b": 1.3, "p": 0.4, "m": 5, "r": 6, "n": 5, "t": 0.5, "X": 1, "Y": 1, "Z": 1, "T": 1, "c": 0.6}
POINT |= {"a": 2.5, "s": 1, "u": 0.7, "v": 0.3}


def solved(text):
    """None where the text is refused, which is never a wrong answer. An engine's own fault is not caught."""
    try:
        return symbayes.derive(text)
    except symbayes.SymbayesError:
        return None


def outcome(derivation, place=0):
    return derivation and {key: each for key, each in derivation.to_dict()["results"][place].items() if key != "reason"}


def number(derivation, renamed=None):
    point = {(renamed or {}).get(name, name): each for name, each in POINT.items()}
    try:
        (found,) = derivation.evaluate(
            {name: each for name, each in point.items() if name in derivation.symbols}
        ).values()
    except symbayes.SymbayesError:
        return None
    return found if isinstance(found, float) else None


def agree(first, second, renamed=None):
    """One may be unsolved where the other is not, but they never say different things."""
    if first is None or second is None:
        return
    texts = first.solved.problem.text, second.solved.problem.text
    statuses = {first[0].status, second[0].status}
    assert len(statuses) == 1 or "unsolved" in statuses, (texts, statuses)
    if (
        statuses <= set(SETTLED)
        and not first[0].law
        and None not in (numbers := (number(first), number(second, renamed)))
    ):
        assert math.isclose(*numbers, rel_tol=1e-8, abs_tol=1e-12), (texts, numbers)


def another_goal(drawn, derivation, random):
    other = random.choice(drawn.others)
    text = "; ".join((*drawn.statements, other, drawn.goal))
    if other != drawn.goal and (both := solved(text)):
        assert outcome(both, -1) == outcome(derivation), text


def another_order(drawn, derivation, random):
    parts = [*drawn.statements, drawn.goal]
    agree(derivation, solved("; ".join(random.sample(parts, len(parts)))))


def other_names(drawn, derivation, random):
    renamed = dict(
        zip(drawn.variables, random.sample(["g", "W", "kappa", "Gain", "q2"], len(drawn.variables)), strict=True)
    )
    if renamed:
        text = re.sub(r"\b[XYZT]\b", lambda name: renamed.get(name[0], name[0]), drawn.text)
        agree(derivation, solved(text), renamed)


def as_elements(drawn, derivation, random):
    """Two variables with one law are the first two elements of a sample."""
    if drawn.variables[:2] == ["X", "Y"] and drawn.statements[0].startswith("X ~") and "Z" not in drawn.goal:
        law = drawn.statements[0].removeprefix("X ~ ")
        pair = solved(f"X ~ {law}; Y ~ {law.replace('X', 'Y')}; {drawn.goal}")
        goal = re.sub(r"\bY\b", "x[2]", re.sub(r"\bX\b", "x[1]", drawn.goal))
        agree(pair, solved(f"x[i] ~ {law.replace('X', 'x')}; {goal}"))


def as_claim(drawn, derivation, random):
    """What `find` gives is not refuted, and one more than that is not proved."""
    result = outcome(derivation)
    if (
        drawn.goal.startswith("find")
        and result["status"] == "determined"
        and result.get("formula")
        and not result.get("conditions")
        and not drawn.goal.startswith(("find Law", "find pdf"))
    ):
        error = random.choice(["", " + 1"])
        text = "; ".join((*drawn.statements, f"prove {drawn.goal[5:]} = ({result['formula']}){error}"))
        if claim := solved(text):
            assert claim[0].status not in ("proved" if error else "refuted", "inconsistent"), text


def as_law(drawn, derivation, random):
    """A law that was found is not refuted, and a mean under it is the formula's own."""
    result, asked = derivation[0], drawn.goal.removeprefix("find Law(").removesuffix(")")
    if result.law and not result.conditions and "|" not in asked and isinstance(result.formula, Call):
        law = plain(substitute(result.formula, {result.law.variable: Name("W")}))
        if claim := solved("; ".join((*drawn.statements, f"prove {asked} ~ {law}"))):
            assert claim[0].status not in ("refuted", "inconsistent"), claim.solved.problem.text
        if not re.search(r"\b[XYZTx]\b", law):
            question = random.choice(["E[{}]", "P({} <= 1)", "P({} > 1/2)"])
            own = solved("; ".join((*drawn.statements, f"find {question.format(f'({asked})')}")))
            agree(own, solved(f"W ~ {law}; find {question.format('W')}"))


RELATIONS = [another_goal, another_order, other_names, as_elements, as_claim]


def check_relation(drawn, derivation, seed):
    random = Random(seed)
    random.choice(RELATIONS + [as_law] * 5 * drawn.goal.startswith("find Law"))(drawn, derivation, random)
