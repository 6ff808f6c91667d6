"""The inputs from which scripts/fuzz starts, and those with which it has found a fault, do no harm."""

import os
import subprocess
from pathlib import Path

import pytest

from workers import DEADLINE_SECONDS

INPUTS = Path(__file__).parent / "fuzz/inputs"


@pytest.mark.parametrize("target", sorted(path.name for path in INPUTS.iterdir()))
def test_each_kept_input_is_survived(target):
    if "SHORE_BUILD" not in os.environ:
        pytest.skip("set SHORE_BUILD to the build directory")
    program = Path(os.environ["SHORE_BUILD"], "tests/fuzz", f"fuzz_{target}")

    assert (
        subprocess.run([program, *(INPUTS / target).iterdir()], timeout=DEADLINE_SECONDS, check=False).returncode == 0
    )
