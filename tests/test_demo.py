"""Both forms of scripts/demo do their job, and their checks can fail."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import shore

SCRIPTS = Path(__file__).resolve().parent.parent / "scripts"


def run(*command, **keywords):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **keywords)


@pytest.fixture
def demo(prefix, tmp_path):
    def run_demo(*arguments):
        environment = os.environ | {"SHORE_PREFIX": str(prefix), "SHORE_BUILD_ROOT": str(tmp_path / "build")}
        return run(SCRIPTS / "demo", *arguments, cwd=tmp_path, env=environment)

    return run_demo


@pytest.fixture
def original(tmp_path):
    path = tmp_path / "my data.h5"
    with h5py.File(path, "w") as file:
        file["grid"] = np.array([[1.5, np.nan], [3, 4]], ">f4")
        file["grid"].attrs["units"] = "Jy"
        file["site/names"] = ["Murchison", "Karoo"]
        file["site/antennas"] = np.array([(1, 2j), (3, 4j)], [("number", "i2"), ("gain", "c8")])
        file["site/height"] = 377.8
        file["long"] = np.arange(3 << 19, dtype="i4")
    return path


def test_the_demo_writes_verifies_and_cleans_up(demo, tmp_path):
    result = demo()

    assert result.returncode == 0, result.stderr
    assert len(re.findall(r"\d+ MB/s", result.stdout)) == 2
    assert not list((tmp_path / "build").iterdir())


def test_the_example_keeps_columns_aligned_and_notices_one_wrong_element(prefix, url):
    program = prefix / "libexec/shore/visibilities"
    assert run(program, "write", url).returncode == 0

    with shore.open(url) as store:
        time, first, second, uvw = (store.get("observation", name) for name in ("TIME", "ANTENNA1", "ANTENNA2", "UVW"))
        np.testing.assert_array_equal(uvw[:, 0], second - first)
        np.testing.assert_array_equal(uvw[:, 2], time - time.min())

        last = store.get("observation", "DATA", row=len(time) - 1)
        last[0, -1, -1] += 1
        store.put("observation", "DATA", last, row=len(time) - 1)

    result = run(program, "verify", url)
    assert result.returncode == 1
    assert "DATA is wrong" in result.stderr


def test_the_demo_takes_a_relative_path_with_spaces(demo, original):
    result = demo(original.name)

    assert result.returncode == 0, result.stdout + result.stderr
    assert "equal: 5 datasets, 1 attribute, 2 groups" in result.stdout


def test_the_demo_says_what_was_left_out(demo, original):
    with h5py.File(original, "a") as file:
        file["dangling"] = h5py.SoftLink("/nowhere")
        file["site/loop"] = h5py.SoftLink("/site")
        file["pointers"] = np.array([file["grid"].ref], h5py.ref_dtype)
        file["grid"].attrs["origin"] = file["site"].ref
        file["mixed"] = np.array([(1, file["grid"].ref)], [("number", "i4"), ("target", h5py.ref_dtype)])

    result = demo(original)

    assert result.returncode == 0, result.stdout + result.stderr
    assert set(re.findall(r"^left out: (.*)", result.stdout, re.MULTILINE)) == {
        "/dangling",
        "/site/loop",
        "/pointers",
        "attribute origin of /grid",
        "member target of /mixed",
    }


@pytest.mark.heavy
def test_the_demo_finds_real_files_equal(demo, data_dir):
    paths = [path for path in (data_dir / "files").iterdir() if path.suffix in (".h5", ".hdf5", ".uvh5")]
    assert paths

    for path in paths:
        result = demo(path)
        assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(("name", "complaint"), [("absent.h5", "not a file"), ("text.h5", "not an HDF5 file")])
def test_the_demo_refuses_what_it_cannot_compare(demo, tmp_path, name, complaint):
    (tmp_path / "text.h5").write_text("text")

    result = demo(name)

    assert result.returncode == 1
    assert complaint in result.stderr


def rewritten(name, change):
    def rewrite(file):
        values, attributes = file[name][()], dict(file[name].attrs)
        del file[name]
        file.create_dataset(name, data=change(values)).attrs.update(attributes)

    return rewrite


CHANGES = {
    "the last of many values": ("/long", rewritten("long", lambda values: values.clip(max=values[-2]))),
    "a NaN": ("/grid", rewritten("grid", np.nan_to_num)),
    "a shape": ("/grid", rewritten("grid", np.ravel)),
    "a type": ("/long", rewritten("long", lambda values: values.astype("f8"))),
    "a string": ("/site/names", rewritten("site/names", np.flip)),
    "a lost member": ("member gain of /site/antennas", rewritten("site/antennas", lambda values: values[["number"]])),
    "an attribute": ("attribute units of /grid", lambda file: file["grid"].attrs.modify("units", "K")),
    "a lost attribute": ("attribute units of /grid", lambda file: file["grid"].attrs.pop("units")),
    "a lost dataset": ("/grid", lambda file: file.pop("grid")),
    "a lost group": ("/site", lambda file: file.pop("site")),
    "an extra group": ("/extra", lambda file: file.create_group("extra")),
}


@pytest.mark.heavy
@pytest.mark.parametrize(("place", "change"), CHANGES.values(), ids=CHANGES)
def test_the_comparison_fails_on_a_difference_that_no_warning_named(original, tmp_path, place, change):
    export = shutil.copy(original, tmp_path / "export.h5")
    with h5py.File(export, "a") as file:
        change(file)
    warnings = tmp_path / "warnings"
    warnings.write_text("left out the attribute other of /grid: no\nleft out other in /site: no\nleft out grid2: no")

    result = run(sys.executable, SCRIPTS / "compare_hdf5.py", original, export, warnings)

    assert result.returncode == 1
    assert re.findall(r"^DIFFERENT: (.*?):", result.stdout, re.MULTILINE) == [place], result.stderr


def test_a_slab_that_was_only_rounded_does_not_hide_an_earlier_one_that_differs(tmp_path):
    cells = np.zeros((2, 1 << 20))
    cells[1, 0] = 0.1
    with h5py.File(tmp_path / "original.h5", "w") as file:
        file["grid"] = cells
    cells[0, 0] = 1
    with h5py.File(tmp_path / "export.h5", "w") as file:
        file["grid"] = cells.astype("float32")
    (tmp_path / "warnings").write_text("rounded grid to float32")

    result = run(sys.executable, SCRIPTS / "compare_hdf5.py", "original.h5", "export.h5", "warnings", cwd=tmp_path)

    assert result.returncode == 1
    assert "DIFFERENT: /grid:" in result.stdout, result.stderr
