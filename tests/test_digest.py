"""A digest depends on a column's content and on nothing else, as docs/api.md defines it."""

import struct

import numpy as np
import pytest

import shore
from arrays import sample

xxhash = pytest.importorskip("xxhash")
pytestmark = pytest.mark.embedded


def reference(cells, written, datatype):
    """From the manual's definition."""
    flat = written.ravel()
    edges = np.flatnonzero(np.diff(flat, prepend=False, append=False)).reshape(-1, 2).tolist()
    per_row = written[0].size
    stretches = b"".join(struct.pack("=3Q", *divmod(start, per_row), end - start) for start, end in edges)

    elements = cells.ravel()[flat]
    if cells.dtype == object:
        encoded = [element.encode() if datatype == "string" else element for element in elements]
        values = b"".join(struct.pack("=Q", len(element)) + element for element in encoded)
    else:
        values = elements.tobytes()

    layout = datatype + (f"[{','.join(map(str, cells.shape[1:]))}]" if cells.ndim > 1 else "")
    rows = -(-edges[-1][1] // per_row)
    return xxhash.xxh3_128_hexdigest(
        f"{layout} {rows} {xxhash.xxh3_128_hexdigest(stretches)} {xxhash.xxh3_128_hexdigest(values)}"
    )


def digest(store, doid, column=None):
    return store.query(doid, column, digest=True)["digest"]


@pytest.mark.parametrize("datatype", ["bool", "complex64", "string", "bytes"])
@pytest.mark.parametrize("puts", [3, 40, 400])
def test_a_digest_is_that_of_the_written_elements_whatever_the_extents(store, datatype, puts):
    generator = np.random.default_rng(puts)
    cells, written = sample((30, 5, 4), datatype), np.zeros((30, 5, 4), bool)

    for _ in range(puts):
        row, start = int(generator.integers(30)), int(generator.integers(3))
        box = np.s_[start : start + 3, :: int(generator.integers(1, 4))] if generator.random() < 0.8 else np.s_[:, :]
        where = (slice(row, row + 2), *box)
        cells[where], written[where] = sample(cells[where].shape, datatype, generator), True
        store.put("o", "C", cells[where], row, slice=box, cell_shape=[5, 4])

    expected = reference(cells, written, datatype)
    assert digest(store, "o", "C") == expected
    store.gc()
    store.copy("o", "p", "C", backend="hdf5")
    assert digest(store, "o", "C") == digest(store, "p", "C") == expected


def test_cells_larger_than_an_extent_and_rows_far_apart_are_digested(store):
    cells = sample((2, 3, 800_000))
    store.put("o", "large", cells)
    assert digest(store, "o", "large") == reference(cells, np.ones(cells.shape, bool), "int32")

    for column, row in [("near", 2**40), ("far", 2**60)]:
        store.put("o", column, [[[1]]], row, slice=[(5, 6), (7, 8)], cell_shape=[10**6, 10**6])
    assert digest(store, "o", "near") != digest(store, "o", "far")


def test_an_objects_digest_covers_names_and_sub_objects_but_not_attributes_or_order(store):
    for doid, columns in [("a", "XY"), ("b/deep", "YX")]:
        for column in columns:
            store.put(doid, column, [ord(column)], attributes={"in": doid})
        store.put(f"{doid}/sub", "Z", ["z"])
    assert digest(store, "a") == digest(store, "b/deep")

    seen = {digest(store, "a")}
    for change in (
        lambda: store.put("a/sub", "Z", ["Z"], 0),
        lambda: store.move("a", "a", "X", "W"),
        lambda: store.move("a/sub", "a/bus"),
        lambda: store.put("a", "none", np.zeros((2, 0))),
        lambda: store.put("a", "none", np.zeros((1, 0))),
    ):
        change()
        assert digest(store, "a") not in seen
        seen.add(digest(store, "a"))


@pytest.mark.parametrize("option", ["digest", "boxes", "revision"])
def test_these_options_are_flags_about_something(store, option):
    store.put("o", "C", [1])

    with pytest.raises(shore.InvalidError, match=f'"{option}" needs'):
        store.query(**{option: True})
    with pytest.raises(shore.InvalidError, match="true or false"):
        store.query("o", "C", **{option: "yes"})
