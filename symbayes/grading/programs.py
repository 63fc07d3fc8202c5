"""Maths as it is typed into R, Python, a spreadsheet or MATLAB, put into the input language. It is never run."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from symbayes.grading.brackets import closing, split
from symbayes.model.families.construction import build_law
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import Scope
from symbayes.syntax.reading.calls import function_named
from symbayes.syntax.tree import Call, Keyword, Name

_SIGNS = {
    re.compile(r"^(?:>>> |> (?=[a-z].*\()|\[1\] +(?=[-\d])|return )|\s#.*| for (\w)_?i in \1(?=\))"): "",
    re.compile(r"\b(?:(?:scipy\.)?stats|math|(?:np|numpy)\.linalg)\.|\b(?:np|numpy)\.(?!var|std)"): "",
    re.compile(r"(^|; )([\w.]+) ?<- "): r"\1\2 = ",
    re.compile(r"(?<=\w)\.(?=hat\b)"): "_",
    re.compile(r"\b(\w+)\.(?:size\b|shape\[0\])"): r"len(\1)",
    re.compile(r"\+ ?c\(-1, ?1\) ?\*"): "±",
    re.compile(r"%\*%"): "*",
    re.compile(r"\b(?:POWER|power)(?=\([^=]*$)"): "pow",
}
_ELEMENTWISE = re.compile(r"(?<=[a-zA-Z)])\.(?=[*/^])")
_CALL = re.compile(r"((?:\.|(?<![\w\\]))[a-zA-Z][\w.]*)?\(")
_COMMA, _KEYWORD = re.compile(","), re.compile(r"\s*([a-z][\w.]*) ?=(?!=)(.+)", re.I)
_TRUTHS = {"TRUE": True, "T": True, "1": True, "FALSE": False, "F": False, "0": False}
_METHODS = ("mean", "sum", "prod", "min", "max", "median")

_PRODUCTS = "sum(({x} - mean({x}))*({y} - mean({y})))"
_SQUARES = "sum(({x} - mean({x}))^2)"
# Under each lower-case name are its parameters, with their defaults, and its meaning. {n} is the sample's size.
_OF_NUMBERS = {
    "len length count": ("x", "{n}"),
    "np.var numpy.var": ("x * ddof=0", _SQUARES + "/({n} - {ddof})"),
    "np.std numpy.std": ("x * ddof=0", f"sqrt({_SQUARES}/({{n}} - {{ddof}}))"),
    "var.p": ("x", _SQUARES + "/{n}"),
    "var.s": ("x", _SQUARES + "/({n} - 1)"),
    "stdev.p": ("x", f"sqrt({_SQUARES}/{{n}})"),
    "stdev.s": ("x", f"sqrt({_SQUARES}/({{n}} - 1))"),
    "devsq": ("x", _SQUARES),
    "sumsq": ("x", "sum({x}^2)"),
    "sumproduct dot": ("x y", "sum({x}*{y})"),
    "slope": ("y x", f"{_PRODUCTS}/{_SQUARES}"),
}
_OF_MATRICES = {
    "t": ("x", "transpose({x})"),
    "solve minverse": ("x", "inv({x})"),
    "solve": ("x y", "inv({x})*{y}"),
    "mmult matmul": ("x y", "{x}*{y}"),
    "crossprod": ("x y", "transpose({x})*{y}"),
    "crossprod ": ("x", "transpose({x})*{x}"),
}
_OF_ANY = {
    "pow": ("x y", "{x}^{y}"),
    "log1p": ("x", "log(1 + {x})"),
    "fact": ("x", "factorial({x})"),
    "combin": ("x y", "binomial({x}, {y})"),
    "float float64 print": ("x", "{x}"),
}
# A family and its slots, then its name and parameters in R, in SciPy and in a spreadsheet.
_LAWS = (
    ("Normal mu sd", "norm mean=0 sd=1", "norm loc=0 scale=1", "norm mean sd"),
    ("Binomial n p", "binom size prob", "binom n p", "binom n p"),
    ("Poisson rate", "pois lambda", "poisson mu", "poisson mean"),
    ("Exponential rate", "exp rate", "", "expon rate"),
    ("Exponential scale", "", "expon * scale=1", ""),
    ("Gamma shape rate", "gamma shape rate=1", "", ""),
    ("Gamma shape scale", "gamma shape * scale", "gamma a * scale=1", "gamma alpha beta"),
    ("Beta alpha beta", "beta shape1 shape2", "beta a b", "beta alpha beta"),
    ("StudentT df", "t df", "t df", "t df"),
    ("ChiSquared df", "chisq df", "chi2 df", "chisq df"),
)


def with_plain_code(text: str, scope: Scope) -> str:
    """`np.log(x).mean()` as `mean(log(x))`, and `pbinom(2, 9, p)` as `cdf(Binomial(9, p), 2)`."""
    for spelling, meaning in _SIGNS.items():
        text = spelling.sub(meaning, text)
    if scope.shapes is None:
        text = _ELEMENTWISE.sub("", text)
    elif "diag" in text:  # R's identity matrix
        sizes = {plain(size) for shape in scope.shapes.values() for size in shape}
        text = re.sub(r"\bdiag\((\w+)\)", lambda found: "I" if found[1] in sizes else found[0], text)
    if not any((name[1:] and not function_named(name)) or name in ("c", "t") for name in _CALL.findall(text)):
        return text
    return _with_calls(text, _functions(scope.shapes is not None), scope)


Functions = Mapping[str, Sequence[tuple[str, str]]]  # each way to call a name: its parameters and its meaning


def _with_calls(text: str, functions: Functions, scope: Scope) -> str:
    done, last = "", 0  # where the last call starts, of which the next may be a method
    while (call := _CALL.search(text)) and (end := closing(text, call.end() - 1)):
        done, name = done + text[: call.start()], call[1] or ""
        inside, text = _with_calls(text[call.end() : end], functions, scope), text[end + 1 :]
        owner, dot, method = name.rpartition(".")
        if dot and method in _METHODS and not inside and (owner or done.endswith(")")):
            done, name, inside = (done, method, owner) if owner else (done[:last], method, done[last:])
        args, last = split(_COMMA, inside), len(done)
        ways = () if name in scope.names else functions.get(name.lower(), ())
        meanings = (_filled(meaning, given, scope) for each, meaning in ways if (given := _bound(each, args)))
        done += next(filter(None, meanings), _as_a_list(name, inside, args, scope))
    return done + text


def _as_a_list(name: str, inside: str, args: Sequence[str], scope: Scope) -> str:
    if name == "c" and args[1:]:
        return f"({inside})"
    return inside if name == "array" and name not in scope.names else f"{name}({inside})"


def _bound(signature: str, args: Sequence[str]) -> dict[str, str] | None:
    """The argument of each parameter. Those after a `*` must be named."""
    parameters = dict(each.partition("=")[::2] for each in signature.replace("* ", "").split())
    named = {found[1].lower(): found[2] for found in map(_KEYWORD.fullmatch, args) if found}
    unnamed = [each for each in args if not _KEYWORD.fullmatch(each)]
    free = [each for each in [*parameters][: len(signature.partition("*")[0].split())] if each not in named]
    given = {**parameters, **dict(zip(free, unnamed, strict=False)), **named}
    fits = len(unnamed) <= len(free) and given.keys() == parameters.keys() and all(map(str.strip, given.values()))
    return {name: each.strip() for name, each in given.items()} if fits else None


def _filled(meaning: str, given: Mapping[str, str], scope: Scope) -> str | None:
    """None where the arguments do not suit it."""
    values = {name: f"({each})" for name, each in given.items()}
    for flag in given.keys() & {"cumulative", "lower.tail"}:
        if (is_set := _TRUTHS.get(given[flag].upper())) is None:
            return None
        meaning = meaning.split(" | ")[not is_set]
    if "sum(" in meaning or meaning == "{n}":
        spans = {span for name, span in scope.samples.items() if re.search(rf"\b{name}\b", given["x"], re.I)}
        if len(spans) != 1:
            return None
        values["n"] = f"({plain(spans.pop().high)})"
    return f"({meaning.format_map(values)})"


@cache
def _functions(has_shapes: bool) -> Functions:
    found: dict[str, list[tuple[str, str]]] = {"c": [], "array": []}
    for names, way in (
        entry for table in (_OF_ANY, _OF_MATRICES if has_shapes else _OF_NUMBERS) for entry in table.items()
    ):
        for name in names.split():
            found.setdefault(name, []).append(way)
    for own, *dialects in _LAWS:
        for place, (name, *parameters) in ((place, each.split()) for place, each in enumerate(dialects) if each):
            for function, way in _of_a_law(own.split(), name, parameters)[place].items():
                found.setdefault(function, []).append(way)
    found["norm.s.dist"] = found["normsdist"] = [("x cumulative=1", "Phi({x}) | exp(-{x}^2/2)/sqrt(2*pi)")]
    found["norm.s.inv"] = found["normsinv"] = [("x", "probit({x})")]
    return found


def _of_a_law(own: Sequence[str], name: str, parameters: Sequence[str]) -> list[dict[str, tuple[str, str]]]:
    """Its functions in R, in SciPy and in a spreadsheet."""
    (family, *slots), signature = own, " ".join(parameters)
    fields = [f"{{{each.partition('=')[0]}}}" for each in parameters if each != "*"]
    law = f"{family}({', '.join(f'{slot}={field}' for slot, field in zip(slots, fields, strict=True))})"
    density = re.sub(r"\bv(\d)\b", lambda found: [*fields, "{x}"][int(found[1])], _density(family, *slots))
    cdf, quantile, upper = f"cdf({law}, {{x}})", f"quantile({law}, {{x}})", f"quantile({law}, 1 - {{x}})"
    at, tail = f"x {signature}", f"x {signature} {'' if '*' in signature else '* '}lower.tail=1"
    in_r = {
        f"d{name}": (at, density),
        f"p{name}": (tail, f"{cdf} | 1 - {cdf}"),
        f"q{name}": (tail, f"{quantile} | {upper}"),
    }
    methods = {"pdf": density, "pmf": density, "cdf": cdf, "sf": f"1 - {cdf}", "ppf": quantile, "isf": upper}
    in_scipy = {f"{name}.{method}": (at, meaning) for method, meaning in methods.items()}
    in_a_sheet = {f"{name}.dist": (f"{at} cumulative", f"{cdf} | {density}"), f"{name}.inv": (at, quantile)}
    return [in_r, in_scipy, in_a_sheet]


@cache
def _density(family: str, *slots: str) -> str:
    """With v0, v1 for its slots, and the next for its variable."""
    written = Call(family, tuple(Keyword(slot, Name(f"v{place}")) for place, slot in enumerate(slots)))
    density = build_law(written, (Name(f"v{len(slots)}"),)).density
    assert density is not None
    return plain(density)
