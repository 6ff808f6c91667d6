"""A join of a swath and two grids by their STARE indices, on four daemons."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import shore
from servers import Server, shored_command, started
from shore import stare
from timing import Figures, Timer

DAEMONS = 4
HOURS = 16
LEVEL = 7
ALIGNED = {"key": "AT", "level": 4}
CHUNK_ROWS = 1 << 20  # smaller chunks make the unaligned join slower


def swath(scans: int, pixels: int) -> Any:
    """Sixteen turns of a polar orbit, with scan lines of 14 degrees."""
    along = np.linspace(0, 32 * np.pi, scans)[:, None]
    across, tilt = np.radians(np.linspace(-7, 7, pixels)), np.radians(98)
    x, y, z = np.cos(across) * np.cos(along), np.cos(across) * np.sin(along), np.sin(across)
    y, z = y * np.cos(tilt) - z * np.sin(tilt), y * np.sin(tilt) + z * np.cos(tilt)
    return stare.index(np.degrees(np.arcsin(z)), np.degrees(np.arctan2(y, x) - along / 16))


def grid(rows: int, columns: int) -> Any:
    return stare.index(np.linspace(-90, 90, rows)[:, None], np.linspace(0, 360, columns, endpoint=False))


@contextmanager
def cluster(directory: Path, route: str) -> Iterator[shore.Store]:
    commands = next(path for path in Path(shore.__file__).parents if (path / "bin/shored").exists()) / "bin"
    server = Server()
    with tempfile.TemporaryDirectory(dir=directory) as stores, ExitStack() as stack:
        shored = shored_command(commands, route, Path(stores), server)
        first, _ = stack.enter_context(started([*shored, "--store", Path(stores, "0")]))
        for number in range(1, DAEMONS):
            stack.enter_context(started([*shored, "--store", Path(stores, str(number)), "--peer", first]))
        with mock.patch.dict(os.environ, server.environment), shore.open(first) as store:
            yield store


def load(store: shore.Store, partitions: dict[str, Any], name: str, indices: Any, hours: int) -> tuple[Any, Any]:
    """Both copies have the same rows in the same order. Returns the sum and the count of each trixel."""
    places = np.tile(np.sort(indices, axis=None), hours)
    values = np.random.default_rng(0).random(len(places), "f4")
    for contender, partition in partitions.items():
        store.put(f"{contender} {name}", "AT", places, 0, partition=partition)
        store.put(f"{contender} {name}", "VALUE", values, 0)
    trixels = places >> 59 - 2 * LEVEL
    return np.bincount(trixels, values, 8 * 4**LEVEL), np.bincount(trixels, minlength=8 * 4**LEVEL)


def join(directory: Path, shrink: int, timed: Timer, route: str) -> Figures:
    """The means of all three in each trixel. The route is "curve", with keys, or "tcp"."""
    hours = max(HOURS // shrink, 1)
    partitions = {"aligned": ALIGNED, "unaligned": {"rows": CHUNK_ROWS // shrink}}
    with cluster(directory, route) as store:
        totals = [
            load(store, partitions, "swath", swath(16_384 // shrink, 243), 1),
            load(store, partitions, "reanalysis", grid(361, 576), hours),
            load(store, partitions, "analysis", grid(720, 1440 // shrink + 1), hours),
        ]
        shared = np.flatnonzero(np.all([counts for _, counts in totals], axis=0))
        expected = np.stack([shared << 59 - 2 * LEVEL, *(sums[shared] / counts[shared] for sums, counts in totals)], 1)

        for contender in partitions:
            others = [{"doid": f"{contender} {name}"} for name in ("reanalysis", "analysis")]
            step = {"op": "join", "level": LEVEL, "index": "AT", "fn": "mean", "with": others}
            run = partial(store.get, f"{contender} swath", "VALUE", process=[step])
            run()
            seconds, found = timed(run)
            if found.shape != expected.shape or not np.allclose(found, expected, rtol=1e-9, atol=0):
                raise SystemExit(f"the {contender} join gave other values")
            yield contender, "ms", seconds * 1e3
            yield contender, "moved MiB", shore.last_reply()["bytes_moved"] / 2**20
