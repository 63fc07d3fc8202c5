"""The Python function that reads a problem's data, checks them and computes its results."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from symbayes.model.problem import Problem
from symbayes.numeric.matrices.arrays import Arrays
from symbayes.numeric.matrices.assumptions import assumptions, conditions
from symbayes.numeric.matrices.program import Code, Program
from symbayes.numeric.matrices.reading import Reading
from symbayes.numeric.matrices.searching import at_optimum
from symbayes.numeric.matrices.tasks import Task
from symbayes.numeric.matrices.writing import Writer
from symbayes.numeric.naming import Spelling, identifier
from symbayes.numeric.numpy_code import RESERVED, function_source
from symbayes.syntax.walk import names

_TAKEN = (*RESERVED, "len", "int", "map", "Any")


class MatrixCode:
    """Of the names that no result needs, those `given` are checked all the same, and the others are accepted."""

    def __init__(self, problem: Problem, tasks: Sequence[Task], given: Collection[str] = ()) -> None:
        self.tasks, self.given, self.arrays = tasks, given, Arrays(problem)
        self.name = Spelling(_TAKEN, problem.order)
        self.needed = [*dict.fromkeys(name for task in tasks for name in self._needs(task))]
        self.required = [name for name in self.needed if name not in self.arrays.sizes]
        self.optional = [name for name in dict.fromkeys((*problem.order, *self.needed)) if name not in self.required]
        unread = {*self.arrays.sizes, *(name for task in tasks for name in task.unknowns)}
        others = (name for name in self.optional if name in given and name not in unread)
        self.reading = Reading(self.arrays, [*self.required, *others], self.name)

    @property
    def has_its_data(self) -> bool:
        counted = names(*(span.high for span in self.reading.labels.values()))
        return {*self.given, *self.arrays.carried(self.given), *counted}.issuperset(self.needed)

    def _needs(self, task: Task) -> Iterator[str]:
        search, sought = task.search, tuple[str, ...]()
        roots = [(each, task.subjects.get(name, each)) for name, each in task.outputs.items()]
        roots += ((each, each) for each in task.conditions)
        if search:
            parts = (search.objective, search.gradient, search.hessian, *(each for _, each in search.eliminated))
            roots += ((each, each) for each in parts if each)
            sought = names(*search.unknowns, *(unknown for unknown, _ in search.eliminated))
        for formula, subject in roots:
            indices = [span.index for span in self.arrays.free_spans(formula, subject)]
            yield from (name for name in names(formula) if name not in (*indices, *sought))

    def definition(self, function: str, wrapper: str, about: str = "", fixed: Mapping[str, float] | None = None) -> str:
        """It returns `wrapper(outputs)` or, with no wrapper, its one output. `fixed` names are no arguments."""
        fixed, name = fixed or {}, self.name
        code = Program((*_TAKEN, *map(name, (*self.required, *self.optional)), function))
        values = {each: code(name(each)) for each in (*self.reading.wanted, *self.arrays.sizes)}
        write = Writer.of(self.arrays, code, values)
        statements, results = self._body(write)
        returned = code(f"{wrapper}(*{{}})" if wrapper else "{}[0]", results)
        uses = code.uses(*statements, returned)
        lines = [f"{name(each)} = {number!r}" for each, number in fixed.items()]
        sizes = [each for each in self.arrays.sizes if values[each] in uses]
        lines += self.reading.lines(sizes, lambda size: code.inline(write(size)))
        body = code.lines(statements, returned)
        arguments = [f"{name(each)}: Any" for each in self.required if each not in fixed]
        arguments += [f"{name(each)}: Any = None" for each in self.optional if each not in fixed]
        returns = wrapper if wrapper[:1].isupper() else "Any"
        head = f"def {function}({', '.join(['*'] * bool(arguments) + arguments)}) -> {returns}:"
        return function_source(f'@np.errstate(all="ignore")\n{head}', [*lines, *[""] * bool(body[0]), *body], about)

    def _body(self, write: Writer) -> tuple[list[Code], Code]:
        """The checks, and the sequence of the outputs."""
        code, wanted = write.lower.program, self.reading.wanted
        known = {*wanted, *self.needed, *self.arrays.carried(wanted), *{*self.given}.intersection(self.arrays.sizes)}
        statements, outputs, words = [*assumptions(write, known)], list[Code](), list[str | None]()
        for task in self.tasks:
            own = at_optimum(write, task.search) if task.search else write
            statements += conditions(own, task, self.reading.words)
            for name, formula in task.outputs.items():
                subject, title = task.subjects.get(name, formula), identifier(name)
                title = f"{title}_hat" if task.unknowns else title if len(title) < 24 else "result"
                outputs.append(code.named(title, own.array(formula, subject)))
                words.append(next(map(self.reading.words, self.arrays.free_spans(formula, subject)), None))
        results = code.call("_finite", *outputs)
        if any(words):
            results = code("[*map(_labelled, {}, {})]", results, code.listed(code(f"[{each}]") for each in words))
        return statements, results
