"""Makes a MeasurementSet, and times casacore programs on it."""

import hashlib
import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workloads import MeasurementSet

SLOTS = 240
NAME = "set.ms"

# In the order in which they run: aoflagger changes the set.
READINGS = ("rows", "columns", "wsclean", "aoflagger")

# Both do as little arithmetic as they can, which would be the same on any storage.
TOOLS = {
    "wsclean": shlex.split("-j 1 -size 256 256 -scale 10asec -gridmode nn -nwlayers 1 -name set"),
    "aoflagger": ["-j", "1", "-strategy", str(Path(__file__).resolve().parent / "drop_in" / "strategy.lua")],
}


@dataclass(frozen=True)
class SetProgram:
    """Runs `measurement-set` in `directory`. Without a launcher that is on stock storage."""

    programs: Path
    launcher: list[str]
    directory: Path
    slots: int
    warm_size: int

    def fill(self, table: MeasurementSet) -> Any:
        """What the program measured while it made the set."""
        measured = json.loads(self._call(table.filling, f"--layout={table.layout}"))
        self._call("verify")
        if self.launcher and any((self.directory / NAME).rglob("table.f*")):
            raise SystemExit("bench/run: `shore run` left a set on stock storage")
        return measured

    def read(self, action: str) -> tuple[Any, str]:
        """What it measured, and a digest of the result where the program cannot verify that itself."""
        if action not in TOOLS:
            return json.loads(self._call(action)), ""

        # The launcher is timed with the tool.
        measured = json.loads(self._call("time", "--", *self.launcher, action, *TOOLS[action], NAME, launch=False))
        if action == "wsclean":
            return measured, hashlib.sha256((self.directory / "set-dirty.fits").read_bytes()).hexdigest()
        return measured, self._call("flags")

    def _call(self, action: str, *arguments: str, launch: bool = True) -> str:
        program = [*(self.launcher if launch else []), str(self.programs.resolve() / "measurement-set")]
        command = [*program, action, NAME, f"--slots={self.slots}", f"--warm={self.warm_size}", *arguments]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        return subprocess.check_output(command, text=True, cwd=self.directory, env=environment)
