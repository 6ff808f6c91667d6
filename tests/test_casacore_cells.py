"""Cells of every type and shape read the same under `shore run` as on each stock storage manager."""

import numpy as np
import pytest

from contents import attempt, cells
from making import (
    AIPSIO,
    DATATYPES,
    DIRECT,
    INCREMENTAL,
    STANDARD,
    TILED_CELL,
    TILED_COLUMN,
    TILED_SHAPE,
    array,
    counting,
    create,
    create_on,
    manager,
    read,
    reopen,
    scalar,
    small_table,
    tables,
    values,
)
from sides import as_on_stock

pytest_plugins = ["casacore_fixtures"]
pytestmark = pytest.mark.one_kind

# python-casacore cannot put these into arrays, or a stock manager cannot hold them.
ARRAY_TYPES = [datatype for datatype in DATATYPES if datatype != "ushort"]
TILED_TYPES = [datatype for datatype in ARRAY_TYPES if datatype not in ("int64", "string")]


@pytest.mark.parametrize("layout", [STANDARD, INCREMENTAL, AIPSIO])
@as_on_stock
def test_every_type_is_kept_as_scalars_and_as_arrays(layout):
    forms = {"direct": {"shape": (2, 3), "options": DIRECT}, "fixed": {"shape": (2, 3)}, "ragged": {}}
    columns = [scalar(datatype, datatype) for datatype in ARRAY_TYPES]
    columns += [array(f"{form}_{each}", each, **more) for form, more in forms.items() for each in ARRAY_TYPES]
    table = create_on(layout, columns, 3)

    for row, shape in enumerate([(5,), (2, 1, 3), (1,)]):
        for datatype in ARRAY_TYPES:
            table.putcell(datatype, row, values(datatype, (), row))
            for form in forms:
                table.putcell(f"{form}_{datatype}", row, values(datatype, shape if form == "ragged" else (2, 3), row))
    yield cells(table)


@pytest.mark.parametrize("layout", [TILED_COLUMN, TILED_SHAPE, TILED_CELL])
@as_on_stock
def test_every_type_is_kept_in_tiled_columns(layout):
    tile = np.int32([2, 2] if layout == TILED_CELL else [2, 2, 2])
    columns = [array(datatype, datatype, (3, 5) if layout == TILED_COLUMN else (), ndim=2) for datatype in TILED_TYPES]
    table = create("t", columns, 3, [manager(layout, each, each, DEFAULTTILESHAPE=tile) for each in TILED_TYPES])

    for row in range(3):
        for datatype in TILED_TYPES:
            table.putcell(datatype, row, values(datatype, (3, 5 if layout == TILED_COLUMN else row + 1), row))
    yield cells(table)


@as_on_stock
def test_extreme_numbers_keep_their_bits():
    floats = np.array([np.nan, -np.inf, -0.0, 5e-324, np.finfo("float64").max])
    table = create("t", [scalar("REAL", "double"), array("REALS", "double"), scalar("BIG", "int64")], 5)
    table.putcol("REAL", floats)
    table.putcol("REALS", np.tile(floats, (5, 1)))
    table.putcol("BIG", np.array([-(2**63), 2**63 - 1, 2**53 + 1, -1, 0]))
    yield cells(table)


@as_on_stock
def test_strings_need_not_be_text():
    table = create("t", [scalar("ANY", "string"), scalar("SHORT", "string", maxlen=4), array("MANY", "string")], 3)
    table.putcol("ANY", ["nul\0inside", "x" * 100_000, ""])
    table.putcell("MANY", 1, ["", "nul\0inside", ""])
    table.putcell("SHORT", 0, "four")
    yield attempt(table.putcell, "SHORT", 1, "too long")
    yield cells(table)

    # Half of a character is not UTF-8.
    tables.taql("update t set ANY=substr('é', 0, 1) where rowid() == 2")
    table = reopen(table)
    yield tables.taql("select ANY + substr('é', 1, 1) as WHOLE from t where rowid() == 2").getcol("WHOLE")
    table.putcell("ANY", 2, "")


@pytest.mark.parametrize("layout", [STANDARD, INCREMENTAL])
@as_on_stock
def test_records_are_kept(layout):
    table = create_on(layout, [scalar("RECORD", "record")], 4)
    table.putcell("RECORD", 0, {"text": "é", "array": counting(2, 3), "inner": {"z": 1j, "flag": True}})
    table.putcell("RECORD", 1, {})
    table.putcell("RECORD", 2, {"long": "x" * 50_000})
    yield cells(table)
    table.putcell("RECORD", 2, {"short": 1})


@as_on_stock
def test_cells_that_were_never_put_have_their_defaults():
    columns = [scalar(datatype, datatype) for datatype in ARRAY_TYPES]
    columns += [array("DIRECT", shape=(2,), options=DIRECT), array("TILED", "float", (2, 2)), array("RAGGED")]
    table = create("t", columns, 3, [manager(TILED_COLUMN, "Tiled", "TILED")])
    yield cells(table)
    table.addrows(2)
    table.putcell("int", 3, 7)
    table.putcellslice("TILED", 3, np.float32([[1]]), [1, 1], [1, 1])
    yield cells(table)


@as_on_stock
def test_undefined_and_empty_cells_are_told_apart():
    table = create("t", [array("CELLS"), array("WORDS", "string")], 4)
    table.putcell("CELLS", 1, counting(0))
    table.putcell("CELLS", 2, counting(3, 0))
    table.putcell("CELLS", 3, counting(1))
    table.putcell("WORDS", 3, [""])

    for _ in range(2):
        for name in table.colnames():
            yield [(table.iscelldefined(name, row), attempt(table.getcell, name, row)) for row in range(4)]
            yield attempt(table.getcol, name), attempt(table.getcellslice, name, 0, [0], [0])
            yield attempt(table.putcellslice, name, 0, table.getcell(name, 3), [0], [0])
        table = reopen(table)


@pytest.mark.parametrize("layout", [STANDARD, INCREMENTAL, TILED_SHAPE])
@as_on_stock
def test_shapes_vary_by_row(layout):
    tiles = {"DEFAULTTILESHAPE": np.int32([2, 2, 2])} if layout == TILED_SHAPE else {}
    table = create("t", [array("CELLS", ndim=2)], 6, [manager(layout, "Only", "CELLS", **tiles)])
    for row, shape in enumerate([(2, 3), (2, 3), (3, 2), (4, 4), (2, 3), (2, 3)]):
        table.putcell("CELLS", row, counting(*shape, first=row))

    for _ in range(2):
        yield table.getcolshapestring("CELLS")
        if layout != TILED_SHAPE:  # There stock casacore gives other cells' elements instead of an error.
            yield attempt(table.getcol, "CELLS")
        yield table.getcol("CELLS", 0, 2), table.getcol("CELLS", 1, 2, 3), table.selectrows([5, 0]).getcol("CELLS")
        yield table.getcolslice("CELLS", [0, 0], [1, 1])
        yield attempt(table.putcell, "CELLS", 0, counting(6))
        table = reopen(table)


@as_on_stock
def test_a_cell_changes_its_shape():
    table = small_table()
    for shape in [(7,), (2, 2), (1,), (2, 2)]:
        table.putcell("RAGGED", 2, counting(*shape))
        yield cells(table)
        table = reopen(table)
    table.putcol("RAGGED", counting(6, 3))
    yield attempt(table.putcell, "FIXED", 0, counting(3, 2))


@pytest.mark.parametrize("layout", [STANDARD, TILED_SHAPE])
@as_on_stock
def test_slices_of_cells_and_of_columns_are_got_and_put(layout):
    datatypes = ["boolean", "complex", *(["string"] if layout == STANDARD else [])]
    tiles = {"DEFAULTTILESHAPE": np.int32([2, 2, 2, 2])} if layout == TILED_SHAPE else {}
    columns = [array(f"fixed_{each}", each, (5, 4, 3)) for each in datatypes]
    columns += [array(f"ragged_{each}", each, ndim=3) for each in datatypes]
    table = create("t", columns, 8, [manager(layout, each["name"], each["name"], **tiles) for each in columns])
    box = [1, 0, 1], [4, 3, 2], [3, 2, 1]

    for name in table.colnames():
        datatype = table.coldatatype(name)
        table.putcol(name, values(datatype, (8, 5, 4, 3)))
        table.putcellslice(name, 1, values(datatype, (2, 2, 2), 1), *box)
        table.putcolslice(name, values(datatype, (8, 1, 4, 3), 2), [2, 0, 0], [2, 3, 2])
        table.putcolslice(name, values(datatype, (3, 2, 2, 2), 3), *box, 2, 3, 2)
        table.selectrows([7, 0]).putcolslice(name, values(datatype, (2, 2, 2, 2), 4), *box)

    for _ in range(2):
        for name in table.colnames():
            yield table.getcellslice(name, 1, *box), table.getcolslice(name, *box)
            yield table.getcolslice(name, *box, 1, 3, 3), table.selectrows([6, 6, 2]).getcolslice(name, *box)
            yield attempt(table.getcellslice, name, 0, [0, 0, 0], [5, 0, 0])
        table = reopen(table)


@as_on_stock
def test_rows_are_got_and_put_in_any_order():
    table = small_table(rows=40)
    scattered = table.selectrows([31, 2, 3, 4, 39, 0, 17])
    for name, datatype, shape in [("NUMBER", "int", ()), ("NAME", "string", ()), ("FIXED", "int", (2, 3))]:
        scattered.putcol(name, values(datatype, (7, *shape)))
        table.putcol(name, values(datatype, (5, *shape), 1), 3, 5, 7)
        yield table.getcol(name, 1, 13, 3), scattered.getcol(name)
        yield [table.getcell(name, row) for row in range(39, -1, -1)]
    yield table.row()[17]


@as_on_stock
def test_rows_beyond_the_last_are_refused():
    table = small_table()
    for name in table.colnames():
        yield attempt(table.getcell, name, 6), attempt(table.putcell, name, 6, table.getcell(name, 0))
        yield attempt(table.getcol, name, 4, 3)
    yield attempt(table.removerows, [6])


@as_on_stock
def test_a_table_opened_for_reading_is_not_changed():
    small_table().close()
    table = read()
    yield attempt(table.putcell, "NUMBER", 0, 9), attempt(table.addrows, 1), attempt(table.removerows, [0])

    # Opening it for update in the same process makes the first one writable too.
    tables.table("t", readonly=False, ack=False).putcell("NUMBER", 1, 9)
    yield cells(table)


@as_on_stock
def test_a_get_sees_a_put_to_rows_that_were_read_before():
    table = small_table(rows=300)
    for row in range(0, 290, 7):
        yield table.getcell("NUMBER", row), table.getcell("FIXED", row), table.getcell("RAGGED", row)
        table.putcell("NUMBER", row + 7, -row)
        table.putcellslice("FIXED", row + 7, counting(1, 3, first=-row), [1, 0], [1, 2])
        table.putcell("RAGGED", row + 7, counting(2, 2, first=row))


@as_on_stock
def test_scattered_gets_see_scattered_puts_while_the_cache_grows():
    rows = 4000
    table = create("t", [scalar("NAME", "string"), array("CELLS", shape=(16, 8))], rows)
    table.putcol("NAME", [f"row {row}" for row in range(rows)])
    table.putcol("CELLS", counting(rows, 16, 8))
    table = reopen(table)

    for step, (source, target) in enumerate(np.random.default_rng(0).integers(rows, size=(600, 2)).tolist()):
        table.putcell("NAME", target, f"{table.getcell('NAME', source)} at {step}")
        table.putcellslice("CELLS", target, -table.getcell("CELLS", source)[:2], [3, 0], [4, 7])
    scattered = table.selectrows(np.random.default_rng(1).permutation(rows))
    yield scattered.getcol("NAME"), scattered.getcol("CELLS")


@pytest.mark.heavy
@as_on_stock
def test_more_is_put_and_got_row_by_row_than_any_buffer_holds():
    table = create("t", [scalar("NUMBER"), array("CELLS", shape=(128, 128))], 0, [manager(TILED_COLUMN, "T", "CELLS")])
    for row in range(1500):
        table.addrows(1)
        table.putcell("NUMBER", row, row)
        table.putcell("CELLS", row, counting(128, 128, first=row))
    for row in range(0, 1500, 3):
        table.putcell("CELLS", row, -table.getcell("CELLS", row + 1))
    yield [table.getcell("CELLS", row) for row in range(1499, 0, -50)], table.getcolslice("CELLS", [5, 5], [5, 6])


@as_on_stock
def test_columns_of_one_hypercolumn_share_their_shapes():
    description = tables.maketabdesc([array("DATA", ndim=2), array("FLAG", "boolean", ndim=2)])
    tables.tabledefinehypercolumn(description, "Cube", 3, ["DATA", "FLAG"])
    layout = {"*1": manager(TILED_SHAPE, "Cube", "DATA", "FLAG", DEFAULTTILESHAPE=np.int32([2, 2, 2]))}
    table = tables.table("t", description, nrow=3, dminfo=layout, ack=False)
    table.putcell("DATA", 0, counting(2, 3))
    table.putcell("FLAG", 1, np.ones((4, 1), bool))

    for _ in range(2):
        yield cells(table)
        table.putcellslice("FLAG", 0, np.ones((1, 3), bool), [1, 0], [1, 2])
        table = reopen(table)
    yield table.getdesc()["_define_hypercolumn_"]


def incremental_table(rows):
    columns = [scalar("NUMBER"), scalar("NAME", "string"), array("DIRECT", shape=(2,), options=DIRECT), array("RAGGED")]
    return create_on(INCREMENTAL, columns, rows)


def put_row(table, row, value):
    table.putcell("NUMBER", row, value)
    table.putcell("NAME", row, str(value))
    table.putcell("DIRECT", row, counting(2, first=value))
    table.putcell("RAGGED", row, counting(value % 3 + 1, first=value))


@as_on_stock
def test_new_incremental_rows_inherit_the_last_value():
    table = incremental_table(1)
    put_row(table, 0, 1)
    table.addrows(3)
    yield cells(table)
    table = reopen(table)
    table.addrows(2)
    yield cells(table)


@as_on_stock
def test_an_incremental_put_at_or_past_the_last_row_put_fills_the_later_rows():
    table = incremental_table(12)
    for value, row in enumerate([0, 3, 3, 7, 5, 6, 7, 8, 1], 1):
        put_row(table, row, value)
        yield cells(table)
        if value % 2:
            table.flush()


@as_on_stock
def test_after_opening_the_last_incremental_row_put_is_the_last_row():
    table = incremental_table(8)
    put_row(table, 0, 1)
    table = reopen(table)
    put_row(table, 3, 2)
    yield cells(table)
    table.addrows(4)
    put_row(table, 9, 3)
    yield cells(table)


@as_on_stock
def test_incremental_values_are_carried_by_puts_of_many_rows_and_across_removals():
    table = incremental_table(10)
    put_row(table, 0, 1)
    table.putcol("NUMBER", counting(3, first=5), 2, 3)
    table.putcol("DIRECT", counting(2, 2), 1, 2, 4)
    yield cells(table)
    table.removerows([0, 4, 9])
    table.addrows(2)
    yield cells(table)
    table.addcols(scalar("LATE"), manager(INCREMENTAL, "Late"))
    table.putcell("LATE", 2, 4)
    yield cells(table)


@as_on_stock
def test_a_carried_value_is_not_written_out_for_each_put():
    """Filling the later rows at each put would take minutes."""
    table = create_on(INCREMENTAL, [scalar("TIME", "double")], 2_000_000)
    for row in range(0, 2_000_000, 1000):
        table.putcell("TIME", row, row)
    yield table.getcol("TIME", 999, 2), table.getcell("TIME", 1_999_999)
