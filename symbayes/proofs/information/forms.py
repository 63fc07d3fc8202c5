"""Every measure of information as a linear form in joint entropies and cross-entropies, by its definition."""

from collections.abc import Iterable, Sequence

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, Opaque, opaque, to_sympy
from symbayes.algebra.logarithms import absolute
from symbayes.algebra.signs import sign
from symbayes.derivation.builder import chain
from symbayes.derivation.step import Step
from symbayes.proofs.context import ProofContext
from symbayes.proofs.information.maps import is_one_to_one, is_smooth, mean_stretch
from symbayes.proofs.theory import with_index
from symbayes.syntax.chances import chance, clauses
from symbayes.syntax.information import (
    DIVERGENCES,
    JOINT,
    Side,
    entropy,
    has_logarithmic_sum,
    is_law,
    is_measure,
    joint_entropies,
    sides_of,
)
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    INFINITY,
    Call,
    Div,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Values,
    call,
    equal,
)
from symbayes.syntax.walk import mentions, names, substitute

_STEPS = ("indicator", "floor", "ceil", "sign")


class NoForm(Exception):
    """It is not known to be a sum of finite entropies."""


class Forms:
    """The atoms are `H(X, Y | events)` and cross-entropies of two such laws. `steps` say how each form arose."""

    def __init__(self, context: ProofContext) -> None:
        self.context, self.steps = context, dict[Step, None]()

    def of(self, formula: Node) -> Expr:
        return sympy.expand(to_sympy(self._in_atoms(formula)), log=False, power_base=False, power_exp=False)

    def _in_atoms(self, part: Node) -> Node:
        if is_measure(part):
            found = from_sympy(self.measure(part), self.context.order)
            if found != part:
                self.steps[self._definition(part, found)] = None
        elif isinstance(part, Reduction) and has_logarithmic_sum(part):
            found = from_sympy(self._sum(part), self.context.order)
            reason = "Split the logarithm. The mean of −ln p is an entropy, or a cross-entropy if p is another law."
            self.steps[Step(say(reason), equal(part, found))] = None
        else:
            return part.map(self._in_atoms)
        return found

    def _definition(self, measure: Operator, found: Node) -> Step:
        if measure.name in DIVERGENCES:
            template = (
                "By definition {} is the mean of {} under the first law p. The logarithm of a ratio is a difference."
            )
            reason = say(template, measure, "ln(p/q)" if measure.name == "KL" else "−ln q")
            if any(map(self._undone, sides_of(measure)[0].members)):
                reason = say("{} A one-to-one function g divides both densities by |g′|.", reason)
            return Step(reason, equal(measure, found))
        reason = say("By definition, and as a conditional law is a joint law over a marginal one:")
        variables = [each for side in sides_of(measure) for each in (*side.members, *self.split(side)[1])]
        if any(self._undone(each) and not self._slopes(each, ()) for each in variables):
            reason = say("By definition. A one-to-one function g divides a density by |g′|, so it adds E[ln |g′|]:")
        elif any(not self.is_discrete(each) and not self.context.is_variable(each) for each in variables):
            reason = say("By definition. A linear change of variables divides a density by |det|, so it adds ln |det|:")
        ratio = self.ratio(measure)
        middle: list[Node] = [Operator("E", (-call("log", ratio),))] if ratio else []
        if isinstance(ratio, Operator) and ratio.given and not self.split(sides_of(measure)[0])[0]:
            whole, part = (
                Operator(ratio.name, self.ordered((*ratio.given, *ratio.args))),
                Operator(ratio.name, ratio.given),
            )
            middle.append(Operator("E", (-call("log", whole),)) - Operator("E", (-call("log", part),)))
        elif isinstance(ratio, Div) and isinstance(ratio.top, Mul):
            first, second, joint = (Operator("E", (-call("log", each),)) for each in (*ratio.top.factors, ratio.bottom))
            middle += [first + second - joint] * (not measure.given)
        return Step(reason, chain(measure, *middle, found))

    def ratio(self, measure: Operator) -> Node | None:
        """Of an entropy or a mutual information of plain variables: that of whose logarithm it is minus the mean."""
        sides = sides_of(measure)
        variables = [each for side in sides for each in (*side.members, *side.given)]
        if not all(map(self.context.is_variable, variables)):
            return None
        name = "P" if all(map(self.is_discrete, variables)) else "pdf"
        first, *others = (Operator(name, *side) for side in sides)
        joint = tuple(dict.fromkeys(each for side in sides for each in side.members))
        return first * others[0] / Operator(name, joint, first.given) if others else first

    def split(self, side: Side) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
        """What stands after its bar, as events and variables."""
        events, variables = self.context.split(side.given)
        if any(map(is_law, side.members)) or not all(map(self.context.is_random, (*events, *variables))):
            raise NoForm
        return events, variables

    def measure(self, measure: Operator) -> Expr:
        sides = sides_of(measure)
        events, variables = self.split(sides[0])
        if measure.name not in DIVERGENCES:
            every = [*variables, *(each for side in sides for each in side.members)]
            if any(every.count(each) > 1 and not self.is_discrete(each) for each in every):
                raise NoForm
            return sympy.Add(*(k * self.joint(members, events) for k, members in joint_entropies(measure, variables)))
        other_events, others = self.split(sides[1])
        if others and len(others) != len(variables):
            raise NoForm
        given = list(zip(variables, others, strict=False))
        pairs = [*zip(sides[0].members, sides[1].members, strict=True), *given]
        cross = self.cross(pairs, events, other_events) - self.cross(given, events, other_events)
        return cross - (self.measure(entropy(*sides[0])) if measure.name == "KL" else 0)

    def is_discrete(self, formula: Node) -> bool:
        if self.context.is_event(formula) or (isinstance(formula, Call) and formula.name in _STEPS):
            return True
        return not mentions(formula, self.context.continuous)

    def ordered(self, formulas: Iterable[Node]) -> tuple[Node, ...]:
        order = {name: place for place, name in enumerate(self.context.order)}
        return tuple(
            sorted(
                {*map(_with_own_index, formulas)},
                key=lambda each: ([order.get(name, -1) for name in names(each)], plain(each)),
            )
        )

    def joint(self, members: Sequence[Node], events: Sequence[Node]) -> Expr:
        """The entropy of these formulas together. Linear ones in continuous variables are brought to echelon form."""
        if not members:
            return sympy.S.Zero
        for each in members:
            if not self._slopes(each, ()) and (own := self._undone(each)) and own not in members:
                plainer = [own if member == each else member for member in members]
                return self.joint(plainer, events) + mean_stretch(self.context, each, own, self.ordered(events))
        discrete = [each for each in self.ordered(members) if self.is_discrete(each)]
        dense = {each: self._continuous_in(each) for each in self.ordered(members) if each not in discrete}
        rows = {each: row for each in dense if (row := self._slopes(each, discrete))}
        curved = [each for each in dense if each not in rows]
        if any(dense[each] & dense[other] for each in curved for other in dense if other != each):
            raise NoForm
        straight, shift = self._echelon(list(rows.values())) if rows else ([], sympy.S.Zero)
        return opaque(entropy(self.ordered((*discrete, *curved, *straight)), self.ordered(events))) + shift

    def _undone(self, formula: Node, *twins: Node) -> Node | None:
        """The continuous variable of which it is a one-to-one function, and so is the same function of the `twins`."""
        context = self.context
        variable, *others = context.depends(formula) or [formula]
        if others or variable == formula or self.is_discrete(formula) or not is_smooth(formula, context):
            return None
        return variable if is_one_to_one(context, formula, variable, *twins) else None

    def _continuous_in(self, formula: Node) -> set[str]:
        return {name for name in names(formula) if name in self.context.continuous}

    def _slopes(self, formula: Node, beside: Sequence[Node]) -> dict[Node, Expr]:
        """In each continuous variable, if it is linear in them and all else in it is constant or stands `beside` it."""
        context, expr = self.context, to_sympy(formula)
        variables = [each for each in context.depends(formula) if not self.is_discrete(each)]
        if not all(map(context.is_variable, variables)) or not expr.is_polynomial(*map(to_sympy, variables)):
            return {}
        slopes = {each: expr.diff(to_sympy(each)) for each in variables}
        rest = from_sympy(sympy.expand(expr - sympy.Add(*(slope * to_sympy(x) for x, slope in slopes.items()))))
        is_linear = not any(context.is_random(from_sympy(slope)) for slope in slopes.values())
        return slopes if is_linear and context.depends(rest) <= {*beside} else {}

    def _echelon(self, rows: Sequence[dict[Node, Expr]]) -> tuple[list[Node], Expr]:
        """Other formulas with the same span, and the logarithm of the change's determinant."""
        variables = self.ordered(each for row in rows for each in row)
        matrix = sympy.Matrix([[row.get(each, 0) for each in variables] for row in rows])
        reduced, pivots = matrix.rref()
        if len(pivots) < len(rows):
            raise NoForm
        determinant = sympy.factor(matrix[:, list(pivots)].det())
        # With as many formulas as variables, a determinant of 0 leaves the entropy no value.
        if len(variables) > len(rows) and not sign(determinant**2, self.context.signs).positive:
            raise NoForm
        formulas = reduced * sympy.Matrix(list(map(to_sympy, variables)))
        shift = sympy.log(absolute(determinant, self.context.signs))
        return [from_sympy(each, self.context.order) for each in formulas], shift

    def cross(self, pairs: Sequence[tuple[Node, Node]], events: Sequence[Node], others: Sequence[Node]) -> Expr:
        """The mean of −ln q under p. Each pair has a formula of p and the one of q that stands in its place."""
        matched = dict(pairs)
        if any(self.is_discrete(ours) != self.is_discrete(theirs) for ours, theirs in pairs):
            raise NoForm
        if not len(matched) == len({*matched.values()}) == len(pairs):
            raise NoForm
        if any(isinstance(each, Reduction) and each.op == JOINT for pair in pairs for each in pair):
            raise NoForm
        for ours, theirs in pairs:
            rest = [pair for pair in pairs if pair[0] != ours]
            twin, *more = self.context.depends(theirs) or [theirs]
            if not more and (own := self._undone(ours, twin)) and substitute(ours, {own: twin}) == theirs:
                stretch = mean_stretch(self.context, ours, own, self.ordered(events))
                return self.cross([*rest, (own, twin)], events, others) + stretch
        first = Side(self.ordered(matched), self.ordered(events))
        second = Side(tuple(map(matched.__getitem__, first.members)), self.ordered(others))
        if first == second or not pairs:
            return self.joint(*first)
        return opaque(Operator("CrossEntropy", (first.node, second.node)))

    # Sums and integrals of p ln q, as the definitions and the evidence lower bound are typed

    def _sum(self, over: Reduction) -> Expr:
        spans: dict[Node, Node] = {}
        body: Node = over
        while isinstance(body, Reduction) and body.op == over.op and over.op in ("sum", "integral"):
            spans[Name(body.span.index)], body = body.span, body.body
        parts = sympy.Add.make_args(sympy.expand(sympy.expand_log(to_sympy(body), force=True), log=False))
        return sympy.Add(*(self._term(each, spans, "P" if over.op == "sum" else "pdf") for each in parts))

    def _term(self, term: Expr, spans: dict[Node, Node], kind: str) -> Expr:
        """A constant, times the law of the variables that the `spans` run over, times a logarithm or an entropy."""
        moving = [atom for atom in term.free_symbols if mentions(from_sympy(atom), names(*spans))]
        scale, core = term.as_independent(*moving, as_Add=False)
        weights = [each for each in sympy.Mul.make_args(core) if _is_operator(each, kind)]
        if len(weights) != 1:
            raise NoForm
        weight, factor = weights[0].node, core / weights[0]
        variables, fixed = self._at_indices(weight.args, spans, kind)
        if fixed or variables.keys() != spans.keys() or mentions(chance((), weight.given), names(*spans)):
            raise NoForm
        for index, span in spans.items():
            if span not in (
                Values(names(index)[0], variables[index]),
                IndexRange(names(index)[0], -INFINITY, INFINITY),
            ):
                raise NoForm
        events = clauses(weight.given)
        if factor == 1:
            return scale
        if isinstance(factor, Opaque) and is_measure(inner := factor.node) and inner.name not in DIVERGENCES:
            own, fixed = self._at_indices(inner.given, spans, kind)
            if (
                own != variables
                or {*self.context.split(fixed)[0]} != {*events}
                or mentions(entropy(inner.args), names(*spans))
            ):
                raise NoForm
            return scale * self.measure(Operator(inner.name, inner.args, (*own.values(), *fixed)))
        if not (isinstance(factor, sympy.log) and _is_operator(factor.args[0], kind)):
            raise NoForm

        def mean_logarithm(joint: Sequence[Node]) -> Expr:
            own, fixed = self._at_indices(joint, spans, kind)
            constant = sympy.log(to_sympy(Operator(kind, fixed))) if fixed else 0
            return constant - self.cross([(variables[index], each) for index, each in own.items()], events, fixed)

        law = factor.args[0].node
        return scale * (mean_logarithm((*law.args, *law.given)) - mean_logarithm(law.given))

    def _at_indices(
        self, events: Sequence[Node], spans: dict[Node, Node], kind: str
    ) -> tuple[dict[Node, Node], tuple[Node, ...]]:
        """The variable that is set to each index, and the events that have no index."""
        variables: dict[Node, Node] = {}
        fixed = tuple(each for each in clauses(events) if not mentions(each, names(*spans)))
        for event in (each for each in clauses(events) if each not in fixed):
            match event:
                case Rel((variable, index), ("=",)) if index in spans.keys() - variables.keys():
                    if mentions(variable, names(*spans)) or self.is_discrete(variable) != (kind == "P"):
                        raise NoForm
                    variables[index] = variable
                case _:
                    raise NoForm
        return variables, fixed


def _with_own_index(formula: Node) -> Node:
    """One spelling for X[1], ..., X[n], whatever letter ran over it."""
    is_plain = isinstance(formula, Reduction) and formula.op == JOINT and "j" not in names(formula)
    return with_index(formula, "j") if isinstance(formula, Reduction) and is_plain else formula


def _is_operator(expr: Expr, name: str) -> bool:
    return isinstance(expr, Opaque) and isinstance(expr.node, Operator) and expr.node.name == name


def atoms_of(*forms: Expr) -> list[Expr]:
    return sorted({each for form in forms for each in form.atoms(Opaque) if is_measure(each.node)}, key=str)
