"""Names for the vectors and matrices that code computes on the way."""

from symbayes.numeric.matrices.forms import is_call
from symbayes.numeric.naming import identifier, words_for
from symbayes.syntax.tree import ONE, PI, Add, Call, Indexed, Name, Neg, Node, Pow, Reduction, Text
from symbayes.syntax.walk import names, walk

_LONGEST = 24


def name_of(form: Node) -> str:
    """Its formula spelt out if that is short, or else what a statistician would call it. It may be empty."""
    match form:
        case Add((first, Neg(second))) if isinstance(first, Name | Indexed):
            is_mean = any(is_call(part, "ones") for part in walk(second)) and names(first)[0] in names(second)
            return f"centred_{_spelt(first)}" if is_mean else "residual"
        case Add() if PI in walk(form):
            return "log_density"
        case Call("dot", (Call("transpose", (rows,)), same)) if rows == same and not isinstance(rows, Name):
            return "scatter"
        case Call("pick", (_, Indexed(label))):
            return f"of_class_{identifier(label)}"
        case Pow(Call("norm", (inner,))) | Call("net", (Pow(Call("norm", (inner,))),)):
            return "RSS" if name_of(inner) == "residual" else "squared_norm"
    spelt = _spelt(form) or ""
    return spelt if len(spelt) <= _LONGEST and spelt[:1].isalpha() else ""


def _spelt(form: Node) -> str | None:
    match form:
        case Call("transpose", (inner,)):
            return (own := _spelt(inner)) and f"{own}T"
        case Call("held", (inner,)) | Reduction("each" | "list", inner):
            return _spelt(inner)
        case Call("dot", parts):
            words = [*map(_spelt, parts)]
        case Call("fold", (Text(op), inner)) | Call(op, (inner,)):
            words = [identifier(op), _spelt(inner)]
        case Add((first, Neg(second))):
            words = ["one" if first == ONE else _spelt(first), "minus", _spelt(second)]
        case Add((first, second)):
            words = [_spelt(first), "plus", _spelt(second)]
        case _:
            return words_for(form)
    return "_".join(filter(None, words)) if all(words) else None
