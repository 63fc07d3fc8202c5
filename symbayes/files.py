"""Reading users' text files, and writing ours without ever leaving half of one."""

import hashlib
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO, TypeAlias
from urllib.parse import quote

from symbayes.errors import SymbayesError

_RESERVED = re.compile(r"[.~-]|(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.I)  # hidden, an option, or a device
_LONGEST_NAME = 100


@dataclass(frozen=True, slots=True)
class Upload:
    """A file that is only in memory. It is read as a `Path` is."""

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix

    def read_bytes(self) -> bytes:
        return self.content

    def open(self, *, encoding: str) -> TextIO:
        return io.TextIOWrapper(io.BytesIO(self.content), encoding)


@dataclass(frozen=True, slots=True)
class Uploads:
    """A folder that is only in memory. No name leads out of it, since only a name's last part is looked for."""

    files: tuple[Upload, ...] = ()

    def __truediv__(self, name: str) -> Upload:
        for file in (each for each in self.files if each.name == Path(name).name):
            return file
        raise SymbayesError(f"Add the file {name}.")


Source: TypeAlias = Path | Upload
Folder: TypeAlias = Path | Uploads


def in_memory(source: Source) -> io.BytesIO:
    return io.BytesIO(source.read_bytes())


def read_text(path: Source) -> str:
    with opened(path) as file:
        return file.read()


@contextmanager
def opened(path: Source) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise SymbayesError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except OSError as error:
        raise SymbayesError(f"Cannot read {path}: {error.strerror}.") from None


def safe_name(text: str) -> str:
    """A file's name, less its suffix, that any system takes as it is. Texts that differ get names that do."""
    name = quote(text, safe="@", errors="backslashreplace")
    if _RESERVED.match(name):
        name = f"%{ord(name[0]):X}{name[1:]}"
    return name if len(name) <= _LONGEST_NAME else f"{name[:60]}~{hashlib.sha256(name.encode()).hexdigest()[:16]}"


def folder(path: Path) -> Path:
    """Makes it, unless it is there."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SymbayesError(f"Cannot make the folder {path}: {error.strerror}.") from None
    return path


def write(path: Path, content: str | bytes, inputs: Iterable[Source] = ()) -> None:
    """Replaces `path` in one move, unless it is one of the `inputs`."""
    if path.exists() and any(isinstance(each, Path) and each.exists() and path.samefile(each) for each in inputs):
        raise SymbayesError(f"{path} is an input, and would be lost. Give the output another name.")
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
    try:
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SymbayesError(f"Cannot write {path}: {error.strerror}.") from None
