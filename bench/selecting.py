"""Reading a small part of a large table: the rows that meet a condition, and a split of the channels."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from casacore import tables

import shore
from timing import Figures, Timer

ROWS = 100_000_000
SPLIT_TABLE = (16_384, 2048, 2)
SPLIT_CHANNELS = 16
TILE = (256, 16, 2)

# What casacore chooses for a MeasurementSet: 1 MiB, in which a cell of this size is whole.
DEFAULT_TILE = (32, 2048, 2)


def make_casacore(path: Path, cells: Any, tile: tuple[int, ...] | None) -> None:
    if tile:
        column = tables.makearrcoldesc("C", 0j, shape=cells.shape[1:], valuetype="complex", options=4)
        manager = {"TYPE": "TiledColumnStMan", "SPEC": {"DEFAULTTILESHAPE": np.array(tile[::-1], "i4")}}
    else:
        column = tables.makescacoldesc("C", 0.0)
        manager = {"TYPE": "StandardStMan", "SPEC": {"BUCKETSIZE": 1 << 20}}

    managers = {"*1": manager | {"NAME": "cells", "COLUMNS": ["C"]}}
    with tables.table(str(path), tables.maketabdesc(column), len(cells), ack=False, dminfo=managers) as table:
        table.putcol("C", cells)


def compare(timed: Timer, expected: Any, contenders: dict[str, Callable[[], Any]]) -> Figures:
    """Each contender has loaded its libraries by the time that it is timed."""
    for contender, read in contenders.items():
        read()
        seconds, found = timed(read)
        if not np.array_equal(found, expected):
            raise SystemExit(f"{contender} read other values")
        yield contender, "ms", seconds * 1e3


def where(directory: Path, shrink: int, timed: Timer, kind: str) -> Figures:
    """The row numbers of one row in a thousand. The tables are kept for the next run."""
    rows = ROWS // shrink
    if kind == "clustered":
        cells, low, high = np.arange(rows) / 8, rows // 16, rows // 16 + rows // 8000
    else:
        cells, low, high = np.random.default_rng(0).random(rows) * 1000, 500, 501
    condition = f"C >= {low} && C < {high}"

    def select(values: Any) -> Any:
        return np.flatnonzero((values >= low) & (values < high))

    if not (directory / "store").exists():
        with shore.open(directory / "store") as store:
            store.put("table", "C", cells, on_put=[{"op": "index"}] if kind == "indexed" else [])
        make_casacore(directory / "table", cells, None)
    expected = select(cells)
    del cells

    def by_shore(**options: Any) -> Any:
        with shore.open(directory / "store") as store:
            return store.get("table", "C", **options)

    def by_taql() -> Any:
        with tables.table(str(directory / "table"), ack=False) as table:
            return table.query(condition).rownumbers(table)

    yield from compare(
        timed,
        expected,
        {
            "shore": lambda: by_shore(where=condition, row_numbers=True),
            "numpy": lambda: select(by_shore()),
            "taql": by_taql,
        },
    )
    yield "read", "ms", 1e3 * timed(by_shore)[0]


def split(directory: Path, shrink: int, timed: Timer, count: str) -> Figures:
    """So many splits, one after another, between an open and a close. The tables are kept for the next run."""
    shape = (SPLIT_TABLE[0] // shrink, *SPLIT_TABLE[1:])
    cells = np.random.default_rng(0).random(2 * math.prod(shape), "f4").view("c8").reshape(shape)
    splits = [slice(first, first + SPLIT_CHANNELS) for first in range(0, shape[1], shape[1] // int(count))]

    if not (directory / "store").exists():
        with shore.open(directory / "store") as store:
            store.put("table", "C", cells, on_put=[{"op": "tile", "shape": TILE}])
        for name, chunks, tile in (("", None, DEFAULT_TILE), (" tiled", TILE, TILE)):
            make_casacore(directory / f"casacore{name}", cells, tile)
            with h5py.File(directory / f"hdf5{name}", "w") as file:
                file.create_dataset("C", data=cells, chunks=chunks and (min(chunks[0], shape[0]), *chunks[1:]))
    expected = np.stack([cells[:, channels] for channels in splits])
    del cells

    def by_shore(outs: Any) -> Any:
        with shore.open(directory / "store") as store:
            for channels, out in zip(splits, outs, strict=True):
                store.get("table", "C", slice=channels, out=out)
        return outs

    def by_hdf5(name: str, outs: Any) -> Any:
        with h5py.File(directory / name, rdcc_nbytes=0) as file:
            dataset = file["C"]
            for channels, out in zip(splits, outs, strict=True):
                dataset.read_direct(out, np.s_[:, channels])
        return outs

    def by_casacore(name: str, outs: Any) -> Any:
        with tables.table(str(directory / name), lockoptions="usernoread", ack=False) as table:
            for channels, out in zip(splits, outs, strict=True):
                table.getcolslicenp("C", out, [channels.start, 0], [channels.stop - 1, shape[2] - 1])
        return outs

    readers: dict[str, Callable[[Any], Any]] = {"shore": by_shore}
    for name in ("", " tiled"):
        readers[f"casacore{name}"] = partial(by_casacore, f"casacore{name}")
        readers[f"hdf5{name}"] = partial(by_hdf5, f"hdf5{name}")
    yield from compare(timed, expected, {name: partial(read, np.ones_like(expected)) for name, read in readers.items()})
