"""Stops at text that reads well in one statement, but that the rest of the problem shows to mean something else."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from symbayes.errors import TextError
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.statements import Reading, Statement
from symbayes.model.statements.mentions import Mentions, is_set
from symbayes.syntax.reading.drafts import Aside, Gather, Subscript, bases, spelling
from symbayes.syntax.reading.events import EVENTS_ONLY
from symbayes.syntax.reading.missing import CONVERGENCE, cannot
from symbayes.syntax.reading.resolving import abbreviated
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.reading.usage import is_symbol
from symbayes.syntax.reading.words import spelt_with
from symbayes.syntax.tree import Add, Call, Choice, Derivative, Indexed, Logic, Name, Node, Operator, Rel, Values
from symbayes.syntax.vocabulary import DATA, NUMBER_SETS, QUESTIONS
from symbayes.syntax.walk import walk

_DERIVED = frozenset({*QUESTIONS, "hat"})
_WITH_KINKS = ("abs", "sign", "floor", "ceil", "mod", "min", "max", "indicator", "quantile")
_PREFIXES = ("E", "Var", "ln", "log", "exp", "sqrt", "sum")  # as in `EX` and `lnx`
_SCALED = re.compile(r"(?!mu|nu)[a-z]{1,2}([A-Z])")
_COMPLEMENT = re.compile(r"[Nn]ot?_?([A-Z]\w*)|([A-Z]\d?)(?:c|bar)")
_DECORATED = re.compile(r"([^_]+)(bar|_max|_min|_[A-Za-z]|[1-9])")
_ONE_OF_MANY = re.compile(r"([A-Za-z])(i|_[tnk])")
_OF_A_VARIABLE = {"I": "1({})", "mu": "E[{}]", "sigma": "SD({})"}
_OF_A_SAMPLE = {"bar": "mean({})", "_max": "max({})", "_min": "min({})"}


def refuse_misreadings(reading: Reading, mentions: Mentions, scope: Scope, text: str) -> None:
    doubts = _Doubts(mentions, scope)
    for aside in reading.asides:
        if cause := doubts.about_aside(aside):
            raise TextError(cause, text, aside.at)
    for statement in reading.statements:
        for cause, word in doubts.about_statement(statement):
            found = word and re.compile(rf"(?<![A-Za-z]){re.escape(word)}").search(text, statement.at)
            raise TextError(cause, text, found.start() if found else statement.at)


def _outside_sums(*parts: Node) -> Iterator[Node]:
    """Every node that stands in no sum, product or integral."""
    for part in parts:
        if not isinstance(part, Gather):
            yield part
            yield from _outside_sums(*part.children())


def _is_rough(part: Node) -> bool:
    if isinstance(part, Gather):
        return part.op not in ("sum", "mean") or isinstance(part.span, Values)
    return isinstance(part, Choice) or (isinstance(part, Call) and part.name in _WITH_KINKS)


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
            case "table" if "P" in words or words.isdisjoint(mentions.variables):
                return EVENTS_ONLY
            case "mass" if words & self.mentions.continuous:
                return f"{min(words)} has a density and no masses. Type pdf({min(words)} = ...)."
            case "size" if not words <= bases(*(span.high for span in self.scope.samples.values())):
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
        if statement.kind == "data":
            return
        laws: list[Node] = [statement.nodes[-1]] if statement.kind == "law" else []
        subscripts = {part.index for part in statement.parts if type(part) is Subscript}
        for part in statement.parts:
            match part:
                case Name() if part in subscripts:
                    pass
                case Name() | Subscript() if (name := spelling(part)) and (meant := self.meant_by(name)):
                    yield f"{name} is read as one name. If you mean {meant}, type that, or rename it.", name
                case Call("quantile", (law, _)):
                    laws.append(law)
                case Call(name) if name in FAMILIES and part not in laws:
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
            case "likelihood" | "loglikelihood", [formula] if any(isinstance(part, Gather) for part in walk(formula)):
                for part in _outside_sums(formula):
                    if isinstance(part, Subscript | Indexed) and part.index == Name("i"):
                        yield f"{part.base}[i] is left outside the sum. Put brackets round all that is summed.", ""

    def meant_by(self, name: str) -> str | None:
        """What a name that nothing declares seems to be short for, in terms of the problem's other names."""
        mentions, scope = self.mentions, self.scope
        if len(name) == 1 or name in mentions.declared or abbreviated(name, scope.samples, scope.names) or self.loads:
            return None
        if name in mentions.events:
            found = _COMPLEMENT.fullmatch(name)
            if found and (event := found[1] or found[2]) in mentions.events:
                return f"not {event}"
            return " and ".join(spelt_with(name, self.pieces - {name})).replace("and U and", "or")
        abbreviation = name not in mentions.parameters and self.as_abbreviation(name)
        return abbreviation or (None if is_symbol(name) else self.as_product(name))

    def as_abbreviation(self, name: str) -> str | None:
        """`I_A` beside an event A, `mu_X` and `X1` beside a variable X, `x_max` beside a sample, or `sigma2`."""
        found = _DECORATED.fullmatch(name)
        stem, mark = found.groups() if found else (name, "")
        if mark[1:] in (self.mentions.events if stem == "I" else self.random) and stem in _OF_A_VARIABLE:
            return _OF_A_VARIABLE[stem].format(mark[1:])
        if mark == "2" and stem in self.scope.squares:
            return f"{stem}^2"
        if mark.isdigit():
            is_single = stem.isupper() and stem in self.mentions.with_law
            return f"{stem}[{mark}], of a sample {stem}[i] ~ ..." if is_single else None
        sample = next((each for each in (stem, stem.swapcase()) if each in self.scope.samples), None)
        if mark and (sample or (f"{stem}1" in self.mentions.with_law and mark == "bar")):
            return _OF_A_SAMPLE.get(mark, f"{{}}[{mark[1:]}]").format(sample or stem)
        return None

    def as_product(self, name: str) -> str | None:
        """`np` beside n and p, `aX` beside X, or `EX`."""
        for prefix in filter(name.startswith, _PREFIXES):
            if factors := spelt_with(name.removeprefix(prefix), self.pieces):
                return f"{prefix}({'*'.join(factors)})"
        scaled = _SCALED.fullmatch(name)
        if scaled and scaled[1] in self.random and name not in self.mentions.parameters:
            return "*".join(name)
        if len(name) == 2 and name in self.in_densities and name[1].upper() in map(str.upper, self.mentions.with_law):
            return "*".join(name)
        return "*".join(spelt_with(name, self.pieces))

    @cached_property
    def loads(self) -> bool:
        """A file declares names that the text does not."""
        return any(each.kind == "load" for each in self.mentions.statements)

    @cached_property
    def in_densities(self) -> set[str]:
        families = (each.nodes[-1] for each in self.mentions.statements if each.kind == "law")
        return bases(*(each for each in families if isinstance(each, Call) and each.name in ("density", "pmf")))

    @cached_property
    def pieces(self) -> set[str]:
        letters = set(filter(is_symbol, (*self.scope.names, *self.scope.samples, *self.random)))
        sizes = bases(*(span.high for span in self.scope.samples.values()))
        means = (f"{name}bar" for name in self.scope.samples)
        return {*letters, *sizes, *means, "U" if self.mentions.events else "e"}

    @cached_property
    def random(self) -> set[str]:
        """The capitals that are random variables, or that follow a small letter inside a moment, as in E[aX]."""
        parts = (part for each in self.mentions.statements for part in each.parts)
        averaged = bases(
            *(arg for part in parts if isinstance(part, Operator) and part.name != "P" for arg in part.args)
        )
        scaled = {name[1] for name in averaged - self.mentions.own if len(name) == 2 and name[0].islower()}
        return {name for name in (*self.mentions.variables, *averaged, *scaled) if name[0].isupper()}

    def has_number(self, sides: Iterable[Node], may_be_edge: bool) -> bool:
        """Whether an arrow is a limit. As an edge of a network it may join variables, and otherwise only statements."""
        numbers = () if may_be_edge else self.mentions.variables | self.mentions.parameters
        bare = bases(*(side for side in sides if not any(isinstance(part, Rel) for part in walk(side))))
        return any(name in numbers or name.endswith(("bar", "_n")) for name in bare)

    def about_derivative(self, of: Node, variable: Node, statement: Statement) -> str | None:
        """A derivative is read where its variable can move alone, and the formula shows all that moves with it."""
        mentions, name = self.mentions, min(bases(variable), default="i")
        parts = list(mentions.with_definitions(of))
        if any(isinstance(part, Operator) or (isinstance(part, Call) and part.name in _DERIVED) for part in parts):
            return cannot("differentiate a probability, a moment or an estimate", f"its formula, or Score({name})")
        ties = (fact for fact in mentions.facts if fact.ops[0] in ("=", "in") and not spelling(fact.terms[0]))
        sets = (fact.terms[0] for fact in mentions.facts if fact.ops == ("in",) and is_set(fact.terms[1]))
        sizes = (span.high for span in self.scope.samples.values())
        if name in {*mentions.definitions, *self.scope.samples, *bases(*ties, *sets, *sizes)}:
            return cannot(f"differentiate in {name}, which is a sample or is tied to other values,")
        if name not in bases(*parts):
            return f"nothing here depends on {name}. Define it first, as in y = {name}^2, or find Score({name})."
        if statement.kind != "prove" and any(map(_is_rough, parts)):
            return cannot("differentiate cases, kinks, integrals or long products")
        return None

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
