"""From parsed statements to the problem of a plate model."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.errors import SymbayesError, TextError
from symbayes.model.arrays import data_of, empty_problem, named, stated, typed_goals
from symbayes.model.contents import located
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.plates.axes import Axes
from symbayes.model.plates.cycles import require_no_cycle
from symbayes.model.plates.indices import fresh_letter, put, shifted
from symbayes.model.plates.model import ON_SIMPLEX, PlateLaw, PlateModel, elements_in
from symbayes.model.problem import Goal, Problem
from symbayes.model.statements import GOALS, OBJECTIVES, OPTIMISATIONS, Statement
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.arrays import ArrayResolver
from symbayes.syntax.reading.drafts import INDICES, Gather, Subscript, Superscript, ranges_in
from symbayes.syntax.reading.missing import cannot
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.relations import elementary, is_plainly
from symbayes.syntax.tidying import plus
from symbayes.syntax.tree import TWO, ZERO, Call, Group, Indexed, IndexRange, Name, Node, Pow, Rel, element, relation
from symbayes.syntax.walk import CONSTANTS, has_operator, literal, mentions, names, rewrite, walk


def plate_problem(text: str, title: str | None, parsed: Sequence[Statement]) -> Problem:
    if goal := next((each for each in parsed if each.kind in OPTIMISATIONS), None):
        raise TextError(
            cannot(f"{goal.kind} a formula with several indices", "it as a law, and estimate"), text, goal.at
        )
    drafts = _with_elements([each for each in parsed if each.kind != "data"], text)
    axes = Axes(drafts, text)
    scope = _scope(drafts, axes, text)
    reader = _Reader(scope, text)
    for draft in drafts:
        with located(text, draft.at):
            reader.add(draft)
    model = reader.model({name: span.map(ArrayResolver(scope, text)) for name, span in axes.labels.items()})
    require_no_cycle(model.laws)
    data = model.stated_sizes | data_of(parsed, text)
    scope = replace(scope, names=tuple(dict.fromkeys((*reader.order, *model.sizes))))
    return replace(empty_problem(text), title=title, goals=reader.goals(model), data=data, scope=scope, plates=model)


def _with_elements(statements: list[Statement], text: str) -> list[Statement]:
    """`x_i` and `x^(i)` become `x[i]`, and a vector before `~` gets the index of its family's list."""
    letters = {*INDICES, *(span.index for each in statements for span in ranges_in(each.span))}
    letters.update(part.index for each in statements for part in each.parts if isinstance(part, Gather) and part.index)
    arrays = {part.base for each in statements for part in each.parts if isinstance(part, Indexed)}

    def as_element(part: Node) -> Node:
        if not isinstance(part, Subscript) or (isinstance(part, Superscript) and not part.braced):
            return part
        is_element = (part.base in arrays and part.index != Name("new")) or shifted(part.index)[0] in letters
        return Indexed(part.base, part.index) if is_element else part

    def with_vector(law: Statement) -> Statement:
        *variables, written = law.nodes
        lists = [part for part in walk(written) if isinstance(part, Gather) and part.op == "each"]
        if not lists:
            return law
        assert isinstance(written, Call)
        fits = written.args[-1:] == (*lists,) and len(written.args) <= 1 + (written.name == "Multinomial")
        if written.name not in ON_SIMPLEX or not fits or not isinstance(variable := variables[0], Name | Indexed):
            raise SymbayesError("a list with `for` is what Categorical, Multinomial or Dirichlet takes, and no more.")
        own, base = (variable.indices, variable.base) if isinstance(variable, Indexed) else ((), variable.id)
        roots = (root for each in statements for root in each.nodes if getattr(root, "name", "") != "Posterior")
        widths = {len(part.indices) for part in elements_in(*roots) if part.base == base}
        last = Name(lists[0].index or "")
        if written.name == "Categorical" or (own[-1:] == (last,) and widths == {len(own)}):
            return law
        if last in own:  # `theta[k] ~ Dirichlet(a for k in 1..K)` on each row k
            raise SymbayesError(f"{last.id} counts both the rows and the list. Give the list another letter.")
        return replace(law, nodes=(element(base, *own, last), *variables[1:], written))

    def as_row(part: Node) -> Node:
        """`Posterior(A[j])`, where each row of A has a Dirichlet law."""
        match part:
            case Call("Posterior", (Indexed(base) as row,)):
                for law in (each for each in found if each.kind == "law"):
                    match law.nodes:
                        case Indexed() as own, Call("Dirichlet", (Gather("each") as vector,)) if (
                            own.base == base and len(own.indices) == len(row.indices) + 1
                        ):
                            letter = fresh_letter(names(row), (*names(own.indices[-1]), *"lrsuv"))
                            each = element(base, *row.indices, Name(letter))
                            span = vector.span and replace(vector.span, index=letter)
                            return Call(part.name, (Gather("each", each, letter, span),))
        return part

    statements = [each.map(lambda root: rewrite(root, as_element)) for each in statements]
    found = []
    for each in statements:
        with located(text, each.at):
            found.append(with_vector(each) if each.kind == "law" else each)
    return [each.map(lambda root: rewrite(root, as_row)) for each in found]


def _scope(statements: Sequence[Statement], axes: Axes, text: str) -> Scope:
    own = tuple(dict.fromkeys(name for each in statements for name in names(*each.nodes) if name != "e"))
    plates = (
        *axes.stated.values(),
        *(span for each in axes.of.values() for span in each if span.index not in axes.stated),
    )
    squares = (
        part.base for each in statements for part in each.parts if isinstance(part, Pow) and part.exponent == TWO
    )
    scope = Scope(own, axes=axes.of, plates=plates, families=SPELLINGS)
    resolve = ArrayResolver(scope, text)
    resolved = {name: tuple(span.map(resolve) for span in each) for name, each in axes.of.items()}
    return replace(
        scope,
        samples={name: each[0] for name, each in resolved.items()},
        axes=resolved,
        plates=tuple(dict.fromkeys(span.map(resolve) for span in plates)),
        squares=frozenset(each.id for each in squares if isinstance(each, Name)),
    )


class _Reader:
    def __init__(self, scope: Scope, text: str) -> None:
        self.scope, self.text = scope, text
        self.laws: list[PlateLaw] = []
        self.statements: list[Statement] = []
        self.definitions: dict[Node, Node] = {}
        self.order: dict[str, None] = {}

    def add(self, draft: Statement) -> None:
        typed, left = ranges_in(draft.span), next(draft.nodes[0].children(), None) if draft.nodes else None
        held = {*(span.index for span in typed), *(names(left) if isinstance(left, Indexed) else ())}
        resolve = ArrayResolver(replace(self.scope, held=frozenset(held)), self.text, draft.at)
        statement = replace(draft.map(resolve), span=None)
        spans = tuple(span.map(resolve) for span in typed)
        letters = {plate.index for plate in self.scope.plates}
        for own in elements_in(*statement.nodes):
            for at, axis in zip(own.indices, self.scope.axes[own.base], strict=True):
                if is_plainly(relation(at, "<", axis.low)) or is_plainly(relation(at, ">", axis.high)):
                    raise SymbayesError(f"{plain(own)} has an index outside its range, which is {plain(axis)[4:]}.")
        for call in (part for part in draft.parts if isinstance(part, Call) and part.name.endswith("Likelihood")):
            for whole in (each for each in call.args if isinstance(each, Name) and each.id in self.scope.axes):
                raise SymbayesError(cannot(f"write the likelihood of all of {whole.id}", "one element, for its factor"))
        self.order |= {name: None for name in names(*statement.nodes, *statement.given) if name not in letters}
        if draft.kind == "law":
            for variable in statement.nodes[:-1]:
                self._add_law(replace(statement, nodes=(variable, statement.nodes[-1])), spans)
        elif draft.kind == "fact":
            if not all(self._is_whole_axis(span, statement.nodes[0]) for span in spans):
                raise SymbayesError("here a fact or a definition holds for every element. Give `for` the whole range.")
            for fact in elementary(statement.nodes[0]):
                self._add_fact(replace(statement, nodes=(fact,)))
        else:
            self.statements.append(statement)

    def _is_whole_axis(self, span: IndexRange, fact: Node) -> bool:
        pairs = (
            pair for each in elements_in(fact) for pair in zip(each.indices, self.scope.axes[each.base], strict=True)
        )
        return any(at == Name(span.index) and (axis.low, axis.high) == (span.low, span.high) for at, axis in pairs)

    def _add_law(self, statement: Statement, typed: tuple[IndexRange, ...]) -> None:
        law = PlateLaw(statement, ())
        variable = law.variable.base if isinstance(law.variable, Pow) else law.variable
        indices = variable.indices if isinstance(variable, Indexed) else ()
        if not isinstance(variable, Name | Indexed) or len({*indices} & {*map(Name, names(*indices))}) < len(indices):
            first = " A chain is taken given its first value." * any(literal(each) is not None for each in indices)
            raise SymbayesError(f"{plain(law.variable)} cannot stand left of ~. Type a name, x[i] or x[i, j].{first}")
        if any(each.name == law.name for each in self.laws):
            raise SymbayesError(f"{law.name} already has a law. Give each variable one.")
        if law.written.name in ON_SIMPLEX[1:] and not law.vector:
            raise SymbayesError(f"beside indexed unknowns, type {law.written.name}(a[k] for k in 1..K).")
        if law.vector and law.written.name == "Dirichlet" and is_plainly(relation(law.vector.body, "<=", ZERO)):
            raise SymbayesError("a Dirichlet law needs arguments above 0.")
        given, axes = {span.index: span for span in typed}, self.scope.axes.get(law.name, ())
        letters = {axis.index: at for axis, at in zip(axes, indices, strict=True)}
        spans = []
        for letter, axis in zip(names(*indices), axes, strict=True):
            lags, whole = _lags(law, letter), axis.map(lambda end: put(end, letters))
            if max(lags, default=0) > 0:
                raise SymbayesError(f"the law of {plain(variable)} may rest only on earlier values of {law.name}.")
            spans.append(given.pop(letter, IndexRange(letter, plus(whole.low, -min(lags, default=0)), whole.high)))
        if law.vector and law.written.name != "Categorical":
            given.pop(spans.pop().index, None)
        known = {*(span.index for span in spans), *names(*spans), *names(*indices)}
        for letter in (
            *given,
            *(at.id for each in elements_in(*statement.nodes[1:]) for at in each.indices if isinstance(at, Name)),
        ):
            if letter in given or (letter not in known and letter in names(*law.formulas)):
                raise SymbayesError(f"{plain(law.variable)} has no index {letter}, so its law cannot vary with it.")
        self.laws.append(PlateLaw(statement, tuple(spans)))

    def _add_fact(self, statement: Statement) -> None:
        match statement.nodes[0]:
            case Rel((Name() | Indexed() as defined, meaning), ("=",)) if self._is_definition(defined, meaning):
                self.definitions[defined] = meaning
            case _:
                self.statements.append(statement)

    def _is_definition(self, defined: Node, meaning: Node) -> bool:
        own = defined.indices if isinstance(defined, Indexed) else ()
        name = next(iter(names(defined)), "pi")
        is_new = name not in (*CONSTANTS, *names(*self.definitions)) and not mentions(meaning, (name,))
        is_plain = not has_operator(meaning) and not isinstance(meaning, Group)
        letters = {each.id for each in own if isinstance(each, Name)}
        return is_new and is_plain and len(letters) == len(own) and self._sizes.isdisjoint((name, *letters))

    @property
    def _sizes(self) -> set[str]:
        return {*names(*self.scope.plates)} - {plate.index for plate in self.scope.plates}

    def expanded(self, formula: Node, depth: int = 0) -> Node:
        if depth > len(self.definitions):
            raise SymbayesError("These definitions go round in a circle.")

        def meant(part: Node) -> Node:
            for defined, meaning in self.definitions.items():
                if isinstance(part, Indexed) and isinstance(defined, Indexed) and part.base == defined.base:
                    places = dict(zip(names(defined.index), part.indices, strict=True))
                    return put(self.expanded(meaning, depth + 1), places)
                if isinstance(part, Name) and part == defined:
                    return self.expanded(meaning, depth + 1)
            return part

        return rewrite(formula, meant)

    def model(self, labels: dict[str, IndexRange]) -> PlateModel:
        for name in {law.name for law in self.laws}.intersection(names(each)[0] for each in self.definitions):
            raise SymbayesError(f"{name} has both a law and a definition. Give it one.")
        self.statements = statements = [each.map(self.expanded) for each in self.statements]
        understood = (*GOALS, *OBJECTIVES, "fact", "constant", "hidden", "real")
        return PlateModel(
            laws=tuple(law.map(self.expanded) for law in self.laws),
            likelihoods=(
                *stated(statements, "likelihood"),
                *(Call("exp", (each,)) for each in stated(statements, "loglikelihood")),
            ),
            facts=stated(statements, "fact"),
            axes=self.scope.axes,
            labels=labels,
            definitions=self.definitions,
            constants=named(statements, "constant"),
            hidden=named(statements, "hidden"),
            others=tuple(each for each in self.statements if each.kind not in understood),
        )

    def goals(self, model: PlateModel) -> tuple[Goal, ...]:
        if not (found := typed_goals(self.statements, model.law_of, self.text)):
            raise SymbayesError("Nothing says which names are unknown. Add a goal, as in estimate mu[k].")
        return found


def _lags(law: PlateLaw, letter: str) -> list[int]:
    shifts = (shifted(at) for each in elements_in(law.written) if each.base == law.name for at in each.indices)
    return [shift for own, shift in shifts if own == letter and shift]
