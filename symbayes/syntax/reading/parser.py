"""Precedence climbing: statements, relations, sums, products and powers."""

from itertools import pairwise

from symbayes.limits import LIMITS
from symbayes.syntax.reading import atoms
from symbayes.syntax.reading.calls import function_named
from symbayes.syntax.reading.cursor import Cursor
from symbayes.syntax.reading.drafts import DOTS
from symbayes.syntax.reading.events import is_complement_mark, negation
from symbayes.syntax.reading.lexer import tokenise
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.reading.tokens import INFIX_WORDS, OPENING, RELATIONS, Token
from symbayes.syntax.reading.words import split_words
from symbayes.syntax.tree import (
    Add,
    Choice,
    Div,
    Group,
    Limit,
    Logic,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Rel,
    Text,
    call,
    relation,
)

_FACTOR_STARTS = frozenset({*OPENING, *"√ΣΠ∫∂", "word", "number", "frac", "binom", "hat", "bar", "...", "cases"})
_AFTER_QUOTIENT = frozenset({"log", "exp", "sum", "prod", "integral", "E", "P", "Var", "Cov", "pdf"})


class Parser(Cursor):
    def __init__(self, text: str, scope: Scope, start: int = 0, end: int | None = None) -> None:
        tokens = tokenise(text, start, len(text) if end is None else end)
        super().__init__(text, split_words(tokens, scope, text) if scope.closed else tokens)
        self.scope = scope
        self.stop_words: frozenset[str] = frozenset()  # words that end a formula in this kind of statement
        self.depth = 0
        self.in_bars = False
        self.applied: dict[str, Token] = {}  # names typed like a function, `g(x)`, and read as a product
        self.unapplied: set[str] = set()

    def statement(self) -> Node:
        parts, op = [self.choice()], ""
        while (kind := self.infix()) in ("implies", "iff"):
            op = "implies" if op == "implies" else kind
            self.advance()
            parts.append(self.choice())
        return Logic(op, tuple(parts)) if op else parts[0]

    def items(self) -> list[Node]:
        items = [self.choice()]
        while self.take(","):
            items.append(self.choice())
        return items

    def choice(self) -> Node:
        then = self.connected("or")
        if not self.take("if"):
            return then
        condition = self.connected("or")
        self.take(",")
        self.expect("else", "a if x > 0 else b")
        self.descend()
        otherwise = self.choice()
        self.depth -= 1
        if isinstance(then, Rel) and len(then.ops) == 1:
            return Rel((then.terms[0], Choice(then.terms[1], condition, self.numeric(otherwise))), then.ops)
        return Choice(self.numeric(then), condition, self.numeric(otherwise))

    def connected(self, op: str) -> Node:
        parts = [self.connected("and") if op == "or" else self.negated()]
        while (kind := self.infix()) == op or (kind == "∖" and op == "and"):
            self.advance()
            part = self.connected("and") if op == "or" else self.negated()
            parts.append(negation(part) if kind == "∖" else part)
        return Logic(op, tuple(parts)) if len(parts) > 1 else parts[0]

    def negated(self) -> Node:
        negations = 0
        while self.take("not", "~", "!") or self.take_word("not") or self.take_no():
            negations += 1
        node = self.relation()
        return negation(node) if negations % 2 else negation(negation(node)) if negations else node

    def take_no(self) -> bool:
        """In `P(Test | no Flu)`, but not in `Flu = no`."""
        return self.peek().kind == "word" and self.peek().text.lower() not in INFIX_WORDS and bool(self.take_word("no"))

    def relation(self) -> Node:
        terms, ops = [self.range()], []
        if self.take("subset"):
            return Logic("implies", (terms[0], self.range()))
        if self.take("notin") or (self.peek().text == "in" and self.take_word("not") and self.take("in")):
            return negation(relation(terms[0], "in", self.range()))
        while (op := self.infix()) in RELATIONS or op == "in":
            self.advance()
            ops.append(op)
            terms.append(self.range())
        return Rel(tuple(terms), tuple(ops)) if ops else terms[0]

    def range(self) -> Node:
        low = self.sum()
        if self.take("±"):
            low, margin = self.numeric(low), self.numeric(self.term())
            return Group("[]", (Add((low, Neg(margin))), Add((low, margin))))
        return Group("{}", (low, DOTS, self.sum())) if self.take("..") else low

    def sum(self) -> Node:
        terms = [self.signed_term()]
        while self.token.kind in ("+", "-"):
            terms.append(self.signed_term())
        total = Add(tuple(map(self.numeric, terms))) if len(terms) > 1 else terms[0]
        return self.at_point(total) if self.starts_point() else total

    def starts_point(self) -> bool:
        return self.token.kind == "|" and self.peek().kind == "_" and not self.in_bars

    def at_point(self, formula: Node) -> Node:
        """`f|_{θ = c}`. As a limit it also serves at an end point, where f itself may be undefined."""
        self.at += 2
        point = atoms.bracketed(self) if self.token.kind in "({" else None
        if not isinstance(point, Rel) or point.ops != ("=",):
            raise self.error("expected a point such as |_{theta = 1}.")
        variable, value = map(self.numeric, point.terms)
        return Limit(self.numeric(formula), variable, value, "+")

    def signed_term(self) -> Node:
        if self.take("-"):
            return Neg(self.numeric(self.term()))
        self.take("+")
        return self.term()

    def term(self, divide: bool = True) -> Node:
        """A product. In `a/b*c/d` each quotient keeps its own numerator."""
        first, depth = self.token, self.depth
        done: list[Node] = []
        run = [self.factor()]
        divided = False
        while True:
            if divide and self.take("/"):
                self.descend()
                run = [Div(self.product(run), self.numeric(self.factor()))]
                divided = True
            elif (explicit := self.take("*")) or self.starts_factor():
                if not explicit:
                    self.refuse_unclear_product(first, divided)
                if divided:
                    done, run, divided, self.depth = done + run, [], False, depth
                token = self.token
                run.append(self.factor())
                if not explicit and self.scope.closed and self.text[token.start] != "(":
                    self.refuse_mixed_number(run, token)
            else:
                self.depth = depth
                return self.product(done + run) if done or len(run) > 1 else run[0]

    def product(self, factors: list[Node]) -> Node:
        return Mul(tuple(map(self.numeric, factors))) if len(factors) > 1 else self.numeric(factors[0])

    def starts_factor(self) -> bool:
        token = self.token
        if token.apart or (token.kind == "word" and token.text.lower() in (*self.stop_words, "not")):
            return False
        if token.kind == "|":
            bars = sum(bar.kind == "|" and after.kind != "_" for bar, after in pairwise([*self.level(), token]))
            return not (self.in_bars or self.starts_point()) and bars % 2 == 0
        return self.infix() in _FACTOR_STARTS

    def starts_function(self) -> bool:
        """Whether what comes next is set off by its own name, so that it ends a divisor or a bare argument."""
        token = self.token
        if token.kind != "word":
            return token.kind in ("Σ", "Π", "∫", "∂")
        return function_named(token.text) in _AFTER_QUOTIENT or (token.text == "e" and self.peek().kind == "^")

    def refuse_unclear_product(self, first: Token, divided: bool) -> None:
        token, before = self.token, self.peek(-1)
        if divided and not self.starts_function():
            above, _, below = self.since(first).rpartition("/")
            self.factor()
            beside = self.since(token)
            above, below = above.strip(), below.strip()
            readings = f"({above}/{below})*{beside} or {above}/({below}*{beside})"
            raise self.error(f"this can mean {readings}. Type the one you mean.", token)
        is_plain = before.kind in ("number", "word") and self.peek(-2).kind not in ("^", "_") and not before.whole
        if token.kind == "number" and is_plain and (before.kind == "number" or self.peek().kind != "^"):
            raise self.error(f"expected a sign such as * or + before {token.text}.")

    def refuse_mixed_number(self, run: list[Node], token: Token) -> None:
        match run[-2:]:
            case [Num(whole, None), Div(Num(top, None), Num(bottom, None))] if top < bottom:
                readings = f"{whole} + {top}/{bottom} or {whole}*{top}/{bottom}"
                raise self.error(f"this can mean {readings}. Type the one you mean.", token)

    def factor(self, is_exponent: bool = False) -> Node:
        depth = self.depth
        self.descend()
        if self.token.kind in ("-", "+"):
            negative = self.advance().kind == "-"
            node = self.numeric(self.factor(is_exponent))
            node = Neg(node) if negative else node
        else:
            node = self.postfixed(atoms.atom(self, is_exponent))
        self.depth = depth
        return node

    def postfixed(self, node: Node) -> Node:
        while (kind := self.token.kind) in ("^", "!", "'", "hat mark", "bar mark", "_"):
            self.descend()
            if kind == "^":
                node = self.power(node)
            elif kind == "!":
                node = call("factorial", self.numeric(node))
                self.advance()
            elif kind == "'":
                node = negation(node)
                self.advance()
            else:
                node = atoms.marked(self, node)
        return node

    def power(self, base: Node) -> Node:
        self.advance()
        if atoms.take_estimator_mark(self):
            return atoms.hat(base)
        if self.token.kind in ("{", "number"):
            # As in TeX, a mark after `x^{2}` belongs to the whole power.
            exponent = atoms.atom(self, is_exponent=True)
            if self.token.kind == "^":
                self.descend()
                exponent = self.power(exponent)
        else:
            exponent = self.factor(is_exponent=True)
        if isinstance(base, Logic | Rel) and is_complement_mark(exponent):
            return negation(base)
        return Pow(self.numeric(base), self.numeric(exponent))

    def numeric(self, node: Node) -> Node:
        if isinstance(node, Rel | Logic | Group | Text):
            what = {Group: "a list", Text: "a quoted value"}.get(type(node), "a statement")
            hint = " For its indicator, type 1(x > c)." if isinstance(node, Rel) else ""
            raise self.error(f"expected a number or a formula, but found {what}.{hint}", self.peek(-1))
        return node

    def descend(self) -> None:
        self.depth += 1
        LIMITS.require("nesting", self.depth, "The formula is nested too deeply")
