"""xarray sees in SHORE what it sees in the file, reads it lazily, and writes it."""

import itertools
import pickle

import dask
import numpy as np
import pytest
import xarray

import shore
import shore.dask
import shore.xarray
from arrays import MIB
from formats import NETCDF_FILES, pattern

pytestmark = pytest.mark.one_kind


def varied():
    return xarray.Dataset(
        {
            "tas": (("time", "x"), np.where(pattern((4, 3)) == 5, np.nan, 250 + pattern((4, 3))), {"units": "K"}),
            "vis": (("x", "time"), pattern((3, 4), "c8"), {"gains": np.array([np.nan, 1], "f4")}),
            "flag": ("x", [True, False, True]),
            "code": ("x", np.array([b"a", b"bcd", b""])),
            "letter": ("x", np.array([b"M", b"F", b"M"])),
            "lag": ("time", np.array([1, 2, "NaT", 4], "m8[h]").astype("m8[ns]")),
            "none": (("x", "empty"), np.zeros((3, 0))),
        },
        {
            "time": np.arange("2000-01-01", "2000-01-05", dtype="M8[D]").astype("M8[ns]"),
            "x": list("aéc"),
            "height": 2.0,
        },
        {"title": "Montréal", "count": np.int16(3), "names": ["a", "b"]},
    )


@pytest.mark.parametrize("name", NETCDF_FILES)
def test_real_file_is_identical_when_imported_and_when_written(run_shore, store, url, data_dir, name):
    path = data_dir / "files" / name
    run_shore("import", path, "in")
    for group in ["", *(["/data_01", "/data_01/ku"] if name.startswith("S6A") else [])]:
        with xarray.open_dataset(path, group=group or None) as expected:
            with xarray.open_dataset(url, engine="shore", group="in" + group) as actual:
                xarray.testing.assert_identical(actual, expected)
                assert {name: each.dtype for name, each in actual.items()} == {
                    name: each.dtype for name, each in expected.items()
                }
                shore.xarray.write(store, "out", actual, overwrite=True)
            with xarray.open_dataset(store, group="out") as written:
                xarray.testing.assert_identical(written, expected)


@pytest.mark.parametrize("chunks", [None, {"time": 3, "x": 2}], ids=["numpy", "dask"])
def test_written_dataset_comes_back_identical(store, chunks):
    dataset = varied().chunk(chunks) if chunks else varied()
    dataset["tas"].encoding.update(dtype="i2", scale_factor=0.5, _FillValue=-1)
    shore.xarray.write(store, "a/b", dataset)

    with xarray.open_dataset(store, group="a/b") as back:
        xarray.testing.assert_identical(back, varied())
    assert (store["a/b"]["tas"].dtype, store["a/b"]["flag"].dtype) == ("i2", bool)


def test_written_dataset_is_exported_as_xarray_would_write_it(run_shore, store, tmp_path):
    dataset = varied().drop_vars(["vis", "code"])
    dataset.encoding["unlimited_dims"] = {"time"}
    shore.xarray.write(store, "a", dataset)
    run_shore("export", "a", tmp_path / "a.nc")
    with xarray.open_dataset(tmp_path / "a.nc") as back:
        xarray.testing.assert_identical(back, dataset)
        assert "time" in back.encoding["unlimited_dims"]


def as_if_elsewhere(graph, keys, **_):
    """A scheduler whose tasks have only copies of the store."""
    tasks = graph.__dask_graph__() if hasattr(graph, "__dask_graph__") else graph
    return dask.get(pickle.loads(pickle.dumps(dict(tasks))), keys)


@pytest.mark.parametrize("scheduler", ["threads", as_if_elsewhere])
def test_write_is_whole_or_absent(store, scheduler):
    dataset = xarray.Dataset({"a": ("x", np.arange(4))}).chunk(2)
    with dask.config.set(scheduler=scheduler):
        shore.xarray.write(store, "a", dataset)
        with pytest.raises(shore.ExistsError):
            shore.xarray.write(store, "a", dataset + 1)
        with pytest.raises(ValueError, match="negative"):
            shore.xarray.write(store, "a", dataset ** (2 - dataset), overwrite=True)
    assert (list(store), store["a"]["a"][:].tolist()) == (["a"], [0, 1, 2, 3])


def test_only_what_is_selected_is_read_and_a_copy_can_travel(store):
    store.put("obs", "DATA", pattern((3, 4, 5)), row=10**6, dimensions=["time", "channel", "pol"])
    store.put("obs", "NAME", ["a", "b"])
    with xarray.open_dataset(store, group="obs") as dataset:
        store.put("obs", "DATA", pattern((1, 4, 5)))
        selected = pickle.loads(pickle.dumps(dataset))["DATA"].isel(time=[-1, -3], channel=1, pol=[4, 0])
        assert selected.values.tolist() == pattern((3, 4, 5))[[2, 0], 1][:, [4, 0]].tolist()
        assert dataset["DATA"][:-3:-1, 0, 0].values.tolist() == [40, 20]
        assert dict(dataset["NAME"].sizes) == {"row": 2}


@pytest.mark.heavy
def test_dask_chunks_end_where_extents_do(store):
    ends = list(itertools.accumulate([3, 20, 11, 2, 19, 15]))
    for first, end in itertools.pairwise([0, *ends]):
        store.put("obs", "A", np.full((end - first, MIB), first, "u1"))
    boundaries = store.query("obs", "A", boundaries=True)["boundaries"]
    assert set(ends[:-1]) <= set(boundaries)

    with xarray.open_dataset(store, group="obs", chunks={}) as dataset:
        rows, cells = dataset["A"].chunks
        assert (len(rows), cells) == (3, (MIB,))
        assert set(itertools.accumulate(rows[:-1])) <= set(boundaries)
        assert dataset["A"].max("A_axis1").values.tolist() == store["obs"]["A"][:, 0].tolist()


def test_dask_tells_two_states_of_an_object_apart(store):
    store.put("a", "A", [1, 2])
    old = xarray.open_dataset(store, group="a", chunks={}).persist()
    store.put("a", "A", [5, 7], 0)
    assert (xarray.open_dataset(store, group="a", chunks={}) - old)["A"].values.tolist() == [4, 5]


def test_mistakes_are_named_and_create_nothing(store, tmp_path):
    store.put("obs")
    with pytest.raises(shore.InvalidError, match=r"group=.*has obs"):
        xarray.open_dataset(store)
    with pytest.raises(shore.NotFoundError, match="no store"):
        xarray.open_dataset(tmp_path / "typo", engine="shore", group="obs")
    assert not (tmp_path / "typo").exists()


def test_steps_store_the_variables_that_they_suit_and_change_no_value_that_is_read(store):
    cells = np.arange(600).reshape(100, 6)
    dataset = xarray.Dataset({"a": (("y", "x"), cells), "name": ("x", list("abcdef"))})
    steps = [{"op": "tile", "shape": [50, 3]}, {"op": "compress", "codec": "zstd"}]
    halved = [{"op": "compute", "expression": "value / 2"}]
    shore.xarray.write(store, "o", dataset.chunk(y=50), process=steps, on_get=halved)

    assert [encoding["steps"] for encoding in store.query("o", "a")["encodings"]] == [steps]
    with xarray.open_dataset(store, engine="shore", group="o") as found:
        xarray.testing.assert_identical(found, dataset)
    assert np.array_equal(shore.dask.read(store, "o", "a").compute(), cells)
    assert np.array_equal(shore.dask.read(store, "o", "a", verbatim=False).compute(), cells / 2)
    with pytest.raises(shore.InvalidError, match="where and level"):
        shore.dask.read(store, "o", "a", level=1)


def test_a_store_opens_whose_defaults_hold_lists(store, url):
    store.put("obs", "A", [1, 2, 3])
    options = {"process": [{"op": "compute", "expression": "value * 2"}]}

    with xarray.open_dataset(url, engine="shore", group="obs", options=options) as dataset:
        assert dataset["A"].values.tolist() == [1, 2, 3]
