"""The engine "shore" of xarray.open_dataset. It presents what is stored, and xarray applies the CF conventions."""

import itertools
import os
import pickle
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray
from xarray.backends import AbstractDataStore, BackendArray, BackendEntrypoint, CachingFileManager
from xarray.backends.store import StoreBackendEntrypoint
from xarray.core import indexing

from .._address import anchored
from .._blocks import Block, blocks_of, chunks_of
from .._cells import DTYPES, Array, bytes_per_row
from .._errors import InvalidError, MismatchError, NotFoundError
from .._store import Store
from .._views import Column, dimensions_of, shape_of

ORIGIN = "_shore_origin"

# Extents are joined up to this size, since each block costs Dask a task for every operation.
_BLOCK_BYTES = 32 << 20


class Backend(BackendEntrypoint):  # type: ignore[misc]
    """Opens the object `group` of a store, or of the store at a URL. `options` are those of shore.open."""

    description = "Open an object of a SHORE store"

    def guess_can_open(self, filename_or_obj: object) -> bool:
        return isinstance(filename_or_obj, Store)

    def open_dataset(
        self,
        filename_or_obj: Store | str | os.PathLike[str],
        *,
        group: str | None = None,
        options: Mapping[str, object] | None = None,
        drop_variables: str | Iterable[str] | None = None,
        mask_and_scale: bool = True,
        decode_times: bool = True,
        concat_characters: bool = True,
        decode_coords: bool = True,
        use_cftime: bool | None = None,
        decode_timedelta: bool | None = None,
    ) -> xarray.Dataset:
        url, defaults = _address_of(filename_or_obj, dict(options or {}))
        manager = CachingFileManager(_open, url, mode="r", kwargs={"options": pickle.dumps(defaults)})
        try:
            return StoreBackendEntrypoint().open_dataset(
                _Source(manager, group),
                drop_variables=drop_variables,
                mask_and_scale=mask_and_scale,
                decode_times=decode_times,
                concat_characters=concat_characters,
                decode_coords=decode_coords,
                use_cftime=use_cftime,
                decode_timedelta=decode_timedelta,
            )
        except BaseException:
            manager.close()
            raise


class _Cells(BackendArray):  # type: ignore[misc]
    def __init__(self, manager: Any, doid: str, name: str, description: Mapping[str, Any]) -> None:
        origin = _origin_of(description)
        self._manager, self._doid, self._name = manager, doid, name
        self._is_scalar = origin.get("space") == "scalar" and shape_of(description) == (1,)
        self.shape = () if self._is_scalar else shape_of(description)
        is_padded = description["datatype"] == "bytes" and origin.get("encoding") == "padded"
        self.dtype = np.dtype(f"S{origin['width']}") if is_padded else DTYPES[description["datatype"]]

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER_1VECTOR, self._read)

    def _read(self, key: tuple[Any, ...]) -> Array:
        # An integer would pair up with the vector, and rows that came later would count for a negative bound.
        key = (0,) if self._is_scalar else key
        kept = [_bounded(item, length) for item, length in zip(key, self.shape or (1,), strict=True)]
        values = Column(self._manager.acquire(), self._doid, self._name)[tuple(kept)]
        values = values.squeeze(tuple(axis for axis, item in enumerate(key) if isinstance(item, int | np.integer)))
        if self.dtype.kind == "S" and values.astype("S").itemsize > self.dtype.itemsize:
            raise MismatchError(f"{self._doid}/{self._name} has outgrown the width in its attribute {ORIGIN}")
        return np.asarray(values, self.dtype)


class _Source(AbstractDataStore):  # type: ignore[misc]
    def __init__(self, manager: Any, group: str | None) -> None:
        store = manager.acquire()
        if not group:
            names = ", ".join(store.query()["objects"][:20]) or "none"
            raise InvalidError(f"name the object with group=...; the store has {names}")
        self._manager, self._doid = manager, group.strip("/")
        self._description = store.query(self._doid, omit="storage")

    def get_variables(self) -> dict[str, xarray.Variable]:
        lengths: dict[str, int] = {}
        return {name: self._variable(name, column, lengths) for name, column in self._description["columns"].items()}

    def get_attrs(self) -> dict[str, Any]:
        return _attributes_of(self._description)

    def get_encoding(self) -> dict[str, Any]:
        return {"unlimited_dims": set(_origin_of(self._description).get("details", {}).get("unlimited", ()))}

    def close(self) -> None:
        self._manager.close()

    def _variable(self, name: str, description: Mapping[str, Any], lengths: dict[str, int]) -> xarray.Variable:
        cells = _Cells(self._manager, self._doid, name, description)
        given = dimensions_of(description)
        dimensions = [
            _free_name(given[axis] or (f"{name}_axis{axis}" if axis else "row"), length, lengths)
            for axis, length in enumerate(cells.shape)
        ]

        attributes = _attributes_of(description)
        encoding = {"dtype": cells.dtype, "original_shape": cells.shape}
        if "least_significant_digit" in attributes:
            encoding["least_significant_digit"] = attributes.pop("least_significant_digit")
        if cells.shape and all(cells.shape):
            chunks = [self._block_rows(name, cells), *cells.shape[1:]]
            encoding["preferred_chunks"] = dict(zip(dimensions, chunks, strict=True))
        return xarray.Variable(dimensions, indexing.LazilyIndexedArray(cells), attributes, encoding)

    def _block_rows(self, name: str, cells: _Cells) -> tuple[int, ...]:
        rows, row_bytes = cells.shape[0], bytes_per_row(cells.shape, cells.dtype)
        if rows * row_bytes <= _BLOCK_BYTES:
            return (rows,)

        store = self._manager.acquire()
        if "partition" in self._description:
            chunks = chunks_of(store, self._doid, 0, rows, {})
        else:
            boundaries = store.query(self._doid, name, omit="storage", boundaries=True)["boundaries"]
            cuts = [0, *(row for row in boundaries if row < rows), rows]
            chunks = [Block(first, end - first, None) for first, end in itertools.pairwise(cuts)]
        return tuple(block.rows for block in blocks_of(chunks, row_bytes, _BLOCK_BYTES))


def _address_of(
    source: Store | str | os.PathLike[str], options: dict[str, object]
) -> tuple[str | None, dict[str, Any]]:
    if isinstance(source, Store):
        source.flush()
        return source._address[0], source._address[1] | options

    url, options = anchored(source, options)
    if url and "://" not in url and not (Path(url) / "store.json").exists():
        raise NotFoundError(f"there is no store at {url}")
    return url, options


def _open(url: str | None, mode: str, options: bytes) -> Store:
    """The file manager passes a mode, and hashes the arguments, so the options come pickled."""
    del mode
    return Store(url, **pickle.loads(options))


def _origin_of(description: Mapping[str, Any]) -> dict[str, Any]:
    origin = description["attributes"].get(ORIGIN)
    return origin if isinstance(origin, dict) else {}


def _attributes_of(description: Mapping[str, Any]) -> dict[str, Any]:
    """In the types that netCDF4-python gives."""
    attributes = {name: value for name, value in description["attributes"].items() if not name.startswith("_shore_")}
    for name, value in attributes.items():
        if isinstance(value, np.ndarray) and value.dtype == object:
            attributes[name] = value.tolist()
        elif name == "_FillValue" and description.get("datatype") == "bytes":
            attributes[name] = np.bytes_(value)
        elif isinstance(value, bytes):
            attributes[name] = value.decode(errors="replace")
    return attributes


def _free_name(name: str, length: int, lengths: dict[str, int]) -> str:
    """A dimension has one length, so another gets the name that an export to netCDF gives it."""
    return name if lengths.setdefault(name, length) == length else f"{name}_{length}"


def _bounded(item: Any, length: int) -> Any:
    if isinstance(item, slice):
        chosen = range(length)[item]
        return slice(chosen.start, chosen.stop if chosen.stop >= 0 else None, chosen.step) if chosen else slice(0, 0)
    if isinstance(item, int | np.integer):
        index = range(length)[int(item)]
        return slice(index, index + 1)
    return np.where(item < 0, item + length, item)
