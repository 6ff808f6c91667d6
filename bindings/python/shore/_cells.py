"""Turns NumPy arrays into shore_cells and back, with no copy of numbers that are already in C order."""

import ctypes
import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidError, MismatchError, TooLargeError, UnsupportedError
from ._library import MAX_DIMS, Cells, encode_text, library

Array = NDArray[Any]

# shore_datatype counts from 1 in this order, and NumPy calls the numeric ones by the same names.
_NUMERIC_NAMES = (
    *("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float32", "float64", "complex64", "complex128"),
)
NAMES = dict(enumerate((*_NUMERIC_NAMES, "string", "bytes"), 1))
STRING, BYTES = len(NAMES) - 1, len(NAMES)

_INTEGERS = range(-(2**63), 2**64)
_DATATYPES: dict[np.dtype[Any], int] = {np.dtype(name): number for number, name in enumerate(_NUMERIC_NAMES, 1)}
DTYPES: dict[str, np.dtype[Any]] = {
    **{name: np.dtype(name) for name in _NUMERIC_NAMES},
    "string": np.dtype(object),
    "bytes": np.dtype(object, metadata={"vlen": bytes}),  # h5py's mark, which tells even an empty array's type
}


def bytes_per_row(shape: tuple[int, ...], dtype: np.dtype[Any]) -> int:
    return math.prod(shape[1:]) * dtype.itemsize


def typed_array(value: object) -> tuple[Array, int]:
    """The value as an array that has lost nothing, with its datatype. Numbers are in C order and native byte order."""
    array = value if type(value) is np.ndarray else _as_array(value)
    datatype = _DATATYPES.get(array.dtype)
    if datatype and array.flags.c_contiguous:
        return array, datatype
    if array.dtype.kind in "OSTU":
        return array, _text_datatype(array)

    native = array.dtype.newbyteorder("=")
    if native not in _DATATYPES:
        raise UnsupportedError(f"the dtype {array.dtype} cannot be stored; convert it to one of {', '.join(DTYPES)}")
    return array.astype(native, order="C"), _DATATYPES[native]


def _as_array(value: object) -> Array:
    if _holds_masked(value):
        raise UnsupportedError("masked values cannot be stored; store array.filled(), and the mask as its own column")
    try:
        return _sequence_as_array(value) if isinstance(value, list | tuple | str | bytes) else np.asarray(value)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidError(f"the values do not form an array: {error}") from None


def _holds_masked(value: object) -> bool:
    if isinstance(value, list | tuple):
        nests = any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, value)))
        return nests and any(map(_holds_masked, value))
    return isinstance(value, np.ma.MaskedArray) and not value.dtype.names and bool(np.ma.is_masked(value))  # type: ignore[no-untyped-call]


def _sequence_as_array(sequence: object) -> Array:
    """Does what np.asarray does, but drops no trailing NUL, prints no number as text and rounds no large integer."""
    first = sequence
    while isinstance(first, list | tuple) and first:
        first = first[0]

    array = np.asarray(sequence, object if isinstance(first, str | bytes) else None)
    if array.dtype.kind in "SU":
        return np.asarray(sequence, object)
    if array.dtype.kind == "f" and isinstance(first, int | np.integer):
        elements = np.asarray(sequence, object)
        if all(isinstance(element, int | np.integer) for element in elements.flat):
            if elements.min() < 0:
                raise OverflowError("no integer type holds them all")
            return elements.astype(np.uint64)
    return array


def _text_datatype(array: Array) -> int:
    if array.size == 0:
        return BYTES if array.dtype.kind == "S" or array.dtype.metadata == DTYPES["bytes"].metadata else STRING

    kinds = set(map(type, array.flat))
    for datatype, text in ((STRING, str), (BYTES, bytes)):
        if all(issubclass(kind, text) for kind in kinds):
            return datatype
    for element in array.flat:
        if isinstance(element, int) and int(element) not in _INTEGERS:
            bits = element.bit_length()
            raise UnsupportedError(f"an integer of {bits} bits fits neither int64 nor uint64; use a str or a float")
    names = ", ".join(sorted(kind.__name__ for kind in kinds))
    raise UnsupportedError(f"an array of objects must hold only str or only bytes, but this one holds {names}")


def cells_to_put(value: object) -> tuple[Cells, object]:
    """The cells of an array whose first axis is rows, and the memory that must outlive them."""
    array, datatype = typed_array(value)
    if array.ndim == 0:
        raise InvalidError("a scalar has no axis of rows; put [value] to write one row")
    if array.ndim - 1 > MAX_DIMS:
        raise TooLargeError(f"cells have {array.ndim - 1} axes, but the limit is {MAX_DIMS}")

    cells = Cells(datatype, array.ndim - 1, array.shape[1:], len(array))
    if datatype < STRING:
        cells.data, cells.size = array.ctypes.data, array.nbytes
        return cells, array

    elements = array.ravel().tolist()
    if datatype == STRING:
        elements = list(map(encode_text, elements))
    data = np.frombuffer(b"".join(elements), np.uint8)
    offsets = np.fromiter(itertools.accumulate(map(len, elements), initial=0), np.uint64, len(elements) + 1)
    cells.data, cells.size, cells.offsets = data.ctypes.data, data.size, offsets.ctypes.data
    return cells, (data, offsets)


class _Allocation:
    """Memory from the library. NumPy keeps it as the base of an array, so it is freed with the last view."""

    __slots__ = ("__array_interface__", "_address")
    _free = library.shore_free  # The module's globals may be gone by the time that the last array is.

    def __init__(self, address: int | None, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._address = address
        self.__array_interface__ = {"version": 3, "data": (address, False), "shape": shape, "typestr": dtype.str}

    def __del__(self) -> None:
        self._free(self._address)


def _shape(cells: Cells) -> tuple[int, ...]:
    return (cells.rows, *cells.shape[: cells.ndim])


def _new_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    try:
        return np.empty(shape, dtype)
    except ValueError:
        raise TooLargeError(f"NumPy has no array of the shape {list(shape)}, even empty; get fewer rows") from None


def take_array(cells: Cells) -> Array:
    """The result of a get for which the library allocated the memory, which this takes over."""
    dtype = DTYPES[NAMES[cells.datatype]]
    if cells.size and cells.datatype < STRING:
        return np.asarray(_Allocation(cells.data, _shape(cells), dtype))

    try:
        array = _new_array(_shape(cells), dtype)
        if array.size:
            array.reshape(-1)[:] = _text_elements(cells)
        return array
    finally:
        library.shore_free(cells.data)
        library.shore_free(cells.offsets)


def _text_elements(cells: Cells) -> list[str] | list[bytes]:
    offsets = (ctypes.c_uint64 * (math.prod(_shape(cells)) + 1)).from_address(cells.offsets)
    data = memoryview((ctypes.c_char * cells.size).from_address(cells.data or 0))
    elements = (data[start:stop] for start, stop in itertools.pairwise(offsets))
    if cells.datatype == STRING:
        return [str(element, "utf-8") for element in elements]
    return list(map(bytes, elements))


def cells_into(out: Array) -> Cells:
    """Cells that make a get write straight into the caller's array."""
    if not isinstance(out, np.ndarray) or isinstance(out, np.ma.MaskedArray) or out.dtype not in _DATATYPES:
        raise InvalidError("out must be a NumPy array of numbers in native byte order")
    if not (out.flags.c_contiguous and out.flags.writeable):
        raise InvalidError("out must be writable and in C order")
    return Cells(data=out.ctypes.data, capacity=out.nbytes)


def confirm_filled(out: Array, cells: Cells) -> Array:
    """Returns `out` if what a get wrote there has its type and shape."""
    if cells.offsets:
        library.shore_free(cells.offsets)
    if cells.datatype != _DATATYPES[out.dtype] or _shape(cells) != out.shape:
        found = f"{NAMES[cells.datatype]}{list(_shape(cells))}"
        raise MismatchError(f"out is {out.dtype}{list(out.shape)} but the rows are {found}")
    return out
