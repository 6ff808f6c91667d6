"""Seeded random sequences of operations give the same results under `shore run` as on stock storage."""

import itertools
import json
import random
import shutil

import numpy as np
import pytest

from contents import attempt, cells
from making import (
    DIRECT,
    INCREMENTAL,
    STANDARD,
    TILED_COLUMN,
    TILED_SHAPE,
    array,
    create,
    manager,
    reopen,
    scalar,
    update,
    values,
)
from sides import as_on_stock

pytest_plugins = ["casacore_fixtures"]
pytestmark = pytest.mark.one_kind

STEPS = 250
TYPES = ["boolean", "int", "double", "complex", "string"]
FIXED = (3, 4)
SHAPES = [FIXED, (1, 1), (2, 5)]


class Walk:
    """Each operation is a method, which returns what it saw."""

    def __init__(self, layout, seed):
        self.layout = layout
        self.chance = random.Random(seed)
        self.numbers = itertools.count()
        self.forms = {}
        self.has_removed_rows = False
        self.table = create("t", [scalar("FIRST")], 8)
        self.forms["FIRST"] = "scalar"
        for form in ("scalar", "fixed", "ragged"):
            self.add_column(form)

    def name(self, *forms):
        """A column of one of these forms, or of any; None if there is none."""
        names = [name for name, form in self.forms.items() if form in forms or not forms]
        return self.chance.choice(names) if names else None

    def row(self):
        return self.chance.randrange(self.table.nrows())

    def span(self):
        """The first row, the count of rows, and their step."""
        first, step = self.row(), self.chance.choice([1, 1, 2, 5])
        return first, self.chance.randint(1, len(range(first, self.table.nrows(), step))), step

    def box(self):
        """The corners and the steps of a slice of a fixed cell, and its shape."""
        axes = [(*sorted(self.chance.choices(range(size), k=2)), self.chance.randint(1, 2)) for size in FIXED]
        shape = [len(range(first, last + 1, step)) for first, last, step in axes]
        return [list(part) for part in zip(*axes, strict=True)], shape

    def values(self, name, *shape):
        """From few seeds, so that neighbours are often equal."""
        return values(self.table.coldatatype(name), shape, self.chance.randrange(4))

    def shape_in(self, name, row):
        return tuple(json.loads(self.table.getcolshapestring(name, row, 1)[0]))

    def cell_shape(self, name, row):
        if self.forms[name] != "ragged":
            return FIXED if self.forms[name] == "fixed" else ()
        if self.layout == TILED_SHAPE and self.table.iscelldefined(name, row):
            return self.shape_in(name, row)
        if self.layout == INCREMENTAL and self.shares_array_with_previous(name, row):
            return self.chance.choice([shape for shape in SHAPES if shape != self.shape_in(name, row)])
        return self.chance.choice(SHAPES)

    def shares_array_with_previous(self, name, row):
        """A put of the same shape can then change the earlier rows too in IncrementalStMan, but not in SHORE."""
        return (
            row > 0
            and self.table.iscelldefined(name, row)
            and self.cell_text(name, row) == self.cell_text(name, row - 1)
        )

    def cell_text(self, name, row):
        return repr(attempt(self.table.getcell, name, row))

    def put_cell(self):
        name, row = self.name(), self.row()
        self.table.putcell(name, row, self.values(name, *self.cell_shape(name, row)))
        return name, row

    def put_rows(self):
        name, span = self.name("scalar", "fixed"), self.span()
        self.table.putcol(name, self.values(name, span[1], *self.cell_shape(name, 0)), *span)
        return name, span

    def put_selection(self):
        name = self.name("scalar", "fixed")
        rows = self.chance.sample(range(self.table.nrows()), 3)
        with self.table.selectrows(rows) as selection:
            selection.putcol(name, self.values(name, 3, *self.cell_shape(name, 0)))
        return name, rows

    def put_slices(self):
        if name := self.name("fixed"):
            span, (box, shape) = self.span(), self.box()
            self.table.putcolslice(name, self.values(name, span[1], *shape), *box, *span)

    def get_cell(self):
        return attempt(self.table.getcell, self.name(), self.row())

    def get_rows(self):
        return self.table.getcol(self.name("scalar", "fixed"), *self.span())

    def get_slices(self):
        name = self.name("fixed")
        return name and self.table.getcolslice(name, *self.box()[0], *self.span())

    def add_rows(self):
        """StandardStMan leaves in new rows what removed ones held, so there they are put."""
        first, rows = self.table.nrows(), self.chance.choice([1, 1, 2, 9])
        self.table.addrows(rows)
        for name, form in self.forms.items():
            if self.has_removed_rows and (self.layout == STANDARD or name == "FIRST"):
                shape = () if form == "scalar" else FIXED
                self.table.putcol(name, self.values(name, rows, *shape), first, rows)

    def remove_rows(self):
        """Stock casacore removes no rows from tiles."""
        if self.layout != TILED_SHAPE and self.table.nrows() > 6:
            self.has_removed_rows = True
            self.table.removerows(self.chance.sample(range(self.table.nrows()), self.chance.randint(1, 3)))

    def add_column(self, form=None):
        form = form or self.chance.choice(["scalar", "fixed", "ragged"])
        name = f"C{next(self.numbers)}"
        tiled = self.layout == TILED_SHAPE and form != "scalar"
        datatype = self.chance.choice(TYPES[:-1] if tiled else TYPES)
        if (self.layout, form, datatype) == (STANDARD, "scalar", "boolean"):
            datatype = "int"  # After rows are removed, what StandardStMan gives depends on which were read before.

        if form == "scalar":
            column = scalar(name, datatype)
        else:
            column = array(name, datatype, FIXED if form == "fixed" else (), ndim=2)
            column["desc"]["option"] = DIRECT * (form == "fixed")
        if tiled:
            kind = TILED_COLUMN if form == "fixed" else TILED_SHAPE
            self.table.addcols(column, manager(kind, name, DEFAULTTILESHAPE=np.int32([2, 2, 2])))
        else:
            self.table.addcols(column, manager(INCREMENTAL if self.layout == INCREMENTAL else STANDARD, name))
        self.forms[name] = form

    def remove_column(self):
        if (name := self.name()) != "FIRST":
            self.table.removecols(name)
            del self.forms[name]

    def rename_column(self):
        if (name := self.name()) != "FIRST":
            new_name = f"C{next(self.numbers)}"
            self.table.renamecol(name, new_name)
            self.forms[new_name] = self.forms.pop(name)

    def put_keyword(self):
        self.table.putcolkeyword(self.name(), f"KEY{self.chance.randrange(3)}", self.chance.random())

    def flush(self):
        self.table.flush()

    def reopen(self):
        self.table = reopen(self.table)
        return cells(self.table)

    def branch(self):
        """Goes on with a copy or with the original. The other is compared at the end."""
        original, copy = self.table.name(), f"copy{next(self.numbers)}"
        self.table.close()
        shutil.copytree(original, copy)
        self.table = update(self.chance.choice([original, copy]))


WEIGHTS = {
    Walk.put_cell: 25,
    Walk.put_rows: 8,
    Walk.put_selection: 4,
    Walk.put_slices: 6,
    Walk.get_cell: 15,
    Walk.get_rows: 8,
    Walk.get_slices: 5,
    Walk.add_rows: 6,
    Walk.remove_rows: 5,
    Walk.add_column: 3,
    Walk.remove_column: 1,
    Walk.rename_column: 1,
    Walk.put_keyword: 1,
    Walk.flush: 3,
    Walk.reopen: 3,
    Walk.branch: 1,
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layout", [STANDARD, INCREMENTAL, TILED_SHAPE])
@as_on_stock
def test_a_random_sequence_of_operations(layout, seed):
    walk = Walk(layout, seed)
    for operation in walk.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        yield {operation.__name__: operation(walk)}
    yield cells(walk.table)
