"""The formulas of an Excel 97 workbook, which no library reads. Names and numbers are those of [MS-XLS]."""

import struct
from collections.abc import Iterator

from symbayes.files import Source, in_memory
from symbayes.sheets.formulas import UNKNOWN, Formulas, Place, column_letters

_FORMULA, _END, _EXTERN_SHEET, _BOUND_SHEET, _ARRAY, _SHARED_FORMULA = 0x06, 0x0A, 0x17, 0x85, 0x221, 0x4BC
_RECORDS = frozenset((_FORMULA, _EXTERN_SHEET, _BOUND_SHEET, _ARRAY, _SHARED_FORMULA))

_SHARED, _TEXT, _ATTRIBUTE, _NAME = 0x01, 0x17, 0x19, 0x23
_CELL, _AREA, _RELATIVE_CELL, _RELATIVE_AREA, _CELL_3D, _AREA_3D = 0x24, 0x25, 0x2C, 0x2D, 0x3A, 0x3B
_TOKENS_BY_SIZE = {  # of what follows the token's first byte; an operator has nothing
    1: (0x1C, 0x1D),
    2: (_TEXT, 0x1E, 0x21, 0x29),
    3: (_ATTRIBUTE, 0x22),
    4: (_SHARED, 0x02, _NAME, _CELL, 0x2A, _RELATIVE_CELL),
    6: (0x26, 0x27, 0x28, 0x39, _CELL_3D, 0x3C),
    7: (0x20,),
    8: (0x1F, _AREA, 0x2B, _RELATIVE_AREA),
    10: (_AREA_3D, 0x3D),
}
_SIZES = {token: size for size, tokens in _TOKENS_BY_SIZE.items() for token in tokens}


def formulas_in(path: Source) -> list[Formulas]:
    """For each sheet in order. A formula's references are spelt out, and its other tokens are given as numbers."""
    import olefile

    with olefile.OleFileIO(in_memory(path)) as container:
        is_older = not container.exists("Workbook")
        stream = container.openstream("Book" if is_older else "Workbook").read()
    starts, links = [], []
    for kind, body in _records(stream, 0):
        if kind == _BOUND_SHEET:
            starts.append(int.from_bytes(body[:4], "little"))
        elif kind == _EXTERN_SHEET:
            links = [sheet for _, sheet, _ in struct.iter_unpack("<3H", body[2 : len(body) - (len(body) - 2) % 6])]
    if is_older and any(kind == _FORMULA for start in starts for kind, _ in _records(stream, start)):
        raise ValueError("its formulas are in the format of Excel 95")
    return [
        _sheet_formulas(stream, start, {link for link, sheet in enumerate(links) if sheet == number})
        for number, start in enumerate(starts)
    ]


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Those that bear on formulas, up to the end of the part of the stream that starts at `at`."""
    header = struct.Struct("<2H").unpack_from
    kind, size = header(stream, at)
    while kind != _END:
        at += 4 + size
        if kind in _RECORDS:
            yield kind, stream[at - size : at]
        kind, size = header(stream, at)


def _sheet_formulas(stream: bytes, start: int, own_links: set[int]) -> Formulas:
    code: dict[Place, bytes] = {}
    for kind, body in _records(stream, start):
        if kind == _FORMULA:
            place, tokens = struct.unpack_from("<2H", body), _counted(body, 20)
            code[place] = code.get(struct.unpack_from("<2H", tokens, 1), b"") if tokens[0] == _SHARED else tokens
        elif kind in (_ARRAY, _SHARED_FORMULA):  # it follows the first cell that uses it
            code[place] = _counted(body, 12 if kind == _ARRAY else 8)
    return {place: " ".join((UNKNOWN, *_words(tokens, place, own_links))) for place, tokens in code.items()}


def _counted(body: bytes, at: int) -> bytes:
    return body[at + 2 : at + 2 + int.from_bytes(body[at : at + 2], "little")]


def _words(tokens: bytes, place: Place, own_links: set[int]) -> Iterator[str]:
    at = 0
    while at < len(tokens):
        token = tokens[at] if tokens[at] < 0x20 else tokens[at] & 0x1F | 0x20  # without its class
        end = at + 1 + _SIZES.get(token, 0)
        data = tokens[at + 1 : end]
        if token == _TEXT:
            end += data[0] * (2 if data[1] & 1 else 1)
        elif token == _ATTRIBUTE and data[0] & 4:  # CHOOSE has a table of jumps
            end += 2 * (int.from_bytes(data[1:], "little") + 1)
        if token in (_CELL, _AREA, _RELATIVE_CELL, _RELATIVE_AREA):
            yield _address(data, place if token >= _RELATIVE_CELL else (0, 0))
        elif token in (_CELL_3D, _AREA_3D):
            yield ("" if int.from_bytes(data[:2], "little") in own_links else "'/'!") + _address(data[2:], (0, 0))
        else:
            yield "name" if token == _NAME else f"0x{tokens[at:end].hex()}"
        at = end


def _address(data: bytes, origin: Place) -> str:
    """The rows come first, then the columns, whose two highest bits say what is counted from `origin`."""
    numbers = struct.unpack(f"<{len(data) // 2}H", data)
    if len(numbers) == 4 and numbers[:2] == (0, 65535):
        return "name"  # a whole column, such as A:A, is no range of rows either
    corners = zip(numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :], strict=True)
    return ":".join(
        column_letters((column + origin[1] * (column >> 14 & 1)) % 256)
        + str((row + origin[0] * (column >> 15)) % 65536 + 1)
        for row, column in corners
    )
