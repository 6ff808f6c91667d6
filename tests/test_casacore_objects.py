"""A casacore table is an ordinary object: its columns are plain, and it can be attached, imported and exported."""

import importlib
import os
import shutil
import subprocess

import numpy as np
import pytest

from arrays import assert_same
from contents import assert_alike, assert_in_shore, facts_of_tables
from making import (
    DATATYPES,
    DIRECT,
    INCREMENTAL,
    STANDARD,
    TILED_COLUMN,
    array,
    counting,
    create,
    create_on,
    manager,
    read,
    scalar,
    small_table,
    table_with_subtables,
    update,
    values,
)
from sides import assert_same_tables

pytest_plugins = ["casacore_fixtures"]
pytestmark = pytest.mark.one_kind

SETS = ["vla", "lofar", "lofar-bda", "mwa", "paper"]
NUMERIC = [datatype for datatype in DATATYPES if datatype not in ("ushort", "string")]


def open_store():
    """The one that `shore run` names."""
    return importlib.import_module("shore").open(None)


@pytest.fixture
def store(under_shore):
    """In a process of its own, which has the keys of the daemon."""
    return under_shore.process().keep(open_store)


def put_columns(layout, columns):
    described = [
        array(name, datatype, cells.shape[1:], options=DIRECT * (layout != TILED_COLUMN))
        if cells.ndim > 1
        else scalar(name, datatype)
        for name, (datatype, cells) in columns.items()
    ]
    with create_on(layout, described, 5) as table:
        for name, (_, cells) in columns.items():
            table.putcol(name, cells)


@pytest.mark.parametrize("layout", [STANDARD, INCREMENTAL, TILED_COLUMN])
def test_columns_of_a_fixed_shape_read_as_plain_typed_columns(under_shore, store, layout):
    datatypes = ["boolean", "float", "complex"] if layout == TILED_COLUMN else NUMERIC
    shapes = [(5, 2, 3)] if layout == TILED_COLUMN else [(5,), (5, 2, 3)]
    columns = {f"{each}{len(shape)}": (each, values(each, shape)) for each in datatypes for shape in shapes}
    under_shore.call(put_columns, layout, columns)

    doid = under_shore.doid("t")
    for name, (_, cells) in columns.items():
        assert_same(store.get(doid, name), cells)


def carry_values():
    with create_on(INCREMENTAL, [scalar("SLOW")], 5) as table:
        table.putcell("SLOW", 0, 7)
        table.putcell("SLOW", 3, 8)
        table.addrows(1)


def test_a_plain_column_has_the_values_that_were_carried_forward(under_shore, store):
    under_shore.call(carry_values)
    assert_same(store.get(under_shore.doid("t"), "SLOW"), np.int32([7, 7, 7, 8, 8, 8]))


def rearrange():
    with small_table() as table:
        table.removerows([1, 4])
        table.renamecol("FIXED", "RENAMED")
        table.removecols("NUMBER")


def test_plain_columns_follow_removals_and_new_names(under_shore, store):
    under_shore.call(rearrange)
    doid = under_shore.doid("t")
    assert_same(store.get(doid, "RENAMED"), counting(6, 2, 3)[[0, 2, 3, 5]])
    assert store.get(doid, "NAME").tolist() == ["row 0", "row 2", "row 3", "row 5"]
    assert not {"FIXED", "NUMBER"} & store.query(doid)["columns"].keys()


def test_subtables_are_sub_objects_and_a_plain_put_reaches_casacore(under_shore, store):
    under_shore.call(table_with_subtables)
    doid = under_shore.doid("t")
    assert under_shore.doid("t/SUB/DEEP") == f"{doid}/SUB/DEEP"

    store.put(f"{doid}/SUB", "NUMBER", np.int32([9]), row=1)
    assert under_shore.process().keep(read, "t/SUB").getcol("NUMBER").tolist() == [0, 9, 2]


def described_table():
    table_with_subtables()
    with update() as table:
        table.putkeyword("RECORD", {"text": "é", "array": counting(2, 3)})
        table.putcolkeyword("FIXED", "QuantumUnits", ["m"])
        table.putinfo({"type": "Test", "subType": "", "readme": "a line"})
        table.addcols(scalar("SLOW"), manager(INCREMENTAL, "Slow"))
        table.putcol("SLOW", counting(6) // 2)
        table.addrows(1)
        table.putcell("FIXED", 6, counting(2, 3))


def change():
    with update() as table:
        table.removerows([0])
        table.putkeyword("CHANGED", True)


@pytest.mark.parametrize("damage", ["emptied", "deleted"])
def test_attach_rebuilds_the_directory(stock, under_shore, damage):
    for side in (stock, under_shore):
        side.call(described_table)
    doid = under_shore.doid("t")

    if damage == "deleted":
        shutil.rmtree(under_shore.directory / "t")
    for path in under_shore.directory.rglob("table.dat"):
        path.write_bytes(b"")
    under_shore.shore("attach", doid, "t")
    assert_same_tables(under_shore, stock)

    for side in (stock, under_shore):
        side.call(change)
    assert_same_tables(under_shore, stock)


@pytest.mark.embedded
def test_a_table_is_read_and_changed_without_shore_run(stock, under_shore, manager_only):
    for side in (stock, under_shore):
        side.call(described_table)
    (under_shore.directory / "t").rename(manager_only.directory / "t")

    for side in (stock, manager_only):
        side.call(change)
    assert_same_tables(manager_only, stock)


def create_named(kind):
    with create("t", [scalar("NUMBER"), array("RAGGED")], 2, [manager(kind, "Named", "NUMBER", "RAGGED")]) as table:
        table.putcol("NUMBER", counting(2))
        table.putcell("RAGGED", 1, counting(3))


def test_a_program_can_name_the_manager_itself(stock, manager_only):
    stock.call(create_named, STANDARD)
    manager_only.call(create_named, "ShoreStMan")
    assert_same_tables(manager_only, stock)


@pytest.mark.embedded
def test_stock_casacore_names_the_manager_that_it_lacks(stock, under_shore):
    under_shore.call(table_with_subtables)
    with pytest.raises(RuntimeError, match="libcasa_shorestman"):
        stock.process().keep(read, str(under_shore.directory / "t"))


@pytest.mark.embedded
def test_another_version_of_casacore_is_refused(under_shore, tmp_path):
    library = tmp_path / "libversion.so"
    source = 'const char *getVersion(void) { return "9.8.7"; }'
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, "-x", "c", "-"], input=source, text=True, check=True)

    preloading = f'LD_PRELOAD="$LD_PRELOAD{os.pathsep}{library}" exec taql "create table t [NUMBER I4]"'
    assert "9.8.7" in under_shore.start("sh", "-c", preloading).communicate()[1]
    assert not any(under_shore.directory.rglob("table.shore"))


def traces_of_shore(directory):
    files = [path for path in directory.rglob("*") if path.is_file()]
    names = [path for path in files if "shore" in path.name]
    return names + [path for path in files if path.name == "table.dat" and b"shore" in path.read_bytes().lower()]


@pytest.mark.parametrize("name", SETS)
def test_a_set_survives_import_and_export(stock, under_shore, unpack, name):
    source = unpack(name)
    expected = stock.call(facts_of_tables, source)
    under_shore.shore("import", source, f"sets/{name}")
    shutil.rmtree(source)

    under_shore.shore("attach", f"sets/{name}", "attached.ms")
    assert_in_shore(under_shore.directory)
    assert_alike(under_shore.call(facts_of_tables, "attached.ms"), expected)

    under_shore.shore("export", f"sets/{name}", stock.directory / "exported.ms")
    assert traces_of_shore(stock.directory) == []
    assert_alike(stock.call(facts_of_tables, "exported.ms"), expected)


def test_an_imported_set_has_plain_columns(stock, under_shore, store, unpack):
    source = unpack("lofar")
    under_shore.shore("import", source, "lofar")
    for part, names in {"": ["DATA", "FLAG", "UVW", "TIME", "ANTENNA1"], "/ANTENNA": ["POSITION"]}.items():
        table = stock.process().keep(read, f"{source}{part}")
        for name in names:
            assert_same(store.get(f"lofar{part}", name), table.getcol(name))


def test_a_table_that_a_program_made_is_exported(stock, under_shore):
    for side in (stock, under_shore):
        side.call(described_table)
    under_shore.shore("export", under_shore.doid("t"), stock.directory / "exported.tab")
    assert traces_of_shore(stock.directory) == []
    assert_alike(stock.call(facts_of_tables, "exported.tab"), stock.call(facts_of_tables, "t"))
