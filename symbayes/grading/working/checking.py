"""The way of a student's working: each line in turn until one fails, and then whether it has arrived."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from symbayes.derivation.result import Counterexample
from symbayes.errors import LimitError, SymbayesError, TextError
from symbayes.grading.answers import check
from symbayes.grading.answers.claims import Claim
from symbayes.grading.answers.key import Key, key_for
from symbayes.grading.answers.laws import is_family
from symbayes.grading.answers.lead_ins import has_own_label
from symbayes.grading.answers.letters import pivot, written_out
from symbayes.grading.answers.numbers import decimals
from symbayes.grading.answers.reasons import is_true
from symbayes.grading.answers.vocabulary import INTERVALS, TESTS, nouns
from symbayes.grading.guard import guarded
from symbayes.grading.readings import doubt
from symbayes.grading.targets import chosen
from symbayes.grading.verdict import MISSING, Verdict
from symbayes.grading.working import testing
from symbayes.grading.working.context import WorkingContext, is_inequality
from symbayes.grading.working.goals import as_an_answer, is_reached, shows_working, solved_for
from symbayes.grading.working.judging import has_meaning, judge
from symbayes.grading.working.lines import WrittenLine, lines_in
from symbayes.grading.working.statements import Assertion, Chain, Reader, has_stray_index
from symbayes.grading.working.variables import arrives, quotes_the_law
from symbayes.grading.working.wording import why_wrong
from symbayes.limits import LIMITS
from symbayes.model.problem import Estimate, Prove
from symbayes.solving import Solved
from symbayes.syntax.evaluation import Unevaluable, as_node
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import Forks
from symbayes.syntax.tree import Alias, Node, Rel
from symbayes.syntax.walk import has_operator, is_hat, mentions, names, walk, without_aliases
from symbayes.verify import Finding
from symbayes.verify import check as check_claim

if TYPE_CHECKING:
    from symbayes.grading.working.matrices.marking import MatrixMarking

T = TypeVar("T")

_MOST_LINES = 200
_PROBABILITY = re.compile(r"\bPr?\b")
_BECAUSE = re.compile(r"\b(?:because|since) (.+?)(?:[,;.]|\)?$)", re.I)
_INTERVAL = re.compile(r"±|\\pm\b|(?<![\w)])[(\[][^()]*(?:;|, )[^()]*[)\]]$|^[-−\d.]+ ?[<≤]=? ?\S+ ?[<≤]=? ?[-−\d.]+$")
_P_VALUE = re.compile(r"p(?:[-_ ]?val(?:ue)?)? ?[=≈]", re.I)
_MLE = re.compile(r"ML(?![a-z])|mle")


def check_working(
    solved: Solved, lines: Sequence[str] | str, target: str | None = None, flattened: bool = False
) -> Verdict:
    """Without a `target`, the working must reach every result that the problem asks for."""
    keys = _keys(solved, target)
    typed = lines.splitlines() if isinstance(lines, str) else list(lines)
    if not all(isinstance(line, str) for line in typed):
        raise SymbayesError("Give the working as text: one string, or a list with a string for each line.")
    if refusal := past_limit(solved, typed):
        return refusal
    marking = _marking(keys, flattened)
    if verdict := explained("The working", lambda: marking.start(typed)):
        return verdict
    for line in marking.lines:
        held = [chain for chain in marking.chains if chain.ops]
        if verdict := explained(f"Line {line.number}", partial(marking.line, line)):
            return replace(verdict, held=tuple(Rel(chain.terms, chain.ops) for chain in held))
    return explained("The working", marking.end) or Verdict("correct", "Every line holds.", marking.read)


def _marking(keys: list[Key], flattened: bool) -> "_Marking | MatrixMarking":
    if not any(key.is_in_matrices for key in keys):
        return _Marking(keys, flattened)
    from symbayes.grading.answers.matrices.key import MatrixKey
    from symbayes.grading.working.matrices.marking import MatrixMarking

    return MatrixMarking([key for key in keys if isinstance(key, MatrixKey)], flattened)


def past_limit(solved: Solved, typed: Sequence[str]) -> Verdict | None:
    """The verdict on working that is not read at all."""
    if sum(map(bool, typed)) > _MOST_LINES or max(map(len, typed), default=0) > LIMITS.answer_characters:
        limit = f"{_MOST_LINES} lines, or a line of more than {LIMITS.answer_characters} characters"
        return Verdict("unreadable", f"The working has more than {limit}.")
    if solved.problem.plates:
        cause = "Working with several indices cannot be checked line by line. Check the answer alone."
        return Verdict("undecided", cause) if any(map(str.strip, typed)) else MISSING
    return None


def _keys(solved: Solved, target: str | None) -> list[Key]:
    """An estimator that a question is about need not be derived again."""
    if target is not None:
        return [key_for(solved, chosen(solved, target).name)]
    keys = [key_for(solved, result.name) for result in solved.results]
    if not keys:
        raise SymbayesError("The problem asks for nothing that working could arrive at.")
    return [key for key in keys if not key.is_estimate] or keys


def explained(subject: str, work: Callable[[], T]) -> T | Verdict:
    return guarded(subject, partial(_with_errors_explained, subject, work))


def _with_errors_explained(subject: str, work: Callable[[], T]) -> T | Verdict:
    try:
        return work()
    except LimitError:
        return Verdict("unreadable", f"{subject} is nested too deeply, or has a number that is too long.")
    except SymbayesError as error:
        words = error.cause if isinstance(error, TextError) else error
        return Verdict("unreadable", f"{subject} could not be read: {words}")
    except Unevaluable as cause:
        return Verdict("undecided", f"{subject} could not be checked: {cause}.")


def _last_link(line: WrittenLine) -> WrittenLine:
    return replace(line, text=re.split("[=≈]", line.text)[-1])


class _Marking:
    """Each method gives the verdict, or None to go on."""

    def __init__(self, keys: Sequence[Key], flattened: bool) -> None:
        self.keys, self.problem, self.flattened = keys, keys[0].problem, flattened
        self.reader = Reader(keys[0])
        self.context = WorkingContext(keys[0], self.reader.glossary)
        self.typed: Sequence[str] = ()
        self.lines: list[WrittenLine] = []
        self.chains: list[Chain] = []
        self.ranged: list[tuple[Sequence[Node], Sequence[Node]]] = []  # each chain's terms, and where it holds
        self.answered: set[Key] = set()
        self.read: Node | None = None
        self.has_objective = False  # under a label of the student's own

    def start(self, typed: Sequence[str]) -> Verdict | None:
        self.typed, self.lines = typed, lines_in(typed, self.keys[0], self.reader.glossary.shorthand.nouns)
        if len({key.goal.method for key in self.keys if isinstance(key.goal, Estimate)}) > 1:
            return Verdict("undecided", "The problem asks for estimates by two methods. Give one as the target.")
        return None if self.lines else MISSING

    def line(self, line: WrittenLine) -> Verdict | None:
        """A line that is wrong as it was read is tried under its other readings."""
        if line.role:
            return self._about_the_test(line.role, line)
        last, glossary, subject = self.reader.last, self.reader.glossary, f"Line {line.number}"
        following = [each for each in self.lines[self.lines.index(line) + 1 :] if not each.role]

        def marked(text: str, forks: Forks) -> Verdict | None:
            self.reader.last, glossary.scope = last, replace(glossary.scope, forks=forks)
            return _with_errors_explained(subject, partial(self._reading, replace(line, text=text), following))

        def may_hold(text: str, forks: Forks) -> bool:
            found = marked(text, forks)
            return found is None or (found.status == "undecided" and text == line.text)

        verdict = marked(line.text, forks := Forks())
        if verdict is None and not self._is_well_founded(line):
            return Verdict("undecided", f"{subject} holds, but its reason needs a person's eye.", self.read)
        if verdict is None or verdict.status != "incorrect":
            return verdict
        cause = doubt(line.text, forks, may_hold, glossary.scope, self.flattened)
        return Verdict("undecided", f"{subject} {cause}", verdict.read) if cause else verdict

    def _about_the_test(self, role: testing.Role, line: WrittenLine) -> Verdict | None:
        key, self.reader.last = self.keys[0], None
        verdict = testing.verdict(role, line.text, key)
        if verdict.status == "correct":
            self.answered.update([key] * testing.is_the_answer(role, line.text, key))
            return None
        feedback = f"Line {line.number}: {verdict.feedback}"
        if verdict.status == "incorrect" and not self.keys[1:]:
            return replace(verdict, feedback=feedback, first_error=line.number)
        return Verdict("undecided", feedback, verdict.read)

    def _is_well_founded(self, line: WrittenLine) -> bool:
        """An equation that is given as a reason must hold. A reason in words must not be one that is shown false."""
        reasons = _BECAUSE.findall(self.typed[line.number - 1])
        if len(self.keys) == 1 and any(is_true(each, self.keys[0]) is False for each in reasons):
            return False
        last = self.reader.last
        ground = self.reader.statement(WrittenLine(line.number, line.ground)) if line.ground else None
        self.reader.last = last
        return ground is None or not judge(ground, self.context)

    def _reading(self, line: WrittenLine, following: Sequence[WrittenLine]) -> Verdict | None:
        is_last = not following
        names_a_hypothesis = self.keys[0].result.best and not _PROBABILITY.search(line.text)
        if is_last and (names_a_hypothesis or not line.has_relation):
            return self._bare_answer(line)
        if line.is_in_words:
            return None
        if self._gives_the_answer(line):
            return self._bare_answer(line)
        if quotes_the_law(self.keys[0], self.reader.glossary.shorthand.variable, line):
            self.reader.last = None
            return None
        statement = self.reader.statement(line)
        unannounced = self.reader.glossary.unannounced
        if unannounced:
            if not has_meaning(*unannounced.popitem(), self.context):
                return Verdict("undecided", f"Line {line.number} does not say what its function stands for.")
            self.has_objective = bool(self.context.hats)
        if statement is None:
            return None
        self.read = statement.read
        if not all(chain.ops for chain in statement.chains) and not (following and following[0].continues):
            return Verdict("undecided", f"Line {line.number} is not said to equal anything.", self.read)
        if finding := judge(statement, self.context):
            return self._verdict(line, finding)
        if witness := self._against_an_estimator(statement):
            feedback = f"Line {line.number}: this is not always the estimate."
            return Verdict("incorrect", feedback, self.read, witness=witness, first_error=line.number)
        self.chains += statement.chains
        self.ranged += [(chain.terms, statement.conditions) for chain in statement.chains]
        for chain in statement.chains:
            self.context.solved.update(names(*(subject for subject, _ in solved_for(chain, self.context))))
            self.context.rounded.update(*(decimals(link.terms[1]) for link in chain.links if self._is_rounded(link)))
        return None

    def _is_rounded(self, link: Rel) -> bool:
        if link.ops != ("=",) or not decimals(link.terms[1]):
            return link.ops == ("≈",)
        if not self.context.rounded.isdisjoint(decimals(link.terms[0])):
            return True
        return check_claim(self.context.meant(link), self.context.semantics, self.context.semantics.data) is not None

    def _against_an_estimator(self, statement: Assertion) -> Counterexample | None:
        """Data on which a formula that is given as the estimate, with its hat and no condition, is not."""
        solutions = (each for chain in statement.chains for each in solved_for(chain, self.context))
        claimed = [each for each in solutions if is_hat(each[0]) and not statement.conditions]
        comparisons = (as_an_answer(key, *each) for key in self.keys for each in claimed)
        return next((each.witness for each in comparisons if each and each.witness), None)

    def end(self) -> Verdict | None:
        if all(key in self.answered or self._is_reached(key) for key in self.keys):
            if self.has_objective or all(shows_working(key, self.context, self.chains) for key in self.keys):
                return None
            return Verdict("undecided", "The answer is right, but no working leads to it.", self.read)
        missing = "prove the claim" if isinstance(self.keys[0].goal, Prove) else "arrive at the answer"
        return Verdict("undecided", f"No line is wrong, but the working does not {missing}.", self.read)

    def _is_reached(self, key: Key) -> bool:
        if key.shape or (key.given and mentions(key.subject, self.reader.glossary.letters)):
            return arrives(key, self.ranged)
        is_arithmetic = self.chains[1:] and not self.keys[1:] and not names(*self.chains[-1].terms)
        if is_arithmetic and self._as_an_answer(self.lines[-1]).status == "correct":  # its label goes without saying
            return True
        return is_reached(key, self.context, self.chains)

    def _bare_answer(self, line: WrittenLine) -> Verdict | None:
        """A last line such as `0.38` or `So it was Sanders`. Words that name no answer are a remark."""
        if isinstance(self.keys[0].goal, Prove) or len(self.keys) > 1:
            return None if line.is_in_words else Verdict("undecided", f"Line {line.number} claims nothing.")
        key = self.keys[0]
        spelt = self._written_out(line) if self._gives_the_answer(line) else line
        if spelt != line and self._as_an_answer(spelt).status == "correct":
            self.answered.update([key] * (self._as_an_answer(_last_link(line)).status == "correct"))
            return None
        verdict = self._as_an_answer(line)
        if verdict.status == "correct":
            self.answered.add(key)
            return None
        if verdict.status == "incorrect" and key.question == "PValue" and self._ending() == "correct":
            return Verdict("undecided", f"Line {line.number} is not the p-value, but may be a step towards it.")
        is_named = re.search(rf"\b{nouns(key)} is ", line.text, re.I) and has_own_label(line.text, key)
        is_no_step = key.result.best or is_named or self._gives_the_answer(line)
        if verdict.status == "incorrect" and (is_no_step or self._is_a_new_law(verdict.read)):
            return replace(verdict, feedback=f"Line {line.number}: {verdict.feedback}", first_error=line.number)
        if line.is_in_words and verdict.status != "incorrect":
            return None
        return Verdict("undecided", f"Line {line.number} is not the answer, and is not said to equal anything.")

    def _written_out(self, line: WrittenLine) -> WrittenLine:
        """As for `xbar ± z se`, which is right but is not yet the answer."""
        is_redefined = not self.reader.glossary.borrowed.isdisjoint(self.reader.glossary.parameters)
        return line if is_redefined else replace(line, text=written_out(line.text, self.keys[0]))

    def _ending(self) -> str:
        """The status of the answer at which the working ends."""
        key = self.keys[0]
        for line in reversed(self.lines):
            if line.role and testing.is_the_answer(line.role, line.text, key):
                return testing.verdict(line.role, line.text, key).status
            is_compared = re.search("[<>]", line.text) and not key.result.bounds
            if not (line.role or line.is_in_words or key.question == "Test" or is_compared):
                return self._as_an_answer(_last_link(line) if not key.result.bounds else line).status
        return "undecided"

    def _is_meant_as_usual(self, letters: set[str], line: WrittenLine) -> bool:
        """Whether borrowed letters have no other likely meaning, in working that also ends at a wrong answer."""
        key = self.keys[0]
        if key.question == "Median":  # m may also be a rate or a mean, but then it is not solved for
            is_plain = not line.text.startswith("m") and bool(re.match("m ?[=≈]", self.lines[-1].text))
        else:
            is_worked = bool(re.search(r"[=≈].*/", line.text))  # a bare `z = 1.96` in a test may be the critical value
            firm = {"se", "margin", "lower", "upper", "df"}
            firm |= {"critical", *(pivot(key) or "")[:1]} if key.result.bounds else {"z", "t"} if is_worked else set()
            is_plain = letters <= firm and [law.written.name for law in key.problem.symbols.laws] == ["Normal"]
            is_plain &= bool(key.result.bounds) or not self._holds_in_size(line)
        return is_plain and not self.keys[1:] and self._ending() == "incorrect"

    def _holds_in_size(self, line: WrittenLine) -> bool:
        """A statistic may be taken the other way round."""
        statement = self.reader.statement(replace(line, text=re.sub(r"^[zt](?= ?[=≈])", r"-\g<0>", line.text)))
        return statement is None or not judge(statement, self.context)

    def _as_an_answer(self, line: WrittenLine) -> Verdict:
        """With the meaning of each letter in it that an earlier line defines."""
        key, glossary, text = self.keys[0], self.reader.glossary, line.text.lstrip("=≈ ")
        used = (name for name, own in glossary.parameters.items() if not own and re.search(rf"\b{name}\b", text))
        defined = " and ".join(f"{name} = {plain(without_aliases(glossary.meanings[name]))}" for name in used)
        return check(key.solved, f"{text} where {defined}" if defined else text, key.result.name)

    def _gives_the_answer(self, line: WrittenLine) -> bool:
        """Whether it is an interval or a p-value, which is no term of a chain and is marked as an answer."""
        key, *others = self.keys
        if others or key.question != "PValue":
            return not others and key.question in INTERVALS and bool(_INTERVAL.search(line.text))
        starts = (each for each in reversed(self.lines) if each.number <= line.number and not each.continues)
        return bool(_P_VALUE.match(next(starts, line).text))

    def _is_a_new_law(self, read: Node | None) -> bool:
        """Whether it names a family, which is not one of the problem's, where a law is asked for."""
        law = read and Claim(read).terms[-1]
        is_asked = self.keys[0].question in ("Posterior", "Law")
        return bool(is_asked and law and is_family(law) and all(each.written != law for each in self.problem.laws))

    def _may_be_supposed(self, claim: Node) -> bool:
        """In a test or an interval, it may describe a region, or hold only under the null hypothesis."""
        key = self.keys[0]
        is_general = mentions(claim, key.unknowns) or has_operator(claim) or getattr(claim, "ops", ()) == ("~",)
        is_region = is_inequality(claim) and bool(names(claim))
        return key.question in (*TESTS, *INTERVALS[:2]) and (is_region or (is_general and key.question in TESTS))

    def _verdict(self, line: WrittenLine, finding: Finding) -> Verdict:
        goal, breach = self.keys[0].goal, finding.breach
        if breach is None:
            return Verdict("undecided", f"Line {line.number} could not be checked: {finding.reason}.", self.read)
        if isinstance(goal, Estimate) and goal.method != "MLE" and _MLE.search(self.typed[line.number - 1]):
            return Verdict("undecided", f"Line {line.number} is about the MLE, which is not what was asked.", self.read)
        if self._may_be_supposed(finding.claim):
            return Verdict("undecided", f"Line {line.number} fails, but may be meant as a condition.", self.read)
        shown = names(*(each.shown for each in walk(finding.claim) if isinstance(each, Alias)))
        borrowed = self.reader.glossary.borrowed.intersection(shown)
        if borrowed and not self._is_meant_as_usual(borrowed, line):
            return Verdict("undecided", f"Line {line.number} depends on what {min(borrowed)} stands for.", self.read)
        if self.read and has_stray_index(self.read):
            advice = "put brackets round all that is summed"
            return Verdict("undecided", f"Line {line.number} can be read in two ways: {advice}.", self.read)
        witness = Counterexample(finding.values, as_node(breach.right), as_node(breach.left))
        is_exact = type(breach.left) is type(breach.right) is Fraction
        feedback = f"Line {line.number}: {why_wrong(finding, self.problem)}"
        return Verdict("incorrect", feedback, self.read, is_exact, witness, first_error=line.number)
