"""Objects as mappings, and columns as arrays. They hold only names, so each use sees the store as it is then."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._cells import DTYPES, Array
from ._errors import Error, NotFoundError
from ._indexing import read_rows, select
from ._library import require_name
from ._options import AS_STORED

if TYPE_CHECKING:
    from ._store import Store

_LISTED = 30


class Column:
    """A column as an array whose first axis is rows. Indexing it reads only what is selected.

    It gets and puts the cells as they are stored: no step changes their values.
    """

    __module__ = "shore"

    def __init__(self, store: "Store", doid: str, name: str) -> None:
        self._store, self.doid, self.name = store, doid, name

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_of(self._describe())

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self._describe()["datatype"]]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dimensions(self) -> tuple[str | None, ...]:
        return dimensions_of(self._describe())

    @property
    def attributes(self) -> Mapping[str, Any]:
        return _read_only(self._describe())

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        shape = self.shape
        selection = select(key, shape)
        cell = selection.slice_of(shape)
        box = read_rows(
            selection.axes[0],
            lambda row, rows: self._store.get(self.doid, self.name, row, rows, slice=cell, **AS_STORED),
        )
        return box[tuple(selection.rest)]

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        description = self._describe()
        shape = shape_of(description)
        selection = select(key, shape)
        rows = selection.ranges[0]
        if any(isinstance(item, np.ndarray) for item in selection.rest) or (rows.step > 1 and len(rows) > 1):
            raise IndexError("an assignment is one put, so it takes adjacent rows, and no arrays as indices")

        box = np.empty([len(axis) for axis in selection.ranges], DTYPES[description["datatype"]])
        box[tuple(selection.rest)] = values
        if box.size:
            self._store.put(self.doid, self.name, box, rows[0], slice=selection.slice_of(shape), verbatim=True)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a column can only be read into a copy")
        return np.asarray(self[...], dtype)

    def __repr__(self) -> str:
        title = f"shore.Column {self.doid!r} {self.name!r}"
        try:
            return f"<{title}: {_summary(self._describe())}>"
        except Error as error:
            return f"<{title}: {error}>"

    def _describe(self) -> dict[str, Any]:
        return self._store.query(self.doid, self.name, omit="storage")


class Object(Mapping[str, "Column | Object"]):
    """An object as a mapping of its columns and its sub-objects. A column hides a sub-object of the same name."""

    __module__ = "shore"

    def __init__(self, store: "Store", doid: str) -> None:
        self._store, self.doid = store, doid

    @property
    def attributes(self) -> Mapping[str, Any]:
        return _read_only(self._store.query(self.doid, omit="columns"))

    def __getitem__(self, name: str) -> "Column | Object":
        with contextlib.suppress(NotFoundError):
            self._store.query(self.doid, require_name(name), omit="storage", wait=0)
            return Column(self._store, self.doid, name)
        try:
            return self._store[f"{self.doid}/{name}"]
        except NotFoundError:
            raise NotFoundError(f"{self.doid} has no column and no sub-object {name!r}") from None

    def __iter__(self) -> Iterator[str]:
        description = self._store.query(self.doid, omit="storage")
        return iter(dict.fromkeys([*description["columns"], *description["objects"]]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Object) and (other._store, other.doid) == (self._store, self.doid)

    def __hash__(self) -> int:
        return hash(self.doid)

    def __repr__(self) -> str:
        try:
            description = self._store.query(self.doid, omit="storage")
        except Error as error:
            return f"<shore.Object {self.doid!r}: {error}>"
        columns, children = description["columns"], description["objects"]
        width = max(map(len, columns), default=0)
        lines = [f"{name:{width}}  {_summary(column)}" for name, column in columns.items()]
        return listing(f"<shore.Object {self.doid!r}>", lines + [f"{child}/" for child in children])

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)


def shape_of(description: Mapping[str, Any]) -> tuple[int, ...]:
    return (description["rows"], *description["shape"])


def dimensions_of(description: Mapping[str, Any]) -> tuple[str | None, ...]:
    return tuple(description.get("dimensions") or [None] * len(shape_of(description)))


def listing(title: str, lines: list[str]) -> str:
    more = [f"... and {len(lines) - _LISTED} more"] if len(lines) > _LISTED else []
    return "\n  ".join([title, *lines[:_LISTED], *more])


def _read_only(description: Mapping[str, Any]) -> Mapping[str, Any]:
    """An assignment to a dict would be lost without a word."""
    return MappingProxyType(description["attributes"])


def _summary(description: Mapping[str, Any]) -> str:
    names, shape = dimensions_of(description), shape_of(description)
    axes = ", ".join(f"{name}: {length}" if name else str(length) for name, length in zip(names, shape, strict=True))
    units = description["attributes"].get("units")
    return f"{description['datatype']} ({axes})" + (f" in {units}" if isinstance(units, str) and units else "")
