"""What a problem in vectors and matrices says."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from symbayes.model.matrices.laws import MatrixLaw
from symbayes.model.statements import Statement
from symbayes.syntax.matrices import Shape
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import ONE, Indexed, IndexRange, Name, Node, Reduction
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import names, walk


@dataclass(frozen=True, slots=True)
class MatrixModel:
    """In its formulas, and in those of the goals, a defined name is an `Alias` that carries its meaning."""

    shapes: Mapping[str, Shape]  # of every name, a scalar's too; for a sample or a family, of one element
    samples: Mapping[str, IndexRange]  # `x[i]`, and families such as `mu[k]`
    laws: tuple[MatrixLaw, ...]
    log_likelihoods: tuple[Node, ...]  # typed directly
    objective: Node | None  # of `minimize` or `maximize`
    facts: tuple[Node, ...]  # two-term relations, `integer(N)`, and properties such as Call("symmetric", (A,))
    independent: tuple[tuple[Node, ...], ...]
    definitions: Mapping[Node, Node]  # of a name or of an element `r[i]`
    constants: frozenset[str]  # as assumed
    random: frozenset[str]  # what has a law, is assumed random, or can only be so since its mean is spoken of
    hidden: frozenset[str]
    others: tuple[Statement, ...]  # which no engine takes into account, so that no goal has an answer

    def law_of(self, name: str) -> MatrixLaw | None:
        return next((law for law in self.laws if name in law.names), None)

    def is_data(self, part: Node) -> bool:
        """Whether it is the D that stands for all the data, and no name of the model's own."""
        own = (each for law in self.laws for each in (law.variable, law.written))
        free = DATA.difference(names(*self.definitions, *self.definitions.values(), *own))
        return isinstance(part, Name) and part.id in free

    def observed(self, but: Collection[str] = ()) -> tuple[Node, ...]:
        """The data, where no bar names them: the samples, and the variables on which no law rests."""
        laws = [law for law in self.laws if not law.names[0].endswith("_new")]
        parents = {name for law in self.laws for name in names(law.written) if name not in law.names}
        own = (name for law in laws for name in law.names if law.span or name not in parents)
        return tuple(Name(name) for name in own if name not in (*but, *self.hidden))

    @property
    def labels(self) -> dict[str, IndexRange]:
        """The samples whose values stand for classes, with the range of those."""
        roots = (*(law.written for law in self.laws), *self.log_likelihoods, *filter(None, [self.objective]))
        found = {
            part.index.base: self.samples[part.base]
            for root in roots
            for part in walk(root)
            if isinstance(part, Indexed) and isinstance(part.index, Indexed) and part.base in self.samples
        }
        for law in (law for law in self.laws if law.span and "masses" in law.parameters):
            masses = law.parameters["masses"]
            if isinstance(masses, Reduction) and isinstance(masses.span, IndexRange):
                found[law.names[0]] = masses.span
            elif (shape := Shapes(self.shapes).of(masses)).is_vector:
                found[law.names[0]] = IndexRange("k", ONE, shape.rows)
        return found

    @property
    def assumptions(self) -> tuple[Node, ...]:
        """The facts, and what the laws need of their arguments."""
        return tuple(dict.fromkeys((*self.facts, *(fact for law in self.laws for fact in law.ranges))))
