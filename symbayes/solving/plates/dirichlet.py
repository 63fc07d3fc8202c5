"""The posterior of a vector of probabilities with a Dirichlet prior, and what follows from it."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.algebra.arrays import ArrayFacts
from symbayes.algebra.nested_sums import provably_equal_arrays
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.model.plates.indices import fresh_name, put
from symbayes.model.plates.model import elements_in
from symbayes.model.problem import Find, Problem
from symbayes.model.questions import holds_unknowns
from symbayes.model.statements import Statement
from symbayes.solving.plates.arrays import Arrays
from symbayes.solving.plates.conditioning import Conditioning, without_bars
from symbayes.solving.plates.group import OneGroup, keys_of
from symbayes.solving.plates.numbers import after_checks
from symbayes.solving.plates.results import mapped, spoken_as
from symbayes.solving.plates.simplex import Simplex
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.prose import listed, say
from symbayes.syntax.relations import is_plainly
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Alias,
    Call,
    Group,
    Indexed,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    add,
    call,
    element,
    equal,
    multiply,
    nested,
    relation,
)
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import literal, mentions, names, outermost, rewrite, substitute, walk

_OF_ELEMENT = ("Posterior", "Credible", "BayesEstimate")


def vector_in(problem: Problem, asked: Node) -> str | None:
    """The vector with a Dirichlet prior that the question is about, itself or through its observations."""
    assert problem.plates is not None
    laws, spoken = problem.plates.laws, {name.removesuffix("_new") for name in names(without_bars(asked))}
    spoken.update(name for law in laws if law.name in spoken and law.vector for name in names(law.vector))
    found = [law.name for law in laws if law.written.name == "Dirichlet" and law.name in spoken]
    return found[0] if len(found) == 1 else None


def by_conjugacy(problem: Problem, goal: Find, name: str) -> Solution:
    """Raises NoAnswer."""
    model = problem.plates
    assert model is not None
    own = (each for each in elements_in(goal.asked) if each.base == name)
    typed = (model.free_ranges(each) for each in own if all(isinstance(at, Name) for at in each.indices))
    axes = next((each for each in typed if len(each) == len(model.axes[name])), model.axes[name])
    is_factor = isinstance(goal.asked, Call) and goal.asked.name == "BayesFactor"
    known, checks = Conditioning(problem, call("Posterior", Name(name)) if is_factor else goal.asked), Arrays(problem)
    known.laws_of([name], [f"{law.name}_new" for law in known.laws if name in law.arguments])
    simplex = Simplex(known.problem, name, axes)
    if simplex.prior is None:
        raise unsolved("symbayes has no method for {} under a Dirichlet prior.", goal.asked)
    simplex.require_valid_data(checks)
    result, steps = _Posterior(problem, simplex).answer(goal.asked)
    result = replace(result, name=goal.name, subject=goal.asked)
    return after_checks(problem, Solution(say("{}", goal.asked), (result,), tuple(steps)), checks)


class _Posterior:
    def __init__(self, problem: Problem, simplex: Simplex) -> None:
        self.problem, self.simplex, self.theta = problem, simplex, simplex.member
        self.data = tuple(Name(law.name) for law in simplex.laws)
        self.prior_total = simplex.total(simplex.concentration)
        self.own, self.total = simplex.concentration + simplex.count, self.prior_total + simplex.size
        self.vector = element(simplex.name, *keys_of(self.theta)[:-1])
        self.law = call("Dirichlet", Reduction("each", self.own, simplex.along))

    def _steps(self) -> list[Step]:
        simplex, theta = self.simplex, self.theta
        counted = (
            [Step(say("Count how often each outcome occurs."), equal(simplex.count, simplex.count.meaning))]
            if isinstance(simplex.count, Alias)
            else []
        )
        likelihood, prior, both = (
            nested("prod", theta**power, simplex.axes)
            for power in (simplex.count, simplex.concentration - 1, self.own - 1)
        )
        density = Operator("pdf", (Name(simplex.name),), self.data)
        reason = say("By Bayes' rule the posterior is proportional to the likelihood times the prior. Add the powers.")
        kernel = "That is the kernel of a Dirichlet law" + ", for each row independently" * bool(simplex.axes[1:])
        return [
            *counted,
            Step(reason, Rel((density, likelihood * prior, both), ("∝", "="))),
            Step(
                say(f"{kernel}, which fixes the constant."),
                relation(Operator("Law", (self.vector,), self.data), "~", self.law),
            ),
        ]

    def answer(self, asked: Node) -> tuple[Result, list[Step]]:
        match asked:
            case Call("Posterior", (Name(self.simplex.name),)):
                return self._row(asked, keys_of(self.vector))
            case Call("Posterior", (Reduction("each", Indexed(self.simplex.name) as each),)):
                return self._row(asked, each.indices[:-1])
            case Call("Evidence", given) if {*given} == {*self.data}:
                return self._evidence(asked)
            case Call("BayesFactor", (Rel((self.theta, value), ("=",)),)) if not self.simplex.axes[1:]:
                return self._bayes_factor(asked, value)
            case Call("Predictive" | "Posterior", (of,)) if (new := self._new()) and (
                of == new or (asked.name == "Predictive" and of in self.data)
            ):
                law = call("Categorical", Reduction("each", self.own / self.total, self.simplex.along))
                step = Step(
                    say("Each outcome's probability is the posterior mean of {}.", self.theta), relation(new, "~", law)
                )
                return Result("", Status.DETERMINED, asked, law, statement=relation(new, "~", law)), [
                    *self._steps(),
                    step,
                ]
        as_means = rewrite(asked, self._as_mean)
        reason = say("A new outcome has the probability {}. Average that over the posterior.", self.theta)
        result, steps = self._by_margin(as_means)
        return result, [*self._steps(), *[Step(reason, equal(asked, as_means))] * (as_means != asked), *steps]

    def _row(self, asked: Node, indices: Sequence[Node]) -> tuple[Result, list[Step]]:
        at = dict(zip(names(*keys_of(self.vector)), indices, strict=True))
        vector, law = put(self.vector, at), put(self.law, at)
        needs = self.simplex.model.in_range(put(self.theta, at | {self.simplex.along.index: self.simplex.along.low}))
        return Result("", Status.DETERMINED, asked, law, needs, statement=relation(vector, "~", law)), self._steps()

    def _new(self) -> Name | None:
        """The next outcome, where one categorical law has the whole vector."""
        laws = self.simplex.laws
        is_plain = len(laws) == 1 and laws[0].written.name == "Categorical" and not self.simplex.axes[1:]
        return Name(f"{laws[0].name}_new") if is_plain else None

    def _as_mean(self, part: Node) -> Node:
        match part:
            case Operator("P", (Rel((new, value), ("=",)),), given) if new == self._new() and not (
                isinstance(value, Indexed) or mentions(value, names(new))
            ):
                return Operator("E", (element(self.simplex.name, value),), given)
        return part

    def _bayes_factor(self, asked: Node, value: Node) -> tuple[Result, list[Step]]:
        """Of the hypothesis that gives every element its value."""
        simplex, model = self.simplex, self.simplex.model
        if any(map(model.law_of, names(value))) or {*model.free_ranges(value)} - {simplex.along}:
            raise unsolved("The hypothesis must give each {} a known value.", self.theta)
        whole = equal(simplex.total(value), 1)
        needs = [each for each in (relation(value, ">", 0), whole) if not ArrayFacts(model, self.theta).follows(each)]
        if provably_equal_arrays(simplex.total(value), ONE, model):
            needs = [each for each in needs if each != whole]
        if any(is_plainly(each) is False for each in needs):
            raise unsolved("The values of {} must be positive and add up to 1.", self.theta)
        formula = Reduction("prod", value**simplex.count, simplex.along) / self._mean_of_powers()
        reason = "Divide the likelihood there by its mean under the prior, which Dirichlet's integral gives."
        step = Step(say(reason), equal(asked, formula))
        return Result("", Status.DETERMINED, asked, formula, tuple(needs)), [*self._steps()[:-1], step]

    def _mean_of_powers(self) -> Node:
        """The evidence, without the number of orders in which the outcomes may come."""
        simplex = self.simplex
        for law in (each for each in simplex.model.laws if each not in (simplex.prior, *simplex.laws)):
            raise unsolved("The evidence would have to include {}, which symbayes cannot do here.", law.variable)
        gains = Reduction("prod", call("gamma", self.own) / call("gamma", simplex.concentration), simplex.along)
        return nested("prod", call("gamma", self.prior_total) / call("gamma", self.total) * gains, simplex.axes[:-1])

    def _evidence(self, asked: Node) -> tuple[Result, list[Step]]:
        orders = (
            nested(
                "prod",
                call("factorial", Reduction("sum", law.variable, law.vector.span))
                / Reduction("prod", call("factorial", law.variable), law.vector.span),
                law.spans,
            )
            for law in self.simplex.laws
            if law.vector and law.written.name == "Multinomial"
        )
        formula = multiply((*orders, self._mean_of_powers()))
        reason = say("The evidence is the integral of that product with its constants. Dirichlet's integral gives it.")
        return Result("", Status.DETERMINED, asked, formula), [*self._steps()[:-1], Step(reason, equal(asked, formula))]

    def _by_margin(self, asked: Node) -> tuple[Result, list[Step]]:
        """One element against all the others together has a beta law."""
        simplex = self.simplex
        members = [each for each in dict.fromkeys(outermost(asked, (Indexed,))) if names(each)[0] == simplex.name]
        averages = [part for part in walk(asked) if isinstance(part, Operator)]
        is_known = all(
            part.name in _OF_ELEMENT for part in walk(asked) if isinstance(part, Call) and part.name in QUESTIONS
        )
        is_one_row = len({keys_of(each)[:-1] for each in members}) == 1
        are_apart = not members[1:] or all(literal(keys_of(each)[-1]) is not None for each in members)
        if not (
            is_one_row
            and are_apart
            and is_known
            and not holds_unknowns(asked)
            and (averages or isinstance(asked, Call))
        ):
            scope = "symbayes answers this for one element of {}, or several named by number."
            raise unsolved(scope, Name(simplex.name))
        needs = [need for each in members for need in simplex.model.in_range(each)]
        if any(is_plainly(need) is False for need in needs):
            raise unsolved("{} is not among the outcomes.", keys_of(members[0])[-1])
        shares, weights = (
            [Name(self._fresh(f"{stem}{k + 1 if members[1:] else ''}")) for k in range(len(members))]
            for stem in ("prob", "a")
        )
        s, rest = Name(self._fresh("s")), Name(self._fresh("rest"))
        scalar = rewrite(
            substitute(asked, dict(zip(members, shares, strict=True))),
            lambda part: replace(part, given=(Name("D"),)) if isinstance(part, Operator) and part.given else part,
        )
        if mentions(scalar, (*simplex.model.axes, *(f"{each.id}_new" for each in self.data))):
            raise unsolved("symbayes answers this for elements of {} alone.", Name(simplex.name))
        law = call("Dirichlet" if members[1:] else "Beta", *weights, s - add(weights))
        group, variables = OneGroup(self.problem, ()), (*shares, *[rest] * bool(members[1:]))
        group.statements += [Statement("likelihood", 0, (shares[0] ** ZERO,)), Statement("law", 0, (*variables, law))]
        with spoken_as(dict(zip(shares, members, strict=True))):
            solution = group.solved(Statement("find", 0, (scalar,), typed="result")).solution
        places = [dict(zip(names(*keys_of(self.theta)), keys_of(each), strict=True)) for each in members]
        values: dict[Node, Node] = {a: put(self.own, at) for a, at in zip(weights, places, strict=True)}
        values[s] = put(self.total, places[0])
        same: dict[Node, Node] = {**dict(zip(shares, members, strict=True)), Name("D"): (*self.data, Name("D"))[0]}
        short = same | {letter: Alias(letter, each) for letter, each in values.items()}
        merged = substitute(relation(Group("()", variables) if members[1:] else shares[0], "~", law), short)
        last = [step.map(lambda part: substitute(part, short)) for step in solution.steps if _is_average(step)]
        parts = (part for step in last if step.claim for part in walk(step.claim))
        letters = {part.shown: part.meaning for part in parts if isinstance(part, Alias) and part.shown not in values}
        defined = (equal(*pair) for pair in (values | letters).items() if isinstance(pair[0], Name))
        reason = say("Merge the other outcomes into one, and write {}.", listed(defined))
        result = mapped(solution.results[0], lambda part: substitute(part, same | values))
        others = relation(count_of(simplex.along), ">", len(members))
        needs += [others] * (not _is_polynomial(asked) and not is_plainly(others))
        return replace(result, conditions=(*result.conditions, *needs)), [Step(reason, merged), *last]

    def _fresh(self, stem: str) -> str:
        return fresh_name(stem, self.problem.order)


def _is_average(step: Step) -> bool:
    """Whether it is past the steps that only restate the beta law."""
    first = shown(step.claim.terms[0]) if isinstance(step.claim, Rel) else None
    return first is not None and not (isinstance(first, Operator) and first.name == "pdf")


def _is_polynomial(asked: Node) -> bool:
    """Whether it is a plain moment, whose formula holds even if no other outcome is left to merge."""
    is_moment = isinstance(asked, Operator) and asked.name in ("E", "Var", "Cov")
    return is_moment and isinstance(asked, Operator) and all(isinstance(each, Indexed) for each in asked.args)
