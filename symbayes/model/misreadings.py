"""Stops at text that reads well in one statement, but that the rest of the problem shows to mean something else."""

import re
from collections.abc import Iterator
from functools import cached_property

from symbayes.errors import TextError
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.statements import Reading, Statement
from symbayes.model.statements.mentions import Mentions
from symbayes.syntax.reading.drafts import Aside, Gather, bases, spelling
from symbayes.syntax.reading.missing import CONVERGENCE, cannot
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.reading.usage import is_symbol
from symbayes.syntax.reading.words import spelt_with
from symbayes.syntax.tree import Call, Derivative, Logic, Name, Node, Operator, Rel
from symbayes.syntax.vocabulary import DATA, NUMBER_SETS, QUESTIONS
from symbayes.syntax.walk import walk

_PREFIXES = ("E", "Var", "ln", "log", "exp", "sqrt", "sum")  # as in `EX` and `lnx`


def refuse_misreadings(reading: Reading, mentions: Mentions, scope: Scope, text: str) -> None:
    doubts = _Doubts(mentions, scope)
    for aside in reading.asides:
        if cause := doubts.about_aside(aside):
            raise TextError(cause, text, aside.at)
    for statement in reading.statements:
        for cause, word in doubts.about_statement(statement):
            found = word and re.compile(rf"(?<![A-Za-z]){re.escape(word)}").search(text, statement.at)
            raise TextError(cause, text, found.start() if found else statement.at)


class _Doubts:
    def __init__(self, mentions: Mentions, scope: Scope) -> None:
        self.mentions, self.scope = mentions, scope
        self.priors = (mentions.with_law & mentions.parameters) - scope.samples.keys()

    def about_aside(self, aside: Aside) -> str | None:
        """Why what the parser passed over does not go without saying, if it does not."""
        mentions, words = self.mentions, aside.words
        match aside.role:
            case "parameter" if not words <= mentions.parameters - mentions.variables:
                return (
                    "only a parameter with no prior can stand in this subscript or after this semicolon. "
                    "Put what is given after a bar, as in E[X | Y] or P(X > 3 | p = 1/2)."
                )
            case "event" if numbers := sorted(words & mentions.variables):
                return f"this reads as an event, but {numbers[0]} is a number. Name the formula first, as in T = ..."
            case "data":
                observed, given = ({name.lower() for name in each} for each in (mentions.with_law - self.priors, words))
                if words & self.priors or (observed & given and not observed <= given and words.isdisjoint(DATA)):
                    return cannot("give this question only part of the data, or an unknown,", "E[... | ...]")
            case "method" if not words <= {"", self.method}:
                (named,) = words
                return f"this problem's estimate is by {self.method}. Add estimate ... by {named}, and type hat(...)."
        return None

    @property
    def method(self) -> str:
        """The one by which `hat(θ)` is found."""
        named = (each.typed for each in self.mentions.statements if each.kind == "estimate" and each.typed)
        return next(named, "MAP" if self.priors else "MLE")

    def about_statement(self, statement: Statement) -> Iterator[tuple[str, str]]:
        """Each reason to stop, with the word to point at."""
        if statement.kind == "data":
            return
        laws: list[Node] = [statement.nodes[-1]] if statement.kind == "law" else []
        for part in statement.parts:
            match part:
                case Name(name) if len(name) > 1 and (factors := self.factors(name, statement)):
                    sign = " and " if name in self.mentions.events else "*"
                    meant = f"{factors[0]}({'*'.join(factors[1:])})" if factors[0] in _PREFIXES else sign.join(factors)
                    yield f"{name} is read as one name. If you mean {meant}, type that, or rename it.", name
                case Call("quantile", (law, _)):
                    laws.append(law)
                case Call(name) if name in FAMILIES and part not in laws:
                    yield f"{name}(...) is a law, and no number. Type X ~ {name}(...), and then pdf(X = x).", name
                case Rel((_, Name(name)), ("in",)) if name not in NUMBER_SETS:
                    yield f"expected a set {{a, b}} or an interval [a, b] after in, but found {name}.", name
                case Logic("implies", sides) if any(map(self.is_number, sides)) and statement.kind != "fact":
                    yield CONVERGENCE, "->"
                case Derivative(of, variable):
                    yield from ((cause, "") for cause in self.about_derivative(of, variable))
                case Operator() | Call() if isinstance(part, Operator) or part.name in QUESTIONS:
                    yield from self.about_statistics(*part.children())
        if statement.kind == "fact" and isinstance(fact := statement.nodes[0], Rel) and spelling(fact.terms[0]):
            yield from self.about_statistics(*fact.terms[1:])

    def factors(self, name: str, statement: Statement) -> tuple[str, ...]:
        """The names that a word such as `np`, `aX` or `EX` seems to run together, when nothing declares it."""
        if is_symbol(name) or name in self.mentions.declared or name not in self.scope.names or self.loads:
            return ()
        is_scaled = name[0].islower() and name[1:] in self.random and name not in self.mentions.parameters
        first = next((prefix for prefix in _PREFIXES if name.startswith(prefix)), name[0] if is_scaled else "")
        for head in (first, "")[not first :]:
            if (rest := spelt_with(name.removeprefix(head), self.pieces)) and (head or len(rest) > 1):
                return (head, *rest) if head else rest
        return ()

    @cached_property
    def loads(self) -> bool:
        """A file declares names that the text does not."""
        return any(each.kind == "load" for each in self.mentions.statements)

    @cached_property
    def pieces(self) -> set[str]:
        letters = set(filter(is_symbol, (*self.scope.names, *self.scope.samples, *self.random)))
        sizes = bases(*(span.high for span in self.scope.samples.values()))
        return {*letters, *sizes, *(f"{name}bar" for name in self.scope.samples), *("U" * bool(self.mentions.events))}

    @cached_property
    def random(self) -> set[str]:
        """The capitals that are random variables, or that follow a small letter inside a moment, as in E[aX]."""
        parts = (part for each in self.mentions.statements for part in each.parts)
        averaged = bases(
            *(arg for part in parts if isinstance(part, Operator) and part.name != "P" for arg in part.args)
        )
        scaled = {name[1] for name in averaged - self.mentions.own if len(name) == 2 and name[0].islower()}
        return {name for name in (*self.mentions.variables, *averaged, *scaled) if name[0].isupper()}

    def is_number(self, side: Node) -> bool:
        name = spelling(side) or ""
        return name in self.mentions.variables | self.mentions.parameters or name.endswith("bar")

    def about_derivative(self, of: Node, variable: Node) -> Iterator[str]:
        """`dy/dx` is not 0 just because nothing says how y depends on x."""
        name, inside, defined = min(bases(variable), default="i"), bases(of), self.mentions.definitions
        while more := bases(*(defined[each] for each in inside if each in defined)) - inside:
            inside |= more
        if name in defined:
            yield cannot("differentiate in a name that has a definition or a value", "the formula in a free name")
        if name not in inside and not any(isinstance(part, Operator | Call) for part in walk(of)):
            yield f"nothing here depends on {name}. Define it first, as in y = {name}^2, or find Score({name})."

    def about_statistics(self, *formulas: Node) -> Iterator[tuple[str, str]]:
        """Where a statistic is expected, `mean(X)` of one variable and `Var(x)` of a sample would be constants."""
        for part in (part for formula in formulas for part in walk(formula)):
            match part:
                case Gather("mean", body, None, None, is_bar=False) if self.scope.variables & bases(body):
                    if self.scope.samples.keys().isdisjoint(bases(body)):
                        name = min(self.scope.variables & bases(body))
                        yield (
                            f"{name} is one variable. Type E[{name}] for its mean, or {name}[i] ~ for a sample.",
                            "mean",
                        )
                case Operator("Var" | "Cov", (Name(name), *_), ()) if name in self.scope.samples:
                    spread = f"sum(({name}[i] - mean({name}))^2)/(n - 1)"
                    yield f"type a sample's own variance as {spread}, and its law's as Var({name}[1]).", ""
