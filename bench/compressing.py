"""Compression of real data: without loss against Zarr and HDF5, and with ISABELA."""

import math
import os
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numcodecs
import numpy as np
import zarr

import real_data
import shore
from timing import Figures, Timer

SIZE = 256 << 20
CHUNK_SIZES = (1 << 20, 4 << 20)
TOLERANCE = 0.001

# Blosc's number among HDF5's filters, and its own numbers and levels for the codecs.
BLOSC_FILTER = 32001
BLOSC_CODECS = {"lz4": (1, 5), "zstd": (5, 1)}

Shape = tuple[int, ...]


def put_shore(path: Path, cells: Any, codec: str, _chunks: Shape) -> None:
    with shore.open(path) as store:
        store.put("table", "DATA", cells, process=[{"op": "compress", "codec": codec}])


def get_shore(path: Path, out: Any) -> None:
    with shore.open(path) as store:
        store.get("table", "DATA", out=out)


def size_in_shore(path: Path) -> int:
    with shore.open(path) as store:
        return int(store.query("table", "DATA")["stored_bytes"])


def put_zarr(path: Path, cells: Any, codec: str, chunks: Shape) -> None:
    compressor = numcodecs.Blosc(codec, BLOSC_CODECS[codec][1], numcodecs.Blosc.SHUFFLE)
    zarr.save_array(str(path), cells, chunks=chunks, compressor=compressor, fill_value=None)


def get_zarr(path: Path, out: Any) -> None:
    zarr.open_array(str(path), "r").get_basic_selection(..., out=out)


def size_in_zarr(path: Path) -> int:
    return int(zarr.open_array(str(path), "r").nbytes_stored)


def put_hdf5(path: Path, cells: Any, codec: str, chunks: Shape) -> None:
    number, level = BLOSC_CODECS[codec]
    options = {"compression": BLOSC_FILTER, "compression_opts": (0, 0, 0, 0, level, 1, number)}

    path.mkdir()
    with h5py.File(path / "table.h5", "w", rdcc_nbytes=0) as file:
        file.create_dataset("DATA", data=cells, chunks=chunks, **options)


def get_hdf5(path: Path, out: Any) -> None:
    with h5py.File(path / "table.h5", rdcc_nbytes=0) as file:
        file["DATA"].read_direct(out)


def size_in_hdf5(path: Path) -> int:
    with h5py.File(path / "table.h5") as file:
        return int(file["DATA"].id.get_storage_size())


CONTENDERS = {
    "shore": (put_shore, get_shore, size_in_shore),
    "zarr": (put_zarr, get_zarr, size_in_zarr),
    "hdf5": (put_hdf5, get_hdf5, size_in_hdf5),
}


def lossless(directory: Path, shrink: int, timed: Timer, codec: str, data: str) -> Figures:
    """The array is repeated, at a distance that is beyond any block that is compressed. Each contender runs once
    for each size of the peers' chunks, and the better counts."""
    [real] = real_data.arrays(data)
    cells = np.concatenate([real] * math.ceil(SIZE / shrink / real.nbytes))
    path = directory / "compressed"
    os.environ["BLOSC_NTHREADS"] = str(len(os.sched_getaffinity(0)))

    for contender, (put, get, size_in) in CONTENDERS.items():
        puts, gets, sizes = [], [], []
        for chunk_size in CHUNK_SIZES:
            chunks = (chunk_size // cells[0].nbytes, *cells.shape[1:])
            out = np.ones_like(cells)
            puts.append(timed(partial(put, path, cells, codec, chunks))[0])
            gets.append(timed(partial(get, path, out))[0])
            sizes.append(size_in(path))
            if not np.array_equal(out.view("u1"), cells.view("u1")):
                raise SystemExit(f"{contender} read other values")
            shutil.rmtree(path)

        yield contender, "put", cells.nbytes / 1e6 / min(puts)
        yield contender, "get", cells.nbytes / 1e6 / min(gets)
        yield contender, "ratio", cells.nbytes / min(sizes)


def isabela(directory: Path, _shrink: int, _timed: Timer, data: str) -> Figures:
    arrays = real_data.arrays(data)
    codecs: dict[str, dict[str, float]] = {"zstd": {}, "isabela": {"tolerance": TOLERANCE}}

    with shore.open(directory / "lossy") as store:
        for codec, settings in codecs.items():
            for index, cells in enumerate(arrays):
                store.put(codec, str(index), cells, process=[{"op": "compress", "codec": codec} | settings])
                np.testing.assert_allclose(store.get(codec, str(index)).astype(float), cells.astype(float), TOLERANCE)
            stored = sum(column["stored_bytes"] for column in store.query(codec)["columns"].values())
            yield codec, "ratio", sum(cells.nbytes for cells in arrays) / stored
    shutil.rmtree(directory / "lossy")
