"""Interrupts `taql update` of a table in the working directory, and prints what each round left, as a JSON list.

usage: interrupted_update.py kill|full-disk ROUNDS shore|stock

The working directory is a tmpfs that this process may resize. Each update gives every cell a new generation. After an
interrupt a cell may hold that or its former one, whole, and the next round goes on from there.
"""

import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import numpy as np
from casacore import tables

ROWS = 128
CHANNELS = 1024
LENGTHS = 64
AMPLE_ROOM = 1 << 30
DEADLINE_SECONDS = 120
MOST_TRIES_A_ROUND = 10

CREATE = f"""create table t [KEPT I4, NUMBER I4, SLOW I4, DATA R4 [shape=[{CHANNELS},4]], NAME S, RAGGED R8 [ndim=1]]
    limit {ROWS} dminfo [TYPE="TiledColumnStMan", NAME="Tiled", SPEC=[DEFAULTTILESHAPE=[4,{CHANNELS},8]],
    COLUMNS=["DATA"]], [TYPE="IncrementalStMan", NAME="Incremental", COLUMNS=["SLOW"]]"""

Generations = Any  # an array by column and row, with NaN for a cell that is of no one generation


def update(generation: int) -> list[str]:
    """RAGGED changes its shape, so that stock storage needs room too."""
    value = f"({generation * ROWS} + rowid())"
    cells = f"NUMBER={value}, SLOW={value}, DATA=array({value}, {CHANNELS}, 4), NAME=str({value}) + ' of the table'"
    return ["taql", f"update t set {cells}, RAGGED=array({value}, {CHANNELS + generation % LENGTHS})"]


def generation_of(row: int, cell: Any, size: int) -> float:
    values = np.ravel(cell)
    if values.size != size or np.any(values != values[0]):
        return np.nan
    return float(values[0] - row) / ROWS


def cell_generations(table: Any, row: int) -> list[float]:
    number, _, rest = table.getcell("NAME", row).partition(" ")
    name = int(number) if number.isdigit() and rest == "of the table" else np.nan

    ragged = table.getcell("RAGGED", row)
    length = CHANNELS + int(np.nan_to_num(ragged[0])) // ROWS % LENGTHS if ragged.size else 1

    cells = [(table.getcell("NUMBER", row), 1), (table.getcell("SLOW", row), 1), (name, 1), (ragged, length)]
    return [generation_of(row, *cell) for cell in (*cells, (table.getcell("DATA", row), CHANNELS * 4))]


def read_table() -> Generations | str:
    """An outcome, if the table is too damaged to have generations."""
    try:
        table = tables.table("t", ack=False)
    except RuntimeError:
        return "does not open"
    try:
        if table.getcol("KEPT").tolist() == list(range(ROWS)):
            return np.array([cell_generations(table, row) for row in range(ROWS)])
    except (RuntimeError, MemoryError, UnicodeError):
        pass
    return "flushed cells lost"


def read_in_child() -> Generations | str:
    """A damaged table can crash its reader."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(read_table).result(DEADLINE_SECONDS)
        except BrokenProcessPool:
            return "does not open"


def judge(before: Generations, after: Generations | str, generation: int, succeeded: bool) -> str:
    if isinstance(after, str):
        return after
    if np.isnan(after).any():
        return "torn cells"
    if not np.all((after == before) | (after == generation)):
        return "flushed cells lost"
    return "loss not reported" if succeeded and np.any(after != generation) else "intact"


def run(command: list[str], seconds: float = DEADLINE_SECONDS) -> bool:
    """Whether it reported success before it was killed. taql exits with 0 after an error too."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            return not process.communicate(timeout=seconds)[1] and process.returncode == 0
        except subprocess.TimeoutExpired:
            process.kill()
            if seconds == DEADLINE_SECONDS:
                raise
            return False


def create(in_shore: bool) -> Generations:
    shutil.rmtree("t", ignore_errors=True)
    if not all(map(run, (["taql", CREATE], ["taql", "update t set KEPT=rowid()"], update(0)))):
        sys.exit("the table could not be made")
    if in_shore == any(Path("t").glob("table.f*")):
        sys.exit("the table is not on the storage that is under test")
    return read_in_child()


def seconds_of(command: list[str]) -> float:
    start = time.monotonic()
    run(command)
    return time.monotonic() - start


class Kill:
    """Kills at any moment from when taql has started up. The latest moment follows how long an update takes."""

    def __init__(self) -> None:
        self.startup = min(seconds_of(["taql", "calc 1"]) for _ in range(3))
        self.reach = max(seconds_of(update(0)) - self.startup, self.startup)

    def run(self, command: list[str], fraction: float) -> bool:
        return run(command, self.startup + fraction * self.reach)


class FullDisk:
    """Leaves any amount of room, up to about what an update needs."""

    def __init__(self) -> None:
        self.reach = float(ROWS * CHANNELS * 32)

    def run(self, command: list[str], fraction: float) -> bool:
        self.leave_room(int(fraction * self.reach))
        succeeded = run(command)
        self.leave_room(AMPLE_ROOM)
        return succeeded

    @staticmethod
    def leave_room(room: int) -> None:
        space = os.statvfs(".")
        size = (space.f_blocks - space.f_bfree) * space.f_frsize + room
        subprocess.run(["mount", "--options-source=disable", "-o", f"remount,size={size}", Path.cwd()], check=True)


def main(cause: str, rounds: str, storage: str) -> None:
    before = create(storage == "shore")
    interrupter = Kill() if cause == "kill" else FullDisk()
    chance = random.Random(0)
    outcomes = []

    for generation in range(1, int(rounds) * MOST_TRIES_A_ROUND):
        succeeded = interrupter.run(update(generation), chance.random())
        interrupter.reach *= 0.8 if succeeded else 1.05

        after = read_in_child()
        outcome = judge(before, after, generation, succeeded)
        before = after if outcome == "intact" else create(storage == "shore")

        # An update that came through is no round, but gives the next one something flushed to keep.
        if not succeeded or outcome != "intact":
            outcomes.append(outcome)
        if len(outcomes) == int(rounds):
            print(json.dumps(outcomes))
            return
    sys.exit("too few updates were interrupted")


if __name__ == "__main__":
    main(*sys.argv[1:])
