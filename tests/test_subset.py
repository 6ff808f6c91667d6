"""The step `subset`, and the other columns that follow it into an expression."""

import numpy as np
import pytest

import shore
from arrays import assert_same
from cubes import assert_close, put_times, reduced, temperatures
from steps import compute, reduce, subset

pytestmark = pytest.mark.one_kind

LATITUDES = np.arange(48.1, 54, 0.4).astype("float32")
LONGITUDES = np.arange(0, 360, 5.0)


def put_grid(store, doid, cells, latitudes=LATITUDES, longitudes=LONGITUDES):
    store.put(doid, "lat", latitudes, dimensions=["lat"])
    store.put(doid, "lon", longitudes, dimensions=["lon"], attributes={"units": "degrees_east"})
    store.put(doid, "C", cells, dimensions=["lat", "lon"])


def test_a_descending_coordinate_gives_the_same_cells(store):
    cells = temperatures((len(LATITUDES), len(LONGITUDES)))
    put_grid(store, "north", cells)
    put_grid(store, "south", cells[::-1], LATITUDES[::-1])

    for ends in [(50.5, 51.3), (51.3, 50.5)]:
        assert_same(store.get("north", "C", process=[subset("lat", *ends)]), cells[6:9])
        assert_same(store.get("south", "C", process=[subset("lat", *ends)]), cells[6:9][::-1])
    assert_same(store.get("north", "C", process=[subset("lat", last=48.5)]), cells[:2])
    with pytest.raises(shore.MismatchError, match='coordinate "lat" differs'):
        store.get("north", "C", process=[compute("value - b", **{"with": {"b": {"doid": "south"}}})])


@pytest.mark.parametrize("longitudes", [LONGITUDES, LONGITUDES - 180])
def test_longitudes_run_eastwards_however_they_are_written(store, longitudes):
    put_grid(store, "o", np.tile(longitudes % 360, (len(LATITUDES), 1)), longitudes=longitudes)

    for ends, expected in {
        (-10, 10): [0, 5, 10, 350, 355],
        (350, 10): [0, 5, 10, 350, 355],
        (175, -175): [175, 180, 185],
        (-180, 180): LONGITUDES.tolist(),
        (20, 20): [20],
    }.items():
        assert sorted(store.get("o", "C", process=[subset("lon", *ends)])[3]) == expected


def test_one_end_of_longitudes_may_be_written_a_turn_away(store):
    longitudes = np.arange(250, 280, 5.0)
    put_grid(store, "o", np.tile(longitudes, (len(LATITUDES), 1)), longitudes=longitudes)

    assert store.get("o", "C", process=[subset("lon", -95)])[0].tolist() == [265, 270, 275]
    assert store.get("o", "C", process=[subset("lon", None, -105)])[0].tolist() == [250, 255]
    assert store.get("o", "C", process=[subset("lon", 0)])[0].tolist() == longitudes.tolist()

    put_grid(store, "globe", np.ones((len(LATITUDES), len(LONGITUDES))))
    for ends in ((None, 360), (-1, None)):
        assert store.get("globe", "C", process=[subset("lon", *ends)]).shape[1] == len(LONGITUDES)


def test_a_period_may_end_on_a_day_that_a_model_lacks(store):
    store.put(
        "o",
        "time",
        np.arange(720.0),
        dimensions=["time"],
        attributes={"units": "days since 1999-1-1", "calendar": "360_day"},
    )

    assert store.get("o", "time", process=[subset("time", "1999-10-31", "1999-12-31")]).tolist() == list(
        range(300, 360)
    )


def test_stations_and_statistics_are_chosen_by_name(store):
    store.put("o", "city", ["Halifax", "Montréal", "Iqaluit", "Victoria"], dimensions=["city"])
    store.put("o", "C", np.arange(12.0).reshape(3, 4), dimensions=["time", "city"])
    steps = [subset("city", "Iqaluit", "Montréal"), reduce(["min", "mean", "max"]), subset("statistic", "mean", "mean")]

    assert store.get("o", "C", process=steps).tolist() == [[5], [6]]
    assert store.get("o", "C", process=[subset("city", "Victoria")]).tolist() == [[3], [7], [11]]
    with pytest.raises(shore.InvalidError, match='"city" has no "Paris"'):
        store.get("o", "C", process=[subset("city", "Paris")])


def test_a_column_may_record_a_subset_of_the_rows_of_each_get(store):
    store.put("o", "C", np.arange(20), on_get=[subset(0, index=[2, 8, 2])])

    assert store.get("o", "C", 10).tolist() == [12, 14, 16]


def test_a_raw_result_is_packed_only_if_it_keeps_the_datatype(store):
    store.put(
        "o", "C", np.arange(4, dtype="int16"), attributes={"scale_factor": 0.5, "add_offset": 100, "_FillValue": 1}
    )

    assert store.get("o", "C", process=[compute("value > 1", raw=True), reduce("sum", 0)]) == [2]
    assert store.get("o", "C", process=[compute("value", raw=True, units="K"), reduce("sum", 0)]) == [302.5]


def test_dates_and_stations_agree_with_xarray(store, run_shore, data_dir):
    xarray = pytest.importorskip("xarray")
    path = data_dir / "files/daily_surface_cancities_1990-1993.nc"
    run_shore("import", path, "o")

    with xarray.open_dataset(path) as file:
        for ends in [("1991", "1992"), ("1992-02", "1992-02"), ("1990-12-30", "1991-01-02"), ("1993-12-05", None)]:
            expected = file.tasmax.sel(time=slice(*ends)).to_numpy()
            assert_same(store.get("o", "tasmax", process=[subset("time", *ends)]), expected)
        south = file.lat.to_numpy() <= 50
        assert store.get("o", "location", process=[subset(0, index=[0, 5, 2])]).tolist() == list(
            file.location[::2].data
        )
        steps = [subset("lat", 40, 50), subset("time", "1991", "1991"), compute("tasmax - tasmin")]
        assert_same(
            store.get("o", "tas", process=steps), (file.tasmax - file.tasmin).sel(time="1991").to_numpy()[south]
        )


def test_strings_are_picked_on_any_axis(store):
    texts = np.array([[f"{row}-{'x' * column}" for column in range(len(LONGITUDES))] for row in LATITUDES], object)
    put_grid(store, "o", texts)
    steps = [subset("lon", -5, 5), subset("lat", index=[1, 9, 3])]
    assert store.get("o", "C", process=steps).tolist() == texts[1:9:3][:, [0, 1, -1]].tolist()


def test_other_columns_and_objects_follow_the_rows_and_the_slice(store):
    first, second, third = (temperatures((60, 7, 5), seed) for seed in range(3))
    flags = np.arange(60) % 3
    put_times(store, "o", np.arange(60.0))
    for doid, column, cells in [("o", "A", first), ("o", "B", second), ("p", "A", third)]:
        store.put(doid, column, cells, dimensions=["time", "y", "x"])
    store.put("o", "F", flags, dimensions=["time"])
    store.put("o", "W", np.arange(7.0), dimensions=["y"])
    store.put("o", "LAST", np.arange(5.0))

    step = compute("(value - B) * other + F + W * LAST", **{"with": {"other": {"doid": "p"}}})
    whole = (first - second) * third + flags[:, None, None] + np.arange(7.0)[:, None] * np.arange(5.0)
    assert_close(store.get("o", "A", process=[step]), whole)
    assert_close(store.get("o", "A", 10, 30, slice=np.s_[1::2, 2:], process=[step]), whole[10:40, 1::2, 2:])
    assert_close(store.get("o", "A", level=1, process=[step]), whole[::2, ::2, ::2])
    steps = [subset("time", 10, 50), step, reduce("slope")]
    rows = np.flatnonzero((flags == 1) & (np.arange(60) >= 10) & (np.arange(60) <= 50))
    assert_close(store.get("o", "A", where="F == 1", process=steps), reduced("slope", whole[rows], 0, rows))

    anomaly = compute("value - mean", **{"with": {"mean": {"process": [reduce("mean", "y")]}}})
    assert_close(store.get("o", "A", 5, 20, process=[anomaly]), (first - reduced("mean", first, 1)[:, None])[5:25])


def test_a_bad_subset_or_operand_is_refused_with_its_cause(store):
    put_grid(store, "o", np.ones((len(LATITUDES), len(LONGITUDES))))
    store.put("o", "T", np.ones((len(LONGITUDES), len(LATITUDES))), dimensions=["lon", "lat"])
    store.put("o", "SHORT", np.ones(3))

    for step, error, cause in [
        (subset("lat", 1, index=[0, 1]), shore.InvalidError, "it needs"),
        (subset("lat", 1, 2), shore.InvalidError, 'nothing lies .* the coordinate "lat" runs from 48.1'),
        (subset("lat", "1990"), shore.InvalidError, "must be numbers"),
        (subset("lat", index=[0, 99]), shore.InvalidError, "beyond axis 0, whose length is 15"),
        (subset("lat", index=[3]), shore.InvalidError, r"\[start, stop\]"),
        (compute("value + NONE"), shore.NotFoundError, "NONE"),
        (compute("value + T"), shore.MismatchError, "another order"),
        (compute("value + SHORT"), shore.MismatchError, "has the length 3, where the cells have 72"),
        (compute("a", **{"with": {"a": {"colum": "T"}}}), shore.InvalidError, 'no key "colum"'),
    ]:
        with pytest.raises(error, match=cause):
            store.get("o", "C", process=[step])

    put_times(store, "p", np.arange(3.0), calendar="noleap")
    with pytest.raises(shore.InvalidError, match='"2000-02-30" is no date of the calendar'):
        store.get("p", "time", process=[subset("time", "2000-02-30")])
    with pytest.raises(shore.InvalidError, match="runs from 1999-11-20 to 1999-11-22"):
        store.get("p", "time", process=[subset("time", "2001")])


def test_the_last_of_many_coordinates_serves(store):
    names = [f"c{number}" for number in range(70)]
    store.put("o", "C", np.arange(10), dimensions=["x"], attributes={"coordinates": " ".join(names)})
    for number, name in enumerate(names):
        store.put("o", name, np.arange(10) + number, dimensions=["x"])
    assert store.get("o", "C", process=[subset("c69", 71, 72)]).tolist() == [2, 3]
