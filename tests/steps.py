"""Steps that the tests of processing use, and what a call has cost."""

import shore

INDEX = {"op": "index"}
STATISTICS = {"op": "statistics"}


def compress(codec="zstd", **settings):
    return {"op": "compress", "codec": codec} | settings


def tile(*shape):
    return {"op": "tile", "shape": list(shape)} if shape else {"op": "tile"}


def compute(expression, **settings):
    return {"op": "compute", "expression": expression} | settings


def bytes_read():
    return shore.last_reply()["bytes_read"]


def stored(store, doid="o", column="C"):
    return store.query(doid, column)["stored_bytes"]


def reduce(fn, dim="time", **settings):
    return {"op": "reduce", "fn": fn, "dim": dim} | settings


def subset(dim, first=None, last=None, **settings):
    ends = {key: value for key, value in {"from": first, "to": last}.items() if value is not None}
    return {"op": "subset", "dim": dim} | ends | settings
