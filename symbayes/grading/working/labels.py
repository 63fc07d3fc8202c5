"""Gives a student's labels their meaning: L, ℓ, p(θ | D), and a value that stands for an event."""

from collections.abc import Iterator

from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.model import Model
from symbayes.model.problem import Problem
from symbayes.model.symbols import Role
from symbayes.syntax.evaluation import Unevaluable
from symbayes.syntax.tree import (
    CONST,
    ZERO,
    Alias,
    ArgMax,
    Call,
    Choice,
    Derivative,
    Indexed,
    Limit,
    Logic,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    call,
    equal,
)
from symbayes.syntax.vocabulary import DATA, QUESTIONS
from symbayes.syntax.walk import is_hat, mentions, names, rewrite, substitute, walk

LIKELIHOODS = ("L", "l", "ell")
LABELS = frozenset({*LIKELIHOODS, "p", "f"})
_OBJECTIVES = (*LIKELIHOODS, "f")  # what a student may call the formula of `minimize` or `maximize`


def under_hats(term: Node) -> set[str]:
    return {*names(*filter(is_hat, walk(term)))}


def outside_hats(term: Node) -> set[str]:
    if isinstance(term, Name):
        return {term.id}
    return set() if is_hat(term) else set().union(*map(outside_hats, term.children()))


def is_up_to_a_constant(link: Rel) -> bool:
    return link.ops == ("∝",) or CONST in walk(link)


def is_labelled(term: Node, problem: Problem) -> bool:
    """Whether it names a quantity that is yet to be worked out."""
    return any(
        isinstance(part, Operator | Derivative | Limit)
        or (isinstance(part, Call) and part.name in (*LIKELIHOODS, *QUESTIONS))
        or (isinstance(part, Name) and part.id in LABELS and part.id not in problem.order)
        for part in walk(term)
    )


def with_meanings(claim: Node, problem: Problem) -> Node:
    if problem.model is None:
        return _with_events(claim, problem)
    match claim:
        case Rel((left, Call(name) as law), _) if name in (*FAMILIES, "Dirichlet"):
            return Rel((left.args[0] if isinstance(left, Call) and left.name == "Posterior" else left, law), ("~",))
    loosely = isinstance(claim, Rel) and is_up_to_a_constant(claim)
    return _Labels(problem, problem.model, claim).meant(claim, loosely)


class _Labels:
    def __init__(self, problem: Problem, model: Model, link: Node) -> None:
        self.problem, self.model = problem, model
        bounds = tuple(fact for fact in model.supports if mentions(fact, model.unknown_names))
        self.likelihood = (
            Choice(model.likelihood, _for_every_index(bounds, problem), ZERO) if bounds else model.likelihood
        )
        # In `f(x | θ) = θ exp(-θx)`, x is one observation.
        self.is_about_one = any(span.index in names(link) for span in problem.scope.samples.values())

    def meant(self, part: Node, loosely: bool) -> Node:
        """`loosely`: a constant factor makes no difference here, so the posterior need not be normalised."""
        match part:
            case Name(name) | Call(name) if self.model.sense and name in _OBJECTIVES and name not in self.problem.order:
                at = self._arguments(part.args) if isinstance(part, Call) else {}
                return Alias(part, substitute(self.model.objective, at))
            case Operator("pdf", args, ()) if self.model.sense:  # as f(w) is read
                return self.meant(Call("f", args), loosely)
            case Name(name) if name in LIKELIHOODS and name not in self.problem.order:
                return self.meant(Call(name, ()), loosely)
            case Name("f" | "p" as name) if name not in self.problem.order:
                if len(self.model.observations) != 1 or self.model.priors:
                    raise Unevaluable(f"it is not clear which density {name} stands for")
                return Alias(part, self.model.observations[0].density or part)
            case Call(name, args) if name in LIKELIHOODS:
                meaning = substitute(self.likelihood, self._arguments(args))
                return Alias(part if args else Name(name), meaning if name == "L" else call("log", meaning))
            case Derivative(Call(name, (point,)), _, order) if name in LIKELIHOODS and not self._is_parameter(point):
                ((variable, _),) = self._positions((point,))
                slope = self.meant(Derivative(call(name, variable), variable, order), False)
                return Alias(part, Limit(slope, variable, point, "+"))
            case ArgMax(objective, variables):
                return ArgMax(self.meant(objective, True), variables or self.model.unknowns)
            case Derivative(of, variable, order):
                return Derivative(self.meant(of, isinstance(of, Call) and of.name == "log"), variable, order)
            case Operator("P" | "pdf", (Rel((first, second), ("=",)),), given) if first == second:
                return Alias(part, Operator("pdf", (first,), given))  # P(Xᵢ = xᵢ), with its letter case folded
            case Operator("P" | "pdf", args, given) if not any(isinstance(each, Rel) for each in (*args, *given)):
                return Alias(part, self._density(args, given, loosely))
        return part.map(lambda child: self.meant(child, loosely))

    def _density(self, args: tuple[Node, ...], given: tuple[Node, ...], loosely: bool) -> Node:
        data = {*DATA, *self.model.observed}
        is_posterior = bool(given) and all(isinstance(each, Name) and each.id in data for each in given)
        priored = {name for law in self.model.priors for name in names(*law.variables)}
        if loosely and is_posterior and {*names(*args)} == priored:
            return self.likelihood * self.model.prior
        samples = self.problem.scope.samples
        if self.is_about_one and len(args) == 1 and isinstance(args[0], Name) and args[0].id in samples:
            args = (Indexed(args[0].id, Name(samples[args[0].id].index)),)
        return Operator("pdf", args, given)

    def _is_parameter(self, argument: Node) -> bool:
        base = argument.base if isinstance(argument, Pow) else argument
        return isinstance(base, Name | Indexed)

    def _arguments(self, args: tuple[Node, ...]) -> dict[Node, Node]:
        changes: dict[Node, Node] = {}
        for variable, point in self._positions(args):
            if isinstance(variable, Pow):
                variable, point = variable.base, call("sqrt", point)
            changes[variable] = point
        return changes

    def _positions(self, args: tuple[Node, ...]) -> Iterator[tuple[Node, Node]]:
        """The unknown that each argument stands for, where it is not just that unknown."""
        for place, argument in enumerate(args):
            if isinstance(argument, Call) and is_hat(argument):
                yield argument.args[0], argument
            elif not self._is_parameter(argument):
                if len(args) != len(self.model.unknowns):
                    raise Unevaluable("it is not clear which unknown the argument stands for")
                yield self.model.unknowns[place], argument


def _for_every_index(facts: tuple[Node, ...], problem: Problem) -> Node:
    spans = dict.fromkeys(problem.scope.samples.values())
    closed = []
    for fact in facts:
        for span in spans:
            fact = Reduction("all", fact, span) if span.index in names(fact) else fact
        closed.append(fact)
    return Logic("and", tuple(closed))


def _with_events(link: Node, problem: Problem) -> Node:
    """`P(carrot | r1)` is short for `P(Snack = carrot | Robot = r1)`, where only one variable takes that value."""
    owners: dict[Node, set[Node]] = {Name(label): set() for label in problem.symbols.having(Role.VALUE)}
    pairs: list[tuple[Node, ...]] = [
        (Name(variable), each) for variable, values in problem.ranges.items() for each in values
    ]
    pairs += [part.terms[:2] for fact in problem.facts for part in walk(fact) if isinstance(part, Rel)]
    for variable, label in pairs:
        owners.get(label, set()).add(variable)

    def event(part: Node) -> Node:
        if len(owners.get(part, ())) == 1:
            return Alias(part, equal(*owners[part], part))
        if part in owners:
            raise Unevaluable("a value stands alone, and more than one variable takes it")
        if isinstance(part, Rel) and part.terms[0] == part.terms[1]:  # P(X = x), with its letter case folded
            raise Unevaluable("it has a value that the problem does not name")
        return part.map(event) if isinstance(part, Logic) else part

    return rewrite(link, lambda part: part.map(event) if isinstance(part, Operator) else part)
