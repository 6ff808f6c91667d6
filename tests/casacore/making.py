"""Describes and makes tables, in the processes that have casacore."""

import importlib

import numpy as np

from arrays import sample

DATATYPES = {
    "boolean": "bool",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "int64": "int64",
    "float": "float32",
    "double": "float64",
    "complex": "complex64",
    "dcomplex": "complex128",
    "string": "string",
}
WORDS = ["", "a", "8 bytes.", "nine byte", "naïve 星系", " ", "long " * 300]

STANDARD, INCREMENTAL, AIPSIO = "StandardStMan", "IncrementalStMan", "StManAipsIO"
TILED_COLUMN, TILED_SHAPE, TILED_CELL = "TiledColumnStMan", "TiledShapeStMan", "TiledCellStMan"

DIRECT = 5  # casacore's options Direct and FixedShape


class Tables:
    """casacore.tables, once it is used. Pytest's own process, which all other tests share, never loads casacore."""

    def __getattr__(self, name):
        return getattr(importlib.import_module("casacore.tables"), name)


tables = Tables()


def scalar(name, datatype="int", **more):
    return tables.makescacoldesc(name, 0, valuetype=datatype, **more)


def array(name, datatype="int", shape=(), **more):
    """Without a shape, each cell has its own."""
    return tables.makearrcoldesc(name, 0, valuetype=datatype, shape=list(shape), **more)


def manager(kind, name, *columns, **settings):
    return {"TYPE": kind, "NAME": name, "SPEC": settings, "COLUMNS": list(columns)}


def create(path, columns, rows=0, managers=(), **more):
    layout = {f"*{number}": each for number, each in enumerate(managers, 1)}
    return tables.table(path, tables.maketabdesc(columns), nrow=rows, dminfo=layout, ack=False, **more)


def create_on(kind, columns, rows=0, path="t"):
    """With one manager for all columns."""
    return create(path, columns, rows, [manager(kind, "Only", *(column["name"] for column in columns))])


def update(path="t", **more):
    return tables.table(path, readonly=False, ack=False, **more)


def read(path="t", **more):
    return tables.table(path, ack=False, **more)


def reopen(table):
    path = table.name()
    table.close()
    return update(path)


def values(datatype, shape, seed=0):
    """Random cells, in a form that python-casacore can put."""
    if datatype == "string":
        words = [WORDS[index] for index in np.random.default_rng(seed).integers(len(WORDS), size=shape).flat]
        return {"shape": list(shape), "array": words} if shape else words[0]

    # A NaN would be quietened or not by the conversions on its way, and IncrementalStMan compares values.
    cells = np.nan_to_num(sample(shape, DATATYPES[datatype], seed))
    return cells if shape else cells.item()


def counting(*shape, first=0):
    return np.arange(first, first + np.prod(shape), dtype="int32").reshape(shape)


def small_table(path="t", rows=6):
    """Open and filled: a scalar, a string, a fixed shape and shapes that vary."""
    table = create(
        path, [scalar("NUMBER"), scalar("NAME", "string"), array("FIXED", shape=(2, 3)), array("RAGGED")], rows
    )
    table.putcol("NUMBER", counting(rows))
    table.putcol("NAME", [f"row {row}" for row in range(rows)])
    table.putcol("FIXED", counting(rows, 2, 3))
    for row in range(rows):
        table.putcell("RAGGED", row, counting(row % 4 + 1, first=row))
    return table


def table_with_subtables(path="t"):
    """Closed. It has the subtable SUB, which has the subtable DEEP."""
    with small_table(path) as table, small_table(f"{path}/SUB", 3) as sub, small_table(f"{path}/SUB/DEEP", 2) as deep:
        sub.putkeyword("DEEP", deep)
        table.putkeyword("SUB", sub)
