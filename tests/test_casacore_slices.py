"""Several processes put different slices of the same cells, however those are stored."""

import itertools
import json

import numpy as np
import pytest

from interpreter import together
from making import STANDARD, array, counting, create_on, read, update
from sides import assert_same_tables
from workers import Child, wait_until

pytest_plugins = ["casacore_fixtures"]
pytestmark = pytest.mark.one_kind

WRITERS = 4
ROWS = 12
COLUMNS = {
    "FIXED": array("FIXED", shape=(WRITERS, 3)),
    "RAGGED": array("RAGGED", ndim=2),
    "WORDS": array("WORDS", "string", shape=(WRITERS, 3)),
    "RAGGED_WORDS": array("RAGGED_WORDS", "string", ndim=2),
}


def cell_of(name, row, lines, first):
    numbers = counting(lines, row % 3 + 1 if "RAGGED" in name else 3, first=first)
    if "WORDS" in name:
        return {"shape": list(numbers.shape), "array": [f"word {number}" for number in numbers.flat]}
    return numbers


def create_cells():
    with create_on(STANDARD, list(COLUMNS.values()), ROWS) as table:
        for name in COLUMNS:
            for row in range(ROWS):
                table.putcell(name, row, cell_of(name, row, WRITERS, 0))


def put_lines(table, writer, names=tuple(COLUMNS)):
    for name in names:
        for row in range(ROWS):
            table.putcellslice(name, row, cell_of(name, row, 1, 100 * writer + row + 1), [writer, 0], [writer, -1])


def put_lines_and_close(table, writer):
    put_lines(table, writer)
    table.close()


def put_in_turn(side):
    side.call(create_cells)
    for writer in range(WRITERS):
        side.process().keep(update).apply(put_lines_and_close, writer)


def test_slices_that_are_put_at_once_are_all_kept(stock, under_shore):
    under_shore.call(create_cells)
    together([under_shore.process().keep(update) for _ in range(WRITERS)], put_lines_and_close)

    put_in_turn(stock)
    assert_same_tables(under_shore, stock)


@pytest.mark.parametrize("through", ["one directory", "several directories"])
def test_slices_are_all_kept_if_each_writer_puts_before_any_flushes(stock, under_shore, through):
    under_shore.call(create_cells)
    paths = ["t"] * WRITERS
    if through == "several directories":
        paths[1:] = [str(under_shore.directory.with_name(f"attached{writer}")) for writer in range(1, WRITERS)]
        for path in paths[1:]:
            under_shore.shore("attach", under_shore.doid("t"), path)

    writers = [under_shore.process().keep(update, path) for path in paths]
    for writer, table in enumerate(writers):
        table.apply(put_lines, writer)
    for table in writers:
        table.close()

    put_in_turn(stock)
    assert_same_tables(under_shore, stock)


def test_a_slice_is_void_if_another_process_gives_the_cell_another_shape(under_shore):
    under_shore.call(create_cells)
    slicer, replacer = (under_shore.process().keep(update) for _ in range(2))

    slicer.apply(put_lines, 1, ["RAGGED"])
    replacer.putcell("RAGGED", 1, counting(1, 5))
    replacer.close()
    slicer.close()

    table = under_shore.process().keep(read)
    assert np.array_equal(table.getcell("RAGGED", 1), counting(1, 5))
    assert np.array_equal(table.getcell("RAGGED", 2)[1:2], cell_of("RAGGED", 2, 1, 103))


def keep_taking_turns(pointer):
    """As processes in other directories do when they merge slices."""
    import shore  # The stock interpreter imports this module, and must not load the library.

    with shore.open(pointer["url"]) as store:
        for turn in itertools.count():
            store.put(pointer["doid"], attributes={"_casacore_turn": str(turn)})


@pytest.mark.embedded
def test_a_writer_that_loses_its_turn_is_told_to_put_its_slices_again(under_shore):
    under_shore.call(create_cells)
    table = under_shore.process().keep(update)
    rival = Child(keep_taking_turns, json.loads((under_shore.directory / "t/table.shore").read_text()))

    def loses_its_turn():
        try:
            table.apply(put_lines, 1, ["RAGGED"])
            table.flush()
        except RuntimeError as error:
            return "put them again" in str(error) or pytest.fail(str(error))
        return False

    try:
        wait_until(loses_its_turn)
    finally:
        rival.kill()
