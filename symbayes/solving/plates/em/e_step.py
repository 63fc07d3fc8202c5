"""What every E-step has: quantities of the hidden variable's posterior, and Q in terms of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symbayes.derivation.builder import unsolved
from symbayes.derivation.step import Step
from symbayes.model.families.construction import build_law, tidied
from symbayes.model.families.law import Law
from symbayes.model.plates.indices import fresh_name, put
from symbayes.model.plates.model import LOG_TERM, PlateLaw
from symbayes.model.problem import Problem
from symbayes.model.statements import Statement
from symbayes.solving.plates.group import keys_of, with_meanings
from symbayes.syntax.chances import both
from symbayes.syntax.prose import say
from symbayes.syntax.relations import is_plainly
from symbayes.syntax.tree import (
    CONST,
    ZERO,
    Call,
    Choice,
    IndexRange,
    Keyword,
    Name,
    Node,
    Reduction,
    add,
    call,
    element,
    equal,
    multiply,
    nested,
)
from symbayes.syntax.walk import mentions, names, rewrite, substitute, walk

_WRITTEN_OUT = "WrittenOut"  # in place of a family: its density


class EStep:
    """Once it is worked out, `problem` is that of the M-step: it has Q in place of the hidden variable."""

    def __init__(self, problem: Problem, unknowns: Sequence[str], hidden: PlateLaw, children: list[PlateLaw]) -> None:
        assert problem.plates is not None
        self.problem, self.model, self.unknowns = problem, problem.plates, unknowns
        self.hidden, self.children, self.z, self.rows = hidden, children, hidden.variable, keys_of(hidden.variable)
        self.laws = [law for law in self.model.laws if law is not hidden and law not in children]  # of the M-step
        self.axes = dict(self.model.axes)
        self.meanings: dict[Node, Node] = {}  # of the quantities that the M-step takes
        self.formulas: dict[Node, Node] = {}  # of the arrays by which they are computed, in order
        self.kinds: dict[str, str] = {}  # of those quantities: "shares", "positive" or "negative"
        self.needs: list[Node] = []  # of the current values
        self.filled: list[Node] = []  # that each component with an unknown of its own has some of the data
        self.objective: Node = ZERO  # the log-likelihood, in those arrays
        complete = add(nested("sum", log_density_of(law), law.spans) for law in (hidden, *children))
        reason = say("If each {} were seen, this would be the complete-data log-likelihood.", self.z)
        self.steps = [Step(reason, equal(Call("ell_c", tuple(map(Name, unknowns))), complete))]
        first = children[0] if children else hidden
        self.position = nested("sum", first.variable, first.spans[len(hidden.spans) :])  # by which starts rank the rows
        for law in (hidden, *children):
            if not law.vector and any(mentions(each, unknowns) for each in plain_law(law).support):
                raise unsolved(
                    "The support of {} moves with the unknowns, so EM cannot leave where it starts.", law.variable
                )
        for law in (each for each in children if not each.vector and not mentions(each.written, unknowns)):
            own = plain_law(law)  # which the M-step will not check
            self.needs += (each for each in (*own.support, *own.wholeness) if not mentions(each, [hidden.name]))
        if not children:
            raise unsolved("No observation depends on {}.", self.z)

    def array(self, stem: str, *more: IndexRange) -> Node:
        name = fresh_name(stem, {*self.problem.order, *self.axes, *names(*self.problem.scope.plates)})
        self.axes[name] = (*self.hidden.spans, *more)
        return element(name, *self.rows, *(Name(span.index) for span in more))

    def finish(self, terms: list[PlateLaw]) -> None:
        q = add(nested("sum", _term_of(law), law.spans) for law in terms)
        label = Call("Q", tuple(map(Name, self.unknowns)))
        self.steps.append(
            Step(
                say("Q is the mean of the complete-data log-likelihood under that posterior."), equal(label, q + CONST)
            )
        )
        others = (
            nested("sum", log_density_of(law), law.spans)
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

    def shown(self, formula: Node) -> Node:
        """A formula of the M-step, with each quantity standing for its meaning."""
        return with_meanings(formula, self.meanings)

    def term(self, term: Node, law: Law, spans: tuple[IndexRange, ...], facts: Sequence[Node]) -> Iterator[PlateLaw]:
        """A part of Q, if it has an unknown, with what its law needs."""
        ranges = [
            each for each in law.ranges if mentions(each, self.unknowns) and not mentions(each, [self.hidden.name])
        ]
        self.needs += (each for each in ranges if not mentions(each, [span.index for span in self.hidden.spans]))
        if mentions(term, self.unknowns):
            given = (
                each
                for each in (*law.support, *law.wholeness, *law.ranges)
                if names(each) and not mentions(each, [self.hidden.name])
            )
            yield PlateLaw(Statement("law", 0, (Name("_Q"), Call(LOG_TERM, (term,))), (*given, *facts)), spans)


def plain_law(law: PlateLaw) -> Law:
    return build_law(law.written, (law.variable,))


def density_of(law: PlateLaw) -> Node:
    """That of a Dirichlet law lacks its constant."""
    if (vector := law.vector) and law.written.name == "Dirichlet":
        return Reduction("prod", law.variable ** (vector.body - 1), vector.span)
    if vector:
        return put(vector.body, {vector.span.index: law.variable})
    if law.written.name == _WRITTEN_OUT:
        return law.written.args[0]
    if (density := plain_law(law).density) is None:
        raise unsolved("The law of {} gives no density.", law.variable)
    return density


def log_density_of(law: PlateLaw) -> Node:
    density = density_of(law)
    return (
        Reduction("sum", call("log", density.body), density.span)
        if isinstance(density, Reduction)
        else call("log", density)
    )


def _term_of(law: PlateLaw) -> Node:
    weights = (each.value for each in law.statement.given if isinstance(each, Keyword))
    return multiply((*weights, log_density_of(law))) if law.vector else law.written.args[0]


def at_value(law: PlateLaw, z: Node, value: Node, gated: bool = False) -> PlateLaw:
    """With a value for the hidden variable. A family is first written out, as Poisson(0) is no longer one.

    If `gated`, the density is 0 outside a support that moves with that value.
    """
    if not law.vector:
        moving = [each for each in plain_law(law).support if gated and law.variable != z and z in walk(each)]
        density = Choice(density_of(law), both(moving), ZERO) if moving else density_of(law)
        law = PlateLaw(replace(law.statement, nodes=(law.variable, Call(_WRITTEN_OUT, (density,)))), law.spans)
    return law.map(lambda part: with_value(part, z, value))


def with_value(formula: Node, z: Node, value: Node) -> Node:
    def chosen(part: Node) -> Node:
        truth = is_plainly(part.condition) if isinstance(part, Choice) else None
        return (part.then if truth else part.otherwise) if isinstance(part, Choice) and truth is not None else part

    def at(part: Node) -> Node:
        if isinstance(part, Reduction):  # whose index the value must not be taken for
            return put(substitute(part, {z: Name("_value")}), {"_value": value})
        return value if part == z else part.map(at)

    return tidied(rewrite(at(formula), chosen))
