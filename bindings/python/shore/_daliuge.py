"""DALiuGE's DataIO and DataDROP on a store."""

import functools
import io
import os
import urllib.parse
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
from dlg.data.drops.data_base import DataDROP
from dlg.data.io import DataIO, OpenMode
from dlg.meta import dlg_int_param, dlg_string_param

from ._cells import Array, bytes_per_row
from ._errors import InvalidError, NotFoundError
from ._options import AS_STORED
from ._store import Store

_BYTES_COLUMN = "bytes"
_PIECE_BYTES = 8 << 20


class _ColumnStream(DataIO):  # type: ignore[misc]
    """A stream that is read from a column a piece at a time, and of which nothing shows until it is closed."""

    def __init__(self, store: Store, doid: str, column: str) -> None:
        super().__init__()
        self._store, self._doid, self._column = store, doid, column
        self._pieces: Iterator[bytes] = iter(())
        self._unread = io.BytesIO()

    @abstractmethod
    def _measure(self) -> int: ...

    @abstractmethod
    def _read_pieces(self) -> Iterator[bytes]: ...

    @abstractmethod
    def _begin(self) -> None: ...

    @abstractmethod
    def _take(self, data: bytes) -> None: ...

    @abstractmethod
    def _publish(self) -> None: ...

    def exists(self) -> bool:
        return self._size() >= 0

    def buffer(self) -> bytes:
        return b"".join(self._read_pieces())

    def _open(self, **_: object) -> None:
        if self._mode == OpenMode.OPEN_READ:
            self._pieces, self._unread = self._read_pieces(), io.BytesIO()
        else:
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

    def _count_rows(self) -> int:
        return int(self._store.query(self._doid, self._column, omit="storage")["rows"])

    def _get(self, row: int, rows: int) -> Array:
        return self._store.get(self._doid, self._column, row, rows, **AS_STORED)

    def _get_pieces(self, row: int, rows: int, row_bytes: int) -> Iterator[bytes]:
        step = max(_PIECE_BYTES // max(row_bytes, 1), 1)
        for done in range(0, rows, step):
            yield self._get(row + done, min(step, rows - done)).tobytes()


class ShoreIO(_ColumnStream):
    """A stream of bytes, kept as the uint8 column "bytes" of an object. What was written appears when it is closed."""

    __module__ = "shore.daliuge"

    def __init__(self, store: Store, doid: str) -> None:
        super().__init__(store, doid, _BYTES_COLUMN)

    def delete(self) -> None:
        """Removes the stream, and its object if that has nothing else."""
        if not self.exists():
            return
        report = self._store.query(self._doid, omit="storage")
        alone = list(report["columns"]) == [self._column] and not report["objects"]
        self._store.delete(self._doid, None if alone else self._column)

    def _measure(self) -> int:
        return self._count_rows()

    def _read_pieces(self) -> Iterator[bytes]:
        yield from self._get_pieces(0, self._count_rows(), 1)

    def _begin(self) -> None:
        self._draft, self._written = f"daliuge-{os.urandom(8).hex()}", 0
        self._take(b"")

    def _take(self, data: bytes) -> None:
        cells = np.frombuffer(data, np.uint8)
        self._store.put(self._draft, self._column, cells, self._written, draft=True, ack="buffered", verbatim=True)
        self._written += len(cells)

    def _publish(self) -> None:
        self._store.move(self._draft, self._doid, self._column, draft=True, overwrite=True)
        self._store.delete(self._draft, draft=True)


class ShoreColumnIO(_ColumnStream):
    """Rows of a column of numbers as the stream of a .npy file, which is how DALiuGE's applications pass arrays.

    Writing puts the array's rows from `row` on, and leaves the column's other rows alone.
    """

    __module__ = "shore.daliuge"

    def __init__(self, store: Store, doid: str, column: str, row: int = 0, rows: int | None = None) -> None:
        super().__init__(store, doid, column)
        self._row, self._rows = row, rows

    def delete(self) -> None:
        """The rows are only referred to, so they stay."""

    def _describe(self) -> tuple[bytes, int, int]:
        """The header of the file, the number of rows, and the bytes of each."""
        none = self._get(0, 0)
        if none.dtype.hasobject:
            raise InvalidError(f"{self._doid}/{self._column} holds strings or bytes, which a .npy stream cannot")

        rows = max(self._count_rows() - self._row, 0) if self._rows is None else self._rows
        header = io.BytesIO()
        fields = np.lib.format.header_data_from_array_1_0(none) | {"shape": (rows, *none.shape[1:])}
        np.lib.format.write_array_header_1_0(header, fields)
        return header.getvalue(), rows, bytes_per_row(none.shape, none.dtype)

    def _measure(self) -> int:
        header, rows, row_bytes = self._describe()
        return len(header) + rows * row_bytes

    def _read_pieces(self) -> Iterator[bytes]:
        header, rows, row_bytes = self._describe()
        yield header
        yield from self._get_pieces(self._row, rows, row_bytes)

    def _begin(self) -> None:
        self._file = io.BytesIO()

    def _take(self, data: bytes) -> None:
        self._file.write(data)

    def _publish(self) -> None:
        self._file.seek(0)
        try:
            array = np.lib.format.read_array(self._file, allow_pickle=False)
        except ValueError as error:
            raise InvalidError(f"what was written to {self._doid}/{self._column} is no .npy array: {error}") from None
        if self._rows is not None and array.shape[:1] != (self._rows,):
            raise InvalidError(f"the drop stands for {self._rows} rows, but an array of {array.shape} was written")
        self._store.put(self._doid, self._column, array, self._row)


class ShoreDROP(DataDROP):  # type: ignore[misc]
    """Without `column`, a stream of bytes in the object `doid`. With it, a reference to rows of that column.

    url   of the store; by default the node manager's $SHORE_URL
    doid  by default daliuge/SESSION/UID
    row   the first
    rows  how many; by default through the last

    An application may read and write a reference as a .npy stream, or use `store` and these parameters itself.
    """

    __module__ = "shore.daliuge"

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

    def getIO(self) -> ShoreIO | ShoreColumnIO:  # noqa: N802 - DALiuGE's name
        if self.column:
            return ShoreColumnIO(self.store, self.doid, self.column, self.row, self.rows)
        return ShoreIO(self.store, self.doid)

    @property
    def dataURL(self) -> str:  # noqa: N802 - DALiuGE's name
        query = {"url": self.url, "column": self.column, "row": self.row or "", "rows": self.rows}
        given = urllib.parse.urlencode({key: value for key, value in query.items() if value not in ("", None)})
        return urllib.parse.urlunsplit(("shore", "", urllib.parse.quote(self.doid), given, ""))


@functools.cache
def _shared_store(url: str | None) -> Store:
    """A graph may have millions of drops."""
    return Store(url)
