"""Rows, columns, keywords and whole tables behave under `shore run` as they do on stock storage."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from contents import assert_alike, assert_in_shore, attempt, cells, content, facts_of_tables
from making import (
    INCREMENTAL,
    STANDARD,
    TILED_COLUMN,
    TILED_SHAPE,
    array,
    counting,
    create,
    manager,
    read,
    reopen,
    scalar,
    small_table,
    table_with_subtables,
    tables,
    update,
)
from sides import as_on_stock

pytest_plugins = ["casacore_fixtures"]
pytestmark = pytest.mark.one_kind


def managers(table):
    return {each["NAME"]: sorted(each["COLUMNS"]) for each in table.getdminfo().values()}


@as_on_stock
def test_removing_rows_renumbers_the_later_ones():
    table = small_table(rows=30)
    for rows in ([0], [3, 4, 5, 20], [24], [7, 2, 11]):
        table.putcell("NUMBER", 15, -len(rows))
        table.removerows(rows)
        table.putcell("NAME", rows[0] // 2, "after")
        yield cells(table)
    table = reopen(table)
    table.removerows(range(1, 20, 2))
    table.addrows(1)
    table.putcell("FIXED", table.nrows() - 1, counting(2, 3))
    yield cells(table)


@as_on_stock
def test_a_table_is_emptied_and_filled_again():
    table = small_table()
    table.removerows(range(6))
    table = reopen(table)
    yield cells(table)
    table.addrows(2)
    table.putcol("FIXED", counting(2, 2, 3, first=50))
    yield cells(table)


@as_on_stock
def test_rows_are_kept_though_no_cell_is_put():
    create("without-rows", [scalar("NUMBER")]).close()
    create("without-columns", [], 3).close()
    table = reopen(create("t", [scalar("NUMBER"), array("RAGGED")], 2))
    table.addrows(3)
    yield cells(reopen(table))

    with update("without-columns") as table:
        table.addrows(1)
        table.addcols(scalar("FIRST"))
        table.putcell("FIRST", 3, 1)


@as_on_stock
def test_columns_are_added_in_every_way():
    table = reopen(small_table())
    table.addcols(scalar("PLAIN", "double"))
    table.addcols(scalar("BESIDE"))
    yield attempt(table.addcols, scalar("CLASH"), manager(STANDARD, "StandardStMan"))
    table.addcols(scalar("SLOW"), manager(INCREMENTAL, "Slow"))
    table.addcols(
        array("TILED", "complex", (4, 2)), manager(TILED_COLUMN, "Tiled", DEFAULTTILESHAPE=np.int32([2, 2, 2]))
    )
    table.addcols(tables.maketabdesc([scalar("ONE"), array("TWO")]), manager(STANDARD, "Pair"))
    yield attempt(table.addcols, scalar("PLAIN")), cells(table), managers(table)

    table.putcol("BESIDE", counting(6))
    table.putcell("TILED", 2, np.ones((4, 2), "complex64"))
    table.putcell("TWO", 5, counting(2))
    yield managers(reopen(table))


@as_on_stock
def test_a_new_column_gets_nothing_from_a_removed_one_of_its_name():
    table = small_table()
    table.removecols(["NUMBER", "RAGGED"])
    table.addcols(array("RAGGED", "double"))
    table = reopen(table)
    table.addcols(scalar("NUMBER"), manager(STANDARD, "Second"))
    yield cells(table)
    table.putcol("NUMBER", counting(6, first=9))
    table.removecols("NUMBER")
    table.addcols(scalar("NUMBER", "string"), manager(STANDARD, "Third"))
    yield cells(table), managers(table)


@as_on_stock
def test_columns_keep_their_cells_when_they_swap_names():
    table = small_table()
    table.renamecol("FIXED", "SPARE")
    table.renamecol("RAGGED", "FIXED")
    table.putcell("FIXED", 0, counting(5))
    table = reopen(table)
    table.renamecol("SPARE", "RAGGED")
    yield attempt(table.renamecol, "NAME", "NUMBER"), cells(table)


@as_on_stock
def test_columns_and_tables_may_have_odd_names():
    names = ["a b", "a/b", "é", "_casacore", "a.b", "a", "A", "a#1", "x" * 300]
    with create("a table é.tab", [*map(scalar, names), array("a:shape")], 2) as table:
        for number, name in enumerate(names):
            table.putcol(name, counting(2, first=number))
        table.putcell("a:shape", 1, counting(3))
        yield cells(table)


@as_on_stock
def test_keywords_and_the_table_info_are_kept():
    table = small_table()
    table.putkeywords({"TEXT": "é", "NAN": np.nan, "ARRAY": counting(2, 3), "RECORD": {"inner": {"z": 1j}}, "GONE": 1})
    table.putcolkeyword("FIXED", "QuantumUnits", ["m", "s"])
    table.putinfo({"type": "Test", "subType": "Small", "readme": "a line"})
    table = reopen(table)
    table.removekeyword("GONE")
    table.putkeyword("LARGE", counting(300_000))
    yield content(reopen(table))


@as_on_stock
def test_subtables_are_changed_through_their_keywords():
    table_with_subtables()
    with update() as table, update(table.getkeyword("SUB")) as sub:
        sub.removerows([0])
        yield table.getsubtables(), sub.getsubtables()
    with update("t::SUB::DEEP") as deep:
        deep.putcell("NAME", 0, "changed")


@as_on_stock
def test_reference_tables_read_and_write_their_root():
    table = small_table(rows=20)
    table.query("NUMBER % 3 == 0", "selection", sortlist="NUMBER desc", columns="NUMBER, RAGGED").close()
    table.close()

    selection = update("selection")
    selection.putcol("NUMBER", counting(7, first=100))
    selection.putcell("RAGGED", 1, counting(3, 3))
    selection.addcols(scalar("ADDED"))
    selection.putcol("ADDED", counting(7))
    yield cells(selection), selection.rownumbers(), [part.nrows() for part in read().iter("ADDED")]
    yield read().index("NUMBER").rownr(101)


@as_on_stock
def test_concatenated_tables_read_and_write_their_parts():
    small_table("first").close()
    small_table("second", 3).close()
    with update(["first", "second"]) as both:
        both.putcol("NUMBER", counting(9, first=20))
        yield cells(both)


@as_on_stock
def test_a_table_is_renamed_while_open_and_while_closed():
    table_with_subtables()
    table = update()
    table.putcell("NUMBER", 0, 10)
    table.rename("second")
    table.putcell("NUMBER", 1, 11)
    table.close()

    Path("elsewhere").mkdir()
    Path("second").rename("elsewhere/third")
    small_table("t", 2).close()
    with update("elsewhere/third") as table, update("elsewhere/third/SUB") as sub:
        table.putcell("NUMBER", 2, 12)
        sub.putcell("NUMBER", 2, 13)
        yield cells(table)


def copy_by_casacore(**how):
    return lambda source, target: read(source).copy(target, **how).close()


COPIERS = {
    "shallow": copy_by_casacore(),
    "deep": copy_by_casacore(deep=True),
    "values": copy_by_casacore(deep=True, valuecopy=True),
    "taql": lambda source, target: tables.taql(f"select from {source} giving {target} as plain").close(),
    "cp": lambda source, target: subprocess.run(["cp", "-r", source, target], check=True),
}


def put_everywhere(path, row, value):
    for part in ("", "/SUB", "/SUB/DEEP"):
        with update(path + part) as table:
            table.putcell("NUMBER", row, value)


@pytest.mark.parametrize("copier", COPIERS)
@as_on_stock
def test_a_copy_is_independent_of_its_source(copier):
    table_with_subtables()
    COPIERS[copier]("t", "early")
    put_everywhere("t", 0, 100)
    COPIERS[copier]("t", "late")
    put_everywhere("late", 1, 200)
    COPIERS[copier]("early", "grandchild")
    put_everywhere("early", 1, 300)
    yield cells(read())
    tables.tabledelete("t", ack=False)


@as_on_stock
def test_a_copy_of_an_open_table_has_what_was_put_until_then():
    table = small_table()
    table.copy("by-casacore").close()
    table.putcell("NUMBER", 0, 100)
    table.flush()
    shutil.copytree("t", "by-files")
    table.putcell("NUMBER", 1, 200)
    table.removerows([5])
    yield cells(table)


@as_on_stock
def test_a_copy_can_have_other_managers_or_no_rows():
    table = small_table()
    tiled = manager(TILED_COLUMN, "Tiled", "FIXED", DEFAULTTILESHAPE=np.int32([3, 2, 4]))
    layout = {
        "*1": tiled,
        "*2": manager(INCREMENTAL, "Slow", "NUMBER"),
        "*3": manager(STANDARD, "Rest", "NAME", "RAGGED"),
    }
    yield managers(table.copy("other", deep=True, valuecopy=True, dminfo=layout))
    table.copy("empty", deep=True, copynorows=True).close()
    with update("empty") as empty:
        table.copyrows(empty, 2, nrow=3)
    create("alike", [table.coldesc(name) for name in table.colnames()], 0, table.getdminfo().values()).close()


@as_on_stock
def test_a_new_table_gets_nothing_from_the_one_that_had_its_path():
    for remove in (lambda path: tables.tabledelete(path, ack=False), shutil.rmtree, lambda _: None):
        small_table().close()
        remove("t")
        yield Path("t").exists()
        with create("t", [scalar("NUMBER"), array("RAGGED")], 4) as table:
            yield cells(table)
            table.putcol("NUMBER", counting(4, first=7))
        with create("t", [scalar("NUMBER"), array("RAGGED")], 4) as table:
            yield cells(table)


@as_on_stock
def test_scratch_tables_leave_no_directory():
    with small_table() as table:
        yield cells(tables.taql("select NUMBER * 2 as TWICE, FIXED from $1 giving as scratch", tables=[table]))
    yield sorted(path.name for path in Path().iterdir())


@as_on_stock
def test_managers_keep_their_names():
    columns = [scalar("TIME"), scalar("ANTENNA"), array("DATA", ndim=2)]
    tiled = manager(TILED_SHAPE, "TiledData", "DATA", DEFAULTTILESHAPE=np.int32([2, 2, 2]))
    table = create(
        "t", columns, 1, [manager(INCREMENTAL, "ISMData", "TIME"), manager(STANDARD, "SSM", "ANTENNA"), tiled]
    )
    for _ in range(2):
        yield managers(table), table.getdminfo("TIME")["NAME"]
        table.setmaxcachesize("DATA", 1 << 20)
        table.setdmprop("ISMData", {"MaxCacheSize": 3}, bycolumn=False)
        table = reopen(table)


@as_on_stock
def test_virtual_and_memory_columns_are_left_alone():
    columns = [scalar("NUMBER"), scalar("TWICE"), scalar("PASSING"), array("FLAG", "boolean"), array("BITS", "uchar")]
    layout = [
        manager("VirtualTaQLColumn", "Twice", "TWICE", TAQLCALCEXPR="NUMBER * 2"),
        manager("MemoryStMan", "Memory", "PASSING"),
        manager("BitFlagsEngine<uChar   ", "Bits", "FLAG", SOURCENAME="FLAG", TARGETNAME="BITS"),
    ]
    table = create("t", columns, 3, layout)
    table.putcol("NUMBER", counting(3))
    table.putcol("PASSING", counting(3, first=5))
    table.putcol("BITS", np.uint8([[0, 1], [2, 0], [0, 0]]))
    yield cells(table), [table.getdminfo(name)["TYPE"] for name in ("TWICE", "PASSING", "FLAG")]
    yield cells(table.copy("in-memory", deep=True, memorytable=True))


@as_on_stock
def test_taql_changes_rows_and_columns():
    small_table().close()
    for statement in [
        "alter table t copy column COPY=FIXED",
        "alter table t copy column SECOND=COPY",
        "alter table t copy column THIRD=NUMBER",
        "alter table t add column WEIGHT R4 [shape=[2]] dminfo [TYPE='TiledColumnStMan', NAME='Weight']",
        "update t set WEIGHT=[NUMBER, 1], COPY[0,]=-1 where NUMBER > 1",
        "alter table t drop column WEIGHT rename column THIRD to FOURTH set keyword DONE=T",
        "insert into t select from t where NUMBER < 2",
        "delete from t where NUMBER == 3",
        "select gsum(NUMBER) as TOTAL, gsums(FIXED) as CELL from t groupby NUMBER % 2 giving sums",
        "create table alike like t limit 0",
    ]:
        yield cells(tables.taql(statement))


@as_on_stock
def test_a_measurement_set_gets_imaging_columns():
    with tables.default_ms("t", tables.maketabdesc(array("DATA", "complex", (4, 2)))) as table:
        table.addrows(3)
        table.putcol("DATA", np.ones((3, 4, 2), "complex64"))
    tables.addImagingColumns("t", ack=False)
    yield read().colnames()


@pytest.mark.parametrize("ending", ["exit", "kill after a flush"])
def test_a_table_that_is_never_closed_keeps_its_cells(stock, under_shore, ending):
    for side in (stock, under_shore):
        process = side.process()
        table = process.keep(small_table)
        if ending == "exit":
            process.exit()
        else:
            table.flush()
            process.kill()
    assert_in_shore(under_shore.directory)
    assert_alike(under_shore.call(facts_of_tables), stock.call(facts_of_tables))


def extend():
    with update() as table:
        table.addrows(1)
        table.putcell("FIXED", 6, counting(2, 3))
        table.addcols(scalar("ADDED"), manager(STANDARD, "Added"))
        table.putcol("ADDED", counting(7))


def test_a_stock_table_stays_on_stock_storage(stock, under_shore):
    stock.call(table_with_subtables)
    shutil.copytree(stock.directory / "t", under_shore.directory / "t")
    stock.call(extend)
    under_shore.call(extend)
    assert_alike(stock.call(facts_of_tables, under_shore.directory), stock.call(facts_of_tables, stock.directory))


@as_on_stock
def test_a_table_made_from_a_description_has_managers_of_the_same_kinds():
    columns = [scalar("NUMBER"), scalar("SLOW")]
    source = create("t", columns, 1, [manager(INCREMENTAL, "Slow", "SLOW")])
    description = source.getdesc() | tables.maketabdesc(scalar("MORE"))

    with tables.table("described", description, nrow=1, ack=False) as table:
        table.putcell("SLOW", 0, 7)
        table.addrows(2)
        yield cells(table), sorted(info["NAME"] for info in table.getdminfo().values())
    source.close()
    yield cells(
        tables.taql(
            "create table alike like t limit 2 dminfo [TYPE='IncrementalStMan', NAME='Slow', COLUMNS=['NUMBER']]"
        )
    )


@as_on_stock
def test_columns_change_after_a_rename_that_is_not_flushed():
    table = small_table()
    table.rename("other")
    table.renamecol("NUMBER", "COUNT")
    table.addcols(scalar("MORE"))
    yield cells(table)
