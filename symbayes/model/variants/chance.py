"""The only source of chance in a variant: SHA-256 of the ID. Papers that are already set rest on every line of it."""

import hashlib
import re
import unicodedata
from fractions import Fraction

from symbayes.errors import SymbayesError

PARTS = 2**65  # of 1, of which a uniform number is an odd count
_WHOLE_NUMBER = re.compile(r"([0-9]+|[0-9]{1,3}(?:,[0-9]{3})+)(?:\.0*)?")
_ROUNDED_NUMBER = re.compile(r"[0-9](?:[.,][0-9]+)?e\+[0-9]+")


def canonical(id: object) -> str:
    """An ID without what sheets and typists change: case, spaces, a leading ', and a number's zeros and commas.

    That of None, the default variant, is empty.
    """
    if id is None:
        return ""
    letters = unicodedata.normalize("NFKC", str(id)).casefold()
    text = "".join(each for each in letters if not (each.isspace() or each in "\u200b\ufeff")).lstrip("'")
    if not text:
        raise SymbayesError("The ID of a variant is empty. Give any text, such as a student's number.")
    if _ROUNDED_NUMBER.fullmatch(text):
        raise SymbayesError(
            f"The ID {id} has lost digits, as a long number does in a sheet. Format its column as text."
        )
    whole = _WHOLE_NUMBER.fullmatch(text)
    return (whole[1].replace(",", "").lstrip("0") or "0") if whole else text


def uniform(id: str, attempt: int, name: str, place: int) -> Fraction:
    """A number strictly between 0 and 1, for one element of one name."""
    digest = hashlib.sha256(f"{id}\n{attempt}\n{name}\n{place}".encode(errors="backslashreplace")).digest()
    return Fraction(2 * int.from_bytes(digest[:8], "big") + 1, PARTS)
