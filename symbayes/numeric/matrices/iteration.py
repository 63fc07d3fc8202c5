"""EM for a mixture of vectors as Python source. The E-step stays in logarithms until each row is normalised."""

from fractions import Fraction
from typing import Any

from symbayes.derivation.stages import Mixture
from symbayes.errors import SymbayesError
from symbayes.numeric import iteration
from symbayes.numeric.embedded import groups, iterating
from symbayes.numeric.matrices.evaluation import EMBEDDED, gathered
from symbayes.numeric.matrices.function import MatrixCode
from symbayes.numeric.matrices.tasks import Task, task_of
from symbayes.numeric.numpy_code import executed
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import Indexed, Name, Node, Pow, call, node
from symbayes.syntax.walk import names, rewrite

_IMPOSSIBLE = node(-(Fraction(10) ** 300))  # stands for the logarithm of 0


class MixtureCode:
    """`parts` define `estimate` and `iterate`, which wrap their results in `Estimate`."""

    def __init__(self, mixture: Mixture) -> None:
        problem, goal, self.mixture = mixture.problem, mixture.goal, mixture
        e_step = MatrixCode(problem, [self._e_step()])
        m_step = MatrixCode(problem, [task_of(problem, goal, mixture.m_step)])
        current, name, samples = [names(each)[0] for each in goal.targets], e_step.name, e_step.arrays.model.samples
        inner, self.name = (*current, mixture.weight), name
        self.required = [each for each in dict.fromkeys((*e_step.required, *m_step.required)) if each not in inner]
        self.optional = [each for each in problem.order if each not in (*inner, *self.required)]
        self.sizes = [each for each in self.optional if each in e_step.arrays.sizes]
        rows = samples[mixture.weight]
        points = {each: Indexed(each, Name(rows.index)) for each in self.required if samples.get(each) == rows}
        start = MatrixCode(problem, [Task({"count": count_of(mixture.classes), **points})], self.required)

        def called(step: str, *own: str) -> str:
            return f"_{step}({', '.join(f'{name(each)}={name(each)}' for each in (*self.required, *self.sizes, *own))})"

        steps = (
            f"lambda {', '.join(map(name, current))}: _shares(*{called('e_step', *current)})",
            f"lambda {name(mixture.weight)}: {called('m_step', mixture.weight)}",
        )
        arguments = [*map(name, self.required)], [*map(name, self.optional)]
        self.parts = [
            *iteration.drivers(*arguments, steps, ("shares",), f"_points(*{called('shapes')})", "ArrayLike"),
            start.definition("_shapes", "_tuple"),
            e_step.definition("_e_step", "_tuple"),
            m_step.definition("_m_step", "_tuple"),
        ]

    def _e_step(self) -> Task:
        """The current value of a scale that is estimated as a square is that square."""
        mixture = self.mixture
        squares = [names(each)[0] for each in mixture.goal.targets if isinstance(each, Pow)]

        def rooted(part: Node) -> Node:
            is_square = isinstance(part, Name | Indexed) and any(name in squares for name in names(part)[:1])
            return call("sqrt", part) if is_square else part

        outputs = {"joint": call("max", mixture.joint, _IMPOSSIBLE), "rest": mixture.rest}
        return Task({name: rewrite(each, rooted) for name, each in outputs.items()}, {"joint": mixture.member})


def prepared(mixture: Mixture, data: Any) -> iteration.Prepared:
    code = MixtureCode(mixture)
    given = gathered(mixture.problem, data, code.required)
    if absent := [name for name in code.required if name not in given]:
        raise SymbayesError(f"The data have no value for {', '.join(absent)}, which the results need.")
    namespace = {name: each for module in (*EMBEDDED, iterating) for name, each in vars(module).items()}
    module = executed("\n\n\n".join(code.parts), namespace | {"Estimate": groups._tuple})
    arguments = {code.name(name): given[name] for name in (*code.required, *code.sizes) if name in given}
    return iteration.Prepared(module, arguments, mixture.goal.names)
