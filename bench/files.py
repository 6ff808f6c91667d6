"""Makes a large file of one variable, or reads that through xarray and verifies it.

usage: files.py make KIND PATH PLANES
       files.py read ENGINE PATH PLANES
"""

import sys
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PLANE = (1000, 1000)


def planes(count: int) -> Iterator[Any]:
    import numpy as np

    first = np.random.default_rng(0).random(PLANE, "f4")
    return (first + index for index in range(count))


def make_fits(path: Path, count: int) -> None:
    from astropy.io import fits

    axes = {f"NAXIS{axis}": length for axis, length in enumerate((*PLANE, count), 1)}
    with fits.StreamingHDU(str(path), fits.Header({"SIMPLE": True, "BITPIX": -32, "NAXIS": 3, **axes})) as file:
        for plane in planes(count):
            file.write(plane)


def make_netcdf(path: Path, count: int, model: str) -> None:
    import netCDF4

    with netCDF4.Dataset(path, "w", format=model) as file:
        file.set_fill_off()
        for name, length in zip(("time", "y", "x"), (count, *PLANE), strict=True):
            file.createDimension(name, length)
        variable = file.createVariable("data", "f4", ("time", "y", "x"))
        for index, plane in enumerate(planes(count)):
            variable[index] = plane


def make_zarr(path: Path, count: int) -> None:
    import zarr

    shape = (count, *PLANE)
    array = zarr.open_group(str(path), "w").create(
        "data", shape=shape, chunks=(4, *PLANE), dtype="f4", compressor=None, fill_value=None
    )
    array.attrs["_ARRAY_DIMENSIONS"] = ["time", "y", "x"]
    for index, plane in enumerate(planes(count)):
        array[index] = plane
    zarr.consolidate_metadata(str(path))


def make(kind: str, path: Path, count: int) -> None:
    if kind == "fits":
        make_fits(path, count)
    elif kind == "zarr":
        make_zarr(path, count)
    else:
        make_netcdf(path, count, {"classic": "NETCDF3_64BIT_OFFSET", "netcdf4": "NETCDF4"}[kind])


def read(engine: str, path: Path, count: int) -> None:
    """Prints the seconds from the open to the close. Finding the engines is not timed."""
    import xarray

    __import__({"netcdf4": "netCDF4"}.get(engine, engine))
    xarray.backends.list_engines()
    start = time.perf_counter()
    with xarray.open_dataset(path, engine=engine, **({"group": "file"} if engine == "shore" else {})) as dataset:
        values = dataset["data"].values
    seconds = time.perf_counter() - start

    if [zlib.crc32(plane) for plane in values] != [zlib.crc32(plane) for plane in planes(count)]:
        raise SystemExit(f"{engine} read other values from {path}")
    print(seconds)


if __name__ == "__main__":
    (make if sys.argv[1] == "make" else read)(sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]))
