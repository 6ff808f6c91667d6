"""SHORE as storage for the drops of DALiuGE graphs.

In a graph, a data drop has the dropclass shore.daliuge.ShoreDROP, and the parameters of that class.
"""

import functools
import io
import os
import urllib.parse
from collections.abc import Iterator
from typing import Any

import numpy as np
from dlg.data.drops.data_base import DataDROP
from dlg.data.io import DataIO, OpenMode
from dlg.meta import dlg_int_param, dlg_string_param

from ._cells import Array
from ._errors import InvalidError, NotFoundError
from ._options import AS_STORED
from ._store import Store

__all__ = ["ShoreColumnIO", "ShoreDROP", "ShoreIO"]

_BYTES_COLUMN = "bytes"
_PIECE_BYTES = 8 << 20


class ShoreIO(DataIO):  # type: ignore[misc]
    """A stream of bytes, kept as the uint8 column "bytes" of an object. What was written appears when it is closed."""

    def __init__(self, store: Store, doid: str, column: str = _BYTES_COLUMN) -> None:
        super().__init__()
        self.store, self.doid, self.column = store, doid, column
        self._pieces: Iterator[bytes] = iter(())
        self._unread = io.BytesIO()
        self._written = 0

    def exists(self) -> bool:
        return self._size() >= 0

    def delete(self) -> None:
        if self.exists():
            self.store.delete(self.doid, self.column)

    def buffer(self) -> bytes:
        return b"".join(self._read_pieces())

    def _open(self, **_: object) -> None:
        self._written = 0
        if self._mode == OpenMode.OPEN_READ:
            self._pieces, self._unread = self._read_pieces(), io.BytesIO()
            return

        self._draft = f"daliuge-{os.urandom(8).hex()}"
        self._begin()

    def _read(self, count: int = 65536, **_: object) -> bytes:
        data = self._unread.read(count)
        while (count < 0 or len(data) < count) and (piece := next(self._pieces, None)) is not None:
            self._unread = io.BytesIO(piece)
            data += self._unread.read(count - len(data) if count >= 0 else -1)
        return data

    def _write(self, data: bytes | memoryview | str, **_: object) -> int:
        encoded = data.encode() if isinstance(data, str) else bytes(data)
        self._take(encoded)
        return len(encoded)

    def _close(self, **_: object) -> None:
        if self._mode == OpenMode.OPEN_WRITE:
            self._publish()

    def _size(self, **_: object) -> int:
        try:
            return self._measure()
        except NotFoundError:
            return -1

    def _measure(self) -> int:
        return int(self.store.query(self.doid, self.column, omit="storage")["rows"])

    def _read_pieces(self) -> Iterator[bytes]:
        size = self._measure()
        for start in range(0, size, _PIECE_BYTES):
            yield self._get(start, min(_PIECE_BYTES, size - start)).tobytes()

    def _get(self, row: int, rows: int) -> Array:
        return self.store.get(self.doid, self.column, row, rows, **AS_STORED)

    def _begin(self) -> None:
        self._take(b"")

    def _take(self, data: bytes) -> None:
        self._append(np.frombuffer(data, np.uint8))

    def _append(self, cells: Array) -> None:
        self.store.put(self._draft, self.column, cells, self._written, draft=True, ack="buffered", verbatim=True)
        self._written += len(cells)

    def _publish(self) -> None:
        self.store.move(self._draft, self.doid, self.column, draft=True, overwrite=True)
        self.store.delete(self._draft, draft=True)


class ShoreColumnIO(ShoreIO):
    """Rows of a column of numbers as the stream of a .npy file, which is how DALiuGE's applications pass arrays.

    Writing puts the array's rows from `row` on, and leaves the column's other rows alone.
    """

    def __init__(self, store: Store, doid: str, column: str, row: int = 0, rows: int | None = None) -> None:
        super().__init__(store, doid, column)
        self.row, self.rows = row, rows

    def delete(self) -> None:
        """The rows are only referred to, so they stay."""

    def _describe(self) -> tuple[Array, int, bytes]:
        """An array of no rows, the number of rows, and the header of the file."""
        none = self._get(0, 0)
        if none.dtype.hasobject:
            raise InvalidError(f"{self.doid}/{self.column} holds strings or bytes, which a .npy stream cannot")

        rows = max(super()._measure() - self.row, 0) if self.rows is None else self.rows
        header = io.BytesIO()
        fields = np.lib.format.header_data_from_array_1_0(none) | {"shape": (rows, *none.shape[1:])}
        np.lib.format.write_array_header_1_0(header, fields)
        return none, rows, header.getvalue()

    def _measure(self) -> int:
        none, rows, header = self._describe()
        return len(header) + rows * _row_bytes(none.dtype, none.shape)

    def _read_pieces(self) -> Iterator[bytes]:
        none, rows, header = self._describe()
        step = max(_PIECE_BYTES // max(_row_bytes(none.dtype, none.shape), 1), 1)
        yield header
        for start in range(0, rows, step):
            yield self._get(self.row + start, min(step, rows - start)).tobytes()

    def _begin(self) -> None:
        self._file = io.BytesIO()

    def _take(self, data: bytes) -> None:
        self._file.write(data)

    def _publish(self) -> None:
        self._file.seek(0)
        try:
            array = np.lib.format.read_array(self._file, allow_pickle=False)
        except ValueError as error:
            raise InvalidError(f"what was written to {self.doid}/{self.column} is no .npy array: {error}") from None
        if self.rows is not None and array.shape[:1] != (self.rows,):
            raise InvalidError(f"the drop stands for {self.rows} rows, but an array of {array.shape} was written")
        self.store.put(self.doid, self.column, array, self.row)


def _row_bytes(dtype: np.dtype[Any], shape: tuple[int, ...]) -> int:
    return int(np.prod(shape[1:])) * dtype.itemsize


class ShoreDROP(DataDROP):  # type: ignore[misc]
    """Without `column`, a stream of bytes in the object `doid`. With it, a reference to rows of that column.

    url   of the store; by default the node manager's $SHORE_URL
    doid  by default daliuge/SESSION/UID
    row   the first
    rows  how many; by default through the last

    An application may read and write a reference as a .npy stream, or use `store` and these parameters itself.
    """

    url = dlg_string_param("url", "")
    doid = dlg_string_param("doid", "")
    column = dlg_string_param("column", "")
    row = dlg_int_param("row", 0)
    rows = dlg_int_param("rows", None)

    def initialize(self, **parameters: object) -> None:
        super().initialize(**parameters)
        self.doid = self.doid or f"daliuge/{self._dlg_session_id or 'no-session'}/{self.uid}"
        self.row = self.row or 0
        self.rows = None if self.rows == "" else self.rows

    @property
    def store(self) -> Store:
        return _shared_store(self.url or None)

    def getIO(self) -> ShoreIO:  # noqa: N802 - DALiuGE's name
        if self.column:
            return ShoreColumnIO(self.store, self.doid, self.column, self.row, self.rows)
        return ShoreIO(self.store, self.doid)

    def delete(self) -> None:
        """Removes a stream, and its object if that has nothing else."""
        if self.column or not self.exists():
            return
        report = self.store.query(self.doid, omit="storage")
        alone = list(report["columns"]) == [_BYTES_COLUMN] and not report["objects"]
        self.store.delete(self.doid, None if alone else _BYTES_COLUMN)

    @property
    def dataURL(self) -> str:  # noqa: N802 - DALiuGE's name
        query = {"url": self.url, "column": self.column, "row": self.row or "", "rows": self.rows or ""}
        given = urllib.parse.urlencode({key: value for key, value in query.items() if value != ""})
        return urllib.parse.urlunsplit(("shore", "", urllib.parse.quote(self.doid), given, ""))


@functools.cache
def _shared_store(url: str | None) -> Store:
    """A graph may have millions of drops."""
    return Store(url)
