"""Writes a dataset as an object, encoded by the CF conventions as to_netcdf would."""

import contextlib
import uuid
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import xarray
from xarray import conventions

from .._errors import ExistsError, InvalidError, NotFoundError, UnsupportedError
from .._options import STEP_LISTS
from .._store import Store
from ._read import ORIGIN


def write(
    store: Store, doid: str, dataset: xarray.Dataset | xarray.DataArray, *, overwrite: bool = False, **options: Any
) -> None:
    """The object appears whole and durable, or not at all. Dask arrays are computed block by block.

    The options are those of each put, such as `backend`. A step without `columns` is for all that it suits.
    """
    if isinstance(dataset, xarray.DataArray):
        dataset = dataset.to_dataset(name="data" if dataset.name is None else dataset.name)
    if not overwrite and doid in store:
        raise ExistsError(f"the object {doid} exists; overwrite=True replaces it")
    variables, attributes = conventions.cf_encoder(*conventions.encode_dataset_coordinates(dataset))
    variables = {name: _as_stored(variable, dataset[name].dtype) for name, variable in variables.items()}
    lazy = {name: variable for name, variable in variables.items() if variable.chunks and variable.size}

    # Drafts belong to one handle, which other processes do not have.
    draft = not lazy or _computes_here()
    steps = {key: _for_all_columns(options.pop(key)) for key in STEP_LISTS if key in options}
    options |= {"draft": draft, "ack": "committed"}
    staged = f"{doid}{'/' if draft else '.'}writing-{uuid.uuid4().hex}"
    with _deleted_on_failure(store, staged, draft):
        store.put(staged, attributes=attributes | _object_origin(dataset), **options)
        for name, variable in variables.items():
            _put(store, staged, _text(name), variable, name in lazy, options | steps)
        if lazy:
            import dask.array

            targets = [_Target(store, staged, _text(name), options | steps) for name in lazy]
            dask.array.store([variable.data for variable in lazy.values()], targets, lock=False)
        _publish(store, staged, doid, draft, overwrite)


class _Target:
    def __init__(self, store: Store, doid: str, name: str, options: dict[str, Any]) -> None:
        self._store, self._doid, self._name, self._options = store, doid, name, options

    def __setitem__(self, key: tuple[slice, ...], values: Any) -> None:
        self._store.put(self._doid, self._name, values, key[0].start, slice=key[1:], **self._options)


def _for_all_columns(steps: object) -> object:
    """The library judges what is no list of steps."""
    if not isinstance(steps, list | tuple):
        return steps
    return [{"columns": "*"} | step if isinstance(step, dict) else step for step in steps]


def _as_stored(encoded: xarray.Variable, dtype: np.dtype[Any]) -> xarray.Variable:
    if dtype.kind == "b":
        encoded = encoded.astype(bool)
        encoded.attrs.pop("dtype", None)
    # A reader joins single characters along their last axis.
    return encoded.set_dims((*encoded.dims, "string1")) if encoded.dtype == "S1" else encoded


def _computes_here() -> bool:
    import dask.threaded

    return dask.base.get_scheduler() in (None, dask.threaded.get, dask.local.get_sync)


@contextlib.contextmanager
def _deleted_on_failure(store: Store, doid: str, draft: bool) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with contextlib.suppress(NotFoundError):
            store.delete(doid, draft=draft)
        raise


def _object_origin(dataset: xarray.Dataset) -> dict[str, Any]:
    unlimited = [name for name in dataset.sizes if name in dataset.encoding.get("unlimited_dims", ())]
    return {ORIGIN: {"details": {"dimensions": dict(dataset.sizes), "unlimited": unlimited}}} if unlimited else {}


def _put(store: Store, doid: str, name: str, variable: xarray.Variable, is_lazy: bool, options: dict[str, Any]) -> None:
    origin: dict[str, Any] = {} if variable.ndim else {"space": "scalar"}
    if variable.dtype.kind == "S":
        origin |= {"encoding": "padded", "width": variable.dtype.itemsize}

    store.put(
        doid,
        name,
        np.empty((0, *variable.shape[1:]), variable.dtype) if is_lazy else np.atleast_1d(variable.values),
        attributes=variable.attrs | ({ORIGIN: origin} if origin else {}),
        dimensions=[_text(dimension) for dimension in variable.dims] or None,
        **options,
    )


def _publish(store: Store, staged: str, doid: str, draft: bool, overwrite: bool) -> None:
    try:
        store.flush(ack="durable")
        store.move(staged, doid, draft=draft, overwrite=overwrite, ack="durable")
    except UnsupportedError:  # The backend is volatile.
        store.move(staged, doid, draft=draft, overwrite=overwrite, ack="committed")


def _text(name: Hashable) -> str:
    if not isinstance(name, str):
        raise InvalidError(f"the name {name!r} must be a str")
    return name
