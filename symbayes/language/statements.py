"""Reads one statement. Names are not yet settled: that needs the whole problem."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from symbayes.errors import TextError, nearest
from symbayes.families.catalogue import SPELLINGS
from symbayes.language.data import read_values
from symbayes.notation.reading import big_operators, calls
from symbayes.notation.reading.ellipsis import without_dots
from symbayes.notation.reading.events import as_event
from symbayes.notation.reading.parser import Parser
from symbayes.notation.reading.scope import Scope
from symbayes.notation.tree import Call, Group, Logic, Node, Rel, Span, call, relation

_MAIN_KEYWORDS = ("likelihood", "loglikelihood", "assume", "estimate", "find", "prove", "plot", "data", "load")
KEYWORDS = {
    **{word: word for word in _MAIN_KEYWORDS},
    **dict.fromkeys(("suppose", "given", "let", "where", "prior"), "assume"),
    **dict.fromkeys(("compute", "calculate", "what"), "find"),
    **dict.fromkeys(("show", "verify"), "prove"),
    **dict.fromkeys(("observe", "observed"), "data"),
}
_METHODS = {"mle": "MLE", "ml": "MLE", "maximum": "MLE", "map": "MAP", "moments": "moments", "mom": "moments"}
_ADJECTIVES = {
    **{word: word for word in ("independent", "exclusive", "partition", "uncorrelated", "integer", "constant")},
    **{word: word for word in ("positive", "nonnegative", "real", "iid", "exhaustive", "unknown")},
    "disjoint": "exclusive",
    "integers": "integer",
    "constants": "constant",
    "known": "constant",
    "indep": "independent",
}
_FILLERS = frozenset({"is", "are", "be", "form", "a", "an", "mutually", "conditionally", "pairwise"})
_STOP_WORDS = frozenset({*_ADJECTIVES, *_FILLERS, "by", "with", "where"}) - {"a"}
_FAMILY_SCOPE = Scope(families=SPELLINGS)


@dataclass(frozen=True, slots=True)
class Statement:
    """`kind` is a keyword, "law", "fact", "network", "constant" or a Structure's kind."""

    kind: str
    at: int
    nodes: tuple[Node, ...] = ()  # for a law, the variables and then the family
    given: tuple[Node, ...] = ()
    span: Span | None = None
    typed: str = ""  # a goal as typed, a method of estimation, or a file's name


@dataclass(slots=True)
class Reading:
    statements: list[Statement] = field(default_factory=list)
    applied: dict[str, int] = field(default_factory=dict)  # see Parser
    unapplied: set[str] = field(default_factory=set)

    def add(self, text: str, start: int, end: int) -> None:
        reader = _StatementReader(text, _FAMILY_SCOPE, start, end)
        self.statements += reader.whole()
        self.applied = {name: token.start for name, token in reader.applied.items()} | self.applied
        self.unapplied |= reader.unapplied


class _StatementReader(Parser):
    def whole(self) -> list[Statement]:
        self.stop_words = _STOP_WORDS
        if self.token.kind == "end":
            return []
        first = self.token
        keyword = self.keyword()
        try:
            statements = self.body(keyword)
            self.take("?")
            if self.token.kind != "end":
                raise self.expected("a comma, a sign such as + or =, or the end of the statement")
        except TextError:
            is_word = (
                not keyword and first.kind == "word" and len(first.text) > 2 and self.tokens[1].kind not in "~|=[_"
            )
            if is_word and (meant := nearest(first.text, (*KEYWORDS, "title"), 0.7)):
                raise self.error(f"{first.text} is not a keyword. Did you mean {meant}?", first) from None
            raise
        if any(token.kind in ("...", "..") for token in self.tokens):
            return [
                replace(each, nodes=self.folded(each.nodes, each), given=self.folded(each.given, each))
                for each in statements
            ]
        return statements

    def folded(self, nodes: tuple[Node, ...], statement: Statement) -> tuple[Node, ...]:
        return tuple(without_dots(Group("()", nodes), self.text, statement.at).children())

    def keyword(self) -> str:
        word = self.token.text.lower() if self.token.kind == "word" else ""
        if word == "log" and "likelihood" in (self.peek().text.lower(), self.peek(2).text.lower()):
            self.advance()
            self.take("-", "_")
            word = "loglikelihood"
        is_name = self.peek().kind in ("~", "=") or self.peek().text == "in"
        if word not in KEYWORDS or (is_name and not word.endswith("likelihood")):
            return ""
        self.advance()
        if not self.take(":", "=") and word in ("show", "prove", "what", "assume", "suppose", "given", "verify"):
            self.take_word("that", "is")
        return KEYWORDS[word]

    def body(self, keyword: str) -> list[Statement]:
        at = self.token.start
        if keyword == "find" and (method := self.named_estimator()):
            return self.estimate(method)
        if keyword in ("find", "prove", "plot"):
            return self.goals(keyword)
        if keyword == "estimate":
            return self.estimate()
        if keyword == "data":
            return [Statement("data", start, nodes) for start, nodes in read_values(self)]
        if keyword == "load":
            if self.token.kind != "text":
                raise self.expected('a file in quotes, as in load "asia.bif"')
            return [Statement("load", at, typed=self.advance().text)]
        is_labelled = self.token.text in ("L", "l", "ell") and any(token.kind == "=" for token in self.level())
        if keyword.endswith("likelihood") or (is_labelled and not keyword and self.peek().kind == "("):
            keyword = keyword or ("likelihood" if self.token.text == "L" else "loglikelihood")
            while is_labelled and self.advance().kind != "=":
                pass
            return [Statement(keyword, at, (self.numeric(self.choice()),))]
        if self.peek().kind == "end" and self.take_word("network"):
            return [Statement("network", at)]
        return self.law() if self.is_law() else self.facts()

    def goals(self, keyword: str) -> list[Statement]:
        goals: list[Statement] = []
        while not goals or self.take(","):
            first = self.token
            node = self.statement() if keyword == "prove" else self.choice()
            parts = node.args if isinstance(node, Logic) and node.op == "and" and keyword == "plot" else (node,)
            goals += [Statement(keyword, first.start, (part,), typed=self.since(first)) for part in parts]
        span = self.span()
        return [replace(goal, span=span) for goal in goals]

    def named_estimator(self) -> str:
        """Takes the start of `find the MLE of theta` or `find MLE(theta)`."""
        self.take_word("the")
        word, after = self.token.text.lower(), self.peek().text.lower()
        if word == "mle" or (word in ("ml", "map") and after in ("of", "for", "estimate", "estimator")):
            self.advance()
            while self.take_word("estimate", "estimator", "of", "for"):
                pass
            return _METHODS[word]
        return ""

    def estimate(self, method: str = "") -> list[Statement]:
        at, first = self.token.start, self.sum()
        targets = list(map(self.numeric, first.items if isinstance(first, Group) else (first,)))
        while self.take(",", "and"):
            self.take("and")
            targets.append(self.numeric(self.sum()))
        if self.take_word("by", "with"):
            while self.take_word("the", "method", "of"):
                pass
            if (word := self.take_word(*_METHODS)) is None:
                raise self.expected("MLE, MAP or moments")
            method = _METHODS[word]
            if word == "maximum" and not self.take_word("likelihood"):
                raise self.expected("MLE, MAP or moments")
        return [Statement("estimate", at, tuple(targets), typed=method)]

    def is_law(self) -> bool:
        """`~` is also `not`, but never after an operand."""
        tokens = list(self.level())
        return any(
            token.kind in ("~", "above")
            and before.kind not in (",", "and", "or")
            and before.text not in ("given", "and", "or")
            for before, token in pairwise(tokens)
        )

    def law(self) -> list[Statement]:
        at = self.token.start
        variables = self.items()
        if len(variables) == 1 and isinstance(variables[0], Group):
            variables = list(variables[0].items)
        if self.take("|", "given"):
            self.items()
        self.take_word("are")
        self.take_word("iid")
        if self.take("above"):
            while self.token.kind not in ("~", "end"):
                self.advance()
        self.expect("~")
        self.take("}")
        self.take_iid()
        if self.token.text == "chi" and [self.peek(k).text for k in (1, 2)] == ["^", "2"]:
            self.tokens[self.at : self.at + 3] = [self.token._replace(text="chi2")]
        if self.token.kind != "word":
            raise self.expected("a family, as in Normal(mu, sigma^2)")
        family = calls.family(self, self.advance())
        if family.name in ("density", "pmf"):
            family = Call(family.name, (self.numeric(family.args[0]), *_listed_support(family.args[1:])))
        self.take_iid()
        law = Statement("law", at, (*variables, family), span=self.span())
        self.take_iid()
        return [law, *self.facts()] if self.take(",") or self.take_word("with", "where") else [law]

    def take_iid(self) -> None:
        ahead = self.token.kind in (",", "^", "_")
        if self.peek(ahead).text.lower() in ("iid", "independent", "independently"):
            self.at += ahead + 1

    def span(self) -> Span | None:
        is_listed = self.token.kind == "," and self.peek().text in ("i", "j") and self.peek(2).text in ("=", "in")
        if not (self.take("for") or (is_listed and self.take(","))):
            return None
        if self.peek().kind == "word" and self.peek(2).kind == "end" and self.take_word("all", "each", "every"):
            self.advance()
            return None
        first = self.token
        span = big_operators.span_clause(self)
        if not isinstance(span, Span):
            raise self.error("expected a range, as in for j in 1..m.", first)
        return span

    def facts(self) -> list[Statement]:
        """Bare names wait for the relation or adjective that follows: `a, b > 0` and `A, B independent`."""
        found: list[Statement] = []
        waiting: list[Node] = []
        start = self.token
        while True:
            if self.token.text.lower() in _ADJECTIVES and self.peek().kind == "(":
                adjective = _ADJECTIVES[self.advance().text.lower()]
                found += self.described(adjective, calls.arguments(self), start.start)
            else:
                item = self.statement()
                if self.take("⊥"):
                    self.take("⊥")
                    found += self.described("independent", [item, self.sum()], start.start)
                elif adjective := self.adjective():
                    found += self.described(adjective, [*waiting, *_members(item)], start.start)
                    waiting = []
                elif isinstance(item, Rel) or (isinstance(item, Logic) and not all(map(_is_name, item.args))):
                    found += [Statement("fact", start.start, (fact,)) for fact in self.shared(waiting, item)]
                    waiting = []
                else:
                    waiting.append(item)
            if span := self.span():
                found = [replace(each, span=each.span or span) for each in found]
            if not self.take(",", "and"):
                break
            start = start if waiting else self.token
        if waiting:
            if self.peek(-1).kind == "number" and self.peek(-2).kind == ",":
                raise self.error("type decimals with a point, as in 0.5.", self.peek(-2))
            if self.token.kind != "end":
                raise self.expected("a relation such as = or >")
            raise self.error(f"expected a relation, a law with ~, or a keyword: {', '.join(_MAIN_KEYWORDS)}.", start)
        return found

    def shared(self, waiting: list[Node], fact: Node) -> list[Node]:
        if waiting and not (isinstance(fact, Rel) and len(fact.ops) == 1 and all(map(_is_name, waiting))):
            raise self.error("something before this relation is not a relation itself.", self.peek(-1))
        return [*(Rel((name, *fact.terms[1:]), fact.ops) for name in waiting if isinstance(fact, Rel)), fact]

    def adjective(self) -> str:
        fillers = []
        while filler := self.take_word(*_FILLERS):
            fillers.append(filler)
        word = self.take_word(*_ADJECTIVES)
        if word is None and fillers:
            raise self.expected(f"one of {', '.join(dict.fromkeys(_ADJECTIVES.values()))}")
        if word and self.peek().text.lower() in ("exhaustive", "exclusive") and self.take("and", ","):
            self.advance()
            return "partition"
        return (
            "pairwise independent"
            if word == "independent" and "pairwise" in fillers
            else _ADJECTIVES.get(word or "", "")
        )

    def described(self, adjective: str, members: list[Node], at: int) -> list[Statement]:
        properties = {"integer": lambda x: call("integer", x), "positive": lambda x: relation(x, ">", 0)}
        properties["nonnegative"] = lambda x: relation(x, ">=", 0)
        if adjective in properties:
            return [Statement("fact", at, (properties[adjective](self.numeric(member)),)) for member in members]
        if adjective == "iid":
            raise TextError("give their common law, as in X[i] ~ any(mean=mu, var=sigma^2).", self.text, at)
        if adjective == "unknown":
            return [Statement("estimate", at, tuple(map(self.numeric, members)))]
        if adjective == "real":
            return []
        if adjective == "independent" and self.take_word("of"):
            members.append(self.sum())
        given = tuple(map(as_event, self.items())) if self.take("given", "|") else ()
        is_event = adjective in ("exclusive", "partition", "exhaustive")
        return [Statement(adjective, at, tuple(map(as_event, members) if is_event else members), given)]


def _members(item: Node) -> tuple[Node, ...]:
    return item.args if isinstance(item, Logic) and item.op == "and" else (item,)


def _is_name(node: Node) -> bool:
    return not isinstance(node, Rel | Logic) and (not any(node.children()) or hasattr(node, "base"))


def _listed_support(conditions: tuple[Node, ...]) -> tuple[Node, ...]:
    """A support typed as `x = 0, 1, 2, ...` or `x = 1, ..., m`."""
    if not conditions or not isinstance(first := conditions[0], Rel):
        return conditions
    if first.ops == ("=",) and len(conditions) > 1 and not any(isinstance(each, Rel) for each in conditions[1:]):
        conditions = (relation(first.terms[0], "in", Group("{}", (first.terms[1], *conditions[1:]))),)
    return conditions
