"""Calls libshore_stare with NumPy arrays."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InvalidError, NoMemoryError
from ._library import encode_name, integer, library

MISSING = -1

Indices = NDArray[np.int64]
Degrees = NDArray[np.float64]


class _Set(ctypes.Structure):
    """shore_stare_set"""

    _fields_ = (("intervals", c_void_p), ("count", c_size_t))


_PARAMETERS: dict[str, tuple[Any, ...]] = {
    "index": (c_void_p, c_void_p, c_size_t, c_int, c_void_p),
    "center": (c_void_p, c_size_t, c_int, c_void_p, c_void_p),
    "time": (c_void_p, c_size_t, c_int, c_int, c_void_p),
    "date": (c_char_p, c_int, c_int, POINTER(c_int64)),
    "cover": (c_char_p, c_void_p, c_size_t, c_int, POINTER(_Set)),
    "period": (c_char_p, c_char_p, c_void_p),
    "union": (POINTER(_Set),) * 3,
    "intersection": (POINTER(_Set),) * 3,
    "difference": (POINTER(_Set),) * 3,
    "contains": (POINTER(_Set), c_void_p, c_size_t, c_void_p),
}

_stare = ctypes.CDLL(str(Path(library._name).with_name("libshore_stare.so.0")))
_stare.shore_stare_release.restype = None


def _call(name: str, *arguments: Any) -> None:
    function = ctypes.CFUNCTYPE(c_char_p, *_PARAMETERS[name])((f"shore_stare_{name}", _stare))
    fault = function(*(each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments))
    if fault:
        raise (NoMemoryError if fault == b"out of memory" else InvalidError)(fault.decode())


def _small(value: int, role: str) -> int:
    """One that a C int cannot hold stays out of range."""
    return max(-1, min(integer(value, role), 1000))


def _degrees(values: ArrayLike) -> Degrees:
    masked: Any = np.ma.masked_array(values, dtype=np.float64)  # type: ignore[no-untyped-call]
    return np.asarray(masked.filled(np.nan), order="C")


def _indices(values: ArrayLike) -> Indices:
    """A float is taken if it is whole, as those in the result of a join are."""
    given = np.asarray(values)
    kind = given.dtype.kind
    if kind != "i" and not (kind in "uf" and np.all(abs(given) < 2**63) and np.all(given % 1 == 0)):
        raise InvalidError("an index must be a whole number that an int64 holds")
    return np.asarray(given, np.int64, order="C")


def _intervals(values: ArrayLike) -> Indices:
    intervals = _indices(values)
    if intervals.size and intervals.shape[1:] != (2,):
        raise InvalidError(f"a set has a first and a last index in each row, but this has the shape {intervals.shape}")
    return intervals.reshape(-1, 2)


def _view(intervals: Indices) -> _Set:
    return _Set(intervals.ctypes.data, len(intervals))


def _make_set(name: str, *arguments: Any) -> Indices:
    made = _Set()
    _call(name, *arguments, made)
    try:
        intervals = np.empty((made.count, 2), np.int64)
        ctypes.memmove(intervals.ctypes.data, made.intervals, intervals.nbytes)
        return intervals
    finally:
        _stare.shore_stare_release(ctypes.byref(made))


def index(lat: ArrayLike, lon: ArrayLike, level: int = 27) -> Indices:
    """The spatial index of each point, or MISSING where it is NaN or masked. The two are broadcast."""
    lats, lons = (np.asarray(each, order="C") for each in np.broadcast_arrays(_degrees(lat), _degrees(lon)))
    indices = np.empty(lats.shape, np.int64)
    _call("index", lats, lons, indices.size, _small(level, "level"), indices)
    return indices


def center(indices: ArrayLike, level: int = 27) -> tuple[Degrees, Degrees]:
    """The latitude and the longitude of the middle of the trixel of this level that each index lies in."""
    given = _indices(indices)
    lat, lon = np.empty(given.shape), np.empty(given.shape)
    _call("center", given, given.size, _small(level, "level"), lat, lon)
    return lat, lon


def time_index(times: ArrayLike, forward: int = 48, reverse: int = 48) -> Indices:
    """The index of each time of UTC: a date of ISO 8601, a datetime or a datetime64. NaT or a masked one is MISSING."""
    given = np.asarray(times)
    if given.dtype.kind == "S":
        given = given.astype(str)
    if isinstance(times, np.ma.MaskedArray):
        given = np.where(times.mask, np.datetime64("NaT") if given.dtype.kind == "M" else "", given)
    resolutions = _small(forward, "forward"), _small(reverse, "reverse")
    indices = np.empty(given.shape, np.int64)

    if given.dtype.kind == "M":
        _call("time", np.asarray(given, "datetime64[ms]", order="C"), given.size, *resolutions, indices)
        return indices
    for position, date in np.ndenumerate(given):
        found = c_int64(MISSING)
        if date != "":
            _call("date", _date(date), *resolutions, found)
        indices[position] = found.value
    return indices


def _date(date: object) -> bytes | None:
    if isinstance(date, float | int | np.number):
        raise InvalidError(f"{date} is no date; the step stare_time reads a column of CF times")
    return encode_name(str(date))


def _cover(shape: str, numbers: Degrees, level: int) -> Indices:
    return _make_set("cover", shape.encode(), numbers, numbers.size, _small(level, "level"))


def box(south: float, north: float, west: float, east: float, level: int) -> Indices:
    """The trixels that a box touches. It reaches eastwards from `west`, and so may cross the date line."""
    return _cover("box", _degrees([south, north, west, east]), level)


def circle(lat: float, lon: float, radius: float, level: int) -> Indices:
    """The trixels that a circle touches."""
    return _cover("circle", _degrees([lat, lon, radius]), level)


def polygon(corners: ArrayLike, level: int) -> Indices:
    """The trixels that a polygon touches. Each corner is a latitude and a longitude."""
    numbers = _degrees(corners)
    if numbers.shape[1:] != (2,):
        raise InvalidError(f"each corner is a latitude and a longitude, but they have the shape {numbers.shape}")
    return _cover("polygon", numbers, level)


def period(start: object, end: object) -> Indices:
    """The temporal indices from one date up to, but without, another."""
    intervals = np.empty((1, 2), np.int64)
    _call("period", _date(start), _date(end), intervals)
    return intervals


def _combine(name: str, one: ArrayLike, other: ArrayLike) -> Indices:
    first, second = _intervals(one), _intervals(other)
    return _make_set(name, _view(first), _view(second))


def union(one: ArrayLike, other: ArrayLike) -> Indices:
    return _combine("union", one, other)


def intersection(one: ArrayLike, other: ArrayLike) -> Indices:
    return _combine("intersection", one, other)


def difference(one: ArrayLike, other: ArrayLike) -> Indices:
    return _combine("difference", one, other)


def contains(intervals: ArrayLike, indices: ArrayLike) -> NDArray[np.bool_]:
    """Whether the set has each index."""
    held, given = _intervals(intervals), _indices(indices)
    found = np.empty(given.shape, np.bool_)
    _call("contains", _view(held), given, given.size, found)
    return found


def where(column: str, intervals: ArrayLike) -> str:
    """The expression for the option `where` that chooses the rows whose index is in the set."""
    name = column.replace("`", "``")
    return f"`{name}` in intervals({','.join(map(str, _intervals(intervals).ravel().tolist()))})"
