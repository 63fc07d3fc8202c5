"""Tokens, and the tables that say which spellings give the same one."""

from typing import NamedTuple

from symbayes.syntax.reading.normaliser import CIRCUMFLEX, MACRON
from symbayes.syntax.vocabulary import GREEK


class Token(NamedTuple):
    kind: str  # "word", "number", "text", "end", or the symbol itself
    text: str
    start: int
    end: int
    spaced: bool = False  # white space comes before it
    apart: bool = False  # so much space, or a `$`, that it is no factor of what comes before
    whole: bool = False  # a word that is never split: a command, a Greek letter, a piece of a split


def _table(spellings: dict[str, str]) -> dict[str, str]:
    return {spelling: meaning for meaning, many in spellings.items() for spelling in many.split()}


OPENING = {"(": ")", "[": "]", "{": "}", "\\{": "\\}", "⌊": "⌋", "⌈": "⌉"}
CLOSING = frozenset(OPENING.values())
RELATIONS = frozenset({"=", "!=", "<", "<=", ">", ">=", "≈", "∝"})
FACTOR_STARTS = frozenset({*OPENING, *"√ΣΠ∫∂", "word", "number", "frac", "binom", "hat", "bar", "...", "cases"})
FACTOR_STARTS |= {"applied"}  # a function of vectors or matrices
OF_MATRICES = frozenset("⊤∇⊙⟨⟩@")

SYMBOLS = {symbol: symbol for symbol in (*"+-*/^_!'|,;:?~&±√∂ΣΠ∫", "..", "...", *OPENING, *CLOSING, *RELATIONS)}
SYMBOLS |= _table({
    "*": r"\cdot \times \ast \cdotp", "/": r"\div", "^": "**", "_": r"\_", "±": r"+/- \pm", "'": r"\prime",
    "=": r"== := ≡ ≔ \equiv \coloneqq", "!=": r"<> \ne \neq", "≈": r"≃ ≅ ≐ ~= \approx \simeq \cong \doteq",
    "<": r"\lt", ">": r"\gt", "<=": r"=< \le \leq \leqslant", ">=": r"\ge \geq \geqslant",
    "∝": r"\propto", "~": r"\sim", "|": r"\vert \lvert \rvert \|", "given": r"\mid", "⊥": r"⊥ ⫫ ⟂ \perp \indep",
    "∥": r"∥ ‖ \parallel \Vert \lVert \rVert", "⊤": r"⊤ \top \intercal .T", "∇": r"∇ \nabla", "@": "@",
    "⊙": r"⊙ ∘ .* \odot \circ", "⟨": r"⟨ \langle", "⟩": r"⟩ \rangle",
    "in": r"∈ \in", "notin": r"∉ \notin", "subset": r"⊂ ⊆ \subset \subseteq", "∖": r"∖ \setminus \backslash",
    "and": r"∩ ∧ && \cap \land \wedge", "or": r"∪ ∨ \cup \lor \vee", "not": r"¬ \neg \lnot",
    "implies": r"⇒ ⟹ → ⟶ ∴ => ==> -> \Rightarrow \Longrightarrow \implies \to \rightarrow \longrightarrow \therefore",
    "iff": r"⇔ ⟺ ↔ <=> \Leftrightarrow \Longleftrightarrow \iff",
    "...": r"\dots \ldots \cdots \dotsc \dotsb \dotsm",
    "{": r"\boxed{ \fbox{", "\\{": r"\lbrace", "\\}": r"\rbrace", "[": r"\lbrack", "]": r"\rbrack",
    "⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil",
    "Σ": r"\sum \Sigma", "Π": r"\prod \Pi", "∫": r"\int", "⋃": r"⋃ \bigcup", "⋂": r"⋂ \bigcap",
    "∂": r"\partial", "√": r"\sqrt", "over": r"\over", "choose": r"\choose", "above": r"\overset \stackrel",
    "below": r"\underset", "tends": r"⇝ \rightsquigarrow \xrightarrow",
    "frac": r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac", "binom": r"\binom \dbinom \tbinom",
    "hat": r"\hat \widehat", "bar": r"\bar \overline", "hat mark": CIRCUMFLEX, "bar mark": MACRON,
    "cases": r"\begin{cases} \begin{dcases}", "end cases": r"\end{cases} \end{dcases}",
})  # fmt: skip

WORDS = {
    **{letter: name for name, letter in GREEK.items()},
    **{"\\" + name: name for name in GREEK},
    **{"\\var" + name: name for name in ("theta", "phi", "epsilon", "rho")},
    **{numbers: numbers for numbers in "ℕℤℝ"},
    **_table({"oo": r"∞ \infty", "iid": "i.i.d. i.i.d", "empty": r"∅ \emptyset \varnothing"}),
    **_table({"e": r"\exponentialE", "d": r"\differentialD"}),  # as MathLive writes them
    r"\det": "det",
    r"\tr": "tr",
    r"\sup": "max",
    r"\inf": "min",
}

# A font holds ordinary words; it and its braces are dropped.
FONTS = frozenset(
    rf"\{font}"
    for font in (
        "text",
        "textrm",
        "textit",
        "textbf",
        "textsf",
        "texttt",
        "mbox",
        "operatorname",
        "boldsymbol",
        "bm",
        "vec",
    )
) | {rf"\math{font}" for font in ("rm", "it", "bf", "sf", "tt", "bb", "bbm", "cal", "scr", "op")}

_SIZES = [size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")]
_STYLES = ("displaystyle", "textstyle", "limits", "nolimits", "nonumber", "notag", "rm", "thinspace", "enspace")
LAYOUT = frozenset("\\" + name for name in (*_SIZES, *_STYLES, *"!,;:> ", "left", "right", "middle", "left.", "right."))

GAPS = frozenset([r"$", r"\(", r"\)", r"\[", r"\]", r"\\", r"\quad", r"\qquad", r"\newline"])

INFIX_WORDS = _table({
    "and": "and", "or": "or", "in": "in", "if": "if", "else": "else otherwise", "for": "for", "given": "given",
    "implies": "implies", "iff": "iff", "choose": "choose", "subset": "subset",
})  # fmt: skip

# Lower-case spellings of what takes arguments, beyond the names in the vocabulary.
SYNONYMS = _table({
    "log": "ln", "prod": "product", "mean": "avg average", "median": "med", "max": "maximum", "min": "minimum",
    "atan": "arctan", "sign": "sgn", "ceil": "ceiling", "binomial": "binom choose comb ncr", "integral": "integrate",
    "P": "pr prob", "E": "ev", "Var": "variance", "Cov": "covariance", "SD": "sd std stdev", "Corr": "corr cor",
    "Law": "distribution dist", "Limit": "lim plim",
    "MGF": "mgf", "PGF": "pgf", "CGF": "cgf", "Skewness": "skewness skew", "Kurtosis": "kurtosis kurt", "IQR": "iqr",
    "Fisher": "fisherinformation information", "Confidence": "ci", "Prior": "prior", "indicator": "ind",
    "UMVUE": "mvue", "SE": "stderr standarderror", "LikelihoodRatio": "lrt", "PValue": "p_value pval",
    "LogLikelihood": "loglik", "AverageLogLikelihood": "meanloglikelihood",
    "Gradient": "gradient grad", "Hessian": "hessian",
    "sigmoid": "sigmoid expit logistic invlogit", "logit": "logit", "log2": "log2", "log10": "log10",
    "hat": "hat", "bar": "bar", "diff": "diff derivative",
})  # fmt: skip
