"""Runs the contenders' programs, one at a time, and keeps what they measured."""

import contextlib
import json
import random
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from backends import Backends
from file_runner import FileRunner
from interruptions import ROUNDS, interrupt
from measurement_sets import READINGS, SLOTS, SetProgram
from servers import Server, clustered, processor_seconds, serving
from timing import evict, run_script
from workloads import CHOICES, PHASES, Job, MeasurementSet, Table

TRIAL_SHRINK = 50
LOOKUPS = 2000

# mpirun listens on every interface, so it gets a network that has only loopback.
MPIRUN = [
    *("unshare", "--map-root-user", "--net", "sh", "-c", 'PATH=$PATH:/usr/sbin; ip link set lo up && exec "$@"', "sh"),
    *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1"),
    *("--mca", "btl", "self,vader", "--mca", "mpi_yield_when_idle", "1", "--mca", "oob_tcp_if_include", "lo"),
]


@dataclass(frozen=True)
class Sample:
    seconds: float
    size: int
    memory: int
    processor: float = 0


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
        self.choices: dict[tuple[str, int], list[Sample]] = defaultdict(list)
        self.shuffler = random.Random(0)
        self.switches: list[int] = []
        self.lookups: dict[tuple[int, str], list[tuple[float, float]]] = defaultdict(list)
        self.messages: dict[int, list[tuple[float, float]]] = defaultdict(list)
        self.cluster_memory: dict[int, int] = {}
        self.locations: tuple[int, float] = (0, 0)
        self.digests: dict[str, str] = {}
        self.files = FileRunner(self._shore(), directory, self.shrink, self.warm_size)
        self.figures: dict[tuple[str, str, str], list[float]] = defaultdict(list)
        self.growths: dict[tuple[str, str], list[Sample]] = defaultdict(list)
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

        setting: contextlib.AbstractContextManager[Server]
        if not table.profiled:
            setting = contextlib.nullcontext(self._without_profiler())
        elif table.backend:
            setting = self.backends.serving(table.backend, contender)
        else:
            setting = serving(self.programs, contender, table.route, self.directory / "served")
        with setting as server:
            arguments = (table.layout, path, *options, *server.options)
            for action in ("put", "get") if with_get else ("put",):
                if table.ranks:
                    sample = self._measure_ranks(contender, table.writers, action, *arguments)
                else:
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

    def run_mix(self) -> None:
        """Puts the mix on each backend and on "auto", each time in a new store with the profile of one calibration."""
        path, profile = self.directory / "mix", self.directory / "mix-profile.db"
        if not profile.exists():
            with self.backends.choosing(CHOICES) as environment:
                largest = f"--largest={128 // self.shrink}"
                self._call(self._shore(), f"--url={path}", "profile", "calibrate", largest, environment=environment)
            shutil.copy(path / "profile.db", profile)
            shutil.rmtree(path)

        # A server is still tidying up when its turn is over, so the one that follows it changes from run to run.
        for backend in self.shuffler.sample(["auto", *CHOICES], 1 + len(CHOICES)):
            path.mkdir()
            shutil.copy(profile, path / "profile.db")
            with self.backends.choosing(CHOICES) as environment:
                lines = self._call("choice", "mix", path, backend, self.shrink, self.warm_size, environment=environment)
            for size, measured in map(json.loads, lines.splitlines()):
                self.choices[backend, size].append(Sample(**measured))
            shutil.rmtree(path)

    def run_switch(self) -> None:
        path = self.directory / "switch"
        with self.backends.choosing(CHOICES) as environment:
            self.switches.append(int(self._call("choice", "switch", path, environment=environment)))
        shutil.rmtree(path)

    def run_lookups(self, daemons: int) -> None:
        """Keeps the seconds and the rounds of each kind of call, and the processor time of its messages."""
        count = LOOKUPS // self.shrink
        with clustered(self.programs, daemons, self.directory / "cluster") as (processes, server):
            owner, other, *_, home = processes
            before = {url: processor_seconds(processes[url]) for url in (home, other)}
            lines = self._call("lookups", count, owner, home, environment=server.environment)
            asking, answering = (processor_seconds(processes[url]) - before[url] for url in (home, other))

        # The home asks for the cold and the absent objects. The others answer that, and grant each creation.
        self.messages[daemons].append((asking / (2 * count * (daemons - 1)), answering / (3 * count)))
        for call, seconds, rounds in map(json.loads, lines.splitlines()):
            self.lookups[daemons, call].append((seconds, rounds))
        self.cluster_memory[daemons] = server.memory

    def run_processing(self, calls: Collection[str]) -> None:
        arguments = (self.directory / "processing", self.shrink, self.warm_size, *calls)
        for call, contender, quantity, value in map(
            json.loads, run_script(self._shore(), "processing.py", *arguments).splitlines()
        ):
            self.figures[call, contender, quantity].append(value)

    def run_growth(self, job: str, count: int) -> None:
        """Takes a store through its phases, at a tenth of the size and then at all of it."""
        path = self.directory / "growth"
        for size in (count // 10, count):
            for phase in PHASES:
                if job == "bytes":  # Otherwise only the tenth would be in the page cache.
                    evict(path)
                self.growths[job, phase].append(self._measure("growth", job, size // self.shrink**2 or 1, phase, path))
            shutil.rmtree(path)

    def run_soak(self, seconds: float) -> None:
        with serving(self.programs, "shore", "ipc", self.directory / "served") as server:
            url = server.options[0].removeprefix("--url=")
            lines = run_script(self._shore(), "soak.py", self.directory, seconds / self.shrink**2, url, server.pid)
        for subject, quantity, value in map(json.loads, lines.splitlines()):
            self.figures["soak", subject, quantity].append(value)
        shutil.rmtree(self.directory / "embedded")

    def run_locations(self, count: int) -> None:
        memory, kept = json.loads(self._call("lookups", count // self.shrink))
        self.locations = memory, kept

    def _measure_ranks(self, contender: str, ranks: int, *arguments: object) -> Sample:
        command = [str(word) for word in (*MPIRUN, "-n", ranks, self.programs / f"{contender}-ranks", *arguments)]
        return Sample(**json.loads(subprocess.check_output(command)))

    def _without_profiler(self) -> Server:
        workflow = json.loads((self.programs.resolve().parents[2] / "lib/shore/workflows/default.json").read_text())
        workflow["operations"] = {
            operation: [stage for stage in stages if stage not in ("recorder", "placer")]
            for operation, stages in workflow["operations"].items()
            if operation not in ("profile", "explain")
        }
        (self.directory / "default.json").write_text(json.dumps(workflow))
        (self.directory / "unprofiled.json").write_text(json.dumps({"workflow_path": ["."]}))

        server = Server()
        server.environment["SHORE_CONFIG"] = str(self.directory / "unprofiled.json")
        return server

    def _shore(self) -> str:
        return str(self.programs.resolve().parents[2] / "bin" / "shore")

    def _shore_run(self, directory: Path, server_options: list[str]) -> list[str]:
        store = server_options or [f"--url={directory.resolve()}/store"]
        return [self._shore(), *store, "run", "--"]

    def _call(self, program: str, *arguments: object, environment: dict[str, str] | None = None) -> str:
        command = [str(word) for word in (self.programs / program, *arguments)]
        return subprocess.check_output(command, text=True, env=environment)

    def _measure(self, program: str, *arguments: object, environment: dict[str, str] | None = None) -> Sample:
        return Sample(**json.loads(self._call(program, *arguments, environment=environment)))
