"""Random sequences of calls give what the same sequences give on NumPy arrays."""

import copy
import random

import numpy as np
import pytest

import shore
from arrays import assert_same, sample

pytestmark = pytest.mark.catalog

STEPS = 600
DOIDS = ["a", "b", "c"]
# The datatype, the cell's shape and the fill of each column. A few rows of WIDE cross a checksum block.
COLUMNS = {
    "SCALAR": ("int64", (), -1),
    "CUBE": ("complex64", (5, 4, 3), 2j),
    "WIDE": ("uint16", (3001,), 7),
    "TEXT": ("string", (3,), "?"),
    "BLOB": ("bytes", (), b"\0"),
}


class Column:
    """The cells, which hold the fill wherever they are not written."""

    def __init__(self, name):
        datatype, shape, self.fill = COLUMNS[name]
        self.cells = sample((0, *shape), datatype)
        self.written = np.zeros(self.cells.shape, bool)

    def grow(self, rows):
        missing = np.empty((max(rows - len(self.cells), 0), *self.cells.shape[1:]), self.cells.dtype)
        missing.fill(self.fill)
        self.cells = np.concatenate([self.cells, missing])
        self.written = np.concatenate([self.written, np.zeros(missing.shape, bool)])

    def write(self, row, box, cells):
        self.grow(row + len(cells))
        index = (slice(row, row + len(cells)), *box)
        self.cells[index] = cells
        self.written[index] = True


class Walk:
    """Does each random step to the store and to the model, through one handle or the other."""

    def __init__(self, url, seed):
        self.url = url
        self.random = random.Random(seed)
        self.store, self.idle = shore.open(url), shore.open(url)
        self.objects = {}
        self.snapshots = {}

    def close(self):
        self.store.close()
        self.idle.close()

    def pick(self, objects):
        doid = self.random.choice(list(objects))
        name = self.random.choice(list(objects[doid]))
        return doid, name, objects[doid][name]

    def pick_state(self):
        as_of = self.random.choice([None, None, *self.snapshots])
        return as_of, self.snapshots.get(as_of, self.objects)

    def pick_rows(self, column):
        row = self.random.randrange(len(column.cells))
        return row, self.random.randint(1, len(column.cells) - row)

    def pick_box(self, shape):
        starts = [self.random.randrange(length) for length in shape[: self.random.choice([0, 0, 1, 3])]]
        return [
            slice(start, self.random.randint(start + 1, length), self.random.choice([1, 1, 2, 3]))
            for start, length in zip(starts, shape, strict=False)
        ]

    def column(self, doid, name):
        return self.objects.setdefault(doid, {}).setdefault(name, Column(name))

    def put(self):
        doid, name = self.random.choice(DOIDS), self.random.choice(list(COLUMNS))
        datatype, shape, _ = COLUMNS[name]
        column, box = self.column(doid, name), self.pick_box(shape)
        options = {"slice": box, "cell_shape": shape} if box else {}
        options["ack"] = self.random.choices(["buffered", "committed", "durable"], [10, 10, 1])[0]
        row = self.random.choice([None, self.random.randint(0, len(column.cells) + 2)])

        for _ in range(self.random.choice([1, 1, 5])):
            rows = self.random.choice([1, 1, 2, 12])
            cells = sample((rows, *np.empty(shape)[tuple(box)].shape), datatype, self.random.getrandbits(32))
            first = len(column.cells) if row is None else row
            reported = self.store.put(doid, name, cells, row, **options)

            assert reported == (None if row is None and options["ack"] == "buffered" else first)
            column.write(first, box, cells)
            row = None if row is None else row + rows

    def compare(self, doid, name, column, row, rows, box, **options):
        index = (slice(row, row + rows), *box)
        if "fill" in options or column.written[index].all():
            assert_same(self.store.get(doid, name, row, rows, slice=box or None, **options), column.cells[index])
        else:
            with pytest.raises(shore.UnwrittenError):
                self.store.get(doid, name, row, rows, slice=box or None, **options)

    def get(self):
        as_of, objects = self.pick_state()
        doid, name, column = self.pick(objects)
        options = self.random.choice([{}, {"fill": column.fill}])
        box = self.pick_box(column.cells.shape[1:])
        self.compare(doid, name, column, *self.pick_rows(column), box, as_of=as_of, **options)

    def read_in_order_around_puts(self):
        doid, name, column = self.pick(self.objects)
        first, rows = self.pick_rows(column)
        box, options = self.pick_box(column.cells.shape[1:]), self.random.choice([{}, {"fill": column.fill}])
        for row in range(first, first + min(rows, 30)):
            self.compare(doid, name, column, row, 1, box, **options)
            if self.random.random() < 0.1:
                self.put()

    def copy_rows(self):
        as_of, objects = self.pick_state()
        doid, name, source = self.pick(objects)
        (row, rows), to = self.pick_rows(source), self.random.choice(DOIDS)
        cells, written = source.cells[row : row + rows].copy(), source.written[row : row + rows].copy()
        if written.all():
            to_row = self.random.randint(0, len(self.column(to, name).cells))
            self.store.copy(doid, to, name, row=row, rows=rows, to_row=to_row, as_of=as_of)
            self.column(to, name).write(to_row, [], cells)

    def copy_or_move_object(self):
        doid = self.random.choice(list(self.objects))
        to = self.random.choice([other for other in DOIDS if other != doid])
        if self.random.random() < 0.5:
            self.store.copy(doid, to, overwrite=True)
            self.objects[to] = copy.deepcopy(self.objects[doid])
        else:
            self.store.move(doid, to, overwrite=True)
            self.objects[to] = self.objects.pop(doid)

    def copy_or_move_column(self):
        doid, name, column = self.pick(self.objects)
        to = self.random.choice([other for other in DOIDS if other != doid])
        self.objects.setdefault(to, {})[name] = copy.deepcopy(column)
        if len(self.objects[doid]) > 1 and self.random.random() < 0.5:
            self.store.move(doid, to, name, overwrite=True)
            del self.objects[doid][name]
        else:
            self.store.copy(doid, to, name, overwrite=True)

    def delete(self):
        doid, name, _ = self.pick(self.objects)
        if len(self.objects[doid]) > 1:
            self.store.delete(doid, name)
            del self.objects[doid][name]

    def take_or_drop_snapshot(self):
        name = self.random.choice(["first", "second"])
        if self.snapshots.pop(name, None):
            self.store.drop_snapshot(name)
        else:
            self.store.snapshot(name)
            self.snapshots[name] = copy.deepcopy(self.objects)

    def gc(self):
        self.random.choice([self.store, self.idle]).gc()

    def switch_handles(self):
        self.store.flush()
        self.store, self.idle = self.idle, self.store

    def reopen(self):
        self.close()
        self.store, self.idle = shore.open(self.url), shore.open(self.url)

    def step(self):
        weights = {
            self.put: 40,
            self.get: 30,
            self.read_in_order_around_puts: 6,
            self.copy_rows: 8,
            self.switch_handles: 6,
            self.copy_or_move_column: 3,
            self.take_or_drop_snapshot: 2,
            self.gc: 2,
            self.copy_or_move_object: 1,
            self.delete: 1,
            self.reopen: 0.5,
        }
        self.random.choices(list(weights), list(weights.values()))[0]()

    def compare_everything(self):
        for as_of, objects in {None: self.objects, **self.snapshots}.items():
            for doid, columns in objects.items():
                assert self.store.query(doid, as_of=as_of)["columns"].keys() == columns.keys()
                for name, column in columns.items():
                    assert_same(self.store.get(doid, name, fill=column.fill, as_of=as_of), column.cells)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.one_kind
def test_random_calls_agree_with_a_numpy_model(url, seed):
    walk = Walk(url, seed)
    try:
        walk.put()
        for _ in range(STEPS):
            walk.step()

        walk.compare_everything()
        assert walk.store.check()["damaged"] == []
    finally:
        walk.close()
