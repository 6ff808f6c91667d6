"""A large cell, such as an image, is read and written by small slices."""

import itertools
import json
import random

import numpy as np
import pytest

from making import INCREMENTAL, TILED_CELL, array, counting, create_on, read, reopen, update
from sides import as_on_stock

pytest_plugins = ["casacore_fixtures"]
pytestmark = pytest.mark.one_kind

SHAPE = (6, 50, 70)


def tiles(size, shape=SHAPE):
    """The first and last corner of each, in the order of the elements."""
    for first in itertools.product(*map(range, [0] * len(shape), shape, size)):
        yield list(first), (np.minimum(np.add(first, size), shape) - 1).tolist()


def box(first, last, step=1):
    return tuple(slice(start, stop + 1, step) for start, stop in zip(first, last, strict=True))


def create_cells(rows=1, layout=TILED_CELL):
    table = create_on(layout, [array("MAP", ndim=len(SHAPE))], rows)
    for row in range(rows):
        table.putcell("MAP", row, np.zeros(SHAPE, "int32"))
    return table


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("layout", [TILED_CELL, INCREMENTAL])
@as_on_stock
def test_scans_see_every_earlier_put(layout, seed):
    chance = random.Random(seed)
    table = create_cells(2, layout)
    if layout == INCREMENTAL:
        table.putcell("MAP", 1, np.ones(SHAPE, "int32"))

    for scan in range(40):
        row, step = chance.choice([0, 0, 0, 1]), chance.choice([1, 1, 1, 2])
        order = list(tiles([chance.choice([1, 3, length // 2, length]) for length in SHAPE]))
        order = order[chance.randrange(len(order)) :][:90][:: chance.choice([1, 1, -1, 2])]
        calls = chance.choice(["get", "put", "get put", "put get"]).split()

        cell, seen = counting(*SHAPE, first=scan), []
        for (first, last), call in itertools.product(order, calls):
            if call == "get":
                seen.append(table.getcellslice("MAP", row, first, last, [step] * 3).ravel())
            else:
                table.putcellslice("MAP", row, cell[box(first, last, step)], first, last, [step] * 3)
        if scan % 3 == 0:
            seen.append(table.getcell("MAP", row).ravel())
        yield np.concatenate([[], *seen])
        if scan % 13 == 0:
            table = reopen(table)
    table.close()


def put_tiles(table, size, writer=0, writers=1):
    for first, last in itertools.islice(tiles(size), writer, None, writers):
        table.getcellslice("MAP", 0, first, last)
        table.putcellslice("MAP", 0, counting(*SHAPE)[box(first, last)], first, last)


def create_and_close():
    create_cells().close()


def put_and_close(size):
    with create_cells() as table:
        put_tiles(table, size)


def read_cell():
    with read() as table:
        return table.getcell("MAP", 0)


@pytest.mark.parametrize("size", [(1, 1, 70), (1, 8, 16), (2, 8, 16), (6, 1, 1)], ids=str)
def test_a_scan_is_stored_in_few_extents(under_shore, size):
    under_shore.call(put_and_close, size)

    # What has gathered is committed after a short time, so a slow machine makes a few more.
    extents = json.loads(under_shore.shore("query", under_shore.doid("t"), "MAP"))["extents"]
    assert extents < 10 + len(list(tiles(size))) // 20
    assert np.array_equal(under_shore.call(read_cell), counting(*SHAPE))


def put_spectra_by_column():
    with create_cells() as table:
        for x, y in itertools.product(range(SHAPE[2]), range(SHAPE[1])):
            table.putcellslice("MAP", 0, counting(*SHAPE)[:, y : y + 1, x : x + 1], [0, y, x], [SHAPE[0] - 1, y, x])


def test_a_scan_across_the_order_of_the_elements_is_stored_in_few_extents(under_shore):
    under_shore.call(put_spectra_by_column)

    assert json.loads(under_shore.shore("query", under_shore.doid("t"), "MAP"))["extents"] < SHAPE[1] * SHAPE[2] // 20
    assert np.array_equal(under_shore.call(read_cell), counting(*SHAPE))


def test_writers_of_alternate_tiles_keep_each_others(under_shore):
    under_shore.call(create_and_close)
    tables = [under_shore.process().keep(update) for _ in range(2)]

    for writer, table in enumerate(tables):
        table.apply(put_tiles, (1, 25, 20), writer, len(tables))
    for table in tables:
        table.flush()
    for table in tables:
        assert np.array_equal(table.getcellslice("MAP", 0, [5, 25, 0], [5, 49, 69]), counting(*SHAPE)[5:, 25:])
    assert np.array_equal(under_shore.call(read_cell), counting(*SHAPE))
