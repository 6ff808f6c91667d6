"""The calls of libshore as methods of a store."""

import os
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_uint64
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from ._address import Url, anchored
from ._attributes import confirm_fill_type, decode_attributes, decode_statistics
from ._cells import Array, cells_into, cells_to_put, confirm_filled, take_array
from ._errors import Error, InvalidError, NotFoundError
from ._handle import Handle
from ._library import (
    ALL_ROWS,
    APPEND,
    Cells,
    Ref,
    Report,
    library,
    parse_report,
    reference,
    require_name,
    row_number,
    take_report,
)
from ._options import AS_STORED, Options, encode_options, pack_ranges, resolve_slice
from ._views import Object, listing
from ._waiting import patiently


class Store:
    """An open store, made by shore.open. Threads may share it, and both processes may use it after a fork.

    A pickled store opens the same URL with the same options; its keys travel as the paths of their files.
    The keyword options of each call are those of the C API. A failure raises a subclass of shore.Error.
    """

    __module__ = "shore"

    def __init__(self, url: Url = None, **options: object) -> None:
        if "slice" in options:
            options["slice"] = resolve_slice(options["slice"], _refuse_open_bounds)
        # These two stay on this side, since a long wait is made of several calls, and only the last may fill.
        self._wait, self._fill = options.get("wait"), options.get("fill")
        self._handle = Handle(_encode_url(url), encode_options(options | {"wait": None, "fill": None}))
        self._address = anchored(url, options)

    def __reduce__(self) -> tuple[Callable[[Url, Options], "Store"], tuple[Url, Options]]:
        self.flush()  # so that the copy sees all that this handle does
        return _reopen, self._address

    def __getitem__(self, doid: str) -> Object:
        self.query(require_name(doid), omit="columns", wait=0)
        return Object(self, doid)

    def __contains__(self, doid: str) -> bool:
        try:
            self[doid]
        except NotFoundError:
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        """The names of the top-level objects."""
        return iter(list[str](self.query()["objects"]))

    def __repr__(self) -> str:
        title = f"shore.Store {self._address[0]!r}" if self._address[0] else "shore.Store"
        try:
            return listing(f"<{title}>", [f"{name}/" for name in self])
        except Error as error:
            return f"<{title}: {error}>"

    def __dask_tokenize__(self) -> bytes:
        """What is read through it may differ each time, so Dask must not take two such arrays for one."""
        return os.urandom(16)

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def put(
        self,
        doid: str,
        column: str | None = None,
        array: ArrayLike | None = None,
        row: SupportsIndex | None = None,
        **options: object,
    ) -> int | None:
        """Writes the array, whose first axis is rows, from `row` on or else after the last row.

        Returns the first row written, or None for a buffered append. With no array it only sets the attributes of the
        column or, with no column either, of the object, and returns None.
        """
        if array is None:
            self._put(reference(doid, column, 0, 0), None, options)
            return None

        cells, _memory = cells_to_put(array)
        at = reference(doid, column, APPEND if row is None else row_number(row, "row"), cells.rows)
        first = self._put(at, cells, options)
        return None if first == APPEND else first

    def reserve(self, doid: str, rows: SupportsIndex, row: SupportsIndex | None = None, **options: object) -> int:
        """Takes rows of all the object's columns, by default the next, and returns the first, at which to put each."""
        first = APPEND if row is None else row_number(row, "row")
        return self._put(reference(doid, None, first, row_number(rows, "rows")), None, options)

    def get(
        self,
        doid: str,
        column: str,
        row: SupportsIndex = 0,
        rows: SupportsIndex | None = None,
        *,
        out: Array | None = None,
        **options: object,
    ) -> Array:
        """Reads rows, by default through the last, into a new array or into `out`, which has their type and shape."""
        at = _rows_reference(doid, column, row, rows)
        if self._wait is not None or self._fill is not None:
            options = _with_defaults(options, wait=self._wait, fill=self._fill)
        if options.get("wait") is None:
            return self._get(at, out, options)
        if rows is None and out is not None and np.ndim(out) and not (options.get("where") or options.get("level")):
            at.rows = len(out)
        return patiently(lambda step: self._get(at, out, step), options, lambda array: rows is None and not len(array))

    def query(
        self,
        doid: str | None = None,
        column: str | None = None,
        row: SupportsIndex = 0,
        rows: SupportsIndex | None = None,
        **options: object,
    ) -> Report:
        """Describes a column, an object or the store. The rows are for `written`, `wait`, `where` and `statistics`."""
        at = _rows_reference(doid, column, row, rows)
        description = patiently(
            lambda step: self._report(library.shore_query, at, options=step),
            _with_defaults(options, wait=self._wait),
            lambda report: column is not None and rows is not None and report["rows"] < at.row + at.rows,
        )
        decode_attributes(description)
        decode_statistics(description)
        return description

    def copy(
        self,
        doid: str,
        to: str,
        column: str | None = None,
        to_column: str | None = None,
        row: SupportsIndex = 0,
        rows: SupportsIndex | None = None,
        to_row: SupportsIndex | None = 0,
        **options: object,
    ) -> None:
        """Copies an object, a column or some of its rows to the object `to`. A to_row of None appends."""
        source = _rows_reference(doid, column, row, rows)
        target = reference(to, to_column, APPEND if to_row is None else row_number(to_row, "to_row"))
        self._handle.call(library.shore_copy, source, target, self._encode_options(source, options))

    def move(
        self, doid: str, to: str, column: str | None = None, to_column: str | None = None, **options: object
    ) -> None:
        """Renames an object or a column, atomically. With `backend` or `to_url` it takes the cells there too."""
        source, target = reference(doid, column), reference(to, to_column)
        self._handle.call(library.shore_move, source, target, encode_options(options))

    def delete(self, doid: str, column: str | None = None, **options: object) -> None:
        """Removes a column, or an object with its sub-objects."""
        self._handle.call(library.shore_delete, reference(doid, column), encode_options(options))

    def remove_rows(self, doid: str, ranges: ArrayLike, **options: object) -> None:
        """Takes sorted, disjoint pairs (first, rows) out of every column of an object, and renumbers the later rows."""
        self._manage(b"remove_rows", options | {"ranges": pack_ranges(ranges)}, reference(doid, None))

    def snapshot(self, name: str, doid: str | None = None, **options: object) -> None:
        """Keeps the present state of an object, or of all, for the option as_of."""
        self._manage(b"snapshot", options | {"name": name}, None if doid is None else reference(doid, None))

    def drop_snapshot(self, name: str, **options: object) -> None:
        """Forgets a snapshot."""
        self._manage(b"drop_snapshot", options | {"name": name})

    def publish(self, doid: str, **options: object) -> Report:
        """Shows the object's columns that are in hdf5 as one HDF5 file, at "path". Others are named in "left_out"."""
        return self._manage(b"publish", options, reference(doid, None))

    def unpublish(self, doid: str, **options: object) -> None:
        """Removes that file, and lets its cells go."""
        self._manage(b"unpublish", options, reference(doid, None))

    def check(self, **options: object) -> Report:
        """Verifies the catalogue and every stored byte. Damage is listed under "damaged", not raised."""
        return self._manage(b"check", options)

    def gc(self, **options: object) -> Report:
        """Compacts every column and frees all that nothing needs."""
        return self._manage(b"gc", options)

    def backup(self, **options: object) -> None:
        """Brings the catalogue's backup up to date, as is done before a live store is copied."""
        self._manage(b"backup", options)

    def doctor(self, **options: object) -> Report:
        """Tries the configuration, the store, and each backend, workflow and plugin."""
        return self._manage(b"doctor", options)

    def profile(self, **options: object) -> Report:
        """What the store has measured of its backends and stages, and how full its tiers are."""
        return self._manage(b"profile", options)

    def explain(self, doid: str, column: str, **options: object) -> Report:
        """Where the column's last put went and where the next would go, with the evidence."""
        return self._manage(b"explain", options, reference(doid, column))

    def status(self, **options: object) -> Report:
        """Describes the daemon: its sessions, tasks and memory."""
        return self._manage(b"status", options)

    def reload(self, **options: object) -> Report:
        """Has the daemon read its workflows and keys again. Workflows that it refuses are listed under "refused"."""
        return self._manage(b"reload", options)

    def stop(self, **options: object) -> None:
        """Has the daemon finish the tasks that are under way, and end."""
        self._manage(b"stop", options)

    def peers(self, **options: object) -> list[Report]:
        """The daemons of the cluster, each with its "id" and "url", and whether it is "up"."""
        peers: list[Report] = self._manage(b"peers", options)["peers"]
        return peers

    def locate(self, doid: str, **options: object) -> Report:
        """Asks the daemons afresh which of them owns the object, and gives its id as "node", and its "location"."""
        return self._manage(b"locate", options, reference(doid, None))

    def forget(self, peer: str, **options: object) -> None:
        """Takes a daemon that is gone for good off the list, by its id or URL. Its objects then count as deleted."""
        self._manage(b"forget", options | {"peer": peer})

    def leave(self, **options: object) -> Report:
        """Has the daemon give all its objects to its peers, and end."""
        return self._manage(b"leave", options)

    def flush(self, **options: object) -> None:
        """Commits buffered puts, and raises if any were lost."""
        self._handle.call(library.shore_flush, encode_options(options))

    def close(self) -> None:
        """Waits for the calls of other threads, flushes and closes. Closing again does nothing."""
        self._handle.close()

    @property
    def closed(self) -> bool:
        """Whether close has been called."""
        return self._handle.closed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _put(self, at: Ref, cells: Cells | None, options: Options) -> int:
        first = c_uint64()
        self._handle.call(library.shore_put, at, cells, first, self._encode_options(at, options))
        return first.value

    def _get(self, at: Ref, out: Array | None, options: Options) -> Array:
        cells = Cells() if out is None else cells_into(out)
        self._handle.call(library.shore_get, at, cells, self._encode_options(at, options))
        array = take_array(cells) if out is None else confirm_filled(out, cells)
        if options.get("fill") is not None:
            confirm_fill_type(options["fill"], cells.datatype)
        return array

    def _manage(self, operation: bytes, options: Options, at: Ref | None = None) -> Report:
        return self._report(library.shore_manage, operation, at, options=options)

    def _report(self, function: Callable[..., int], *arguments: object, options: Options) -> Report:
        return take_report(lambda text: self._handle.call(function, *arguments, text, encode_options(options)))

    def _encode_options(self, at: Ref, options: Options) -> bytes | None:
        if "slice" in options:
            options["slice"] = resolve_slice(options["slice"], lambda: self._cell_shape(at, options))
        return encode_options(options)

    def _cell_shape(self, at: Ref, options: Options) -> Sequence[int]:
        if options.get("cell_shape") is not None:
            return _check_shape(options["cell_shape"])

        # The empty slice overrides one that the handle may have as its default.
        lookup = {key: options.get(key) for key in ("as_of", "draft", "timeout", "wait")} | AS_STORED | {"slice": ()}
        cells = Cells()
        self._handle.call(library.shore_get, Ref(at.doid, at.column, 0, 0), cells, encode_options(lookup))
        return take_array(cells).shape[1:]


def open(url: Url = None, **options: object) -> Store:  # noqa: A001 - the name that gzip and tarfile use too
    """Opens a directory, which is created if it is missing, or the daemon at an ipc:// or tcp:// URL.

    The default is $SHORE_URL, else $XDG_DATA_HOME/shore. The options become the defaults of its calls.
    """
    return Store(url, **options)


def _reopen(url: Url, options: Options) -> Store:
    return Store(url, **options)


def last_reply() -> Report:
    """The reply to this thread's last call: its task_id, the seconds spent in each stage, and the bytes read."""
    return parse_report(library.shore_reply())


def _with_defaults(options: Options, **defaults: object) -> Options:
    return options | {key: value for key, value in defaults.items() if options.get(key) is None}


def _encode_url(url: Url) -> bytes | None:
    if url is None:
        return None
    try:
        encoded = os.fsencode(url)
    except (TypeError, UnicodeError) as error:
        raise InvalidError(f"the URL cannot be used: {error}") from None
    if b"\0" in encoded:
        raise InvalidError(f"the URL {url!r} holds a NUL")
    return encoded


def _rows_reference(doid: str | None, column: str | None, row: SupportsIndex, rows: SupportsIndex | None) -> Ref:
    return reference(doid, column, row_number(row, "row"), ALL_ROWS if rows is None else row_number(rows, "rows"))


def _check_shape(shape: Any) -> list[int]:
    try:
        return [row_number(length, "a length in cell_shape") for length in shape]
    except TypeError:
        raise InvalidError(f"cell_shape must be a sequence of lengths, not {shape!r}") from None


def _refuse_open_bounds() -> Sequence[int]:
    raise InvalidError("a slice that is a store's default needs a stop, no negative bounds and nothing after ...")
