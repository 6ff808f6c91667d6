"""Unmodified programs give byte-identical images and identical cells under `shore run`, on real MeasurementSets."""

import contextlib
import functools
import hashlib
import json
import re

import pytest

from contents import assert_alike, assert_in_shore, facts_of_tables
from making import TILED_COLUMN, array, manager, read, tables, update
from sides import Setting, Side
from stores import configure

pytest_plugins = ["casacore_fixtures"]

IMAGE = ["wsclean", "-j", "1", "-size", "128", "128", "-scale", "2asec"]
SPECTRAL = ["DATA", "CORRECTED_DATA", "MODEL_DATA", "FLAG", "WEIGHT_SPECTRUM"]
PER_CHANNEL = ["CHAN_FREQ", "CHAN_WIDTH", "EFFECTIVE_BW", "RESOLUTION"]
BANDS = 2

# When a program ran.
CLOCKS = re.compile(r"/HISTORY/cells/TIME$")


def results(side):
    images = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in side.directory.glob("*.fits")}
    return images | {path: fact for path, fact in side.call(facts_of_tables).items() if not CLOCKS.search(path)}


@pytest.fixture(scope="module")
def stock_results():
    return {}


def compare_with_stock(stock, under_shore, stock_results, job, source=None):
    """Runs job(side, source) on both sides, and gives the results. Stock runs each job once for all kinds of store."""
    key = job, source and source.name
    if key not in stock_results:
        stock_results[key] = job(stock, source), results(stock)
    printed, expected = stock_results[key]

    assert job(under_shore, source) == printed
    assert_in_shore(under_shore.directory)
    assert_alike(results(under_shore), expected)
    return expected


@pytest.fixture
def compare(stock, under_shore, stock_results):
    return functools.partial(compare_with_stock, stock, under_shore, stock_results)


def flag_and_image(side, source):
    side.taql(f"select from {source} giving set.ms as plain")
    side.taql("update set.ms set DATA=DATA*2, FLAG[0:2,]=T where ANTENNA1=3")
    side.run("aoflagger", "-j", "1", "set.ms")
    side.run(*IMAGE, "-niter", "50", "-mgain", "0.8", "-name", "set", "set.ms")
    side.run("wsclean", "-j", "1", "-predict", "-name", "set", "set.ms")


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["vla", "lofar"])
@pytest.mark.one_kind
def test_a_set_is_copied_updated_flagged_and_imaged(compare, unpack, name):
    found = compare(flag_and_image, unpack(name))
    assert {"set-dirty.fits", "set-image.fits", "set-model.fits", "set.ms/cells/MODEL_DATA/0"} <= found.keys()


@pytest.mark.heavy
@pytest.mark.parametrize("plugin", ["hdf5", "adios2", "rados"])
def test_a_set_is_flagged_and_imaged_on_another_backend(
    stock, stock_results, prefix, backend_settings, unpack, tmp_path, plugin
):
    store = tmp_path / "store"
    configure(store, backends={plugin: backend_settings(plugin)}, backend=plugin)
    setting = Setting(tmp_path, str(store), [prefix / "bin" / "shore", "--url", store])

    with setting.cleanup, contextlib.closing(Side(setting, tmp_path / "drop-in")) as side:
        compare_with_stock(stock, side, stock_results, flag_and_image, unpack("vla"))
        columns = json.loads(side.shore("query", "set.ms"))["columns"]
    assert {backend for column in columns.values() for backend in column["backends"]} == {plugin}


def split_off(band):
    """As CASA's split does: a set of its own, with the other columns whole and these channels of the spectral ones."""
    with read("set.ms") as source:
        spectral = [name for name in SPECTRAL if name in source.colnames() and source.iscelldefined(name, 0)]
        channels, polarisations = source.getcell("DATA", 0).shape
        width = channels // BANDS
        first, end = band * width, (band + 1) * width

        others = ", ".join(name for name in source.colnames() if name not in spectral)
        tables.taql(f"select {others} from set.ms giving band{band}.ms as plain").close()
        with update(f"band{band}.ms") as target:
            for name in spectral:
                column = array(name, source.coldatatype(name), (width, polarisations))
                target.addcols(column, manager(TILED_COLUMN, f"Split{name}"))
                target.putcol(name, source.getcolslice(name, [first, 0], [end - 1, polarisations - 1]))

    with update(f"band{band}.ms/SPECTRAL_WINDOW") as windows:
        windows.putcol("NUM_CHAN", [width] * windows.nrows())
        for name in PER_CHANNEL:
            cells = windows.getcolslice(name, [first], [end - 1])
            column = array(name, "double", ndim=1, keywords=windows.getcolkeywords(name))
            windows.removecols(name)
            windows.addcols(column)
            windows.putcol(name, cells)


def split_and_image(side, source):
    side.taql(f"select from {source} giving set.ms as plain")
    for band in range(BANDS):
        side.call(split_off, band)
    side.run(*IMAGE, "-name", "band1", "band1.ms")


@pytest.mark.one_kind
@pytest.mark.parametrize("name", ["vla", "lofar"])
@pytest.mark.heavy
def test_a_set_is_split_by_frequency(compare, unpack, name):
    assert "band1-dirty.fits" in compare(split_and_image, unpack(name))


def simulate(side, _):
    shape = ["nant=8", "ntime=20", "nchan=16", "npol=4"]
    side.run("writems", "msname=sim.ms", *shape, "ra=12:00:00", "dec=45.00.00", "starttime=1Jan2020/12:00:00")
    side.run("readms", "msname=sim.ms")
    return side.taql("select gcount(), gsum(TIME), gsum(sumsqr(UVW)) from sim.ms groupby ANTENNA1")


def test_a_set_is_simulated_and_read(compare):
    compare(simulate)
