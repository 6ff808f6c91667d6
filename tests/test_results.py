"""A copy stores what its steps make with its dimensions, coordinates and units, wherever source and target are."""

import numpy as np
import pytest
import xarray

import shore
from arrays import assert_same
from cubes import assert_close, put_times, reduced, temperatures
from daemons import keygen
from steps import compress, compute, reduce, subset
from workers import in_threads

GISS = "tas.sresb1.giss_model_e_r.run1.atm.da.nc"
A1B = "A1B_north_america.nc"
CELSIUS = [compute("value - 273.15")]
YEARLY = [reduce("mean", by="year")]
EXTREMES = [reduce(["min", "max"])]

TIMES = np.arange(40) * 30.0
CUBE = temperatures((40, 3, 2))


def put_cube(store, doid="o", **options):
    put_times(store, doid, TIMES, **options)
    store.put(doid, "time", attributes={"bounds": "time_bnds"})
    store.put(doid, "time_bnds", TIMES[:, None] + [0, 30], 0, dimensions=["time", "bnds"])
    store.put(doid, "site", ["a", "b", "c"], 0, dimensions=["site"])
    store.put(doid, "tas", CUBE, 0, dimensions=["time", "site", "level"], attributes={"units": "K"})


def content(store, doid):
    """All of an object's columns, in a form that can be compared."""
    found = {}
    for name, column in store.query(doid)["columns"].items():
        cells = store.get(doid, name)
        values = np.round(np.nan_to_num(cells, nan=-1), 6) if cells.dtype.kind == "f" else cells
        found[name] = (column.get("dimensions"), repr(column["attributes"]), cells.dtype, values.tolist())
    return found


@pytest.fixture
def imported(run_shore, data_dir):
    """Imports a real file as `in`, and gives it as xarray reads it."""

    def imported(name):
        run_shore("import", data_dir / "files" / name, "in")
        return xarray.load_dataset(data_dir / "files" / name, decode_timedelta=False)

    return imported


@pytest.fixture
def exported(run_shore, tmp_path):
    def exported(doid):
        path = tmp_path / "out.nc"
        assert run_shore("export", doid, path, "--overwrite").stderr == ""
        return xarray.load_dataset(path, decode_timedelta=False)

    return exported


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("options", "indices"),
    [
        ({"slice": np.s_[3:9, ::5]}, np.s_[:, 3:9, ::5]),
        ({"where": "forecast_period > 2000000"}, np.s_[231:]),
        ({"level": 2}, np.s_[::4, ::4, ::4]),
        ({"row": 7, "rows": 20}, np.s_[7:27]),
    ],
    ids=["slice", "where", "level", "rows"],
)
def test_a_part_keeps_its_coordinates_bounds_and_grid_mapping(store, imported, exported, options, indices):
    source = imported(A1B)
    store.copy("in", "out", "air_temperature", process=CELSIUS, **options)

    expected, found = source["air_temperature"][indices], exported("out")
    xarray.testing.assert_allclose(found["air_temperature"], expected - 273.15, atol=1e-4)
    xarray.testing.assert_identical(found["time_bnds"].variable, source["time_bnds"].sel(time=expected.time).variable)
    assert found[found["air_temperature"].grid_mapping].attrs == source["latitude_longitude"].attrs
    assert found["time"].dt.calendar == "360_day"


@pytest.mark.embedded
def test_a_yearly_result_lies_beside_its_source(store, imported, exported):
    source = imported(GISS)
    store.copy("in", "in", "tas", "mean", process=YEARLY)
    store.copy("in", "in", "tas", "max", process=[reduce("max", by="year")])
    store.copy("in", "in", "tas", "mean", process=YEARLY, overwrite=True)

    found = exported("in")
    assert set(found.variables) - set(source.variables) == {"mean", "max", "time_2"}
    xarray.testing.assert_identical(found["tas"], source["tas"])
    assert found["mean"].dims == found["max"].dims == ("time_2", "lat", "lon")
    assert (found["mean"].units, found["time_2"].dt.calendar) == ("K", "noleap")
    assert found["time_2"].dt.year.values.tolist() == list(range(2046, 2066))
    assert_close(found["mean"].values, source["tas"].astype("float64").groupby("time.year").mean().values)


@pytest.mark.embedded
def test_the_copy_of_an_object_keeps_coordinates_and_bounds_in_step(store, imported, exported):
    source = imported(GISS)
    period = [subset("time", "2050", "2051")]
    store.copy("in", "period", process=[*period, subset("lat", index=[1, 3]), compress()])
    xarray.testing.assert_equal(exported("period"), source.sel(time=slice("2050", "2051")).isel(lat=slice(1, 3)))

    store.copy("in", "yearly", process=[*period, *YEARLY])
    found = exported("yearly")
    assert set(found.variables) == set(source.variables) - {"time_bnds"}
    assert "bounds" not in store.query("yearly", "time")["attributes"]
    assert found["time"].dt.year.values.tolist() == [2050, 2051]

    store.copy("in", "east", process=[compute("value - 360", columns="lon")])
    xarray.testing.assert_equal(exported("east")["tas"], source["tas"].assign_coords(lon=source["lon"] - 360))


@pytest.mark.embedded
def test_a_step_changes_the_columns_of_an_object_that_have_its_dimension(store):
    put_cube(store)
    store.put("o", "height", [5, 6, 7], dimensions=["site"])
    store.copy("o", "o/sub", "tas", process=CELSIUS)
    store.copy("o", "p", process=EXTREMES)

    for doid, others in {"p": {"height"}, "p/sub": set()}.items():
        assert set(store.query(doid)["columns"]) == {"tas", "site", "statistic"} | others
        assert store.get(doid, "statistic").tolist() == ["min", "max"]
    assert store.get("p", "height").tolist() == [5, 6, 7]
    assert_close(store.get("p", "tas"), reduced(["min", "max"], CUBE, 0))


@pytest.mark.catalog
@pytest.mark.one_kind
def test_attributes_name_only_columns_that_are_there(store):
    put_cube(store)
    store.put("o", "area", [1, 2, 3], dimensions=["site"])
    store.put("o", "period", np.arange(40), dimensions=["time"])
    names = {"coordinates": "period area absent", "grid_mapping": "absent", "cell_measures": "area: area"}
    store.put("o", "tas", attributes=names | {"code": np.int16(7)})
    store.put("p", "area", [9, 9, 9], dimensions=["site"], attributes={"units": "km2"})

    store.copy("o", "p", "tas", process=EXTREMES)
    store.copy("o", "q", "tas", process=EXTREMES)

    kept = store.query("q", "tas")["attributes"]
    assert (kept["coordinates"], kept["code"].dtype) == ("area", np.int16)
    assert not {"grid_mapping", "cell_measures"} & set(kept)
    assert store.query("p", "tas")["attributes"]["coordinates"] == "area_2"
    assert [store.get("p", name).tolist() for name in ("area", "area_2")] == [[9, 9, 9], [1, 2, 3]]


@pytest.mark.embedded
def test_a_dimension_is_shared_only_if_it_means_the_same(store):
    put_cube(store)
    put_times(store, "p", TIMES, calendar="noleap")
    store.put("p", "other", np.zeros((40, 5)), dimensions=["time", "level"])
    store.copy("o", "p", "tas", "site", process=CELSIUS)

    assert store.query("p", "site")["dimensions"] == ["time_2", "site_2", "level_2"]
    assert store.query("p", "time_bnds")["dimensions"] == ["time_2", "bnds"]
    assert store.query("p", "time_2")["attributes"]["calendar"] == "standard"

    store.copy("o", "q", "time", process=[subset("time", index=[2, 5])])
    assert {name: column["rows"] for name, column in store.query("q")["columns"].items()} == {"time": 3, "time_bnds": 3}


@pytest.mark.one_kind
def test_a_copy_that_is_refused_leaves_its_target_as_it_was(store):
    put_cube(store)
    store.put("p", "tas", [1])
    before = store.query("p")

    with pytest.raises(shore.ExistsError):
        store.copy("o", "p", "tas", process=YEARLY)
    with pytest.raises(shore.InvalidError):
        store.copy("o", "p", "tas", process=[*YEARLY, compute("value", datatype="int8")], overwrite=True)
    assert store.query("p") == before


@pytest.mark.embedded
def test_copies_at_once_share_their_coordinates(store):
    put_cube(store)
    in_threads(6, lambda number: store.copy("o", "p", "tas", f"mean{number}", process=YEARLY))

    assert set(store.query("p")["columns"]) == {"time", "site", *(f"mean{number}" for number in range(6))}


def test_every_way_of_copying_gives_the_same(cluster, tmp_path):
    store, peer = cluster.handles_on(2)
    far = shore.open(tmp_path / "far")
    put_cube(far, "model")
    put_cube(store, "plain")
    put_cube(store, "spread", partition={"rows": 7})
    far.copy("model", "expected", "tas", process=YEARLY)
    far.copy("model", "whole", process=YEARLY)

    for source in ("plain", "spread"):
        peer.put(f"{source} at peer")
        store.put(f"{source} in fragments", partition={"rows": 1})
        for target in ("here", "at peer", "in fragments"):
            peer.copy(source, f"{source} {target}", "tas", process=[*YEARLY, compress()])
            assert shore.last_reply()["bytes_read"] >= CUBE.nbytes
            assert content(store, f"{source} {target}") == content(far, "expected")
        assert store.query(f"{source} at peer", "tas")["encodings"][0]["steps"][0]["codec"] == "zstd"

        store.copy(source, source, "tas", process=YEARLY, to_url=str(tmp_path / "far"))
        assert content(far, source) == content(far, "expected")
        store.copy(source, f"{source} at peer/whole", process=YEARLY)
        store.copy(source, f"{source} whole", process=YEARLY)
        assert content(store, f"{source} at peer/whole") == content(store, f"{source} whole") == content(far, "whole")

    far.copy("model", "model", "tas", "yearly", process=YEARLY)
    store.copy("spread", "spread", "tas", "yearly", process=YEARLY)
    assert content(store, "spread") == content(far, "model")
    far.close()


@pytest.mark.parametrize("partition", [{"rows": 7}, {"key": "key"}], ids=str)
def test_fragments_make_and_keep_their_own_rows_of_a_result(cluster, partition):
    store = cluster.handles_on(2)[0]
    store.put("o", "key", np.arange(20, 40) % 3, 20, partition=partition)
    store.put("o", "key", np.arange(20) % 3, 0)
    put_cube(store)
    store.put("o", "some", [1, 2], 9)

    store.copy("o", "o", "tas", "sum", process=[compute("value + tas")])
    assert shore.last_reply()["bytes_moved"] == 0
    store.copy("o", "o", "tas", "sum", process=[compute("value + sum")], overwrite=True)
    store.copy("o", "o", "some", "more", process=[compute("value + 1")])
    with pytest.raises(shore.InvalidError):
        store.copy("o", "o", "tas", "sum", process=[compute("value", datatype="int8")], overwrite=True)

    assert set(store.query("o")["columns"]) == {"key", "time", "time_bnds", "site", "tas", "some", "sum", "more"}
    assert store.query("o", "sum")["dimensions"] == ["time", "site", "level"]
    assert_same(store.get("o", "sum"), CUBE + (CUBE + CUBE))
    assert store.get("o", "more", 8, 4, fill=0).tolist() == [0, 2, 3, 0]


def test_steps_have_the_rights_of_their_sender_wherever_the_result_goes(cluster, prefix, tmp_path):
    keygen(prefix, tmp_path / "ann")
    cluster.clients["ann"] = {"key": str(tmp_path / "ann.pub"), "read": ["o"], "write": ["p"]}
    store, peer = cluster.handles_on(2)
    put_cube(store)
    put_cube(store, "secret")
    peer.put("p")
    ann = cluster.open(cluster[0], key=str(tmp_path / "ann"))

    with pytest.raises(shore.DeniedError, match="secret"):
        ann.copy("o", "p", "tas", process=[compute("x") | {"with": {"x": {"doid": "secret"}}}])
    with pytest.raises(shore.DeniedError):
        ann.copy("o", "secret", "tas", "yearly", process=YEARLY)
    ann.copy("o", "p", "tas", process=YEARLY)
    ann.copy("o", "mine", "tas", process=YEARLY, to_url=str(tmp_path / "own"))
    with shore.open(tmp_path / "own") as own:
        assert content(own, "mine") == content(store, "p")
