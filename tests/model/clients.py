"""Clients that make the model's calls on a real store, at random, and log them so that a kill loses no entry."""

import ast
import contextlib
import dataclasses
import itertools
import random
import time

import numpy as np

import shore
from arrays import assert_same
from history import Call
from state import STRIPES
from workers import in_threads

FAMILIES = {top: [f"{top}/x", f"{top}/y"] for top in ("a", "b")}
# The elements in a stripe of each column. A long put of WIDE is streamed to a daemon, and written by several threads.
WIDTHS = {"NARROW": 1, "WIDE": 3001, "PACKED": 700, "TEXT": 2}
STEPS = {"PACKED": [{"op": "compress", "codec": "lz4"}]}
FILLS = {"TEXT": "0"}
THREADS = 2
ROWS = 12


def to_cells(column, rows):
    """Each element tells its place in the stripe, so that bytes from any other place show."""
    numbers = np.array(rows, "int64").reshape(len(rows), STRIPES, 1)
    cells = np.where(numbers, numbers + (np.arange(WIDTHS[column]) << 48), 0)
    return cells.astype(str).astype(object) if column == "TEXT" else cells


def to_rows(column, cells):
    rows = tuple(map(tuple, cells[:, :, 0].astype("int64").tolist()))
    assert_same(cells, to_cells(column, rows))
    return rows


@dataclasses.dataclass
class Calls:
    """Each method is that of the model, on a store."""

    store: shore.Store
    choices: random.Random

    def put(self, doid, column, row, new):
        stripes = np.flatnonzero(new[0])
        box = slice(stripes[0], stripes[-1] + 1)
        ack = self.choices.choices(["committed", "durable", "buffered"], [30, 1, 0 if row is None else 10])[0]
        options = {"slice": [box], "cell_shape": (STRIPES, WIDTHS[column])} if len(stripes) < STRIPES else {}

        first = self.store.put(
            doid, column, to_cells(column, new)[:, box], row, ack=ack, process=STEPS.get(column), **options
        )
        if ack == "buffered":
            self.store.flush()
        return first

    def get(self, doid, column, as_of):
        return to_rows(column, self.store.get(doid, column, fill=FILLS.get(column, 0), as_of=as_of))

    def get_row(self, doid, column, row):
        return to_rows(column, self.store.get(doid, column, row, 1, fill=FILLS.get(column, 0)))[0]

    def query(self, doid):
        return {name: column["rows"] for name, column in self.store.query(doid)["columns"].items()}

    def delete(self, doid, column):
        self.store.delete(doid, column)

    def copy(self, doid, to, column, overwrite):
        self.store.copy(doid, to, column, overwrite=overwrite)

    def move(self, doid, to, column, overwrite):
        self.store.move(doid, to, column, overwrite=overwrite)

    def remove_rows(self, doid, first, count):
        self.store.remove_rows(doid, [[first, count]])

    def snapshot(self, name, doid):
        self.store.snapshot(name, doid)

    def drop_snapshot(self, name, _):
        self.store.drop_snapshot(name)


class Client:
    """Its log has a line when a call starts, and one when it ends. `peers` are the URLs of a cluster, and `excused` the
    errors that leave open whether a call was made."""

    def __init__(self, store, log, seed, peers=(), excused=()):
        self.store, self.log, self.peers, self.excused = store, log, peers, excused
        self.choices = random.Random(seed)
        self.calls = Calls(store, self.choices)

    def note(self, *entry):
        with self.log.open("a") as log:
            log.write(f"{(time.monotonic(), *entry)!r}\n")

    def call(self, function, *arguments):
        self.note(function, arguments)
        try:
            self.note(True, getattr(self.calls, function)(*arguments), "")
        except (shore.NotFoundError, shore.ExistsError) as error:
            self.note(True, type(error).__name__, str(error))
        except self.excused as error:
            self.note(False, None, str(error))

    def put(self, doid, column):
        first = self.choices.choice([0, 0, 1, STRIPES - 1])
        stripes = range(first, self.choices.choice([STRIPES, STRIPES, first + 1]))
        numbers = [self.choices.randrange(1, 2**48) for _ in range(self.choices.choice([1, 1, 1, 2, ROWS]))]
        new = tuple(tuple(number if stripe in stripes else 0 for stripe in range(STRIPES)) for number in numbers)
        self.call("put", doid, column, self.choices.choice([None, *range(0, ROWS, 2)]), new)

    def read_in_order(self, doid, column):
        """Which makes the handle read ahead."""
        for row in range(ROWS // 2):
            self.call("get_row", doid, column, row)

    def relocate(self, doid, column):
        """The model does not know where cells lie, so this must change nothing. The column may be just appearing."""
        with contextlib.suppress(shore.NotFoundError, shore.ChangedError, *self.excused):
            self.store.move(doid, doid, column, backend=self.choices.choice(["native", "hdf5"]))

    def hand_over(self, top):
        """Nor must this."""
        with contextlib.suppress(*self.excused):
            self.store.move(top, top, to_url=self.choices.choice(self.peers))

    def step(self):
        choose = self.choices.choice
        top = choose(list(FAMILIES))  # A copy or a move is one step only at one daemon, and so within a family.
        doid, to = self.choices.sample(FAMILIES[top], 2)
        column, name = choose(list(WIDTHS)), f"of {doid}"
        weights = {
            lambda: self.put(doid, column): 45,
            lambda: self.call("get", doid, column, choose([None, None, None, name])): 25,
            lambda: self.read_in_order(doid, column): 5,
            lambda: self.call("query", doid): 5,
            lambda: self.call(choose(["copy", "move"]), doid, to, choose([column, None]), choose([True, False])): 6,
            lambda: self.call("delete", doid, choose([column, column, None])): 2,
            lambda: self.call("remove_rows", doid, choose([0, 1, 5]), choose([1, 3, 2 * ROWS])): 3,
            lambda: self.call(choose(["snapshot", "drop_snapshot"]), name, doid): 0 if self.peers else 3,
            lambda: self.hand_over(top): 2 if self.peers else 0,
            lambda: self.relocate(doid, column): 1,
            self.store.gc: 1,
        }
        self.choices.choices(list(weights), list(weights.values()))[0]()

    def read_everything(self):
        for doid in itertools.chain(*FAMILIES.values()):
            self.call("query", doid)
            for column in WIDTHS:
                self.call("get", doid, column, None)
                self.call("get", doid, column, f"of {doid}")


def run_threads(url, options, logs, seed, steps, **settings):
    """They share a handle."""

    def run(thread):
        client = Client(store, logs.with_suffix(f".{thread}"), f"{seed} {thread}", **settings)
        for _ in range(steps):
            client.step()

    with shore.open(url, **options) as store:
        in_threads(THREADS, run)


def family_of(call):
    doid = call.arguments[1 if "snapshot" in call.function else 0]
    return doid.partition("/")[0]


def read_log(log, ended):
    """A call with no answer is over when its client has `ended`."""
    *whole_lines, _ = log.read_text().split("\n")
    entries = list(map(ast.literal_eval, whole_lines))

    calls = [Call(log.name, function, arguments, start, ended) for start, function, arguments in entries[::2]]
    for call, (end, answered, result, message) in zip(calls, entries[1::2], strict=False):
        call.message = message
        if answered:
            call.end, call.answered, call.result = end, True, result
    return calls
