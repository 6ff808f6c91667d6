"""Runs the workloads on files: an import against a copy, and xarray's engines against each other."""

import os
import shutil
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from timing import run_script, warm

PLANES = 500
COPIERS = {"classic": "nccopy", "netcdf4": "nccopy", "fits": "fitscopy"}
ENGINES = ("shore", "netcdf4", "zarr")


class FileRunner:
    def __init__(self, shore: str, directory: Path, shrink: int, warm_size: int) -> None:
        self.shore = shore
        self.directory = directory / "files"
        self.planes = max(PLANES // shrink, 1)
        self.warm_size = warm_size
        self.seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
        self.memory: dict[str, int] = defaultdict(int)

    def run_import(self, kind: str) -> None:
        self.directory.mkdir()
        file, copy = self._make(kind), self.directory / "copy"
        seconds, _ = self._time(COPIERS[kind], file, copy)
        start = time.perf_counter()
        with copy.open("rb") as copied:
            os.fsync(copied.fileno())
        self.seconds[kind, "synced"].append(seconds + time.perf_counter() - start)
        self.seconds[kind, "copy"].append(seconds)
        copy.unlink()

        seconds, memory = self._import(file)
        self.seconds[kind, "shore"].append(seconds)
        self.memory[kind] = max(self.memory[kind], memory)
        self._read("shore")
        shutil.rmtree(self.directory)

    def run_engines(self) -> None:
        self.directory.mkdir()
        self._import(self._make("netcdf4"))
        self._make("zarr")
        for engine in ENGINES:
            warm(self.directory, self.warm_size)
            self.seconds["xarray", engine].append(self._read(engine))
        shutil.rmtree(self.directory)

    def _import(self, file: Path) -> tuple[float, int]:
        return self._time(self.shore, f"--url={self.directory}/shore", "import", file, "file")

    def _make(self, kind: str) -> Path:
        self._call("make", kind)
        return self.directory / kind

    def _read(self, engine: str) -> float:
        return float(self._call("read", engine))

    def _call(self, action: str, name: str) -> str:
        return run_script(self.shore, "files.py", action, name, self.directory / name, self.planes)

    def _time(self, *command: object) -> tuple[float, int]:
        """The seconds of a whole process, and its peak memory."""
        warm(self.directory, self.warm_size)
        start = time.perf_counter()
        with subprocess.Popen(list(map(str, command))) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), process.args)
        return time.perf_counter() - start, usage.ru_maxrss * 1024
