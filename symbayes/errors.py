"""Every error that a user can cause."""

from collections.abc import Iterable
from difflib import get_close_matches

_EXCERPT = 60


class SymbayesError(Exception):
    """Bad input. The message says what is wrong and what to type.

    >>> try:
    ...     symbayes.derive("x[i] ~ Poison(rate)")
    ... except symbayes.SymbayesError as error:
    ...     print("Poisson" in str(error))
    True
    """


class TextError(SymbayesError):
    """Bad input at a known place in a text, shown with its line and a caret."""

    def __init__(self, cause: str, text: str, position: int) -> None:
        super().__init__(cause, text, position)
        self.cause, self.text, self.position = cause, text, position

    def __str__(self) -> str:
        start = self.text.rfind("\n", 0, self.position) + 1
        number = self.text.count("\n", 0, start) + 1
        start = max(start, self.position - _EXCERPT)
        line = self.text[start : self.position + _EXCERPT].partition("\n")[0]
        shown = "".join(character if character.isprintable() else " " for character in line)
        return f"line {number}: {self.cause}\n    {shown}\n    {' ' * (self.position - start)}^"


class LimitError(SymbayesError):
    """Input past one of the stated limits.

    >>> try:
    ...     symbayes.derive("find 9^9^9^9")
    ... except symbayes.LimitError as error:
    ...     print("limit" in str(error))
    True
    """


class LeftOut(UserWarning):
    """Exported code lacks something that the problem asks for. The comment at its top says the same.

    >>> warnings.simplefilter("error", symbayes.LeftOut)  # to make it an error
    """


class NoEstimate(SymbayesError):
    """A result does not exist on these data. `status` is "no-maximum", "not-unique" or, for a query, "undefined".

    >>> try:
    ...     symbayes.derive("x[i] ~ Normal(mu, sigma^2)").evaluate(x=[2, 2])
    ... except symbayes.NoEstimate as error:
    ...     print(error.status)
    no-maximum
    """

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}"


def absence(error: ModuleNotFoundError) -> str:
    """What to say where a library is missing, as SciPy is in a browser."""
    library = str(error.name).partition(".")[0]
    return f"This needs {'SciPy' if library == 'scipy' else library}, which only the installed symbayes has."


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that `word` most likely misspells."""
    by_lower_case = {name.lower(): name for name in known}
    matches = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no known word is close."""
    match = nearest(word, known)
    return f" Did you mean {match}?" if match else ""
