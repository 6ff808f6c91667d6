"""A Python that has loaded casacore and the tests, and forks a process for whoever asks: starting one costs far more.

A test drives such a process call by call, so it decides how the steps of several interleave.
"""

import functools
import gc
import importlib
import os
import select
import signal
import socket
import subprocess
import sys
import traceback
from multiprocessing.connection import Client, Connection
from pathlib import Path

from workers import DEADLINE_SECONDS

TESTS = Path(__file__).resolve().parent.parent
BENCH = TESTS.parent / "bench"

kept = []


def keep(function, *arguments, **keywords):
    kept.append(function(*arguments, **keywords))
    return len(kept) - 1


def call_kept(number, function, *arguments, **keywords):
    if isinstance(function, str):
        return getattr(kept[number], function)(*arguments, **keywords)
    return function(kept[number], *arguments, **keywords)


def answer(connection):
    connection.send((None, os.getpid()))
    while call := connection.recv():
        function, arguments, keywords = call
        try:
            connection.send((None, function(*arguments, **keywords)))
        except Exception as error:
            connection.send(((str(error), traceback.format_exc()), None))


def serve(address):
    importlib.import_module("casacore.tables")
    for path in TESTS.glob("test_casacore_*.py"):
        importlib.import_module(path.stem)

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.create_server(address, family=socket.AF_UNIX)
    gc.freeze()  # Or each child would copy every page, to collect garbage as it ends.
    print("ready", flush=True)

    # Standard input closes when the test run ends, however it does.
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        with Connection(listener.accept()[0].detach()) as connection:
            if os.fork() == 0:
                supervise(connection)


def supervise(connection):
    """Has a child answer the calls and end as a program does, and then reports its exit status."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if (child := os.fork()) == 0:
        answer(connection)
        kept.clear()  # Python would not, since the list is frozen.
        sys.exit()
    connection.send((None, Ended(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))))
    os._exit(0)


class Ended(int):
    """An exit status, in place of an answer."""


class Interpreter:
    def __init__(self, launcher, environment, directory):
        self.address = str(directory / "interpreter")
        self.log_path = directory / "interpreter.log"
        command = [*launcher, sys.executable, "-c", f"import interpreter; interpreter.serve({self.address!r})"]
        paths = os.pathsep.join([str(TESTS / "casacore"), str(TESTS), str(BENCH), os.environ["PYTHONPATH"]])
        with self.log_path.open("w") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self.server = subprocess.Popen(command, env=environment | {"PYTHONPATH": paths}, **pipes)
        assert self.server.stdout.readline() == b"ready\n", self.log_path.read_text()

    def stop(self):
        self.server.communicate(timeout=DEADLINE_SECONDS)


class Process:
    """It runs in `directory`. Whatever a call raises there is a RuntimeError here."""

    def __init__(self, interpreter, directory):
        self.connection = Client(interpreter.address)
        self.pid = self.result()
        self.call(enter, directory)

    def start(self, function, *arguments, **keywords):
        self.connection.send((function, arguments, keywords))

    def result(self):
        failure, result = self._receive()
        assert not isinstance(result, Ended), f"the process ended with {result}"
        if failure:
            raise RuntimeError(failure[0]) from RuntimeError(failure[1])
        return result

    def call(self, function, *arguments, **keywords):
        self.start(function, *arguments, **keywords)
        return self.result()

    def keep(self, function, *arguments, **keywords):
        return Kept(self, self.call(keep, function, *arguments, **keywords))

    def exit(self):
        self.connection.send(None)
        assert self._receive() == (None, 0)

    def kill(self):
        if not self.connection.closed:
            os.kill(self.pid, signal.SIGKILL)
        while not self.connection.closed:
            self._receive()

    def _receive(self):
        assert self.connection.poll(DEADLINE_SECONDS), "the process hangs"
        message = self.connection.recv()
        if isinstance(message[1], Ended):
            self.connection.close()
        return message


def enter(directory):
    """All that the process prints goes to a file beside its directory."""
    os.chdir(directory)
    with directory.with_suffix(".log").open("a") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())


class Kept:
    """Stands for an object in another process, and has its methods."""

    def __init__(self, process, number):
        self.process, self.number = process, number

    def apply(self, function, *arguments, **keywords):
        """The result of function(object, ...), or of the method of that name."""
        return self.process.call(call_kept, self.number, function, *arguments, **keywords)

    def __getattr__(self, method):
        return functools.partial(self.apply, method)


def together(objects, function, *arguments):
    """The results of function(object, index, ...), which starts in all of their processes at once."""
    for index, each in enumerate(objects):
        each.process.start(call_kept, each.number, function, index, *arguments)
    return [each.process.result() for each in objects]
