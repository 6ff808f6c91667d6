"""Has `taql update` interrupted again and again, on a file system of its own. The tests use this too."""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

ROUNDS = 50
OUTCOMES = ("intact", "torn cells", "loss not reported", "flushed cells lost", "does not open")

PROGRAM = Path(__file__).resolve().parent / "drop_in" / "interrupted_update.py"
MOUNT = 'mount -t tmpfs tmpfs "$0" && cd "$0" && exec "$@"'


def interrupt(cause: str, rounds: int, directory: Path, launcher: Sequence[str]) -> Counter[str]:
    """Counts the outcomes. `cause` is kill or full-disk. The launcher starts in `directory`, which it finds empty."""
    isolated = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, str(directory.resolve())]
    command = [*isolated, *launcher, sys.executable, str(PROGRAM), cause, str(rounds), "shore" if launcher else "stock"]
    return Counter(json.loads(subprocess.check_output(command)))
