"""The inputs from which scripts/fuzz starts, and those with which it has found a fault, do no harm."""

import subprocess
from pathlib import Path

import pytest

from workers import DEADLINE_SECONDS

INPUTS = Path(__file__).parent / "fuzz/inputs"


@pytest.mark.parametrize("target", sorted(path.name for path in INPUTS.iterdir()))
def test_each_kept_input_is_survived(build_dir, target):
    command = [build_dir / f"tests/fuzz/fuzz_{target}", *(INPUTS / target).iterdir()]
    assert subprocess.run(command, timeout=DEADLINE_SECONDS, check=False).returncode == 0
