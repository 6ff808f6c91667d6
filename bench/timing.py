"""What the workloads that are written in Python share."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Timer = Callable[[Callable[[], Any]], tuple[float, Any]]
Figures = Iterator[tuple[str, str, float]]  # contender, quantity, value


def run_script(shore: str, name: str, *arguments: object) -> str:
    """The output of one of these programs, with the Python package that belongs to the command `shore`."""
    command = [sys.executable, Path(__file__).with_name(name), *arguments]
    package = next(Path(shore).parents[1].glob("lib/python3*/dist-packages"))
    return subprocess.check_output(list(map(str, command)), text=True, env=os.environ | {"PYTHONPATH": str(package)})


def warm(directory: Path, size: int) -> None:
    """Writes and removes a scratch file, since on a virtual machine the first touch of a page is slow."""
    if not size:
        return
    os.sync()
    block = bytes(1 << 20)
    with tempfile.TemporaryFile(dir=directory) as scratch:
        for _ in range(0, size, len(block)):
            scratch.write(block)


def cache(directory: Path) -> None:
    """Reads all its files in order. Pages that were evicted would otherwise come back as each contender's own reads
    bring them, singly or in large folios, which are a fifth quicker to read."""
    for path in filter(Path.is_file, directory.rglob("*")):
        with path.open("rb") as file, Path(os.devnull).open("wb") as nowhere:
            shutil.copyfileobj(file, nowhere)


def evict(directory: Path) -> None:
    """Takes all its files out of the page cache."""
    os.sync()
    for path in filter(Path.is_file, directory.rglob("*")):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def working_memory(call: Callable[[], Any]) -> float:
    """The most that it adds to the resident memory of this process, in MiB. That includes what workers share."""

    def read(key: str) -> int:
        return int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    ctypes.CDLL(None).malloc_trim(0)  # or it would reuse what earlier calls have freed
    Path("/proc/self/clear_refs").write_text("5")
    before = read("VmRSS")
    call()
    return (read("VmHWM") - before) / 1024


def time_warm(directory: Path, warm_size: int, call: Callable[[], Any]) -> tuple[float, Any]:
    warm(directory, warm_size)
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result
