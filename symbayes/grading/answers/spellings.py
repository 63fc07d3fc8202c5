"""How books and students write laws and ranges, put into the input language before the reader sees them."""

import re
from collections.abc import Iterator

from symbayes.grading.decimal_commas import with_decimal_points
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.syntax.reading import Scope

_WORDS = re.compile(r"\\(?:text|mathrm|textrm|mbox|operatorname)\s*\{([^{}]*)\}")
_SPACE = re.compile(r"(?<!\\)\\[,;:! ]|\\q?quad\b")
_BOXED = re.compile(r"\\boxed\{(.*)\}", re.S)
_DOTS = r"(?:\.\.\.?|…|\\[lc]?dots)"
_RUN = re.compile(
    rf"(?P<name>[a-zA-Z]) ?= ?(?P<first>-?\d+(?: ?, ?-?\d+)*) ?,? ?{_DOTS}"
    r"(?: ?,? ?(?!0 (?:else|otherwise))(?P<last>(?!and\b)\\?\w+(?: ?[-+] ?\w+)?))?"
)
_LISTED = re.compile(r"(?<=[ ,])([a-zA-Z]) ?= ?(-?\d+(?:(?: ?,| or) ?-?\d+)+)(?=$|;|,? (?:and )?0 otherwise| ?\\\\)")
_RANGES = {
    re.compile(r"(?:∈|\\in\b) ?(?:ℝ|\\mathbb ?\{?R\}?)(?![_^⁺])"): " in (-oo, oo)",
    re.compile(rf"([a-zA-Z]) ?= ?([a-zA-Z]), ?\2 ?\+ ?1(?:, ?\2 ?\+ ?2)?, ?{_DOTS}(?!, ?[^0 ])"): r"\1 >= \2",
    re.compile(r"\b(?:elsewhere|everywhere else|o\.w\b\.?|o/w)", re.I): "otherwise",
    re.compile(r"\bzero\b"): "0",
    re.compile(r"\b(?:when|whenever|where|provided)\b"): "if",
    re.compile(r"(?<![1I*])(?<!if|or|nd|in) \(([^()]*[<>≤≥][^()]*)\)$"): r", \1",
}
_INTERVAL = re.compile(r"\bon(?= ?[(\[])")

_VALUE = r"[-−]?\d+(?:[./]\d+)?"
_ENTRIES = (
    re.compile(rf"(?:Pr?\(\w+ ?= ?|[pf](?:_\w)?\()({_VALUE})\) ?= ?([^,;=]+)"),
    re.compile(rf"({_VALUE})(?: ?:| with probability| w\.p\.) ?([^,;=]+)"),
)
_SUBSCRIPT = r"(?:_\{(.+)\}|_?\((.+)\)|_(\w+)|([₀-₉ₙₘₖ₊₋]+))"
_LETTERS = {
    "ChiSquared": r"(?:χ|\\?chi)(?:\^2|\^\{2\}|²|2|[- ]?squared?)",
    "StudentT": r"(?:student(?:['’]?s)?[- ])?t",
    "F": "f",
    "Gamma": r"Γ|\\?gamma",
    "Beta": r"\\?beta|β|be|b",
    "Binomial": "binomial|b",
    "Exponential": r"\\?exp",
}
_SQUARED_LAST = re.compile(r"(χ|\\chi)(_\{.+\}|_\w)(\^2|\^\{2\})")
_SLOTS = {
    "mean": "mean(?: value)?|expectation|expected value",
    "var": r"variance|var|v(?= ?=)|(?:sigma|σ)(?:\^2|²)(?= ?=)",
    "sd": r"standard deviation|std(?:\.? ?dev)?|s\.?d\b\.?|(?:sigma|σ)(?= ?=)",
    "mu": "(?:mu|μ|m)(?= ?=)",
    **{slot: slot for slot in ("rate", "scale", "shape")},
}
_SLOT = "|".join(_SLOTS.values())
_FREEDOM = r"(?:degrees? of freedom|d\.?o?f\.?)"
_IN_WORDS = re.compile(
    r"(?:an? |the )?(?P<name>[^\W\d][^ (]*?(?: t| squared?)?)(?: distribution| law| random variable)?(?: again)?"
    rf"(?:,? (?P<how>with|of|on)|,?(?= (?:{_SLOT})[ =]| \S+ {_FREEDOM}$)) (?P<rest>.+)"
)


def with_plain_words(text: str) -> str:
    """Without TeX's box round the whole of it, and its marks round words and between them."""
    while boxed := _BOXED.fullmatch(text):
        text = boxed[1].strip()
    return " ".join(_SPACE.sub(" ", _WORDS.sub(r" \1 ", re.sub(r"(?<![,;&])\s*\\q?quad\b", ",", text))).split())


def with_plain_ranges(text: str, letter: str) -> str:
    """`k = 1, 2, ..., m`, `on (0, 1)` and `0 elsewhere` as conditions that the reader knows."""

    def run(found: re.Match[str]) -> str:
        low, *others = map(int, found["first"].split(","))
        if others != list(range(low + 1, low + 1 + len(others))):
            return found[0]
        return f"{low} <= {found['name']}" + (f" <= {found['last']}" if found["last"] else "") + " "

    text = _INTERVAL.sub(f"for {letter} in", _RUN.sub(run, text))
    for spelling, meaning in _RANGES.items():
        text = spelling.sub(meaning, text)
    return _LISTED.sub(lambda found: f"{found[1]} in {{{found[2].replace(' or', ',')}}}", text)


def as_laws(text: str) -> Iterator[str]:
    """Each `Family(arguments)` or table that the text may spell, the likeliest first."""
    text = _SQUARED_LAST.sub(r"\1\3\2", text.replace(r"\left", "").replace(r"\right", ""))
    if re.fullmatch(r"(?:the |a )?standard (normal|gaussian|cauchy|uniform)(?: distribution)?", text, re.I):
        text = f"{text.removesuffix(' distribution').split()[-1]}(0, 1)"
    if words := _IN_WORDS.fullmatch(text):
        text = words["name"] + (words["rest"] if words["how"] == "on" else f"({_arguments(words['rest'])})")
    for family, letters in _LETTERS.items():
        if found := re.fullmatch(f"(?:{letters}) ?{_SUBSCRIPT}", text, re.I):
            *inside, lowered = found.groups()
            arguments = next(filter(None, inside), None) or lowered.translate(
                str.maketrans("₀₁₂₃₄₅₆₇₈₉ₙₘₖ₊₋", "0123456789nmk+-")
            )
            yield f"{family}({arguments})"
    if (name := re.match(r"(?:\\math\w+ ?\{?)?([a-zA-Z𝒩]\w*)", text)) and name[1].lower() in (*SPELLINGS, "𝒩"):
        yield text
    for entry in _ENTRIES:
        cells = re.split(
            r"[,;] ?(?:and )?| and ", text.removeprefix("{").removesuffix("}") if text[:1] == "{" else text
        )
        if cells[1:] and all(rows := [entry.fullmatch(cell.strip()) for cell in cells]):
            yield "pmf({" + ", ".join(f"{row[1]}: {row[2]}" for row in rows if row) + "})"


def _arguments(words: str) -> str:
    """`mean 0 and variance 2` as `mean=0, variance=2`."""
    words = re.sub(f"parameters? | {_FREEDOM}$", "", words).replace(" and ", ", ")
    words = re.sub(r"^(?:alpha|α) ?= ?(.+?),? (?:beta|β) ?= ?", r"\1, ", words)  # which books use in either way
    words = with_decimal_points(words, Scope()) if re.match(_SLOT, words) else words
    for slot, spellings in _SLOTS.items():
        words = re.sub(
            rf"(?:(?<=\S),? |^)(?:the |an? )?(?:{spellings})(?: ?=(?!=) ?| (?:of |is )?)", f", {slot}=", words
        )
    return words.removeprefix(", ")
