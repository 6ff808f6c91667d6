"""Power is lost at many points of a random workload, on a simulated disk.

The store opens, all that was acknowledged as durable is there, a put is whole or absent, and no read gives wrong bytes.
"""

import collections
import contextlib
import os
import random
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import shore
from disks import Disk
from stores import another_host, built_plugin
from workers import DEADLINE_SECONDS, in_new_interpreter

pytestmark = pytest.mark.heavy

STEPS = 40
ROWS = 12
SHAPES = {"SCALAR": (), "SMALL": (50,), "LARGE": (5000,)}
UNWRITTEN = -1

Step = collections.namedtuple("Step", ["number", "action", "column", "rows", "ack"])


def plan(seed):
    choices = random.Random(seed)
    for number in range(STEPS):
        [action] = choices.choices(["put", "flush", "copy", "drop copy", "gc", "reopen"], [14, 1, 2, 1, 2, 1])
        row = choices.randrange(ROWS)
        rows = slice(row, choices.randint(row + 1, ROWS))
        ack = choices.choice(["committed", "committed", "durable"])
        yield Step(number, action if number else "put", choices.choice(list(SHAPES)), rows, ack)


def cells_of(step):
    """Each element tells its put and its place."""
    shape = (ROWS, *SHAPES[step.column])
    return ((step.number << 20) + np.arange(np.prod(shape), dtype="int32").reshape(shape))[step.rows]


def work(url, seed, progress):
    store = shore.open(url)
    for step in plan(seed):
        if step.action == "put":
            store.put("o", step.column, cells_of(step), step.rows.start, ack=step.ack)
        elif step.action == "flush":
            store.flush(ack="durable")
        elif step.action == "copy":
            store.copy("o", "copy", overwrite=True, ack="durable")
        elif step.action == "drop copy":
            with contextlib.suppress(shore.NotFoundError):
                store.delete("copy", ack="durable")
        elif step.action == "gc":
            store.gc()
        else:
            store.close()
            store = shore.open(url)
        with Path(progress).open("a") as file:
            file.write(".")
    store.close()


def shown(store, doid, column, steps):
    """The number of the put that each row has, once all its elements have been found right."""
    try:
        cells = store.get(doid, column, 0, ROWS, fill=UNWRITTEN)
    except shore.NotFoundError:
        return np.full(ROWS, UNWRITTEN)

    numbers = cells.reshape(ROWS, -1)[:, 0] >> 20
    for row, number in enumerate(numbers):
        step = steps[number]
        assert number == UNWRITTEN or (step.action, step.column) == ("put", column)
        assert np.all(cells[row] == (cells_of(step)[row - step.rows.start] if number >= 0 else UNWRITTEN))
        assert number == UNWRITTEN or np.all(numbers[step.rows] >= number), f"put {number} is not whole"
    return numbers


def latest(puts, column):
    numbers = np.full(ROWS, UNWRITTEN)
    for put in sorted(puts):
        if (put.action, put.column) == ("put", column):
            numbers[put.rows] = put.number
    return numbers


def durable_among(steps):
    """A flush covers what its own handle put."""
    durable, of_handle = [], []
    for step in steps:
        of_handle = [] if step.action == "reopen" else [*of_handle, step]
        durable += of_handle if step.action == "flush" else [step] * (step.ack == "durable")
    return durable


def states_of_copy(steps, done):
    """The last one that was acknowledged, and that of a step under way."""
    acknowledged = [step for step in steps[:done] if "copy" in step.action][-1:] or [Step(0, "drop copy", *[None] * 3)]
    for step in acknowledged + [step for step in steps[done:] if "copy" in step.action]:
        yield [latest(steps[: step.number] if step.action == "copy" else [], column).tolist() for column in SHAPES]


def verify(image, seed, done):
    steps = list(plan(seed))[: done + 1]
    with shore.open(image) as store:
        assert all(damage.get("dropped") for damage in store.check()["damaged"])
        for _ in ("as it is", "after collection"):
            for column in SHAPES:
                assert np.all(shown(store, "o", column, steps) >= latest(durable_among(steps[:done]), column)), column
            assert [shown(store, "copy", name, steps).tolist() for name in SHAPES] in list(states_of_copy(steps, done))
            store.put("later", "C", [1])
            store.gc()


def verify_all(directory, seed):
    for image in sorted(Path(directory).iterdir()):
        try:
            verify(image / "store", seed, int(image.name.split("-")[1]))
        except Exception as error:
            error.add_note(f"in {image}")
            raise


def record(prefix, directory, seed):
    """Runs the workload, and leaves images of some of its pauses. Each is named for the steps that were done."""
    (directory / "pauses.so").write_bytes(built_plugin(prefix, "pauses", "-D_GNU_SOURCE"))
    for name in ("disk", "images"):
        (directory / name).mkdir()
    progress = directory / "progress"
    progress.touch()
    choices = random.Random(seed)
    own, other = socket.socketpair()
    own.settimeout(DEADLINE_SECONDS)

    program = f"from {__name__} import work; work({str(directory / 'disk/store')!r}, {seed}, {str(progress)!r})"
    environment = os.environ | {"LD_PRELOAD": str(directory / "pauses.so"), "SHORE_PAUSES": str(other.fileno())}
    keywords = {"cwd": Path(__file__).parent, "env": environment, "pass_fds": [other.fileno()]}
    with (
        subprocess.Popen([sys.executable, "-c", program], **keywords) as child,
        own,
        contextlib.closing(Disk(directory / "disk")) as disk,
    ):
        other.close()
        images = 0
        while message := own.recv(4):
            synced = int.from_bytes(message, sys.byteorder, signed=True)
            done = progress.stat().st_size
            if choices.random() < (0.5 if synced >= 0 else 0.06):
                disk.look()
                disk.lose_power(choices, directory / "images" / f"{images:04}-{done}")
                images += 1
            if synced >= 0:
                disk.sync(f"/proc/{child.pid}/fd/{synced}")
            own.send(b".")
    assert child.returncode == 0
    return images


def test_nothing_durable_is_lost_and_nothing_wrong_is_read(prefix, new_directory, thorough):
    points = 0
    for seed in range(1000):
        directory = new_directory("power")
        points += record(prefix, directory, seed)
        in_new_interpreter(verify_all, str(directory / "images"), seed, launcher=another_host(directory))
        shutil.rmtree(directory)
        if points >= (1000 if thorough else 1):
            break
    assert points > 50
