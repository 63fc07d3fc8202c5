"""One reader for plain text, LaTeX and Unicode: normalise, tokenise, parse, then settle the names."""

from symbayes.limits import LIMITS
from symbayes.syntax.reading import calls, cases
from symbayes.syntax.reading.arrays import ArrayResolver
from symbayes.syntax.reading.ellipsis import without_dots
from symbayes.syntax.reading.forks import Forks
from symbayes.syntax.reading.matrices import MatrixResolver, fitted
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.reading.resolving import Resolver
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.shapes import Mismatch, Shapes
from symbayes.syntax.tree import Group, Node, Rel

__all__ = ["Forks", "Scope", "read", "read_cases", "read_list"]

_OPEN = Scope()


def read(text: str, scope: Scope = _OPEN) -> Node:
    """One formula, chain of relations, chain of implications, or law `θ | x ~ Beta(a, b)`."""
    parser = _parser(text, scope)
    return _finished(parser, _statement(parser))


def read_list(text: str, scope: Scope = _OPEN) -> tuple[Node, ...]:
    """Several of those, separated by commas or semicolons."""
    parser = _parser(text, scope)
    items = [_statement(parser)]
    while not _is_digit_comma(parser) and parser.take(",", ";"):
        items.append(_statement(parser))
    whole = _finished(parser, Group("()", tuple(items)))
    return tuple(whole.children())


def read_cases(text: str, scope: Scope) -> Node:
    """A formula with its range, or several cases."""
    parser = _parser(text, scope)
    return _finished(parser, cases.labelled_cases(parser))


def _parser(text: str, scope: Scope) -> Parser:
    LIMITS.require("characters", len(text), "The text is too long")
    return Parser(text, scope)


def _statement(parser: Parser) -> Node:
    node = parser.statement()
    if any(token.kind == "~" for token in parser.level()):
        if parser.take("|", "given"):
            parser.items()  # the data go without saying
        if parser.take("~"):
            return Rel((node, calls.family(parser, parser.advance())), ("~",))
    return node


def _is_digit_comma(parser: Parser) -> bool:
    after = parser.peek()
    return (parser.peek(-1).kind, parser.token.kind, after.kind) == ("number", ",", "number") and not after.spaced


def _finished(parser: Parser, node: Node) -> Node:
    if _is_digit_comma(parser):
        before, after = parser.peek(-1).text, parser.peek().text
        raise parser.error(f"{before},{after} can mean {before}{after} or {before}.{after}. Type the one you mean.")
    if parser.token.kind != "end":
        raise parser.expected("a sign such as + or =, or the end")
    if any(token.kind in ("...", "..") for token in parser.tokens):
        node = without_dots(node, parser.text, 0)
    if (of_names := parser.scope.shapes) is not None:
        node = MatrixResolver(parser.scope, parser.text)(node)
        try:
            return fitted(node, Shapes(of_names))
        except Mismatch as mismatch:
            mismatch.formula = node
            raise
    return (ArrayResolver if parser.scope.axes else Resolver)(parser.scope, parser.text)(node)
