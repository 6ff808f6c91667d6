"""A user's stencil in the store, against the same loop written by hand in C."""

import ctypes
import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np

import shore
from timing import Figures, Timer, cache, working_memory

CUBE = (512, 1024, 1024)
THREADS = min(len(os.sched_getaffinity(0)), 4)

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


def stencil(directory: Path, shrink: int, timed: Timer, points: str) -> Figures:
    """From files in the page cache to an array that has been touched. The files are kept for later runs."""
    shape = (max(CUBE[0] // shrink, 2), *CUBE[1:])
    directory = directory.with_name("stencils")
    if not directory.exists():
        directory.mkdir()
        prepare(directory, shape)
    cache(directory)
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

    for name, run in contenders.items():
        yield name, "MB/s", found.nbytes / 1e6 / timed(run)[0]
