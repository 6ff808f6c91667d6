"""Small programs that use tables, each of which runs in a process of its own.

Those of python-casacore are forked from a server, since importing it takes far longer than any of the programs.
"""

import ctypes
import functools
import json
import os
import shutil
import signal
import subprocess
import sys
import traceback
from pathlib import Path

from workers import DEADLINE_SECONDS

COLUMN = "VALUE"
SUBTABLE = "SUB"
INHERITED = ("SHORE_URL", "SHORE_KEY", "SHORE_SERVER_KEY", "XDG_DATA_HOME", "XDG_CONFIG_HOME")


class ProgramError(Exception):
    pass


class StandIn:
    """The same as `Programs` under `shore run`, through tests/c/table_user.c, which needs no casacore."""

    def __init__(self, *command):
        self.command = command

    def under(self, *launcher):
        return StandIn(*launcher, *self.command)

    def _run(self, action, path, values=()):
        command = [*self.command, action, Path(path).absolute(), *map(str, values)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False)
        if result.returncode != 0:
            raise ProgramError(f"{result.stderr}the program ended with {result.returncode}")
        return [int(word) for word in result.stdout.split()]

    def create(self, path, values, subtable_values=None):
        Path(path).mkdir(exist_ok=True)
        for entry in Path(path).iterdir():
            (shutil.rmtree if entry.is_dir() else Path.unlink)(entry)
        self._run("create", path, values)
        if subtable_values:
            self.create(f"{path}/{SUBTABLE}", subtable_values)

    def link(self, path, _subtable):
        self.write(path, self.read(path))

    def write(self, path, values):
        self._run("write", path, values)

    def read(self, path):
        values = self._run("read", path)
        assert Path(path, "table.dat").stat().st_size > 0
        return values

    def read_both(self, path):
        return [self.read(path), self.read(f"{path}/{SUBTABLE}")]

    def without_privileges(self, name, *arguments):
        launcher = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
        return getattr(self.under(*launcher), name)(*arguments)


class Programs:
    """Has a method for each function below. A program gets the caller's working directory and store."""

    def __init__(self, *launcher):
        command = [*launcher, sys.executable, __file__]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.communicate(timeout=DEADLINE_SECONDS)

    def __getattr__(self, name):
        return functools.partial(self._run, name)

    def _run(self, name, *arguments):
        environment = {key: os.environ[key] for key in INHERITED if key in os.environ}
        request = json.dumps([name, arguments, os.path.realpath("."), environment], default=str)
        self.server.stdin.write(request.encode() + b"\n")
        self.server.stdin.flush()
        failure, result = json.loads(self.server.stdout.readline())
        if failure:
            raise ProgramError(failure)
        return result


def opened(path, **options):
    return tables.table(path, ack=False, **options)


def create(path, values, subtable_values=None):
    description = tables.maketabdesc([tables.makescacoldesc(COLUMN, 0)])
    with opened(path, tabledesc=description, nrow=len(values)) as table:
        table.putcol(COLUMN, values)
        table.putkeyword("ORIGIN", "test")
        if subtable_values:
            create(f"{path}/{SUBTABLE}", subtable_values)
            table.putkeyword(SUBTABLE, f"Table: {os.path.realpath(path)}/{SUBTABLE}")


def create_zeros(path, rows, cell_size):
    description = tables.maketabdesc([tables.makearrcoldesc(COLUMN, 0.0, shape=[cell_size])])
    with opened(path, tabledesc=description, nrow=rows) as table:
        table.putcol(COLUMN, numpy.zeros((rows, cell_size)))


def link(path, subtable):
    with opened(path, readonly=False) as table:
        table.putkeyword(SUBTABLE, f"Table: {os.path.realpath(subtable)}")


def fill(table, values):
    table.addrows(len(values) - table.nrows())
    table.putcol(COLUMN, values)


def write(path, values):
    with opened(path, readonly=False) as table:
        fill(table, values)


def write_copy_and_write(path, before, copy, after):
    with opened(path, readonly=False) as table:
        fill(table, before)
        table.flush()
        subprocess.run(["cp", "-r", path, copy], check=True)
        fill(table, after)


def read(path):
    with opened(path) as table:
        assert table.getkeyword("ORIGIN") == "test"
        return table.getcol(COLUMN).tolist()


def read_both(path):
    """The values of a table, and those of the subtable that its keyword leads to."""
    with opened(path) as table:
        subtable = table.getkeyword(SUBTABLE)
    return [read(path), read(subtable)]


def without_privileges(name, *arguments):
    """Runs another program so that permissions hold, even for root."""
    capability_version_3 = 0x20080522
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(capability_version_3, 0), (ctypes.c_uint32 * 6)()) == 0
    return globals()[name](*arguments)


def answer(name, arguments, directory, environment):
    signal.alarm(DEADLINE_SECONDS)
    os.chdir(directory)
    for key in INHERITED:
        os.environ.pop(key, None)
    os.environ.update(environment)
    try:
        return [None, globals()[name](*arguments)]
    except Exception:
        return [traceback.format_exc(), None]


def serve():
    for line in sys.stdin:
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            os.write(writer, json.dumps(answer(*json.loads(line))).encode())
            os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as pipe:
            reply = pipe.read()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(reply if status == 0 else json.dumps([f"the program ended with {status}", None]), flush=True)


if __name__ == "__main__":
    import numpy
    from casacore import tables

    serve()
