"""Generated Python, broken into lines as a formatter would break it."""

import re
from collections.abc import Iterator
from textwrap import wrap

WIDTH = 120
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[(\[{]|[)\]}]|, | (?:\*\*|[<>=!]=|[-+*/@|&<>]) |  #.*""")
_LOOSEST_FIRST = ((",",), ("<", "<=", ">", ">=", "==", "!="), ("|",), ("&",), ("+", "-"), ("*", "/"))
_STATEMENT = re.compile(r"(return |[\w, ()]+ = )(.*)")


def laid_out(source: str) -> str:
    """With no line of code wider than `WIDTH`, where it has a place to break. Docstrings are left as they are."""
    lines, in_docstring = list[str](), False
    for line in source.split("\n"):
        is_code = not in_docstring and '"""' not in line
        in_docstring ^= line.count('"""') % 2 == 1
        text = line.lstrip()
        lines += _statement(text, line[: len(line) - len(text)]) if is_code and len(line) > WIDTH else [line]
    return "\n".join(lines)


def _statement(text: str, indent: str) -> Iterator[str]:
    code, _, comment = text.rpartition("  # ")
    if any(token[0].startswith("  #") for token, _ in _tokens(text)):
        yield from wrap(comment, WIDTH, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")
        text = code
    if len(indent + text) > WIDTH and (match := _STATEMENT.fullmatch(text)) and _pieces(match[2])[1:]:
        yield from (f"{indent}{match[1]}(", *_inside(match[2], f"{indent}    "), f"{indent})")
    else:
        yield from _opened(text, indent)


def _tokens(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each string, bracket and operator, with the number of brackets round it."""
    depth = 0
    for token in _TOKEN.finditer(text):
        depth -= token[0] in ")]}"
        yield token, depth
        depth += token[0] in "([{"


def _pieces(text: str) -> list[str]:
    """Split after each comma that is in no bracket or, with none, before each of the loosest operators."""
    outer = [token for token, depth in _tokens(text) if not depth]
    for kind in _LOOSEST_FIRST:
        if cuts := [each.start() + (kind == (",",)) for each in outer if each[0].strip() in kind]:
            pieces = [text[start:end].strip() for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
            return [*pieces[:-1], pieces[-1].rstrip(",") + ","] if kind == (",",) else pieces
    return [text]


def _inside(text: str, indent: str) -> Iterator[str]:
    """What stands in brackets, where a line may end anywhere."""
    operator = match[0] if (match := re.match(r"[-+*/|&<>=!]+ ", text)) else ""
    first, *rest = _pieces(text.removeprefix(operator))
    if len(indent + text) <= WIDTH:
        yield indent + text
    elif rest:
        yield from (line for piece in (operator + first, *rest) for line in _inside(piece, indent))
    elif match := re.fullmatch(r'"([^"\\]*)"(,?)', text):
        *parts, last = wrap(match[1], WIDTH - len(indent) - 3, drop_whitespace=False)
        yield from (*(f'{indent}"{part}"' for part in parts), f'{indent}"{last}"{match[2]}')
    else:
        yield from _opened(text, indent)


def _opened(text: str, indent: str) -> Iterator[str]:
    """With the contents of its longest brackets on lines of their own."""
    marks = [token for token, depth in _tokens(text) if not depth and token[0] in "()[]{}"]
    pairs = [(left.end(), right.start()) for left, right in zip(marks[::2], marks[1::2], strict=False)]
    if len(indent + text) <= WIDTH or not pairs:
        yield indent + text
        return
    start, end = max(pairs, key=lambda pair: pair[1] - pair[0])
    yield from (indent + text[:start], *_inside(text[start:end], f"{indent}    "), indent + text[end:])
