"""`estimate`, `find`, `prove` and `plot`."""

from dataclasses import replace

from symbayes.model.statements import convergence, facts, laws
from symbayes.model.statements.record import Statement
from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.reading.calls import function_named
from symbayes.syntax.reading.missing import missing
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.tree import Call, Logic, Name, Node, Operator, has_law
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import items_in, without_hats

_METHODS = {"mle": "MLE", "ml": "MLE", "maximum": "MLE", "map": "MAP", "moments": "moments", "mom": "moments"}
_METHODS |= {"em": "EM"}
_IF = ("if", "when", "implies", "iff")
_MOMENTS = {"mean": "E", "expectation": "E", "variance": "Var", "probability": "P", "median": "Median", "mode": "Mode"}
_MOMENTS |= {"law": "Law", "distribution": "Law", "density": "Law", "pdf": "Law", "pmf": "Law", "limit": "Limit"}


def goals(parser: Parser, keyword: str) -> list[Statement]:
    if keyword == "estimate":
        return [_estimate(parser, "")]
    if keyword == "find" and (method := _named_estimator(parser)):
        return [_estimate(parser, method)]
    if keyword == "prove" and (claim := convergence.claim(parser) or _about_laws(parser)):
        return [claim]
    if keyword == "prove":
        _refuse_assumptions(parser)
    found: list[Statement] = []
    while not found or parser.take(","):
        first = parser.token
        node = parser.statement() if keyword == "prove" else _in_words(parser) or parser.choice()
        parts = node.args if isinstance(node, Logic) and node.op == "and" and keyword == "plot" else (node,)
        found += [Statement(keyword, first.start, (part,), typed=parser.since(first)) for part in parts]
    span = facts.span(parser)
    return [replace(goal, span=span) for goal in found] if span else found


def _about_laws(parser: Parser) -> Statement | None:
    """`T ~ Gamma(n, rate=b)` or `U, V independent`, either of which may be given something."""
    first, words = parser.token, {token.text.lower() for token in parser.level() if token.kind == "word"}
    claim: Node
    if laws.is_law(parser):
        formula = parser.numeric(parser.sum())
        given = parser.items() if parser.take("|", "given") else []
        parser.expect("~")
        if isinstance(formula, Call) and formula.name == "Posterior" and len(formula.args) == 1 and not given:
            formula, given = formula.args[0], [Name("data")]
        claim = has_law(formula, tuple(given), laws.family(parser))
    elif ("independent" in words or any(token.kind == "⊥" for token in parser.level())) and words.isdisjoint(_IF):
        stated, *others = facts.facts(parser)
        if others or stated.kind != "independent" or len(stated.nodes) < 2:
            raise parser.error("type this claim by itself, as in prove U, V independent.", first)
        claim = Operator("independent", stated.nodes, stated.given)
    elif not words.isdisjoint(PROPERTIES):
        held = [each.nodes[0] for each in facts.facts(parser)]
        claim = Logic("and", tuple(held)) if held[1:] else held[0]
    else:
        return None
    return Statement("prove", first.start, (claim,), typed=parser.since(first))


def _refuse_assumptions(parser: Parser) -> None:
    words = {token.text.lower(): token for token in parser.level() if token.kind == "word"}
    for word in ("independent", "exclusive", *(() if "else" in words else ("if",))):
        if word in words:
            example = "assume A, B independent; prove P(A, B) = P(A)*P(B)"
            raise parser.error(f"a claim is a relation, and its assumptions stand apart: {example}.", words[word])


def _in_words(parser: Parser) -> Node | None:
    """`the bias of hat(theta)`, `the variance of X`."""
    parser.take_word("the")
    word = parser.token.text
    if parser.peek().text == "of" and word.lower() not in _MOMENTS and (message := missing(word + "(")):
        raise parser.error(message)
    if parser.peek().text != "of" or (word.lower() not in _MOMENTS and function_named(word) not in QUESTIONS):
        return None
    parser.at += 2
    if word.lower() in _MOMENTS:
        return Operator(_MOMENTS[word.lower()], (parser.choice(),))
    return Call(function_named(word) or word, (parser.numeric(parser.sum()),))


def _named_estimator(parser: Parser) -> str:
    """Takes the start of `find the MLE of theta` or `find MLE(theta)`."""
    parser.take_word("the")
    word, after = parser.token.text.lower(), parser.peek().text.lower()
    if word != "mle" and not (word in ("ml", "map") and after in ("of", "for", "estimate", "estimator")):
        return ""
    parser.advance()
    while parser.take_word("estimate", "estimator", "of", "for"):
        pass
    return _METHODS[word]


def _estimate(parser: Parser, method: str) -> Statement:
    start, first = parser.token, parser.sum()
    targets = list(map(parser.numeric, items_in(first)))
    while parser.take(",", "and"):
        parser.take("and")
        targets.append(parser.numeric(parser.sum()))
    if any(isinstance(target, Operator) for target in targets) and parser.peek().text.lower() == "pseudocount":
        parser.at += 2
        parser.take("=")
        return Statement("estimate", start.start, tuple(targets), (parser.numeric(parser.sum()),), typed=method)
    if parser.take_word("by", "with"):
        while parser.take_word("the", "method", "of"):
            pass
        word = parser.take_word(*_METHODS)
        if word is None or (word == "maximum" and not parser.take_word("likelihood")):
            raise parser.expected("MLE, MAP, EM or moments")
        method = _METHODS[word]
    return Statement("estimate", start.start, tuple(map(without_hats, targets)), typed=method)
