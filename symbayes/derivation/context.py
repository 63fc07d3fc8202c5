"""What the goals that see one model share: its facts, how its formulas are printed, and what is worked out."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from itertools import compress

import sympy

from symbayes.algebra.appearance import with_constants_together, with_squares_in_means
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, moves, names_in, symbol, symbols_of, to_sympy
from symbayes.algebra.equality import extreme_of, oriented
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Unworkable, shortest, tidy, with_phi
from symbayes.algebra.integrals.kinks import crossing
from symbayes.algebra.intervals import as_symbol
from symbayes.algebra.labels import split_by_labels
from symbayes.algebra.logarithms import log_of, size
from symbayes.algebra.signs import Fact, Facts, facts_in, follows, sign
from symbayes.algebra.statistics import in_centred_sums, is_rational, over, with_index_sums_done
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.algebra.textbook import centred_name, textbook
from symbayes.derivation.notebook import Notebook
from symbayes.model.cases import labels_in
from symbayes.model.families.law import Law
from symbayes.model.letters import unused
from symbayes.model.model import Model
from symbayes.model.problem import Problem
from symbayes.model.symbols import Role
from symbayes.model.trials import is_about_numbers
from symbayes.syntax.relations import closed, mirrored
from symbayes.syntax.tree import IndexRange, Mul, Name, Node, Pow, Rel, relation
from symbayes.syntax.walk import has_operator, mentions, names, rewrite, substitute

_FEW_TERMS = 4


class Context(Notebook):
    def __init__(self, problem: Problem) -> None:
        super().__init__()
        self.problem = problem
        self.model = problem.model or _model_of_laws(problem)
        self.first_shown: dict[Hashable, str] = {}  # the goal under which each derivation is written out

    @cached_property
    def facts(self) -> Facts:
        return self._facts(self.model.facts())

    @cached_property
    def sampling_facts(self) -> Facts:
        """With the true parameter held fixed, the prior says nothing of it."""
        if not self.model.priors:
            return self.facts
        return self._facts(self.model.facts(with_prior=False))

    def _facts(self, statements: tuple[Node, ...]) -> Facts:
        """A support x >= c > 0 is also stated in logarithms, which is how a log-likelihood holds it."""
        facts = Facts.of(statements, self.problem.scope.samples.values())
        edges = (
            to_sympy(each) for each in self.model.supports if isinstance(each, Rel) and each.ops in (("<=",), (">=",))
        )
        positive = (
            edge
            for edge in edges
            if not edge.lts.is_number and not edge.gts.is_number and sign(edge.lts, facts).positive
        )
        return facts.plus(Fact(log_of(edge.gts, facts) - log_of(edge.lts, facts), ">=") for edge in positive)

    @cached_property
    def interior_facts(self) -> Facts:
        """For the unknowns away from the ends of their ranges."""
        unknown = set(map(symbol, self.model.unknown_names))
        closed = (fact for fact in self.sampling_facts.all if fact.op == ">=" and symbols_of(fact.expr) & unknown)
        return self.sampling_facts.plus(Fact(fact.expr, ">") for fact in closed if not self.holds_data(fact.expr))

    def cuts(self, unknowns: Iterable[str]) -> list[Node]:
        """What is assumed of these unknowns beyond what their laws need anyway, as sigma > 0 is."""
        model, wanted = self.model, tuple(unknowns)
        anyway = Facts.of((*model.implied, *model.supports), self.problem.scope.samples.values())
        return [each for each in model.assumed if mentions(each, wanted) and not follows(closed(each), anyway)]

    def holds_data(self, expr: Expr) -> bool:
        return not names_in(expr).isdisjoint(self.model.observed)

    @cached_property
    def order(self) -> tuple[str, ...]:
        """Of terms. A posterior's arguments are written prior first, as in b + n - Σx."""
        if not self.model.priors:
            return self.problem.order
        sizes = (span.high for span in self.problem.scope.samples.values())
        first = names(*self.model.unknowns, *(law.written for law in self.model.priors), *sizes)
        return tuple(dict.fromkeys((*first, *self.problem.order)))

    def tree(self, expr: Expr) -> Node:
        return self._variables_last(with_constants_together(from_sympy(expr, self.order)))

    @cached_property
    def _variables(self) -> list[Node]:
        """The single random variables of a problem with no unknowns, and the letters for their values."""
        own = [] if self.problem.model else [name for law in self.problem.laws if not law.span for name in law.names]
        values = [name.lower() for name in own if name in ("X", "Y", "Z")]
        return list(map(Name, dict.fromkeys((*values, *own))))

    def _variables_last(self, formula: Node) -> Node:
        """`a X`, where the problem happens to name X first."""

        def place(factor: Node) -> int:
            base = factor.base if isinstance(factor, Pow) else factor
            return self._variables.index(base) if base in self._variables else -1

        def arranged(part: Node) -> Node:
            if not isinstance(part, Mul):
                return part
            is_plain = [isinstance(each.base if isinstance(each, Pow) else each, Name) for each in part.factors]
            ordered = iter(sorted(compress(part.factors, is_plain), key=place))
            return Mul(tuple(next(ordered) if is_plain[k] else each for k, each in enumerate(part.factors)))

        return rewrite(formula, arranged) if self._variables else formula

    def put(self, formula: Node, values: Mapping[Expr, Expr]) -> Node:
        """A tree with values put in for some symbols."""
        return substitute(formula, {Name(x.name): self.tree(value) for x, value in values.items()})

    def neat(self, expr: Expr, facts: Facts | None = None) -> Node:
        """Cancelled, factored and in textbook form."""
        known = facts or self.facts
        expr = self.in_sizes(sympy.S(expr))

        def work() -> Node:
            cancelled = expr if is_rational(expr) else with_phi(tidy(expr, known), lambda z: self.neat(z, known))
            if len(statistics_in(cancelled)) > 1 and is_rational(cancelled):
                cancelled = min(cancelled, in_centred_sums(cancelled), key=lambda form: len(statistics_in(form)))
            if cancelled.is_number and len(cancelled.atoms(sympy.exp) | cancelled.atoms(type(sympy.E))) > 1:
                terms = sympy.expand(cancelled)  # as in 1 − exp(−2), whose factors say nothing
                if len(terms.args) <= _FEW_TERMS and not any(each.base.is_Add for each in terms.atoms(sympy.Pow)):
                    return self.tree(terms)
            compact = cancelled
            if is_rational(cancelled):
                compact = sympy.Add(*(oriented(term, known) for term in sympy.Add.make_args(shortest(cancelled))))
            compact, given = map(self._with_covariates_named, (compact, expr))
            is_in_means = given != expr and all(each.op == "mean" for each in statistics_in(given))
            if is_in_means and size(given) <= size(compact):  # as σ² (1/n + x̄²/S_xx), which factoring would spoil
                return self.tree(given)
            tree = with_constants_together(textbook(with_squares_in_means(compact, known), known, self.order))
            tree = self._variables_last(tree)
            return rewrite(tree, self._point_first) if expr.has(sympy.Piecewise) else tree

        return self.once((expr, known), work)

    def _with_covariates_named(self, expr: Expr) -> Expr:
        """S_xx for Σ(x - x̄)², where x is no data but a regression's covariate."""
        fixed = [each for each in statistics_in(expr) if self.problem.model and not self.holds_data(each)]
        return outside_sums(expr, {each: centred_name(each, self.order) for each in fixed}) if fixed else expr

    def _point_first(self, part: Node) -> Node:
        """SymPy turns `t <= a` round by the alphabet. The name that came last is the one that the cases are about."""
        match part:
            case Rel((left, Name(name)), _) if names(left) and self._place(name) > max(map(self._place, names(left))):
                return mirrored(part)
        return part

    def _place(self, name: str) -> int:
        return self.problem.order.index(name) if name in self.problem.order else len(self.problem.order)

    @cached_property
    def _labels(self) -> list[Expr] | None:
        """The 0/1 samples that choose another's law. None if the data choose no law case by case."""
        laws = [law for law in self.model.observations if law.density and self.model.cases(law)[1:]]
        used = {name for law in laws for name in names(law.stated) if name not in law.names}
        labels = labels_in(self.model.observations, self.model.assumed)
        return [to_sympy(each) for each in labels if mentions(each, used)] if laws else None

    def in_sizes(self, expr: Expr) -> Expr:
        """With Σ i done, and N for n1 + n2 + n3 where that is assumed and the counts occur in no other way."""
        expr = with_index_sums_done(expr, self.facts)
        if self._labels is not None:
            expr = split_by_labels(expr, self._labels, self.facts)
        for counts in (list(map(to_sympy, law.variables)) for law in self.model.observations if len(law.variables) > 1):
            stated = (fact for each in self.problem.facts if not has_operator(each) for fact in facts_in(each))
            for gap in (fact.expr for fact in (*self.facts.all, *stated) if fact.op == "=" and fact.expr.has(*counts)):
                if (slope := gap.diff(counts[0])) in (1, -1):
                    changed = factored(expr.xreplace({counts[0]: counts[0] - slope * gap}))
                    expr = changed if expr.has(*counts) and not changed.has(*counts) else expr
        return expr

    def fresh(self, *choices: str) -> Name:
        """The first of the names that the problem does not use."""
        indices = {span.index for span in self.problem.scope.samples.values()}
        return Name(unused(choices, {*self.problem.order, *indices}))

    def span_of(self, expr: Expr) -> IndexRange | None:
        """The sample with whose index an expression moves."""
        spans = self.problem.scope.samples.values()
        return next((span for span in spans if moves(expr, symbol(span.index))), None)

    def bounds_from(self, laws: Iterable[Law], variables: tuple[Node, ...]) -> tuple[Node, ...]:
        """What the supports say of the variables: x[i] <= theta, for every i, is theta >= max(x)."""
        return self.for_every_index((each for law in laws for each in law.support), variables)

    def for_every_index(self, bounds: Iterable[Node], variables: tuple[Node, ...]) -> tuple[Node, ...]:
        """Those of the inequalities that touch the variables, each with the sample's extreme in place of an element."""
        touching = (each for each in bounds if isinstance(each, Rel) and mentions(each, names(*variables)))
        return tuple(self._for_every_index(fact, variables) for each in touching for fact in facts_in(each))

    def _for_every_index(self, fact: Fact, variables: tuple[Node, ...]) -> Node:
        def extreme(op: str, expr: Expr) -> Node:
            span = self.span_of(expr)
            return self.tree(extreme_of(over(op, expr, span), self.facts) if span else expr)

        for variable in variables:
            x, gap = as_symbol(variable, fact.expr)
            try:
                point, rising = crossing(gap, x, self.facts)
            except Unworkable:
                continue
            return relation(variable, ">=" if rising else "<=", extreme("max" if rising else "min", point))
        return relation(extreme("min", fact.expr), ">=", 0)


def context_of(problem: Problem, notebook: Notebook | None = None) -> Context:
    """The same context for all the goals that see the same model."""
    model = problem.model
    key = model and (model.unknowns, model.knowns, model.observed), tuple(problem.fixed)
    return (notebook or Notebook()).once(key, lambda: Context(problem))


def _model_of_laws(problem: Problem) -> Model:
    """For a problem with no statistical model: everything with a law is observed, and nothing is unknown."""
    laws, random = problem.symbols.laws, problem.symbols.random
    stated = (problem.defined(fact) for fact in problem.facts)
    ranges = (fact for law in laws for fact in law.ranges)
    whole = (fact for law in laws for fact in law.wholeness)
    return Model(
        unknowns=(),
        knowns=problem.symbols.having(Role.KNOWN),
        observed=tuple(name for law in laws for name in law.names),
        observations=laws,
        likelihoods=(),
        priors=(),
        assumed=tuple(fact for fact in stated if is_about_numbers(fact, random)),
        implied=(*(fact for fact in ranges if is_about_numbers(fact, random)), *whole),
        supports=tuple(closed(fact) for law in laws for fact in law.support),
        prior_supports=(),
    )
