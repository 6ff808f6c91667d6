"""An installation is all that a program needs, wherever it is moved."""

import configparser
import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import shore
from daemons import SANITIZED, Daemon
from workers import DEADLINE_SECONDS

REPOSITORY = Path(__file__).resolve().parent.parent
API_PAGE = REPOSITORY / "docs" / "api.md"

# Both C and C++.
PROGRAM = """
#include <shore.h>
#include <stdio.h>

int main(void)
{
    shore_t *store;
    int32_t values[] = {3, 1, 4};
    shore_ref at = {"object", "column", 0, 3};
    shore_cells cells = {SHORE_INT32, 0, {0}, 0, values, sizeof values, 0, NULL, {0}};

    if (shore_open(&store, "store", NULL) || shore_put(store, &at, &cells, NULL, NULL) || shore_close(store)) {
        fprintf(stderr, "%s\\n", shore_error());
        return 1;
    }
    return 0;
}
"""
COMPILERS = {"c": ("cc", "-std=c11"), "cpp": ("c++", "-std=c++11")}
SANITIZERS = ["-fsanitize=address,undefined"] if SANITIZED else []


def output_of(*command, cwd=None, **environment):
    """Runs a command that must succeed, and say nothing on standard error."""
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False, cwd=cwd, env=environment
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


def build_and_run(prefix, directory, text, language="c"):
    source = directory / f"program.{language}"
    source.write_text(text)
    flags = shlex.split(
        output_of("pkg-config", "--cflags", "--libs", "shore", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    )
    warnings = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")

    output_of(*COMPILERS[language], *warnings, *SANITIZERS, source, *flags, "-o", directory / "program")
    output_of(directory / "program", cwd=directory, LD_LIBRARY_PATH=prefix / "lib", ASAN_OPTIONS="detect_leaks=1")


def stored(path, doid="object", column="column"):
    with shore.open(str(path)) as store:
        return store.get(doid, column)


@pytest.fixture
def moved(prefix, tmp_path):
    return Path(shutil.copytree(prefix, tmp_path / "another place", symlinks=True))


def test_the_library_is_versioned(prefix):
    assert "[libshore.so.0]" in output_of("readelf", "--dynamic", prefix / "lib/libshore.so")
    assert (prefix / "lib/libshore.so").samefile(prefix / "lib/libshore.so.0")


def test_the_library_exports_exactly_what_the_header_declares(prefix):
    declared = re.findall(r"^\w.*?\b(shore_\w+)\(", (prefix / "include/shore.h").read_text(), re.MULTILINE)
    listing = output_of("nm", "--dynamic", "--defined-only", prefix / "lib/libshore.so")
    symbols = [line.split() for line in listing.splitlines()]

    assert "shore_put" in declared
    # An absolute symbol is the name of a version.
    assert {name.partition("@")[0] for _, kind, name in symbols if kind != "A"} == set(declared)


@pytest.mark.parametrize("file", ["lib/libshore.so", "bin/shored"])
def test_storage_and_network_libraries_are_left_to_plugins(prefix, file):
    assert not re.search("hdf5|sqlite|zmq", output_of("readelf", "--dynamic", prefix / file))


@pytest.mark.parametrize("header", sorted(path.name for path in (REPOSITORY / "core/include/shore").glob("*.h")))
def test_each_plugin_header_is_installed_and_compiles_alone(prefix, tmp_path, header):
    (tmp_path / "plugin.c").write_text(f"#include <shore/{header}>\n")
    flags = output_of("pkg-config", "--cflags", "shore-plugin", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")

    assert (prefix / "include/shore" / header).is_file()
    for compiler in ("cc", "c++") if "stencil" not in header else ("cc",):
        warnings = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]
        output_of(compiler, *warnings, "-fsyntax-only", *shlex.split(flags), tmp_path / "plugin.c")


def test_the_systemd_units_command_starts_a_daemon(prefix, daemon, tmp_path_factory):
    unit = configparser.ConfigParser(interpolation=None, strict=False)
    unit.read_string((prefix / "lib/systemd/system/shored.service").read_text())
    service = unit["Service"]

    # What systemd does before it starts a service.
    state, runtime = tmp_path_factory.mktemp("state"), tmp_path_factory.mktemp("run")
    (state / service["StateDirectory"]).mkdir()
    (runtime / service["RuntimeDirectory"]).mkdir()
    command = shlex.split(service["ExecStart"].replace("%S", str(state)).replace("%t", str(runtime)))

    assert Path(command[0]).samefile(prefix / "bin/shored")
    daemon.command = lambda: command
    assert daemon.start().urls == [f"ipc://{runtime}/shore/shored.sock"]
    with shore.open(daemon.url) as store:
        assert store.status()["store"] == str(state / "shore")


@pytest.mark.parametrize("language", COMPILERS)
def test_a_program_builds_through_pkg_config_and_runs(prefix, tmp_path, language):
    build_and_run(prefix, tmp_path, PROGRAM, language)

    assert stored(tmp_path / "store").tolist() == [3, 1, 4]


def test_the_example_in_the_api_reference_works(prefix, tmp_path):
    include, body = re.search(r"```c\n(#include.*?)\n(.*?)```", API_PAGE.read_text(), re.DOTALL).groups()

    build_and_run(prefix, tmp_path, f"{include}\n#include <stdio.h>\nint main(void)\n{{{body}}}\n")

    np.testing.assert_array_equal(stored(tmp_path / "my-store", "obs1", "DATA"), np.zeros((10, 64)))


def write_from_c(prefix, directory):
    build_and_run(prefix, directory, PROGRAM)


def write_from_the_command(prefix, directory):
    np.save(directory / "values.npy", [3, 1, 4])
    output_of(prefix / "bin/shore", "--url", "store", "import", "values.npy", "object", cwd=directory)


def write_from_python(prefix, directory):
    program = "import numpy, shore\nwith shore.open('store') as s: s.put('object', 'column', numpy.array([3, 1, 4]))"
    output_of(sys.executable, "-c", program, cwd=directory, PYTHONPATH=next(prefix.glob("lib/python3*/dist-packages")))


def write_through_the_daemon(prefix, directory):
    daemon = Daemon(prefix, directory / "store", directory)
    daemon.urls = ["ipc://socket"]
    try:
        with contextlib.chdir(directory), shore.open(daemon.start().url) as store:
            store.put("object", "column", [3, 1, 4], workflow="graph")
    finally:
        daemon.kill()


@pytest.mark.parametrize(
    ("write", "column"),
    [
        (write_from_c, "column"),
        (write_from_the_command, "data"),
        (write_from_python, "column"),
        (write_through_the_daemon, "column"),
    ],
)
def test_a_moved_installation_uses_its_own_plugins(moved, tmp_path, write, column):
    write(moved, tmp_path)
    assert stored(tmp_path / "store", column=column).tolist() == [3, 1, 4]

    # The first installation is still there, so only breaking this one shows whose plugins were loaded.
    shutil.rmtree(tmp_path / "store")
    shutil.rmtree(moved / "lib/shore/plugins")
    with pytest.raises(AssertionError, match="plugin"):
        write(moved, tmp_path)


def test_the_casacore_libraries_export_only_their_entry_points(prefix):
    def exported(library):
        listing = output_of("nm", "--dynamic", "--defined-only", "--demangle", prefix / library)
        return {line.split(maxsplit=2)[2] for line in listing.splitlines()}

    entry_points = {"register_shorestman", "shore_casacore_hook", "shore_casacore_import", "shore_casacore_export"}

    assert exported("lib/libcasa_shorestman.so") == entry_points
    assert {name.partition("::")[0] for name in exported("lib/shore/libshore_preload.so")} == {"casacore"}
