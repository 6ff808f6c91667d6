"""Several processes write one table at once, and no row is lost without an error."""

import itertools
import os
import shutil

import numpy as np
import pytest

from contents import attempt
from interpreter import together
from making import (
    INCREMENTAL,
    STANDARD,
    TILED_COLUMN,
    array,
    counting,
    create,
    manager,
    read,
    scalar,
    small_table,
    tables,
    update,
)
from sides import assert_same_tables

pytest_plugins = ["casacore_fixtures"]
pytestmark = pytest.mark.one_kind

WRITERS = 4
SHARE = 200
ROWS = WRITERS * SHARE
CLASH = "another process"

SHARES = {
    "blocks": lambda writer: range(writer * SHARE, (writer + 1) * SHARE),
    "interleaved": lambda writer: range(writer, ROWS, WRITERS),
}


def create_shared(rows=ROWS, arrays=TILED_COLUMN):
    """Stock casacore removes no rows from a table that has tiles."""
    columns = [
        scalar("NUMBER"),
        scalar("NAME", "string"),
        scalar("SLOW"),
        array("FIXED", shape=(8, 4)),
        array("RAGGED"),
    ]
    return create("t", columns, rows, [manager(INCREMENTAL, "Slow", "SLOW"), manager(arrays, "Arrays", "FIXED")])


def row_of(number):
    """No cell has its default, so one that was lost shows."""
    scalars = {"NUMBER": number + 1, "NAME": f"row {number}", "SLOW": number // 3 + 1}
    return scalars | {"FIXED": counting(8, 4, first=number), "RAGGED": counting(number % 3 + 1, first=number)}


def put_row(table, row, number):
    for name, cell in row_of(number).items():
        table.putcell(name, row, cell)


def put_share(table, writer, share="blocks"):
    for row in SHARES[share](writer):
        put_row(table, row, row)


def fill_alone(**layout):
    with create_shared(**layout) as table:
        for row in range(ROWS):
            put_row(table, row, row)


def close(table, _):
    table.close()


def open_in_each(side, function=update, count=WRITERS, **more):
    return [side.process().keep(function, **more) for _ in range(count)]


def whole_rows():
    """The numbers of the rows that have all their cells."""
    with read() as table:
        return [
            number
            for row, number in enumerate((table.getcol("NUMBER") - 1).tolist())
            if all(np.array_equal(attempt(table.getcell, name, row), cell) for name, cell in row_of(number).items())
        ]


def succeeds(function, *arguments):
    """The only excuse is another process."""
    try:
        function(*arguments)
    except RuntimeError as error:
        if CLASH not in str(error):
            raise
        return False
    return True


def create_and_close(rows=ROWS, **layout):
    create_shared(rows, **layout).close()


@pytest.mark.parametrize("locking", ["default", "autonoread"])
@pytest.mark.parametrize("share", SHARES)
def test_writers_fill_disjoint_rows(stock, under_shore, share, locking):
    under_shore.call(create_and_close)
    writers = open_in_each(under_shore, lockoptions=locking)
    together(writers, put_share, share)
    together(writers, close)

    stock.call(fill_alone)
    assert_same_tables(under_shore, stock)


def test_taql_updates_disjoint_rows_in_several_processes(stock, under_shore):
    statement = "update t set NUMBER=-NUMBER, FIXED[0,]=-1, RAGGED=[rowid(), 1]"
    stock.call(fill_alone)
    stock.taql(statement)

    under_shore.call(fill_alone)
    commands = [["taql", f"{statement} where rowid() % {WRITERS} == {writer}"] for writer in range(WRITERS)]
    under_shore.run_together(commands)
    assert_same_tables(under_shore, stock)


def put_channels(table, writer):
    table.putcolslice("FIXED", counting(ROWS, 2, 4, first=writer), [2 * writer, 0], [2 * writer + 1, 3])
    table.close()


def test_writers_fill_disjoint_slices_of_the_same_cells(stock, under_shore):
    for side in (stock, under_shore):
        side.call(fill_alone)
    for writer in range(WRITERS):
        stock.process().keep(update).apply(put_channels, writer)
    together(open_in_each(under_shore), put_channels)
    assert_same_tables(under_shore, stock)


class Creator:
    """Holds the table that it has yet to create, so that all can begin at once."""

    def create(self, _):
        self.table = create_shared()

    def fill(self, writer):
        put_share(self.table, writer)
        self.table.close()


def test_a_table_is_created_by_all_at_once(stock, under_shore):
    creators = open_in_each(under_shore, Creator)
    together(creators, Creator.create)
    together(creators, Creator.fill)

    stock.call(fill_alone)
    assert_same_tables(under_shore, stock)


def test_a_creator_carries_no_incremental_value_over_the_rows_of_another(stock, under_shore):
    writers = open_in_each(under_shore, create_shared)
    for writer in reversed(range(WRITERS)):
        writers[writer].apply(put_share, writer)
        writers[writer].close()

    stock.call(fill_alone)
    assert_same_tables(under_shore, stock)


def test_a_table_that_is_being_created_is_not_replaced_by_a_different_one(under_shore):
    first = under_shore.process().keep(create_shared)
    first.apply(put_share, 0)
    with pytest.raises(RuntimeError, match=CLASH):
        under_shore.process().keep(small_table)

    first.close()
    assert under_shore.call(whole_rows) == list(range(SHARE))


def add_rows(table, writer):
    for _ in range(50):
        table.addrows(writer + 1)
    table.close()


def test_rows_that_are_added_at_once_all_count(under_shore):
    under_shore.call(create_and_close, 3)
    together(open_in_each(under_shore), add_rows)
    assert under_shore.process().keep(read).nrows() == 3 + 50 * sum(range(1, WRITERS + 1))


def count_then_add(table, number):
    row = table.nrows()
    yield
    table.addrows(1)
    yield
    put_row(table, row, number)


def add_then_count(table, number):
    table.addrows(1)
    yield
    row = table.nrows() - 1
    yield
    put_row(table, row, number)


def insert_by_taql(table, number):
    row = {name: np.asarray(cell).tolist() for name, cell in row_of(number).items()}
    tables.taql(f"insert into $1 set {', '.join(f'{name}={cell!r}' for name, cell in row.items())}", tables=[table])
    yield


APPENDS = {"count-then-add": count_then_add, "add-then-count": add_then_count, "taql": insert_by_taql}


def append(table, how, number):
    for _ in APPENDS[how](table, number):
        pass


def append_and_flush(table, how, number):
    append(table, how, number)
    table.flush()


class Appender:
    """Appends one row and closes, a step at a time. Like an application, it stops at its first error."""

    STEPS = 3

    def __init__(self, how, number):
        self.table = update()
        self.steps = APPENDS[how](self.table, number)
        self.failed = False

    def step(self):
        self.failed = self.failed or not succeeds(next, self.steps, None)

    def finish(self):
        return succeeds(self.table.close) and not self.failed


@pytest.mark.parametrize("how", ["count-then-add", "add-then-count"])
def test_two_appends_in_any_order_lose_nothing_or_fail(under_shore, how):
    under_shore.call(create_and_close, 0)
    processes = [under_shore.process() for _ in range(2)]
    numbers = itertools.count()
    acknowledged = []

    for order in sorted(set(itertools.permutations([0, 1] * Appender.STEPS)))[:10]:  # The rest are mirror images.
        pair = [next(numbers) for _ in processes]
        appenders = [process.keep(Appender, how, number) for process, number in zip(processes, pair, strict=True)]
        for index in order:
            appenders[index].step()
        done = [number for number, appender in zip(pair, appenders, strict=True) if appender.finish()]
        assert done, f"both failed in the order {order}"
        acknowledged += done
    assert set(acknowledged) - set(under_shore.call(whole_rows)) == set()


def race_to_append(table, writer, how):
    """The numbers of the rows that were flushed without an error."""
    numbers = [number for number in range(writer, 100, WRITERS) if succeeds(append_and_flush, table, how, number)]
    succeeds(table.close)
    return numbers


@pytest.mark.parametrize("how", APPENDS)
def test_racing_appends_lose_nothing_or_fail(under_shore, how):
    under_shore.call(create_and_close, 0)
    acknowledged = set(itertools.chain(*together(open_in_each(under_shore), race_to_append, how)))
    assert acknowledged
    assert acknowledged - set(under_shore.call(whole_rows)) == set()


def append_under_lock(table, writer):
    for number in range(writer, 5 * WRITERS, WRITERS):
        table.lock()
        append(table, "count-then-add", number)
        table.unlock()
    table.close()


def test_appends_under_an_explicit_lock_all_succeed(under_shore):
    under_shore.call(create_and_close, 0)
    together(open_in_each(under_shore, lockoptions="user"), append_under_lock)
    assert sorted(under_shore.call(whole_rows)) == list(range(5 * WRITERS))


def add_own_column(table, writer):
    table.addcols(array(f"OWN{writer}", shape=(2,)), manager(STANDARD, f"Own{writer}"))
    table.putcol(f"OWN{writer}", counting(ROWS, 2, first=writer))
    put_share(table, writer)


def test_each_writer_adds_a_column(under_shore):
    under_shore.call(create_and_close)
    writers = open_in_each(under_shore)
    together(writers, add_own_column)
    together(writers, close)

    table = under_shore.process().keep(read)
    for writer in range(WRITERS):
        np.testing.assert_array_equal(table.getcol(f"OWN{writer}"), counting(ROWS, 2, first=writer))
    assert under_shore.call(whole_rows) == list(range(ROWS))


def add_common_column(table, writer):
    """Stock casacore too refuses a column that is there already."""
    try:
        table.addcols(scalar("COMMON"), manager(STANDARD, "Common"))
    except RuntimeError as error:
        if CLASH not in str(error) and "already" not in str(error):
            raise
        table.close()
        table = update()
    table.putcol("COMMON", counting(SHARE, first=writer * SHARE + 1), writer * SHARE, SHARE)
    table.close()


def test_all_writers_add_the_same_column(under_shore):
    under_shore.call(create_and_close)
    together(open_in_each(under_shore), add_common_column)
    np.testing.assert_array_equal(under_shore.process().keep(read).getcol("COMMON"), counting(ROWS, first=1))


def add_column(table, datatype):
    table.addcols(scalar("ADDED", datatype), manager(STANDARD, "Added"))
    table.flush()


def test_a_column_is_not_added_again_with_another_type(under_shore):
    under_shore.call(create_and_close)
    first, second = open_in_each(under_shore, count=2)
    first.apply(add_column, "double")
    with pytest.raises(RuntimeError, match=f"{CLASH}|already"):
        second.apply(add_column, "string")

    first.close()
    assert under_shore.process().keep(read).coldatatype("ADDED") == "double"


def test_a_writer_that_closes_last_undoes_no_change_of_another(under_shore):
    under_shore.call(create_and_close)
    late, early = open_in_each(under_shore, count=2)
    late.apply(put_share, 0)
    early.apply(add_column, "double")
    early.putkeyword("EARLY", 1)
    early.addrows(5)
    early.close()
    late.close()

    table = under_shore.process().keep(read)
    assert (table.nrows(), table.coldatatype("ADDED"), table.getkeyword("EARLY")) == (ROWS + 5, "double", 1)
    assert under_shore.call(whole_rows) == list(range(SHARE))


def put_keyword(table, writer):
    return succeeds(table.putkeyword, f"KEY{writer}", writer) and succeeds(table.flush)


def test_keywords_that_are_put_at_once_are_kept_or_fail(under_shore):
    under_shore.call(create_and_close)
    writers = open_in_each(under_shore)
    acknowledged = {f"KEY{writer}": writer for writer, done in enumerate(together(writers, put_keyword)) if done}
    for writer in writers:
        succeeds(writer.close)

    assert acknowledged
    assert acknowledged.items() <= under_shore.process().keep(read).getkeywords().items()


def remove_first_row(table):
    table.removerows([0])
    table.flush()


@pytest.mark.parametrize("put", ["before", "after"])
def test_a_put_does_not_land_in_another_row_when_rows_are_removed(under_shore, put):
    """Row 5 has the number 5 until the removal. A writer that has not seen the removal means that row."""
    under_shore.call(fill_alone, arrays=STANDARD)
    writer, remover = open_in_each(under_shore, count=2)
    assert writer.getcell("NAME", 5) == "row 5"

    written = put == "after" or succeeds(writer.apply, put_row, 5, ROWS)
    removed = succeeds(remover.apply, remove_first_row)
    written = written and (put == "before" or succeeds(writer.apply, put_row, 5, ROWS))
    written = succeeds(writer.close) and written
    succeeds(remover.close)

    assert written or removed
    expected = [ROWS if written and number == 5 else number for number in range(removed, ROWS)]
    assert under_shore.call(whole_rows) == expected


def test_a_reader_sees_what_a_writer_has_flushed(under_shore):
    under_shore.call(fill_alone)
    reader, writer = under_shore.process().keep(read), under_shore.process().keep(update)
    assert reader.getcell("NAME", 1) == "row 1"

    writer.apply(put_row, 1, 5000)
    writer.apply(append_and_flush, "count-then-add", 6000)
    reader.resync()
    assert reader.nrows() == ROWS + 1
    assert [reader.getcell("NAME", row) for row in (1, ROWS)] == ["row 5000", "row 6000"]


def read_in_a_child(table):
    """A cell as a forked process sees it, or its error."""
    source, sink = os.pipe()
    if (child := os.fork()) == 0:
        try:
            seen = table.getcell("NAME", 1)
        except RuntimeError as error:
            seen = error
        os.write(sink, str(seen).encode())
        os._exit(0)

    os.close(sink)
    with os.fdopen(source) as answer:
        seen = answer.read()
    os.waitpid(child, 0)
    return seen


def test_a_forked_process_does_not_read_past_the_unflushed_puts_of_its_parent(under_shore):
    under_shore.call(fill_alone)
    table = under_shore.process().keep(update)
    assert table.apply(read_in_a_child) == "row 1"

    table.apply(put_row, 1, 5000)
    assert "call flush() before forking" in table.apply(read_in_a_child)

    table.flush()
    assert table.apply(read_in_a_child) == "row 5000"


def test_a_killed_writer_holds_up_no_other(under_shore):
    under_shore.call(create_and_close, arrays=STANDARD)
    killed, survivor = open_in_each(under_shore, count=2)
    killed.apply(put_share, 0)
    killed.flush()
    killed.putcell("NUMBER", ROWS - 1, 1)
    killed.process.kill()

    survivor.apply(put_share, 1)
    survivor.apply(add_column, "double")
    survivor.removerows([ROWS - 1])
    survivor.close()
    assert under_shore.call(whole_rows) == list(range(2 * SHARE))


def gets_lock(table):
    attempt(table.lock, nattempts=1)
    return table.haslock()


@pytest.mark.parametrize("holder", ["stock", "shore"])
def test_a_table_on_stock_storage_keeps_its_lock(stock, under_shore, holder):
    stock.call(create_and_close)
    path = str(shutil.move(stock.directory / "t", under_shore.directory))
    sides = (stock, under_shore) if holder == "stock" else (under_shore, stock)
    first, second = (side.process().keep(update, path, lockoptions="usernoread") for side in sides)

    assert first.apply(gets_lock)
    assert not second.apply(gets_lock)
    with pytest.raises(RuntimeError, match="lock"):
        second.putcell("NUMBER", 0, 2)

    first.putcell("NUMBER", 0, 1)
    first.unlock()
    assert second.apply(gets_lock)
    assert second.getcell("NUMBER", 0) == 1
