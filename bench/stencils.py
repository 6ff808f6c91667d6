"""A user's stencil in the store, against the same loop written by hand in C."""

import ctypes
import json
import math
import os
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import shore
from timing import Figures, Timer

CUBE = (512, 1024, 1024)
THREADS = min(len(os.sched_getaffinity(0)), 4)
ROUNDS = 3

HERE = Path(__file__).resolve().parent
SOURCES = [HERE / "stencils/by_hand.c", HERE / "stencils/seven_point.c", HERE.parent / "examples/stencils/five_point.c"]
FUNCTIONS = {"5": "five_point", "7": "seven_point"}


def prepare(directory: Path, shape: tuple[int, ...]) -> None:
    """One command builds both contenders, so they have the same compiler and flags."""
    prefix = Path(shore.__file__).parents[4]
    subprocess.run([prefix / "bin/shore-stencil", "--into", directory, *SOURCES, "--", "-pthread"], check=True)

    settings = {"backend": "native", "threads": THREADS, "processors": {"stencil": {"path": [".."]}}}
    (directory / "store").mkdir()
    (directory / "store/config.json").write_text(json.dumps(settings))
    cube = np.random.default_rng(0).random(shape, "float32")
    cube.tofile(directory / "cube")
    with shore.open(directory / "store") as store:
        store.put("cube", "C", cube)


def resident(field: str) -> float:
    """In MiB."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return int(next(line for line in lines if line.startswith(field)).split()[1]) / 1024


def working_memory(call: Callable[[], Any]) -> float:
    """What this process takes on for a call, in MiB. That includes all that it shares with its workers."""
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    call()
    return resident("VmHWM") - before


def stencil(directory: Path, shrink: int, timed: Timer, points: str) -> Figures:
    """From files in the page cache to an array that has been touched. The files are kept for the next run."""
    shape = (max(CUBE[0] // shrink, 2), *CUBE[1:])
    if not (directory / "store").exists():
        prepare(directory, shape)
    library = ctypes.CDLL(str(directory / "by_hand.so"))
    library.by_hand.restype = ctypes.c_bool
    found, expected = np.ones(shape, "float32"), np.zeros(shape, "float32")

    def by_shore() -> None:
        with shore.open(directory / "store") as store:
            store.get("cube", "C", out=found, process=[{"op": "stencil", "function": FUNCTIONS[points]}])

    def by_hand(mapped: bool) -> None:
        with (directory / "cube").open("rb") as file:
            cube = np.memmap(file, mode="r") if mapped else None
            source = (0 if cube is None else cube.ctypes.data, file.fileno())
            if not library.by_hand((ctypes.c_int64 * 8)(int(points), THREADS, *shape, *source, expected.ctypes.data)):
                raise SystemExit("the loop by hand failed")

    contenders: dict[str, Callable[[], None]] = {
        "c": lambda: by_hand(False),
        "c mmap": lambda: by_hand(True),
        "shore": by_shore,
    }
    yield "shore", "MiB", working_memory(by_shore)
    for name in ("c", "c mmap"):
        expected.fill(0)
        contenders[name]()
        if not all(map(np.array_equal, found, expected)):
            raise SystemExit(f"shore and {name} computed other values")

    rounds = [[timed(run)[0] for run in contenders.values()] for _ in range(ROUNDS)]
    for name, seconds in zip(contenders, zip(*rounds, strict=True), strict=True):
        yield name, "MiB/s", 4 * math.prod(shape) / 2**20 / statistics.median(seconds)
