"""SHORE stores tables of N-dimensional cells, which any number of processes read and write at once.

with shore.open("my-store") as store:
    first = store.put("obs1", "DATA", numpy.zeros((10, 64), "complex64"))
    cells = store.get("obs1", "DATA", first, 10, slice=numpy.s_[:8])
"""

from ._errors import (
    BadConfigError,
    BusyError,
    ChangedError,
    ClosedError,
    DamagedError,
    DeniedError,
    ElsewhereError,
    Error,
    ExistsError,
    InvalidError,
    IoError,
    MismatchError,
    NoMemoryError,
    NoSpaceError,
    NotFoundError,
    TimedOutError,
    TooLargeError,
    TooNewError,
    TooSmallError,
    UnreachableError,
    UnsupportedError,
    UnwrittenError,
)
from ._recipes import recipe, recipes
from ._store import Store, last_reply, open  # noqa: A004 - the name that gzip and tarfile use too
from ._views import Column, Object

__all__ = [
    "BadConfigError",
    "BusyError",
    "ChangedError",
    "ClosedError",
    "Column",
    "DamagedError",
    "DeniedError",
    "ElsewhereError",
    "Error",
    "ExistsError",
    "InvalidError",
    "IoError",
    "MismatchError",
    "NoMemoryError",
    "NoSpaceError",
    "NotFoundError",
    "Object",
    "Store",
    "TimedOutError",
    "TooLargeError",
    "TooNewError",
    "TooSmallError",
    "UnreachableError",
    "UnsupportedError",
    "UnwrittenError",
    "last_reply",
    "open",
    "recipe",
    "recipes",
]
