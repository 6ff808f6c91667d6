"""Keeps an embedded store and a daemon at work on a bounded amount of data, and prints what each holds, as JSON lines.

usage: soak.py DIRECTORY SECONDS URL PID    the daemon's store is DIRECTORY/served/store
"""

import contextlib
import itertools
import json
import os
import re
import signal
import sys
import time
from pathlib import Path

import numpy as np

import shore

SAMPLES = 120
CYCLE_SECONDS = 0.1
KILL_EVERY = 20
KEPT = 50  # objects, and rows of the log
ROWS, CHANNELS = 1024, 4096


class Load:
    """It never asks for `gc`. Every get is compared with what was put."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.random = np.random.default_rng(0)
        self.cells = self.random.random((ROWS, CHANNELS))
        self.store = shore.open(url)
        self.store.put("table", "DATA", self.cells)
        self.store.snapshot("kept", "table")

    def overwrite(self, store: shore.Store, rows: int, channels: slice, **options: object) -> None:
        row = int(self.random.integers(ROWS - rows))
        part = self.cells[row : row + rows, channels]
        part[:] = self.random.random(part.shape)
        store.put("table", "DATA", part, row, slice=[channels], **options)

    def write(self, cycle: int) -> None:
        self.overwrite(self.store, 1, np.s_[:], ack="buffered")
        self.overwrite(self.store, 20, np.s_[5:50])
        self.overwrite(self.store, 16, np.s_[:], ack="durable" if cycle % 10 == 0 else "committed")
        self.store.put("log", "CYCLE", [cycle])
        self.store.put(f"object{cycle}", "PACKED", self.cells[:2], process=[{"op": "compress", "codec": "zstd"}])
        self.store.copy("log", f"object{cycle}/log")

        if cycle >= KEPT:
            self.store.remove_rows("log", [[0, 1]])
            self.store.delete(f"object{cycle - KEPT}")
        if cycle % KEPT == 0:
            self.store.drop_snapshot("kept")
            self.store.snapshot("kept", "table")

    def read(self, cycle: int) -> None:
        first = int(self.random.integers(ROWS - 10))
        for row in range(first, first + 10):
            np.testing.assert_array_equal(self.store.get("table", "DATA", row, 1)[0], self.cells[row])

        sums = self.store.get("table", "DATA", first, 10, process=[{"op": "reduce", "fn": "sum", "dim": 1}])
        np.testing.assert_allclose(sums, self.cells[first : first + 10].sum(axis=1))
        np.testing.assert_array_equal(self.store.get("log", "CYCLE", where=f"CYCLE >= {cycle}"), [cycle])
        with contextlib.suppress(shore.NotFoundError):
            self.store.get(f"absent{cycle}", "DATA")

    def kill_a_writer(self) -> None:
        """Its own alarm does that, a random time after its first put."""
        if (child := os.fork()) == 0:
            with shore.open(self.url) as store:
                for puts in itertools.count():
                    store.put("victim", "DATA", self.cells[:64], 0, draft=True)
                    if puts == 0:
                        signal.setitimer(signal.ITIMER_REAL, self.random.uniform(0.001, 0.02))
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGALRM:
            raise SystemExit("a writer has failed before it was killed")

    def run_cycle(self, cycle: int) -> None:
        self.write(cycle)
        with shore.open(self.url) as brief:
            self.overwrite(brief, 1, np.s_[:])
        self.read(cycle)
        if cycle % KILL_EVERY == 0:
            self.kill_a_writer()


def disk_use(store: Path) -> int:
    total = 0
    for path in store.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_blocks * 512
    return total


def holdings(pid: int, store: Path) -> dict[str, float]:
    resident = int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
    descriptors = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return {"memory": resident / 1024, "descriptors": descriptors, "disk": disk_use(store) / 2**20}


def main(directory: Path, seconds: float, url: str, pid: int) -> None:
    subjects = {"embedded": (os.getpid(), directory / "embedded"), "daemon": (pid, directory / "served" / "store")}
    loads = [Load(str(directory / "embedded")), Load(url)]
    cycles = itertools.count()
    start = time.monotonic()

    for sample in range(1, SAMPLES + 1):
        while (began := time.monotonic()) < start + seconds * sample / SAMPLES:
            cycle = next(cycles)
            for load in loads:
                load.run_cycle(cycle)
            time.sleep(max(0, began + CYCLE_SECONDS - time.monotonic()))
        for name, subject in subjects.items():
            for quantity, value in holdings(*subject).items():
                print(json.dumps([name, quantity, value]), flush=True)

    for load in loads:
        with load.store as store:
            np.testing.assert_array_equal(store.get("table", "DATA"), load.cells)
            np.testing.assert_equal(store.check()["damaged"], [])


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
