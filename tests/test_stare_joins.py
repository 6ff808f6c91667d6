"""Joins by STARE indices agree with one by brute force, however the data sets lie."""

import itertools
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pytest

import shore
from shore import stare
from steps import compute
from test_stare import GRID, SWATH, scatter, vectors

FUNCTIONS = {"each": list, "count": lambda values: [len(values)]} | {
    name: lambda values, name=name: [getattr(np, name)(values)] for name in ("mean", "sum", "min", "max")
}
ALIGNED = {"key": "AT", "level": 2}
DAY = 41


def unit(vector):
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


def find_trixels(lat, lon, level):
    """The least index in the trixel of each point, or -1, from the definition of the mesh."""
    axis, turn = unit(np.array([1.0, 1, 0])), np.pi / 4 - 12e-9
    ends = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0], [0, 0, -1]])
    ends = ends * np.cos(turn) + np.cross(axis, ends) * np.sin(turn) + np.outer(ends @ axis, axis) * (1 - np.cos(turn))
    choices = ends[np.array([152, 253, 354, 451, 104, 403, 302, 201])[:, None] // [100, 10, 1] % 10]

    points, choices = vectors(lat, lon), choices[None]
    parents, digits = np.zeros((2, len(points)), int)
    for _ in range(level + 1):
        normals = np.cross(choices, np.roll(choices, -1, 2))
        chosen = np.einsum("ncek,nk->nce", normals[parents], points).min(2).argmax(1)
        digits = 4 * digits + chosen
        taken, parents = np.unique(parents * choices.shape[1] + chosen, return_inverse=True)
        corners = choices.reshape(-1, 3, 3)[taken]
        six = np.concatenate([corners, unit(np.roll(corners, 1, 1) + np.roll(corners, 2, 1))], 1)
        choices = six[:, [[0, 5, 4], [1, 3, 5], [2, 4, 3], [3, 4, 5]]]
    return np.where(np.isnan(lat + lon), -1, digits << 59 - 2 * level)


def brute_force(sides, functions):
    """A side is its keys, a row for each element, and its values."""
    known = [(keys.min(1) >= 0) & ~np.isnan(values) for keys, values in sides]
    rows = []
    for key in np.unique(sides[0][0][known[0]], axis=0):
        found = [values[own & (keys == key).all(1)] for (keys, values), own in zip(sides, known, strict=True)]
        if all(map(len, found)):
            each = [FUNCTIONS[name](values) for name, values in zip(functions, found, strict=True)]
            rows += [(*key, *choice) for choice in itertools.product(*each)]
    return np.array(rows, float)


def assert_table(found, expected, keys=1):
    assert found.shape == expected.shape
    assert np.array_equal(found[:, :keys], expected[:, :keys])
    np.testing.assert_allclose(found, expected, rtol=1e-6)


class Points:
    """A data set with both poles, both sides of the date line, and places, times and values that are missing."""

    def __init__(self, count, seed):
        chance = np.random.default_rng(seed)
        self.lat, self.lon = scatter(count, seed)
        self.lat[:8] = 90, -90, 89.999, 10, 10, -30, np.nan, 0
        self.lon[:8] = seed, -seed, 100 * seed, 180, -180, 179.9999 * (-1) ** seed, 0, np.nan
        self.packed = chance.integers(-1, 40, count).astype("int16")
        self.packed[:8] = np.arange(8)
        self.values = np.where(self.packed == -1, np.nan, self.packed / 2)
        times = np.datetime64("2019-12-31T01") + chance.integers(0, 2, count) * 24 + chance.integers(0, 20, count)
        times[10] = "NaT"
        self.times = stare.time_index(times)

    def put(self, store, doid, **options):
        store.put(doid, "AT", stare.index(self.lat, self.lon), 0, **options)
        store.put(doid, "WHEN", self.times, 0)
        store.put(doid, "VALUE", self.packed, 0, attributes={"_FillValue": -1, "scale_factor": 0.5})

    def side(self, level, timed=False, rows=slice(None)):
        keys = [find_trixels(self.lat, self.lon, level), self.times >> DAY << DAY][: 1 + timed]
        return np.stack(keys, 1)[rows], self.values[rows]


SETS = {"a": Points(900, 1), "b": Points(600, 2), "c": Points(400, 3)}


def join(level, functions, doids="bc", **keys):
    others = [{"doid": doid, "fn": name} for doid, name in zip(doids, functions[1:], strict=False)]
    return {"op": "join", "level": level, "index": "AT", "fn": functions[0], "with": others} | keys


def expect(level, functions, timed=False):
    return brute_force([each.side(level, timed) for each in SETS.values()][: len(functions)], functions)


@pytest.mark.one_kind
def test_two_or_three_data_sets_are_joined_as_by_brute_force(store):
    for doid, points in SETS.items():
        points.put(store, doid)

    for level, *functions in [
        (0, "mean", "count"),
        (2, "each", "each"),
        (3, "each", "max", "each"),
        (1, "min", "sum", "mean"),
        (12, "each", "each", "count"),
    ]:
        assert_table(store.get("a", "VALUE", process=[join(level, functions)]), expect(level, functions))
    timed = join(2, ["mean", "each"], time="WHEN", per="day")
    assert_table(store.get("a", "VALUE", process=[timed]), expect(2, ["mean", "each"], timed=True), keys=2)
    assert store.get("a", "VALUE", 6, 2, process=[timed]).shape == (0, 4)

    store.put("b", "VALUE", attributes={"units": "K"})
    store.copy("a", "out", "VALUE", process=[timed])
    assert store.get("out", "field").tolist() == ["index", "time", "a/VALUE", "b/VALUE"]
    assert store.get("out", "field_units").tolist() == ["", "", "", "K"]
    assert store.query("out", "VALUE")["attributes"]["stare_level"] == 2
    alone = {"op": "join", "level": 1, "index": "AT", "fn": "mean"}
    assert_table(store.get("a", "VALUE", process=[alone]), expect(1, ["mean"]))


@pytest.mark.embedded
def test_more_groups_than_fit_at_first_are_joined_too(store):
    chance = np.random.default_rng(4)
    places, values = chance.integers(0, 150_000, (2, 300_000)), chance.random((2, 300_000))
    for doid, own, cells in zip("ab", places, values, strict=True):
        store.put(doid, "AT", own << 35 | 77)
        store.put(doid, "VALUE", cells)

    shared = np.intersect1d(*places)
    sums, counts = np.bincount(places[0], values[0])[shared], np.bincount(places[1])[shared]
    assert_table(
        store.get("a", "VALUE", process=[join(12, ["sum", "count"])]), np.stack([shared << 35, sums, counts], 1)
    )


@pytest.mark.embedded
def test_a_join_says_what_is_wrong_with_it(store):
    SETS["a"].put(store, "a")
    store.put("short", "VALUE", np.zeros(2))
    store.put("short", "AT", np.zeros(3, "int64"))
    store.put("a", "CF", store.get("a", "WHEN"), 0, attributes={"units": "seconds since 1970-01-01"})
    for keys, message in [
        ({"time": "CF", "per": "day"}, "the step stare_time makes those"),
        ({"level": 26}, "from 0 to 25"),
        ({"fn": "median"}, '"fn" must be'),
        ({"with": {"doid": "a"}}, "must be a list"),
        ({"with": [{"doid": "absent"}]}, r'"with"\[0\]: absent'),
        ({"with": [{"doid": "short"}]}, "has the length 3"),
        ({"index": "VALUE"}, "is an int64"),
        ({"time": "WHEN"}, "need each other"),
        ({"time": "WHEN", "per": "month"}, '"per" must be'),
        ({"fragment": 0}, "co-aligned"),
    ]:
        with pytest.raises(shore.Error, match=message):
            store.get("a", "VALUE", process=[join(3, ["mean", "mean"], "a") | keys])


def test_only_results_cross_the_network_if_objects_are_co_aligned(cluster):
    store = cluster.handles_on(3)[1]
    SETS["a"].put(store, "a", partition=ALIGNED)
    SETS["b"].put(store, "b", partition=ALIGNED)
    SETS["c"].put(store, "c", partition={"like": "a"})

    fragments = [fragment for _, rows, fragment in store.query("c", chunks=True)["chunks"] for _ in range(rows)]
    trixels = SETS["c"].side(2)[0][8:, 0] >> 55
    assert fragments[8:] == list(trixels % 3)

    def check(expected, process, keys=1, **options):
        assert_table(store.get("a", "VALUE", process=process, **options), expected, keys)
        foreign = (expected[:, 0].astype("int64") >> 55) % 3 != 1
        assert shore.last_reply()["bytes_moved"] == expected[foreign].nbytes

    for level, *functions in [(2, "mean", "count"), (3, "each", "max", "each")]:
        check(expect(level, functions), [join(level, functions)])
    check(expect(2, ["min", "each"], timed=True), [join(2, ["min", "each"], time="WHEN", per="day")], keys=2)
    northern = SETS["a"].side(2, rows=(SETS["a"].lat >= 20) & ~np.isnan(SETS["a"].lon))
    check(
        brute_force([northern, SETS["b"].side(2)], ["sum", "sum"]),
        [join(2, ["sum", "sum"])],
        where="AT in box(20, 90, 0, 360)",
    )

    doubled = SETS["a"].side(2)[0], 2 * SETS["a"].values
    check(brute_force([doubled, SETS["b"].side(2)], ["max", "sum"]), [compute("2 * value"), join(2, ["max", "sum"])])
    store.copy("a", "joined", "VALUE", "TABLE", process=[join(2, ["mean", "count"])])
    assert_table(store.get("joined", "TABLE"), expect(2, ["mean", "count"]))

    # Most fragments have nothing of these.
    store.put("few", "AT", stare.index([90], [0]), partition=ALIGNED)
    store.put("few", "VALUE", np.array([7.0]), 0)
    pole = find_trixels(np.array([90]), np.array([0]), 2)[:, None], np.array([7.0])
    check(brute_force([SETS["a"].side(2), pole], ["each", "each"]), [join(2, ["each", "each"], ["few"])])
    assert_table(
        store.get("few", "VALUE", process=[join(2, ["each", "each"], "a")]),
        brute_force([pole, SETS["a"].side(2)], ["each", "each"]),
    )

    functions = ["mean", "sum"]
    assert_table(store.get("a", "VALUE", process=[join(1, functions)]), expect(1, functions))
    others = {
        "plain": None,
        "rows": {"rows": 50},
        "finer": ALIGNED | {"level": 3},
        "hashed": {"key": "AT"},
        "apart": ALIGNED | {"nodes": [daemon.url for daemon in cluster[::-1]]},
    }
    expected = expect(3, functions)
    for doid, partition in others.items():
        SETS["b"].put(store, doid, partition=partition)
        assert_table(store.get("a", "VALUE", process=[join(3, functions, [doid])]), expected)

    for doid, cells, partition, message in [
        ("a", [1], ALIGNED | {"level": 3}, "partitioned otherwise"),
        ("a", [1], {"key": "AT"}, "partitioned otherwise"),
        ("new", [1], ALIGNED | {"level": 28}, "from 0 to 27"),
        ("new", [1], {"rows": 5, "level": 2}, "a key's"),
        ("new", [1.0], ALIGNED, "is an int64"),
    ]:
        with pytest.raises(shore.Error, match=message):
            store.put(doid, "AT", np.array(cells), partition=partition)


def test_the_swath_and_the_grid_are_joined_as_by_brute_force(cluster, data_dir, prefix, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=":")
    store = cluster.handles_on(2)[0]
    sides = []
    for path, name in ((SWATH, "sea_surface_temperature"), (GRID, "sst")):
        with netCDF4.Dataset(data_dir / path) as file:
            lat, lon, values = (file[each][:].astype(float).filled(np.nan).squeeze() for each in ("lat", "lon", name))
        lat, lon = np.meshgrid(lat, lon, indexing="ij") if lat.ndim == 1 else (lat, lon)
        known = ~np.isnan(values)
        sides.append((find_trixels(lat[known], lon[known], 5)[:, None], values[known]))
    expected = brute_force(sides, ["mean", "mean"])

    example = Path(__file__).parents[1] / "examples/stare/matchup.py"
    command = [sys.executable, example, cluster[0].url, data_dir / SWATH, data_dir / GRID, tmp_path / "table.npy"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    assert_table(np.load(tmp_path / "table.npy"), expected)

    index = {"column": "lat", "process": [{"op": "stare", "lon": "lon"}]}
    step = {"op": "join", "level": 5, "index": index, "fn": "mean", "with": [{"doid": "oisst", "column": "sst"}]}
    assert_table(store.get("amsr2", "sea_surface_temperature", process=[step]), expected)
