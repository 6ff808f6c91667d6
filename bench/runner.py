"""Runs the contenders' programs, one at a time, and keeps what they measured."""

import json
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from backends import Backends
from interruptions import ROUNDS, interrupt
from measurement_sets import READINGS, SLOTS, SetProgram
from servers import serving
from workloads import Job, MeasurementSet, Table

TRIAL_SHRINK = 50


@dataclass(frozen=True)
class Sample:
    seconds: float
    size: int
    memory: int


class Runner:
    """A trial runs small tables on cold memory: it shows that the programs work, and measures nothing."""

    def __init__(self, programs: Path, directory: Path, backends: Backends, warm_size: int, trial: bool) -> None:
        self.backends = backends
        self.programs = programs
        self.directory = directory
        self.shrink = TRIAL_SHRINK if trial else 1
        self.warm_size = 0 if trial else warm_size
        self.samples: dict[Job, list[Sample]] = defaultdict(list)
        self.server_memory: dict[Job, list[int]] = defaultdict(list)
        self.openings: dict[int, list[Sample]] = defaultdict(list)
        self.digests: dict[str, str] = {}
        self.outcomes: dict[str, list[Counter[str]]] = {}

    def run_table(self, contender: str, table: Table, with_get: bool) -> None:
        """Puts the table, gets it if asked, verifies it and removes it."""
        path = self.directory / "table"
        options = [
            f"--percent={table.percent // self.shrink}",
            f"--writers={table.writers}",
            f"--warm={self.warm_size}",
        ]
        if table.sync:
            options.append(table.sync)
        if table.ack:
            options.append(f"--ack={table.ack}")

        if table.backend:
            setting = self.backends.serving(table.backend, contender)
        else:
            setting = serving(self.programs, contender, table.route, self.directory / "served")
        with setting as server:
            arguments = (table.layout, path, *options, *server.options)
            for action in ("put", "get") if with_get else ("put",):
                sample = self._measure(contender, action, *arguments, environment=server.environment)
                self.samples[Job(contender, action, table)].append(sample)
            self._call(contender, "verify", *arguments, environment=server.environment)
        self.server_memory[Job(contender, "put", table)].append(server.memory)
        shutil.rmtree(path)

    def run_set(self, contender: str, table: MeasurementSet, actions: Collection[str]) -> None:
        """Makes the set, verifies it, does the other actions to it and removes it."""
        path = self.directory / "set"
        path.mkdir()
        with serving(self.programs, contender, table.route, self.directory / "served") as server:
            launcher = self._shore_run(path, server.options) if contender == "shore" else []
            program = SetProgram(self.programs, launcher, path, SLOTS // self.shrink, self.warm_size)

            self.samples[Job(contender, "put", table)].append(Sample(**program.fill(table)))
            for action in (action for action in READINGS if action in actions):
                measured, digest = program.read(action)
                self.samples[Job(contender, action, table)].append(Sample(**measured))
                if self.digests.setdefault(action, digest) != digest:
                    raise SystemExit(f"bench/run: {action} gave another result for {contender} on {table}")
        shutil.rmtree(path)

    def run_interruptions(self, cause: str) -> None:
        """Counts the outcomes under `shore run`, and then on stock storage."""
        launchers = [self._shore_run(self.directory, []), []]
        self.outcomes[cause] = [interrupt(cause, ROUNDS // self.shrink, self.directory, each) for each in launchers]

    def run_opening(self, extents: int) -> None:
        """Times opening a store of that many extents, which is built on the first call."""
        path = self.directory / f"extents-{extents}"
        count = extents // self.shrink
        if not path.exists():
            self._call("extents", "create", path, count)
        self.openings[extents].append(self._measure("extents", "open", path, count, self.warm_size))

    def _shore_run(self, directory: Path, server_options: list[str]) -> list[str]:
        store = server_options or [f"--url={directory.resolve()}/store"]
        return [str(self.programs.resolve().parents[2] / "bin" / "shore"), *store, "run", "--"]

    def _call(self, program: str, *arguments: object, environment: dict[str, str] | None = None) -> str:
        command = [str(word) for word in (self.programs / program, *arguments)]
        return subprocess.check_output(command, text=True, env=environment)

    def _measure(self, program: str, *arguments: object, environment: dict[str, str] | None = None) -> Sample:
        return Sample(**json.loads(self._call(program, *arguments, environment=environment)))
