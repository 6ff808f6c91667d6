"""The `shore` command, apart from import and export."""

import io
import json
import os
import pty
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from arrays import MIB
from commands import start_shore
from formats import pattern

pytestmark = pytest.mark.one_kind


@pytest.fixture
def report(run_shore):
    return lambda *arguments, **keywords: json.loads(run_shore("--json", *arguments, **keywords).stdout)


@pytest.fixture
def failure(run_shore):
    def run(*arguments, status=1, **keywords):
        result = run_shore(*arguments, check=False, **keywords)
        assert result.returncode == status
        return result.stderr

    return run


@pytest.fixture
def cube(store):
    array = pattern((6, 8, 4), "f4")
    store.put("obs", "DATA", array)
    return array


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def read_terminal(terminal):
    output = b""
    with os.fdopen(terminal, "rb", buffering=0) as file:
        try:
            while part := file.read(4096):
                output += part
        except OSError:  # The last writer has closed it.
            pass
    return output.decode()


def on_terminal(prefix, url, *arguments):
    terminal, device = pty.openpty()
    with start_shore(prefix, url, *arguments, stdout=device, stderr=device):
        os.close(device)
        return read_terminal(terminal)


def test_each_command_has_help_that_needs_no_store(run_shore, store_path):
    commands = re.findall(r"^  ([a-z]+)  ", run_shore("--help").stdout, re.MULTILINE)
    assert {"ls", "put", "get", "cluster"} < set(commands)
    for command in commands:
        assert run_shore(command, "--help").stdout.startswith(f"Usage: shore {command} ")
    assert not store_path.exists()


@pytest.mark.embedded
def test_help_has_no_heading_over_an_empty_list_of_options(run_shore):
    assert "\nOptions:\n" not in run_shore("backup", "--help").stdout


@pytest.mark.embedded
def test_version_is_that_of_the_library(run_shore, prefix):
    [version] = re.findall(r"^Version: (.+)", next(prefix.glob("lib/**/shore.pc")).read_text(), re.MULTILINE)
    assert run_shore("--version").stdout == f"shore {version}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no command"),
        (["frob"], '"frob"'),
        (["ls", "--frob"], "--frob"),
        (["ls", "a", "b"], "ls takes [DOID]"),
        (["get", "a"], "get takes DOID COLUMN"),
        (["get", "a", "b", "--rows"], "--rows needs a value"),
        (["get", "a", "b", "--row", "-1"], '--row: "-1"'),
        (["get", "a", "b", "--rows", str(2**64)], "--rows"),
        (["put", "a", "b", "--ack", "buffered"], "committed or durable"),
        (["put", "a", "--attribute", "unit"], "KEY=VALUE"),
        (["put", "a", "b", "-", "--values", "[1]"], "not both"),
        (["put", "a", "b", "--values", "[1]", "--datatype", "real"], "not a datatype"),
        (["get", "a", "b", "file", "--text"], "takes no FILE"),
        (["cp", "a", "b", "--rows", "1"], "need a COLUMN"),
        (["--json", "export", "a", "-"], "cannot both"),
        (["gc", "--dry-run"], "need --tables"),
        (["profile", "--largest", "1"], "for calibrate"),
        (["--json", "workflow", "draw", "default"], "DOT"),
        (["cluster", "up", "unmade", "--launcher", "pbs"], "local, slurm or mpirun"),
    ],
)
def test_bad_command_line_exits_with_2_and_names_the_cause(failure, arguments, cause):
    assert cause in failure(*arguments, status=2)


@pytest.mark.parametrize("line", ["ls", "query", "get a b", "rm a", "cp a b", "check", "gc", "export a a.h5"])
def test_mistyped_store_is_reported_and_not_created(failure, store_path, line):
    assert f"there is no store at {store_path}" in failure(*line.split())
    assert not store_path.exists()


def test_ls_shows_columns_and_objects(run_shore, report, store, cube):
    store.put("obs/ANTENNA", "NAME", np.array(["a"]))
    assert run_shore("ls").stdout == "obs/\n"
    lines = [line.split()[:4] for line in run_shore("ls", "obs/", "--recursive").stdout.splitlines()]
    assert lines == [["DATA", "float32[8,4]", "6", "rows"], ["ANTENNA/"], ["ANTENNA/NAME", "string", "1", "row"]]
    assert [(entry["doid"], entry["column"]) for entry in report("ls", "obs")] == [
        ("obs", "DATA"),
        ("obs/ANTENNA", None),
    ]
    assert report("query", "obs", "DATA")["shape"] == list(cube.shape[1:])


def test_control_characters_reach_a_pipe_but_not_a_terminal(prefix, url, run_shore, store):
    name = "\x1b[2J\x9b\x7f\né"
    store.put(name, name, np.array([name]))
    assert run_shore("ls").stdout == f"{name}/\n"
    for arguments in [["ls", "--recursive"], ["query", name], ["get", name, name], ["rm", name + "missing"]]:
        shown = on_terminal(prefix, url, *arguments)
        assert "\\u001b[2j\\u009b\\u007f" in shown.lower()
        assert not set(shown) & set("\x1b\x9b\x7f")


def test_put_appends_or_overwrites_from_files_and_pipes(run_shore, report, store, tmp_path):
    array = pattern((3, 2), ">i4")
    np.save(tmp_path / "rows.npy", np.asfortranarray(array))
    assert run_shore("put", "obs", "x", tmp_path / "rows.npy").stdout == ""
    assert report("put", "obs", "x", input=npy(array), text=False)["row"] == 3
    with (tmp_path / "rows.npy").open("rb") as file:
        run_shore("put", "obs", "x", "-", "--row", "1", "--ack", "durable", stdin=file)
    assert np.array_equal(store.get("obs", "x"), array[[0, 0, 1, 2, 1, 2]])


def test_put_of_many_boxes_appends_once_with_its_attributes(report, store, tmp_path):
    array = pattern((2, 5 * MIB), "f4")
    np.save(tmp_path / "rows.npy", array)
    assert [report("put", "obs", "x", tmp_path / "rows.npy", "--attribute", "a=1")["row"] for _ in "12"] == [0, 2]
    assert np.array_equal(store.get("obs", "x"), array[[0, 1, 0, 1]])
    assert store.query("obs", "x")["attributes"] == {"a": 1}


def test_stream_that_breaks_off_puts_nothing(failure, store):
    assert b"truncated" in failure("put", "obs", "x", input=npy(pattern((5 * MIB,)))[:-1], text=False)
    assert store.query()["objects"] == []


@pytest.mark.parametrize("length", [5, 3 * MIB])
def test_put_of_slices_fills_one_column(run_shore, store, length):
    array = pattern((1, 2 * length))
    for start in [0, 1]:
        flags = ["--row", "0", "--slice", f"{start}::2"] + ([] if start else ["--cell-shape", 2 * length])
        run_shore("put", "obs", "x", *flags, input=npy(array[:, start::2]), text=False)
    assert np.array_equal(store.get("obs", "x"), array)


@pytest.mark.parametrize(
    ("datatype", "values", "expected"),
    [
        (None, "[[1, 2.5]]", np.array([[1, 2.5]])),
        (None, "[true, false]", np.array([True, False])),
        ("int8", "[-128, 127]", np.array([-128, 127], "i1")),
        ("uint64", f'["{2**64 - 1}"]', np.array([2**64 - 1], "u8")),
        ("complex64", '[[1, "-Infinity"]]', np.array([complex(1, -np.inf)], "c8")),
    ],
)
def test_values_from_the_command_line_come_back_as_json(run_shore, report, store, datatype, values, expected):
    run_shore("put", "obs", "x", "--values", values, *(["--datatype", datatype] if datatype else []))
    assert store.get("obs", "x").dtype == expected.dtype
    assert np.array_equal(store.get("obs", "x"), expected)
    assert report("get", "obs", "x")["values"] == json.loads(values)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["new", "--values", "[128]", "--datatype", "int8"], "128 is no value of int8"),
        (["new", "--values", "[-1]", "--datatype", "uint64"], "-1 is no value of uint64"),
        (["new", "--values", "[[1], [2, 3]]"], "differ in length"),
        (["new", "--values", "[1]", "--slice", "0"], "--cell-shape"),
        (["DATA", "--values", "[1]"], "float32[8,4]"),
        (["DATA", "--values", "[[[1]]]", "--slice", "0"], "shapes differ"),
    ],
)
def test_put_that_does_not_fit_changes_nothing(failure, store, cube, arguments, cause):
    assert cause in failure("put", "obs", *arguments)
    assert {name: column["rows"] for name, column in store.query("obs")["columns"].items()} == {"DATA": len(cube)}


@pytest.mark.usefixtures("cube")
def test_put_sets_and_removes_attributes(run_shore, store):
    run_shore("put", "obs", "--attribute", "site=Murchison=WA", "--attribute", "band=[1, 2]", "--attribute", "old=1")
    run_shore("put", "obs", "--remove-attribute", "old")
    run_shore("put", "obs", "DATA", "--dimensions", "time,,pol")
    assert store.query("obs")["attributes"] == {"site": "Murchison=WA", "band": [1, 2]}
    assert store.query("obs", "DATA")["dimensions"] == ["time", None, "pol"]


@pytest.mark.parametrize(
    ("text", "index"),
    [("1:7:4,::3", np.s_[1:7:4, ::3]), ("-1", np.s_[7:]), (":, -3:-1", np.s_[:, 1:3]), ("2:2", np.s_[2:2])],
)
def test_get_selects_as_numpy_does(run_shore, report, cube, tmp_path, text, index):
    flags = ["--row", 1, "--rows", 3, "--slice", text]
    expected = np.array([cell[index] for cell in cube[1:4]])
    run_shore("get", "obs", "DATA", tmp_path / "part.npy", *flags)
    assert np.array_equal(np.load(tmp_path / "part.npy"), expected)
    assert np.array_equal(np.load(io.BytesIO(run_shore("get", "obs", "DATA", *flags, text=False).stdout)), expected)
    assert report("get", "obs", "DATA", *flags)["values"] == expected.tolist()


@pytest.mark.usefixtures("cube")
@pytest.mark.parametrize("text", ["0:9", "8", "-9:", "3:1", "::0", "::-1", "a", "0:1:1:1", "0,0,0", "1.5"])
def test_bad_slice_is_refused(failure, text):
    assert f"slice {text}" in failure("get", "obs", "DATA", "--slice", text)


def test_get_prints_readable_values_on_a_terminal(prefix, url, store):
    store.put("obs", "x", np.array([[0.1 - 2j, np.nan], [1e20, 1j / 3]], "c8"), row=7)
    shown = on_terminal(prefix, url, "get", "obs", "x", "--row", "7")
    assert shown.splitlines() == ["7: [0.1-2j, nan+0j]", "8: [1e+20+0j, 0+0.33333334j]"]


def test_unwritten_rows_need_a_fill_value(run_shore, failure, store):
    store.put("obs", "x", np.array([5.5]), row=1)
    assert "--fill" in failure("get", "obs", "x", "--text")
    assert "only 2 rows" in failure("get", "obs", "x", "--row", "3")
    assert run_shore("get", "obs", "x", "--text", "--fill", "NaN").stdout == "0: nan\n1: 5.5\n"


def test_get_into_a_closed_pipe_ends_quietly_and_keeps_no_snapshot(prefix, url, store):
    store.put("obs", "x", pattern((MIB,)))
    with start_shore(
        prefix, url, "get", "obs", "x", "--text", stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as reader:
        assert reader.stdout.readline() == b"0: 0\n"
        reader.stdout.close()
        assert reader.stderr.read() == b""
    assert reader.returncode == -signal.SIGPIPE
    assert store.query()["snapshots"] == []


@pytest.mark.usefixtures("cube")
def test_output_that_is_lost_is_a_failure(failure):
    with Path("/dev/full").open("wb") as full:
        assert "No space left" in failure("ls", stdout=full)
        assert "No space left" in failure("get", "obs", "DATA", stdout=full)


def test_progress_shows_on_a_terminal_only(prefix, url, run_shore, store, tmp_path):
    store.put("obs", "x", np.zeros((1, MIB // 8)), row=100_000)
    terminal, device = pty.openpty()
    with start_shore(
        prefix, url, "get", "obs", "x", "--fill", "0", stdout=subprocess.DEVNULL, stderr=device
    ) as process:
        os.close(device)
        shown = b""
        while b"/s: x" not in shown:
            shown += os.read(terminal, 4096)
        process.terminate()
        read_terminal(terminal)
    assert re.search(rb"\[#* *\] +\d+%, .*iB/s: x", shown)
    assert run_shore("get", "obs", "x", tmp_path / "x.npy", "--fill", "0", "--rows", "40").stderr == ""


def test_cp_mv_and_rm_take_objects_and_columns(run_shore, failure, store, cube):
    run_shore("cp", "obs", "copy")
    assert "overwrite" in failure("cp", "obs", "copy")
    run_shore("cp", "obs", "DATA", "copy", "--row", "4", "--to-row", "append")
    run_shore("cp", "obs", "DATA", "copy", "u/v", "--slice", "::2,1")
    run_shore("mv", "copy", "DATA", "copy", "longer")
    run_shore("cp", "copy", "longer", "copy", "gone")
    run_shore("rm", "copy", "gone")
    run_shore("mv", "copy", "obs", "--overwrite")
    assert sorted(store.query("obs")["columns"]) == ["longer", "u/v"]
    assert np.array_equal(store.get("obs", "longer"), cube[[0, 1, 2, 3, 4, 5, 4, 5]])
    assert np.array_equal(store.get("obs", "u/v"), cube[:, ::2, 1:2])
    run_shore("rm", "obs")
    assert store.query()["objects"] == []


def test_snapshot_keeps_what_is_removed_until_it_is_dropped(run_shore, report, failure, cube):
    run_shore("snapshot", "create", "before", "obs")
    run_shore("rm", "obs")
    assert run_shore("snapshot", "list").stdout.split()[::3] == ["before", "obs"]
    assert report("get", "obs", "DATA", "--as-of", "before")["values"] == cube.tolist()
    run_shore("snapshot", "drop", "before")
    assert report("snapshot", "list") == []
    assert "before" in failure("ls", "--as-of", "before")
    assert set(report("gc")) >= {"freed_bytes", "rewritten_bytes", "dropped_extents"}


def test_check_lists_a_flipped_byte(run_shore, store_path):
    array = pattern((1000,)) + 0.123
    run_shore("put", "obs", "x", input=npy(array), text=False)
    assert "all sound" in run_shore("check").stdout

    for path in filter(os.path.isfile, store_path.rglob("*")):
        with path.open("r+b") as file:
            if (offset := file.read(MIB).find(array[500:510].tobytes())) >= 0:
                os.pwrite(file.fileno(), b"!", offset)
    result = run_shore("check", check=False)
    assert result.returncode == 1
    assert result.stdout.startswith("obs/x rows ")
    assert json.loads(run_shore("check", "--json", check=False).stdout)["damaged"][0]["column"] == "x"


@pytest.mark.usefixtures("store")
def test_doctor_passes_a_sound_store(report):
    checks = {check["name"]: check["ok"] for check in report("doctor")["checks"]}
    assert all(checks.values())
    assert {"format npy", "format hdf5"} < set(checks)


@pytest.mark.usefixtures("store")
def test_doctor_says_why_a_store_does_not_open(run_shore, tmp_path):
    (tmp_path / "config.json").write_text('{"colour": 1}')
    result = run_shore("doctor", "--config", tmp_path / "config.json", check=False)
    assert result.returncode == 1
    assert result.stdout.startswith("FAILED configuration")
    assert all(word in result.stdout for word in ["config.json", "colour", "format npy"])


def test_moved_installation_works_without_a_plugin_that_cannot_load(prefix, url, store, tmp_path):
    moved = tmp_path / "moved"
    shutil.copytree(prefix, moved, symlinks=True)
    next(moved.rglob("format_hdf5.so")).write_text("not a library")
    np.save(tmp_path / "a.npy", [1, 2])

    def run(*arguments):
        command = [moved / "bin" / "shore", "--url", url, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert "format_hdf5.so" in run("import", tmp_path / "a.npy", "a").stderr
    assert store.get("a", "data").tolist() == [1, 2]
    assert run("export", "a", tmp_path / "a.h5").returncode == 1
    assert "FAILED format hdf5" in run("doctor").stdout
