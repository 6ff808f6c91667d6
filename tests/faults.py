"""Steers tests/plugins/faults.c, which is preloaded into the process under test."""

import contextlib
import ctypes
import mmap
from pathlib import Path

from stores import built_plugin

KINDS = ["none", "allocation", "write", "sync", "send"]


class Control(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in ("kind", "countdown", "lasting", "failures", "unfreed"))

    @classmethod
    def at(cls, path):
        with Path(path).open("r+b") as file:
            return cls.from_buffer(mmap.mmap(file.fileno(), 0))

    @contextlib.contextmanager
    def failing(self, kind, number, lasting):
        self.countdown, self.lasting, self.failures = number, lasting, 0
        self.kind = KINDS.index(kind)
        try:
            yield
        finally:
            self.kind = 0


def launcher(prefix, directory):
    """The start of a command that has the faults, and the path of their control."""
    (directory / "faults.so").write_bytes(built_plugin(prefix, "faults", "-O1", "-D_GNU_SOURCE", "-Wl,--no-as-needed"))
    (directory / "control").write_bytes(bytes(ctypes.sizeof(Control)))
    return ["env", f"LD_PRELOAD={directory}/faults.so", f"SHORE_FAULTS={directory}/control"], str(directory / "control")
