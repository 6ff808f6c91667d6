"""What a store should do, as functions from a state and a call's arguments to the next state and the result.

A state maps (snapshot, doid) to an object, an object maps names to columns, and a column is a tuple of rows. A row has
a number for each stripe of its cell, which is 0 where nothing was written. None of these is ever changed.
"""

STRIPES = 4
EMPTY_ROW = (0,) * STRIPES
NOT_FOUND, EXISTS = "NotFoundError", "ExistsError"


class Map(dict):
    def __init__(self, *content):
        super().__init__(*content)
        self.hash = hash(frozenset(self.items()))

    def __hash__(self):
        return self.hash

    def plus(self, key, value):
        return Map(self | {key: value})

    def minus(self, key):
        return Map({other: value for other, value in self.items() if other != key})


def find(state, doid, column, as_of=None):
    return state.get((as_of, doid), {}).get(column)


def with_column(state, doid, column, rows):
    return state.plus((None, doid), state.get((None, doid), Map()).plus(column, rows))


def painted(rows, first, new):
    rows = [*rows, *[EMPTY_ROW] * (first + len(new) - len(rows))]
    for row, stripes in enumerate(new, first):
        rows[row] = tuple(above or below for above, below in zip(stripes, rows[row], strict=True))
    return tuple(rows)


def put(state, doid, column, row, new):
    rows = find(state, doid, column) or ()
    first = len(rows) if row is None else row
    return with_column(state, doid, column, painted(rows, first, new)), first


def get(state, doid, column, as_of):
    rows = find(state, doid, column, as_of)
    return state, NOT_FOUND if rows is None else rows


def get_row(state, doid, column, row):
    rows = find(state, doid, column)
    return state, NOT_FOUND if rows is None else rows[row] if row < len(rows) else EMPTY_ROW


def query(state, doid):
    columns = state.get((None, doid))
    return state, NOT_FOUND if columns is None else {name: len(rows) for name, rows in columns.items()}


def delete(state, doid, column):
    columns = state.get((None, doid))
    if columns is None or column not in (None, *columns):
        return state, NOT_FOUND
    return state.plus((None, doid), columns.minus(column)) if column else state.minus((None, doid)), None


def copy(state, doid, to, column, overwrite):
    source = find(state, doid, column) if column else state.get((None, doid))
    target = find(state, to, column) if column else state.get((None, to))
    if source is None:
        return state, NOT_FOUND
    if target is not None and not overwrite:
        return state, EXISTS
    return with_column(state, to, column, source) if column else state.plus((None, to), source), None


def move(state, doid, to, column, overwrite):
    copied, failure = copy(state, doid, to, column, overwrite)
    return (state, failure) if failure else delete(copied, doid, column)


def remove_rows(state, doid, first, count):
    def shortened(rows):
        rows = rows[:first] + rows[first + count :]
        while rows and rows[-1] == EMPTY_ROW:
            rows = rows[:-1]
        return rows

    columns = state.get((None, doid))
    if columns is None:
        return state, NOT_FOUND
    return state.plus((None, doid), Map({name: shortened(rows) for name, rows in columns.items()})), None


def snapshot(state, name, doid):
    if (None, doid) not in state:
        return state, NOT_FOUND
    return (state, EXISTS) if (name, doid) in state else (state.plus((name, doid), state[None, doid]), None)


def drop_snapshot(state, name, doid):
    return (state.minus((name, doid)), None) if (name, doid) in state else (state, NOT_FOUND)


READS = (get, get_row, query)
