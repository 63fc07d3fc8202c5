"""The E-step for a hidden variable with infinitely many values: the moments of its posterior that Q needs."""

from dataclasses import replace

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, names_in, to_sympy
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Facts, sign
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Result, Status
from symbayes.derivation.step import Step
from symbayes.distributions.likelihood import log_density
from symbayes.model.families.law import Law
from symbayes.model.plates.model import PlateLaw
from symbayes.model.statements import Statement
from symbayes.solving.plates.em.e_step import EStep, density_of, plain_law, with_value
from symbayes.solving.plates.group import OneGroup
from symbayes.solving.plates.results import lifted_formula
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Alias,
    Call,
    Name,
    Node,
    Operator,
    add,
    call,
    equal,
    nested,
    relation,
)
from symbayes.syntax.walk import mentions, names, substitute


class Moments(EStep):
    def work_out(self) -> None:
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
                known[question] = own = self.array(stem)
                self.formulas[own], self.meanings[own], self.kinds[names(own)[0]] = formula, Alias(own, formula), kind
                self.steps.append(Step(say("Q needs this moment of it."), equal(own, group.lifted(question), formula)))
            return known[question]

        asked(call("Posterior", z))
        evidence = lifted_formula(group, asked(Call("Evidence", data)).formula or ZERO)
        self.objective = nested("sum", call("log", evidence), self.hidden.spans)
        terms: list[PlateLaw] = []
        for law in (self.hidden, *self.children):
            if law.vector:
                raise unsolved("EM cannot average the law of {} over {}.", law.variable, self.z)
            cell, built = OneGroup(self.problem, law.spans), plain_law(law)
            stated = (*built.ranges, *built.support, *plain_law(self.hidden).support, *plain_law(self.hidden).ranges)
            facts, x = Facts.of(map(cell.lowered, stated)), to_sympy(cell.lowered(self.z))
            logarithm = log_density(cell.lowered(density_of(law)), facts)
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
            terms += self.term(add(parts), inside, law.spans, bounds)
        self.finish(terms)


def _with_value_ranges(law: Law, z: Node, facts: Facts, cell: OneGroup) -> Law:
    """A range such as v/u > 0 holds for every value of a positive hidden u if it holds at 1."""
    is_positive = sign(to_sympy(cell.lowered(z)), facts).nonnegative
    return replace(law, ranges=tuple(with_value(each, z, ONE) if is_positive else each for each in law.ranges))
