"""Each tutorial does what it says when its blocks are run in order."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import xarray
from astropy.io import fits
from PIL import Image

pytest_plugins = ["casacore_fixtures"]
pytestmark = pytest.mark.heavy

TUTORIALS = Path(__file__).resolve().parent.parent / "docs" / "tutorials"

# It has a process of its own, since pytest's never loads casacore.
CHECK_FLAGS = """
from casacore.tables import table
from numpy.testing import assert_array_equal

source, flagged, unflagged = (table(f"{name}.ms", ack=False) for name in ("source", "flagged", "unflagged"))
before, loud = source.getcol("FLAG"), abs(source.getcol("DATA")) > 0.01
assert (loud & ~before).any()
assert_array_equal(flagged.getcol("FLAG"), before | loud)
assert_array_equal(unflagged.getcol("FLAG"), before)
"""


@pytest.fixture
def follow(prefix, tmp_path):
    """Runs all blocks in one shell, as a reader would."""

    def as_command(before, language, text):
        if language == "c":
            return f"printf %s {shlex.quote(text)} >{re.findall('`(.*?)`', before)[-1]}"
        return f"{sys.executable} -c {shlex.quote(text)}" if language == "python" else text

    def follow(name):
        blocks = re.findall(r"(.*?)```(\w+)\n(.*?)```", (TUTORIALS / f"{name}.md").read_text(), re.DOTALL)
        environment = os.environ | {
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        }
        script = "\n".join(as_command(*block) for block in blocks)
        result = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        assert "shore: warning" not in result.stderr
        for picture in re.findall(r"\S+\.png", script):
            Image.open(tmp_path / picture).verify()

    return follow


def test_measurement_set(follow, unpack, tmp_path):
    unpack("vla").rename(tmp_path / "source.ms")
    follow("measurement-set")

    subprocess.run([sys.executable, "-c", CHECK_FLAGS], cwd=tmp_path, check=True)


def test_climate(follow, data_dir, tmp_path):
    (tmp_path / "A1B_north_america.nc").symlink_to(data_dir / "files" / "A1B_north_america.nc")
    follow("climate")

    with (
        xarray.open_dataset(tmp_path / "A1B_north_america.nc") as air,
        xarray.open_dataset(tmp_path / "warming.nc") as result,
        xarray.open_dataset(tmp_path / "summary.nc") as summary,
    ):
        expected = air["air_temperature"] - air["air_temperature"][:30].mean("time")
        xarray.testing.assert_allclose(result["anomaly"], expected, atol=1e-3)
        warmest = air["air_temperature"].sel(time=slice("2000", "2029")).max("time")
        xarray.testing.assert_allclose(summary["warmest"], warmest)


def test_c_producer(follow, tmp_path):
    follow("c-producer")

    scan = fits.getdata(tmp_path / "scan.fits")
    for beam in range(3):
        assert scan["POWER"][scan["BEAM"] == beam].argmax(axis=1).tolist() == list(range(50 * beam, 50 * beam + 100))
