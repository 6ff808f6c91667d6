"""Datacubes for the tests of analysis, and what NumPy and cftime make of them."""

import warnings

import cftime
import numpy as np

UNITS = "days since 1999-11-20 06:00"
THRESHOLD = 281.5
STREAMED = ["sum", "count", "min", "max", "mean", "std", "variance", "skewness", "kurtosis", "slope", "count_above"]
ON_SERIES = ["mean_deviation", "autocorrelation", "p0", "p12.5", "p50", "p90", "p100"]
PERIODS = {
    "year": lambda date: date.year,
    "month": lambda date: date.month,
    "day_of_year": lambda date: date.dayofyr,
    "year_month": lambda date: (date.year, date.month),
    "day": lambda date: (date.year, date.month, date.day),
}


def temperatures(shape, seed=0, missing=0.1):
    random = np.random.default_rng(seed)
    return np.where(random.random(shape) < missing, np.nan, 280 + random.gamma(2, 2, shape)).astype("float32")


def put_times(store, doid, times, units=UNITS, calendar="standard", **options):
    store.put(doid, "time", times, 0, dimensions=["time"], attributes={"units": units, "calendar": calendar}, **options)


def along_last(name, values, times):
    present = ~np.isnan(values)
    count = present.sum(axis=-1)
    deviations = values - np.nanmean(values, axis=-1, keepdims=True)
    variance = np.nanvar(values, axis=-1)
    times = np.where(present, times, np.nan)
    times -= np.nanmean(times, axis=-1, keepdims=True)
    if name[0] == "p":
        return np.nanpercentile(values, float(name[1:]), axis=-1)
    return {
        "sum": lambda: np.where(count, np.nansum(values, axis=-1), np.nan),
        "count": lambda: count,
        "count_above": lambda: np.where(count, (values > THRESHOLD).sum(axis=-1), np.nan),
        "min": lambda: np.nanmin(values, axis=-1),
        "max": lambda: np.nanmax(values, axis=-1),
        "mean": lambda: np.nanmean(values, axis=-1),
        "std": lambda: np.sqrt(variance),
        "variance": lambda: variance,
        "skewness": lambda: np.nanmean(deviations**3, axis=-1) / variance**1.5,
        "kurtosis": lambda: np.nanmean(deviations**4, axis=-1) / variance**2 - 3,
        "slope": lambda: np.nansum(times * deviations, axis=-1) / np.nansum(times**2, axis=-1),
        "mean_deviation": lambda: np.nanmean(abs(deviations), axis=-1),
        "autocorrelation": lambda: np.nansum(deviations[..., 1:] * deviations[..., :-1], axis=-1) / (variance * count),
    }[name]()


def reduced(names, values, axis, times=None, by=None, calendar="standard"):
    """The result of the step `reduce`."""
    values = np.moveaxis(values.astype("float64"), axis, -1)
    times = np.arange(values.shape[-1]) if times is None else times
    keys = list(map(PERIODS[by], cftime.num2date(times, UNITS, calendar))) if by else [0] * len(times)
    groups = [[index for index, key in enumerate(keys) if key == wanted] for wanted in sorted(set(keys))]

    def of_groups(name):
        result = np.stack([along_last(name, values[..., group], times[group]) for group in groups], axis)
        return result if by else result.squeeze(axis)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return np.atleast_1d(of_groups(names)) if isinstance(names, str) else np.stack(list(map(of_groups, names)), -1)


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-8)
