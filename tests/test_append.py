"""`shore import --append` gives what concatenating the files would, whole or not at all."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray
from astropy.io import fits

from arrays import MIB
from commands import start_shore, wait_until_it_wrote
from formats import pattern
from workers import DEADLINE_SECONDS, wait_until

pytestmark = pytest.mark.one_kind


def write_days(path, first, days=3, dtype="f4", values=None, units="days since 1990-01-01", lat=(10, 20), **attributes):
    with netCDF4.Dataset(path, "w") as file:
        file.title = "series"
        file.createDimension("time", None)
        file.createDimension("lat", len(lat))
        file.createVariable("time", "f8", ("time",))[:] = first + np.arange(days)
        file["time"].units = units
        file.createVariable("lat", "f4", ("lat",))[:] = lat
        file.createVariable("height", "f4").assignValue(2)
        variable = file.createVariable("tas", dtype, ("time", "lat"), fill_value=attributes.pop("fill", None))
        variable.setncatts(attributes)
        variable[:] = first + pattern((days, len(lat))) if values is None else values
        file.createGroup("notes").createVariable("text", str, ("time",))[:] = np.array([f"day {first}"] * days, object)
    return path


def read_back(run_shore, path, name="tas"):
    run_shore("export", "all", path, "--overwrite")
    with netCDF4.Dataset(path) as file:
        return np.ma.filled(file[name][:], np.nan)


@pytest.mark.parametrize(
    ("name", "jobs"), [("A1B_north_america.nc", 3), ("daily_surface_cancities_1990-1993.nc", 2)], ids=["first", "last"]
)
def test_real_file_that_was_cut_along_its_first_or_last_axis_is_whole_again(run_shore, data_dir, tmp_path, name, jobs):
    with xarray.open_dataset(data_dir / "files" / name, decode_cf=False) as whole:
        files = [tmp_path / f"{index}.nc" for index in range(4)]
        for path, part in zip(files, [slice(1), slice(1, 100), slice(100, 130), slice(130, None)], strict=True):
            whole.isel(time=part).to_netcdf(path)

    result = run_shore("import", "--append", "--jobs", jobs, *files[:3], "all", "--json")
    assert (json.loads(result.stdout)["along"], result.stderr) == ("time", "")
    assert run_shore("import", "--append", files[3], "all").stderr == ""
    run_shore("export", "all", tmp_path / "back.nc")
    with xarray.open_dataset(tmp_path / "back.nc") as back, xarray.open_dataset(data_dir / "files" / name) as whole:
        xarray.testing.assert_identical(back, whole)


def test_differently_packed_files_keep_their_values(run_shore, tmp_path):
    spans = [np.linspace(250, 270, 6), np.linspace(290, 320, 6), np.linspace(-5, 5, 6)]
    files, steps = [], []
    for index, span in enumerate(spans):
        steps += [np.ptp(span) / 65000] * 6
        values = np.ma.masked_array(span, np.arange(6) == index).reshape(3, 2)
        packing = {"scale_factor": steps[-1], "add_offset": span.mean(), "fill": -32767 + index}
        files.append(write_days(tmp_path / f"{index}.nc", 3 * index, dtype="i2", values=values, **packing))
        span[index] = np.nan

    assert "unpacked /tas to float32" in run_shore("import", "--append", *files[:2], "all").stderr
    run_shore("import", "--append", files[2], "all")
    actual, expected = read_back(run_shore, tmp_path / "back.nc").ravel(), np.concatenate(spans)
    assert np.isnan(actual).tolist() == np.isnan(expected).tolist()
    assert not (np.abs(actual - expected) > steps).any()


def test_default_fill_stays_missing_and_one_files_range_masks_no_other(run_shore, tmp_path):
    for day, low in [(0, 250), (3, 290)]:
        packing = {"scale_factor": 0.01, "add_offset": low, "valid_range": np.array([low, low + 20], "f4") + 0.125}
        values = np.ma.masked_equal(low + pattern((3, 2)), low)
        write_days(tmp_path / f"{day}.nc", day, dtype="i2", values=values, **packing)

    assert "dropped valid_range" in run_shore("import", "--append", *sorted(tmp_path.glob("?.nc")), "all").stderr
    expected = [np.nan, *range(251, 256), np.nan, *range(291, 296)]
    np.testing.assert_allclose(read_back(run_shore, tmp_path / "back.nc").ravel(), expected, atol=0.01)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "all_leap", "360_day"])
def test_times_and_their_bounds_are_converted_to_the_first_epoch(run_shore, tmp_path, calendar):
    epochs = ["days since 1899-12-30", "hours since 2000-2-28T06:00:00Z", "minute since 2100-03-01 12:30:00.0 +00:00"]
    expected = []
    for index, units in enumerate(epochs):
        with netCDF4.Dataset(tmp_path / f"{index}.nc", "w") as file:
            file.createDimension("time", 2)
            file.createDimension("side", 2)
            file.createVariable("time", "i8" if index else "i4", ("time",))[:] = [0, 90]
            file["time"].setncatts({"units": units, "calendar": calendar, "bounds": "edges"})
            file.createVariable("edges", "f4", ("time", "side"))[:] = [[0, 45], [90, 135]]
        dates = netCDF4.num2date([0, 45, 90, 135], units.replace("minute", "minutes"), calendar)
        expected += list(netCDF4.date2num(dates, epochs[0], calendar))

    assert "converted /time" in run_shore("import", "--append", *sorted(tmp_path.glob("?.nc")), "all").stderr
    np.testing.assert_allclose(read_back(run_shore, tmp_path / "back.nc", "time"), expected[::2], rtol=1e-14)
    np.testing.assert_allclose(read_back(run_shore, tmp_path / "back.nc", "edges").ravel(), expected, rtol=1e-14)


def test_strings_may_grow_wider_but_a_type_may_not_change_its_meaning(run_shore, store, tmp_path):
    for name in ["S2", "S4", "M8[D]", "M8[s]"]:
        np.save(tmp_path / name, np.array(["2020"], name))
    run_shore("import", "--append", tmp_path / "S2.npy", tmp_path / "S4.npy", "text")
    assert xarray.open_dataset(store, group="text")["data"].values.tolist() == [b"20", b"2020"]
    assert "in its type" in run_shore("import", "--append", *tmp_path.glob("M8*"), "dates", check=False).stderr


def test_dimension_must_be_named_if_none_is_obvious(run_shore, store, tmp_path):
    xarray.Dataset({"t": (("lat", "lon"), pattern((2, 3)))}).to_netcdf(tmp_path / "a.nc")
    command = ["import", "--append", tmp_path / "a.nc", tmp_path / "a.nc", "all"]
    assert "give --along with one of lat, lon" in run_shore(*command, check=False).stderr
    run_shore(*command, "--along=lon")
    assert store.get("all", "t").tolist() == np.tile(pattern((2, 3)), 2).tolist()


def test_files_of_one_packing_stay_packed(run_shore, store, tmp_path):
    files = [write_days(tmp_path / f"{day}.nc", day, dtype="i2", scale_factor=0.5) for day in (0, 3)]
    assert run_shore("import", "--append", *files, "all").stderr == ""
    assert store.get("all", "tas").tolist() == (2 * np.vstack([pattern((3, 2)), 3 + pattern((3, 2))])).tolist()
    assert store.get("all/notes", "text").tolist() == ["day 0"] * 3 + ["day 3"] * 3


def test_tables_are_joined_by_their_rows(run_shore, store, tmp_path):
    for index in range(3):
        table = np.array([(index, "x" * (index + 1))] * 2, [("ID", "i4"), ("NAME", "U3")])
        fits.BinTableHDU(table, name="EVENTS").writeto(tmp_path / f"{index}.fits")
    run_shore("import", "--append", *sorted(tmp_path.glob("*.fits")), "all")
    run_shore("export", "all", tmp_path / "back.fit")
    assert fits.getdata(tmp_path / "back.fit").tolist() == [[index // 2, "x" * (index // 2 + 1)] for index in range(6)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"units": "months since 1991-01-01"}, '/time differs between all and .*bad.nc in its units, "days.*"months'),
        ({"lat": (10, 21)}, "/lat differs .*bad.nc in its values"),
        ({"lat": (10, 20, 30)}, "/lat differs .*bad.nc in its shape"),
        ({"dtype": "i8", "values": 2**53 + 1}, "tas differs in its type.*no float holds"),
        ("extra", "bad.nc has /extra"),
        ("truncated", "bad.nc.*truncated"),
        ("absent", "bad.nc.*No such file"),
    ],
)
def test_file_that_does_not_fit_is_named_and_nothing_changes(run_shore, store, tmp_path, change, cause):
    run_shore("import", write_days(tmp_path / "0.nc", 0), "all")
    before = store.query("all", digest=True)["digest"]
    bad = write_days(tmp_path / "bad.nc", 6, **change if isinstance(change, dict) else {})
    if change == "extra":
        with netCDF4.Dataset(bad, "a") as file:
            file.createVariable("extra", "i4")
    elif change == "truncated":
        os.truncate(bad, 5000)
    elif change == "absent":
        bad.unlink()

    result = run_shore("import", "--append", write_days(tmp_path / "3.nc", 3), bad, "all", check=False)
    assert result.returncode == 1
    assert re.search(cause, result.stderr), result.stderr
    assert (store.query("all", digest=True)["digest"], store.query()["objects"]) == (before, ["all"])


def test_what_is_doubtful_gets_a_warning(run_shore, tmp_path):
    files = [write_days(tmp_path / "0.nc", 0, comment="old"), write_days(tmp_path / "2.nc", 2, comment="new")]
    warnings = run_shore("import", "--append", *files, "all").stderr
    assert "time repeats or turns back at index 3" in warnings
    assert re.search("attributes differ.*0.nc: comment", warnings)


def test_operands_that_make_no_sense_are_refused(run_shore, tmp_path):
    files = [write_days(tmp_path / f"{day}.nc", day) for day in (0, 3)]
    assert "need --append" in run_shore("import", *files, "all", check=False).stderr
    assert "last operand is a file" in run_shore("import", "--append", *files, check=False).stderr
    assert "it has time, lat" in run_shore("import", "--append", "--along=day", *files, "all", check=False).stderr


def test_appends_at_the_same_time_all_arrive(prefix, url, store, tmp_path):
    files = [write_days(tmp_path / f"{day}.nc", day) for day in range(0, 15, 3)]
    commands = [
        start_shore(prefix, url, "import", "--append", path, "all", stderr=subprocess.DEVNULL) for path in files
    ]
    assert [command.wait(DEADLINE_SECONDS) for command in commands] == [0] * len(files)
    assert sorted(store.get("all", "time")) == list(range(15))
    assert store.get("all", "tas")[::3, 0].tolist() == store.get("all", "time")[::3].tolist()


def test_append_reaches_the_owner_in_a_cluster(cluster, tmp_path):
    owner, _ = cluster.handles_on(2)
    for daemon, day in zip(cluster, (0, 3), strict=True):
        result = cluster.shore(daemon, "import", "--append", write_days(tmp_path / f"{day}.nc", day), "all")
        assert result.returncode == 0, result.stderr
    assert owner.get("all", "time", local=True).tolist() == list(range(6))


def large_files(directory):
    np.save(directory / "large.npy", np.zeros((16, MIB), "u1"))
    return [directory / "large.npy"] * 40


@pytest.mark.embedded
def test_killed_append_leaves_no_object_and_no_reader(prefix, url, store, tmp_path):
    with start_shore(prefix, url, "import", "--append", "--jobs=2", *large_files(tmp_path), "all") as command:
        wait_until_it_wrote(command, 16 * MIB)
        readers = Path(f"/proc/{command.pid}/task/{command.pid}/children").read_text().split()
        command.send_signal(signal.SIGKILL)

    def has_ended(reader):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{reader}/stat").read_text().split()[2] == "Z"
        return True

    assert len(readers) == 2
    wait_until(lambda: all(map(has_ended, readers)))
    assert store.query()["objects"] == []


@pytest.mark.embedded
def test_terminal_shows_a_bar(prefix, url, tmp_path):
    os.mkfifo(tmp_path / "late.npy")
    np.save(tmp_path / "early.npy", pattern((3,)))
    screen, terminal = pty.openpty()
    files = [tmp_path / "early.npy", tmp_path / "late.npy"]
    with start_shore(prefix, url, "import", "--append", "--jobs=1", *files, "all", stderr=terminal) as command:
        os.close(terminal)
        shown = b""
        while b"1 of 2 files" not in shown:
            shown += os.read(screen, 1000)
        (tmp_path / "late.npy").write_bytes((tmp_path / "early.npy").read_bytes())
    os.close(screen)
    assert command.returncode == 0
    assert re.search(rb"\[#+ *\] +\d+%", shown)


def test_each_of_many_missing_values_is_unpacked_as_missing(run_shore, store, tmp_path):
    files = [write_days(tmp_path / f"{day}.nc", day, dtype="i2", values=np.full((3, 2), 7)) for day in (0, 3)]
    for scale, path in enumerate(files, 1):
        with netCDF4.Dataset(path, "a") as file:
            file["tas"][0] = [100, 139]
            file["tas"].setncatts({"scale_factor": float(scale), "missing_value": np.arange(100, 140, dtype="i2")})
    run_shore("import", "--append", *files, "all")
    np.testing.assert_array_equal(store.get("all", "tas"), np.outer([np.nan, 7, 7, np.nan, 14, 14], [1, 1]))
