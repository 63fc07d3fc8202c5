"""The Python function that reads a problem's data, checks them and computes its results."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from symbayes.derivation.result import Search
from symbayes.model.problem import Problem
from symbayes.numeric.matrices.arrays import Arrays
from symbayes.numeric.matrices.conditions import Testing, as_test
from symbayes.numeric.matrices.forms import count_of, is_call
from symbayes.numeric.matrices.logarithms import in_logarithms
from symbayes.numeric.matrices.program import Code, Program
from symbayes.numeric.matrices.stacking import Stacking
from symbayes.numeric.matrices.tasks import Task
from symbayes.numeric.numpy_code import RESERVED, _function, _wrapped
from symbayes.numeric.refusals import Inexpressible, demand
from symbayes.numeric.subexpressions import Spelling, identifier
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.tree import Add, Call, Group, Indexed, IndexRange, Name, Node, Operator, Pow, Reduction, Rel, call
from symbayes.syntax.walk import has_operator, literal, mentions, names, walk, without_aliases

_OWN = ("len", "int", "Any", "ArrayLike")


class MatrixCode:
    """Of the names that no result needs, those `given` are checked all the same, and the others are accepted."""

    def __init__(self, problem: Problem, tasks: Sequence[Task], given: Collection[str] = ()) -> None:
        self.problem, self.tasks, self.arrays = problem, tasks, Arrays(problem)
        self.model, self.forms = self.arrays.model, self.arrays.forms
        self.name = Spelling({*RESERVED, *_OWN}, problem.order)
        needed = dict.fromkeys(name for task in tasks for name in self._needs(task))
        self.required = [name for name in needed if name not in self.arrays.sizes]
        unknowns = {name for task in tasks for name in task.unknowns}
        self.optional = [name for name in dict.fromkeys((*problem.order, *needed)) if name not in self.required]
        others = (name for name in self.optional if name not in (*unknowns, *self.arrays.sizes))
        self._read = [*self.required, *(name for name in others if name in given)]
        self._carried = {*names(*(axis.high for name in self._read for axis in self.arrays.axes(name)))}
        self._known = {*self._read, *needed, *self._carried, *(name for name in given if name in self.arrays.sizes)}

    def is_computable_from(self, given: Collection[str]) -> bool:
        carried = names(*(axis.high for name in given for axis in self.arrays.axes(name)))
        counted = names(*(span.high for name, span in self.arrays.labels.items() if name in given))
        return {*given, *carried, *counted}.issuperset(name for task in self.tasks for name in self._needs(task))

    def _needs(self, task: Task) -> Iterator[str]:
        search, sought = task.search, tuple[str, ...]()
        roots = [(each, task.subjects.get(name, each)) for name, each in task.outputs.items()]
        roots += ((each, each) for each in task.conditions)
        if search:
            parts = (search.objective, search.gradient, search.hessian, *(each for _, each in search.eliminated))
            roots += ((each, Group("()", search.unknowns)) for each in parts if each)
            sought = names(*search.unknowns, *(unknown for unknown, _ in search.eliminated))
        for formula, subject in roots:
            indices = [span.index for span in self.arrays.free_spans(formula, subject)]
            yield from (name for name in names(formula) if name not in (*indices, *sought))

    def definition(
        self, function: str, wrapper: str, docstring: str = "", fixed: Mapping[str, float] | None = None
    ) -> str:
        """It returns `wrapper(outputs)` or, with no wrapper, its one output. `fixed` names are no arguments."""
        fixed, variables = fixed or {}, [*map(self.name, (*self.required, *self.optional))]
        self.program = code = Program((*RESERVED, *_OWN, *variables, function))
        self.stacking = Stacking(self.forms, self.arrays.labels, self.arrays.classes)
        values = {name: code(self.name(name)) for name in (*self._read, *self.arrays.sizes)}
        lower = Testing(self.forms, code, self.model.samples, values, self.stacking.titles)
        statements, outputs = [*self._assumptions(lower)], list[Code]()
        for task in self.tasks:
            own = self._searched(lower, task.search) if task.search else lower
            statements += self._conditions(own, task)
            outputs += (
                self._output(own, name, each, task.subjects.get(name, each)) for name, each in task.outputs.items()
            )
        finite = code.call("_finite", *outputs)
        returned = (
            code(f"{wrapper}(*{{}})", finite) if wrapper else code("{}[0]", finite) if not outputs[1:] else finite
        )
        body = code.lines(statements, returned)
        used = [name for name in self.arrays.sizes if values[name] in code.uses(*statements, returned)]
        lines = [
            *(f"{self.name(name)} = {number!r}" for name, number in fixed.items()),
            *self._reading(lower, used),
            *[""] * bool(body[0]),
            *body,
        ]
        arguments = [f"{self.name(name)}: Any" for name in self.required if name not in fixed]
        arguments += [f"{self.name(name)}: Any = None" for name in self.optional if name not in fixed]
        head = _wrapped(f"def {function}(", ["*"] * bool(arguments) + arguments, f") -> {wrapper or 'Any'}:")
        return _function(f'@np.errstate(all="ignore")\n{head}', lines, docstring)

    def _reading(self, lower: Testing, used: Sequence[str]) -> Iterator[str]:
        name, arrays = self.name, self.arrays
        given = ", ".join(f'"{each}": {name(each)}' for each in arrays.sizes)
        yield f"_sizes = _Sizes({{{given}}})"
        composite: dict[Node, None] = {}
        carriers = (
            each
            for each in self.optional
            if any(mentions(axis.high, {*used} - self._carried) for axis in arrays.axes(each))
            and each in self.model.shapes
        )
        for each in sorted(dict.fromkeys((*self._read, *carriers)), key=lambda each: -len(arrays.axes(each))):
            if not (axes := arrays.axes(each)):
                yield f'{name(each)} = _constant("{name(each)}", {name(each)})'
                continue
            sizes = [count_of(axis) for axis in axes]
            composite |= {size: None for size in sizes if not isinstance(size, Name) and literal(size) is None}
            low = f", low={literal(axes[0].low)}" * (literal(axes[0].low) not in (1, None))
            spelt = ", ".join(f'"{plain(size)}"' for size in sizes)
            yield f'{name(each)} = _sizes.read("{name(each)}", {name(each)}, {spelt}{low})'
        for label, span in arrays.labels.items():
            if label in self._read and isinstance(span.high, Name):
                yield f'_sizes.count("{span.high.id}", {name(label)})'
        for size in dict.fromkeys((*used, *names(*composite))):
            yield f'{name(size)} = _sizes["{size}"]'
        for whole in composite:
            yield f'_sizes.agree("{plain(whole)}", {lower.program.inline(lower(whole))})'

    @cached_property
    def _facts(self) -> list[Node]:
        supports = (law.scalar for law in self.model.laws if law.scalar and law.names[0] not in self.arrays.labels)
        found = [*self.model.assumptions, *(fact for law in supports for fact in (*law.wholeness, *law.support))]
        for fact in self.model.facts:
            match fact:
                case Rel((Operator("Cov" | "Var", (_,)), spread), ("=",)):
                    found.append(call("positive semidefinite", spread))
        return [fact for fact in dict.fromkeys(map(without_aliases, found)) if not has_operator(fact)]

    def _assumptions(self, lower: Testing) -> Iterator[Code]:
        code = self.program
        for name, span in self.arrays.labels.items():
            if name in self._read:
                yield code.call("_labels", code.text(name), lower.values[name], lower(span.low), lower(span.high))
        for fact in sorted(map(self._for_each_class, self._facts), key=lambda fact: len([*walk(fact)])):
            spans = self.arrays.free_spans(fact)
            if self._known.issuperset({*names(fact)} - {span.index for span in spans}):
                with suppress(Inexpressible):
                    yield from self._assumption(lower, fact, spans)

    def _for_each_class(self, fact: Node) -> Node:
        """Sigma[k] for Sigma[z[i]]."""
        match fact:
            case Call(name, (Indexed(base, Indexed()),)) if base in self.model.samples:
                return call(name, Indexed(base, Name(self.model.samples[base].index)))
        return fact

    def _assumption(self, lower: Testing, fact: Node, spans: Sequence[IndexRange]) -> Iterator[Code]:
        code, operands = self.program, [*self._operands(fact)]
        if is_call(fact, "positive definite", "positive semidefinite") and self.forms.axes(
            matrix := next(fact.children())
        ):
            assert isinstance(fact, Call)
            rule = f"{plain(matrix)} to be symmetric and {fact.name}, but on these data it is not"
            if not self.forms.diagonal(self.stacking(matrix)):
                yield code.call(
                    "_assume", self._holds(lower, call("symmetric", matrix)), code.text(f"{rule} symmetric")
                )
            yield code.call("_assume", self._holds(lower, fact), code.text(f"{rule} {fact.name}"))
        elif (
            operands
            and not spans[1:]
            and not any(self.forms.axes(each) or isinstance(each, Reduction) for each in operands)
        ):
            span = next(iter(spans), None)
            own, stack = replace(lower, row=span), replace(self.stacking, row=span.index if span else None)
            shown = [each for each in dict.fromkeys(operands) if not span or each != Name(span.index)]
            values = code(
                "dict({})", code.listed(code("({}, {})", code.text(plain(each)), own(stack(each))) for each in shown)
            )
            yield code.call("_check", own(stack(as_test(self.forms, fact))), code.text(demand(fact)), values)
        else:
            yield code.call(
                "_assume", self._holds(lower, fact), code.text(f"{demand(fact)}, which fails on these data")
            )

    def _operands(self, formula: Node) -> Iterator[Node]:
        if (
            is_call(formula, "entry")
            or isinstance(formula, Indexed | Reduction)
            or (isinstance(formula, Name) and names(formula))
        ):
            yield formula
        else:
            yield from (each for child in formula.children() for each in self._operands(child))

    def _holds(self, lower: Testing, condition: Node) -> Code:
        test = as_test(self.forms, condition)
        for part in (part for part in walk(test) if is_call(part, "invertible", "positive definite")):
            if not self.arrays.free_spans(matrix := next(part.children())):
                self.stacking.titles.setdefault(self.stacking(matrix), plain(matrix))
        for span in self.arrays.free_spans(condition):
            test = Reduction("all", test, span)
        return lower(self.stacking(test))

    def _conditions(self, lower: Testing, task: Task) -> Iterator[Code]:
        code, guards = self.program, {without_aliases(guard.condition): guard for guard in task.guards[::-1]}
        for condition in task.conditions:
            holds = self._holds(lower, condition)
            if guard := guards.get(without_aliases(condition)):
                yield code.call("_guard", holds, code.text(guard.status.value), code.text(prose_text(guard.reason)))
            else:
                yield code.call("_require", holds, code.text(plain(condition)))

    def _output(self, lower: Testing, name: str, formula: Node, subject: Node) -> Code:
        spans = self.arrays.free_spans(formula, subject)
        return self.program.named(
            f"{identifier(name)}_hat" if isinstance(subject, Name | Indexed | Pow) else identifier(name),
            self._array(lower, formula, spans),
        )

    def _array(self, lower: Testing, formula: Node, spans: Sequence[IndexRange]) -> Code:
        """With an axis for each of the spans."""
        code, formula = self.program, without_aliases(formula)
        if spans[1:]:
            return code("np.array({})", lower.loop(spans[0], lambda inner: self._array(inner, formula, spans[1:])))  # type: ignore[arg-type]
        if spans:
            return lower(self.stacking.rows(formula, spans[0]))
        if isinstance(formula, Group) and formula.brackets == "()":
            return code("np.array({})", code.listed(self._array(lower, each, ()) for each in formula.items))
        form = self.stacking(formula)
        if not self.forms.axes(form):
            factors = self.forms.term(form).scalars
            if any(is_call(part, "exp", "det") for each in factors for part in _multiplied(each)):
                size, sign = map(lower, in_logarithms(self.forms, form))
                return code("{} * _in_range({})", sign, size)
            return lower(form) if names(form) else code("np.float64({})", lower(form))
        if isinstance(form, Name):
            return code("{}.copy()", lower(form))
        is_symmetric = self.forms.axes(form) == 2 and self.forms.transposed(form) == form
        return code.call("_symmetrised", lower(form)) if is_symmetric and not self.forms.diagonal(form) else lower(form)

    def _searched(self, lower: Testing, search: Search) -> Testing:
        """With the unknowns at their optimum."""
        code = self.program
        if not search.concave or search.gradient is None or search.domain:
            raise Inexpressible("Beside vectors, symbayes searches only for the free maximum of a concave function.")
        own = [names(each)[0] for each in search.unknowns]
        parameters = [code.parameter(self.name(each), 0) for each in own]
        inner = replace(self._bound(lower, search.unknowns, parameters), depth=1)
        slopes = search.gradient.children() if own[1:] else [search.gradient]
        gradient = (
            self._array(inner, each, self.arrays.free_spans(each, unknown))
            for unknown, each in zip(search.unknowns, slopes, strict=True)
        )
        parts = {"objective": inner(self.stacking(search.objective)), "gradient": code.listed(gradient)}
        if search.hessian and not any(isinstance(each, Indexed) for each in search.unknowns):
            parts["hessian"] = inner(self.stacking(search.hessian))
        shapes = (code.listed(lower(count_of(axis)) for axis in self.arrays.axes(each)) for each in own)
        functions = (code.named(wish, code.function(parameters, body)) for wish, body in parts.items())
        found = code.named("optimum", code.call("_concave_maximum", code.listed(shapes), *functions))
        lower = self._bound(lower, search.unknowns, [code(f"{{}}[{place}]", found) for place in range(len(own))])
        for unknown, formula in search.eliminated:
            lower = self._bound(
                lower, [unknown], [self._array(lower, formula, self.arrays.free_spans(formula, unknown))]
            )
        return lower

    def _bound(self, lower: Testing, unknowns: Sequence[Node], values: Sequence[Code]) -> Testing:
        """An unknown is a name, a family such as mu[k], or a square."""
        pairs = zip(unknowns, values, strict=True)
        own = {
            names(each)[0]: self.program("np.sqrt({})", value) if isinstance(each, Pow) else value
            for each, value in pairs
        }
        return replace(lower, values={**lower.values, **own})


def _multiplied(factor: Node) -> Iterator[Node]:
    """Itself and what it is a product, quotient or power of."""
    yield factor
    if not isinstance(factor, Call | Add | Reduction) or is_call(factor, "sqrt"):
        yield from (part for child in factor.children() for part in _multiplied(child))
