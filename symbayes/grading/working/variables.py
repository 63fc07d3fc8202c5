"""Working about the law of a variable. Its lines hold at a point such as y, often in a range that goes unsaid."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symbayes.derivation.result import Counterexample
from symbayes.grading.answers import check
from symbayes.grading.answers.cases import ByCases, Shape, whole_points
from symbayes.grading.answers.densities import cases_verdict, law_verdict
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.numbers import decimals
from symbayes.grading.answers.precision import precise_value
from symbayes.grading.answers.reference import Example
from symbayes.grading.answers.spellings import as_laws
from symbayes.grading.working.lines import WrittenLine
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.law import TYPED
from symbayes.model.problem import Find
from symbayes.syntax.chances import both
from symbayes.syntax.evaluation import Environment, Unevaluable, close, holds, value
from symbayes.syntax.evaluation.evaluator import tolerance
from symbayes.syntax.tree import UNSTATED, Call, Choice, Derivative, Name, Node, Operator, Rel, equal, relation
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import has_operator, mentions, names, substitute, walk, without_aliases
from symbayes.verify import Finding
from symbayes.verify.findings import Breach

_LETTERS = "xyztuvwsrk"
_BARE_LABEL = re.compile(r"(?<![\w\\])([fF])(?=['′]?\(([a-z])\))")
_OF_THE_VARIABLE = re.compile(r"(?P<label>[fF])(?:_[A-Z])?\((?P<point>[xyt])\) ?=(?P<formula>.+)")
_PRIMED = re.compile(r"(?<![\w\\])F(?:['′](_\w)|(_\w)['′])\(([a-z])\)")


def letters_of(key: Key) -> tuple[str, ...]:
    """Those that may stand for a value of a variable. There are none unless the problem invites them."""
    problem = key.problem
    is_joint = any(law.variables[1:] for law in problem.laws)
    if not (isinstance(key.goal, Find) and problem.laws) or key.question in QUESTIONS:
        return ()
    if not (key.shape or ((key.given or is_joint) and not (problem.model and problem.model.priors))):
        return ()
    taken = {*names(*(law.written for law in problem.symbols.laws if law.is_named), *problem.scope.samples.values())}
    taken |= {*key.outcomes, *problem.data, *problem.definitions, *names(*problem.facts)}
    taken |= {name for law in problem.symbols.laws for name in names(law.density or law.written)}
    own = key.shape.points if key.shape else ()
    return tuple(dict.fromkeys((*own, *(letter for letter in _LETTERS if letter not in taken))))


def with_variables_named(key: Key, text: str) -> str:
    """`F(y)` as `F_Y(y)`, `F'(y)` as its derivative, and `χ²_n` as a family."""

    def subscripted(found: re.Match[str]) -> str:
        asked = key.variable.id if isinstance(key.variable, Name) and key.shape else ""
        variable = found[2].upper() if found[2].upper() in key.outcomes else asked
        return f"{found[1]}_{variable}" if variable and found[1] not in key.problem.order else found[0]

    text = _PRIMED.sub(r"diff(F\1\2(\3), \3)", _BARE_LABEL.sub(subscripted, text))
    subject, sign, law = (text, "", "") if len(parts := re.split(r"(~|∼|\\sim\b)", text)) != 3 else parts
    return subject + sign + next(as_laws(law.strip()), law) if sign else text


def quotes_the_law(key: Key, variable: str, line: WrittenLine) -> bool:
    """Whether it is a right `F(x) = ...` or `f(x) = ...`, on the way to an answer that has no such point in it."""
    if not variable or letters_of(key) or not (found := _OF_THE_VARIABLE.fullmatch(line.text)):
        return False
    x, point = Name(variable), Name(found["point"])
    if point.id in key.problem.order or found["label"] in key.problem.order:
        return False
    asked = Operator("P", (relation(x, "<=", point),)) if found["label"] == "F" else Operator("pdf", (equal(x, point),))
    typed = " for ".join(filter(None, (found["formula"], line.condition)))
    return bool((own := key.beside(asked)) and check(own.solved, typed).status == "correct")


def about_a_law(key: Key, link: Rel) -> Finding | None:
    """On `T ~ family`, for any T."""
    subject, family = map(without_aliases, link.terms)
    own = key if key.result.law and subject == key.variable else key.beside(Operator("Law", (subject,)))
    verdict = law_verdict(own, Rel((subject, family), ("~",))) if own and own.shape else None
    if verdict and verdict.status == "correct":
        return None
    if verdict and verdict.witness and not key.given:  # or else it may be meant given that
        return Finding(link, _breach(verdict.witness))
    return Finding(link, reason="this law was neither shown right nor shown wrong")


def _breach(witness: Counterexample) -> Breach:
    env = Environment({})
    values = {names(name)[0]: value(number, env) for name, number in witness.values}
    return Breach(env.given(values), value(witness.right, env), value(witness.left, env))


def at_a_point(key: Key, link: Rel, conditions: Sequence[Node], is_labelled: bool) -> Finding | None:
    """On an equation. It is wrong only if it fails all over the range that it states, or that goes without saying."""
    needs: list[Node] = []
    sides = sorted(map(without_aliases, link.terms), key=lambda side: not has_operator(side))
    truth, other = (_worked(key, side, needs) for side in sides)
    if key.has_outcomes(truth + other) or link.ops != ("=",):
        return Finding(link, reason="it is not an equation between probabilities or densities")
    points = tuple(name for name in names(truth, other, *conditions) if name in letters_of(key))
    is_density = not has_operator(sides[0]) or any(getattr(part, "name", "") == "pdf" for part in walk(sides[0]))
    shape = Shape("density" if is_density else "probability", points)
    whole = whole_points(shape) if all(law.discrete for law in key.problem.laws) else ()
    known = (each for each in key.result.conditions if {*names(each)} & {*letters_of(key)} <= {*points})
    fixed = {name: each for name, each in key.problem.data.items() if name not in key.outcomes}
    own = ByCases(key.problem, truth, (*known, *needs, *whole, *conditions), fixed, shape)
    everywhere = list(own.examples(other) if conditions else own.many)
    in_range = [each for each in everywhere if _is_asked_about(key, each, points)]
    for examples in (everywhere, *[in_range] * (not conditions)):
        if examples and not any(_errors(other, truth, examples)):
            return None
    errors = [each for each in _errors(other, truth, in_range or everywhere) if each]
    if conditions and not errors and any(_is_answer(key, side) for side in sides):
        errors = [each for each in _errors(other, truth, everywhere) if each]
    elif len([each for each in _errors(other, truth, everywhere) if each]) < len(everywhere) and not conditions:
        return Finding(link, reason="it holds on part of the range only, so say where")
    breach = next((each for each in errors if each.right is not None), None)
    if breach is None or not is_labelled or decimals(link):
        return Finding(link, reason="it does not hold wherever it was tried, but may be meant more narrowly")
    return Finding(
        link,
        breach if sides[0] == without_aliases(link.terms[0]) else replace(breach, left=breach.right, right=breach.left),
    )


def _errors(formula: Node, truth: Node, examples: Sequence[Example]) -> Iterator[Breach | None]:
    for env, true in examples:
        given = precise_value(formula, env)
        is_right = given is not None and close(given, true, tolerance(formula + truth, env))
        yield None if is_right else Breach(env, true, given)


def _is_asked_about(key: Key, example: Example, points: Sequence[str]) -> bool:
    """Whether the point lies where the answer is neither 0 nor 1."""
    if key.shape is None or not {*key.shape.points} <= {*points}:
        return False
    truth = precise_value(key.truth, example.env, lenient=True)
    return (
        truth is not None
        and key.shape.is_main(truth)
        and all(holds(each, example.env) for each in key.result.conditions)
    )


def _worked(key: Key, formula: Node, needs: list[Node]) -> Node:
    """With each probability, density and moment worked out. What those rest on is added to the `needs`."""
    if not isinstance(formula, Operator):
        return formula.map(lambda part: _worked(key, part, needs))
    other = key.beside(formula) if mentions(formula, key.outcomes) else None
    if other is None or other.result.formula is None:
        raise Unevaluable("it names a quantity that cannot be worked out")
    needs += other.result.conditions
    return without_aliases(other.result.formula)


def _is_answer(key: Key, label: Node) -> bool:
    return _in_own_letter(key, label, label) is not None


def _in_own_letter(key: Key, label: Node, formula: Node) -> Node | None:
    """The formula in the result's own letter, if its label is the result's in any letter."""
    points = key.shape.points if key.shape else ()
    letters = [each for each in names(label) if len(points) == 1 and each in letters_of(key)]
    changes: list[dict[Node, Node]] = [{Name(each): Name(points[0])} for each in letters]
    for change in ({}, *changes):
        if key.is_own(substitute(label, change)):
            return substitute(formula, change)
    return None


def arrives(key: Key, claims: Sequence[tuple[Sequence[Node], Sequence[Node]]]) -> bool:
    """Whether some chains, each with its range, name the law or together give every case of the answer."""
    cases: Node = UNSTATED
    for terms, conditions in claims:
        first, last = without_aliases(terms[0]), without_aliases(terms[-1])
        if isinstance(last, Call) and last.name in (*FAMILIES, *TYPED):
            if first == key.variable and law_verdict(key, equal(first, last)).status == "correct":
                return True
        elif not has_operator(last) and not any(isinstance(part, Derivative) for part in walk(last)):
            stated = Choice(last, both(conditions), UNSTATED) if conditions else last
            if (own := _in_own_letter(key, first, stated)) is not None:
                cases = replace(own, otherwise=cases) if conditions and isinstance(own, Choice) else own
    return cases != UNSTATED and cases_verdict(key, cases).status == "correct"
