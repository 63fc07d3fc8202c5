"""The Python function that reads a problem's data, checks them and computes its results."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain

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
from symbayes.syntax.tree import Group
from symbayes.syntax.walk import names, without_aliases

_TAKEN = (*RESERVED, "len", "int", "Array", "Real", "Table")


class MatrixCode:
    """Of the names that no result needs, those `given` are checked all the same, and the others are accepted."""

    def __init__(
        self, problem: Problem, tasks: Sequence[Task], given: Collection[str] = (), squared: Collection[str] = ()
    ) -> None:
        self.tasks, self.given, self.arrays = tasks, given, Arrays(problem)
        self.name = Spelling(_TAKEN, problem.order)
        self.needed = [*dict.fromkeys(name for task in tasks for name in self._needs(task))]
        self.required = [name for name in self.needed if name not in self.arrays.sizes]
        self.optional = [name for name in dict.fromkeys((*problem.order, *self.needed)) if name not in self.required]
        unread = {*self.arrays.sizes, *(name for task in tasks for name in task.unknowns)}
        others = (name for name in self.optional if name in given and name not in unread)
        self.reading = Reading(self.arrays, [*self.required, *others], self.name, squared)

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

    def definition(
        self,
        function: str,
        wrapper: str,
        about: str = "",
        fixed: Mapping[str, float] | None = None,
        idle: Collection[str] = (),
    ) -> str:
        """It returns `wrapper(outputs)` or, with no wrapper, its one output.

        `fixed` names are no arguments, and nor are those `idle` ones that it has no use for.
        """
        fixed, name = fixed or {}, self.name
        code = Program((*_TAKEN, *map(name, (*self.required, *self.optional))))
        values = {each: code(name(each)) for each in (*self.reading.wanted, *self.arrays.sizes)}
        write = Writer.of(self.arrays, code, values)
        statements, results = self._body(write)
        returned = code.call(wrapper, *results) if wrapper else results[0]
        uses = code.uses(*statements, returned)
        sizes = [each for each in self.arrays.sizes if values[each] in uses]
        lines = [f"{name(each)}: ArrayLike = {number!r}" for each, number in fixed.items()]
        lines += self.reading.lines(sizes, lambda size: code.inline(write(size)))
        body = code.lines(statements, returned)
        used = {*re.findall(r"\w+", " ".join(lines))}
        optional = [each for each in self.optional if each not in idle or name(each) in used]
        arguments = [
            f"{self.reading.argument(each)}: {self._kind(each)}" for each in self.required if each not in fixed
        ]
        arguments += [f"{name(each)}: {self._kind(each)} | None = None" for each in optional if each not in fixed]
        returns = wrapper if wrapper[:1].isupper() else "Values" if wrapper else self.kinds()[0]
        head = f"def {function}({', '.join(['*'] * bool(arguments) + arguments)}) -> {returns}:"
        return function_source(f'@np.errstate(all="ignore")\n{head}', [*lines, *[""] * bool(body[0]), *body], about)

    def _kind(self, name: str) -> str:
        spans = [self.reading.labels[name]] if name in self.reading.labels else self.arrays.axes(name)[:1]
        return "Labelled" if any(map(self.reading.words, spans)) else "ArrayLike"

    def kinds(self) -> list[str]:
        """The type of each output."""
        kinds = []
        for task in self.tasks:
            for name, formula in task.outputs.items():
                spans = self.arrays.free_spans(formula, task.subjects.get(name, formula))
                is_array = spans or isinstance(formula, Group) or self.arrays.forms.axes(without_aliases(formula))
                kinds.append("Table" if any(map(self.reading.words, spans[:1])) else "Array" if is_array else "Floats")
        return kinds

    def _body(self, write: Writer) -> tuple[list[Code], list[Code]]:
        """The checks, and the outputs. Those are written first, so that a check can tell which factors they have."""
        wanted = self.reading.wanted
        writers = [at_optimum(write, task.search) if task.search else write for task in self.tasks]
        for own, task in zip(writers, self.tasks, strict=True):
            own.entitle(*task.conditions)
        write.entitle(*self.arrays.model.assumptions)
        outputs = [*chain.from_iterable(map(self._outputs, writers, self.tasks))]
        known = {*wanted, *self.needed, *self.arrays.carried(wanted), *{*self.given}.intersection(self.arrays.sizes)}
        checks = (conditions(own, task, self.reading.words) for own, task in zip(writers, self.tasks, strict=True))
        return [*assumptions(write, known), *chain.from_iterable(checks)], outputs

    def _outputs(self, write: Writer, task: Task) -> Iterator[Code]:
        code = write.lower.program
        for name, formula in task.outputs.items():
            subject, title = task.subjects.get(name, formula), identifier(name)
            title = f"{title}_hat" if task.unknowns else title if len(title) < 24 and title != name else "value"
            output = code.call("_finite", code.named(title, write.array(formula, subject)))
            words = next(map(self.reading.words, self.arrays.free_spans(formula, subject)), None)
            yield code.call("_labelled", output, code(f"[{words}]")) if words else output
