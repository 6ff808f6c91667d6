"""Makes fork safe under the sanitizers.

GCC 12's AddressSanitizer does not hold its locks across a fork, so a child hangs if another thread of the parent was
allocating or starting. It has functions that take them, for its leak check, but does not export those.
"""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest


def hold_locks_across_fork():
    """Handlers that are registered earlier run with the locks held. So this must come before NumPy's and SHORE's."""
    runtime = next((path for path in os.environ.get("LD_PRELOAD", "").split() if "libasan" in path), None)
    if not runtime:
        return
    lines = subprocess.check_output(["nm", "--defined-only", "--demangle", runtime], text=True).splitlines()
    offsets = {name: int(offset, 16) for offset, _, name in (line.split(" ", 2) for line in lines)}
    if "__asan::InstallAtForkHandler()" in offsets or "__lsan::LockAllocator()" not in offsets:
        return
    assert "numpy" not in sys.modules

    process = ctypes.CDLL(None)
    base = ctypes.cast(process["__asan_init"], ctypes.c_void_p).value - offsets["__asan_init"]
    for part in ("Allocator", "ThreadRegistry"):
        lock, unlock = (ctypes.c_void_p(base + offsets[f"__lsan::{verb}{part}()"]) for verb in ("Lock", "Unlock"))
        assert process["__register_atfork"](lock, unlock, unlock, None) == 0


def skip_forks_among_threads():
    """ThreadSanitizer, which has one thread of its own, cannot follow the child of a process that has more."""

    def watch(event, _):
        if event == "os.fork" and len(list(Path("/proc/self/task").iterdir())) > 2:
            pytest.skip("it forks a process that has threads")

    if os.environ.get("SHORE_SANITIZED") == "thread":
        sys.addaudithook(watch)
