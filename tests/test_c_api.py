"""Runs the cmocka tests of c/, which check what only a C caller can get wrong."""

import os
import subprocess
from pathlib import Path

import pytest

from workers import DEADLINE_SECONDS


def run_program(prefix, name, *arguments, leaks=1):
    if "SHORE_BUILD" not in os.environ:
        pytest.skip("set SHORE_BUILD to the build directory")
    program = Path(os.environ["SHORE_BUILD"]) / "tests" / name

    # The installed library is the one that finds its plugins. Leaks are looked for here though Python's are not.
    environment = os.environ | {
        "LD_LIBRARY_PATH": str(next(prefix.glob("lib*/**/libshore.so.0")).parent),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + f":detect_leaks={leaks}",
    }
    result = subprocess.run(
        [program, *arguments], env=environment, capture_output=True, text=True, timeout=DEADLINE_SECONDS
    )

    assert result.returncode == 0, result.stdout + result.stderr
    assert "PASSED" in result.stderr + result.stdout


@pytest.mark.parametrize("group", ["arguments", "buffers", "sharing"])
def test_the_c_interface_keeps_its_contract_and_leaks_nothing(prefix, url, group):
    run_program(prefix, "test_api", group, url)


def test_a_limit_on_the_size_of_files_is_an_error_and_not_a_signal(prefix, store_path):
    run_program(prefix, "test_api", "limits", store_path)


def test_cells_go_to_and_from_an_opencl_buffer(prefix, url, backend_settings):
    """The driver's own leaks are not under test."""
    backend_settings("opencl")
    run_program(prefix, "test_opencl", url, leaks=0)


def test_cells_go_to_and_from_a_cuda_pointer(gpu, prefix, store_path, backend_settings):
    backend_settings("cuda")
    run_program(prefix, "test_cuda", store_path, leaks=0)
