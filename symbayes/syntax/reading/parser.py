"""Precedence climbing: statements, relations, sums, products and powers."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

from symbayes.errors import TextError
from symbayes.limits import LIMITS
from symbayes.syntax.matrices import transpose
from symbayes.syntax.reading import atoms, operators, products
from symbayes.syntax.reading.calls import function_named
from symbayes.syntax.reading.cursor import Cursor
from symbayes.syntax.reading.drafts import DOTS, Aside, bases
from symbayes.syntax.reading.events import as_event, is_complement_mark, is_statement, may_be_true, negation
from symbayes.syntax.reading.lexer import tokenise
from symbayes.syntax.reading.matrix_notation import with_matrix_signs
from symbayes.syntax.reading.missing import CONVERGENCE, VECTORS, cannot, missing
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.reading.tokens import (
    CLOSING,
    FACTOR_STARTS,
    INFIX_WORDS,
    OF_MATRICES,
    OPENING,
    RELATIONS,
    SYMBOLS,
    Token,
)
from symbayes.syntax.reading.usage import Usage, decorated
from symbayes.syntax.reading.words import split_words
from symbayes.syntax.tree import (
    Add,
    Call,
    Choice,
    Div,
    Group,
    Limit,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Rel,
    Text,
    call,
    relation,
)

_NEGATIONS = {"not", "no", *(spelling for spelling, kind in SYMBOLS.items() if kind in ("not", "~", "!"))}
_ENDS = frozenset({*CLOSING, ",", "end"})
_OF_SETS = frozenset({"c", "empty", "subset"})
_AFTER_QUOTIENT = frozenset({"log", "exp", "sum", "prod", "integral", "E", "P", "Var", "Cov", "pdf"})


class Parser(Cursor):
    """Reads `text`, or else the `tokens` of one statement in it, given the `usage` of them all."""

    def __init__(self, text: str, scope: Scope, tokens: list[Token] | None = None, usage: Usage | None = None) -> None:
        if tokens is None:
            tokens = tokenise(text, 0, len(text))
            tokens = tokens if scope.shapes is None else with_matrix_signs([tokens], scope.names, text)[0]
        self.usage = usage or Usage([] if scope.closed else [tokens], scope.names)
        tokens = self.usage.with_signs(tokens)
        super().__init__(text, split_words(tokens, scope, text) if scope.closed else tokens)
        self.scope = scope
        self.stop_words: frozenset[str] = frozenset()  # words that end a formula in this kind of statement
        self.depth = 0
        self.in_bars = False
        self.juxtaposed = -1  # the place of the latest factor that had no sign before it
        self.asides: list[Aside] = []

    def expected(self, what: str) -> TextError:
        """At a word that asks for a missing capability, such as `censored`, the error says that instead."""
        if self.token.kind in OF_MATRICES and self.scope.shapes is None:
            return self.error(VECTORS)
        message = self.token.kind == "word" and not self.scope.closed and missing(self.token.text)
        return self.error(message) if message else super().expected(what)

    @contextmanager
    def brackets(self, stop_words: frozenset[str] | None = None) -> Iterator[None]:
        """Takes the bracket that opens here and, after its contents, the one that closes it."""
        opening, outer = self.advance(), (self.in_bars, self.stop_words)
        self.in_bars, self.stop_words = False, self.stop_words if stop_words is None else stop_words
        yield
        self.close(opening)
        self.in_bars, self.stop_words = outer

    def pass_over(self, role: str, token: Token, *parts: Node) -> None:
        self.asides.append(Aside(role, frozenset(bases(*parts)), token.start))

    def turns(self, advice: str) -> bool:
        """Whether to take the less likely of two readings of a student's text here."""
        return self.scope.turns(self.text, self.token.start, advice)

    def statement(self) -> Node:
        if not self.scope.closed and (sign := self.sign_between_sets()):
            self.tokens[sign] = self.tokens[sign]._replace(kind="iff" if self.tokens[sign].kind == "=" else "implies")
        parts, op = [self.choice()], ""
        while (kind := self.infix()) in ("implies", "iff"):
            op = "implies" if op == "implies" else kind
            arrow = self.advance()
            if not (self.scope.closed or (is_statement(parts[-1]) and not self.starts_family())):
                raise self.error(CONVERGENCE, arrow)
            parts.append(self.choice())
            if not (self.scope.closed or is_statement(parts[-1])):
                raise self.error(CONVERGENCE, arrow)
        return Logic(op, tuple(parts if self.scope.closed else map(as_event, parts))) if op else parts[0]

    def sign_between_sets(self) -> int | None:
        """The place of the sign in `A ∩ B ⊂ A` or `A ∪ B = B ∪ A`, which binds less tightly than ∩ and ∪ do."""
        signs, has_sets = [], False
        for at in range(self.at, len(self.tokens)):
            token = self.tokens[at]
            if token.kind == "," or (token.kind == "word" and token.text.islower() and token.text not in _OF_SETS):
                break
            if token.kind in RELATIONS or "subset" in (token.kind, token.text):
                signs.append(at)
            elif token.kind == "word" and self.tokens[at + 1].kind in OPENING and function_named(token.text):
                return None
            has_sets |= token.kind in ("and", "or", "∖")
        is_comparison = len(signs) == 1 and self.tokens[signs[0]].kind in ("=", "subset", "word")
        return signs[0] if has_sets and is_comparison else None

    def starts_family(self) -> bool:
        is_family = self.token.kind == "word" and self.token.text.lower() in self.scope.families
        return is_family and self.peek().kind == "("

    def items(self) -> list[Node]:
        items = [self.choice()]
        while self.take(","):
            items.append(self.choice())
        return items

    def choice(self) -> Node:
        then = self.connected("or")
        if not self.take("if"):
            return then
        condition = self.condition(self.connected("or"))
        self.take(",")
        self.expect("else", "a if x > 0 else b")
        self.descend()
        otherwise = self.choice()
        self.depth -= 1
        if isinstance(then, Rel) and len(then.ops) == 1:
            return Rel((then.terms[0], Choice(then.terms[1], condition, self.numeric(otherwise))), then.ops)
        return Choice(self.numeric(then), condition, self.numeric(otherwise))

    def condition(self, typed: Node) -> Node:
        """In a problem, it is for the model to say what a condition may hold."""
        if self.scope.closed and not may_be_true(typed):
            raise self.error("expected a condition, such as x > 0.", self.peek(-1))
        return typed

    def connected(self, op: str) -> Node:
        parts = [self.connected("and") if op == "or" else self.negated()]
        while (kind := self.infix()) == op or (kind == "∖" and op == "and"):
            self.advance()
            part = self.connected("and") if op == "or" else self.negated()
            parts.append(negation(part) if kind == "∖" else part)
        return Logic(op, tuple(parts)) if len(parts) > 1 else parts[0]

    def negated(self) -> Node:
        negations = 0
        while self.token.text.lower() in _NEGATIONS and self.take_negation():
            negations += 1
        node = self.relation()
        return negation(node) if negations % 2 else negation(negation(node)) if negations else node

    def take_negation(self) -> bool:
        """`no` is one in `P(Test | no Flu)`, but not in `Flu = no`."""
        has_operand = self.peek().kind == "word" and self.peek().text.lower() not in INFIX_WORDS
        return self.take("not", "~", "!") or bool(self.take_word("not", "no" if has_operand else "not"))

    def relation(self) -> Node:
        terms, ops = [self.range()], []
        if self.token.kind in _ENDS:
            return terms[0]
        if self.take("subset"):
            return Logic("implies", (as_event(terms[0]), as_event(self.range())))
        if self.take("notin") or (self.peek().text == "in" and self.take_word("not") and self.take("in")):
            return negation(relation(terms[0], "in", self.range()))
        while (op := self.infix()) in RELATIONS or op == "in":
            self.advance()
            ops.append(op)
            terms.append(self.range())
        if ops and not self.scope.closed:
            self.refuse_unclear_relation(terms, ops)
        return Rel(tuple(terms), tuple(ops)) if ops else terms[0]

    def refuse_unclear_relation(self, terms: list[Node], ops: list[str]) -> None:
        if "in" not in ops and (set(ops) != {"="} or not all(map(is_statement, terms))):
            for term in terms:
                if isinstance(term, Logic):
                    self.numeric(term)
        if ops == ["!="] and "!" in (token.kind for token in self.tokens) and " !=" not in self.text:
            raise self.two_readings("n! = ...", "n != ...", next(token for token in self.tokens if token.kind == "!="))
        match terms, ops, self.token.kind, self.peek().kind:
            case [Num() | Neg(), first], ["<" | "<="], ",", "word":
                second, end = decorated(self.tokens, self.at + 1)
                if self.tokens[end].kind in ("<", "<=") and second not in bases(first):
                    raise self.two_readings("0 < a < 1, 0 < b < 1", "a > 0, b < 1")

    def range(self) -> Node:
        low = self.sum()
        if self.token.kind not in ("±", ".."):
            return low
        if self.advance().kind == "±":
            low, margin = self.numeric(low), self.numeric(self.term())
            return Group("[]", (Add((low, Neg(margin))), Add((low, margin))))
        return Group("{}", (low, DOTS, self.sum()))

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
        if not self.scope.closed:
            raise self.error(cannot("evaluate a formula at a point", "the formula with the value put in"))
        self.at += 2
        point = atoms.bracketed(self) if self.token.kind in "({" else None
        if not isinstance(point, Rel) or point.ops != ("=",):
            raise self.error("expected a point such as |_{theta = 1}.")
        variable, value = map(self.numeric, point.terms)
        return Limit(self.numeric(formula), variable, value, "+")

    def signed_term(self) -> Node:
        sign = self.tokens[self.at].kind
        self.at += sign in ("+", "-")
        return Neg(self.numeric(self.term())) if sign == "-" else self.term()

    def term(self, divide: bool = True) -> Node:
        """A product. In `a/b*c/d` each quotient keeps its own numerator."""
        first, depth = self.token, self.depth
        done: list[Node] = []
        run = [self.factor()]
        is_unclear = is_quotient = False
        while self.token.kind not in _ENDS:
            if divide and self.take("/"):
                self.descend()
                below, is_unclear = products.divisor(self, run[-1])
                run = [Div(self.product(run), below)]
                is_quotient = True
            elif (explicit := self.take("*")) or self.starts_factor():
                if not explicit:
                    products.refuse_unclear(self, first, run[-1], is_unclear)
                if is_quotient:
                    done, run, self.depth = done + run, [], depth
                is_unclear = is_quotient = False
                token = self.token
                run.append(self.factor() if explicit else self.juxtaposed_factor())
                products.refuse_unclear_pair(self, run, token, explicit)
            else:
                break
        self.depth = depth
        return self.product(done + run) if done or len(run) > 1 else run[0]

    def juxtaposed_factor(self) -> Node:
        self.juxtaposed = self.at
        return self.factor()

    def product(self, factors: list[Node]) -> Node:
        return Mul(tuple(map(self.numeric, factors))) if len(factors) > 1 else self.numeric(factors[0])

    def starts_factor(self) -> bool:
        token = self.token
        if token.apart or (
            token.kind == "word" and (token.text.lower() in self.stop_words or token.text.lower() == "not")
        ):
            return False
        if token.kind == "|":
            bars = sum(bar.kind == "|" and after.kind != "_" for bar, after in pairwise([*self.level(), token]))
            return not (self.in_bars or self.starts_point()) and bars % 2 == 0
        return self.infix() in FACTOR_STARTS

    def starts_function(self) -> bool:
        """Whether what comes next is set off by its own name, so that it ends a divisor or a bare argument."""
        token = self.token
        if token.kind != "word":
            return token.kind in ("Σ", "Π", "∫", "∂")
        return function_named(token.text) in _AFTER_QUOTIENT or (token.text == "e" and self.peek().kind == "^")

    def starts_operator(self, ahead: int = 0) -> bool:
        token = self.peek(ahead)
        return token.kind == "word" and function_named(token.text) in operators.NAMES and token.text not in self.usage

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
        is_whole = self.scope.shapes is not None and isinstance(node, Call) and node.name in ("hat", "inv")
        if is_whole and self.token.kind == "[" and not self.token.spaced:
            places = atoms.bracketed(self)
            node = call("entry", node, *map(self.numeric, places.items if isinstance(places, Group) else (places,)))
        while (kind := self.token.kind) in ("^", "!", "'", "hat mark", "bar mark", "_", "⊤"):
            self.descend()
            if kind == "^":
                node = self.power(node)
            elif kind == "⊤":
                if self.scope.shapes is None:
                    raise self.error(VECTORS)
                node = transpose(self.numeric(node))
                self.advance()
            elif kind == "!":
                if self.peek().kind == "!":
                    raise self.error(cannot("read a double factorial", "it as a prod(...)"))
                if self.token.spaced and self.peek().kind in ("<", ">") and not self.peek().spaced:
                    raise self.two_readings("a factorial", "not")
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
        if raised := atoms.superscript(self, base):
            return raised
        is_bare = self.token.kind not in OPENING
        if self.scope.closed and products.is_one_digit_power(self):
            self.split_token()
        if self.scope.shapes is not None and self.token.kind == "-" and self.peek().kind == "number":
            self.advance()  # in A^-1^T the mark belongs to the whole power
            exponent: Node = Neg(atoms.atom(self, is_exponent=True))
        elif self.token.kind in ("{", "number"):
            # As in TeX, a mark after `x^{2}` belongs to the whole power.
            exponent = atoms.atom(self, is_exponent=True)
            if self.token.kind == "^":
                self.descend()
                exponent = self.power(exponent)
        else:
            exponent = self.factor(is_exponent=True)
        if isinstance(base, Logic | Rel) and is_complement_mark(exponent):
            return negation(base)
        if base == Name("e") and self.peek(-1).kind in ("word", "number"):
            exponent = products.whole_exponent(self, exponent)
        if self.scope.closed and is_bare:
            exponent = products.longer_exponent(self, base, exponent)
        return Pow(self.numeric(base), self.numeric(exponent))

    def numeric(self, node: Node) -> Node:
        if isinstance(node, Group) and node.brackets == "[]" and self.scope.shapes is not None:
            return node
        if isinstance(node, Rel | Logic | Group | Text):
            if isinstance(node, Logic) and (prime := next((t for t in self.tokens if t.kind == "'"), None)):
                cause = "a prime marks the complement of an event, not a transpose, a derivative or a new name."
                raise self.error(f"{cause} Type diff(f, x) for a derivative, and a name such as x2.", prime)
            what = {Group: "a list", Text: "a quoted value"}.get(type(node), "a statement")
            hint = " For its indicator, type 1(x > c)." if isinstance(node, Rel) else ""
            raise self.error(f"expected a number or a formula, but found {what}.{hint}", self.peek(-1))
        return node

    def descend(self) -> None:
        self.depth += 1
        LIMITS.require("nesting", self.depth, "The formula is nested too deeply")
