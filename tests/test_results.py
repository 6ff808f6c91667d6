"""A copy stores what its steps make with its dimensions, coordinates and units, wherever source and target are."""

import numpy as np
import pytest
import xarray

from steps import compute

GISS = "tas.sresb1.giss_model_e_r.run1.atm.da.nc"
A1B = "A1B_north_america.nc"
CELSIUS = [compute("value - 273.15")]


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
