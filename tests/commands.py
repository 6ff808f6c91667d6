"""Starts the shore command, and watches its process."""

import subprocess
import sys
import time
from pathlib import Path

from workers import DEADLINE_SECONDS


def start_shore(prefix, url, *arguments, **keywords):
    return subprocess.Popen([prefix / "bin" / "shore", "--url", url, *arguments], **keywords)


def wait_until_it_wrote(process, size):
    """Returns once a process that is still running has written `size` bytes."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with Path(f"/proc/{process.pid}/io").open(encoding="ascii") as counters:
            if int(dict(line.split(": ") for line in counters)["wchar"]) >= size:
                return
        time.sleep(0.0005)
    raise AssertionError(f"it ended early, with {process.returncode}")


def peak_memory(prefix, url, *arguments):
    """The most bytes that a successful command had in memory. A small process starts it, or this one's would count."""
    measure = "import resource as r, subprocess as s, sys; s.check_call(sys.argv[1:]);"
    measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    command = [sys.executable, "-S", "-c", measure, prefix / "bin" / "shore", "--url", url, *arguments]
    return int(subprocess.check_output(command)) * 1024
