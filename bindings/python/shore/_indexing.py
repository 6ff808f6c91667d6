"""Gives NumPy's indexing to a column: it reads the least box that holds the selection, and lets NumPy do the rest."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._cells import Array, bytes_per_row
from ._errors import UnwrittenError

# Reading a gap of this size costs about as much as another call.
_GAP_BYTES = 64 << 10
_BATCH_BYTES = 16 << 20

Reader = Callable[[int, int], Array]


@dataclass
class Selection:
    """The box has these ascending rows, and these ranges of each cell. Indexed with `rest`, it gives the result."""

    axes: list[range | Array] = field(default_factory=list)
    rest: list[Any] = field(default_factory=list)

    @property
    def ranges(self) -> list[range]:
        return [axis if isinstance(axis, range) else range(len(axis)) for axis in self.axes]

    def slice_of(self, shape: tuple[int, ...]) -> list[list[int]]:
        """The option `slice` for a column of this shape. For whole cells it is empty, which overrides a default."""
        cell = self.ranges[1:]
        if tuple(map(len, cell)) == shape[1:]:
            return []
        return [[int(axis[0]), int(axis[-1]) + 1, axis.step] if axis else [0, 0] for axis in cell]

    def add(self, item: Any, length: int) -> None:
        if isinstance(item, slice):
            chosen = range(length)[item]
            self.axes.append(chosen if chosen.step > 0 else chosen[::-1])
            self.rest.append(slice(None, None, 1 if chosen.step > 0 else -1))
            return

        indices = np.asarray(item)
        outside = indices[(indices < -length) | (indices >= length)]
        if outside.size:
            raise IndexError(f"index {outside[0]} is out of bounds for axis {len(self.axes)} with size {length}")
        indices = np.where(indices < 0, indices.astype(np.intp) + length, indices.astype(np.intp))
        if indices.ndim == 0:
            self.axes.append(range(int(indices), int(indices) + 1))
            self.rest.append(0)
        elif not self.axes:
            rows, places = np.unique(indices, return_inverse=True)
            self.axes.append(rows)
            self.rest.append(places.reshape(indices.shape))
        else:
            hull = range(indices.min(), indices.max() + 1) if indices.size else range(0)
            self.axes.append(hull)
            self.rest.append(indices - hull.start)


def select(key: Any, shape: tuple[int, ...]) -> Selection:
    items = [_normalized(item) for item in (key if isinstance(key, tuple) else (key,))]
    spare = len(shape) - sum(map(_axes_of, items))
    if spare < 0:
        raise IndexError(f"too many indices: the column has {len(shape)} axes, but {len(shape) - spare} were indexed")
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")

    selection = Selection()
    for item in items:
        lengths = shape[len(selection.axes) :][: spare if item is ... else _axes_of(item)]
        if item is ... or not lengths:
            selection.axes += map(range, lengths)
            selection.rest.append(item)
        elif _is_mask(item):
            if item.shape != lengths:
                raise IndexError(f"a mask of the shape {item.shape} does not match axes of the lengths {lengths}")
            for indices, length in zip(item.nonzero(), lengths, strict=True):
                selection.add(indices, length)
        else:
            selection.add(item, lengths[0])
    selection.axes += map(range, shape[len(selection.axes) :])
    return selection


def read_rows(rows: range | Array, read: Reader) -> Array:
    """Reads rows that lie close together in one call."""
    if len(rows) == 0:
        return read(0, 0)
    if rows[-1] - rows[0] + 1 == len(rows):
        return read(int(rows[0]), len(rows))

    wanted = np.arange(rows.start, rows.stop, rows.step) if isinstance(rows, range) else rows
    none = read(0, 0)
    result = np.empty((len(wanted), *none.shape[1:]), none.dtype)
    row_bytes = max(bytes_per_row(none.shape, none.dtype), 1)
    try:
        _fill(result, _batches(wanted, _GAP_BYTES // row_bytes, max(_BATCH_BYTES // row_bytes, 1)), read)
    except UnwrittenError:  # It may be only a gap that was never written.
        _fill(result, _batches(wanted, 0, max(_BATCH_BYTES // row_bytes, 1)), read)
    return result


def _fill(result: Array, batches: Iterator[Array], read: Reader) -> None:
    done = 0
    for rows in batches:
        result[done : done + len(rows)] = read(int(rows[0]), int(rows[-1] - rows[0]) + 1)[rows - rows[0]]
        done += len(rows)


def _batches(rows: Array, gap: int, span: int) -> Iterator[Array]:
    apart = (np.diff(rows) > gap + 1) | (np.diff(rows // span) > 0)
    return iter(np.split(rows, np.flatnonzero(apart) + 1))


def _normalized(item: Any) -> Any:
    if item is None or item is ... or isinstance(item, slice):
        return item
    if not isinstance(item, bool | np.bool_ | np.ndarray) and hasattr(item, "__index__"):
        return operator.index(item)

    array = np.asarray(item)
    if array.size == 0 and not isinstance(item, np.ndarray):
        return array.astype(np.intp)
    if array.dtype.kind not in "biu":
        raise IndexError(
            f"only integers, slices, ..., None and arrays of integers or booleans are indices, not {item!r}"
        )
    return array


def _is_mask(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype == bool


def _axes_of(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return int(item.ndim) if _is_mask(item) else 1
