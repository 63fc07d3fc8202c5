"""Settles a formula of a plate model, where a name may have several indices, or one inside another."""

from collections.abc import Iterator
from dataclasses import replace

from symbayes.syntax.reading.drafts import Gather, Subscript
from symbayes.syntax.reading.resolving import Resolver
from symbayes.syntax.tree import Call, Group, Indexed, IndexRange, Name, Node, Reduction, element
from symbayes.syntax.walk import names, walk


class ArrayResolver(Resolver):
    __slots__ = ()

    def __call__(self, part: Node) -> Node:
        match part:
            case Call("Posterior" | "Prior", (Name(name),)) if name in self.scope.axes:
                return part
            case Call("Dirichlet" as name, (Gather("list") as dots,)):
                return Call(name, (self.gather(replace(dots, op="each")),))
            case Reduction(op, body, IndexRange() as span):
                return self.gather(Gather(op, body, span.index, span))
        return Resolver.__call__(self, part)

    def declared(self, name: str) -> str:
        """The index k is not a student's spelling of K."""
        return name if self.is_index(name) else Resolver.declared(self, name)

    def name(self, typed: str) -> Node:
        if (name := self.declared(typed)) in self.scope.axes and name not in self.bound and typed != "pi":
            return element(name, *(Name(axis.index) for axis in self.scope.axes[name]))
        return Resolver.name(self, typed)

    def is_index(self, name: str) -> bool:
        return name in self.bound | self.scope.held or any(name == plate.index for plate in self.scope.plates)

    def subscript(self, typed: str, index: Node) -> Node:
        """`x_{ij}` has two indices if x has."""
        if index == Name("new"):
            return Name(f"{self.declared(typed)}_new")
        axes = self.scope.axes.get(self.declared(typed), ())
        if len(axes) > 1 and isinstance(index, Name) and len(index.id) == len(axes):
            index = Group("()", tuple(map(Name, index.id)))
        return self.element(typed, index) if axes else Resolver.subscript(self, typed, index)

    def element(self, typed: str, index: Node, ranked: bool = False) -> Node:
        if (base := self.declared(typed)) not in self.scope.axes:
            raise self.error(f"{base} has no index in this problem.", base)
        found, axes = Indexed(base, self(index), ranked), self.scope.axes[base]
        if ranked or len(found.indices) != len(axes):
            raise self.error(f"an element of {base} is typed as {base}[{', '.join(a.index for a in axes)}].", base)
        return found

    def gather(self, draft: Gather) -> Node:
        """With no index typed, it runs over those that nothing else holds."""
        if draft.op == "list":
            raise self.error("these dots stand for a list, where one formula is needed.")
        if not draft.index:
            letters = [each for each in dict.fromkeys(self._letters(draft.body)) if self.is_index(each)]
            loose = [each for each in letters if each not in self.scope.held] or letters
            first, *others = [each for each in loose if each not in self.bound] or loose or [""]
            if not first or (others and draft.op not in ("sum", "prod", "min", "max")):
                raise self.error(f"say what this runs over, as in {draft.op}(... for j in 1..m).", at=draft.at)
            return self.gather(replace(draft, index=first, body=draft if others else draft.body))
        body = replace(self, bound=self.bound | {draft.index})(draft.body)
        return Reduction(draft.op, body, draft.span.map(self) if draft.span else self._range(draft, body))

    def _letters(self, part: Node) -> Iterator[str]:
        if isinstance(part, Name):
            yield from (axis.index for axis in self.scope.axes.get(self.declared(part.id), ()))
        elif isinstance(part, Subscript | Indexed) and self.declared(part.base) in self.scope.axes:
            loose = replace(self, scope=replace(self.scope, closed=False))
            found = names(loose.subscript(self.declared(part.base), part.index))
            yield from (each for each in found if each not in self.scope.axes)
        elif not isinstance(part, Gather):
            yield from (each for child in part.children() for each in self._letters(child))
        elif part.index:
            yield from (each for each in self._letters(part.body) if each != part.index)

    def _range(self, draft: Gather, body: Node) -> IndexRange:
        """That of the law which has this letter, or else of the axis that it stands on."""
        index = draft.index or ""
        elements = (part for part in walk(body) if isinstance(part, Indexed))
        pairs = (pair for each in elements for pair in zip(each.indices, self.scope.axes[each.base], strict=True))
        on_axes = {replace(axis, index=index) for at, axis in pairs if at == Name(index)}
        stated = {plate for plate in self.scope.plates if plate.index == index}
        fitting = {each for each in stated if not on_axes or any(each.high == axis.high for axis in on_axes)}
        if len(found := fitting or on_axes) != 1:
            raise self.error(f"say what {index} runs over, as in for {index} in 1..m.", at=draft.at)
        return found.pop()
