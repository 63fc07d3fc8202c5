"""One result of a solved problem, prepared once for all the answers to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

from symbayes.derivation.result import Result, Status
from symbayes.errors import SymbayesError
from symbayes.grading.answers.cases import ByCases, Shape
from symbayes.grading.answers.reference import Reference
from symbayes.grading.targets import chosen
from symbayes.grading.tolerance import Tolerant
from symbayes.model.data import as_given, of_sample
from symbayes.model.families.densities import on_support
from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Estimate, Find
from symbayes.model.questions import WITH_NUISANCE
from symbayes.solving import Solved
from symbayes.solving.dispatch import in_symbols, solved_alone
from symbayes.solving.variants import Variant
from symbayes.syntax.decimals import decimal
from symbayes.syntax.evaluation import Environment, Unevaluable, holds
from symbayes.syntax.reading import Scope
from symbayes.syntax.tree import (
    ONE,
    TWO,
    UNSTATED,
    ZERO,
    Call,
    Group,
    Indexed,
    IndexRange,
    Maximum,
    Name,
    Node,
    Num,
    Operator,
    Pow,
    Rel,
    SetEnd,
    call,
    equal,
)
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import has_operator, is_hat, mentions, names, substitute, walk, without_aliases, without_hats


@lru_cache(maxsize=128)
def key_for(solved: Solved, target: str | None) -> "Key":
    kind = Key
    if solved.problem.plates:
        from symbayes.grading.answers.plates.key import PlateKey

        kind = PlateKey
    elif solved.problem.matrices:
        from symbayes.grading.answers.matrices.key import MatrixKey

        kind = MatrixKey
    return kind(solved, chosen(solved, target))


class Key:
    def __init__(self, solved: Solved, result: Result) -> None:
        self.solved, self.result = solved, result
        pairs = zip(solved.problem.goals, solved.solutions, strict=True)
        self.goal, self.solution = next(pair for pair in pairs if any(each is result for each in pair[1].results))
        self.problem = solved.problem.for_goal(self.goal)
        self.subject = without_aliases(result.subject)
        self.question = self.subject.name if isinstance(self.subject, Call | Operator) else ""
        self.is_estimate = isinstance(self.goal, Estimate)
        self.is_implicit = self.is_estimate and result.status == Status.IMPLICIT
        self.is_in_matrices = bool(solved.problem.matrices and not solved.problem.plates)
        self.unknowns = self.problem.model.unknown_names if self.problem.model else ()
        self.tolerance = solved.tolerance if isinstance(solved, Tolerant) else None
        self._references: dict[object, Reference] = {}
        self._beside: dict[Node, Key | None] = {}
        self._asides: dict[object, Result | None] = {}

    @property
    def free(self) -> Sequence[IndexRange]:
        """The indices that the result has."""
        return ()

    @cached_property
    def in_general(self) -> "Key":
        """The key that all variants share, if this one has its formula."""
        general = self.solved.general.results if isinstance(self.solved, Variant) else ()
        is_shared = any((each.name, each.formula) == (self.result.name, self.result.formula) for each in general)
        if isinstance(self.solved, Variant) and self.result.formula and is_shared:
            return key_for(self.solved.general, self.result.name)
        return self

    @cached_property
    def is_searched(self) -> bool:
        """Whether only a numeric search gives it, so that no formula could be tried against it."""
        formula = self.result.formula
        return (
            formula is None
            or bool(self.solution.search)
            or any(isinstance(part, Maximum | SetEnd) for part in walk(formula))
        )

    @cached_property
    def target(self) -> Node:
        """What is estimated, without its hat."""
        if isinstance(self.goal, Estimate):
            return self.goal.targets[self.goal.names.index(self.result.name)]
        return self.subject

    @cached_property
    def scope(self) -> Scope:
        scope = self.problem.scope
        points = self.shape.points if self.shape else ()
        used = dict.fromkeys((*names(self.result.formula or self.subject), *points))
        new = [name for name in used if name not in scope.names]
        if self.shape or (self.given and self.problem.laws):  # the letters of other goals are free here
            scope = replace(scope, names=tuple(name for name in scope.names if name in (*self.own_names, *used)))
        labels = {"L", "l", "ell"} if "Likelihood" in self.question or self.question == "Score" else set()
        return replace(scope, names=(*scope.names, *new), labels=frozenset(labels), closed=True)

    @cached_property
    def truth(self) -> Node:
        """The formula or, of a law, its density on the whole line."""
        assert self.result.formula is not None
        return on_support(self.result.law) if self.result.law else self.result.formula

    @cached_property
    def outcomes(self) -> frozenset[str]:
        """The names of random variables and samples, and of what is defined from them."""
        drawn = {name for law in self.problem.symbols.laws for name in law.names}
        defined = (name for name in self.problem.definitions if mentions(self.problem.defined(Name(name)), drawn))
        return frozenset((*drawn, *defined))

    @cached_property
    def own_names(self) -> frozenset[str]:
        """Those of the statements and of this goal."""
        problem = self.problem
        laws = (part for law in problem.symbols.laws for part in (law.written, law.subject))
        stated = (*problem.facts, *problem.definitions.values(), *problem.scope.samples.values(), *problem.likelihoods)
        values = (each for own in problem.ranges.values() for each in own)
        found = names(*laws, *stated, *values, self.subject, *(law.written for law in problem.laws if law.is_named))
        return frozenset((*found, *problem.definitions, *problem.ranges, *problem.data, *problem.fixed))

    def has_outcomes(self, formula: Node) -> bool:
        """Whether it holds a random variable that is not given, outside any P or E."""
        given = names(*self.given, *map(self.problem.defined, self.given))
        return not has_operator(formula) and mentions(formula, self.outcomes - {*given})

    @property
    def given(self) -> tuple[Node, ...]:
        return self.subject.given if isinstance(self.subject, Operator) else ()

    @cached_property
    def variable(self) -> Node:
        """Whose law is asked for."""
        asked = next(self.subject.children())
        return asked.terms[0] if isinstance(asked, Rel) else asked

    @cached_property
    def events(self) -> tuple[Rel, ...]:
        """`Y = y` for each variable, where a density or a mass is asked for."""
        if self.result.law:
            return (equal(self.variable, self.result.law.variable),) * (self.question == "Law")
        asked = self.subject.args if isinstance(self.subject, Operator) and self.question in ("P", "pdf") else ()
        equations = tuple(each for each in asked if isinstance(each, Rel) and each.ops == ("=",))
        return equations if equations == asked else ()

    @cached_property
    def shape(self) -> Shape | None:
        """Where the result is a law, or a function of a point at which one is taken."""
        if law := self.result.law:
            return Shape("mass" if law.is_mass else "density", law.names)
        laws = self.problem.symbols.laws
        if not (laws and self.result.formula and isinstance(self.subject, Operator) and self.question in ("P", "pdf")):
            return None
        in_laws = names(*(law.written for law in laws), *self.problem.scope.samples.values(), *self.given)
        free = (name for name in names(*self.subject.args) if name not in (*in_laws, *self.outcomes))
        points = tuple(name for name in free if name in names(self.truth) and name not in self.problem.definitions)
        if not points or self.problem.data.keys() >= {*points} or self.result.status != Status.DETERMINED:
            return None
        return Shape("density" if self.question == "pdf" else "mass" if self.events else "probability", points)

    def shape_of(self, answer: Node) -> Shape | None:
        """Any formula may be given with its range."""
        if self.shape or UNSTATED not in walk(answer):
            return self.shape
        return Shape("probability" if self.question == "P" else "density" if self.question == "pdf" else "mean", ())

    def is_own(self, label: Node) -> bool:
        if self.result.law and isinstance(label, Operator) and label.name in ("P", "pdf"):
            return label.args == self.events and label.given == self.given
        return label == self.subject or (self.is_estimate and without_hats(label) == self.target)

    def reference(
        self, truth: Node, further: Sequence[Node] = (), fixed: frozenset[str] = frozenset(), shape: Shape | None = None
    ) -> Reference:
        """Within the result's conditions and any `further` ones, with the names in `fixed` at the problem's data."""
        shape = shape or (self.shape if self.shape and truth == self.truth else None)
        identity = (truth, *further, fixed, shape)
        if identity not in self._references:
            open_ = [condition for condition in self.result.conditions if not fixed.issuperset(names(condition))]
            values = {name: as_given(each) for name, each in self.problem.data.items() if name in fixed}
            setting = (self.problem, truth, (*self.ranges, *open_, *further), values)
            self._references[identity] = ByCases(*setting, shape) if shape else Reference(*setting)
        return self._references[identity]

    @cached_property
    def stated_numbers(self) -> frozenset[Num]:
        """Those that the problem gives, which nobody has rounded."""
        problem = self.problem
        roots = (*problem.facts, *(law.written for law in problem.laws))
        data = (
            each for values in problem.data.values() for each in (values if isinstance(values, tuple) else (values,))
        )
        written = (part for root in (*roots, self.subject) for part in walk(root) if isinstance(part, Num))
        return frozenset(
            (*written, *(Num(abs(each)) for each in (*data, *problem.summaries.values()) if isinstance(each, Fraction)))
        )

    @cached_property
    def ranges(self) -> tuple[Node, ...]:
        """A formula that is equal to a probability lies between 0 and 1."""
        equations = [fact.terms for fact in self.problem.facts if isinstance(fact, Rel) and fact.ops == ("=",)]
        if self.problem.model is None and self.result.formula is not None and not self.shape:
            equations.append((self.subject, self.result.formula))
        chances = [right for left, right in equations if isinstance(left, Operator) and left.name == "P"]
        symbolic = [each for each in chances if names(each) and not has_operator(each)]
        return tuple(Rel((ZERO, chance, ONE), ("<=", "<=")) for chance in symbolic)

    def on_data(self, truth: Node) -> Node:
        """Where the problem's data break the formula's conditions, the truth is the number found for them."""
        data = self.problem.data
        if self.problem.summaries:
            return self.in_summaries(truth)
        settled = [condition for condition in self.result.conditions if set(names(condition)) <= data.keys()]
        if all(map(self._holds_on_data, settled)):
            return truth
        if truth != self.result.formula or self.result.number is None:
            raise Unevaluable("the problem's own data give no answer to compare it with")
        return self.number

    def _holds_on_data(self, condition: Node) -> bool:
        """A variant has been shown to have an answer, and so knows already."""
        if isinstance(self.solved, Variant) and self.solved.exact.failures.get(condition, True) is None:
            return True
        return holds(condition, Environment(self.problem.data, calls=CALLS))

    def in_summaries(self, formula: Node) -> Node:
        """With the value of each statistic that the problem gives in place of a sample."""
        if not self.problem.summaries:
            return formula
        from symbayes.numeric.summaries import Summaries

        return without_aliases(Summaries(self.problem, self.problem.data).put_in(formula))

    @cached_property
    def number(self) -> Node:
        """The result on the problem's data: exact, or else a decimal with more digits than the derivation shows."""
        shown = self.result.number
        if shown is not None and not any(isinstance(part, Num) and part.digits for part in walk(shown)):
            return shown
        found = self.evaluated(self.problem.data)[self.result.name]
        return Group("[]", tuple(decimal(end, 15) for end in found)) if self.result.bounds else decimal(found, 15)

    def evaluated(self, data: Mapping[str, object]) -> dict[str, Any]:
        from symbayes import numeric

        return numeric.evaluate(replace(self.problem, goals=(self.goal,), data={}), (self.solution,), data)

    @cached_property
    def estimates(self) -> tuple[tuple[Node, Result], ...]:
        """Each estimated target with its result. Of two methods, this result's own comes first."""
        others = [
            pair for pair in zip(self.solved.problem.goals, self.solved.solutions, strict=True) if pair[0] != self.goal
        ]
        asked = tuple(
            pair
            for goal, solution in ((self.goal, self.solution), *others)
            if isinstance(goal, Estimate)
            for pair in zip(goal.targets, solution.results, strict=False)
        )
        return asked or tuple(self._implied_estimates())

    def _implied_estimates(self) -> Iterator[tuple[Node, Result]]:
        """The MLEs that a question such as `Var(hat(θ))` is about, where no goal asks for them."""
        problem, model = self.problem, self.problem.model
        if model and not (model.priors or problem.plates or problem.matrices) and any(map(is_hat, walk(self.subject))):
            for unknown in model.unknowns:
                if result := self.aside(Estimate((unknown,), ("",), "MLE")):
                    yield unknown, result

    @cached_property
    def estimators(self) -> dict[Node, Node]:
        """What each hat stands for."""
        found: dict[Node, Node] = {}
        for target, result in self.estimates:
            if result.formula is not None and result.status == Status.CLOSED_FORM:
                found.setdefault(target, result.formula)
                if isinstance(target, Pow) and target.exponent == TWO:
                    found.setdefault(target.base, call("sqrt", result.formula))
        return found

    def spelt_out(self, formula: Node) -> Node:
        """In data, constants and unknowns alone. Raises Unevaluable for a part that cannot be worked out."""
        match formula:
            case Call("hat", (inside,)):
                if self.is_estimate and inside == self.target:
                    return inside
                if (estimate := substitute(inside, self.estimators)) != inside:
                    return estimate
                if self.question in WITH_NUISANCE and mentions(inside, self.unknowns):
                    return self.worked(Estimate((inside,), ("",), "MLE"))
                raise Unevaluable("it has a hat on something that is not estimated here")
            case Operator() if self.question in WITH_NUISANCE and (spread := of_sample(formula, self.problem.scope)):
                return spread  # such an answer is a statistic, so sd(x) in it is the sample's
            case Operator() | Call() if isinstance(formula, Operator) or formula.name in QUESTIONS:
                return self.worked(Find(formula if self.problem.model else self.in_full(formula)))
            case Name(name) if name in self.problem.definitions and (self.problem.model or name in self.outcomes):
                return self.spelt_out(self.problem.definitions[name])
            case Indexed(base, index) if base in self.scope.samples and index == self.scope.samples[base].high + 1:
                return Name(f"{base}_new")
        return formula.map(self.spelt_out)

    def in_full(self, asked: Node) -> Node:
        """`P(r1 | A)` as `P(Robot = r1 | A)`, where only one variable has that value."""

        def event(part: Node) -> Node:
            owners = [Name(name) for name, values in self.problem.ranges.items() if part in values]
            return equal(owners[0], part) if len(owners) == 1 and isinstance(part, Name) else part

        return asked.map(event)

    def worked(self, goal: Estimate | Find) -> Node:
        """The formula that answers another question about the same problem."""
        result = self.aside(goal)
        if result is None or result.formula is None:
            raise Unevaluable("it names a quantity that cannot be worked out")
        return result.formula

    def beside(self, asked: Node) -> "Key | None":
        """The key to another question about the same problem, which may bring letters of its own."""
        if asked not in self._beside:
            try:
                solved = solved_alone(self.problem, asked)
                self._beside[asked] = Key(solved, solved.results[0])
            except SymbayesError:
                self._beside[asked] = None
        return self._beside[asked]

    def has_aside(self, goal: Estimate | Find) -> bool:
        return goal in self._asides

    def aside(self, goal: Estimate | Find) -> Result | None:
        """The result of another goal, which is solved once for the whole class."""
        if goal not in self._asides:
            try:
                self._asides[goal] = in_symbols(self.problem, goal).results[0]
            except SymbayesError:
                self._asides[goal] = None
        return self._asides[goal]
