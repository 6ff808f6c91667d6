"""Ophidia's five benchmarks on eight years of daily temperatures, by SHORE, NumPy and CDO."""

import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np

import shore
from timing import Figures, Timer, cache, working_memory

YEAR = 365
YEARS = 8
DAYS = np.arange(YEARS * YEAR, dtype="float64")
LATITUDES, LONGITUDES = 384, 480
DIMENSIONS = ["time", "lat", "lon"]
CALENDAR = {"units": "days since 2001-01-01", "calendar": "noleap"}
BAND = 120  # series that NumPy takes at once
SUMMER = 298.15
SUBSET = slice(2 * YEAR, 6 * YEAR)
QUANTILES = [5, 25, 50, 75, 95]
PARAMETERS = {"subset_statistics": {"start": 2003, "end": 2006}}

# CDO's percentiles are estimates from histograms, so it does not do the last two.
CDO = {
    "regression": ["-regres", "FILE"],
    "summer_days": ["-yearsum", f"-gtc,{SUMMER}", "FILE"],
    "subset_statistics": ["cat"]
    + [word for name in ("mean", "std", "min", "max") for word in (f"-tim{name}", "-selyear,2003/2006", "FILE")],
}


def regression(highs: Any, _: Any) -> Any:
    centred = DAYS - DAYS.mean()
    blocks = (slice(day, day + 4) for day in range(0, len(DAYS), 4))
    return sum(centred[days] @ highs[days].astype("float64") for days in blocks) / (centred @ centred)


def days_above(highs: Any, threshold: Any) -> Any:
    """Counts a fifth of a year in bytes."""
    counts = np.zeros((5 * YEARS, highs.shape[1]), "uint8")
    above = np.empty(highs.shape[1], bool)
    for count, days in zip(counts, np.split(highs, len(counts)), strict=True):
        for day in days:
            count += np.greater(day, threshold, above).view("uint8")
    return counts.reshape(YEARS, 5, -1).sum(axis=1)


def summer_days(highs: Any, _: Any) -> Any:
    return days_above(highs, SUMMER)


def subset_statistics(highs: Any, _: Any) -> Any:
    days = highs[SUBSET]
    total, squares, term = np.zeros((3, highs.shape[1]))
    least, greatest = days[0].copy(), days[0].copy()
    for day in days:
        term[:] = day
        total += term
        squares += np.square(term, term)
        np.minimum(least, day, least)
        np.maximum(greatest, day, greatest)
    mean = total / len(days)
    return np.stack([mean, np.sqrt(squares / len(days) - mean**2), least, greatest], -1)


def dtr(highs: Any, lows: Any) -> Any:
    ranges = np.ascontiguousarray((highs - lows).T)
    mean = ranges.mean(1, dtype="float64")
    deviations = ranges - mean[:, None]
    squares = deviations * deviations
    variance = squares.mean(1)
    moments = [
        abs(deviations).mean(1),
        np.einsum("xt,xt->x", squares, deviations) / len(DAYS) / variance**1.5,
        np.einsum("xt,xt->x", squares, squares) / len(DAYS) / variance**2 - 3,
        np.einsum("xt,xt->x", deviations[:, 1:], deviations[:, :-1]) / len(DAYS) / variance,
    ]
    extremes = [ranges.max(1), ranges.min(1)]
    return np.stack([mean, variance, variance**0.5, *moments, *extremes, *np.percentile(ranges, QUANTILES, 1)], -1)


def in_bands(function: Callable[..., Any], *cubes: Any) -> Any:
    starts = range(0, cubes[0].shape[1], BAND)
    return np.concatenate([function(*(cube[:, at : at + BAND] for cube in cubes)) for at in starts])


def t90p(highs: Any, _: Any) -> Any:
    return days_above(highs, in_bands(lambda band: np.percentile(np.ascontiguousarray(band.T), 90, 1), highs))


# The fastest ways that were found: a few days at a time into running sums, or bands of series that stay in the cache.
NUMPY: dict[str, Callable[[Any, Any], Any]] = {
    "regression": regression,
    "summer_days": summer_days,
    "subset_statistics": subset_statistics,
    "dtr": partial(in_bands, dtr),
    "t90p": t90p,
}


def make_cubes(directory: Path, latitudes: int) -> None:
    """Each is in a netCDF file of its own, and both are in a store."""
    random = np.random.default_rng(0)
    climate = np.linspace(265, 300, latitudes, dtype="float32")[:, None]
    with shore.open(directory / "store") as store:
        store.put("air", "time", DAYS, dimensions=["time"], attributes=CALENDAR)
        for name, offset in {"tasmax": 0, "tasmin": -10}.items():
            with netCDF4.Dataset(directory / f"{name}.nc", "w") as file:
                for dimension, length in zip(DIMENSIONS, (len(DAYS), latitudes, LONGITUDES), strict=True):
                    file.createDimension(dimension, length)
                file.createVariable("time", "f8", ["time"]).setncatts(CALENDAR)
                file["time"][:] = DAYS
                variable = file.createVariable(name, "f4", DIMENSIONS, contiguous=True, fill_value=False)
                for days in np.split(DAYS, 5 * YEARS):
                    seasons = (offset + 8 * np.sin(days * 2 * np.pi / YEAR) + days * 1e-4).astype("float32")
                    noise = random.standard_normal((len(days), latitudes, LONGITUDES), "float32")
                    cells = climate + seasons[:, None, None] + 3 * noise
                    variable[int(days[0]) : int(days[-1]) + 1] = cells
                    store.put("air", name, cells, dimensions=DIMENSIONS, attributes={"units": "K"})
    (directory / "one-thread.json").write_text(json.dumps({"threads": 1}))


def map_cube(directory: Path, name: str) -> Any:
    with h5py.File(directory / f"{name}.nc") as file:
        offset, shape = file[name].id.get_offset(), file[name].shape
    return np.memmap(directory / f"{name}.nc", "float32", "r", offset, shape).view(np.ndarray)


def by_numpy(directory: Path, name: str) -> Any:
    return NUMPY[name](*(map_cube(directory, cube).reshape(len(DAYS), -1) for cube in ("tasmax", "tasmin")))


def by_cdo(directory: Path, name: str) -> None:
    words = [str(directory / "tasmax.nc") if word == "FILE" else word for word in CDO[name]]
    (directory / "result.nc").unlink(missing_ok=True)
    command = ["cdo", "-s", "-L", "-P", "2", "-b", "F64", *words, str(directory / "result.nc")]
    subprocess.run(command, stderr=subprocess.DEVNULL, check=True)  # HDF5 reports each attribute that CDO does not find


def result_of_cdo(directory: Path) -> Any:
    """Its first axis is of years or of statistics."""
    with netCDF4.Dataset(directory / "result.nc") as file:
        return file["tasmax"][:].filled(np.nan).reshape(len(file["time"]), -1)


def by_shore(directory: Path, name: str, **options: Any) -> Any:
    with shore.open(directory / "store", **options) as store:
        return store.get("air", "tasmax", process=shore.recipe(name, **PARAMETERS.get(name, {})))


def confirm(contender: str, name: str, found: Any, expected: Any) -> None:
    """NumPy compares in float32, so a few values lie on the other side of a threshold."""
    if np.mean(~np.isclose(found.reshape(expected.shape), expected, 1e-5, 1e-6)) > 1e-3:
        raise SystemExit(f"{contender} and NumPy differ on {name}")


def datacube(directory: Path, shrink: int, timed: Timer, name: str) -> Figures:
    """The cubes are kept for the next workload and run."""
    directory = directory.with_name("datacubes")
    if not directory.exists():
        directory.mkdir()
        make_cubes(directory, max(LATITUDES // shrink, 1))
    cache(directory)
    yield "shore", "MiB", working_memory(partial(by_shore, directory, name))

    seconds, expected = timed(partial(by_numpy, directory, name))
    yield "numpy", "ms", seconds * 1e3
    if name in CDO:
        yield "cdo", "ms", timed(partial(by_cdo, directory, name))[0] * 1e3
        found = result_of_cdo(directory)
        confirm("CDO", name, found.T if name == "subset_statistics" else found, expected)
    for contender, options in {"shore": {}, "one thread": {"config": str(directory / "one-thread.json")}}.items():
        seconds, found = timed(partial(by_shore, directory, name, **options))
        confirm("SHORE", name, found, expected)
        yield contender, "ms", seconds * 1e3
