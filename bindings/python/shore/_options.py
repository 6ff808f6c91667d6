"""Turns a call's keyword arguments into the JSON options of the library."""

import contextlib
import functools
import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._attributes import encode_attributes, encode_value, plain
from ._errors import InvalidError
from ._library import encode_text, integer

Options = dict[str, Any]

# A get with these gives the cells as a query describes them, whatever the steps and the store's defaults.
AS_STORED: Options = {"verbatim": True, "process": (), "level": 0}
STEP_LISTS = ("process", "on_put", "on_get")


def encode_options(options: Options) -> bytes | None:
    """An option that is None counts as not given."""
    if not options:
        return None
    # A loop of small puts repeats ack="buffered", and encoding that would take longer than the put.
    if len(options) == 1 and type(options.get("ack")) is str:
        return _encode_ack(options["ack"])
    try:
        return _encode({key: value for key, value in options.items() if value is not None})
    except RecursionError:
        raise InvalidError("the options are nested too deeply, or contain themselves") from None


@functools.lru_cache
def _encode_ack(ack: str) -> bytes:
    return _encode({"ack": ack})


def _encode(options: Options) -> bytes:
    if "attributes" in options:
        options |= encode_attributes(options["attributes"], options.get("attribute_types", {}))
    if "fill" in options:
        options["fill"], _ = encode_value(options["fill"])
    return encode_text(json.dumps(plain(options), ensure_ascii=False))


def pack_ranges(ranges: object) -> object:
    """Spells pairs of integers as one string, which is far quicker than lists. The library judges anything else."""
    with contextlib.suppress(ValueError):
        pairs = np.asarray(ranges)
        if pairs.dtype.kind in "iu" and pairs.shape[1:] == (2,):
            return " ".join(map(str, pairs.ravel().tolist()))
    return ranges


def resolve_slice(selection: object, cell_shape: Callable[[], Sequence[int]]) -> object:
    """Replaces NumPy's notation by [start, stop, step]. Asks for the cell's shape only if the result depends on it."""
    axes = (selection,) if isinstance(selection, slice) or selection is ... or _is_index(selection) else selection
    if not isinstance(axes, list | tuple):
        return selection

    # In a list, a number is more likely a bound that lacks its brackets than an index.
    indices = isinstance(axes, tuple)
    axes = [
        _index_as_slice(axis, number, cell_shape) if indices and _is_index(axis) else axis
        for number, axis in enumerate(_expand_ellipsis(axes, cell_shape))
    ]

    bounds = [_bounds(axis) if isinstance(axis, slice) else None for axis in axes]
    shape = cell_shape() if any(axis and _depends_on_length(axis) for axis in bounds) else None
    if shape is not None and len(shape) < len(axes):
        raise InvalidError(f"slice has {len(axes)} axes but the cell has {len(shape)}")

    resolved = [None if isinstance(axis, slice) else axis for axis in axes]
    for number, axis in enumerate(bounds):
        if axis:
            start, stop, step = axis.indices(shape[number] if shape and _depends_on_length(axis) else axis.stop)
            resolved[number] = [start, max(start, stop), step]
    return resolved


def _is_index(axis: object) -> bool:
    return isinstance(axis, int | np.integer) and not isinstance(axis, bool)


def _expand_ellipsis(axes: Sequence[object], cell_shape: Callable[[], Sequence[int]]) -> Sequence[object]:
    places = [number for number, axis in enumerate(axes) if axis is ...]
    if not places:
        return axes
    if len(places) > 1:
        raise InvalidError("a slice can have only one ...")

    before, after = axes[: places[0]], axes[places[0] + 1 :]
    whole = len(cell_shape()) - len(before) - len(after) if after else 0
    return [*before, *[None] * whole, *after]


def _index_as_slice(axis: Any, number: int, cell_shape: Callable[[], Sequence[int]]) -> slice:
    """An index keeps its axis, as it does in the command."""
    index = integer(axis, "a slice's index")
    if index < 0:
        shape = cell_shape()
        if number >= len(shape) or index < -shape[number]:
            raise InvalidError(f"the slice has the index {index} on axis {number}, but the cell is {list(shape)}")
        index += shape[number]
    return slice(index, index + 1)


def _bounds(axis: slice) -> slice | None:
    """The slice with integers for its start and step, or None if it is the whole axis."""
    start = 0 if axis.start is None else integer(axis.start, "a slice's start")
    stop = None if axis.stop is None else integer(axis.stop, "a slice's stop")
    step = 1 if axis.step is None else integer(axis.step, "a slice's step")
    if step < 1:
        raise InvalidError(f"a slice's step must be positive, but is {step}")
    return None if (start, stop, step) == (0, None, 1) else slice(start, stop, step)


def _depends_on_length(axis: slice) -> bool:
    return bool(axis.stop is None or axis.stop < 0 or axis.start < 0)
