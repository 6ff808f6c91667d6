"""Declares shore.h to ctypes, which would wrap an integer or cut a string short unless it is checked here first."""

import ctypes
import json
import operator
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, SupportsIndex

from ._errors import BY_STATUS, Error, InvalidError, TooLargeError

_LIBRARY = "libshore.so.0"

MAX_DIMS = 16
APPEND = ALL_ROWS = 2**64 - 1

Report = dict[str, Any]


class Ref(ctypes.Structure):
    """shore_ref"""

    _fields_ = (("doid", c_char_p), ("column", c_char_p), ("row", c_uint64), ("rows", c_uint64))


class Cells(ctypes.Structure):
    """shore_cells"""

    _fields_ = (
        ("datatype", c_int),
        ("ndim", c_uint32),
        ("shape", c_uint64 * MAX_DIMS),
        ("rows", c_uint64),
        ("data", c_void_p),
        ("size", c_size_t),
        ("capacity", c_size_t),
        ("offsets", c_void_p),
        ("reserved", c_uint64 * 4),
    )


_PROTOTYPES = {
    "shore_open": (c_int, POINTER(c_void_p), c_char_p, c_char_p),
    "shore_flush": (c_int, c_void_p, c_char_p),
    "shore_close": (c_int, c_void_p),
    "shore_put": (c_int, c_void_p, POINTER(Ref), POINTER(Cells), POINTER(c_uint64), c_char_p),
    "shore_get": (c_int, c_void_p, POINTER(Ref), POINTER(Cells), c_char_p),
    "shore_query": (c_int, c_void_p, POINTER(Ref), POINTER(c_char_p), c_char_p),
    "shore_delete": (c_int, c_void_p, POINTER(Ref), c_char_p),
    "shore_copy": (c_int, c_void_p, POINTER(Ref), POINTER(Ref), c_char_p),
    "shore_move": (c_int, c_void_p, POINTER(Ref), POINTER(Ref), c_char_p),
    "shore_manage": (c_int, c_void_p, c_char_p, POINTER(Ref), POINTER(c_char_p), c_char_p),
    "shore_error": (c_char_p,),
    "shore_reply": (c_char_p,),
    "shore_free": (None, c_void_p),
}


def _find() -> str:
    """libshore looks for its plugins beside the path that it was loaded by, so that is resolved."""
    link = Path(__file__).with_name("libshore.link")
    if link.is_symlink():
        return str(link.resolve())

    # A wheel has no links, but pip records where it has put each file.
    from importlib import metadata

    installed = metadata.distributions(name="shore", path=[str(link.parent.parent)])
    files = [file for each in installed for file in each.files or () if file.name == _LIBRARY]
    return str(Path(str(files[0].locate())).resolve()) if files else _LIBRARY


def _load() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(_find())
    except OSError as error:
        raise ImportError(f"{error}; the package needs the library that `meson install` puts beside it") from None

    for name, (result, *parameters) in _PROTOTYPES.items():
        function = getattr(loaded, name)
        function.restype = result
        function.argtypes = parameters
    return loaded


library = _load()


def failure(status: int) -> Error:
    """The exception for the status that this thread's last call returned."""
    message = library.shore_error().decode(errors="replace")
    return BY_STATUS.get(status, Error)(message)


def parse_report(text: bytes | None) -> Report:
    report: Report = json.loads(text) if text else {}
    return report


def take_report(call: Callable[[c_char_p], None]) -> Report:
    """The JSON that `call` has the library allocate in its argument."""
    text = c_char_p()
    try:
        call(text)
        return parse_report(text.value)
    finally:
        library.shore_free(text)


def encode_text(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise InvalidError(f"text must be valid Unicode: {error}") from None


def require_name(name: object) -> str:
    if not isinstance(name, str):
        raise InvalidError(f"a name must be a str, not {type(name).__name__}")
    return name


def encode_name(name: str | None) -> bytes | None:
    if name is None:
        return None
    if "\0" in require_name(name):
        raise InvalidError(f"the name {name!r} holds a NUL")
    return encode_text(name)


def integer(value: SupportsIndex, role: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise InvalidError(f"{role} must be an integer, not {type(value).__name__}") from None


def row_number(value: SupportsIndex, role: str) -> int:
    """A row or a count of rows that cannot be taken for APPEND or ALL_ROWS."""
    number = integer(value, role)
    if number < 0:
        raise InvalidError(f"{role} is {number}, but cannot be negative")
    if number >= ALL_ROWS:
        raise TooLargeError(f"{role} is too large: row numbers are below 2^62")
    return number


def reference(doid: str | None, column: str | None, row: int = 0, rows: int = ALL_ROWS) -> Ref:
    return Ref(encode_name(doid), encode_name(column), row, rows)
