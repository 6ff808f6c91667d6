"""Reduces tables, and whatever else a process has seen, to facts that can be compared bit for bit."""

import zlib
from pathlib import Path

import numpy as np

from making import read

SHOWN_ELEMENTS = 12
SHOWN_DIFFERENCES = 8


def facts(value, where="", directory="."):
    """Maps a path to the text of each part of `value`. The directory's path is left out of strings."""
    found = {}
    directory = str(Path(directory).resolve())

    def visit(part, path):
        if isinstance(part, np.ndarray):
            start = part.ravel()[:SHOWN_ELEMENTS].tolist()
            found[path] = f"{part.dtype}{list(part.shape)} {start} {zlib.crc32(part.tobytes()):08x}"
        elif isinstance(part, dict | list | tuple) and part:
            for key, member in part.items() if isinstance(part, dict) else enumerate(part):
                visit(member, f"{path}/{key}")
        else:
            found[path] = repr(part).replace(directory, ".")

    visit(value, where)
    return found


def assert_alike(actual, expected):
    paths = [path for path in expected | actual if actual.get(path) != expected.get(path)]
    lines = [f"{path}: {actual.get(path)!s:.200}, but stock has {expected.get(path)!s:.200}" for path in paths]
    assert not lines, "\n".join([f"{len(lines)} of {len(expected)} facts differ", *lines[:SHOWN_DIFFERENCES]])


def attempt(function, *arguments, **keywords):
    """The result, or that there is none: the wording of an error is not compared."""
    try:
        return function(*arguments, **keywords)
    except RuntimeError:
        return "refused"


def column_cells(table, name):
    if table.nrows() > 0 and table.isscalarcol(name) and table.coldatatype(name) != "record":
        return table.getcol(name)
    return [table.getcell(name, row) if table.iscelldefined(name, row) else None for row in range(table.nrows())]


def cells(table):
    return {"rows": table.nrows()} | {name: column_cells(table, name) for name in table.colnames()}


def content(table):
    """All but how it is stored, and its subtables."""
    columns = {name: table.getcoldesc(name) for name in table.colnames()}
    for column in columns.values():
        del column["dataManagerType"], column["dataManagerGroup"]
    described = {"order": table.colnames(), "columns": columns, "keywords": table.getkeywords(), "info": table.info()}
    return described | {"cells": cells(table)}


def table_directories(directory):
    return sorted(path.parent for path in Path(directory).rglob("table.dat"))


def facts_of_tables(directory="."):
    """Of every table in or below the directory, by its path from there."""
    found = {}
    for path in table_directories(directory):
        with read(str(path)) as table:
            found |= facts(content(table), str(path.relative_to(directory)), directory)
    return found


def assert_in_shore(directory):
    """Or a test could pass on stock storage."""
    stock_files = [str(path) for path in Path(directory).rglob("table.f*")]
    assert not stock_files, f"there is stock storage: {stock_files}"
    assert any(Path(directory).rglob("table.shore")), f"{directory} has no table in SHORE"
