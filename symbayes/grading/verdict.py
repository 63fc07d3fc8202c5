"""What a student's answer or working comes to."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Literal

from symbayes.derivation.deferred import Deferred
from symbayes.derivation.result import Counterexample
from symbayes.syntax.printing import latex, plain
from symbayes.syntax.tree import Node, Rel


@dataclass(frozen=True, repr=False)
class Verdict:
    """The judgement of an answer or of working: its `status`, `feedback` for the student, and how it was read.

    >>> verdict = symbayes.check("x[i] ~ Exponential(rate)", "mean(x)")
    >>> verdict.status, verdict.proved
    ('incorrect', True)
    """

    status: Literal["correct", "incorrect", "unreadable", "undecided"]
    feedback: Deferred[str] = Deferred("")  # for the student: it never gives the answer away
    read: Node | None = None  # the answer, or the line of working at issue
    proved: bool = False  # an exact argument backs the status, not high-precision trials alone
    witness: Counterexample | None = None  # `left` is the student's value and `right` the true one
    mistake: Deferred[str | None] = Deferred(None)
    first_error: int | None = None  # the first wrong line of working, counted from 1
    missing: bool = False  # nothing was handed in
    held: tuple[Rel, ...] = ()  # the chains of working that come before its first error

    def but(self, **changes: Any) -> "Verdict":
        """As `dataclasses.replace`, which would read the deferred fields."""
        other = object.__new__(Verdict)
        vars(other).update(vars(self), **changes)
        return other

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def reading(self) -> str:
        """How the answer was read, in LaTeX."""
        return "" if self.read is None else latex(self.read)

    @property
    def counterexample(self) -> dict[str, Any] | None:
        """Small data (`values`) on which the answer (`left`) and the truth (`right`) differ."""
        if self.witness is None:
            return None
        values = {plain(name): plain(value) for name, value in self.witness.values}
        return {"values": values, "left": plain(self.witness.left), "right": plain(self.witness.right)}

    @property
    def needs_a_person(self) -> bool:
        return self.status in ("unreadable", "undecided") and not self.missing

    @property
    def outcome(self) -> str:
        return "missing" if self.missing else "for a person" if self.needs_a_person else self.status

    def to_dict(self) -> dict[str, Any]:
        shown = ("status", "reading", "proved", "counterexample", "mistake", "feedback", "first_error")
        return {name: getattr(self, name) for name in shown}

    def __repr__(self) -> str:
        return f"Verdict({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


MISSING = Verdict("unreadable", "The answer is missing.", missing=True)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on an answer in several parts. Of correct ones it is the least sure."""
    return min(verdicts, key=lambda each: (each.status != "incorrect", each.status == "correct", each.proved))
