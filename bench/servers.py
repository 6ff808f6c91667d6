"""Starts the server that keeps a contender's table: shored, or the bare ZeroMQ one."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

LOOPBACK = "tcp://127.0.0.1:0"


@dataclass
class Server:
    """What a client needs to reach it, and afterwards the most bytes that it had resident."""

    options: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))
    memory: int = 0
    pid: int = 0


def shored_command(commands: Path, route: str, directory: Path, server: Server) -> list[object]:
    """Over TCP there is no shared memory, as for a client on another host."""
    config: dict[str, object] = {"log": {"level": "error"}}
    if route != "ipc":
        config["networks"] = {"data": ["frames"]}
    if route == "curve":
        for name in ("server", "client"):
            subprocess.run([commands / "shore", "keygen", directory / name], check=True, stdout=subprocess.DEVNULL)
        config["daemon"] = {"key": "server", "clients": {"client": {"key": "client.pub", "admin": True}}}
        server.environment |= {"SHORE_KEY": f"{directory}/client", "SHORE_SERVER_KEY": f"{directory}/server.pub"}

    (directory / "config.json").write_text(json.dumps(config))
    flags = ["--config", directory / "config.json", *(["--insecure"] if route in ("tcp", "peer") else [])]
    return [commands / "shored", *flags, "--listen", f"ipc://{directory}/socket" if route == "ipc" else LOOPBACK]


def peak_memory(pid: int) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def started(command: list[object]) -> Iterator[tuple[str, int]]:
    """The URL of a server, and its process."""
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = process.stdout.readline().split() if process.stdout else []
            if not ready:
                raise subprocess.CalledProcessError(process.wait(), process.args)
            yield ready[1], process.pid
        finally:
            process.terminate()


@contextmanager
def serving(programs: Path, contender: str, route: str | None, path: Path) -> Iterator[Server]:
    """Serves from the directory `path`, which it creates and removes. Without a route there is no server."""
    server = Server()
    if route is None:
        yield server
        return

    commands = programs.parents[2] / "bin"
    path.mkdir()
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory() as settings, ExitStack() as stack:
        shored = shored_command(commands, route, Path(settings), server) if contender == "shore" else []
        bare = [programs / "zeromq-server", path / "table", LOOPBACK]
        url, pid = stack.enter_context(started([*shored, "--store", path / "store"] if shored else [*bare]))

        if route == "peer":
            subprocess.run([commands / "shore", "--url", url, "put", "table", "--attribute", "owned=true"], check=True)
            url, _ = stack.enter_context(started([*shored, "--store", path / "peer", "--peer", url]))
            subprocess.run([commands / "shore", "--url", url, "ls", "table"], check=True)
        server.options, server.pid = [f"--url={url}"], pid
        yield server
        server.memory = peak_memory(pid)
    shutil.rmtree(path)


@contextmanager
def clustered(programs: Path, daemons: int, path: Path) -> Iterator[tuple[dict[str, int], Server]]:
    """The process at the URL of each of so many daemons on loopback, with keys. The server stands for the first."""
    server = Server()
    path.mkdir()
    with ExitStack() as stack:
        shored = shored_command(programs.parents[2] / "bin", "curve", path, server)
        first, pid = stack.enter_context(started([*shored, "--store", path / "0"]))
        commands = [[*shored, "--store", path / str(number), "--peer", first] for number in range(1, daemons)]
        yield {first: pid} | dict(stack.enter_context(started(command)) for command in commands), server
        server.memory = peak_memory(pid)
    shutil.rmtree(path)
