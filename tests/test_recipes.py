"""The recipes agree with NumPy and with published values, and users can write their own."""

import json

import numpy as np
import pytest

import shore
from cubes import THRESHOLD, assert_close, put_times, reduced, temperatures

DTR = ["mean", "variance", "std", "mean_deviation", "skewness", "kurtosis", "autocorrelation", "max", "min"]
DTR += ["p5", "p25", "p50", "p75", "p95"]
SUMMARY = ["mean", "std", "min", "max"]
TIMES = np.arange(300) * 4.0
OWN = {
    "version": 1,
    "description": "Mine.",
    "parameters": {"fn": "max", "by": None},
    "process": [{"op": "reduce", "fn": "$fn", "dim": 0, "by": "$by"}],
}


@pytest.mark.embedded
def test_they_agree_with_the_reference_values_of_five_cities(store, run_shore, data_dir):
    run_shore("import", data_dir / "files" / "daily_surface_cancities_1990-1993.nc", "cities")
    reference = json.loads((data_dir / "files" / "reference.json").read_text())["locations"]
    cities = [reference[name] for name in store.get("cities", "location")]
    found = {name: store.get("cities", "tasmax", process=shore.recipe(name)) for name in shore.recipes()}

    def listed(keys, entries):
        return np.array([[entry[key] for key in keys] for entry in entries])

    keys = ["mean", "std_ddof0", "min", "max"]
    assert_close(found["subset_statistics"], listed(keys, cities))
    assert_close(found["dtr"][:, [DTR.index(name) for name in SUMMARY]], listed(keys, [city["dtr"] for city in cities]))
    np.testing.assert_allclose(found["regression"], [city["slope_per_day"] for city in cities], rtol=1e-9)
    assert found["summer_days"].tolist() == [city["su_per_year"] for city in cities]
    above = store.get("cities", "tasmax") > np.array([[city["p90"]["linear"]] for city in cities])
    assert found["t90p"].T.tolist() == [year.sum(axis=1).tolist() for year in np.split(above, [365, 730, 1096], 1)]


def check_all(store, doid, axis, pieces, **options):
    shape = np.insert([4, 3], axis, len(TIMES))
    highs, lows = temperatures(shape, 1), temperatures(shape, 2) - 8
    dimensions = np.insert(["latitude", "x"], axis, "time").tolist()
    put_times(store, doid, TIMES, **options)
    for name, cube in {"tasmax": highs, "tasmin": lows}.items():
        for rows in np.array_split(np.arange(len(cube)), pieces):
            store.put(doid, name, cube[rows], rows[0], dimensions=dimensions, attributes={"units": "K"})

    p90 = np.expand_dims(reduced("p90", highs, axis), axis)
    parameters = {"summer_days": {"threshold": f"{THRESHOLD - 273.15} degC"}, "subset_statistics": {"start": 2001}}
    expected = {
        "regression": reduced("slope", highs, axis, TIMES),
        "summer_days": reduced("count_above", highs, axis, TIMES, "year"),
        "subset_statistics": reduced(SUMMARY, highs.compress(TIMES + 0.25 >= 42 + 366, axis), axis),
        "dtr": reduced(DTR, highs - lows, axis),
        "t90p": reduced("sum", highs > p90, axis, TIMES, "year"),
    }
    for name, values in expected.items():
        store.copy(doid, f"{doid}/{name}", "tasmax", process=shore.recipe(name, **parameters.get(name, {})))
        assert_close(store.get(f"{doid}/{name}", "tasmax"), values)
    assert store.get(f"{doid}/dtr", "statistic").tolist() == DTR


@pytest.mark.embedded
@pytest.mark.parametrize("pieces", [1, 3])
@pytest.mark.parametrize("axis", range(3))
def test_they_agree_with_numpy_wherever_time_lies(store, axis, pieces):
    check_all(store, "o", axis, pieces)


def test_they_agree_with_numpy_on_a_partitioned_object(cluster):
    store = cluster.handles_on(2)[0]
    for axis, rows in enumerate([70, 1, 3]):
        check_all(store, f"o{axis}", axis, 3, partition={"rows": rows})


@pytest.mark.embedded
def test_a_user_s_recipe_is_found_by_name_or_as_a_file(store, run_shore, tmp_path, monkeypatch):
    (tmp_path / "peak.json").write_text(json.dumps(OWN), "utf-16")
    (tmp_path / "broken.json").write_text("{")
    store.put("o", "C", [3, 9, 1])

    assert shore.recipe(tmp_path / "peak.json") == [{"op": "reduce", "fn": "max", "dim": 0}]
    monkeypatch.setenv("SHORE_RECIPE_PATH", f":{tmp_path}")
    assert shore.recipe("peak", fn=["min"], by="year") == [{"op": "reduce", "fn": ["min"], "dim": 0, "by": "year"}]
    assert "broken.json:1:" in shore.recipes()["broken"]["error"]

    lines = [line.split() for line in run_shore("recipes").stdout.splitlines()]
    assert lines[lines.index(["peak", "Mine."]) + 1] == ['fn="max"']
    assert json.loads(run_shore("recipes", "peak", "--parameter", "fn=min").stdout)[0]["fn"] == "min"
    assert json.loads(run_shore("get", "o", "C", "--recipe", "peak", "--json").stdout)["values"] == [9]


@pytest.mark.parametrize(
    ("content", "parameters", "message"),
    [
        (OWN, {"q": 1}, r'no parameter "q" among \["fn", "by"\]'),
        (OWN | {"parameters": {}}, {}, 'no parameter "fn"'),
        (OWN | {"version": 2}, {}, "upgrade SHORE"),
        (OWN | {"steps": []}, {}, 'unknown key "steps"'),
        ({"version": 1}, {}, 'needs "process"'),
    ],
)
def test_a_fault_in_a_recipe_is_named(tmp_path, content, parameters, message):
    (tmp_path / "mine.json").write_text(json.dumps(content))

    with pytest.raises(shore.Error, match=f"mine.json.*{message}"):
        shore.recipe(tmp_path / "mine.json", **parameters)
