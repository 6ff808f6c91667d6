"""Codecs give back every bit, or keep their bound for every value, and never make cells larger."""

import h5py
import numpy as np
import pytest

import shore
from arrays import DATATYPES, MIB, assert_same, sample
from steps import bytes_read, compress, stored, tile
from stores import configure, segments

pytestmark = pytest.mark.one_kind

FILL = -999.0
SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, FILL]


def smooth(shape, datatype="float32"):
    grid = sum(
        np.sin(np.linspace(0, 3 + axis, length)).reshape([-1] + [1] * axis) for axis, length in enumerate(shape[::-1])
    )
    return (grid * 100 + (1j * grid[::-1] if np.dtype(datatype).kind == "c" else 0)).astype(datatype)


def tame(shape, datatype):
    """Few different values, so that it compresses."""
    return sample((7,), datatype)[np.random.default_rng(1).integers(7, size=shape)]


@pytest.mark.parametrize("step", [compress(), compress("lz4"), compress(level=9, shuffle=False)], ids=str)
def test_every_datatype_comes_back_bit_for_bit_and_smaller(store, step):
    for datatype in DATATYPES:
        cells = tame((700, 9, 5), datatype)
        store.put("plain", datatype, cells)
        store.put("o", datatype, cells, process=[step])

        assert_same(store.get("o", datatype), cells)
        assert_same(store.get("o", datatype, 13, 500, slice=np.s_[1:8:3, 2:]), cells[13:513, 1:8:3, 2:])
        assert stored(store, "o", datatype) < 0.9 * stored(store, "plain", datatype), datatype
    assert store.check()["damaged"] == []


def test_flags_are_packed_into_bits(store):
    flags = sample((1001, 67, 3), "bool")
    store.put("o", "C", flags, process=[compress("bits")])

    assert_same(store.get("o", "C", 7, slice=np.s_[5::2]), flags[7:, 5::2])
    assert stored(store) < flags.size / 7.99


@pytest.mark.parametrize(
    "step",
    [compress(), compress("lz4"), compress("zfp", tolerance=1e-30), compress("isabela", tolerance=1e-9)],
    ids=str,
)
def test_noise_does_not_grow(store, step):
    for rows in (1, 100, 30_000):
        noise = sample((rows, 4), "float32")
        store.put("o", str(rows), noise, process=[step])
        assert stored(store, "o", str(rows)) <= noise.nbytes


def awkward(datatype):
    """A smooth field with special values, huge and tiny ones, and a stretch of noise."""
    cells = smooth((60, 33, 18), datatype)
    parts = cells.view(cells.real.dtype).reshape(-1)
    limits = np.finfo(parts.dtype)
    chance = np.random.default_rng(3)
    odd = [*SPECIAL, limits.max, -limits.max, limits.tiny, limits.smallest_subnormal]
    parts[chance.choice(parts.size, 200, replace=False)] = np.resize(np.array(odd, parts.dtype), 200)
    parts[4000:4500] = sample((500,), parts.dtype.name)
    cells[50:52] = FILL
    return cells


@pytest.mark.parametrize("datatype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize(("codec", "tolerance"), [("zfp", 0.05), ("zfp", 2e-3), ("isabela", 0.01), ("isabela", 1e-4)])
def test_the_bound_holds_for_every_value(store, codec, tolerance, datatype):
    cells = awkward(datatype)
    store.put("o", "C", cells, process=[compress(codec, tolerance=tolerance)], attributes={"_FillValue": FILL})
    found = store.get("o", "C")

    exact = ~np.isfinite(cells) | (cells == 0) | (cells == FILL)
    assert_same(found[exact], cells[exact])
    wide, rest = found[~exact].astype(np.clongdouble), cells[~exact].astype(np.clongdouble)
    assert (abs(wide - rest) <= tolerance * (abs(rest) if codec == "isabela" else 1)).all()
    assert (wide != rest).any()
    assert stored(store) < 0.85 * cells.nbytes


def test_lossy_cells_lose_nothing_more_when_they_are_rewritten(store):
    cells = smooth((300, 40, 8))
    store.put("o", "C", cells, on_put=[compress("isabela", tolerance=0.01)])
    once = store.get("o", "C")
    assert store.query("o", "C")["encodings"][0]["lossy"]

    store.put("o", "C", once[100:200], 100, verbatim=True)
    store.gc()
    store.copy("o", "p", "C", process=[tile(16, 8, 8)])
    store.copy("o", "q", "C", row=5, rows=200, slice=np.s_[3:])

    assert_same(store.get("o", "C"), once)
    store.copy("o", "r", "C", on_put=[])
    assert stored(store, "r") == stored(store)
    assert_same(store.get("p", "C"), once)
    assert_same(store.get("q", "C"), once[5:205, 3:])


def test_rows_that_are_copied_into_a_column_keep_its_fill_values(store):
    cells = smooth((100, 40))
    cells[::7] = FILL
    store.put("o", "C", cells)
    store.put("p", "C", cells[:0], attributes={"_FillValue": FILL})
    store.copy("o", "p", "C", to_row=None, process=[compress("isabela", tolerance=0.01)])

    assert_same(store.get("p", "C") == FILL, cells == FILL)
    assert store.query("p", "C")["encodings"][0]["lossy"]


def test_a_slice_decodes_only_its_blocks(store):
    cells = tame((4096, 1024), "float32")
    store.put("o", "C", cells, process=[compress()])

    assert_same(store.get("o", "C", 2000, 3), cells[2000:2003])
    assert 0 < bytes_read() < stored(store) / 16


@pytest.mark.parametrize("plugin", ["hdf5", "adios2", "mongodb", "gridfs", "rados", "memory"])
def test_a_get_decodes_by_itself_on_every_backend(store_path, backend_settings, plugin):
    configure(store_path, backends={plugin: backend_settings(plugin), "native": {"plugin": "native"}}, backend=plugin)
    cells = tame((300, 64, 4), "complex64")
    with shore.open(store_path) as store:
        store.put("o", "C", cells, process=[compress(), tile(64, 16, 4)])
        store.put("o", "N", np.arange(5000), process=[{"op": "index"}])
        size = stored(store)
        assert size < cells.nbytes / 2
        assert_same(store.get("o", "C", 70, 99, slice=np.s_[20:30]), cells[70:169, 20:30])
        assert store.get("o", "N", where="N == 77").tolist() == [77]

        store.move("o", "o", backend="native")
        assert store.query("o", "C")["backends"] == {"native": size}
        assert_same(store.get("o", "C"), cells)


def test_damage_to_compressed_cells_is_an_error(store_path):
    with shore.open(store_path, ack="durable") as store:
        store.put("o", "C", tame((MIB,), "int32"), process=[compress()])
    for segment in segments(store_path):
        with segment.open("r+b") as file:
            file.seek(1000)
            file.write(b"damage")

    with shore.open(store_path) as store:
        with pytest.raises(shore.DamagedError):
            store.get("o", "C")
        assert store.check()["damaged"]


def test_a_real_field_keeps_its_bound_in_a_quarter_of_the_room(store, data_dir):
    with h5py.File(data_dir / "files/A1B_north_america.nc") as file:
        field = file["air_temperature"][:]
    store.put("o", "C", field, process=[compress("isabela", tolerance=0.001)])

    np.testing.assert_allclose(store.get("o", "C").astype(float), field.astype(float), rtol=0.001, atol=0)
    assert stored(store) < field.nbytes / 4
