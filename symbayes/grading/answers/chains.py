"""Working on the way to an answer: steps before its conclusion, and a book's formula as a link of its chain."""

import re
from collections.abc import Iterator

from symbayes.errors import SymbayesError
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.vocabulary import DOUBTS, QUANTITIES
from symbayes.grading.brackets import depths_in, split
from symbayes.syntax.reading import read
from symbayes.syntax.vocabulary import AGGREGATES, FUNCTIONS, GREEK

_EQUALS = re.compile(r"(?<![<>!:])=(?!>)")
_NEXT_STEP = re.compile(
    r"[,;.]? (?:and )?(?:so|hence|thus|therefore|giving),? | ?(?:[-=]>|[→⇒⟹∴]) ?|[,;] |\. | and | (?=we )", re.I
)
_RELATION = re.compile(r"[=≈<>≤≥~]")
_GIVEN = re.compile(r"^(?:since|because|as|here|we (?:have|know|get)(?: that)?),? ", re.I)
_FAMILY = re.compile(r"~ ?\w+|(?<=p-)value")
_NEXT_PART = re.compile(r"[,;.]? and |[,;.] ")
_MORE_THAN_A_FORMULA = re.compile(r"[,;:<>≤≥≠≈~∝]|\\[lgn]eq?\b|[a-z]{2} [a-z]{2}| (?:since|as|and|if|for|with) ", re.I)
_WORD = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{4,}")
_SYMBOLS = re.compile("|".join((*GREEK, *FUNCTIONS, *AGGREGATES, QUANTITIES, "bar", "hat")), re.I)
_OPERATION = re.compile(r"[-−+*/^√(]|\\frac|\\sqrt")


def steps_in(text: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each way to take steps off its start, as in `z = 2, so p = 0.0455`, with what follows. The most come first."""
    depths, start = depths_in(text), 0
    steps: tuple[str, ...] = ()
    ways = []
    for joint in (each for each in _NEXT_STEP.finditer(text) if not depths[each.start()]):
        step, start = _GIVEN.sub("", text[start : joint.start()]), joint.end()
        if not (split(_RELATION, step)[1:] and _is_in_symbols(_FAMILY.sub("~", step))):
            break
        steps += (step,)
        ways.append((steps, text[start:]))
    return reversed(ways)


def parts_in(text: str) -> list[str]:
    """What commas and `and` set apart."""
    return split(_NEXT_PART, text)


def without_quoted(chain: str, key: Key, is_labelled: bool) -> str:
    """Without links in a book's own letters, such as `1/I(θ)` or `sqrt(npq)`.

    The last link is the answer, and stays. With no label before it, so does the first, which says what the rest is.
    """
    *links, last = split(_EQUALS, chain)
    kept = (link for place, link in enumerate(links) if not ((place or is_labelled) and _is_quoted(link, key)))
    return "=".join((*kept, last)).strip()


def is_foreign(formula: str, key: Key) -> bool:
    """Whether it is in symbols, and some have no meaning in the problem."""
    try:
        read(formula, key.scope)
    except SymbayesError:
        return _is_in_symbols(formula) and any(map(str.isalpha, formula))
    return False


def _is_quoted(link: str, key: Key) -> bool:
    outside = "".join(each for each, depth in zip(link, depths_in(link), strict=False) if not depth)
    is_formula = _OPERATION.search(link) and not (depths_in(link)[-1] or _MORE_THAN_A_FORMULA.search(outside))
    return bool(is_formula) and is_foreign(link, key)


def _is_in_symbols(text: str) -> bool:
    return not (DOUBTS.search(text) or _WORD.search(_SYMBOLS.sub(" ", text)))
