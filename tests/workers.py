"""Runs parts of a test in other threads and processes, with a deadline, and brings back results and failures."""

import concurrent.futures
import inspect
import multiprocessing
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

# Long enough for the slowest machine: it only turns a hang into a failure.
DEADLINE_SECONDS = 120

FORK = multiprocessing.get_context("fork")


class Child:
    """A forked process that runs one function."""

    def __init__(self, function, *arguments):
        self.pipe, end = FORK.Pipe(duplex=False)
        self.process = FORK.Process(target=self._run, args=(end, function, arguments), daemon=True)
        self.process.start()
        end.close()

    @staticmethod
    def _run(pipe, function, arguments):
        try:
            pipe.send((None, function(*arguments)))
        except BaseException:
            pipe.send((traceback.format_exc(), None))

    def result(self):
        try:
            assert self.pipe.poll(DEADLINE_SECONDS), "the child hangs"
            failure, result = self.pipe.recv()
            assert failure is None, failure
            self.process.join(DEADLINE_SECONDS)
            assert self.process.exitcode == 0
            return result
        finally:
            self.process.kill()
            self.pipe.close()

    def kill(self):
        """Sends SIGKILL, and fails if the function had already ended."""
        ended = self.pipe.recv() if self.pipe.poll() else None
        self.process.kill()
        self.process.join()
        self.pipe.close()
        assert ended is None, ended[0]


def _after(barrier, function, number):
    barrier.wait(DEADLINE_SECONDS)
    return function(number)


def in_children(count, function):
    """The results of function(0) to function(count - 1), started together in forked processes."""
    barrier = FORK.Barrier(count)
    children = [Child(_after, barrier, function, number) for number in range(count)]
    try:
        return [child.result() for child in children]
    finally:
        for child in children:
            child.process.kill()


def in_thread(function, *arguments):
    """A future of the call. Its thread is a daemon, so that one which hangs cannot keep the test run from ending."""
    future = concurrent.futures.Future()

    def run():
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def in_threads(count, function):
    """The results of function(0) to function(count - 1), started together in threads."""
    barrier = threading.Barrier(count)
    futures = [in_thread(_after, barrier, function, number) for number in range(count)]
    return [future.result(DEADLINE_SECONDS) for future in futures]


def in_new_interpreter(function, *arguments, launcher=(), python=sys.executable, seconds=DEADLINE_SECONDS):
    """Runs a module's function on literal arguments in a new Python, which must succeed. Returns the ended process."""
    module = Path(inspect.getfile(function))
    program = f"from {module.stem} import {function.__name__} as function; kept = function(*{arguments!r})"
    command = [*launcher, python, "-c", program]
    process = subprocess.run(command, cwd=module.parent, capture_output=True, text=True, timeout=seconds)
    assert process.returncode == 0, process.stderr
    return process


def wait_until(condition):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.001)
