"""CASA images, and what else only C++ can reach, behave under `shore run` as on stock storage."""

import importlib

import numpy as np
import pytest

from contents import assert_in_shore
from making import counting
from sides import as_on_stock, assert_same_tables, finish

pytest_plugins = ["casacore_fixtures"]
pytestmark = pytest.mark.one_kind

PLANES = 8
WRITERS = 4


@pytest.mark.parametrize("scenario", ["empty-cells", "accessors", "paged-array", "paged-image"])
def test_a_program_in_cpp_sees_what_it_does_on_stock(stock, under_shore, probe, scenario):
    assert under_shore.run(probe, scenario).splitlines() == stock.run(probe, scenario).splitlines()
    assert_same_tables(under_shore, stock)


def test_rows_out_of_range_are_refused_where_casacore_does_not_check(under_shore, probe):
    attempts = under_shore.run(probe, "rows-out-of-range").splitlines()
    assert attempts
    assert [line for line in attempts if not line.endswith("refused")] == []


def put_planes(side, probe, writers):
    """Each writer has the cube open until all have put their planes, which share tiles."""
    side.run(probe, "create-cube")
    programs = [side.start(probe, "put-planes") for _ in range(writers)]
    for first in range(0, PLANES, writers):
        for plane, program in enumerate(programs, first):
            print(plane, file=program.stdin, flush=True)
        for plane, program in enumerate(programs, first):
            assert program.stdout.readline() == f"{plane}\n", program.stderr.read()
    for program in programs:
        finish(program)
    return side.run(probe, "print-cube").splitlines()


def test_several_processes_write_planes_of_one_cube(stock, under_shore, probe):
    assert put_planes(under_shore, probe, WRITERS) == put_planes(stock, probe, 1)
    assert_in_shore(under_shore.directory)


@as_on_stock
def test_an_image_is_masked_copied_and_converted():
    image = importlib.import_module("casacore.images").image
    pixels = counting(3, 2, 16, 16).astype("float32")
    cube = image("cube", shape=pixels.shape, maskname="mask")
    cube.putdata(pixels)
    cube.putmask(pixels % 7 == 0)
    cube.putdata(np.full((1, 1, 2, 3), -1, "float32"), blc=(1, 0, 4, 5))
    yield cube.getdata(), cube.getmask(), cube.statistics()["sum"]

    cube.subimage((1, 0, 2, 2), (2, 1, 9, 9)).saveas("part")
    cube.tofits("cube.fits")
    del cube
    image("'cube' * 2").saveas("twice")
    for name in ("part", "twice", "cube.fits"):
        yield image(name).getdata(), image(name).getmask()
