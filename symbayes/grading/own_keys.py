"""A key that symbayes did not derive, put in place of a result so that the same checker marks against it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from symbayes.derivation.result import Result, Solution, Status
from symbayes.errors import SymbayesError
from symbayes.grading.answers.key import Key, key_for
from symbayes.grading.answers.laws import LAWS, is_family, variables_of
from symbayes.grading.decoration import undecorated
from symbayes.grading.verdict import Verdict
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import TYPED
from symbayes.model.problem import Find, Problem
from symbayes.model.read import read_problem
from symbayes.solving import Solved
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import Scope, read
from symbayes.syntax.tree import Call, Group, Mul, Name, Node, Operator, Rel, Text
from symbayes.syntax.vocabulary import GREEK
from symbayes.syntax.walk import names, substitute

UNNAMED = "the answer"  # the result that stands for a key which is about none of the problem's own

_VARIABLES = "xytkzuvw"
_LONE_NAME = re.compile(r"\\?[\w{}]+")
_PHRASE = re.compile(r"[^\W\d_][\w ,.'’-]*")
_OPENING = re.compile(r"^(?:it is |it's )?(?:an? |the )?(?=\w\w)")
_NEGATING = ("not ", "non ", "non", "un", "in")
_OPPOSITES = ({"yes", "no"}, {"true", "false"})


def is_law(key: Node) -> bool:
    return is_family(key) or (isinstance(key, Call) and key.name in TYPED)


def problem_for(answer: str, formulas: Iterable[Node] = ()) -> Problem:
    """One that only brings in the names of a key with no problem, and of the `formulas` that it builds on."""
    try:
        asked = (answer, *(plain(each) for each in formulas if names(each) and not is_law(each)))
        return read_problem("\n".join(f"find {'1*' * bool(_LONE_NAME.fullmatch(each))}{each}" for each in asked))
    except SymbayesError:
        if answer.partition("(")[0].strip().lower() not in (*SPELLINGS, *TYPED):
            raise
    variable = (variable_in(answer) or "y").upper()
    return read_problem(f"{variable} ~ {answer}; find Law({variable})")


def variable_in(answer: str, taken: Collection[str] = ()) -> str | None:
    """The letter of a typed density or mass function."""
    letters = [each for each in _VARIABLES if answer.startswith(TYPED) and re.search(rf"(?<![a-z]){each}\b", answer)]
    return min(letters, key=lambda each: each in taken, default=None)


def with_unnamed_result(solved: Solved) -> Solved:
    goal = Find(Name(UNNAMED), UNNAMED)
    solution = Solution((), (Result(UNNAMED, Status.UNSOLVED, goal.asked),), ())
    return Solved(replace(solved.problem, goals=(*solved.problem.goals, goal)), (*solved.solutions, solution))


def with_key(key: Key, truth: Node, conditions: tuple[Node, ...] = ()) -> Key:
    """With `truth`, a formula, an interval or a law, in place of the result."""
    status = Status.CLOSED_FORM if key.is_estimate else Status.DETERMINED
    result = Result(key.result.name, status, key.result.subject, truth, conditions)
    if isinstance(truth, Call) and is_law(truth):
        result = _as_a_law(key, result, truth)
    elif isinstance(truth, Group) and len(truth.items) == 2 and truth.brackets != "{}" and not key.problem.matrices:
        result = replace(result, formula=None, bounds=(truth.items[0], truth.items[1]))
    results = tuple(result if each is key.result else each for each in key.solution.results)
    solution = replace(key.solution, results=results, search=None)
    solutions = tuple(solution if each is key.solution else each for each in key.solved.solutions)
    return key_for(replace(key.solved, solutions=solutions), result.name)


def _as_a_law(key: Key, result: Result, written: Call) -> Result:
    if key.question in LAWS:
        variables = variables_of(key)
        subject = Group("()", variables) if variables[1:] else variables[0]
        return replace(result, formula=build_law(written, variables).density, statement=Rel((subject, written), ("~",)))
    own = variable_in(plain(written), key.own_names)
    taken = {*key.own_names, *names(written)}
    letter = key.result.law.variable if key.result.law else Name(min("ytuvz", key=lambda each: each in taken))
    written = written.map(lambda part: substitute(part, {Name(own): letter})) if own else written
    subject = result.subject if key.question == "Law" else Operator("Law", (Name(names(letter)[0].upper()),))
    return replace(result, subject=subject, formula=written, law=build_law(written, (letter,)))


def is_in_words(answer: str, scope: Scope) -> bool:
    """`biased`, `type II error` and the choice `B` are; `lambda`, `n - k` and the problem's own names are not."""
    if not _PHRASE.fullmatch(answer) or answer in (*scope.names, *GREEK, *GREEK.values()):
        return False
    try:
        formula = read(answer, replace(scope, closed=True))
    except SymbayesError:
        return bool(re.fullmatch(r"[A-Z]|(?!.* - ).*[^\W\d_]{2}.*", answer)) or not answer.isascii()
    return answer.isalpha() and (answer.isupper() or (len(answer) > 2 and isinstance(formula, Mul)))


def word_verdict(words: tuple[str, ...], text: str) -> Verdict:
    """Another word may be a synonym or a slip of the pen, so only an opposite or another choice is wrong."""
    text = undecorated(text)
    given, right = _spelling(text), [*map(_spelling, words)]
    if given in right:
        return Verdict("correct", "Correct.", Text(text), proved=True)
    if any(_excludes(given, each) or _excludes(each, given) for each in right):
        return Verdict("incorrect", "This is not the right answer.", Text(text), proved=True)
    return Verdict("undecided", "It is not the word that was expected, but may mean the same.", Text(text))


def _spelling(text: str) -> str:
    bare = re.sub(r"^\(?(\w)\)$", r"\1", text).replace("’", "'").replace("-", " ")
    return _OPENING.sub("", " ".join(bare.casefold().split()))


def _excludes(one: str, other: str) -> bool:
    are_choices = bool(re.fullmatch("[a-h][a-h]", one + other)) and len(one) == 1
    return are_choices or {one, other} in _OPPOSITES or any(one == prefix + other for prefix in _NEGATING)
