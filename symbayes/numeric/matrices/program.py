"""Python expressions as a graph, so that what is needed twice, or inside a loop, is computed once."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from symbayes.numeric.naming import Namer
from symbayes.numeric.numpy_code import quoted

_LONGEST = 96  # characters of an expression that has no name
_TEST = re.compile(r"{} [<>=!&|]|np.all|_is_|{}.(definite|regular)")
_SPELLINGS = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?<=\w) \*\* (?=\d)""")


def _as_formatted(found: re.Match[str]) -> str:
    """A string in double quotes, and a square with no spaces, as formatters have them."""
    return found[0].strip() if found[0] == " ** " else quoted(ast.literal_eval(found[0]))


@dataclass(frozen=True, eq=False)
class Code:
    """`template` has a {} for each of the `parts`. With `parameters` it is a function, which returns its one part."""

    template: str
    parts: tuple["Code", ...]
    parameters: tuple[str, ...]
    free: frozenset[str]  # the parameters of enclosing functions on which it depends


class Program:
    def __init__(self, taken: Iterable[str]) -> None:
        self.namer = Namer(taken)
        self.wishes: dict[Code, str] = {}  # for the names of variables
        self.hints: dict[Code, str] = {}  # for those that turn out to need a variable
        self._variables: dict[Code, str] = {}
        self._made: dict[object, Code] = {}
        self._parameters: dict[tuple[str, int], str] = {}

    def __call__(self, template: str, *parts: Code) -> Code:
        return self._one(template, parts, (), frozenset().union(*(part.free for part in parts)))

    def _one(self, template: str, parts: tuple[Code, ...], parameters: tuple[str, ...], free: frozenset[str]) -> Code:
        return self._made.setdefault((template, parts, parameters), Code(template, parts, parameters, free))

    def text(self, words: str) -> Code:
        return self(repr(words))

    def call(self, function: str, *parts: Code) -> Code:
        return self(f"{function}({', '.join(['{}'] * len(parts))})", *parts)

    def listed(self, parts: Iterable[Code]) -> Code:
        own = tuple(parts)
        return self(f"[{', '.join(['{}'] * len(own))}]", *own)

    def named(self, wish: str, code: Code) -> Code:
        self.wishes.setdefault(code, wish)
        return code

    def parameter(self, wish: str, depth: int) -> Code:
        """Functions that are nested equally deep share their parameters, so that equal functions are one."""
        if (wish, depth) not in self._parameters:
            self._parameters[wish, depth] = self.namer.fresh(wish, any_case=False)
        name = self._parameters[wish, depth]
        return self._one(name, (), (), frozenset([name]))

    def function(self, parameters: Sequence[Code], body: Code) -> Code:
        own = tuple(each.template for each in parameters)
        return self._one("", (body,), own, body.free.difference(own))

    def variable(self, code: Code) -> str:
        """Its name, which is the same in each function that computes it."""
        if code not in self._variables:
            wish = self.wishes.get(code) or self.hints.get(code) or "part"
            self._variables[code] = self.namer.fresh(wish, any_case=False)
        return self._variables[code]

    def is_made(self, code: Code, *templates: str) -> bool:
        """Whether some code so far has it as its first part, in a template that starts as one of these does."""
        return any(each.parts[:1] == (code,) and each.template.startswith(templates) for each in self._made.values())

    def uses(self, *roots: Code) -> Counter[Code]:
        uses, pending = Counter[Code](), [*roots]
        while pending:
            uses[code := pending.pop()] += 1
            pending += code.parts if uses[code] == 1 else ()
        return uses

    def inline(self, code: Code) -> str:
        return code.template.format(*(f"({self.inline(each)})" for each in code.parts)) if code.parts else code.template

    def lines(self, statements: Sequence[Code], returned: Code) -> list[str]:
        block = _Block(self, self.uses(*dict.fromkeys(statements), returned))
        for statement in dict.fromkeys(statements):
            block.lines.append(block.spelt(statement))
        return block.ending_in(returned)


@dataclass
class _Block:
    """The body of one function."""

    program: Program
    uses: Counter[Code]
    outer: "_Block | None" = None
    parameters: tuple[str, ...] = ()
    lines: list[str] = field(default_factory=list)
    names: dict[Code, str] = field(default_factory=dict)

    def ending_in(self, returned: Code) -> list[str]:
        is_new = returned.free.intersection(self.parameters) and returned not in self.names and not returned.parameters
        last = f"return {self.spelt(returned) if is_new or not self.outer else self.expression(returned)}"
        return [*self.lines, last]

    def spelt(self, code: Code) -> str:
        if not code.parts:
            return code.template
        text = ast.unparse(ast.parse(code.template.format(*(f"({self.expression(each)})" for each in code.parts))))
        return _SPELLINGS.sub(_as_formatted, text)

    def expression(self, code: Code, is_kept: bool = False) -> str:
        if not code.parts or code in self.names:
            return self.names.get(code, code.template)
        if self.outer and code.free.isdisjoint(self.parameters):
            return self.outer.expression(code, is_kept=True)
        wish = self.program.wishes.get(code)
        if code.parameters:
            body = _Block(self.program, self.uses, self, code.parameters).ending_in(code.parts[0])
            own = self.program.hints.get(code.parts[0], "")
            name = self.program.namer.fresh(wish or f"{own}_at_{code.parameters[0]}".lstrip("_"), any_case=False)
            kind = "Truth" if _TEST.match(code.parts[0].template) else "Real"
            kind = "list[Real]" if wish == "gradient" else "list[_Term]" if "_Term(" in body[-1] else kind
            head = f"def {name}({', '.join(f'{each}: Array' for each in code.parameters)}) -> {kind}:"
            self.lines += [*[""] * (self.lines[-1:] != [""]), head, *(line and f"    {line}" for line in body), ""]
        else:
            text = self.spelt(code)
            is_view = code.template in ("{}.T", "{}.mT", "int({})", "{} ** {}", "-{}") and len(text) < 16
            is_view |= code.template.startswith("{{") and len(text) < 40
            if is_view or not (is_kept or wish or self.uses[code] > 1 or len(text) > _LONGEST):
                return text
            name = self.program.variable(code)
            self.lines.append(f"{name} = {text}")
        return self.names.setdefault(code, name)
