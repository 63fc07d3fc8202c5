"""Reading users' text files, and writing ours without ever leaving half of one."""

import os
from collections.abc import Iterable
from pathlib import Path

from symbayes.errors import SymbayesError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SymbayesError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except OSError as error:
        raise SymbayesError(f"Cannot read {path}: {error.strerror}.") from None


def write(path: Path, content: str | bytes, inputs: Iterable[Path] = ()) -> None:
    """Replaces `path` in one move, unless it is one of the `inputs`."""
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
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
