"""What runs the engine in a browser: Pyodide, the libraries and a maths font, fetched once and packed small."""

import gzip
import json
import shutil
import subprocess
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from symbayes.errors import SymbayesError

# Raise these three together: the platform is that of Pyodide's Python.
_PYODIDE, _PYTHON, _PLATFORM = "314.0.8", "3.14", "pyemscripten_2026_0_wasm32"
_FONT = "5.3.0"  # of STIX Two Math, since a phone may have no font that can stretch a bracket
_FROM_NPM = {
    f"pyodide@{_PYODIDE}": f"pyodide-{_PYODIDE}.tgz",
    f"@fontsource/stix-two-math@{_FONT}": f"fontsource-stix-two-math-{_FONT}.tgz",
}
_AS_INSTALLED = ("sympy", "mpmath")  # so that the browser's derivations are those of this machine
_OTHER_WHEELS = ("numpy", "python_calamine", "openpyxl", "et_xmlfile", "olefile", "sqlglot")
_UNUSED_FOLDERS = {"tests", "benchmarks", "f2py", "__pycache__"}
_OWN_UNUSED = ("cli/", "web/page/", "web/gallery/")


def fetch(folder: Path) -> None:
    """Downloads whatever the folder lacks, with npm and pip. Nothing that they download is run."""
    packages = [name for name, archive in _FROM_NPM.items() if not (folder / archive).exists()]
    wheels = [pattern.replace("-*", "").replace("-", "==") for pattern in _wheels() if not _wheel(folder, pattern)]
    npm = shutil.which("npm")
    if packages and not npm:
        raise SymbayesError(
            "Pyodide is fetched with npm, which is not installed. Install Node.js, "
            "or pass --runtime DIR with a folder that symbayes site has filled on another machine."
        )
    if packages:
        _download(folder, "npm", [str(npm), "pack", "--silent", "--ignore-scripts", *packages])
    if wheels:
        target = ["--only-binary", ":all:", "--python-version", _PYTHON, "--platform", _PLATFORM]
        _download(folder, "pip", [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", *target, *wheels])


def _download(folder: Path, tool: str, command: Sequence[str]) -> None:
    """In a folder of its own, so that a download that breaks off leaves half of no file."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        run = subprocess.run(command, cwd=scratch, capture_output=True, encoding="utf-8", errors="replace")
        if run.returncode:
            cause = run.stderr.strip().rpartition("\n")[2] or "is this machine online?"
            raise SymbayesError(f"{tool} could not fetch the runtime ({cause}). With no network, pass --runtime DIR.")
        for path in Path(scratch).iterdir():
            path.replace(folder / path.name)


def _wheels() -> list[str]:
    """How each wheel's file name starts."""
    return [*(f"{name}-{version(name)}-*" for name in _AS_INSTALLED), *(f"{name}-*" for name in _OTHER_WHEELS)]


def _wheel(folder: Path, pattern: str) -> Path | None:
    fitting = (path for platform in ("any", _PLATFORM) for path in folder.glob(f"{pattern}-{platform}.whl"))
    return max(fitting, default=None)


def packed(folder: Path) -> dict[str, bytes]:
    """The files of a site's `runtime/`, from a folder that `fetch` has filled. `page/worker.js` reads them.

    No host has to know a type such as .mjs or .wasm, or to compress anything.
    """
    try:
        pyodide, font = (_npm_package(folder / archive) for archive in _FROM_NPM.values())
        return {
            "pyodide.js": pyodide["pyodide.mjs"],
            "pyodide.asm.js": pyodide["pyodide.asm.mjs"],
            "pyodide.asm.wasm.bin": gzip.compress(pyodide["pyodide.asm.wasm"], 6, mtime=0),
            "pyodide-lock.json": pyodide["pyodide-lock.json"],
            "python_stdlib.zip": pyodide["python_stdlib.zip"],
            "packages.bin": _archive(dict(_libraries(folder)) | dict(_own_package())),
            "maths.woff2": font["files/stix-two-math-latin-400-normal.woff2"],
            "maths-licence.txt": font["LICENSE"],
        }
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, KeyError) as error:
        raise SymbayesError(f"A file in {folder} is damaged ({error}). Empty that folder, and try again.") from None


def _npm_package(path: Path) -> dict[str, bytes]:
    with tarfile.open(path) as archive:
        members = ((each.name, archive.extractfile(each)) for each in archive)
        return {name.removeprefix("package/"): content.read() for name, content in members if content}


def _libraries(folder: Path) -> Iterator[tuple[str, bytes]]:
    for wheel in filter(None, (_wheel(folder, pattern) for pattern in _wheels())):
        with zipfile.ZipFile(wheel) as archive:
            for path in map(PurePosixPath, archive.namelist()):
                is_code = path.suffix in (".py", ".so") and _UNUSED_FOLDERS.isdisjoint(path.parts)
                if is_code or (path.name.upper().startswith("LICEN") and path.name != "licenses"):
                    yield str(path), archive.read(str(path))


def _own_package() -> Iterator[tuple[str, bytes]]:
    package = Path(str(files("symbayes")))
    for path in sorted(package.rglob("*")):
        name = path.relative_to(package).as_posix()
        if path.is_file() and "__pycache__" not in name and not name.startswith(_OWN_UNUSED):
            yield f"symbayes/{name}", path.read_bytes()


def _archive(contents: dict[str, bytes]) -> bytes:
    """A line of JSON with each file's name, size and date, and then their bytes. Python is slow to open a tar.

    The date is a checksum. Python goes by the date, so bytecode that a browser has kept is never stale.
    """
    index = [(name, len(content), zlib.crc32(content) >> 1) for name, content in contents.items()]
    return gzip.compress(b"".join((json.dumps(index).encode(), b"\n", *contents.values())), 6, mtime=0)
