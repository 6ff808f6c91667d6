"""Runs the cmocka tests of c/, which check what only a C caller can get wrong."""

import os
import subprocess

import pytest

from workers import DEADLINE_SECONDS


@pytest.fixture
def run_program(prefix, build_dir):
    def run(name, *arguments, leaks=1):
        # The installed library is the one that finds its plugins. Leaks are looked for here though Python's are not.
        environment = os.environ | {
            "LD_LIBRARY_PATH": str(next(prefix.glob("lib*/**/libshore.so.0")).parent),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + f":detect_leaks={leaks}",
        }
        command = [build_dir / "tests" / name, *arguments]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=DEADLINE_SECONDS)
        assert result.returncode == 0, result.stdout + result.stderr
        assert "PASSED" in result.stderr + result.stdout

    return run


@pytest.mark.parametrize("group", ["arguments", "buffers", "sharing"])
def test_the_c_interface_keeps_its_contract_and_leaks_nothing(run_program, url, group):
    run_program("test_api", group, url)


def test_a_limit_on_the_size_of_files_is_an_error_and_not_a_signal(run_program, store_path):
    run_program("test_api", "limits", store_path)


def test_cells_go_to_and_from_an_opencl_buffer(run_program, url, backend_settings):
    """The driver's own leaks are not under test."""
    backend_settings("opencl")
    run_program("test_opencl", url, leaks=0)


def test_cells_go_to_and_from_a_cuda_pointer(gpu, run_program, store_path, backend_settings):
    backend_settings("cuda")
    run_program("test_cuda", store_path, leaks=0)
