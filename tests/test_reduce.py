"""The step `reduce` agrees with NumPy, with cftime and with the reference values."""

import json
import random

import cftime
import netCDF4
import numpy as np
import pytest

import shore
from cubes import ON_SERIES, PERIODS, STREAMED, THRESHOLD, UNITS, assert_close, put_times, reduced, temperatures
from steps import compress, compute, reduce, subset, tile

pytestmark = pytest.mark.one_kind


def get(store, *steps, column="C", **options):
    return store.get("o", column, process=list(steps), **options)


def step_for(names, **settings):
    return reduce(names, **settings, **({"threshold": THRESHOLD} if "count_above" in names else {}))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_every_function_agrees_with_numpy_wherever_time_lies(store, axis):
    times = np.cumsum(np.random.default_rng(axis).integers(1, 9, 150), dtype=float)
    cube = temperatures((150, 3, 19), axis)
    cube[:, 1, 2] = np.nan
    cube = np.moveaxis(cube, 0, axis)
    put_times(store, "o", times)
    store.put("o", "C", cube, 0, dimensions=np.insert(np.array(["y", "x"], object), axis, "time").tolist())

    for names in [*STREAMED, *ON_SERIES, STREAMED, STREAMED + ON_SERIES]:
        assert_close(get(store, step_for(names)), reduced(names, cube, axis, times))
    for names in (STREAMED, ["slope", "p50"]):
        assert_close(get(store, step_for(names, by="year")), reduced(names, cube, axis, times, "year"))
    assert_close(get(store, reduce("percentile", axis - 3, q=90)), reduced("p90", cube, axis))
    assert get(store, reduce("count")).dtype == "int64"


@pytest.mark.embedded
@pytest.mark.parametrize("datatype", ["float32", "float64"])
def test_a_slope_where_few_values_are_missing(store, datatype):
    times = np.arange(50.0) ** 2
    cube = temperatures((50, 1100), missing=0).astype(datatype)
    cube[0, 3] = cube[23, 1099] = np.nan
    put_times(store, "o", times)
    store.put("o", "C", cube, 0, dimensions=["time", "x"])

    assert_close(get(store, reduce("slope", "time")), reduced("slope", cube, 0, times))


@pytest.mark.parametrize(
    ("shape", "axis", "steps"),
    [
        ((40, 300, 250), 0, []),
        ((700, 900), 0, [tile(64, 50), compress()]),
        ((700, 900), 1, [tile(64, 50)]),
        ((3, 100_000, 2), 1, []),
        ((600_000,), 0, []),
    ],
)
def test_large_cubes_are_reduced_in_parts(store, shape, axis, steps):
    cube = temperatures(shape, missing=0)
    for piece in np.array_split(cube, 3):
        store.put("o", "C", piece, process=steps)

    wide = cube.astype("float64")
    assert_close(get(store, reduce(["mean", "std"], axis)), np.stack([wide.mean(axis), wide.std(axis)], -1))
    assert_close(get(store, reduce("p90", axis)), np.atleast_1d(np.percentile(wide, 90, axis)))


@pytest.mark.parametrize("calendar", ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"])
def test_groups_follow_the_calendar(store, calendar):
    random = np.random.default_rng(1)
    times = np.sort(np.concatenate([random.integers(0, 4 * 800, 60) / 4, random.integers(-160_000, -150_000, 30)]))
    values = temperatures((len(times), 2))
    put_times(store, "o", times, calendar=calendar)
    store.put("o", "C", values, 0, dimensions=["time", None])

    for by in PERIODS:
        assert_close(get(store, reduce(["sum", "p50"], by=by)), reduced(["sum", "p50"], values, 0, times, by, calendar))


@pytest.mark.parametrize(
    "units",
    [
        "hours since 1-1-1 00:00:0.0",
        "seconds since 1981-01-01T00:00:00Z",
        "days since 2046-1-1",
        "minutes since 1992-10-8 15:15:42.5 -06:00",
        "Days since 1850-01-01 00:00:00 UTC",
    ],
)
def test_units_of_time_are_read_as_files_write_them(store, units):
    dates = [cftime.datetime(1999, 12, 31, 23, 59), cftime.datetime(2000, 1, 1), cftime.datetime(2000, 12, 31, 23, 59)]
    put_times(store, "o", np.array(cftime.date2num(dates, units, "standard"), "float64"), units)
    store.put("o", "C", np.array([1, 2, 4]), 0, dimensions=["time"])
    assert get(store, reduce("sum", by="year")).tolist() == [1, 6]
    assert get(store, subset("time", "2000-01-01T00:00", "2000-06")).tolist() == [2]


def test_the_cities_agree_with_the_reference(store, run_shore, data_dir):
    run_shore("import", data_dir / "files/daily_surface_cancities_1990-1993.nc", "o")
    cities = json.loads((data_dir / "files/reference.json").read_text())["locations"].values()

    names = {"mean": "mean", "std": "std_ddof0", "min": "min", "max": "max", "slope": "slope_per_day", "count": "n"}
    expected = [[*(city[key] for key in names.values()), city["p90"]["linear"]] for city in cities]
    np.testing.assert_allclose(get(store, reduce([*names, "p90"]), column="tasmax"), expected, rtol=1e-11)
    for threshold in (298.15, "25 degC", "77 degrees_Fahrenheit"):
        days = get(store, reduce("count_above", by="year", threshold=threshold), column="tasmax")
        assert days.tolist() == [city["su_per_year"] for city in cities]


@pytest.mark.heavy
@pytest.mark.parametrize("pieces", [1, 100])
def test_float32_is_accumulated_in_64_bits(store, pieces):
    for piece in np.array_split(np.tile(np.array([300, 302], "float32"), 1 << 24), pieces):
        store.put("o", "C", piece)
    assert get(store, reduce(["mean", "std"], 0)).tolist() == [301, 1]


def test_a_small_spread_about_a_large_mean_is_kept(store):
    store.put("o", "C", 1e15 + np.tile([[0, 0], [2, 4]], (500, 1)))
    assert get(store, reduce("std", 0)).tolist() == [1, 2]


def test_missing_values_are_skipped(store, run_shore, tmp_path):
    with netCDF4.Dataset(tmp_path / "gaps.nc", "w") as file:
        file.createDimension("time", 3)
        for name, datatype in {"unwritten": "f4", "whole": "i2", "nan": "f4", "marked": "f4", "invalid": "f4"}.items():
            file.createVariable(name, datatype, ["time"])[:2] = [2, 4]
        file.createVariable("nothing", "f8", ["time"])
        file["nan"][2], file["marked"][2], file["invalid"][2] = np.nan, -99.9, 4.5
        file["marked"].missing_value = np.float32(-99.9)
        file["invalid"].valid_range = np.float32([2, 4])
    run_shore("import", tmp_path / "gaps.nc", "o")

    for name in ("unwritten", "whole", "nan", "marked", "invalid"):
        assert get(store, reduce(["count", "mean", "p100"]), column=name).tolist() == [2, 3, 4]
    assert_close(get(store, reduce(["count", "sum", "mean", "p50"]), column="nothing"), np.array([0, *[np.nan] * 3]))


def test_packed_values_are_unpacked_as_netcdf_does(store, run_shore, data_dir):
    run_shore("import", data_dir / "files/reduced.nc", "o")
    with netCDF4.Dataset(data_dir / "files/reduced.nc") as file:
        sst, anomaly = (file[name][:].filled(np.nan) for name in ("sst", "anom"))

    np.testing.assert_allclose(get(store, reduce("mean", "lon"), column="sst"), reduced("mean", sst, 3), atol=1e-5)
    np.testing.assert_allclose(get(store, compute("value - anom"), column="sst"), sst - anomaly, atol=1e-5)
    assert get(store, compute("value", raw=True), column="sst").min() == -999


def test_files_that_are_packed_differently_reduce_to_their_values(store, run_shore, tmp_path):
    for number, (least, most) in enumerate([(250, 270), (290, 320)]):
        with netCDF4.Dataset(tmp_path / f"{number}.nc", "w") as file:
            file.createDimension("time", None)
            file.createVariable("time", "f8", ["time"])[:] = 3 * number + np.arange(3)
            packed = file.createVariable("C", "i2", ["time"])
            packed.scale_factor, packed.add_offset = (most - least) / 60000, (most + least) / 2
            packed[:] = np.linspace(least, most, 3)
    run_shore("import", "--append", tmp_path / "0.nc", tmp_path / "1.nc", "o")
    np.testing.assert_allclose(get(store, reduce(["min", "mean", "max"])), [250, 282.5, 320], atol=1e-3)


def test_a_coordinate_that_lags_serves_only_the_rows_that_it_has(store):
    put_times(store, "o", np.arange(10.0) * 10)
    store.put("o", "C", np.arange(11.0), dimensions=["time"])

    assert get(store, reduce("slope"), rows=10) == pytest.approx([0.1])
    assert get(store, reduce("mean")) == [5]
    with pytest.raises(shore.UnwrittenError, match='the coordinate "time" has 10 rows, but its dimension has 11'):
        get(store, reduce("slope"))


def test_two_axes_with_one_name_have_no_coordinate(store):
    put_times(store, "o", np.arange(50.0) * 2)
    store.put("o", "C", np.arange(2500.0).reshape(50, 50), dimensions=["time", "time"])

    assert get(store, reduce("slope", 0), slice=np.s_[:2]) == pytest.approx([50, 50])


def test_a_threshold_is_compared_as_numpy_does_and_in_the_right_units(store):
    highs = np.array([[298.1, np.nan], [298.2, np.nan], [280, np.nan]], "float32")
    store.put("o", "C", highs, attributes={"units": "K"})
    store.put("o", "LOW", highs - 11, attributes={"units": "K"})
    store.put("o", "COLD", highs - 284, attributes={"units": "degC"})
    store.put("o", "RANGE", highs - 279, attributes={"units": "K", "units_metadata": "temperature: difference"})

    def count(threshold, *steps, **options):
        return get(store, *steps, reduce("count_above", 0, threshold=threshold), **options)

    for threshold in (298.1, "+24.95 degC", ".2981e3 K"):
        assert_close(count(threshold), np.array([1, np.nan]))
    assert count("10 degC", column="RANGE")[0] == 2
    assert count("10 K", compute("value - LOW"))[0] == 3
    with pytest.raises(shore.MismatchError, match="may be temperatures or their differences, so give it in K"):
        count("10 degC", compute("value - LOW"))
    with pytest.raises(shore.MismatchError, match="COLD: it is in degC, but the cells are in K"):
        get(store, compute("value - COLD"))
    assert get(store, compute("value - 273 - COLD", units="K"))[0, 0] == pytest.approx(11)


def test_percentiles_interpolate_linearly_among_ties_and_infinities(store):
    store.put("o", "C", np.random.default_rng(0).permutation(10) + 1)
    assert get(store, reduce("percentile", 0, q=90)) == pytest.approx([9.1], rel=1e-15)

    rain = np.random.default_rng(0).integers(-20, 4, (5000, 8)).clip(0)
    store.put("o", "RAIN", rain)
    assert_close(get(store, reduce(["p50", "p90", "p99"], 0), column="RAIN"), np.percentile(rain, [50, 90, 99], 0).T)

    store.put("o", "WILD", np.array([np.inf, 1, 2, np.inf]))
    assert get(store, reduce(["p0", "p50", "p90", "mean"], 0), column="WILD").tolist() == [1, *[np.inf] * 3]


def test_steps_nest_and_a_threshold_may_be_a_result(store):
    times = np.arange(0, 1500, 5.0)
    cube = temperatures((300, 4, 5))
    put_times(store, "o", times)
    store.put("o", "C", cube, 0, dimensions=["time", "y", "x"])

    hot = np.where(np.isnan(cube), np.nan, cube > reduced("p90", cube, 0))
    step = reduce("count_above", by="year", threshold={"process": [reduce("p90")]})
    assert_close(get(store, step), reduced("sum", hot, 0, times, "year"))

    means = reduced("mean", cube, 0, times, "year")
    years = [date.year for date in cftime.num2date(times, UNITS)]
    firsts = times[np.unique(years, return_index=True)[1]]
    steps = [reduce("mean", by="year"), reduce("slope"), reduce("max", "x")]
    assert_close(get(store, *steps), reduced("slope", means, 0, firsts).max(axis=1))


def test_any_region_of_a_result_can_be_read(store):
    chance = random.Random(3)
    times = np.arange(0, 900, 7.0)
    cube = temperatures((4, len(times), 6))
    put_times(store, "o", times)
    store.put("o", "C", cube, 0, dimensions=[None, "time", None])

    for names in (["max", "slope", "count"], ["p50", "slope", "count"]) * 5:
        whole = reduced(names, cube, 1, times, "month")
        cut = tuple(np.s_[chance.randrange(length) : length : chance.randint(1, 3)] for length in whole.shape)
        bounds = [[each.start, each.stop, each.step] for each in cut]
        assert_close(get(store, reduce(names, by="month"), {"op": "subset", "slice": bounds}), whole[cut])


def test_no_rows_reduce_to_missing_values(store):
    store.put("o", "C", np.ones((5, 2)))
    assert_close(get(store, reduce(["count", "mean"], 0), rows=0), np.array([[0, np.nan]] * 2))
    assert_close(get(store, reduce("p50", 0), rows=0), np.full(2, np.nan))
    assert get(store, reduce("mean", 1), rows=0).shape == (0,)


def test_a_bad_step_is_refused_with_its_cause(store):
    put_times(store, "o", np.arange(3.0), "months since 2000-01-01")
    store.put("o", "C", np.ones((3, 2)), 0, dimensions=["time", "x"], attributes={"units": "m"})
    store.put("o", "Z", np.ones(3, "complex64"))

    for step, error, cause in [
        (reduce("median"), shore.InvalidError, '"fn" must be'),
        (reduce([]), shore.InvalidError, '"fn" must be'),
        (reduce("percentile"), shore.InvalidError, '"q" from 0 to 100'),
        (reduce("p101"), shore.InvalidError, "from 0 to 100"),
        (reduce("mean", q=5), shore.InvalidError, "only for the function percentile"),
        (reduce("count_above"), shore.InvalidError, 'needs a "threshold"'),
        (reduce("count_above", threshold="25 degC"), shore.MismatchError, 'in degC, but .* "m"'),
        (reduce("mean", "lat"), shore.MismatchError, r'no dimension "lat" among \["time", "x"\]'),
        (reduce("mean", 2), shore.MismatchError, "no axis 2"),
        (reduce("mean", None), shore.InvalidError, '"dim" must be'),
        (reduce("mean", by="week"), shore.InvalidError, '"by" must be'),
        (reduce("mean", "x", by="year"), shore.InvalidError, "needs the dimension's coordinate"),
        (reduce("mean", by="year"), shore.InvalidError, "no fixed length"),
    ]:
        with pytest.raises(error, match=cause):
            get(store, step)
    with pytest.raises(shore.MismatchError, match="complex64"):
        get(store, reduce("mean", 0), column="Z")
    with pytest.raises(shore.InvalidError, match="must keep"):
        store.put("o", "C", np.ones((3, 2)), process=[reduce("mean", 0)])
    with pytest.raises(shore.UnwrittenError):
        get(store, reduce("mean"), rows=4)


def test_a_percentile_may_have_leading_zeros(store):
    store.put("o", "C", np.arange(1001.0))
    found = store.get("o", "C", process=[reduce(["p05", "p00", "p02.5", "p0.5"], 0)])
    np.testing.assert_allclose(found.ravel(), [50, 0, 25, 5])


@pytest.mark.embedded
@pytest.mark.parametrize("threshold", [0.1, -0.1, 0.5, 0.7, -0.7, 0, 1e-60, -1e-60, 1e60, -1e60])
def test_float32_is_compared_exactly_with_a_column_of_float64_thresholds(store, threshold):
    nearest = np.float32(np.clip(threshold, -3e38, 3e38))
    neighbours = [np.nextafter(nearest, np.float32(side)) for side in (-np.inf, np.inf)]
    series = np.array([nearest, *neighbours, np.inf, -np.inf, np.nan, 0, -0.0], "float32")
    store.put("o", "C", np.tile(series[:, None], (2, 40)))
    store.put("o", "LIMIT", np.full((1, 40), threshold, "float64"))

    found = store.get("o", "C", process=[reduce("count_above", 0, threshold={"column": "LIMIT"})])
    assert set(found.flat) == {2 * np.sum(series.astype("float64") > threshold)}
