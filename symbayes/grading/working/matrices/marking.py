"""Each line in turn until one fails, and then whether the working has arrived."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from symbayes.derivation.result import Counterexample, Status
from symbayes.errors import SymbayesError
from symbayes.grading.answers import check as check_answer
from symbayes.grading.answers.matrices.key import MatrixKey
from symbayes.grading.answers.matrices.verdicts import is_plainly_unfit
from symbayes.grading.readings import doubt
from symbayes.grading.verdict import MISSING, Verdict
from symbayes.grading.working.lines import WrittenLine, lines_in
from symbayes.grading.working.matrices import goals
from symbayes.grading.working.matrices.labels import Labels, label_of
from symbayes.grading.working.matrices.links import Link
from symbayes.grading.working.matrices.reading import Reader
from symbayes.grading.working.statements import Chain, has_stray_index
from symbayes.model.problem import Prove
from symbayes.syntax.evaluation import Unevaluable, as_node
from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.reading import Forks
from symbayes.syntax.shapes import Mismatch
from symbayes.syntax.tree import ZERO, Alias, Call, Name, Node, Rel
from symbayes.syntax.walk import walk
from symbayes.verify import Finding
from symbayes.verify.matrices.claims import check

_DIFFERENTIAL = re.compile(r"(?<![A-Za-z\\/{])(?:d|\\mathrm\{d\})\s*(?=[({]|tr|log|ln|\\[a-z])")
_DEFINITE = re.compile(r"[≻⪰≽≺⪯≼]|\\succ|\\prec|definite|symmetric|invertible")
_AS_A_ROW = re.compile(r"Gradient\(.* is (\w+) × (\w+) and .* is \2 × \1, so they cannot be compared")


class MatrixMarking:
    """Each method gives the verdict, or None to go on."""

    def __init__(self, keys: Sequence[MatrixKey], flattened: bool) -> None:
        self.keys, self.key, self.flattened = keys, keys[0], flattened
        self.conditions = tuple(each for key in keys for each in key.conditions)
        self.reader = Reader.of(self.key)
        self.lines: list[WrittenLine] = []
        self.chains: list[Chain] = []
        self.is_answered = False  # by a last line that is a bare formula

    @property
    def read(self) -> Node | None:
        return self.reader.read

    def start(self, typed: Sequence[str]) -> Verdict | None:
        self.lines = lines_in(typed, self.key)
        if self.lines and self.key.result.status == Status.ITERATIVE:
            return Verdict("undecided", "Working towards an update of EM cannot be checked. Check the update alone.")
        return None if self.lines else MISSING

    def line(self, line: WrittenLine) -> Verdict | None:
        """A line that is wrong as it was read is tried under its other readings."""
        before, count = self.reader, len(self.chains)

        def marked(text: str, forks: Forks, reader: Reader) -> Verdict | None:
            self.reader, self.chains = replace(reader), self.chains[:count]
            return self._reading(replace(line, text=text), forks, self.lines[self.lines.index(line) + 1 :])

        def may_hold(text: str, forks: Forks, reader: Reader = before) -> bool:
            with suppress(SymbayesError, Unevaluable):
                found = marked(text, forks, reader)
                return found is None or (found.status == "undecided" and text == line.text)
            return False

        verdict = marked(line.text, forks := Forks(), before)
        if verdict is None or verdict.status != "incorrect":
            return verdict
        if _DIFFERENTIAL.search(line.text):
            cause = "may have the differential of a formula, which is not read."
        elif line.condition or (verdict.read and has_stray_index(verdict.read)):
            cause = "may hold where it is meant to, or with brackets round all that is summed."
        elif before.notation.stacks and may_hold(
            line.text, Forks(), replace(before, notation=before.notation.by_columns())
        ):
            cause = "holds if the data are the columns of its matrix, not the rows."
        else:
            cause = doubt(line.text, forks, may_hold, before.notation.scope, self.flattened)
        return Verdict("undecided", f"Line {line.number} {cause}", verdict.read) if cause else verdict

    def end(self) -> Verdict | None:
        goal, labels = self.key.goal, self.reader.labels
        if isinstance(goal, Prove):
            is_proved = self.key.result.status == Status.PROVED
            if is_proved and isinstance(goal.claim, Rel) and goals.proves(goal.claim, self.chains):
                return None
            return Verdict("undecided", "No line is wrong, but the working does not prove the claim.", self.read)
        if not (self.is_answered or all(goals.arrives(key, self.chains, labels) for key in self.keys)):
            return Verdict("undecided", "No line is wrong, but the working does not arrive at the answer.", self.read)
        if len(goals.formulas_in(self.chains, labels)) + self.is_answered > len(self.keys):
            return None
        return Verdict("undecided", "The answer is right, but no working leads to it.", self.read)

    def _reading(self, line: WrittenLine, forks: Forks, following: Sequence[WrittenLine]) -> Verdict | None:
        if line.is_in_words:
            return None
        if not (following or line.has_relation or self.keys[1:] or isinstance(self.key.goal, Prove)):
            self.is_answered = check_answer(self.key.solved, line.text, self.key.result.name).status == "correct"
            cause = f"Line {line.number} is not the answer, and is not said to equal anything."
            return None if self.is_answered else Verdict("undecided", cause)
        if not (line.has_relation or _DEFINITE.search(line.text) or (following and following[0].continues)):
            return Verdict("undecided", f"Line {line.number} is not said to equal anything.")
        try:
            for chain in self.reader.chains(line, forks):
                self.chains.append(chain)
                if verdict := self._of_chain(line, chain):
                    return verdict
        except Mismatch as mismatch:
            is_a_row = _AS_A_ROW.search(str(mismatch)) and not re.search(r"∇|\\nabla", line.text)
            if is_a_row or not is_plainly_unfit(mismatch, line.text) or self._renames(mismatch.formula or ZERO):
                raise
            feedback = f"Line {line.number}: the shapes do not fit: {mismatch}"
            return Verdict("incorrect", feedback, mismatch.formula, True, None, "shape-mismatch", line.number)
        return None

    def _of_chain(self, line: WrittenLine, chain: Chain) -> Verdict | None:
        if label_of(first := chain.terms[0]) in PROPERTIES:
            labels = (self.reader.labels.ways(first) or [self.reader.labels])[0]
            finding = check(labels.meant(first), self.key.trials, self.conditions)
            return self._verdict(line, finding, None, "the matrix need not have this property.") if finding else None
        for link in (Link(each, chain, self.conditions) for each in chain.links):
            found = link.judged(self.reader.labels)
            if isinstance(found, Labels):
                self.reader.labels = found
            elif found.fails and self._renames(link.claim):
                return Verdict("undecided", f"Line {line.number} may give a name a second meaning.", self.read)
            else:
                return self._verdict(line, found, *(link.fault(self.reader.labels) if found.fails else (None, "")))
        return None

    def _verdict(self, line: WrittenLine, finding: Finding, mistake: str | None, why: str) -> Verdict:
        if (breach := finding.breach) is None:
            return Verdict("undecided", f"Line {line.number} could not be checked: {finding.reason}.", self.read)
        witness = Counterexample(finding.values, as_node(breach.right), as_node(breach.left))
        return Verdict("incorrect", f"Line {line.number}: {why}", self.read, False, witness, mistake, line.number)

    def _renames(self, formula: Node) -> bool:
        """As in `P = (I - K H) P`, where one of the problem's names may be given a new meaning."""
        first = next((part.terms[0] for part in walk(formula) if isinstance(part, Rel) and part.ops[0] == "="), None)
        first = first.args[0] if isinstance(first, Call) and first.name in ("transpose", "hat") else first
        first = first.shown if isinstance(first, Alias) else first
        return isinstance(first, Name) and first.id in {*self.key.model.shapes} - {*self.key.unknowns}
