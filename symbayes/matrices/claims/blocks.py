"""Partitioned matrices, worked block by block."""

from collections.abc import Iterator, Sequence
from functools import reduce

from symbayes.algebra.matrices import MatrixAlgebra
from symbayes.algebra.matrices.polynomial import scalar
from symbayes.syntax.matrices import Shape, identity, inverse, transpose, zeros
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import ONE, ZERO, Add, Call, Div, Group, Mul, Neg, Node, Pow, add, call
from symbayes.syntax.walk import literal, rewrite

Grid = list[list[Node]]


def in_blocks(algebra: MatrixAlgebra, formula: Node) -> Iterator[tuple[Prose, Node]]:
    """The formula with its products, sums and transposes of partitioned matrices worked, and then its determinants."""
    blocks = _Blocks(algebra)
    if (worked := rewrite(formula, blocks.worked)) != formula:
        yield say("Work block by block."), worked
    if (eliminated := rewrite(worked, blocks.determinant)) != worked:
        yield say("Eliminate a block, which leaves a triangular matrix with the same determinant."), eliminated


def block_pairs(algebra: MatrixAlgebra, left: Node, right: Node) -> list[tuple[Node, Node]] | None:
    """The blocks that must agree, if the two are partitioned alike."""
    grids = _Blocks(algebra).alike((left, right))
    if grids is None:
        return None
    return [pair for rows in zip(*grids, strict=True) for pair in zip(*rows, strict=True)]


class _Blocks:
    def __init__(self, algebra: MatrixAlgebra) -> None:
        self.algebra, self.shapes = algebra, algebra.shapes

    def grid(self, matrix: Node) -> Grid:
        """With each plain 0 given its shape. What is not partitioned is one block."""
        if not isinstance(matrix, Group):
            return [[matrix]]
        rows = [[*row.items] if isinstance(row, Group) else [row] for row in matrix.items]

        def size(line: Sequence[Node], axis: int) -> Node:
            return self.shapes.of(next((each for each in line if each != ZERO), ZERO))[axis]

        columns = [*zip(*rows, strict=True)]
        return [
            [zeros(Shape(size(row, 0), size(columns[at], 1))) if each == ZERO else each for at, each in enumerate(row)]
            for row in rows
        ]

    def layout(self, grid: Grid) -> tuple[list[Node], list[Node]]:
        return [self.shapes.of(row[0]).rows for row in grid], [self.shapes.of(each).columns for each in grid[0]]

    def written(self, grid: Grid) -> Node:
        rows = [[self.algebra.kept(each) for each in row] for row in grid]
        if not rows[0][1:]:
            return Group("[]", tuple(row[0] for row in rows)) if rows[1:] else rows[0][0]
        return Group("[]", tuple(Group("[]", tuple(row)) for row in rows))

    def alike(self, matrices: Sequence[Node]) -> list[Grid] | None:
        """In the partition of the first that has one. Zero and a multiple of the identity take any."""
        heights, widths = layout = self.layout(self.grid(next(each for each in matrices if isinstance(each, Group))))
        form, grids = self.algebra.form(expands=False), []
        for each in matrices:
            if isinstance(each, Group):
                grids.append(self.grid(each))
                continue
            if any(terms := form.of(each).terms) or (terms and heights != widths):
                return None
            scale = form.tree(scalar(terms[()])) if terms else ZERO
            grids.append(
                [
                    [scale * identity(h) if terms and j == k else zeros(Shape(h, w)) for k, w in enumerate(widths)]
                    for j, h in enumerate(heights)
                ]
            )
        return grids if all(self.layout(each) == layout for each in grids) else None

    def worked(self, part: Node) -> Node:
        if not any(isinstance(each, Group) for each in part.children()):
            return part
        match part:
            case Call("transpose", (inside,)):
                return self.written([[*map(transpose, line)] for line in zip(*self.grid(inside), strict=True)])
            case Call("tr", (inside,)) if self._is_square(grid := self.grid(inside)):
                return self.algebra.kept(add(call("tr", row[at]) for at, row in enumerate(grid)))
            case Call("norm", (inside,)):
                return call("sqrt", add(call("norm", each) ** 2 for row in self.grid(inside) for each in row))
            case Neg(inside):
                return self.worked(Mul((-ONE, inside)))
            case Div(inside, bottom):
                return self.worked(Mul((ONE / bottom, inside)))
            case Add(terms) if grids := self.alike(terms):
                rows = zip(*grids, strict=True)
                return self.written([[add(each) for each in zip(*own, strict=True)] for own in rows])
            case Pow(base, exponent) if (power := literal(exponent)) in (2, 3, 4):
                return self.worked(Mul((base,) * int(power)))
            case Mul(factors):
                scalars, chain = self.shapes.split(factors)
                scalars, chain = ([], [*factors]) if scalars == [part] else ([*map(self.worked, scalars)], chain)
                if not chain:
                    return Mul(tuple(scalars))
                if grid := reduce(self._times, map(self.grid, chain)):
                    return self.written([[Mul((*scalars, each)) for each in row] for row in grid])
        return part

    def _times(self, left: Grid, right: Grid) -> Grid:
        """Empty if their partitions do not fit."""
        if not left or self.layout(left)[1] != self.layout(right)[0]:
            return []
        columns = [*zip(*right, strict=True)]
        return [[self.algebra.kept(add(map(Mul, zip(row, each, strict=True)))) for each in columns] for row in left]

    def _is_square(self, grid: Grid) -> bool:
        heights, widths = self.layout(grid)
        return heights == widths

    def determinant(self, part: Node) -> Node:
        match part:
            case Call("det", (Group() as inside,)) if self._is_square(grid := self.grid(inside)):
                return self._determinant(grid) or part
        return part

    def _determinant(self, grid: Grid) -> Node | None:
        if not grid[1:]:
            return call("det", grid[0][0])
        if all(self.shapes.of(each).is_scalar for each in grid[0]) and len(grid) <= 4:
            minors = ([row[:at] + row[at + 1 :] for row in grid[1:]] for at in range(len(grid)))
            terms = (Mul((each, self._determinant(own) or ZERO)) for each, own in zip(grid[0], minors, strict=True))
            return self.algebra.kept(add(-each if at % 2 else each for at, each in enumerate(terms)))
        if len(grid) > 2:
            return None
        (a, b), (c, d) = grid
        if any(self.algebra.equal(each, ZERO) for each in (b, c)):
            return call("det", a) * call("det", d)
        for pivot, other, row, column in ((a, d, c, b), (d, a, b, c)):
            if self.algebra.is_invertible(pivot):
                return call("det", pivot) * call("det", self.algebra.kept(other - Mul((row, inverse(pivot), column))))
        return None
