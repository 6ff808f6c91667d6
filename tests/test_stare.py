"""STARE's indices, covers and sets, in Python, in steps and in `where`."""

import csv
import re
from pathlib import Path

import erfa
import netCDF4
import numpy as np
import pytest

import shore
from shore import stare

SWATH = "files/SS_AMSR2-L2B_v08_r38622-v02.0-fv01.0.nc"
GRID = "files/reduced.nc"
BELOW_LEVEL_20 = 19

STAR = [
    (10 + radius * np.sin(turn), 178 + radius * np.cos(turn))
    for turn, radius in zip(np.arange(14) * np.pi / 7, [30, 8] * 7, strict=True)
]
COAST = [
    (-40 + (20 + 3 * np.sin(40 * turn)) * np.sin(turn), (20 + 3 * np.sin(40 * turn)) * np.cos(turn))
    for turn in np.arange(600) * np.pi / 300
]
REGIONS = {
    "box": ("box", [-10, 35, 20, 75]),
    "box over the date line": ("box", [-30, 10, 150, -160]),
    "box of over half a turn": ("box", [5, 60, -170, 100]),
    "polar cap": ("box", [70, 90, -180, 180]),
    "wedge from a pole": ("box", [-90, -20, 350, 400]),
    "circle": ("circle", [20, -179, 25]),
    "circle round a pole": ("circle", [-85, 30, 20]),
    "circle of over half the sphere": ("circle", [0, 45, 140]),
    "star over the date line": ("polygon", STAR),
    "clockwise and closed": ("polygon", [*STAR[::-1], STAR[-1]]),
    "polygon round a pole": ("polygon", [(60, 0), (75, 90), (50, 180), (70, -90)]),
    "corner on an edge": ("polygon", [(0, 0), (0, 20), (0, 40), (35, 20)]),
    "coast": ("polygon", COAST),
}


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def scatter(count, seed=1):
    chance = np.random.default_rng(seed)
    return np.degrees(np.arcsin(chance.uniform(-1, 1, count))), chance.uniform(-180, 180, count)


def vectors(lat, lon):
    lat, lon = np.radians(lat), np.radians(lon)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)


def in_polygon(corners, points):
    """By counting crossings in the gnomonic projection, where great circles are straight."""
    middle = corners.mean(0)
    east = np.cross([0.1, 0.2, 1], middle)
    plane = np.stack([east, np.cross(middle, east)], 1)
    (x, y), outline = (points @ plane / (points @ middle)[:, None]).T, corners @ plane / (corners @ middle)[:, None]
    inside = np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, 0), strict=True):
        inside ^= ((y0 > y) != (y1 > y)) & (((x - x0) * (y1 - y0) < (y - y0) * (x1 - x0)) == (y1 > y0))
    return inside & (points @ middle > 0)


def lie_in(shape, numbers, lat, lon):
    if shape == "box":
        south, north, west, east = numbers
        return (lat >= south) & (lat <= north) & ((lon - west) % 360 <= ((east - west) % 360 or 360))
    if shape == "circle":
        return vectors(lat, lon) @ vectors(*numbers[:2]) >= np.cos(np.radians(numbers[2]))
    return in_polygon(vectors(*np.transpose(numbers)), vectors(lat, lon))


def cover(shape, numbers, level):
    return stare.polygon(numbers, level) if shape == "polygon" else getattr(stare, shape)(*numbers, level)


def test_spatial_indices_are_the_reference_library_s_through_level_20(data_dir):
    for row in rows_of(data_dir / "stare/spatial.csv"):
        found = int(stare.index(float(row["lat_deg"]), float(row["lon_deg"]), int(row["level"])))
        assert (found >> BELOW_LEVEL_20, found & 31) == (int(row["index"]) >> BELOW_LEVEL_20, int(row["level"])), row


def test_temporal_indices_are_the_reference_library_s(data_dir):
    for row in rows_of(data_dir / "stare/temporal.csv"):
        resolutions = int(row["forward_resolution"]), int(row["reverse_resolution"])
        assert stare.time_index(row["utc"], *resolutions) == int(row["index"]), row
        if ":60" not in row["utc"]:
            assert stare.time_index(np.datetime64(row["utc"][:-1]), *resolutions) == int(row["index"]), row


def test_tai_is_as_far_ahead_as_erfa_says():
    years, months = np.divmod(np.arange(1972 * 12, 2024 * 12), 12)
    times = np.arange("1972-01", "2024-01", dtype="datetime64[M]")
    assert np.array_equal(stare.time_index(times) >> 24 & 63, erfa.dat(years, months + 1, 1, 0.0))


def test_dates_may_be_bytes_or_masked():
    dates = np.ma.array([b"2019-08-21", b"2020"], mask=[False, True])

    for given in (dates, dates.astype("datetime64[D]")):
        assert stare.time_index(given).tolist() == [stare.time_index("2019-08-21"), -1]


def test_the_center_of_a_trixel_lies_in_it_and_near_its_points():
    lat, lon = scatter(1000)
    indices = stare.index(lat, lon)
    middle = stare.center(indices, 10)
    assert np.array_equal(stare.index(*middle) >> 39, indices >> 39)
    assert np.linalg.norm(vectors(*middle) - vectors(lat, lon), axis=1).max() < 2**-9
    assert np.isnan(stare.center([stare.MISSING])).all()


@pytest.mark.parametrize(("shape", "numbers"), REGIONS.values(), ids=REGIONS)
def test_a_cover_has_the_trixels_that_its_region_touches(shape, numbers):
    lat, lon = scatter(40_000)
    indices, inside = stare.index(lat, lon), lie_in(shape, numbers, lat, lon)
    coarse, fine = cover(shape, numbers, 3), cover(shape, numbers, 9)

    assert stare.contains(coarse, indices[inside]).all()
    assert stare.contains(fine, indices[inside]).all()
    assert stare.contains(fine, indices[~inside]).sum() < 0.07 * inside.sum()
    assert (fine[1:, 0] > fine[:-1, 1] + 1).all()

    ancestors = np.stack([fine[:, 0] >> 53 << 53, fine[:, 1] | (1 << 53) - 1], 1)
    assert (np.diff(stare.difference(coarse, ancestors)) // 2**53 + 1).sum() <= 2


def test_sets_of_intervals_agree_with_python_s_sets():
    chance = np.random.default_rng(2)

    def members(intervals):
        return {number for first, last in intervals for number in range(first, last + 1)}

    for _ in range(100):
        one, other = (chance.integers([-20, 0], [40, 9], (chance.integers(6), 2)).cumsum(1) for _ in range(2))
        for name in ("union", "intersection", "difference"):
            found = getattr(stare, name)(one, other)
            assert members(found) == getattr(set, name)(members(one), members(other))
            assert (found[1:, 0] > found[:-1, 1] + 1).all()
        assert set(np.flatnonzero(stare.contains(one, np.arange(-30, 60))) - 30) == members(one)

    least, most = -(2**63), 2**63 - 1
    assert stare.difference([[least, most]], [[least, 0], [most, most]]).tolist() == [[1, most - 1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stare.index(91, 0), "latitude lies outside"),
        (lambda: stare.index(0, 0, 2**32), "from 0 to 27"),
        (lambda: stare.index(0, -9999), "a longitude lies outside"),
        (lambda: stare.box(10, 0, 0, 10, 5), "north of its north"),
        (lambda: stare.circle(0, 0, np.nan, 5), "finite"),
        (lambda: stare.circle(0, 0, 40, 27), "take a lower one"),
        (lambda: stare.polygon([(0, 0), (0, 10), (0, 360)], 5), "three different corners"),
        (lambda: stare.polygon([(0, 0), (10, 10), (0, 10), (10, 0)], 5), "cross"),
        (lambda: stare.polygon([(0, 0), (0, 180), (10, 0)], 5), "opposite"),
        (lambda: stare.polygon([(0, 0), (0, 20), (0, 10)], 5), "runs back"),
        (lambda: stare.union([[2, 1]], []), "ends before"),
        (lambda: stare.time_index("2019-02-30"), "a date must be like"),
        (lambda: stare.time_index("2019-12-31T23:59:60"), "leap second"),
        (lambda: stare.time_index("8192"), "years 0 to 8191"),
        (lambda: stare.time_index("2019", 49), "from 0 to 48"),
        (lambda: stare.period("2020", "2019"), "end after"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(shore.InvalidError, match=message):
        call()


@pytest.mark.embedded
def test_the_step_indexes_a_swath_and_a_grid(store, run_shore, data_dir):
    step = [{"op": "stare", "lon": "lon", "level": 20}]
    run_shore("import", data_dir / SWATH, "swath")
    run_shore("import", data_dir / GRID, "grid")

    with netCDF4.Dataset(data_dir / SWATH) as file:
        lat, lon = file["lat"][::7], file["lon"][::7]
    found = store.get("swath", "lat", process=step)[::7]
    assert (found.dtype, lat.mask.any()) == ("int64", True)
    assert np.array_equal(found == -1, lat.mask | lon.mask)
    assert np.array_equal(found, stare.index(lat, lon, 20))
    assert np.array_equal(store.get("swath", "lat", 7, 1, slice=np.s_[5:99:3], process=step), found[1:2, 5:99:3])

    expected = stare.index(np.arange(-89, 90, 2)[:, None], np.arange(0, 360, 2), 20)
    assert np.array_equal(store.get("grid", "lat", process=step), expected)
    store.copy("grid", "indices", "lat", "stare", process=step)
    assert store.query("indices", "stare")["dimensions"] == ["lat", "lon"]
    assert np.array_equal(store.get("indices", "lon"), np.arange(0, 360, 2))
    assert np.array_equal(store.get("grid", "lat", where="lat > 80", process=step), expected[-5:])
    assert store.get("swath", "time", process=[{"op": "stare_time"}]) == stare.time_index("2019-08-21T17:48:11")


@pytest.mark.one_kind
def test_the_steps_take_columns_without_dimensions(store):
    store.put("points", "LAT", np.array([10, np.nan, -90]))
    store.put("points", "LON", np.array([2000, 0, -9], "int16"), attributes={"scale_factor": 0.1, "_FillValue": -9})
    store.put("points", "DATE", np.array(["2016-12-31T23:59:60.5Z", "", "2000-01-01T01:00+01:00"], object))
    store.put("points", "DAYS", np.array([0.5, np.nan, -1]), attributes={"units": "days since 2017-1-1"})
    step = {"op": "stare", "lon": "LON"}

    assert store.get("points", "LAT", process=[step]).tolist() == [stare.index(10, 200), -1, -1]
    assert np.array_equal(
        store.get("points", "LAT", process=[step | {"grid": True}]),
        stare.index([[10], [np.nan], [-90]], [200, 0, np.nan]),
    )
    dates = store.get("points", "DATE", process=[{"op": "stare_time", "forward": 4, "reverse": 23}])
    assert dates.tolist() == [0x1F840000247D045D, -1, 0x1F4000002000045D]
    days = np.array(["2017-01-01T12", "NaT", "2016-12-31"], "datetime64")
    assert np.array_equal(store.get("points", "DAYS", process=[{"op": "stare_time"}]), stare.time_index(days))

    store.put("points", "MODEL", np.zeros(2), attributes={"units": "days since 2000-1-1", "calendar": "360_day"})
    for column, bad, message in [
        ("LAT", {"op": "stare"}, 'needs "lon"'),
        ("LAT", step | {"level": 28}, "from 0 to 27"),
        ("LAT", step | {"lon": "MODEL"}, "has the length 2"),
        ("LON", step | {"lon": "LAT"}, "latitude lies outside"),
        ("LAT", {"op": "stare_time"}, "not those of a time"),
        ("MODEL", {"op": "stare_time"}, "no time on TAI"),
    ]:
        with pytest.raises(shore.Error, match=message):
            store.get("points", column, process=[bad])


@pytest.mark.embedded
def test_where_chooses_the_points_in_a_region(store):
    lat, lon = scatter(20_000)
    lat[::100] = np.nan
    store.put("points", "AT", stare.index(lat, lon, 5))
    store.put("points", "INDEXED", stare.index(lat, lon), on_put=[{"op": "index"}])

    for name, (shape, numbers) in REGIONS.items():
        region = f"{shape}({', '.join(map(str, np.ravel(numbers)))})"
        inside = lie_in(shape, numbers, lat, lon)
        for where, expected in ((f"AT in {region}", inside), (f"INDEXED not in {region}", ~inside)):
            assert np.array_equal(store.get("points", "AT", where=where, row_numbers=True), np.flatnonzero(expected)), (
                name
            )

    ring = stare.difference(stare.circle(0, 180, 40, 6), stare.circle(0, 180, 20, 6))
    expected = stare.contains(ring, stare.index(lat, lon)).sum()
    assert store.query("points", where=stare.where("AT", ring))["count"] == expected > 0


@pytest.mark.embedded
def test_a_region_has_its_edge_and_ends_within_metres_of_it(store):
    lat, lon = np.meshgrid([-1e-4, 0, 5, 10, 10.0001], [169.9999, 170, 180, -170, -169.9999])
    store.put("points", "AT", stare.index(lat, lon).ravel())
    assert store.query("points", where="AT in box(0, 10, 170, -170)")["ranges"] == [[6, 3], [11, 3], [16, 3]]


@pytest.mark.embedded
def test_where_reads_only_the_blocks_on_the_edge_of_a_region_or_a_period(store):
    places = np.sort(stare.index(*scatter(20_000))).repeat(25)
    times = np.datetime64("2016-12-29") + np.arange(len(places)) * np.timedelta64(1, "s")
    store.put("points", "AT", places)
    store.put("points", "WHEN", stare.time_index(times))

    answer = store.query("points", where="WHEN in period('2016-12-30', '2017-01-02T06:00')")
    assert answer["ranges"] == [[86400, 3 * 86400 + 6 * 3600]]
    assert answer["bytes_read"] < places.nbytes / 10
    answer = store.query("points", where="AT in circle(50, 10, 10)")
    assert answer["count"] == lie_in("circle", [50, 10, 10], *stare.center(places[::25])).sum() * 25
    assert answer["bytes_read"] < places.nbytes / 5


@pytest.mark.embedded
def test_where_says_what_is_wrong_with_a_region(store):
    store.put("points", "AT", np.zeros(1, "int64"))
    store.put("points", "TIME", np.zeros(1, "int32"))
    store.put("points", "CF", np.zeros(1, "int64"), attributes={"units": "seconds since 1970-01-01"})
    with pytest.raises(shore.MismatchError, match="CF times"):
        store.get("points", "CF", process=[{"op": "compute", "expression": "value in period('2000', '2001')"}])
    for where, message in {
        "CF in period('2000', '2001')": "the step stare_time makes those",
        "TIME in period('2000', '2001')": "only a STARE index",
        "AT in box(1, 2, 3)": "a box takes",
        "AT in box(1, 2, 3, TIME)": "only constants",
        "AT in circle(1, 2, 'far')": "takes numbers",
        "AT in period(2000, 2001)": "dates in quotes",
        "AT in intervals(1, 2, 3)": "first and the last",
        "AT in square(1)": "or a box, circle",
        "AT in TIME": "takes a list",
    }.items():
        with pytest.raises(shore.Error, match=message):
            store.query("points", where=where)


def test_the_manual_s_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (Path(__file__).parents[1] / "docs/stare.md").read_text()
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    names["store"].close()

    assert 0 < len(names["pacific"]) < 5000
    assert np.array_equal(stare.index(names["lat"], names["lon"]) >> 51, names["trixels"].astype("int64") >> 51)


def spikes(count):
    turns, radii = np.arange(count) * 2 * np.pi / count, np.resize([30, 8], count)
    return np.stack([radii * np.sin(turns), radii * np.cos(turns)], 1)


def test_a_star_of_many_corners_is_searched_for_crossings_to_its_end():
    """Comparing all pairs of its edges would pass the limit."""
    corners = spikes(60_000)
    assert stare.contains(stare.polygon(corners, 1), stare.index([0, 0], [0, 180])).tolist() == [True, False]
    corners[[-2, -4]] = corners[[-4, -2]]
    with pytest.raises(shore.InvalidError, match="cross"):
        stare.polygon(corners, 1)


def test_a_polygon_is_refused_if_and_only_if_two_edges_cross():
    chance = np.random.default_rng(3)
    refusals = 0
    for _ in range(200):
        corners = spikes(40) * chance.uniform(0.5, 2.5, (40, 1))
        corners[chance.integers(40)] += chance.normal(0, 4, 2)
        starts = vectors(*corners.T)
        ends = np.roll(starts, -1, 0)
        normals = np.cross(starts, ends)
        from_side, to_side = (np.sign((normals @ points.T).round(12)) for points in (starts, ends))
        passes = np.where(from_side * to_side < 0, from_side, 0)
        if (passes * passes.T < 0).any():
            refusals += 1
            with pytest.raises(shore.InvalidError, match="cross"):
                stare.polygon(corners, 0)
        else:
            assert stare.polygon(corners, 0).size
    assert 20 < refusals < 180


@pytest.mark.embedded
def test_compute_takes_a_large_mask_and_provenance_abridges_it(store, tmp_path):
    indices, circle = stare.index(*scatter(2000)), stare.circle(0, 0, 20, 12)
    steps = [{"op": "compute", "expression": stare.where("value", circle)}]
    assert len(steps[0]["expression"]) > 100_000
    store.put("points", "AT", indices)
    assert np.array_equal(store.get("points", "AT", process=steps), stare.contains(circle, indices))

    store.copy("points", "mask", "AT", process=steps)
    store.copy("points", "mask", "AT", process=steps, to_url=str(tmp_path / "other"))
    with shore.open(tmp_path / "other") as other:
        for target in (store, other):
            assert np.array_equal(target.get("mask", "AT"), stare.contains(circle, indices))
            assert target.query("mask", "AT")["provenance"][-1]["steps"] == [{"op": "compute", "expression": "..."}]
