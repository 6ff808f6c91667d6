"""Makes fork safe under AddressSanitizer.

GCC 12's runtime does not hold its locks across a fork, so a child hangs if another thread of the parent was
allocating or starting. It has functions that take them, for its leak check, but does not export those.
"""

import ctypes
import os
import subprocess
import sys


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
