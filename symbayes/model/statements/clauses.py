"""What may follow a family to say how a sample was collected: `censored if`, `truncated to` and `weighted by`."""

from symbayes.model.families.law import LEFT_CENSORED, RIGHT_CENSORED, TRUNCATED, WEIGHTED
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.tree import Keyword, Logic, Rel

_KINDS = {"censored": RIGHT_CENSORED, "truncated": TRUNCATED, "weighted": WEIGHTED}
_EXAMPLES = {"censored": "if d[i] = 0", "truncated": "to x > 0", "weighted": "by w[i]"}
_SIDES = {"left": LEFT_CENSORED, "right": RIGHT_CENSORED}
WORDS = frozenset(_KINDS)


def clauses(parser: Parser) -> list[Keyword]:
    """Any number of them, with or without a comma or `and` between."""
    found: list[Keyword] = []
    while count := _opening(parser, parser.at):
        # Each clause is read from its own tokens, so that `left` and `and` can still stand in a formula.
        parser.at += count
        last = len(parser.tokens) - 1
        end = next((at for at in range(parser.at + 1, last) if _opening(parser, at)), last)
        tokens, parser.tokens = parser.tokens, [*parser.tokens[:end], parser.tokens[-1]]
        found.append(_clause(parser))
        parser.tokens = [*parser.tokens[:-1], *tokens[end:]]
    return found


def _opening(parser: Parser, at: int) -> int:
    """How many tokens there are from here to the end of a word such as `censored`, or 0 if no clause opens here."""
    words = [token.text.lower() for token in parser.tokens[at : at + 5]]
    count = int(words[0] == ",")
    count += words[count] == "and"
    if words[count] in _SIDES:
        count += 1 + (words[count + 1] == "-")
        return count + 1 if words[count : count + 1] == ["censored"] else 0
    return count + 1 if words[count] in _KINDS and words[count + 1] != "[" else 0


def _clause(parser: Parser) -> Keyword:
    word = parser.peek(-1).text.lower()
    side = parser.peek(-3 if parser.peek(-2).kind == "-" else -2).text.lower()
    example = f"{word} {_EXAMPLES[word]}"
    if not parser.take_word(example.split()[1], *("when", "where") * (word == "censored")):
        raise parser.error(f"type this as in {example}.")
    if word == "weighted":
        return Keyword(WEIGHTED, parser.numeric(parser.sum()))
    first, condition = parser.token, parser.connected("or")
    if not isinstance(condition, Rel | Logic):
        raise parser.error(f"expected a condition, as in {example}.", first)
    return Keyword(_SIDES.get(side, RIGHT_CENSORED) if word == "censored" else TRUNCATED, condition)
