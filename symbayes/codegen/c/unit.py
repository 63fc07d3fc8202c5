"""A C file and its header, as they are put together: the public names, the error codes and the functions."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from symbayes.codegen.c.helpers import HELPERS
from symbayes.codegen.checks import glossary
from symbayes.codegen.layout import WIDTH, comment, wrapped
from symbayes.errors import SymbayesError
from symbayes.numeric.naming import Namer, identifier

_INDENT = "    "


def block(head: str, lines: Iterable[str], brace: str = " {") -> str:
    inner = (_INDENT * bool(each) + each for line in lines for each in line.split("\n"))
    return "\n".join(((head + brace).lstrip(), *inner, "}"))


def remark(text: str) -> str:
    """A comment, which no text can end early."""
    lines = comment(re.sub(r"(?<=[*/?])(?=[*/?])", " ", text).split("\n"), " * ")
    return f"/*{lines[0][2:]} */" if len(lines) == 1 and len(lines[0]) < WIDTH - 3 else "\n".join(("/*", *lines, " */"))


def member(declaration: str, about: str) -> str:
    """With its comment beside it if there is room, and otherwise above."""
    said = remark(about)
    is_short = len(_INDENT + declaration + said) < WIDTH
    return f"{declaration} {said}" if is_short else f"{said}\n{declaration}"


def _string(text: str) -> str:
    """In pieces that fit a line. Two question marks could start a trigraph."""
    pieces = re.findall(r".{1,100}(?:\s|$)|.{1,100}", "".join(each if each.isprintable() else " " for each in text))
    return " ".join(json.dumps(each, ensure_ascii=False).replace("??", "?\\?") for each in pieces)


class Unit:
    """Every public name starts with the `name`, so that files with different names link together."""

    def __init__(self, name: str | None) -> None:
        if name is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
            raise SymbayesError(f"{name!r} cannot start a name in C. Use letters, digits and _, as in --name line_fit.")
        self.prefix = name or "estimate"
        self.input, self.result = self.public("input"), self.public("result")
        self.estimate = self.public("estimate") if name else "estimate"
        self.ok = self.public("ok").upper()
        self.failures: dict[str, list[str]] = {}  # what each error code can mean
        self.declarations: list[str] = []
        self.functions: list[str] = []
        self.statics: dict[tuple[str, ...], str] = {}

    def public(self, word: str) -> str:
        return f"{self.prefix}_{word}"

    def fail_unless(self, test: str, code: str, text: str) -> str:
        is_atom = re.fullmatch(r"[\w>.-]+(\([^()]*\))?", test)
        return self.fail_if(f"!{test if is_atom else f'({test})'}", code, text)

    def fail_if(self, test: str, code: str, text: str, shared: bool = True) -> str:
        """A code that is not `shared` has just the one meaning."""
        code = self.public(identifier(code)).upper()
        if not shared:
            earlier = (each for each, texts in self.failures.items() if texts == [text])
            code = next(earlier, None) or Namer(self.failures).fresh(code)
        self.failures[code] = [*dict.fromkeys((*self.failures.get(code, ()), text))]
        return f"if ({test})\n{_INDENT}return {code};"

    def no_data_if(self, test: str) -> str:
        return self.fail_if(test, "no data", "an array is missing, or has no values")

    def pass_on(self, call: str) -> str:
        return f"const int status = {call};\nif (status != {self.ok})\n{_INDENT}return status;"

    def shared(self, wish: str, parameters: Sequence[str], body: Sequence[str]) -> str:
        """The name of a static function, which is written only once however many need it."""
        if (key := (*parameters, *body)) not in self.statics:
            self.statics[key] = Namer(self.statics.values()).fresh(wish)
            self.function(f"static inline int {self.statics[key]}({', '.join(parameters)})", body)
        return self.statics[key]

    def struct(self, name: str, fields: Sequence[str], about: str = "") -> None:
        head = f"{remark(about)}\n" * bool(about) + "typedef struct"
        self.declarations.append(f"{block(head, fields or ['char unused; /* C has no empty struct */'])} {name};")

    def function(self, signature: str, body: Iterable[str], about: str = "") -> None:
        """One that is not static is declared in the header, with the comment."""
        text = _without_unused("\n".join(body)).strip("\n").replace("\n\n\n", "\n\n")
        unused = [name for name in re.findall(r"(\w+)[,)]", signature) if not re.search(rf"(?<![\w>.]){name}\b", text)]
        said = f"{remark(about)}\n" * bool(about)
        if not signature.startswith("static"):
            self.declarations.append(f"{said}{signature};")
            said = ""
        self.functions.append(said + block(signature, (*(f"(void){name};" for name in unused), text), "\n{"))

    def meanings(self) -> dict[str, str]:
        return {self.ok: "no error"} | {code: _joined(texts) for code, texts in self.failures.items()}

    def describe_failures(self) -> None:
        cases = (f"case {code}:\n{_INDENT}return {_string(text)};" for code, text in self.meanings().items())
        switch = "\n".join(("switch (status) {", *cases, f'default:\n{_INDENT}return "unknown status";', "}"))
        self.function(f"const char *{self.public('message')}(int status)", [switch], "What a status means, in words.")

    def interface(self, about: Sequence[str]) -> str:
        guard = f"SYMBAYES_{self.prefix.upper()}_H"
        codes = (member(f"{code}{' = 0' * (code == self.ok)},", text) for code, text in self.meanings().items())
        return _laid_out(
            f"{remark(chr(10).join(about))}\n#ifndef {guard}\n#define {guard}",
            "#include <stddef.h>",
            '#ifdef __cplusplus\nextern "C" {\n#endif',
            block(f"enum {self.public('status')}", codes) + ";",
            *self.declarations,
            "#ifdef __cplusplus\n}\n#endif",
            f"#endif /* {guard} */",
        )

    def source(self, about: Sequence[str], header: str | None) -> str:
        """It includes the `header` or, with none, starts with what that would hold."""
        if header and not re.fullmatch(r"[\w .+-]+", header):
            raise SymbayesError(f"C cannot include a header named {header!r}. Use letters, digits, dots and _.")
        helpers: list[str] = []
        for name, text in reversed(HELPERS.items()):
            code = re.sub(r'/\*.*?\*/|"[^\n]*"', "", "\n".join((*helpers, *self.functions)), flags=re.DOTALL)
            if re.search(rf"(?<![\w>.]){name}\b", code):
                helpers.insert(0, text)
        meanings = glossary("\n".join(self.functions), "units of ROUNDING")
        if meanings and HELPERS["ROUNDING"] in helpers:
            helpers.append(remark("\n".join(meanings)))
        included = f'/* Derived by symbayes. {header} has the model. */\n#include "{header}"\n'
        start = included if header else self.interface(about)
        return f"{start}\n{_laid_out('#include <math.h>', *helpers, *self.functions)}"


def _without_unused(code: str) -> str:
    """A constant may have served only a test that cannot fail."""
    for line, name in reversed(re.findall(r"^(const double (\w+) = .*\n)", code, re.MULTILINE)):
        if not re.search(rf"(?<![\w>.]){name}\b", rest := code.replace(line, "", 1)):
            code = rest
    return code


def _joined(texts: Sequence[str]) -> str:
    """With the start that they share said once."""
    start = next((each for each in ("the model needs ", "the formula needs ") if texts[0].startswith(each)), "")
    if start and all(text.startswith(start) for text in texts):
        return start + ", and ".join(text.removeprefix(start) for text in texts)
    return ", or ".join(texts)


def _laid_out(*parts: str) -> str:
    def lines(line: str) -> Iterator[str]:
        code = line.lstrip()
        return (
            iter([line])
            if code.startswith(("/*", "*")) and not code.endswith(";")
            else wrapped(code, line.removesuffix(code), _INDENT * 2)
        )

    return "\n".join(each for line in "\n\n".join(parts).split("\n") for each in lines(line)) + "\n"
