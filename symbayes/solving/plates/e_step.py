"""The posterior of the hidden variable, and the mean of the complete-data log-likelihood under it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.statistics import names_in
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Result, Status
from symbayes.derivation.stages import Rows
from symbayes.derivation.step import Step
from symbayes.distributions.likelihood import log_density
from symbayes.model.families.construction import build_law, tidied
from symbayes.model.families.law import WEIGHTED, Law
from symbayes.model.plates.axes import values_of
from symbayes.model.plates.indices import fresh_letter, fresh_name, over, put
from symbayes.model.plates.model import LOG_TERM, PlateLaw
from symbayes.model.problem import Problem
from symbayes.model.statements import Statement
from symbayes.solving.plates.group import OneGroup, elements_of, keys_of, size_of
from symbayes.solving.plates.results import lifted_formula
from symbayes.syntax.prose import say
from symbayes.syntax.relations import is_plainly
from symbayes.syntax.tree import (
    CONST,
    ONE,
    ZERO,
    Alias,
    Call,
    Choice,
    Indexed,
    IndexRange,
    Keyword,
    Name,
    Node,
    Operator,
    Reduction,
    add,
    call,
    element,
    equal,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import mentions, names, rewrite, substitute

_FLOOR = -(node(10) ** 300)  # stands for the logarithm of 0


def e_step(problem: Problem, unknowns: Sequence[str]) -> "EStep":
    """Raises NoAnswer."""
    model = problem.plates
    assert model is not None
    name, *others = sorted(model.hidden)
    law = model.law_of(name)
    if others or law is None or not law.spans or model.likelihoods:
        raise unsolved("EM here takes one hidden sample with a law, such as z[i].")
    children = [each for each in model.laws if name in each.arguments]
    for each in (law, *children):
        is_nested = each.spans[: len(law.spans)] == law.spans and elements_of(each, name) == [law.variable]
        if each.statement.given or not is_nested or (each.vector and each.written.name != "Categorical"):
            raise unsolved(
                "EM here needs rows that are independent and seen in full, unlike those of {}.", each.variable
            )
    for fact in (each for each in model.facts if mentions(each, [name]) and not (name in model.labels and law.vector)):
        raise unsolved(
            "symbayes cannot take {} into account for this goal, and gives no answer that leaves it out.", fact
        )
    values = law.vector.span if law.vector else values_of(law.written)
    is_finite = isinstance(values, IndexRange) and (law.written.name != "Binomial" or name in model.labels)
    step = EStep(problem, unknowns, law, children)
    if isinstance(values, IndexRange) and is_finite:
        step.by_responsibilities(values)
    else:
        step.by_moments()
    return step


class EStep:
    def __init__(self, problem: Problem, unknowns: Sequence[str], hidden: PlateLaw, children: list[PlateLaw]) -> None:
        assert problem.plates is not None
        self.problem, self.model, self.unknowns = problem, problem.plates, unknowns
        self.hidden, self.children, self.z, self.rows = hidden, children, hidden.variable, keys_of(hidden.variable)
        self.laws = [law for law in self.model.laws if law is not hidden and law not in children]  # of the M-step
        self.axes = dict(self.model.axes)
        self.meanings: dict[Node, Node] = {}  # of the quantities that the M-step takes
        self.formulas: dict[Node, Node] = {}  # of the arrays by which they are computed, in order
        self.kinds: dict[str, str] = {}  # of those quantities: "shares", "chance", "positive" or "negative"
        self.needs: list[Node] = []  # of the current values
        self.starts: list[tuple[Node, Node]] = []  # a formula for each element: first a row's data, then the shapes
        self.objective: Node = ZERO  # the log-likelihood, in those arrays
        self.totals: dict[Node, Node] = {}  # sums of responsibilities that are plain counts
        complete = add(over("sum", log_density_of(law), law.spans) for law in (hidden, *children))
        reason = say("If each {} were seen, this would be the complete-data log-likelihood.", self.z)
        self.steps = [Step(reason, equal(Call("ell_c", tuple(map(Name, unknowns))), complete))]
        first = children[0] if children else hidden
        self.starts.append((over("sum", first.variable, first.spans[len(hidden.spans) :]), self.z))
        for law in (hidden, *children):
            if not law.vector and any(mentions(each, unknowns) for each in _plain(law).support):
                raise unsolved(
                    "The support of {} moves with the unknowns, so EM cannot leave where it starts.", law.variable
                )
        if not children:
            raise unsolved("No observation depends on {}.", self.z)

    def _array(self, stem: str, *more: IndexRange) -> Node:
        name = fresh_name(stem, {*self.problem.order, *self.axes, *names(*self.problem.scope.plates)})
        self.axes[name] = (*self.hidden.spans, *more)
        return element(name, *self.rows, *(Name(span.index) for span in more))

    def _finish(self, terms: list[PlateLaw]) -> None:
        q = add(over("sum", _term_of(law), law.spans) for law in terms)
        label = Call("Q", tuple(map(Name, self.unknowns)))
        self.steps.append(
            Step(
                say("Q is the mean of the complete-data log-likelihood under that posterior."), equal(label, q + CONST)
            )
        )
        others = (
            over("sum", log_density_of(law), law.spans)
            for law in self.laws
            if law.name not in self.unknowns and mentions(law.written, self.unknowns)
        )
        self.objective = add((self.objective, *others))
        facts = tuple(each for each in self.model.facts if not mentions(each, [self.hidden.name]))
        labels = {name: span for name, span in self.model.labels.items() if name != self.hidden.name}
        plates = replace(
            self.model, laws=(*terms, *self.laws), facts=facts, axes=self.axes, labels=labels, hidden=frozenset()
        )
        order = (*self.problem.order, *(name for name in self.axes if name not in self.problem.order))
        plate = tuple(span for law in terms for span in law.spans)
        scope = replace(self.problem.scope, names=order, plates=(*self.problem.scope.plates, *plate))
        self.problem = replace(self.problem, plates=plates, scope=scope)

    def simplified(self, formula: Node) -> Node:
        return substitute(formula, self.totals)

    def _term(self, term: Node, law: Law, spans: tuple[IndexRange, ...], facts: Sequence[Node]) -> Iterator[PlateLaw]:
        """A part of Q, if it has an unknown, with what its law needs."""
        ranges = [
            each
            for each in law.ranges
            if mentions(each, self.unknowns) and not mentions(each, self.hidden.name.split())
        ]
        self.needs += (each for each in ranges if not mentions(each, [span.index for span in self.hidden.spans]))
        if mentions(term, self.unknowns):
            given = (
                each
                for each in (*law.support, *law.wholeness, *law.ranges)
                if names(each) and not mentions(each, [self.hidden.name])
            )
            yield PlateLaw(Statement("law", 0, (Name("_Q"), Call(LOG_TERM, (term,))), (*given, *facts)), spans)

    def by_responsibilities(self, values: IndexRange) -> None:
        hidden, z = self.hidden, self.z
        spans = (
            span.index
            for law in (hidden, *self.children)
            for span in (*law.spans, *([law.vector.span] if law.vector and law is not hidden else ()))
        )
        taken = {*self.problem.order, *spans}
        k = Name(fresh_letter(taken, (*filter(None, [values.index]), *"klrsuv")))
        values, other = replace(values, index=k.id), Name(fresh_letter({*taken, k.id}, "lsuv"))

        def log_joint(value: Node) -> Node:
            inner = (
                over("sum", log_density_of(_at(law, z, value)), law.spans[len(hidden.spans) :])
                for law in (hidden, *self.children)
            )
            return add(inner)

        def joint(value: Node) -> Node:
            return multiply(
                over("prod", _density(_at(law, z, value)), law.spans[len(hidden.spans) :])
                for law in (hidden, *self.children)
            )

        data = tuple(element(law.name, *self.rows) for law in self.children)
        is_binary = hidden.written.name == "Bernoulli" and hidden.name not in self.model.labels
        r, peak, total = self._array("r", *[values] * (not is_binary)), self._array("peak"), self._array("total")
        cases: list[tuple[Node, Node, tuple[IndexRange, ...]]]  # each value, its weight and its range
        if is_binary:
            on, off = self._array("log_joint"), self._array("log_joint")
            self.formulas |= {each: call("max", log_joint(value), _FLOOR) for each, value in ((on, ONE), (off, ZERO))}
            self.formulas |= {peak: call("max", on, off), total: call("exp", on - peak) + call("exp", off - peak)}
            self.formulas[r] = call("exp", on - peak) / total
            meaning, cases = joint(ONE) / (joint(ONE) + joint(ZERO)), [(ONE, r, ()), (ZERO, 1 - r, ())]
        else:
            each, scaled = self._array("log_joint", values), self._array("scaled", values)
            self.formulas |= {each: call("max", log_joint(k), _FLOOR), peak: Reduction("max", each, values)}
            self.formulas |= {
                scaled: call("exp", each - peak),
                total: Reduction("sum", scaled, values),
                r: scaled / total,
            }
            meaning, cases = (
                joint(k) / Reduction("sum", joint(other), replace(values, index=other.id)),
                [(k, r, (values,))],
            )
            self._count_shares(r, values)
        self.objective = over("sum", peak + call("log", total), hidden.spans)
        self.meanings[r], self.kinds[names(r)[0]] = Alias(r, meaning), "chance" if is_binary else "shares"
        self.starts.append((ZERO, r))
        chance = Operator("P", (equal(z, cases[0][0]),), data)
        reason = say("E-step: by Bayes' rule at the current values, each observation has this responsibility.")
        self.steps.append(Step(reason, equal(r, chance, meaning)))
        bounds, terms = [relation(r, ">=", 0), relation(r, "<=", 1)], list[PlateLaw]()
        for law in (hidden, *self.children):
            own = cases
            if law is hidden and law.written.name == "Bernoulli" and not is_binary:
                one = put(r, {k.id: ONE})
                own, bounds = [(ONE, one, ()), (ZERO, 1 - one, ())], [*bounds]
            for value, weight, more in own:
                there = _at(law, z, value)
                if law.vector:
                    clause = (Keyword(WEIGHTED, weight),)
                    terms += [PlateLaw(replace(there.statement, given=clause), (*law.spans, *more))] * mentions(
                        law.written, self.unknowns
                    )
                    self._need_simplex(law.vector)
                else:
                    limits = [put(each, {k.id: ONE}) for each in bounds] if own is not cases else bounds
                    built = _plain(law).map(lambda part, value=value: _with_value(part, z, value))  # type: ignore[misc]
                    built = replace(built, support=(), discrete=False) if law is hidden else built
                    terms += self._term(weight * log_density_of(there), built, (*law.spans, *more), limits)
        self._finish(terms)

    def _need_simplex(self, vector: Reduction) -> None:
        member = self.model.member(names(vector.body)[0]) if isinstance(vector.body, Indexed) else None
        if isinstance(member, Indexed):
            whole = Reduction("sum", member, self.model.axes[member.base][-1])
            self.needs += [relation(member, ">=", 0), relation(call("abs", whole - 1), "<", node(1) / 10**6)]

    def _count_shares(self, r: Node, values: IndexRange) -> None:
        """The responsibilities of each row add up to 1."""
        size = size_of(Rows(self.hidden.spans, ()), (), ())
        for letter in (values.index, *"jlrsuv"):
            span, own = replace(values, index=letter), put(r, {values.index: Name(letter)})
            self.totals[over("sum", own, (span, *self.hidden.spans))] = size
            self.totals[over("sum", own, (*self.hidden.spans, span))] = size

    def by_moments(self) -> None:
        """The complete-data log-likelihood is linear in a few functions of the hidden variable."""
        group = OneGroup(self.problem, self.hidden.spans)
        for law in (self.hidden, *self.children):
            group.add_law(law, self.rows)
        group.add_facts(())
        z = group.lowered(self.z)
        data = tuple(Name(names(each.nodes[0])[0]) for each in group.statements[1:] if each.kind == "law")

        def asked(question: Node) -> Result:
            solution = group.solved(Statement("find", 0, (question,), typed="result")).solution
            if (result := solution.results[0]).status != Status.DETERMINED or result.formula is None:
                raise unsolved("The E-step needs {}, which has no closed form.", group.lifted(question))
            self.needs += (lifted_formula(group, each) for each in result.conditions if not mentions(each, names(z)))
            reason = say("E-step: the posterior of {}, at the current values.", self.z)
            if isinstance(question, Call) and question.name == "Posterior":
                self.steps.append(
                    Step(
                        reason,
                        result.statement and group.lifted(result.statement),
                        steps=tuple(s.map(group.lifted) for s in solution.steps),
                    )
                )
            return result

        known: dict[Node, Node] = {}

        def quantity(name: str, of: Node, stem: str, kind: str) -> Node:
            if (question := Operator(name, (of,), data)) not in known:
                formula = lifted_formula(group, asked(question).formula or ZERO)
                known[question] = own = self._array(stem)
                self.formulas[own], self.meanings[own], self.kinds[names(own)[0]] = formula, Alias(own, formula), kind
                self.starts.append((ZERO, own))
                self.steps.append(Step(say("Q needs this moment of it."), equal(own, group.lifted(question), formula)))
            return known[question]

        asked(call("Posterior", z))
        evidence = lifted_formula(group, asked(Call("Evidence", data)).formula or ZERO)
        self.objective = over("sum", call("log", evidence), self.hidden.spans)
        terms: list[PlateLaw] = []
        for law in (self.hidden, *self.children):
            if law.vector:
                raise unsolved("EM cannot average the law of {} over {}.", law.variable, self.z)
            cell, built = OneGroup(self.problem, law.spans), _plain(law)
            stated = (*built.ranges, *built.support, *_plain(self.hidden).support, *_plain(self.hidden).ranges)
            facts, x = Facts.of(map(cell.lowered, stated)), to_sympy(cell.lowered(self.z))
            logarithm = log_density(cell.lowered(_density(law)), facts)
            unknown = {name for name, (own, _) in cell.inputs.items() if names(own)[0] in self.unknowns}
            parts, bounds = list[Node](), list[Node]()

            def mean_of(
                core: Expr, name: str = "E", facts: Facts = facts, x: Expr = x, bounds: list[Node] = bounds
            ) -> Node:
                side = 1 if name == "Var" else sign(core, facts).side
                of = substitute(from_sympy(core), {from_sympy(x): z})
                own = quantity(
                    name,
                    of,
                    "s" if name == "Var" else "m" if core == x else "e",
                    "negative" if core.has(sympy.log) else "positive",
                )
                bounds += [relation(own, ">" if side > 0 else "<", 0)] * abs(side)
                return own

            for term in (each for each in sympy.Add.make_args(logarithm) if names_in(each) & unknown):
                form = linear_parts(term, x.__eq__)
                if any(names_in(core) - {x.name} for core in form):
                    raise unsolved("{} does not come out of the log-likelihood, so Q has no closed form.", self.z)
                if form.keys() <= {sympy.S.One, x, x**2}:
                    at_mean = substitute(cell.lifted(from_sympy(term)), {self.z: mean_of(x)} if term.has(x) else {})
                    parts += [
                        at_mean,
                        *([cell.lifted(from_sympy(form[x**2])) * mean_of(x, "Var")] if x**2 in form else ()),
                    ]
                else:
                    parts += (
                        cell.lifted(from_sympy(each)) * (ONE if core == 1 else mean_of(core))
                        for core, each in form.items()
                    )
            inside = _with_value_ranges(built, self.z, facts, cell)
            terms += self._term(add(parts), inside, law.spans, bounds)
        self._finish(terms)


def _with_value_ranges(law: Law, z: Node, facts: Facts, cell: OneGroup) -> Law:
    """A range such as v/u > 0 holds for every value of a positive hidden u if it holds at 1."""
    is_positive = sign(to_sympy(cell.lowered(z)), facts).nonnegative
    return replace(law, ranges=tuple(_with_value(each, z, ONE) if is_positive else each for each in law.ranges))


def _plain(law: PlateLaw) -> Law:
    return build_law(law.written, (law.variable,))


def _density(law: PlateLaw) -> Node:
    """That of a Dirichlet law lacks its constant."""
    if (vector := law.vector) and law.written.name == "Dirichlet":
        return Reduction("prod", law.variable ** (vector.body - 1), vector.span)
    if vector:
        return put(vector.body, {vector.span.index: law.variable})
    if law.written.name == "Given":
        return law.written.args[0]
    if (density := _plain(law).density) is None:
        raise unsolved("The law of {} gives no density.", law.variable)
    return density


def log_density_of(law: PlateLaw) -> Node:
    density = _density(law)
    return (
        Reduction("sum", call("log", density.body), density.span)
        if isinstance(density, Reduction)
        else call("log", density)
    )


def _term_of(law: PlateLaw) -> Node:
    weights = (each.value for each in law.statement.given if isinstance(each, Keyword))
    return multiply((*weights, log_density_of(law))) if law.vector else law.written.args[0]


def _at(law: PlateLaw, z: Node, value: Node) -> PlateLaw:
    """With a value for the hidden variable. A family is first written out, as Poisson(0) is no longer one."""
    if not law.vector:
        law = PlateLaw(replace(law.statement, nodes=(law.variable, Call("Given", (_density(law),)))), law.spans)
    return law.map(lambda part: _with_value(part, z, value))


def _with_value(formula: Node, z: Node, value: Node) -> Node:
    def chosen(part: Node) -> Node:
        truth = is_plainly(part.condition) if isinstance(part, Choice) else None
        return (part.then if truth else part.otherwise) if isinstance(part, Choice) and truth is not None else part

    def at(part: Node) -> Node:
        if isinstance(part, Reduction):  # whose index the value must not be taken for
            return put(substitute(part, {z: Name("_value")}), {"_value": value})
        return value if part == z else part.map(at)

    return tidied(rewrite(at(formula), chosen))
