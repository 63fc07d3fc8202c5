"""A scalar regression on many covariates. It is derived once, for the vector of its coefficients."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.matrices import NotLinear
from symbayes.derivation.builder import chain
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.matrices.context import Context
from symbayes.matrices.design import Penalty, linear, penalties, residual_in, terms_of
from symbayes.matrices.estimates import heading, optimised
from symbayes.matrices.likelihood import Objective, logged
from symbayes.model.matrices.laws import matrix_law
from symbayes.model.problem import Estimate, Problem
from symbayes.model.statements import OPTIMISATIONS
from symbayes.solving.matrices.one_class import changed
from symbayes.syntax.matrices import Shape, transpose
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Alias,
    Call,
    Group,
    Indexed,
    IndexRange,
    Keyword,
    Logic,
    Name,
    Node,
    Reduction,
    Rel,
    add,
    call,
    equal,
    node,
)
from symbayes.syntax.walk import (
    mentions,
    names,
    outermost,
    rewrite,
    substitute,
    walk,
)

FEWEST = 4  # coefficients. With fewer, each has a short formula; with more, those take too long to find.


class Regression:
    """One goal of a problem whose names are all scalars. Raises NotLinear where it is no such regression."""

    def __init__(self, problem: Problem, goal: Estimate) -> None:
        assert problem.model is not None
        self.scalars, self.goal, self.unknowns = Context(problem), goal, problem.model.unknown_names
        self.typed = self._objective()
        self.residual = residual_in(self.typed, self.unknowns)
        self.coefficients = [name for name in problem.order if name in self.residual.covariates]
        covariates = [self.residual.covariates[name] for name in self.coefficients]
        spans = {
            each.span
            for each in outermost(self.typed)
            if isinstance(each, Reduction) and mentions(each, self.coefficients)
        }
        if len(self.coefficients) < FEWEST or len(spans) != 1 or not isinstance(rows := spans.pop(), IndexRange):
            raise NotLinear
        if self._has_more_structure(covariates, rows):
            raise NotLinear
        letter, size = self.scalars.letter, node(len(covariates))
        self.design = Indexed(letter("u", "z", "phi").id, Name(rows.index))
        self.vector = letter("beta", "theta", "gamma")
        self.meanings: dict[Node, Node] = {
            self.design: Group("[]", tuple(covariates)),
            self.vector: Group("[]", tuple(map(Name, self.coefficients))),
        }
        self.shapes, self.facts = {self.design.base: Shape(size), self.vector.id: Shape(size)}, list[Node]()
        self.formula = add(self._restated())
        self.context = self._with_vectors(rows)
        self.values: dict[Node, Node] = {}  # of the vector, and of the other unknowns
        self.conditions: tuple[Node, ...] = ()

    def _objective(self) -> Node:
        model = self.scalars.model
        if model.objective:
            return model.objective
        laws = (law for law in model.laws if self.goal.method == "MAP" or not mentions(law.variable, self.unknowns))
        return add(rewrite(each, logged) for each in (*model.log_likelihoods, *(law.total_log_density for law in laws)))

    def _has_more_structure(self, covariates: Sequence[Node], rows: IndexRange) -> bool:
        """Whether the coefficients are constrained, cannot be told apart, or belong to separate groups."""
        facts = self.scalars.model.facts
        if any(
            mentions(fact, self.coefficients) or (len(covariates) == FEWEST and any(outermost(fact))) for fact in facts
        ):
            return True
        tests = (part for each in covariates for part in walk(each) if isinstance(part, Rel))
        listed = (fact.terms[0] for fact in facts if isinstance(fact, Rel) and fact.ops == ("in",))
        labels = {*names(*tests, *listed)}.intersection(self.scalars.model.samples, names(*covariates))
        if len(labels) == 1 and sum(not mentions(each, labels) for each in covariates) < 2:
            return True
        if sum(not mentions(each, [rows.index]) for each in covariates) > 1:
            return True
        if all(isinstance(each, Indexed) or each == ONE for each in covariates):
            return len({*covariates}) < len(covariates)
        terms = [sympy.expand(to_sympy(each)).as_coefficients_dict() for each in covariates]
        every = dict.fromkeys(term for own in terms for term in own)
        return bool(sympy.Matrix([[own.get(term, 0) for term in every] for own in terms]).rank() < len(covariates))

    def _restated(self) -> Iterator[Node]:
        """The terms of the objective, in the vector."""
        found: list[Penalty] = []
        square, restated = self.residual.typed**2, self.residual.of(self.design, self.vector) ** 2
        for term in terms_of(self.typed):
            own = rewrite(term, lambda part: restated if part == square else part)
            if mentions(own, self.coefficients):
                found += penalties(own, self.coefficients)
            else:
                yield own
        if found:
            yield self._penalty(found)

    def _penalty(self, found: Sequence[Penalty]) -> Node:
        """Weights that differ stand in a diagonal matrix, which must have no unknown."""
        by_name, algebra = {each.coefficient: each for each in found}, self.scalars.algebra
        if len(by_name) < len(found) or mentions(add(each.centre for each in found), self.unknowns):
            raise NotLinear
        size = node(len(self.coefficients))
        gap: Node = self.vector
        if any(each.centre != ZERO for each in found):
            centres = (by_name[name].centre if name in by_name else ZERO for name in self.coefficients)
            gap -= self._named(Group("[]", tuple(centres)), Shape(size), "m", "c")
        if is_even := len({each.weight for each in found}) == 1:
            scale, weights = found[0].weight, dict[str, Node](dict.fromkeys(by_name, ONE))
        else:
            scale = {"minimize": ONE, "maximize": -ONE}.get(self.goal.method, -ONE / 2)
            weights = {name: algebra.tidy(each.weight / scale) for name, each in by_name.items()}
        if is_even and len(found) == len(self.coefficients):
            return scale * transpose(gap) * gap
        signs = [algebra.sign(each) for each in weights.values()]
        if not all(each.nonnegative for each in signs) or mentions(add(weights.values()), self.unknowns):
            raise NotLinear
        entries = Group("[]", tuple(weights.get(name, ZERO) for name in self.coefficients))
        matrix = self._named(call("diag", entries), Shape(size, size), "D", "P")
        is_definite = len(found) == len(self.coefficients) and all(each.positive for each in signs)
        self.facts.append(call("positive definite" if is_definite else "positive semidefinite", matrix))
        return scale * transpose(gap) * matrix * gap

    def _named(self, meaning: Node, shape: Shape, *wanted: str) -> Node:
        name = self.scalars.letter(*wanted, taken=self.shapes)
        self.meanings[name], self.shapes[name.id] = meaning, shape
        return name

    def _with_vectors(self, rows: IndexRange) -> Context:
        """The unknowns have no law here, so that a mean holds them fixed."""
        model, laws = self.scalars.model, []
        shapes = Shapes({**model.shapes, **self.shapes})
        for law in (each for each in model.laws if not mentions(each.variable, self.unknowns)):
            mean, fit = linear(law.parameters["mean"], self.coefficients), transpose(self.design) * self.vector
            if mean.covariates != self.residual.covariates:
                if mean.covariates and mean.negated().covariates != self.residual.covariates:
                    raise NotLinear
                fit = -fit if mean.covariates else ZERO
            written = Call("Normal", (mean.offset + fit, Keyword("var", law.parameters["covariance"])))
            laws.append(matrix_law(law.variables, written, law.span, shapes))
        priors = (law.scalar for law in model.laws if law.scalar and mentions(law.variable, self.unknowns))
        supports = (fact for law in priors for fact in law.support if self.goal.method == "MAP")
        own = replace(
            model,
            shapes=shapes.of_names,
            samples={**model.samples, self.design.base: rows},
            laws=tuple(laws),
            facts=(*model.facts, *supports, *self.facts),
            random=model.random.difference(self.unknowns),
        )
        return self.scalars.restated(own, *self.shapes)

    def lifted(self, formula: Node) -> Node:
        """With the meaning of each short name."""
        if isinstance(formula, Indexed) and formula.base == self.design.base:
            return Alias(formula, substitute(self.meanings[self.design], {self.design.index: formula.index}))
        if isinstance(formula, Name) and formula in self.meanings:
            return Alias(formula, self.meanings[formula])
        if isinstance(formula, Alias):
            return Alias(formula.shown, self.lifted(formula.meaning))
        return formula.map(self.lifted)

    def estimates(self) -> Solution:
        goal, context = self.goal, self.context
        unknowns = (self.vector, *(Name(name) for name in self.unknowns if name not in self.coefficients))
        targets = tuple(
            dict.fromkeys((*unknowns, *(each for each in goal.targets if not mentions(each, self.coefficients))))
        )
        name = context.letter("f", "g").id if goal.method in OPTIMISATIONS else "ell"
        label = Alias(Call(name, unknowns), context.algebra.kept(self.formula))
        what = {"MLE": "log-likelihood", "MAP": "log-posterior, up to a constant,"}.get(goal.method, "objective")
        opening = Step(say(f"Then the {what} is this."), chain(label, label.meaning))
        inner = Estimate(targets, tuple(map(plain, targets)), goal.method)
        found = optimised(context, inner, Objective(label, (), (opening,)), unknowns)
        if found.search:
            return found
        self.values = {target: each.formula or ZERO for target, each in zip(targets, found.results, strict=True)}
        self.conditions = found.results[0].conditions
        hats: dict[Node, Node] = {each: Alias(call("hat", each), self.values[each]) for each in unknowns}
        put_in = hats | {Name(name): self.entry(hats[self.vector], name) for name in self.coefficients}
        results = (
            Result(
                name,
                Status.CLOSED_FORM,
                call("hat", target),
                self.values.get(target) or substitute(target, put_in),
                self.conditions,
            )
            for name, target in zip(goal.names, goal.targets, strict=True)
        )
        solution = Solution(
            heading(goal),
            tuple(results),
            (*self._definitions(), *map(self._about_each, found.steps)),
            guards=found.guards,
        )
        return changed(solution, self.lifted)

    def _about_each(self, step: Step) -> Step:
        """An equation for the vector is one for all its entries."""
        is_equation = isinstance(step.claim, Logic) and step.about == (self.vector,)
        return replace(step, about=tuple(map(Name, self.coefficients))) if is_equation else step

    def _definitions(self) -> Iterator[Step]:
        words = ("Put each observation's covariates in a design vector.", "Put their coefficients in a vector too.")
        for at, name in enumerate(self.meanings):
            reason = words[at] if at < 2 else "The squares of the coefficients are taken with this."
            yield Step(say(reason), equal(name, self.meanings[name]))

    def entry(self, whole: Node, *coefficients: str) -> Node:
        """That of a vector or a matrix which belongs to these coefficients."""
        if whole == self.vector:
            return Name(coefficients[0])
        return call("entry", whole, *(self.coefficients.index(name) + 1 for name in coefficients))
