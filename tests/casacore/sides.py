"""The two sides of a comparison: casacore programs on stock storage, and the same under `shore run`."""

import contextlib
import functools
import inspect
import json
import os
import subprocess

from contents import assert_alike, assert_in_shore, facts, facts_of_tables
from interpreter import Interpreter, Process
from workers import DEADLINE_SECONDS


def plain_environment(home):
    """Away from the user's own store and settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SHORE_", "CASA", "XDG_"))}
    return inherited | {"HOME": str(home)}


class Setting:
    """How a side starts its programs. `command` is `shore` with the options that name the store."""

    def __init__(self, directory, url=None, command=(), **variables):
        self.directory = directory
        self.url = url
        self.command = list(command)
        self.launcher = [*command, "run", "--"] if command else []
        self.environment = plain_environment(directory) | variables
        self.cleanup = contextlib.ExitStack()

    @functools.cached_property
    def interpreter(self):
        interpreter = Interpreter(self.launcher, self.environment, self.directory)
        self.cleanup.callback(interpreter.stop)
        return interpreter


class Side:
    """Starts programs and Python processes in a directory of the test's own."""

    def __init__(self, setting, directory):
        self.setting = setting
        self.directory = directory
        self.processes = []
        self.programs = []
        directory.mkdir()

    def process(self):
        self.processes.append(Process(self.setting.interpreter, self.directory))
        return self.processes[-1]

    def call(self, function, *arguments, **keywords):
        """In a process that then ends."""
        process = self.process()
        result = process.call(function, *arguments, **keywords)
        process.exit()
        return result

    def start(self, *command):
        """A program with pipes for its input, output and errors. It ends with the test at the latest."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        place = {"cwd": self.directory, "env": self.setting.environment}
        self.programs.append(subprocess.Popen([*self.setting.launcher, *command], text=True, **pipes, **place))
        return self.programs[-1]

    def run_together(self, commands):
        for program in [self.start(*command) for command in commands]:
            finish(program)

    def run(self, *command):
        """What it printed."""
        return self._output([*self.setting.launcher, *command]).stdout

    def taql(self, statement):
        """taql exits with 0 after an error too."""
        result = self._output([*self.setting.launcher, "taql", statement])
        assert not result.stderr, f"{statement}: {result.stderr}"
        return result.stdout

    def shore(self, *arguments):
        return self._output([*self.setting.command, *arguments]).stdout

    def doid(self, path):
        return json.loads(self.shore("query", self.directory / path))["doid"]

    def close(self):
        for process in self.processes:
            process.kill()
        for program in self.programs:
            with program:
                program.kill()
        if (log := self.directory.with_suffix(".log")).exists():
            print(log.read_text(errors="replace"))

    def _output(self, command):
        place = {"cwd": self.directory, "env": self.setting.environment}
        result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False, **place)
        assert result.returncode == 0, f"{command} exited with {result.returncode}: {result.stderr}"
        return result


def finish(program):
    """Ends its input. It must succeed, and print no error."""
    errors = program.communicate(timeout=DEADLINE_SECONDS)[1]
    assert (program.returncode, errors) == (0, ""), f"{program.args} exited with {program.returncode}: {errors}"


def assert_same_tables(under_shore, stock):
    assert_in_shore(under_shore.directory)
    assert_alike(under_shore.call(facts_of_tables), stock.call(facts_of_tables))


def observe(test, arguments):
    seen = {}
    steps = test.scenario(**arguments)
    for number, value in enumerate(steps):
        seen |= facts(value, f"yield {number} in line {steps.gi_frame.f_lineno}")
    return seen


def as_on_stock(scenario):
    """Makes a test of a generator. It runs on both sides, which must yield the same and leave the same tables."""

    def test(stock, under_shore, **arguments):
        expected = stock.call(observe, test, arguments)
        assert_alike(under_shore.call(observe, test, arguments), expected)
        assert_same_tables(under_shore, stock)

    for name in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(test, name, getattr(scenario, name))
    names = ["stock", "under_shore", *inspect.signature(scenario).parameters]
    test.__signature__ = inspect.Signature([inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names])
    test.scenario = scenario
    return test
