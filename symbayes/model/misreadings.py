"""Stops at text that reads well in one statement, but that the rest of the problem shows to mean something else."""

import re
from collections.abc import Iterable, Iterator

from symbayes.errors import TextError
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.shorthands import Shorthands
from symbayes.model.statements import Statement
from symbayes.model.statements.mentions import Mentions, is_set
from symbayes.syntax.information import MEASURES
from symbayes.syntax.reading.drafts import Aside, Gather, Subscript, bases, spelling
from symbayes.syntax.reading.events import EVENTS_ONLY
from symbayes.syntax.reading.missing import CONVERGENCE, cannot
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import (
    Add,
    Call,
    Choice,
    Derivative,
    Div,
    Indexed,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Rel,
    Values,
)
from symbayes.syntax.vocabulary import DATA, GREEK, NUMBER_SETS, QUESTIONS
from symbayes.syntax.walk import walk

_ARITHMETIC = (Num, Add, Neg, Mul, Div, Pow)
_DERIVED = frozenset({*QUESTIONS, "hat"})
_WITH_KINKS = ("abs", "sign", "floor", "ceil", "mod", "min", "max", "indicator", "quantile")
_ONE_OF_MANY = re.compile(r"([A-Za-z])(i|_[tnk])")


def refuse_misreadings(asides: Iterable[Aside], mentions: Mentions, scope: Scope, text: str) -> None:
    doubts = _Doubts(mentions, scope)
    for aside in asides:
        if cause := doubts.about_aside(aside):
            raise TextError(cause, text, aside.at)
    for statement in mentions.statements:
        for cause, word in doubts.about_statement(statement):
            found = word and re.compile(rf"(?<![A-Za-z]){re.escape(word)}").search(text, statement.at)
            raise TextError(cause, text, found.start() if found else statement.at)


def _outside_sums(*parts: Node) -> Iterator[Node]:
    """Every node that stands in no sum, product or integral."""
    for part in parts:
        if not isinstance(part, Gather):
            yield part
            yield from _outside_sums(*part.children())


def _is_rough(part: Node, allows_kinks: bool) -> bool:
    if allows_kinks and (isinstance(part, Choice) or (isinstance(part, Call) and part.name in ("abs", "max", "min"))):
        return False
    if isinstance(part, Gather):
        return part.op not in ("sum", "mean") or isinstance(part.span, Values)
    return isinstance(part, Choice) or (isinstance(part, Call) and part.name in _WITH_KINKS)


class _Doubts:
    def __init__(self, mentions: Mentions, scope: Scope) -> None:
        self.mentions, self.scope = mentions, scope
        self.shorthands = Shorthands(mentions, scope)

    @property
    def priors(self) -> set[str]:
        return (self.mentions.with_law & self.mentions.parameters) - self.scope.samples.keys()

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
            case "table" if "P" in words or words.isdisjoint(mentions.variables):
                return EVENTS_ONLY
            case "mass" if words & self.mentions.continuous:
                return f"{min(words)} has a density and no masses. Type pdf({min(words)} = ...)."
            case "point" if random := sorted(word for word in words if word in mentions.variables or word[0].isupper()):
                return cannot(f"take a law's function at the random point {random[0]}", "P(X <= ...) if you mean that")
            case "size" if not words <= self.shorthands.sizes:
                return "only the sample's size can stand in this subscript. Give each sample a letter, as in mean(y)."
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
        if statement.kind in ("data", "vary"):
            return
        laws: list[Node] = [statement.nodes[-1]] if statement.kind == "law" else []
        subscripts = {part.index for part in statement.parts if type(part) is Subscript}
        for part in (part for part in statement.parts if not isinstance(part, _ARITHMETIC)):
            match part:
                case Name() if len(part.id) == 1 or part.id in GREEK or part in subscripts:
                    pass
                case Name() | Subscript() if (word := spelling(part)) and (meant := self.shorthands.meant_by(word)):
                    yield f"{word} is read as one name. If you mean {meant}, type that, or rename it.", word
                case Call("quantile" | "cdf", (law, _)) | Rel((Operator("Law" | "Limit"), law), _):
                    laws.append(law)
                case Operator(name, args) if name in MEASURES:
                    laws += args
                case Call("Normal", (_,)) if part not in laws:  # as norm(v) is read where nothing has a shape
                    yield "a norm needs a vector. Give a shape first, as in assume x in R^d.", "norm"
                case Call(name) if name in (*FAMILIES, "Categorical") and part not in laws:
                    yield f"{name}(...) is a law, and no number. Type X ~ {name}(...), and then pdf(X = x).", name
                case Rel((_, Name(name)), ("in",)) if name not in NUMBER_SETS:
                    yield f"expected a set {{a, b}} or an interval [a, b] after in, but found {name}.", name
                case Logic("implies", sides) if self.has_number(sides, statement.kind == "fact"):
                    yield CONVERGENCE, "->"
                case Derivative(of, variable) if cause := self.about_derivative(of, variable, statement):
                    yield cause, ""
                case Gather("integral", _, str(index), None) if Name(index) in _outside_sums(*statement.nodes):
                    yield cannot("find an antiderivative", "limits, as in integral(t^2 for t in 0..x)"), ""
                case Operator("P", [Add(terms)]) if bases(*terms) <= self.mentions.events:
                    yield "type a union as P(A or B).", ""
                case Operator("Limit") if statement.kind not in ("find", "prove"):
                    yield "a limit can be asked for with find or prove, and not stated.", ""
                case Operator() if statement.kind.endswith("likelihood"):
                    yield "type the likelihood's own formula, or else a law, as in x[i] ~ Poisson(lambda).", ""
                case Operator() | Call() if isinstance(part, Operator) or part.name in QUESTIONS:
                    yield from self.about_statistics(*part.children())
        match statement.kind, statement.nodes:
            case "fact", [Rel((Call("hat"), _), ("=",))]:
                yield "hat(...) is the estimate that symbayes derives. Name your own, as in T = 2*mean(x).", ""
            case "fact", [Rel((left, right), ("=",))] if spelling(left):
                yield from self.about_statistics(right)
            case "law", [variable, _] if found := _ONE_OF_MANY.fullmatch(spelling(variable) or ""):
                if found[0] not in self.mentions.parameters and found[2][-1] not in self.scope.names:
                    yield f"{found[0]} is read as one variable. For a sample type {found[1]}[i], or else rename it.", ""
            case "likelihood" | "loglikelihood" | "minimize" | "maximize", [formula, *_] if any(
                isinstance(part, Gather) for part in walk(formula)
            ):
                for part in _outside_sums(formula):
                    if isinstance(part, Subscript | Indexed) and part.index == Name("i"):
                        yield f"{part.base}[i] is left outside the sum. Put brackets round all that is summed.", ""

    def has_number(self, sides: Iterable[Node], may_be_edge: bool) -> bool:
        """Whether an arrow is a limit. As an edge of a network it may join variables, and otherwise only statements."""
        numbers = () if may_be_edge else self.mentions.variables | self.mentions.parameters
        bare = bases(*(side for side in sides if not any(isinstance(part, Rel) for part in walk(side))))
        return any(name in numbers or name.endswith(("bar", "_n")) for name in bare)

    def about_derivative(self, of: Node, variable: Node, statement: Statement) -> str | None:
        """A derivative is read where its variable can move alone, and the formula shows all that moves with it."""
        mentions, name = self.mentions, min(bases(variable), default="i")
        parts = list(mentions.with_definitions(of))
        is_general = statement.kind == "prove" and name not in mentions.parameters  # no law moves with it
        derived = (part for part in parts if isinstance(part, Call) and part.name in _DERIVED)
        if any(derived) or (not is_general and any(isinstance(part, Operator) for part in parts)):
            return cannot("differentiate a probability, a moment or an estimate", f"its formula, or Score({name})")
        ties = (fact for fact in mentions.facts if fact.ops[0] in ("=", "in") and not spelling(fact.terms[0]))
        sets = (fact.terms[0] for fact in mentions.facts if fact.ops == ("in",) and is_set(fact.terms[1]))
        if name in {*mentions.definitions, *self.scope.samples, *self.shorthands.sizes, *bases(*ties, *sets)}:
            return f"{name} is a sample or is tied to other values, and {cannot('differentiate in such a name')}"
        if name not in bases(*parts):
            return f"nothing here depends on {name}. Define it first, as in y = {name}^2, or find Score({name})."
        is_plain = statement.kind == "find" and Operator not in map(type, statement.parts)
        if statement.kind != "prove" and any(_is_rough(part, is_plain) for part in parts):
            return cannot("differentiate jumps, integrals or long products")
        return None

    def about_statistics(self, *formulas: Node) -> Iterator[tuple[str, str]]:
        """Where a statistic is expected, `mean(X)` of one variable and `Var(x)` of a sample would be constants."""
        for part in (part for formula in formulas for part in walk(formula) if isinstance(part, Gather | Operator)):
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
