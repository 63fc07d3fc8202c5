"""From parsed statements to a problem in vectors and matrices."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from symbayes.errors import SymbayesError
from symbayes.model.arrays import data_of, empty_problem, named, stated, typed_goals
from symbayes.model.contents import located
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.families.construction import is_bare_square
from symbayes.model.families.law import TYPED
from symbayes.model.letters import with_elements
from symbayes.model.matrices.inferring import inferred
from symbayes.model.matrices.laws import MatrixLaw, checked, has_blocks, matrix_law
from symbayes.model.matrices.model import MatrixModel
from symbayes.model.matrices.noises import defined_by, with_noises_as_laws
from symbayes.model.matrices.samples import declaration, samples_of
from symbayes.model.optimisation import only_objective
from symbayes.model.problem import Find, Goal, Problem
from symbayes.model.statements import GOALS, OBJECTIVES, OPTIMISATIONS, Statement
from symbayes.model.symbols import ancestors
from symbayes.syntax.matrices import MATRIX_FAMILIES, PROPERTIES, SCALAR, Shape
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.drafts import Subscript, spelling
from symbayes.syntax.reading.matrices import MatrixResolver, explicit, with_open_sizes
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.relations import elementary
from symbayes.syntax.shapes import Shapes, is_open
from symbayes.syntax.tree import TWO, Alias, Call, Indexed, IndexRange, Name, Node, Operator, Pow, Rel, call
from symbayes.syntax.walk import CONSTANTS, has_operator, literal, mentions, names, rewrite, walk

_DATA = Name("D")
_UNDERSTOOD = (*GOALS, *OBJECTIVES, "law", "fact", "constant", "random", "hidden", "real")


def matrix_problem(text: str, title: str | None, parsed: Sequence[Statement]) -> Problem:
    drafts = [each for each in parsed if each.kind != "data"]
    scope = _scope(drafts, text)
    declared = _declared(drafts, scope, text)
    statements = [_resolved(each, scope, text) for each in drafts if not declaration(each)]
    of_names = inferred(statements, declared, _check, text)
    shapes = Shapes(of_names)
    finished = []
    for statement in statements:
        with located(text, statement.at):
            finished.append(_explicit(statement, shapes))
    sizes = [*(size for shape in of_names.values() for size in shape), *(each.high for each in scope.samples.values())]
    definitions, finished = _with_definitions(with_noises_as_laws(finished), names(*sizes))
    model = _model(finished, definitions, shapes, scope, text)
    goals = _goals(finished, model, text)
    asked = (goal.asked for goal in goals if isinstance(goal, Find))
    predicted = names(*(each for each in asked if isinstance(each, Call) and each.name == "Predictive"))
    fresh = (f"{name}_new" for name in (*scope.samples, *predicted) if name in (*scope.samples, *model.random))
    scope = replace(
        scope, names=tuple(dict.fromkeys((*of_names, *scope.samples, *names(*sizes), *fresh))), shapes=of_names
    )
    fixed = {
        name.id: each for name, each in definitions.items() if isinstance(name, Name) and literal(each) is not None
    }
    problem = replace(empty_problem(text), title=title, goals=goals, data=data_of(parsed, text), fixed=fixed)
    return replace(problem, scope=scope, matrices=model)


def _scope(drafts: Sequence[Statement], text: str) -> Scope:
    parts = [part for each in drafts for part in each.parts]
    declared = {name for each in drafts if declaration(each) for name in names(*each.nodes)}
    declared |= {name for each in drafts if each.kind == "law" for name in names(*each.nodes[:-1])}
    declared |= {"e"} & {name for each in drafts if each.kind == "fact" for name in defined_by(each)}  # a residual
    own = (
        part.id if isinstance(part, Name) else spelling(part) or part.base
        for part in parts
        if isinstance(part, Name | Subscript | Indexed)
    )
    known = tuple(name for name in dict.fromkeys(own) if name not in ("e", "I") or name in declared)
    squares = {
        part.base.id for part in parts if isinstance(part, Pow) and part.exponent == TWO and isinstance(part.base, Name)
    }
    scope = Scope(known, shapes={}, squares=frozenset(squares), families=SPELLINGS | MATRIX_FAMILIES)
    resolve = MatrixResolver(scope, text)
    return replace(scope, samples={name: span.map(resolve) for name, span in samples_of(drafts).items()})


def _resolved(draft: Statement, scope: Scope, text: str) -> Statement:
    resolve = MatrixResolver(scope, text, draft.at)
    if draft.kind in ("estimate", "constant", "random", "hidden"):  # where `mu` stands for the family
        resolve = replace(resolve, bound=frozenset(span.index for span in scope.samples.values()))
    return replace(draft.map(resolve), span=draft.span and draft.span.map(resolve))


def _declared(drafts: Sequence[Statement], scope: Scope, text: str) -> dict[str, Shape]:
    declared: dict[str, Shape] = {}
    for draft in filter(declaration, drafts):
        subject, sizes = declaration(_resolved(draft, scope, text)) or (draft.nodes[0], ())
        with located(text, draft.at):
            if isinstance(subject, Name) and subject.id in CONSTANTS:
                raise SymbayesError(f"{subject.id} has a meaning of its own, and takes no shape. Use another name.")
            if not isinstance(subject, Name | Indexed):
                raise SymbayesError("only a name takes a shape, as in assume x in R^d, A in R^(m x d).")
            if any((size := literal(each)) is not None and (size < 1 or size.denominator > 1) for each in sizes):
                raise SymbayesError("a dimension is a name or a whole number from 1 up.")
            if declared.setdefault(name := names(subject)[0], shape := Shape(*sizes)) != shape:
                raise SymbayesError(f"{name} is given two shapes.")
    for name in declared.keys() & {*names(*(size for shape in declared.values() for size in shape))}:
        raise SymbayesError(f"{name} is a dimension, so it cannot be a vector or a matrix too.")
    return dict.fromkeys(names(*(size for shape in declared.values() for size in shape)), SCALAR) | declared


def _check(typed: Statement, shapes: Shapes) -> Statement:
    """The statement with sizes of its own, which are settled as it is checked."""
    statement = typed.map(lambda root: with_open_sizes(root, shapes))
    if statement.kind == "law" and isinstance(last := statement.nodes[-1], Call):
        for own in _drawn_together(statement):
            checked(own, last, shapes)
        return statement
    if statement.kind in OBJECTIVES:
        shapes.require(statement.nodes[0], SCALAR, "an objective")
    for root in (*statement.nodes, *statement.given):
        shapes.of(root)
    return statement


def _explicit(typed: Statement, shapes: Shapes) -> Statement:
    statement = _check(typed, shapes).map(lambda root: explicit(root, shapes))
    if any(map(is_open, statement.parts)):
        raise SymbayesError("nothing says what size I has here. Type identity(d).")
    return statement


def _with_definitions(
    statements: Sequence[Statement], sizes: Sequence[str]
) -> tuple[dict[Node, Node], list[Statement]]:
    """The definitions, and the other statements with them put in."""
    definitions: dict[Node, Node] = {}
    kept = []
    for statement in statements:
        match statement.kind, statement.nodes:
            case "fact", (Rel((defined, meaning), _),) if defined_by(statement) and _defines(
                statement, statements, sizes
            ):
                if defined in definitions:
                    raise SymbayesError(f"{plain(defined)} is defined twice.")
                definitions[defined] = meaning
            case _:
                kept.append(statement)
    put_in = _putter(definitions)
    return {name: put_in(each) for name, each in definitions.items()}, [each.map(put_in) for each in kept]


def _defines(fact: Statement, statements: Sequence[Statement], sizes: Sequence[str]) -> bool:
    """`b = A*x` is a constraint where b is used nowhere else and x is sought. A dimension is never defined."""
    defined, meaning = fact.nodes[0].children()
    name, others = names(defined)[0], [each for each in statements if each is not fact]
    goals = (each for each in others if each.kind in (*OPTIMISATIONS, "estimate"))
    sought = [root for each in goals for root in each.nodes[each.kind != "estimate" :]]
    drawn = [root for each in others if each.kind == "law" for root in each.nodes[:-1]]
    is_used = any(mentions(root, (name,)) for each in others for root in each.nodes)
    is_free = name not in (*sizes, *names(meaning, *sought, *drawn)) and not has_operator(meaning)
    return is_free and is_used and (not isinstance(defined, Indexed) or isinstance(defined.index, Name))


def _putter(definitions: Mapping[Node, Node]) -> Callable[[Node], Node]:
    def put_in(root: Node, depth: int = 0) -> Node:
        if depth > len(definitions):
            raise SymbayesError("These definitions go round in a circle.")

        def meant(part: Node) -> Node:
            for defined, meaning in definitions.items() if isinstance(part, Name | Indexed) else ():
                if type(part) is type(defined) and names(part)[:1] == names(defined)[:1]:
                    return Alias(part, with_elements(part, defined, put_in(meaning, depth + 1)))
            return part

        return rewrite(root, meant)

    return put_in


def _model(
    statements: Sequence[Statement], definitions: dict[Node, Node], shapes: Shapes, scope: Scope, text: str
) -> MatrixModel:
    laws = tuple(_laws(statements, shapes, scope, text))
    is_independence = [each.kind == "independent" and not (each.given or each.span) for each in statements]
    others = (each for each, is_plain in zip(statements, is_independence, strict=True) if not is_plain)
    goal = only_objective(statements, text)
    return MatrixModel(
        objective=goal.nodes[0] if goal else None,
        shapes=shapes.of_names,
        samples=scope.samples,
        laws=laws,
        log_likelihoods=(
            *stated(statements, "loglikelihood"),
            *(call("log", each) for each in stated(statements, "likelihood")),
        ),
        facts=tuple(link for fact in stated(statements, "fact") for link in _links(fact)),
        independent=tuple(each.nodes for each, is_plain in zip(statements, is_independence, strict=True) if is_plain),
        definitions=definitions,
        constants=named(statements, "constant"),
        random=_random(statements, laws, named(statements, "random"), named(statements, "constant"), shapes),
        hidden=named(statements, "hidden"),
        others=tuple(each for each in others if each.kind not in _UNDERSTOOD or (each.kind == "law" and each.given)),
    )


def _links(fact: Node) -> Iterable[Node]:
    return [fact] if isinstance(fact, Call) and fact.name in PROPERTIES else elementary(fact)


def _drawn_together(law: Statement) -> list[tuple[Node, ...]]:
    """`x, y ~ Normal(0, I)` gives each its own law. Only blocks make a joint one."""
    *variables, written = law.nodes
    return [tuple(variables)] if isinstance(written, Call) and has_blocks(written) else [(each,) for each in variables]


def _laws(statements: Sequence[Statement], shapes: Shapes, scope: Scope, text: str) -> Iterator[MatrixLaw]:
    above: dict[str, set[str]] = {}
    for statement in (each for each in statements if each.kind == "law"):
        written = statement.nodes[-1]
        assert isinstance(written, Call)
        with located(text, statement.at):
            for own in _drawn_together(statement):
                law = matrix_law(own, written, statement.span or _span_of(own[0], scope), shapes)
                parents = {*names(written)} - {*law.names} if written.name in TYPED else {*names(written)}
                for name in law.names:
                    if above.setdefault(name, parents) is not parents:
                        raise SymbayesError(f"{name} already has a law. Give each variable one.")
                if not ancestors(parents, lambda name: above.get(name, ())).isdisjoint(law.names):
                    raise SymbayesError(f"the law of {law.names[0]} rests on itself. Beside vectors, no chain is read.")
                yield law


def _span_of(variable: Node, scope: Scope) -> IndexRange | None:
    match variable:
        case Name() | Pow(Name()):
            return None
        case Indexed(base, Name(index)):
            return replace(scope.samples[base], index=index)
    raise SymbayesError(f"{plain(variable)} cannot stand left of ~. Type a name, or x[i].")


def _random(
    statements: Sequence[Statement],
    laws: Sequence[MatrixLaw],
    assumed: frozenset[str],
    constants: frozenset[str],
    shapes: Shapes,
) -> frozenset[str]:
    """With no law in sight, a capital under E is random, as in any claim. So is the one thing that E is taken of."""
    random = {*assumed, *(name for law in laws for name in law.names)}
    operators = [part for each in statements for part in each.parts if isinstance(part, Operator)]
    operators = [each for each in operators if each.name in ("E", "Var", "Cov", "P", "Law")]
    inside = [
        [name for name in names(*each.args) if name in shapes.of_names and name not in constants] for each in operators
    ]
    sizes = {*names(*(size for shape in shapes.of_names.values() for size in shape))}
    inside = [[name for name in each if name not in sizes] for each in inside]
    given = (part for each in statements if each.kind == "fact" for part in each.parts if part in operators)
    random.update(name for part in given if len(own := names(part)) == 1 for name in own if name not in constants)
    if not laws:
        random.update(name for each in inside for name in each if name[0].isupper())
        for each in sorted(inside, key=len):
            random.update(each if random.isdisjoint(each) else ())
    return frozenset(random)


def _parameters(model: MatrixModel) -> tuple[Node, ...]:
    """What the samples' laws rest on, but for other samples, sizes and constants. Of σ² it is the square."""
    written = [law.written for law in model.laws]
    sizes = names(*(size for shape in model.shapes.values() for size in shape), *model.samples.values())
    classes = {(span.low, span.high) for span in model.labels.values()}
    families = {name: span for name, span in model.samples.items() if (span.low, span.high) in classes}
    squares = {names(part)[0] for each in written for part in walk(each) if is_bare_square(part)}
    fixed = {*model.samples, *sizes, *model.constants, *(span.index for span in model.samples.values())}
    fixed -= families.keys() - model.constants
    own = {
        name: Indexed(name, Name(families[name].index)) if name in families else Name(name)
        for name in names(*written)
        if name not in fixed
    }
    if not own:
        raise SymbayesError("Nothing is unknown. Add a goal, as in find Cov(mean(x)).")
    return tuple(each**2 if name in squares else each for name, each in own.items())


def _with_data_named(model: MatrixModel, root: Node) -> Node:
    """After a bar or in `Evidence`, D stands for the data. Where a definition may be those, the engine decides."""
    if not model.is_data(_DATA) or any(mentions(each, model.random) for each in model.definitions.values()):
        return root

    def spelt_out(part: Node) -> Node:
        match part:
            case Operator(_, args, given) if _DATA in given and (data := model.observed(names(*args))):
                return replace(part, given=tuple(own for each in given for own in (data if each == _DATA else (each,))))
            case Call("Evidence", args) if args == (_DATA,) and model.observed():
                return Call("Evidence", model.observed())
        return part

    return rewrite(root, spelt_out)


def _goals(statements: Sequence[Statement], model: MatrixModel, text: str) -> tuple[Goal, ...]:
    statements = [each.map(partial(_with_data_named, model)) for each in statements]
    goals = typed_goals(statements, model.law_of, text)
    if not goals and model.laws and all(law.span for law in model.laws):
        return typed_goals([Statement("estimate", 0, _parameters(model))], model.law_of, text)
    if not goals:
        raise SymbayesError("Nothing says what to do. Add a goal, as in estimate w or find Gradient(x^T*A*x, x).")
    return goals
