"""A position in a list of tokens, with the errors that point at it."""

from collections.abc import Iterator

from symbayes.errors import TextError
from symbayes.syntax.reading.tokens import CLOSING, INFIX_WORDS, OPENING, Token


class Cursor:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text, self.tokens, self.at = text, tokens, 0

    @property
    def token(self) -> Token:
        return self.tokens[self.at]

    def peek(self, ahead: int = 1) -> Token:
        at = self.at + ahead
        return self.tokens[0 if at < 0 else at if at < len(self.tokens) else -1]

    def advance(self) -> Token:
        token = self.tokens[self.at]
        self.at += token.kind != "end"
        return token

    def infix(self) -> str:
        """The kind of the token after an operand, where words such as `and` are symbols."""
        token = self.tokens[self.at]
        return INFIX_WORDS.get(token.text.lower(), "word") if token.kind == "word" else token.kind

    def take(self, *kinds: str) -> bool:
        kind = self.tokens[self.at].kind
        if (self.infix() if kind == "word" else kind) not in kinds:
            return False
        self.at += 1
        return True

    def take_word(self, *words: str) -> str | None:
        """Takes one of the lower-case `words`, typed in any case."""
        token = self.tokens[self.at]
        if token.kind == "word" and token.text.lower() in words:
            return self.advance().text.lower()
        return None

    def expect(self, kind: str, example: str = "") -> None:
        if not self.take(kind):
            raise self.expected(kind + (example and f", as in {example}"))

    def close(self, opening: Token, *also: str) -> str:
        """Takes the bracket that closes `opening`."""
        closing = OPENING.get(opening.kind, opening.kind)
        if self.token.kind == "end":
            raise self.error(f"this {opening.kind} is never closed. Add {closing}.", opening)
        if self.token.kind not in (closing, *also):
            raise self.expected(closing)
        return self.advance().kind

    def split_token(self) -> None:
        """Parts the first character from the rest, as TeX does in `\\frac12`."""
        token = self.token
        tail = token.text[1:]
        if (
            token.text[:1].isalnum()
            and token.kind != "text"
            and not token.whole
            and (tail.isdecimal() or tail.isidentifier())
        ):
            kind = "number" if tail.isdecimal() else "word"
            rest = Token(kind, tail, token.start + 1, token.end)
            self.tokens[self.at : self.at + 1] = token._replace(text=token.text[0], end=token.start + 1), rest

    def level(self, ahead: int = 0) -> Iterator[Token]:
        """The tokens from here to the end of the enclosing bracket, without those in inner brackets."""
        depth = 0
        for at in range(self.at + ahead, len(self.tokens)):
            token = self.tokens[at]
            depth += (token.kind in OPENING) - (token.kind in CLOSING)
            if depth < 0:
                return
            if depth == 0:
                yield token

    def since(self, first: Token) -> str:
        """What was typed from `first` up to here."""
        return self.text[first.start : self.peek(-1).end]

    def error(self, cause: str, token: Token | None = None) -> TextError:
        return TextError(cause, self.text, (token or self.token).start)

    def two_readings(self, first: str, second: str, token: Token | None = None) -> TextError:
        return self.error(f"this can mean {first} or {second}. Type the one you mean.", token)

    def expected(self, what: str) -> TextError:
        token = self.token
        found = "the text ends" if token.kind == "end" else f"found {self.text[token.start : token.end][:30]}"
        return self.error(f"expected {what}, but {found}.")
