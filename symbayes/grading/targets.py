"""Which of a problem's results is being asked for."""

from contextlib import suppress
from dataclasses import replace

from symbayes.derivation.result import Result
from symbayes.errors import SymbayesError, TextError, did_you_mean
from symbayes.solving import Solved
from symbayes.syntax.reading import read
from symbayes.syntax.walk import walk, without_aliases, without_hats


def chosen(solved: Solved, target: str | None) -> Result:
    """The result that `target` names. It may be left out where there is only one to ask for."""
    results = solved.results
    known = [result.name for result in results]
    if target is None:
        about = {part for result in results for part in walk(result.subject) if part is not result.subject}
        asked = [result for result in results if without_aliases(result.subject) not in about]
        if len(asked) == 1:
            return asked[0]
        raise SymbayesError(f"Say which result to check, as the target: {', '.join(known) or 'there is none'}.")
    for result in results:
        if result.name.replace(" ", "") == target.replace(" ", ""):
            return result
    with suppress(TextError):
        wanted = without_hats(read(target, replace(solved.problem.scope, closed=True)))
        for result in results:
            if wanted == without_hats(without_aliases(result.subject)):
                return result
    raise SymbayesError(
        f"{target} is not a result of this problem.{did_you_mean(target, known)} It has {', '.join(known)}."
    )
